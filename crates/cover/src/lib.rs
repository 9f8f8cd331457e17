//! Internal to seamline: a small test suite that takes every feasible branch.

mod coverage;
mod edges;
mod effort;
mod failures;
mod independence;
mod marks;
mod minimise;
pub mod paths;
pub mod proof;
mod schedule;
mod suite;
mod trail;

pub use coverage::{Coverage, Criteria, Marked, Pair, Request, Status, Strategy, Test};
pub use effort::Effort;
pub use failures::aim_at_failures;
pub use marks::{Condition, Outcome, mark_conditions};
