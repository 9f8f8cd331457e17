//! A real function, held by a polynomial and by plain bounds at once. Each improves the other.

use domains::Interval;

use crate::basis::Basis;
use crate::curve::Curve;
use crate::polynomial::Polynomial;
use crate::upward::{plus, times};

#[derive(Clone, Debug)]
pub(crate) struct Enclosure {
    pub polynomial: Polynomial,
    pub bounds: Interval,
}

/// The common part of two bounds on the same thing. They have none only if there is nothing to bound.
pub(crate) fn met(a: Interval, b: Interval) -> Interval {
    a.intersect(b).unwrap_or(a)
}

impl Enclosure {
    pub fn new(polynomial: Polynomial, bounds: Interval, basis: &Basis) -> Enclosure {
        let bounds = met(bounds, polynomial.rough_range(basis));
        if 2.0 * polynomial.remainder > bounds.hi - bounds.lo {
            return Enclosure::within(bounds);
        }
        Enclosure { polynomial, bounds }
    }

    pub fn within(bounds: Interval) -> Enclosure {
        Enclosure { polynomial: Polynomial::within(bounds), bounds }
    }

    pub fn range(&self, basis: &Basis) -> Interval {
        met(self.bounds, self.polynomial.range(basis))
    }

    pub fn narrow(&mut self, bounds: Interval) {
        self.bounds = met(self.bounds, bounds);
    }

    pub fn negated(&self) -> Enclosure {
        Enclosure { polynomial: self.polynomial.negated(), bounds: -self.bounds }
    }

    pub fn add(&self, other: &Enclosure, basis: &Basis) -> Enclosure {
        Enclosure::new(self.polynomial.add(&other.polynomial), self.bounds + other.bounds, basis)
    }

    pub fn mul(&self, other: &Enclosure, basis: &Basis) -> Enclosure {
        Enclosure::new(self.polynomial.mul(&other.polynomial, basis), self.bounds * other.bounds, basis)
    }

    /// For a function of both signs: the chord, and a band down to the kink.
    pub fn kinked(&self, basis: &Basis) -> Enclosure {
        let Interval { lo, hi } = self.bounds;
        let tilt = (hi + lo) / (hi - lo);
        if !(-1.0..=1.0).contains(&tilt) {
            return Enclosure::within(self.bounds.abs());
        }
        let above = |end: f64| (Interval::point(end.abs()) - Interval::point(tilt) * Interval::point(end)).hi;
        let band = Polynomial::within(Interval::new(0.0, above(lo).max(above(hi))));
        Enclosure::new(self.polynomial.scaled(tilt).plus(&band), self.bounds.abs(), basis)
    }

    /// The curve of this function, and on request the curve's derivative of it. The curve's values lie in `image`.
    pub fn through(
        &self,
        curve: Curve,
        image: Interval,
        with_slope: bool,
        basis: &Basis,
    ) -> (Enclosure, Option<Enclosure>) {
        let bounds = self.bounds;
        let is_flat = self.polynomial.coefficients.len() == 1 || !bounds.is_bounded();
        let order = if is_flat { 0 } else { basis.order };
        let centre = self.polynomial.coefficients[0].clamp(bounds.lo, bounds.hi);
        let unit = curve.unit(centre);
        let count = order + 2 + usize::from(with_slope);
        let plain = |slope: Interval| (Enclosure::within(image), with_slope.then(|| Enclosure::within(slope)));
        let Some(anywhere) = curve.expansion(bounds, unit, count) else { return plain(Interval::ALL) };
        let per_unit = Interval::point(1.0 / unit);
        let slope = anywhere[1] * per_unit;
        let at_centre = if is_flat { None } else { curve.expansion(Interval::point(centre), unit, count - 1) };
        let Some(at_centre) = at_centre else { return plain(slope) };

        let step = self.polynomial.clone().plus(&Polynomial::constant(-centre)).scaled(1.0 / unit);
        let step_to = |x: Interval| (x - Interval::point(centre)) * per_unit;
        let reach = step_to(bounds).magnitude();
        // `next` holds the first coefficient left out, wherever it is taken, and `exact` gives the true value.
        let sum = |terms: &[Interval], next: Interval, exact: &dyn Fn(f64) -> Option<Interval>| {
            let mut remainder = terms.iter().fold(next.magnitude(), |size, _| times(size, reach));
            // Where that derivative keeps its sign, the remainder grows from the centre to both ends.
            if remainder > 1e-14 * terms[0].magnitude() && (next.lo >= 0.0 || next.hi <= 0.0) {
                let miss = |end: f64| {
                    let step = step_to(Interval::point(end));
                    let sum = terms.iter().rev().fold(Interval::ZERO, |sum, &term| sum * step + term);
                    exact(end).map_or(f64::INFINITY, |exact| (exact - sum).magnitude())
                };
                remainder = remainder.min(miss(bounds.lo).max(miss(bounds.hi)));
            }
            if remainder == f64::INFINITY {
                return Polynomial::within(Interval::ALL);
            }
            let horner = |sum: Polynomial, &term: &Interval| sum.mul(&step, basis).plus(&Polynomial::within(term));
            let mut sum = terms.iter().rev().fold(Polynomial::constant(0.0), horner);
            sum.remainder = plus(sum.remainder, remainder);
            sum
        };
        let value = sum(&at_centre[..=order], anywhere[order + 1], &|end| curve.image(Interval::point(end)));
        let slope = with_slope.then(|| {
            let derived = |terms: &[Interval], power: usize| terms[power] * Interval::point(power as f64);
            let terms: Vec<Interval> = (1..=order + 1).map(|power| derived(&at_centre, power)).collect();
            let exact = |end: f64| Some(curve.expansion(Interval::point(end), unit, 2)?[1]);
            Enclosure::new(sum(&terms, derived(&anywhere, order + 2), &exact).scaled(1.0 / unit), slope, basis)
        });
        (Enclosure::new(value, image, basis), slope)
    }
}
