//! What a program gets back from a check.

use std::fmt;
use std::time::Duration;

use ir::Diagnostic;
use report::{Level, Text, Verdict};

use crate::findings::note;

const PLAIN: Text = Text { colour: false };

/// What a check found. It displays as the command's text report.
#[derive(Clone, Debug)]
pub struct Report {
    report: report::Report,
    elapsed: Duration,
}

/// One function of a [`Report`].
#[derive(Clone, Copy, Debug)]
pub struct Function<'a>(&'a report::Function);

/// A fault, with the input that shows it.
#[derive(Clone, Copy, Debug)]
pub struct Finding<'a> {
    function: &'a report::Function,
    finding: &'a report::Finding,
}

/// Why the job could not be done. It displays as the command's message, with file, line and what to do.
#[derive(Clone)]
pub struct Error(String);

impl Report {
    pub(super) fn new(report: report::Report, elapsed: Duration) -> Report {
        Report { report, elapsed }
    }

    /// Whether some finding is an error, for which the command exits with status 1.
    pub fn has_errors(&self) -> bool {
        self.report.count(Level::Error) > 0
    }

    /// All findings, the worst first.
    pub fn findings(&self) -> impl Iterator<Item = Finding<'_>> {
        self.report.ranked_findings().into_iter().map(|(function, finding)| Finding { function, finding })
    }

    /// The chosen functions, skipped ones included, in the order of their files and lines.
    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        self.report.functions.iter().map(Function)
    }

    /// Everything, as `--format json` gives it.
    pub fn to_json(&self) -> String {
        report::to_json(&self.report)
    }
}

impl<'a> Function<'a> {
    /// In Rust, its path within the crate.
    pub fn name(self) -> &'a str {
        &self.0.name
    }

    /// `error`, `warning`, `skipped`, `tested`, `partly-proved` or `proved`, as in the JSON report.
    pub fn verdict(self) -> &'static str {
        self.0.verdict.unwrap_or(Verdict::Skipped).name()
    }

    /// Why it could not be run, or not on every input.
    pub fn skipped(self) -> Option<&'a str> {
        self.0.skipped.as_deref()
    }

    /// Its findings, the worst first.
    pub fn findings(self) -> impl Iterator<Item = Finding<'a>> {
        self.0.findings.iter().map(move |finding| Finding { function: self.0, finding })
    }
}

impl<'a> Finding<'a> {
    /// The function that was called. The fault may be in a callee.
    pub fn function(self) -> Function<'a> {
        Function(self.function)
    }

    /// Such as `jump` or `overflow`. `seamline explain` lists them, and later releases may add more.
    pub fn kind(self) -> &'a str {
        &self.finding.kind
    }

    /// If not, it is a warning.
    pub fn is_error(self) -> bool {
        self.finding.level == Level::Error
    }

    /// Where the fault is. For a clause from [`Check::spec`](crate::Check::spec) it is `--spec`.
    pub fn file(self) -> &'a str {
        &self.finding.place.file
    }

    /// The line in that file, from 1.
    pub fn line(self) -> u32 {
        self.finding.place.line
    }

    /// What went wrong, for a person. The wording may change.
    pub fn message(self) -> &'a str {
        &self.finding.message
    }

    /// The parameters by name, as a JSON object.
    pub fn input(self) -> String {
        self.finding.input.to_string()
    }

    /// A shell command that shows it again.
    pub fn replay(self) -> &'a str {
        &self.finding.replay
    }
}

impl Error {
    pub(super) fn of(errors: &[Diagnostic]) -> Error {
        Error(errors.iter().map(|error| PLAIN.error(&note(error))).collect::<String>().trim_end().to_owned())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&PLAIN.report(&self.report, self.elapsed))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// A test that returns an error prints it this way, so it too is the readable message.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {}
