//! The count of work, and the limits on it.

use std::cell::Cell;
use std::sync::atomic::Ordering;
use std::time::Instant;

use crate::Request;

const WORK_BETWEEN_LOOKS: u64 = 2_000;

/// An analysis was given up, and so proves nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Spent;

pub(crate) struct Meter<'a> {
    request: &'a Request,
    start: Cell<Instant>,
    work: Cell<u64>,
    next_look: Cell<u64>,
    /// Where the current stage's work must end.
    stage_end: Cell<u64>,
    /// The share of the whole budget at which the current stage must end.
    share: Cell<f64>,
    was_cut_short: Cell<bool>,
}

impl<'a> Meter<'a> {
    pub fn new(request: &'a Request) -> Meter<'a> {
        Meter {
            request,
            start: Cell::new(Instant::now()),
            work: Cell::new(0),
            next_look: Cell::new(0),
            stage_end: Cell::new(u64::MAX),
            share: Cell::new(1.0),
            was_cut_short: Cell::new(false),
        }
    }

    /// Starts a stage, which may take this much work, and this share of what is left of the budget.
    pub fn allow(&self, work: u64, share: f64) {
        self.stage_end.set(self.work().saturating_add(work));
        self.share.set(1.0 - (1.0 - self.used()).max(0.0) * (1.0 - share));
        self.next_look.set(0);
    }

    pub fn charge(&self, work: u64) {
        self.work.set(self.work() + work);
    }

    pub fn work(&self) -> u64 {
        self.work.get()
    }

    /// Whether the stage may go on.
    pub fn check(&self) -> Result<(), Spent> {
        if self.work() < self.next_look.get() {
            return Ok(());
        }
        if self.is_interrupted() || self.used() >= self.share.get() {
            self.was_cut_short.set(true);
            return Err(Spent);
        }
        if self.work() >= self.stage_end.get() {
            return Err(Spent);
        }
        self.next_look.set(self.work() + WORK_BETWEEN_LOOKS);
        Ok(())
    }

    /// The share of the budget that is gone.
    fn used(&self) -> f64 {
        let share = |used: f64, whole: f64| if used >= whole { 1.0 } else { used / whole };
        let time = self.request.time.map(|time| share(self.start.get().elapsed().as_secs_f64(), time.as_secs_f64()));
        let work = self.request.work.map(|work| share(self.work() as f64, work as f64));
        time.unwrap_or(0.0).max(work.unwrap_or(0.0))
    }

    pub fn is_interrupted(&self) -> bool {
        self.request.interrupt.load(Ordering::Relaxed)
    }

    /// Whether the caller's budget ended some stage.
    pub fn was_cut_short(&self) -> bool {
        self.was_cut_short.get()
    }

    pub fn off_the_clock<T>(&self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.start.set(self.start.get() + start.elapsed());
        result
    }
}
