//! Puts other values in a point's place, to see whether any would do.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};

use ir::Type;
use rand::seq::IndexedRandom;
use resume::Ending;
use rustc_hash::FxHasher;
use search::Rng;

use super::compare::Baseline;
use super::logging::Role;
use super::tracer::{Edit, Event, Tracer};

const FROM_ELSEWHERE: usize = 3;
pub const MOST_VALUES: usize = FROM_ELSEWHERE + 5;
const LEAST_CORRECT: usize = 4;

/// An operand of a comparison has two executions, however many values it tolerates.
const LEAST_EXECUTIONS: usize = 3;

/// A value that makes the run longer than this many reference runs is taken not to do.
const STEP_FACTOR: u64 = 4;

#[derive(Clone, Default)]
pub struct OtherValues {
    pub correct: usize,
    /// Such values are taken to be invalid, as an index that is out of bounds.
    pub crashed: usize,
    /// The most different executions that the correct values of one evaluation gave.
    pub executions: usize,
    pub is_refuted: bool,
}

impl OtherValues {
    /// Tries values at the event `chosen`, which is one of the point's `evaluations`.
    pub fn try_at(
        &mut self,
        tracer: &mut Tracer,
        base: &Baseline,
        chosen: usize,
        evaluations: &[usize],
        rng: &mut Rng,
    ) {
        let own = base.events[chosen][1];
        let ty = tracer.site(base.events[chosen]).ty;
        let elsewhere = (0..FROM_ELSEWHERE).filter_map(|_| evaluations.choose(rng)).map(|&at| base.events[at][1]);
        let values: BTreeSet<u64> = elsewhere.chain(around(ty, own)).filter(|&bits| bits != own).collect();
        let mut executions = BTreeSet::from([fingerprint(tracer, &base.events[chosen..], &base.reference.words)]);
        for bits in values {
            let steps = STEP_FACTOR * base.traced_steps + base.reference.step_limit();
            match tracer.run(base.reference, Some(Edit::Replace { event: chosen, bits }), steps) {
                Ending::Correct => {
                    self.correct += 1;
                    executions.extend(tracer.trace().map(|run| fingerprint(tracer, &run.events[chosen..], run.words)));
                }
                Ending::Crashed => self.crashed += 1,
                Ending::Wrong | Ending::Hung => return self.is_refuted = true,
            }
        }
        self.executions = self.executions.max(executions.len());
    }

    /// Whether the value matters to the execution, and no valid one was found that does not do.
    pub fn all_do(&self) -> bool {
        !self.is_refuted && self.correct >= LEAST_CORRECT.max(self.crashed) && self.executions >= LEAST_EXECUTIONS
    }
}

/// Values near and far, on both sides.
fn around(ty: Type, bits: u64) -> [u64; MOST_VALUES - FROM_ELSEWHERE] {
    if ty.is_float() {
        let x = ty.float(bits.into());
        [x * 0.9, x / 4.0, x * 2.0, x + 1.0, x * 30.0].map(|value| ty.float_bits(value) as u64)
    } else {
        let n = ty.signed(bits.into());
        [n - 3, n + 3, n / 2, n + 17, 2 * n + 101].map(|value| (value as u128 & ty.mask()) as u64)
    }
}

/// Tells executions apart by their decisions, state and outputs. The size of a buffer alone makes no other execution.
fn fingerprint(tracer: &Tracer, events: &[Event], words: &[u64]) -> u64 {
    let mut hasher = FxHasher::default();
    for &event in events.iter().filter(|&&event| !matches!(tracer.site(event).role, Role::Point(_) | Role::Allocated)) {
        event.into_iter().for_each(|word| hasher.write_u64(word));
    }
    words.hash(&mut hasher);
    hasher.finish()
}
