//! Internal to seamline: abstract testing, forward and backward (Cousot and Cousot, 2000).
//!
//! `forward` computes an invariant, `backward` the part of one that leads somewhere, and `testing` alternates the two.
//! `ladder` chooses the domains.

mod backward;
mod findings;
mod forward;
mod graph;
mod ladder;
mod meter;
mod order;
mod path;
mod program;
mod proof;
mod ranges;
mod refine;
mod request;
mod testing;
mod thresholds;
mod trie;

use domains::Value as Set;
use ladder::{Ladder, nothing_known};
use meter::Meter;
use program::Program;
pub use proof::*;
pub use request::*;
use subject::Universal;

/// Analyses a flat program.
///
/// If the cheap rungs leave checks open, `search` is shown the proof so far, once and off the clock. It answers with
/// the indices of checks that it has seen fail, and no more time is spent on those.
pub fn prove(universal: &Universal, request: &Request, search: impl FnMut(&Proof) -> Vec<usize>) -> Proof {
    let meter = Meter::new(request);
    let unsupported = |why: &str| nothing_known(universal, Stop::Unsupported(why.to_owned()));
    match program::graphs(universal, &meter) {
        None => unsupported("nests loops too deeply"),
        Some(graphs) if graphs.is_empty() => unsupported("has no body"),
        Some(graphs) => Ladder::new(&Program { universal, meter: &meter, graphs: &graphs }, request).climb(search),
    }
}

#[cfg(test)]
mod tests;
