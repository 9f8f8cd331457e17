//! Intervals of reals, rounded outward (Moore, "Interval analysis", 1966).

use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::round::{add_down, add_up, div_down, div_up, mul_down, mul_up, sqrt_bounds};

/// The reals from `lo` to `hi`. It is never empty, and no end is NaN. An infinite end is a missing bound.
///
/// Each operation holds the exact results for all members of its operands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub lo: f64,
    pub hi: f64,
}

impl Interval {
    pub const ALL: Interval = Interval { lo: f64::NEG_INFINITY, hi: f64::INFINITY };
    pub const ZERO: Interval = Interval { lo: 0.0, hi: 0.0 };
    pub const ONE: Interval = Interval { lo: 1.0, hi: 1.0 };

    /// An end that is NaN is missing. `lo` is at most `hi`.
    #[inline]
    pub fn new(lo: f64, hi: f64) -> Interval {
        let lo = if lo.is_nan() { f64::NEG_INFINITY } else { lo.min(f64::MAX) };
        let hi = if hi.is_nan() { f64::INFINITY } else { hi.max(f64::MIN) };
        debug_assert!(lo <= hi, "the interval from {lo} to {hi} is empty");
        Interval { lo, hi }
    }

    #[inline]
    pub fn point(x: f64) -> Interval {
        Interval::new(x, x)
    }

    /// From `-radius` to `radius`.
    pub fn symmetric(radius: f64) -> Interval {
        Interval::new(-radius, radius)
    }

    /// Around an integer, which a double may not hold exactly.
    pub fn integer(n: i128) -> Interval {
        let size = Interval::natural(n.unsigned_abs());
        if n < 0 { -size } else { size }
    }

    pub fn natural(n: u128) -> Interval {
        if n < 1 << f64::MANTISSA_DIGITS {
            return Interval::point(n as i64 as f64);
        }
        let dropped = n.ilog2() + 1 - f64::MANTISSA_DIGITS;
        let kept = n >> dropped << dropped;
        let lo = kept as f64;
        Interval { lo, hi: if kept == n { lo } else { lo.next_up() } }
    }

    pub fn contains(self, x: f64) -> bool {
        self.lo <= x && x <= self.hi
    }

    pub fn is_bounded(self) -> bool {
        self.lo.is_finite() && self.hi.is_finite()
    }

    pub fn as_point(self) -> Option<f64> {
        (self.lo == self.hi).then_some(self.lo)
    }

    /// The greatest absolute value.
    pub fn magnitude(self) -> f64 {
        self.lo.abs().max(self.hi.abs())
    }

    /// A finite member, near the middle if there is one.
    pub fn middle(self) -> f64 {
        self.lo.max(f64::MIN).midpoint(self.hi.min(f64::MAX))
    }

    /// The greatest distance of a member from [`Interval::middle`], rounded up.
    pub fn radius(self) -> f64 {
        (self - Interval::point(self.middle())).magnitude()
    }

    pub fn hull(self, other: Interval) -> Interval {
        Interval { lo: self.lo.min(other.lo), hi: self.hi.max(other.hi) }
    }

    pub fn intersect(self, other: Interval) -> Option<Interval> {
        let (lo, hi) = (self.lo.max(other.lo), self.hi.min(other.hi));
        (lo <= hi).then_some(Interval { lo, hi })
    }

    pub fn abs(self) -> Interval {
        Interval { lo: self.lo.max(-self.hi).max(0.0), hi: self.magnitude() }
    }

    pub fn square(self) -> Interval {
        let size = self.abs();
        Interval { lo: mul_down(size.lo, size.lo), hi: mul_up(size.hi, size.hi) }
    }

    /// Of the members that are not negative, if there are any.
    pub fn sqrt(self) -> Option<Interval> {
        (self.hi >= 0.0).then(|| Interval { lo: sqrt_bounds(self.lo.max(0.0)).0, hi: sqrt_bounds(self.hi).1 })
    }

    pub fn powi(self, exponent: i32) -> Interval {
        let power_of = |end: f64| {
            let (mut power, mut square, mut rest) = (Interval::ONE, Interval::point(end), exponent.unsigned_abs());
            while rest != 0 {
                power = if rest % 2 == 1 { power * square } else { power };
                (square, rest) = (square.square(), rest / 2);
            }
            power
        };
        let base = if exponent % 2 == 0 { self.abs() } else { self };
        let power = Interval { lo: power_of(base.lo).lo, hi: power_of(base.hi).hi };
        if exponent < 0 { Interval::ONE / power } else { power }
    }
}

impl Neg for Interval {
    type Output = Interval;

    #[inline]
    fn neg(self) -> Interval {
        Interval { lo: 0.0 - self.hi, hi: 0.0 - self.lo }
    }
}

impl Add for Interval {
    type Output = Interval;

    #[inline]
    fn add(self, other: Interval) -> Interval {
        Interval { lo: add_down(self.lo, other.lo), hi: add_up(self.hi, other.hi) }
    }
}

impl Sub for Interval {
    type Output = Interval;

    #[inline]
    fn sub(self, other: Interval) -> Interval {
        Interval { lo: add_down(self.lo, -other.hi), hi: add_up(self.hi, -other.lo) }
    }
}

impl Mul for Interval {
    type Output = Interval;

    fn mul(self, other: Interval) -> Interval {
        let (a, b) = (self, other);
        if b.lo >= 0.0 {
            let (for_lo, for_hi) = (if a.lo < 0.0 { b.hi } else { b.lo }, if a.hi < 0.0 { b.lo } else { b.hi });
            Interval { lo: mul_down(a.lo, for_lo), hi: mul_up(a.hi, for_hi) }
        } else if b.hi <= 0.0 {
            -a * -b
        } else {
            let lo = mul_down(a.lo, b.hi).min(mul_down(a.hi, b.lo));
            Interval { lo, hi: mul_up(a.lo, b.lo).max(mul_up(a.hi, b.hi)) }
        }
    }
}

/// By the members that are not zero. If zero is the only one, the result is all reals.
impl Div for Interval {
    type Output = Interval;

    fn div(self, other: Interval) -> Interval {
        let (a, b) = (self, other);
        if b.lo >= 0.0 && b.hi > 0.0 {
            let least = b.lo.abs();
            let (for_lo, for_hi) = (if a.lo < 0.0 { least } else { b.hi }, if a.hi < 0.0 { b.hi } else { least });
            Interval::new(div_down(a.lo, for_lo), div_up(a.hi, for_hi))
        } else if b.hi <= 0.0 && b.lo < 0.0 {
            -a / -b
        } else {
            Interval::ALL
        }
    }
}

#[cfg(test)]
mod tests;
