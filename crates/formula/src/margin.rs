//! How far a formula is from changing its truth: positive where it holds. A conjunction has the least margin of its
//! parts, and an `\exists` the greatest that a search finds (Fainekos and Pappas, "Robustness of temporal logic
//! specifications", 2009). Nothing here is certain.

use crate::evaluator::Evaluator;
use crate::maximise::maximise;
use crate::normal::{Block, Node};

impl Evaluator {
    /// At `self.point`. NaN if a comparison that counts has no value.
    pub fn margin(&mut self, node: &Node) -> f64 {
        match node {
            Node::Sign(predicate, tape) => {
                let value = self.estimate(tape);
                let margin = match (predicate.less, predicate.greater) {
                    (true, true) => value.abs(),
                    (true, false) => -value,
                    (false, true) => value,
                    (false, false) => -value.abs(),
                };
                match margin {
                    0.0 if !predicate.equal => -f64::MIN_POSITIVE,
                    0.0 => 0.0,
                    _ => margin,
                }
            }
            Node::All(parts) => self.extreme(parts, 1.0),
            Node::Any(parts) => self.extreme(parts, -1.0),
            Node::Exists(true, block) => self.best(block),
            Node::Exists(false, block) => -self.best(block),
        }
    }

    /// The least margin, or for a negative `sign` the greatest.
    fn extreme(&mut self, parts: &[Node], sign: f64) -> f64 {
        let (mut least, mut has_gap) = (f64::MAX, false);
        for part in parts {
            let margin = sign * self.margin(part);
            (least, has_gap) = (least.min(margin), has_gap || margin.is_nan());
        }
        if has_gap && least >= 0.0 { f64::NAN } else { sign * least }
    }

    /// The greatest margin of the body that a search finds. The variables are left where that is.
    pub fn best(&mut self, block: &Block) -> f64 {
        let (margin, fractions) = maximise(block.variables.len(), &mut |fractions| {
            let margin = if self.place(block, fractions) { self.margin(&block.body) } else { f64::MIN };
            (margin, self.is_spent())
        });
        self.place(block, &fractions);
        margin
    }

    /// Puts each variable so far along its range, unless a range is empty.
    fn place(&mut self, block: &Block, fractions: &[f64]) -> bool {
        self.charge(1);
        for (variable, &fraction) in block.variables.iter().zip(fractions) {
            let (mut low, mut high) = (f64::NEG_INFINITY, f64::INFINITY);
            for limit in &variable.limits {
                let value = self.estimate(&limit.value);
                if limit.is_upper {
                    high = high.min(if limit.is_strict { value.next_down() } else { value });
                } else {
                    low = low.max(if limit.is_strict { value.next_up() } else { value });
                }
            }
            if low > high {
                return false;
            }
            let far = |fraction: f64| (fraction / (1.0 + 1e-6 - fraction)).powi(2);
            let value = match (low.is_finite(), high.is_finite()) {
                (true, true) => low * (1.0 - fraction) + high * fraction,
                (true, false) => low + far(fraction),
                (false, true) => high - far(1.0 - fraction),
                (false, false) => far(fraction) - far(1.0 - fraction),
            };
            self.point[variable.slot] = value.clamp(low, high);
        }
        true
    }
}
