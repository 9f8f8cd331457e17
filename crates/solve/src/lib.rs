//! Internal to seamline: constraint rules and propagation, and SMT-LIB over a pipe.

mod agenda;
mod label;
mod model;
mod propagate;
mod rules;
pub mod smt;
mod solver;
mod store;
mod term;

pub use model::{Evaluator, Model};
pub use rules::{RULES, Rule, RuleKind};
pub use solver::{Answer, Conflict, Solver};
pub use term::{Array, ArrayNode, Node, Term, Terms};
