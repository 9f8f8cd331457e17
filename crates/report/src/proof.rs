//! What `prove` adds to a function, as data and as text.

use serde::de::Error;
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::snippet::source_lines;
use crate::summary::counted;
use crate::text::{printable, show};
use crate::{Function, Place};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prove {
    pub checks: Vec<Check>,
    /// No execution outside it meets the specification.
    pub necessary: Region,
    /// The inputs for which a NaN may do too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub or_nan: Vec<String>,
    /// What `necessary` adds to the contract, as a clause.
    pub requires: Option<String>,
    pub doomed: bool,
    /// No execution inside one of these meets the specification. An input that is not named may have any value.
    pub must_fail: Vec<Region>,
    pub assumptions: Vec<String>,
    /// Why the analysis did not go on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopped: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub listing: Vec<ListedLine>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check {
    pub kind: String,
    #[serde(flatten)]
    pub place: Place,
    pub status: CheckStatus,
    /// The one that proved it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub domain: Option<String>,
    /// What its failure would be.
    pub message: String,
}

/// The worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckStatus {
    Violated,
    Unknown,
    Proved,
    Unreachable,
}

/// The least and the greatest value of some variables. In JSON, an object of `[low, high]`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Region(pub Vec<(String, [Value; 2])>);

/// What holds just before a line of the function runs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ListedLine {
    /// Null for the return, which comes last.
    pub line: Option<u32>,
    pub reachable: bool,
    pub ranges: Region,
    /// The variables that may be NaN.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub or_nan: Vec<String>,
    /// The ranges that are narrower in the executions that meet the specification. Null if none of them comes here.
    pub necessary: Option<Region>,
}

const MOST_CHECKS: usize = 40;
const MOST_REGIONS: usize = 6;
/// With more variables than this, a line shows only those that have changed.
const MOST_REPEATED: usize = 4;

impl Serialize for Region {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(self.0.len()))?;
        self.0.iter().try_for_each(|(name, ends)| map.serialize_entry(name, ends))?;
        map.end()
    }
}

impl<'de> Deserialize<'de> for Region {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Region, D::Error> {
        let ends = |(name, ends)| Ok((name, serde_json::from_value(ends).map_err(D::Error::custom)?));
        serde_json::Map::deserialize(deserializer)?.into_iter().map(ends).collect::<Result<_, _>>().map(Region)
    }
}

impl CheckStatus {
    pub fn holds(self) -> bool {
        self >= CheckStatus::Proved
    }

    fn name(self) -> &'static str {
        match self {
            CheckStatus::Violated => "violated",
            CheckStatus::Unknown => "unknown",
            CheckStatus::Proved => "proved",
            CheckStatus::Unreachable => "unreachable",
        }
    }
}

/// The checks that hold are listed only for a few functions, which leaves room for the others.
pub(crate) fn text(function: &Function, proof: &Prove, lists_all: bool) -> String {
    let mut lines = vec![format!("{}: {}", function.name, totals([proof]))];
    let mut checks: Vec<&Check> = proof.checks.iter().filter(|check| lists_all || !check.status.holds()).collect();
    if checks.len() > MOST_CHECKS {
        checks.sort_by_key(|check| check.status);
    }
    let at = |check: &Check| format!("{}:{}:{}", check.place.file, check.place.line, check.place.column);
    let width = checks.iter().take(MOST_CHECKS).map(|check| at(check).len()).max().unwrap_or(0);
    lines.extend(checks.iter().take(MOST_CHECKS).map(|check| {
        let by = check.domain.iter().map(|domain| format!(", by {domain}")).collect::<String>();
        format!("  {:11} {:width$}  {}{by}", check.status.name(), at(check), check.kind)
    }));
    if checks.len() > MOST_CHECKS {
        lines.push(format!("  ... and {} more checks, all in --format json", checks.len() - MOST_CHECKS));
    }
    if proof.doomed {
        lines.push("  doomed: on every input it fails, never ends or misses a `sometime`".to_owned());
    } else {
        lines.extend(proof.requires.iter().map(|clause| format!("  necessary: {clause}")));
        let regions = proof.must_fail.iter().take(MOST_REGIONS).filter(|_| lists_all);
        lines.extend(regions.map(|region| format!("  must fail: {}", ranges(region.0.iter(), &[]))));
    }
    lines.extend(proof.stopped.iter().map(|reason| format!("  stopped: {reason}")));
    lines.extend(proof.assumptions.iter().filter(|_| lists_all).map(|assumption| format!("  assumed: {assumption}")));
    if !proof.listing.is_empty() {
        lines.push(String::new());
        lines.extend(listing(function, &proof.listing));
    }
    printable(&lines.join("\n"))
}

pub(crate) fn totals<'a>(proofs: impl IntoIterator<Item = &'a Prove>) -> String {
    let checks: Vec<&Check> = proofs.into_iter().flat_map(|proof| &proof.checks).collect();
    let count = |is_wanted: &dyn Fn(&Check) -> bool| checks.iter().filter(|check| is_wanted(check)).count();
    let mut text = format!("{} of {} proved", count(&|it| it.status.holds()), counted(checks.len() as u64, "check"));
    let clauses = count(&|check| check.kind == "contract");
    if clauses > 0 {
        let held = count(&|check| check.kind == "contract" && check.status.holds());
        text += &format!(" ({held} of {clauses} in the contract)");
    }
    for status in [CheckStatus::Violated, CheckStatus::Unknown] {
        let count = count(&|check| check.status == status);
        text.extend((count > 0).then(|| format!(", {count} {}", status.name())));
    }
    text
}

/// The function's source, with the ranges between its lines.
fn listing(function: &Function, listed: &[ListedLine]) -> Vec<String> {
    let last = listed.iter().filter_map(|listed| listed.line).max().unwrap_or(0);
    let source = source_lines(&function.file).into_iter().zip(1..).filter(|(_, line)| *line >= function.line);
    let (mut lines, mut listed, mut before) = (Vec::new(), listed.iter().peekable(), None);
    for (text, number) in source.take_while(|(_, line)| *line <= last) {
        let text = text.replace('\t', "    ");
        let indent = text.len() - text.trim_start().len();
        while let Some(state) = listed.next_if(|state| state.line.is_some_and(|line| line <= number)) {
            lines.extend(annotation(state, before).map(|state| format!("{:>5} | {:indent$}{{ {state} }}", "", "")));
            before = Some(state).filter(|state| state.reachable);
        }
        lines.push(format!("{number:>5} | {text}"));
    }
    lines.extend(listed.filter_map(|state| Some(format!("{:>5} | {{ on return, {} }}", "", annotation(state, None)?))));
    lines
}

pub fn annotation(state: &ListedLine, before: Option<&ListedLine>) -> Option<String> {
    if !state.reachable {
        return Some("unreachable".to_owned());
    }
    let is_crowded = state.ranges.0.len() > MOST_REPEATED;
    let is_new = |range: &&(String, [Value; 2]), before: Option<&Region>| {
        !is_crowded || before.is_none_or(|before| !before.0.contains(range))
    };
    let shown = state.ranges.0.iter().filter(|range| is_new(range, before.map(|before| &before.ranges)));
    let needed = state.necessary.as_ref().map(|needed| {
        ranges(needed.0.iter().filter(|range| is_new(range, before.and_then(|it| it.necessary.as_ref()))), &[])
    });
    let parts = [
        ranges(shown, &state.or_nan),
        match needed {
            None => "no success from here".to_owned(),
            Some(needed) if needed.is_empty() => needed,
            Some(needed) => format!("to succeed, {needed}"),
        },
    ];
    Some(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; ")).filter(|it| !it.is_empty())
}

pub(crate) fn ranges<'a>(ranges: impl Iterator<Item = &'a (String, [Value; 2])>, or_nan: &[String]) -> String {
    let range = |(name, [low, high]): &(String, [Value; 2])| {
        let nan = if or_nan.contains(name) && low != "nan" { " or nan" } else { "" };
        if low == high {
            format!("{name} = {}{nan}", show(low))
        } else {
            format!("{name} in [{}, {}]{nan}", show(low), show(high))
        }
    };
    ranges.map(range).collect::<Vec<_>>().join(", ")
}
