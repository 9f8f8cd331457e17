//! Internal to seamline: sampling, guided search and shrinking.
//!
//! A [`Session`] runs one subject within one budget. [`explore`] gathers inputs that take its decisions each way, and a
//! session that watches for failures keeps every one that any run meets, for [`Session::failures`] to shrink.

mod admission;
mod budget;
mod descent;
mod domain;
mod explore;
mod failure;
mod gauge;
mod lists;
mod nan;
mod route;
mod session;
mod shrink;
mod slow;
mod space;
mod status;
mod substitution;

pub use admission::admit;
pub use budget::{Budget, Meter, Spent, Work};
pub use descent::{Objective, Reading, descend};
pub use domain::{Domain, Ordinal};
pub use explore::{Aim, Explorer, Seed, explore};
pub use failure::Failure;
pub use gauge::{Gauge, Side};
pub use session::{Session, Tally};
pub use shrink::shrink;
pub use slow::STEP_LIMIT;
pub use space::{Point, Space};
pub use status::returns_error_code;

pub type Rng = rand_xoshiro::Xoshiro256PlusPlus;
