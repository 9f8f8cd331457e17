//! The C library that seamline supplies.

use std::collections::HashMap;
use std::process::Command;

use crate::tree::*;

#[test]
fn it_agrees_with_the_systems() {
    for tree in trees(&[("library.c", include_str!("library.c"))]) {
        let mut clang = Command::new(tree.environment.clang.as_ref().unwrap());
        assert!(
            clang.current_dir(&tree.root).args(["-w", "library.c", "-lm", "-o", "native"]).status().unwrap().success()
        );
        let native = String::from_utf8(Command::new(tree.root.join("native")).output().unwrap().stdout).unwrap();
        assert_eq!(native.lines().count(), 100);
        let project = tree.load("library.c");
        let mut subjects = HashMap::new();
        for line in native.lines() {
            let [name, k, expected] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
            let subject = subjects.entry(name).or_insert_with(|| subject(&project, name, "").unwrap());
            assert_eq!(execute(subject, &format!("\"k\": {k}")), expected, "{name}({k})");
        }
    }
}

#[test]
fn its_faults_are_the_callers_and_the_users_version_comes_first() {
    let source = "unsigned long strlen(const char *);\nint atoi(const char *);\n\
                  int unterminated(void) { char s[2] = {1, 2}; return strlen(s); }\nint parsed(void) { return atoi(\"12\"); }";
    let tree = Tree::new(&[("a.c", source)]);
    let project = tree.load(".");
    assert!(run(&project, "unterminated", "").ends_with(" at a.c:3:53"));
    assert_eq!(run(&tree.try_load(&["."], &["--target=avr"]).unwrap(), "parsed", ""), "12");
    tree.write("b.c", "int atoi(const char *s) { return 7; }");
    assert_eq!(run(&tree.load("."), "parsed", ""), "7");
}
