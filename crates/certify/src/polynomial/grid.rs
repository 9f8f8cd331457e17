//! Just enough points to determine a polynomial, and what its values there say of the rest.
//!
//! The exponents that a degree allows form a lower set. The same set of indices into a grid is unisolvent, and Newton's
//! divided differences go one input at a time (Dyn and Floater, "Multivariate polynomial interpolation on lower sets",
//! 2014).

use domains::Interval;
use rustc_hash::FxHashMap;
use taylor::{Cell, EXACT, MAX_INPUTS, Model};

use super::degree::Degree;
use crate::{Region, Span};

const MAX_POINTS: usize = 500;
const MAX_PARTS: usize = 64;
/// Of all Lagrange polynomials on all parts, unless there is only one part.
const MAX_TERMS: usize = 20_000;
/// How many values of an input are looked at to choose its nodes.
const CANDIDATES: u32 = 256;

pub(super) struct Grid {
    /// For each input, ranks of distinct values.
    nodes: Vec<Vec<i128>>,
    /// For each point, its node of each input.
    indices: Vec<Vec<usize>>,
    /// For each point and input, the points that differ from it only by an earlier node of that input, in order.
    before: Vec<Vec<Vec<usize>>>,
    degree: usize,
    region: Region,
}

impl Grid {
    /// The reason reads on from "it".
    pub fn new(region: &Region, degree: Degree) -> Result<Grid, String> {
        let wanted = |input: usize| degree.by_input.get(input).map_or(1, |&degree| degree as usize + 1);
        let nodes: Option<Vec<_>> = region.iter().enumerate().map(|(input, span)| nodes(span, wanted(input))).collect();
        let nodes = nodes.ok_or("has a range with too few distinct values")?;
        let mut indices: Vec<Vec<usize>> = vec![Vec::new()];
        for axis in &nodes {
            let extend = |start: &Vec<usize>| {
                let left = degree.total as usize - start.iter().sum::<usize>();
                (0..axis.len().min(left + 1)).map(|node| [start, &[node][..]].concat()).collect::<Vec<_>>()
            };
            indices = indices.iter().flat_map(extend).collect();
            if indices.len() > MAX_POINTS {
                return Err(format!("has degree {}, which takes more than {MAX_POINTS} points", degree.total));
            }
        }
        let places: FxHashMap<&[usize], usize> = indices.iter().map(Vec::as_slice).zip(0..).collect();
        let line = |index: &[usize], input: usize| {
            (0..index[input])
                .map(|node| places[&[&index[..input], &[node], &index[input + 1..]].concat()[..]])
                .collect()
        };
        let before = indices.iter().map(|index| (0..index.len()).map(|input| line(index, input)).collect()).collect();
        Ok(Grid { nodes, indices, before, degree: degree.total as usize, region: region.clone() })
    }

    /// The bits of each point's inputs.
    pub fn points(&self) -> Vec<Vec<u64>> {
        let bits = |(input, &node): (usize, &usize)| self.region[input].bits(self.nodes[input][node]);
        self.indices.iter().map(|index| index.iter().enumerate().map(bits).collect()).collect()
    }

    /// The range of the polynomial through these values, and a bound on the points' Lebesgue constant: if no value
    /// moves by more than 1, the polynomial moves nowhere by more than that.
    pub fn interpolate(&self, values: &[Interval]) -> (Interval, f64) {
        let unit = |point: usize| (0..values.len()).map(|at| Interval::point((at == point).into())).collect();
        let lagrange: Vec<_> = (0..values.len()).map(|point| self.divided_differences(unit(point))).collect();
        let through = self.divided_differences(values.to_vec());
        let on_part = |sides: &Vec<Interval>| {
            let cell = &Cell::new(sides, self.degree, false);
            let newton = self.newton_basis(cell);
            let range = |differences: &[Interval]| {
                let (mut sum, mut rest) = (cell.constant(0.0, EXACT), Interval::ZERO);
                for (&difference, basis) in differences.iter().zip(&newton).filter(|(it, _)| **it != Interval::ZERO) {
                    let middle = difference.middle();
                    sum = cell.add(&sum, &cell.mul(basis, &cell.constant(middle, EXACT), EXACT), EXACT);
                    rest = rest + (difference - Interval::point(middle)) * basis.values();
                }
                cell.range(&sum) + rest
            };
            (range(&through), lagrange.iter().fold(Interval::ZERO, |sum, basis| sum + range(basis).abs()).hi)
        };
        let all = self.parts().iter().map(on_part).reduce(|a, b| (a.0.hull(b.0), a.1.max(b.1)));
        all.unwrap_or((Interval::ALL, f64::INFINITY))
    }

    /// Boxes that cover the region. Bounds on each are tighter than on the whole.
    fn parts(&self) -> Vec<Vec<Interval>> {
        let most = MAX_PARTS.min(MAX_TERMS / self.indices.len().pow(2));
        let mut parts = vec![self.region.iter().take(MAX_INPUTS).map(Span::reals).collect::<Vec<_>>()];
        let mut varying = (0..self.nodes.len()).filter(|&input| self.nodes[input].len() > 1).cycle();
        while 2 * parts.len() <= most
            && let Some(input) = varying.next()
        {
            let halves = |part: &Vec<Interval>| {
                let (mut lower, mut upper) = (part.clone(), part.clone());
                (lower[input].hi, upper[input].lo) = (part[input].middle(), part[input].middle());
                [lower, upper]
            };
            parts = parts.iter().flat_map(halves).collect();
        }
        parts
    }

    /// Distances are multiplied by this, which keeps their products near 1.
    fn scale(&self, input: usize) -> f64 {
        (2.0 / self.region[input].reals().radius()).min(f64::MAX)
    }

    fn node(&self, input: usize, node: usize) -> f64 {
        self.region[input].value(self.nodes[input][node])
    }

    /// For each point, the product of the distances from all earlier nodes.
    fn newton_basis(&self, cell: &Cell) -> Vec<Model> {
        let mut basis: Vec<Model> = Vec::with_capacity(self.indices.len());
        for before in &self.before {
            let last = before.iter().enumerate().find_map(|(input, line)| Some((input, line.len(), *line.last()?)));
            basis.push(last.map_or(cell.constant(1.0, EXACT), |(input, count, previous)| {
                let node = cell.constant(self.node(input, count - 1), EXACT);
                let distance = cell.sub(&cell.input(input, EXACT), &node, EXACT);
                cell.mul(&basis[previous], &cell.mul(&distance, &cell.constant(self.scale(input), EXACT), EXACT), EXACT)
            }));
        }
        basis
    }

    fn divided_differences(&self, mut values: Vec<Interval>) -> Vec<Interval> {
        for input in (0..self.nodes.len()).filter(|&input| self.nodes[input].len() > 1) {
            let scale = Interval::point(self.scale(input));
            for (point, before) in self.before.iter().enumerate() {
                let own = Interval::point(self.node(input, before[input].len()));
                for (node, &earlier) in before[input].iter().enumerate() {
                    let distance = (own - Interval::point(self.node(input, node))) * scale;
                    let is_apart = !distance.contains(0.0);
                    values[point] = if is_apart { (values[point] - values[earlier]) / distance } else { Interval::ALL };
                }
            }
        }
        values
    }
}

/// Leja's points: each is as far as can be from those before. They are fewer than wanted only if they are all the values
/// there are, on which a polynomial of lower degree does the same.
fn nodes(span: &Span, wanted: usize) -> Option<Vec<i128>> {
    if wanted == 1 {
        return Some(vec![span.centre()]);
    }
    let (is_small, reals) = (span.count() <= CANDIDATES.into(), span.reals());
    let spread = |step: u32| {
        let angle = std::f64::consts::PI * f64::from(step) / f64::from(CANDIDATES);
        span.nearest(reals.middle() - reals.radius() * libm::cos(angle))
    };
    let ranks: Vec<i128> =
        if is_small { (span.low..=span.high).collect() } else { (0..=CANDIDATES).map(spread).collect() };
    // Each has the logarithm of the product of its distances.
    let mut candidates: Vec<(i128, f64)> = ranks.into_iter().map(|rank| (rank, 0.0)).collect();
    let mut chosen = Vec::new();
    while chosen.len() < wanted
        && let Some(&(rank, _)) = candidates.iter().max_by(|a, b| a.1.total_cmp(&b.1))
    {
        chosen.push(rank);
        candidates.retain_mut(|(other, farness)| {
            let distance = (span.value(*other) - span.value(rank)).abs();
            *farness += libm::log(distance);
            distance > 0.0
        });
    }
    (is_small || chosen.len() == wanted).then_some(chosen)
}

#[cfg(test)]
mod tests {
    use subject::Scalar;

    use super::*;

    fn span(scalar: Scalar, low: f64, high: f64) -> Span {
        let whole = Span::whole(scalar);
        Span { low: whole.nearest(low), high: whole.nearest(high), ..whole }
    }

    /// How many points there are, the range through the function's values at them, and the Lebesgue bound.
    fn through(spans: [Span; 2], degrees: [u32; 3], function: impl Fn(f64, f64) -> f64) -> (usize, Interval, f64) {
        let mut degree = Degree { total: degrees[0], ..Degree::default() };
        degree.by_input[..2].copy_from_slice(&degrees[1..]);
        let grid = Grid::new(&Region(spans.to_vec()), degree).unwrap();
        let value = |bits: &Vec<u64>| function(spans[0].scalar.number(bits[0]), spans[1].scalar.number(bits[1]));
        let values: Vec<Interval> = grid.points().iter().map(value).map(Interval::point).collect();
        let (range, lebesgue) = grid.interpolate(&values);
        (values.len(), range, lebesgue)
    }

    #[test]
    fn ten_points_bound_a_cubic_in_two_inputs() {
        let spans = [span(Scalar::F64, -3.0, 3.0), span(Scalar::F32, 1.0, 2.0)];
        let cubic = |x: f64, y: f64| x * x * x - 9.0 * x + x * y * y - y * y * y;
        let (count, range, lebesgue) = through(spans, [3, 3, 3], cubic);
        let samples = (0..61 * 11).map(|at| cubic(f64::from(at % 61) / 10.0 - 3.0, f64::from(at / 61) / 10.0 + 1.0));
        let seen = samples.map(Interval::point).reduce(Interval::hull).unwrap();
        assert_eq!(count, 10);
        assert!((range + Interval::symmetric(1e-9)).intersect(seen) == Some(seen), "{range:?} {seen:?}");
        assert!(range.radius() < 1.1 * seen.radius() && lebesgue < 20.0, "{range:?} {lebesgue}");
    }

    #[test]
    fn the_lebesgue_bound_holds_for_the_worst_values() {
        // The parabola through 1, 1 and -1 at the ends and the middle reaches 1.25.
        let spans = [span(Scalar::F64, -1.0, 1.0); 2];
        let (count, range, lebesgue) = through(spans, [2, 2, 0], |x, _| if x > 0.5 { -1.0 } else { 1.0 });
        assert!(count == 3 && range.contains(1.2499) && (1.25..1.4).contains(&lebesgue), "{range:?} {lebesgue}");
    }

    #[test]
    fn an_input_with_few_values_takes_no_more_nodes() {
        let spans = [span(Scalar::Int { bits: 8, signed: true }, -1.0, 0.0), span(Scalar::F64, -0.0, 0.0)];
        let (count, range, _) = through(spans, [9, 9, 9], |x, y| x.powi(9) + y);
        assert!(count == 2 && range.contains(-1.0) && range.contains(0.0) && range.radius() < 0.51, "{range:?}");
    }
}
