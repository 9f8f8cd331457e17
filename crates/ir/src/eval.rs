//! The meaning of the pure numeric operations.

use crate::{BinaryOp, Conversion, Op, Order, OverflowOp, Predicate, Type, UnaryOp};

/// The bits of the result of `op`, given its operands in the order of [`Op::for_each_operand`].
///
/// `None` where that takes a machine: for [`Op::Math`], which is the host's C library, for anything that makes or
/// moves an address, and for effects.
pub fn evaluate(op: &Op, operands: &[(Type, u128)], result: Type) -> Option<u128> {
    let bits = match (op, operands) {
        (&Op::Const(bits), []) => bits,
        (&Op::Unary(op, _), &[(ty, a)]) => unary(op, ty, a),
        (&Op::Binary(op, ..), &[(ty, a), (_, b)]) => binary(op, ty, a, b),
        (&Op::Compare(predicate, ..), &[(ty, a), (_, b)]) => compare(predicate, ty, a, b).into(),
        (&Op::Overflows(op, ..), &[(ty, a), (_, b)]) => overflows(op, ty, a, b).into(),
        (&Op::Convert(conversion, _), &[(ty, a)]) => convert(conversion, ty, a, result)?,
        (Op::Select { .. }, &[(_, 0), _, (_, chosen)] | &[_, (_, chosen), _]) => chosen,
        _ => return None,
    };
    Some(bits & result.mask())
}

/// Computes in the precision of the type, so that nothing is rounded twice.
macro_rules! in_precision {
    ($ty:expr, |$($operand:ident),+| $body:expr) => {
        if $ty == Type::F32 {
            $(let $operand = f32::from_bits($operand as u32);)+
            u128::from($body.to_bits())
        } else {
            $(let $operand = f64::from_bits($operand as u64);)+
            u128::from($body.to_bits())
        }
    };
}

fn sign_bit(ty: Type) -> u128 {
    1 << (ty.bits() - 1)
}

fn unary(op: UnaryOp, ty: Type, a: u128) -> u128 {
    use UnaryOp::*;
    let spare = 128 - ty.bits();
    match op {
        FNeg => a ^ sign_bit(ty),
        FAbs => a & !sign_bit(ty),
        // Hardware quiets a signalling NaN, which Rust's software rounding does not.
        Floor | Ceil | Trunc | RoundEven if ty.float(a).is_nan() => a | 1 << if ty == Type::F32 { 22 } else { 51 },
        Sqrt => in_precision!(ty, |a| a.sqrt()),
        Floor => in_precision!(ty, |a| a.floor()),
        Ceil => in_precision!(ty, |a| a.ceil()),
        Trunc => in_precision!(ty, |a| a.trunc()),
        RoundEven => in_precision!(ty, |a| a.round_ties_even()),
        LeadingZeros => (a.leading_zeros() - spare).into(),
        TrailingZeros => a.trailing_zeros().min(ty.bits()).into(),
        CountOnes => a.count_ones().into(),
        SwapBytes => a.swap_bytes() >> spare,
        ReverseBits => a.reverse_bits() >> spare,
    }
}

fn binary(op: BinaryOp, ty: Type, a: u128, b: u128) -> u128 {
    use BinaryOp::*;
    let shift = || (b % u128::from(ty.bits())) as u32;
    match op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        SDiv | UDiv | SRem | URem if b == 0 => 0,
        SDiv => ty.signed(a).wrapping_div(ty.signed(b)) as u128,
        UDiv => a / b,
        SRem => ty.signed(a).wrapping_rem(ty.signed(b)) as u128,
        URem => a % b,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a << shift(),
        LShr => a >> shift(),
        AShr => (ty.signed(a) >> shift()) as u128,
        FAdd => in_precision!(ty, |a, b| a + b),
        FSub => in_precision!(ty, |a, b| a - b),
        FMul => in_precision!(ty, |a, b| a * b),
        FDiv => in_precision!(ty, |a, b| a / b),
        CopySign => a & !sign_bit(ty) | b & sign_bit(ty),
    }
}

fn compare(predicate: Predicate, ty: Type, a: u128, b: u128) -> bool {
    predicate.holds(match predicate.order {
        Order::Signed => Some(ty.signed(a).cmp(&ty.signed(b))),
        Order::Unsigned => Some(a.cmp(&b)),
        Order::Float => ty.float(a).partial_cmp(&ty.float(b)),
    })
}

fn overflows(op: OverflowOp, ty: Type, a: u128, b: u128) -> bool {
    let fits_signed = |exact: Option<i128>| exact.is_some_and(|exact| ty.signed(exact as u128) == exact);
    let fits_unsigned = |exact: Option<u128>| exact.is_some_and(|exact| exact <= ty.mask());
    !match op {
        OverflowOp::SAdd => fits_signed(ty.signed(a).checked_add(ty.signed(b))),
        OverflowOp::SSub => fits_signed(ty.signed(a).checked_sub(ty.signed(b))),
        OverflowOp::SMul => fits_signed(ty.signed(a).checked_mul(ty.signed(b))),
        OverflowOp::UAdd => fits_unsigned(a.checked_add(b)),
        OverflowOp::USub => fits_unsigned(a.checked_sub(b)),
        OverflowOp::UMul => fits_unsigned(a.checked_mul(b)),
    }
}

fn convert(conversion: Conversion, from: Type, a: u128, to: Type) -> Option<u128> {
    use Conversion::*;
    Some(match conversion {
        Truncate | ZeroExtend | Bitcast => a,
        SignExtend => from.signed(a) as u128,
        FloatResize if from == to => a,
        FloatResize => to.float_bits(from.float(a)),
        FloatToSigned => {
            let greatest = (to.mask() >> 1) as i128;
            (from.float(a) as i128).clamp(!greatest, greatest) as u128
        }
        FloatToUnsigned => (from.float(a) as u128).min(to.mask()),
        SignedToFloat if to == Type::F32 => (from.signed(a) as f32).to_bits().into(),
        SignedToFloat => (from.signed(a) as f64).to_bits().into(),
        UnsignedToFloat if to == Type::F32 => (a as f32).to_bits().into(),
        UnsignedToFloat => (a as f64).to_bits().into(),
        PointerToInt | IntToPointer => return None,
    })
}

#[cfg(test)]
mod tests;
