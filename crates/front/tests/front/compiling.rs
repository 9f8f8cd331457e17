//! What each clang makes of the user's files.

use crate::tree::*;

const HEADER: &str = "static inline int in_header(int x) { return x + 1; }\ninline int c99(int x) { return x + 2; }\n";

#[test]
fn every_function_of_the_users_is_a_subject_once() {
    let first =
        "#include <stdlib.h>\n#include <vendor.h>\n#include \"api.h\"\nstatic int unused(int x) { return x + 3; }";
    let files = [
        ("include/api.h", HEADER),
        ("vendor/vendor.h", "static inline int theirs(void) { return 0; }"),
        ("src/a.c", first),
        ("src/b.c", "#include \"../include/api.h\"\nextern int c99(int);\nint main(void) { return 0; }"),
    ];
    for tree in trees(&files) {
        let project = tree.try_load(&["src"], &["-I", "ROOT/include", "-isystem", "ROOT/vendor"]).unwrap();
        assert_eq!(names(&project), ["in_header", "c99", "unused"]);
        assert_eq!((&project.functions()[1].file, project.functions()[1].line), (&tree.root.join("include/api.h"), 2));
        assert_eq!(["in_header", "c99", "unused"].map(|name| run(&project, name, r#""x": 0"#)), ["1", "2", "3"]);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn unused_functions_are_found_beside_vector_intrinsics() {
    let source = "#include \"simd.h\"\n#include \"api.h\"\n#ifdef ABSENT\nstatic int absent(void) { return 0; }\n#endif\n\
                  static int unused(int x) { return x; } // no line break";
    let direct = format!("#include <emmintrin.h>\n{}", source.replace("#include \"simd.h\"", ""));
    for tree in trees(&[("simd.h", "#include <immintrin.h>"), ("api.h", HEADER), ("b.c", source), ("c.c", &direct)]) {
        for path in ["b.c", "c.c"] {
            let project = tree.load(path);
            assert_eq!(names(&project), ["in_header", "c99", "unused"]);
            assert_eq!(notes(&project), "");
        }
    }
}

#[test]
fn old_c_compiles() {
    let source = "old(x) { int *p = x; char *q = p; if (x > 9) return; return later(x); }\n\
                  int later(x) int x; { return x + 1; }";
    for tree in trees(&[("old.c", source)]) {
        let project = tree.try_load(&["old.c"], &["-Werror", "-pedantic-errors"]).unwrap();
        assert_eq!(run(&project, "old", r#""x": 4"#), "5");
    }
}

#[test]
fn wrapping_is_honoured() {
    let source = "int add(int x) { return x + 1; }\nint shift(int x, int n) { return x << n; }";
    for tree in trees(&[("w.c", source)]) {
        let outcomes = |flags: &[&str]| {
            let project = tree.try_load(&["w.c"], flags).unwrap();
            let calls =
                [("add", r#""x": 2147483647"#), ("shift", r#""x": -1, "n": 31"#), ("shift", r#""x": 1, "n": 32"#)];
            calls.map(|(name, input)| run(&project, name, input))
        };
        let strict = ["overflow at w.c:1:27", "shift at w.c:2:36", "shift at w.c:2:36"];
        assert_eq!(outcomes(&[]), strict);
        assert_eq!(outcomes(&["-fwrapv", "-fno-wrapv"]), strict);
        for flag in ["-fwrapv", "-fno-strict-overflow"] {
            assert_eq!(outcomes(&[flag]), ["-2147483648", "-2147483648", "shift at w.c:2:36"]);
        }
    }
}

#[test]
fn flags_that_change_meaning_do() {
    let source = "enum e { A };\nint f(void) { return ((char)200 > 0) + 10 * sizeof(enum e) + 100 * sizeof(int); }";
    for tree in trees(&[("m.c", source)]) {
        let result = |flags: &[&str]| run(&tree.try_load(&["m.c"], flags).unwrap(), "f", "");
        assert_eq!(result(&["-funsigned-char", "-fshort-enums"]), "411");
        assert_eq!(result(&["--target=avr", "-fsigned-char"]), "220");
    }
}

#[test]
fn a_compile_error_has_its_place() {
    let source = "int f(int x) {\n    //@ assert x > 0;\n    return x +;\n}\nint g(void) { return y; }";
    for tree in trees(&[("bad.c", source), ("lost.c", "#include \"lost.h\"")]) {
        let error = tree.error("bad.c");
        assert_eq!((place(error.position.as_deref()), &*error.message), ("bad.c:3:15".into(), "expected expression"));
        assert!(error.help.unwrap().contains("bad.c:5:22: use of undeclared identifier 'y'"));
        assert!(tree.error("lost.c").help.unwrap().contains("-Iinclude"));
        assert!(tree.try_load(&["lost.c"], &["--target=zork"]).err().unwrap().message.contains("zork"));
    }
}
