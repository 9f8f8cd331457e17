//! The Lipschitz cover (Hamlet, "Continuity in software systems", 2002, section 2.3): cells that tile the range, each
//! with a tested point and a bound on how far the rest of it can differ.

mod examine;
mod monotone;
mod refine;
#[cfg(test)]
mod tests;
mod trend;
mod zones;

use search::Session;
use serde::{Deserialize, Serialize};
use subject::Universal;

use crate::Region;
use crate::walk::Walker;
use examine::{Examiner, Finding};
use monotone::Slack;
pub(crate) use refine::{Progress, Refinement};
pub(crate) use zones::zones;
pub use zones::{Status, Zone};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cover {
    pub claim: Claim,
    /// In preorder, from the whole of [`Walker::range`]: a split, its lower part, its upper part.
    pub tree: Vec<Piece>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Claim {
    /// The function returns, and no run-time check or clause fails.
    Checks,
    /// The `increasing` or `decreasing` with this index. It takes `Checks` for granted.
    Monotone(usize),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Piece {
    /// `last` has the bits of the lower part's greatest value.
    Split {
        input: usize,
        last: u64,
    },
    Bounded(Bounds),
    /// Every input was run.
    Exhausted,
    /// `requires` admits no input.
    Rejected,
    /// Some input fails.
    Failing,
    Open,
}

/// Each bound is missing where there is no finite one. All but the margin speak of the first output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bounds {
    /// The bits of the input that was tested.
    pub point: Vec<u64>,
    pub result: Option<[f64; 2]>,
    /// For each input, along any one path.
    pub slopes: Vec<Option<f64>>,
    pub rounding: Option<f64>,
    /// How near any input comes to a limit of the contract.
    pub margin: Option<f64>,
}

/// What must be covered for a contract to be certified, continuity aside.
pub fn claims(flat: &Universal) -> Vec<Claim> {
    [Claim::Checks].into_iter().chain((0..flat.claims.monotonic.len()).map(Claim::Monotone)).collect()
}

/// Bounds or runs each cell again, with no search.
pub fn check_cover(flat: &Universal, session: &mut Session, cover: &Cover) -> Result<(), String> {
    session.watch_for_failures();
    let range = Walker::new(flat).range().ok_or("`requires` admits no input")?;
    let cells = cover.cells(&range).ok_or("its cells do not tile the range")?;
    let examiner = Examiner::new(flat, session.subject, &range, cover.claim)?;
    let mut slacks = Vec::with_capacity(cells.len());
    for (number, (region, piece)) in cells.iter().enumerate() {
        let found = match piece {
            Piece::Exhausted => examiner.exhaust(session, region),
            _ => examiner.bound(session, region),
        };
        match found.map_err(|_| "the budget ended before every cell was checked")? {
            Finding::Settled(again, slack) if again == **piece => slacks.push(slack),
            Finding::Settled(..) => return Err(format!("cell {} does not have the bounds that it states", number + 1)),
            _ => return Err(format!("the contract cannot be shown to hold in cell {}", number + 1)),
        }
    }
    examiner.check_total(&cover.tree, &slacks)
}

impl Cover {
    /// The leaves in order, unless the tree is malformed.
    pub fn cells(&self, range: &Region) -> Option<Vec<(Region, &Piece)>> {
        let (mut cells, mut pending) = (Vec::new(), vec![range.clone()]);
        for piece in &self.tree {
            let region = pending.pop()?;
            if let &Piece::Split { input, last } = piece {
                let span = region.get(input)?;
                let rank =
                    Some(span.rank(last)).filter(|&it| (span.low..span.high).contains(&it) && span.bits(it) == last)?;
                pending.extend(region.split(input, rank).into_iter().rev());
            } else {
                cells.push((region, piece));
            }
        }
        pending.is_empty().then_some(cells)
    }
}

/// The slack of a whole tree, from that of its leaves.
fn total_slack(tree: &[Piece], leaves: &[Slack], axis: usize) -> Slack {
    let (mut leaves, mut parts) = (leaves.iter().rev().copied(), Vec::<Slack>::new());
    for piece in tree.iter().rev() {
        let slack = match piece {
            Piece::Split { input, .. } => parts.pop().zip(parts.pop()).map(|(a, b)| a.with(b, *input == axis)),
            _ => leaves.next(),
        };
        parts.extend(slack);
    }
    parts.pop().unwrap_or_default()
}
