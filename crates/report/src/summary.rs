//! The last screen of a text report: what was found where, and what was left out.

use std::collections::HashMap;
use std::hash::Hash;
use std::time::Duration;

use crate::coverage::totals;
use crate::text::{MOST_DETAILED_FUNCTIONS, printable};
use crate::{Cover, Function, Level, Prove, Report, verdict};

const MOST_FUNCTIONS: usize = 10;
const MOST_REASONS: usize = 5;
const MOST_GUESSES: usize = 3;
const MOST_NAMES: usize = 3;

pub fn summary(report: &Report, elapsed: Duration) -> String {
    let is_checked = report.functions.iter().any(|function| function.verdict.is_some());
    let is_few = report.functions.len() <= MOST_DETAILED_FUNCTIONS;
    let mut lines = if is_checked && is_few { Vec::new() } else { with_findings(report) };
    lines.extend(if is_few { verdict::grounds(&report.functions) } else { verdict::tally(&report.functions) });
    lines.extend(skipped(report));
    let guesses =
        report.functions.iter().flat_map(|f| f.guesses.iter().map(|guess| format!("guessed in {}: {guess}", f.name)));
    lines.extend(capped(guesses.collect(), MOST_GUESSES, "more guesses"));
    let cut_short: Vec<&Function> = report.functions.iter().filter(|f| f.cut_short && f.skipped.is_none()).collect();
    if report.interrupted {
        lines.push("interrupted: this is what was found so far".to_owned());
    } else if !cut_short.is_empty() {
        lines.push(format!("out of budget in {}: more --time or --runs may find more", names(&cut_short)));
    }
    let ran = report.functions.iter().filter(|function| function.skipped.is_none()).count();
    let left_out =
        Some(report.functions.len() - ran).filter(|&count| count > 0).map(|count| format!(", {count} skipped"));
    let counts = [(Level::Error, "error"), (Level::Warning, "warning")]
        .map(|(level, noun)| counted(report.count(level) as u64, noun));
    let covers: Vec<&Cover> = report.functions.iter().filter_map(|function| function.cover.as_ref()).collect();
    if !is_checked
        && covers.iter().any(|cover| {
            cover.solver.is_none() && cover.path_lengths.is_none() && cover.covered + cover.infeasible < cover.branches
        })
    {
        lines.push("no SMT solver was found, which might settle what is open: see `seamline doctor`".to_owned());
    }
    let proofs: Vec<&Prove> = report.functions.iter().filter_map(|function| function.prove.as_ref()).collect();
    let verdicts: Vec<_> = report.functions.iter().filter_map(|function| function.certify.as_ref()).collect();
    let studies: Vec<_> = report.functions.iter().filter_map(|function| function.perturb.as_ref()).collect();
    let verdict = match () {
        () if !studies.is_empty() => crate::perturbation::text::totals(&studies) + ",",
        () if !is_checked && !verdicts.is_empty() => crate::certification::totals(&verdicts) + ",",
        () if !is_checked && !proofs.is_empty() => crate::proof::totals(proofs) + ",",
        () if !is_checked && !covers.is_empty() => totals(covers.iter().copied()) + ",",
        () if report.ranked_findings().is_empty() && report.baseline.is_some() => "nothing new".to_owned(),
        () if report.ranked_findings().is_empty() => "nothing found".to_owned(),
        () => counts.join(" and "),
    };
    let reused = report.functions.iter().find_map(|function| function.reused).filter(|&count| count > 0);
    let cached = report.functions.iter().filter(|function| function.cached).count() as u64;
    lines.push(format!(
        "{} in {}{} ({}{}{}, {:.1} s)",
        verdict,
        counted(ran as u64, "function"),
        left_out.unwrap_or_default(),
        counted(report.functions.iter().map(|function| function.runs).sum(), "run"),
        reused.map_or(String::new(), |count| format!(" and {count} from the journal")),
        if cached > 0 { format!(", {} cached", counted(cached, "function")) } else { String::new() },
        elapsed.as_secs_f64(),
    ));
    printable(&lines.join("\n"))
}

/// A line for each function, the worst first. A lone function needs no table.
fn with_findings(report: &Report) -> Vec<String> {
    let ranked = report.ranked_findings();
    let groups = grouped(ranked.iter().map(|&(function, finding)| ((&function.name, &function.file), finding)));
    if report.functions.len() == 1 {
        return Vec::new();
    }
    let width = groups.iter().take(MOST_FUNCTIONS).map(|((name, _), _)| name.len()).max().unwrap_or(0);
    let lines = groups.iter().map(|((name, _), findings)| {
        let kinds = grouped(findings.iter().map(|finding| (&finding.kind, ())));
        let kinds: Vec<String> = kinds.iter().map(|(kind, all)| format!("{} {kind}", all.len())).collect();
        format!("{name:width$}  {}", kinds.join(", "))
    });
    capped(lines.collect(), MOST_FUNCTIONS, "more functions with findings")
}

fn skipped(report: &Report) -> Vec<String> {
    let mut groups =
        grouped(report.functions.iter().filter_map(|function| Some((function.skipped.as_ref()?, function))));
    groups.sort_by_key(|(_, functions)| std::cmp::Reverse(functions.len()));
    let lines = groups.iter().map(|(reason, functions)| format!("skipped {}: {reason}", names(functions)));
    capped(lines.collect(), MOST_REASONS, "more reasons for skipping")
}

/// Groups in the order in which their keys first appear.
pub fn grouped<K: Copy + Eq + Hash, V>(pairs: impl Iterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut groups: Vec<(K, Vec<V>)> = Vec::new();
    let mut indices = HashMap::new();
    for (key, value) in pairs {
        let index = *indices.entry(key).or_insert(groups.len());
        match groups.get_mut(index) {
            Some((_, values)) => values.push(value),
            None => groups.push((key, vec![value])),
        }
    }
    groups
}

fn capped(mut lines: Vec<String>, most: usize, what: &str) -> Vec<String> {
    if lines.len() > most + 1 {
        let rest = lines.split_off(most).len();
        lines.push(format!("... and {rest} {what}, all in --format json"));
    }
    lines
}

pub fn names(functions: &[&Function]) -> String {
    let shown: Vec<&str> = functions.iter().take(MOST_NAMES).map(|function| function.name.as_str()).collect();
    match functions.len() - shown.len() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped_digits(count), if count == 1 { "" } else { "s" })
}

pub fn grouped_digits(count: u64) -> String {
    let mut digits = count.to_string();
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    digits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_have_commas_and_plurals() {
        assert_eq!(
            [1, 999, 1000, 1234567].map(|n| counted(n, "run")),
            ["1 run", "999 runs", "1,000 runs", "1,234,567 runs"]
        );
    }

    #[test]
    fn a_thousand_skipped_functions_fit_one_screen() {
        let function = |k: usize| Function {
            name: format!("f{k}"),
            skipped: Some(format!("reason {}", k % 50)),
            ..Function::default()
        };
        let report = Report { functions: (0..1000).map(function).collect(), ..Report::new(Default::default()) };
        let text = summary(&report, Duration::ZERO);
        assert!(
            text.lines().count() < 24 && text.contains("1000 skipped") && text.contains("45 more reasons"),
            "{text}"
        );
    }
}
