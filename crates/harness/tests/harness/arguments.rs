//! Arguments and outputs of every form, on real C.

use exec::{Executor, Outcome};
use ir::FaultKind;
use seamline_harness::Refusal;
use serde_json::json;
use subject::{Shape, Subject};

use crate::support::*;

#[test]
fn values_arrive_and_return_unchanged() {
    let c = Code::c(
        r#"
        struct small { float x, y, z; };
        struct large { double m[2][2]; _Bool on; struct { short id; }; union { char c; long wide; unsigned long other; } u; };
        struct bits { unsigned a : 3; int b : 7; unsigned : 2; _Bool c : 1; long long d : 50; char e; };
        struct small small(struct small v) { return v; }
        struct large large(char skipped, struct large v) { return v; }
        struct bits bits(struct bits v) { return v; }
        long long fields(struct bits v) { return v.a + v.b + v.c + v.d + v.e; }
        _Bool flag(_Bool v) { return v; }
        unsigned long long wide(unsigned long long v) { return v; }
        float old_style(v) float v; { return v; }
        "#,
    );
    let bits = json!({"a": 5, "b": -60, "c": true, "d": -(1i64 << 48), "e": 9});
    let large = json!({"m": [[1.0, 2.0], [3.0, "-inf"]], "on": true, "id": -4, "u": {"wide": -5}});
    for (name, input) in [
        ("small", json!({"v": {"x": 1.5, "y": "nan", "z": -0.0}})),
        ("large", json!({"skipped": 1, "v": large})),
        ("bits", json!({"v": bits})),
        ("flag", json!({"v": true})),
        ("wide", json!({"v": u64::MAX})),
        ("old_style", json!({"v": 0.25})),
    ] {
        assert_eq!(c.outputs(name, "", input.clone()), json!({"result": input["v"]}));
    }
    let sum = "ensures \\result == v.a + v.b + v.c + v.d + v.e;";
    assert_eq!(c.outputs("fields", sum, json!({"v": bits}))["result"], -(1i64 << 48) - 45);
}

const POINTERS: &str = r#"
#include <stdlib.h>
#include <string.h>
struct result { double value, error; };
struct node { int value; struct node *next; };
struct vector { size_t size; double *data; };
struct hook { double (*apply)(double); void *context; int id; };
struct hidden;
enum gear { REVERSE = -1, FIRST = 1, SECOND = 5 };
static double table[3] = {1, 2, 3}, history[2];
int limit = 10, total;
static double peek(const double *p) { return p[1]; }
static void poke(double *p, double x) { p[1] = x; }

void axpy(int n, double a, const double *x, double *y) { for (int k = 0; k < n; k++) y[k] += a * x[k]; }
int order(int n, struct result *out) { out->value = n; return 0; }
double second(const double *a) { return a[1]; }
double trace(const double m[2][2], int n, const int extra[n + 1]) { return m[0][0] + m[1][1] + extra[n]; }
int walk(const struct node *list) { int s = 0; for (; list; list = list->next) s += list->value; return s; }
void fill(const struct vector *v, double x) { for (size_t k = 0; k < v->size; k++) v->data[k] = x; }
size_t shout(char *s) { for (char *p = s; *p; p++) *p -= 32; return strlen(s); }
void copy(char *to, const char *from) { strcpy(to, from); }
void rows(int **m, int r, int c) { m[r - 1][c - 1] = 9; }
void release(struct result *r) { free(r); }
int optional(int *p) { return p ? *p : -1; }
int bytes(const void *p, int n) { return ((const unsigned char *) p)[n - 1]; }
int shift(enum gear g) { return g; }
double remember(double x) { poke(history, x); total += limit; return peek(table); }
int label(const struct hook *h) { return h->id; }
double through(const struct hook *h) { return h->apply(1); }
double callback(double (*f)(double)) { return f(1); }
int opaque(struct hidden *h) { return h != 0; }
int precise(long double x) { return x > 0; }
"#;

#[test]
fn pointers_have_their_extents_and_effects() {
    let c = Code::c(POINTERS);
    let rows =
        "requires \\valid(m + (0 .. r - 1)); requires \\forall integer k; 0 <= k < r ==> \\valid(m[k] + (0 .. c - 1));";
    let list = json!({"list": {"value": 1, "next": {"value": 2, "next": null}}});
    for (name, spec, input, outputs) in [
        ("axpy", "", json!({"n": 2, "a": 2, "x": [1, 2], "y": [10, 20]}), json!({"y": [12.0, 24.0]})),
        ("axpy", "", json!({"n": -1, "a": 2, "x": [], "y": []}), json!({"y": []})),
        ("axpy", "", json!({"n": 2000, "a": 2, "x": vec![1; 2000]}), json!({"y": vec![2.0; 2000]})),
        ("order", "", json!({"n": 99}), json!({"result": 0, "out": {"value": 99.0, "error": 0.0}})),
        ("trace", "", json!({"m": [[1, 2], [3, 4]], "n": 1, "extra": [0, 10]}), json!({"result": 15.0})),
        ("walk", "", list, json!({"result": 3, "list": {"next": {"value": 2}}})),
        ("fill", "", json!({"v": {"size": 2, "data": [0, 0]}, "x": 7}), json!({"v": {"data": [7.0, 7.0]}})),
        ("shout", "", json!({"s": "ab"}), json!({"result": 2, "s": [65, 66]})),
        ("copy", "requires \\valid(to + (0 .. strlen(from)));", json!({"from": [65]}), json!({"to": [65, 0]})),
        ("rows", rows, json!({"m": [[1, 2], [3, 4]], "r": 2, "c": 2}), json!({"m": [[1, 2], [3, 9]]})),
        ("release", "", json!({"r": {"value": 1, "error": 2}}), json!({"r": {"value": 0.0, "error": 0.0}})),
        ("optional", "", json!({"p": [4]}), json!({"result": 4, "p": [4]})),
        ("optional", "requires p == \\null;", json!({"p": null}), json!({"result": -1})),
        (
            "bytes",
            "requires \\valid_read((char *) p + (0 .. n - 1));",
            json!({"p": [1, -1], "n": 2}),
            json!({"result": 255}),
        ),
        ("label", "", json!({"h": {"id": 3}}), json!({"result": 3})),
        ("remember", "", json!({"x": 5}), json!({"result": 2.0, "history": [0.0, 5.0], "total": 10})),
        (
            "remember",
            "requires limit < 9;",
            json!({"x": 5, "limit": 3}),
            json!({"result": 2.0, "history": [0.0, 5.0], "total": 3}),
        ),
    ] {
        assert_eq!(c.outputs(name, spec, input), outputs, "{name}: {spec}");
    }
}

fn capacity(subject: &Subject, name: &str) -> usize {
    match subject.inputs.iter().find(|(other, _)| other == name) {
        Some((_, Shape::List { items, .. })) => items.len(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn long_arrays_are_cut_with_a_note() {
    let c = Code::c(POINTERS);
    let valid = "requires \\valid_read(x + (0 .. n - 1)) && \\valid(&y[0 .. n - 1]);";
    for (spec, items, range, is_cut) in [
        (format!("{valid} requires 1 <= n <= 1024;"), 1024, "n: 1..1024", false),
        (format!("{valid} requires 0 <= n <= 1000000;"), 256, "n: 0..256", true),
        (format!("{valid} requires n >= 500;"), 516, "n: 500..516", true),
        (String::new(), 32, "n: 0..32", true),
    ] {
        let subject = c.subject("axpy", &spec);
        assert_eq!(
            (capacity(&subject, "x"), capacity(&subject, "y"), ranges(&subject)[0].as_str()),
            (items, items, range)
        );
        assert_eq!((subject.notes.len(), subject.guesses.len()), (is_cut.into(), if spec.is_empty() { 2 } else { 0 }));
        let (mut cells, mut interpreter) = (vec![0; subject.cells.len()], interpreter(&subject));
        for (n, outcome) in [(items, Outcome::Returned), (items + 1, Outcome::Rejected)] {
            cells[0] = n as u64;
            assert_eq!(interpreter.run(&cells), outcome, "{spec}");
        }
    }
    let input = json!({"n": 3, "a": 1, "x": [1, 2]});
    let error =
        c.subject("axpy", "").check_list_lengths(&input, &[], &c.run("axpy", "", input.clone()).words).unwrap_err();
    assert_eq!(error.message, "`x` is a list of 2 items, but the other inputs call for 3");
}

#[test]
fn a_guess_is_stated_and_settled_by_its_clause() {
    let c = Code::c(POINTERS);
    for (name, statements) in [
        ("axpy", &["`x` points to `n` elements", "`y` points to `n` elements"][..]),
        ("order", &["`out` points to one element"]),
        ("fill", &["`v` points to one element", "`v->data` points to `v->size` elements"]),
        ("shout", &["`s` points to a string"]),
        ("second", &["`a` points to one element"]),
        ("trace", &[]),
        ("bytes", &["`p` points to `n` bytes"]),
    ] {
        let guesses = c.subject(name, "").guesses;
        assert_eq!(guesses.iter().map(|guess| guess.statement.as_str()).collect::<Vec<_>>(), statements);
        if name != "second" {
            let clauses: String = guesses.iter().map(|guess| guess.clause.as_str()).collect();
            assert_eq!(c.subject(name, &clauses).guesses, []);
        }
    }
    let subject = c.subject("second", "");
    let stop = run(&subject, &mut interpreter(&subject), &[0]).stop;
    assert_eq!((stop.kind, stop.allocation), (Some(FaultKind::Bounds), Some(subject.guesses[0].allocation)));
    assert_eq!(c.subject("shift", "").cells[0].choices, [u32::MAX.into(), 1, 5]);
    assert_eq!(c.subject("shift", "requires g > 0;").cells[0].choices, [1, 5]);
}

#[test]
fn what_cannot_be_built_is_skipped_with_its_reason() {
    let c = Code::c(POINTERS);
    for (name, spec, words) in [
        ("callback", "", "takes a function pointer, `f`"),
        ("through", "", "takes a function pointer, `h->apply`"),
        ("opaque", "", "incomplete type"),
        ("precise", "", "long double"),
        ("second", "requires \\valid(a + (-1 .. 1));", "starts before its pointer"),
        ("second", "requires \\valid(a + (0 .. 1 << 100));", "more than 131072 numbers"),
    ] {
        let refusal = c.try_subject(name, spec).unwrap_err();
        assert!(matches!(&refusal, Refusal::Skipped(reason) if reason.contains(words)), "{refusal:?}");
    }
}
