//! Internal to seamline: what a function can get wrong and still be right.

mod counts;
mod inputs;
mod model;
mod reasons;
mod schedule;
mod shuffle;
mod study;

pub use counts::{Case, Counts, Tally};
pub use inputs::{Inputs, LeftOut, TooMany};
pub use model::Model;
pub use reasons::{Reason, ReasonKind};
pub use study::{Extent, Mode, Plan, Study};
