//! A real function of the inputs with its partial derivatives: forward differentiation of enclosures.

use domains::Interval;

use crate::Cell;
use crate::curve::Curve;
use crate::enclosure::Enclosure;

/// A slope holds the derivative almost everywhere on each line along its input. Across a jump it has no bounds.
#[derive(Clone, Debug)]
pub(crate) struct Ideal {
    pub value: Enclosure,
    /// By input. One that is missing is zero, or was not asked for.
    pub slopes: Vec<Option<Enclosure>>,
}

impl Ideal {
    /// A constant that lies in `bounds`.
    pub fn constant(bounds: Interval) -> Ideal {
        Ideal { value: Enclosure::within(bounds), slopes: Vec::new() }
    }

    /// Of unknown slope along the inputs in the mask.
    pub fn rough(value: Enclosure, inputs: u32, cell: &Cell) -> Ideal {
        let count = if cell.with_slopes { cell.sides.len() } else { 0 };
        let slope = |input: usize| (inputs >> input & 1 == 1).then(|| Enclosure::within(Interval::ALL));
        Ideal { value, slopes: (0..count).map(slope).collect() }
    }

    pub fn slope(&self, input: usize) -> Option<&Enclosure> {
        self.slopes.get(input)?.as_ref()
    }

    pub fn slope_bounds(&self, input: usize) -> Interval {
        self.slope(input).map_or(Interval::ZERO, |slope| slope.bounds)
    }

    /// Adds what is known of the slope along each input.
    pub fn narrow_slopes(&mut self, known: impl Fn(usize) -> Interval, cell: &Cell) {
        for (input, slope) in self.slopes.iter_mut().enumerate() {
            if let Some(slope) = slope {
                slope.narrow(known(input));
                *slope = Enclosure::new(slope.polynomial.clone(), slope.bounds, cell.basis);
            }
        }
    }

    fn chained(&self, value: Enclosure, rule: impl Fn(&Enclosure) -> Enclosure) -> Ideal {
        Ideal { value, slopes: self.slopes.iter().map(|slope| slope.as_ref().map(&rule)).collect() }
    }

    /// Each slope is the sum of what the rules make of the two operands' slopes.
    fn combined(
        [a, b]: [&Ideal; 2],
        value: Enclosure,
        of_a: impl Fn(&Enclosure) -> Enclosure,
        of_b: impl Fn(&Enclosure) -> Enclosure,
        cell: &Cell,
    ) -> Ideal {
        let slope = |input: usize| match (a.slope(input).map(&of_a), b.slope(input).map(&of_b)) {
            (Some(a), Some(b)) => Some(a.add(&b, cell.basis)),
            (a, b) => a.or(b),
        };
        Ideal { value, slopes: (0..a.slopes.len().max(b.slopes.len())).map(slope).collect() }
    }

    pub fn negated(&self) -> Ideal {
        self.chained(self.value.negated(), Enclosure::negated)
    }

    pub fn add(&self, other: &Ideal, cell: &Cell) -> Ideal {
        let value = self.value.add(&other.value, cell.basis);
        Ideal::combined([self, other], value, Enclosure::clone, Enclosure::clone, cell)
    }

    pub fn sub(&self, other: &Ideal, cell: &Cell) -> Ideal {
        let value = self.value.add(&other.value.negated(), cell.basis);
        Ideal::combined([self, other], value, Enclosure::clone, Enclosure::negated, cell)
    }

    pub fn mul(&self, other: &Ideal, cell: &Cell) -> Ideal {
        let by = |factor: &Ideal, part: &Enclosure| part.mul(&factor.value, cell.basis);
        Ideal::combined([self, other], by(self, &other.value), |slope| by(other, slope), |slope| by(self, slope), cell)
    }

    pub fn div(&self, other: &Ideal, cell: &Cell) -> Ideal {
        let mut quotient = self.mul(&other.through(Curve::Whole(-1), cell), cell);
        if !other.value.bounds.contains(0.0) {
            quotient.value.narrow(self.value.bounds / other.value.bounds);
        }
        quotient
    }

    pub fn through(&self, curve: Curve, cell: &Cell) -> Ideal {
        let image = curve.image(self.value.bounds).unwrap_or(Interval::ALL);
        let (value, rate) = self.value.through(curve, image, !self.slopes.is_empty(), cell.basis);
        match rate {
            Some(rate) => self.chained(value, |slope| slope.mul(&rate, cell.basis)),
            None => Ideal { value, slopes: Vec::new() },
        }
    }

    pub fn abs(&self, cell: &Cell) -> Ideal {
        let mut value = self.value.clone();
        value.bounds = value.range(cell.basis);
        if value.bounds.lo >= 0.0 {
            self.chained(value, Enclosure::clone)
        } else if value.bounds.hi <= 0.0 {
            self.chained(value.negated(), Enclosure::negated)
        } else {
            let either_way = |slope: &Enclosure| Interval::symmetric(slope.range(cell.basis).magnitude());
            self.chained(value.kinked(cell.basis), |slope| Enclosure::within(either_way(slope)))
        }
    }

    pub fn max(&self, other: &Ideal, cell: &Cell) -> Ideal {
        let twice = self.add(other, cell).add(&self.sub(other, cell).abs(cell), cell);
        let mut greater = twice.mul(&Ideal::constant(Interval::point(0.5)), cell);
        let (a, b) = (self.value.bounds, other.value.bounds);
        greater.value.narrow(Interval { lo: a.lo.max(b.lo), hi: a.hi.max(b.hi) });
        greater.narrow_slopes(|input| self.slope_bounds(input).hull(other.slope_bounds(input)), cell);
        greater
    }
}
