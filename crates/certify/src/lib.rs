//! Internal to seamline: from tested points to the whole range (Hamlet, "Continuity in software systems", 2002).
//!
//! [`walk`] bounds a flat program over a [`Region`] of inputs, and `cover` tiles the range with regions that it settles.

mod certification;
mod certifier;
pub mod continuity;
mod cover;
pub mod file;
mod polynomial;
mod random;
mod region;
mod runs;
pub mod walk;

pub use certification::*;
pub use certifier::{certify, unserved};
pub use cover::{Bounds, Claim, Cover, Piece, Status, Zone, check_cover, claims};
pub use polynomial::{Interpolation, check_interpolations};
pub use random::{Profile, Sample, Sampling, admits_all};
pub use region::{Region, Span};
pub use runs::{Ran, Runner};
