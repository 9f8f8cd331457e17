//! `increasing` and `decreasing` in one cell, which reaches to the first input of the next.
//!
//! Two inputs are in order by the structure of the code, exactly, or else by the slope of the unrounded function. Then
//! rounding may undo a little, which is added up over the range and must stay within the noise that the clause allows.

use domains::Interval;
use domains::round::{add_up, mul_up};
use exec::Executor;
use search::{Point, Session, Spent, Work};
use subject::{Monotonic, WatchedOutput};
use taylor::{EXACT, MAX_INPUTS};

use super::Piece;
use super::examine::{Doubt, Examiner, Finding, deciding_inputs, seams};
use super::trend::Pair;
use crate::walk::{Decision, End, Path, Term, Trace, Walk, Walker};
use crate::{Ran, Region, Span};

pub(super) struct Ordering<'a> {
    pub axis: usize,
    clause: &'a Monotonic,
    output: &'a WatchedOutput,
}

/// How far the result may go the wrong way in some part of the range.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Slack {
    /// Between two inputs of one cell.
    fall: f64,
    /// From one end to the other, summed over the cells that lose on the way.
    loss: f64,
    /// The result was seen to get this large.
    magnitude: f64,
}

/// The unrounded function may go the wrong way in a cell by this part of the noise.
const DRIFT_IN_NOISE: f64 = 1.0 / 256.0;
/// Inputs that differ by no more than this part of themselves are near each other.
const NEAR: f64 = 0.01;
const MOST_PATHS: usize = 24;
const WORK_PER_TERM: Work = 200;

impl<'a> Ordering<'a> {
    pub fn new(walker: &Walker<'a>, range: &Region, clause: usize) -> Result<Ordering<'a>, String> {
        let flat = walker.flat;
        let clause = flat.claims.monotonic.get(clause).ok_or("the contract has no such clause")?;
        let axis = flat.inputs.iter().position(|input| input.cell == Some(clause.cell)).filter(|&it| it < MAX_INPUTS);
        let (Some(axis), Some(output)) = (axis, flat.claims.outputs.first()) else {
            return Err(format!("`{}` speaks of numbers that cannot be followed", clause.clause()));
        };
        if has_gaps(&walker.admission(range), range, axis) {
            return Err(format!("`requires` may leave gaps in `{}`, across which no order is shown", clause.parameter));
        }
        Ok(Ordering { axis, clause, output })
    }

    pub fn bound(
        &self,
        examiner: &Examiner,
        session: &mut Session,
        region: &Region,
        walk: Walk,
    ) -> Result<Finding, Spent> {
        let reach = examiner.reach(region);
        // No input takes a failing path, since the checks are covered.
        let paths: Vec<&Path> =
            walk.paths.iter().filter(|it| !matches!(it.end, End::Rejected | End::Failed(_))).collect();
        let results: Option<Vec<Term>> = paths.iter().map(|path| self.result(path)).collect();
        let mut work = 0;
        let slack = results.as_ref().filter(|_| paths.len() <= MOST_PATHS).and_then(|results| {
            let sides = paths.iter().copied().zip(results.iter().copied());
            let mut pairs = sides.clone().flat_map(|first| sides.clone().map(move |second| [first, second]));
            pairs.try_fold(Slack::default(), |all, sides| {
                let mut pair = Pair::new(sides[0].0, sides[1].0, &reach, self.axis);
                let slack = self.of_pair(&mut pair, &walk, &reach, sides);
                work += WORK_PER_TERM * (1 + pair.size() as Work);
                Some(all.with(slack?, false))
            })
        });
        session.meter.charge(work);

        let ends = [reach[self.axis].low, reach[self.axis].high].map(|rank| {
            let mut bits = reach.centre();
            bits[self.axis] = reach[self.axis].bits(rank);
            bits
        });
        let mut values = [None; 2];
        for (value, bits) in values.iter_mut().zip(&ends) {
            *value = if examiner.runner.run(session, bits)? == Ran::Passed { self.last_result(session) } else { None };
        }
        if let Some(slack) = slack {
            let magnitude = values.iter().flatten().fold(0f64, |most, value| most.max(value.abs()));
            return Ok(Finding::Settled(Piece::Bounded(examiner.bounds(region, &walk)), Slack { magnitude, ..slack }));
        }
        let fall = values[0].zip(values[1]).map_or(0.0, |(first, last)| self.signed(first - last));
        if fall > 0.0
            && let Some(refuted) = self.judge(examiner, session, &ends)?
        {
            return Ok(refuted);
        }
        Ok(Finding::Open(Box::new(self.doubt(region, &reach, &paths, &walk))))
    }

    fn doubt(&self, region: &Region, reach: &Region, paths: &[&Path], walk: &Walk) -> Doubt {
        let (mut inputs, mut excess, axis) = (0, 0f64, self.axis);
        for &path in paths {
            let result = self.result(path);
            inputs |= deciding_inputs(path) | result.map_or(0, |term| path.trace.inputs(term));
            let model = result.and_then(|term| path.trace.reading(&walk.cell, term, self.span().order()));
            let slope = model.map_or(f64::NEG_INFINITY, |model| self.rising(walk.cell.slope(&model, axis)).lo);
            excess = excess.max(-slope * reach[axis].extent());
        }
        let mut suspects = paths.first().map(|path| path.narrowed(reach));
        // The step across a decision gets a cell of its own.
        if let Some(span) = suspects.as_mut().map(|suspects| &mut suspects.0[axis]) {
            if span.high == region[axis].high && span.high < reach[axis].high {
                span.high -= 1;
            } else if span.low > region[axis].high {
                span.low = region[axis].high;
            }
        }
        let reason = format!("has inputs that no bound puts in the order of `{}`", self.clause.clause());
        let inputs = inputs | Trace::mask(axis);
        let excess = if paths.len() > 1 { f64::INFINITY } else { excess };
        Doubt { excess, inputs, suspects, seams: paths.first().map_or(0, |path| seams(path)), ..Doubt::new(&reason) }
    }

    /// For an input on one path and a greater one on the other.
    fn of_pair(&self, pair: &mut Pair, walk: &Walk, reach: &Region, sides: [(&Path, Term); 2]) -> Option<Slack> {
        let (cell, order, span) = (&walk.cell, self.span().order(), reach[self.axis].reals());
        if reach[self.axis].count() == 1 || !pair.is_possible() {
            return Some(Slack::default());
        }
        let trend = pair.trend(sides.map(|(_, result)| result), order);
        if !(if self.clause.is_increasing { trend } else { trend.reversed() }).may_fall {
            return Some(Slack::default());
        }
        let [first, second] = sides.map(|(path, it)| path.trace.reading(cell, it, order).filter(|it| it.is_finite()));
        let (first, second) = (first?, second?);
        let values = cell.range(&first).hull(cell.range(&second));
        let (sizes, spread) = (values.abs(), add_up(values.hi, -values.lo));
        let noise = self.output.scalar.rounding_noise(sizes.lo);
        if spread <= noise * DRIFT_IN_NOISE {
            return Some(Slack { fall: spread, loss: spread, magnitude: 0.0 });
        }
        let slope = self.rising(cell.slope(&first, self.axis).hull(cell.slope(&second, self.axis))).lo;
        let (width, rounding) =
            (Interval::point(span.hi) - Interval::point(span.lo), add_up(first.error(), second.error()));
        // Between the two inputs, the unrounded guard comes within its rounding error of zero.
        let step = match pair.parting {
            None => 0.0,
            Some(decisions) => {
                let [guard, other] = [0, 1].map(|side| {
                    let decision = decisions[side];
                    sides[side].0.trace.gap(cell, decision.left, decision.right, decision.predicate.order)
                });
                let Decision { predicate, left, right, .. } = *decisions[0];
                let is_smooth = [left, right].iter().all(|&term| sides[0].0.trace.blur(term).is_none());
                let is_crossed = predicate.less != predicate.greater && is_smooth;
                let guard = guard.filter(|guard| is_crossed && cell.slope(guard, self.axis).is_bounded())?;
                let band = Interval::symmetric(guard.error().max(other?.error()));
                let difference =
                    band.is_bounded().then(|| cell.where_within(&cell.sub(&second, &first, EXACT), &guard, band))?;
                (-self.rising(difference).lo).max(0.0)
            }
        };
        if !slope.is_finite() || !rounding.is_finite() || !width.is_bounded() {
            return None;
        }
        let drift = add_up(mul_up((-slope).max(0.0), width.hi), step);
        let least_gain = |distance: f64| if slope > 0.0 { -mul_up(-slope, distance) } else { 0.0 };
        let slack = |distance: f64| add_up(add_up(drift, rounding), -least_gain(distance)).max(0.0);
        let (fall, loss) = (slack(least_step(&reach[self.axis])), slack(width.lo));

        let is_narrow = reach.iter().map(Span::reals).all(|side| side.hi - side.lo <= NEAR * side.abs().lo);
        let tolerated = if is_narrow { rounding.max(noise * DRIFT_IN_NOISE) } else { noise * DRIFT_IN_NOISE };
        // A bound on rounding may be coarse for no better reason than that the cell is wide.
        let is_tight = is_narrow || fall <= self.output.scalar.rounding_noise(sizes.hi) / 4.0;
        let is_small = drift <= tolerated && is_tight && self.output.scalar.is_float();
        (fall == 0.0 || is_small).then_some(Slack { fall, loss, magnitude: 0.0 })
    }

    /// None if some run settles nothing.
    pub fn exhaust(
        &self,
        examiner: &Examiner,
        session: &mut Session,
        region: &Region,
    ) -> Result<Option<Finding>, Spent> {
        let (reach, span) = (examiner.reach(region), self.span());
        let start = reach[self.axis].bits(reach[self.axis].low);
        let (mut slack, mut worst) = (Slack::default(), None);
        // The best result so far on the line: its rank, turned so that it should rise, its value, and its input.
        let mut best: Option<(i128, f64, Vec<u64>)> = None;
        let is_whole = examiner.runner.run_all(session, &reach, self.axis, |session, bits, ran| {
            if bits[self.axis] == start {
                best = None;
            }
            let Some(word) = self.output.word.filter(|_| ran == Ran::Passed) else { return ran == Ran::Rejected };
            let result = session.last().words()[word];
            let (rank, value) = (span.rank(result), span.scalar.number(result));
            let rank = if self.clause.is_increasing { rank } else { -rank };
            slack.magnitude = slack.magnitude.max(if value.is_finite() { value.abs() } else { 0.0 });
            match &mut best {
                Some((most, peak, input)) if rank < *most => {
                    let fall = if span.scalar.is_float() { (*peak - value).abs() } else { (*most - rank) as f64 };
                    if fall > slack.fall {
                        (slack.fall, slack.loss, worst) = (fall, fall, Some([input.clone(), bits.to_vec()]));
                    }
                }
                Some((most, peak, input)) => {
                    (*most, *peak) = (rank, value);
                    input.copy_from_slice(bits);
                }
                None => best = Some((rank, value, bits.to_vec())),
            }
            !value.is_nan()
        })?;
        let refuted = worst.map(|ends| self.judge(examiner, session, &ends)).transpose()?.flatten();
        Ok(refuted.or(is_whole.then_some(Finding::Settled(Piece::Exhausted, slack))))
    }

    fn judge(
        &self,
        examiner: &Examiner,
        session: &mut Session,
        ends: &[Vec<u64>; 2],
    ) -> Result<Option<Finding>, Spent> {
        let points: Option<Vec<Point>> = ends.iter().map(|bits| examiner.runner.point(bits)).collect();
        let reversals = points.map_or(Vec::new(), |points| {
            let as_they_are = boundary::judge_order(session, &points[0], &points[1]);
            if as_they_are.is_empty() {
                boundary::reversals_around(session, &points[0], &points[1])
            } else {
                as_they_are
            }
        });
        if reversals.is_empty() {
            // A judge that ran out of budget has not acquitted.
            return session.meter.start_run().map(|()| None);
        }
        Ok(Some(Finding::Refuted(reversals)))
    }

    pub fn check_total(&self, slack: Slack) -> Result<(), String> {
        let most = add_up(2.0 * slack.fall, slack.loss);
        if most <= self.output.scalar.rounding_noise(slack.magnitude) {
            return Ok(());
        }
        Err(format!("rounding may move its result against `{}` by as much as {most:.1e}", self.clause.clause()))
    }

    fn result(&self, path: &Path) -> Option<Term> {
        path.watched(self.output.watch).filter(|&term| path.end == End::Returned && !path.trace.set(term).may_be_nan())
    }

    /// Of the last run, if it returned a finite one.
    fn last_result(&self, session: &Session) -> Option<f64> {
        Some(self.output.scalar.number(*session.last().words().get(self.output.word?)?)).filter(|it| it.is_finite())
    }

    fn span(&self) -> Span {
        Span::whole(self.output.scalar)
    }

    fn signed(&self, change: f64) -> f64 {
        if self.clause.is_increasing { change } else { -change }
    }

    fn rising(&self, changes: Interval) -> Interval {
        if self.clause.is_increasing { changes } else { -changes }
    }
}

impl Slack {
    /// Of two parts, which lie one after the other or side by side.
    pub fn with(self, other: Slack, is_along: bool) -> Slack {
        let loss = if is_along { add_up(self.loss, other.loss) } else { self.loss.max(other.loss) };
        Slack { fall: self.fall.max(other.fall), loss, magnitude: self.magnitude.max(other.magnitude) }
    }
}

/// Whether a rejected input may lie between two admitted ones.
fn has_gaps(admission: &Walk, range: &Region, axis: usize) -> bool {
    let (rejected, admitted): (Vec<&Path>, Vec<&Path>) = admission.paths.iter().partition(|it| it.end == End::Rejected);
    let may_follow = |first: &Path, second: &Path| Pair::new(first, second, range, axis).is_possible();
    let is_between =
        |gap: &&Path| admitted.iter().any(|it| may_follow(it, gap)) && admitted.iter().any(|it| may_follow(gap, it));
    !admission.is_complete || rejected.iter().any(is_between)
}

/// The least distance between two of a span's values.
fn least_step(span: &Span) -> f64 {
    if !span.scalar.is_float() {
        return 1.0;
    }
    let nearest_zero = 0.clamp(span.low, span.high - 1);
    if span.low < 0 && span.high >= 0 { 0.0 } else { span.value(nearest_zero + 1) - span.value(nearest_zero) }
}
