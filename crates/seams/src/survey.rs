//! Lays lines through the inputs, and bisects wherever the path changes along them.

use std::collections::BTreeMap;
use std::rc::Rc;

use boundary::{Boundary, Shore, is_examined, rounding, zoom};
use exec::{Executor, Outcome};
use rand::Rng as _;
use rand::seq::{IndexedRandom, IteratorRandom, SliceRandom};
use search::{Ordinal, Seed, Session, Spent, Work};
use subject::Leaf;

use crate::collection::Collection;
use crate::line::{Feature, Interval, Line};

const SAMPLES_ON_THE_ONLY_LINE: usize = 400;
const SAMPLES_PER_LINE: usize = 10;
const AXES_PER_SEED: usize = 4;
const RANDOM_LINES: usize = 96;
const BATCH_WORK: Work = 1_000_000;
const FIRST_ALLOWANCE: Work = 4_000;
const QUIET_BATCHES: u32 = 3;
const MOST_WAITING: usize = 20_000;
/// An integer range up to this size is run from end to end.
const MOST_SWEPT: Ordinal = 1 << 21;

/// Works in batches, until several in a row bring no new decision and no larger jump.
pub fn survey(session: &mut Session, collection: &mut Collection, seeds: &[Seed]) -> Result<(), Spent> {
    let mut survey = Survey { collection, seeds, waiting: Vec::new(), spent: BTreeMap::new(), swept: 0 };
    let usable: Vec<&Seed> = seeds.iter().filter(|seed| !survey.axes(session, seed).is_empty()).collect();
    let Some(first) = usable.first() else { return Ok(()) };
    let space = session.space();
    if space.domains.iter().filter(|domain| !domain.is_fixed()).count() == 1 {
        return survey.the_only_line(session, Line { base: first.point.clone(), cell: first.axes[0] });
    }
    let (mut quiet, mut unvisited) = (0, usable.iter());
    while quiet < QUIET_BATCHES {
        let (progress, start) = (survey.collection.progress, session.meter.work());
        while session.meter.work() - start < BATCH_WORK / 2
            && let Some(seed) = unvisited.next()
        {
            survey.lines_through(session, seed)?;
        }
        for _ in 0..affordable(session, RANDOM_LINES * SAMPLES_PER_LINE) / SAMPLES_PER_LINE {
            if session.meter.work() - start > BATCH_WORK {
                break;
            }
            survey.random_line(session, &usable)?;
        }
        survey.bisect_waiting(session, session.meter.scaled(BATCH_WORK))?;
        survey.zoom_into_waiting(session, BATCH_WORK / 4)?;
        survey.waiting.clear();
        let is_quiet = survey.collection.progress == progress && unvisited.len() <= usable.len() / 2;
        quiet = if is_quiet { quiet + 1 } else { 0 };
    }
    Ok(())
}

/// Samples alone find nothing, so most of a few runs must be left for bisecting.
fn affordable(session: &Session, samples: usize) -> usize {
    session.meter.rest().runs.map_or(samples, |runs| samples.min(SAMPLES_PER_LINE.max(runs as usize / 4)))
}

struct Survey<'a> {
    collection: &'a mut Collection,
    seeds: &'a [Seed],
    waiting: Vec<Interval>,
    /// The work that went into the boundaries of each feature.
    spent: BTreeMap<Feature, Work>,
    swept: Ordinal,
}

impl Survey<'_> {
    fn axes(&self, session: &Session, seed: &Seed) -> Vec<usize> {
        let space = session.space();
        seed.axes
            .iter()
            .copied()
            .filter(|&cell| self.collection.outputs.vary_along(space.domains[cell].scalar))
            .collect()
    }

    fn the_only_line(&mut self, session: &mut Session, line: Line) -> Result<(), Spent> {
        let space = session.space();
        let known = self.seeds.iter().map(|seed| space.ordinal(&seed.point, line.cell)).collect();
        let line = Rc::new(line);
        let count = affordable(session, SAMPLES_ON_THE_ONLY_LINE);
        self.waiting = self.scan(session, &line, known, count)?;
        self.bisect_waiting(session, session.meter.scaled(6 * BATCH_WORK))?;
        self.zoom_into_waiting(session, session.meter.scaled(2 * BATCH_WORK))?;
        self.sweep(session, &line)
    }

    /// A seed may lie on a rare path, so the boundaries next to it are bisected without fail.
    fn lines_through(&mut self, session: &mut Session, seed: &Seed) -> Result<(), Spent> {
        let axes = self.axes(session, seed);
        for &cell in axes.choose_multiple(&mut session.rng, AXES_PER_SEED) {
            let here = session.space().ordinal(&seed.point, cell);
            let line = Rc::new(Line { base: seed.point.clone(), cell });
            for interval in self.scan(session, &line, vec![here], SAMPLES_PER_LINE)? {
                if interval.ends.iter().any(|end| end.ordinal == here) {
                    let feature = self.least_worked(&interval).0;
                    self.bisect(session, interval, feature)?;
                } else {
                    self.waiting.push(interval);
                }
            }
        }
        Ok(())
    }

    fn random_line(&mut self, session: &mut Session, seeds: &[&Seed]) -> Result<(), Spent> {
        let (space, seed) = (session.space(), seeds[session.rng.random_range(0..seeds.len())]);
        let mut base = seed.point.clone();
        space.sample(&mut session.rng, &mut base);
        if session.rng.random_bool(0.25) || session.run(&base)? != Outcome::Returned {
            base.clone_from(&seed.point);
            space.mutate(&mut session.rng, &mut base, &seed.cells);
        }
        let axes = self.axes(session, seed);
        let cell = space.same_axis(axes[session.rng.random_range(0..axes.len())], &seed.point, &base);
        let (here, line) = (space.ordinal(&base, cell), Rc::new(Line { base, cell }));
        let intervals = self.scan(session, &line, vec![here], SAMPLES_PER_LINE)?;
        self.waiting.extend(intervals);
        self.sweep(session, &line)
    }

    /// Samples a line at its ends, at `ordinals` and at random, and gives the intervals where the path changes.
    fn scan(
        &mut self,
        session: &mut Session,
        line: &Rc<Line>,
        mut ordinals: Vec<Ordinal>,
        count: usize,
    ) -> Result<Vec<Interval>, Spent> {
        let space = session.space();
        let domain = &space.domains[line.cell];
        ordinals.extend([domain.low, domain.high]);
        ordinals.extend((0..count).map(|_| space.draw(line.cell, &mut session.rng)));
        // Slow runs cut the sampling short, at a random place.
        let (mut samples, give_up_at) = (Vec::new(), session.meter.work() + BATCH_WORK);
        for ordinal in ordinals {
            if session.meter.work() < give_up_at || samples.len() < SAMPLES_PER_LINE {
                samples.push(line.sample(session, ordinal)?);
            }
        }
        samples.sort_by_key(|sample| sample.ordinal);
        samples.dedup_by_key(|sample| sample.ordinal);
        // Integer arithmetic jumps with no decision at all, as `raw % 1000` does.
        if self.collection.outputs.leaves.iter().any(|leaf| !leaf.scalar.is_float()) {
            for pair in samples.windows(2) {
                self.zoom_into(session, line, [pair[0].ordinal, pair[1].ordinal])?;
            }
        }
        Ok(samples.windows(2).filter_map(|pair| Interval::new(line, &pair[0], &pair[1])).collect())
    }

    /// Bisects in passes. In each, a feature that has had its allowance waits, so that the rare ones come first.
    fn bisect_waiting(&mut self, session: &mut Session, work: Work) -> Result<(), Spent> {
        let (give_up_at, mut allowance) = (session.meter.work() + work, FIRST_ALLOWANCE);
        self.spent.clear();
        while !self.waiting.is_empty() && session.meter.work() < give_up_at {
            self.waiting.shuffle(&mut session.rng);
            self.waiting.truncate(MOST_WAITING);
            let mut deferred = Vec::new();
            while let Some(interval) = self.waiting.pop() {
                let (feature, spent) = self.least_worked(&interval);
                let is_in_time = session.meter.work() < give_up_at || spent == 0;
                if spent < allowance && is_in_time {
                    self.bisect(session, interval, feature)?
                } else {
                    deferred.push(interval)
                }
            }
            (self.waiting, allowance) = (deferred, 2 * allowance);
        }
        Ok(())
    }

    fn least_worked(&self, interval: &Interval) -> (Feature, Work) {
        let with_work =
            interval.differences().into_iter().map(|feature| (feature, self.spent.get(&feature).copied().unwrap_or(0)));
        with_work.min_by_key(|&(_, work)| work).unwrap_or((Feature::Path, 0))
    }

    fn bisect(&mut self, session: &mut Session, interval: Interval, feature: Feature) -> Result<(), Spent> {
        let before = session.meter.work();
        if let Some(boundary) = interval.bisect(session, feature, &mut self.waiting)? {
            self.collection.examine(session, &boundary)?;
            if let Feature::FirstOutcome(probe) | Feature::AllOutcomes(probe) = feature {
                self.collection.keep_example(session, probe, &boundary)?;
            }
        }
        *self.spent.entry(feature).or_default() += 1 + session.meter.work() - before;
        Ok(())
    }

    /// Where boundaries are too many to visit, as in a long table, the output itself shows where the largest step is.
    fn zoom_into_waiting(&mut self, session: &mut Session, work: Work) -> Result<(), Spent> {
        let give_up_at = session.meter.work() + work;
        self.waiting.shuffle(&mut session.rng);
        while session.meter.work() < give_up_at
            && let Some(Interval { line, ends }) = self.waiting.pop()
        {
            self.zoom_into(session, &line, ends.map(|end| end.ordinal))?;
        }
        Ok(())
    }

    fn zoom_into(&mut self, session: &mut Session, line: &Line, ends: [Ordinal; 2]) -> Result<(), Spent> {
        let space = session.space();
        let domain = &space.domains[line.cell];
        let points = ends.map(|end| line.point(session, end));
        let Some(shores) = Shore::pair(session, points)? else { return Ok(()) };
        let examined = self.collection.outputs.leaves.iter().filter(|leaf| is_examined(leaf.scalar, domain.scalar));
        let is_worth_it =
            |leaf: &&Leaf| !leaf.scalar.is_float() || shores[0].words[leaf.index] != shores[1].words[leaf.index];
        let Some(&Leaf { index: word, scalar, .. }) = examined.filter(is_worth_it).choose(&mut session.rng) else {
            return Ok(());
        };
        let magnitude = scalar.number(shores[0].words[word]).abs();
        let least = if scalar.is_float() { rounding(scalar, domain.scalar, magnitude) } else { 0.0 };
        let mut point = line.base.clone();
        let mut curve = |session: &mut Session, ordinal: Ordinal| {
            point[line.cell] = domain.bits(ordinal);
            let returned = session.run(&point)? == Outcome::Returned;
            Ok(Some(scalar.number(session.last().words()[word])).filter(|value| returned && value.is_finite()))
        };
        if let Some((ordinal, size)) = zoom(session, domain, ends, least, &mut curve)?
            && size > least
        {
            self.collection.examine(session, &Boundary::at(session, &line.base, line.cell, ordinal))?;
        }
        Ok(())
    }

    /// Compares all neighbours on a short integer line.
    fn sweep(&mut self, session: &mut Session, line: &Line) -> Result<(), Spent> {
        let space = session.space();
        let domain = &space.domains[line.cell];
        if domain.scalar.is_float() || self.swept + domain.high - domain.low > MOST_SWEPT {
            return Ok(());
        }
        self.swept += domain.high - domain.low;
        let give_up_at = session.meter.work() + 30 * BATCH_WORK;
        let (mut point, mut previous, mut largest) = (line.base.clone(), Vec::new(), 0.0);
        for ordinal in domain.low..=domain.high {
            if session.meter.work() > give_up_at {
                self.swept = MOST_SWEPT;
                break;
            }
            point[line.cell] = domain.bits(ordinal);
            if session.run(&point)? != Outcome::Returned {
                previous.clear();
                continue;
            }
            let words = session.last().words();
            let gaps = match previous.is_empty() {
                true => Vec::new(),
                false => self.collection.outputs.gaps(session.subject, domain.scalar, &point, [&previous, words]),
            };
            words.clone_into(&mut previous);
            if let Some(gap) = gaps.first().filter(|gap| gap.size > largest) {
                largest = gap.size;
                self.collection.examine(session, &Boundary::at(session, &line.base, line.cell, ordinal - 1))?;
            }
        }
        Ok(())
    }
}
