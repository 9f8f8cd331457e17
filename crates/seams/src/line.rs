//! Inputs that differ in one cell only, and bisection between two of them.

use std::collections::BTreeMap;
use std::rc::Rc;

use boundary::{Boundary, is_decision};
use exec::{Executor, Outcome};
use ir::ProbeId;
use rand::Rng as _;
use search::{Ordinal, Point, Session, Spent};

pub struct Line {
    pub base: Point,
    pub cell: usize,
}

/// One input on a line, and what it decided.
#[derive(Clone)]
pub struct Sample {
    pub ordinal: Ordinal,
    /// None unless it returned.
    pub path: Option<u64>,
    decisions: Rc<BTreeMap<ProbeId, Outcomes>>,
}

#[derive(Clone, Copy)]
struct Outcomes {
    first: u64,
    /// A hash of all that the trace kept, and of their number.
    all: u64,
}

/// A part of a line whose ends took different paths.
pub struct Interval {
    pub line: Rc<Line>,
    pub ends: [Sample; 2],
}

/// One respect in which samples differ. Bisecting on each in turn keeps a decision with thousands of boundaries, such
/// as a loop count, from hiding one that has a single boundary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feature {
    Returns,
    FirstOutcome(ProbeId),
    AllOutcomes(ProbeId),
    Path,
}

impl Line {
    pub fn point(&self, session: &Session, ordinal: Ordinal) -> Point {
        Boundary::at(session, &self.base, self.cell, ordinal).point
    }

    pub fn sample(&self, session: &mut Session, ordinal: Ordinal) -> Result<Sample, Spent> {
        let returned = session.trace(&self.point(session, ordinal))? == Outcome::Returned;
        let mut decisions = BTreeMap::new();
        for event in session.last().events().iter().filter(|event| returned && is_decision(session, event)) {
            let outcomes = decisions.entry(event.probe).or_insert(Outcomes { first: event.outcome, all: 1 });
            let mixed = outcomes.all.rotate_left(23) ^ event.outcome ^ u64::from(event.occurrence) << 32;
            outcomes.all = mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
        session.meter.charge(16 + 2 * session.last().events().len() as u64);
        Ok(Sample { ordinal, path: returned.then(|| session.last().path()), decisions: Rc::new(decisions) })
    }
}

impl Sample {
    fn feature(&self, feature: Feature) -> Option<u64> {
        match feature {
            Feature::Returns => self.path.map(|_| 0),
            Feature::FirstOutcome(probe) => self.decisions.get(&probe).map(|outcomes| outcomes.first),
            Feature::AllOutcomes(probe) => self.decisions.get(&probe).map(|outcomes| outcomes.all),
            Feature::Path => self.path,
        }
    }
}

impl Interval {
    pub fn new(line: &Rc<Line>, lower: &Sample, higher: &Sample) -> Option<Interval> {
        (lower.path != higher.path).then(|| Interval { line: line.clone(), ends: [lower.clone(), higher.clone()] })
    }

    /// The features in which the ends differ. There is at least one.
    pub fn differences(&self) -> Vec<Feature> {
        let [lower, higher] = &self.ends;
        if lower.path.is_none() || higher.path.is_none() {
            return vec![Feature::Returns];
        }
        let difference = |(&probe, a): (&ProbeId, &Outcomes)| match higher.decisions.get(&probe)? {
            b if a.first != b.first => Some(Feature::FirstOutcome(probe)),
            b => (a.all != b.all).then_some(Feature::AllOutcomes(probe)),
        };
        let features: Vec<Feature> = lower.decisions.iter().filter_map(difference).collect();
        if features.is_empty() { vec![Feature::Path] } else { features }
    }

    /// Narrows down to neighbours that differ in the feature. The parts passed over that hold other boundaries go to
    /// `rest`. Gives the boundary, unless one side of it does not return.
    pub fn bisect(
        self,
        session: &mut Session,
        feature: Feature,
        rest: &mut Vec<Interval>,
    ) -> Result<Option<Boundary>, Spent> {
        let Interval { line, mut ends } = self;
        let (space, mut point) = (session.space(), line.base.clone());
        while ends[1].ordinal - ends[0].ordinal > 1 {
            let ordinal = ends[0].ordinal.midpoint(ends[1].ordinal);
            space.set(&mut point, line.cell, ordinal);
            // The path alone settles most halvings, at a fraction of the cost of a trace.
            let path = (session.run(&point)? == Outcome::Returned).then(|| session.last().path());
            if let Some(end) = ends.iter_mut().find(|end| end.path == path) {
                end.ordinal = ordinal;
                continue;
            }
            let middle = line.sample(session, ordinal)?;
            let alike = ends.iter().position(|end| end.feature(feature) == middle.feature(feature));
            let replaced = alike.unwrap_or_else(|| session.rng.random_range(0..2));
            rest.extend(match replaced {
                0 => Interval::new(&line, &ends[0], &middle),
                _ => Interval::new(&line, &middle, &ends[1]),
            });
            ends[replaced] = middle;
        }
        let both_return = ends.iter().all(|end| end.path.is_some());
        Ok(both_return.then(|| Boundary::at(session, &line.base, line.cell, ends[0].ordinal)))
    }
}
