//! Overlapping spheres, one round each tested point.

use rand::{Rng, SeedableRng};

use crate::basis::{ladder, support};
use crate::explore::{Random, direction};
use crate::fit::{Fit, Sample, usable};
use crate::tree::{Neighbour, Tree, keep_nearest};
use crate::vector::{difference, distance, moved};
use crate::{Polynomial, Sphere, Term};

/// Positions closer than this are one to the model.
const APART: f64 = 1e-14;

/// Models that differ by less than this many spreads agree.
pub const AGREEMENT: f64 = 1e-9;

/// A sphere is compared with at most so many others.
const COMPARED: usize = 12;

/// The points of the Monte Carlo integral that measures convergence.
const PROBES: usize = 6;

/// Multiplications that a new point may cost in fits. The further spheres that it touches wait until they are needed.
const EAGER_WORK: usize = 100_000;

pub struct Model {
    pub tree: Tree,
    pub sites: Vec<Site>,
    /// How much each output varies.
    pub spreads: Vec<f64>,
    /// How many a sphere holds.
    pub neighbours: usize,
    /// In the unit ball.
    probes: Vec<Vec<f64>>,
}

/// A tested point and its sphere.
pub struct Site {
    /// Its index among all executions.
    pub execution: usize,
    pub outputs: Vec<f64>,
    pub neighbours: Vec<Neighbour>,
    pub fit: Option<Fit>,
    pub convergence: f64,
    stale: bool,
}

impl Model {
    pub fn new(dimensions: usize) -> Model {
        let terms = ladder(&(0..dimensions).collect::<Vec<_>>()).last().map_or(0, Vec::len);
        let mut random = Random::seed_from_u64(0);
        let probe = |_| {
            let length = random.random::<f64>().powf(1.0 / dimensions as f64);
            moved(&vec![0.0; dimensions], &direction(dimensions, &mut random), length)
        };
        Model {
            tree: Tree::default(),
            sites: Vec::new(),
            spreads: Vec::new(),
            // Few inputs can afford enough for a fit on one side of a jump.
            neighbours: support(terms) + if dimensions <= 2 { 4 } else { 0 },
            probes: (0..PROBES).map(probe).collect(),
        }
    }

    /// Adds a point, and gives the spheres that changed, its own first. Gives none if its place is taken.
    pub fn insert(&mut self, execution: usize, position: Vec<f64>, outputs: Vec<f64>) -> Vec<usize> {
        let neighbours = self.tree.nearest(&position, self.neighbours);
        if position.is_empty() || neighbours.first().is_some_and(|nearest| nearest.distance < APART) {
            return Vec::new();
        }
        let point = self.sites.len();
        let mut touched = vec![point];
        for holder in self.tree.holding(&position) {
            let site = &mut self.sites[holder.point];
            keep_nearest(&mut site.neighbours, Neighbour { point, distance: holder.distance }, self.neighbours);
            site.stale = true;
            touched.push(holder.point);
        }
        let new_outputs = outputs.len() > self.spreads.len();
        self.tree.insert(position);
        self.sites.push(Site { execution, outputs, neighbours, fit: None, convergence: 1.0, stale: true });
        if new_outputs || point < 16 || point.is_power_of_two() {
            self.measure_spreads();
        }
        let eager = (EAGER_WORK / self.neighbours.pow(3)).max(1);
        for (rank, &point) in touched.iter().enumerate() {
            let last = self.sites[point].neighbours.get(self.neighbours - 1);
            self.tree.set_radius(point, last.map_or(f64::INFINITY, |last| last.distance));
            if rank < eager {
                self.refresh(point);
            }
        }
        touched
    }

    /// Fits the sphere, if its neighbours have changed.
    pub fn refresh(&mut self, point: usize) {
        if !std::mem::take(&mut self.sites[point].stale) {
            return;
        }
        let (site, centre) = (&self.sites[point], self.tree.centre(point));
        let sample = |neighbour: &Neighbour| Sample {
            offset: difference(self.tree.centre(neighbour.point), centre),
            distance: neighbour.distance,
            outputs: &self.sites[neighbour.point].outputs,
        };
        let samples: Vec<Sample> = site.neighbours.iter().filter(|n| self.alike(point, n.point)).map(sample).collect();
        let fit = Fit::new(&site.outputs, &samples, &self.spreads);
        let convergence = fit.as_ref().map_or(1.0, |fit| self.change(point, fit));
        (self.sites[point].fit, self.sites[point].convergence) = (fit, convergence);
    }

    pub fn predict(&self, point: usize, position: &[f64]) -> Option<Vec<f64>> {
        Some(self.sites[point].fit.as_ref()?.at(&difference(position, self.tree.centre(point))))
    }

    /// Whether the same outputs are usable at both points.
    pub fn alike(&self, a: usize, b: usize) -> bool {
        let pattern = |point: usize| self.sites[point].outputs.iter().map(|&output| usable(output));
        pattern(a).eq(pattern(b))
    }

    /// How far a sphere may be wrong, in spreads.
    pub fn doubt(&self, point: usize) -> f64 {
        let site = &self.sites[point];
        site.fit.as_ref().map_or(1.0, |fit| (fit.error(&self.spreads) * fit.radius).max(0.1 * site.convergence))
    }

    /// The distance to the nearest point.
    pub fn room(&self, point: usize) -> f64 {
        self.sites[point].neighbours.first().map_or(1.0, |nearest| nearest.distance)
    }

    /// The neighbours with no nearer one in the way (Gabriel and Sokal, 1969), and by how many spreads the two
    /// spheres miss each other's centre, if they do.
    pub fn disagreements(&self, point: usize) -> impl Iterator<Item = (Neighbour, f64)> {
        let neighbours = &self.sites[point].neighbours;
        let adjacent = move |&(rank, far): &(usize, &Neighbour)| {
            neighbours[..rank].iter().all(|near| {
                let onward = distance(self.tree.centre(near.point), self.tree.centre(far.point));
                near.distance * near.distance + onward * onward > far.distance * far.distance
            })
        };
        neighbours.iter().take(COMPARED).enumerate().filter(adjacent).filter_map(move |(_, &other)| {
            let miss = |from: usize, to: usize| {
                Some(self.in_spreads(&self.predict(from, self.tree.centre(to))?, &self.sites[to].outputs))
            };
            let misses = miss(point, other.point).into_iter().chain(miss(other.point, point));
            let by = if self.alike(point, other.point) { misses.reduce(f64::min)? } else { 1.0 };
            (by > AGREEMENT).then_some((other, by))
        })
    }

    /// The sphere as it is reported, given which input each axis is.
    pub fn sphere(&self, point: usize, inputs: &[usize]) -> Option<Sphere> {
        let site = &self.sites[point];
        let fit = site.fit.as_ref()?;
        let polynomials = fit.curves.iter().map(|curve| {
            let constant =
                usable(curve.at_centre).then_some(Term { coefficient: curve.at_centre, factors: Vec::new() });
            let terms = curve.terms.iter().filter(|term| term.1 != 0.0).map(|&(term, coefficient)| Term {
                coefficient: coefficient * fit.radius.powi(term.degree() as i32),
                factors: term.factors().map(|axis| inputs[axis]).collect(),
            });
            let degree = curve.terms.last().map_or(0, |(term, _)| term.degree());
            Polynomial { degree, terms: constant.into_iter().chain(terms).collect() }
        });
        Some(Sphere {
            centre: site.execution,
            inputs: inputs.to_vec(),
            radius: fit.radius,
            convergence: site.convergence,
            polynomials: polynomials.collect(),
        })
    }

    /// The mean change over the sphere. A new sphere is compared with the nearest one, which stood for it before.
    fn change(&self, point: usize, fit: &Fit) -> f64 {
        let mut predecessors = [point].into_iter().chain(self.sites[point].neighbours.iter().map(|n| n.point));
        let Some(old) = predecessors.find(|&old| self.sites[old].fit.is_some()) else { return 1.0 };
        let changes = self.probes.iter().filter_map(|probe| {
            let position = moved(self.tree.centre(point), probe, fit.radius);
            let new = fit.at(&difference(&position, self.tree.centre(point)));
            Some(self.in_spreads(&new, &self.predict(old, &position)?))
        });
        changes.sum::<f64>() / PROBES as f64
    }

    /// The largest difference of two usable outputs.
    fn in_spreads(&self, a: &[f64], b: &[f64]) -> f64 {
        let differences = a.iter().zip(b).zip(&self.spreads).map(|((a, b), spread)| (a - b).abs() / spread);
        differences.filter(|&difference| usable(difference)).fold(0.0, f64::max)
    }

    /// Leaves out the extremes where it can, so that one pole does not make everything else look flat.
    fn measure_spreads(&mut self) {
        let outputs = self.sites.iter().map(|site| site.outputs.len()).max().unwrap_or(0);
        let spread = |output: usize| {
            let values = self.sites.iter().filter_map(|site| site.outputs.get(output).copied());
            let mut values: Vec<f64> = values.filter(|&value| usable(value)).collect();
            values.sort_by(f64::total_cmp);
            let width = |skip: usize| Some(values.iter().nth_back(skip)? - values.get(skip)?);
            [values.len() / 8, 0].into_iter().filter_map(width).find(|&width| width > 1e-150).unwrap_or(1.0)
        };
        self.spreads = (0..outputs).map(spread).collect();
    }
}
