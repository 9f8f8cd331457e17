//! The order, join, meet and widening of octagons.

use std::rc::Rc;

use domains::{Lattice, Thresholds};

use super::{Node, Octagon, Signed};
use crate::store::Bound;

/// How many limits that move each way are paired by a join.
const MAX_MOVED: usize = 12;

impl<N: Bound> Lattice for Octagon<N> {
    fn is_bottom(&self) -> bool {
        self.empty
    }

    fn leq(&self, other: &Self) -> bool {
        self.empty
            || !other.empty
                && other.nodes.iter().all(|(&x, node)| self.upper(x) <= node.upper)
                && other.relations().all(|(x, y, bound)| self.upper_sum(x, y) <= bound)
    }

    fn join(&self, other: &Self) -> Self {
        if self.empty || other.empty {
            return if self.empty { other.clone() } else { self.clone() };
        }
        let mut joined = Octagon { widenings: self.widenings.max(other.widenings), ..Octagon::default() };
        let (mut rising, mut falling) = (Vec::new(), Vec::new());
        for (&x, own) in &self.nodes {
            let Some(theirs) = other.nodes.get(&x) else { continue };
            joined.nodes.insert(x, Rc::new(Node { upper: own.upper.greatest(theirs.upper), sums: Vec::new() }));
            if own.upper != theirs.upper && own.upper.greatest(theirs.upper) < N::NONE {
                if own.upper < theirs.upper { rising.push(x) } else { falling.push(x) }
            }
        }
        let either = |x: Signed, y: Signed| self.upper_sum(x, y).greatest(other.upper_sum(x, y));
        for (x, y, _) in self.relations().chain(other.relations().filter(|&(x, y, _)| self.noted_sum(x, y).is_none())) {
            joined.note(x, y, either(x, y));
        }
        // Limits that move in opposite ways imply a relation that neither side has noted.
        rising.sort_unstable();
        falling.sort_unstable();
        for &x in rising.iter().rev().take(MAX_MOVED) {
            for &y in falling.iter().rev().take(MAX_MOVED).filter(|y| y.dim != x.dim) {
                joined.infer(x, y, either(x, y));
            }
        }
        joined
    }

    fn meet(&self, other: &Self) -> Self {
        let mut met = self.clone();
        met.empty |= other.empty;
        other.nodes.iter().for_each(|(&x, node)| met.limit(x, node.upper));
        other.relations().for_each(|(x, y, bound)| met.relate(x, y, bound));
        met
    }

    /// The result is not closed, as closing it could undo the widening. A limit that grows is dropped, since the ranges
    /// beside the relations have thresholds of their own.
    fn widen(&self, newer: &Self, thresholds: &Thresholds) -> Self {
        let mut wide = self.join(newer);
        if self.empty || newer.empty {
            return wide;
        }
        for (&x, node) in &mut wide.nodes {
            let node = Rc::make_mut(node);
            if node.upper > self.upper(x) {
                node.upper = N::NONE;
            }
            node.sums.retain_mut(|(y, bound)| {
                if *bound > self.upper_sum(x, *y) {
                    *bound = bound.widened(self.widenings, thresholds);
                }
                *bound < N::NONE
            });
        }
        wide.widenings = self.widenings.saturating_add(1);
        wide
    }
}
