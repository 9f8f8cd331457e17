//! Runs that log all that a perturbation can alter: points, decisions, what loops carry, and what is stored.

use std::sync::Arc;

use exec::{Executor, Jit, Limits, Outcome, Probing};
use ir::{Loc, Phase, Program};
use resume::{Ending, Experiment, Reference};
use subject::Point;

use super::logging::{self, Site};

/// The longest log that is kept.
const MOST_EVENTS: usize = 1 << 21;
/// Enough for that log, and for a contract that takes several times as long.
pub const MOST_STEPS: u64 = 8 * MOST_EVENTS as u64;

/// The index of a [`Site`], and the bits of the value there.
pub type Event = [u64; 2];

pub struct Tracer {
    sites: Vec<Site>,
    program: Arc<Program>,
    jit: Jit,
    cell_count: usize,
    word_count: usize,
}

/// What a run does to the value of one event.
#[derive(Clone, Copy)]
pub enum Edit {
    /// The experiment's own change.
    Change {
        event: usize,
    },
    Replace {
        event: usize,
        bits: u64,
    },
}

/// A correct run.
pub struct Trace<'a> {
    /// Those of the `Subject` phase.
    pub events: &'a [Event],
    pub words: &'a [u64],
}

impl Tracer {
    pub fn new(experiment: &Experiment, points: &[Point]) -> Result<Tracer, String> {
        let subject = &experiment.subject;
        let (program, sites) = logging::add_log(experiment, points);
        let (program, word_count) = (Arc::new(program), subject.word_count);
        let jit = Jit::compile(program.clone(), subject.entry, word_count + 1 + 2 * MOST_EVENTS, Probing::Path)?;
        Ok(Tracer { sites, program, jit, cell_count: subject.cells.len(), word_count })
    }

    /// Logging takes steps too, so `steps` is not the study's measure, and a run that exceeds it need not be hung.
    pub fn run(&mut self, reference: &Reference, edit: Option<Edit>, steps: u64) -> Ending {
        let mut cells = reference.cells.clone();
        cells.resize(self.cell_count, 0);
        cells.extend(match edit {
            None => [u64::MAX, 0, 0],
            Some(Edit::Change { event }) => [event as u64, 0, 0],
            Some(Edit::Replace { event, bits }) => [event as u64, 1, bits],
        });
        self.jit.set_limits(Limits { steps, ..Limits::default() });
        let outcome = self.jit.run(&cells);
        let phase = if outcome == Outcome::Returned { Phase::Verdict } else { self.jit.stop().phase };
        reference.judge(outcome, phase, |index| self.jit.words()[index])
    }

    /// Of the latest run, which returned. `None` if its log is too long.
    pub fn trace(&self) -> Option<Trace<'_>> {
        let (words, log) = self.jit.words().split_at(self.word_count);
        Some(Trace { events: log[1..].as_chunks().0.get(..log[0] as usize)?, words })
    }

    pub fn steps(&self) -> u64 {
        self.jit.steps()
    }

    pub fn site(&self, event: Event) -> &Site {
        &self.sites[event[0] as usize]
    }

    /// As "sort.c:12".
    pub fn place(&self, at: Loc) -> String {
        match self.program.sources.position(self.program.blame([at])) {
            Some(at) => format!("{}:{}", at.path.file_name().unwrap_or_default().display(), at.line),
            None => "an unknown place".into(),
        }
    }
}
