//! Stack objects, addresses and accesses. Atomic accesses are plain ones, as there is one thread.

use ir::{BinaryOp, MathFn, MemoryOp, Op, Order, OverflowOp, SlotData, Type, Value};

use super::values::mistyped;
use super::{Lowered, Lowerer};
use crate::layout::too_large;
use crate::syntax::{Cast, Operand, Operation, Ty, Typed};

impl Lowerer<'_, '_> {
    pub(super) fn memory_operation(&mut self, operation: &Operation) -> Lowered<Vec<Value>> {
        match operation {
            Operation::Alloca(ty, count) => Ok(vec![self.alloca(ty, count.as_ref())?]),
            Operation::ElementPointer { element, base, indices } => {
                Ok(vec![self.element_pointer(element, base, indices)?])
            }
            Operation::Load(ty, address) => {
                let places = self.places(ty, address)?;
                Ok(places.into_iter().map(|(address, ty)| self.builder.load(ty, address)).collect())
            }
            Operation::Store { value, address } => {
                for (value, (address, _)) in self.values(value)?.into_iter().zip(self.places(&value.ty, address)?) {
                    self.builder.store(address, value);
                }
                Ok(Vec::new())
            }
            Operation::ReadModifyWrite { operator, address, value } => {
                let (address, value) = (self.scalar(address)?, self.scalar(value)?);
                let old = self.builder.load(self.builder.type_of(value), address);
                let new = self.modify(operator, old, value)?;
                self.builder.store(address, new);
                Ok(vec![old])
            }
            Operation::CompareExchange { address, expected, new } => {
                let (address, expected, new) = (self.scalar(address)?, self.scalar(expected)?, self.scalar(new)?);
                let old = self.builder.load(self.builder.type_of(new), address);
                let matches = self.builder.compare(Order::Unsigned.eq(), old, expected);
                let stored = self.builder.select(matches, new, old);
                self.builder.store(address, stored);
                Ok(vec![old, matches])
            }
            _ => Err(mistyped()),
        }
    }

    /// The callee's own copy of a `byval` argument.
    pub(super) fn copy_argument(&mut self, original: Value, ty: &Ty) -> Lowered<Value> {
        let size = self.module.size_of(ty)?;
        let (copy, size) = (self.slot(size), self.builder.int(Type::I64, size.into()));
        self.builder.effect(Op::Memory(MemoryOp::Copy, vec![copy, original, size]));
        Ok(copy)
    }

    /// `llvm.stacksave` gives a pointer, which may be too narrow for a mark, so it points to one instead.
    pub(super) fn save_stack(&mut self) -> Value {
        let (holder, mark) =
            (self.slot(8), self.builder.value(Op::Memory(MemoryOp::MarkLocals, Vec::new()), Type::I64));
        self.builder.store(holder, mark);
        holder
    }

    pub(super) fn restore_stack(&mut self, holder: Value) {
        let mark = self.builder.load(Type::I64, holder);
        self.builder.effect(Op::Memory(MemoryOp::ReleaseLocals, vec![mark]));
    }

    pub(super) fn size(&mut self, value: Value) -> Value {
        self.builder.resize(value, Type::I64, false)
    }

    /// The product of two sizes. It saturates, so that an absurd request is not taken for a small one.
    pub(super) fn total_size(&mut self, count: Value, each: Value) -> Value {
        let (count, each) = (self.size(count), self.size(each));
        self.synthetic(|this| {
            let builder = &mut this.builder;
            let overflows = builder.value(Op::Overflows(OverflowOp::UMul, count, each), Type::BOOL);
            let (most, product) = (builder.int(Type::I64, -1), builder.binary(BinaryOp::Mul, count, each));
            builder.select(overflows, most, product)
        })
    }

    /// `memcpy`, `memmove` or `memset`.
    pub(super) fn bulk(&mut self, op: MemoryOp, to: Value, source: Value, size: Value) {
        let source = if op == MemoryOp::Fill { self.builder.resize(source, Type::I8, false) } else { source };
        let size = self.size(size);
        self.builder.effect(Op::Memory(op, vec![to, source, size]));
    }

    pub(super) fn zero_for_proof(&mut self, pointer: Value, size: Value) {
        if self.linker.is_for_proof {
            let zero = self.builder.int(Type::I8, 0);
            self.bulk(MemoryOp::Fill, pointer, zero, size);
        }
    }

    fn slot(&mut self, size: u64) -> Value {
        let slot = self.builder.function.slots.push(SlotData { size, variable: None });
        let address = self.builder.value(Op::SlotAddress(slot), Type::Ptr);
        self.slots.insert(address, slot);
        address
    }

    fn alloca(&mut self, ty: &Ty, count: Option<&Typed>) -> Lowered<Value> {
        let each = self.module.size_of(ty)?;
        if let (0, Some(count)) = (self.current, count.map_or(Some(1), Typed::integer)) {
            return Ok(self.slot(each.checked_mul(count as u64).ok_or_else(too_large)?));
        }
        let mut size = self.builder.int(Type::I64, each.into());
        if let Some(count) = count {
            let count = self.scalar(count)?;
            size = self.total_size(count, size);
        }
        Ok(self.builder.value(Op::Memory(MemoryOp::AllocateLocal, vec![size]), Type::Ptr))
    }

    fn element_pointer(&mut self, element: &Ty, base: &Typed, indices: &[Typed]) -> Lowered<Value> {
        let (bytes, scaled) = self.module.element_offset(element, indices)?;
        let mut address = self.scalar(base)?;
        for (index, scale) in scaled {
            let index = self.scalar(index)?;
            let index = self.builder.resize(index, self.module.layout.pointer_integer(), true);
            let index = self.builder.resize(index, Type::I64, true);
            address = self.builder.value(Op::Offset { base: address, index, scale }, Type::Ptr);
        }
        Ok(self.builder.offset(address, bytes))
    }

    /// Where each scalar of an object lies.
    fn places(&mut self, ty: &Ty, address: &Typed) -> Lowered<Vec<(Value, Type)>> {
        if is_fixed_address(&address.operand) {
            return Err("accesses a fixed address, such as a hardware register".into());
        }
        if matches!(ty, Ty::Vector(..)) && !ty.lane()?.bits().is_multiple_of(8) {
            return Err("keeps a vector of bits in memory".into());
        }
        let (leaves, base) = (self.module.leaves(ty)?, self.scalar(address)?);
        Ok(leaves.into_iter().map(|(offset, ty)| (self.builder.offset(base, offset as i64), ty)).collect())
    }

    fn modify(&mut self, operator: &str, old: Value, value: Value) -> Lowered<Value> {
        let op = match operator {
            "xchg" => return Ok(value),
            "max" => return Ok(self.choose(Order::Signed.gt(), old, value)),
            "min" => return Ok(self.choose(Order::Signed.lt(), old, value)),
            "umax" => return Ok(self.choose(Order::Unsigned.gt(), old, value)),
            "umin" => return Ok(self.choose(Order::Unsigned.lt(), old, value)),
            "fmax" => return Ok(self.math(MathFn::Fmax, &[old, value])),
            "fmin" => return Ok(self.math(MathFn::Fmin, &[old, value])),
            "add" => BinaryOp::Add,
            "sub" => BinaryOp::Sub,
            "and" | "nand" => BinaryOp::And,
            "or" => BinaryOp::Or,
            "xor" => BinaryOp::Xor,
            "fadd" => BinaryOp::FAdd,
            "fsub" => BinaryOp::FSub,
            _ => return Err(format!("uses the atomic operation `{operator}`").into()),
        };
        let new = self.builder.binary(op, old, value);
        Ok(if operator == "nand" { self.builder.not(new) } else { new })
    }
}

fn is_fixed_address(operand: &Operand) -> bool {
    let Operand::Expression(operation) = operand.uncast() else { return false };
    match &**operation {
        Operation::Cast(Cast::IntToPointer, address, _) => address.integer().is_some(),
        Operation::ElementPointer { base, .. } => is_fixed_address(&base.operand),
        _ => false,
    }
}
