//! Annotations in bodies.

use std::os::unix::fs::symlink;

use crate::tree::*;

#[test]
fn assertions_see_what_the_code_sees() {
    let source = r#"#include "check.h"
#define LIMIT (base + 2)
enum { BAD = 3 };
struct point { int x, y; };
int base = 5;
static int twice(int v) { return 2 * v; }
int f(int x) {
    int table[2] = {x, 4};
    struct point p = {x, 6}, *q = &p;
    //@ assert x != BAD;
    //@ assert table[0] != table[1] &&
    //@        q->x != p.y;
    { double x = 0.5; /*@ assert x == 0.5; */ }
    /*@ assert x != LIMIT; assert twice(x) != 16; */
    /*@ assert x != 9; */ return checked(x) / (x - 1);
}
int g(int x) { return x; }
"#;
    let header = "static inline int checked(int v) {\n    //@ always v != 10;\n    return v;\n}";
    for tree in trees(&[("a.c", source), ("check.h", header)]) {
        let project = tree.load("a.c");
        let f = subject(&project, "f", "").unwrap();
        assert_eq!(execute(&f, r#""x": 2"#), "2");
        assert_eq!(execute(&f, r#""x": 1"#), "division-by-zero at a.c:15:45");
        for (x, line) in [
            (3, "a.c:10"),
            (4, "a.c:11"),
            (6, "a.c:12"),
            (7, "a.c:14"),
            (8, "a.c:14"),
            (9, "a.c:15"),
            (10, "check.h:2"),
        ] {
            let outcome = execute(&f, &format!("\"x\": {x}"));
            assert!(outcome.starts_with(&format!("contract at {line}:")), "{x}: {outcome}");
        }
        let g = subject(&project, "g", "ensures \\result == checked(x);").unwrap();
        assert!(execute(&g, r#""x": 10"#).starts_with("contract at check.h:2:"));
    }
}

#[test]
fn a_faulty_assertion_spoils_only_its_function() {
    let source = "int unknown(int x) {\n    /*@ assert x > 0 &&\n          typo > 0; */\n    return x;\n}\n\
                  int unbraced(int x) {\n    if (x) //@ assert x > 0;\n        x++;\n    return x;\n}\n\
                  int initialiser(int x) {\n    int a[] = { /*@ assert x > 0; */ x };\n    return a[0];\n}\n\
                  int malformed(int x) {\n    //@ assert x >;\n    return x;\n}\n\
                  int mistyped(int x) {\n    //@ assert x.y > 0;\n    return x;\n}\n\
                  int caller(int x) {\n#ifdef ABSENT\n    //@ assert >;\n#endif\n    //@ assert x != 5;\n\
                  return unknown(x) + unbraced(x) + mistyped(x);\n}";
    for tree in trees(&[("a.c", source)]) {
        for _cached in [false, true] {
            let project = tree.load("a.c");
            let at = |name| place(invalid(&project, name).position.as_deref());
            assert_eq!(["unknown", "unbraced", "initialiser"].map(at), ["a.c:3:11", "a.c:7:12", "a.c:12:17"]);
            assert!(at("malformed").starts_with("a.c:16:") && at("mistyped").starts_with("a.c:20:"));
            assert!(invalid(&project, "unknown").message.contains("`typo`"));
            let caller = subject(&project, "caller", "").unwrap();
            assert_eq!(caller.notes.len(), 3, "{:?}", caller.notes);
            assert_eq!(execute(&caller, r#""x": 0"#), "0");
            assert!(execute(&caller, r#""x": 5"#).starts_with("contract at a.c:27:"));
        }
    }
}

#[test]
fn loop_annotations_change_nothing() {
    let source = "int f(int n) {\n    int sum = 0;\n    if (n > 0)\n        /*@ loop invariant 0 <= i <= n; */\n\
                  for (int i = 0; i < n; i++) sum += 2;\n    else sum = -1;\n    return sum;\n}";
    let tree = Tree::new(&[("a.c", source)]);
    let f = subject(&tree.load("a.c"), "f", "").unwrap();
    assert_eq!([execute(&f, r#""n": 3"#), execute(&f, r#""n": 0"#)], ["6", "-1"]);
    assert!(matches!(&f.notes[..], [note] if place(note.position.as_deref()).starts_with("a.c:4:")), "{:?}", f.notes);
}

#[test]
fn a_template_has_its_assertion_at_each_type() {
    let template = "/*@ requires x > 0; */\nTYPE NAME(TYPE x) {\n    TYPE half = x / 2;\n    //@ assert half > 0;\n    return half;\n}";
    let source = "#define TYPE int\n#define NAME whole\n#include \"template.h\"\n#undef TYPE\n#undef NAME\n\
                  #define TYPE double\n#define NAME real\n#include \"template.h\"\n";
    let tree = Tree::new(&[("a.c", source), ("template.h", template)]);
    let project = tree.load("a.c");
    assert!(run(&project, "whole", r#""x": 1"#).starts_with("contract at template.h:4:"));
    assert_eq!([run(&project, "real", r#""x": 1.0"#), run(&project, "real", r#""x": 0.0"#)], ["0.5", "rejected"]);
}

#[test]
fn linked_files_keep_their_neighbours() {
    let files = [
        ("store/a.c", "#include \"api/b.h\"\nint f(int x) { /*@ assert x != 1; */ return g(x); }"),
        ("store/b.h", "#include \"k.h\"\nstatic int g(int x) { /*@ assert x != K; */ return x; }"),
        ("src/api/k.h", "#define K 2"),
    ];
    for tree in trees(&files) {
        symlink(tree.root.join("store/a.c"), tree.root.join("src/a.c")).unwrap();
        symlink(tree.root.join("store/b.h"), tree.root.join("src/api/b.h")).unwrap();
        let project = tree.load("src");
        assert_eq!(project.functions()[1].file, tree.root.join("store/b.h"));
        assert!(run(&project, "f", r#""x": 1"#).starts_with("contract at a.c:2:"));
        assert!(run(&project, "f", r#""x": 2"#).starts_with("contract at b.h:2:"));
    }
}

#[test]
fn a_line_directive_hides_nothing() {
    let source = "#line 100 \"model.y\"\n/*@ requires x > 0; */\nint f(int x) { /*@ assert x != 1; */ return x; }\n\
                  int g(int x) { /*@ assert y; */ return x; }";
    for tree in trees(&[("a.c", source)]) {
        let project = tree.load("a.c");
        assert_eq!(run(&project, "f", r#""x": 0"#), "rejected");
        assert!(run(&project, "f", r#""x": 1"#).starts_with("contract at a.c:3:"));
        assert_eq!(place(invalid(&project, "g").position.as_deref()), "a.c:4:27");
    }
}

#[test]
fn names_keep_their_addresses_and_sizes() {
    let source = "#define MASK (2 + 4)\ntypedef struct { int v[3]; } row;\nstatic int one(void) { return 1; }\n\
                  int f(register int n) __asm__(\"renamed\");\n\
                  int f(register int n) {\n\
                  int x = 1, *p = &x, table[4] = {0}, grown[n], (*call)(void) = one;\n\
                  row r = {{1, 2, 3}}; int *first = r.v; grown[1] = 7;\n\
                  //@ assert p == &x && &(x) == p && first == r.v && first + 1 == &r.v[1] && call == one;\n\
                  //@ assert sizeof(table) / sizeof(table[0]) == 4 && sizeof(row) == 12 && grown[1] == 7;\n\
                  //@ assert (n & MASK) && n && MASK;\n\
                  return x; }";
    for tree in trees(&[("a.c", source)]) {
        let project = tree.load("a.c");
        assert_eq!(run(&project, "f", r#""n": 2"#), "1");
        assert!(run(&project, "f", r#""n": 8"#).starts_with("contract at a.c:10:"));
    }
}

#[test]
fn what_only_acsl_declares_gets_a_note() {
    let source = "/*@ predicate small(integer v) = v < 3; */\nint unrelated;\n/*@ ensures small(x); */\n\
                  int f(int x) {\n    /*@ ghost int seen = x; */\n    //@ assert seen < x;\n    return x;\n}";
    let tree = Tree::new(&[("a.c", source)]);
    let f = subject(&tree.load("a.c"), "f", "").unwrap();
    assert_eq!(execute(&f, r#""x": 5"#), "5");
    let mut lines: Vec<_> = f.notes.iter().map(|note| note.position.as_ref().unwrap().line).collect();
    lines.sort();
    assert_eq!(lines, [3, 5, 6]);
}
