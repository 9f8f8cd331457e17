//! Sees through the shifts and masks that put words into a double, or bit-fields into a word.

use ir::{BinaryOp, Conversion, Op, Type, Value};

use super::{Folder, Rewrite};

/// How many operations back the origin of some bits is sought.
const DEEPEST: usize = 32;

impl Folder<'_> {
    /// The bits of an integer that may be 1.
    pub(super) fn possible_ones(&self, value: Value) -> u128 {
        !self.zeros[value] & self.ty(value).mask()
    }

    pub(super) fn possible_ones_of(&self, op: &Op, ty: Type) -> u128 {
        let ones = |value| self.possible_ones(value);
        let amount = |value| self.facts.constant(value).filter(|&amount| amount < ty.bits().into());
        ty.mask()
            & match *op {
                Op::Const(bits) => bits,
                Op::Binary(BinaryOp::And, a, b) => ones(a) & ones(b),
                Op::Binary(BinaryOp::Or | BinaryOp::Xor, a, b) => ones(a) | ones(b),
                Op::Binary(BinaryOp::Shl, a, b) if let Some(amount) = amount(b) => ones(a) << amount,
                Op::Binary(BinaryOp::LShr, a, b) if let Some(amount) = amount(b) => ones(a) >> amount,
                Op::Binary(BinaryOp::AShr, a, b) if let Some(amount) = amount(b) => {
                    (ty.signed(ones(a)) >> amount) as u128
                }
                Op::Convert(Conversion::ZeroExtend | Conversion::Truncate, a) => ones(a),
                Op::Convert(Conversion::SignExtend, a) => self.ty(a).signed(ones(a)) as u128,
                _ => u128::MAX,
            }
    }

    /// The other operand and the constant, if `value` is the result of `op` with a constant on the right.
    pub(super) fn with_constant(&self, op: BinaryOp, value: Value) -> Option<(Value, u128)> {
        match self.definitions[value] {
            Some(Op::Binary(own, a, b)) if own == op => Some((a, self.facts.constant(b)?)),
            _ => None,
        }
    }

    fn shifted(&self, op: BinaryOp, value: Value) -> Option<(Value, u32)> {
        let (a, amount) = self.with_constant(op, value)?;
        (amount < self.ty(value).bits().into()).then_some((a, amount as u32))
    }

    /// `a & b`, where `b` is the constant `mask`.
    pub(super) fn mask(&mut self, a: Value, b: Value, mask: u128) -> Option<Rewrite> {
        if self.possible_ones(a) & !mask == 0 {
            return Some(Rewrite::Value(a));
        }
        Some(Rewrite::Op(Op::Binary(BinaryOp::And, self.agreeing_on(a, mask)?, b)))
    }

    /// `a` shifted by `b`, which is the constant `amount`.
    pub(super) fn shift(&mut self, op: BinaryOp, a: Value, b: Value, amount: u32) -> Option<Rewrite> {
        let ty = self.ty(a);
        if op == BinaryOp::LShr
            && let Some((origin, left)) = self.shifted(BinaryOp::Shl, a)
            && left == amount
        {
            return Some(Rewrite::Op(Op::Binary(BinaryOp::And, origin, self.constant(ty, ty.mask() >> amount))));
        }
        let surviving = if op == BinaryOp::Shl { ty.mask() >> amount } else { ty.mask() << amount };
        Some(Rewrite::Op(Op::Binary(op, self.agreeing_on(a, surviving)?, b)))
    }

    /// A simpler value that is the same as `value` in the `wanted` bits.
    pub(super) fn agreeing_on(&mut self, value: Value, wanted: u128) -> Option<Value> {
        if let Some((a, amount)) = self.shifted(BinaryOp::LShr, value) {
            let origin = self.origin(a, wanted << amount)?;
            let ty = self.ty(value);
            let op = Op::Binary(BinaryOp::LShr, origin, self.constant(ty, amount.into()));
            return Some(match self.simplify(op, ty) {
                Rewrite::Value(value) => value,
                Rewrite::Op(op) => self.emit(op, ty),
            });
        }
        self.origin(value, wanted)
    }

    /// The earliest other value that the `wanted` bits come from unchanged.
    fn origin(&self, value: Value, wanted: u128) -> Option<Value> {
        let adds_nothing = |value| self.possible_ones(value) & wanted == 0;
        let earlier = |&value: &Value| match self.definitions[value] {
            Some(Op::Binary(BinaryOp::Or, a, b)) if adds_nothing(a) => Some(b),
            Some(Op::Binary(BinaryOp::Or, a, b)) if adds_nothing(b) => Some(a),
            _ => self.masked(value).filter(|&(a, mask)| self.possible_ones(a) & wanted & !mask == 0).map(|(a, _)| a),
        };
        std::iter::successors(earlier(&value), earlier).take(DEEPEST).last()
    }

    /// `(a, mask)` if the value is `a & mask`, however that is written.
    fn masked(&self, value: Value) -> Option<(Value, u128)> {
        let ty = self.ty(value);
        let (inner, amount) = self.shifted(BinaryOp::Shl, value).unwrap_or((value, 0));
        let (inner, mask) = match self.definitions[inner] {
            Some(Op::Convert(Conversion::ZeroExtend, narrow)) => match self.definitions[narrow] {
                Some(Op::Convert(Conversion::Truncate, a)) if self.ty(a) == ty => (a, self.ty(narrow).mask()),
                _ => return None,
            },
            _ => self.with_constant(BinaryOp::And, inner).or((amount > 0).then_some((inner, ty.mask())))?,
        };
        if amount == 0 {
            return Some((inner, mask));
        }
        let (a, right) = self.shifted(BinaryOp::LShr, inner)?;
        (right == amount).then_some((a, mask << amount & ty.mask()))
    }

    /// `a | b`, where both are parts of one value.
    pub(super) fn rejoin(&mut self, a: Value, b: Value, ty: Type) -> Option<Rewrite> {
        let ((origin, first), (other, second)) = (self.masked(a)?, self.masked(b)?);
        let float = |bits: Value| match self.definitions[bits] {
            Some(Op::Convert(Conversion::Bitcast, float)) => float,
            _ => bits,
        };
        (float(origin) == float(other))
            .then(|| Rewrite::Op(Op::Binary(BinaryOp::And, origin, self.constant(ty, first | second))))
    }
}
