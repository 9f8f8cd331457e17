//! Mends an input that `requires` rejects, by solving the comparison that failed.

use std::cmp::Ordering;

use exec::{Event, Executor, Outcome};
use ir::{Phase, ProbeKind};
use rand::Rng as _;

use crate::{Gauge, Point, Reading, Session, Side, Spent, Work, descend};

/// A clause over an array is mended one element at a time, so its every event is needed.
const EVENTS_PER_PROBE: u32 = 4096;

/// Changes cells other than `frozen` until `requires` admits the input. False if `work` did not suffice.
pub fn admit(session: &mut Session, point: &mut Point, frozen: &[usize], work: Work) -> Result<bool, Spent> {
    let mut mender = Mender { give_up_at: session.meter.work() + work, last_helped: 0 };
    mender.reach(session, point, frozen, None)
}

struct Mender {
    give_up_at: Work,
    /// The next element of an array is usually mended by a cell next to this one.
    last_helped: usize,
}

/// How many conditions can be kept true together while one more is solved.
const MOST_FROZEN: usize = 3;

impl Mender {
    /// Mends the input until it is admitted, or gets as far as `goal`. The last run is then of that input.
    fn reach(
        &mut self,
        session: &mut Session,
        point: &mut Point,
        frozen: &[usize],
        goal: Option<&Event>,
    ) -> Result<bool, Spent> {
        loop {
            let outcome = session.trace_deep(point, EVENTS_PER_PROBE)?;
            if outcome != Outcome::Rejected || goal.is_some_and(|goal| find(session, goal).is_some()) {
                return Ok(true);
            }
            if session.meter.work() > self.give_up_at || !self.flip_last(session, point, frozen)? {
                return Ok(false);
            }
        }
    }

    /// Makes a comparison at the end of the last run go the other way: the last, or else one before it, as in `a || b`.
    fn flip_last(&mut self, session: &mut Session, point: &mut Point, frozen: &[usize]) -> Result<bool, Spent> {
        let mut cells = session.space().free_cells(point, session.last().words());
        cells.retain(|cell| !frozen.contains(cell));
        let first = match cells.len() {
            0 => return Ok(false),
            few @ 1..=8 => session.rng.random_range(0..few),
            _ => cells.iter().position(|&cell| cell >= self.last_helped).unwrap_or(0),
        };
        cells.rotate_left(first);
        let candidates: Vec<_> =
            session.last().events().iter().rev().filter_map(|e| flip(session, e)).take(3).collect();
        for (event, gauge, side) in candidates {
            // First by one cell alone, then by one cell while others make up for it in earlier clauses.
            for compensate in [false, true] {
                let work = self.give_up_at.saturating_sub(session.meter.work());
                let (mended, reading) = descend(session, point.clone(), &cells, work, &mut |session, point, moved| {
                    if compensate && !moved.is_empty() && frozen.len() < MOST_FROZEN {
                        self.reach(session, point, &[frozen, moved].concat(), Some(&event))?;
                    } else {
                        session.trace_deep(point, EVENTS_PER_PROBE)?;
                    }
                    Ok(find(session, &event).map_or(Reading::NONE, |now| side.read(gauge.margin(now.operands))))
                })?;
                if reading.is_found() {
                    self.last_helped = (0..point.len()).find(|&cell| point[cell] != mended[cell]).unwrap_or(0);
                    *point = mended;
                    return Ok(true);
                }
            }
            if !frozen.is_empty() {
                break;
            }
        }
        Ok(false)
    }
}

/// The same evaluation of the same probe, in the last run.
fn find<'a>(session: &'a Session, event: &Event) -> Option<&'a Event> {
    session.last().events().iter().find(|now| (now.probe, now.occurrence) == (event.probe, event.occurrence))
}

/// The side on which a comparison of `requires` has the other result. A strict one is easier to hit than equality.
fn flip(session: &Session, event: &Event) -> Option<(Event, Gauge, Side)> {
    let probe = &session.program.probes[event.probe];
    // A comparison that decides nothing is a contract's: the subject's own, or that of a function in the outside world.
    let (ProbeKind::Compare(predicate), true) = (&probe.kind, event.phase == Phase::Setup || !probe.decides) else {
        return None;
    };
    let (gauge, _) = *Gauge::of(event.probe, probe).first()?;
    let result = predicate.holds(gauge.margin(event.operands).partial_cmp(&0.0));
    let sides = [(Side::Below, Ordering::Less), (Side::Above, Ordering::Greater), (Side::At, Ordering::Equal)];
    let (side, _) = sides.into_iter().find(|(_, ordering)| predicate.holds(Some(*ordering)) != result)?;
    Some((*event, gauge, side))
}
