//! What a fixpoint iteration needs of a domain (Cousot and Cousot, "Abstract interpretation", 1977).

use crate::Thresholds;

/// Sets of states, ordered by inclusion. [`crate::laws::check`] tests an implementation.
pub trait Lattice: Clone {
    /// True only if the set is empty.
    fn is_bottom(&self) -> bool;

    /// True only if `other` holds all of `self`.
    fn leq(&self, other: &Self) -> bool;

    /// Holds both.
    fn join(&self, other: &Self) -> Self;

    /// A part of `self` that holds all that the two have in common.
    fn meet(&self, other: &Self) -> Self;

    /// Holds both, and stops growing when it is applied again and again. `newer` need not hold `self`.
    fn widen(&self, newer: &Self, thresholds: &Thresholds) -> Self;

    /// Lies between the meet and `self`. It need not settle soon, so callers limit the number of steps.
    fn narrow(&self, newer: &Self) -> Self {
        self.meet(newer)
    }
}
