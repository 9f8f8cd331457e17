//! Gathers inputs that take each decision and check each way: by sampling, then by steering at what sampling missed.

use std::rc::Rc;

use exec::{Executor, Outcome};
use ir::{Phase, Probe, ProbeId, ProbeKind, SecondaryMap};
use rand::Rng as _;
use rand::seq::{IndexedRandom, SliceRandom};
use rustc_hash::FxHashSet;

use crate::admission::admit;
use crate::descent::follow_zero;
use crate::route::Route;
use crate::substitution::substitute;
use crate::{Gauge, Point, Reading, Session, Side, Spent, Work, descend};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aim {
    Decisions,
    /// Decisions, run-time checks and contract clauses.
    Everything,
    /// Decisions and marks.
    Marks,
}

impl Aim {
    /// A full search ends after so many rounds that bring nothing new.
    pub const fn patience(self) -> u32 {
        if matches!(self, Aim::Everything) { 8 } else { 4 }
    }
}

/// An input that `requires` admits, and that did something new.
#[derive(Clone, Debug)]
pub struct Seed {
    pub point: Point,
    /// The cells that can vary and are in use.
    pub cells: Vec<usize>,
    /// Those of them along which to look for jumps.
    pub axes: Vec<usize>,
}

/// Searches until nothing new turns up or the current share of the budget ends. The first seeds are those that put a
/// gauge on a new side, and the rest a sample of the other paths.
/// It may go on to `last_share` of the budget to find a first input that `requires` admits.
pub fn explore(session: &mut Session, aim: Aim, last_share: f64) -> Vec<Seed> {
    let mut explorer = Explorer::new(session, aim);
    // Whatever was found before the budget ended still stands.
    if explorer.search(session, aim.patience()).is_err() && explorer.is_empty() {
        session.meter.allow(last_share);
        let _ = explorer.search(session, aim.patience());
    }
    explorer.seeds.into_iter().chain(explorer.other_paths).collect()
}

const SAMPLING_WORK: Work = 150_000;
const STEERING_WORK: Work = 2_000_000;
const FIRST_ADMISSION_WORK: Work = 20_000_000;
const RUNS_PER_ATTEMPT: Work = 1_500;
const MOST_OTHER_PATHS: usize = 256;
const MOST_CELLS_KEPT: usize = 1 << 21;
const MOST_REMEMBERED_PATHS: usize = 1 << 16;
const SAMPLES_PER_SUBSTITUTION: u64 = 6;
const EDGES_PER_ATTEMPT: usize = 3;
const MOST_STARTS: usize = 16;
/// A space with no more inputs than this is traced whole, in place of a search.
const TINY_SPACE: u64 = 1 << 12;
/// One with no more than this is run whole after the search.
const SMALL_SPACE: u64 = 1 << 20;
const SMALL_SPACE_WORK: Work = 30_000_000;

pub struct Explorer {
    aim: Aim,
    /// With false, it only samples.
    pub steers: bool,
    goals: Vec<Goal>,
    /// The goals of each probe that no returning run has met.
    watched: SecondaryMap<ProbeId, Vec<usize>>,
    /// Seeds that reach each probe.
    starts: SecondaryMap<ProbeId, Vec<usize>>,
    seeds: Vec<Seed>,
    other_paths: Vec<Seed>,
    paths: FxHashSet<u64>,
    open_marks: Vec<ProbeId>,
}

struct Goal {
    gauge: Gauge,
    side: Side,
    distance: f64,
    /// Shared, since one run is often the nearest for many goals and an input can be large.
    nearest: Rc<Point>,
    attempts: u32,
}

impl Explorer {
    pub fn new(session: &Session, aim: Aim) -> Explorer {
        let (mut goals, mut watched) = (Vec::new(), SecondaryMap::<ProbeId, Vec<usize>>::new());
        let is_aimed_at = |probe: &Probe| aim == Aim::Everything || probe.decides || probe.kind == ProbeKind::Mark;
        for (id, probe) in session.program.probes.iter().filter(|(_, probe)| is_aimed_at(probe)) {
            for (gauge, sides) in Gauge::of(id, probe) {
                for &side in sides {
                    watched[id].push(goals.len());
                    goals.push(Goal { gauge, side, distance: f64::INFINITY, nearest: Rc::default(), attempts: 0 });
                }
            }
        }
        let marks = session.program.probes.iter().filter(|(_, probe)| probe.kind == ProbeKind::Mark);
        let open_marks = marks.map(|(id, _)| id).collect();
        let (starts, paths) = (SecondaryMap::new(), FxHashSet::default());
        Explorer {
            aim,
            steers: true,
            goals,
            watched,
            starts,
            seeds: Vec::new(),
            other_paths: Vec::new(),
            paths,
            open_marks,
        }
    }

    /// Those that put a gauge on a new side, then a sample of the other paths.
    pub fn seeds(&self) -> impl Iterator<Item = &Seed> {
        self.seeds.iter().chain(&self.other_paths)
    }

    /// For each side of a gauge that no run has reached, the input that came nearest.
    pub fn near_misses(&self) -> impl Iterator<Item = &Point> {
        self.goals.iter().filter(|goal| goal.distance > 0.0 && goal.distance.is_finite()).map(|goal| &*goal.nearest)
    }

    /// Runs an input that came from elsewhere, so that the search can go on from it.
    pub fn learn(&mut self, session: &mut Session, point: &Point) -> Result<Outcome, Spent> {
        let outcome = session.trace(point)?;
        self.record(session, point, outcome)?;
        Ok(outcome)
    }

    /// Whether a run that returned has come by a mark.
    pub fn has_taken(&self, mark: ProbeId) -> bool {
        self.watched[mark].is_empty()
    }

    /// Stops steering at a mark, which is known to be out of reach.
    pub fn give_up(&mut self, mark: ProbeId) {
        self.open_marks.retain(|&open| open != mark);
    }

    /// Never steers at a probe, whose check is known to hold. Say so before the search.
    pub fn dismiss(&mut self, probe: ProbeId) {
        self.watched[probe].clear();
    }

    /// Searches until `patience` rounds in a row bring nothing new, or no mark is left. It can be called again, with more.
    pub fn search(&mut self, session: &mut Session, patience: u32) -> Result<(), Spent> {
        let space = session.space();
        if let Some(count) = space.count_up_to(TINY_SPACE) {
            for point in spread(count).map(|number| space.nth(number)) {
                let outcome = session.trace(&point)?;
                self.record(session, &point, outcome)?;
            }
            return session.look_at_slow_runs();
        }
        let mut quiet = 0;
        while quiet < patience && !self.has_taken_all_marks() {
            let known = (self.seeds.len(), session.sighting_count());
            self.sample(session)?;
            if self.is_empty() {
                return Ok(());
            }
            session.look_at_slow_runs()?;
            let is_caught_up = !self.steers || self.steer(session, patience)?;
            quiet =
                if known != (self.seeds.len(), session.sighting_count()) { 0 } else { quiet + u32::from(is_caught_up) };
        }
        if self.aim == Aim::Everything { sweep(session) } else { Ok(()) }
    }

    fn has_taken_all_marks(&self) -> bool {
        self.aim == Aim::Marks && !self.is_empty() && self.open_marks.iter().all(|&mark| self.has_taken(mark))
    }

    fn is_empty(&self) -> bool {
        self.seeds.is_empty() && self.other_paths.is_empty()
    }

    fn sample(&mut self, session: &mut Session) -> Result<(), Spent> {
        let (space, start) = (session.space(), session.meter.work());
        let (mut point, mut mending, mut count) = (Point::new(), 0, 0u64);
        let most = space.count_up_to(SMALL_SPACE).map_or(u64::MAX, |inputs| 8 * inputs);
        loop {
            let used = session.meter.work() - start;
            let allowed = if self.is_empty() { FIRST_ADMISSION_WORK } else { session.meter.scaled(SAMPLING_WORK) };
            if (used > allowed && count >= 32) || count >= most {
                return Ok(());
            }
            count += 1;
            let pool = if session.rng.random() { &self.seeds } else { &self.other_paths };
            match pool.choose(&mut session.rng).filter(|_| count % 2 == 0) {
                Some(seed) => {
                    point.clone_from(&seed.point);
                    space.mutate(&mut session.rng, &mut point, &seed.cells);
                }
                None => space.sample(&mut session.rng, &mut point),
            }
            session.meter.charge(4 * point.len() as Work);
            let mut outcome = session.trace(&point)?;
            if outcome == Outcome::Rejected && is_thin(session) && mending <= used * 3 / 4 {
                let before = session.meter.work();
                if admit(session, &mut point, &[], allowed.max(STEERING_WORK) / 8)? {
                    outcome = session.trace(&point)?;
                }
                mending += session.meter.work() - before;
            }
            self.record(session, &point, outcome)?;
            if count % SAMPLES_PER_SUBSTITUTION == 0 && !space.lists.is_empty() {
                substitute(session, &mut point, &mut |session, point, outcome| self.record(session, point, outcome))?;
            }
        }
    }

    /// Makes an attempt at each open goal, the least tried first. False if some had to wait for the next round.
    fn steer(&mut self, session: &mut Session, most_attempts: u32) -> Result<bool, Spent> {
        let is_open = |goal: &Goal| goal.distance > 0.0 && goal.distance.is_finite() && goal.attempts < most_attempts;
        let mut open: Vec<usize> = (0..self.goals.len()).filter(|&goal| is_open(&self.goals[goal])).collect();
        open.shuffle(&mut session.rng);
        open.sort_by_key(|&goal| self.goals[goal].attempts);
        let give_up_at = session.meter.work() + STEERING_WORK;
        for goal in open {
            if session.meter.work() > give_up_at {
                return Ok(self.goals[goal].attempts > 1);
            }
            if is_open(&self.goals[goal]) {
                self.attempt(session, goal)?;
            }
        }
        Ok(true)
    }

    fn attempt(&mut self, session: &mut Session, goal: usize) -> Result<(), Spent> {
        let Goal { gauge, side, attempts, ref nearest, .. } = self.goals[goal];
        let mut start = nearest.to_vec();
        self.goals[goal].attempts += 1;
        // The nearest input may sit in a local minimum, so two attempts in three start elsewhere.
        if let Some(&seed) = self.starts[gauge.probe].choose(&mut session.rng).filter(|_| attempts % 3 != 0) {
            let Seed { point, cells, .. } = &self.seeds[seed];
            let mut mutant = point.clone();
            session.space().mutate(&mut session.rng, &mut mutant, cells);
            let is_reached = session.trace(&mutant)? != Outcome::Rejected
                && gauge.read(side, session.last().events()).distance.is_finite();
            start = if is_reached { mutant } else { point.clone() };
        }
        if attempts % 2 == 1 {
            self.visit_edges(session, &start, gauge.probe)?;
        }
        let before = session.meter.work();
        session.trace(&start)?;
        // An attempt after many that failed is a longer one.
        let runs = RUNS_PER_ATTEMPT * Work::from(1 + attempts / 8).pow(3);
        let work = (runs * (session.meter.work() - before)).min(STEERING_WORK / 2 * Work::from(1 + attempts / 8));
        let mut cells = session.space().free_cells(&start, session.last().words());
        cells.shuffle(&mut session.rng);
        let may_mend = cells.len() > 1 && (attempts % 2 == 1 || is_thin(session));
        let route = (cells.len() > 1 && attempts % 4 >= 2).then(|| Route::to(session, gauge.probe));
        // A test on a float's bits is linear in the integer that they spell.
        let as_bits = attempts % 2 == 1 && session.program.probes[gauge.probe].ty.is_int();
        let space = as_bits.then(|| session.read_floats_as_bits()).flatten();
        let mut objective = |session: &mut Session, point: &mut Point, moved: &[usize]| {
            let mut outcome = session.trace(point)?;
            if outcome == Outcome::Rejected && may_mend && admit(session, point, moved, work / 32)? {
                outcome = session.trace(point)?;
            }
            let has_strayed =
                outcome != Outcome::Rejected && !session.last().events().iter().any(|event| event.probe == gauge.probe);
            if let Some(route) = route.as_ref().filter(|_| has_strayed) {
                let others: Vec<usize> = cells.iter().copied().filter(|cell| !moved.contains(cell)).collect();
                outcome = route.restore(session, point, &others, work / 32)?;
            }
            let reading = gauge.read(side, session.last().events());
            self.record(session, point, outcome)?;
            Ok(if outcome == Outcome::Rejected { Reading::NONE } else { reading })
        };
        let outcome = descend(session, start, &cells, work, &mut objective).and_then(|(nearest, reading)| {
            let is_near_miss = side == Side::At && !reading.is_found() && attempts >= 4;
            if is_near_miss { follow_zero(session, nearest, &cells, work, &mut objective) } else { Ok(()) }
        });
        space.into_iter().for_each(|space| session.set_space(space));
        outcome
    }

    /// Bisects from an input to the edges of the region that reaches a probe. What `x >= c` lets through is often tested
    /// next for being exactly `c`, in terms that give no distance.
    fn visit_edges(&mut self, session: &mut Session, start: &Point, probe: ProbeId) -> Result<(), Spent> {
        let space = session.space();
        session.trace(start)?;
        let cells = space.free_cells(start, session.last().words());
        let mut reaches = |session: &mut Session, point: &Point| -> Result<bool, Spent> {
            let outcome = self.learn(session, point)?;
            Ok(outcome == Outcome::Returned && session.last().events().iter().any(|event| event.probe == probe))
        };
        for &cell in cells.choose_multiple(&mut session.rng, EDGES_PER_ATTEMPT) {
            let (mut point, mut inside, mut outside) =
                (start.clone(), space.ordinal(start, cell), space.draw(cell, &mut session.rng));
            space.set(&mut point, cell, outside);
            if reaches(session, &point)? {
                continue;
            }
            while (inside - outside).abs() > 1 {
                let middle = inside.midpoint(outside);
                space.set(&mut point, cell, middle);
                *(if reaches(session, &point)? { &mut inside } else { &mut outside }) = middle;
            }
        }
        Ok(())
    }

    /// Learns from the last run, which was a trace of this input.
    fn record(&mut self, session: &mut Session, point: &Point, outcome: Outcome) -> Result<(), Spent> {
        if outcome == Outcome::Rejected {
            return Ok(());
        }
        let (returned, mut is_new) = (outcome == Outcome::Returned, false);
        let mut shared = None;
        for event in session.last().events() {
            // A contract may call the function too, which covers nothing.
            if event.phase != Phase::Subject && session.program.probes[event.probe].kind == ProbeKind::Mark {
                continue;
            }
            self.watched[event.probe].retain(|&index| {
                let goal = &mut self.goals[index];
                // Of `requires`, only the edges are goals: its far side is what it rejects.
                if event.phase == Phase::Setup && goal.side != Side::At {
                    return true;
                }
                let distance = goal.side.read(goal.gauge.margin(event.operands)).distance;
                let is_settled = distance == 0.0 && returned;
                is_new |= is_settled || (distance == 0.0 && goal.distance > 0.0);
                if distance < goal.distance {
                    goal.distance = distance;
                    goal.nearest = Rc::clone(shared.get_or_insert_with(|| Rc::new(point.clone())));
                }
                !is_settled
            });
        }
        let is_new_path = self.paths.len() < MOST_REMEMBERED_PATHS && self.paths.insert(session.last().path());
        if !is_new && !is_new_path {
            return Ok(());
        }
        let (space, words) = (session.space(), session.last().words());
        let seed = Seed { point: point.clone(), cells: space.free_cells(point, words), axes: space.axes(point, words) };
        if is_new {
            for event in session.last().events().iter().filter(|event| event.occurrence == 0) {
                let starts = &mut self.starts[event.probe];
                if starts.len() == MOST_STARTS {
                    starts.remove(self.seeds.len() % MOST_STARTS);
                }
                starts.push(self.seeds.len());
            }
            self.seeds.push(seed);
            session.sight_thoroughly(point, outcome)?;
        } else if self.other_paths.len() < MOST_OTHER_PATHS.min(MOST_CELLS_KEPT / (point.len() + 1)) {
            self.other_paths.push(seed);
        } else if let Some(slot) = self.other_paths.get_mut(session.rng.random_range(0..self.paths.len())) {
            *slot = seed;
        }
        Ok(())
    }
}

/// Whether `requires` rejects so much that sampling alone would starve.
fn is_thin(session: &Session) -> bool {
    let tally = &session.tally;
    tally.rejected > (tally.returned + tally.faulted + tally.out_of_steps) / 2
}

/// Many quick runs with no trace, for failures that no gauge leads to. A small space is tried whole.
fn sweep(session: &mut Session) -> Result<(), Spent> {
    let (space, start) = (session.space(), session.meter.work());
    if let Some(count) = space.count_up_to(SMALL_SPACE) {
        for number in spread(count) {
            if session.meter.work() - start > SMALL_SPACE_WORK {
                break;
            }
            session.run(&space.nth(number))?;
        }
        return Ok(());
    }
    let mut point = Point::new();
    while session.meter.work() - start < STEERING_WORK {
        space.sample(&mut session.rng, &mut point);
        session.meter.charge(4 * point.len() as Work);
        session.run(&point)?;
    }
    Ok(())
}

/// Each number below `count` once. A prime stride above the count spreads an unfinished sweep evenly.
fn spread(count: u64) -> impl Iterator<Item = u64> {
    (0..count).map(move |k| k * 2_654_435_761 % count)
}
