//! The reference run, with a saved state at many of its checkpoints.

use exec::{Outcome, Pause, Rewindable};
use ir::Phase;
use rustc_hash::FxHashMap;

use crate::Reference;
use crate::history::History;

/// Beyond this, checkpoints are saved further apart.
const MOST_BYTES: usize = 64 << 20;
const MOST_CHECKPOINTS: u64 = 1 << 16;
const CHECKPOINTS_PER_RUN: u64 = 4;

/// Bounds the log of accesses between two checkpoints.
const LONGEST_STRIDE: u64 = 1 << 18;

/// How many pauses pass between two questions to the budget.
const PAUSES_PER_QUESTION: u32 = 1 << 14;

/// Its times are the numbers of the machine's moments. Time 0 is the start of the `Subject` phase.
#[derive(Default)]
pub struct Recording {
    pub history: History,
    /// The steps up to each time.
    pub steps: Vec<u64>,
    /// The fewest steps between two saved turns of loops.
    stride: u64,
    /// The steps of the latest run that proved too large, and the stride that it got. No longer run starts with less.
    widened: Option<(u64, u64)>,
    /// The times that have an outline.
    times: FxHashMap<Box<[u64]>, Vec<u32>>,
    outline_bytes: usize,
    /// Points, and how often each is evaluated between one time and the next.
    evaluations: Vec<(usize, u64)>,
    /// Where in `evaluations` each time begins.
    starts: Vec<usize>,
}

enum Attempt {
    Whole,
    TooLarge,
    Failed,
}

impl Recording {
    /// Records an input for the sake of so many runs. Gives false if that cannot be done, or the budget is spent.
    pub fn make(
        &mut self,
        machine: &mut Rewindable,
        reference: &Reference,
        runs: u64,
        is_spent: &dyn Fn() -> bool,
    ) -> bool {
        let longest = reference.steps.min(LONGEST_STRIDE);
        let checkpoints = runs.saturating_mul(CHECKPOINTS_PER_RUN).clamp(1, MOST_CHECKPOINTS);
        self.stride = longest.min(reference.steps / checkpoints);
        let mut saves_returns = true;
        if let Some((_, stride)) = self.widened.filter(|&(steps, _)| steps <= reference.steps) {
            (self.stride, saves_returns) = (self.stride.max(stride), false);
        }
        loop {
            let attempt = self.attempt(machine, reference, saves_returns, is_spent);
            (0..reference.evaluations.len()).for_each(|point| machine.pause_at_marker(point, false));
            machine.log_accesses(false);
            match attempt {
                Attempt::Whole => return true,
                Attempt::TooLarge if self.stride < longest || saves_returns => {
                    let shortfall = reference.steps / (self.steps.last().unwrap_or(&0) + 1);
                    self.stride = (self.stride.max(1) * 2).saturating_mul(shortfall.max(1)).min(longest);
                    (self.widened, saves_returns) = (Some((reference.steps, self.stride)), false);
                }
                Attempt::TooLarge | Attempt::Failed => return false,
            }
        }
    }

    /// The points that are evaluated between a time and the next, each with how often.
    pub fn evaluations_after(&self, time: usize) -> &[(usize, u64)] {
        &self.evaluations[self.starts[time]..self.starts.get(time + 1).copied().unwrap_or(self.evaluations.len())]
    }

    /// A time with this outline. Any would do; the likeliest to have the same memory has about as many steps.
    pub fn find(&self, outline: &[u64], steps: u64) -> Option<usize> {
        let times = self.times.get(outline)?;
        let later = times.partition_point(|&time| self.steps[time as usize] < steps);
        Some(times[later.min(times.len() - 1)] as usize)
    }

    fn attempt(
        &mut self,
        machine: &mut Rewindable,
        reference: &Reference,
        saves_returns: bool,
        is_spent: &dyn Fn() -> bool,
    ) -> Attempt {
        self.clear(machine);
        let mut pause = machine.start(&reference.cells, reference.step_limit());
        while pause == Pause::Checkpoint && machine.phase() != Phase::Subject {
            machine.pause_after(u64::MAX, false);
            pause = machine.resume();
        }
        (0..reference.evaluations.len()).for_each(|point| machine.pause_at_marker(point, true));
        // Where each point was last put in `evaluations`.
        let mut latest = vec![usize::MAX; reference.evaluations.len()];
        let (mut outline, mut accesses, mut pauses) = (Vec::new(), Vec::new(), 0u32);
        loop {
            if !matches!(pause, Pause::Marker(_)) {
                accesses.extend(machine.take_accesses());
                for bytes in accesses.drain(..) {
                    self.history.record_access(bytes, machine);
                    if self.bytes(machine) > MOST_BYTES {
                        return Attempt::TooLarge;
                    }
                }
            }
            match pause {
                Pause::Marker(point) if machine.phase() == Phase::Subject => self.count(point, &mut latest[point]),
                Pause::Marker(_) => {}
                Pause::Checkpoint
                    if self.bytes(machine) + machine.dirty_chunks().len() * exec::CHUNK_BYTES > MOST_BYTES =>
                {
                    return Attempt::TooLarge;
                }
                Pause::Checkpoint => {
                    self.save(machine, &mut outline);
                    machine.log_accesses(true);
                    machine.pause_after(self.stride, saves_returns);
                }
                Pause::Ended(Outcome::Returned) if self.agrees_with(reference, machine) => return Attempt::Whole,
                Pause::Ended(_) | Pause::Outgrown => return Attempt::Failed,
            }
            pauses = pauses.wrapping_add(1);
            if pauses.is_multiple_of(PAUSES_PER_QUESTION) && is_spent() {
                return Attempt::Failed;
            }
            pause = machine.resume();
        }
    }

    fn clear(&mut self, machine: &Rewindable) {
        self.history.clear(machine);
        self.steps.clear();
        self.times.clear();
        self.evaluations.clear();
        self.starts.clear();
        self.outline_bytes = 0;
    }

    fn save(&mut self, machine: &mut Rewindable, outline: &mut Vec<u64>) {
        machine.save();
        machine.outline(outline);
        self.times.entry(outline[..].into()).or_default().push(self.steps.len() as u32);
        self.outline_bytes += size_of_val(&outline[..]) + 96;
        self.steps.push(machine.steps());
        self.starts.push(self.evaluations.len());
        self.history.record(machine);
    }

    fn count(&mut self, point: usize, latest: &mut usize) {
        if !(self.starts[self.starts.len() - 1]..self.evaluations.len()).contains(latest) {
            *latest = self.evaluations.len();
            self.evaluations.push((point, 0));
        }
        self.evaluations[*latest].1 += 1;
    }

    fn bytes(&self, machine: &Rewindable) -> usize {
        machine.saved_bytes() + self.history.bytes() + self.outline_bytes + size_of_val(&self.evaluations[..])
    }

    /// Two compilations can differ in which NaN an operation passes on, and code may look at its bits.
    fn agrees_with(&self, reference: &Reference, machine: &Rewindable) -> bool {
        let mut evaluations = vec![0; reference.evaluations.len()];
        self.evaluations.iter().for_each(|&(point, count)| evaluations[point] += count);
        evaluations == reference.evaluations
            && machine.steps() == reference.steps
            && reference.judge_machine(Outcome::Returned, machine) == crate::Ending::Correct
    }
}
