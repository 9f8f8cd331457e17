//! Internal to seamline: what a function can get wrong and still be right.

mod counts;

pub use counts::{Case, Counts, Tally};
