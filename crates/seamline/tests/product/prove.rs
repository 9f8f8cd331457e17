use serde_json::{Value, json};

use crate::tool::*;

const FACTORIAL: &str = "int factorial(int n) {
    int f = 1;
    while (n != 0) {
        f *= n;
        n--;
    }
    return f;
}";

fn prove(source: &str, options: &[&str]) -> Value {
    let folder = folder_with(&[("f.c", source)]);
    functions(folder.path(), &[&["prove", "f.c", "--runs", "100000"], options].concat())[0]["prove"].clone()
}

fn all_hold(proof: &Value) -> bool {
    let checks = proof["checks"].as_array().unwrap();
    !checks.is_empty() && checks.iter().all(|check| check["status"] == "proved" || check["status"] == "unreachable")
}

#[test]
fn true_contracts_are_proved_and_false_ones_get_a_witness() {
    for function in functions(&subjects(), &["prove", "proofs.c", "--runs", "100000"]) {
        let checks = function["prove"]["checks"].as_array().unwrap();
        let [status, detail] = &expectation(&function, "// ")[..] else { panic!() };
        if status == "proved" {
            assert!(all_hold(&function["prove"]) && findings(&function).is_empty(), "{function:#}");
            assert!(checks.iter().any(|check| check["domain"] == **detail), "{function:#}");
        } else {
            assert!(checks.iter().any(|it| it["status"] == "violated" && it["kind"] == **detail), "{function:#}");
            assert_replays(&subjects(), &findings(&function)[0]);
        }
    }
}

#[test]
fn the_necessary_condition_can_be_pasted() {
    let source = "int cells[100]; void clear(int n) { for (int i = 0; i < n; i++) cells[i] = 0; }";
    let proof = prove(source, &[]);
    assert_eq!(proof["requires"], "requires n <= 100;");
    assert_eq!(proof["must_fail"], json!([{"n": [101, i32::MAX]}]));
    assert!(!all_hold(&proof) && all_hold(&prove(source, &["--spec", proof["requires"].as_str().unwrap()])));
}

#[test]
fn a_negative_factorial_is_doomed_and_its_exit_is_listed_as_unreachable() {
    assert_eq!(prove(FACTORIAL, &["--range", "n=..-1"])["doomed"], true);
    assert_eq!(prove(FACTORIAL, &[])["necessary"]["n"][0], 0);
    let folder = folder_with(&[("f.c", FACTORIAL)]);
    let text = run(folder.path(), &["prove", "f.c", "--runs", "100000", "--range", "n=..-1"]).out;
    let above = |line: &str| text.lines().take_while(|it| !it.ends_with(line)).last().unwrap();
    assert!(above("return f;").ends_with("{ unreachable }") && above("n--;").contains(", -1]"), "{text}");
}

#[test]
fn a_chosen_domain_is_the_only_one() {
    let source = include_str!("subjects/proofs.c");
    assert!(!all_hold(&prove(source, &["-f", "reverse", "--domain", "intervals"])));
    assert!(all_hold(&prove(source, &["-f", "reverse", "--domain", "octagons"])));
}

#[test]
fn an_uninitialised_variable_may_hold_anything() {
    assert!(!all_hold(&prove("int f(int c) { int d; if (c) d = 1; return 100 / (d + 1); }", &[])));
}

#[test]
fn nothing_is_proved_from_a_requires_that_no_input_satisfies() {
    let folder = folder_with(&[("f.c", FACTORIAL)]);
    let done = run(folder.path(), &["prove", "f.c", "--spec", "requires n > 3 && n < 2;"]);
    assert!(done.status == 2 && done.err.contains("requires"), "{}", done.err);
}

#[test]
fn cover_learns_of_a_branch_that_a_loop_invariant_kills() {
    let source = "int f(unsigned char n) {
        int phase = 0;
        for (int i = 0; i < n; i++) phase = phase == 2 ? 0 : phase + 1;
        return phase > 2 ? -1 : phase;
    }";
    let folder = folder_with(&[("f.c", source)]);
    let output =
        command(folder.path()).env("SEAMLINE_SOLVER", "none").args(["cover", "f.c", "--runs", "100000"]).output();
    let text = Done::from(output.unwrap()).out;
    assert!(text.contains("infeasible: f.c:4") && text.contains("the ranges of the variables"), "{text}");
}
