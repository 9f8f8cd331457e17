//! The loop: choose an input, run it, refit.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::explore::Random;
use crate::space::{Frame, Space};
use crate::strategy::{AGREEMENT, Strategy};
use crate::{End, Learned, Point, Problem, Settings, Sphere};

/// With more inputs than this, some runs go to slices, in which only one or two of them vary.
const FEW_INPUTS: usize = 3;

/// The runs of a slice, for each input that varies in it.
const SLICE_RUNS: usize = 20;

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
        let Some((input, in_slice)) = search.next() else {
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
        search.observe(Point { input, outcome }, in_slice);
    };
    search.close_slice();
    let spheres = spheres(&mut search.whole).chain(std::mem::take(&mut search.slice_spheres)).collect();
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
    /// Its points lie on a line or a plane, where they would be ill placed for the whole model.
    slice: Option<Strategy>,
    /// What the closed slices learned.
    slice_spheres: Vec<Sphere>,
    slice_disagreements: Vec<(f64, [usize; 2])>,
    lowest: usize,
}

impl<'a> Search<'a> {
    fn new(problem: &'a mut dyn Problem, seed: u64) -> Search<'a> {
        let space = Space::new(problem);
        let scales = &space.scales;
        let axes = (0..scales.len()).filter(|&input| scales[input].low < scales[input].high).collect();
        Search {
            whole: Strategy::new(Frame::new(axes, scales.iter().map(|scale| scale.low).collect(), scales)),
            space,
            random: Random::seed_from_u64(seed),
            points: Vec::new(),
            margins: Vec::new(),
            slice: None,
            slice_spheres: Vec::new(),
            slice_disagreements: Vec::new(),
            lowest: 0,
        }
    }

    /// The next input, and whether it belongs to the slice.
    fn next(&mut self) -> Option<(Vec<f64>, bool)> {
        if self.whole.frame.axes.len() > FEW_INPUTS && self.points.len() > 8 && self.points.len().is_multiple_of(2) {
            if self.slice.as_ref().is_some_and(|slice| slice.model.sites.len() > SLICE_RUNS * slice.frame.axes.len()) {
                self.close_slice();
            }
            let mut slice = self.slice.take().unwrap_or_else(|| self.open_slice());
            let input = slice.next(&mut self.space, &mut self.random);
            self.slice = Some(slice);
            match input {
                Some(input) => return Some((input, true)),
                None => self.close_slice(),
            }
        }
        Some((self.whole.next(&mut self.space, &mut self.random)?, false))
    }

    fn observe(&mut self, point: Point, in_slice: bool) {
        let (execution, margin) = (self.points.len(), self.space.margin(&point.input, &point.outcome.outputs));
        self.space.record(&point.input);
        self.slice.as_mut().filter(|_| in_slice).unwrap_or(&mut self.whole).observe(execution, &point, margin);
        self.points.push(point);
        self.margins.push(margin);
        if margin < self.margins[self.lowest] {
            self.lowest = execution;
        }
    }

    /// Through the point of the least margin, or any.
    fn open_slice(&mut self) -> Strategy {
        let through = if self.random.random() { self.lowest } else { self.random.random_range(0..self.points.len()) };
        let count = if self.random.random_ratio(1, 4) { 2 } else { 1 };
        let axes = self.whole.frame.axes.choose_multiple(&mut self.random, count).copied().collect();
        let mut slice = Strategy::new(Frame::new(axes, self.points[through].input.clone(), &self.space.scales));
        slice.observe(through, &self.points[through], self.margins[through]);
        slice
    }

    /// The whole model takes over the slice's best point.
    fn close_slice(&mut self) {
        let Some(mut slice) = self.slice.take() else { return };
        self.slice_spheres.extend(spheres(&mut slice));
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

fn spheres(strategy: &mut Strategy) -> impl Iterator<Item = Sphere> {
    (0..strategy.model.sites.len()).filter_map(|point| {
        strategy.model.refresh(point);
        strategy.model.sphere(point, &strategy.frame.axes)
    })
}

/// Pairs of executions, with their disagreement over their distance, which only a jump keeps from shrinking.
fn disagreements(strategy: &Strategy) -> Vec<(f64, [usize; 2])> {
    let sites = &strategy.model.sites;
    let pairs = (0..sites.len()).flat_map(|point| {
        strategy.model.disagreements(point).filter(|&(_, by)| by > AGREEMENT).map(move |(other, by)| {
            let (a, b) = (sites[point].execution, sites[other.point].execution);
            (by / other.distance, [a.min(b), a.max(b)])
        })
    });
    pairs.collect()
}
