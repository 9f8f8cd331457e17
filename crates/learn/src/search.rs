//! The loop: choose an input, run it, refit.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::detour::{Detour, Route};
use crate::explore::Random;
use crate::space::{Frame, Space};
use crate::strategy::Strategy;
use crate::{End, Learned, Point, Problem, Settings, Sphere};

/// The search ends when so many steps in a row, of some hundred draws each, meet no new admitted input.
const FRUITLESS_STEPS: usize = 300;

const MOST_DISAGREEMENTS: usize = 256;

/// Searches for an input that breaks the contract, in as few executions as it can.
pub fn learn(problem: &mut dyn Problem, settings: &Settings) -> Learned {
    let start = Instant::now();
    let mut search = Search::new(problem, settings.seed);
    let out_of_time =
        || settings.interrupt.load(Ordering::Relaxed) || settings.time.is_some_and(|most| start.elapsed() >= most);
    let mut earlier = settings.earlier.iter();
    let (mut runs, mut fruitless, mut executing) = (0, 0, Duration::ZERO);
    let end = loop {
        if search.points.last().is_some_and(|point| point.outcome.violated) {
            break End::Violation;
        }
        if out_of_time() {
            break End::Budget;
        }
        if let Some(point) = earlier.next() {
            search.observe(point.clone(), false);
            continue;
        }
        if settings.runs.is_some_and(|most| runs >= most) {
            break End::Budget;
        }
        let Some((input, in_detour)) = search.next() else {
            fruitless += 1;
            if fruitless == FRUITLESS_STEPS {
                break End::NoInput;
            }
            continue;
        };
        let began = Instant::now();
        let outcome = search.space.problem.execute(&input);
        executing += began.elapsed();
        let Some(outcome) = outcome else { break End::Stopped };
        (runs, fruitless) = (runs + 1, 0);
        search.observe(Point { input, outcome }, in_detour);
    };
    search.end_detour();
    // Past the time limit, a sphere is reported as it was last fitted.
    for point in (0..search.whole.model.sites.len()).take_while(|_| !out_of_time()) {
        search.whole.model.refresh(point);
    }
    let spheres = spheres(&search.whole).chain(std::mem::take(&mut search.slice_spheres)).collect();
    let disagreements = search.disagreements();
    let own_time = start.elapsed().saturating_sub(executing);
    Learned { end, runs, points: search.points, scales: search.space.scales, spheres, disagreements, own_time }
}

struct Search<'a> {
    space: Space<'a>,
    random: Random,
    points: Vec<Point>,
    margins: Vec<f64>,
    /// Over all inputs.
    whole: Strategy,
    detour: Option<Detour>,
    detours: usize,
    /// What the closed slices learned.
    slice_spheres: Vec<Sphere>,
    slice_disagreements: Vec<(f64, [usize; 2])>,
    /// The execution with the least margin, until a detour goes through it.
    lowest: Option<usize>,
    least_margin: f64,
}

impl<'a> Search<'a> {
    fn new(problem: &'a mut dyn Problem, seed: u64) -> Search<'a> {
        let space = Space::new(problem);
        Search {
            whole: Strategy::new(Frame::whole(&space.scales)),
            space,
            random: Random::seed_from_u64(seed),
            points: Vec::new(),
            margins: Vec::new(),
            detour: None,
            detours: 0,
            slice_spheres: Vec::new(),
            slice_disagreements: Vec::new(),
            lowest: None,
            least_margin: f64::INFINITY,
        }
    }

    /// The next input, and whether it belongs to the detour. Every other one does, in a space that has detours.
    fn next(&mut self) -> Option<(Vec<f64>, bool)> {
        if self.points.len() > 8 && self.points.len().is_multiple_of(2) {
            if self.detour.as_ref().is_none_or(Detour::is_over) {
                self.end_detour();
                self.detour = self.begin_detour();
            }
            match self.detour.as_mut().and_then(|detour| detour.strategy.next(&mut self.space, &mut self.random)) {
                Some(input) => return Some((input, true)),
                None => self.end_detour(),
            }
        }
        Some((self.whole.next(&mut self.space, &mut self.random)?, false))
    }

    fn observe(&mut self, point: Point, in_detour: bool) {
        let (execution, margin) = (self.points.len(), self.space.margin(&point.input, &point.outcome.outputs));
        self.space.record(&point.input);
        let detour = self.detour.as_mut().filter(|_| in_detour);
        if detour.as_ref().is_none_or(|detour| detour.route == Route::Zoom) {
            self.whole.observe(execution, &point, margin);
        }
        if let Some(detour) = detour {
            detour.strategy.observe(execution, &point, margin);
        }
        self.points.push(point);
        self.margins.push(margin);
        if margin < self.least_margin {
            (self.lowest, self.least_margin) = (Some(execution), margin);
        }
    }

    /// Through a new least margin, or else a point by chance. A margin of just zero is a tie, and leads nowhere.
    fn begin_detour(&mut self) -> Option<Detour> {
        let route = Route::choose(&self.whole.frame, &mut self.random)?;
        let sites = &self.whole.model.sites;
        let lowest = self.lowest.take().filter(|_| self.least_margin != 0.0 && self.random.random_ratio(2, 3));
        let by_chance = (0..8).filter_map(|_| sites.choose(&mut self.random)).map(|site| site.execution);
        let through = lowest.or(by_chance.min_by_key(|&execution| self.margins[execution] == 0.0))?;
        let mut detour =
            Detour::new(route, self.detours, &self.whole.frame, &self.points[through].input, &mut self.random);
        detour.strategy.observe(through, &self.points[through], self.margins[through]);
        self.detours += 1;
        Some(detour)
    }

    /// The whole model takes over a slice's best point.
    fn end_detour(&mut self) {
        let Some(Detour { route: Route::Slice, strategy: slice }) = self.detour.take() else { return };
        self.slice_spheres.extend(spheres(&slice));
        self.slice_disagreements.extend(disagreements(&slice));
        let executions = slice.model.sites.iter().map(|site| site.execution);
        if let Some(best) = executions.min_by(|&a, &b| self.margins[a].total_cmp(&self.margins[b])) {
            self.whole.observe(best, &self.points[best], self.margins[best]);
        }
    }

    fn disagreements(&self) -> Vec<[usize; 2]> {
        let mut pairs = disagreements(&self.whole);
        pairs.extend(&self.slice_disagreements);
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        pairs.dedup();
        pairs.into_iter().map(|(_, pair)| pair).take(MOST_DISAGREEMENTS).collect()
    }
}

fn spheres(strategy: &Strategy) -> impl Iterator<Item = Sphere> {
    (0..strategy.model.sites.len()).filter_map(|point| strategy.model.sphere(point, &strategy.frame.axes))
}

/// Pairs of executions, with their disagreement over their distance, which only a jump keeps from shrinking.
fn disagreements(strategy: &Strategy) -> Vec<(f64, [usize; 2])> {
    let sites = &strategy.model.sites;
    let pairs = (0..sites.len()).flat_map(|point| {
        strategy.model.disagreements(point).map(move |(other, by)| {
            let (a, b) = (sites[point].execution, sites[other.point].execution);
            (by / other.distance, [a.min(b), a.max(b)])
        })
    });
    pairs.collect()
}
