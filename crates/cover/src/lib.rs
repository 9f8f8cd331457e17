//! Internal to seamline: a small test suite that takes every feasible branch.

mod marks;

pub use marks::{Condition, Outcome, mark_conditions};
