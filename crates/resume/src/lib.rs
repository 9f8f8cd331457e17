//! Internal to seamline: runs that start in the middle of a reference run, and end where they rejoin it.
//!
//! An [`Experiment`] says what is changed and how a run is judged. [`Rerunner`] makes each run from the start, and
//! [`Resumer`] gets the same endings with far less work.

mod change;
mod counting;
mod experiment;
mod follower;
mod history;
mod recording;
mod reference;
mod rerunner;
mod resumer;
#[cfg(test)]
mod tests;

pub use change::Change;
pub use experiment::{Ending, Experiment, Oracle, Run};
pub use reference::Reference;
pub use rerunner::Rerunner;
pub use resumer::{Batch, Resumer};
