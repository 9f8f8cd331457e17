//! Enclosures of the real elementary functions: values at ends and corners, widened by [`crate::LIBM_ULPS`].

use std::f64::consts::{FRAC_PI_2, PI};

use ir::{MathFn, Type};

use crate::round::{add_down, add_up, mul_up};
use crate::{Interval, libm_ulps};

const INFINITY: f64 = f64::INFINITY;
const NOT_NEGATIVE: Interval = Interval { lo: 0.0, hi: INFINITY };
const NOT_POSITIVE: Interval = Interval { lo: -INFINITY, hi: 0.0 };
const UNIT: Interval = Interval { lo: -1.0, hi: 1.0 };

impl Interval {
    pub const PI: Interval = Interval { lo: PI, hi: PI.next_up() };

    /// Holds the exact values of the real function, at those members where it is defined. `None` only if there are
    /// none. A pole is a missing end, and a function that has no enclosure here gives all reals.
    pub fn apply(function: MathFn, arguments: &[Interval]) -> Option<Interval> {
        use MathFn::*;
        Some(match (function, arguments) {
            (Fmin, &[a, b]) => Interval { lo: a.lo.min(b.lo), hi: a.hi.min(b.hi) },
            (Fmax, &[a, b]) => Interval { lo: a.lo.max(b.lo), hi: a.hi.max(b.hi) },
            (Fdim, &[a, b]) => (a - b).intersect(NOT_NEGATIVE).unwrap_or(Interval::ZERO),
            (Fma, &[a, b, c]) => a * b + c,
            (Hypot, &[a, b]) => corners(Hypot, libm::hypot, a.abs(), b.abs()),
            (Atan2, &[y, x]) => angle(y, x),
            (Pow, &[base, exponent]) => power(base, exponent)?,
            (_, &[x]) if let Some(compute) = routine(function) => {
                unary(function, compute, x.intersect(domain(function))?)
            }
            _ => Interval::ALL,
        })
    }
}

fn routine(function: MathFn) -> Option<fn(f64) -> f64> {
    use MathFn::*;
    Some(match function {
        Sin => libm::sin,
        Cos => libm::cos,
        Tan => libm::tan,
        Asin => libm::asin,
        Acos => libm::acos,
        Atan => libm::atan,
        Sinh => libm::sinh,
        Cosh => libm::cosh,
        Tanh => libm::tanh,
        Asinh => libm::asinh,
        Acosh => libm::acosh,
        Atanh => libm::atanh,
        Exp => libm::exp,
        Exp2 => libm::exp2,
        Exp10 => libm::exp10,
        Expm1 => libm::expm1,
        Log => libm::log,
        Log2 => libm::log2,
        Log10 => libm::log10,
        Log1p => libm::log1p,
        Cbrt => libm::cbrt,
        Erf => libm::erf,
        Erfc => libm::erfc,
        _ => return None,
    })
}

/// Where a function of one argument has a value or a pole.
pub(crate) fn domain(function: MathFn) -> Interval {
    use MathFn::*;
    match function {
        Asin | Acos | Atanh => UNIT,
        Acosh => Interval::new(1.0, INFINITY),
        Log | Log2 | Log10 => NOT_NEGATIVE,
        Log1p => Interval::new(-1.0, INFINITY),
        _ => Interval::ALL,
    }
}

fn unary(function: MathFn, compute: fn(f64) -> f64, x: Interval) -> Interval {
    let x = if function == MathFn::Cosh { x.abs() } else { x };
    let at = |end: f64| around(function, compute(end), [Interval::point(end); 2]);
    if x.as_point().is_some() {
        return at(x.lo);
    }
    let ends = || at(x.lo).hull(at(x.hi));
    // Counted in half turns from a maximum, or from a pole, the next ones lie at the integers.
    let turns = match function {
        MathFn::Cos => x / Interval::PI,
        MathFn::Sin | MathFn::Tan => x / Interval::PI - Interval::point(0.5),
        _ => return ends(),
    };
    let (first, last) = (turns.lo.ceil(), turns.hi.floor());
    match function {
        _ if first > last => ends(),
        MathFn::Tan => Interval::ALL,
        _ if first < last => UNIT,
        _ => ends().hull(Interval::point(if first % 2.0 == 0.0 { 1.0 } else { -1.0 })),
    }
}

/// For a function whose extremes over the box lie at its corners.
pub(crate) fn corners(function: MathFn, compute: fn(f64, f64) -> f64, a: Interval, b: Interval) -> Interval {
    let at = |x: f64, y: f64| around(function, compute(x, y), [Interval::point(x), Interval::point(y)]);
    at(a.lo, b.lo).hull(at(a.lo, b.hi)).hull(at(a.hi, b.lo)).hull(at(a.hi, b.hi))
}

/// The size of the angle of points in one quadrant, given by the sizes of their coordinates.
pub(crate) fn quadrant(y: Interval, x: Interval, is_left: bool) -> Interval {
    let compute: fn(f64, f64) -> f64 =
        if is_left { |y, x| libm::atan2(y.abs(), -x.abs()) } else { |y, x| libm::atan2(y.abs(), x.abs()) };
    corners(MathFn::Atan2, compute, y, x)
}

fn angle(y: Interval, x: Interval) -> Interval {
    let sizes = |of: Interval| {
        let negative = of.intersect(NOT_POSITIVE).filter(|_| of.lo < 0.0);
        [of.intersect(NOT_NEGATIVE).map(|part| (part, false)), negative.map(|part| (-part, true))].into_iter().flatten()
    };
    let parts = sizes(y).flat_map(|(y, is_below)| {
        sizes(x).map(move |(x, is_left)| if is_below { -quadrant(y, x, is_left) } else { quadrant(y, x, is_left) })
    });
    parts.reduce(Interval::hull).unwrap_or(Interval::ALL)
}

/// Of a base that is not negative.
pub(crate) fn power_of_size(base: Interval, exponent: Interval) -> Interval {
    corners(MathFn::Pow, |x, y| libm::pow(x.abs(), y), base, exponent)
}

fn power(base: Interval, exponent: Interval) -> Option<Interval> {
    let of_positive = base.intersect(NOT_NEGATIVE).map(|base| power_of_size(base, exponent));
    let (first, last) = (exponent.lo.ceil(), exponent.hi.floor());
    let of_negative = base.intersect(NOT_POSITIVE).filter(|_| base.lo < 0.0 && first <= last).map(|base| {
        let size = power_of_size(-base, Interval::new(first, last));
        match first % 2.0 {
            _ if first < last => size.hull(-size),
            0.0 => size,
            _ => -size,
        }
    });
    of_positive.into_iter().chain(of_negative).reduce(Interval::hull)
}

/// Around the exact value, given the computed one.
fn around(function: MathFn, computed: f64, arguments: [Interval; 2]) -> Interval {
    let limits = limits(function, arguments);
    // Only multiples of pi are rounded, and they are rounded towards zero.
    let outward = |end: f64| if end.abs() == PI || end.abs() == FRAC_PI_2 { end * (1.0 + f64::EPSILON) } else { end };
    let limits = Interval { lo: outward(limits.lo), hi: outward(limits.hi) };
    // A result that underflows to zero keeps its sign.
    let size = Interval::point(computed.abs());
    let size = if computed.is_nan() { Interval::ALL } else { with_error(function, Type::F64, size) };
    (if computed.is_sign_negative() { -size } else { size }).intersect(limits).unwrap_or(limits)
}

/// Widens by the assumed error in the given precision, but not across zero. One ulp more makes it hold both from the
/// exact value to the computed one and back.
pub(crate) fn with_error(function: MathFn, ty: Type, values: Interval) -> Interval {
    let Some(ulps) = libm_ulps(function).map(|ulps| f64::from(ulps + 1)) else { return Interval::ALL };
    let epsilon = if ty == Type::F32 { f32::EPSILON.into() } else { f64::EPSILON };
    let error = |end: f64| mul_up(ulps, mul_up(end.abs(), epsilon).max(ty.float(1)));
    let (lo, hi) = (add_down(values.lo, -error(values.lo)), add_up(values.hi, error(values.hi)));
    Interval { lo: if values.lo >= 0.0 { lo.max(0.0) } else { lo }, hi: if values.hi < 0.0 { hi.min(0.0) } else { hi } }
}

/// What neither the function nor a library leaves for these arguments, with ends rounded to nearest. The arguments of
/// `Pow` and `Atan2` are sizes, but for the exponent.
pub(crate) fn limits(function: MathFn, [x, y]: [Interval; 2]) -> Interval {
    use MathFn::*;
    // For a function that rises from `lo` to `hi`, and has the value `at` where `side` is zero.
    let through = |side: Interval, lo: f64, at: f64, hi: f64| Interval {
        lo: if side.lo >= 0.0 { at } else { lo },
        hi: if side.hi <= 0.0 { at } else { hi },
    };
    let odd = |bound: f64| through(x, -bound, 0.0, bound);
    match function {
        Sin if x.magnitude() <= PI => odd(1.0),
        Tan if x.magnitude() <= FRAC_PI_2 => odd(INFINITY),
        Cos | Cosh if x == Interval::ZERO => Interval::ONE,
        Sin | Cos => UNIT,
        Tanh | Erf => odd(1.0),
        Asin | Atan => odd(FRAC_PI_2),
        Sinh | Asinh | Atanh | Cbrt | Log1p => odd(INFINITY),
        Expm1 => through(x, -1.0, 0.0, INFINITY),
        Exp | Exp2 | Exp10 => through(x, 0.0, 1.0, INFINITY),
        Pow => through((x - Interval::ONE) * y, 0.0, 1.0, INFINITY),
        Log | Log2 | Log10 => through(x - Interval::ONE, -INFINITY, 0.0, INFINITY),
        Acos | Atan2 => Interval::new(0.0, PI),
        Cosh => Interval::new(1.0, INFINITY),
        Erfc => Interval::new(0.0, 2.0),
        Acosh | Hypot => NOT_NEGATIVE,
        _ => Interval::ALL,
    }
}
