//! One run for each input, point and evaluation, or a sample of them, on all threads.

use std::sync::atomic::Ordering;
use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use resume::{Batch, Ending, Experiment, Reference, Rerunner, Resumer, Run};
use search::Budget;

use crate::schedule::{Part, Schedule, run_cost, run_count};
use crate::{Case, Inputs, Tally};

pub struct Study {
    pub inputs: Inputs,
    /// One for each point.
    pub tallies: Vec<Tally>,
    pub extent: Extent,
}

/// Which of the runs on the inputs were made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Exhaustive,
    /// Each run was as likely to be among them as any other.
    Sample,
    /// The first ones, up to an interrupt.
    Partial,
}

pub struct Plan<'a> {
    pub experiment: &'a Experiment,
    pub mode: Mode,
    /// `runs` counts perturbed runs, and `time` counts from `start`.
    pub budget: &'a Budget,
    pub start: Instant,
    /// Is told how many runs of how many are done.
    pub progress: &'a (dyn Fn(u64, u64) + Sync),
}

/// How runs are made. The results are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Whichever promises to be faster.
    #[default]
    Auto,
    Resume,
    Rerun,
}

/// With less work than this, compiling the program once more takes longer than the runs.
const LEAST_WORK_TO_COMPILE_FOR: f64 = 1e7;
/// A shorter run is over before it could be resumed.
const LEAST_COST_TO_RESUME: f64 = 500.0;

impl Plan<'_> {
    /// Makes the runs on rayon's current pool.
    pub fn study(&self, inputs: Inputs, rerunner: &mut Rerunner) -> Study {
        let references = &inputs.references[..];
        let mut tallies = vec![Tally::default(); self.experiment.word_count() - self.experiment.subject.word_count];
        for reference in references {
            tallies.iter_mut().zip(&reference.evaluations).for_each(|(tally, count)| tally.evaluations += count);
        }
        let is_large = self.work(references) >= LEAST_WORK_TO_COMPILE_FOR;
        let threads = if is_large { rayon::current_num_threads() } else { 1 };
        let (limits, point_count) = ((self.budget.runs, self.deadline()), tallies.len());
        let schedule = Mutex::new(Schedule::new(references, tallies, limits, self.budget.seed, threads));
        let crew = Crew { plan: self, references, point_count, is_large, schedule };
        rayon::in_place_scope(|scope| {
            (1..threads).for_each(|_| scope.spawn(|_| crew.help()));
            crew.work(rerunner);
        });
        let (is_random, tallies) = {
            let mut schedule = crew.schedule();
            (schedule.is_random(), std::mem::take(&mut schedule.tallies))
        };
        let extent = match tallies.iter().all(|tally| tally.counts.runs() == tally.evaluations) {
            true => Extent::Exhaustive,
            false if is_random => Extent::Sample,
            false => Extent::Partial,
        };
        Study { inputs, tallies, extent }
    }

    /// Whether the user has interrupted, or this share of the time is used.
    pub fn has_spent(&self, share: f64) -> bool {
        self.is_interrupted() || self.budget.time.is_some_and(|time| self.start.elapsed() >= time.mul_f64(share))
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.budget.interrupt.load(Ordering::Relaxed)
    }

    fn deadline(&self) -> Option<Instant> {
        self.budget.time.map(|time| self.start + time)
    }

    /// What plain reruns would take.
    fn work(&self, references: &[Reference]) -> f64 {
        let space: u64 = references.iter().map(run_count).sum();
        let share = self.budget.runs.map_or(1.0, |runs| (runs as f64 / space as f64).min(1.0));
        share * references.iter().map(|reference| run_count(reference) as f64 * run_cost(reference)).sum::<f64>()
    }
}

/// What the threads share.
struct Crew<'a> {
    plan: &'a Plan<'a>,
    references: &'a [Reference],
    point_count: usize,
    is_large: bool,
    schedule: Mutex<Schedule<'a>>,
}

/// The clock is read after this much work.
const WORK_BETWEEN_LOOKS: f64 = 1e4;

impl<'a> Crew<'a> {
    /// A thread that was busy with another function may come when all is done.
    fn help(&self) {
        if !self.schedule().is_over()
            && !self.plan.has_spent(1.0)
            && let Ok(mut rerunner) = Rerunner::new(self.plan.experiment)
        {
            self.work(&mut rerunner);
        }
    }

    fn work(&self, rerunner: &mut Rerunner) {
        let (seed, mut resumer) = (self.plan.budget.seed, Resumer::new(self.plan.experiment));
        loop {
            let Some((round, parts)) = self.schedule().take() else { return };
            // A study with no run at all would say nothing.
            let is_spent = || if round == 0 { self.plan.is_interrupted() } else { self.plan.has_spent(1.0) };
            let mut tallies = vec![Tally::default(); self.point_count];
            let is_finished = |part: &&Part| {
                let mut visit = |Run { point, evaluation }, ending| {
                    tallies[point].add(Case { input: part.input, evaluation }, ending, seed);
                };
                let reference = &self.references[part.input];
                let batch = Batch { sample: part.sample.as_deref(), share: part.share, shares: part.shares };
                if self.resumes(reference) {
                    resumer.run(reference, batch, rerunner, &is_spent, &mut visit)
                } else {
                    rerun(rerunner, reference, batch, &is_spent, &mut visit)
                }
            };
            let finished = parts.iter().take_while(is_finished).count();
            let mut schedule = self.schedule();
            schedule.give(round, finished, &tallies);
            let (done, wanted) = schedule.progress();
            (self.plan.progress)(done, wanted);
            if finished < parts.len() {
                return;
            }
        }
    }

    fn resumes(&self, reference: &Reference) -> bool {
        match self.plan.mode {
            Mode::Auto => self.is_large && run_cost(reference) >= LEAST_COST_TO_RESUME,
            Mode::Resume => true,
            Mode::Rerun => false,
        }
    }

    fn schedule(&self) -> MutexGuard<'_, Schedule<'a>> {
        self.schedule.lock().expect("no thread panics while it plans")
    }
}

/// False if it was stopped.
fn rerun(
    rerunner: &mut Rerunner,
    reference: &Reference,
    batch: Batch,
    is_spent: &dyn Fn() -> bool,
    visit: &mut dyn FnMut(Run, Ending),
) -> bool {
    let of_point = |(point, &count): (usize, &u64)| (0..count).map(move |evaluation| Run { point, evaluation });
    let runs: &mut dyn Iterator<Item = Run> = match batch.sample {
        Some(sample) => &mut sample.iter().copied(),
        None => &mut reference.evaluations.iter().enumerate().flat_map(of_point),
    };
    let period = (WORK_BETWEEN_LOOKS / run_cost(reference)) as usize + 1;
    for (count, run) in runs.skip(batch.share).step_by(batch.shares).enumerate() {
        if count % period == 0 && is_spent() {
            return false;
        }
        visit(run, rerunner.run(reference, run));
    }
    true
}
