//! No program can take the tool's time, stack or memory.

use ir::{FaultKind, Loc, MathFn, MemoryOp, Op, Order, Type};

use super::{Draft, Executors, Run, executors, with_large_stack};
use crate::Outcome;

#[test]
fn steps_count_turns_and_calls() {
    let mut loop_at = Loc::UNKNOWN;
    let all = executors(|d| {
        let callee = d.define("callee", &[], &[], |_, _, _| Vec::new());
        let turns = d.input(0, Type::I64);
        d.count_to(turns, |d, _| {
            d.line(1);
            d.call(callee, &[]);
            loop_at = d.line(2);
        });
    });
    let mut all = all.limited(19, 1);
    let run = all.run(&[10]);
    assert_eq!((run.outcome, run.steps), (Outcome::Returned, 19));
    let run = all.run(&[11]);
    assert_eq!((run.outcome, run.steps, run.stop.kind), (Outcome::OutOfSteps, 19, Some(FaultKind::Hang)));
    assert_eq!(run.stop.stack, [loop_at]);
}

#[test]
fn long_operations_take_steps_in_proportion() {
    let all = executors(|d| {
        let (buffer, byte, size) = (d.global(1 << 20, &[], false), d.int(Type::I8, 1), d.input(0, Type::I64));
        d.effect(Op::Memory(MemoryOp::Fill, vec![buffer, byte, size]));
        let arguments = vec![d.float(Type::F64, 1e10), d.input(1, Type::I32)];
        d.value(Op::Math(MathFn::Jn, arguments), Type::F64);
    });
    let mut all = all.limited(1000, 1);
    assert_eq!(all.run(&[2560, 5]).steps, 15);
    assert_eq!(all.run(&[1 << 20, 0]).outcome, Outcome::OutOfSteps);
    assert_eq!(all.run(&[0, i32::MAX as u64]).outcome, Outcome::OutOfSteps);
    assert_eq!(all.run(&[u64::MAX, 0]).stop.kind, Some(FaultKind::Bounds));
}

#[test]
fn a_remainder_costs_by_its_quotient() {
    let mut all = executors(|d| {
        let arguments = vec![d.input(0, Type::F64), d.float(Type::F64, -1.0)];
        d.value(Op::Math(MathFn::Fmod, arguments), Type::F64);
    });
    assert_eq!([0.5, 3.0, -2f64.powi(1000)].map(|x| all.run(&[x.to_bits()]).steps), [0, 0, 250]);
}

/// Recurses as deep as the first cell says. Gives the places of the inner and the outer call too.
fn recursion(slot_bytes: Option<u64>) -> (Executors, [Loc; 2]) {
    let mut places = [Loc::UNKNOWN; 2];
    let all = executors(|d| {
        let descend = d.define("descend", &[Type::I64], &[], |d: &mut Draft, itself, parameters| {
            slot_bytes.map(|size| d.local(size));
            let (zero, rest) = (d.long(0), d.plus(parameters[0], -1));
            let goes_on = d.compare(Order::Unsigned.ne(), rest, zero);
            places[0] = d.line(1);
            d.when(goes_on, |d| drop(d.call(itself, &[rest])));
            Vec::new()
        });
        let depth = d.input(0, Type::I64);
        places[1] = d.line(2);
        d.call(descend, &[depth]);
    });
    (all, places)
}

#[test]
fn the_stack_overflows_only_where_a_native_one_would() {
    with_large_stack(|| {
        let (mut all, [inner, outer]) = recursion(None);
        assert_eq!(all.run(&[100_000]).outcome, Outcome::Returned);
        let stop = all.run(&[u64::MAX]).stop;
        assert_eq!((stop.kind, stop.stack.len()), (Some(FaultKind::Stack), 64));
        assert_eq!([stop.stack[0], stop.stack[63]], [inner, outer]);

        let (mut all, _) = recursion(Some(1 << 20));
        assert_eq!(all.run(&[7]).outcome, Outcome::Returned);
        assert_eq!(all.run(&[8]).stop.kind, Some(FaultKind::Stack));
        assert_eq!(recursion(Some(u64::MAX)).0.run(&[1]).stop.kind, Some(FaultKind::Stack));
    });
}

#[test]
fn a_small_real_stack_is_exhausted_and_not_overrun() {
    let (mut all, _) = recursion(None);
    let test = move || {
        assert_eq!(Run::of(&mut all.fast, &[100]).outcome, Outcome::Returned);
        assert_eq!(Run::of(&mut all.fast, &[u64::MAX]).outcome, Outcome::Exhausted);
        assert_eq!(Run::of(&mut all.tracing, &[u64::MAX]).outcome, Outcome::Exhausted);
    };
    std::thread::Builder::new().stack_size(200 << 10).spawn(test).unwrap().join().unwrap();
}

#[test]
fn variable_length_arrays_count_as_stack_until_released() {
    let mut all = executors(|d| {
        let (size, turns) = (d.input(0, Type::I64), d.long(20));
        d.count_to(turns, |d, _| {
            let mark = d.value(Op::Memory(MemoryOp::MarkLocals, vec![]), Type::I64);
            d.allocate(MemoryOp::AllocateLocal, size);
            d.effect(Op::Memory(MemoryOp::ReleaseLocals, vec![mark]));
        });
    });
    assert_eq!(all.run(&[1 << 20]).outcome, Outcome::Returned);
    for size in [8 << 20, u64::MAX] {
        assert_eq!(all.run(&[size]).stop.kind, Some(FaultKind::Stack));
    }
}

#[test]
fn a_large_heap_is_inconclusive_and_an_absurd_one_is_refused() {
    let mut all = executors(|d| {
        let (size, count) = (d.input(0, Type::I64), d.input(1, Type::I64));
        d.count_to(count, |d, _| {
            let block = d.allocate(MemoryOp::Allocate, size);
            d.output(0, block);
        });
    });
    assert_eq!(all.run(&[64 << 20, 3]).outcome, Outcome::Returned);
    let run = all.run(&[64 << 20, 5]);
    assert_eq!((run.outcome, run.stop.kind), (Outcome::Exhausted, None));
    let run = all.run(&[u64::MAX, 1]);
    assert_eq!((run.outcome, run.words[0]), (Outcome::Returned, 0));
}

#[test]
fn huge_globals_are_inconclusive() {
    let mut all = executors(|d| {
        let global = d.global(1 << 40, &[], false);
        d.load(Type::I8, global);
    });
    assert_eq!(all.run(&[]).outcome, Outcome::Exhausted);
}

#[test]
fn narrow_addresses_are_reused_once_their_objects_are_dead() {
    let mut all = executors(|d| {
        d.program.target.pointer_bytes = 2;
        let (cell, turns, frees) = (d.local(2), d.long(5000), d.input(0, Type::BOOL));
        d.count_to(turns, |d, _| {
            let block = d.malloc(100);
            d.store(cell, block);
            let stored = d.load(Type::Ptr, cell);
            d.when(frees, |d| d.free(stored));
        });
    });
    assert_eq!([all.run(&[1]).outcome, all.run(&[0]).outcome], [Outcome::Returned, Outcome::Exhausted]);
}
