//! What is left of particular patterns.

use exec::Outcome;
use ir::*;

use crate::simplified;

const INPUTS: [[u64; 4]; 3] = [[0; 4], [1, 2, 3, 4], [0x4009_21fb_5444_2d18, 0x3ff0_0000, 7, u64::MAX]];

fn entry(program: &mut Program, body: impl FnOnce(&mut Builder)) -> Func {
    function(program, &[], &[], |code, _| {
        body(code);
        Vec::new()
    })
}

fn function(
    program: &mut Program,
    parameters: &[Type],
    results: &[Type],
    body: impl FnOnce(&mut Builder, &[Value]) -> Vec<Value>,
) -> Func {
    let mut code = Builder::new("f", Signature { parameters: parameters.to_vec(), results: results.to_vec() });
    let parameters = code.parameters(Block::ENTRY).to_vec();
    let results = body(&mut code, &parameters);
    code.exit(Exit::Return(results));
    program.functions.push(code.finish())
}

fn input(code: &mut Builder, index: i128, ty: Type) -> Value {
    let index = code.int(Type::I64, index);
    code.value(Op::Input(index), ty)
}

fn output(code: &mut Builder, index: i128, value: Value) {
    let index = code.int(Type::I64, index);
    code.effect(Op::Output { index, value });
}

fn slot(code: &mut Builder, size: u64) -> Value {
    code.slot(SlotData { size, variable: None })
}

/// Runs `body` three times.
fn repeat(code: &mut Builder, body: impl FnOnce(&mut Builder)) {
    let (header, after, zero) = (code.add_block(&[Type::I8]), code.add_block(&[]), code.int(Type::I8, 0));
    code.jump(header, &[zero]);
    code.block = header;
    body(code);
    let (one, three) = (code.int(Type::I8, 1), code.int(Type::I8, 3));
    let count = code.binary(BinaryOp::Add, code.parameters(header)[0], one);
    let again = code.compare(Order::Unsigned.lt(), count, three);
    code.branch(again, Edge { block: header, arguments: vec![count] }, after);
    code.block = after;
}

/// The operations other than constants, inputs and outputs.
fn work(function: &Function) -> Vec<&Op> {
    let ops = function.insts().map(|inst| &inst.op);
    ops.filter(|op| !matches!(op, Op::Const(_) | Op::Input(_) | Op::Output { .. })).collect()
}

#[test]
fn splitting_a_double_into_words_and_joining_them_leaves_nothing() {
    let mut program = Program::default();
    let main = entry(&mut program, |code| {
        let (x, first, second) = (input(code, 0, Type::F64), slot(code, 8), slot(code, 8));
        code.store(first, x);
        for offset in [4, 0] {
            let (from, to) = (code.offset(first, offset), code.offset(second, offset));
            let word = code.load(Type::I32, from);
            code.store(to, word);
        }
        let joined = code.load(Type::F64, second);
        output(code, 0, joined);
    });
    let (after, _) = simplified(&program, main, &INPUTS);
    assert!(work(&after.functions[main]).is_empty() && after.functions[main].slots.is_empty(), "{after}");
}

#[test]
fn a_word_that_is_written_in_a_loop_is_read_back_directly() {
    let mut program = Program::default();
    let main = entry(&mut program, |code| {
        let (x, union) = (input(code, 0, Type::F64), slot(code, 8));
        code.store(union, x);
        repeat(code, |code| {
            let (word, high) = (input(code, 1, Type::I32), code.offset(union, 4));
            code.store(high, word);
            let word = code.load(Type::I32, high);
            output(code, 0, word);
        });
    });
    let (after, _) = simplified(&program, main, &INPUTS);
    assert!(matches!(work(&after.functions[main])[..], [Op::Binary(BinaryOp::Add, ..), Op::Compare(..)]), "{after}");
}

#[test]
fn fields_keep_their_names() {
    let mut program = Program::default();
    let double = program.types.push(SourceType::Float(Type::F64));
    let pair = program.types.push(SourceType::Array { element: double, length: Some(2) });
    let field = |name: &str, ty, bit_offset| Field { name: name.into(), ty, bit_offset, bit_width: None };
    let fields = vec![field("gain", double, 0), field("history", pair, 64)];
    let ty = program.types.push(SourceType::Struct { name: "filter".into(), size: 24, fields });
    let main = entry(&mut program, |code| {
        let filter = code.slot(SlotData { size: 24, variable: Some(Variable { name: "state".into(), ty }) });
        for index in [0, 2] {
            let (x, address) = (input(code, index, Type::F64), code.offset(filter, 8 * index as i64));
            code.store(address, x);
            let x = code.load(Type::F64, address);
            output(code, index, x);
        }
    });
    let (after, _) = simplified(&program, main, &INPUTS);
    let names: Vec<_> = after.functions[main].variables.values().flatten().map(|it| (&it.name[..], it.ty)).collect();
    assert_eq!(names, [("state.gain", double), ("state.history[1]", double)]);
}

#[test]
fn a_call_through_a_table_that_nothing_writes_is_inlined() {
    let mut program = Program::default();
    let store = function(&mut program, &[Type::Ptr], &[], |code, parameters| {
        let seven = code.int(Type::I32, 7);
        code.store(parameters[0], seven);
        Vec::new()
    });
    let (bytes, pointers) = (Vec::new(), vec![(8, Address::Function(store))]);
    let table = GlobalData { name: "table".into(), size: 16, bytes, pointers, constant: false, variable: None };
    let table = program.globals.push(table);
    let main = entry(&mut program, |code| {
        let (table, result) = (code.value(Op::GlobalAddress(table), Type::Ptr), slot(code, 4));
        let second = code.offset(table, 8);
        let callee = code.load(Type::Ptr, second);
        code.effect(Op::CallIndirect { callee, arguments: vec![result] });
        let result = code.load(Type::I32, result);
        output(code, 0, result);
    });
    let (after, observations) = simplified(&program, main, &INPUTS);
    assert_eq!(observations[0].words[0], 7);
    assert!(work(&after.functions[main]).is_empty() && !after.functions[store].is_defined(), "{after}");
}

#[test]
fn a_pointer_to_a_dead_slot_still_faults() {
    for through_memory in [false, true] {
        let mut program = Program::default();
        let leak = function(&mut program, &[Type::Ptr], &[Type::Ptr], |code, parameters| {
            let local = slot(code, 4);
            if through_memory {
                code.store(parameters[0], local);
            }
            vec![if through_memory { parameters[0] } else { local }]
        });
        let main = entry(&mut program, |code| {
            let holder = slot(code, 8);
            let returned = code.value(Op::Call { callee: leak, arguments: vec![holder] }, Type::Ptr);
            let dangling = if through_memory { code.load(Type::Ptr, returned) } else { returned };
            code.load(Type::I32, dangling);
        });
        assert_eq!(simplified(&program, main, &INPUTS).1[0].kind, Some(FaultKind::Memory));
    }
}

#[test]
fn an_inlined_slot_starts_zeroed_on_every_pass() {
    let mut program = Program::default();
    let count = function(&mut program, &[Type::I64], &[Type::I8], |code, parameters| {
        let base = slot(code, 8);
        let address = code.value(Op::Offset { base, index: parameters[0], scale: 1 }, Type::Ptr);
        let (old, one) = (code.load(Type::I8, address), code.int(Type::I8, 1));
        let new = code.binary(BinaryOp::Add, old, one);
        code.store(address, new);
        vec![new]
    });
    let main = entry(&mut program, |code| {
        repeat(code, |code| {
            let arguments = vec![input(code, 2, Type::I64)];
            let result = code.value(Op::Call { callee: count, arguments }, Type::I8);
            output(code, 0, result);
        });
    });
    let (after, observations) = simplified(&program, main, &INPUTS);
    assert!(!after.functions[count].is_defined());
    assert_eq!(observations[1].words[0], 1);
}

#[test]
fn an_unused_array_still_overflows_the_stack() {
    let mut program = Program::default();
    let greedy = entry(&mut program, |code| _ = slot(code, 1 << 24));
    let main = entry(&mut program, |code| code.effect(Op::Call { callee: greedy, arguments: Vec::new() }));
    assert_eq!(simplified(&program, main, &INPUTS).1[0].kind, Some(FaultKind::Stack));
}

#[test]
fn an_empty_endless_loop_stays() {
    let mut program = Program::default();
    let main = entry(&mut program, |code| {
        let blocks = [(); 3].map(|()| code.add_block(&[]));
        for next in [0, 1, 0] {
            code.jump(blocks[next], &[]);
            code.block = blocks[next];
        }
        code.block = blocks[2];
    });
    assert_eq!(simplified(&program, main, &INPUTS[..1]).1[0].outcome, Outcome::OutOfSteps);
}

#[test]
fn equal_comparisons_stay_apart_in_a_long_function() {
    const DECISIONS: usize = 10_000;
    let mut program = Program::default();
    let main = entry(&mut program, |code| {
        let (x, total, one) = (input(code, 0, Type::I64), slot(code, 8), code.int(Type::I64, 1));
        for _ in 0..DECISIONS {
            let (then, join) = (code.add_block(&[]), code.add_block(&[]));
            let is_one = code.compare(Order::Unsigned.eq(), x, one);
            code.branch(is_one, then, join);
            code.block = then;
            let old = code.load(Type::I64, total);
            let new = code.binary(BinaryOp::Add, old, one);
            code.store(total, new);
            code.jump(join, &[]);
            code.block = join;
        }
        let total = code.load(Type::I64, total);
        output(code, 0, total);
    });
    let (after, observations) = simplified(&program, main, &INPUTS);
    assert_eq!(observations[1].words[0], DECISIONS as u64);
    assert_eq!(work(&after.functions[main]).iter().filter(|op| matches!(op, Op::Compare(..))).count(), DECISIONS);
}

#[test]
fn inlining_a_deep_tree_of_calls_does_not_blow_up() {
    let mut program = Program::default();
    let mut callee = entry(&mut program, |code| {
        let x = input(code, 0, Type::I64);
        output(code, 0, x);
    });
    for _ in 0..2000 {
        callee =
            entry(&mut program, |code| (0..2).for_each(|_| code.effect(Op::Call { callee, arguments: Vec::new() })));
    }
    let size = |program: &Program| program.functions.values().map(|it| it.insts().count()).sum::<usize>();
    let (after, _) = simplified(&program, callee, &[]);
    assert!(size(&after) < 4 * size(&program), "{} grew to {}", size(&program), size(&after));
}
