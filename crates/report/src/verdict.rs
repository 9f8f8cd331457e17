//! What `check` concludes of one function.

use serde::{Deserialize, Serialize};

use crate::Function;
use crate::summary::{counted, names};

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

/// What each of a few functions' verdicts rests on.
pub(crate) fn grounds(functions: &[Function]) -> Vec<String> {
    let mut lines = Vec::new();
    for (function, verdict) in functions.iter().filter_map(|function| Some((function, function.verdict?))) {
        let covered = function.cover.iter().filter(|cover| cover.branches > 0).map(|cover| {
            let feasible = cover.branches - cover.infeasible;
            format!("{} of {} taken", cover.covered, counted(feasible as u64, "feasible outcome"))
        });
        let checks = function.prove.as_ref().map_or(&[][..], |proof| &proof.checks);
        let held = checks.iter().filter(|check| check.status.holds()).count();
        let is_certified = function.certify.as_ref().is_some_and(|found| found.verdict == "certified");
        let proved = match &function.prove {
            _ if is_certified => Some("certified".to_owned()),
            None => Some("too large or too intricate for a proof".to_owned()),
            Some(_) if checks.is_empty() => None,
            Some(_) => Some(format!("{held} of {} proved", counted(checks.len() as u64, "check"))),
        };
        let grounds: Vec<String> = covered.chain(proved).filter(|_| verdict != Verdict::Skipped).collect();
        let grounds = if grounds.is_empty() { String::new() } else { format!(" ({})", grounds.join(", ")) };
        lines.push(format!("{}: {}{grounds}", function.name, verdict.name()));
        lines.extend(provisos(function).iter().map(|proviso| format!("  {proviso}")));
    }
    lines
}

/// What the verdict of `check` assumes and leaves open.
pub fn provisos(function: &Function) -> Vec<String> {
    let Some(verdict) = function.verdict.filter(|&verdict| verdict >= Verdict::PartlyProved) else { return Vec::new() };
    let has_open = function.prove.iter().flat_map(|proof| &proof.checks).any(|check| !check.status.holds());
    let finite = has_open.then_some("float inputs are finite");
    let assumptions = function.prove.iter().flat_map(|proof| &proof.assumptions).map(String::as_str);
    let mut lines: Vec<String> = assumptions.chain(finite).map(|assumption| format!("assumed: {assumption}")).collect();
    if verdict == Verdict::PartlyProved && !function.unproved.is_empty() {
        lines.push(format!("only tested for: {}", function.unproved.join(", ")));
    }
    lines
}

/// A line for each verdict that some of many functions have, but for those that the summary has told of.
pub(crate) fn tally(functions: &[Function]) -> Vec<String> {
    let line = |verdict: Verdict| {
        let those: Vec<&Function> = functions.iter().filter(|function| function.verdict == Some(verdict)).collect();
        (!those.is_empty()).then(|| format!("{} {}: {}", those.len(), verdict.name(), names(&those)))
    };
    Verdict::ALL.into_iter().filter(|&verdict| verdict > Verdict::Skipped).filter_map(line).collect()
}
