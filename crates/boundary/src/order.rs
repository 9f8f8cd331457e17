//! Judges whether two results are in the order that `increasing` or `decreasing` asks for.

mod hunt;
mod noise;

use exec::{Executor, Outcome};
use ir::FaultKind;
use search::{Point, STEP_LIMIT, Session, Spent};
use subject::{Leaf, Monotonic, Scalar, Shape, Subject};

pub use self::hunt::find_reversals;
use crate::gap::coarser;
use crate::judge::{ROUNDING_CONTRAST, window};
use crate::shores::Shore;

/// Two inputs that differ in one parameter, whose results go the wrong way by more than rounding explains.
#[derive(Clone, Debug)]
pub struct Reversal {
    pub clause: Monotonic,
    /// The lower input, then the higher.
    pub inputs: [Point; 2],
    pub words: [Vec<u64>; 2],
    pub output: Leaf,
    pub size: f64,
    /// The size, as a share of the result's largest magnitude nearby.
    pub relative_size: f64,
}

/// Whether some clause compares these two inputs.
pub fn are_ordered(subject: &Subject, a: &Point, b: &Point) -> bool {
    Order::between(subject, a, b).next().is_some()
}

/// The clauses that two inputs break. They may be any distance apart, and in either order.
pub fn judge_order(session: &mut Session, a: &Point, b: &Point) -> Vec<Reversal> {
    let orders = Order::between(session.subject, a, b);
    let judge = |order: Order| {
        for point in [a, b] {
            if session.run_for(point, STEP_LIMIT).ok()? == Outcome::Returned {
                session.raise_step_limit(4 * session.last().steps());
            }
        }
        order.judge(session, [a.clone(), b.clone()]).ok()?
    };
    orders.filter_map(judge).collect()
}

/// As [`judge_order`], but it may move the inputs apart, since rounding decides which side of a step a close one is on.
pub fn reversals_around(session: &mut Session, a: &Point, b: &Point) -> Vec<Reversal> {
    let orders = Order::between(session.subject, a, b);
    orders.filter_map(|order| order.judge_around(session, [a.clone(), b.clone()]).ok()?).collect()
}

/// One clause, and the result that it speaks of.
struct Order<'a> {
    subject: &'a Subject,
    clause: &'a Monotonic,
    output: Leaf,
}

impl<'a> Order<'a> {
    fn all(subject: &'a Subject) -> impl Iterator<Item = Order<'a>> {
        let is_silenced = subject.allowed.contains(&FaultKind::Contract);
        subject.monotonic.iter().filter(move |_| !is_silenced).filter_map(move |clause| {
            let (index, scalar) = match *subject.result.as_ref()? {
                Shape::Leaf(index, scalar) => (index, scalar),
                Shape::Char(index) | Shape::Symbol { index, .. } => (index, Scalar::Int { bits: 64, signed: false }),
                _ => return None,
            };
            Some(Order { subject, clause, output: Leaf { name: "result".into(), index, scalar } })
        })
    }

    fn between(subject: &'a Subject, a: &Point, b: &Point) -> impl Iterator<Item = Order<'a>> {
        Order::all(subject).filter(|order| (0..a.len()).filter(|&cell| a[cell] != b[cell]).eq([order.cell(a)]))
    }

    /// The parameter's cell. In a sequence it is the last call's.
    fn cell(&self, point: &[u64]) -> usize {
        let in_last_call = |calls: &subject::Calls| {
            let position = calls.cells.first()?.iter().position(|&cell| cell == self.clause.cell)?;
            Some(calls.cells.get((point[calls.count_cell] as usize).checked_sub(1)?)?[position])
        };
        self.subject.calls.as_ref().and_then(in_last_call).unwrap_or(self.clause.cell)
    }

    /// How far the result goes the wrong way from one value's bits to another's. NaN is in no order.
    fn fall(&self, from: u64, to: u64) -> f64 {
        let scalar = self.output.scalar;
        let fall = match scalar.is_float() {
            true => (scalar.number(from) - scalar.number(to)).clamp(f64::MIN, f64::MAX),
            false => (scalar.integer(from) - scalar.integer(to)) as f64,
        };
        if self.clause.is_increasing { fall } else { -fall }
    }

    /// An infinite result has none.
    fn magnitude(&self, bits: u64) -> f64 {
        Some(self.output.scalar.number(bits).abs()).filter(|it| it.is_finite()).unwrap_or(0.0)
    }

    fn least_fall(&self, magnitude: f64) -> f64 {
        coarser(self.output.scalar, self.subject.cells[self.clause.cell].scalar).rounding_noise(magnitude)
    }

    /// The fall, if it is too large to be the rounding of these two results themselves.
    fn suspect_fall(&self, from: u64, to: u64) -> Option<f64> {
        Some(self.fall(from, to)).filter(|&fall| fall > self.least_fall(self.magnitude(from).max(self.magnitude(to))))
    }

    /// The bits of the result, if the run returns.
    fn result(&self, session: &mut Session, point: &[u64]) -> Result<Option<u64>, Spent> {
        Ok((session.run(point)? == Outcome::Returned).then(|| session.last().words()[self.output.index]))
    }

    fn judge(&self, session: &mut Session, mut points: [Point; 2]) -> Result<Option<Reversal>, Spent> {
        let (space, cell) = (session.space(), self.cell(&points[0]));
        points.sort_by_key(|point| space.ordinal(point, cell));
        // The two zeros are equal.
        if space.ordinal(&points[0], cell) == space.ordinal(&points[1], cell) {
            return Ok(None);
        }
        let Some(shores) = Shore::pair(session, points)? else { return Ok(None) };
        let [from, to] = shores.each_ref().map(|shore| shore.words[self.output.index]);
        let Some(size) = self.suspect_fall(from, to) else { return Ok(None) };
        let mut magnitude = self.magnitude(from).max(self.magnitude(to));
        let domain = &space.domains[cell];
        if self.output.scalar.is_float() && domain.scalar.is_float() {
            for (shore, outward) in shores.iter().zip([-1.0, 1.0]) {
                let (here, mut point) = (space.ordinal(&shore.point, cell), shore.point.clone());
                space.set(&mut point, cell, domain.moved(here, outward * window(domain, here)));
                magnitude = magnitude.max(self.result(session, &point)?.map_or(0.0, |bits| self.magnitude(bits)));
            }
        }
        if size <= self.least_fall(magnitude) {
            return Ok(None);
        }
        let mut rounding = 0.0;
        for shore in &shores {
            rounding += noise::measure(session, shore, &self.output)?;
            if size <= ROUNDING_CONTRAST * rounding {
                return Ok(None);
            }
        }
        let [lower, higher] = shores;
        Ok(Some(Reversal {
            clause: self.clause.clone(),
            inputs: [lower.point, higher.point],
            words: [lower.words, higher.words],
            output: self.output.clone(),
            size,
            relative_size: (size / magnitude).min(f64::MAX),
        }))
    }

    fn judge_around(&self, session: &mut Session, points: [Point; 2]) -> Result<Option<Reversal>, Spent> {
        let (space, cell) = (session.space(), self.cell(&points[0]));
        let mut ends = points.each_ref().map(|point| space.ordinal(point, cell));
        ends.sort_unstable();
        for steps in [0, 1 << 4, 1 << 10, 1 << 20, 1 << 30] {
            let mut moved = points.clone();
            for (point, ordinal) in moved.iter_mut().zip([ends[0] - steps, ends[1] + steps]) {
                space.set(point, cell, space.domains[cell].clamp(ordinal));
            }
            if let Some(reversal) = self.judge(session, moved)? {
                return Ok(Some(reversal));
            }
        }
        Ok(None)
    }
}
