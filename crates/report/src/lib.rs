//! Internal to seamline: findings as data, and their renderers.

mod accounts;
mod certification;
mod coverage;
pub mod floats;
mod job;
mod junit;
mod kinds;
mod learning;
mod model;
pub mod perturbation;
mod plot;
mod proof;
mod sarif;
mod site;
mod snippet;
mod summary;
mod text;
mod verdict;
mod witness;

pub use accounts::{accounts, annotations};
pub use certification::{Cell, Certify, Probability};
pub use coverage::{Cover, Outcome, Pair, Status, Test, to_lcov};
pub use job::{Comparison, Job, Shard, Stale, Staleness};
pub use junit::to_junit;
pub use kinds::{KINDS, Kind};
pub use learning::{Axis, Learn, LeastMargin, Polynomial, Sphere, TestedPoint};
pub use model::*;
pub use plot::{Curve, InputMap, Page, Piece, PlottedWitness, SampleEnding, Slice};
pub use proof::{Check, CheckStatus, ListedLine, Prove, Region};
pub use sarif::to_sarif;
pub use site::{Site, add_sites};
pub use snippet::decode;
pub use summary::counted;
pub use text::{Text, assignments, figure, show};
pub use verdict::{Verdict, provisos};
pub use witness::{ReplayStatus, Replayed, Witness};

pub fn to_json(report: &Report) -> String {
    serde_json::to_string_pretty(report).expect("a report has only string keys") + "\n"
}
