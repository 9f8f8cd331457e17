//! Spells out how locals begin and end, so that it survives promotion and inlining.

use ir::{
    BinaryOp, Block, Builder, Conversion, Exit, Function, MemoryOp, Op, SecondaryMap, Signature, Slot, Type, Value,
};

/// The `Op::Input` with this index stands for bits that were never set. An executor reads it as 0, and a proof as
/// anything. To fill memory with such a byte leaves each of its bytes unset.
pub const UNSET: u128 = u64::MAX as u128;

/// An unset pointer is null.
pub(crate) fn unset(builder: &mut Builder, ty: Type) -> Value {
    if ty == Type::Ptr {
        return builder.value(Op::Const(0), ty);
    }
    if ty.bits() > 64 {
        let [low, high] = [(); 2].map(|()| {
            let half = unset(builder, Type::I64);
            builder.convert(Conversion::ZeroExtend, half, ty)
        });
        let amount = builder.int(ty, 64);
        let high = builder.binary(BinaryOp::Shl, high, amount);
        return builder.binary(BinaryOp::Or, high, low);
    }
    let index = builder.value(Op::Const(UNSET), Type::I64);
    builder.value(Op::Input(index), ty)
}

/// Starts the function by leaving each of its slots unset.
pub(crate) fn unset_slots(function: &mut Function) {
    prepend(function, |builder| {
        for slot in builder.function.slots.keys() {
            let size = builder.function.slots[slot].size;
            if size > 0 {
                let address = builder.value(Op::SlotAddress(slot), Type::Ptr);
                let operands = vec![address, unset(builder, Type::I8), builder.int(Type::I64, size.into())];
                builder.effect(Op::Memory(MemoryOp::Fill, operands));
            }
        }
    });
}

/// Allocates the `leaked` slots by instructions, and releases all that the function allocates before it returns.
pub(crate) fn scope_locals(function: &mut Function, leaked: &[Slot]) {
    let allocates = function.insts().any(|inst| matches!(inst.op, Op::Memory(MemoryOp::AllocateLocal, _)));
    if leaked.is_empty() && !allocates {
        return;
    }
    let mut addresses: SecondaryMap<Slot, Option<Value>> = SecondaryMap::new();
    let (mark, zero) = prepend(function, |builder| {
        let mark = builder.value(Op::Memory(MemoryOp::MarkLocals, Vec::new()), Type::I64);
        for &slot in leaked {
            if addresses[slot].is_none() {
                let size = builder.int(Type::I64, builder.function.slots[slot].size.into());
                addresses[slot] = Some(builder.value(Op::Memory(MemoryOp::AllocateLocal, vec![size]), Type::Ptr));
            }
        }
        (mark, builder.int(Type::I64, 0))
    });
    for data in function.blocks.values_mut() {
        for inst in &mut data.insts {
            if let Op::SlotAddress(slot) = inst.op
                && let Some(base) = addresses[slot]
            {
                inst.op = Op::Offset { base, index: zero, scale: 1 };
            }
        }
        if matches!(data.exit, Exit::Return(_)) {
            let op = Op::Memory(MemoryOp::ReleaseLocals, vec![mark]);
            data.insts.push(ir::Inst { results: Vec::new(), op, at: data.exit_at, synthetic: true });
        }
    }
}

fn prepend<T>(function: &mut Function, write: impl FnOnce(&mut Builder) -> T) -> T {
    let rest = std::mem::take(&mut function.blocks[Block::ENTRY].insts);
    let mut builder =
        Builder::resume(std::mem::replace(function, Function::new("", Signature::default())), Block::ENTRY);
    (builder.at, builder.synthetic) = (builder.function.at, true);
    let written = write(&mut builder);
    *function = builder.finish();
    function.blocks[Block::ENTRY].insts.extend(rest);
    written
}
