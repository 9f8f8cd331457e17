//! Cargo's packages and workspaces.

use std::fs::{self, File};
use std::time::SystemTime;

use crate::rust_tree::manifest;
use crate::tree::{Tree, names, notes, place, run};

const BUILD_SCRIPT: &str = r#"fn main() {
    let value = std::fs::read_to_string("../../value.txt").unwrap();
    let made = format!("fn made() -> u8 {{ {value} }}");
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", made).unwrap();
    std::fs::write("dsp.h", "written by the build").unwrap();
    println!("cargo::rerun-if-changed=../../value.txt");
}"#;

const DSP: &str = "#![no_std]
include!(concat!(env!(\"OUT_DIR\"), \"/made.rs\"));
mod gamma;
//@ ensures \\result == outer::share(x);
pub fn scale(x: u8) -> u8 { outer::share(x) + made() - seven::seven!() }
pub fn same<T>(x: T) -> T { x }
#[cfg(feature = \"extra\")] fn extra() {}
";

fn workspace() -> Tree {
    let dsp = "[features]\nextra = []\n[dependencies]\nouter.path = \"../../outer\"\nseven.path = \"../seven\"";
    let seven = "#[proc_macro] pub fn seven(_: proc_macro::TokenStream) -> proc_macro::TokenStream { \
                 \"7\".parse().unwrap() }";
    Tree::rust(&[
        ("value.txt", "7"),
        ("outer/Cargo.toml", &manifest("outer", "")),
        ("outer/src/lib.rs", "#![no_std]\nmod deep { pub fn share(x: u8) -> u8 { 100 / x } }\npub use deep::*;"),
        ("all/Cargo.toml", "[workspace]\nmembers = [\"dsp\", \"app\", \"seven\"]\nresolver = \"2\""),
        ("all/seven/Cargo.toml", &manifest("seven", "[lib]\nproc-macro = true")),
        ("all/seven/src/lib.rs", seven),
        ("all/dsp/Cargo.toml", &manifest("my-dsp", dsp)),
        ("all/dsp/build.rs", BUILD_SCRIPT),
        ("all/dsp/dsp.h", "the user's"),
        ("all/dsp/src/lib.rs", DSP),
        ("all/dsp/src/gamma.rs", "pub fn ln(x: u8) -> u8 {\n//@ assert x > 1;\nx }"),
        ("all/dsp/examples/demo.rs", "fn shown() -> u8 { my_dsp::scale(50) } fn main() {}"),
        ("all/dsp/notes/loose.rs", "fn loose() {}"),
        ("all/app/Cargo.toml", &manifest("app", "[dependencies]\nmy-dsp.path = \"../dsp\"")),
        ("all/app/build.rs", "fn main() {}"),
        ("all/app/src/main.rs", "fn go(x: u8) -> u8 { my_dsp::scale(my_dsp::same(x)) } fn main() {}"),
    ])
}

#[test]
fn a_workspace_is_built_once_and_left_alone() {
    let tree = workspace();
    let before = tree.snapshot();
    let project = tree.load("all");
    assert_eq!(names(&project), ["go", "gamma::ln", "scale", "same<u8>"]);
    assert_eq!(run(&project, "scale", r#""x": 20"#), "5");
    assert_eq!(run(&project, "go", r#""x": 0"#), "division-by-zero at lib.rs:5:29", "a dependency is not blamed");
    assert_eq!(run(&project, "gamma::ln", r#""x": 1"#), "contract at gamma.rs:2:12");
    assert_eq!(project.functions()[0].file, tree.root.join("all/app/src/main.rs"));
    assert!(tree.rustc_runs() > 0);
    assert_eq!(names(&tree.load("all/Cargo.toml")), names(&project));
    assert_eq!(tree.rustc_runs(), 0);

    assert_eq!(names(&tree.load("all/dsp/src/gamma.rs")), ["gamma::ln"]);
    assert_eq!(names(&tree.load("all/app")), ["go"]);
    let chosen = tree.try_load(&["all"], &["-p", "my-dsp", "--features", "extra"]).unwrap();
    assert_eq!(names(&chosen), ["gamma::ln", "scale", "same", "extra"]);
    assert_eq!(names(&tree.load("all/dsp")), ["gamma::ln", "scale", "same"], "no earlier build is linked");
    assert_eq!(run(&tree.load("all/dsp/examples/demo.rs"), "shown", ""), "2");
    assert_eq!(names(&tree.load("all/dsp/notes/loose.rs")), ["loose"]);
    assert_eq!(tree.snapshot(), before);
}

#[test]
fn a_change_is_seen_whatever_its_time_and_runs_share_the_folder() {
    let lock = "# The user's, and out of date.\nversion = 3\n";
    let tree = Tree::rust(&[
        ("Cargo.toml", &manifest("kit", "[lib]\ncrate-type = [\"cdylib\", \"staticlib\"]\n[profile.dev]\nlto = true")),
        ("Cargo.lock", lock),
        ("src/lib.rs", "mod inner; pub fn f() -> u8 { inner::g() }"),
        ("src/inner/mod.rs", "pub fn g() -> u8 { 1 }"),
    ]);
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| assert_eq!(run(&tree.load(""), "f", ""), "1"));
        }
    });
    assert_eq!(tree.rustc_runs(), 1);
    fs::remove_dir_all(tree.root.join("src/inner")).unwrap();
    tree.write("src/inner.rs", "pub fn g() -> u8 { 2 }");
    assert_eq!(run(&tree.load(""), "f", ""), "2");
    tree.write("src/inner.rs", "pub fn g() -> u8 { 3 }");
    File::open(tree.root.join("src/inner.rs")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert_eq!(run(&tree.load(""), "f", ""), "3");
    assert_eq!(fs::read_to_string(tree.root.join("Cargo.lock")).unwrap(), lock);
}

#[test]
fn firmware_for_a_missing_target_is_built_for_the_host() {
    let settings = "[build]\ntarget = \"avr-none\"\n[target.avr-none]\n\
                    rustflags = [\"-C\", \"target-cpu=atmega328p\", \"--cfg\", \"board\"]";
    let main = "#![no_std]\n#![no_main]\n#[panic_handler] fn halt(_: &core::panic::PanicInfo) -> ! { loop {} }\n\
                #[cfg(board)] fn duty(x: u8) -> u8 { x / 2 }\n#[no_mangle] extern \"C\" fn main() -> ! { loop {} }";
    let mut tree =
        Tree::rust(&[("Cargo.toml", &manifest("blink", "")), (".cargo/config.toml", settings), ("src/main.rs", main)]);
    tree.environment.cache = None;
    let project = tree.load("");
    assert_eq!(names(&project), ["duty"]);
    assert_eq!(run(&project, "duty", r#""x": 9"#), "4");
    assert!(notes(&project).contains("avr-none is not installed"));
}

#[test]
fn errors_are_in_the_users_files() {
    let tree =
        Tree::rust(&[("Cargo.toml", &manifest("kit", "")), ("src/lib.rs", "const K: u8 = 1; fn f() -> i8 { K }")]);
    let position = *tree.error("").position.unwrap();
    assert_eq!((position.path, position.line, position.column), (tree.root.join("src/lib.rs"), 1, 33));
    assert!(tree.try_load(&[""], &["--features", "absent"]).err().unwrap().message.contains("absent"));
    tree.write("Cargo.toml", manifest("kit", "[dependencies]\ngone.path = \"gone\""));
    let error = tree.error("").to_string();
    assert!(error.contains("gone") && !error.contains("mirror"), "{error}");
    tree.write("Cargo.toml", manifest("kit", "oops = "));
    assert_eq!(place(tree.error("").position.as_deref()), "Cargo.toml:5:8");
}
