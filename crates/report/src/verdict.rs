//! What `check` concludes of one function.

use serde::{Deserialize, Serialize};

/// The worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// It has a finding at the level of an error.
    Error,
    /// It has findings, all of them warnings.
    Warning,
    /// Nothing was found, but it could not be run, or not on every input.
    Skipped,
    /// Nothing was found by running it.
    Tested,
    /// No run-time check and no clause of its contract can fail. The kinds in `unproved` were only tested.
    PartlyProved,
    /// No finding of any kind is possible.
    Proved,
}

impl Verdict {
    pub const ALL: [Verdict; 6] =
        [Verdict::Error, Verdict::Warning, Verdict::Skipped, Verdict::Tested, Verdict::PartlyProved, Verdict::Proved];

    pub fn name(self) -> &'static str {
        match self {
            Verdict::Error => "error",
            Verdict::Warning => "warning",
            Verdict::Skipped => "skipped",
            Verdict::Tested => "tested",
            Verdict::PartlyProved => "partly-proved",
            Verdict::Proved => "proved",
        }
    }
}
