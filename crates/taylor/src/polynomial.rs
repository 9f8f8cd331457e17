//! Polynomials with a remainder, in variables from -1 to 1 (Makino and Berz, "Taylor models and other validated
//! functional inclusion methods", 2003). The round-off of the coefficients goes into the remainder.

use domains::Interval;
use smallvec::{SmallVec, smallvec};

use crate::basis::{Basis, MAX_ORDER};
use crate::upward::{LEAST, ROUND_OFF, binade, inflated, plus, times};

pub(crate) type Coefficients = SmallVec<[f64; 10]>;

/// Above this size, the slack in a bound on round-off also covers the products that underflow.
const CLEAR_OF_UNDERFLOW: f64 = 1e-270;

/// The functions that are everywhere within `remainder` of the polynomial.
#[derive(Clone, Debug)]
pub(crate) struct Polynomial {
    /// Of the first terms of the basis. They are finite, and there is at least one.
    pub coefficients: Coefficients,
    pub remainder: f64,
}

impl Polynomial {
    pub fn constant(value: f64) -> Polynomial {
        Polynomial { coefficients: smallvec![value], remainder: 0.0 }
    }

    pub fn within(bounds: Interval) -> Polynomial {
        match bounds.as_point() {
            Some(value) => Polynomial::constant(value),
            None if bounds.is_bounded() => {
                Polynomial { coefficients: smallvec![bounds.middle()], remainder: bounds.radius() }
            }
            None => Polynomial { coefficients: smallvec![0.0], remainder: f64::INFINITY },
        }
    }

    /// A coefficient that has overflowed must have left the remainder infinite or NaN.
    fn checked(coefficients: Coefficients, remainder: f64) -> Polynomial {
        if remainder < f64::INFINITY {
            Polynomial { coefficients, remainder }
        } else {
            Polynomial::within(Interval::ALL)
        }
    }

    pub fn negated(&self) -> Polynomial {
        let mut negated = self.clone();
        negated.coefficients.iter_mut().for_each(|coefficient| *coefficient = -*coefficient);
        negated
    }

    pub fn add(&self, other: &Polynomial) -> Polynomial {
        let (long, short) =
            if self.coefficients.len() < other.coefficients.len() { (other, self) } else { (self, other) };
        Polynomial { coefficients: Coefficients::from_slice(&long.coefficients), remainder: long.remainder }.plus(short)
    }

    /// `short` has no more coefficients than this.
    pub fn plus(mut self, short: &Polynomial) -> Polynomial {
        let mut lost = 0.0;
        for (a, &b) in self.coefficients.iter_mut().zip(&short.coefficients) {
            // Knuth's exact error of a sum.
            let sum = *a + b;
            let part = sum - *a;
            lost += ((*a - (sum - part)) + (b - part)).abs();
            *a = sum;
        }
        let remainder = inflated(lost + self.remainder + short.remainder, short.coefficients.len() + 2);
        Polynomial::checked(self.coefficients, remainder)
    }

    pub fn scaled(&self, factor: f64) -> Polynomial {
        if factor == 0.0 {
            return Polynomial::constant(0.0);
        }
        let mut coefficients = Coefficients::from_slice(&self.coefficients);
        let (mut size, mut underflows) = (0.0, 0);
        for coefficient in &mut coefficients {
            let product = *coefficient * factor;
            underflows += u64::from(product.abs() <= f64::MIN_POSITIVE && *coefficient != 0.0 && factor.abs() != 1.0);
            size += product.abs();
            *coefficient = product;
        }
        let is_exact = binade(factor) == factor.abs() && size < f64::INFINITY;
        let lost = if is_exact { 0.0 } else { times(inflated(size, coefficients.len()), ROUND_OFF) };
        let remainder = inflated(lost + f64::from_bits(underflows) + times(self.remainder, factor.abs()), 2);
        Polynomial::checked(coefficients, remainder)
    }

    pub fn mul(&self, other: &Polynomial, basis: &Basis) -> Polynomial {
        let (a, b) = (&self.coefficients[..], &other.coefficients[..]);
        if a.len() == 1 && self.remainder == 0.0 {
            return other.scaled(a[0]);
        } else if b.len() == 1 && other.remainder == 0.0 {
            return self.scaled(b[0]);
        }
        let (degree_a, degree_b) = (basis.terms[a.len() - 1].degree, basis.terms[b.len() - 1].degree);
        let mut coefficients: Coefficients = smallvec![0.0; basis.counts[basis.order.min(degree_a + degree_b)]];
        let product = &mut coefficients[..];

        // The sum of the sizes of the coefficients of `b` from each degree on.
        let mut tails = [0.0; MAX_ORDER + 2];
        let mut tail = 0.0;
        for (y, term) in b.iter().zip(&basis.terms).rev() {
            tail += y.abs();
            tails[term.degree] = tail;
        }
        let (mut size_a, mut dropped) = (0.0, 0.0);
        for (&x, term) in a.iter().zip(&basis.terms).rev() {
            if x == 0.0 {
                continue;
            }
            for (&place, &y) in term.products.iter().zip(b) {
                product[usize::from(place)] += x * y;
            }
            dropped += x.abs() * tails[basis.order + 1 - term.degree];
            size_a += if term.degree > 0 { x.abs() } else { 0.0 };
        }

        // The constant term is one product; any other is a sum of several.
        let (varying, size_b) = (size_a * tails[0] + a[0].abs() * tails[1], tails[0]);
        let (size_a, summands) = (size_a + a[0].abs(), a.len().min(b.len()));
        let size = product[0].abs() + varying * (summands + 1) as f64;
        let is_zero = size_a == 0.0 || size_b == 0.0;
        let underflow =
            if size < CLEAR_OF_UNDERFLOW && !is_zero { LEAST * ((a.len() + 1) * (b.len() + 1)) as f64 } else { 0.0 };
        let roundings = a.len() + b.len() + 12;
        let (size_a, size_b) = (inflated(size_a, a.len()), inflated(size_b, b.len()));
        let carried = times(size_a, other.remainder) + times(self.remainder, plus(size_b, other.remainder));
        let lost = inflated(size, roundings) * ROUND_OFF;
        Polynomial::checked(coefficients, inflated(dropped + lost + underflow + carried, roundings))
    }

    /// Bounds each term by itself.
    pub fn rough_range(&self, basis: &Basis) -> Interval {
        let (mut below, mut above) = (self.remainder, self.remainder);
        for (&coefficient, term) in self.coefficients.iter().zip(&basis.terms).skip(1) {
            below += if term.is_square && coefficient > 0.0 { 0.0 } else { coefficient.abs() };
            above += if term.is_square && coefficient < 0.0 { 0.0 } else { coefficient.abs() };
        }
        let count = self.coefficients.len();
        Interval::point(self.coefficients[0]) + Interval { lo: -inflated(below, count), hi: inflated(above, count) }
    }
}
