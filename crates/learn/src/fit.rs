//! The polynomials of one sphere, through its centre and near its neighbours.

use crate::basis::{Monomial, ladder, support};
use crate::least_squares::LeastSquares;
use crate::vector::dot;

/// An error below this share of the values is rounding.
const EXACT: f64 = 1e-11;

/// A term is left out if the neighbours' places show less than this share of it.
const ILL_PLACED: f64 = 1e-4;

/// Neighbours nearer than this share of the radius weigh no more than one at that distance.
const NEAR: f64 = 0.03;

/// Neighbours are dropped only if that divides the error by this.
const GAIN_OF_DROPPING: f64 = 30.0;

/// With more axes than this, their order in the ladder matters.
const FEW_AXES: usize = 8;

/// A neighbour, seen from the centre.
pub struct Sample<'a> {
    pub offset: Vec<f64>,
    pub distance: f64,
    pub outputs: &'a [f64],
}

pub struct Fit {
    pub curves: Vec<Curve>,
    /// The distance of the furthest neighbour that the curves were fitted to.
    pub radius: f64,
}

/// One output, by the offset from the centre.
pub struct Curve {
    pub at_centre: f64,
    pub terms: Vec<(Monomial, f64)>,
    /// The leave-one-out error, for each unit of distance from the centre.
    pub error: f64,
    radius: f64,
}

/// Whether arithmetic on an output is safe.
pub fn usable(output: f64) -> bool {
    output.abs() < 1e150
}

impl Fit {
    /// The samples come nearest first, and are usable where the centre is. `spreads` weigh the outputs.
    pub fn new(centre: &[f64], samples: &[Sample], spreads: &[f64]) -> Option<Fit> {
        let all: Vec<&Sample> = samples.iter().collect();
        let axes = by_influence(centre, &all, spreads)?;
        let ladder = ladder(&axes);
        let whole = Fit::to(centre, &all, &ladder)?;
        let errors = whole.curves.iter().zip(spreads).map(|(curve, spread)| curve.error / spread);
        let (worst, _) = errors.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let curve = &whole.curves[worst];
        let steepest = all.iter().map(|s| (s.outputs[worst] - centre[worst]).abs() / s.distance).fold(0.0, f64::max);
        // In one dimension the few neighbours make this cheap, and slight kinks are worth finding.
        if curve.error == 0.0 || (axes.len() > 1 && curve.error < 0.01 * steepest) {
            return Some(whole);
        }
        let mut bar = whole.error(spreads) / GAIN_OF_DROPPING;
        let sides = [before_jump(centre[worst], &all, worst), away_from_misfit(curve, &all, worst)];
        let mut best = whole;
        for side in sides.iter().filter(|side| side.len() > axes.len() && side.len() < all.len()) {
            if let Some(fit) = Fit::to(centre, side, &ladder).filter(|fit| fit.error(spreads) < bar) {
                bar = fit.error(spreads);
                best = fit;
            }
        }
        Some(best)
    }

    pub fn at(&self, offset: &[f64]) -> Vec<f64> {
        self.curves.iter().map(|curve| curve.at(offset)).collect()
    }

    /// The worst of the curves' errors, in spreads.
    pub fn error(&self, spreads: &[f64]) -> f64 {
        self.curves.iter().zip(spreads).map(|(curve, spread)| curve.error / spread).fold(0.0, f64::max)
    }

    /// Each output takes the rung that best predicts the nearest neighbours when they are left out.
    fn to(centre: &[f64], samples: &[&Sample], ladder: &[Vec<Monomial>]) -> Option<Fit> {
        let judged = support(ladder[0].len()).min(samples.len());
        let unknown = |&at_centre: &f64| Curve { at_centre, terms: Vec::new(), error: 0.0, radius: 0.0 };
        let mut curves: Vec<Curve> = centre.iter().map(unknown).collect();
        let mut open: Vec<usize> = (0..centre.len()).filter(|&output| usable(centre[output])).collect();
        for (rung, terms) in ladder.iter().enumerate() {
            if open.is_empty() || (rung > 0 && samples.len() <= terms.len()) {
                break;
            }
            let system = System::new(&samples[..support(terms.len()).min(samples.len())], terms, judged);
            for &output in &open {
                let curve = system.curve(centre[output], output);
                if rung == 0 || curve.error < curves[output].error {
                    curves[output] = curve;
                }
            }
            open.retain(|&output| curves[output].error > 0.0);
        }
        let radii = curves.iter().filter(|curve| !curve.terms.is_empty()).map(|curve| curve.radius);
        Some(Fit { radius: radii.reduce(f64::max)?, curves })
    }
}

impl Curve {
    pub fn at(&self, offset: &[f64]) -> f64 {
        self.at_centre + self.terms.iter().map(|(term, coefficient)| coefficient * term.at(offset)).sum::<f64>()
    }
}

/// The weighted least-squares problem of some terms, which all outputs share.
struct System<'a> {
    samples: &'a [&'a Sample<'a>],
    terms: &'a [Monomial],
    weights: Vec<f64>,
    squares: LeastSquares,
    /// Of the nearest samples, on which the error is measured.
    freedoms: Vec<f64>,
    radius: f64,
}

impl<'a> System<'a> {
    fn new(samples: &'a [&'a Sample<'a>], terms: &'a [Monomial], judged: usize) -> System<'a> {
        let radius = samples[samples.len() - 1].distance;
        let weights: Vec<f64> = samples.iter().map(|s| (s.distance / radius).max(NEAR).powi(-2)).collect();
        let fullest = [1, 2, 3].map(|degree| {
            samples.iter().zip(&weights).map(|(s, weight)| weight * s.distance.powi(degree)).fold(0.0, f64::max)
        });
        let mut squares = LeastSquares::default();
        for term in terms {
            let column = samples.iter().zip(&weights).map(|(s, weight)| weight * term.at(&s.offset)).collect();
            squares.push(column, ILL_PLACED * fullest[term.degree() - 1]);
        }
        let freedoms = (0..judged).map(|row| squares.freedom(row)).collect();
        System { samples, terms, weights, squares, freedoms, radius }
    }

    fn curve(&self, at_centre: f64, output: usize) -> Curve {
        let rise = |row: usize| self.samples[row].outputs[output] - at_centre;
        let mut residuals: Vec<f64> = self.weights.iter().enumerate().map(|(row, weight)| weight * rise(row)).collect();
        let coefficients = self.squares.solve(&mut residuals);
        let (mut missed, mut travelled, mut size) = (0.0, 0.0, 0.0);
        for (row, &freedom) in self.freedoms.iter().enumerate() {
            // A sample that alone fixes a term cannot be predicted from the others.
            missed += if freedom > 1e-10 { residuals[row] / self.weights[row] / freedom } else { rise(row) }.abs();
            travelled += self.samples[row].distance;
            size += rise(row).abs() + 1e-3 * at_centre.abs();
        }
        let error = if missed <= EXACT * size { 0.0 } else { missed / travelled };
        Curve { at_centre, terms: self.terms.iter().copied().zip(coefficients).collect(), error, radius: self.radius }
    }
}

/// The axes, with those along which the outputs change most in front.
fn by_influence(centre: &[f64], samples: &[&Sample], spreads: &[f64]) -> Option<Vec<usize>> {
    let mut axes: Vec<usize> = (0..samples.first()?.offset.len()).collect();
    if axes.len() > FEW_AXES {
        let slopes = Fit::to(centre, samples, &ladder(&axes)[..1])?;
        let mut influence = vec![0.0; axes.len()];
        for (curve, spread) in slopes.curves.iter().zip(spreads) {
            influence.iter_mut().zip(&curve.terms).for_each(|(sum, (_, slope))| *sum += slope.abs() / spread);
        }
        axes.sort_by(|&a, &b| influence[b].total_cmp(&influence[a]));
    }
    Some(axes)
}

/// The samples on the centre's side of the widest gap in an output's values.
fn before_jump<'a>(at_centre: f64, samples: &[&'a Sample<'a>], output: usize) -> Vec<&'a Sample<'a>> {
    let mut values: Vec<f64> = samples.iter().map(|sample| sample.outputs[output]).chain([at_centre]).collect();
    values.sort_by(f64::total_cmp);
    let widest = values.windows(2).max_by(|a, b| (a[1] - a[0]).total_cmp(&(b[1] - b[0])));
    let Some(&[low, high]) = widest else { return Vec::new() };
    if high - low < 0.3 * (values[values.len() - 1] - values[0]) {
        return Vec::new();
    }
    samples.iter().copied().filter(|sample| (sample.outputs[output] <= low) == (at_centre <= low)).collect()
}

/// The samples that do not lie towards the one which the curve misses most, as it would one beyond a kink.
fn away_from_misfit<'a>(curve: &Curve, samples: &[&'a Sample<'a>], output: usize) -> Vec<&'a Sample<'a>> {
    let misfits = samples.iter().map(|s| (s, (curve.at(&s.offset) - s.outputs[output]).abs() / s.distance));
    let Some((worst, _)) = misfits.max_by(|a, b| a.1.total_cmp(&b.1)) else { return Vec::new() };
    samples.iter().copied().filter(|sample| dot(&sample.offset, &worst.offset) <= 0.0).collect()
}
