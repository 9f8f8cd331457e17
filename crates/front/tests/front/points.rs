//! Which expressions of C are points, and that their markers change nothing.

use std::sync::Arc;

use exec::{Executor, Interpreter};
use ir::{Block, Builder, Exit, Type};
use seamline_front::{Options, Project};
use subject::{Perturbable, PointValue, Wanted};

use crate::tree::{COMPILERS, Tree, execute, run, subject, trees};

pub fn marked(project: &Project, name: &str, wanted: Wanted) -> Perturbable {
    let function = project.functions().iter().find(|function| function.name == name).expect(name);
    project.perturbable(function, Options::default(), wanted).unwrap()
}

/// The points' texts, with a line for each line that has any.
pub fn listing(found: &Perturbable) -> String {
    let lines = found.points.chunk_by(|a, b| (&a.file, a.line) == (&b.file, b.line));
    let short = |text: &str| {
        if text.len() > 30 { format!("{}…{}", &text[..8], &text[text.len() - 8..]) } else { text.into() }
    };
    let texts = |line: &[subject::Point]| line.iter().map(|point| short(&point.text)).collect::<Vec<_>>().join(" ; ");
    lines.map(|line| format!("{}: {}\n", line[0].line, texts(line))).collect()
}

/// The result when every evaluation of the first point with this text gives `value`.
pub fn with_value(found: &Perturbable, text: &str, value: i128, input: &str) -> String {
    let marker = found.points.iter().find(|point| point.text == text).expect(text).marker;
    let mut subject = found.subject.clone();
    let mut constant = Builder::new("constant", subject.program.functions[marker].signature.clone());
    let ty: Type = constant.type_of(constant.parameters(Block::ENTRY)[0]);
    let value = constant.int(ty, value);
    constant.exit(Exit::Return(vec![value]));
    subject.program.functions[marker] = constant.finish();
    execute(&subject, input)
}

/// Compares the endings and the outputs with those of the plain subject.
pub fn assert_unchanged(project: &Project, name: &str, found: &Perturbable) {
    let plain = subject(project, name, "").unwrap();
    assert_eq!((&plain.cells, &plain.inputs), (&found.subject.cells, &found.subject.inputs), "{name}");
    let [mut plain, mut marked] =
        [&plain, &found.subject].map(|it| Interpreter::new(Arc::new(it.program.clone()), it.entry, it.word_count));
    for seed in 0..24u64 {
        let cells: Vec<u64> = (0..found.subject.cells.len() as u64).map(|k| seed * (2 * k + 1) % 23).collect();
        assert_eq!(plain.run(&cells), marked.run(&cells), "{name} on {cells:?}");
        assert_eq!(plain.words(), marked.words(), "{name} on {cells:?}");
    }
}

const VARIED: &str = r#"#include <stdbool.h>
#include <stddef.h>
#define N 4
#define LOOSE 1 + 2
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define SQUARE(x) x * x
#define SWAP(a, b) do { int t = a; a = b; b = t; } while (0)
#define NAMED(x) (sizeof #x + (x))
#define PASTED(x) (x + x##1)
typedef enum { LOW, HIGH = 1 << 2 } Level;
struct bits { unsigned small : 3; int x; };
static int twice(int n) { return n * 2; }
int constants(int n) {
    static const int table[N] = {1, 2 + 3};
    enum { LOCAL = 5 }; struct { int b : 2 + 1; } s; int a[N + 1];
    int *p = 0, *q = NULL;
    switch (n) { case 1 + 1: return sizeof(n + 1) + sizeof a; }
    return __builtin_constant_p(n) + __builtin_expect(n, 0) + table[LOCAL - 4] + (p == 0) + !q;
}
int statements(int n, struct bits *b) {
    int a[3] = {[1] = n, 7}, i, *p = &a[1];
    for (i = 0, n++; i < 2; i++, twice(3)) a[i] += n;
    b[0].x = i--; (void)n; n > 3 ? twice(4) : 0; n && twice(5);
    n = (i += 2, *p) + (int[]){8, 9}[1] + ({ i++; 6; });
    return (n ?: 1) + (i = -n);
}
long long widths(char c, unsigned short h, bool flag, Level level, struct bits b) {
    Level copy = level;
    unsigned __int128 wide = (unsigned __int128)h << 70;
    return (b.small - 9 < 0) + (0, b.small) / -1 + (copy - 5 < 0) + c + flag + (long long)(wide >> 69);
}
int macros(int n, int n1) {
    int v[2] = {N, LOOSE * 2};
    SWAP(v[0], v[n & 1]);
    n = MAX(n + 1, twice(n1)) + SQUARE(n + 3);
    return NAMED(n + 4) + PASTED(n) + (LOOSE) + v[0];
}
double reals(int n, float x, int *p) {
    bool done = false;
    while (n && !done) done = !p || n-- < 3;
    if (x) x *= 0.5f;
    return done ? x + 1 : -2.0 * n;
}
int all(int n) {
    struct bits b = {n, n};
    return constants(n) + statements(n, &b) + widths(-n, n, n, HIGH, b) + macros(n, 2) + reals(n, n, &n);
}
"#;

const INTEGERS: &str = "\
12: n * 2 ; n ; 2
17: n ; sizeof(n + 1) + sizeof a ; sizeof(n + 1) ; sizeof a
18: __builti… 0) + !q ; __builti…(p == 0) ; __builti…CAL - 4] ; __builti…ct(n, 0) ; __builtin_constant_p(n) ; \
    __builtin_expect(n, 0) ; n ; table[LOCAL - 4] ; LOCAL - 4 ; LOCAL ; 4
21: n ; 7 ; 1
22: 0 ; i ; 2 ; 3 ; i ; n
23: 0 ; i-- ; n ; 3 ; 4 ; n ; 5
24: (i += 2,…+; 6; }) ; (i += 2,…8, 9}[1] ; 2 ; *p ; (int[]){8, 9}[1] ; 8 ; 9 ; 1 ; ({ i++; 6; }) ; 6
25: (n ?: 1) + (i = -n) ; n ?: 1 ; n ; 1 ; i = -n ; -n ; n
28: level
29: (unsigned __int128)h << 70 ; (unsigned __int128)h ; h ; 70
30: (b.small…e >> 69) ; (b.small…c + flag ; (b.small…< 0) + c ; (b.small…- 5 < 0) ; (b.small…ll) / -1 ; \
    b.small - 9 ; b.small ; 9 ; 0 ; (0, b.small) / -1 ; b.small ; -1 ; 1 ; copy - 5 ; copy ; 5 ; 0 ; c ; \
    (long long)(wide >> 69) ; wide >> 69 ; wide ; 69
33: N ; LOOSE * 2 ; 2
34: 0 ; n & 1 ; n ; 1
35: MAX(n + …E(n + 3) ; MAX(n + 1, twice(n1)) ; n + 1 ; n ; 1 ; twice(n1) ; n1 ; n ; 3
36: NAMED(n …) + v[0] ; NAMED(n … (LOOSE) ; NAMED(n + 4) + PASTED(n) ; NAMED(n + 4) ; PASTED(n) ; LOOSE ; v[0] ; 0
40: n ; n-- ; 3
42: 1 ; n
45: n ; n
46: constant…os(n, 2) ; constant…HIGH, b) ; constant…s(n, &b) ; constants(n) ; n ; statements(n, &b) ; n ; \
    widths(-n, n, n, HIGH, b) ; -n ; n ; n ; n ; HIGH ; macros(n, 2) ; n ; 2 ; n ; n
";

#[test]
fn points_are_the_values_that_are_used() {
    for tree in trees(&[("a.c", VARIED)]) {
        let project = tree.load("a.c");
        let found = marked(&project, "all", Wanted::Integers);
        assert_eq!(listing(&found), INTEGERS);
        assert_eq!(found.subject.notes, []);
        assert_unchanged(&project, "all", &found);
        let value = |text: &str| found.points.iter().find(|point| point.text == text).expect(text).value;
        for (text, signed, bits) in [("h", false, 16), ("level", false, 32), ("wide", false, 128), ("n * 2", true, 32)]
        {
            assert_eq!(value(text), PointValue::Integer { signed, bits }, "{text}");
        }
        let truths = marked(&project, "reals", Wanted::Booleans);
        let expected =
            "39: false\n40: n && !done ; n ; !done ; done ; !p || n-- < 3 ; !p ; p ; n-- < 3\n41: x\n42: done\n";
        assert_eq!(listing(&truths), expected);
        assert_unchanged(&project, "reals", &truths);
    }
}

#[test]
fn every_kind_of_marker_changes_nothing() {
    let tree = Tree::new(&[("a.c", VARIED)]);
    let project = tree.load("a.c");
    let floats = marked(&project, "all", Wanted::Floats);
    let expected = "41: x ; 0.5f\n42: done ? x + 1 : -2.0 * n ; x + 1 ; x ; -2.0 * n ; -2.0 ; 2.0\n46: ";
    assert!(listing(&floats).starts_with(expected), "{}", listing(&floats));
    assert_unchanged(&project, "all", &floats);
    assert_unchanged(&project, "all", &marked(&project, "all", Wanted::Booleans));
    assert_unchanged(&project, "statements", &marked(&project, "statements", Wanted::Integers));
}

#[test]
fn places_are_the_users_own_in_every_file() {
    let header = "static inline int half(int n) { return n / 2; }\n";
    let other = "#include \"half.h\"\nint other(int n) { return half(n); }\nint unreached(void) { return 1; }\n";
    for tree in trees(&[("half.h", header), ("other.c", other)]) {
        tree.write(
            "main.c",
            b"\xEF\xBB\xBF#include \"half.h\"\r\nint other(int);\r\n//@ ensures \\result != 77;\r\nint f(int n) {\r\n\
              /* \xE9 */ int k = half(n) + /* so */\r\n  other(n); /*@\r\n assert k != 4; */ return 1 + 8 / k; }\r\n",
        );
        let project = tree.load("");
        let found = marked(&project, "f", Wanted::Integers);
        let expected = "1: n / 2 ; n ; 2\n5: half(n) + other(n) ; half(n) ; n\n6: other(n) ; n\n\
                        7: 1 + 8 / k ; 1 ; 8 / k ; 8 ; k\n2: half(n) ; n\n";
        assert_eq!(listing(&found), expected);
        let sum = &found.points[3];
        assert_eq!((sum.line, sum.column, sum.end_line, sum.end_column, &*sum.function), (5, 17, 6, 11, "f"));
        assert!(found.has_postcondition && sum.file == tree.root.join("main.c"));
        for (input, ending) in [(0, "division-by-zero at main.c:7:33"), (4, "contract at main.c:7:9"), (2, "5")] {
            let input = format!("\"n\": {input}");
            assert_eq!([execute(&found.subject, &input), run(&project, "f", &input)], [ending; 2]);
        }
        assert_eq!(with_value(&found, "n / 2", 4, "\"n\": 0"), "2", "both copies of `half` have one marker");
    }
}

#[test]
fn what_must_stay_constant_is_left_out_with_a_note() {
    let source = "#define END 3;\nint f(int n) {\n const int size = 2;\n int a[size] = {n};\n return a[0]; }\n\
                  int g(int n) {\n n += END\n return n; }\n";
    let tree = Tree::new(&[("a.c", source)]);
    let project = tree.load("a.c");
    for (name, points, note) in [("f", "4: n\n5: a[0] ; 0\n", "`2` and"), ("g", "8: n\n", "`END` and")] {
        let found = marked(&project, name, Wanted::Integers);
        assert_eq!(listing(&found), points);
        assert!(found.subject.notes[0].message.starts_with(note) && !found.has_postcondition);
    }
}

#[test]
fn text_that_is_compiled_twice_keeps_both_types() {
    let source = "#define T int\n#define F whole\n#include \"body.h\"\n#undef T\n#undef F\n\
                  #define T long long\n#define F wide\n#include \"body.h\"\n\
                  long long f(int n) { return whole(n) + wide(n + (1LL << 40)); }\n";
    let tree = Tree::new(&[("a.c", source), ("body.h", "static T F(T x) { return x; }\n")]);
    let project = tree.load("a.c");
    let found = marked(&project, "f", Wanted::Integers);
    assert!(listing(&found).ends_with("\n1: x ; x\n"), "{}", listing(&found));
    assert_unchanged(&project, "f", &found);
}

#[test]
fn a_long_sum_nests_deeper_than_clang_allows_by_default() {
    let mut tree = Tree::new(&[("a.c", &format!("int f(short n) {{ return {}; }}", ["n"; 100].join(" + ")))]);
    tree.environment.clang = COMPILERS.last().map(|oldest| oldest.path.clone());
    let found = marked(&tree.load("a.c"), "f", Wanted::Integers);
    assert_eq!((found.points.len(), &*execute(&found.subject, "\"n\": 3")), (199, "300"));
}

#[test]
fn clang_runs_twice_and_then_not_at_all() {
    let tree = Tree::new(&[("a.c", "static int g(int n) { return n; }\nint f(int n) { return g(n); }\n")]).counting();
    let runs = || {
        let project = tree.load("a.c");
        tree.clang_runs();
        (listing(&marked(&project, "f", Wanted::Integers)), tree.clang_runs())
    };
    let points = "1: n\n2: g(n) ; n\n".to_owned();
    assert_eq!([runs(), runs()], [(points.clone(), 2), (points, 0)]);
    tree.write("a.c", "int f(int n) { return -n; }\n");
    assert_eq!(runs(), ("1: -n ; n\n".into(), 2));
}
