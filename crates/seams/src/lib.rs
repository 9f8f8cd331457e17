//! Internal to seamline: finds jumps at path boundaries.
//!
//! After Hamlet, "Continuity in Software Systems" (2002): a program is continuous on each path, so it can jump only
//! between neighbouring inputs whose paths differ, and comparing their outputs needs no oracle.

mod collection;
mod follow;
mod line;
mod opaque;
mod survey;

use boundary::Boundary;
use exec::{Executor, Outcome};
use ir::{FaultKind, Loc};
use search::{Point, STEP_LIMIT, Seed, Session, Spent};
use subject::Leaf;

use crate::collection::Collection;
pub use crate::opaque::{Run, find_between, judge_neighbours};

/// Two inputs, one step apart in one cell, whose outputs differ by more than slope and rounding explain.
#[derive(Clone, Debug)]
pub struct Jump {
    /// The decision that differs.
    pub at: Loc,
    pub cell: usize,
    /// The lower input, then the higher.
    pub inputs: [Point; 2],
    pub words: [Vec<u64>; 2],
    pub output: Leaf,
    pub size: f64,
    /// The size, as a share of the output's largest magnitude nearby.
    pub relative_size: f64,
}

impl Jump {
    /// Whether the two are the sides of a single point.
    pub fn touches(&self, other: &Jump) -> bool {
        other.inputs[1] == self.inputs[0] || other.inputs[0] == self.inputs[1]
    }
}

#[derive(Clone, Debug, Default)]
pub struct Seams {
    /// How many boundaries were bisected and examined.
    pub boundaries: u64,
    /// One for each cause, the relatively largest first.
    pub jumps: Vec<Jump>,
}

/// Looks for jumps, starting from inputs that `search::explore` gave, until `share` of the whole budget is used.
pub fn find(session: &mut Session, seeds: &[Seed], share: f64) -> Seams {
    let Some(mut collection) = Collection::new(session.subject).filter(|_| !is_waived(session)) else {
        return Seams::default();
    };
    // Each stage keeps what it found before its share ended, and the next goes on from there.
    session.meter.allow(0.8 * share);
    let _ = survey::survey(session, &mut collection, seeds);
    session.meter.allow(0.9 * share);
    let _ = follow::scout(session, &mut collection);
    session.meter.allow(share);
    let _ = follow::sharpen(session, &mut collection);
    collection.into_seams(session)
}

/// Why two inputs cannot be the sides of a jump.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NotNeighbours;

/// Judges one pair of inputs, as `find` would.
pub fn judge_pair(session: &mut Session, a: &Point, b: &Point) -> Result<Option<Jump>, NotNeighbours> {
    let space = session.space();
    let differing: Vec<usize> = (0..a.len()).filter(|&cell| a[cell] != b[cell]).collect();
    let [cell] = differing[..] else { return Err(NotNeighbours) };
    let lower = match space.ordinal(b, cell) - space.ordinal(a, cell) {
        1 => a,
        -1 => b,
        _ => return Err(NotNeighbours),
    };
    let Some(mut collection) = Collection::new(session.subject).filter(|_| !is_waived(session)) else {
        return Ok(None);
    };
    let mut examine = || -> Result<(), Spent> {
        if session.run_for(a, STEP_LIMIT)? == Outcome::Returned {
            session.raise_step_limit(4 * session.last().steps());
        }
        collection.examine(session, &Boundary { point: lower.clone(), cell }).map(drop)
    };
    let _ = examine();
    Ok(collection.into_seams(session).jumps.pop())
}

fn is_waived(session: &Session) -> bool {
    session.subject.continuity.waived || session.subject.allowed.contains(&FaultKind::Jump)
}
