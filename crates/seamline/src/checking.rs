//! `check` for one function: every method in turn, on one budget, each going on from what the others know.

mod facts;
mod searching;
mod verdict;

use certify::Certification;
use cover::Marked;
use front::{Options, Refusal};
use ir::{Diagnostic, FaultKind};
use report::{Finding, Function, Level, Status};
use search::{Budget, Failure, Meter, Point, Seed, Session};

use crate::analysis::{account_for_runs, describe, uncompiled};
use crate::certifying;
use crate::findings::{note, of_failure, of_jump, of_reversal};
use crate::job::without_panic;
use crate::proving::dead_marks;
use crate::replay::Replay;
use crate::target::Target;
use crate::task::Task;
use crate::{covering, learning};
use facts::Facts;
use searching::has_failed;
pub use verdict::final_verdict;
use verdict::{Shape, Standing};

// Each method may use this part of what the ones before it have left. Most need far less.
const FIRST_PROOF_PART: f64 = 0.2;
const COVER_PART: f64 = 0.1;
const REVERSALS_PART: f64 = 0.35;
const SEAMS_PART: f64 = 0.65;
const SEAMS_PART_AFTER_FAILURE: f64 = 0.3;
const LEARN_PART: f64 = 0.25;
/// For shrinking and slow runs, where the search has used up its own part. Otherwise they may take all.
const SETTLING_PART: f64 = 0.4;
const SECOND_PROOF_PART: f64 = 0.4;
const CONTRACT_PART: f64 = 0.9;
/// Continuity that no clause asks for is worth only a short try.
const UNASKED_PART: f64 = 0.15;

const MOST_RUNS_TO_LEARN: u64 = 400;
const MOST_RUNS_UNASKED: u64 = 2_000;

pub struct Checking<'a> {
    pub target: &'a Target<'a>,
    pub replay: &'a Replay<'a>,
    /// Keep what only a plot needs: covered outcomes, the certificate's cells and the learned model.
    pub is_detailed: bool,
}

impl Checking<'_> {
    /// Findings that `entry` has already are kept.
    pub fn carry_out(&self, budget: Budget, entry: &mut Function) -> Result<(), Refusal> {
        let Target { project, function, options } = *self.target;
        let marked = &Marked::new(project.subject_with(function, Options { unsimplified: true, ..options })?);
        let (subject, shape) = (&marked.simplified, Shape::of(&marked.original));
        describe(subject, entry);

        let mut meter = Meter::new(budget.clone());
        meter.begin_stage(FIRST_PROOF_PART, None);
        let facts = isolated("prove", entry, |_| Facts::gather(self.target, &mut meter)).flatten();
        let mut session = meter.uncounted(|| Session::new(subject, budget)).map_err(uncompiled)?;
        session.meter = meter;
        session.watch_for_failures();
        session.excuse_special_floats();

        let mut schedule = Schedule { asked: self, marked, shape, session, facts, seeds: Vec::new() };
        schedule.run(entry);
        entry.findings.sort_by(Finding::by_rank);
        entry.runs = schedule.session.meter.runs();
        if !self.is_detailed {
            drop_details(entry);
        }
        account_for_runs(entry, &schedule.session, &Task::Check)
    }
}

/// What the methods share.
struct Schedule<'a> {
    asked: &'a Checking<'a>,
    marked: &'a Marked,
    shape: Shape,
    /// Its meter is the budget, and it keeps the failures that any method's run meets.
    session: Session<'a>,
    /// None if the function is beyond `prove` and `certify`.
    facts: Option<Facts>,
    seeds: Vec<Seed>,
}

impl Schedule<'_> {
    fn run(&mut self, entry: &mut Function) {
        let is_settled = self.standing(None).unproved.is_empty();
        let found = searching::search(&mut self.session, self.facts.as_ref(), is_settled);
        (self.seeds, entry.cut_short) = (found.seeds, found.is_cut_short);
        isolated("cover", entry, |entry| self.cover(entry));
        isolated("seams", entry, |entry| self.find_seams(entry));
        let learned = isolated("learn", entry, |entry| self.learn(&found.near_misses, entry));

        self.session.meter.begin_stage(if found.is_cut_short { SETTLING_PART } else { 1.0 }, None);
        let mut failures = self.session.failures();
        entry.cut_short |= self.session.meter.was_cut_short();
        self.report(&failures, entry);
        add_findings(entry, learned.unwrap_or_default());

        if let Some(facts) = &mut self.facts {
            self.session.meter.begin_stage(SECOND_PROOF_PART, None);
            isolated("prove", entry, |_| facts.deepen(&self.session, &failures));
        }
        let certification = isolated("certify", entry, |entry| self.certify(entry)).flatten();
        failures.extend(certification.iter().flat_map(|found| found.failures.clone()));
        entry.prove = self.facts.as_ref().map(|facts| facts.summarise(&self.session, &failures, &mut entry.notes));
        self.standing(certification.as_ref()).conclude(entry);
    }

    fn standing(&self, certification: Option<&Certification>) -> Standing {
        Standing::new(self.session.subject, self.shape, self.facts.as_ref(), certification)
    }

    fn cover(&mut self, entry: &mut Function) {
        let Schedule { asked, marked, session, seeds, .. } = self;
        session.meter.begin_stage(COVER_PART, None);
        let request = cover::Request { strategy: cover::Strategy::AfterSearch, ..cover::Request::default() };
        let dead = |meter: &Meter| if self.facts.is_some() { dead_marks(asked.target, meter) } else { Vec::new() };
        // How a run on an infinity or a NaN ends says nothing of the inputs that `check` speaks of.
        let tally = session.tally.clone();
        let coverage = session.in_own_space(|session| marked.cover(session, request, seeds, &dead));
        session.tally = tally;
        entry.cover = Some(covering::to_report(marked, &coverage));
        searching::add_seeds(session, seeds, coverage.seeds);
    }

    fn find_seams(&mut self, entry: &mut Function) {
        let (session, replay) = (&mut self.session, self.asked.replay);
        session.meter.begin_stage(REVERSALS_PART, None);
        let reversals = boundary::find_reversals(session, &self.seeds, 1.0);
        entry.cut_short |= session.meter.was_cut_short();
        add_findings(entry, reversals.iter().map(|it| of_reversal(session.subject, it, replay)).collect());
        let part = if has_failed(session) { SEAMS_PART_AFTER_FAILURE } else { SEAMS_PART };
        session.meter.begin_stage(part, None);
        let seams = seams::find(session, &self.seeds, 1.0);
        entry.cut_short |= session.meter.was_cut_short();
        entry.seams = Some(report::Seams { boundaries: seams.boundaries });
        add_findings(entry, seams.jumps.iter().map(|jump| of_jump(session.subject, jump, replay)).collect());
    }

    /// Goes after a contract that is neither proved nor broken. The session sees its failures too, and shrinks them.
    fn learn(&mut self, near_misses: &[Point], entry: &mut Function) -> Vec<Finding> {
        let Schedule { asked, session, facts, .. } = self;
        let is_broken = session.sighted().any(|it| it.kind == FaultKind::Contract || it.broken_clause.is_some());
        let has_clause = || session.program.faults.values().any(|fault| fault.kind == FaultKind::Contract);
        let is_open = facts.as_ref().map_or_else(has_clause, Facts::has_open_clause);
        session.meter.begin_stage(LEARN_PART, Some(MOST_RUNS_TO_LEARN));
        if is_broken || !is_open || asked.target.options.earlier_calls > 0 || session.meter.is_spent() {
            return Vec::new();
        }
        let learned = learning::go_on_from(asked.target, asked.replay, session, near_misses).unwrap_or_default();
        entry.learn = learned.learn;
        learned.findings
    }

    /// Goes after what nothing could break.
    fn certify(&mut self, entry: &mut Function) -> Option<Certification> {
        let (flat, session) = (&self.facts.as_ref()?.flat, &mut self.session);
        let claims = &flat.claims;
        let is_asked = claims.continuity.required || certify::continuity::is_asked(flat).is_none();
        let is_worth_a_try = match is_asked {
            true => entry.findings.iter().all(|finding| finding.level == Level::Warning),
            false => entry.findings.is_empty() && self.shape.has_float_output,
        };
        match is_asked {
            true => session.meter.begin_stage(CONTRACT_PART, None),
            false => session.meter.begin_stage(UNASKED_PART, Some(MOST_RUNS_UNASKED)),
        }
        if !is_worth_a_try || session.tally.returned == 0 || session.meter.is_spent() {
            return None;
        }
        let request = certify::Request { is_after_search: true, ..certify::Request::default() };
        let mut found = certify::certify(flat, session, &request);
        let jumps = certifying::judge_neighbours(session, &found);
        certifying::refute_by(&jumps, session, &mut found);
        entry.certify = Some(certifying::summarise(Some(flat), session.subject, &found, &jumps, &request));
        entry.cut_short |= is_asked && found.is_cut_short && found.reason.is_some();

        let is_spotless = found.verdict == certify::Verdict::Certified && entry.findings.is_empty();
        if let (true, None, Some(range)) = (is_spotless && self.shape.has_float_output, &found.continuity, &found.range)
        {
            session.meter.begin_stage(UNASKED_PART, Some(MOST_RUNS_UNASKED));
            found.continuity = Some(certify::continuity::prove(flat, range, &mut session.meter));
        }
        let (subject, replay) = (session.subject, self.asked.replay);
        let reversals = found.reversals.iter().map(|reversal| of_reversal(subject, reversal, replay));
        add_findings(entry, reversals.chain(jumps.iter().map(|jump| of_jump(subject, jump, replay))).collect());
        self.report(&found.failures, entry);
        Some(found)
    }

    fn report(&self, failures: &[Failure], entry: &mut Function) {
        let finding = |failure| of_failure(self.session.subject, failure, self.asked.replay);
        // One clause settles all that rest on one guess.
        let mut guesses = std::collections::BTreeSet::new();
        let distinct = failures.iter().filter(|failure| failure.guess.is_none_or(|guess| guesses.insert(guess)));
        add_findings(entry, distinct.map(finding).collect());
    }
}

/// A fault in one method must not cost the function what the others find.
fn isolated<T>(method: &str, entry: &mut Function, work: impl FnOnce(&mut Function) -> T) -> Option<T> {
    let outcome = without_panic(|| work(entry));
    let message = |reason| format!("`{method}` gave up on `{}`, for {reason}", entry.name);
    outcome.map_err(message).map_err(|message| entry.notes.push(note(&Diagnostic::new(message)))).ok()
}

/// Adds one method's findings. Of two with one cause the earlier stays, unless the later is clearly worse.
pub fn add_findings(entry: &mut Function, findings: Vec<Finding>) {
    let earlier = entry.findings.len();
    for finding in findings {
        let size = |finding: &Finding| finding.jump.as_ref().map_or(0.0, |jump| jump.size);
        match entry.findings[..earlier].iter_mut().find(|known| known.has_cause_of(&finding)) {
            None => entry.findings.push(finding),
            Some(known) if finding.level < known.level => *known = finding,
            Some(known) if finding.level == known.level && size(&finding) > 2.0 * size(known) => *known = finding,
            Some(_) => {}
        }
    }
}

fn drop_details(entry: &mut Function) {
    entry.cover.iter_mut().for_each(|cover| cover.outcomes.retain(|outcome| outcome.status != Status::Covered));
    entry.certify.iter_mut().for_each(|certify| certify.cells = Vec::new());
    entry.learn.iter_mut().for_each(|learn| (learn.points, learn.spheres) = Default::default());
}
