//! What each clause makes of an execution.

use exec::{Executor, Outcome};
use ir::{FaultKind, Phase};
use serde_json::json;

use crate::support::*;

#[test]
fn each_conjunct_fails_at_its_own_place() {
    let text = "requires 0 <= x && x < 9;\nensures 1 <= \\result // low\n  @ <= 5 && x != 3;";
    let subject = first_of(&[("x", I8)], text).unwrap();
    let mut interpreter = interpreter(&subject);
    let whole = "in `ensures 1 <= \\result <= 5 && x != 3`";
    for (x, outcome, line, column, message) in [
        (9, Outcome::Rejected, 1, 20, None),
        (0, Outcome::Faulted, 2, 9, Some(format!("`1 <= \\result` does not hold, {whole}"))),
        (6, Outcome::Faulted, 2, 14, Some(format!("`\\result <= 5` does not hold, {whole}"))),
        (3, Outcome::Faulted, 3, 13, Some(format!("`x != 3` does not hold, {whole}"))),
    ] {
        assert_eq!(interpreter.run(&[x]), outcome);
        let stop = interpreter.stop();
        let position = subject.program.sources.position(stop.stack[0]).unwrap();
        assert_eq!((position.line, position.column, position.text.as_deref()), (line, column, Some(text)));
        if let Some(message) = message {
            assert_eq!((stop.kind, stop.phase, stop.message), (Some(FaultKind::Contract), Phase::Verdict, message));
            assert_eq!(interpreter.words()[0], x, "the result is written first");
        }
    }
}

#[test]
fn approximates_compares_with_its_tolerance() {
    let (inf, nan) = (f64::INFINITY, f64::NAN);
    for (tolerance, result, reference, passes) in [
        ("0.5", 1.5, 1.0, true),
        ("0.5", 0.4999, 1.0, false),
        ("1%", -100.9, -100.0, true),
        ("1%", -101.1, -100.0, false),
        ("1% + 1", 101.9, 100.0, true),
        ("0.5 + 1 % + 0.5", 102.1, 100.0, false),
        ("e / 10", 10.9, 10.0, true),
        ("1", nan, 1.0, false),
        ("1", nan, nan, true),
        ("1", 1.0, nan, true),
        ("1%", inf, inf, true),
        ("1%", -inf, inf, false),
        ("1%", 1.0, inf, false),
    ] {
        let subject =
            first_of(&[("r", DOUBLE), ("e", DOUBLE)], &format!("approximates e within {tolerance};")).unwrap();
        let outcome = interpreter(&subject).run(&[f64::to_bits(result), f64::to_bits(reference)]);
        assert_eq!(
            outcome,
            if passes { Outcome::Returned } else { Outcome::Faulted },
            "{tolerance} {result} {reference}"
        );
    }
}

#[test]
fn continuity_is_written_to_words() {
    let text = "continuous within x / 4 + 2%; discontinuous when x > 5; discontinuous when x == 1; ensures x < 8;";
    let subject = first_of(&[("x", DOUBLE)], text).unwrap();
    let (continuity, mut interpreter) = (&subject.continuity, interpreter(&subject));
    assert!(continuity.required && !continuity.waived);
    for (x, waived) in [(1.0, 1), (2.0, 0), (8.0, 1)] {
        interpreter.run(&[f64::to_bits(x)]);
        let word = |index: Option<usize>| interpreter.words()[index.unwrap()];
        assert_eq!(word(continuity.waived_when), waived);
        assert_eq!(
            [continuity.absolute_tolerance, continuity.relative_tolerance].map(word),
            [x / 4.0, 0.02].map(f64::to_bits)
        );
    }
}

#[test]
fn a_behavior_applies_only_under_its_assumptions() {
    let text = "behavior low: ensures \\result == 1; assumes x < 3; requires x != 0;
                behavior high: assumes x > 9; ensures \\result == 10; complete behaviors;";
    let mut interpreter = interpreter(&first_of(&[("x", U8)], text).unwrap());
    use Outcome::*;
    assert_eq!(
        [0, 1, 2, 5, 10, 11].map(|x| interpreter.run(&[x])),
        [Rejected, Returned, Faulted, Returned, Returned, Faulted]
    );
}

#[test]
fn a_scalar_entry_only_reads_compares_calls_and_writes() {
    let subject = first_of(&[("x", DOUBLE)], "requires 0 <= x <= 1;").unwrap();
    let entry = &subject.program.functions[subject.entry];
    let work = entry.insts().filter(|inst| !matches!(inst.op, ir::Op::Const(_) | ir::Op::Phase(_))).count();
    assert_eq!((entry.blocks.len(), entry.slots.len(), work), (1, 0, 7));
}

const PROGRAM: &str = r#"
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#define TAPS 3
typedef float real_t;
enum mode { OFF, ON = 4 };
struct pair { int a, b; };
struct ring { int *data; int n; struct pair last; unsigned flag : 3; };
static const double GAIN = 2.5;
int calls;
int get_calls(void) { return calls; }
int sum(const int *a, int n) { int s = 0; for (int k = 0; k < n; k++) s += a[k]; return s; }
struct pair swap(struct pair p) { int a = p.a; p.a = p.b; p.b = a; return p; }
/*@ requires \valid(a + (0 .. n - 1)); */
void bump(int *a, int n) { calls++; while (n--) a[n]++; }
/*@ requires \valid(r->data + (0 .. r->n - 1)); */
void drop(struct ring *r) { r->last.a = r->data[0]; r->data++; r->n--; r->flag++; }
double scale(double x, enum mode m) { return m == ON ? GAIN * x : (real_t) x; }
/*@ requires n >= 5; ensures \result == n; */
int down(int n) { return n == 0 ? 0 : n == 2 ? down(1) * 2 : down(n - 1) + 1; }
int body(int n) {
    int a[TAPS] = {1, 2, n};
    //@ assert \forall integer k; 0 < k < TAPS ==> a[k - 1] < a[k];
    return a[2];
}
"#;

#[test]
fn contracts_see_the_program() {
    let c = Code::c(PROGRAM);
    let ring = json!({"r": {"data": [7, 8], "n": 2, "last": {"a": 0, "b": 1}, "flag": 7}});
    let (list, empty) = (json!({"a": [1, 5], "n": 2}), json!({"a": [], "n": 0}));
    for (name, input, truth) in [
        ("bump", &list, "\\forall integer k; 0 <= k < n ==> a[k] == \\old(a[k]) + 1"),
        ("bump", &list, "sum(a, n) == \\old(sum(a, n)) + n == 8 && \\old(a) == a && \\old(a)[0] == 2"),
        (
            "bump",
            &list,
            "calls == \\old(calls) + 1 && \\old(get_calls()) == 0 && \\valid(a + 1) && !\\valid(a + (0 .. n))",
        ),
        ("bump", &empty, "(n > 0 ==> a[0] > \\old(a[0]) + \\old(sum(a, 1))) && \\separated(a + (0 .. n - 1), &calls)"),
        (
            "drop",
            &ring,
            "r->last.a == \\old(r->data[0]) && r->data == \\old(r->data) + 1 && r->data - \\old(r->data) == 1",
        ),
        ("drop", &ring, "r->flag == 0 && \\old(r->flag) == 7 && \\old(r->last).a == 0 && \\old(*r).n == 2"),
        ("swap", &json!({"p": {"a": 1, "b": 2}}), "\\result.a == p.b == 2 && swap(\\result).a == p.a"),
        ("scale", &json!({"x": 2, "m": 4}), "m == ON && \\result == GAIN * x && scale(0.1, OFF) == (real_t) 0.1"),
        ("scale", &json!({"x": 2, "m": 0}), "INT64_MAX == LLONG_MAX && UINT_MAX + 1 == 1 << 32 && M_PI == \\pi"),
        (
            "scale",
            &json!({"x": 2, "m": 0}),
            "isfinite(x) && x < INFINITY && NULL == \\null && sizeof(struct pair) == 8",
        ),
        ("down", &json!({"n": 6}), "down(n - 5) == 1"),
    ] {
        assert_eq!(c.run(name, &format!("ensures {truth};"), input.clone()).outcome, Outcome::Returned, "{truth}");
        let denied = c.run(name, &format!("ensures !({truth});"), input.clone());
        assert_eq!(denied.stop.kind, Some(FaultKind::Contract), "{truth}");
    }
    assert_eq!(c.run("bump", "requires a[0] > 0;", empty).outcome, Outcome::Rejected);
    assert_eq!(ranges(&c.subject("scale", "requires 0 <= x <= GAIN * TAPS;")), ["x: 0.0..7.5", "m: 0..4"]);
    assert_eq!(c.outputs("body", "", json!({"n": 3})), json!({"result": 3}));
    let failed = c.run("body", "", json!({"n": 2})).stop;
    assert_eq!(failed.message, "`assert \\forall integer k; 0 < k < TAPS ==> a[k - 1] < a[k]` does not hold");
    let Err(seamline_harness::Refusal::Invalid(error)) = c.try_subject("drop", "requires r->falg == 0;") else {
        panic!()
    };
    assert_eq!(error.to_string(), "--spec:1:13: there is no field `falg` (did you mean `flag`?)");
}
