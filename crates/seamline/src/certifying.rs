//! `certify` for one function: the verdict, and the findings, certificate and guard that go with it.

mod options;
mod summary;

use certify::file::Entry;
use certify::{Certification, Runner, Verdict, continuity};
use front::Refusal;
use ir::Diagnostic;
use report::Function;
use search::{Aim, Budget, Session};
use subject::Universal;

use crate::analysis::{describe, uncompiled};
use crate::findings::{note, of_failure, of_jump, of_reversal};
use crate::replay::Replay;
use crate::selection::Matcher;
use crate::target::{Target, flattened};
pub use options::{CertifyOptions, CertifyTask};
pub use summary::summarise;

/// What is kept of a function to be written out.
#[derive(Default)]
pub struct Papers {
    entry: Option<Entry>,
    /// The error reads on from "it".
    guard: Option<Result<String, String>>,
}

pub struct Certifying<'a> {
    pub target: &'a Target<'a>,
    pub task: &'a CertifyTask,
    pub replay: &'a Replay<'a>,
    pub is_alone: bool,
}

impl Certifying<'_> {
    pub fn carry_out(&self, budget: Budget, entry: &mut Function) -> Result<Papers, Refusal> {
        let Target { project, function, options } = *self.target;
        let subject = &self.target.subject()?;
        describe(subject, entry);
        // One profile may serve many functions, each with some of its inputs.
        for stranger in self.task.request.sampling.profile.iter().flat_map(|profile| profile.strangers(subject)) {
            if self.is_alone {
                return Err(Refusal::Invalid(stranger));
            }
            entry.notes.push(note(&stranger));
        }
        let universal = project.universal(function, front::Options { claims: true, ..options });
        let flat = universal.and_then(|universal| flattened(universal, &budget, None));
        let session = &mut Session::new(subject, budget).map_err(uncompiled)?;
        let (flat, mut found) = match flat {
            Ok(flat) => self.decide(&flat, session).map(|found| (Some(flat), found))?,
            Err(Refusal::Skipped(reason)) if self.task.stored.is_none() => (None, self.only_search(session, &reason)),
            Err(refusal) => return Err(refusal),
        };
        let jumps = flat.as_ref().map_or(Vec::new(), |flat| confirm_jumps(flat, session, &mut found));
        entry.findings = (found.failures.iter().map(|failure| of_failure(subject, failure, self.replay)))
            .chain(found.reversals.iter().map(|reversal| of_reversal(subject, reversal, self.replay)))
            .chain(jumps.iter().map(|jump| of_jump(subject, jump, self.replay)))
            .collect();
        entry.findings.sort_by(report::Finding::by_rank);
        entry.certify = Some(summarise(flat.as_ref(), subject, &found, &jumps, &self.task.request));
        entry.runs = session.meter.runs();
        entry.cut_short = found.is_cut_short && found.reason.is_some();
        let (Some(flat), asked) = (&flat, &self.task.options) else { return Ok(Papers::default()) };
        Ok(Papers {
            entry: asked.certificate.as_ref().and_then(|_| Entry::new(&self.replay.pattern, flat, &found)),
            guard: asked.emit_guard.as_ref().map(|_| guard(flat, session, &found)),
        })
    }

    fn decide(&self, flat: &Universal, session: &mut Session) -> Result<Certification, Refusal> {
        let (subject, function) = (session.subject, self.target.function);
        let refuse = |message: String, help: &str| {
            let position = subject.program.sources.position(subject.at).map(Box::new);
            Refusal::Invalid(Diagnostic { position, ..Diagnostic::new(message).help(help) })
        };
        if let Some(stored) = &self.task.stored {
            let mut entries = stored.functions.iter().filter(|entry| Matcher::new(&entry.name).matches(function));
            let verified = match (entries.next(), entries.next()) {
                (Some(entry), None) => entry.verify(flat, session),
                (None, _) => Err("is not in the file".to_owned()),
                _ => Err("is in the file twice".to_owned()),
            };
            let help =
                if session.meter.was_cut_short() { "give more --time" } else { "write it anew with --certificate" };
            return verified.map_err(|why| refuse(format!("the certificate of `{}` {why}", subject.name), help));
        }
        let mut found = certify::certify(flat, session, &self.task.request);
        if found.range.is_none() || found.verdict == Verdict::Certified && !admits_some(flat, session, &found) {
            let is_searched = found.range.is_some();
            if is_searched && session.meter.was_cut_short() {
                (found.verdict, found.reason, found.is_cut_short) =
                    (Verdict::Unknown, Some("no input was found to satisfy `requires`".into()), true);
                return Ok(found);
            }
            let none = if is_searched { "no input was found that satisfies" } else { "no finite input satisfies" };
            return Err(refuse(format!("{none} the `requires` of `{}`", subject.name), "widen one of its clauses"));
        }
        Ok(found)
    }

    /// A function that cannot be bounded can still be refuted.
    fn only_search(&self, session: &mut Session, reason: &str) -> Certification {
        session.watch_for_failures();
        search::explore(session, Aim::Everything, 0.75);
        let (failures, method) = (session.failures(), self.task.request.method);
        let is_refuted = failures.iter().any(|failure| failure.is_error);
        let verdict = if is_refuted { Verdict::Refuted } else { Verdict::Unknown };
        let reason = (!is_refuted).then(|| format!("it {reason}"));
        Certification { verdict, reason, method, failures, tests: session.meter.runs(), ..Certification::default() }
    }
}

/// A contract that admits nothing must not pass for a certified one.
fn admits_some(flat: &Universal, session: &mut Session, found: &Certification) -> bool {
    let has_run = |session: &Session| session.tally.returned + session.tally.faulted > 0;
    let Some(range) = &found.range else { return false };
    if has_run(session) || certify::admits_all(flat, range) {
        return true;
    }
    session.meter.allow(1.0);
    search::explore(session, Aim::Decisions, 1.0);
    has_run(session)
}

/// Where continuity is claimed and not proved, a real jump refutes it.
fn confirm_jumps(flat: &Universal, session: &mut Session, found: &mut Certification) -> Vec<seams::Jump> {
    let is_claimed = flat.claims.continuity.required || found.continuity.is_some();
    let is_proved = found.continuity.as_ref().is_some_and(|it| it.doubt.is_none());
    if continuity::is_asked(flat) != Some(true) || !is_claimed || is_proved {
        return Vec::new();
    }
    let mut jumps = judge_neighbours(session, found);
    if jumps.is_empty() {
        session.meter.allow((1.0 + 2.0 * session.meter.share_used()) / 3.0);
        let seeds = search::explore(session, Aim::Decisions, 1.0);
        jumps = seams::find(session, &seeds, 1.0).jumps;
    }
    refute_by(&jumps, session, found);
    jumps
}

/// The real jumps among the steps that the proof of continuity met.
pub fn judge_neighbours(session: &mut Session, found: &Certification) -> Vec<seams::Jump> {
    session.meter.allow(1.0);
    let mut jumps: Vec<seams::Jump> = Vec::new();
    for [a, b] in &found.neighbours {
        let jump = seams::judge_pair(session, a, b).ok().flatten();
        jumps.extend(jump.filter(|jump| jumps.iter().all(|known| known.at != jump.at && !known.touches(jump))));
    }
    jumps
}

pub fn refute_by(jumps: &[seams::Jump], session: &Session, found: &mut Certification) {
    if !jumps.is_empty() {
        (found.verdict, found.reason, found.tests) = (Verdict::Refuted, None, session.meter.runs());
    }
}

fn guard(flat: &Universal, session: &mut Session, found: &Certification) -> Result<String, String> {
    let range = found.range.as_ref().filter(|_| found.verdict == Verdict::Certified).ok_or("is not certified")?;
    if !Runner::new(flat, session.subject, range).is_exact {
        return Err("depends on more than a fixed list of numbers".into());
    }
    if !certify::admits_all(flat, range) {
        return Err(
            "has a `requires` that is more than a range for each input, which a nearby input might break".into()
        );
    }
    session.meter.allow(1.0);
    let proof = found.continuity.clone().unwrap_or_else(|| continuity::prove(flat, range, &mut session.meter));
    proof.doubt.map_or(Ok(()), Err)?;
    if proof.tolerated > 0.0 || flat.claims.continuity.waived_when.is_some() {
        return Err("may have jumps, which its contract allows".into());
    }
    let bounds = |(index, cell): (usize, &subject::Cell)| match flat.inputs.iter().position(|it| it.cell == Some(index))
    {
        Some(input) => {
            let (span, slope) = (range[input], proof.lipschitz[input].unwrap_or(f64::INFINITY));
            emit::InputBounds { low: span.bits(span.low), high: span.bits(span.high), slope }
        }
        None => emit::InputBounds { low: cell.low, high: cell.high, slope: f64::INFINITY },
    };
    // The bound is for one path, and a boundary can add as much again.
    let rounding = 2.0 * proof.rounding.ok_or("has no finite bound on its rounding")?;
    let inputs = session.subject.cells.iter().enumerate().map(bounds).collect();
    emit::guard(session.subject, &emit::GuardBounds { inputs, rounding, steps: 0.0 })
}
