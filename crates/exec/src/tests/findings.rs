//! Each way in which a run can go wrong, on all executors.

use ir::{Conversion, Exit, FaultKind, Function, Loc, MemoryOp, Op, Order, Signature, Type, Value};

use super::{Draft, Run, executors};
use crate::Outcome;

#[track_caller]
fn assert_fault(run: &Run, kind: FaultKind, message: &str) {
    assert_eq!((run.outcome, run.stop.kind, &*run.stop.message), (Outcome::Faulted, Some(kind), message));
}

#[track_caller]
fn assert_misuse(message: &str, body: impl FnOnce(&mut Draft)) {
    let run = executors(body).run(&[]);
    assert_fault(&run, FaultKind::Memory, message);
    assert_eq!(run.stop.through_null, message.contains("null pointer"));
}

#[test]
fn a_fixed_address_is_no_fault() {
    let mut all = executors(|d| {
        let address = d.value(Op::Const(0x1fff_7a2c), Type::Ptr);
        read(d, address);
    });
    let run = all.run(&[]);
    assert_eq!((run.outcome, run.stop.kind), (Outcome::Exhausted, None));
}

fn read(d: &mut Draft, pointer: Value) {
    d.load(Type::I32, pointer);
}

/// The same pointer, with nothing known of it at compile time.
fn hide(d: &mut Draft, pointer: Value) -> Value {
    let identity = d.define("identity", &[Type::Ptr], &[Type::Ptr], |_, _, parameters| parameters.to_vec());
    d.call(identity, &[pointer])[0]
}

#[test]
fn every_index_outside_an_object_is_out_of_bounds() {
    type Make = fn(&mut Draft) -> Value;
    let objects: [(Make, &str); 3] = [
        (|d| d.local(16), "a local variable"),
        (|d| d.global(16, &[], false), "`g`"),
        (|d| d.malloc(16), "a heap block"),
    ];
    for ((make, name), is_hidden) in objects.into_iter().flat_map(|object| [(object, false), (object, true)]) {
        let mut all = executors(|d| {
            let [_, array, _] = [make(d), make(d), make(d)];
            let array = if is_hidden { hide(d, array) } else { array };
            let (index, value) = (d.input(0, Type::I64), d.int(Type::I32, 7));
            let element = d.element(array, index, 4);
            d.store(element, value);
        });
        (0..4).for_each(|index| assert_eq!(all.run(&[index]).outcome, Outcome::Returned));
        for (index, place) in
            [(4, "at offset 16 of"), (-1, "at offset -4 of"), (1 << 30, "2 GB or more past the start of")]
        {
            let message = format!("write of 4 bytes {place} {name}, which has 16 bytes");
            assert_fault(&all.run(&[index as u64]), FaultKind::Bounds, &message);
        }
        for index in (2..64).flat_map(|power| [1u64 << power, (1u64 << power).wrapping_neg(), (1 << power) + 1]) {
            assert_eq!(all.run(&[index]).stop.kind, Some(FaultKind::Bounds), "{index:#x}");
        }
    }
}

#[test]
fn a_pointer_may_leave_its_object_and_come_back_unless_its_offset_was_lost() {
    let mut all = executors(|d| {
        let (array, out, back) = (d.local(8), d.input(0, Type::I64), d.input(1, Type::I64));
        let away = d.element(array, out, 1);
        let home = d.element(away, back, -1);
        read(d, home);
    });
    assert_eq!(all.run(&[1 << 30, 1 << 30]).outcome, Outcome::Returned);
    assert_eq!(all.run(&[-9i64 as u64, -9i64 as u64]).outcome, Outcome::Returned);
    assert_eq!(all.run(&[1 << 40, i32::MAX as u64]).stop.kind, Some(FaultKind::Bounds));
}

#[test]
fn a_stop_names_the_place_the_calls_and_the_allocation() {
    let mut places = [Loc::UNKNOWN; 3];
    let mut all = executors(|d| {
        let callee = d.define("callee", &[Type::Ptr], &[], |d, _, parameters| {
            places[0] = d.line(1);
            read(d, parameters[0]);
            Vec::new()
        });
        places[2] = d.line(2);
        let size = d.long(3);
        let argument = d.allocate(MemoryOp::AllocateArgument, size);
        places[1] = d.line(3);
        d.effect(Op::Phase(ir::Phase::Subject));
        d.call(callee, &[argument]);
    });
    let stop = all.run(&[]).stop;
    assert_eq!((&stop.stack[..], stop.allocation, stop.phase), (&places[..2], Some(places[2]), ir::Phase::Subject));
}

#[test]
fn pointers_to_nothing_are_caught() {
    assert_misuse("read through a null pointer", |d| {
        let null = d.value(Op::Const(0), Type::Ptr);
        let field = d.offset(null, 8);
        read(d, field);
    });
    assert_misuse("read through a pointer to no object", |d| {
        let (_, address) = (d.local(8), d.long(0x8000));
        let wild = d.convert(Conversion::IntToPointer, address, Type::Ptr);
        read(d, wild);
    });
    assert_misuse("read of memory that was freed", |d| {
        let block = d.malloc(8);
        d.free(block);
        let turns = d.long(1000);
        d.count_to(turns, |d, _| {
            let other = d.malloc(8);
            d.free(other);
        });
        d.malloc(8);
        read(d, block);
    });
    assert_misuse("read of a local variable whose lifetime has ended", |d| {
        let leak = d.define("leak", &[], &[Type::Ptr], |d, _, _| vec![d.local(8)]);
        let reuse = d.define("reuse", &[Type::Ptr], &[], |d, _, parameters| {
            d.local(8);
            read(d, parameters[0]);
            Vec::new()
        });
        let dangling = d.call(leak, &[]);
        d.call(reuse, &dangling);
    });
    assert_misuse("read of a local variable whose lifetime has ended", |d| {
        let (mark, size) = (d.value(Op::Memory(MemoryOp::MarkLocals, vec![]), Type::I64), d.long(8));
        let array = d.allocate(MemoryOp::AllocateLocal, size);
        d.effect(Op::Memory(MemoryOp::ReleaseLocals, vec![mark]));
        read(d, array);
    });
}

#[test]
fn bad_frees_writes_and_copies_are_caught() {
    assert_misuse("free of memory that was already freed", |d| {
        let block = d.malloc(0);
        d.free(block);
        d.free(block);
    });
    assert_misuse("free of a pointer at offset 4 of a heap block", |d| {
        let block = d.malloc(8);
        let inside = d.offset(block, 4);
        d.free(inside);
    });
    assert_misuse("free of a local variable, which is not on the heap", |d| {
        let local = d.local(8);
        d.free(local);
    });
    assert_misuse("write to a literal, which is constant", |d| {
        let (text, value) = (d.global(8, b"text", true), d.long(0));
        d.store(text, value);
    });
    let mut all = executors(|d| {
        let (array, distance, size) = (d.local(16), d.input(0, Type::I64), d.long(8));
        let to = d.element(array, distance, 1);
        d.effect(Op::Memory(MemoryOp::Copy, vec![to, array, size]));
    });
    assert_eq!([all.run(&[0]).outcome, all.run(&[8]).outcome], [Outcome::Returned; 2]);
    assert_fault(&all.run(&[7]), FaultKind::Memory, "the source and the destination of a copy overlap");
}

#[test]
fn indirect_calls_need_a_function_of_the_right_type() {
    fn call(d: &mut Draft, callee: Value) {
        d.effect(Op::CallIndirect { callee, arguments: Vec::new() });
    }
    assert_misuse("call through a null pointer", |d| {
        let null = d.value(Op::Const(0), Type::Ptr);
        call(d, null);
    });
    assert_misuse("call through a pointer to no function", |d| {
        let data = d.local(8);
        call(d, data);
    });
    assert_misuse("call of `f` through a pointer of another type", |d| {
        let function = d.define("f", &[Type::F64], &[], |_, _, _| Vec::new());
        let pointer = d.value(Op::FunctionAddress(function), Type::Ptr);
        call(d, pointer);
    });
}

#[test]
fn checks_assumptions_and_unsupported_code_end_the_run() {
    let mut assumed_at = Loc::UNKNOWN;
    let mut all = executors(|d| {
        let [assumed, ok, fails, calls, assembles] = [0, 1, 2, 3, 4].map(|index| d.input(index, Type::BOOL));
        assumed_at = d.line(1);
        d.effect(Op::Assume(assumed));
        d.line(2);
        let fault = d.program.add_fault(FaultKind::Overflow, "it overflows");
        d.effect(Op::Check { ok, fault });
        let missing = d.program.functions.push(Function::new("f", Signature::default()));
        d.when(calls, |d| drop(d.call(missing, &[])));
        let panic = d.program.add_fault(FaultKind::Panic, "it aborts");
        for (condition, exit) in [(fails, Exit::Fail(panic)), (assembles, Exit::Unsupported("uses assembly".into()))] {
            d.when(condition, |d| {
                d.exit(exit);
                d.block = d.add_block(&[]);
            });
        }
    });
    let rejected = all.run(&[0]);
    assert_eq!(
        (rejected.outcome, rejected.stop.kind, rejected.stop.stack),
        (Outcome::Rejected, None, vec![assumed_at])
    );
    assert_fault(&all.run(&[1, 0]), FaultKind::Overflow, "it overflows");
    assert_fault(&all.run(&[1, 1, 1]), FaultKind::Panic, "it aborts");
    for (cells, message) in
        [([1, 1, 0, 1, 0], "calls `f`, which no given file defines"), ([1, 1, 0, 0, 1], "uses assembly")]
    {
        let run = all.run(&cells);
        assert_eq!((run.outcome, &*run.stop.message), (Outcome::Unsupported, message));
    }
    assert_eq!(all.run(&[1, 1]).outcome, Outcome::Returned);
}

#[test]
fn pointers_subtract_compare_and_survive_memory_at_every_width() {
    for pointer_bytes in [8, 4, 2] {
        let mut all = executors(|d| {
            d.program.target.pointer_bytes = pointer_bytes;
            let (array, cell, index) = (d.global(40, &[10, 11, 12, 13], true), d.local(8), d.input(0, Type::I64));
            let element = d.element(array, index, 1);
            for (k, pointer) in [array, element].into_iter().enumerate() {
                let address = d.convert(Conversion::PointerToInt, pointer, Type::Int(8 * pointer_bytes));
                d.output(k as i64, address);
            }
            let is_below = d.compare(Order::Unsigned.lt(), element, array);
            d.output(2, is_below);
            d.store(cell, element);
            let stored = d.load(Type::Ptr, cell);
            let next = d.offset(stored, 1);
            let byte = d.load(Type::I8, next);
            d.output(3, byte);
        });
        for index in [2i64, -1] {
            let words = all.run(&[index as u64]).words;
            assert_eq!((words[0] % 16, words[1].wrapping_sub(words[0]) as i64), (0, index));
            assert_eq!(words[2..4], [u64::from(index < 0), (11 + index) as u64]);
        }
        for index in [39, 100, 300, 1 << 16, 1 << 32] {
            assert_eq!(all.run(&[index]).stop.kind, Some(FaultKind::Bounds), "{index} with {pointer_bytes} bytes");
        }
    }
}

#[test]
fn each_run_starts_with_fresh_memory() {
    let mut all = executors(|d| {
        let (index, mark) = (d.input(0, Type::I64), d.int(Type::I8, 99));
        let initial: Vec<u8> = (0..600).map(|k| (k % 90) as u8).collect();
        let objects = [d.global(100 << 20, &initial, false), d.local(700), d.local(5000), d.malloc(700)];
        for (k, object) in objects.into_iter().enumerate() {
            let element = d.element(object, index, 1);
            let before = d.load(Type::I8, element);
            d.output(k as i64, before);
            d.store(element, mark);
        }
    });
    for index in [0, 255, 256, 599, 600, 699, (100 << 20) - 1].into_iter().flat_map(|index| [index; 2]) {
        assert_eq!(all.run(&[index]).words[..4], [if index < 600 { index % 90 } else { 0 }, 0, 0, 0]);
    }
}
