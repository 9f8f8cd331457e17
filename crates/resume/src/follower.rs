//! Follows one perturbed run, and leaves out each stretch in which it does what the reference run does.
//!
//! When the run has the outline that the reference run has at some time, the two go the same way until the reference run
//! uses a place in memory that differs. So the run moves to the last time before that, with its differences and with the
//! steps of the stretch. With no such place it ends as the reference run does. States are compared in full, so no
//! collision of hashes can change an ending.

use exec::{Pause, Rewindable};
use ir::Phase;
use rustc_hash::FxHashMap;

use crate::history::{Difference, UNIT_BYTES};
use crate::recording::Recording;
use crate::{Ending, Experiment, Reference};

/// About how many steps of compiled code take as long as a look at the state, and as its parts.
const LOOK_COST: u64 = 32;
const CHUNK_COST: u64 = 4;
const DIFFERENCE_COST: u64 = 4;

/// With an outline longer than this, a look after each return would take time in the square of the depth of calls.
const SHORT_OUTLINE: usize = 512;

/// How many words of states are kept with their endings.
const MOST_KNOWN_WORDS: usize = 1 << 20;

pub struct Follower<'a> {
    experiment: &'a Experiment,
    machine: Rewindable,
    recording: Recording,
    outline: Vec<u64>,
    differences: Vec<Difference>,
    /// The endings of the runs from `known_time`, by their states at the first checkpoint after the change.
    known: FxHashMap<Box<[u64]>, Ending>,
    known_time: usize,
    known_words: usize,
    /// That of the present run, if its ending is to be filed.
    state: Vec<u64>,
}

/// What comes of a look at the state.
enum Look {
    Ended(Ending),
    /// The run goes on, after a jump that saved more time than the look took.
    Gained,
    /// The run goes on, and the look took about so many steps' time.
    Lost(u64),
}

impl<'a> Follower<'a> {
    pub fn new(experiment: &'a Experiment, machine: Rewindable) -> Follower<'a> {
        let (recording, outline, differences, known, state) = Default::default();
        Follower { experiment, machine, recording, outline, differences, known, known_time: 0, known_words: 0, state }
    }

    /// See [`Recording::make`].
    pub fn record(&mut self, reference: &Reference, runs: u64, is_spent: &dyn Fn() -> bool) -> bool {
        self.forget(0);
        self.recording.make(&mut self.machine, reference, runs, is_spent)
    }

    pub fn recording(&self) -> &Recording {
        &self.recording
    }

    /// Changes the point's evaluation that has `earlier` others between it and the time. Gives `None` if the run
    /// outgrows the machine.
    pub fn run(&mut self, reference: &Reference, time: usize, point: usize, earlier: u64) -> Option<Ending> {
        if time != self.known_time || self.known_words > MOST_KNOWN_WORDS {
            self.forget(time);
        }
        self.perturb(time, point, earlier);
        self.state.clear();
        let ending = self.follow(reference, time)?;
        if !self.state.is_empty() {
            self.known_words += self.state.len();
            self.known.insert(self.state[..].into(), ending);
        }
        Some(ending)
    }

    fn forget(&mut self, time: usize) {
        self.known.clear();
        (self.known_time, self.known_words) = (time, 0);
    }

    /// Leaves the machine just after the change.
    fn perturb(&mut self, time: usize, point: usize, mut earlier: u64) {
        self.differences.clear();
        self.jump(time, self.recording.steps[time]);
        let machine = &mut self.machine;
        machine.set_quick(false);
        machine.pause_at_marker(point, true);
        // The evaluation comes before the next time, and so before any change of phase.
        debug_assert_eq!(machine.phase(), Phase::Subject);
        machine.pause_after(u64::MAX, false);
        loop {
            match machine.resume() {
                Pause::Marker(marker) if marker != point => {}
                Pause::Marker(_) if earlier == 0 => break,
                Pause::Marker(_) => earlier -= 1,
                pause => unreachable!("the reference run came to the point, and not to {pause:?}"),
            }
        }
        let Experiment { subject, markers, change, .. } = self.experiment;
        let ty = subject.program.functions[markers[point]].signature.results[0];
        machine.change_value(ty, |bits| change.apply(ty, bits));
        machine.pause_at_marker(point, false);
        machine.set_quick(true);
    }

    fn follow(&mut self, reference: &Reference, time: usize) -> Option<Ending> {
        // After a look in vain the run goes as far again as it has gone astray, so that looks are few.
        let mut astray_since = self.recording.steps[time];
        let mut is_first = true;
        self.machine.pause_after(self.next_saved(time), true);
        loop {
            match self.machine.resume() {
                Pause::Checkpoint => {}
                Pause::Ended(outcome) => return Some(reference.judge_machine(outcome, &self.machine)),
                Pause::Outgrown => return None,
                Pause::Marker(_) => unreachable!("no marker was asked to pause"),
            }
            let steps = match self.look(reference, std::mem::take(&mut is_first)) {
                Look::Ended(ending) => return Some(ending),
                Look::Gained => {
                    astray_since = self.machine.steps();
                    self.next_saved(self.recording.history.time())
                }
                Look::Lost(cost) => (self.machine.steps() - astray_since).max(cost.saturating_sub(LOOK_COST)).max(1),
            };
            self.machine.pause_after(steps, self.outline.len() <= SHORT_OUTLINE);
        }
    }

    /// The steps from a time to the next.
    fn next_saved(&self, time: usize) -> u64 {
        let steps = &self.recording.steps;
        steps.get(time + 1).map_or(u64::MAX, |next| next - steps[time])
    }

    fn look(&mut self, reference: &Reference, is_first: bool) -> Look {
        if !self.machine.outline(&mut self.outline) {
            return Look::Lost(2 * LOOK_COST);
        }
        let steps = self.machine.steps();
        let found = self.recording.find(&self.outline, steps);
        let history = &mut self.recording.history;
        if let Some(time) = found {
            history.seek(time, &mut self.machine);
        }
        if found.is_some() || is_first {
            history.compare(&self.machine, &mut self.differences);
        }
        if is_first
            && (found.is_none() || !self.differences.is_empty())
            && let Some(ending) = self.recall(steps)
        {
            return Look::Ended(ending);
        }
        match found {
            Some(time) => self.skip(reference, time, steps),
            None => Look::Lost(self.outline.len() as u64 / 8),
        }
    }

    /// The ending of an earlier run with this state. If there is none, the state is left to be filed.
    fn recall(&mut self, steps: u64) -> Option<Ending> {
        self.differences.sort_unstable_by_key(|difference| difference.unit);
        let state = &mut self.state;
        state.extend([steps, self.recording.history.time() as u64, self.outline.len() as u64]);
        state.extend_from_slice(&self.outline);
        for difference in &self.differences {
            state.extend([difference.unit as u64, u64::from_ne_bytes(difference.bytes)]);
        }
        self.known.get(&state[..]).copied().inspect(|_| state.clear())
    }

    /// The run has taken `steps`, and has the outline of the time.
    fn skip(&mut self, reference: &Reference, time: usize, steps: u64) -> Look {
        let (recording, words) = (&self.recording, self.machine.words());
        let cost = LOOK_COST
            + CHUNK_COST * self.machine.dirty_chunks().len() as u64
            + DIFFERENCE_COST * self.differences.len() as u64;
        let mut target = None;
        for &Difference { unit, .. } in &self.differences {
            let Some(used) = recording.history.next_access(unit) else { continue };
            if recording.steps[used] - recording.steps[time] < cost / 2 {
                return Look::Lost(cost);
            }
            target = Some(used.min(target.unwrap_or(used)));
        }
        let arrival =
            steps + (target.map_or(reference.steps, |target| recording.steps[target]) - recording.steps[time]);
        match target {
            _ if arrival > reference.step_limit() => Look::Ended(Ending::Hung),
            None => {
                let is_right = self.differences.iter().all(|&Difference { unit, bytes }| {
                    !words.contains(&(unit * UNIT_BYTES))
                        || reference.accepts(unit - words.start / UNIT_BYTES, u64::from_le_bytes(bytes))
                });
                Look::Ended(if is_right { Ending::Correct } else { Ending::Wrong })
            }
            Some(target) => {
                self.jump(target, arrival);
                if arrival - steps > cost { Look::Gained } else { Look::Lost(cost) }
            }
        }
    }

    /// Puts the machine at a time, with `differences`.
    fn jump(&mut self, time: usize, steps: u64) {
        let history = &mut self.recording.history;
        history.seek(time, &mut self.machine);
        history.impose(&mut self.machine, &self.differences);
        self.machine.restore(time, steps);
    }
}
