//! The report. Its field names are the JSON's, which users rely on.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The version of the JSON format. Adding a field does not change it.
pub const SCHEMA: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub schema: u32,
    /// The user stopped the run, so some functions were not finished.
    #[serde(default)]
    pub interrupted: bool,
    #[serde(default)]
    pub job: crate::Job,
    /// What kept a part of the job from being done.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Note>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<crate::Comparison>,
    #[serde(default)]
    pub notes: Vec<Note>,
    pub functions: Vec<Function>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub file: String,
    pub line: u32,
    /// From `check`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<crate::Verdict>,
    /// With the verdicts `tested` and `partly-proved`: the kinds of finding that no proof rules out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unproved: Vec<String>,
    /// Why it could not be run, or not on every input.
    pub skipped: Option<String>,
    pub runs: u64,
    /// With a journal: the executions that it saved, which `runs` leaves out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reused: Option<u64>,
    /// This is an earlier run's result, since nothing that it rests on has changed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cached: bool,
    /// The budget ended a search that would have gone on.
    pub cut_short: bool,
    pub findings: Vec<Finding>,
    /// The findings that a baseline sets aside.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub known: Vec<Finding>,
    /// The saved witnesses that were replayed before the search.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub witnesses: Vec<crate::Replayed>,
    /// What was assumed of the parameters, for want of a clause.
    pub guesses: Vec<String>,
    pub notes: Vec<Note>,
    #[serde(flatten)]
    pub execution: Option<Execution>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seams: Option<Seams>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cover: Option<crate::Cover>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prove: Option<crate::Prove>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub certify: Option<crate::Certify>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub learn: Option<crate::Learn>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub perturb: Option<crate::perturbation::Perturb>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<crate::Page>,
}

/// What `run` saw.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Execution {
    pub input: Value,
    pub returned: bool,
    /// Null unless the function returned a value.
    pub result: Value,
    /// Memory behind the parameters, and written globals.
    pub outputs: serde_json::Map<String, Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seams {
    pub boundaries: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub kind: String,
    pub level: Level,
    /// It is an error only because warnings are denied.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub denied: bool,
    #[serde(flatten)]
    pub place: Place,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub site: Option<crate::Site>,
    pub message: String,
    pub input: Value,
    /// The inputs of the calls before, in a sequence.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Value>,
    /// The keys of `input` that are values from the outside world.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outside: Vec<String>,
    #[serde(flatten)]
    pub jump: Option<Jump>,
    /// For a hang: whether the state provably repeats.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeats: Option<bool>,
    /// For a broken contract: what the function returned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<Value>,
    /// The calls that led to the place, innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub callers: Vec<Place>,
    /// For a black box that crashed or stalled: the last lines of its standard error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stderr: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// A shell command that shows it again.
    pub replay: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Jump {
    pub neighbor: Value,
    #[serde(with = "crate::floats")]
    pub size: f64,
    /// The size, as a share of the output's largest magnitude nearby.
    #[serde(with = "crate::floats")]
    pub relative_size: f64,
    /// Which output jumps: `result`, or a name such as `state.level`.
    pub output: String,
    /// That output at `input`, and at `neighbor`.
    pub values: [Value; 2],
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
    /// In bytes, from 1. 0 if unknown.
    pub column: u32,
    /// The text, where `file` is only a label such as `--spec`.
    #[serde(default, rename = "source", skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// A remark, or an error that stops the job.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Note {
    pub message: String,
    #[serde(flatten)]
    pub place: Option<Place>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
}

impl Report {
    pub fn new(job: crate::Job) -> Report {
        let (errors, notes, functions) = Default::default();
        Report { schema: SCHEMA, interrupted: false, job, errors, baseline: None, notes, functions }
    }

    /// Each finding with its function, the worst first.
    pub fn ranked_findings(&self) -> Vec<(&Function, &Finding)> {
        let mut all: Vec<_> = self.functions.iter().flat_map(|f| f.findings.iter().map(move |one| (f, one))).collect();
        all.sort_by(|(_, a), (_, b)| a.by_rank(b));
        all
    }

    pub fn count(&self, level: Level) -> usize {
        self.functions.iter().flat_map(|function| &function.findings).filter(|finding| finding.level == level).count()
    }
}

impl Place {
    pub fn is_in_file(&self) -> bool {
        self.text.is_none() && !self.file.is_empty() && !is_label(&self.file)
    }
}

/// Whether a place's `file` is an option, such as `--spec` or a black box's `--signature`.
pub fn is_label(file: &str) -> bool {
    file.starts_with("--")
}

impl Finding {
    /// Its level if warnings were not denied.
    pub fn own_level(&self) -> Level {
        if self.denied { Level::Warning } else { self.level }
    }

    /// Of other kinds, the failures on one line have one cause.
    pub fn has_exact_place(&self) -> bool {
        matches!(&*self.kind, "jump" | "contract")
    }

    pub fn has_cause_of(&self, other: &Finding) -> bool {
        let (a, b) = (&self.place, &other.place);
        (&self.kind, &a.file, a.line, &a.text) == (&other.kind, &b.file, b.line, &b.text)
            && (!self.has_exact_place() || a.column == b.column)
    }

    /// Errors come before warnings, failures before jumps, and relatively large jumps before small ones.
    pub fn by_rank(&self, other: &Finding) -> std::cmp::Ordering {
        let weight = |finding: &Finding| finding.jump.as_ref().map_or(f64::INFINITY, |jump| jump.relative_size);
        self.level.cmp(&other.level).then(weight(other).total_cmp(&weight(self)))
    }
}
