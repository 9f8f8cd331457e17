//! The path hash, and the log of events.

use ir::{Phase, ProbeId};

use crate::Event;

pub const PATH_SEED: u64 = 0x243f_6a88_85a3_08d3;
pub const PATH_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
pub const PATH_ROTATION: u32 = 29;

const MAX_EVENTS: usize = 1 << 20;

/// For a given probe this is one-to-one in the path and in the outcome, so paths that differ in a single outcome
/// never collide. The rotation brings the well-mixed high bits down to where small outcomes are added.
pub fn extend_path(path: u64, probe: ProbeId, outcome: u64) -> u64 {
    path.wrapping_add(outcome).wrapping_add(salt(probe)).wrapping_mul(PATH_MULTIPLIER).rotate_left(PATH_ROTATION)
}

/// Keeps the outcomes of different probes apart, and fits an instruction's immediate.
pub fn salt(probe: ProbeId) -> u64 {
    (u64::from(probe.as_u32()) + 1).wrapping_mul(PATH_MULTIPLIER) >> 33
}

pub struct Trace {
    pub events: Vec<Event>,
    pub events_per_probe: u32,
    probes: Vec<ProbeState>,
    /// The probes that have events beyond those in the log.
    overflowed: Vec<ProbeId>,
    clock: u64,
}

#[derive(Clone, Default)]
struct ProbeState {
    count: u32,
    /// The latest event that the log had no room for, and when it was.
    last: Option<(u64, Event)>,
}

impl Trace {
    pub fn new(probe_count: usize, events_per_probe: u32) -> Trace {
        let probes = vec![ProbeState::default(); probe_count];
        Trace { events: Vec::new(), events_per_probe, probes, overflowed: Vec::new(), clock: 0 }
    }

    pub fn clear(&mut self) {
        for event in self.events.drain(..) {
            self.probes[event.probe.as_u32() as usize].count = 0;
        }
    }

    #[inline]
    pub fn record(&mut self, probe: ProbeId, phase: Phase, outcome: u64, operands: [u64; 2]) {
        let state = &mut self.probes[probe.as_u32() as usize];
        let event = Event { probe, occurrence: state.count, phase, outcome, operands };
        state.count = state.count.saturating_add(1);
        if event.occurrence < self.events_per_probe && self.events.len() < MAX_EVENTS {
            self.events.push(event);
        } else {
            self.clock += 1;
            if state.last.replace((self.clock, event)).is_none() {
                self.overflowed.push(probe);
            }
        }
    }

    /// Appends the last event of each probe that had too many.
    pub fn finish(&mut self) {
        let probes = &mut self.probes;
        self.overflowed.sort_unstable_by_key(|probe| probes[probe.as_u32() as usize].last.map(|(time, _)| time));
        let lasts = self.overflowed.drain(..).filter_map(|probe| probes[probe.as_u32() as usize].last.take());
        self.events.extend(lasts.map(|(_, event)| event));
    }
}
