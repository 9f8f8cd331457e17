//! Judges, against the subjects that they stand in for.

use std::sync::Arc;

use exec::{Executor, Interpreter, Jit, Outcome, Probing};
use ir::{Diagnostic, Position};
use seamline_front::{Options, Source, signature_judge};
use serde_json::{Value, json};
use subject::{Ask, Judge, Subject};

use crate::tree::Tree;

const FUNCTIONS: &str = r"
struct pair { int count; float mean; };
/*@ requires 0 <= n <= 3 && \valid(a + (0 .. n - 1));
    ensures \forall integer k; 0 < k < n ==> a[k - 1] <= a[k];
    ensures n > 0 ==> \exists integer k; 0 <= k < n && a[k] == \old(a[0]); */
void one_pass(int n, double *a) {
    for (int k = 1; k < n; k++) if (a[k] < a[k - 1]) { double t = a[k]; a[k] = a[k - 1]; a[k - 1] = t; }
}
/*@ requires x != 1; ensures (\result.count > 1 <==> x >= 2) || !(*rest < 1); ensures 6 / \result.count != 2;
    ensures x < 0 ? \result.mean < 0 : \result.mean <= y; */
struct pair split(int x, float y, short *rest) { *rest = y; return (struct pair){ x, x / y }; }
/*@ approximates x / y within 0.5 + 10%; */
double ratio(double x, double y) { return y == 2 ? 0.0 / 0.0 : (int) x / (y + 0.25); }
";

fn interpreter(subject: &Subject) -> Interpreter {
    Interpreter::new(Arc::new(subject.program.clone()), subject.entry, subject.word_count)
}

fn ask(judge: &Judge, ask: Ask, input: &[u64], outputs: &[u64]) -> (Outcome, Vec<u64>) {
    let (mut machine, mut row) = (interpreter(&judge.subject), Vec::new());
    judge.pose(ask, input, outputs, &mut row);
    (machine.run(&row), machine.words().to_vec())
}

fn judge_of(signature: &str, spec: &str) -> Result<Judge, Diagnostic> {
    let position = Position { path: "--spec".into(), line: 1, column: 1, text: Some(spec.into()) };
    signature_judge(signature, &[], &[Source { text: spec.into(), position }])
}

#[test]
fn verdicts_and_the_signs_of_margins_are_those_of_the_subject() {
    let tree = Tree::new(&[("a.c", FUNCTIONS)]);
    let project = tree.load("a.c");
    for function in project.functions() {
        let subject = project.subject_with(function, Options::default()).unwrap();
        let judge = project.judge(function, Options::default()).unwrap();
        assert_eq!(judge.subject.cells[..judge.input_count], subject.cells);
        let mut seen = Vec::new();
        for k in 0..625 {
            let [a, b, c, d] = [1, 5, 25, 125].map(|place| k / place % 5 - 1);
            let input: Value = match function.name.as_str() {
                "one_pass" => json!({"n": a, "a": [b, c, d]}),
                "split" if k < 25 => json!({"x": a, "y": b}),
                "ratio" if k < 25 => json!({"x": a, "y": b}),
                _ => break,
            };
            let (cells, mut machine) = (subject.input_from_json(&input, &[]).unwrap(), interpreter(&subject));
            let outcome = machine.run(&cells);
            seen.push(outcome);
            let admission = ask(&judge, Ask::Admission, &cells, &[]).0;
            assert_eq!(admission == Outcome::Rejected, outcome == Outcome::Rejected, "{input}");
            assert_eq!(ask(&judge, Ask::Verdict, &cells, machine.words()).0, outcome, "{input}");
            if outcome != Outcome::Rejected {
                let (ending, words) = ask(&judge, Ask::Margin, &cells, machine.words());
                assert_eq!(ending, Outcome::Returned);
                assert_eq!(judge.ensures_margin(&words) < 0.0, outcome == Outcome::Faulted, "{input}");
            }
        }
        assert!(seen.contains(&Outcome::Returned) && seen.contains(&Outcome::Faulted), "{}", function.name);
    }
}

#[test]
fn outputs_of_rust_reach_the_contract() {
    let source = "
        //@ ensures a.len() > 0 ==> a[0] <= 1.0 && *total <= 5.0;
        pub fn halve(a: &mut [f64], total: &mut f64) -> Option<(f64, u8)> {
            a.iter_mut().for_each(|x| *x /= 2.0);
            *total = a.iter().sum();
            a.first().map(|&x| (x, 7))
        }";
    let tree = Tree::new(&[("a.rs", source)]);
    let project = tree.load("a.rs");
    let subject = project.subject_with(&project.functions()[0], Options::default()).unwrap();
    let judge = project.judge(&project.functions()[0], Options::default()).unwrap();
    for (a, margin) in [(json!([1.5, 2]), 0.25), (json!([0, 12]), -1.0)] {
        let cells = subject.input_from_json(&json!({"a": a, "total": [0]}), &[]).unwrap();
        let mut machine = interpreter(&subject);
        let outcome = machine.run(&cells);
        assert_eq!(judge.ensures_margin(&ask(&judge, Ask::Margin, &cells, machine.words()).1), margin);
        let (verdict, words) = ask(&judge, Ask::Verdict, &cells, machine.words());
        assert_eq!((verdict, &words[..judge.output_count]), (outcome, &machine.words()[..judge.output_count]));
    }
}

#[test]
fn a_margin_is_the_distance_to_the_nearest_clause() {
    let spec = r"requires 0 <= x <= 4; ensures n == 2 && \result <= 3; approximates x within 2;
                 ensures x <= 1 ==> \result > 0;";
    let judge = judge_of("double f(double x, uint8_t n);", spec).unwrap();
    for (x, result, margin) in [(2.0, 2.5, 0.5), (2.0, 0.25, 0.25), (4.0, 9.0, -6.0), (1.0, 0.5, 0.5f64)] {
        let (_, words) = ask(&judge, Ask::Margin, &[f64::to_bits(x), 2], &[f64::to_bits(result)]);
        assert_eq!(judge.ensures_margin(&words), margin, "{x} {result}");
    }
}

#[test]
fn the_range_of_a_quantifier_hides_no_distance() {
    let spec = r"ensures \exists integer k; 0 <= k < 2 && \result > a[k];";
    let judge = judge_of("double f(const double a[2])", spec).unwrap();
    let (_, words) = ask(&judge, Ask::Margin, &[3.0, 1.0].map(f64::to_bits), &[9f64.to_bits()]);
    assert_eq!(judge.ensures_margin(&words), 8.0);
}

#[test]
fn both_executors_judge_real_quantifiers_alike() {
    type Truth = fn(f64, f64) -> bool;
    let cases: [(&str, Truth); 5] = [
        (r"\forall real t; 0 <= t <= 1 ==> \result <= (t - x) * (t - x)", |x, y| y <= (x.clamp(0.0, 1.0) - x).powi(2)),
        (r"\exists real t; t * t == x && t > \result", |x, y| x >= 0.0 && x.sqrt() > y),
        (r"!(\exists real t; x < t < \result)", |x, y| x >= y),
        (r"\forall integer k; 0 <= k < 3 ==> \exists real t; k < t < k + x - \result", |x, y| x > y),
        (r"\forall real s; 0 <= s <= 1 ==> \exists real t; 0 <= t <= x && t >= s + \result", |x, y| {
            x >= 0.0 && x >= 1.0 + y
        }),
    ];
    for (claim, truth) in cases {
        let judge = judge_of("double f(double x)", &format!("ensures {claim};")).unwrap();
        let Subject { program, entry, word_count, .. } = &judge.subject;
        let mut jit = Jit::compile(Arc::new(program.clone()), *entry, *word_count, Probing::Path).unwrap();
        let (mut plain, mut row) = (interpreter(&judge.subject), Vec::new());
        for (x, y) in [-1.5, 0.3, 2.0, f64::MAX].into_iter().flat_map(|x| [-0.4, 0.6, 3.0, f64::NAN].map(|y| (x, y))) {
            for question in [Ask::Verdict, Ask::Margin] {
                judge.pose(question, &[x.to_bits()], &[y.to_bits()], &mut row);
                let outcome = plain.run(&row);
                assert_eq!(jit.run(&row), outcome, "{claim} {x} {y}");
                if question == Ask::Margin {
                    assert_eq!(judge.ensures_margin(jit.words()), judge.ensures_margin(plain.words()), "{claim}");
                } else if x < f64::MAX && !y.is_nan() {
                    assert_eq!(outcome == Outcome::Returned, truth(x, y), "{claim} {x} {y}");
                }
            }
        }
    }
}

#[test]
fn rounding_in_a_contract_refutes_no_real_quantifier() {
    for (claim, is_refuted) in [
        (r"\forall real t; \pi <= t <= 2 * \pi ==> \sin(t) <= 0", false),
        (r"\forall real t; \pi - 1e-12 <= t <= 2 * \pi ==> \sin(t) <= 0", true),
        (r"\exists real t; 3 <= t <= \pi && \sin(t) == 0", false),
        (r"\forall real t; 0 <= t <= \sqrt(x) ==> t * t <= \result", false),
        (r"\forall real t; 0 <= t <= \sqrt(x) ==> t * t <= \result - 1e-12", true),
        (r"\forall real t; t >= n + 1 ==> t > n", false),
        (r"\forall real t; 0 <= t <= x ==> t < \result", true),
    ] {
        let judge = judge_of("double f(double x, int64_t n)", &format!("ensures {claim};")).unwrap();
        for x in [1.9936165096848473f64, 2.0, 3.0] {
            let (outcome, _) = ask(&judge, Ask::Verdict, &[x.to_bits(), 1 << 53], &[x.to_bits()]);
            assert_eq!(outcome == Outcome::Faulted, is_refuted, "{claim} {x}");
        }
    }
}

#[test]
fn memory_of_a_black_box_is_an_input_unless_there_are_others() {
    assert_eq!(judge_of("void sort(int n, double a[n])", "requires n <= 4;").unwrap().subject.output_only, []);
    let spec = r"requires \valid(r + (0 .. 1)) && *b > 0; ensures r[1] > 0 && *c > \old(*c);";
    let subject = judge_of("void f(double x, double *r, double *b, double *c)", spec).unwrap().subject;
    assert_eq!(subject.output_only, [(1, 0), (2, 1)]);
    assert!(subject.notes[0].message.contains("`r` is taken to be an output"));
}

#[test]
fn mistakes_point_at_the_option() {
    for (signature, spec, start) in [
        ("double f(real x)", "", "--signature:1:10: "),
        ("double f(double x", "", "--signature:1:18: "),
        ("char *f(double x)", "", "--signature:1:1: a black box cannot return"),
        ("double f(double x)", r"ensures \result == f(-x);", r"--spec:1:9: `\result == f(-x)` calls the function"),
    ] {
        let error = judge_of(signature, spec).unwrap_err().to_string();
        assert!(error.starts_with(start) && !error.contains("signature.c"), "{error}");
    }
}
