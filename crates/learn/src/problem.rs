//! What the learner needs of a function and its contract.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use formula::{Answer, Expr};

/// A function under test, with its contract. Only `execute` is costly: the rest is called many times a step.
pub trait Problem {
    /// The numeric inputs, in the order of every `input` slice.
    fn inputs(&self) -> Vec<Input>;

    /// Whether the precondition holds.
    fn admits(&mut self, input: &[f64]) -> bool;

    /// Runs the function on an admitted input that has not been run before. `None` stops the search.
    fn execute(&mut self, input: &[f64]) -> Option<Outcome>;

    /// By how much the postcondition would hold with these outputs: negative where it would break, and continuous
    /// where it can be. The scale is free. NaN or infinity says nothing.
    fn margin(&mut self, input: &[f64], outputs: &[f64]) -> f64;

    /// An admitted input near one that is not, for preconditions too narrow to meet by chance.
    fn repair(&mut self, _input: &[f64]) -> Option<Vec<f64>> {
        None
    }

    /// Where in the sphere the contract, as a formula, breaks with these outputs. Only a `hard` question, which is
    /// rare, is worth a solver's time.
    fn counterexample(&mut self, _sphere: &formula::Sphere, _outputs: &[Expr], _hard: bool) -> Answer {
        Answer::Unknown
    }
}

/// The values of one input. The ends are included, and may be infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Input {
    pub low: f64,
    pub high: f64,
    pub kind: Kind,
}

/// Inputs are rounded to their kind before a `Problem` sees them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Double,
    Single,
    Integer,
}

/// What one execution gave.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// Always as many, or none for a failed run. NaN and infinities are left out of the model.
    pub outputs: Vec<f64>,
    /// This run is a finding, which ends the search.
    pub violated: bool,
}

/// One execution.
#[derive(Clone, Debug, PartialEq)]
pub struct Point {
    pub input: Vec<f64>,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The same seed and the same answers give the same inputs in the same order, whatever the limits.
    pub seed: u64,
    /// The most calls of `execute`.
    pub runs: Option<u64>,
    pub time: Option<Duration>,
    /// Set to stop early and keep what was learned.
    pub interrupt: Arc<AtomicBool>,
    /// Executions to start from. They are not run again, and do not count in `runs`.
    pub earlier: Vec<Point>,
}
