//! Chooses the methods for a contract, shares the budget among them, and draws the verdict.

use search::{Aim, Explorer, Seed, Session, Spent, Work};
use subject::Universal;

use crate::continuity;
use crate::cover::{Progress, Refinement, zones};
use crate::runs::has_error;
use crate::walk::Walker;
use crate::{Certification, Claim, Method, Piece, Region, Request, Runner, Verdict, claims};

/// Most covers are done within this, and then no search is needed.
const WORK_BEFORE_SEARCH: Work = 5_000_000;
const SEARCH_PATIENCE: u32 = 2;
/// The most of the budget that the search may use.
const SEARCH_PART: f64 = 0.15;

// Each stage may go on until this share of the budget is used.
const CONTINUITY_SHARE: f64 = 0.5;
const COVER_SHARE: f64 = 0.75;
const ESTIMATE_SHARE: f64 = 0.8;
const ZONES_SHARE: f64 = 0.95;

/// Decides a contract for every input that it admits. The session's subject is the same function as `flat`.
pub fn certify(flat: &Universal, session: &mut Session, request: &Request) -> Certification {
    session.watch_for_failures();
    let Some(range) = Walker::new(flat).range() else {
        return Certification { reason: Some("`requires` admits no finite input".into()), ..Certification::default() };
    };
    let found = Certification { method: request.method, open: vec![range.clone()], ..Certification::default() };
    let mut certifier = Certifier { flat, session, range, found, seeds: request.is_after_search.then(Vec::new) };
    let shown = match request.method {
        Method::Auto | Method::Lipschitz => certifier.with_continuity(Certifier::cover_all),
        Method::Polynomial => certifier.with_continuity(Certifier::interpolate_all),
        Method::Random => Err("random tests alone certify nothing".into()),
    };
    certifier.conclude(shown, request)
}

struct Certifier<'a, 's> {
    flat: &'a Universal,
    session: &'a mut Session<'s>,
    range: Region,
    found: Certification,
    /// Present once the search has run.
    seeds: Option<Vec<Seed>>,
}

/// The error says why a claim is not shown to hold.
type Shown = Result<(), String>;

impl Certifier<'_, '_> {
    /// Proves continuity where that is asked, and leaves the rest of the contract to `others`.
    fn with_continuity(&mut self, others: fn(&mut Self) -> Shown) -> Shown {
        let Some(is_required) = continuity::is_asked(self.flat) else { return others(self) };
        self.session.meter.allow(CONTINUITY_SHARE);
        let found = continuity::prove(self.flat, &self.range, &mut self.session.meter);
        let shown = found.doubt.as_ref().filter(|_| is_required).map_or(Ok(()), |doubt| Err(format!("it {doubt}")));
        self.found.is_cut_short = shown.is_err() && self.session.meter.is_spent();
        let runner = Runner::new(self.flat, self.session.subject, &self.range);
        let points = |step: &continuity::Step| Some([runner.point(&step.inputs[0])?, runner.point(&step.inputs[1])?]);
        self.found.neighbours = found.steps.iter().filter(|_| is_required).filter_map(points).collect();
        let needs_no_more = claims(self.flat) == [Claim::Checks] && found.doubt.is_none() && found.is_safe;
        self.found.continuity = Some(found);
        if needs_no_more {
            self.found.method = Method::Lipschitz;
            self.found.open.clear();
            return Ok(());
        }
        shown.and_then(|()| others(self))
    }

    fn cover_all(&mut self) -> Shown {
        let may_interpolate = std::mem::replace(&mut self.found.method, Method::Lipschitz) == Method::Auto;
        claims(self.flat).into_iter().try_for_each(|claim| self.cover(claim, may_interpolate))
    }

    fn interpolate_all(&mut self) -> Shown {
        self.interpolate()?;
        claims(self.flat)
            .into_iter()
            .filter(|&claim| claim != Claim::Checks)
            .try_for_each(|claim| self.cover(claim, false))
    }

    /// Settles the checks by testing polynomials.
    fn interpolate(&mut self) -> Shown {
        self.session.meter.allow(COVER_SHARE);
        let before = self.session.meter.runs();
        let found = crate::polynomial::interpolate(self.flat, self.session, &self.range);
        self.found.tests += self.session.meter.runs() - before;
        self.found.is_cut_short = found.is_err() && self.session.meter.is_spent();
        self.found.interpolations = Some(found?);
        self.found.method = Method::Polynomial;
        self.found.open.clear();
        Ok(())
    }

    fn cover(&mut self, claim: Claim, may_interpolate: bool) -> Shown {
        let mut refinement = Refinement::new(self.flat, self.session.subject, &self.range, claim)?;
        let tests_before = self.found.tests;
        let mut progress = self.advance(&mut refinement, WORK_BEFORE_SEARCH);
        if matches!(progress, Ok(Progress::Paused) | Err(Spent)) {
            // A polynomial in many inputs takes far fewer points than cells.
            if may_interpolate && claim == Claim::Checks && self.interpolate().is_ok() {
                return Ok(());
            }
            self.search();
            if !self.is_refuted() {
                progress = self.advance(&mut refinement, Work::MAX);
            }
        }
        self.found.is_cut_short = matches!(progress, Ok(Progress::Paused) | Err(Spent));
        let shown = match progress {
            Ok(Progress::Covered) => Ok(()),
            Ok(Progress::Refuted(reversals)) => {
                self.found.reversals.extend(reversals);
                Err("a run failed, but not when it was repeated".into())
            }
            Ok(Progress::Stuck(reason)) => Err(reason),
            Ok(Progress::Paused) | Err(Spent) => Err(format!("the budget ended, and {}", refinement.doubt())),
        };
        if shown.is_err() && !self.is_refuted() {
            self.session.meter.allow(ESTIMATE_SHARE);
            let made = (self.found.tests - tests_before) as f64;
            self.found.tests_needed = refinement.tests_to_come(self.session).map(|more| (made + more).ceil());
        }
        let cover = refinement.cover();
        if claim == Claim::Checks {
            let cells = cover.cells(&self.range).into_iter().flatten();
            let open = cells.filter(|(_, piece)| matches!(piece, Piece::Open | Piece::Failing));
            self.found.open = open.map(|(region, _)| region).collect();
        }
        self.found.covers.push(cover);
        shown
    }

    fn advance(&mut self, refinement: &mut Refinement, work: Work) -> Result<Progress, Spent> {
        self.session.meter.allow(COVER_SHARE);
        let before = self.session.meter.runs();
        let progress = refinement.advance(self.session, work);
        self.found.tests += self.session.meter.runs() - before;
        progress
    }

    /// Looks for a failure and for a reversal, once.
    fn search(&mut self) {
        if self.seeds.is_some() || self.is_refuted() {
            return;
        }
        let (share, before) = (self.session.meter.share_used(), self.session.meter.runs());
        let end = |part: f64| (share + part * SEARCH_PART).min(ZONES_SHARE);
        self.session.meter.allow(end(0.6));
        let mut explorer = Explorer::new(self.session, Aim::Everything);
        // What was found before the share ended still stands.
        let _ = explorer.search(self.session, SEARCH_PATIENCE);
        let seeds = self.seeds.insert(explorer.seeds().cloned().collect());
        if !has_error(self.session) && !self.session.subject.monotonic.is_empty() {
            self.found.reversals = boundary::find_reversals(self.session, seeds, end(1.0));
        }
        if self.is_refuted() {
            self.found.tests += self.session.meter.runs() - before;
        }
    }

    fn is_refuted(&self) -> bool {
        has_error(self.session) || !self.found.reversals.is_empty()
    }

    /// Bounds the probability of what single runs can show, unless the contract has more in doubt than that.
    fn sample(&mut self, request: &Request, reason: String) -> String {
        let (claims, found) = (&self.flat.claims, &mut self.found);
        let may_jump = match &found.continuity {
            Some(proof) => proof.doubt.is_some() && continuity::is_asked(self.flat) == Some(true),
            None => claims.continuity.required,
        };
        if may_jump || !claims.monotonic.is_empty() || found.open.is_empty() || request.method == Method::Polynomial {
            return reason;
        }
        let end = if request.is_after_search { self.session.meter.share_used() + SEARCH_PART } else { 1.0 };
        self.session.meter.allow(end.min(ZONES_SHARE));
        let before = self.session.meter.runs();
        match crate::random::sample(self.flat, self.session, &self.range, &found.open, &request.sampling) {
            Ok(sample) => {
                (found.verdict, found.sample) = (Verdict::Probable, Some(sample));
                found.tests += sample.draws;
                reason
            }
            Err(why) => {
                found.tests += self.session.meter.runs() - before;
                format!("{reason}; {why}")
            }
        }
    }

    fn conclude(mut self, shown: Shown, request: &Request) -> Certification {
        let passed_over =
            unserved(self.flat).map(|note| format!("not all of its contract is served: {}", note.message));
        let shown = shown.and_then(|()| passed_over.map_or(Ok(()), Err));
        if shown.is_err() {
            self.search();
        } else if self.found.tests == 0 {
            // Bounds say nothing of the stack, which one run tries. With no budget left, they stand alone.
            let runner = Runner::new(self.flat, self.session.subject, &self.range);
            self.session.meter.allow(ZONES_SHARE);
            let _ = runner.run(self.session, &self.range.centre());
        }
        let shown = shown.map_err(|reason| if self.is_refuted() { reason } else { self.sample(request, reason) });
        let Certifier { flat, session, range, mut found, .. } = self;
        session.meter.allow(ZONES_SHARE);
        found.failures = session.failures();
        let error = found.failures.iter().find(|failure| failure.is_error);
        if let Some(failure) = error.filter(|_| !request.is_after_search) {
            let witness = Runner::new(flat, session.subject, &range).named(&failure.input);
            session.meter.allow(1.0);
            found.zones = zones(flat, session, &range, witness.as_deref());
        }
        (found.verdict, found.reason) = match shown {
            _ if error.is_some() || !found.reversals.is_empty() => (Verdict::Refuted, None),
            Ok(()) => (Verdict::Certified, None),
            Err(reason) => (found.verdict, Some(reason)),
        };
        found.share = (1.0 - found.open.iter().map(|region| region.share_of(&range)).sum::<f64>()).max(0.0);
        Certification { range: Some(range), ..found }
    }
}

/// The note on a clause that was passed over or weakened, unless it only helps other tools with their proofs.
pub fn unserved(flat: &Universal) -> Option<&ir::Diagnostic> {
    flat.notes.iter().find(|note| !note.is_harmless)
}
