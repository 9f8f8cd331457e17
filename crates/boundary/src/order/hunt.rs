//! Looks for reversals on lines along the parameter: among samples, at path boundaries, and where the slope is least.

use std::collections::BTreeMap;

use exec::Executor;
use rand::Rng as _;
use rand::seq::{IndexedRandom, SliceRandom};
use search::{Domain, Ordinal, Point, Reading, Seed, Session, Spent, Work, descend, shrink};

use super::{Order, Reversal};
use crate::ordinary::is_ordinary;

const CLAUSE_WORK: Work = 12_000_000;
const DESCENT_WORK: Work = 30_000;
const SAMPLES_ON_THE_ONLY_LINE: usize = 4096;
const SAMPLES_PER_LINE: usize = 24;
/// A line with fewer values than this for each sample is run from end to end.
const SWEPT_PER_SAMPLE: Ordinal = 64;
const MOST_JUDGED: usize = 4;

/// One reversal for each clause that it can break, from inputs that `search::explore` gave, within `share` of the budget.
pub fn find_reversals(session: &mut Session, seeds: &[Seed], share: f64) -> Vec<Reversal> {
    let subject = session.subject;
    if subject.monotonic.is_empty() {
        return Vec::new();
    }
    session.meter.allow(0.9 * share);
    let mut hunts: Vec<Hunt> = Order::all(subject).map(|order| Hunt { order, seeds, lines: 0, work: 0 }).collect();
    let mut found = Vec::new();
    // The clauses take turns, so that a short budget reaches each.
    while let Some(next) = (0..hunts.len()).min_by_key(|&index| hunts[index].work) {
        match hunts[next].step(session) {
            Ok(Some(reversal)) => found.push((hunts.remove(next).order, reversal)),
            Ok(None) if hunts[next].work >= CLAUSE_WORK => drop(hunts.remove(next)),
            Ok(None) => {}
            Err(Spent) => break,
        }
    }
    session.meter.allow(share);
    for (order, reversal) in &mut found {
        let _ = simplify(session, order, reversal);
    }
    found.into_iter().map(|(_, reversal)| reversal).collect()
}

struct Hunt<'a> {
    order: Order<'a>,
    seeds: &'a [Seed],
    lines: usize,
    work: Work,
}

impl Hunt<'_> {
    /// Examines one more line: through each seed in turn, and between those through random inputs.
    fn step(&mut self, session: &mut Session) -> Result<Option<Reversal>, Spent> {
        let (space, before) = (session.space(), session.meter.work());
        let in_turn = self.seeds.get(self.lines / 2).filter(|_| self.lines.is_multiple_of(2));
        let Some(seed) = in_turn.or_else(|| self.seeds.choose(&mut session.rng)) else {
            self.work = CLAUSE_WORK;
            return Ok(None);
        };
        let mut base = seed.point.clone();
        if in_turn.is_none() {
            space.sample(&mut session.rng, &mut base);
            if session.rng.random_bool(0.25) || self.order.result(session, &base)?.is_none() {
                base.clone_from(&seed.point);
                space.mutate(&mut session.rng, &mut base, &seed.cells);
            }
            base = self.flatten(session, base, &seed.cells)?;
        }
        let cell = self.order.cell(&base);
        let is_only = space.domains.iter().enumerate().all(|(other, domain)| other == cell || domain.is_fixed());
        let mut known = vec![space.ordinal(&base, cell)];
        known.extend(self.seeds.iter().filter(|_| is_only).map(|seed| space.ordinal(&seed.point, cell)));
        let mut line = Line { order: &self.order, domain: &space.domains[cell], base, cell, samples: BTreeMap::new() };
        let count = if is_only { SAMPLES_PER_LINE << self.lines.min(8) } else { SAMPLES_PER_LINE };
        let count = count.min(SAMPLES_ON_THE_ONLY_LINE);
        let reversal = line.examine(session, known, count)?;
        self.lines += 1;
        self.work = match is_only && line.is_swept(count) {
            true => CLAUSE_WORK,
            false => self.work + 1 + session.meter.work() - before,
        };
        Ok(reversal)
    }

    /// Moves every input towards where the slope is least.
    fn flatten(&self, session: &mut Session, start: Point, cells: &[usize]) -> Result<Point, Spent> {
        let (order, space) = (&self.order, session.space());
        let share = 0.1f64.powi(session.rng.random_range(2..6));
        let mut slope = |session: &mut Session, point: &mut Point, _: &[usize]| {
            let (cell, mut other) = (order.cell(point), point.clone());
            let (domain, here) = (&space.domains[cell], space.ordinal(point, cell));
            let next =
                domain.clamp(domain.moved(here, share * domain.value(here).abs().max(domain.unit())).max(here + 1));
            space.set(&mut other, cell, next);
            let Some((from, to)) = order.result(session, point)?.zip(order.result(session, &other)?) else {
                return Ok(Reading::NONE);
            };
            let slope = -order.fall(from, to) / domain.difference(here, next);
            Ok(match order.suspect_fall(from, to) {
                Some(_) => Reading { distance: 0.0, margin: slope },
                None if slope.is_finite() => Reading { distance: slope.max(f64::MIN_POSITIVE), margin: f64::NAN },
                None => Reading::NONE,
            })
        };
        Ok(descend(session, start, cells, DESCENT_WORK, &mut slope)?.0)
    }
}

struct Line<'a> {
    order: &'a Order<'a>,
    domain: &'a Domain,
    base: Point,
    cell: usize,
    samples: BTreeMap<Ordinal, Option<Sample>>,
}

/// A run that returned.
#[derive(Clone, Copy)]
struct Sample {
    result: u64,
    path: u64,
}

impl Line<'_> {
    fn is_swept(&self, count: usize) -> bool {
        !self.domain.scalar.is_float() && self.domain.high - self.domain.low < SWEPT_PER_SAMPLE * count as Ordinal
    }

    fn examine(&mut self, session: &mut Session, known: Vec<Ordinal>, count: usize) -> Result<Option<Reversal>, Spent> {
        let (space, low, high) = (session.space(), self.domain.low, self.domain.high);
        if self.is_swept(count) {
            (low..=high).try_for_each(|ordinal| self.sample(session, ordinal).map(drop))?;
            return self.judge(session);
        }
        let mut ordinals = vec![low, high];
        for here in known {
            let near = self.domain.value(here).abs().max(self.domain.unit());
            ordinals.extend([here, here - 1, here + 1]);
            ordinals.extend((2..6).map(|digits| self.domain.moved(here, near * 0.1f64.powi(digits))));
        }
        for stratum in 0..count / 2 {
            let fraction = (stratum as f64 + session.rng.random::<f64>()) / (count / 2) as f64;
            ordinals.extend([self.domain.between(low, high, fraction), space.draw(self.cell, &mut session.rng)]);
        }
        ordinals.into_iter().try_for_each(|ordinal| self.sample(session, self.domain.clamp(ordinal)).map(drop))?;
        if let Some(reversal) = self.judge(session)? {
            return Ok(Some(reversal));
        }
        let (valleys, boundaries) = (self.valleys(), self.boundaries());
        for (mut intervals, is_valley) in [(valleys, true), (boundaries, false)] {
            intervals.shuffle(&mut session.rng);
            for ends in intervals.into_iter().take(count / 8) {
                if is_valley { self.follow_least_slope(session, ends) } else { self.bisect(session, ends) }?;
            }
        }
        self.judge(session)
    }

    fn point(&self, ordinal: Ordinal) -> Point {
        let mut point = self.base.clone();
        point[self.cell] = self.domain.bits(ordinal);
        point
    }

    fn sample(&mut self, session: &mut Session, ordinal: Ordinal) -> Result<Option<Sample>, Spent> {
        if let Some(&known) = self.samples.get(&ordinal) {
            return Ok(known);
        }
        let result = self.order.result(session, &self.point(ordinal))?;
        let result = result.filter(|&bits| !self.order.output.scalar.number(bits).is_nan());
        let sample = result.map(|result| Sample { result, path: session.last().path() });
        session.meter.charge(64);
        self.samples.insert(ordinal, sample);
        Ok(sample)
    }

    fn intervals(&self) -> impl Iterator<Item = [Ordinal; 2]> {
        self.samples.keys().zip(self.samples.keys().skip(1)).map(|(&from, &to)| [from, to])
    }

    /// In the direction that is asked for. It is infinite where an end has no result.
    fn slope(&self, [from, to]: [Ordinal; 2]) -> f64 {
        let fall = self.samples[&from].zip(self.samples[&to]).map(|(a, b)| self.order.fall(a.result, b.result));
        fall.map(|fall| -fall / self.domain.difference(from, to)).filter(|it| !it.is_nan()).unwrap_or(f64::INFINITY)
    }

    /// The surroundings of each interval that is clearly flatter than both its neighbours.
    fn valleys(&self) -> Vec<[Ordinal; 2]> {
        let slopes: Vec<_> = self.intervals().map(|ends| (ends, self.slope(ends))).collect();
        let is_valley = |three: &&[([Ordinal; 2], f64)]| {
            three[1].1 <= three[0].1.min(three[2].1) && three[1].1 < (1.0 - 1e-6) * three[0].1.max(three[2].1)
        };
        slopes.windows(3).filter(is_valley).map(|three| [three[0].0[0], three[2].0[1]]).collect()
    }

    fn boundaries(&self) -> Vec<[Ordinal; 2]> {
        let path = |ordinal| self.samples[&ordinal].map(|sample| sample.path);
        self.intervals().filter(|&[from, to]| path(from) != path(to)).collect()
    }

    /// Keeps the flattest of eight parts and its neighbours, until the result no longer rises there.
    fn follow_least_slope(&mut self, session: &mut Session, mut ends: [Ordinal; 2]) -> Result<(), Spent> {
        loop {
            let mut cuts: Vec<Ordinal> =
                (0..=8).map(|k| self.domain.between(ends[0], ends[1], f64::from(k) / 8.0)).collect();
            cuts.sort_unstable();
            cuts.dedup();
            cuts.iter().try_for_each(|&cut| self.sample(session, cut).map(drop))?;
            let slopes = cuts.windows(2).map(|pair| self.slope([pair[0], pair[1]])).enumerate();
            match slopes.min_by(|a, b| a.1.total_cmp(&b.1)) {
                Some((least, slope)) if slope > 0.0 && slope.is_finite() && cuts.len() > 4 => {
                    ends = [cuts[least.saturating_sub(1)], cuts[(least + 2).min(cuts.len() - 1)]];
                }
                _ => return Ok(()),
            }
        }
    }

    /// Samples ever closer to a place where the path changes, from both sides.
    fn bisect(&mut self, session: &mut Session, mut ends: [Ordinal; 2]) -> Result<(), Spent> {
        let mut paths = ends.map(|end| self.samples[&end].map(|sample| sample.path));
        while ends[1] - ends[0] > 1 {
            let middle = ends[0].midpoint(ends[1]);
            let path = self.sample(session, middle)?.map(|sample| sample.path);
            let side = paths.iter().position(|&other| other == path).unwrap_or_else(|| session.rng.random_range(0..2));
            (ends[side], paths[side]) = (middle, path);
        }
        Ok(())
    }

    /// Judges the deepest falls from a peak. Rounding may make those, so it also judges some others.
    fn judge(&self, session: &mut Session) -> Result<Option<Reversal>, Spent> {
        let mut samples = self.samples.iter().filter_map(|(&ordinal, sample)| Some((ordinal, (*sample)?.result)));
        let Some(mut peak) = samples.next() else { return Ok(None) };
        let mut falls: Vec<([Ordinal; 2], f64)> = Vec::new();
        for (ordinal, result) in samples {
            match (self.order.suspect_fall(peak.1, result), falls.last_mut()) {
                (None, _) if self.order.fall(peak.1, result) <= 0.0 => peak = (ordinal, result),
                (None, _) => {}
                (Some(fall), Some(last)) if last.0[0] == peak.0 => {
                    *last = if fall > last.1 { ([peak.0, ordinal], fall) } else { *last };
                }
                (Some(fall), _) => falls.push(([peak.0, ordinal], fall)),
            }
        }
        falls.sort_by(|a, b| b.1.total_cmp(&a.1));
        let deepest = falls.len().min(MOST_JUDGED / 2);
        falls[deepest..].shuffle(&mut session.rng);
        for (ends, _) in falls.into_iter().take(MOST_JUDGED) {
            if let Some(reversal) = self.order.judge_around(session, ends.map(|end| self.point(end)))? {
                return Ok(Some(reversal));
            }
        }
        Ok(None)
    }
}

/// Takes the simplest inputs that keep half of the fall, or any of it while they are extraordinary.
fn simplify(session: &mut Session, order: &Order, best: &mut Reversal) -> Result<(), Spent> {
    let is_plain = best.inputs.iter().all(|point| is_ordinary(session, point));
    let least = if is_plain { best.size / 2.0 } else { 0.0 };
    for side in [0, 1, 0, 1] {
        let point = best.inputs[side].clone();
        let (cells, fixed) =
            (session.space().free_cells(&point, &best.words[side]), best.inputs[1 - side][order.cell(&point)]);
        shrink(session, point, &cells, &mut |session, trial| {
            let mut other = trial.clone();
            other[order.cell(trial)] = fixed;
            let reversal = order.judge(session, [trial.clone(), other])?.filter(|reversal| reversal.size >= least);
            Ok(reversal.map(|reversal| *best = reversal).is_some())
        })?;
    }
    Ok(())
}
