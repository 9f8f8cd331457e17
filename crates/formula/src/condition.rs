//! A formula that is judged at one point after another.

use crate::Formula;
use crate::evaluator::Evaluator;
use crate::normal::{Node, Normaliser};

pub struct Condition {
    node: Node,
    slots: usize,
    work: u64,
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

impl Condition {
    /// `free` is more than the index of any free variable.
    pub fn new(formula: &Formula, free: usize) -> Condition {
        let mut normaliser = Normaliser::new(free);
        let node = normaliser.node(formula, true);
        Condition { node, slots: normaliser.slots, work: WORK[usize::from(normaliser.slots > free + 1)] }
    }

    /// A coordinate that is NaN may be any real.
    pub fn judge(&self, point: &[f64]) -> Judgement {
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
