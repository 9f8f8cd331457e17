//! What `certify` adds to a function, as data and as text.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::proof::ranges;
use crate::summary::counted;
use crate::text::{figure, printable};
use crate::{Function, Place, Region};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Certify {
    /// `certified`, `refuted`, `probable` or `unknown`.
    pub verdict: String,
    /// Why it is neither certified nor refuted.
    pub reason: Option<String>,
    pub method: String,
    pub tests: u64,
    #[serde(flatten)]
    pub probability: Option<Probability>,
    /// Holds all that `requires` admits.
    pub range: Region,
    /// The part of the range, by value, in which no check or clause on a single call can fail.
    #[serde(with = "crate::floats")]
    pub share: f64,
    /// An estimate for a whole cover.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "crate::floats")]
    pub tests_needed: Option<f64>,
    /// The inputs along which the slope between jumps has a bound.
    pub lipschitz: Map<String, Value>,
    #[serde(with = "crate::floats")]
    pub rounding: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
    /// The decisions at which a mixed function jumps.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub separate: Vec<Place>,
    /// Where a refuted contract holds and fails.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub regions: Vec<Cell>,
    pub assumptions: Vec<String>,
    pub cell_count: usize,
    /// All of them, or an even selection.
    pub cells: Vec<Cell>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Probability {
    #[serde(with = "crate::floats")]
    pub failure_probability: f64,
    #[serde(with = "crate::floats")]
    pub confidence: f64,
    /// `uniform` or `profile`.
    pub distribution: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cell {
    pub range: Region,
    /// `holds`, `fails` or `undecided`.
    pub status: String,
    #[serde(default, skip_serializing_if = "Option::is_none", with = "crate::floats")]
    pub result: Option<[f64; 2]>,
    /// How near any of its inputs comes to a limit of the contract.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "crate::floats")]
    pub margin: Option<f64>,
}

const MOST_REGIONS: usize = 8;
const MOST_INPUTS: usize = 8;

pub(crate) fn text(function: &Function, found: &Certify, is_detailed: bool) -> String {
    let tests = counted(found.tests, "test");
    let headline = match (found.verdict.as_str(), found.method.as_str()) {
        ("certified", "polynomial") => format!(" as a polynomial, by {tests}"),
        ("certified", _) if found.tests == 0 => format!(" by bounds on {}", counted(found.cell_count as u64, "cell")),
        ("certified", _) => format!(" by {tests} in {}", counted(found.cell_count as u64, "cell")),
        ("probable", _) => format!(", after {tests}"),
        _ => String::new(),
    };
    let mut lines = vec![format!("{}: {}{headline}", function.name, found.verdict)];
    let mut add = |name: &str, text: String| lines.extend((!text.is_empty()).then(|| format!("  {name}: {text}")));
    if let Some(Probability { failure_probability, confidence, distribution }) = found.probability.clone() {
        let inputs = if distribution == "profile" { "inputs that follow the profile" } else { "uniform inputs" };
        let (bound, confidence) = (upper(failure_probability), (confidence * 1e12).round() / 1e10);
        add("chance of failure", format!("at most {bound} a call, with {confidence}% confidence, for {inputs}"));
    }
    add("not certified", found.reason.clone().unwrap_or_default());
    if !is_detailed {
        return printable(&lines.join("\n"));
    }
    let show = |region: &Region| {
        let more = if region.0.len() > MOST_INPUTS { ", ..." } else { "" };
        ranges(region.0.iter().take(MOST_INPUTS), &[]) + more
    };
    add("range", show(&found.range));
    if found.reason.is_some() && found.share > 0.0 && found.share < 1.0 {
        add("certified part", format!("{}% of the range", (found.share * 1e6).floor() / 1e4));
    }
    add(
        "a whole cover",
        found.tests_needed.iter().map(|&tests| format!("needs roughly {} tests", figure(tests))).collect(),
    );
    add("class", found.class.clone().unwrap_or_default());
    for place in found.separate.iter().take(MOST_REGIONS) {
        add("separate out", format!("the decision at {}:{}:{}", place.file, place.line, place.column));
    }
    let slopes = found.lipschitz.iter().filter_map(|(name, it)| Some(format!("{} along {name}", upper(it.as_f64()?))));
    add("slope at most", slopes.take(MOST_INPUTS).collect::<Vec<_>>().join(", "));
    add("rounding at most", found.rounding.map(upper).unwrap_or_default());
    for status in ["fails", "holds"] {
        let regions: Vec<&Cell> = found.regions.iter().filter(|region| region.status == status).collect();
        regions.iter().take(MOST_REGIONS).for_each(|region| add(status, show(&region.range)));
        if regions.len() > MOST_REGIONS {
            add(status, format!("in {} more regions, in --format json", regions.len() - MOST_REGIONS));
        }
    }
    if matches!(found.verdict.as_str(), "certified" | "probable") {
        found.assumptions.iter().for_each(|assumption| add("assumed", assumption.clone()));
    }
    printable(&lines.join("\n"))
}

pub(crate) fn totals(all: &[&Certify]) -> String {
    let counts = ["certified", "refuted", "probable", "unknown"].into_iter().filter_map(|verdict| {
        let count = all.iter().filter(|found| found.verdict == verdict).count();
        (count > 0).then(|| format!("{count} {verdict}"))
    });
    counts.collect::<Vec<_>>().join(", ")
}

/// A figure that is not below the bound that it shows.
fn upper(bound: f64) -> String {
    match figure(bound) {
        _ if bound == 0.0 => "0".to_owned(),
        text if text.parse().is_ok_and(|shown: f64| shown >= bound) => text,
        _ => figure(bound + 10f64.powf(bound.log10().floor() - 3.0)),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn bounds_are_rounded_up() {
        assert_eq!([0.0, 2.0, 1.00001, 9.9994e-9].map(super::upper), ["0", "2", "1.001", "1e-8"]);
    }
}
