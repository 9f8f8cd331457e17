//! Which findings count: baselines, and `--deny`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use ir::Diagnostic;
use report::{Level, Report, Verdict};
use serde::Deserialize;

use crate::baseline::Baseline;
use crate::config::Config;

#[derive(Args)]
pub struct PolicyOptions {
    /// Set aside the findings that this file knows, and name its stale entries
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    baseline: Option<PathBuf>,
    /// Accept all findings by recording them in this file; entries of functions that are not examined stay
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    write_baseline: Option<PathBuf>,
    /// Report warnings as errors
    #[arg(long, value_enum, value_name = "WHAT", help_heading = HEADING)]
    deny: Option<Denied>,
}

pub const HEADING: &str = "Continuous integration";

#[derive(Clone, Copy, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Denied {
    Warnings,
}

pub struct Policy {
    baseline: Option<Baseline>,
    is_writing: bool,
    denies_warnings: bool,
}

impl PolicyOptions {
    /// Reads the baseline, so that a bad one is refused before the work starts. A replay ignores that of the settings.
    pub fn read(&self, config: &Config, is_replay: bool) -> Result<Policy, Diagnostic> {
        let baseline = match (&self.write_baseline, &self.baseline) {
            (Some(path), start) => Some(Baseline::open_for_writing(path, start.as_deref())?),
            (None, Some(path)) => Some(Baseline::read(path)?),
            (None, None) => config.baseline.as_deref().filter(|_| !is_replay).map(Baseline::read).transpose()?,
        };
        let denies_warnings = self.deny.or(config.deny).is_some();
        Ok(Policy { baseline, is_writing: self.write_baseline.is_some(), denies_warnings })
    }
}

impl Policy {
    /// The last steps on a finished report. `errors` are those that kept a part of the job from being done.
    pub fn apply(self, report: &mut Report, errors: &mut Vec<Diagnostic>) {
        report::add_sites(report);
        if let Some(baseline) = self.baseline {
            let is_finished = errors.is_empty() && report.errors.is_empty() && !report.interrupted;
            match (self.is_writing, is_finished) {
                (false, _) => baseline.compare(report),
                (true, true) => errors.extend(baseline.rewrite(report).err()),
                (true, false) => errors.push(Diagnostic::new("the baseline was not written: the job was not finished")),
            }
        }
        report.job.deny_warnings |= self.denies_warnings;
        if report.job.deny_warnings {
            deny_warnings(report);
        }
    }
}

fn deny_warnings(report: &mut Report) {
    for function in &mut report.functions {
        for finding in function.findings.iter_mut().chain(&mut function.known) {
            finding.denied |= std::mem::replace(&mut finding.level, Level::Error) == Level::Warning;
        }
        function.findings.sort_by(report::Finding::by_rank);
        if function.verdict == Some(Verdict::Warning) {
            function.verdict = Some(Verdict::Error);
        }
    }
}
