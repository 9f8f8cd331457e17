//! A formula that is judged at one point after another.

use std::cell::RefCell;

use crate::evaluator::Evaluator;
use crate::normal::{Node, Normaliser};
use crate::{Expr, Formula};

pub struct Condition {
    node: Node,
    slots: usize,
    work: u64,
    /// Those of the formula that seem to be rounded. They follow a point's coordinates.
    constants: Vec<f64>,
    /// The slots whose values may be a little off what was meant.
    rounded: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Judgement {
    /// Certain, if there is one.
    pub truth: Option<bool>,
    /// An estimate of how far the truth is from changing. It is finite, and negative for a formula that is false. With
    /// no `truth`, its sign is a guess.
    pub margin: f64,
    /// In arithmetic operations, of some 20 ns. Like the rest, it depends on the point alone.
    pub work: u64,
}

/// What one judgement may take, with one bound variable and with more.
const WORK: [u64; 2] = [30_000, 150_000];

/// The share by which a rounded value may be off: a few ulps.
const SLACK: f64 = 4.0 * f64::EPSILON;
/// Rounding is not suspected of a margin that is more than this share of the largest coordinate.
const CLEAR_MARGIN: f64 = 1e-9;
/// So many rounded values are moved in every combination. Any others move along with them.
const MOST_INDEPENDENT: usize = 5;

impl Condition {
    /// `is_rounded` tells of each free variable whether it comes of a computation in doubles.
    pub fn new(formula: &Formula, is_rounded: &[bool]) -> Condition {
        let constants = RefCell::new(Vec::new());
        let formula = formula.replace(&|leaf| match *leaf {
            Expr::Constant(value) if seems_rounded(value) => {
                let mut constants = constants.borrow_mut();
                let index = constants.iter().position(|&known| known == value).unwrap_or_else(|| {
                    constants.push(value);
                    constants.len() - 1
                });
                Expr::Free(is_rounded.len() + index)
            }
            _ => leaf.clone(),
        });
        let constants = constants.into_inner();
        let free = is_rounded.len() + constants.len();
        let rounded = (0..free).filter(|&slot| is_rounded.get(slot) != Some(&false)).collect();
        let mut normaliser = Normaliser::new(free);
        let node = normaliser.node(&formula, true);
        let work = WORK[usize::from(normaliser.slots > free + 1)];
        Condition { node, slots: normaliser.slots, work, constants, rounded }
    }

    /// A coordinate that is NaN may be any real. A formula is not called false if rounding may be all that makes it
    /// so: the double `\pi` is less than the real one, so a sine is positive there.
    pub fn judge(&self, point: &[f64]) -> Judgement {
        let point = [point, &self.constants].concat();
        let mut judgement = self.judge_exactly(&point);
        let scale = point.iter().map(|value| value.abs()).filter(|&size| size < f64::MAX).fold(1.0, f64::max);
        // The least margin is that of an empty range, which may be only just empty.
        let is_close = judgement.margin >= -CLEAR_MARGIN * scale || judgement.margin == f64::MIN;
        if judgement.truth != Some(false) || !is_close || self.rounded.is_empty() {
            return judgement;
        }
        for corner in 0..1 << self.rounded.len().min(MOST_INDEPENDENT) {
            let mut moved = point.clone();
            for (k, &slot) in self.rounded.iter().enumerate() {
                moved[slot] *= if corner >> (k % MOST_INDEPENDENT) & 1 == 0 { 1.0 - SLACK } else { 1.0 + SLACK };
            }
            let Judgement { truth, work, .. } = self.judge_exactly(&moved);
            judgement.work += work;
            if truth != Some(false) {
                return Judgement { truth: None, ..judgement };
            }
        }
        judgement
    }

    fn judge_exactly(&self, point: &[f64]) -> Judgement {
        let mut evaluator = Evaluator::new(point, self.slots, self.work);
        let estimate = evaluator.with_half(|evaluator| evaluator.margin(&self.node));
        let truth = evaluator.truth(&self.node);
        let (low, high) = match truth {
            Some(true) => (0.0, f64::MAX),
            Some(false) => (f64::MIN, -f64::MIN_POSITIVE),
            None => (f64::MIN, f64::MAX),
        };
        let margin = if estimate.is_nan() { if high > 0.0 { high } else { low } } else { estimate.clamp(low, high) };
        Judgement { truth, margin, work: evaluator.spent }
    }
}

/// True of `0.1` and `\pi`, which fill a double's digits, and of what is beyond its integers; not of `3` or `0.25`.
fn seems_rounded(value: f64) -> bool {
    value.abs() >= 2f64.powi(53) || value.fract() != 0.0 && value.to_bits().trailing_zeros() < 20
}
