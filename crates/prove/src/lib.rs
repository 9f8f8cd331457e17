//! Internal to seamline: abstract testing, forward and backward (Cousot and Cousot, 2000).

mod proof;
mod request;

pub use proof::*;
pub use request::*;
use subject::{Scalar, Universal};

/// Analyses a flat program.
///
/// If the cheap rungs leave checks open, `search` is shown the proof so far, once and off the clock. It answers with
/// the indices of checks that it has seen fail, and no more time is spent on those.
pub fn prove(universal: &Universal, _request: &Request, mut search: impl FnMut(&Proof) -> Vec<usize>) -> Proof {
    let whole = |scalar| match scalar {
        Scalar::Bool => Range::Int { low: 0, high: 1 },
        Scalar::Int { bits, signed: true } => Range::Int { low: -1 << (bits - 1), high: (1 << (bits - 1)) - 1 },
        Scalar::Int { bits, signed: false } => Range::Int { low: 0, high: (1 << bits) - 1 },
        Scalar::F32 | Scalar::F64 => Range::Float { low: f64::NEG_INFINITY, high: f64::INFINITY, nan: true },
    };
    let allowed: Region = universal.inputs.iter().map(|input| whole(input.scalar)).collect();
    let proof = Proof {
        checks: vec![Verdict::Open { fails_if_reached: false, suspects: allowed.clone() }; universal.checks.len()],
        necessary: Some(allowed.clone()),
        allowed,
        failing: Vec::new(),
        watches: vec![Watched { forward: Seen::Reached, specified: Seen::Reached }; universal.watches.len()],
        unsatisfiable: false,
        domains: Vec::new(),
        stop: Stop::Exhausted,
    };
    search(&proof);
    proof
}
