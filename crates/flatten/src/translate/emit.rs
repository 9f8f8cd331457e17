//! Short ways to write flat code.

use ir::{BinaryOp, Edge, Exit, Op, Order, Predicate, Type, Value};

use super::Translator;
use crate::cells::Cell;
use crate::object::ObjectId;
use crate::primitives::Intrinsic;

impl Translator<'_> {
    pub(super) fn constant(&mut self, ty: Type, number: i128) -> Value {
        let value = self.builder.int(ty, number);
        self.constants.insert(value, number as u128 & ty.mask());
        value
    }

    pub(super) fn long(&mut self, number: i128) -> Value {
        self.constant(Type::I64, number)
    }

    pub(super) fn truth(&mut self, truth: bool) -> Value {
        self.constant(Type::BOOL, truth.into())
    }

    pub(super) fn compare(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        let (op, ty) = (Op::Compare(predicate, a, b), self.builder.type_of(a));
        let known = self.constants.get(&a).zip(self.constants.get(&b));
        match known.and_then(|(&a, &b)| ir::evaluate(&op, &[(ty, a), (ty, b)], Type::BOOL)) {
            Some(bit) => self.truth(bit == 1),
            None => self.builder.value(op, Type::BOOL),
        }
    }

    pub(super) fn compare_to(&mut self, predicate: Predicate, a: Value, number: i128) -> Value {
        let b = self.constant(self.builder.type_of(a), number);
        self.compare(predicate, a, b)
    }

    pub(super) fn equal(&mut self, a: Value, b: Value) -> Value {
        self.compare(Order::Signed.eq(), a, b)
    }

    pub(super) fn equals(&mut self, a: Value, number: i128) -> Value {
        self.compare_to(Order::Signed.eq(), a, number)
    }

    pub(super) fn with_constant(&mut self, op: BinaryOp, a: Value, number: i128) -> Value {
        let b = self.constant(self.builder.type_of(a), number);
        self.builder.binary(op, a, b)
    }

    pub(super) fn and(&mut self, a: Value, b: Value) -> Value {
        match (self.constants.get(&a), self.constants.get(&b)) {
            (Some(0), _) | (_, Some(1)) => a,
            (_, Some(0)) | (Some(1), _) => b,
            _ => self.builder.binary(BinaryOp::And, a, b),
        }
    }

    pub(super) fn or(&mut self, a: Value, b: Value) -> Value {
        match (self.constants.get(&a), self.constants.get(&b)) {
            (Some(1), _) | (_, Some(0)) => a,
            (_, Some(1)) | (Some(0), _) => b,
            _ => self.builder.binary(BinaryOp::Or, a, b),
        }
    }

    pub(super) fn not(&mut self, a: Value) -> Value {
        match self.constants.get(&a) {
            Some(&bit) => self.truth(bit == 0),
            None => self.builder.not(a),
        }
    }

    pub(super) fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        match self.constants.get(&condition) {
            Some(0) => if_false,
            Some(_) => if_true,
            None => self.builder.select(condition, if_true, if_false),
        }
    }

    pub(super) fn select_parts(&mut self, condition: Value, if_true: &[Value], if_false: &[Value]) -> Vec<Value> {
        if_true.iter().zip(if_false).map(|(&a, &b)| self.select(condition, a, b)).collect()
    }

    /// Whether a signed value lies from `low` to `high`.
    pub(super) fn between(&mut self, value: Value, low: i128, high: i128) -> Value {
        if low == high {
            return self.equals(value, low);
        }
        let above = self.compare_to(Order::Signed.ge(), value, low);
        let below = self.compare_to(Order::Signed.le(), value, high);
        self.and(above, below)
    }

    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Value], results: &[Type]) -> Vec<Value> {
        self.shared.declarations.call(&mut self.builder, intrinsic, arguments, results)
    }

    pub(super) fn any(&mut self, ty: Type) -> Value {
        self.intrinsic(Intrinsic::Any, &[], &[ty])[0]
    }

    pub(super) fn anything(&mut self, types: &[Type]) -> Vec<Value> {
        types.iter().map(|&ty| self.any(ty)).collect()
    }

    pub(super) fn assume(&mut self, condition: Value) {
        self.builder.effect(Op::Assume(condition));
    }

    pub(super) fn get(&mut self, cell: Cell) -> Value {
        let address = self.builder.value(Op::GlobalAddress(cell), Type::Ptr);
        self.builder.load(self.shared.cells.ty(cell), address)
    }

    pub(super) fn get_all(&mut self, cells: &[Cell]) -> Vec<Value> {
        cells.iter().map(|&cell| self.get(cell)).collect()
    }

    pub(super) fn set(&mut self, cell: Cell, value: Value) {
        let address = self.builder.value(Op::GlobalAddress(cell), Type::Ptr);
        self.builder.store(address, value);
    }

    pub(super) fn set_all(&mut self, cells: &[Cell], values: &[Value]) {
        cells.iter().zip(values).for_each(|(&cell, &value)| self.set(cell, value));
    }

    pub(super) fn set_to(&mut self, cell: Cell, number: i128) {
        let value = self.constant(self.shared.cells.ty(cell), number);
        self.set(cell, value);
    }

    /// Branches on the condition. `arm` writes each side, and gives values of the types.
    pub(super) fn choose(
        &mut self,
        condition: Value,
        types: &[Type],
        mut arm: impl FnMut(&mut Self, bool) -> Vec<Value>,
    ) -> Vec<Value> {
        if let Some(&bit) = self.constants.get(&condition) {
            return arm(self, bit == 1);
        }
        let [if_true, if_false] = [(); 2].map(|()| self.builder.add_block(&[]));
        self.builder.branch(condition, if_true, if_false);
        self.join([(if_true, true), (if_false, false)], types, arm)
    }

    pub(super) fn when(&mut self, condition: Value, mut then: impl FnMut(&mut Self)) {
        self.choose(condition, &[], |this, holds| {
            if holds {
                then(this);
            }
            Vec::new()
        });
    }

    /// Branches on the number of an object, which is one of the targets.
    pub(super) fn dispatch(
        &mut self,
        object: Value,
        targets: &[ObjectId],
        types: &[Type],
        mut arm: impl FnMut(&mut Self, ObjectId) -> Vec<Value>,
    ) -> Vec<Value> {
        match targets {
            [] => {
                let never = self.truth(false);
                self.assume(never);
                self.anything(types)
            }
            &[only] => arm(self, only),
            [others @ .., _] => {
                let arms: Vec<_> = targets.iter().map(|&target| (self.builder.add_block(&[]), target)).collect();
                let cases =
                    arms[..others.len()].iter().map(|&(block, target)| (target as u128, block.into())).collect();
                self.builder.exit(Exit::Switch { value: object, cases, default: Edge::from(arms[others.len()].0) });
                self.join(arms, types, arm)
            }
        }
    }

    fn join<K>(
        &mut self,
        arms: impl IntoIterator<Item = (ir::Block, K)>,
        types: &[Type],
        mut arm: impl FnMut(&mut Self, K) -> Vec<Value>,
    ) -> Vec<Value> {
        let after = self.builder.add_block(types);
        for (block, key) in arms {
            self.builder.block = block;
            let values = arm(self, key);
            self.builder.jump(after, &values);
        }
        self.builder.block = after;
        self.builder.parameters(after).to_vec()
    }

    /// Ends the block. What follows is unreachable.
    pub(super) fn give_up(&mut self, reason: String) {
        self.builder.exit(Exit::Unsupported(reason));
        self.builder.block = self.builder.add_block(&[]);
    }
}
