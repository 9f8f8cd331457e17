//! Internal to seamline: constraint rules and propagation, and SMT-LIB over a pipe.

mod term;

pub use term::{Array, ArrayNode, Node, Term, Terms};
