//! Internal to seamline: subjects that are other programs.
//!
//! A black box reads one JSON object of inputs a line, and prints one JSON value of outputs a line.

mod answer;
mod blackbox;
mod child;
mod host;
mod journal;
mod target;
#[cfg(test)]
mod tests;

pub use blackbox::{BlackBox, Call, Execution, Failure, Setup};
pub use target::Target;
