//! What every maths library has in common.

use domains::patterns::order::Scale;
use domains::patterns::{Domain, Narrowed};
use ir::{MathFn, Order, Type};

/// Whether C leaves a library no choice of the result, NaNs aside.
pub(super) fn is_exact(function: MathFn) -> bool {
    use MathFn::*;
    matches!(function, Fmod | Round | Fdim | Logb | FrexpFraction | Ldexp | Fma)
}

/// Only ranges that hold however a library rounds.
pub(super) fn keep_range(function: MathFn, ty: Type, result: &mut Domain, arguments: &[Domain]) -> Narrowed {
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
    let to = Scale { order: Order::Float, width: result.width() };
    let numbers = to.between((to.rank(ty.float_bits(low)), to.rank(ty.float_bits(high))));
    let is_finite = |argument: &Domain| {
        !to.may_be_nan(argument) && !argument.contains(to.infinity()) && !argument.contains(to.infinity() | to.sign())
    };
    result.keep(&if is_total && arguments.iter().all(is_finite) { numbers } else { numbers.join(&to.nans()) })
}
