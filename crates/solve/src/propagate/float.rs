//! Propagators for floats. Arithmetic that gives a NaN may give any NaN.

use super::monotone::{self, Cuts};
use super::{Narrowed, evaluate, operand, scale};
use crate::domain::Domain;
use ir::{BinaryOp, Conversion, MathFn, Op, Order, Type, UnaryOp};

pub(super) fn arithmetic(
    op: BinaryOp,
    ty: Type,
    result: &mut Domain,
    a: &mut Domain,
    b: &mut Domain,
    same: bool,
) -> Narrowed {
    let (op, to) = (Op::Binary(op, operand(), operand()), scale(Order::Float, result));
    let apply = |x, y| evaluate(&op, &[(ty, x), (ty, y)], ty);
    if same {
        monotone::unary(Cuts::Float, to, result, a, |x| apply(x, x))
    } else if a.is_full() && b.is_full() && result.is_full() {
        Ok(())
    } else {
        monotone::binary(Cuts::Float, to, result, (a, b), apply)
    }
}

pub(super) fn unary(op: UnaryOp, result: &mut Domain, a: &mut Domain) -> Narrowed {
    let (op, ty) = (Op::Unary(op, operand()), float_type(a));
    monotone::unary(Cuts::Float, scale(Order::Float, result), result, a, |x| evaluate(&op, &[(ty, x)], ty))
}

pub(super) fn convert(
    conversion: Conversion,
    (from, to): (Type, Type),
    result: &mut Domain,
    a: &mut Domain,
) -> Narrowed {
    let order = match conversion {
        Conversion::FloatToSigned => Order::Signed,
        Conversion::FloatToUnsigned => Order::Unsigned,
        _ => Order::Float,
    };
    let (op, cuts) = (Op::Convert(conversion, operand()), if from.is_float() { Cuts::Float } else { Cuts::Integer });
    monotone::unary(cuts, scale(order, result), result, a, |x| evaluate(&op, &[(from, x)], to))
}

/// Whether C leaves a library no choice of the result, NaNs aside.
pub(super) fn is_exact(function: MathFn) -> bool {
    use MathFn::*;
    matches!(function, Fmod | Round | Fdim | Logb | FrexpFraction | Ldexp | Fma)
}

/// Only ranges that hold however a library rounds.
pub(super) fn math(function: MathFn, ty: Type, result: &mut Domain, arguments: &[Domain]) -> Narrowed {
    use MathFn::*;
    // The last part says whether every finite argument gives a number.
    let (low, high, is_total) = match function {
        Sin | Cos | Tanh | Erf => (-1.0, 1.0, true),
        Atan => (-1.6, 1.6, true),
        Asin => (-1.6, 1.6, false),
        Acos => (-0.0, 3.2, false),
        Atan2 => (-3.2, 3.2, true),
        Erfc => (-0.0, 2.0, true),
        Exp | Exp2 | Exp10 | Cosh | Hypot | Fdim => (-0.0, f64::INFINITY, true),
        Expm1 => (-1.0, f64::INFINITY, true),
        Tan | Sinh | Asinh | Cbrt | Round | Fmin | Fmax => (f64::NEG_INFINITY, f64::INFINITY, true),
        _ => return Ok(()),
    };
    let to = scale(Order::Float, result);
    let numbers = to.between((to.rank(ty.float_bits(low)), to.rank(ty.float_bits(high))));
    let is_finite = |argument: &Domain| {
        !to.may_be_nan(argument) && !argument.contains(to.infinity()) && !argument.contains(to.infinity() | to.sign())
    };
    result.keep(&if is_total && arguments.iter().all(is_finite) { numbers } else { numbers.join(&to.nans()) })
}

fn float_type(domain: &Domain) -> Type {
    if domain.width() == 32 { Type::F32 } else { Type::F64 }
}
