//! What an analysis found, as plain data.

use crate::Domain;

/// An execution *meets the specification* if it fails no check and meets every `sometime`, or with none, returns.
#[derive(Clone, Debug, PartialEq)]
pub struct Proof {
    /// One for each of the program's `checks`.
    pub checks: Vec<Verdict>,
    /// The inputs that `requires` allows lie in here.
    pub allowed: Region,
    /// No input outside meets the specification. With `None`, none at all does: the subject is doomed.
    pub necessary: Option<Region>,
    /// No input inside any of these meets the specification.
    pub failing: Vec<Region>,
    /// One for each of the program's `watches`.
    pub watches: Vec<Watched>,
    /// No input satisfies `requires`.
    pub unsatisfiable: bool,
    /// All the code that may run was followed. If not, nothing is proved, even of a program with no checks.
    pub is_whole: bool,
    /// The rungs that ran to their end.
    pub domains: Vec<Domain>,
    pub stop: Stop,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Proved(Domain),
    Unreachable(Domain),
    /// No input that `requires` allows leads to its failure, as backward analysis shows.
    ProvedBackward,
    Open {
        /// No execution passes it, though perhaps none reaches it.
        fails_if_reached: bool,
        /// It cannot fail for an input outside.
        suspects: Region,
    },
}

/// One range for each of the program's `inputs`.
pub type Region = Vec<Range>;

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Range {
    /// Signed or not, as the source has it.
    Int { low: i128, high: i128 },
    /// With `low > high`, NaN alone.
    Float { low: f64, high: f64, nan: bool },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Watched {
    /// In all executions.
    pub forward: Seen,
    /// In those that meet the specification.
    pub specified: Seen,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Seen {
    Unreachable,
    /// It may be reached, and nothing more is known or asked.
    Reached,
    Within(Range),
}

/// Why the ladder ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// Each check is proved, unreachable or known to be violated.
    Settled,
    /// Every rung was tried.
    Exhausted,
    Budget,
    Interrupted,
    /// Code that cannot be followed may be reached, so nothing is proved. The reason reads on from "it".
    Unsupported(String),
}
