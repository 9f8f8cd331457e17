//! A repeat is reported for loops that never end, and for no others.

use std::sync::Arc;

use ir::{BinaryOp, FaultKind, Loc, Order, Type, Value};

use super::{Draft, WORDS, program};
use crate::RepeatFinder;

fn finder(body: impl FnOnce(&mut Draft)) -> RepeatFinder {
    let (program, entry) = program(body);
    RepeatFinder::compile(Arc::new(program), entry, WORDS).unwrap()
}

/// The next count, modulo the first cell, and whether it differs from the second.
fn advance(d: &mut Draft, count: Value) -> (Value, Value) {
    let (period, goal, next) = (d.input(0, Type::I64), d.input(1, Type::I64), d.plus(count, 1));
    let next = d.binary(BinaryOp::URem, next, period);
    (d.compare(Order::Unsigned.ne(), next, goal), next)
}

#[test]
fn euclid_stalls_on_zero() {
    let mut at = Loc::UNKNOWN;
    let mut finder = finder(|d| {
        let start = [d.input(0, Type::I32), d.input(1, Type::I32)];
        d.repeat(&start, |d, state| {
            let (a, b) = (state[0], state[1]);
            let is_less = d.compare(Order::Signed.lt(), a, b);
            let (a_less_b, b_less_a) = (d.binary(BinaryOp::Sub, a, b), d.binary(BinaryOp::Sub, b, a));
            let (a, b) = (d.select(is_less, a, a_less_b), d.select(is_less, b_less_a, b));
            at = d.line(3);
            (d.compare(Order::Signed.ne(), a, b), vec![a, b])
        });
    });
    let stop = finder.find(&[0, 5], 1000).unwrap();
    assert_eq!((stop.kind, stop.stack), (Some(FaultKind::Hang), vec![at]));
    assert_eq!(finder.find(&[1, 1 << 30], 100_000), None);
    assert_eq!(finder.find(&[12, 18], 1000), None);
}

#[test]
fn a_float_counter_stalls_after_sixteen_million_turns() {
    let mut finder = finder(|d| {
        let [zero, one, end] = [0.0, 1.0, 1e9].map(|value| d.float(Type::F32, value));
        d.repeat(&[zero], |d, state| {
            let next = d.binary(BinaryOp::FAdd, state[0], one);
            (d.compare(Order::Float.lt(), next, end), vec![next])
        });
    });
    assert_eq!(finder.find(&[], 16_000_000), None);
    assert!(finder.find(&[], 26_000_000).is_some());
}

#[test]
fn cycles_are_found_at_the_outer_loop_through_calls_with_loops_of_their_own() {
    let mut outer = Loc::UNKNOWN;
    let mut finder = finder(|d| {
        let busy = d.define("busy", &[], &[], |d, _, _| {
            let (local, turns, block) = (d.local(8), d.long(9), d.malloc(8));
            d.count_to(turns, |d, turn| d.store(local, turn));
            d.free(block);
            Vec::new()
        });
        let zero = d.long(0);
        d.repeat(&[zero], |d, state| {
            let turns = d.long(3);
            d.count_to(turns, |d, _| {
                let callee = d.define("step", &[], &[], |d, _, _| {
                    let turns = d.long(5);
                    d.count_to(turns, |_, _| {});
                    Vec::new()
                });
                d.call(callee, &[]);
            });
            d.call(busy, &[]);
            outer = d.line(7);
            let (again, next) = advance(d, state[0]);
            (again, vec![next])
        });
    });
    for period in [1, 2, 7, 5000] {
        assert_eq!(finder.find(&[period, period], 2_000_000).expect("a repeat").stack, [outer]);
    }
    assert_eq!(finder.find(&[5000, 4999], 2_000_000), None);
}

#[test]
fn progress_in_any_memory_is_no_repeat() {
    let objects: [fn(&mut Draft) -> Value; 3] = [|d| d.local(8), |d| d.global(8, &[], false), |d| d.malloc(8)];
    for make in objects {
        let mut finder = finder(|d| {
            let counter = make(d);
            d.repeat(&[], |d, _| {
                let count = d.load(Type::I64, counter);
                let (again, next) = advance(d, count);
                d.store(counter, next);
                (again, Vec::new())
            });
        });
        assert_eq!(finder.find(&[5000, 4999], 100_000), None);
        assert!(finder.find(&[5000, 5000], 100_000).is_some());
    }
}

#[test]
fn the_same_state_in_another_call_is_no_repeat() {
    let mut finder = finder(|d| {
        let callee = d.define("callee", &[], &[], |d, _, _| {
            let turns = d.long(3);
            d.count_to(turns, |_, _| {});
            Vec::new()
        });
        (0..100).for_each(|_| drop(d.call(callee, &[])));
    });
    assert_eq!(finder.find(&[], 100_000), None);
}
