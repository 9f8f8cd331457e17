//! Internal to seamline: the IR read as constraints.
//!
//! A [`Graph`] is an entry with its calls inlined. A [`Machine`] gives each node and edge its relation between states.
//! What cannot be said exactly is approximated, either way, so a solution is only a candidate and a conflict no proof.

mod build;
mod contents;
mod graph;
mod inline;
mod input;
mod machine;
mod memory;
mod state;

pub use graph::{Graph, Link, NodeFacts};
pub use machine::{Machine, Mode, term_type};
pub use state::{Opening, State};
