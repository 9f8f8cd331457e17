//! The search for failures, kept away from what is proved and sent after what is not.

use std::collections::BTreeSet;

use ir::{Loc, ProbeKind};
use search::{Aim, Explorer, Point, Seed, Session};

use super::facts::Facts;
use crate::proving::confine;

// The first three are shares of all that is left, which go on from one another.
const EXPLORING_SHARE: f64 = 0.24;
const AIMING_SHARE: f64 = 0.3;
const FIRST_INPUT_SHARE: f64 = 0.75;
const SUSPECTS_PART: f64 = 0.06;
const MOST_REGIONS: usize = 4;
const MOST_NEAR_MISSES: usize = 64;

pub struct Found {
    pub seeds: Vec<Seed>,
    /// Inputs that almost failed a check or turned a decision.
    pub near_misses: Vec<Point>,
    pub is_cut_short: bool,
}

/// The session keeps the failures. Where all `is_settled`, one round gathers seeds and tries the proof.
pub fn search(session: &mut Session, facts: Option<&Facts>, is_settled: bool) -> Found {
    let (program, safe) = (session.program.clone(), facts.map(Facts::safe_places).unwrap_or_default());
    let is_safe = |at: Loc| program.sources.position(at).is_some_and(|position| safe.contains(&position));
    let mut explorer = Explorer::new(session, if is_settled { Aim::Decisions } else { Aim::Everything });
    for (id, probe) in program.probes.iter() {
        let is_of_check = matches!(probe.kind, ProbeKind::Compare(_) | ProbeKind::Overflow(_) | ProbeKind::Index);
        if is_of_check && !probe.decides && is_safe(probe.at) {
            explorer.dismiss(id);
        }
    }
    session.meter.begin_stage(1.0, None);
    session.meter.allow(EXPLORING_SHARE);
    if is_settled {
        let _ = explorer.search(session, 1);
    }
    if explorer.seeds().next().is_none() {
        explorer.explore(session, FIRST_INPUT_SHARE);
    }
    if facts.is_none_or(|facts| !facts.is_whole() || facts.open_kinds().next().is_some()) {
        session.meter.allow(AIMING_SHARE);
        cover::aim_at_failures(session, &is_safe);
    }
    let mut found = Found {
        seeds: explorer.seeds().cloned().collect(),
        near_misses: explorer.near_misses().take(MOST_NEAR_MISSES).cloned().collect(),
        is_cut_short: session.meter.was_cut_short() && !is_settled,
    };
    facts.into_iter().for_each(|facts| search_suspects(session, facts));
    found.near_misses.dedup();
    found
}

/// Searches again, only among the inputs that backward analysis leaves to each open check.
fn search_suspects(session: &mut Session, facts: &Facts) {
    let regions = facts.suspects(session);
    let count = regions.len().min(MOST_REGIONS);
    session.meter.begin_stage(SUSPECTS_PART, None);
    for (index, region) in regions.iter().take(count).enumerate() {
        session.meter.allow((index + 1) as f64 / count as f64);
        session.in_own_space(|session| {
            confine(session, &facts.flat, region);
            // What was found before the share ended still stands.
            let _ = Explorer::new(session, Aim::Everything).search(session, 1);
        });
    }
}

/// Adds those of `more` that are new, and that have no infinity, NaN or negative zero.
pub fn add_seeds(session: &Session, seeds: &mut Vec<Seed>, mut more: Vec<Seed>) {
    let (space, known) = (session.space(), seeds.iter().map(|seed| &seed.point).collect::<BTreeSet<_>>());
    let is_in_space = |point: &Point| {
        let mut cells = space.domains.iter().zip(point);
        cells.all(|(domain, &bits)| domain.contains(domain.ordinal(bits)) && domain.bits(domain.ordinal(bits)) == bits)
    };
    more.retain(|seed| !known.contains(&seed.point) && is_in_space(&seed.point));
    seeds.extend(more);
}
