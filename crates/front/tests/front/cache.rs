//! The cache saves runs of clang and never changes a result.

use std::fs;

use crate::tree::*;

fn tree() -> Tree {
    let source = "#include <k.h>\n#ifndef FLAG\n#define FLAG 0\n#endif\nint f(void) { return K + FLAG; }";
    Tree::new(&[("a.c", source), ("second/k.h", "#define K 1\n")]).counting()
}

fn result(tree: &Tree, flag: &str) -> (String, usize) {
    let project = tree.try_load(&["a.c"], &["-IROOT/first", "-IROOT/second", flag]).unwrap();
    (run(&project, "f", ""), tree.clang_runs())
}

#[test]
fn only_a_change_compiles_again() {
    let tree = tree();
    assert_eq!(result(&tree, "-O2"), ("1".into(), 1));
    assert_eq!(result(&tree, "-Wall"), ("1".into(), 0));
    assert_eq!(result(&tree, "-DFLAG=10"), ("11".into(), 1));

    let header = tree.root.join("second/k.h");
    let modified = fs::metadata(&header).unwrap().modified().unwrap();
    tree.write("second/k.h", "#define K 2\n");
    fs::File::open(header).unwrap().set_modified(modified).unwrap();
    assert_eq!(result(&tree, "-O2"), ("2".into(), 1), "a header of the same size and time");
    tree.write("second/k.h", "#define K 2\n");
    assert_eq!(result(&tree, "-O2"), ("2".into(), 0), "a header that was only touched");
    tree.write("first/k.h", "#define K 3\n");
    assert_eq!(result(&tree, "-O2"), ("3".into(), 1), "a header that hides another");
    fs::remove_file(tree.root.join("first/k.h")).unwrap();
    assert_eq!(result(&tree, "-O2"), ("2".into(), 1));
    tree.write("a.c", "int f(void) { return 4; }");
    assert_eq!(result(&tree, "-O2"), ("4".into(), 1));
}

#[test]
fn contracts_cost_no_run_but_for_macros_and_the_prelude() {
    let source = "#include <string.h>\n#define MOST 9\n\
                  /*@ requires x > 0; */\nint plain(int x) { /*@ assert x < MOST; */ return x; }\n\
                  /*@ requires x < MOST; */\nint fancy(int x) { return strlen(\"123456789\" + x); }";
    let tree = Tree::new(&[("a.c", source)]).counting();
    for runs in [[1, 2], [0, 0]] {
        let project = tree.load("a.c");
        assert_eq!((run(&project, "plain", r#""x": 2"#), tree.clang_runs()), ("2".into(), runs[0]));
        assert_eq!((run(&project, "fancy", r#""x": 2"#), tree.clang_runs()), ("7".into(), runs[1]));
    }
}

#[test]
fn a_damaged_cache_costs_only_time() {
    let mut tree = tree();
    result(&tree, "-O2");
    let entries = fs::read_dir(tree.environment.cache.as_ref().unwrap().join("entries")).unwrap();
    let entries: Vec<_> =
        entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some()).collect();
    assert_eq!(entries.len(), 2);
    for entry in entries {
        let mut flipped = fs::read(&entry).unwrap();
        let middle = flipped.len() / 2;
        flipped[middle] ^= 1;
        for damaged in [flipped, Vec::new()] {
            fs::write(&entry, damaged).unwrap();
            assert_eq!(result(&tree, "-O2"), ("1".into(), 1));
            assert_eq!(result(&tree, "-O2"), ("1".into(), 0));
        }
    }
    for unusable in [Some(tree.root.join("a.c/cache")), None] {
        tree.environment.cache = unusable;
        assert_eq!(result(&tree, "-O2"), ("1".into(), 1));
    }
}

#[test]
fn runs_can_share_a_cache() {
    let tree = tree();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..3).for_each(|_| assert_eq!(result(&tree, "-O2").0, "1")));
        }
    });
}

#[test]
fn a_header_that_was_only_tested_for_may_appear() {
    let source = "#if __has_include(\"tuning.h\")\nint f(void) { return 2; }\n#else\nint f(void) { return 1; }\n#endif";
    let tree = Tree::new(&[("a.c", source)]);
    assert_eq!(run(&tree.load("a.c"), "f", ""), "1");
    tree.write("tuning.h", "");
    assert_eq!(run(&tree.load("a.c"), "f", ""), "2");
}
