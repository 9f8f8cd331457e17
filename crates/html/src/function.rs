//! One function, in the terms of `assets/function.js`. Inputs become text here, since the script's numbers are doubles.

use report::perturbation::{Case, Point};
use report::{Finding, Function, Note, Place, Slice, assignments, counted, show};
use serde::Serialize;
use serde_json::{Value, json};

use crate::excerpts::excerpts;
use crate::sources::Sources;

const MOST_EARLIER_CALLS: usize = 8;

pub fn describe(function: &Function, sources: &mut Sources) -> Value {
    let page = function.page.as_ref();
    let curves = |curves: &[report::Curve]| curves.iter().map(|it| plot(it, &it.slice, function)).collect::<Vec<_>>();
    let points = function.perturb.iter().flat_map(|study| &study.points);
    let cells = function.certify.as_ref().map(|found| {
        let (cells, count) = if found.regions.is_empty() {
            (&found.cells, found.cell_count)
        } else {
            (&found.regions, found.regions.len())
        };
        json!({"range": found.range, "cells": cells, "count": count, "verdict": found.verdict})
    });
    json!({
        "notes": notes(function),
        "provisos": report::provisos(function),
        "findings": findings(function).enumerate().map(|(k, it)| finding(it, k >= function.findings.len())).collect::<Vec<_>>(),
        "excerpts": excerpts(function, sources),
        "accounts": report::accounts(function),
        "curves": page.map(|page| curves(&page.curves)).unwrap_or_default(),
        "magnified": page.map(|page| curves(&page.magnified)).unwrap_or_default(),
        "map": page.and_then(|page| page.map.as_ref()).map(|map| plot(map, &map.slice, function)),
        "cells": cells,
        "model": function.learn,
        "points": points.map(point).collect::<Vec<_>>(),
    })
}

/// The new ones, then those that a baseline knows.
pub fn findings(function: &Function) -> impl Iterator<Item = &Finding> {
    function.findings.iter().chain(&function.known)
}

fn notes(function: &Function) -> Vec<String> {
    let skipped = function.skipped.iter().map(|reason| format!("Skipped: {reason}"));
    let cut_short = function.cut_short.then(|| "Out of budget: more --time or --runs may find more.".to_owned());
    let guesses = function.guesses.iter().map(|guess| format!("Guessed: {guess}"));
    let unplotted = (function.page.is_none() && function.skipped.is_none())
        .then(|| "No plots: the run that made this report had no --html.".to_owned());
    skipped.chain(cut_short).chain(guesses).chain(function.notes.iter().map(note)).chain(unplotted).collect()
}

pub fn note(note: &Note) -> String {
    let place = note.place.iter().map(|place| at(place) + ": ");
    place.chain([note.message.clone()]).chain(note.help.iter().map(|help| format!("; {help}"))).collect()
}

fn finding(finding: &Finding, is_known: bool) -> Value {
    let earlier = finding.earlier.iter().take(MOST_EARLIER_CALLS).enumerate();
    let mut facts: Vec<(String, String)> =
        earlier.map(|(k, it)| (format!("call {}", k + 1), assignments(it))).collect();
    let mut add = |name: &str, text: String| facts.push((name.to_owned(), text));
    if finding.earlier.len() > MOST_EARLIER_CALLS {
        add("then", counted((finding.earlier.len() - MOST_EARLIER_CALLS) as u64, "more call"));
    }
    match &finding.jump {
        Some(jump) => {
            let side = |input, value| format!("{}  →  {} = {}", assignments(input), jump.output, show(value));
            add("input", side(&finding.input, &jump.values[0]));
            add("neighbor", side(&jump.neighbor, &jump.values[1]));
        }
        None => add("input", assignments(&finding.input)),
    }
    finding.result.iter().for_each(|result| add("result", show(result)));
    finding.place.text.iter().for_each(|text| add("clause", text.clone()));
    finding.callers.iter().for_each(|caller| add("called at", at(caller)));
    finding.stderr.iter().for_each(|text| add("stderr", text.clone()));
    json!({
        "level": if is_known { json!("known") } else { json!(finding.level) },
        "kind": finding.kind,
        "message": finding.message,
        "place": at(&finding.place),
        "facts": facts,
        "help": finding.help,
        "replay": finding.replay,
        "isJump": finding.jump.is_some(),
    })
}

/// The plot as it is stored, with its slice in words and its witnesses as the indices of their findings.
fn plot(plot: &impl Serialize, slice: &Slice, function: &Function) -> Value {
    let findings = findings(function).enumerate().filter_map(|(index, finding)| {
        let witness = slice.witnesses.iter().find(|witness| witness.input == finding.input)?;
        Some(json!({"finding": index, "at": witness.at, "output": finding.jump.as_ref().map(|jump| &jump.output)}))
    });
    let held = slice.held.as_object().filter(|held| !held.is_empty()).map(|_| assignments(&slice.held));
    let mut value = json!(plot);
    value["held"] = json!(held);
    value["witnesses"] = findings.collect();
    value
}

fn point(point: &Point) -> Value {
    let case = |case: &Case| {
        let input = if case.input.is_null() { String::new() } else { format!(" on {}", assignments(&case.input)) };
        json!({"message": format!("Evaluation {}{input}: {}", case.evaluation, case.message), "replay": case.replay})
    };
    let failing = point.failing.iter().chain(point.reasons.iter().flat_map(|reason| &reason.failing)).next();
    json!({
        "line": point.expression.line,
        "function": point.expression.function,
        "text": point.expression.text,
        "class": point.class,
        "counts": point.counts,
        "reasons": point.reasons.iter().map(|reason| [&reason.kind, &reason.evidence]).collect::<Vec<_>>(),
        "failing": failing.map(case),
    })
}

fn at(place: &Place) -> String {
    let numbers = [place.line, place.column].into_iter().take_while(|&number| number > 0);
    numbers.fold(place.file.clone(), |text, number| format!("{text}:{number}"))
}
