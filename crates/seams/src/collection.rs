//! Examines boundaries, and keeps the best jump for each decision.

use std::collections::BTreeMap;

use boundary::{Boundary, Decision, Gap, Outputs, Shore, is_ordinary, judge};
use ir::{Loc, Position, ProbeId};
use search::{Session, Spent};
use subject::Subject;

use crate::{Jump, Seams};

pub struct Collection {
    pub outputs: Outputs,
    boundaries: u64,
    /// By the place of the decision, so that the inlined copies of one count as one.
    pub found: BTreeMap<Option<Position>, Found>,
    /// A boundary of each decision that was met, jump or not.
    pub examples: BTreeMap<ProbeId, (Boundary, Decision)>,
    /// Counts new causes and clearly larger jumps.
    pub progress: u64,
}

#[derive(Clone)]
pub struct Found {
    pub jump: Jump,
    pub decision: Option<Decision>,
}

/// The two sides of a boundary, and their gaps.
pub type Crossing = ([Shore; 2], Vec<Gap>);

/// Of an array's many outputs, the few that differ most are judged.
const MOST_GAPS: usize = 3;

impl Collection {
    /// None if the subject has no output to examine.
    pub fn new(subject: &Subject) -> Option<Collection> {
        let outputs = Outputs::new(subject);
        let (found, examples) = (BTreeMap::new(), BTreeMap::new());
        (!outputs.leaves.is_empty()).then_some(Collection { outputs, boundaries: 0, found, examples, progress: 0 })
    }

    /// Keeps the boundary if it is a better jump than the one known for its decision. Gives the size of its largest gap.
    pub fn examine(&mut self, session: &mut Session, boundary: &Boundary) -> Result<f64, Spent> {
        let Some((shores, gaps)) = self.gaps(session, boundary)? else { return Ok(0.0) };
        self.boundaries += 1;
        let Some(largest) = gaps.first().map(|gap| gap.size) else { return Ok(0.0) };
        let decision = boundary.decision(session)?;
        let at = locate(session, boundary, decision)?;
        let cause = session.program.sources.position(at);
        let known = self
            .found
            .get(&cause)
            .map(|Found { jump, .. }| (is_ordinary(session, &jump.inputs[0]), jump.size, jump.cell));
        let is_ordinary = is_ordinary(session, &boundary.point);
        let beats = |size: f64, by: f64| known.is_none_or(|known| (is_ordinary, size) > (known.0, by * known.1));
        // Of equal jumps the one along the earlier cell wins, so that an array can shrink.
        let margin = if known.is_some_and(|known| boundary.cell < known.2) { 0.999 } else { 1.002 };
        for gap in gaps.into_iter().take(MOST_GAPS).filter(|gap| beats(gap.size, margin)) {
            let judge = |session: &mut Session| self.judged(session, &shores, boundary.cell, decision, gap);
            let judged = if known.is_none() { session.overdrawing(judge) } else { judge(session) };
            if let Some(jump) = judged? {
                self.progress += u64::from(beats(gap.size, 1.5));
                self.found.insert(cause, Found { jump: Jump { at, ..jump }, decision });
                break;
            }
        }
        Ok(largest)
    }

    /// Remembers a first boundary of this probe, to follow later.
    pub fn keep_example(&mut self, session: &mut Session, probe: ProbeId, boundary: &Boundary) -> Result<(), Spent> {
        let is_better = |(known, _): &(Boundary, Decision)| {
            !is_ordinary(session, &known.point) && is_ordinary(session, &boundary.point)
        };
        if self.examples.get(&probe).is_none_or(is_better)
            && let Some(decision) = boundary.decision(session)?
        {
            self.progress += u64::from(self.examples.insert(probe, (boundary.clone(), decision)).is_none());
        }
        Ok(())
    }

    /// Both sides and their gaps, if both return and use the same inputs.
    pub fn gaps(&self, session: &mut Session, boundary: &Boundary) -> Result<Option<Crossing>, Spent> {
        let Some(shores) = Shore::pair(session, boundary.points(session))? else { return Ok(None) };
        let (space, [lower, higher]) = (session.space(), &shores);
        let axis = space.domains[boundary.cell].scalar;
        let gaps = self.outputs.gaps(session.subject, axis, &lower.point, [&lower.words, &higher.words]);
        // A step in the length of an array is a change of more than one value.
        let is_one_step = || {
            let axes = space.axes(&lower.point, &lower.words);
            axes.contains(&boundary.cell) && axes == space.axes(&higher.point, &higher.words)
        };
        Ok((gaps.is_empty() || is_one_step()).then_some((shores, gaps)))
    }

    /// The jump, still to be located, if the gap is one.
    pub fn judged(
        &self,
        session: &mut Session,
        shores: &[Shore; 2],
        cell: usize,
        decision: Option<Decision>,
        gap: Gap,
    ) -> Result<Option<Jump>, Spent> {
        let output = &self.outputs.leaves[gap.output];
        Ok(judge(session, shores, cell, decision, output, gap)?.map(|relative_size| Jump {
            at: Loc::UNKNOWN,
            cell,
            inputs: shores.each_ref().map(|shore| shore.point.clone()),
            words: shores.each_ref().map(|shore| shore.words.clone()),
            output: output.clone(),
            size: gap.size,
            relative_size,
        }))
    }

    pub fn into_seams(self, session: &Session) -> Seams {
        let line = |jump: &Jump| session.program.sources.location(jump.at).map(|at| (at.file, at.line));
        let mut jumps: Vec<Jump> = Vec::new();
        for Found { jump, .. } in self.found.into_values() {
            // The two edges of one window, as in `a < x && x < b`, are one cause. So are those of a single point.
            let is_alike = |other: &Jump| line(other) == line(&jump) && (other.size / jump.size - 1.0).abs() < 0.01;
            let is_twin = |other: &Jump| is_alike(other) || other.touches(&jump);
            if !jumps.iter().any(is_twin) {
                jumps.push(jump);
            }
        }
        jumps.sort_by(|a, b| b.relative_size.total_cmp(&a.relative_size));
        Seams { boundaries: self.boundaries, jumps }
    }
}

fn locate(session: &mut Session, boundary: &Boundary, decision: Option<Decision>) -> Result<Loc, Spent> {
    match decision {
        Some(Decision { probe, occurrence }) => session.locate(&boundary.point, probe, occurrence),
        None => Ok(session.subject.at),
    }
}
