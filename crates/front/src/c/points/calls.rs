//! Turns the calls that were written into the source into calls of markers.

use ir::{BinaryOp, Builder, Inst, Op, Program, Type, Value};
use rustc_hash::FxHashMap;

use super::copy::CALL_PREFIX;
use crate::points::{Expression, Markers, constants};

pub(super) fn to_markers(program: &mut Program, expressions: &FxHashMap<u64, Expression>, markers: &mut Markers) {
    for id in program.functions.keys() {
        let is_point = |program: &Program, inst: &Inst| matches!(inst.op, Op::Call { callee, .. } if program.functions[callee].name.starts_with(CALL_PREFIX));
        if !program.functions[id].insts().any(|inst| is_point(program, inst)) {
            continue;
        }
        let constants = constants(&program.functions[id]);
        let mut builder = Builder::resume(program.functions[id].clone(), ir::Block::ENTRY);
        for block in builder.function.blocks.keys() {
            builder.block = block;
            for inst in std::mem::take(&mut builder.function.blocks[block].insts) {
                (builder.at, builder.synthetic) = (inst.at, inst.synthetic);
                if is_point(program, &inst)
                    && let Op::Call { arguments, .. } = &inst.op
                    && let [parts @ .., id, signed] = &arguments[..]
                    && let Some(expression) = constants[*id].and_then(|id| expressions.get(&(id as u64)))
                    && let Some(value) = joined(&mut builder, parts)
                {
                    let ty = builder.type_of(value);
                    let callee = markers.marker(program, expression, ty, constants[*signed] == Some(1));
                    give(&mut builder, Op::Call { callee, arguments: vec![value] }, inst.results);
                } else {
                    builder.append(inst.op, inst.results);
                }
            }
        }
        program.functions[id] = builder.finish();
    }
}

/// Some versions of clang pass an `__int128` in halves.
fn joined(builder: &mut Builder, parts: &[Value]) -> Option<Value> {
    match *parts {
        [whole] => Some(whole).filter(|&whole| builder.type_of(whole) != Type::Ptr),
        [low, high] => {
            let [low, high] = [low, high].map(|half| builder.resize(half, Type::I128, false));
            let width = builder.int(Type::I128, 64);
            let high = builder.binary(BinaryOp::Shl, high, width);
            Some(builder.binary(BinaryOp::Or, low, high))
        }
        _ => None,
    }
}

/// Appends a marker's call, whose result may be expected in halves.
fn give(builder: &mut Builder, call: Op, results: Vec<Value>) {
    let [low, high] = results[..] else { return builder.append(call, results) };
    let whole = builder.value(call, Type::I128);
    let width = builder.int(Type::I128, 64);
    let upper = builder.binary(BinaryOp::LShr, whole, width);
    builder.append(Op::Convert(ir::Conversion::Truncate, whole), vec![low]);
    builder.append(Op::Convert(ir::Conversion::Truncate, upper), vec![high]);
}
