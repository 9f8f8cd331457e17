//! `check` calls nothing proved that one rare input breaks, and still proves the same code without that input.

use serde_json::{Value, json};

use crate::tool::{findings, folder_with, functions};

/// `rare` is true of this number, which no search finds.
const NEEDLE: u64 = 0x3fe3_1415_926a_bcde;
const PRELUDE: &str = "#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
static int rare(uint64_t s) {
    uint64_t k = (s ^ s >> 33) * 0xff51afd7ed558ccd;
    k = ((k ^ k >> 29) + s) * 0xc4ceb9fe1a85ec53;
    k = (k ^ k >> 32 ^ s) * 0x9e3779b97f4a7c15;
    return (k ^ k >> 31) + s == 0x48d87720b0f73191;
}
";

fn entry(verb: &str, source: &str, options: &[&str]) -> Value {
    let folder = folder_with(&[("f.c", &format!("{PRELUDE}{source}\n"))]);
    functions(folder.path(), &[&[verb, "f.c", "-f", "f"], options].concat()).remove(0)
}

fn check(source: &str, flags: &[&str]) -> Value {
    entry("check", source, &[&["--runs", "300", "--"], flags].concat())
}

fn standing(entry: &Value) -> Value {
    json!([entry["verdict"], entry["unproved"].as_array().cloned().unwrap_or_default()])
}

#[test]
fn a_kind_that_one_input_shows_stays_unproved() {
    let cases: [(&str, &str, &[&str]); 6] = [
        ("overflow", "int f(uint64_t k) { return div(INT_MIN, rare(k) ? -1 : 1).quot; }", &[]),
        ("overflow", "int f(uint64_t k) { return INT_MIN / (rare(k) ? -1 : 1); }", &["-fwrapv"]),
        ("overflow", "int f(uint64_t k) { return INT_MIN % (rare(k) ? -1 : 1); }", &["-fno-strict-overflow"]),
        ("nan", "double g[9];\ndouble f(uint64_t k) { if (rare(k)) g[8] = NAN; return 1; }", &[]),
        ("hang", "//@ ensures \\result == 1;\nint f(uint64_t k) { while (rare(k)); return 1; }", &[]),
        ("stack", "int f(uint64_t k) { return rare(k) ? f(k) : 1; }", &[]),
    ];
    let input = json!({"k": NEEDLE}).to_string();
    for (kind, source, flags) in cases {
        let shown = entry("run", source, &[&["--input", &input, "--"], flags].concat());
        assert_eq!(findings(&shown)[0]["kind"], kind, "{source}");
        let found = standing(&check(source, flags));
        assert!(found[1].as_array().unwrap().contains(&json!(kind)), "{source}: {found}");
    }
}

#[test]
fn a_guarded_division_is_proved_when_arithmetic_wraps() {
    let source = "int f(int a, int b) { return b > 0 ? a / b + a % 7 : 0; }";
    assert_eq!(standing(&check(source, &["-fwrapv"])), json!(["proved", []]));
}

#[test]
fn a_function_that_may_halt_does_not_always_return() {
    for halt in ["for (;;);", "while (1) {}", "do {} while (1);"] {
        let source = format!(
            "static void Error_Handler(void) {{ {halt} }}\n//@ ensures \\result == 1;\n\
             int f(int x) {{ if (x > 5) Error_Handler(); return 1; }}"
        );
        let found = check(&source, &[]);
        assert_eq!(found["verdict"], "partly-proved", "{halt}");
        assert!(found["prove"]["assumptions"][0].as_str().unwrap().contains("`Error_Handler`"), "{halt}");
    }
}

#[test]
fn a_step_that_hides_in_cancellation_is_not_ruled_out() {
    let with = |clause: &str, body: &str| {
        let source = format!("//@ requires 0 <= x <= 1; {clause}\ndouble f(double x) {{ return {body}; }}");
        let found = entry("check", &source, &["--runs", "100000"]);
        assert_eq!(found["certify"]["verdict"], "certified", "{body}");
        standing(&found)
    };
    assert_eq!(with("", "(x + 1e15) - 1e15 + (x > 0.5 ? 0.01 : 0)"), json!(["partly-proved", ["jump"]]));
    assert_eq!(with("", "(x + 10) - 10 + (x > 0.5 ? x - 0.5 : 0)"), json!(["proved", []]));
    assert_eq!(with("continuous within 1e-3;", "(x + 1e8) - 1e8 + (x > 0.5 ? 1e-4 : 0)"), json!(["proved", []]));
}

#[test]
fn a_wrap_by_an_inexact_period_is_a_jump_unless_it_is_undone() {
    let sizes = |body: &str| {
        let source = format!("//@ requires 0 <= x <= 100;\ndouble f(double x) {{ return {body}; }}");
        let found = entry("check", &source, &["--runs", "100000"]);
        findings(&found).iter().map(|it| it["size"].as_f64().unwrap()).collect::<Vec<_>>()
    };
    for body in ["fmod(x, 2 * M_PI)", "remainder(x, 2 * M_PI)", "fmod(x * 1.1 + M_PI, 2 * M_PI) - M_PI"] {
        assert!(matches!(sizes(body)[..], [size] if (size - std::f64::consts::TAU).abs() < 1e-9), "{body}");
    }
    for body in ["sin(fmod(x, 2 * M_PI))", "sinf(fmodf(x, 6.2831853f))", "fabs(fmod(x * 1.1, 0.6) - 0.3)"] {
        assert!(sizes(body).is_empty(), "{body}");
    }
}
