//! What a contract claims beyond its checks: of the outputs as functions of the inputs.

use ir::{FaultId, Loc};

use crate::Scalar;

/// `increasing x` or `decreasing x`: of two admitted inputs that differ only in `x`, the results are in that order.
#[derive(Clone, Debug, PartialEq)]
pub struct Monotonic {
    pub parameter: String,
    /// The parameter's cell. In a sequence of calls, that of the first.
    pub cell: usize,
    pub is_increasing: bool,
    pub at: Loc,
}

/// What a universal program shows of its outputs and clauses. Each `usize` but a word's is an index in its `watches`.
/// Those watches come after the subject's return and before its `ensures` is checked, but for an approximation's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Claims {
    /// Every number among the outputs that has a fixed place. The result's come first.
    pub outputs: Vec<WatchedOutput>,
    /// The names of the other outputs, such as an array whose length varies.
    pub unwatched: Vec<String>,
    /// Whether there is any `ensures`.
    pub has_ensures: bool,
    pub approximations: Vec<WatchedApproximation>,
    /// As for a subject, but with watches for words.
    pub continuity: crate::Continuity,
    /// Each speaks of the first of `outputs`, and of the input that has its cell.
    pub monotonic: Vec<Monotonic>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct WatchedOutput {
    /// `\result`, `\result.x`, `out[1]`, `state.level`.
    pub name: String,
    pub scalar: Scalar,
    /// It is not reached where the memory is not there: behind a null pointer, or freed.
    pub watch: usize,
    /// Its index among the words of the same function's [`crate::Subject`], if it has one.
    pub word: Option<usize>,
}

/// The doubles that an `approximates` compares, just before it does. Where its behavior does not apply, none is reached.
#[derive(Clone, Debug, PartialEq)]
pub struct WatchedApproximation {
    pub result: usize,
    pub reference: usize,
    /// The whole tolerance, with its relative part multiplied out.
    pub allowed: usize,
    /// Its check, unless the contract allows it to fail.
    pub fault: Option<FaultId>,
    pub at: Loc,
}

impl Monotonic {
    /// As it is written.
    pub fn clause(&self) -> String {
        format!("{} {}", if self.is_increasing { "increasing" } else { "decreasing" }, self.parameter)
    }
}

impl Scalar {
    /// The largest difference that is put down to rounding, in an output that gets this large nearby.
    pub fn rounding_noise(self, magnitude: f64) -> f64 {
        match self {
            Scalar::F64 => (16384.0 * f64::EPSILON * magnitude).max(1e-290),
            Scalar::F32 => (64.0 * f64::from(f32::EPSILON) * magnitude).max(1e-33),
            Scalar::Bool | Scalar::Int { .. } => 0.0,
        }
    }
}
