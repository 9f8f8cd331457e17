//! What the verbs that run a function do with it.

use cover::Marked;
use exec::{Executor, Outcome, Stop};
use front::Refusal;
use ir::{Diagnostic, Phase};
use report::{Execution, Function};
use search::{Aim, Budget, Point, Session};
use serde_json::Value;
use subject::Subject;

use crate::covering::{self, CoverOptions};
use crate::findings::{note, of_failure, of_jump, of_reversal, place_of};
use crate::proving::dead_marks;
use crate::replay::Replay;
use crate::target::Target;
use crate::task::Task;

pub struct Analysis<'a> {
    pub subject: &'a Subject,
    /// Present for `cover`, and then `subject` is its simplified one.
    pub marked: Option<&'a Marked>,
    pub target: &'a Target<'a>,
    pub replay: Replay<'a>,
    /// Filled in as the work goes on.
    pub entry: &'a mut Function,
}

impl Analysis<'_> {
    /// Gives the tests that were made, if any.
    pub fn carry_out(mut self, task: &Task, budget: Budget) -> Result<Vec<cover::Test>, Refusal> {
        describe(self.subject, self.entry);
        let mut session = Session::new(self.subject, budget).map_err(uncompiled)?;
        let mut tests = Vec::new();
        match task {
            Task::Cover(options) => tests = self.cover(&mut session, options),
            Task::Seams => self.seams(&mut session),
            Task::Check | Task::Prove(_) | Task::Certify(_) | Task::Learn | Task::Perturb(_) => {
                unreachable!("these need more than a subject")
            }
            Task::Run { input, neighbor, earlier } => {
                self.run(&mut session, input, neighbor.as_ref(), earlier).map_err(Refusal::Invalid)?
            }
        }
        self.entry.findings.sort_by(report::Finding::by_rank);
        self.entry.runs = session.meter.runs();
        let is_settled =
            self.entry.cover.as_ref().is_some_and(|cover| cover.covered + cover.infeasible == cover.branches);
        self.entry.cut_short = session.meter.was_cut_short() && !is_settled;
        account_for_runs(self.entry, &session, task).map(|()| tests)
    }

    fn seams(&mut self, session: &mut Session) {
        session.meter.allow(0.35);
        let seeds = search::explore(session, Aim::Decisions, 1.0);
        let seams = seams::find(session, &seeds, 1.0);
        self.entry.seams = Some(report::Seams { boundaries: seams.boundaries });
        self.entry.findings.extend(seams.jumps.iter().map(|jump| of_jump(self.subject, jump, &self.replay)));
        self.mention_failures(session);
    }

    fn cover(&mut self, session: &mut Session, options: &CoverOptions) -> Vec<cover::Test> {
        let Some(marked) = self.marked else { return Vec::new() };
        let coverage = marked.cover(session, options.request(), &[], &|meter| dead_marks(self.target, meter));
        self.entry.cover = Some(covering::to_report(marked, &coverage));
        coverage.tests
    }

    fn mention_failures(&mut self, session: &Session) {
        if session.tally.faulted > 0 {
            let message = format!("`{}` fails on some inputs", self.subject.name);
            self.entry.notes.push(note(&Diagnostic::new(message).help("`seamline check` shows them")));
        }
    }

    fn run(
        &mut self,
        session: &mut Session,
        input: &Value,
        neighbor: Option<&Value>,
        earlier: &[Value],
    ) -> Result<(), Diagnostic> {
        let point = self.run_one(session, input, earlier)?;
        if let Some(neighbor) = neighbor {
            let execution = self.entry.execution.take();
            let other = self.run_one(session, neighbor, earlier)?;
            self.entry.execution = execution;
            let reversals = boundary::judge_order(session, &point, &other);
            self.entry.findings.extend(reversals.iter().map(|it| of_reversal(self.subject, it, &self.replay)));
            let jump = match seams::judge_pair(session, &point, &other) {
                Err(seams::NotNeighbours) if !boundary::are_ordered(self.subject, &point, &other) => {
                    let help = "the two must differ in one value, by one step of its type, or by any amount in one \
                                that is `increasing` or `decreasing`";
                    return Err(Diagnostic::new("--neighbor is not next to --input").help(help));
                }
                jump => jump.unwrap_or_default(),
            };
            self.entry.findings.extend(jump.map(|jump| of_jump(self.subject, &jump, &self.replay)));
        }
        Ok(())
    }

    fn run_one(&mut self, session: &mut Session, input: &Value, earlier: &[Value]) -> Result<Point, Diagnostic> {
        let subject = self.subject;
        let point = subject.input_from_json(input, earlier)?;
        let Ok((outcome, failure)) = session.replay(&point) else { return Ok(point) };
        let words = session.last().words();
        if outcome == Outcome::Rejected && session.last().stop().phase == Phase::Setup {
            return Err(rejection(subject, session.last().stop()));
        }
        subject.check_list_lengths(input, earlier, words)?;
        let returned = outcome == Outcome::Returned
            || outcome == Outcome::Faulted && session.last().stop().phase == Phase::Verdict;
        self.entry.execution = matches!(outcome, Outcome::Returned | Outcome::Faulted | Outcome::OutOfSteps)
            .then(|| execution(subject, &point, words, returned));
        self.entry.findings.extend(failure.map(|failure| of_failure(subject, &failure, &self.replay)));
        Ok(point)
    }
}

pub fn describe(subject: &Subject, entry: &mut Function) {
    entry.notes = subject.notes.iter().map(note).collect();
    entry.guesses = subject.guesses.iter().map(|guess| guess.statement.clone()).collect();
}

pub fn uncompiled(reason: String) -> Refusal {
    Refusal::Skipped(format!("could not be compiled: {reason}"))
}

pub fn execution(subject: &Subject, cells: &[u64], words: &[u64], returned: bool) -> Execution {
    let to_json = |shape: &subject::Shape| shape.to_json(words, cells, words);
    let effects = subject.effects.iter().filter(|_| returned);
    Execution {
        input: subject.input_to_json(cells, words),
        returned,
        result: subject.result.as_ref().filter(|_| returned).map_or(Value::Null, to_json),
        outputs: effects.map(|(name, shape)| (name.clone(), to_json(shape))).collect(),
    }
}

/// The error for a given input on which `requires` stopped the run.
pub fn rejection(subject: &Subject, stop: Stop) -> Diagnostic {
    let error = Diagnostic::new(format!("this input does not satisfy the `requires` of `{}`", subject.name));
    let clause = subject.program.sources.position(subject.program.blame(stop.stack));
    Diagnostic { position: clause.map(Box::new), ..error.help("choose another input, or widen the clause") }
}

/// A function whose inputs could not all be run must not pass for a clean one.
pub fn account_for_runs(entry: &mut Function, session: &Session, task: &Task) -> Result<(), Refusal> {
    let (tally, subject) = (&session.tally, session.subject);
    let at = |stop: &Stop| {
        let place = place_of(subject, subject.program.blame(stop.stack.iter().copied()));
        format!("{}:{}", place.file, place.line)
    };
    let reason = |stop: &Stop| format!("{}, at {}", stop.message, at(stop));
    let has_result = tally.returned > 0
        || !entry.findings.is_empty()
        || (tally.faulted > 0 && !matches!(task, Task::Seams | Task::Cover(..)));
    let skipped = match (&tally.first_unsupported, &tally.first_exhausted, &tally.last_rejection) {
        (Some(stop), ..) => reason(stop),
        (_, Some(stop), _) if has_result => {
            let message = format!("some inputs of `{}` were left out: it {}", subject.name, reason(stop));
            entry.notes.push(note(&Diagnostic::new(message)));
            return Ok(());
        }
        _ if has_result || entry.execution.is_some() => return Ok(()),
        (_, Some(stop), _) => reason(stop),
        _ if let Some(fault) = &tally.first_fault => {
            match subject.guesses.iter().find(|guess| Some(guess.allocation) == fault.allocation) {
                Some(guess) => format!("needs the real extent of `{}`, as in `{}`", guess.parameter, guess.clause),
                None => "failed on every input tried, as `seamline check` shows".to_owned(),
            }
        }
        _ if tally.out_of_steps > 0 => "never ended within the budget".to_owned(),
        (.., Some(stop)) if stop.phase != Phase::Setup => {
            format!(
                "never returned: it waits for the outside world, hands control to it or breaks its contract, at {}",
                at(stop)
            )
        }
        (.., Some(stop)) => format!("has a `requires`, at {}, that no input was found to satisfy", at(stop)),
        _ => "was out of budget before its first run".to_owned(),
    };
    Err(Refusal::Skipped(skipped))
}
