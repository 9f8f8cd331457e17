//! Boundary values: for each condition, two adjacent inputs on which it goes different ways.

use search::{Session, Spent};

use crate::trail::{Tracker, Trail};

const MOST_PAIRS_TRIED: usize = 24;

/// Walks from a test that takes one outcome to a test that takes another, a cell at a time, and bisects the step at
/// which the condition changes.
pub fn straddle(
    session: &mut Session,
    tracker: &Tracker,
    trails: &[Trail],
    condition: usize,
) -> Result<Option<[Trail; 2]>, Spent> {
    let outcomes = |trail: &Trail| -> Vec<usize> {
        trail.taken.iter().filter(|taken| taken.0 == condition).map(|taken| taken.1).collect()
    };
    // Inside a loop, two runs differ in the condition only where both evaluate it.
    let differ = |a: &Trail, b: &Trail| outcomes(a).iter().zip(outcomes(b)).any(|(a, b)| *a != b);
    let mut reaching: Vec<&Trail> = trails.iter().filter(|trail| !outcomes(trail).is_empty()).collect();
    // A comparison also changes between an infinity and a NaN, which is not the boundary that the user wrote.
    let space = session.space();
    let is_finite = |trail: &Trail| {
        space.domains.iter().zip(&trail.point).all(|(domain, &bits)| domain.scalar.number(bits).is_finite())
    };
    reaching.sort_by_key(|trail| !is_finite(trail));
    let pairs = reaching.iter().filter_map(|from| Some((*from, *reaching.iter().find(|to| differ(from, to))?)));
    for (from, to) in pairs.take(MOST_PAIRS_TRIED) {
        let mut near = from.clone();
        for cell in
            space.free_cells(&to.point, &to.words).into_iter().filter(|&cell| from.point[cell] != to.point[cell])
        {
            let mut point = near.point.clone();
            point[cell] = to.point[cell];
            let Some(mut far) = tracker.follow(session, &point)? else { continue };
            if !differ(&near, &far) {
                near = if outcomes(&far).is_empty() { near } else { far };
                continue;
            }
            let mut inner = near.clone();
            let mut ends = [&inner, &far].map(|trail| space.ordinal(&trail.point, cell));
            while (ends[0] - ends[1]).abs() > 1 {
                let middle = ends[0].midpoint(ends[1]);
                space.set(&mut point, cell, middle);
                match tracker.follow(session, &point)? {
                    Some(trail) if differ(&inner, &trail) => (far, ends[1]) = (trail, middle),
                    Some(trail) if differ(&trail, &far) => (inner, ends[0]) = (trail, middle),
                    _ => break,
                }
            }
            if (ends[0] - ends[1]).abs() <= 1 {
                return Ok(Some([inner, far]));
            }
        }
    }
    Ok(None)
}
