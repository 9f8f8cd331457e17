//! Comments above functions, the names in them, and the extents of array parameters.

use subject::Shape;

use crate::tree::*;

/// The values of `x` from 0 to 9 that the function's contract admits.
fn admitted(project: &seamline_front::Project, name: &str) -> String {
    let subject = subject(project, name, "").unwrap();
    (0..10).filter(|x| execute(&subject, &format!("\"x\": {x}")) != "rejected").map(|x| x.to_string()).collect()
}

#[test]
fn contracts_find_their_functions() {
    let header = "#ifndef API_H\n#define API_H\n/*@ requires value > 1; */\nAPI(int) several(int value);\n#endif";
    let source = r#"#define API(type) type
#include "api.h"
#define CONSTANT(name) int name(int x) { return 1; }
#define PREFIXED(name) lib_##name
//@{
/*@ requires x < 8; */
/** Documentation. */
//@ requires x != 3 &&
//@          x != 4;
__attribute__((noinline))
API(int)
several(int x) { return x; }
//@}
int bare(/*@unused@*/ int x) { return "/*@ requires x == 0; */"[0]; }
/*@ requires x == 1; */ int left(int x) { return x; } /*@ requires x == 2; */ int right(int x) { return x; }
/*@ requires x == 3; */
CONSTANT(written)
int after(int x) { return x; }
/*@ requires x == 4; */
int PREFIXED(named)(int x) { return x; }
/*@ requires x == 5; */
int old(x) int x; { return x; }
struct pair { int a, b; };
/*@ requires x == 6; */
struct pair (parenthesised)(int x) { return (struct pair){x, x}; }
"#;
    for tree in trees(&[("api.h", header), ("a.c", source)]) {
        let project = tree.load("a.c");
        assert_eq!(notes(&project), "");
        let all = "0123456789";
        let found: Vec<_> = names(&project).into_iter().map(|name| admitted(&project, name)).collect();
        assert_eq!(found, ["2567", all, "1", "2", "3", all, "4", "5", "6"], "{:?}", names(&project));
    }
}

#[test]
fn a_prototype_elsewhere_binds_only_the_function_that_it_declares() {
    let tree = Tree::new(&[
        (
            "api.h",
            "#define LEAST 7\n/*@ requires x >= LEAST; */\nint f(int x);\n/*@ requires x == 0; */\nint g(int x);",
        ),
        ("user.c", "#include \"api.h\"\nint user(void) { return f(8); }"),
        ("f.c", "int f(int x) { return x; }\nstatic int g(int x) { return x; }"),
    ]);
    let project = tree.load(".");
    assert_eq!([admitted(&project, "f"), admitted(&project, "g")], ["789", "0123456789"]);
}

#[test]
fn only_compiled_regions_count() {
    let source = "#if 0\n/*@ requires x == 0; */\n#endif\n\
                  #ifdef WIDE\n/*@ requires x < 6; */\n#else\n/*@ requires x < 3; */\n#endif\n\
                  int f(int x) { return x; }\n\
                  #ifdef WIDE\n/*@ requires x > 3; */\nint f(int x);\n#elif defined NEVER\n//@ nonsense\nint y;\n#endif\n\
                  /*@ requires x == 1; */\n#ifdef WIDE\nint g(long x) {\n#else\nint g(int x) {\n#endif\nreturn x; }\n\
                  int h(int x) { return x; }";
    for tree in trees(&[("a.c", source)]) {
        for (flag, expected) in [("-DWIDE", "45"), ("-UWIDE", "012")] {
            let project = tree.try_load(&["a.c"], &[flag]).unwrap();
            assert_eq!(["f", "g", "h"].map(|name| admitted(&project, name)), [expected, "1", "0123456789"]);
            assert_eq!(notes(&project), "");
        }
    }
}

#[test]
fn odd_bytes_move_nothing() {
    let tree = Tree::new(&[]);
    let source =
        b"\xEF\xBB\xBF/* \xB0C */\r\n//@ requires x > 2 \\\r\n && x < 5; // \xB5s\r\nint f(int x) { return x; }\r\n\
                   /*@ requires x > 0; // \xE9\r\n    ensures  y > 0; */\r\nint g(int x) { return x; }\r\n";
    tree.write("a.c", source);
    let project = tree.load("a.c");
    assert_eq!(admitted(&project, "f"), "34");
    assert_eq!(place(invalid(&project, "g").position.as_deref()), "a.c:6:14");
}

#[test]
fn stray_and_malformed_contracts_are_reported() {
    let source = "/*@ requires x > 0; */\nint variable = 1;\n/*@ requires x >; */\nint bad(int x) { return x; }\n\
                  int good(int x) { return bad(x); }\n/*@ requires x > 0; */\nint undefined(int x);\n\
                  //@ requires x > 0;\nvoid (*pointer)(int x);\n//@ ensures \\result > 0;\n";
    let tree = Tree::new(&[("a.c", source)]);
    let project = tree.load("a.c");
    let places: Vec<_> = project.notes().iter().map(|note| place(note.position.as_deref())).collect();
    assert_eq!(places, ["a.c:1:1", "a.c:8:1", "a.c:10:1"]);
    assert_eq!(place(invalid(&project, "bad").position.as_deref()), "a.c:3:17");
    assert_eq!(run(&project, "good", r#""x": -1"#), "-1");
}

#[test]
fn contracts_name_what_the_code_does_not_use() {
    let source = "#include <limits.h>\n#define TWO (ONE + ONE)\n#define TWICE(a) (2 * (a))\nenum { ONE = 1 };\n\
                  typedef unsigned char small;\nstatic const int three = 3;\nstatic int four(void) { return 4; }\n\
                  int f(int x) { return x; }";
    let other = "const int five = 5;\nint six(void) { return 6; }\nstatic int seven(void) { return 7; }";
    for tree in trees(&[("a.c", source), ("b.c", other)]) {
        let project = tree.load(".");
        let values = ["ONE", "TWO", "three", "four()", "five", "six()", "seven()", "CHAR_BIT", "(small)TWICE(4) + 1"];
        for (value, text) in (1..).zip(values) {
            let subject = subject(&project, "f", &format!("requires x == {text};")).unwrap();
            assert_eq!(execute(&subject, &format!("\"x\": {value}")), value.to_string(), "{text}");
            assert_eq!(execute(&subject, r#""x": 0"#), "rejected");
        }
    }
}

#[test]
fn array_parameters_have_their_declared_extents() {
    let source = "#define N 5\nenum { M = 6 };\ntypedef double vector[4];\n\
                  void matrix(double a[3][2]) {}\nvoid macro(int a[N + 2]) {}\nvoid enumerator(int a[M]) {}\n\
                  void at_least(const int a[static 8]) {}\nvoid named(const vector a) {}\nvoid sized(int a[sizeof(int)]) {}\n\
                  void declared(int b[9]);\nvoid declared(int *a) {}\n\
                  int variable(int count, const int a[count]);\nint variable(int n, const int *a) { return a[n - 1]; }";
    for tree in trees(&[("a.c", source)]) {
        let project = tree.load("a.c");
        let expected = [
            ("matrix", 3),
            ("macro", 7),
            ("enumerator", 6),
            ("at_least", 8),
            ("named", 4),
            ("sized", 4),
            ("declared", 9),
        ];
        for (name, extent) in expected {
            let subject = subject(&project, name, "").unwrap();
            assert!(matches!(&subject.inputs[0].1, Shape::List { items, .. } if items.len() == extent), "{name}");
            assert_eq!(subject.guesses, []);
        }
        let variable = subject(&project, "variable", "requires 1 <= n <= 3;").unwrap();
        assert_eq!((execute(&variable, r#""n": 2, "a": [4, 5]"#), variable.guesses), ("5".into(), vec![]));
    }
}
