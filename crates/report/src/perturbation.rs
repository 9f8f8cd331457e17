//! What `perturb` adds to a function.

mod listing;
pub(crate) mod text;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Execution;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Perturb {
    pub model: String,
    pub oracle: Oracle,
    /// How many inputs were perturbed.
    pub inputs: u64,
    /// How many more were of no use, since they fail unperturbed.
    pub left_out: u64,
    /// How many runs it takes to try each evaluation of each point on each input.
    pub space: u64,
    pub extent: Extent,
    #[serde(flatten)]
    pub counts: Counts,
    /// Those with a run.
    pub points: Vec<Point>,
    /// The others, which have no class.
    pub untried: Vec<Expression>,
    /// From `--point`: the one run that was made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replayed: Option<Replayed>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Oracle {
    Same,
    Contract,
}

/// Which runs of the space were made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Extent {
    Exhaustive,
    /// A uniform random sample.
    Sample,
    /// Some that stand for no others.
    Partial,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Counts {
    pub runs: u64,
    pub correct: u64,
    pub wrong: u64,
    pub crashed: u64,
    pub hung: u64,
    /// For a sample: where the share of correct runs in the whole space lies, with 95% confidence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interval: Option<[f64; 2]>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Point {
    #[serde(flatten)]
    pub expression: Expression,
    #[serde(flatten)]
    pub counts: Counts,
    pub class: Class,
    pub reasons: Vec<Reason>,
    /// The first run that was not correct.
    pub failing: Option<Case>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expression {
    pub file: String,
    pub line: u32,
    /// In bytes, from 1.
    pub column: u32,
    /// The place just after its last byte.
    pub end_line: u32,
    pub end_column: u32,
    pub text: String,
    /// The function that it is in.
    pub function: String,
    /// In the unperturbed runs of all inputs.
    pub evaluations: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    Fragile,
    Sensitive,
    Robust,
    Antifragile,
}

/// Why a point tolerates perturbation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reason {
    pub kind: String,
    pub evidence: String,
    /// For `overfit`: the run on a fresh input that was not correct.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failing: Option<Case>,
}

/// One perturbed run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    /// Null if it is very large. The replay has it.
    pub input: Value,
    /// Which evaluation of the point is changed, from 1.
    pub evaluation: u64,
    pub ending: Ending,
    /// What the run does: "returns 7, not 6".
    pub message: String,
    /// A shell command that makes this run again.
    pub replay: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    Correct,
    Wrong,
    Crashed,
    Hung,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Replayed {
    #[serde(flatten)]
    pub case: Case,
    /// What the evaluation gives unperturbed, if that is known.
    pub value: Value,
    pub unperturbed: Execution,
    pub perturbed: Execution,
}

impl Counts {
    /// The share of correct runs. NaN if there are no runs.
    pub fn ratio(&self) -> f64 {
        self.correct as f64 / self.runs as f64
    }

    /// By the thresholds of Danglot and others, "Correctness Attraction". There has to be a run.
    pub fn class(&self) -> Class {
        match self.correct {
            0 => Class::Fragile,
            correct if correct == self.runs => Class::Antifragile,
            correct if correct >= self.runs - self.runs / 4 => Class::Robust,
            _ => Class::Sensitive,
        }
    }
}

impl Class {
    pub const ALL: [Class; 4] = [Class::Fragile, Class::Sensitive, Class::Robust, Class::Antifragile];

    pub fn name(self) -> &'static str {
        match self {
            Class::Fragile => "fragile",
            Class::Sensitive => "sensitive",
            Class::Robust => "robust",
            Class::Antifragile => "antifragile",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_change_exactly_at_their_thresholds() {
        let class = |(correct, runs)| Counts { runs, correct, wrong: 0, crashed: 0, hung: 0, interval: None }.class();
        assert_eq!([(0, 9), (1, 9999), (3, 4), (9, 9)].map(class), Class::ALL);
        assert_eq!([(0, 1), (74_999, 100_000), (99_999, 100_000), (1, 1)].map(class), Class::ALL);
        assert_eq!([(5, 7), (6, 7)].map(class), [Class::Sensitive, Class::Robust]);
    }
}
