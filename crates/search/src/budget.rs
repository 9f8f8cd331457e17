//! How much one function may cost, and the count of what it has.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

#[derive(Clone, Debug, Default)]
pub struct Budget {
    /// With none, nothing depends on the clock.
    pub time: Option<Duration>,
    pub runs: Option<u64>,
    pub seed: u64,
    /// Set to stop early and keep what was found.
    pub interrupt: Arc<AtomicBool>,
}

/// The current share of the budget is used up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spent;

/// Work is a deterministic stand-in for time. One unit takes a few nanoseconds.
pub type Work = u64;

/// Reading the clock costs as much as a short run, so it is read after this much work.
const WORK_BETWEEN_LOOKS: Work = 2_000;

const WORK_OF_A_CHEAP_RUN: Work = 100;
const MOST_STRETCH: Work = 8;

pub struct Meter {
    budget: Budget,
    start: Instant,
    paused: Option<Instant>,
    runs: u64,
    work: Work,
    stage: Stage,
    run_limit: u64,
    time_limit: Option<Duration>,
    next_look: Work,
    cut_short: bool,
    is_overdrawing: bool,
}

/// The part of the budget that shares speak of: where it starts, and how long it is.
#[derive(Clone, Copy)]
struct Stage {
    first_run: u64,
    runs: Option<u64>,
    start: Duration,
    time: Option<Duration>,
}

impl Meter {
    pub fn new(budget: Budget) -> Meter {
        let start = Instant::now();
        let mut meter = Meter {
            stage: Stage { first_run: 0, runs: budget.runs, start: Duration::ZERO, time: budget.time },
            budget,
            start,
            paused: None,
            runs: 0,
            work: 0,
            run_limit: 0,
            time_limit: None,
            next_look: 0,
            cut_short: false,
            is_overdrawing: false,
        };
        meter.allow(1.0);
        meter
    }

    /// Gives the next method this part of what is left, and at most so many runs. Shares are then of that part.
    pub fn begin_stage(&mut self, part: f64, most_runs: Option<u64>) {
        self.allow(1.0);
        let (first_run, start) = (self.runs, self.start.elapsed());
        let runs = self.budget.runs.map(|runs| (runs.saturating_sub(first_run) as f64 * part).ceil() as u64);
        let time = self.budget.time.map(|time| time.saturating_sub(start).mul_f64(part));
        self.stage = Stage { first_run, runs: runs.into_iter().chain(most_runs).min(), start, time };
        self.cut_short = false;
        self.allow(1.0);
    }

    /// Lets runs go on until this share of the budget is used.
    pub fn allow(&mut self, share: f64) {
        self.start += self.paused.take().map_or(Duration::ZERO, |since| since.elapsed());
        let Stage { first_run, runs, start, time } = self.stage;
        self.run_limit = runs.map_or(u64::MAX, |runs| first_run.saturating_add((runs as f64 * share).ceil() as u64));
        self.time_limit = time.map(|time| start + time.mul_f64(share));
        self.next_look = 0;
    }

    /// Turns the share's limit on runs off or on again. That of the budget stays.
    pub(crate) fn overdraw(&mut self, may: bool) {
        self.is_overdrawing = may;
    }

    /// Counts one more run, if there is room for it.
    #[inline]
    pub fn start_run(&mut self) -> Result<(), Spent> {
        if self.has_no_run_left() || (self.work >= self.next_look && self.is_late()) {
            self.cut_short = true;
            return Err(Spent);
        }
        self.runs += 1;
        Ok(())
    }

    /// Whether the current share has no room for another run.
    pub fn is_spent(&mut self) -> bool {
        self.has_no_run_left() || self.is_late()
    }

    #[inline]
    fn has_no_run_left(&self) -> bool {
        self.runs >= self.run_limit && !(self.is_overdrawing && self.budget.runs.is_some_and(|all| self.runs < all))
    }

    fn is_late(&mut self) -> bool {
        let late = self.budget.interrupt.load(Ordering::Relaxed) || self.time_left() == Some(Duration::ZERO);
        if !late {
            self.next_look = self.work + WORK_BETWEEN_LOOKS;
        }
        late
    }

    /// Does something off the clock: compiling a large function must not use up the time for running it.
    pub fn uncounted<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.start += start.elapsed();
        result
    }

    /// Stops the clock until the next `allow`, while work with a budget of its own is done.
    pub fn pause(&mut self) {
        self.paused = Some(Instant::now());
    }

    /// Whether one long run fits. Ask before it starts, since it cannot be stopped.
    pub fn has_time_for(&mut self, run: Duration) -> bool {
        let fits = self.time_left().is_none_or(|left| left > run);
        self.cut_short |= !fits;
        fits
    }

    /// Turns the clock and the interrupt off or on again. The limit on runs stays.
    pub(crate) fn set_patient(&mut self, is_patient: bool) {
        self.next_look = if is_patient { Work::MAX } else { 0 };
    }

    /// When the current share of the time ends.
    pub fn deadline(&self) -> Option<Instant> {
        self.time_limit.map(|limit| self.start + limit)
    }

    /// How much of the budget is used, in runs or in time.
    pub fn share_used(&self) -> f64 {
        let share = |used: f64, whole: f64| if whole > 0.0 { used / whole } else { 1.0 };
        let Stage { first_run, runs, start, time } = self.stage;
        let of_runs = runs.map_or(0.0, |runs| share((self.runs - first_run) as f64, runs as f64));
        let elapsed = self.start.elapsed().saturating_sub(start);
        time.map_or(of_runs, |time| share(elapsed.as_secs_f64(), time.as_secs_f64()).max(of_runs))
    }

    /// What is left of the current share, for work that keeps its own count.
    pub fn rest(&self) -> Budget {
        let runs = self.stage.runs.map(|_| self.run_limit.saturating_sub(self.runs));
        Budget { time: self.time_left(), runs, ..self.budget.clone() }
    }

    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    fn time_left(&self) -> Option<Duration> {
        self.time_limit.map(|limit| limit.saturating_sub(self.start.elapsed()))
    }

    #[inline]
    pub fn charge(&mut self, work: Work) {
        self.work += work;
    }

    pub fn work(&self) -> Work {
        self.work
    }

    /// Stretches an allowance of work for a subject whose runs are costly, so that it still buys a fair number of them.
    pub fn scaled(&self, work: Work) -> Work {
        work * (self.work / self.runs.max(1) / WORK_OF_A_CHEAP_RUN).clamp(1, MOST_STRETCH)
    }

    pub fn runs(&self) -> u64 {
        self.runs
    }

    /// Whether the budget ended some stage, which could have gone on.
    pub fn was_cut_short(&self) -> bool {
        self.cut_short
    }
}
