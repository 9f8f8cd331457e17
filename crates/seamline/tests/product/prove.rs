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
    let above = |line: &str| text.lines().rev().skip_while(|it| !it.ends_with(line)).nth(1).unwrap();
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
fn a_pointer_that_was_never_set_need_not_be_null() {
    let source = |start| format!("int f(unsigned i) {{ int *all[40]{start}; return all[i % 40] ? *all[i % 40] : 0; }}");
    assert!(!all_hold(&prove(&source(""), &[])) && all_hold(&prove(&source(" = {0}"), &[])));
}

#[test]
fn an_undefined_function_changes_the_globals_that_its_contract_names() {
    let source = "int ticks;
        //@ ensures ticks == \\old(ticks) + 1;
        void tick(void);
        void f(void) { ticks = 0; tick(); }";
    assert!(all_hold(&prove(source, &["--spec", "ensures ticks == 1;"])));
    assert!(!all_hold(&prove(source, &["--spec", "ensures ticks == 0;"])));
}

#[test]
fn an_extern_symbol_may_have_any_address_and_extent() {
    let table = "extern const int table[]; int f(unsigned char i) { return table[i]; }";
    let script = "extern char _start_of, _end_of; int f(int d) { return &_start_of == &_end_of ? 1 / d : 0; }";
    for proof in [table, script].map(|source| prove(source, &[])) {
        assert!(!all_hold(&proof) && proof["doomed"] == false, "{proof:#}");
    }
}

#[test]
fn a_proof_says_what_it_takes_an_allowed_error_to_do() {
    let spec = "requires x >= 0; ensures \\result >= 0; allow conversion \"clipped\";";
    let proof = prove("int f(double x) { return x; }", &["--spec", spec]);
    assert!(all_hold(&proof) && proof["assumptions"].to_string().contains("saturates"), "{proof:#}");
}

#[test]
fn the_outside_may_change_a_lent_volatile_local_and_a_static_in_a_section() {
    let flag = |lend| format!("volatile int *seen; int f(void) {{ volatile int d = 1; {lend} return 1 / d; }}");
    assert!(all_hold(&prove(&flag(""), &[])) && !all_hold(&prove(&flag("seen = &d;"), &[])));
    let kept = |place| format!("static int boots {place}; int f(void) {{ return boots + 1; }}");
    assert!(all_hold(&prove(&kept(""), &[])));
    assert!(!all_hold(&prove(&kept("__attribute__((section(\".noinit,x\")))"), &[])));
}

#[test]
fn a_flexible_array_member_dooms_nothing() {
    let folder = folder_with(&[("f.c", "struct s { int n, a[]; }; int f(struct s *p) { return p->a[3]; }")]);
    let done = run(folder.path(), &["prove", "f.c"]);
    let text = done.out + &done.err;
    assert!(text.contains("whose length") && !text.contains("doomed"), "{text}");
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
        for (int i = 0; i < n; i++) phase = (phase + 4) & 12;
        return phase == 2 ? -1 : phase;
    }";
    let folder = folder_with(&[("f.c", source)]);
    let output =
        command(folder.path()).env("SEAMLINE_SOLVER", "none").args(["cover", "f.c", "--runs", "100000"]).output();
    let text = Done::from(output.unwrap()).out;
    assert!(text.contains("infeasible: f.c:4") && text.contains("the ranges of the variables"), "{text}");
}

#[test]
fn cover_does_not_take_allocation_to_succeed() {
    let folder =
        folder_with(&[("f.c", "int f(void) { int *p = __builtin_malloc(8); if (!p) return 1; return *p = 0; }")]);
    let text = run(folder.path(), &["cover", "f.c", "--runs", "1000"]).out;
    assert!(text.contains("1 of 2") && !text.contains("infeasible: "), "{text}");
}

#[test]
fn each_false_part_of_a_clause_gets_its_own_witness() {
    let proof =
        prove("/*@ requires -9 <= x <= 999; ensures 0 <= \\result <= 255; */ int same(int x) { return x; }", &[]);
    let statuses: Vec<&Value> = proof["checks"].as_array().unwrap().iter().map(|check| &check["status"]).collect();
    assert_eq!(statuses, ["violated", "violated"]);
}
