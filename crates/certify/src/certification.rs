//! What is asked of `certify`, and what it answers.

use boundary::Reversal;
use search::{Failure, Point};

use crate::{Cover, Region, Zone};

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub method: Method,
    pub sampling: crate::Sampling,
    /// The caller has searched for failures, and wants only the verdict: no search, no zones, and a short sample.
    pub is_after_search: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    #[default]
    Auto,
    Lipschitz,
    Polynomial,
    Random,
}

#[derive(Clone, Debug, Default)]
pub struct Certification {
    pub verdict: Verdict,
    /// Why it is neither certified nor refuted.
    pub reason: Option<String>,
    /// The budget ended the attempt that `reason` tells of.
    pub is_cut_short: bool,
    /// The one that decided.
    pub method: Method,
    /// How many inputs were run for the verdict.
    pub tests: u64,
    /// None if `requires` admits nothing.
    pub range: Option<Region>,
    pub covers: Vec<Cover>,
    /// In place of the cover of the checks, if they were settled as polynomials.
    pub interpolations: Option<Vec<crate::Interpolation>>,
    /// The part of the range in which no check can fail, by value.
    pub share: f64,
    /// An estimate for the whole cover, if the budget ended it.
    pub tests_needed: Option<f64>,
    /// The rest of the range.
    pub open: Vec<Region>,
    /// Behind the verdict `Probable`.
    pub sample: Option<crate::Sample>,
    /// Of a refuted contract.
    pub zones: Vec<Zone>,
    /// Present under `continuous`, and where the contract claims nothing else. If it is proved and `is_safe`, the
    /// checks need no cover.
    pub continuity: Option<crate::continuity::Continuity>,
    /// Neighbouring inputs at the steps of `continuity`, for the caller to judge as jumps.
    pub neighbours: Vec<[Point; 2]>,
    pub failures: Vec<Failure>,
    pub reversals: Vec<Reversal>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    Certified,
    Refuted,
    Probable,
    #[default]
    Unknown,
}

impl Method {
    pub const ALL: [Method; 4] = [Method::Auto, Method::Lipschitz, Method::Polynomial, Method::Random];

    /// The name in reports and for `--method`.
    pub fn name(self) -> &'static str {
        match self {
            Method::Auto => "auto",
            Method::Lipschitz => "lipschitz",
            Method::Polynomial => "polynomial",
            Method::Random => "random",
        }
    }
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Certified => "certified",
            Verdict::Refuted => "refuted",
            Verdict::Probable => "probable",
            Verdict::Unknown => "unknown",
        }
    }
}
