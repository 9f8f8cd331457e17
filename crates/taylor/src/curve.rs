//! Real functions of one argument and their Taylor coefficients, by recurrences (Moore, "Interval analysis", 1966).

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10};

use domains::Interval;
use ir::MathFn;
use smallvec::{SmallVec, smallvec};

use crate::upward::binade;

type Terms = SmallVec<[Interval; 16]>;

const ONE: Interval = Interval::ONE;

/// Outside its domain a curve goes on level, and at a pole it has some value of its image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Curve {
    Library(MathFn),
    Sqrt,
    Whole(i32),
    /// A power that is no integer.
    Power(f64),
}

impl Curve {
    /// `None` if no member is in the domain.
    pub fn image(self, x: Interval) -> Option<Interval> {
        match self {
            Curve::Library(function) => Interval::apply(function, &[x]),
            Curve::Sqrt => x.sqrt(),
            Curve::Whole(-1) => Some(ONE / x),
            Curve::Whole(exponent) => Some(x.powi(exponent)),
            Curve::Power(exponent) => Interval::apply(MathFn::Pow, &[x, Interval::point(exponent)]),
        }
    }

    /// A power of two in which to measure steps from `x`, so that the coefficients do not overflow.
    pub fn unit(self, x: f64) -> f64 {
        use MathFn::*;
        let size = binade(x).clamp(f64::MIN_POSITIVE, 1.0 / f64::MIN_POSITIVE);
        match self {
            Curve::Sqrt | Curve::Power(_) | Curve::Whole(..0) | Curve::Library(Log | Log2 | Log10 | Cbrt) => size,
            Curve::Library(Log1p | Atan | Asinh | Acosh) => size.max(1.0),
            _ => 1.0,
        }
    }

    /// The first `count` coefficients, at least two, about every member of `x`, for steps in the curve's [`Curve::unit`].
    /// `None` unless the curve is smooth inside `x` and continuous at its ends.
    pub fn expansion(self, x: Interval, unit: f64, count: usize) -> Option<Terms> {
        use MathFn::*;
        let unit = Interval::point(unit);
        let function = match self {
            Curve::Whole(exponent @ 0..) => return Some(binomial(x, exponent, count)),
            Curve::Whole(exponent) if !x.contains(0.0) => return self.power(x, whole(exponent), unit, count),
            Curve::Sqrt if x.lo >= 0.0 => return self.power(x, Interval::point(0.5), unit, count),
            Curve::Power(exponent) if x.lo > 0.0 || x.lo == 0.0 && exponent > 0.0 => {
                return self.power(x, Interval::point(exponent), unit, count);
            }
            Curve::Library(Cbrt) if x.lo >= 0.0 || x.hi < 0.0 => return self.power(x, ONE / whole(3), unit, count),
            Curve::Library(function) => function,
            _ => return None,
        };
        let of = |function: MathFn| Interval::apply(function, &[x]);
        let value = of(function)?;
        let cycle = |derivatives: &[Interval], rate: Interval| {
            let mut weight = ONE;
            let term = |power: usize| {
                weight = weight * rate / whole(power as i32);
                derivatives[power % derivatives.len()] * weight
            };
            std::iter::once(value).chain((1..count).map(term)).collect()
        };
        let logarithm = |x: Interval, factor: Interval| {
            let ratio = unit / x;
            let term = |power: i32| ratio.powi(power) * factor / whole(if power % 2 == 0 { -power } else { power });
            (x.lo > 0.0).then(|| std::iter::once(value).chain((1..count as i32).map(term)).collect())
        };
        // The derivative is `sign` times the reciprocal, or its root, of a quadratic that starts at `base`.
        let arc = |sign: i32, base: Interval, bend: i32, is_root: bool| {
            let first = whole(sign) / if is_root { base.sqrt()? } else { base };
            let exponent = Interval::point(if is_root { -0.5 } else { -1.0 });
            let (linear, square) = (whole(2 * bend) * x * unit / base, whole(bend) * unit * unit / base);
            Some(integral(value, first * unit, count, |k, last, before| {
                (exponent - whole(k - 1)) * linear * last + (exponent + exponent - whole(k - 2)) * square * before
            }))
        };
        let inside = || (ONE - x.square()).intersect((ONE - x) * (ONE + x));
        match function {
            Exp => Some(cycle(&[value], ONE)),
            Expm1 => Some(cycle(&[of(Exp)?], ONE)),
            Exp2 => Some(cycle(&[value], around(LN_2))),
            Exp10 => Some(cycle(&[value], around(LN_10))),
            Sin => of(Cos).map(|cos| cycle(&[value, cos, -value, -cos], ONE)),
            Cos => of(Sin).map(|sin| cycle(&[value, -sin, -value, sin], ONE)),
            Sinh => Some(cycle(&[value, of(Cosh)?], ONE)),
            Cosh => Some(cycle(&[value, of(Sinh)?], ONE)),
            Log => logarithm(x, ONE),
            Log2 => logarithm(x, ONE / around(LN_2)),
            Log10 => logarithm(x, ONE / around(LN_10)),
            Log1p => logarithm(x + ONE, ONE),
            Tan if value.is_bounded() => Some(tangent(value, ONE + value.square(), ONE, count)),
            Tanh => Some(tangent(value, ONE / of(Cosh)?.square(), -ONE, count)),
            Atan => arc(1, ONE + x.square(), 1, false),
            Asinh => arc(1, ONE + x.square(), 1, true),
            Asin if x.magnitude() <= 1.0 => arc(1, inside()?, -1, true),
            Acos if x.magnitude() <= 1.0 => arc(-1, inside()?, -1, true),
            Atanh if x.magnitude() < 1.0 => arc(1, inside()?, -1, false),
            Acosh if x.lo >= 1.0 => arc(1, (x - ONE) * (x + ONE), 1, true),
            Erf | Erfc => {
                let bell = around(FRAC_2_SQRT_PI) * Interval::apply(Exp, &[-x.square()])?;
                let first = if function == Erf { bell } else { -bell };
                Some(integral(value, first, count, |_, last, before| whole(-2) * (x * last + before)))
            }
            _ => None,
        }
    }

    /// On one side of zero every derivative of a power is monotonic, so the ends decide.
    fn power(self, x: Interval, exponent: Interval, unit: Interval, count: usize) -> Option<Terms> {
        let at = |end: f64| {
            let size = if end.is_finite() { Interval::point(end) } else { x };
            let mut terms: Terms = smallvec![self.image(size)?];
            let (ratio, mut factor) = (unit / size, ONE);
            for power in 1..count {
                let growth = (exponent - whole(power as i32 - 1)) / whole(power as i32);
                factor = factor * growth;
                terms.push(match end {
                    0.0 if exponent.lo > power as f64 => Interval::ZERO,
                    0.0 => factor * Interval::new(f64::MAX, f64::INFINITY),
                    _ => terms[power - 1] * ratio * growth,
                });
            }
            Some(terms)
        };
        let low = at(x.lo)?;
        if x.lo == x.hi {
            return Some(low);
        }
        Some(low.iter().zip(at(x.hi)?).map(|(low, high)| low.hull(high)).collect())
    }
}

fn binomial(x: Interval, exponent: i32, count: usize) -> Terms {
    let mut ways = ONE;
    let term = |power: i32| {
        let term = if power > exponent { Interval::ZERO } else { ways * x.powi(exponent - power) };
        ways = ways * whole(exponent - power) / whole(power + 1);
        term
    };
    (0..count as i32).map(term).collect()
}

/// From a derivative's first coefficient. `next` gives k times its k-th from the two before.
fn integral(
    value: Interval,
    first: Interval,
    count: usize,
    next: impl Fn(i32, Interval, Interval) -> Interval,
) -> Terms {
    let mut terms: Terms = smallvec![value, first];
    let (mut last, mut before) = (first, Interval::ZERO);
    for k in 1..count as i32 - 1 {
        (last, before) = (next(k, last, before) / whole(k), last);
        terms.push(last / whole(k + 1));
    }
    terms
}

/// Of a function whose derivative is 1 plus `sign` times its square.
fn tangent(value: Interval, slope: Interval, sign: Interval, count: usize) -> Terms {
    let mut terms: Terms = smallvec![value, slope];
    for k in 1..count - 1 {
        let square = (0..=k).fold(Interval::ZERO, |sum, j| sum + terms[j] * terms[k - j]);
        terms.push(sign * square / whole(k as i32 + 1));
    }
    terms
}

fn whole(n: i32) -> Interval {
    Interval::point(n.into())
}

fn around(nearest: f64) -> Interval {
    Interval::new(nearest.next_down(), nearest.next_up())
}
