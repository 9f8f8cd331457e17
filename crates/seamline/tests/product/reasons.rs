//! Why points tolerate perturbation, on functions whose reasons are known.

use serde_json::Value;

use crate::tool::*;

fn study(arguments: &[&str]) -> Vec<Value> {
    functions(&subjects(), &[&["perturb", "reasons.c"], arguments].concat())
}

fn point(function: &Value, is_wanted: impl Fn(&Value) -> bool) -> &Value {
    function["perturb"]["points"].as_array().unwrap().iter().find(|point| is_wanted(point)).unwrap()
}

fn kinds(point: &Value) -> Vec<&str> {
    point["reasons"].as_array().unwrap().iter().map(|reason| reason["kind"].as_str().unwrap()).collect()
}

#[test]
fn each_point_has_its_reasons_and_no_others() {
    let functions = study(&["--inputs", "all", "-j", "2"]);
    let source = std::fs::read_to_string(subjects().join("reasons.c")).unwrap();
    let mut evidence = String::new();
    for (index, line) in source.lines().enumerate() {
        let Some((text, expected)) = line.split_once("// why `").and_then(|(_, rest)| rest.split_once('`')) else {
            continue;
        };
        let function = functions.iter().rfind(|function| function["line"].as_u64() <= Some(index as u64)).unwrap();
        let point = point(function, |point| point["line"] == index + 1 && point["text"] == text);
        assert_eq!(kinds(point), expected.split_whitespace().collect::<Vec<_>>(), "{point:#}");
        evidence += &point["reasons"].to_string();
    }
    for measured in ["`x` is off for", "allocated bytes against", "`\\\\result` is"] {
        assert!(evidence.contains(measured), "{evidence}");
    }
    let studies =
        |functions: &[Value]| functions.iter().map(|function| function["perturb"].clone()).collect::<Vec<_>>();
    assert_eq!(studies(&functions), studies(&study(&["--inputs", "all", "-j", "1", "--mode", "rerun"])));
}

#[test]
fn a_fresh_input_shows_overfitting_and_replays() {
    let folder = folder_with(&[("even.jsonl", "{\"n\": 2}\n{\"n\": 4}\n")]);
    let inputs = folder.path().join("even.jsonl");
    let functions = study(&["-f", "half", "-f", "halved", "--inputs", inputs.to_str().unwrap()]);
    assert_eq!(kinds(point(&functions[0], |point| point["text"] == "2 * n")), ["nullified"]);
    let overfit = point(&functions[1], |point| point["text"] == "n");
    assert_eq!(kinds(overfit), ["nullified", "overfit"]);
    let case = &overfit["reasons"][1]["failing"];
    assert_eq!(case["input"]["n"].as_u64().unwrap() % 2, 1);
    let words = shlex::split(case["replay"].as_str().unwrap()).unwrap();
    let replayed = crate::tool::functions(&subjects(), &words[1..].iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(replayed[0]["perturb"]["wrong"], 1);
}

#[test]
fn a_condition_is_random_only_if_either_value_always_does() {
    let functions = study(&["-f", "either_way", "-f", "shortcut", "--inputs", "all", "--model", "negate"]);
    assert_eq!(kinds(point(&functions[0], |_| true)), ["alternative-execution", "natural-randomization"]);
    assert_eq!(kinds(point(&functions[1], |_| true)), ["alternative-execution"]);
}
