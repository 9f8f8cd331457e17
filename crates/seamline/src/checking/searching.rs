//! The search for failures, kept away from what is proved and sent after what is not.

use std::collections::BTreeSet;

use ir::{Loc, ProbeKind};
use search::{Aim, Explorer, Point, Seed, Session};

use super::facts::Facts;
use crate::proving::confine;

// Shares of all that is left, which go on from one another. A function that looks clean gets the longer search.
const EXPLORING_SHARE: f64 = 0.15;
const CLEAN_SHARE: f64 = 0.35;
const FIRST_INPUT_SHARE: f64 = 0.75;
// Parts of what is left after that.
const AIMING_PART: f64 = 0.06;
const CLEAN_AIMING_PART: f64 = 0.2;
const SUSPECTS_PART: f64 = 0.06;
const PATIENCE: u32 = Aim::Everything.patience();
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
    let mut is_cut_short = explorer.search(session, if is_settled { 1 } else { PATIENCE }).is_err() && !is_settled;
    if explorer.seeds().next().is_none() && (is_cut_short || is_settled) {
        is_cut_short = go_on(&mut explorer, session, FIRST_INPUT_SHARE);
    } else if is_cut_short && !has_failed(session) {
        is_cut_short = go_on(&mut explorer, session, CLEAN_SHARE);
    }
    if facts.is_none_or(|facts| !facts.is_whole() || facts.open_kinds().next().is_some()) {
        let part = if has_failed(session) { AIMING_PART } else { CLEAN_AIMING_PART };
        session.meter.begin_stage(part, None);
        cover::aim_at_failures(session, &is_safe);
    }
    let mut found = Found {
        seeds: explorer.seeds().cloned().collect(),
        near_misses: explorer.near_misses().take(MOST_NEAR_MISSES).cloned().collect(),
        is_cut_short,
    };
    facts.into_iter().for_each(|facts| search_suspects(session, facts));
    found.near_misses.dedup();
    found
}

/// Says whether this share ran out too.
fn go_on(explorer: &mut Explorer, session: &mut Session, share: f64) -> bool {
    session.meter.allow(share);
    explorer.search(session, PATIENCE).is_err()
}

pub fn has_failed(session: &Session) -> bool {
    session.sighted().next().is_some()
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
