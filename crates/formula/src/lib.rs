//! Internal to seamline: first-order formulas over the reals.
//!
//! Arithmetic is exact, and a truth that is given is certain: it rests on intervals that are rounded outward. A
//! [`Condition`] judges a formula at a point. A [`Specification`] finds where polynomials break a contract.

mod condition;
mod decide;
mod enclose;
mod evaluator;
mod margin;
mod maximise;
mod normal;
mod query;
mod script;
mod syntax;
mod tape;

pub use condition::{Condition, Judgement};
pub use domains::Interval;
pub use query::{Answer, Solver, Sphere};
pub use syntax::{Expr, Formula, Operation, Specification};
