//! Real runs of the inputs that a flat program names.

use exec::{Executor, Outcome};
use ir::Op;
use search::{Point, STEP_LIMIT, Session, Spent};
use subject::{Primitive, Subject, Universal};

use crate::{Region, Span};

pub struct Runner {
    /// Whether a run tells all about its input: nothing but the named inputs can vary.
    pub is_exact: bool,
    /// For each named input, its cell and what that can hold.
    cells: Vec<Option<(usize, Span)>>,
    /// Gives the other cells their values.
    plain: Point,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ran {
    Passed,
    Rejected,
    /// The session has kept the failure.
    Failed,
    /// It could not be run to its end, or it failed in a way that may be no error.
    Unsettled,
}

impl Runner {
    pub fn new(flat: &Universal, subject: &Subject, range: &Region) -> Runner {
        let limits = |cell: usize, span: &Span| {
            let cell = subject.cells.get(cell).filter(|cell| cell.scalar == span.scalar)?;
            let (low, high, zeros) = (span.rank(cell.low), span.rank(cell.high), span.scalar.is_float());
            // A bound of zero admits both zeros.
            Some(Span {
                low: low - i128::from(zeros && low == 0),
                high: high + i128::from(zeros && high == -1),
                ..*span
            })
        };
        let inputs = flat.inputs.iter().zip(range.iter());
        let cells: Vec<_> = inputs.map(|(input, span)| Some((input.cell?, limits(input.cell?, span)?))).collect();
        let is_named = |index: usize| cells.iter().flatten().any(|&(cell, _)| cell == index);
        let is_exact = cells.iter().all(Option::is_some)
            && subject.cells.iter().enumerate().all(|(index, cell)| cell.low == cell.high || is_named(index))
            && subject.calls.is_none()
            && !has_unknowns(flat);
        let plain = subject.cells.iter().map(search::Domain::new).map(|domain| domain.bits(domain.clamp(0))).collect();
        Runner { is_exact, cells, plain }
    }

    /// The subject's input, unless its cells cannot hold these values.
    pub fn point(&self, bits: &[u64]) -> Option<Point> {
        let mut point = self.plain.clone();
        self.fill(bits, &mut point).then_some(point)
    }

    /// The named inputs of a subject's input.
    pub(crate) fn named(&self, point: &[u64]) -> Option<Vec<u64>> {
        self.cells.iter().map(|cell| cell.map(|(cell, _)| point[cell])).collect()
    }

    pub fn run(&self, session: &mut Session, bits: &[u64]) -> Result<Ran, Spent> {
        match self.point(bits) {
            Some(point) => run(session, &point),
            None => session.meter.start_run().map(|()| Ran::Unsettled),
        }
    }

    /// Runs the inputs of a region, with `fastest` changing from each to the next, for as long as `go_on` says so.
    pub(crate) fn run_all(
        &self,
        session: &mut Session,
        region: &Region,
        fastest: usize,
        mut go_on: impl FnMut(&Session, &[u64], Ran) -> bool,
    ) -> Result<bool, Spent> {
        let mut ranks: Vec<i128> = region.iter().map(|span| span.low).collect();
        let mut bits: Vec<u64> = region.iter().map(|span| span.bits(span.low)).collect();
        let mut point = self.plain.clone();
        loop {
            let ran = if self.fill(&bits, &mut point) { run(session, &point)? } else { Ran::Unsettled };
            if !go_on(session, &bits, ran) {
                return Ok(false);
            }
            let has_next = (fastest..region.len()).chain(0..fastest).any(|input| {
                let (span, rank) = (&region[input], &mut ranks[input]);
                *rank = if *rank < span.high { *rank + 1 } else { span.low };
                bits[input] = span.bits(*rank);
                *rank > span.low
            });
            if !has_next {
                return Ok(true);
            }
        }
    }

    fn fill(&self, bits: &[u64], point: &mut [u64]) -> bool {
        self.cells.iter().zip(bits).all(|(cell, &bits)| {
            cell.is_none_or(|(cell, span)| {
                point[cell] = bits;
                (span.low..=span.high).contains(&span.rank(bits))
            })
        })
    }
}

pub(crate) fn run(session: &mut Session, point: &[u64]) -> Result<Ran, Spent> {
    Ok(match session.run_for(point, STEP_LIMIT)? {
        Outcome::Returned => Ran::Passed,
        Outcome::Rejected => Ran::Rejected,
        Outcome::Faulted => {
            let kind = session.last().stop().kind;
            let is_allowed = kind.is_some_and(|kind| session.subject.allowed.contains(&kind));
            if !is_allowed && has_error(session) { Ran::Failed } else { Ran::Unsettled }
        }
        Outcome::OutOfSteps | Outcome::Exhausted | Outcome::Unsupported => Ran::Unsettled,
    })
}

pub(crate) fn has_error(session: &Session) -> bool {
    session.sighted().any(|failure| failure.is_error)
}

/// Whether the program takes any value that is no named input.
fn has_unknowns(flat: &Universal) -> bool {
    let (mut reached, mut next) = (vec![flat.entry], 0);
    while let Some(&function) = reached.get(next) {
        for inst in flat.program.functions[function].insts() {
            let Op::Call { callee, .. } = inst.op else { continue };
            match flat.primitives.get(&callee) {
                Some(Primitive::Any) => return true,
                None if !reached.contains(&callee) => reached.push(callee),
                _ => {}
            }
        }
        next += 1;
    }
    false
}
