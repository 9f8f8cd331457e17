//! What a report says of the job that made it, which `merge` and baselines need.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::summary::counted;
use crate::text::printable;
use crate::{Level, Report};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// The release of seamline.
    pub version: String,
    /// `merge` for joined reports of several verbs.
    pub verb: String,
    /// Warnings are reported as errors.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deny_warnings: bool,
    /// For each file, the functions that it defines and this report leaves out.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub left_out: BTreeMap<String, BTreeSet<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
}

/// Of the whole job's functions, a shard has every `count`th, from the `index`th on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub index: usize,
    pub count: usize,
    /// How many functions the whole job has.
    pub functions: usize,
    /// The options that bear on the results.
    pub options: BTreeMap<String, Vec<String>>,
    /// A digest of the sources and settings.
    pub sources: String,
}

/// How the report compares with a baseline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub file: String,
    /// The job wrote the baseline anew, without the stale entries.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub written: bool,
    pub stale: Vec<Stale>,
}

/// An entry of a baseline that no finding matches.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stale {
    pub file: String,
    pub function: String,
    pub kind: String,
    pub level: Level,
    pub code: Vec<String>,
    pub reason: Staleness,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Staleness {
    NotFound,
    /// Not found, by a search that the budget ended.
    OutOfBudget,
    FunctionGone,
}

impl Job {
    pub fn new(verb: &str) -> Job {
        Job { version: env!("CARGO_PKG_VERSION").to_owned(), verb: verb.to_owned(), ..Job::default() }
    }
}

impl Report {
    /// Lines on how it compares with the baseline. Empty if there is none.
    pub fn baseline_text(&self) -> String {
        let Some(comparison @ Comparison { file, written, stale }) = &self.baseline else { return String::new() };
        let known = counted(self.functions.iter().map(|function| function.known.len() as u64).sum(), "finding");
        let ending = match stale.len() {
            _ if *written => format!("recorded {known} in {file}"),
            0 => format!("{file} knows {known}, not shown"),
            _ => format!("{file} knows {known}, not shown; --write-baseline removes what is stale"),
        };
        comparison.stale_lines().chain([printable(&ending)]).map(|line| line + "\n").collect()
    }
}

impl Comparison {
    pub fn stale_lines(&self) -> impl Iterator<Item = String> {
        let label = if self.written { "removed" } else { "stale" };
        self.stale.iter().map(move |stale| format!("{label}: {}", stale.describe()))
    }
}

impl Stale {
    pub fn describe(&self) -> String {
        let reason = match self.reason {
            Staleness::NotFound => "no longer found",
            Staleness::OutOfBudget => "not found within the budget",
            Staleness::FunctionGone => "the function is gone",
        };
        let Stale { file, function, kind, code, .. } = self;
        printable(&format!("{kind} in `{function}` ({file}), at `{}`: {reason}", code.join("; ")))
    }
}
