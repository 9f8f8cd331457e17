//! Which witnesses read as everyday inputs.

use search::{Domain, Session};

/// The largest magnitude that a person would try for an input with no range.
pub const ORDINARY: f64 = 1e3;

/// A jump often grows without end with some input. Where the user gave that no range, 1e308 is a poor witness.
pub fn is_ordinary(session: &Session, point: &[u64]) -> bool {
    let is_ordinary =
        |(domain, &bits): (&Domain, &u64)| domain.is_bounded() || domain.scalar.number(bits).abs() <= ORDINARY;
    session.space().domains.iter().zip(point).all(is_ordinary)
}
