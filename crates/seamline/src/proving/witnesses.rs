//! Searches for inputs that fail the checks which the analysis leaves open.

use std::collections::BTreeSet;

use ir::{FaultKind, Loc, Position, Program};
use prove::{Proof, Range, Verdict};
use search::{Aim, Budget, Explorer, Failure, Session};
use subject::{Subject, Universal};

/// Of the search's own budget: true checks that need a finer domain wait this long.
const GLANCE_SHARE: f64 = 0.1;
const SEARCH_SHARE: f64 = 0.5;
const GLANCE_PATIENCE: u32 = 1;
const PATIENCE: u32 = 2;

pub struct Witnesses<'a> {
    universal: &'a Universal,
    subject: &'a dyn Fn() -> Option<&'a Subject>,
    /// Until the session is made.
    budget: Option<Budget>,
    session: Option<Session<'a>>,
}

impl<'a> Witnesses<'a> {
    pub fn new(universal: &'a Universal, subject: &'a dyn Fn() -> Option<&'a Subject>, budget: Budget) -> Self {
        let budget = Budget { time: budget.time.map(|time| time.mul_f64(SEARCH_SHARE)), ..budget };
        Witnesses { universal, subject, budget: Some(budget), session: None }
    }

    /// A short search. Gives the indices of the checks that were seen to fail.
    pub fn glance(&mut self, proof: &Proof) -> Vec<usize> {
        if let Some(budget) = self.budget.take() {
            self.session = (self.subject)().and_then(|subject| Session::new(subject, budget).ok());
            self.session.iter_mut().for_each(Session::watch_for_failures);
        }
        self.explore(proof, GLANCE_SHARE, GLANCE_PATIENCE);
        self.violated(proof).into_iter().collect()
    }

    /// The failures of checks, shrunk, and the indices of those checks.
    pub fn search(&mut self, proof: &Proof) -> (Vec<Failure>, BTreeSet<usize>) {
        if self.budget.is_some() && self.suspects(proof).is_some() {
            self.glance(proof);
        }
        self.explore(proof, 0.45, PATIENCE);
        if let (Some(_), Some(session)) = (self.suspects(proof), &mut self.session) {
            session.meter.allow(0.65);
            cover::aim_at_failures(session, &|_| false);
            if session.subject.cells.iter().any(|cell| cell.scalar.is_float()) {
                session.allow_every_float();
                self.explore(proof, 0.85, GLANCE_PATIENCE);
            }
        }
        let Some(session) = &mut self.session else { return Default::default() };
        session.meter.allow(1.0);
        let (mut failures, mut violated) = (session.failures(), BTreeSet::new());
        failures.retain(|failure| {
            let checks = checks_failed_by(self.universal, proof, &session.program, failure);
            violated.extend(&checks);
            !checks.is_empty()
        });
        (failures, violated)
    }

    pub fn runs(&self) -> u64 {
        self.session.as_ref().map_or(0, |session| session.meter.runs())
    }

    fn explore(&mut self, proof: &Proof, share: f64, patience: u32) {
        let (Some(suspects), Some(session)) = (self.suspects(proof), &mut self.session) else { return };
        confine(session, self.universal, &suspects);
        session.meter.allow(share);
        // What was found before the share ended still stands.
        let _ = Explorer::new(session, Aim::Everything).search(session, patience);
        session.meter.pause();
    }

    /// The inputs that may fail a check which is neither proved nor seen to fail. None if there is no such check.
    fn suspects(&self, proof: &Proof) -> Option<Vec<Range>> {
        let violated = self.violated(proof);
        let regions = proof.checks.iter().enumerate().filter_map(|(index, verdict)| match verdict {
            Verdict::Open { suspects, .. } if !violated.contains(&index) => Some(suspects.clone()),
            _ => None,
        });
        regions.reduce(|a, b| a.into_iter().zip(b).map(|(a, b)| super::ranges::hull(a, b)).collect())
    }

    fn violated(&self, proof: &Proof) -> BTreeSet<usize> {
        let Some(session) = &self.session else { return BTreeSet::new() };
        session
            .sighted()
            .flat_map(|failure| checks_failed_by(self.universal, proof, &session.program, failure))
            .collect()
    }
}

/// Keeps the search to a region of the universal program's inputs.
pub fn confine(session: &mut Session, universal: &Universal, region: &[Range]) {
    for (input, &range) in universal.inputs.iter().zip(region) {
        let ty = input.scalar.ty();
        let ends = match range {
            Range::Int { low, high } => [low, high].map(|end| end as u128 & ty.mask()),
            Range::Float { nan: true, .. } => continue,
            Range::Float { low, high, .. } => [low, high].map(|end| ty.float_bits(end)),
        };
        input.cell.into_iter().for_each(|cell| session.confine(cell, ends.map(|end| end as u64)));
    }
}

/// The checks of its kind at its place. The two programs number their places apart, so positions are compared.
pub fn checks_failed_by(universal: &Universal, proof: &Proof, program: &Program, failure: &Failure) -> Vec<usize> {
    let (kind, at) = failure.broken_clause.map_or((failure.kind, failure.at), |at| (FaultKind::Contract, at));
    let Some(place) = program.sources.position(at) else { return Vec::new() };
    let position = |at: Loc| universal.program.sources.position(at);
    let matching = |is_there: &dyn Fn(Position) -> bool| -> Vec<usize> {
        let of_kind = universal.checks.iter().enumerate();
        let of_kind = of_kind.filter(|(_, check)| universal.program.faults[check.fault].kind == kind);
        of_kind.filter(|(_, check)| position(check.at).is_some_and(is_there)).map(|(index, _)| index).collect()
    };
    let exact = matching(&|there| there == place);
    let on_the_line = matching(&|there| (&there.path, there.line) == (&place.path, place.line));
    let open = |checks: &[usize]| -> Vec<usize> {
        checks.iter().copied().filter(|&index| matches!(proof.checks[index], Verdict::Open { .. })).collect()
    };
    // A run counts for more than a proof.
    [open(&exact), open(&on_the_line), exact, on_the_line].into_iter().find(|it| !it.is_empty()).unwrap_or_default()
}
