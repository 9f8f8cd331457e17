//! What both ways of running have in common.

use std::sync::Arc;

use ir::{Func, Program};
use subject::{Perturbable, Subject};

use crate::{Change, counting};

/// A subject with its points, what is done to them, and how the runs are judged.
pub struct Experiment {
    /// Simplified, with the calls of its markers still in place and their bodies gone. It cannot run as it is.
    pub subject: Subject,
    /// The subject's program, with markers that count and change. It takes the same steps, has the same entry, and
    /// reads [`Experiment::cells_for`]. It writes [`Experiment::word_count`] words.
    pub counting: Arc<Program>,
    pub change: Change,
    pub oracle: Oracle,
    /// One for each point.
    pub(crate) markers: Vec<Func>,
}

/// When a run that returns is correct. Under either, the contract has to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Oracle {
    /// The result and the effects have the bits of the reference run's. One NaN is as good as another.
    Same,
    Contract,
}

/// Which value a run changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Run {
    /// The index of the point.
    pub point: usize,
    /// Counts that point's evaluations in the `Subject` phase, from 0.
    pub evaluation: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ending {
    Correct,
    /// The function returned, and the oracle objects, or evaluating the contract faults.
    Wrong,
    /// The function did not return: a fault, a failed assumption, too much memory, or code that cannot be followed.
    Crashed,
    /// The whole run, contract included, needs more steps than [`crate::Reference::step_limit`].
    Hung,
}

impl Experiment {
    pub fn new(perturbable: &Perturbable, change: Change, oracle: Oracle) -> Experiment {
        let mut subject = perturbable.subject.clone();
        let markers: Vec<Func> = perturbable.points.iter().map(|point| point.marker).collect();
        // Without a body a marker is neither inlined nor dropped. Simplifying once, before markers are replaced, gives
        // both ways of running the same loops and calls, and so the same steps.
        for &marker in &markers {
            let function = &mut subject.program.functions[marker];
            *function = ir::Function::new(function.name.clone(), function.signature.clone());
        }
        passes::simplify(&mut subject.program, subject.entry);
        let counting = Arc::new(counting::count_and_change(&subject, &markers, change));
        Experiment { subject, counting, change, oracle, markers }
    }

    /// The subject's words, then the number of evaluations of each point.
    pub fn word_count(&self) -> usize {
        self.subject.word_count + self.markers.len()
    }

    /// The subject's cells, then two that choose the value to change, if any.
    pub fn cells_for(&self, input: &[u64], run: Option<Run>) -> Vec<u64> {
        let mut cells = Vec::with_capacity(self.subject.cells.len() + 2);
        cells.extend(input);
        cells.resize(self.subject.cells.len(), 0);
        cells.extend(run.map_or([0, 0], |run| [run.point as u64, run.evaluation.wrapping_add(1)]));
        cells
    }
}
