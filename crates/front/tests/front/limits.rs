//! What is no source, or finds no room, is refused with the reason.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::tree::*;

const PLAIN: &str = "int f(void) { return 1; }";

#[test]
fn files_that_are_no_source_are_named_or_passed_over() {
    let tree = Tree::new(&[("folder/a.c", PLAIN), ("huge.c", PLAIN)]);
    File::options().write(true).open(tree.root.join("huge.c")).unwrap().set_len(65 << 20).unwrap();
    tree.write("wide.c", b"\xff\xfei\0n\0t\0");
    tree.write("object.c", b"\x7fELF\x02\x01\x01\0\0\0\0\0");
    tree.write("latin.rs", b"\n// \xe9\n");
    let fifos = ["folder/pipe.c", "pipe.rs"].map(|name| tree.root.join(name));
    assert!(Command::new("mkfifo").args(fifos).status().unwrap().success());
    symlink(".", tree.root.join("folder/again")).unwrap();
    symlink("cycle.c", tree.root.join("folder/cycle.c")).unwrap();
    for (name, words) in [
        ("huge.c", "limit of 64 MB"),
        ("wide.c", "it is UTF-16"),
        ("object.c", "it is binary"),
        ("latin.rs", "line 2 is not UTF-8"),
        ("folder/pipe.c", "no ordinary file"),
        ("pipe.rs", "no ordinary file"),
    ] {
        let message = tree.error(name).message;
        assert!(message.contains(name) && message.contains(words), "{message}");
    }
    assert_eq!(names(&tree.load("folder")), ["f"]);
}

#[test]
fn a_module_that_holds_itself_through_links_is_read_once() {
    let never = "#[cfg(any())] #[path = \"left/a.rs\"] mod a;\n#[cfg(any())] #[path = \"right/a.rs\"] mod b;\n";
    let tree = Tree::new(&[("a.rs", &format!("{never}pub fn f() {{}}"))]);
    ["left", "right"].iter().for_each(|name| symlink(".", tree.root.join(name)).unwrap());
    assert_eq!(names(&tree.load("a.rs")), ["f"]);
}

#[test]
fn a_full_disk_is_blamed_on_no_annotation_and_is_not_remembered() {
    let source = "#if A\n//@ requires x > 0;\n#endif\nint f(int x) {\n//@ assert x != 0;\nreturn x; }";
    let fail_once = "rm full 2>/dev/null && echo 'fatal error: No space left on device' >&2 && exit 1";
    let tree = Tree::new(&[("a.c", source), ("full", "")]).with_clang_after(fail_once);
    assert!(tree.error("a.c").message.contains("no room"));
    let project = tree.load("a.c");
    fs::write(tree.root.join("full"), "").unwrap();
    assert!(invalid(&project, "f").message.contains("no room"), "it cannot tell whether `requires` applies");
    assert_eq!(run(&tree.load("a.c"), "f", r#""x": 0"#), "contract at a.c:5:12");
}
