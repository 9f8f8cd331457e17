use std::collections::BTreeSet;

use serde_json::Value;

use crate::tool::*;

const RUNS: u64 = 30_000;

fn all(verb: &str, jobs: &str) -> Vec<Value> {
    functions(&subjects(), &[verb, "verdicts.c", "--runs", &RUNS.to_string(), "-j", jobs])
}

fn words(list: &Value) -> BTreeSet<&str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

fn kinds(function: &Value) -> BTreeSet<&str> {
    findings(function).iter().filter_map(|finding| finding["kind"].as_str()).collect()
}

#[test]
fn a_verdict_says_no_more_than_was_shown() {
    let checked = all("check", "2");
    for function in &checked {
        let expected = expectation(function, "// verdict:");
        let named: BTreeSet<&str> = expected[1..].iter().map(String::as_str).collect();
        assert_eq!(function["verdict"], expected[0], "{function:#}");
        match expected[0].as_str() {
            "error" | "warning" => assert_eq!((kinds(function), findings(function).len()), (named, 1), "{function:#}"),
            "tested" => assert!(words(&function["unproved"]).is_superset(&named), "{function:#}"),
            _ => assert_eq!(words(&function["unproved"]), named, "{function:#}"),
        }
        assert!(function["runs"].as_u64().unwrap() <= RUNS, "{function:#}");
        assert!(!function["notes"].to_string().contains("fault in seamline"), "{function:#}");
    }
    assert_eq!(checked, all("check", "1"));

    // A NaN takes a branch, and the check that only a NaN fails is neither a finding nor called proved.
    let named = |name: &str| checked.iter().find(|function| function["name"] == name).unwrap();
    assert_eq!(named("percent")["prove"]["checks"][0]["status"], "unknown");
    assert!(named("rounded_abs")["learn"]["least_margin"]["margin"].as_f64().unwrap() < 0.01);
    assert_replays(&subjects(), &findings(named("bowl"))[0]);
}

#[test]
fn it_finds_and_proves_what_each_method_does_alone() {
    let proved = |function: &Value| {
        let checks = function["prove"]["checks"].as_array().cloned().unwrap_or_default();
        checks.iter().filter(|check| check["status"] == "proved" || check["status"] == "unreachable").count() as u64
    };
    let score = |function: &Value| {
        let count = |key: &str| function["cover"][key].as_u64().unwrap_or(0);
        let is_certified = function["certify"]["verdict"] == "certified" || function["verdict"] == "proved";
        [proved(function), count("covered"), count("infeasible"), is_certified.into()]
    };
    let (checked, mut totals) = (all("check", "2"), [0; 4]);
    for verb in ["prove", "cover", "seams", "certify"] {
        for (alone, together) in all(verb, "2").iter().zip(&checked) {
            let needs_special_float = verb == "prove" && ["percent", "special"].iter().any(|it| alone["name"] == *it);
            assert!(needs_special_float || kinds(alone).is_subset(&kinds(together)), "{alone:#} {together:#}");
            for (index, (own, joint)) in score(alone).into_iter().zip(score(together)).enumerate() {
                assert!(own <= joint, "{alone:#} {together:#}");
                totals[index] += own;
            }
        }
    }
    assert!(totals[0] >= 3 && totals[1] > 20 && totals[3] > 0, "{totals:?}");
}

#[test]
fn a_small_budget_is_enough_for_a_plain_jump() {
    let source = "double one(double x) { return x < 1 ? 0 : 1; }\n\
                  double two(double x, double y) { return x < y ? 0 : 1; }\n";
    let folder = folder_with(&[("a.c", source)]);
    for function in functions(folder.path(), &["check", "a.c", "--runs", "1500"]) {
        assert_eq!(kinds(&function), BTreeSet::from(["jump"]), "{function:#}");
    }
}

#[test]
fn an_infinity_or_a_nan_counts_for_coverage_only() {
    let source = "int f(double x, int n) { if (x != x) return 100 / n; return 0; }\n";
    let folder = folder_with(&[("a.c", source)]);
    let function = &functions(folder.path(), &["check", "a.c", "--runs", "20000"])[0];
    assert!(function["cover"]["covered"] == 2 && findings(function).is_empty(), "{function:#}");
    let division = function["prove"]["checks"].as_array().unwrap().iter().find(|it| it["kind"] == "division-by-zero");
    assert_eq!(division.unwrap()["status"], "unknown");
}

#[test]
fn the_text_shows_a_shared_fault_once_and_what_is_not_proved() {
    let source = "int half(int a, int b) { return (a + b) / 2; }\n\
                  int mean(int a) { return half(a, a); }\n\
                  unsigned bits(unsigned n) { unsigned k = 0; for (; n; n /= 2) k++; return k; }\n";
    let folder = folder_with(&[("a.c", source)]);
    let text = run(folder.path(), &["check", "a.c", "--runs", "5000"]).out;
    assert_eq!(text.matches("error[overflow]").count(), 1, "{text}");
    for part in ["in `half`", "also from: mean", "\nmean: error", "\nbits: partly-proved", "only tested for: hang"] {
        assert!(text.contains(part), "{part}: {text}");
    }
}
