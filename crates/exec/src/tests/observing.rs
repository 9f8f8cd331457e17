//! Paths, events, observers, and the C library.

use std::collections::HashSet;

use ir::{BinaryOp, Loc, MathFn, Op, Phase, Type};

use super::executors;
use crate::{Executor, Outcome, evaluate_math};

#[test]
fn only_the_subjects_decisions_make_the_path() {
    let mut all = executors(|d| {
        for (index, phase) in [Phase::Setup, Phase::Subject, Phase::Verdict].into_iter().enumerate() {
            d.effect(Op::Phase(phase));
            let (outcome, operand) = (d.input(index as i64, Type::I64), d.input(3, Type::I64));
            d.probe(Some(outcome), [operand; 2]);
            d.probe(None, [operand; 2]);
        }
    });
    let path = all.run(&[0, 0, 0, 0]).path;
    assert_eq!(all.run(&[1, 0, 1, 1]).path, path);
    assert_ne!(all.run(&[0, 1, 0, 0]).path, path);
}

#[test]
fn short_sequences_of_small_outcomes_do_not_collide() {
    let mut all = executors(|d| {
        d.effect(Op::Phase(Phase::Subject));
        let length = d.input(0, Type::I64);
        d.count_to(length, |d, turn| {
            let index = d.plus(turn, 1);
            let outcome = d.value(Op::Input(index), Type::I64);
            d.probe(Some(outcome), [outcome; 2]);
        });
    });
    let mut paths = HashSet::new();
    for length in 1..=9 {
        for digits in 0..1u64 << (2 * length) {
            let cells: Vec<u64> = [length].into_iter().chain((0..length).map(|k| digits >> (2 * k) & 3)).collect();
            all.fast.run(&cells);
            assert!(paths.insert(all.fast.path()), "{cells:?}");
        }
    }
}

#[test]
fn a_trace_has_the_first_events_and_the_last() {
    let all = executors(|d| {
        let turns = d.input(0, Type::I64);
        d.count_to(turns, |d, turn| {
            d.probe(Some(turn), [turns, turn]);
        });
        d.effect(Op::Phase(Phase::Verdict));
        d.probe(None, [turns; 2]);
    });
    let mut all = all.limited(100, 2);
    let mut events = |turns| {
        let events = all.run(&[turns]).events.into_iter();
        events.map(|e| (e.probe.as_u32(), e.occurrence, e.phase, e.outcome, e.operands)).collect::<Vec<_>>()
    };
    let turn = |k: u32, turns| (0, k, Phase::Setup, k.into(), [turns, k.into()]);
    assert_eq!(events(7), [turn(0, 7), turn(1, 7), (1, 0, Phase::Verdict, 0, [7, 7]), turn(6, 7)]);
    assert_eq!(events(2), [turn(0, 2), turn(1, 2), (1, 0, Phase::Verdict, 0, [2, 2])]);

    let mut all = all.limited(u64::MAX, u32::MAX);
    all.tracing.run(&[3 << 20]);
    assert_eq!(all.tracing.events().len(), (1 << 20) + 2);
}

#[test]
fn an_observer_sees_the_stack_and_can_change_results() {
    let mut places = [Loc::UNKNOWN; 2];
    let mut all = executors(|d| {
        let square = d.define("square", &[Type::I8], &[Type::I8], |d, _, parameters| {
            places[0] = d.line(1);
            vec![d.binary(BinaryOp::Mul, parameters[0], parameters[0])]
        });
        let x = d.input(0, Type::I8);
        places[1] = d.line(2);
        let result = d.call(square, &[x])[0];
        d.output(0, result);
    });
    let mut seen = Vec::new();
    let outcome = all.interpreter.run_observed(&[5], &mut |step| {
        if matches!(step.inst.op, Op::Binary(..) | Op::Call { .. }) {
            seen.push((step.operands.len(), step.results[0].1, step.stack()));
            step.results[0].1 += 0x101;
        }
    });
    assert_eq!(seen, [(2, 25, places.to_vec()), (1, 26, vec![places[1]])]);
    assert_eq!((outcome, all.interpreter.words()[0]), (Outcome::Returned, 27));
}

#[test]
fn math_functions_take_their_operands_in_order() {
    for ty in [Type::F32, Type::F64] {
        let (x, n) = (|value: f64| (ty, ty.float_bits(value)), |value: i32| (Type::I32, u128::from(value as u32)));
        let cases = [
            (MathFn::Pow, vec![x(2.0), x(3.0)], x(8.0)),
            (MathFn::Powi, vec![x(2.0), n(-3)], x(0.125)),
            (MathFn::Fma, vec![x(2.0), x(3.0), x(1.0)], x(7.0)),
            (MathFn::Ldexp, vec![x(3.0), n(-1)], x(1.5)),
            (MathFn::Jn, vec![x(0.0), n(0)], x(1.0)),
            (MathFn::Ilogb, vec![x(0.25)], n(-2)),
            (MathFn::FrexpFraction, vec![x(12.0)], x(0.75)),
            (MathFn::FrexpExponent, vec![x(0.125)], n(-2)),
        ];
        for (function, operands, (_, expected)) in cases {
            assert_eq!(evaluate_math(function, &operands), Some(expected), "{function:?}");
        }
    }
}
