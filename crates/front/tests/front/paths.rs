//! Which files are compiled, with which flags, and how they are linked.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::tree::*;

#[test]
fn a_folder_is_its_c_files_linked_together() {
    let tree = Tree::new(&[
        ("b.c", "int helper(int);\nint caller(int x) { return helper(x) + 1; }\nint main(void) { return 0; }"),
        ("a/deep/helper.c", "#define TYPE int\n#include \"fragment.c\"\nint helper(int x) { return twice(x); }"),
        ("a/deep/fragment.c", "static TYPE twice(TYPE x) { return 2 * x; }"),
        (".git/junk.c", "not C"),
        ("notes.txt", "not C"),
    ]);
    symlink(&tree.root, tree.root.join("a/loop")).unwrap();
    symlink(tree.root.join("a"), tree.root.join("again")).unwrap();
    symlink("nowhere", tree.root.join("dangling.c")).unwrap();
    let project = tree.try_load(&[".", "b.c"], &[]).unwrap();
    assert_eq!(names(&project), ["twice", "helper", "caller"]);
    assert_eq!(run(&project, "caller", r#""x": 20"#), "41");

    tree.write("a/broken.c", "int f(void) { return; ");
    assert!(place(tree.error(".").position.as_deref()).starts_with("broken.c:1:"));
}

#[test]
fn headers_stand_alone() {
    let tree = Tree::new(&[("only/lerp.h", "#pragma once\nstatic inline int half(int x) { return x / 2; }")]);
    for path in ["only", "only/lerp.h"] {
        assert_eq!(run(&tree.load(path), "half", r#""x": 9"#), "4");
    }
}

fn project_with_a_database() -> Tree {
    let tree = Tree::new(&[
        ("src/gain.c", "#include \"api.h\"\nint gain(int x) { return GAIN * x + offset(); }"),
        ("src/offset.c", "#include \"api.h\"\nint offset(void) { return OFFSET + sizeof NAME; }"),
        ("src/unlisted.c", "not C"),
        ("include dir/api.h", "int offset(void);"),
        ("build/flags.rsp", "-DOFFSET=100\r\n@more.rsp"),
        ("build/more.rsp", "'-I../include dir' '-DNAME=\"a b\"'"),
    ]);
    let directory = tree.root.join("build");
    let database = json!([
        {"directory": directory, "file": "../src/gain.c",
         "command": "ccache gcc -I \"../include dir\" -DGAIN=3 -O3 -ffast-math -fconserve-stack -mzork -march=zork \
                     -Werror -MD -MF gain.d -save-temps -o gain.o -c ../src/gain.c"},
        {"directory": directory, "file": "../src/gain.c", "command": "gcc -DGAIN=4 -c ../src/gain.c"},
        {"directory": ".", "file": tree.root.join("src/offset.c"), "arguments": ["cc", "@flags.rsp", "-fipa-pta"]},
        {"directory": directory, "file": "../src/gui.cpp", "command": "g++ -c ../src/gui.cpp"},
    ]);
    tree.write("build/compile_commands.json", database.to_string());
    tree
}

#[test]
fn a_database_gives_files_and_flags() {
    for compiler in COMPILERS.iter() {
        let mut tree = project_with_a_database();
        tree.environment.clang = Some(compiler.path.clone());
        for path in [".", "build", "build/compile_commands.json"] {
            let project = tree.load(path);
            assert_eq!(names(&project), ["gain", "offset"]);
            assert_eq!(run(&project, "gain", r#""x": 2"#), "110");
            let notes = notes(&project);
            assert_eq!(project.notes().len(), 3, "{notes}");
            for expected in ["gui.cpp", "-ffast-math", "-fconserve-stack, -fipa-pta, -march=zork, -mzork"] {
                assert!(notes.contains(expected), "{notes}");
            }
        }
        assert_eq!(std::fs::read_dir(tree.root.join("build")).unwrap().count(), 3, "nothing is written");
    }
}

#[test]
fn a_part_of_a_project_has_its_flags_and_links_against_it() {
    let tree = project_with_a_database();
    let project = tree.try_load(&["src/gain.c"], &["-UGAIN", "-DGAIN=5"]).unwrap();
    assert_eq!(names(&project), ["gain"]);
    assert_eq!(run(&project, "gain", r#""x": 2"#), "114");
    assert!(notes(&tree.load("src")).contains("unlisted.c"));

    tree.write("src/offset.c", "not C");
    assert!(notes(&tree.load("src/gain.c")).contains("offset.c"));
    assert!(place(tree.error(".").position.as_deref()).starts_with("offset.c:1:"));
}

#[test]
fn symbols_resolve_to_the_own_then_the_strong_then_the_nearest() {
    let tree = Tree::new(&[
        ("a/one.c", "static int k(void) { return 1; }\nint shared(void);\nint one(void) { return k() + shared(); }"),
        ("a/shared.c", "int shared(void) { return 10; }\nint hook(void) { return 200; }"),
        ("b/two.c", "static int k(void) { return 2; }\nint shared(void);\nint two(void) { return k() + shared(); }"),
        ("b/shared.c", "int shared(void) { return 20; }\nint own(void) { return shared(); }"),
        ("c/weak.c", "__attribute__((weak)) int hook(void) { return 100; }"),
        ("c/three.c", "int hook(void);\nint three(void) { return hook(); }"),
    ]);
    let project = tree.load(".");
    assert_eq!(["one", "two", "own", "three"].map(|name| run(&project, name, "")), ["11", "22", "20", "200"]);
    let results = |name: &str| -> Vec<_> {
        let namesakes = project.functions().iter().filter(|function| function.name == name);
        namesakes.map(|function| execute(&project.subject(function, &[], None).unwrap(), "")).collect()
    };
    assert_eq!(results("k"), ["1", "2"]);
    assert_eq!(results("shared"), ["10", "20"]);
    assert_eq!(results("hook"), ["200", "100"]);
}

#[test]
fn bad_paths_are_explained() {
    let mut tree = Tree::new(&[
        ("empty/readme.txt", ""),
        ("cut/compile_commands.json", "[\n{\"file\": "),
        ("stale/compile_commands.json", r#"[{"directory": ".", "file": "gone.c", "command": "cc gone.c"}]"#),
        ("cycle/compile_commands.json", r#"[{"directory": ".", "file": "a.c", "command": "cc @self"}]"#),
        ("cycle/self", "@self"),
        ("cycle/a.c", ""),
        ("fine.c", ""),
    ]);
    for (path, expected) in [
        ("absent.c", "absent.c does not exist"),
        ("empty", "no C files"),
        ("empty/readme.txt", "is neither C nor Rust"),
        ("cut", "compile_commands.json:2:"),
        ("stale", "gone.c, which does not exist"),
        ("cycle", "includes itself"),
    ] {
        assert!(tree.error(path).to_string().contains(expected), "{}", tree.error(path));
    }
    assert!(tree.load("fine.c").functions().is_empty());
    tree.environment.clang = Some(tree.root.join("no-clang"));
    assert!(tree.error("fine.c").to_string().contains("apt install clang"));
}
