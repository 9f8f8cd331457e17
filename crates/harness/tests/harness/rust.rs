//! Rust's values and the forms of its contracts, on real Rust.

use std::sync::LazyLock;

use exec::Outcome;
use ir::FaultKind;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use seamline_harness::Refusal;
use serde_json::{Value, json};

use crate::support::*;

pub static RUST: LazyLock<Code> = LazyLock::new(|| Code::rust(include_str!("../subjects/signatures.rs")));

/// Runs each function of a module on random cells, of which it must return on most and fail on none.
fn explore(module: &str, check: impl Fn(&str, &subject::Subject, &Run)) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let names: Vec<&str> = RUST.names().filter(|name| name.starts_with(module)).collect();
    assert!(names.len() >= 8, "{names:?}");
    for name in names {
        let subject = RUST.subject(name, "");
        ir::verify(&subject.program).unwrap();
        let (mut jit, mut interpreter, mut returned) = (compiled(&subject), interpreter(&subject), 0);
        for _ in 0..60 {
            let cells = sample(&subject, &mut rng);
            let found = run(&subject, &mut jit, &cells);
            assert_eq!(found.outputs, run(&subject, &mut interpreter, &cells).outputs, "{name}");
            if found.outcome != Outcome::Rejected {
                assert_eq!(found.outcome, Outcome::Returned, "{name}: {found:?}");
                check(name, &subject, &found);
                returned += 1;
            }
        }
        assert!(returned > 40 && subject.guesses.is_empty(), "{name}: {returned}");
    }
}

#[test]
fn values_arrive_return_and_read_back_unchanged() {
    explore("same::", |name, subject, found| {
        assert_eq!(found.outputs["result"], found.calls[0]["v"], "{name}");
        let cells = subject.input_from_json(&found.calls[0], &[]).unwrap();
        assert_eq!(subject.input_to_json(&cells, &found.words), found.calls[0], "{name}");
    });
}

#[test]
fn only_valid_values_are_built() {
    explore("total::", |_, _, _| {});
    assert_eq!(RUST.run("total::divide", "", json!({"n": 1, "by": [[0]]})).outcome, Outcome::Rejected);
    let letter = RUST.subject("total::letter", "");
    for (code, outcome) in [(0xd7ff, Outcome::Returned), (0xd800, Outcome::Rejected), (0x11_0000, Outcome::Rejected)] {
        assert_eq!(run(&letter, &mut interpreter(&letter), &[code]).outcome, outcome);
    }
    for name in ["callback", "dynamic", "shared", "table"] {
        assert!(matches!(RUST.try_subject(name, ""), Err(Refusal::Skipped(_))), "{name}");
    }
}

#[test]
fn json_is_as_serde_has_it() {
    for (name, value) in [
        ("option", json!("None")),
        ("option", json!({"Some": 3.0})),
        ("command", json!("Stop")),
        ("command", json!({"Move": {"x": 1.0, "fast": true}})),
        ("command", json!({"Turn": [-1, "é"]})),
        ("command", json!({"Use": "Back"})),
        ("done", json!({"Ok": null})),
        ("string", json!("größer als dreißig Zeichen, ein wenig")),
        ("signed", json!(-5)),
        ("signed", json!(i128::MIN.to_string())),
        ("unsigned", json!(u128::MAX.to_string())),
        ("reference", json!([1.5])),
        ("array", json!([1, 2, 3, 4])),
        ("some_vector", json!({"Some": vec![7; 500]})),
    ] {
        assert_eq!(RUST.outputs(&format!("same::{name}"), "", json!({"v": value}))["result"], value);
    }
    let error = RUST.subject("same::option", "").input_from_json(&json!({"v": 3}), &[]).unwrap_err();
    assert_eq!(error.message, r#"`v` must be "None" or {"Some": ...}, and is 3"#);
    let subject = RUST.subject("same::some_vector", "");
    let found = RUST.run("same::some_vector", "", json!({"v": {"Some": [7]}}));
    let (cells, mut numbers, mut used) = (subject.input_from_json(&found.calls[0], &[]).unwrap(), Vec::new(), 0);
    subject.result.unwrap().for_each_output(&cells, &found.words, &mut |word, _| numbers.push(found.words[word]));
    subject.inputs[0].1.for_each_cell(&cells, &found.words, &mut |_| used += 1);
    assert_eq!((numbers, used), (vec![7], 3));
}

#[test]
fn what_is_borrowed_mutably_is_read_back() {
    for (name, input, outputs) in [
        ("grow", json!({"v": [9], "n": 3}), json!({"v": [9, 0, 1, 2]})),
        ("grow", json!({"v": [], "n": 1}), json!({"v": [0]})),
        ("scale", json!({"xs": [1, 2], "by": [3], "last": "None"}), json!({"xs": [3.0, 6.0], "last": {"Some": 6.0}})),
        ("head", json!({"xs": [4], "one": [5]}), json!({"result": [4, 5]})),
        ("maybe", json!({"out": {"Some": [1]}}), json!({"out": {"Some": [9]}})),
        ("count", json!({"n": 1000}), json!({"result": (0..1000).collect::<Vec<_>>()})),
    ] {
        assert_eq!(RUST.outputs(name, "", input), outputs, "{name}");
    }
}

#[test]
fn contracts_take_rusts_forms() {
    let filter = json!({"gain": -2.5, "taps": [1, 2, 3], "mode": "Fast", "limit": {"Some": 7}});
    let cases: [(&str, Value, &[&str]); 5] = [
        (
            "Filter::apply",
            json!({"self": filter, "x": 4}),
            &[
                "\\result == self.gain * x && \\result == self.apply(x) && \\result == Filter::apply(self, x)",
                "self.taps.len() == 3 && self.taps[2] == 3.0f32 && (*self).gain.abs() == 2.5",
                "self.mode == Mode::Fast && self.mode != Mode::Back && self.mode as i32 == 10",
                "self.limit.is_some() && self.limit.unwrap() == 7u16 && self.limit == Some(7) && self.limit != None",
                "x.sqrt() == 2.0 && x.min(1.0) == 1.0 && x.is_finite() && x.powi(2) == 16.0 && x.clamp(5.0, 6.0) == 5.0",
                "self.gain.fract() == -0.5 && self.gain.signum() == -1.0 && f64::sqrt(x) == 2.0 && 1.0.max(x) == x",
                "self.gain as u8 == 0 && -self.gain as i32 == 2 && 1e30 as i64 == i64::MAX && 300 as u8 == 44",
                "1_000 == 0o1750usize && 0xffu8 == u8::MAX && 2i32.pow(10) == 1_024 && i32::MIN == -2147483648",
                "f64::EPSILON == DBL_EPSILON && core::f64::consts::PI == \\pi && std::f32::consts::PI != \\pi",
                "(0.0..=4.0).contains(&x) && !(0.0..4.0).contains(&x)",
            ],
        ),
        (
            "Filter::double",
            json!({"self": filter}),
            &["self.gain == 2.0 * \\old(self.gain)", "\\old(self).gain == -2.5"],
        ),
        (
            "scale",
            json!({"xs": [1, 2], "by": [3], "last": "None"}),
            &[
                "\\forall usize k; k < xs.len() ==> xs[k] == \\old(xs[k]) * *by",
                "by == 3.0 && !xs.is_empty() && \\old(last.is_none()) && last.unwrap() == xs[1]",
            ],
        ),
        ("head", json!({"xs": [4, 6], "one": [5]}), &["\\result.0 == xs[0] && \\result.1 == *one", "sum(&xs) == 10"]),
        ("grow", json!({"v": [9], "n": 3}), &["v.len() == \\old(v.len()) + n as usize && v[0] == \\old(v[0])"]),
    ];
    for (name, input, claims) in cases {
        for claim in claims {
            RUST.outputs(name, &format!("ensures {claim};"), input.clone());
            let denied = RUST.run(name, &format!("ensures !({claim});"), input.clone());
            assert_eq!(denied.stop.kind, Some(FaultKind::Contract), "{claim}");
        }
    }
    let Err(Refusal::Invalid(error)) = RUST.try_subject("sum", "requires xs.lenn() > 0;") else { panic!() };
    assert_eq!(error.help.unwrap(), "did you mean `len`?");
}

#[test]
fn bounds_reach_lengths_fields_and_variants() {
    let cells = |name: &str, spec: &str| {
        let subject = RUST.subject(name, spec);
        let range =
            |cell: &subject::Cell| format!("{}..{}", cell.scalar.to_json(cell.low), cell.scalar.to_json(cell.high));
        subject.cells.iter().map(range).collect::<Vec<_>>()
    };
    assert_eq!((cells("sum", "")[0].as_str(), cells("sum", "").len()), ("0..32", 33));
    assert_eq!(cells("sum", "requires xs.len() == 100;")[0], "100..100");
    let each =
        "requires !xs.is_empty() && xs.len() <= 2 && \\forall integer k; 0 <= k < xs.len() ==> -1 <= xs[k] <= 5;";
    assert_eq!(cells("sum", each), ["1..2", "-1..5", "-1..5"]);
    assert_eq!(cells("same::option", "requires v.is_none() || 0.0 <= v.unwrap() <= 1.0;"), ["0..1", "0.0..1.0"]);
    let rows = "requires v.len() <= 1; requires \\forall usize i; i < v.len() ==> v[i].len() == 64; \
        requires \\forall usize i, j; i < v.len() && j < v[i].len() ==> v[i][j] <= 9;";
    assert_eq!(cells("same::rows", rows)[..3], ["0..1", "64..64", "0..9"]);
    assert_eq!(cells("same::option", "requires v.is_some();")[0], "1..1");
    assert_eq!(cells("same::signed", "requires -5 <= v <= 5;"), ["-5..5", "0..0"]);
    assert_eq!(
        cells("same::nested", "requires v.0.0.abs() <= 4 && v.1[0] == 2;")[..3],
        ["-4..4", "false..true", "2..2"]
    );
    assert_eq!(cells("Filter::apply", "requires 0.5 <= self.gain <= 2.0;")[0], "0.5..2.0");
}
