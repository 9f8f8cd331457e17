//! What every executor offers.

use ir::{FaultKind, Loc, Phase, ProbeId};

/// Runs one entry point on many inputs. The accessors describe the latest run.
pub trait Executor {
    fn run(&mut self, cells: &[u64]) -> Outcome;

    fn set_limits(&mut self, limits: Limits);

    /// A word that the run did not write keeps its earlier value.
    fn words(&self) -> &[u64];

    /// A hash of the decisions of the `Subject` phase, in order.
    fn path(&self) -> u64;

    fn steps(&self) -> u64;

    /// The first occurrences of each probe in execution order, then the last of each probe that had more, also in
    /// execution order. Empty under [`Probing::Path`].
    fn events(&self) -> &[Event];

    /// Why and where the run ended. After [`Outcome::Returned`] it has no kind and no stack.
    fn stop(&self) -> Stop;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Outcome {
    Returned,
    /// An assumption does not hold.
    Rejected,
    Faulted,
    OutOfSteps,
    /// It needs more memory than seamline grants, or memory at a fixed address, which is no fault of the code.
    Exhausted,
    Unsupported,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// A step is a turn of a loop, a call, or 256 bytes that are filled, copied or allocated.
    pub steps: u64,
    pub events_per_probe: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Limits { steps: 10_000_000, events_per_probe: 8 }
    }
}

/// What compiled code does at a probe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probing {
    /// It joins the outcome to the path.
    Path,
    /// It also logs an [`Event`].
    Trace,
}

/// One passage through a probe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    pub probe: ProbeId,
    /// How often the run passed this probe before, in any phase.
    pub occurrence: u32,
    pub phase: Phase,
    /// 0 if the probe has none.
    pub outcome: u64,
    pub operands: [u64; 2],
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stop {
    /// Present for [`Outcome::Faulted`], and `Hang` for [`Outcome::OutOfSteps`] and for a state that repeats.
    pub kind: Option<FaultKind>,
    /// The headline of a diagnostic. For [`Outcome::Unsupported`] and [`Outcome::Exhausted`] it reads on from "it".
    pub message: String,
    /// The place itself, then the calls that led there. The middle of a deep stack is left out.
    pub stack: Vec<Loc>,
    pub phase: Phase,
    /// What allocated the heap or argument object that an access overran.
    pub allocation: Option<Loc>,
    /// Whether an access or a call went through a null pointer.
    pub through_null: bool,
}
