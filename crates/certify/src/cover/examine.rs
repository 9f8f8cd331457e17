//! Settles one cell, or says where to split it.

use boundary::Reversal;
use domains::Interval;
use exec::Executor;
use ir::{Order, Phase};
use search::{Session, Spent, Work};
use subject::{Subject, Universal};
use taylor::{MAX_INPUTS, Model};

use super::monotone::{Ordering, Slack};
use super::{Bounds, Claim, Piece};
use crate::walk::{Decision, End, Path, Trace, Walk, Walker};
use crate::{Ran, Region, Runner, Span};

pub(super) struct Examiner<'a> {
    pub walker: Walker<'a>,
    pub runner: Runner,
    pub range: Region,
    /// None for [`Claim::Checks`].
    pub ordering: Option<Ordering<'a>>,
}

pub(super) enum Finding {
    Settled(Piece, Slack),
    /// The failure of a single run is with the session.
    Refuted(Vec<Reversal>),
    Open(Box<Doubt>),
}

/// Why a cell is not settled.
pub(super) struct Doubt {
    /// How far beyond its limit the bound reaches.
    pub excess: f64,
    /// Splitting any other input cannot help.
    pub inputs: u64,
    /// What has to be bounded more tightly, in the cell that it belongs to.
    pub model: Option<(taylor::Cell, Model)>,
    /// The part of the cell that the doubt is about.
    pub suspects: Option<Region>,
    /// The inputs for which the code decides something at the very edge of `suspects`.
    pub seams: u64,
    /// How many runs cost as much as the bound did.
    pub cost_in_runs: f64,
    /// It reads on from "it".
    pub reason: String,
}

/// What a run costs besides its steps.
const WORK_PER_RUN: Work = 16;
const LEAST_PART: f64 = 0.125;

impl<'a> Examiner<'a> {
    pub fn new(flat: &'a Universal, subject: &Subject, range: &Region, claim: Claim) -> Result<Examiner<'a>, String> {
        let mut walker = Walker::new(flat);
        let ordering = match claim {
            Claim::Checks => None,
            Claim::Monotone(clause) => Some(Ordering::new(&walker, range, clause)?),
        };
        (walker.with_slopes, walker.skips_verdict) = (ordering.is_some(), ordering.is_some());
        Ok(Examiner { walker, runner: Runner::new(flat, subject, range), range: range.clone(), ordering })
    }

    /// Tests a point, and bounds the rest.
    pub fn bound(&self, session: &mut Session, region: &Region) -> Result<Finding, Spent> {
        if self.runner.run(session, &region.centre())? == Ran::Failed {
            return Ok(Finding::Refuted(Vec::new()));
        }
        let run_work = WORK_PER_RUN + session.last().steps();
        let reach = self.reach(region);
        let walk = self.walk(session, &reach);
        let cost_in_runs = walk.work as f64 / run_work as f64;
        let mut finding = if !walk.is_complete {
            let is_endless = walk.paths.iter().any(|path| path.end == End::OutOfSteps);
            let reason = if is_endless { "has a loop that may be too long to follow" } else { "has too many paths" };
            let inputs = walk.paths.iter().fold(0, |all, path| all | deciding_inputs(path));
            Finding::Open(Box::new(Doubt { inputs, ..Doubt::new(reason) }))
        } else if walk.paths.iter().all(|path| path.end == End::Rejected) {
            Finding::Settled(Piece::Rejected, Slack::default())
        } else if let Some(ordering) = &self.ordering {
            ordering.bound(self, session, region, walk)?
        } else {
            self.bound_checks(session, region, walk)?
        };
        if let Finding::Open(doubt) = &mut finding {
            doubt.cost_in_runs = cost_in_runs;
        }
        Ok(finding)
    }

    pub fn exhaust(&self, session: &mut Session, region: &Region) -> Result<Finding, Spent> {
        let unsettled = || Finding::Open(Box::new(Doubt { inputs: 0, ..Doubt::new("has runs that settle nothing") }));
        if !self.runner.is_exact {
            return Ok(unsettled());
        }
        if let Some(ordering) = &self.ordering {
            return Ok(ordering.exhaust(self, session, region)?.unwrap_or_else(unsettled));
        }
        let mut last = Ran::Passed;
        self.runner.run_all(session, region, 0, |_, _, ran| {
            last = ran;
            matches!(ran, Ran::Passed | Ran::Rejected)
        })?;
        Ok(match last {
            Ran::Passed | Ran::Rejected => Finding::Settled(Piece::Exhausted, Slack::default()),
            Ran::Failed => Finding::Refuted(Vec::new()),
            Ran::Unsettled => unsettled(),
        })
    }

    /// Sees that what each cell concedes to rounding does not add up to too much.
    pub fn check_total(&self, tree: &[Piece], leaves: &[Slack]) -> Result<(), String> {
        self.ordering.as_ref().map_or(Ok(()), |it| it.check_total(super::total_slack(tree, leaves, it.axis)))
    }

    /// What a cell answers for. In an order, that includes the step to the next cell.
    pub fn reach(&self, region: &Region) -> Region {
        let mut reach = region.clone();
        if let Some(Ordering { axis, .. }) = self.ordering {
            reach.0[axis].high = self.range[axis].high.min(region[axis].high + 1);
        }
        reach
    }

    pub fn walk(&self, session: &mut Session, region: &Region) -> Walk {
        let walk = self.walker.walk(region);
        session.meter.charge(walk.work);
        walk
    }

    fn bound_checks(&self, session: &mut Session, region: &Region, walk: Walk) -> Result<Finding, Spent> {
        let doubtful = walk.paths.iter().filter(|path| matches!(path.end, End::Failed(_) | End::Unsupported(_)));
        let Some(worst) = doubtful.clone().max_by(|a, b| excess(a).total_cmp(&excess(b))) else {
            session.meter.charge(walk.work);
            return Ok(Finding::Settled(Piece::Bounded(self.bounds(region, &walk)), Slack::default()));
        };
        let suspects = worst.narrowed(region);
        let corner = |end: fn(&Span) -> i128| suspects.iter().map(|span| span.bits(end(span))).collect();
        let mut points: Vec<Vec<u64>> = vec![corner(Span::uneven), corner(|span| span.low), corner(|span| span.high)];
        points.dedup();
        for point in points.iter().filter(|&point| *point != region.centre()) {
            if self.runner.run(session, point)? == Ran::Failed {
                return Ok(Finding::Refuted(Vec::new()));
            }
        }
        let model =
            critical(worst).and_then(|it| worst.trace.gaps(&walk.cell, it.left, it.right, it.predicate.order).pop());
        let doubt = Doubt {
            excess: excess(worst),
            inputs: doubtful.fold(0, |all, path| all | deciding_inputs(path)),
            seams: seams(worst),
            suspects: Some(suspects),
            ..Doubt::new(&self.reason(&worst.end))
        };
        Ok(Finding::Open(Box::new(Doubt { model: model.map(|model| (walk.cell, model)), ..doubt })))
    }

    fn reason(&self, end: &End) -> String {
        let flat = self.walker.flat;
        match *end {
            End::Failed(fault) => {
                let site = flat.checks.iter().find(|site| site.fault == fault);
                let position = site.and_then(|site| flat.program.sources.position(site.at));
                let place = position.map_or(String::new(), |position| format!(" at line {}", position.line));
                format!("has a check{place} that no bound settles ({})", flat.program.faults[fault].message)
            }
            End::Unsupported(ref reason) => reason.clone(),
            _ => "may not return".into(),
        }
    }

    /// What to record of a cell that is settled.
    pub fn bounds(&self, region: &Region, walk: &Walk) -> Bounds {
        let reach = self.reach(region);
        let sides: Vec<Interval> = walk.cell.sides().to_vec();
        let sloped = taylor::Cell::new(&sides, walk.cell.order(), true);
        let output = self.walker.flat.claims.outputs.first();
        let (mut result, mut slopes, mut rounding) = (None::<Interval>, vec![0f64; region.len()], 0f64);
        let returned = walk.paths.iter().filter(|path| path.end == End::Returned);
        for path in returned.clone() {
            let known = output.and_then(|output| {
                let (term, order) = (path.watched(output.watch)?, Span::whole(output.scalar).order());
                let model = path.trace.reading(&walk.cell, term, order)?;
                let steepness = if self.walker.with_slopes {
                    slopes_of(&walk.cell, &model, region.len())
                } else {
                    let extended = path.trace.extended_to(&sloped, &reach, term).reading(&sloped, term, order)?;
                    slopes_of(&sloped, &extended, region.len())
                };
                Some((walk.cell.range(&model), model.error(), steepness))
            });
            let (values, error, steepness) =
                known.unwrap_or((Interval::ALL, f64::INFINITY, vec![f64::INFINITY; region.len()]));
            result = Some(result.map_or(values, |all| all.hull(values)));
            rounding = rounding.max(error);
            slopes.iter_mut().zip(steepness).for_each(|(all, slope)| *all = all.max(slope));
        }
        let finite = |bound: f64| bound.is_finite().then_some(bound);
        Bounds {
            point: region.centre(),
            result: result.filter(|result| result.is_bounded()).map(|result| [result.lo, result.hi]),
            slopes: slopes.into_iter().map(finite).collect(),
            rounding: finite(rounding),
            margin: returned.filter_map(|path| path.margin).reduce(f64::min).and_then(finite),
        }
    }
}

impl Doubt {
    pub fn new(reason: &str) -> Doubt {
        let (excess, inputs, reason) = (f64::INFINITY, u64::MAX, reason.to_owned());
        Doubt { excess, inputs, model: None, suspects: None, seams: 0, cost_in_runs: 0.0, reason }
    }

    /// An input to split and the last rank of the lower part, given how often each was halved. It tells whether the
    /// split halves that input.
    pub fn split(&self, region: &Region, halvings: &[u16], may_trim: bool) -> Option<(usize, i128, bool)> {
        let can_split = |input: usize| self.inputs & Trace::mask(input) != 0 && region[input].count() > 1;
        let inputs = (0..region.len()).filter(|&input| can_split(input));
        if may_trim
            && let Some((input, last)) = inputs.clone().find_map(|input| Some((input, self.edge(region, input)?)))
        {
            return Some((input, last, false));
        }
        let widest = inputs.min_by_key(|&input| halvings[input])?;
        let share = |input: usize| 0.5f64.powi(i32::from(halvings[input].saturating_sub(halvings[widest])));
        let shares: Vec<f64> =
            (0..region.len().min(MAX_INPUTS)).map(|it| if can_split(it) { share(it) } else { 0.0 }).collect();
        let best = self.model.as_ref().and_then(|(cell, model)| cell.split(model, &shares)).filter(|&it| can_split(it));
        // A model may not show what holds its bound back, so no input is neglected for long.
        let is_fair = |best: &usize| u32::from(halvings[*best]) < 8 * u32::from(halvings[widest]) + 12;
        let input = best.filter(is_fair).unwrap_or(widest);
        Some((input, region[input].cut(), true))
    }

    /// Where the suspects end, if much lies beyond or a decision is made there.
    fn edge(&self, region: &Region, input: usize) -> Option<i128> {
        let (span, suspects) = (&region[input], &self.suspects.as_ref()?[input]);
        let last = if suspects.low > span.low { suspects.low - 1 } else { suspects.high };
        let is_edge = suspects.low > span.low || suspects.high < span.high;
        if self.seams & Trace::mask(input) != 0 {
            return is_edge.then(|| last.clamp(span.low, span.high - 1));
        }
        // A sliver is no easier to bound while it is wide in other inputs.
        let (Interval { lo, hi }, room) = (span.reals(), if region.len() > 1 { LEAST_PART } else { 0.0 });
        let [least, most] = [room, 1.0 - room].map(|part| span.nearest(lo * (1.0 - part) + hi * part));
        let is_worth_it = is_edge && suspects.share_of(span) < 1.0 - 2.0 * LEAST_PART;
        is_worth_it.then(|| last.max(least).min(most).clamp(span.low, span.high - 1))
    }
}

/// The inputs on which it depends whether a path is taken.
pub(super) fn deciding_inputs(path: &Path) -> u64 {
    path.decisions.iter().fold(0, |all, it| all | path.trace.inputs(it.left) | path.trace.inputs(it.right))
}

/// The inputs that alone make some decision of the code.
pub(super) fn seams(path: &Path) -> u64 {
    let own = path.decisions.iter().filter(|decision| decision.phase != Phase::Verdict);
    let inputs = own.map(|decision| path.trace.inputs(decision.left) | path.trace.inputs(decision.right));
    inputs.filter(|inputs| inputs.is_power_of_two()).fold(0, |all, input| all | input)
}

/// The decision by which a path most likely came to fail: its last inequality.
fn critical(path: &Path) -> Option<&Decision> {
    let is_inequality =
        |it: &&Decision| it.predicate.less != it.predicate.greater || it.predicate.order != Order::Float;
    path.decisions.iter().rfind(is_inequality).or(path.decisions.last())
}

fn excess(path: &Path) -> f64 {
    critical(path).map_or(f64::INFINITY, |decision| decision.reach.max(0.0))
}

fn slopes_of(cell: &taylor::Cell, model: &Model, inputs: usize) -> Vec<f64> {
    (0..inputs)
        .map(|input| if input < MAX_INPUTS { cell.slope(model, input).magnitude() } else { f64::INFINITY })
        .collect()
}
