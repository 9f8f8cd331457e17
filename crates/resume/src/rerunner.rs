//! The plain way: each run from the start to the end, as jPerturb makes them.

use exec::{Executor, Jit, Limits, Outcome, Probing};
use ir::Phase;

use crate::{Ending, Experiment, Reference, Run};

/// Needs a thread with `exec::STACK_BYTES` of stack.
pub struct Rerunner<'a> {
    experiment: &'a Experiment,
    jit: Jit,
}

impl<'a> Rerunner<'a> {
    pub fn new(experiment: &'a Experiment) -> Result<Rerunner<'a>, String> {
        let (program, entry) = (experiment.counting.clone(), experiment.subject.entry);
        Ok(Rerunner { experiment, jit: Jit::compile(program, entry, experiment.word_count(), Probing::Path)? })
    }

    /// Runs an input unperturbed. It is of use only if it returns within `steps`.
    pub fn reference(&mut self, cells: &[u64], steps: u64) -> Result<Reference, Outcome> {
        match self.execute(cells, None, steps) {
            Outcome::Returned => Ok(Reference::new(self.experiment, cells, self.jit.words(), self.jit.steps())),
            outcome => Err(outcome),
        }
    }

    pub fn run(&mut self, reference: &Reference, run: Run) -> Ending {
        let outcome = self.execute(&reference.cells, Some(run), reference.step_limit());
        let phase = if outcome == Outcome::Returned { Phase::Verdict } else { self.jit.stop().phase };
        let words = self.jit.words();
        reference.judge(outcome, phase, |index| words[index])
    }

    /// As the latest run left it.
    pub fn executor(&self) -> &dyn Executor {
        &self.jit
    }

    fn execute(&mut self, cells: &[u64], run: Option<Run>, steps: u64) -> Outcome {
        self.jit.set_limits(Limits { steps, ..Limits::default() });
        self.jit.run(&self.experiment.cells_for(cells, run))
    }
}
