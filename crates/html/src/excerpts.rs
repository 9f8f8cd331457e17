//! The lines of source that a function's view shows, and what is marked on them.

use std::collections::BTreeMap;

use report::perturbation::Expression;
use report::{Function, Place, Status};
use serde::Serialize;
use serde_json::{Value, json};

use crate::function::findings;
use crate::sources::{Lines, Sources};

/// Lines shown on each side of a finding in a callee.
const CONTEXT: u32 = 2;
/// Excerpts this close are shown as one.
const LEAST_GAP: u32 = 4;

#[derive(Serialize)]
struct Mark {
    /// `finding`, `branch`, `check`, `point`, `untried` or `ranges`.
    kind: &'static str,
    line: u32,
    /// What it underlines, in UTF-16 units. Without an end, that is one token.
    #[serde(skip_serializing_if = "Option::is_none")]
    span: Option<(usize, Option<usize>)>,
    /// Into the function's findings or points.
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<usize>,
    #[serde(skip_serializing_if = "Value::is_null")]
    status: Value,
    #[serde(skip_serializing_if = "String::is_empty")]
    label: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    detail: String,
}

/// The function itself, then the other places that have a finding or a perturbed point.
pub fn excerpts(function: &Function, sources: &mut Sources) -> Vec<Value> {
    let mut all = Vec::new();
    for (path, wanted) in wanted_lines(function, sources) {
        let is_readable = sources.file(path).problem.is_none();
        for lines in joined(wanted).into_iter().take(if is_readable { usize::MAX } else { 1 }) {
            let (file, lines) = sources.show(path, lines);
            let marks = marks(function, path, &lines, sources);
            all.push(json!({"file": file, "first": lines.start(), "last": lines.end(), "marks": marks}));
        }
    }
    all
}

fn wanted_lines<'a>(function: &'a Function, sources: &mut Sources) -> Vec<(&'a str, Vec<Lines>)> {
    let mut wanted: BTreeMap<(bool, &str), Vec<Lines>> = BTreeMap::new();
    let mut add = |path: &'a str, lines| wanted.entry((path != function.file, path)).or_default().push(lines);
    // A black box has no source.
    if function.line > 0 && !report::is_label(&function.file) {
        add(&function.file, sources.definition(&function.file, function.line));
    }
    let places = findings(function).flat_map(|finding| finding.callers.iter().chain([&finding.place]));
    for place in places.filter(|place| place.text.is_none() && place.line > 0) {
        let (path, line) = (place.file.as_str(), place.line);
        let own = (path == function.file).then(|| sources.definition(path, function.line));
        if own.is_none_or(|own| !own.contains(&line)) {
            add(path, line.saturating_sub(CONTEXT).max(1)..=line.saturating_add(CONTEXT));
        }
    }
    let mut callees: BTreeMap<(&str, &str), (u32, u32)> = BTreeMap::new();
    for at in function.perturb.iter().flat_map(|study| &study.points).map(|point| &point.expression) {
        let (first, last) = callees.entry((&at.file, &at.function)).or_insert((at.line, at.end_line));
        (*first, *last) = (at.line.min(*first), at.end_line.max(*last));
    }
    for ((path, _), (first, last)) in callees {
        add(path, first.saturating_sub(CONTEXT).max(1)..=last.saturating_add(1));
    }
    wanted.into_iter().map(|((_, path), lines)| (path, lines)).collect()
}

fn joined(mut all: Vec<Lines>) -> Vec<Lines> {
    all.sort_by_key(|lines| *lines.start());
    let mut joined: Vec<Lines> = Vec::new();
    for lines in all {
        match joined.last_mut() {
            Some(last) if *lines.start() <= last.end().saturating_add(LEAST_GAP) => {
                *last = *last.start()..=*lines.end().max(last.end());
            }
            _ => joined.push(lines),
        }
    }
    joined
}

fn marks(function: &Function, path: &str, lines: &Lines, sources: &mut Sources) -> Vec<Mark> {
    let own = (path == function.file).then(|| sources.definition(path, function.line));
    let file = sources.file(path);
    let bare = |kind, line| {
        let (label, detail) = Default::default();
        Mark { kind, line, span: None, index: None, status: Value::Null, label, detail }
    };
    let at = |kind, place: &Place| (place.file == path).then(|| bare(kind, place.line));
    let over = |kind, it: &Expression| {
        let end = if it.end_line == it.line { it.end_column } else { u32::MAX };
        let span = file.offset(it.line, it.column).map(|start| (start, file.offset(it.line, end)));
        (it.file == path).then(|| Mark { span, ..bare(kind, it.line) })
    };
    let mut marks = Vec::new();
    for (index, report::Finding { place, .. }) in findings(function).enumerate() {
        let span = file.offset(place.line, place.column).map(|start| (start, None));
        marks.extend(at("finding", place).map(|mark| Mark { span, index: Some(index), ..mark }));
    }
    for outcome in function.cover.iter().flat_map(|cover| &cover.outcomes) {
        let reason = outcome.reason.iter().filter(|_| outcome.status != Status::Covered).map(|it| format!(": {it}"));
        let detail = format!("column {}{}", outcome.place.column, reason.collect::<String>());
        let (status, label) = (json!(outcome.status), outcome.outcome.clone());
        marks.extend(at("branch", &outcome.place).map(|mark| Mark { status, label, detail, ..mark }));
    }
    for check in function.prove.iter().flat_map(|proof| &proof.checks).filter(|it| lines.contains(&it.place.line)) {
        let (status, label) = (json!(check.status), check.kind.clone());
        let by = check.domain.iter().map(|domain| format!(", by {domain}")).collect::<String>();
        let detail = format!("column {}{by}", check.place.column);
        marks.extend(at("check", &check.place).map(|mark| Mark { status, label, detail, ..mark }));
    }
    if let Some(study) = &function.perturb {
        let points = study.points.iter().enumerate();
        marks.extend(points.filter_map(|(k, it)| Some(Mark { index: Some(k), ..over("point", &it.expression)? })));
        marks.extend(study.untried.iter().filter_map(|expression| over("untried", expression)));
    }
    if let Some(own) = own {
        let listings =
            function.prove.iter().map(|proof| &proof.listing).chain(function.page.iter().map(|it| &it.listing));
        for (line, text) in listings.filter(|it| !it.is_empty()).take(1).flat_map(|it| report::annotations(it)) {
            let label = if line.is_some() { text } else { format!("on return, {text}") };
            let status = if line.is_some() { Value::Null } else { json!("after") };
            marks.push(Mark { label, status, ..bare("ranges", line.unwrap_or(*own.end())) });
        }
    }
    marks.retain(|mark| lines.contains(&mark.line));
    marks
}
