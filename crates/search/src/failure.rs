//! Keeps one failure for each cause, and confirms and shrinks them at the end.

use std::collections::BTreeMap;

use exec::{Executor, Outcome, Stop};
use ir::{FaultKind, File, Loc, Phase, Program};
use subject::Subject;

use crate::nan::NanWatch;
use crate::{Point, STEP_LIMIT, Session, Spent, shrink};

#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: FaultKind,
    pub is_error: bool,
    pub at: Loc,
    /// The calls in the user's code that led there, innermost first.
    pub callers: Vec<Loc>,
    pub message: String,
    pub input: Point,
    pub words: Vec<u64>,
    /// Whether the function had returned, so that the words hold its outputs.
    pub has_outputs: bool,
    /// The guess of the subject that it rests on.
    pub guess: Option<usize>,
    /// It went through a null pointer, and the input has some that nobody asked for.
    pub rests_on_null: bool,
    /// For a NaN, the clause that it broke.
    pub broken_clause: Option<Loc>,
    pub(crate) steps: u64,
}

/// Failures of one kind on one line have one cause, but each part of a contract is a cause of its own.
type Cause = (FaultKind, Option<(File, u32, Option<u32>)>);

pub(crate) struct Sightings {
    failures: BTreeMap<Cause, Failure>,
    pub(crate) nan: NanWatch,
}

/// A longer run would take the interpreter a noticeable time.
const MOST_STEPS_TO_INTERPRET: u64 = 100_000;

impl Sightings {
    pub(crate) fn new(subject: &Subject) -> Sightings {
        Sightings { failures: BTreeMap::new(), nan: NanWatch::new(subject) }
    }
}

impl Failure {
    fn cause(&self, program: &Program) -> Cause {
        cause(program, self.kind, self.at)
    }
}

fn cause(program: &Program, kind: FaultKind, at: Loc) -> Cause {
    let is_clause = kind == FaultKind::Contract;
    (kind, program.sources.location(at).map(|it| (it.file, it.line, is_clause.then_some(it.column))))
}

impl Session<'_> {
    /// The failures that were met, each run again and shrunk as far as the budget allows.
    pub fn failures(&mut self) -> Vec<Failure> {
        // Being out of budget leaves a loop undecided or a witness less simple. It loses nothing that was found.
        let _ = self.settle_slow_runs();
        let mut finished: BTreeMap<Cause, Option<Failure>> = BTreeMap::new();
        // Shrinking one failure can meet another.
        while let Some((cause, mut failure)) = self.first_sighting(|cause| !finished.contains_key(cause)) {
            let _ = self.shrink_failure(&mut failure);
            let is_real = self.interpreter_agrees(&failure).unwrap_or(true);
            finished.insert(cause, is_real.then_some(failure));
        }
        finished.into_values().flatten().collect()
    }

    /// One execution with the full step limit, and its failure if it has one.
    pub fn replay(&mut self, point: &[u64]) -> Result<(Outcome, Option<Failure>), Spent> {
        let outcome = self.run_for(point, STEP_LIMIT)?;
        let failure = match outcome {
            Outcome::OutOfSteps => self.repeating_hang(point, STEP_LIMIT)?.or_else(|| self.slow_hang(point)),
            _ => self.diagnose(point, outcome)?,
        };
        Ok((outcome, failure.filter(|failure| !self.subject.allowed.contains(&failure.kind))))
    }

    /// The failures that were met so far, as they were met.
    pub fn sighted(&self) -> impl Iterator<Item = &Failure> {
        self.sightings.iter().flat_map(|sightings| sightings.failures.values())
    }

    fn first_sighting(&self, is_wanted: impl Fn(&Cause) -> bool) -> Option<(Cause, Failure)> {
        let (cause, failure) = self.sightings.as_ref()?.failures.iter().find(|(cause, _)| is_wanted(cause))?;
        Some((*cause, failure.clone()))
    }

    pub(crate) fn sighting_count(&self) -> usize {
        self.sightings.as_ref().map_or(0, |sightings| sightings.failures.len())
    }

    pub(crate) fn sighting(&self, kind: FaultKind, at: Loc) -> Option<&Failure> {
        self.sightings.as_ref()?.failures.get(&cause(&self.program, kind, at))
    }

    /// Looks at the last run. Finding where a NaN comes from is costly, so not every one is followed.
    #[inline]
    pub(crate) fn sight(&mut self, point: &[u64], outcome: Outcome) -> Result<(), Spent> {
        let has_nan = match outcome {
            Outcome::Returned => self.returned_nan(point),
            Outcome::Faulted => self.nan_broke_contract(point, &self.last().stop()),
            _ => return Ok(()),
        };
        let is_wanted = if has_nan { self.is_nan_worth_following(outcome) } else { outcome == Outcome::Faulted };
        if is_wanted { self.sight_thoroughly(point, outcome) } else { Ok(()) }
    }

    pub(crate) fn sight_thoroughly(&mut self, point: &[u64], outcome: Outcome) -> Result<(), Spent> {
        if self.sightings.is_some()
            && let Some(failure) = self.diagnose(point, outcome)?
        {
            self.keep(failure);
        }
        Ok(())
    }

    /// Keeps a failure if its cause is new, or if it is an error where only a warning was known.
    pub(crate) fn keep(&mut self, failure: Failure) {
        let is_wanted = !self.subject.allowed.contains(&failure.kind) && !self.is_excused(&failure.input);
        let Some(sightings) = self.sightings.as_mut().filter(|_| is_wanted) else { return };
        let cause = failure.cause(&self.program);
        if sightings.failures.get(&cause).is_none_or(|known| failure.is_error && !known.is_error) {
            sightings.failures.insert(cause, failure);
        }
    }

    /// The failure of the last run, unless that is a hang.
    fn diagnose(&mut self, point: &[u64], outcome: Outcome) -> Result<Option<Failure>, Spent> {
        match outcome {
            Outcome::Returned if self.returned_nan(point) => self.nan_failure(point, None),
            Outcome::Faulted => {
                let stop = self.last().stop();
                if self.nan_broke_contract(point, &stop) {
                    return self.nan_failure(point, Some(&stop));
                }
                Ok(Some(self.failure(point, stop, true)))
            }
            _ => Ok(None),
        }
    }

    fn nan_broke_contract(&self, point: &[u64], stop: &Stop) -> bool {
        stop.phase == Phase::Verdict && stop.kind == Some(FaultKind::Contract) && self.returned_nan(point)
    }

    /// Describes the last run, which stopped in this way.
    pub(crate) fn failure(&self, point: &[u64], stop: Stop, is_error: bool) -> Failure {
        let guess = self.subject.guesses.iter().position(|guess| Some(guess.allocation) == stop.allocation);
        let rests_on_null = stop.through_null && !self.subject.invented_nulls.is_empty();
        let (at, sources) = (self.blame(&stop), &self.program.sources);
        let frames = stop.stack.iter().flat_map(|&frame| sources.inlining_chain(frame));
        let mut callers: Vec<Loc> = frames.skip_while(|&frame| frame != at).skip(1).collect();
        let line = |at: Loc| sources.location(at).map(|location| (location.file, location.line));
        let is_the_entry = |frame: Loc| sources.position(frame) == sources.position(self.subject.at);
        callers
            .retain(|&frame| self.program.blame([frame]) == frame && !is_the_entry(frame) && line(frame) != line(at));
        callers.dedup();
        Failure {
            kind: stop.kind.unwrap_or(FaultKind::Panic),
            is_error: is_error && guess.is_none() && !rests_on_null,
            rests_on_null,
            at,
            callers,
            message: stop.message,
            input: point.to_vec(),
            words: self.last().words().to_vec(),
            has_outputs: stop.phase == Phase::Verdict,
            guess,
            broken_clause: None,
            steps: self.last().steps(),
        }
    }

    pub(crate) fn blame(&self, stop: &Stop) -> Loc {
        self.program.blame(stop.stack.iter().copied().chain([self.subject.at]))
    }

    fn shrink_failure(&mut self, failure: &mut Failure) -> Result<(), Spent> {
        if failure.kind == FaultKind::Hang && !failure.is_error {
            // Each try would cost the whole step limit.
            return Ok(());
        }
        let (space, cause, is_error) = (self.space(), failure.cause(&self.program), failure.is_error);
        let steps = (2 * failure.steps).clamp(self.step_limit.min(STEP_LIMIT), STEP_LIMIT);
        let cells = space.free_cells(&failure.input, &failure.words);
        shrink(self, failure.input.clone(), &cells, &mut |session, point| {
            let again = match session.run_for(point, steps)? {
                Outcome::OutOfSteps if cause.0 == FaultKind::Hang => session.repeating_hang(point, steps / 2)?,
                outcome => session.diagnose(point, outcome)?,
            };
            let same = again.filter(|again| again.cause(&session.program) == cause && again.is_error == is_error);
            Ok(same.map(|simpler| *failure = simpler).is_some())
        })
    }

    /// A second opinion on the compiled code. A NaN was found by the interpreter in the first place.
    fn interpreter_agrees(&mut self, failure: &Failure) -> Result<bool, Spent> {
        if matches!(failure.kind, FaultKind::Nan | FaultKind::Hang) || failure.steps > MOST_STEPS_TO_INTERPRET {
            return Ok(true);
        }
        self.run_for(&failure.input, STEP_LIMIT)?;
        let (outcome, interpreter) = self.interpret(&failure.input, &mut |_| {})?;
        let agrees = outcome == Outcome::Faulted && interpreter.stop().kind == Some(failure.kind);
        if !agrees {
            let message = "ran differently on the JIT and on the interpreter, which is a fault in seamline".to_owned();
            self.tally.first_unsupported.get_or_insert(Stop { message, stack: vec![failure.at], ..Stop::default() });
        }
        Ok(agrees)
    }
}
