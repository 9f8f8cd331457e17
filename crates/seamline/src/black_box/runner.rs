//! Executes a black box, and judges its answers.

use blackbox::{BlackBox, Call, Execution};
use exec::{Executor, Outcome};
use ir::{Diagnostic, FaultKind};
use report::{Finding, Level};
use search::Failure;
use subject::Subject;

use crate::findings::{of_failure, place_of};
use crate::learning::{Executed, Referee, Runner};
use crate::replay::Replay;

pub struct ChildRunner<'a> {
    pub black_box: BlackBox<'a>,
    pub replay: &'a Replay<'a>,
    /// Why it can answer no more.
    pub error: Option<Diagnostic>,
    /// Only the first NaN is reported, so later ones are not worth a second run.
    pub has_confirmed_warning: bool,
}

impl Runner for ChildRunner<'_> {
    /// A violation may be due to state in the process or to a stale journal, so it is run again as its replay would be.
    fn execute(&mut self, referee: &mut Referee, cells: &[u64]) -> Option<Executed> {
        let first = self.answer(referee, cells)?;
        let is_fresh = self.black_box.executions() == 1 && self.black_box.recalled() == 0;
        let Some(violation) = first.finding.as_ref().filter(|_| first.words.is_some()) else { return Some(first) };
        let is_repeated = violation.level != Level::Error && std::mem::replace(&mut self.has_confirmed_warning, true);
        if is_fresh || is_repeated {
            return Some(first);
        }
        let confirms = |other: &Finding| other.level == Level::Error || other.kind == violation.kind;
        match self.answer_afresh(referee, cells) {
            Some(second) if second.finding.as_ref().is_some_and(confirms) => Some(second),
            Some(_) => {
                self.disown(violation);
                None
            }
            None => Some(first),
        }
    }
}

/// None unless `requires` admits the input.
pub fn call(referee: &mut Referee, cells: &[u64]) -> Option<Call> {
    Some(Call { words: referee.admission(cells)?.to_vec(), cells: cells.to_vec() })
}

impl<'a> ChildRunner<'a> {
    /// One execution of an admitted input, or its record in the journal.
    pub fn answer(&mut self, referee: &mut Referee, cells: &[u64]) -> Option<Executed> {
        self.ask(referee, cells, BlackBox::execute)
    }

    /// One execution in a new process, whatever the journal has.
    pub fn answer_afresh(&mut self, referee: &mut Referee, cells: &[u64]) -> Option<Executed> {
        self.ask(referee, cells, BlackBox::execute_afresh)
    }

    /// Ends the job over a finding that a fresh process did not repeat.
    pub fn disown(&mut self, finding: &Finding) {
        let message = format!("{} on {}, but a fresh process gave another answer", finding.message, finding.input);
        let help = "an answer must depend on its input alone; if the program has changed, remove its journal";
        self.error = Some(Diagnostic::new(message).help(help));
    }

    fn ask(
        &mut self,
        referee: &mut Referee,
        cells: &[u64],
        execute: fn(&mut BlackBox<'a>, &Call) -> Result<Execution, Diagnostic>,
    ) -> Option<Executed> {
        let call = call(referee, cells).filter(|_| self.error.is_none())?;
        let judged = execute(&mut self.black_box, &call).and_then(|execution| match execution {
            Execution::Answered(words) => self.judge(referee, cells, &words).map(Some),
            Execution::Failed(failure) => {
                Ok(Some(Executed { words: None, finding: self.of_crash(&referee.judge.subject, &call, failure) }))
            }
            Execution::Interrupted => Ok(None),
        });
        judged.unwrap_or_else(|error| {
            self.error = Some(error);
            None
        })
    }

    fn judge(&self, referee: &mut Referee, cells: &[u64], answer: &[u64]) -> Result<Executed, Diagnostic> {
        let subject = &referee.judge.subject;
        let Some((Outcome::Returned | Outcome::Faulted, failure)) = referee.verdict(cells, answer) else {
            let (input, reason) = (subject.input_to_json(cells, answer), referee.session.last().stop().message);
            return Err(Diagnostic::new(format!("the contract could not be evaluated on {input}: {reason}")));
        };
        let finding = failure.map(|failure| of_failure(subject, &without_origin(failure), self.replay));
        Ok(Executed { words: Some(referee.session.last().words().to_vec()), finding })
    }

    fn of_crash(&self, subject: &Subject, call: &Call, failure: blackbox::Failure) -> Option<Finding> {
        let kind = if failure.is_stall { FaultKind::Hang } else { FaultKind::Panic };
        let input = subject.input_to_json(&call.cells, &call.words);
        let slow = "if it is only slow, give a longer --timeout; if it holds its answers back, have it flush each line";
        // Nothing tells which object it overran, if any.
        let guess = subject.guesses.first().filter(|_| failure.is_memory_fault).map(|guess| {
            format!(
                "this may rest on a guess, that {}; give the real extent, as in `{}`",
                guess.statement, guess.clause
            )
        });
        (!subject.allowed.contains(&kind)).then(|| Finding {
            denied: false,
            site: None,
            kind: kind.name().to_owned(),
            level: if guess.is_some() { Level::Warning } else { Level::Error },
            place: place_of(subject, subject.at),
            message: failure.message,
            replay: self.replay.command(&input, None, &[]),
            input,
            earlier: Vec::new(),
            outside: Vec::new(),
            jump: None,
            repeats: failure.is_stall.then_some(false),
            result: None,
            callers: Vec::new(),
            stderr: Some(failure.stderr).filter(|text| !text.trim().is_empty()),
            help: guess.or(failure.is_stall.then(|| slow.to_owned())),
        })
    }
}

/// Nothing tells where in a black box a NaN was made.
fn without_origin(mut failure: Failure) -> Failure {
    if failure.kind == FaultKind::Nan {
        let breach = if failure.broken_clause.is_some() { ", which breaks this clause" } else { "" };
        failure.message = format!("the answer has a NaN{breach}");
        failure.at = failure.broken_clause.unwrap_or(failure.at);
    }
    failure
}
