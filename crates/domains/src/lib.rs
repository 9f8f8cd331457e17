//! Internal to seamline: sets of numbers, and what operations make of them.
//!
//! A [`Value`] is a set of machine numbers of one type; [`forward`] and [`backward`] apply an operation to such sets.
//! An [`Interval`] is a set of reals, rounded outward.

mod accuracy;
mod congruence;
mod elementary;
mod halves;
mod interval;
mod lattice;
pub mod laws;
mod math;
pub mod patterns;
pub mod round;
pub mod samples;
mod thresholds;
mod transfer;
mod value;

pub use accuracy::{LIBM_ULPS, libm_ulps};
pub use congruence::gcd;
pub use interval::Interval;
pub use lattice::Lattice;
pub use thresholds::Thresholds;
pub use transfer::{backward, backward_without_overflow, forward, without_overflow};
pub use value::Value;
