//! Internal to seamline: runs that start in the middle of a reference run, and end where they rejoin it.
//!
//! An [`Experiment`] says what is changed and how a run is judged. [`Rerunner`] makes each run from the start.

mod change;
mod counting;
mod experiment;
mod reference;
mod rerunner;

pub use change::Change;
pub use experiment::{Ending, Experiment, Oracle, Run};
pub use reference::Reference;
pub use rerunner::Rerunner;
