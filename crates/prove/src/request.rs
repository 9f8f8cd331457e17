//! What a caller asks of an analysis.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// After intervals, use this one alone.
    pub domain: Option<Domain>,
    /// With none, nothing depends on the clock.
    pub time: Option<Duration>,
    /// A limit that is the same on every machine. One unit takes about a tenth of a microsecond.
    pub work: Option<u64>,
    /// Set to stop early and keep what was proved.
    pub interrupt: Arc<AtomicBool>,
    /// Only find which watches are unreachable, cheaply. Nothing runs backward.
    pub reachability_only: bool,
    /// End where the search would have its turn.
    pub is_brief: bool,
}

/// A rung of the ladder. Each includes intervals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Intervals,
    /// Paths are kept apart, and loops and recursion are unrolled.
    Partitions,
    Octagons,
    Polyhedra,
    Filters,
    /// Relations and filters on partitioned paths.
    Combined,
}

impl Domain {
    pub const ALL: [Domain; 6] =
        [Domain::Intervals, Domain::Partitions, Domain::Octagons, Domain::Polyhedra, Domain::Filters, Domain::Combined];

    /// The name in reports and for `--domain`.
    pub fn name(self) -> &'static str {
        match self {
            Domain::Intervals => "intervals",
            Domain::Partitions => "partitions",
            Domain::Octagons => "octagons",
            Domain::Polyhedra => "polyhedra",
            Domain::Filters => "filters",
            Domain::Combined => "combined",
        }
    }
}
