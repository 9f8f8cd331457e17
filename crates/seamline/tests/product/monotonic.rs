use serde_json::Value;

use crate::native;
use crate::tool::*;

#[test]
fn reversals_are_found_and_real_and_rounding_is_none() {
    let functions = examine("check", "monotonic.c");
    let (mut calls, mut reported) = (Vec::new(), Vec::new());
    for function in &functions {
        let reversals: Vec<_> = findings(function).iter().filter(|finding| finding["kind"] == "contract").collect();
        assert_eq!(reversals.len(), usize::from(expectation(function, "// reverses") == ["yes"]), "{function:#}");
        for reversal in reversals {
            calls.extend([(&function["name"], &reversal["input"]), (&function["name"], &reversal["neighbor"])]);
            reported.extend(reversal["values"].as_array().unwrap().iter().map(Value::as_f64));
            assert_replays(&subjects(), reversal);
        }
    }
    assert_eq!(native::call("monotonic.c", &calls, &[]), reported);
}

#[test]
fn in_a_sequence_the_last_call_is_compared() {
    let source = "//@ requires 0 <= x <= 9; increasing x;\nint f(int x) { static int n; return ++n == 3 ? -x : x; }\n";
    let folder = folder_with(&[("f.c", source)]);
    let functions = functions(folder.path(), &["check", "f.c", "--calls", "4", "--runs", "100000"]);
    let [reversal] = findings(&functions[0]) else { panic!("{functions:#?}") };
    assert_eq!(reversal["earlier"].as_array().unwrap().len(), 2);
    assert_replays(folder.path(), reversal);
}

#[test]
fn a_clause_on_what_has_no_order_is_an_error() {
    let folder =
        folder_with(&[("f.c", "int f(int *p) { return *p; }\nvoid g(int x) {}\nint *h(int x) { return 0; }\n")]);
    for (name, spec, words) in [
        ("f", "increasing p;", "`increasing` needs a parameter that is a number"),
        ("g", "decreasing x;", "returns"),
        ("h", "decreasing x;", "`decreasing` needs a function that returns a number"),
    ] {
        let done = run(folder.path(), &["check", "f.c", "-f", name, "--spec", spec]);
        assert!(done.status == 2 && done.err.contains(words), "{}", done.err);
    }
}
