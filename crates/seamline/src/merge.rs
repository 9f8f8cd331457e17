//! `merge`: joins JSON reports into one.

mod paths;
mod shards;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use ir::Diagnostic;
use report::{Finding, Function, Job, Note, Report, Staleness};
use serde_json::Value;

use crate::arguments::Format;
use crate::config;
use crate::job::nothing_ran;
use crate::output::present;
use crate::policy::PolicyOptions;
use crate::stored::{self, Stored};

#[derive(Args)]
pub struct MergeOptions {
    /// Reports from --format json: all the shards of one job, or reports that are no shards
    #[arg(value_name = "FILE", required = true)]
    reports: Vec<PathBuf>,
    /// The settings that give `baseline` and `deny` [default: the nearest seamline.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also write the report as one self-contained page; it has plots if the reports were made with --html
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    policy: PolicyOptions,
}

const REPORT: Stored = Stored { what: "a report", key: "schema", version: report::SCHEMA, writer: "--format json" };

/// A report, and the file that it came from.
struct Input<'a> {
    path: &'a Path,
    report: Report,
}

pub fn merge(options: &MergeOptions) -> Result<u8, Diagnostic> {
    crate::page::check_destination(options.html.as_deref())?;
    let start = Instant::now();
    let config = options.config.clone().or_else(|| config::find(&[]));
    let policy =
        options.policy.read(&config.map(|file| config::read(&file)).transpose()?.unwrap_or_default(), false)?;
    let inputs: Vec<Input> = options.reports.iter().map(|path| read(path)).collect::<Result<_, _>>()?;
    let mut report = joined(shards::in_order(inputs)?);
    let mut errors =
        Vec::from_iter(nothing_ran(&report.functions).filter(|_| report.errors.is_empty() && !report.interrupted));
    policy.apply(&mut report, &mut errors);
    present(options.format, options.html.as_deref(), report, &errors, start.elapsed())
}

fn read(path: &Path) -> Result<Input<'_>, Diagnostic> {
    let text = front::read_text(path)?;
    let mut report: Report = stored::parse(&REPORT, path, &text)?;
    let mut unknown = BTreeSet::new();
    if !report.job.version.is_empty() && report.job.version != env!("CARGO_PKG_VERSION") {
        find_unknown(&serde_json::from_str(&text).unwrap_or_default(), &serde_json::json!(report), &mut unknown);
    }
    if !unknown.is_empty() {
        let (name, fields) = (path.display(), Vec::from_iter(unknown).join("`, `"));
        let message = format!("{name} has fields that this release does not know, and leaves out: `{fields}`");
        report.notes.push(Note { message, place: None, help: Some("upgrade seamline".to_owned()) });
    }
    Ok(Input { path, report })
}

fn find_unknown(written: &Value, read: &Value, unknown: &mut BTreeSet<String>) {
    for (key, value) in written.as_object().into_iter().flatten() {
        match read.get(key) {
            Some(read) => find_unknown(value, read, unknown),
            None => drop(unknown.insert(key.clone())),
        }
    }
    for (index, item) in written.as_array().into_iter().flatten().enumerate() {
        find_unknown(item, &read[index], unknown);
    }
}

/// Shards come in their order.
fn joined(reports: Vec<Report>) -> Report {
    let first = &reports[0].job;
    let mut whole =
        Report::new(Job::new(if reports.iter().all(|it| it.job.verb == first.verb) { &first.verb } else { "merge" }));
    let (is_sharded, mut lists) = (first.shard.is_some(), Vec::new());
    let all_have_baselines = reports.iter().all(|it| it.baseline.is_some());
    for report in reports {
        whole.interrupted |= report.interrupted;
        whole.job.deny_warnings |= report.job.deny_warnings;
        add_new(&mut whole.notes, report.notes);
        add_new(&mut whole.errors, report.errors);
        for (file, names) in report.job.left_out {
            whole.job.left_out.entry(file).or_default().extend(names);
        }
        match (&mut whole.baseline, report.baseline.filter(|_| all_have_baselines)) {
            (Some(all), Some(mut more)) => {
                // Each report names the functions that are gone, unless it has one in a new file.
                let is_gone = |stale: &report::Stale| stale.reason == Staleness::FunctionGone;
                all.stale.retain(|stale| !is_sharded || !is_gone(stale) || more.stale.contains(stale));
                more.stale.retain(|stale| !(is_sharded && is_gone(stale) || all.stale.contains(stale)));
                all.stale.extend(more.stale);
                all.stale.sort();
            }
            (all, more) => *all = more,
        }
        lists.push(report.functions);
    }
    whole.functions = if is_sharded { shards::interleaved(lists) } else { united(lists) };
    for function in &whole.functions {
        whole.job.left_out.get_mut(&function.file).map(|names| names.remove(&function.name));
    }
    whole.job.left_out.retain(|_, names| !names.is_empty());
    whole
}

/// Each function once, in the order of files and lines.
fn united(lists: Vec<Vec<Function>>) -> Vec<Function> {
    let (mut all, mut indices) = (Vec::<Function>::new(), HashMap::new());
    for function in lists.into_iter().flatten() {
        let index = *indices.entry((function.file.clone(), function.line, function.name.clone())).or_insert(all.len());
        match all.get_mut(index) {
            Some(earlier) => absorb(earlier, function),
            None => all.push(function),
        }
    }
    all.sort_by_cached_key(|function| (std::path::absolute(&function.file).unwrap_or_default(), function.line));
    all
}

/// Findings add up. Where both ran one method, the later result stands.
fn absorb(earlier: &mut Function, mut later: Function) {
    let mut findings: Vec<(Finding, bool)> = Vec::new();
    for function in [&mut *earlier, &mut later] {
        let known = function.known.drain(..).map(|finding| (finding, true));
        let mut all: Vec<_> = function.findings.drain(..).map(|finding| (finding, false)).chain(known).collect();
        all.retain(|(finding, is_known)| {
            let Some(same) = findings.iter_mut().find(|(other, _)| finding.has_cause_of(other)) else { return true };
            if (*is_known, finding.level) < (same.1, same.0.level) {
                *same = (finding.clone(), *is_known);
            }
            false
        });
        findings.append(&mut all);
    }
    findings.sort_by(|(a, _), (b, _)| a.by_rank(b));
    let mut fields = serde_json::json!(earlier);
    for (key, value) in serde_json::json!(later).as_object().into_iter().flatten() {
        fields[key] = value.clone();
    }
    let (mut notes, mut guesses) = (earlier.notes.clone(), earlier.guesses.clone());
    add_new(&mut notes, later.notes.clone());
    add_new(&mut guesses, later.guesses.clone());
    let of_findings = findings.first().map(|(worst, _)| match worst.level {
        report::Level::Error => report::Verdict::Error,
        report::Level::Warning => report::Verdict::Warning,
    });
    let listed = |wanted: bool| findings.iter().filter(|it| it.1 == wanted).map(|it| it.0.clone()).collect();
    *earlier = Function {
        verdict: earlier.verdict.into_iter().chain(later.verdict).min().map(|it| of_findings.unwrap_or(it)),
        skipped: earlier.skipped.take().or(later.skipped.clone()),
        runs: earlier.runs.saturating_add(later.runs),
        cut_short: earlier.cut_short || later.cut_short,
        findings: listed(false),
        known: listed(true),
        notes,
        guesses,
        ..serde_json::from_value(fields).unwrap_or(later)
    };
}

fn add_new<T: PartialEq>(all: &mut Vec<T>, mut more: Vec<T>) {
    more.retain(|item| !all.contains(item));
    all.append(&mut more);
}
