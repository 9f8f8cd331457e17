//! Proves that a function has no jumps (Hamlet, "Continuity in Software Systems", 2002, section 3.1).
//!
//! The range is split into cells that share their borders, so that any two neighbouring inputs lie in one. In a cell,
//! each path has to be continuous, and the sides of each boundary have to agree on it. Where that cannot be shown, the
//! cell shrinks until it is one step wide, and its two faces are compared.

mod algebra;
mod examine;
mod graph;
mod operations;
mod shift;
mod slopes;
#[cfg(test)]
mod tests;
mod tie;
mod tiling;
mod unfold;

use ir::{FaultKind, Loc};
use search::Meter;
use serde::{Deserialize, Serialize};
use subject::Universal;

use self::examine::Bounds;
use self::tiling::{Tile, Tiler};
use self::unfold::Plan;
use crate::region::{Region, Span};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Continuity {
    /// Why it is not proved. It reads on from "it".
    pub doubt: Option<String>,
    /// `None` unless the whole range was examined.
    pub class: Option<Class>,
    /// Whether the cells also show that every call ends and fails no check.
    pub is_safe: bool,
    /// For each float input, the greatest slope of any float output between jumps, if there is a bound.
    pub lipschitz: Vec<Option<f64>>,
    /// The most that rounding adds to a float output on any one path, to first order. `None` if one may overflow.
    pub rounding: Option<f64>,
    /// At least the largest step that only `within` excuses.
    pub tolerated: f64,
    /// The decisions whose sides were not shown to agree.
    pub steps: Vec<Step>,
    pub cells: u64,
    pub evidence: Evidence,
}

/// Section 4 of the paper asks that a component be of one of the first two kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Continuous,
    /// Constant between its steps.
    Stepwise,
    Mixed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub at: Loc,
    /// The bits of two neighbouring inputs at its boundary.
    pub inputs: [Vec<u64>; 2],
}

/// How the range was split, in preorder, for the float outputs and for the integer ones.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Evidence {
    floats: Vec<Tile>,
    integers: Vec<Tile>,
}

/// What continuity means for a kind of output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Measure {
    /// Floats, along float inputs.
    Slopes,
    /// Integers, along every input: neighbours give results at most 1 apart (Rosenfeld, 1986).
    Steps,
}

/// `None` if the contract is about something else. Otherwise, whether a certificate needs the proof: it does not where
/// jumps are intended, and the function is only classed.
pub fn is_asked(flat: &Universal) -> Option<bool> {
    let claims = &flat.claims;
    let has_others = claims.has_ensures || !claims.approximations.is_empty() || !claims.monotonic.is_empty();
    let is_waived = claims.continuity.waived || flat.allowed.contains(&FaultKind::Jump);
    (claims.continuity.required || !has_others).then_some(!is_waived)
}

/// `range` holds all that `requires` admits.
pub fn prove(flat: &Universal, range: &Region, meter: &mut Meter) -> Continuity {
    survey(flat, range, meter, None)
}

/// Examines the cells of a proof again, with no search. The error reads on from "it".
pub fn check(flat: &Universal, range: &Region, evidence: &Evidence, meter: &mut Meter) -> Result<Continuity, String> {
    let continuity = survey(flat, range, meter, Some(evidence));
    continuity.doubt.clone().map_or(Ok(continuity), Err)
}

fn survey(flat: &Universal, range: &Region, meter: &mut Meter, given: Option<&Evidence>) -> Continuity {
    let mut found = Continuity { lipschitz: vec![None; range.len()], ..Continuity::default() };
    let measures: Vec<Measure> = [Measure::Slopes, Measure::Steps]
        .into_iter()
        .filter(|measure| measure.outputs(flat).next().is_some())
        .collect();
    found.doubt = match flat.claims.unwatched.first() {
        Some(name) => Some(format!("has an output with no fixed place, `{name}`")),
        None if range.len() > u64::BITS as usize => Some(format!("has more than {} inputs", u64::BITS)),
        None if measures.is_empty() => Some("has no float output, and no `continuous` clause on an integer".into()),
        None => None,
    };
    if found.doubt.is_some() {
        return found;
    }
    let plan = Plan::new(flat);
    let mut bounds = Bounds::none(range.len());
    let mut is_whole = true;
    for &measure in &measures {
        let mut tiler = Tiler::new(&plan, measure, meter, &mut found, &mut bounds);
        let is_float = measure == Measure::Slopes;
        let outcome = match given {
            Some(given) => tiler.replay(range, if is_float { &given.floats } else { &given.integers }),
            None => tiler.search(range),
        };
        match outcome {
            Ok(tiles) if is_float => found.evidence.floats = tiles,
            Ok(tiles) => found.evidence.integers = tiles,
            Err(reason) => {
                found.doubt.get_or_insert(reason);
                is_whole = false;
            }
        }
    }
    if !is_whole {
        return found;
    }
    found.is_safe = bounds.is_safe;
    found.tolerated = bounds.tolerated;
    found.class = match found.doubt {
        None => Some(Class::Continuous),
        Some(_) if found.steps.is_empty() => None,
        Some(_) if bounds.slopes.iter().all(|&slope| slope == 0.0) => Some(Class::Stepwise),
        Some(_) => Some(Class::Mixed),
    };
    if measures.contains(&Measure::Slopes) {
        let bound = |(span, slope): (&Span, f64)| (span.scalar.is_float() && slope.is_finite()).then_some(slope);
        found.lipschitz = range.iter().zip(bounds.slopes).map(bound).collect();
        found.rounding = bounds.rounding.is_finite().then_some(bounds.rounding);
    }
    found
}

impl Class {
    pub fn name(self) -> &'static str {
        match self {
            Class::Continuous => "continuous",
            Class::Stepwise => "stepwise",
            Class::Mixed => "mixed",
        }
    }
}

impl Measure {
    fn runs_along(self, span: &Span) -> bool {
        self == Measure::Steps || span.scalar.is_float()
    }

    fn outputs(self, flat: &Universal) -> impl Iterator<Item = &subject::WatchedOutput> {
        flat.claims.outputs.iter().filter(move |output| match self {
            Measure::Slopes => output.scalar.is_float(),
            Measure::Steps => !output.scalar.is_float() && flat.claims.continuity.required,
        })
    }
}
