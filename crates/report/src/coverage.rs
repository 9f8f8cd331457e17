//! What `cover` adds to a function, as data, as text and as lcov.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::text::{assignments, printable, show};
use crate::{Function, Place, Report};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cover {
    pub branches: usize,
    pub covered: usize,
    pub infeasible: usize,
    pub outcomes: Vec<Outcome>,
    pub tests: Vec<Test>,
    /// MC/DC's independence pairs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mcdc: Option<Vec<Pair>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub boundary: Option<Vec<Pair>>,
    /// With `--paths`, the length of each test's path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path_lengths: Option<Vec<usize>>,
    /// The SMT solver that was at hand.
    pub solver: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    #[serde(flatten)]
    pub place: Place,
    /// The outcomes of one condition share this number.
    pub condition: usize,
    pub outcome: String,
    pub status: Status,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The indices of the tests that take it.
    pub tests: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Covered,
    Infeasible,
    Open,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Test {
    pub input: Value,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Value>,
    pub result: Value,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub outputs: Map<String, Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pair {
    #[serde(flatten)]
    pub place: Place,
    /// Null if none was found.
    pub tests: Option<[usize; 2]>,
}

const MOST_TESTS: usize = 24;
const MOST_BARS: usize = 10;

/// Tests are listed only for a few functions, which leaves room for what is not covered.
pub(crate) fn text(function: &Function, cover: &Cover, lists_tests: bool) -> String {
    let mut lines = vec![format!("{}: {}", function.name, totals([cover]))];
    for (index, test) in cover.tests.iter().enumerate().take(MOST_TESTS).filter(|_| lists_tests) {
        let result = if test.result.is_null() { String::new() } else { format!("  gives {}", show(&test.result)) };
        let earlier =
            if test.earlier.is_empty() { String::new() } else { format!("after {} calls, ", test.earlier.len()) };
        lines.push(format!("  test {index}: {earlier}{}{result}", assignments(&test.input)));
    }
    if lists_tests && cover.tests.len() > MOST_TESTS {
        lines.push(format!("  ... and {} more tests, all in --format json", cover.tests.len() - MOST_TESTS));
    }
    let at = |place: &Place| format!("{}:{}:{}", place.file, place.line, place.column);
    for outcome in
        cover.outcomes.iter().filter(|outcome| outcome.status != Status::Covered && cover.path_lengths.is_none())
    {
        let status = if outcome.status == Status::Open { "open" } else { "infeasible" };
        lines.push(format!(
            "  {status}: {} {}: {}",
            at(&outcome.place),
            outcome.outcome,
            outcome.reason.as_deref().unwrap_or_default()
        ));
    }
    for (name, pairs) in [("MC/DC", &cover.mcdc), ("boundary", &cover.boundary)] {
        for Pair { place, tests } in pairs.iter().flatten().filter(|pair| lists_tests || pair.tests.is_none()) {
            lines.push(format!(
                "  {name}: {}: {}",
                at(place),
                tests.map_or("no pair found".to_owned(), |[a, b]| format!("tests {a} and {b}"))
            ));
        }
    }
    lines.extend(cover.path_lengths.iter().flat_map(|lengths| histogram(lengths)));
    printable(&lines.join("\n"))
}

pub(crate) fn totals<'a>(covers: impl IntoIterator<Item = &'a Cover> + Clone) -> String {
    let sum = |count: fn(&Cover) -> usize| covers.clone().into_iter().map(count).sum::<usize>();
    let (branches, covered, infeasible, tests) =
        (sum(|c| c.branches), sum(|c| c.covered), sum(|c| c.infeasible), sum(|c| c.tests.len()));
    let rest = [(infeasible, "infeasible"), (branches - covered - infeasible, "open")]
        .into_iter()
        .filter(|(count, _)| *count > 0);
    let rest: String = rest.map(|(count, status)| format!(", {count} {status}")).collect();
    format!("{covered} of {branches} outcomes covered by {}{rest}", crate::summary::counted(tests as u64, "test"))
}

fn histogram(lengths: &[usize]) -> Vec<String> {
    let (Some(&least), Some(&most)) = (lengths.iter().min(), lengths.iter().max()) else { return Vec::new() };
    let width = (most - least) / MOST_BARS + 1;
    let bar = |from: usize| {
        let count = lengths.iter().filter(|length| (from..from + width).contains(length)).count();
        format!(
            "  length {from:>5} to {:<5} {count:>5} {}",
            from + width - 1,
            "#".repeat((40 * count).div_ceil(lengths.len()))
        )
    };
    (least..=most).step_by(width).map(bar).collect()
}

/// Counts are of tests. Only the lines with a condition or a function's head are listed.
pub fn to_lcov(report: &Report) -> String {
    let mut files: BTreeMap<&str, Vec<(&Function, &Cover)>> = BTreeMap::new();
    for function in &report.functions {
        function.cover.iter().for_each(|cover| files.entry(&function.file).or_default().push((function, cover)));
    }
    let mut text = String::new();
    for (file, functions) in files {
        let (mut records, mut lines): (Vec<String>, BTreeMap<u32, usize>) = Default::default();
        let mut first_block = 0;
        for (function, cover) in &functions {
            records.extend([
                format!("FN:{},{}", function.line, function.name),
                format!("FNDA:{},{}", cover.tests.len(), function.name),
            ]);
            let mut takers = BTreeMap::from([(function.line, BTreeSet::from_iter(0..cover.tests.len()))]);
            for (index, outcome) in cover.outcomes.iter().enumerate().filter(|(_, outcome)| outcome.place.file == file)
            {
                records.push(format!(
                    "BRDA:{},{},{index},{}",
                    outcome.place.line,
                    first_block + outcome.condition,
                    outcome.tests.len()
                ));
                takers.entry(outcome.place.line).or_default().extend(&outcome.tests);
            }
            takers.into_iter().for_each(|(line, tests)| *lines.entry(line).or_default() += tests.len());
            first_block += cover.outcomes.len();
        }
        records.extend(lines.iter().map(|(line, count)| format!("DA:{line},{count}")));
        let records: String = records.iter().map(|record| record.replace('\n', " ") + "\n").collect();
        text += &format!("TN:\nSF:{}\n{records}end_of_record\n", file.replace('\n', " "));
    }
    text
}
