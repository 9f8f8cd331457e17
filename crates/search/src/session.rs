//! Runs one subject within one budget.

use std::rc::Rc;
use std::sync::Arc;

use exec::{Executor, Interpreter, Jit, Limits, Outcome, Probing, Step, Stop};
use ir::{Loc, Phase, ProbeId, Program};
use rand::SeedableRng;
use subject::Subject;

use crate::domain::Floats;
use crate::failure::Sightings;
use crate::slow::{FIRST_STEP_LIMIT, SlowRuns};
use crate::{Budget, Meter, Rng, Space, Spent, Work};

pub struct Session<'a> {
    pub subject: &'a Subject,
    /// The subject's program, with probes.
    pub program: Arc<Program>,
    pub meter: Meter,
    pub rng: Rng,
    pub tally: Tally,
    /// What one run of the search may take. Slower ones are looked at apart.
    pub(crate) step_limit: u64,
    /// Present if failures are wanted.
    pub(crate) sightings: Option<Sightings>,
    pub(crate) slow: SlowRuns,
    excuses_special_floats: bool,
    space: Rc<Space>,
    bit_space: Option<Rc<Space>>,
    plain: Jit,
    /// Compiled on first use.
    traced: Option<Jit>,
    interpreter: Interpreter,
    last: Probing,
}

/// How the runs so far ended.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub returned: u64,
    pub rejected: u64,
    pub faulted: u64,
    pub out_of_steps: u64,
    pub first_fault: Option<Stop>,
    pub last_rejection: Option<Stop>,
    pub first_unsupported: Option<Stop>,
    pub first_exhausted: Option<Stop>,
}

const EVENTS_PER_PROBE: u32 = 16;
/// How many times slower than compiled code the interpreter is, roughly.
const INTERPRETER_COST: Work = 50;

impl<'a> Session<'a> {
    pub fn new(subject: &'a Subject, budget: Budget) -> Result<Session<'a>, String> {
        let rng = Rng::seed_from_u64(budget.seed);
        let mut program = subject.program.clone();
        passes::add_probes(&mut program);
        let program = Arc::new(program);
        Ok(Session {
            plain: Jit::compile(program.clone(), subject.entry, subject.word_count, Probing::Path)?,
            traced: None,
            interpreter: Interpreter::new(program.clone(), subject.entry, subject.word_count),
            last: Probing::Path,
            space: Rc::new(Space::new(subject, Floats::Finite)),
            bit_space: None,
            subject,
            program,
            meter: Meter::new(budget),
            rng,
            tally: Tally::default(),
            step_limit: FIRST_STEP_LIMIT * call_count(subject).min(100),
            sightings: None,
            slow: SlowRuns::default(),
            excuses_special_floats: false,
        })
    }

    /// From now on, keeps the failures that any run meets.
    pub fn watch_for_failures(&mut self) {
        self.sightings = Some(Sightings::new(self.subject));
    }

    /// From now on, what goes wrong on an input with an infinity or a NaN is no failure, unless it can be nothing else.
    pub fn excuse_special_floats(&mut self) {
        self.excuses_special_floats = true;
    }

    pub(crate) fn is_excused(&self, point: &[u64]) -> bool {
        let is_special =
            |(cell, &bits): (&subject::Cell, &u64)| cell.low != cell.high && !cell.scalar.number(bits).is_finite();
        self.excuses_special_floats && self.subject.cells.iter().zip(point).any(is_special)
    }

    /// Does work that may confine the inputs or allow every float, and undoes that afterwards.
    pub fn in_own_space<T>(&mut self, work: impl FnOnce(&mut Session<'a>) -> T) -> T {
        let spaces = (self.space.clone(), self.bit_space.clone());
        let result = work(self);
        (self.space, self.bit_space) = spaces;
        result
    }

    pub fn space(&self) -> Rc<Space> {
        self.space.clone()
    }

    /// From now on floats take the infinities, the NaNs and the negative zero too, where `requires` lets them.
    pub fn allow_every_float(&mut self) {
        self.space = Rc::new(Space::new(self.subject, Floats::Every));
        self.bit_space = Some(Rc::new(Space::new(self.subject, Floats::AsBits)));
    }

    /// From now on a cell takes only those of its values that lie between these two, if it has any.
    pub fn confine(&mut self, cell: usize, ends: [u64; 2]) {
        Rc::make_mut(&mut self.space).domains[cell].confine(ends);
    }

    /// Changes to a space in which floats are integers, if every float is allowed. Gives the space to change back to.
    pub(crate) fn read_floats_as_bits(&mut self) -> Option<Rc<Space>> {
        Some(std::mem::replace(&mut self.space, self.bit_space.clone()?))
    }

    pub(crate) fn set_space(&mut self, space: Rc<Space>) {
        self.space = space;
    }

    /// The executor of the last `run` or `trace`.
    pub fn last(&self) -> &Jit {
        match (self.last, &self.traced) {
            (Probing::Trace, Some(traced)) => traced,
            _ => &self.plain,
        }
    }

    /// Runs an input, recording its path.
    pub fn run(&mut self, point: &[u64]) -> Result<Outcome, Spent> {
        self.execute(point, Probing::Path, Limits { steps: self.step_limit, events_per_probe: 0 })
    }

    pub fn run_for(&mut self, point: &[u64], steps: u64) -> Result<Outcome, Spent> {
        self.execute(point, Probing::Path, Limits { steps, events_per_probe: 0 })
    }

    /// Runs an input, recording its path and the first and last events of each probe.
    pub fn trace(&mut self, point: &[u64]) -> Result<Outcome, Spent> {
        self.trace_deep(point, EVENTS_PER_PROBE.max(call_count(self.subject) as u32))
    }

    pub fn trace_deep(&mut self, point: &[u64], events_per_probe: u32) -> Result<Outcome, Spent> {
        self.execute(point, Probing::Trace, Limits { steps: self.step_limit, events_per_probe })
    }

    /// Does a little work that a result would be lost without, however late it is.
    pub fn regardless_of_time<T>(&mut self, work: impl FnOnce(&mut Session) -> T) -> T {
        self.meter.set_patient(true);
        let result = work(self);
        self.meter.set_patient(false);
        result
    }

    /// Lets work that would be lost if it were cut short go beyond the runs of its share, but not of the budget.
    pub fn overdrawing<T>(&mut self, work: impl FnOnce(&mut Session) -> T) -> T {
        self.meter.overdraw(true);
        let result = work(self);
        self.meter.overdraw(false);
        result
    }

    /// Lets every later run take this many steps.
    pub fn raise_step_limit(&mut self, steps: u64) {
        self.step_limit = self.step_limit.max(steps);
    }

    #[inline]
    fn execute(&mut self, point: &[u64], probing: Probing, limits: Limits) -> Result<Outcome, Spent> {
        self.meter.start_run()?;
        if probing == Probing::Trace && self.traced.is_none() {
            self.compile_traced()?;
        }
        let jit = match (probing, &mut self.traced) {
            (Probing::Trace, Some(traced)) => traced,
            _ => &mut self.plain,
        };
        jit.set_limits(limits);
        let mut outcome = jit.run(point);
        self.meter.charge(8 + point.len() as Work / 4 + jit.steps() + 2 * jit.events().len() as Work);
        self.last = probing;
        if outcome == Outcome::Returned {
            self.tally.returned += 1;
        } else {
            outcome = self.stopped(point, outcome);
        }
        if self.sightings.is_some() {
            self.sight(point, outcome)?;
        }
        Ok(outcome)
    }

    #[cold]
    fn compile_traced(&mut self) -> Result<(), Spent> {
        let Subject { entry, word_count, .. } = *self.subject;
        match self.meter.uncounted(|| Jit::compile(self.program.clone(), entry, word_count, Probing::Trace)) {
            Ok(jit) => self.traced = Some(jit),
            Err(reason) => {
                let message = format!("could not be compiled: {reason}");
                self.tally.first_unsupported.get_or_insert(Stop { message, ..Stop::default() });
                return Err(Spent);
            }
        }
        Ok(())
    }

    fn stopped(&mut self, point: &[u64], mut outcome: Outcome) -> Outcome {
        // An input on which `requires` cannot even be evaluated does not satisfy it.
        if outcome == Outcome::Faulted && self.last().stop().phase == Phase::Setup {
            outcome = Outcome::Rejected;
        }
        match outcome {
            Outcome::Returned => {}
            Outcome::Rejected => {
                self.tally.rejected += 1;
                if self.tally.rejected.is_power_of_two() {
                    self.tally.last_rejection = Some(self.last().stop());
                }
            }
            Outcome::Faulted => {
                self.tally.faulted += 1;
                if self.tally.first_fault.is_none() {
                    self.tally.first_fault = Some(self.last().stop());
                }
            }
            Outcome::OutOfSteps => {
                self.tally.out_of_steps += 1;
                if !self.is_excused(point) {
                    self.keep_slow_run(point);
                }
            }
            Outcome::Exhausted if self.tally.first_exhausted.is_none() => {
                self.tally.first_exhausted = Some(self.last().stop());
            }
            Outcome::Unsupported if self.tally.first_unsupported.is_none() => {
                self.tally.first_unsupported = Some(self.last().stop());
            }
            Outcome::Exhausted | Outcome::Unsupported => {}
        }
        outcome
    }

    /// Runs an input on the reference interpreter, for as many steps as the last run took.
    pub fn interpret(
        &mut self,
        point: &[u64],
        observer: &mut dyn FnMut(&mut Step),
    ) -> Result<(Outcome, &Interpreter), Spent> {
        self.meter.start_run()?;
        let steps = self.last().steps() + self.step_limit;
        self.interpreter.set_limits(Limits { steps, events_per_probe: 0 });
        let outcome = self.interpreter.run_observed(point, observer);
        self.meter.charge(INTERPRETER_COST * (8 + self.interpreter.steps()));
        Ok((outcome, &self.interpreter))
    }

    /// Where to show one passage through a probe: in a library, that is the user's call that led there.
    pub fn locate(&mut self, point: &[u64], probe: ProbeId, occurrence: u32) -> Result<Loc, Spent> {
        let at = self.program.blame([self.program.probes[probe].at]);
        let sources = &self.program.sources;
        if sources.location(at).is_some_and(|location| sources.files[location.file].is_users && location.line > 0) {
            return Ok(at);
        }
        let (mut seen, mut stack) = (0, vec![at]);
        self.interpret(point, &mut |step| {
            if matches!(step.inst.op, ir::Op::Probe { probe: id, .. } if id == probe) {
                if seen == occurrence {
                    stack = step.stack();
                }
                seen += 1;
            }
        })?;
        Ok(self.program.blame(stack.into_iter().chain([self.subject.at])))
    }
}

fn call_count(subject: &Subject) -> u64 {
    subject.calls.as_ref().map_or(1, |calls| calls.cells.len() as u64)
}
