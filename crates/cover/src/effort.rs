//! How much one attempt may cost.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

#[derive(Clone, Debug, Default)]
pub struct Effort {
    /// In the solver's units: about one rule firing or propagation each.
    pub work: u64,
    /// With none, results depend on the seed alone.
    pub deadline: Option<Instant>,
    pub interrupt: Arc<AtomicBool>,
}

impl Effort {
    /// This much work, within the current share of a budget.
    pub(crate) fn within(meter: &search::Meter, work: u64) -> Effort {
        Effort { work, deadline: meter.deadline(), interrupt: meter.budget().interrupt.clone() }
    }

    /// With its part of the time, if `count` attempts are still to be made. Most end early, so the part is generous.
    pub(crate) fn one_of(self, count: usize) -> Effort {
        let part = |deadline: Instant| {
            Instant::now() + deadline.saturating_duration_since(Instant::now()) / count.div_ceil(2) as u32
        };
        Effort { deadline: self.deadline.map(part), ..self }
    }

    pub fn is_late(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed) || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}
