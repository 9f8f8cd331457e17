//! The fast way: all the runs of one input, each resumed from the reference run.

use std::sync::Arc;

use exec::Rewindable;

use crate::follower::Follower;
use crate::{Ending, Experiment, Reference, Rerunner, Run};

/// Fewer runs than this do not repay a recording.
const FEWEST_RUNS: u64 = 64;

/// A resumed run pauses at each evaluation of its point up to the one to change, which costs as much as this many steps
/// or evaluations of a plain run. With checkpoints far apart, the plain run can be the quicker.
const PAUSE_COST: u64 = 32;
const FEW_PAUSES: u64 = 256;

/// How many steps the runs may stand for between two questions to the budget.
const STEPS_PER_QUESTION: u64 = 1 << 20;

/// How many points in a row share their threads.
const NEIGHBOURS: usize = 32;

/// Gives the endings that a [`Rerunner`] does. It serves one thread, for any number of inputs.
pub struct Resumer<'a> {
    experiment: &'a Experiment,
    /// Compiled when first needed. The inner one is `None` if the program cannot be resumed.
    follower: Option<Option<Follower<'a>>>,
}

/// Which runs of an input to make.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    /// Sorted, with no run twice. `None` stands for every run.
    pub sample: Option<&'a [Run]>,
    /// Batches that differ only in `share`, which is below `shares`, have each run once between them.
    pub share: usize,
    pub shares: usize,
}

impl Batch<'_> {
    /// Keeps the runs of neighbouring points in one turn of a loop together, since they often reach equal states.
    fn has(&self, run: Run) -> bool {
        self.shares == 1 || (run.evaluation + (run.point / NEIGHBOURS) as u64) % self.shares as u64 == self.share as u64
    }
}

impl<'a> Resumer<'a> {
    pub fn new(experiment: &'a Experiment) -> Resumer<'a> {
        Resumer { experiment, follower: None }
    }

    /// Visits each run of the batch, in no set order. What cannot be resumed goes to the rerunner. Gives false if the
    /// budget was spent before the end.
    pub fn run(
        &mut self,
        reference: &Reference,
        batch: Batch,
        rerunner: &mut Rerunner,
        is_spent: &dyn Fn() -> bool,
        visit: &mut dyn FnMut(Run, Ending),
    ) -> bool {
        let evaluations: u64 = reference.evaluations.iter().sum();
        let runs = batch.sample.map_or(evaluations, |sample| sample.len() as u64);
        let follower = if runs < FEWEST_RUNS { None } else { self.follower() };
        let follower = follower.and_then(|follower| follower.record(reference, runs, is_spent).then_some(follower));
        let runs_per_question = (STEPS_PER_QUESTION / reference.step_limit()).max(1);
        let mut made = 0u64;
        let mut may_go_on = || {
            made += 1;
            !(made - 1).is_multiple_of(runs_per_question) || !is_spent()
        };
        let mut choice = Choice::new(batch, reference);
        let Some(follower) = follower else {
            let counts = reference.evaluations.iter().enumerate();
            let runs = counts.flat_map(|(point, &count)| choice.take(point, count));
            return runs.filter(|&run| batch.has(run)).all(|run| {
                may_go_on() && {
                    visit(run, rerunner.run(reference, run));
                    true
                }
            });
        };
        let most_earlier = ((reference.steps + evaluations) / PAUSE_COST).max(FEW_PAUSES);
        for time in 0..follower.recording().steps.len() {
            for index in 0..follower.recording().evaluations_after(time).len() {
                let (point, count) = follower.recording().evaluations_after(time)[index];
                let (first, runs) = (choice.passed[point], choice.take(point, count));
                for run in runs.filter(|&run| batch.has(run)) {
                    if !may_go_on() {
                        return false;
                    }
                    let earlier = run.evaluation - first;
                    let ending =
                        (earlier <= most_earlier).then(|| follower.run(reference, time, point, earlier)).flatten();
                    visit(run, ending.unwrap_or_else(|| rerunner.run(reference, run)));
                }
            }
        }
        true
    }

    fn follower(&mut self) -> Option<&mut Follower<'a>> {
        let experiment @ Experiment { subject, markers, .. } = self.experiment;
        let compile = || {
            let machine =
                Rewindable::compile(Arc::new(subject.program.clone()), subject.entry, subject.word_count, markers);
            machine.ok().map(|machine| Follower::new(experiment, machine))
        };
        self.follower.get_or_insert_with(compile).as_mut()
    }
}

/// Hands out the chosen runs of each point in order.
struct Choice<'a> {
    /// For each point, how many evaluations were passed, and what is left of its sample.
    passed: Vec<u64>,
    samples: Option<Vec<&'a [Run]>>,
}

impl<'a> Choice<'a> {
    fn new(batch: Batch<'a>, reference: &Reference) -> Choice<'a> {
        let points = reference.evaluations.len();
        let samples = batch.sample.map(|sample| {
            let start = |point| sample.partition_point(|run| run.point < point);
            (0..points).map(|point| &sample[start(point)..start(point + 1)]).collect()
        });
        Choice { passed: vec![0; points], samples }
    }

    /// The chosen runs among a point's next `count` evaluations.
    fn take(&mut self, point: usize, count: u64) -> impl Iterator<Item = Run> + use<'a> {
        let evaluations = self.passed[point]..self.passed[point] + count;
        self.passed[point] = evaluations.end;
        let (all, sampled) = match &mut self.samples {
            None => (evaluations, &[][..]),
            Some(samples) => {
                let taken = samples[point].partition_point(|run| run.evaluation < evaluations.end);
                (0..0, samples[point].split_off(..taken).unwrap_or_default())
            }
        };
        all.map(move |evaluation| Run { point, evaluation }).chain(sampled.iter().copied())
    }
}
