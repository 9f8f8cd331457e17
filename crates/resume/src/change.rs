//! What a perturbation does to a value.

use ir::{BinaryOp, Builder, Conversion, Op, Order, Type, Value};

/// One that does not suit a value's type leaves the value as it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    /// To an integer, wrapping.
    Add(i64),
    /// Makes a number 0.
    Zero,
    /// Makes an integer 1 if it is 0, and otherwise 0.
    Negate,
    /// Of an integer or a float. Bits count from the lowest, modulo the width.
    FlipBit(u32),
    /// Takes a finite float to its neighbour away from zero.
    Ulp,
    /// Multiplies a float.
    Scale(f64),
}

impl Change {
    pub(crate) fn apply(self, ty: Type, bits: u128) -> u128 {
        match self {
            Change::Add(amount) if ty.is_int() => bits.wrapping_add_signed(amount.into()) & ty.mask(),
            Change::Zero => 0,
            Change::Negate if ty.is_int() => (bits == 0).into(),
            Change::FlipBit(bit) => bits ^ 1 << (bit % ty.bits()),
            Change::Ulp if ty.is_float() => bits + u128::from(ty.float(bits).is_finite()),
            // The product of two `F32` is exact in an `F64`, so it is rounded only once.
            Change::Scale(factor) if ty.is_float() => ty.float_bits(ty.float(bits) * ty.float(ty.float_bits(factor))),
            Change::Add(_) | Change::Negate | Change::Ulp | Change::Scale(_) => bits,
        }
    }

    /// Appends code that does as `apply`. It has no branch, and takes no step.
    pub fn build(self, b: &mut Builder, value: Value) -> Value {
        let ty = b.type_of(value);
        let integer = Type::Int(ty.bits() as u8);
        match self {
            Change::Add(amount) if ty.is_int() => {
                let amount = b.int(ty, amount.into());
                b.binary(BinaryOp::Add, value, amount)
            }
            Change::Zero => b.value(Op::Const(0), ty),
            Change::Negate if ty.is_int() => {
                let zero = b.int(ty, 0);
                let is_zero = b.compare(Order::Unsigned.eq(), value, zero);
                b.resize(is_zero, ty, false)
            }
            Change::FlipBit(_) if ty.is_float() => {
                let bits = b.convert(Conversion::Bitcast, value, integer);
                let flipped = self.build(b, bits);
                b.convert(Conversion::Bitcast, flipped, ty)
            }
            Change::FlipBit(bit) => {
                let mask = b.value(Op::Const(1 << (bit % ty.bits())), ty);
                b.binary(BinaryOp::Xor, value, mask)
            }
            Change::Ulp if ty.is_float() => {
                let bits = b.convert(Conversion::Bitcast, value, integer);
                let exponent_mask = b.value(Op::Const(ty.float_bits(f64::INFINITY)), integer);
                let exponent = b.binary(BinaryOp::And, bits, exponent_mask);
                let is_finite = b.compare(Order::Unsigned.ne(), exponent, exponent_mask);
                let step = b.resize(is_finite, integer, false);
                let next = b.binary(BinaryOp::Add, bits, step);
                b.convert(Conversion::Bitcast, next, ty)
            }
            Change::Scale(factor) if ty.is_float() => {
                let factor = b.float(ty, factor);
                b.binary(BinaryOp::FMul, value, factor)
            }
            Change::Add(_) | Change::Negate | Change::Ulp | Change::Scale(_) => value,
        }
    }
}
