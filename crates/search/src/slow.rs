//! Runs that outlast the search's short step limit. A few are given longer, to tell slow from endless.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use exec::{Executor, Outcome, RepeatFinder, Stop};
use ir::{FaultKind, Loc, Phase};
use rand::Rng as _;

use crate::{Failure, Point, Session, Spent};

/// A run that takes more loop turns and calls than this is reported as a possible hang.
pub const STEP_LIMIT: u64 = 50_000_000;
pub(crate) const FIRST_STEP_LIMIT: u64 = 10_000;
/// Enough for a recursion to fill the stack.
const SECOND_STEP_LIMIT: u64 = 1_000_000;
const MOST_WAITING: usize = 32;
const SECOND_TRIES_A_ROUND: usize = 3;
const LAST_TRIES: usize = 2;

#[derive(Default)]
pub(crate) struct SlowRuns {
    loops: BTreeMap<Loc, SlowLoop>,
    finder: Option<RepeatFinder>,
}

#[derive(Default)]
struct SlowLoop {
    seen: usize,
    /// A sample of the inputs that were stopped in this loop.
    waiting: Vec<Point>,
    /// Inputs that outlasted the second limit too, and the time that it took them.
    stubborn: Vec<(Point, Duration)>,
}

impl Session<'_> {
    pub(crate) fn keep_slow_run(&mut self, point: &[u64]) {
        let at = self.blame(&self.last().stop());
        let slow = self.slow.loops.entry(at).or_default();
        slow.seen += 1;
        if slow.waiting.len() < MOST_WAITING {
            slow.waiting.push(point.to_vec());
        } else if let Some(slot) = slow.waiting.get_mut(self.rng.random_range(0..slow.seen)) {
            slot.copy_from_slice(point);
        }
    }

    /// Checks the waiting inputs for a state that repeats, and lets a few run on.
    pub(crate) fn look_at_slow_runs(&mut self) -> Result<(), Spent> {
        for at in self.slow.loops.keys().copied().collect::<Vec<Loc>>() {
            let waiting = std::mem::take(&mut self.slow.loops.entry(at).or_default().waiting);
            for (index, point) in waiting.into_iter().enumerate() {
                if self.sightings.is_some() && !self.is_known_to_hang(at) && self.run(&point)? == Outcome::OutOfSteps {
                    self.repeating_hang(&point, self.step_limit)?.into_iter().for_each(|hang| self.keep(hang));
                }
                let is_starved = self.tally.out_of_steps > self.tally.returned + self.tally.faulted;
                if index < SECOND_TRIES_A_ROUND && (is_starved || self.sightings.is_some()) {
                    self.try_longer(at, point, is_starved)?;
                }
            }
        }
        Ok(())
    }

    fn try_longer(&mut self, at: Loc, point: Point, is_starved: bool) -> Result<(), Spent> {
        let start = Instant::now();
        // With no run that ends, there is nothing else to spend the budget on.
        let is_stuck = self.tally.returned + self.tally.faulted == 0 && self.slow.loops[&at].stubborn.len() == 1;
        match self.run_for(&point, if is_stuck { STEP_LIMIT / 2 } else { SECOND_STEP_LIMIT.max(self.step_limit) })? {
            Outcome::OutOfSteps => {
                let per_step = start.elapsed().div_f64(self.last().steps().max(1) as f64 / SECOND_STEP_LIMIT as f64);
                self.slow.loops.entry(at).or_default().stubborn.push((point, per_step));
            }
            Outcome::Returned if is_starved && self.tally.returned < 64 => {
                self.raise_step_limit(2 * self.last().steps())
            }
            _ => {}
        }
        Ok(())
    }

    /// Gives the full limit to a few inputs of each loop that is still in doubt.
    pub(crate) fn settle_slow_runs(&mut self) -> Result<(), Spent> {
        if self.subject.allowed.contains(&FaultKind::Hang) {
            return Ok(());
        }
        self.look_at_slow_runs()?;
        for (at, slow) in std::mem::take(&mut self.slow.loops) {
            for (point, time) in slow.stubborn.into_iter().take(LAST_TRIES) {
                if self.sighting(FaultKind::Hang, at).is_some() {
                    break;
                }
                let needed = time * (STEP_LIMIT / SECOND_STEP_LIMIT) as u32;
                if !self.meter.has_time_for(needed) {
                    return Err(Spent);
                }
                if self.run_for(&point, STEP_LIMIT)? == Outcome::OutOfSteps {
                    self.slow_hang(&point).into_iter().for_each(|hang| self.keep(hang));
                    let steps = if self.meter.has_time_for(3 * needed) { STEP_LIMIT } else { SECOND_STEP_LIMIT };
                    self.repeating_hang(&point, steps)?.into_iter().for_each(|hang| self.keep(hang));
                }
            }
        }
        Ok(())
    }

    fn is_known_to_hang(&self, at: Loc) -> bool {
        self.sighting(FaultKind::Hang, at).is_some_and(|hang| hang.is_error)
    }

    /// The finding for the last run, which reached the full limit. A contract that is slow to evaluate gives none.
    pub(crate) fn slow_hang(&self, point: &[u64]) -> Option<Failure> {
        let stop = self.last().stop();
        let millions = STEP_LIMIT / 1_000_000;
        let message = format!("still running at the limit of {millions} million steps, with no state seen to repeat");
        (stop.phase == Phase::Subject).then(|| self.failure(point, Stop { message, ..stop }, false))
    }

    /// The finding for the last run, which ran out of steps, if its state provably repeats within `steps`.
    pub(crate) fn repeating_hang(&mut self, point: &[u64], steps: u64) -> Result<Option<Failure>, Spent> {
        self.meter.start_run()?;
        if self.slow.finder.is_none() {
            let compile = || RepeatFinder::compile(self.program.clone(), self.subject.entry, self.subject.word_count);
            self.slow.finder = self.meter.uncounted(compile).ok();
        }
        let Some(finder) = &mut self.slow.finder else { return Ok(None) };
        let stop = finder.find(point, steps);
        self.meter.charge(steps);
        Ok(stop.map(|stop| Failure { steps, ..self.failure(point, stop, true) }))
    }
}
