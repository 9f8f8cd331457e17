//! Polynomials, decided by just enough points (Hamlet, "Continuity in software systems", 2002, section 3).
//!
//! A walk with plain intervals finds the paths. Each that may fail has made some comparison. If its two sides are
//! polynomials, by their own operations, then their difference at a few points bounds it everywhere, and may show that
//! the comparison never goes that way.

mod degree;
mod grid;

use std::sync::atomic::Ordering;
use std::time::Instant;

use domains::Interval;
use exec::Executor;
use ir::{Op, Order, Phase, Type, UnaryOp};
use rustc_hash::FxHashSet;
use search::{Session, Work};
use serde::{Deserialize, Serialize};
use subject::Universal;
use taylor::{Cell, EXACT, MAX_INPUTS};

use crate::Region;
use crate::runs::{Ran, Runner};
use crate::walk::{Decision, End, Kind, Path, Term, Walker};
use degree::{Shapes, bits_of, execute};
use grid::Grid;

/// Why one path that would fail is never taken.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interpolation {
    /// Its place among the paths of the walk.
    pub path: usize,
    /// The total degree of the difference between the two sides of a comparison.
    pub degree: u32,
    /// The bits of each point's inputs.
    pub points: Vec<Vec<u64>>,
    /// The largest size of the difference at the points.
    pub observed: f64,
    /// At least the points' Lebesgue constant.
    pub lebesgue: f64,
    /// How far rounding can move the difference.
    pub rounding: f64,
    /// The least and the greatest difference on the whole path.
    pub bounds: [f64; 2],
}

const MOST_PATHS: usize = 2048;
const WORK_PER_TERM: Work = 200;
const OUT_OF_BUDGET: &str = "was not tested at enough points within the budget";
const ZERO: Term = Term::Const(Type::F64, 0);

/// Shows that no input of the range fails a check, or says why it cannot. Failing runs stay with the session.
pub(crate) fn interpolate(
    flat: &Universal,
    session: &mut Session,
    range: &Region,
) -> Result<Vec<Interpolation>, String> {
    let mut walker = Walker::new(flat);
    (walker.order, walker.most_paths) = (0, MOST_PATHS);
    let walk = walker.walk(range);
    session.meter.charge(walk.work);
    if !walk.is_complete {
        return Err("it has too many paths, or too long a loop, to be tested as a polynomial on each".into());
    }
    let runner = Runner::new(flat, session.subject, range);
    let mut tester = Tester { flat, session, runner, tested: FxHashSet::default() };
    let mut found = Vec::new();
    for (place, path) in walk.paths.iter().enumerate() {
        match &path.end {
            End::Returned | End::Rejected | End::Excused => {}
            End::Failed(_) => found.push(tester.rule_out(path, place, range).map_err(|reason| format!("it {reason}"))?),
            End::Unsupported(reason) => return Err(format!("it {reason}")),
            End::OutOfSteps => return Err("it may not end".into()),
        }
    }
    Ok(found)
}

/// Tests the same points and works out the same bounds again. Nothing in the method is searched for.
pub fn check_interpolations(flat: &Universal, session: &mut Session, stored: &[Interpolation]) -> Result<(), String> {
    let found = Walker::new(flat).range().map_or(Ok(Vec::new()), |range| interpolate(flat, session, &range))?;
    if found == stored { Ok(()) } else { Err("its polynomials' points or bounds are not those of the code".into()) }
}

struct Tester<'a, 'b> {
    flat: &'a Universal,
    session: &'a mut Session<'b>,
    runner: Runner,
    tested: FxHashSet<Vec<u64>>,
}

/// A path, over a box that holds its inputs.
struct Piece<'a> {
    path: &'a Path,
    place: usize,
    region: &'a Region,
    cell: &'a Cell,
    shapes: Shapes<'a>,
}

/// Why a comparison is not ruled out. Both reasons read on from "it".
enum Doubt {
    /// Another comparison may do.
    Open(String),
    Final(String),
}

impl Tester<'_, '_> {
    fn rule_out(&mut self, path: &Path, place: usize, range: &Region) -> Result<Interpolation, String> {
        let region = &path.narrowed(range);
        let sides: Vec<Interval> = region.iter().take(MAX_INPUTS).map(|span| span.reals()).collect();
        // The order is lowered to what the number of inputs affords.
        let cell = &Cell::new(&sides, usize::MAX, false);
        self.session.meter.charge(path.trace.nodes.len() as Work * WORK_PER_TERM);
        let piece = Piece { path, place, region, cell, shapes: Shapes::new(&path.trace, region, cell) };
        // A limit is more likely to be the one than an equality, and a late one than an early one.
        let last_phase = path.decisions.last().map_or(Phase::Setup, |decision| decision.phase);
        let mut decisions: Vec<&Decision> = path.decisions.iter().rev().filter(|it| it.phase == last_phase).collect();
        decisions.sort_by_key(|decision| decision.predicate.less == decision.predicate.greater);
        let mut first_reason = None;
        for decision in decisions {
            match self.contradict(&piece, decision) {
                Ok(found) => return Ok(found),
                Err(Doubt::Open(reason)) => first_reason = first_reason.or(Some(reason)),
                Err(Doubt::Final(reason)) => return Err(reason),
            }
        }
        self.run(path, &region.centre())?;
        Err(first_reason.unwrap_or("may fail a check that compares no polynomials".into()))
    }

    fn contradict(&mut self, piece: &Piece, decision: &Decision) -> Result<Interpolation, Doubt> {
        let trace = &piece.path.trace;
        let magnitude = |term: Term| match trace.op(trace.plain(term, decision.predicate.order)) {
            Some((Op::Unary(UnaryOp::FAbs, _), &[inner])) => Some(inner),
            _ => None,
        };
        let (predicate, left, right) = match magnitude(decision.right) {
            Some(_) => (decision.predicate.swapped(), decision.right, decision.left),
            None => (decision.predicate, decision.left, decision.right),
        };
        let (found, gap) = if let Some(inner) = magnitude(left) {
            let limit = trace.set(right);
            let limit = limit.reals(Order::Float).filter(|_| !limit.may_be_nan());
            let limit = limit.ok_or_else(|| Doubt::Open("has a limit that may be NaN".into()))?;
            let found = self.difference(piece, [inner, ZERO], Order::Float)?;
            let gap = Interval::new(found.bounds[0], found.bounds[1]).abs() - limit;
            (found, gap)
        } else {
            let found = self.difference(piece, [left, right], predicate.order)?;
            let gap = Interval::new(found.bounds[0], found.bounds[1]);
            (found, gap)
        };
        if predicate.less && gap.lo < 0.0 || predicate.equal && gap.contains(0.0) || predicate.greater && gap.hi > 0.0 {
            let Interpolation { degree, rounding, bounds: [low, high], .. } = found;
            return Err(Doubt::Open(format!(
                "is compared as a polynomial of degree {degree}, but the difference is only known to lie between \
                 {low:.3e} and {high:.3e}, with rounding of up to {rounding:.1e}"
            )));
        }
        Ok(found)
    }

    /// Bounds the first term less the second, as the machine computes them. Neither is NaN.
    fn difference(&mut self, piece: &Piece, terms: [Term; 2], order: Order) -> Result<Interpolation, Doubt> {
        let Piece { path, region, cell, .. } = *piece;
        let no_polynomial =
            |reason: String| Doubt::Open(format!("is not compared as a polynomial: it or its contract {reason}"));
        let [left, right] = terms.map(|term| piece.shapes.reading(term, path.trace.ty(term), order));
        let (left, right) = (left.map_err(no_polynomial)?, right.map_err(no_polynomial)?);
        let (degree, gap) = (left.degree.of_sum(right.degree), cell.sub(&left.model, &right.model, EXACT));
        // Points that were tested before take no run, which would have looked at the clock.
        let meter = &self.session.meter;
        if meter.budget().interrupt.load(Ordering::Relaxed) || meter.deadline().is_some_and(|end| Instant::now() >= end)
        {
            return Err(Doubt::Final(OUT_OF_BUDGET.into()));
        }
        let grid = Grid::new(region, degree).map_err(Doubt::Open)?;
        let points = grid.points();
        let mut values = Vec::with_capacity(points.len());
        for point in &points {
            self.run(path, point).map_err(Doubt::Final)?;
            let computed = execute(&path.trace, point);
            let [left, right] = terms.map(|term| Some(number(path.trace.ty(term), bits_of(term, &computed)?, order)));
            values.push(left.zip(right).map_or(Interval::ALL, |(left, right)| left - right));
        }
        self.session.meter.charge((points.len() * (points.len() + path.trace.nodes.len())) as Work * WORK_PER_TERM);

        // Each value seen is within `rounding` of the polynomial, as is the machine's value at any other input.
        let (through, lebesgue) = grid.interpolate(&values);
        let (observed, rounding) = (values.iter().fold(0.0, |most, value| value.magnitude().max(most)), gap.error());
        let amplified = |size: f64| Interval::point(lebesgue) * Interval::symmetric(size);
        let through = through.intersect(amplified(observed)).unwrap_or(Interval::ALL);
        let bounds = through + amplified(rounding) + Interval::symmetric(rounding);
        if !(gap.is_finite() && bounds.is_bounded() && lebesgue.is_finite() && observed.is_finite()) {
            return Err(Doubt::Open("is a polynomial that may overflow".into()));
        }
        let bounds = [bounds.lo, bounds.hi];
        Ok(Interpolation { path: piece.place, degree: degree.total, points, observed, lebesgue, rounding, bounds })
    }

    /// Runs the function itself. The reason reads on from "it".
    fn run(&mut self, path: &Path, point: &[u64]) -> Result<(), String> {
        if !self.tested.insert(point.to_vec()) {
            return Ok(());
        }
        match self.runner.run(self.session, point).map_err(|_| OUT_OF_BUDGET)? {
            Ran::Failed => Err("fails a test".into()),
            Ran::Passed if self.runner.is_exact && self.is_misread(path, point) == Some(true) => {
                Err("gave a result that seamline did not expect from its operations".into())
            }
            _ => Ok(()),
        }
    }

    /// Whether the last run took the branches of this path, and yet gave another result than the path's code.
    fn is_misread(&self, path: &Path, point: &[u64]) -> Option<bool> {
        let (trace, output) = (&path.trace, self.flat.claims.outputs.first()?);
        let computed = execute(trace, point);
        let goes = |decision: &Decision| {
            let [left, right] =
                [decision.left, decision.right].map(|term| Some((trace.ty(term), bits_of(term, &computed)?)));
            let unused = ir::EntityRef::new(0);
            ir::evaluate(&Op::Compare(decision.predicate, unused, unused), &[left?, right?], Type::BOOL)
        };
        let is_on_path = path.decisions.iter().filter(|it| it.phase != Phase::Verdict).all(|it| goes(it) == Some(1));
        let calls_library = trace.nodes.iter().any(|node| matches!(node.kind, Kind::Op(Op::Math(..))));
        let expected = output.scalar.number(bits_of(path.watched(output.watch)?, &computed)? as u64);
        let given = output.scalar.number(*self.session.last().words().get(output.word?)?);
        Some(is_on_path && !calls_library && expected != given && !given.is_nan())
    }
}

fn number(ty: Type, bits: u128, order: Order) -> Interval {
    match order {
        _ if ty.is_float() => Interval::point(ty.float(bits)),
        Order::Signed => Interval::integer(ty.signed(bits)),
        _ => Interval::natural(bits),
    }
}

#[cfg(test)]
mod tests;
