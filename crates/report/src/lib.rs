//! Internal to seamline: findings as data, and their renderers.

mod certification;
mod coverage;
pub mod floats;
mod kinds;
mod learning;
mod model;
pub mod perturbation;
mod plot;
mod proof;
mod snippet;
mod summary;
mod text;
mod verdict;
mod witness;

pub use certification::{Cell, Certify, Probability};
pub use coverage::{Cover, Outcome, Pair, Status, Test, to_lcov};
pub use kinds::{KINDS, Kind};
pub use learning::{Axis, Learn, LeastMargin, Polynomial, Sphere, TestedPoint};
pub use model::*;
pub use plot::{Curve, InputMap, Page, Piece, PlottedWitness, SampleEnding, Slice};
pub use proof::{Check, CheckStatus, ListedLine, Prove, Region};
pub use snippet::decode;
pub use text::{Text, figure, show};
pub use verdict::Verdict;
pub use witness::{ReplayStatus, Replayed, Witness};

pub fn to_json(report: &Report) -> String {
    serde_json::to_string_pretty(report).expect("a report has only string keys") + "\n"
}
