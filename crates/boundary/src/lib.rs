//! Internal to seamline: judges what an output does between two inputs: a jump, or a step the wrong way.

mod between;
mod estimate;
mod gap;
mod jitter;
mod judge;
mod order;
mod ordinary;
mod shores;
mod zoom;

pub use gap::{Gap, Outputs, is_examined, rounding};
pub use judge::{CONTRAST, judge, window};
pub use order::{Reversal, are_ordered, find_reversals, judge_order, reversals_around};
pub use ordinary::{ORDINARY, is_ordinary};
pub use shores::{Boundary, Decision, Shore, is_decision};
pub use zoom::zoom;
