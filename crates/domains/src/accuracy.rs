//! What is assumed of a maths library. Every bound on an elementary function rests on this.

use ir::MathFn;

/// The error, in ulps of the exact result, that `float` and `double` functions are assumed not to exceed. It is assumed
/// of the user's library, and of the `libm` crate, which computes the bounds. Each figure is at least twice the greatest
/// error that glibc's tests record for rounding to nearest.
///
/// Beyond this, a library is assumed to give the special values of C's Annex F, never to give a result of the wrong
/// sign, to stay in a function's range (`sin` within 1, `acos` within the float nearest to pi), and to keep
/// exponentials and powers on the right side of 1.
///
/// Of the gamma and Bessel functions only a rough range is assumed. C defines all other functions exactly.
pub const LIBM_ULPS: [(u32, &[MathFn]); 3] = {
    use MathFn::*;
    [
        (4, &[Sin, Cos, Tan, Asin, Acos, Atan, Exp, Exp2, Expm1, Log, Log1p, Pow, Hypot]),
        (8, &[Atan2, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Exp10, Log2, Log10, Erf]),
        (16, &[Cbrt, Erfc]),
    ]
};

/// The function's entry in [`LIBM_ULPS`].
pub fn libm_ulps(function: MathFn) -> Option<u32> {
    LIBM_ULPS.iter().find(|(_, functions)| functions.contains(&function)).map(|&(ulps, _)| ulps)
}
