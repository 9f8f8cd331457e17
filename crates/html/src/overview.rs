//! The page's head and its table of functions.

use std::collections::BTreeSet;

use report::{Comparison, Function, Level, Report, Verdict, counted};
use serde_json::{Value, json};

use crate::function::{findings, note};

fn row(function: &Function) -> Value {
    let count = |level| function.findings.iter().filter(|finding| finding.level == level).count();
    let kinds: BTreeSet<&str> = findings(function).map(|finding| finding.kind.as_str()).collect();
    let held = |checks: &[report::Check]| checks.iter().filter(|check| check.status.holds()).count();
    json!({
        "name": function.name,
        "file": function.file,
        "line": function.line,
        "verdict": verdict_name(function),
        "rank": verdict(function) as usize,
        "errors": count(Level::Error),
        "warnings": count(Level::Warning),
        "known": function.known.len(),
        "isPlotted": function.page.as_ref().is_some_and(|page| !page.curves.is_empty()),
        "kinds": kinds,
        "branches": function.cover.as_ref().map(|cover| [cover.covered + cover.infeasible, cover.branches]),
        "checks": function.prove.as_ref().map(|proof| [held(&proof.checks), proof.checks.len()]),
        "certificate": function.certify.as_ref().map(|found| &found.verdict),
        "correct": function.perturb.as_ref().map(|study| [study.counts.correct, study.counts.runs]),
        "runs": function.runs,
    })
}

pub fn describe(report: &Report) -> Value {
    let interrupted = report.interrupted.then(|| "The run was interrupted: this is what was found so far.".to_owned());
    let errors = report.errors.iter().map(|error| format!("The job was not finished: {}", note(error)));
    let stale = report.baseline.iter().flat_map(Comparison::stale_lines);
    let notes = stale.map(|line| format!("In the baseline, {line}")).chain(report.notes.iter().map(note));
    json!({
        "verb": report.job.verb,
        "version": report.job.version,
        "problems": interrupted.into_iter().chain(errors).collect::<Vec<_>>(),
        "notes": notes.collect::<Vec<_>>(),
        "rows": report.functions.iter().map(row).collect::<Vec<_>>(),
    })
}

pub fn totals(report: &Report) -> String {
    let [errors, warnings] =
        [(Level::Error, "error"), (Level::Warning, "warning")].map(|(it, noun)| counted(report.count(it) as u64, noun));
    format!("{errors} and {warnings} in {}", counted(report.functions.len() as u64, "function"))
}

/// Each verdict's share of the functions. It shows without the script, as in a preview.
pub fn verdict_bar(report: &Report) -> String {
    let (mut parts, mut words, mut left) = (String::new(), Vec::new(), 0);
    for wanted in Verdict::ALL {
        let having: Vec<&Function> = report.functions.iter().filter(|function| verdict(function) == wanted).collect();
        let Some(name) = having.first().map(|function| verdict_name(function)) else { continue };
        let count = having.len();
        parts += &format!(
            r#"<rect class="{name}" x="{left}" width="{count}" height="1"><title>{count} {name}</title></rect>"#
        );
        words.push(format!("{count} {name}"));
        left += count;
    }
    let (label, width) = (words.join(", "), left.max(1));
    format!(
        r#"<svg class="bar" role="img" aria-label="{label}" viewBox="0 0 {width} 1" preserveAspectRatio="none">{parts}</svg>"#
    )
}

/// Only `check` gives a verdict. For another verb it follows from the findings.
fn verdict(function: &Function) -> Verdict {
    function.verdict.unwrap_or(match findings(function).map(|finding| finding.level).min() {
        Some(Level::Error) => Verdict::Error,
        Some(Level::Warning) => Verdict::Warning,
        None if function.skipped.is_some() => Verdict::Skipped,
        None => Verdict::Tested,
    })
}

fn verdict_name(function: &Function) -> &'static str {
    match verdict(function) {
        Verdict::Tested if function.verdict.is_none() => "no-findings",
        verdict => verdict.name(),
    }
}
