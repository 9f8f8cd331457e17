//! The outcomes that one run took, in order.

use exec::{Executor, Outcome};
use ir::{Phase, ProbeId, SecondaryMap};
use search::{Point, Session, Spent};

use crate::Condition;

/// An outcome, by the index of its condition and its own index there.
pub type Taken = (usize, usize);

/// Of a longer loop, the first turns and the last are seen.
const EVENTS_PER_PROBE: u32 = 256;

#[derive(Clone)]
pub struct Trail {
    pub point: Point,
    pub words: Vec<u64>,
    pub taken: Vec<Taken>,
    /// Whether `taken` leaves nothing out.
    pub is_whole: bool,
}

pub struct Tracker {
    by_mark: SecondaryMap<ProbeId, Option<Taken>>,
}

impl Tracker {
    pub fn new(conditions: &[Condition]) -> Tracker {
        let mut by_mark = SecondaryMap::new();
        for (condition, data) in conditions.iter().enumerate() {
            data.outcomes
                .iter()
                .enumerate()
                .for_each(|(outcome, data)| by_mark[data.mark] = Some((condition, outcome)));
        }
        Tracker { by_mark }
    }

    pub fn outcome(&self, event: &exec::Event) -> Option<Taken> {
        self.by_mark[event.probe].filter(|_| event.phase == Phase::Subject)
    }

    /// None unless the run returns.
    pub fn follow(&self, session: &mut Session, point: &Point) -> Result<Option<Trail>, Spent> {
        if session.trace_deep(point, EVENTS_PER_PROBE)? != Outcome::Returned {
            return Ok(None);
        }
        let run = session.last();
        let is_whole =
            run.events().iter().all(|event| event.occurrence < EVENTS_PER_PROBE || self.outcome(event).is_none());
        let taken = run.events().iter().filter_map(|event| self.outcome(event)).collect();
        Ok(Some(Trail { point: point.clone(), words: run.words().to_vec(), taken, is_whole }))
    }
}
