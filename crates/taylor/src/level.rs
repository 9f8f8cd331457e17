//! One function where another is nearly zero.

use domains::Interval;

use crate::basis::Basis;
use crate::enclosure::met;
use crate::polynomial::{Coefficients, Polynomial};
use crate::{Cell, Model};

/// The most coefficients that a quotient is given.
const MAX_UNKNOWNS: usize = 70;
/// What no multiple removes is best left in the constant term, where it does not widen the range.
const WEIGHT_OF_CONSTANT: f64 = 1.0 / 1024.0;

impl Cell {
    /// Holds the ideal values of `d` at those points of the cell where that of `g` lies in `band`.
    ///
    /// For any polynomial q, `d` is (d - q g) + q g. If `d` is a multiple of `g`, the best q leaves only round-off.
    pub fn where_within(&self, d: &Model, g: &Model, band: Interval) -> Interval {
        let (basis, whole) = (self.basis, self.ideal_range(d));
        let band = met(band, g.ideal.value.bounds);
        let (d, g) = (&d.ideal.value.polynomial, &g.ideal.value.polynomial);
        quotients(d, g, basis).iter().fold(whole, |known, quotient| {
            let rest = d.add(&quotient.mul(g, basis).negated());
            met(known, rest.range(basis) + quotient.range(basis) * band)
        })
    }
}

/// For each degree, the polynomial whose product with `g` is nearest to `d`: least squares on the coefficients, by
/// modified Gram-Schmidt (Björck, 1967). Nothing rests on their accuracy.
fn quotients(d: &Polynomial, g: &Polynomial, basis: &Basis) -> Vec<Polynomial> {
    let largest = |of: &Polynomial| of.coefficients.iter().fold(f64::MIN_POSITIVE, |most, value| value.abs().max(most));
    let (size_d, size_g) = (largest(d), largest(g));
    let column = |of: &Polynomial, size: f64, term: usize| {
        let mut column = vec![0.0; basis.terms.len()];
        for (&place, value) in basis.terms[term].products.iter().zip(&of.coefficients) {
            column[usize::from(place)] = value / size;
        }
        column[0] *= WEIGHT_OF_CONSTANT;
        column
    };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let take = |from: &mut [f64], share: f64, of: &[f64]| from.iter_mut().zip(of).for_each(|(a, b)| *a -= share * b);

    let counts = || basis.counts[..basis.order].iter().copied().filter(|&count| count <= MAX_UNKNOWNS);
    let unknowns = counts().next_back().unwrap_or(0);
    let (mut rest, mut quotient) = (column(d, size_d, 0), vec![0.0; unknowns]);
    // Orthogonal products, each with the quotient that gives it and its squared length.
    let mut directions: Vec<(Vec<f64>, Vec<f64>, f64)> = Vec::new();
    let mut found = Vec::new();
    for term in 0..unknowns {
        let (mut product, mut factor) = (column(g, size_g, term), vec![0.0; unknowns]);
        factor[term] = 1.0;
        for (earlier, its_factor, length) in &directions {
            let share = dot(&product, earlier) / length;
            take(&mut product, share, earlier);
            take(&mut factor, share, its_factor);
        }
        let length = dot(&product, &product);
        if length > 1e-24 {
            let share = dot(&rest, &product) / length;
            take(&mut rest, share, &product);
            take(&mut quotient, -share, &factor);
            directions.push((product, factor, length));
        }
        if counts().any(|count| count == term + 1) {
            let coefficients: Coefficients = quotient[..=term].iter().map(|value| value * (size_d / size_g)).collect();
            if coefficients.iter().all(|value| value.is_finite()) {
                found.push(Polynomial { coefficients, remainder: 0.0 });
            }
        }
    }
    found
}
