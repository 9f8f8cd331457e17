//! Identities of numeric operations. None changes a bit of a result, so float arithmetic is folded only when constant.

use std::cmp::Ordering;

use ir::{BinaryOp, Conversion, Op, Order, Predicate, Type, Value};

use super::{Folder, Rewrite};

impl Folder<'_> {
    pub(super) fn rewrite(&mut self, op: &Op, ty: Type) -> Option<Rewrite> {
        if let Some(bits) = self.evaluate(op, ty) {
            return Some(Rewrite::Op(Op::Const(bits)));
        }
        match *op {
            Op::Binary(..) | Op::Convert(..) if ty.is_int() && self.possible_ones_of(op, ty) == 0 => {
                Some(Rewrite::Op(Op::Const(0)))
            }
            Op::Binary(op, a, b) if ty.is_int() => self.binary(op, a, b, ty),
            Op::Convert(conversion, a) => self.conversion(conversion, a, ty),
            Op::Compare(predicate, a, b) if self.ty(a) == Type::Ptr => self.compare_pointers(predicate, a, b),
            Op::Compare(predicate, a, b) if self.ty(a).is_int() => self
                .compare_with_constant(predicate, a, b)
                .or_else(|| self.compare_with_constant(predicate.swapped(), b, a)),
            // Contracts compare floats as doubles, and widening changes no order.
            Op::Compare(predicate, a, b) => Some(Rewrite::Op(Op::Compare(predicate, self.single(a)?, self.single(b)?))),
            Op::Select { condition, if_true, if_false } => match self.facts.constant(condition) {
                Some(0) => Some(Rewrite::Value(if_false)),
                Some(_) => Some(Rewrite::Value(if_true)),
                None => (if_true == if_false).then_some(Rewrite::Value(if_true)),
            },
            Op::Offset { base, index, scale } => self.offset(base, index, scale),
            Op::Load { address } => self.load_constant(address, ty),
            _ => None,
        }
    }

    fn evaluate(&self, op: &Op, ty: Type) -> Option<u128> {
        let operand = |value: Value| Some((self.ty(value), self.facts.constant(value)?));
        match *op {
            Op::Unary(_, a) | Op::Convert(_, a) => ir::evaluate(op, &[operand(a)?], ty),
            Op::Binary(_, a, b) | Op::Compare(_, a, b) | Op::Overflows(_, a, b) => {
                ir::evaluate(op, &[operand(a)?, operand(b)?], ty)
            }
            _ => None,
        }
    }

    /// The `float` that a double was made from.
    fn single(&self, double: Value) -> Option<Value> {
        let Some(Op::Convert(Conversion::FloatResize, origin)) = self.definitions[double] else { return None };
        (self.ty(origin) == Type::F32).then_some(origin)
    }

    fn binary(&mut self, op: BinaryOp, a: Value, b: Value, ty: Type) -> Option<Rewrite> {
        use BinaryOp::*;
        let commutes = matches!(op, Add | Mul | And | Or | Xor);
        let (a, b) = if commutes && self.facts.constant(a).is_some() { (b, a) } else { (a, b) };
        let Some(constant) = self.facts.constant(b) else {
            return if op == Or { self.rejoin(a, b, ty) } else { None };
        };
        match (op, constant) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, 0) | (Mul | UDiv, 1) => Some(Rewrite::Value(a)),
            (Mul, 0) => Some(Rewrite::Value(b)),
            (Or, _) if self.possible_ones(a) & !constant == 0 => Some(Rewrite::Value(b)),
            (Xor, _) => {
                self.with_constant(Xor, a).filter(|&(_, inner)| inner == constant).map(|(a, _)| Rewrite::Value(a))
            }
            (And, _) => self.mask(a, b, constant),
            (Shl | LShr | AShr, _) if constant < ty.bits().into() => self.shift(op, a, b, constant as u32),
            _ => None,
        }
    }

    fn conversion(&mut self, outer: Conversion, a: Value, to: Type) -> Option<Rewrite> {
        use Conversion::*;
        let convert = |conversion, value| Some(Rewrite::Op(Op::Convert(conversion, value)));
        if matches!(outer, IntToPointer | PointerToInt) && self.facts.constant(a) == Some(0) {
            return Some(Rewrite::Op(Op::Const(0)));
        }
        if outer == Truncate
            && let Some(simpler) = self.agreeing_on(a, to.mask())
        {
            return convert(Truncate, simpler);
        }
        if let (Truncate, Type::BOOL, Some(Op::Select { condition, if_true, if_false })) =
            (outer, to, &self.definitions[a])
        {
            let condition = *condition;
            match [if_true, if_false].map(|&value| self.facts.constant(value).map(|bits| bits & 1)) {
                [Some(1), Some(0)] => return Some(Rewrite::Value(condition)),
                [Some(0), Some(1)] => {
                    return Some(Rewrite::Op(Op::Binary(BinaryOp::Xor, condition, self.constant(to, 1))));
                }
                _ => {}
            }
        }
        let Some(Op::Convert(inner, origin)) = self.definitions[a] else { return None };
        let from = self.ty(origin);
        match (outer, inner) {
            (Bitcast, Bitcast) => Some(Rewrite::Value(origin)),
            (IntToPointer, PointerToInt) | (PointerToInt, IntToPointer) if self.program.target.pointer_bytes == 8 => {
                Some(Rewrite::Value(origin))
            }
            (Truncate, ZeroExtend | SignExtend) => match to.bits().cmp(&from.bits()) {
                Ordering::Less => convert(Truncate, origin),
                Ordering::Equal => Some(Rewrite::Value(origin)),
                Ordering::Greater => convert(inner, origin),
            },
            (Truncate, Truncate) | (ZeroExtend | SignExtend, ZeroExtend) | (SignExtend, SignExtend) => {
                convert(inner, origin)
            }
            (ZeroExtend, Truncate) if from == to && self.possible_ones(origin) <= self.ty(a).mask() => {
                Some(Rewrite::Value(origin))
            }
            _ => None,
        }
    }

    fn compare_with_constant(&mut self, predicate: Predicate, a: Value, b: Value) -> Option<Rewrite> {
        let (ty, constant) = (self.ty(a), self.facts.constant(b)?);
        let known = |truth: bool| Some(Rewrite::Op(Op::Const(truth.into())));
        // With no sign bit on either side, both orders agree.
        let greatest = self.possible_ones(a);
        if predicate.order == Order::Signed && ty.signed(greatest | constant) < 0 {
            return None;
        }
        if greatest < constant || greatest == constant && predicate.less == predicate.equal {
            return known(predicate.less);
        }
        let Some(Op::Convert(Conversion::ZeroExtend, flag)) = self.definitions[a] else { return None };
        // A flag that no comparison gave, such as a `bool` from memory, is decided only here.
        let plain = self.with_constant(BinaryOp::Xor, flag).map_or(flag, |(plain, _)| plain);
        if !matches!(self.definitions[plain], Some(Op::Compare(..) | Op::Overflows(..))) {
            return None;
        }
        match [0, 1].map(|bit: u128| predicate.holds(Some(bit.cmp(&constant)))) {
            [false, true] => Some(Rewrite::Value(flag)),
            [true, false] => Some(Rewrite::Op(Op::Binary(BinaryOp::Xor, flag, self.constant(Type::BOOL, 1)))),
            [truth, _] => known(truth),
        }
    }
}
