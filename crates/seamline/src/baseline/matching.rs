//! Pairs a report's findings with a baseline's entries.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use report::{Finding, Function, Level, Report, Site, Staleness, is_label};

use super::{Baseline, Entry};
use crate::selection::without_type_arguments;

#[derive(Default)]
pub(super) struct Matched<'a> {
    /// For each finding of each function.
    pub is_known: Vec<Vec<bool>>,
    /// An entry for each of the report's findings.
    pub current: Vec<Entry>,
    pub stale: Vec<(&'a Entry, Staleness)>,
    /// The entries of which the report says nothing.
    pub unexamined: Vec<&'a Entry>,
}

/// An entry, and those of its statements that no finding has claimed yet.
struct Candidate<'a> {
    entry: &'a Entry,
    free: Vec<&'a String>,
    is_gone: bool,
}

impl Baseline {
    /// First takes back what an earlier baseline set aside.
    pub(super) fn match_with(&self, report: &mut Report) -> Matched<'_> {
        for function in &mut report.functions {
            function.findings.append(&mut function.known);
            function.findings.sort_by(Finding::by_rank);
        }
        let (is_gone, mut by_name) = (gone_from(report), HashMap::<&str, Vec<Candidate>>::new());
        for entry in &self.entries {
            let is_gone = is_gone(&self.shown(&entry.file), &entry.function);
            let candidate = Candidate { entry, free: entry.code.iter().collect(), is_gone };
            by_name.entry(&entry.function).or_default().push(candidate);
        }
        let (mut matched, mut examined) = (Matched::default(), HashMap::<_, Vec<&Function>>::new());
        for function in &report.functions {
            let file = self.stored(&function.file);
            let candidates = by_name.get_mut(&*function.name).map_or(&mut [][..], Vec::as_mut_slice);
            matched.add(function, &file, &report.job.verb, candidates);
            examined.entry((file, function.name.clone())).or_default().push(function);
        }
        for Candidate { entry, is_gone, .. } in by_name.into_values().flatten().filter(|it| !it.is_used()) {
            let functions = examined.get(&(entry.file.clone(), entry.function.clone()));
            let functions = functions.filter(|functions| {
                !report.interrupted
                    && looks_for(&report.job.verb, entry)
                    && functions.iter().all(|f| f.skipped.is_none())
            });
            match functions {
                _ if is_gone => matched.stale.push((entry, Staleness::FunctionGone)),
                Some(all) if all.iter().any(|f| f.cut_short) => matched.stale.push((entry, Staleness::OutOfBudget)),
                Some(_) => matched.stale.push((entry, Staleness::NotFound)),
                None => matched.unexamined.push(entry),
            }
        }
        matched
    }
}

impl Matched<'_> {
    fn add(&mut self, function: &Function, file: &str, verb: &str, candidates: &mut [Candidate]) {
        let mut is_known = vec![false; function.findings.len()];
        // Errors choose first, since a warning can make do with either level, and then lines that are unchanged.
        let mut findings: Vec<_> = function.findings.iter().enumerate().collect();
        findings.sort_by_cached_key(|(_, finding)| {
            let code = statements(finding);
            let is_changed = candidates.iter().all(|it| it.entry.code != code);
            (finding.own_level(), is_changed, finding.place.line, finding.place.column)
        });
        let mut causes = HashMap::new();
        for (index, finding) in findings {
            let Site { code, offset, occurrence, .. } = finding.site.clone().unwrap_or_default();
            let cause = (&finding.kind, code.clone(), offset, occurrence);
            is_known[index] = *causes.entry(cause).or_insert_with(|| {
                let level = finding.own_level();
                let old = claim(candidates, file, &finding.kind, level, &code, offset);
                let verb = old.map_or(verb, |old| &old.verb).to_owned();
                let (file, function, kind) = (file.to_owned(), function.name.clone(), finding.kind.clone());
                self.current.push(Entry { file, function, kind, code: statements(finding), offset, level, verb });
                old.is_some()
            });
        }
        self.is_known.push(is_known);
    }
}

/// As an entry has them.
fn statements(finding: &Finding) -> Vec<String> {
    let Site { code, mut beside, .. } = finding.site.clone().unwrap_or_default();
    beside.push(code);
    beside.sort();
    beside
}

/// Each statement of an entry excuses one finding. A function that has left its file takes its entries along.
fn claim<'a>(
    candidates: &mut [Candidate<'a>],
    file: &str,
    kind: &str,
    level: Level,
    code: &String,
    offset: Option<usize>,
) -> Option<&'a Entry> {
    let fitting = candidates.iter_mut().filter(|Candidate { entry, free, is_gone }| {
        let is_no_worse = entry.level == Level::Error || level == Level::Warning;
        (entry.file == file || *is_gone)
            && entry.kind == kind
            && entry.offset == offset
            && is_no_worse
            && free.contains(&code)
    });
    let best = fitting.min_by_key(|it| (it.is_gone, it.is_used(), it.entry.level != level, it.free.len()))?;
    best.free.remove(best.free.iter().position(|&free| free == code)?);
    Some(best.entry)
}

impl Candidate<'_> {
    fn is_used(&self) -> bool {
        self.free.len() < self.entry.code.len()
    }
}

fn looks_for(verb: &str, entry: &Entry) -> bool {
    match verb {
        "run" => false,
        "check" => entry.verb != "perturb",
        _ => verb == entry.verb || verb == "seams" && entry.kind == "jump",
    }
}

/// Tells whether a file surely has no function of some name.
fn gone_from(report: &Report) -> impl Fn(&str, &str) -> bool {
    let left_out = report.job.left_out.iter().flat_map(|(file, names)| names.iter().map(move |name| (file, name)));
    let mut defined: HashMap<&str, HashSet<String>> = HashMap::new();
    for (file, name) in report.functions.iter().map(|function| (&function.file, &function.name)).chain(left_out) {
        defined.entry(file).or_default().insert(without_type_arguments(name));
    }
    let is_listed = !matches!(&*report.job.verb, "run" | "");
    // `merge` may run where there are no sources, and then a missing file means nothing.
    let has_sources = defined.keys().any(|file| Path::new(file).exists());
    move |file, name| match defined.get(file) {
        _ if is_label(file) || !is_listed => false,
        Some(names) => !names.contains(&without_type_arguments(name)),
        None => has_sources && matches!(Path::new(file).try_exists(), Ok(false)),
    }
}
