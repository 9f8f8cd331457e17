use std::path::Path;

use ::certify::file::Certificate;
use serde_json::{Value, json};

use crate::tool::*;

const CURVES: &str = r"#include <math.h>
static const double GAIN[2] = {1.0, 6.0};
static double cube(double x) { return x * x * x; }
//@ requires 0 <= x <= 1.5; approximates \sin(x) within 0.061;
double sine(double x) { return GAIN[0] * x - cube(x) / GAIN[1]; }
//@ requires -1 <= x <= 1; continuous; increasing x;
double clamp(double x) { return x > 0.5 ? 0.5 : x; }
//@ requires 0 <= x <= 3; approximates x * x within 1e-9;
double square(double x) { return (x - 1) * (x + 1) + 1; }
//@ requires 0 <= x <= 6.28; approximates \sin(x) within 0.01;
double zero(double x) { return 0 * x; }
//@ requires 0 <= x <= 2;
double kink(double x) { return x > 1 ? x + 1 : x; }
";

fn certify(folder: &Path, words: &str) -> Value {
    let words = shlex::split(&format!("certify {words} --runs 20000")).unwrap();
    functions(folder, &words.iter().map(String::as_str).collect::<Vec<_>>()).remove(0)
}

fn assert_refused(folder: &Path, words: &str, message: &str) {
    let words = shlex::split(&format!("certify {words}")).unwrap();
    let done = run(folder, &words.iter().map(String::as_str).collect::<Vec<_>>());
    assert!(done.status == 2 && done.err.contains(message), "{words:?}: {} {}{}", done.status, done.out, done.err);
}

#[test]
fn a_refutation_replays_and_is_mapped() {
    let folder = folder_with(&[("a.c", CURVES)]);
    let zero = certify(folder.path(), "a.c -f zero");
    assert_replays(folder.path(), &findings(&zero)[0]);
    let regions = zero["certify"]["regions"].as_array().unwrap();
    let ends = |region: &Value| [0, 1].map(|end| region["range"]["x"][end].as_f64().unwrap());
    assert_eq!(regions.iter().filter(|region| region["status"] == "holds").count(), 3);
    for region in regions.iter().filter(|region| region["status"] != "undecided") {
        assert!(ends(region).iter().all(|x| (x.sin().abs() <= 0.01) == (region["status"] == "holds")), "{region}");
    }
    let kink = certify(folder.path(), "a.c -f kink");
    assert_replays(folder.path(), &findings(&kink)[0]);
    let found = &kink["certify"];
    assert_eq!(
        [&found["verdict"], &found["class"], &found["separate"][0]["line"]],
        [&json!("refuted"), &json!("mixed"), &json!(13)]
    );
}

#[test]
fn only_independent_draws_bound_the_chance_of_failure() {
    let folder = folder_with(&[
        ("a.c", CURVES),
        ("far", "seamline profile 1\nx uniform 5 6"),
        ("typo", "seamline profile 1\ny uniform 0 1"),
    ]);
    let sine = certify(folder.path(), "a.c -f sine --method random --confidence 0.9");
    let [tests, bound] = ["tests", "failure_probability"].map(|key| sine["certify"][key].as_f64().unwrap());
    assert!(sine["certify"]["verdict"] == "probable" && tests < sine["runs"].as_f64().unwrap());
    assert!(((1.0 - bound).powf(tests) - 0.1).abs() < 1e-6);
    assert_eq!(certify(folder.path(), "a.c -f sine --method random --profile far")["certify"]["verdict"], "unknown");
    assert_eq!(certify(folder.path(), "a.c -f clamp --method random")["certify"]["verdict"], "unknown");
    assert_refused(folder.path(), "a.c -f sine --profile typo", "typo:2");
}

#[test]
fn a_verdict_claims_no_more_than_runs_and_bounds_show() {
    let source = r"#include <math.h>
double gain = 1;
void set_gain(double to) { gain = to; }
//@ requires 0 <= x <= 1; ensures \result <= 1;
double scaled(double x) { return gain * x; }
//@ requires 0 <= n <= 2000000000; ensures \result >= 0;
int wraps(int n) { return n + 200000000; }
//@ requires 0 <= x <= 1;
double deep(double x) { double a[3000000]; a[0] = x; return a[0]; }
//@ requires 0 <= x <= 1; continuous;
double relay(double x) { return copysign(1e-3, x - 0.3); }
";
    let folder = folder_with(&[("a.c", source)]);
    for (words, verdict) in [
        ("scaled --method random", "unknown"),
        (r#"wraps --method random --spec 'allow overflow "wraps";'"#, "unknown"),
        (r"wraps --method random --spec 'requires n <= 99999; ensures \forall real t; t * t >= 0;'", "unknown"),
        (r"wraps --spec 'requires n <= 9; assigns \nothing;'", "certified"),
        (r"wraps --spec 'requires n <= 9; ensures \sum(0, 3, \lambda integer k; k) == 6;'", "unknown"),
        ("deep", "refuted"),
        ("relay", "refuted"),
    ] {
        assert_eq!(certify(folder.path(), &format!("a.c -f {words}"))["certify"]["verdict"], verdict, "{words}");
    }
}

#[test]
fn a_contract_that_admits_nothing_is_an_error() {
    let folder = folder_with(&[("a.c", CURVES)]);
    assert_refused(folder.path(), "a.c -f sine --spec 'requires x * x > 9;' --runs 20000", "requires");
}

#[test]
fn a_certificate_survives_a_move_and_no_change() {
    let home = folder_with(&[("old/src/a.c", CURVES), ("old/out/keep", "")]);
    certify(&home.path().join("old"), "src/a.c -f sine -f clamp --range x=..1.4 --certificate out/c.json");
    let folder = &home.path().join("new");
    std::fs::rename(home.path().join("old"), folder).unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.join(name), text).unwrap();
    write("src/a.c", &format!("// A remark.\nint other(int n) {{ return n + 1; }}\n{CURVES}"));
    assert_eq!(certify(home.path(), "--verify new/out/c.json")["certify"]["verdict"], "certified");
    for (old, new) in [("6.0}", "6.001}"), ("0.061", "0.062")] {
        write("b.c", &CURVES.replace(old, new));
        assert_refused(folder, "b.c --verify out/c.json", "stale");
    }

    let text = std::fs::read_to_string(folder.join("out/c.json")).unwrap();
    let broken = [
        (text[..text.len() / 2].to_owned(), "cut short"),
        (text.replace(r#""version":1"#, r#""version":2"#), "version 2"),
        (text.replace("x=..1.4", "x=..1.3"), "altered"),
    ];
    for (text, message) in broken {
        write("out/d.json", &text);
        assert_refused(folder, "--verify out/d.json", message);
    }
    fn tree(entries: &mut Value) -> &mut Vec<Value> {
        entries[0]["covers"][0]["tree"].as_array_mut().unwrap()
    }
    let alterations: [fn(&mut Value); 7] = [
        |entries| drop(tree(entries).pop()),
        |entries| tree(entries).last_mut().unwrap()["bounded"]["margin"] = json!(1.0),
        |entries| tree(entries).last_mut().unwrap()["bounded"]["point"] = json!([0]),
        |entries| entries[0]["covers"] = json!([]),
        |entries| entries[0]["statement"]["assumptions"] = json!([]),
        |entries| entries[1]["continuity"] = Value::Null,
        |entries| drop(entries[1]["covers"].as_array_mut().unwrap().pop()),
    ];
    for alter in alterations {
        let mut body = serde_json::from_str::<Value>(&text).unwrap()["certificate"].take();
        alter(&mut body["functions"]);
        write("out/d.json", &serde_json::from_value::<Certificate>(body).unwrap().to_text().unwrap());
        assert_refused(folder, "--verify out/d.json", "does not");
    }
}

#[test]
fn a_polynomial_is_verified_and_only_a_certified_function_is_guarded() {
    let folder = folder_with(&[("a.c", CURVES)]);
    certify(folder.path(), "a.c -f square --method polynomial --certificate c.json");
    let again = certify(folder.path(), "--verify c.json --emit-guard guard.c");
    assert!(again["certify"]["verdict"] == "certified" && again["certify"]["method"] == "polynomial");
    assert!(std::fs::read_to_string(folder.path().join("guard.c")).unwrap().contains("square"));
    assert_refused(folder.path(), "a.c -f kink --emit-guard other.c --runs 20000", "not certified");
    assert_refused(folder.path(), "a.c -f square --certificate a.c", "being tested");
}
