//! Sequences of calls.

use exec::{Executor, Outcome};
use ir::FaultKind;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::{Value, json};

use crate::support::*;

const STATEFUL: &str = r#"
struct tally { int total, calls; const int *weight; };
struct large { int cells[20000]; };
int level;
int add(int x, struct tally *t) { t->calls++; return t->total += x * *t->weight; }
int count(void) { static int calls; return ++calls; }
int raise(int by) { return level += by; }
int feed(int *sum, const short *block, int n) { for (int k = 0; k < n; k++) *sum += block[k]; return *sum; }
void shift(unsigned *line, int n, const unsigned *taps, unsigned x) { for (int k = 0; k < n; k++) line[k] += x * taps[k]; }
int mark(struct large *l, int k) { return ++l->cells[k]; }
int pure(int x) { return x; }
"#;

const FROM_ZERO: &str = "requires t->total == 0 && t->calls == 0 && *t->weight == 2 && -9 <= x <= 9;";

fn tally(x: i32, total: i32, calls: i32) -> Value {
    json!({"x": x, "t": {"total": total, "calls": calls, "weight": [2]}})
}

#[test]
fn state_carries_over_and_is_shown_as_each_call_found_it() {
    let c = Code::c(STATEFUL);
    let spec = format!("{FROM_ZERO} ensures t->calls == \\old(t->calls) + 1;");
    let run = c.run_after("add", &spec, &[tally(1, 0, 0), json!({"x": 2})], tally(3, 99, 99));
    assert_eq!(run.outputs, json!({"result": 12, "t": {"total": 12, "calls": 3}}));
    assert_eq!(json!(run.calls).to_string(), json!([tally(1, 0, 0), tally(2, 2, 1), tally(3, 6, 2)]).to_string());
    assert_eq!(c.run_after("count", "", &vec![json!({}); 999], json!({})).outputs["result"], 1000);
    let run = c.run_after("raise", "requires level == 5;", &[json!({"by": 1, "level": 5})], json!({"by": 2}));
    assert_eq!((&run.outputs["result"], &run.calls[1]), (&json!(8), &json!({"by": 2, "level": 6})));
    let run = c.run_after("mark", "", &[json!({"k": 7})], json!({"k": 7}));
    assert_eq!((&run.outputs["result"], &run.calls[1]), (&json!(2), &json!({"k": 7})));
    assert!(c.sequence("pure", "", 5).calls.is_none());
}

#[test]
fn clauses_apply_to_each_call() {
    let c = Code::c(STATEFUL);
    let after = |spec: &str, xs: [i32; 3]| {
        let [first, second, last] = xs.map(|x| tally(x, 0, 0));
        let run = c.run_after("add", &format!("{FROM_ZERO} {spec}"), &[first, second], last);
        (run.outcome == Outcome::Rejected, run.stop.kind, run.calls.len())
    };
    assert_eq!(after("", [1, 10, 1]), (true, None, 2));
    assert_eq!(after("requires x >= t->total;", [1, 2, 6]), (false, None, 3));
    assert_eq!(after("requires x >= t->total;", [1, 2, 5]), (true, None, 3));
    assert_eq!(after("ensures \\result < 10;", [1, 9, -9]), (false, Some(FaultKind::Contract), 2));
    let subject = c.sequence("add", &format!("{FROM_ZERO} discontinuous when x == 1;"), 2);
    for (x, waived) in [(1, 1), (2, 0)] {
        let cells = subject.input_from_json(&json!({"x": 0}), &[tally(x, 0, 0)]).unwrap();
        assert_eq!(
            run(&subject, &mut compiled(&subject), &cells).words[subject.continuity.waived_when.unwrap()],
            waived
        );
    }
    let error = subject.input_from_json(&json!({}), &[tally(1, 0, 0)]).unwrap_err();
    assert_eq!(error.message, "in call 2, the input lacks `x`");
}

#[test]
fn lengths_are_fresh_unless_they_size_what_carries_over() {
    let c = Code::c(STATEFUL);
    let first = json!({"sum": [1], "block": [1, 2, 3], "n": 3});
    let run = c.run_after("feed", "", std::slice::from_ref(&first), json!({"block": [10], "n": 1}));
    assert_eq!(run.calls, [first, json!({"sum": [7], "block": [10], "n": 1})]);
    let first = json!({"line": [0, 1], "n": 2, "taps": [1, 2], "x": 1});
    let run = c.run_after("shift", "", &[first], json!({"taps": [3, 4], "x": 10}));
    assert_eq!(run.calls[1], json!({"line": [1, 3], "n": 2, "taps": [3, 4], "x": 10}));
    assert_eq!(run.outputs, json!({"line": [31, 43]}));
}

#[test]
fn searched_sequences_replay_and_add_up() {
    let (c, mut rng) = (Code::c(STATEFUL), Xoshiro256PlusPlus::seed_from_u64(1));
    let subject = c.sequence("feed", "requires *sum == 0;", 1000);
    let mut jit = compiled(&subject);
    for _ in 0..5 {
        let cells = sample(&subject, &mut rng);
        let found = run(&subject, &mut jit, &cells);
        let samples = found.calls.iter().flat_map(|call| call["block"].as_array().unwrap());
        assert_eq!(found.outputs["result"], samples.map(|sample| sample.as_i64().unwrap()).sum::<i64>());
        assert_eq!(found.calls.len() as u64, cells[subject.calls.as_ref().unwrap().count_cell]);
        let (last, earlier) = found.calls.split_last().unwrap();
        let again = subject.input_from_json(last, earlier).unwrap();
        assert_eq!((jit.run(&again), jit.words()), (found.outcome, &found.words[..]));
    }
}

#[test]
fn a_rust_receiver_carries_over_and_what_is_moved_does_not() {
    let rust = Code::rust(
        "pub struct Log { seen: Vec<u8> }
        impl Log {
            pub fn push(&mut self, block: &[u8], more: Vec<u8>) -> usize {
                self.seen.extend(block.iter().copied().chain(more));
                self.seen.len()
            }
        }
        pub fn bump(count: &std::cell::Cell<u8>) -> u8 { count.replace(count.get() + 1) }",
    );
    let spec = "requires self.seen.is_empty(); ensures \\result == \\old(self.seen.len()) + block.len() + more.len();";
    let first = json!({"self": {"seen": []}, "block": [1, 2], "more": [3]});
    let run = rust.run_after("Log::push", spec, &[first], json!({"block": [], "more": [4, 5]}));
    assert_eq!(run.outputs, json!({"result": 5, "self": {"seen": [1, 2, 3, 4, 5]}}));
    assert_eq!(run.calls[1]["self"], json!({"seen": [1, 2, 3]}));
    let run = rust.run_after("bump", "", &[json!({"count": {"value": {"value": 7}}})], json!({}));
    assert_eq!(run.outputs["result"], 8);
}
