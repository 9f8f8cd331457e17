//! Bounds a system of several states by summing its impulse response.
//!
//! The system is `x' = A x + d + B t + e`, with plain numbers in `A`, `d` and `B`, each `|t| <= 1`, and all that the
//! interval coefficients add in `|e| <= noise + spread |x|`. For a row `q(0)`, let `q(j + 1)` be `q(j) A` as computed,
//! which is short by some `r(j)`. Then at any step `k`, with `J` the lesser of `k` and the number of terms summed,
//!
//! ```text
//! q(0) x(k) = q(J) x(k - J) + the sum over j < J of q(j) (d + B t + e) + r(j) x,   each at step k - 1 - j.
//! ```
//!
//! So if `|x| <= M` at all earlier steps, the left side lies in a span, widened by a linear function of `M`. With each
//! unit row in turn, an `M` that this gives back holds for ever, by induction. Nothing else is assumed of `A`.

use std::collections::BTreeSet;

use domains::Interval;

use crate::form::{Form, Inputs, Symbol};

type Matrix = Vec<Vec<f64>>;

/// A sum ends when its terms are this small a share of it.
const NEGLIGIBLE: f64 = 1e-11;
/// Entries of a row below this are dropped, which keeps slow subnormals out.
const TINY: f64 = 1e-200;
const MOST_TERMS: u64 = 1 << 21;

pub(crate) struct Response {
    system: System,
    /// The `M` of the proof.
    sizes: Vec<f64>,
    pub states: Vec<Interval>,
}

struct System {
    /// The entries of `A` that are not zero: row, column, value.
    feedback: Vec<(usize, usize, f64)>,
    /// Holds the `r(j)` too.
    spread: Matrix,
    drive: Vec<f64>,
    /// The columns of `B`.
    swings: Matrix,
    noise: Vec<f64>,
    start_middle: Vec<f64>,
    start_radius: Vec<f64>,
}

/// A combination of the states lies within `gains * M` of `span`.
struct Sum {
    span: Interval,
    gains: Vec<f64>,
}

impl Response {
    /// For states that begin in `start`, and of which `step` gives the next values. `work` is what may still be spent.
    pub fn new(start: &[Interval], step: &[Form], inputs: &Inputs, work: &mut u64) -> Option<Response> {
        let system = System::new(start, step, inputs)?;
        let count = start.len();
        let unit = |index| (0..count).map(|other| f64::from(other == index)).collect();
        let sums: Vec<Sum> = (0..count).map(|index| system.sum(unit(index), work)).collect::<Option<_>>()?;
        let gains: Matrix = sums.iter().map(|sum| sum.gains.clone()).collect();
        let spans: Vec<f64> = sums.iter().map(|sum| sum.span.magnitude()).collect();
        let least = least_fixpoint(&gains, spans.clone())?;
        let with_room = spans.iter().zip(&least).map(|(span, least)| span + 1e-9 * least + TINY);
        let sizes = least_fixpoint(&gains, with_room.collect())?;
        let states: Vec<Interval> = sums.iter().map(|sum| sum.range(&sizes)).collect();
        let inductive = states.iter().zip(&sizes).all(|(state, &size)| state.magnitude() <= size && size.is_finite());
        inductive.then_some(Response { system, sizes, states })
    }

    /// The range of a form in the states, which may be far narrower than their ranges suggest.
    pub fn range(&self, form: &Form, inputs: &Inputs, work: &mut u64) -> Option<Interval> {
        let row: Vec<Interval> = (0..self.sizes.len()).map(|index| form.coefficient(Symbol::State(index))).collect();
        let sum = self.system.sum(row.iter().map(|entry| entry.middle()).collect(), work)?;
        let radii: Vec<f64> = row.iter().map(|entry| entry.radius()).collect();
        Some(sum.range(&self.sizes) + Interval::symmetric(above(dot(&radii, &self.sizes))) + form.drive(inputs))
    }
}

impl Sum {
    fn range(&self, sizes: &[f64]) -> Interval {
        self.span + Interval::symmetric(above(dot(&self.gains, sizes)))
    }
}

impl System {
    /// `None` if it plainly does not decay.
    fn new(start: &[Interval], step: &[Form], inputs: &Inputs) -> Option<System> {
        let count = start.len();
        let matrix = |entry: &dyn Fn(Interval) -> f64| -> Matrix {
            let row = |form: &Form| (0..count).map(|index| entry(form.coefficient(Symbol::State(index)))).collect();
            step.iter().map(row).collect()
        };
        let middles = matrix(&|entry| entry.middle());
        if !decays(middles.clone()) {
            return None;
        }
        let product_error = (count + 1) as f64 * f64::EPSILON;
        let spread = matrix(&|entry| (entry.radius() + product_error * entry.magnitude()) * (1.0 + product_error));
        let rows = middles.iter().enumerate();
        let entries = rows.flat_map(|(i, row)| row.iter().enumerate().map(move |(j, &entry)| (i, j, entry)));

        let symbols: BTreeSet<Symbol> = step.iter().flat_map(Form::input_terms).map(|(symbol, _)| symbol).collect();
        let (mut drive, mut noise, mut swings) = (Vec::new(), Vec::new(), vec![Vec::new(); symbols.len()]);
        for form in step {
            let mut steady = form.constant;
            for (symbol, column) in symbols.iter().zip(&mut swings) {
                let (coefficient, input) = (form.coefficient(*symbol), inputs[symbol]);
                let swing = coefficient * Interval::point(input.radius());
                column.push(swing.middle());
                steady = steady + coefficient * Interval::point(input.middle()) + Interval::symmetric(swing.radius());
            }
            drive.push(steady.middle());
            noise.push(steady.radius());
        }
        Some(System {
            feedback: entries.filter(|&(.., entry)| entry != 0.0).collect(),
            spread,
            drive,
            swings,
            noise,
            start_middle: start.iter().map(|range| range.middle()).collect(),
            start_radius: start.iter().map(|range| range.radius()).collect(),
        })
    }

    fn sum(&self, mut row: Vec<f64>, work: &mut u64) -> Option<Sum> {
        let count = row.len();
        let cost = (self.feedback.len() + count * (self.swings.len() + 6)) as u64;
        let most_terms = (*work / cost / count as u64).min(MOST_TERMS);
        let (mut lo, mut hi, mut centre, mut swing) = (f64::INFINITY, f64::NEG_INFINITY, 0.0, 0.0);
        let (mut weights, mut next, mut terms) = (vec![0.0; count], vec![0.0; count], 0);
        loop {
            let middle = centre + dot(&row, &self.start_middle);
            let radius = swing + row.iter().zip(&self.start_radius).map(|(q, radius)| q.abs() * radius).sum::<f64>();
            (lo, hi) = (lo.min(middle - radius), hi.max(middle + radius));
            centre += dot(&row, &self.drive);
            swing += self.swings.iter().map(|column| dot(&row, column).abs()).sum::<f64>();
            weights.iter_mut().zip(&row).for_each(|(weight, q)| *weight += q.abs());
            next.fill(0.0);
            self.feedback.iter().for_each(|&(i, j, entry)| next[j] += row[i] * entry);
            row.iter_mut().zip(&next).for_each(|(q, &next)| *q = if next.abs() < TINY { 0.0 } else { next });
            terms += 1;
            if terms >= most_terms || row.iter().zip(&weights).all(|(q, weight)| q.abs() <= NEGLIGIBLE * weight) {
                break;
            }
        }
        *work = work.saturating_sub(terms * cost);

        // Each number above is a sum of products, rounded at most this often, and `size` bounds their absolute values.
        let error = ((terms as usize) * (self.swings.len() + 1) + count + 8) as f64 * f64::EPSILON;
        weights.iter_mut().for_each(|weight| *weight *= 1.0 + error);
        let size = |i: usize| {
            let swings: f64 = self.swings.iter().map(|column| column[i].abs()).sum();
            self.drive[i].abs() + swings + self.start_middle[i].abs() + self.start_radius[i]
        };
        let total: f64 = (0..count).map(|i| weights[i] * size(i)).sum();
        let slack = above(dot(&weights, &self.noise) + error * total);
        let spread = |j: usize| weights.iter().zip(&self.spread).map(|(weight, row)| weight * row[j]).sum::<f64>();
        let gains: Vec<f64> = (0..count).map(|j| above(spread(j) + row[j].abs() + 2.0 * TINY * terms as f64)).collect();
        // With room to double the total, no partial sum has overflowed.
        let finite = (2.0 * total + slack + gains.iter().sum::<f64>()).is_finite();
        finite.then(|| {
            let span = Interval::new(lo.min(centre - swing), hi.max(centre + swing));
            Sum { span: span + Interval::symmetric(slack), gains }
        })
    }
}

/// At least the exact value of a short sum of products that are not negative, given what was computed for it.
fn above(computed: f64) -> f64 {
    computed * (1.0 + 1e-12) + 1e-290
}

/// A guess, which saves summing a response that never ends.
fn decays(mut power: Matrix) -> bool {
    (0..=MOST_TERMS.ilog2()).any(|_| {
        power = square(&power);
        power.iter().all(|row| row.iter().map(|entry| entry.abs()).sum::<f64>() < 0.5)
    })
}

/// Roughly the least `x = gains * x + base`, as `(1 + G)(1 + G^2)(1 + G^4)... base`.
fn least_fixpoint(gains: &Matrix, mut x: Vec<f64>) -> Option<Vec<f64>> {
    let mut power = gains.clone();
    for _ in 0..24 {
        let more: Vec<f64> = power.iter().map(|row| dot(row, &x)).collect();
        if more.iter().zip(&x).all(|(more, x)| *more <= f64::EPSILON * x) {
            return Some(x);
        }
        x.iter_mut().zip(more).for_each(|(x, more)| *x += more);
        power = square(&power);
    }
    None
}

fn square(matrix: &Matrix) -> Matrix {
    let entry = |row: &[f64], j: usize| row.iter().zip(matrix).map(|(entry, other)| entry * other[j]).sum();
    matrix.iter().map(|row| (0..row.len()).map(|j| entry(row, j)).collect()).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
