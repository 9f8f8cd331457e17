//! Tight ranges of polynomials.

use domains::Interval;
use smallvec::{SmallVec, smallvec};

use crate::MAX_INPUTS;
use crate::basis::Basis;
use crate::polynomial::Polynomial;
use crate::upward::{LEAST, ROUND_OFF, inflated, plus, times};

const MAX_BERNSTEIN_COEFFICIENTS: usize = 1300;

impl Polynomial {
    pub fn range(&self, basis: &Basis) -> Interval {
        if self.coefficients.len() <= basis.variables + 1 {
            return self.rough_range(basis);
        }
        let by_parabolas = self.by_parabolas(basis);
        let varying = self.by_bernstein(basis).and_then(|range| range.intersect(by_parabolas)).unwrap_or(by_parabolas);
        varying + Interval::symmetric(self.remainder) + Interval::point(self.coefficients[0])
    }

    /// Of all terms but the constant: exact in each variable's linear and square term together.
    fn by_parabolas(&self, basis: &Basis) -> Interval {
        let mut others = Polynomial { coefficients: self.coefficients.clone(), remainder: 0.0 };
        others.coefficients[0] = 0.0;
        let mut range = Interval::ZERO;
        for variable in 1..=basis.variables {
            let square = usize::from(basis.terms[variable].products[variable]);
            let linear = Interval::point(std::mem::take(&mut others.coefficients[variable]).abs());
            let square = others.coefficients.get_mut(square).map_or(0.0, std::mem::take);
            let bend = Interval::point(square.abs());
            let has_vertex = linear.lo < 2.0 * bend.lo;
            let least = if has_vertex { -(linear / bend * linear * Interval::point(0.25)) } else { bend - linear };
            let upward = least.hull(bend + linear);
            range = range + if square < 0.0 { -upward } else { upward };
        }
        range + others.rough_range(basis)
    }

    /// Of all terms but the constant: the hull of the Bernstein coefficients (Cargo and Shisha, 1966), if they are few.
    fn by_bernstein(&self, basis: &Basis) -> Option<Interval> {
        let terms = || self.coefficients.iter().zip(&basis.terms).skip(1).filter(|(value, _)| **value != 0.0);
        let (mut degrees, mut size) = ([0; MAX_INPUTS], 0.0);
        let degrees = &mut degrees[..basis.variables];
        for (value, term) in terms() {
            size += value.abs();
            degrees.iter_mut().zip(term.exponents).for_each(|(most, exponent)| *most = exponent.max(*most));
        }
        let lengths = || degrees.iter().map(|&degree| usize::from(degree) + 1);
        let count = lengths().product::<usize>();
        if count > MAX_BERNSTEIN_COEFFICIENTS || size > 1e300 {
            return None;
        }
        let mut grid: SmallVec<[f64; 32]> = smallvec![0.0; count];
        for (&value, term) in terms() {
            let place = lengths().zip(term.exponents).fold(0, |place, (length, at)| place * length + usize::from(at));
            grid[place] = value;
        }
        // Each pass converts the slowest axis and makes it the fastest.
        for length in lengths().filter(|&length| length > 1) {
            let mut converted: SmallVec<[f64; 32]> = smallvec![0.0; count];
            for (slice, weights) in grid.chunks(count / length).zip(&basis.bernstein[length - 1]) {
                for (&value, line) in slice.iter().zip(converted.chunks_mut(length)) {
                    line.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += value * weight);
                }
            }
            grid = converted;
        }
        let hull = grid.iter().map(|&value| Interval::point(value)).reduce(Interval::hull)?;
        let roundings = lengths().map(|length| length + 2).sum::<usize>();
        let lost = times(inflated(size, self.coefficients.len()), roundings as f64 * ROUND_OFF);
        let underflow = if size > 0.0 && size < 1e-270 { LEAST * (count * roundings) as f64 } else { 0.0 };
        Some(hull + Interval::symmetric(plus(lost, underflow)))
    }
}
