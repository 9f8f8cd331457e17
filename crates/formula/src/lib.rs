//! Internal to seamline: first-order formulas over the reals.

mod query;
mod syntax;

pub use domains::Interval;
pub use query::{Answer, Solver, Sphere};
pub use syntax::{Expr, Formula, Operation, Specification};
