//! What holds constraints over mathematical integers.

use domains::{Lattice, Thresholds};

use crate::linear::{Dim, INFINITE, Linear, negated};

/// A least and a greatest value. [`INFINITE`] and its negation stand for none.
pub type Span = (i128, i128);

pub const UNBOUNDED: Span = (-INFINITE, INFINITE);

/// A set of integer points. A dimension is tracked from its first limit until it is forgotten, and lattice operations
/// keep those that both sides track.
pub trait Store: Lattice + Default {
    fn dims(&self) -> Vec<Dim>;

    fn limits(&self, dim: Dim) -> Option<Span>;

    fn limit(&mut self, dim: Dim, span: Span);

    fn span(&self, terms: &[(Dim, i128)]) -> Span;

    /// Keeps the points where the form is at most 0. The constraint is noted even if others imply it, since it may
    /// outlive them.
    fn constrain(&mut self, form: &Linear);

    /// Gives new dimensions the values of forms over the old ones.
    fn assign(&mut self, assignments: &[(Dim, Linear)]);

    /// Dimensions without which something would be lost about those that are kept.
    fn companions(&self, keep: &dyn Fn(Dim) -> bool) -> Vec<Dim>;

    fn retain(&mut self, keep: &dyn Fn(Dim) -> bool);

    /// Pending dimensions become current ones, which are not tracked so far.
    fn settle(&mut self);

    /// Forms that are at most 0, and together describe the set.
    fn constraints(&self) -> Vec<Linear>;

    /// By the limits of each dimension alone.
    fn rough_span(&self, terms: &[(Dim, i128)]) -> Span {
        let upper = |terms: &[(Dim, i128)]| {
            terms.iter().fold(0, |sum, &(dim, coefficient)| {
                let (low, high) = self.limits(dim).unwrap_or(UNBOUNDED);
                sum.add_up(coefficient.abs().mul_up(if coefficient > 0 { high } else { -low }))
            })
        };
        (-upper(&negated(terms)), upper(terms))
    }
}

/// A number that bounds others from above, so arithmetic rounds upward, and never gives minus infinity.
pub trait Bound: Copy + PartialOrd + std::fmt::Debug + std::ops::Neg<Output = Self> {
    const ZERO: Self;
    const ONE: Self;
    const NONE: Self;

    fn add_up(self, other: Self) -> Self;

    /// `self` is finite and not negative.
    fn mul_up(self, other: Self) -> Self;

    /// Bounds `x` where `self` bounds `divisor * x`. The divisor is finite and positive.
    fn over(self, divisor: Self) -> Self;

    fn threshold(self, thresholds: &Thresholds) -> Self;

    fn least(self, other: Self) -> Self {
        if other < self { other } else { self }
    }

    fn greatest(self, other: Self) -> Self {
        if other > self { other } else { self }
    }

    /// Where a relation's bound goes when it has grown to `self`, after so many widenings.
    fn widened(self, widenings: u8, thresholds: &Thresholds) -> Self {
        const ROUNDS_WITH_THRESHOLDS: u8 = 4;
        let order = [-Self::ONE, Self::ZERO, Self::ONE].into_iter().find(|&step| self <= step);
        order.unwrap_or(if widenings < ROUNDS_WITH_THRESHOLDS { self.threshold(thresholds) } else { Self::NONE })
    }
}

impl Bound for i128 {
    const ZERO: i128 = 0;
    const ONE: i128 = 1;
    const NONE: i128 = INFINITE;

    fn add_up(self, other: i128) -> i128 {
        if self.max(other) == INFINITE { INFINITE } else { self.saturating_add(other).max(1 - INFINITE) }
    }

    fn mul_up(self, other: i128) -> i128 {
        if other == INFINITE && self != 0 { INFINITE } else { self.saturating_mul(other).max(1 - INFINITE) }
    }

    fn over(self, divisor: i128) -> i128 {
        if self == INFINITE || divisor == 1 { self } else { self.div_euclid(divisor) }
    }

    fn threshold(self, thresholds: &Thresholds) -> i128 {
        Some(thresholds.above(self as f64) as i128).filter(|&bound| bound >= self).unwrap_or(INFINITE)
    }
}

impl Bound for f64 {
    const ZERO: f64 = 0.0;
    const ONE: f64 = 1.0;
    const NONE: f64 = f64::INFINITY;

    fn add_up(self, other: f64) -> f64 {
        if self.max(other) == Self::NONE { Self::NONE } else { domains::round::add_up(self, other).max(f64::MIN) }
    }

    fn mul_up(self, other: f64) -> f64 {
        if self == 1.0 { other } else { domains::round::mul_up(self, other).max(f64::MIN) }
    }

    fn over(self, divisor: f64) -> f64 {
        if divisor == 1.0 { self } else { domains::round::div_up(self, divisor).max(f64::MIN) }
    }

    fn threshold(self, thresholds: &Thresholds) -> f64 {
        thresholds.above(self)
    }
}
