//! The check of one sphere: the precondition, inside the sphere, and the negated postcondition on its polynomials.

use formula::{Answer, Expr, Interval};
use rand::Rng;

use crate::Warp;
use crate::explore::{Random, direction};
use crate::fit::{Curve, Fit};
use crate::minimise::{Landscape, Spot};
use crate::model::Model;
use crate::space::{Frame, Space};
use crate::vector::{add_multiple, between, difference, distance, dot, moved};

/// In spreads for each unit of distance.
const PRECISE: f64 = 1e-4;

/// The predicted margin over a part of a sphere.
pub struct Check<'a, 'p> {
    space: &'a mut Space<'p>,
    frame: &'a Frame,
    fit: &'a Fit,
    centre: &'a [f64],
    pub radius: f64,
    /// The offsets of points that speak for whatever is nearer to them than to the centre.
    rivals: Vec<Vec<f64>>,
    /// The mean of the neighbours.
    inland: Vec<f64>,
}

impl<'a, 'p> Check<'a, 'p> {
    /// Covers the sphere, but for the surroundings of failed runs.
    pub fn of_sphere(space: &'a mut Space<'p>, frame: &'a Frame, model: &'a Model, point: usize) -> Option<Self> {
        Check::new(space, frame, model, point, |other| !model.alike(point, other))
    }

    /// Covers the part of the sphere that is nearer to its centre than to any other. A wrong prediction there halves
    /// the room for the next.
    pub fn of_cell(space: &'a mut Space<'p>, frame: &'a Frame, model: &'a Model, point: usize) -> Option<Self> {
        Check::new(space, frame, model, point, |_| true)
    }

    fn new(
        space: &'a mut Space<'p>,
        frame: &'a Frame,
        model: &'a Model,
        point: usize,
        is_rival: impl Fn(usize) -> bool,
    ) -> Option<Self> {
        let (site, centre) = (&model.sites[point], model.tree.centre(point));
        let fit = site.fit.as_ref()?;
        let rivals = site.neighbours.iter().filter(|neighbour| is_rival(neighbour.point));
        let rivals = rivals.map(|rival| difference(model.tree.centre(rival.point), centre)).collect();
        // An exact fit needed only the nearest neighbours, but may speak for the whole sphere.
        let exact = fit.curves.iter().all(|curve| curve.error == 0.0);
        let radius = if exact { site.neighbours.last()?.distance } else { fit.radius };
        let mut inland = vec![0.0; centre.len()];
        for neighbour in &site.neighbours {
            add_multiple(&mut inland, model.tree.centre(neighbour.point), 1.0 / site.neighbours.len() as f64);
        }
        Some(Check { space, frame, fit, centre, radius, rivals, inland })
    }

    /// The least of some random spots, a few of them on the rim.
    pub fn sample(&mut self, count: usize, random: &mut Random) -> Option<Spot> {
        let spot = |index: usize| {
            let offset = moved(&vec![0.0; self.centre.len()], &direction(self.centre.len(), random), self.radius);
            let depth = if index % 8 == 7 { 1.0 } else { random.random::<f64>().powf(1.0 / offset.len() as f64) };
            self.at(&moved(self.centre, &offset, depth * self.share_inside(&offset)))
        };
        (0..count).map(spot).filter(|spot| spot.value.is_finite()).min_by(|a, b| a.value.total_cmp(&b.value))
    }

    /// By how much the polynomials' error could move the margin at a spot.
    pub fn uncertainty(&mut self, spot: &Spot) -> f64 {
        let (input, away) = (self.frame.input(&spot.position), distance(&spot.position, self.centre));
        let predicted = self.fit.at(&difference(&spot.position, self.centre));
        // Alternating signs move the differences of outputs too.
        let errors = self.fit.curves.iter().zip([1.0, -0.7].into_iter().cycle());
        let errors: Vec<f64> = errors.map(|(curve, sign)| curve.error * sign).collect();
        let shifts =
            [away, -away].map(|away| self.space.margin(&input, &moved(&predicted, &errors, away)) - spot.value);
        shifts.into_iter().filter(|shift| shift.is_finite()).map(f64::abs).fold(0.0, f64::max)
    }

    /// Half of the time, for a precise fit: a counterexample just past the first on the way from the centre to this
    /// one. Where the function turns away from a violation at a kink, a fault is a kink that comes a little late.
    pub fn perhaps_shallower(&mut self, spot: Spot, spreads: &[f64], random: &mut Random) -> Spot {
        if spot.value >= 0.0 || self.fit.error(spreads) > PRECISE || random.random() {
            return spot;
        }
        let deep = &spot.position;
        let (mut holds, mut breaks) = (0.0, 1.0);
        for _ in 0..24 {
            let middle = (holds + breaks) / 2.0;
            *if self.at(&between(self.centre, deep, middle)).value < 0.0 { &mut breaks } else { &mut holds } = middle;
        }
        let past = (1.0 - breaks) * 10f64.powf(random.random_range(-7.0..-2.0));
        let shallow = self.at(&between(self.centre, deep, breaks + past));
        if shallow.value < 0.0 && distance(&shallow.position, self.centre) > 0.0 { shallow } else { spot }
    }

    /// Random steps of a size that adapts (Rechenberg, 1973). They go on where gradients stop: along a ridge, between
    /// integers, and along the edge of the precondition.
    pub fn polish(&mut self, mut best: Spot, random: &mut Random) -> Spot {
        let mut size = 0.1 * self.radius;
        for _ in 0..12 * self.centre.len().min(4) {
            let mut position = direction(self.centre.len(), random);
            for (axis, at) in position.iter_mut().enumerate() {
                *at = best.position[axis] + *at * size.max(self.nudge(&best.position, axis));
            }
            let mut spot = self.visit(&position);
            if spot.value.is_infinite() {
                spot = self.last_admitted(&spot.position);
            }
            size = if spot.value < best.value { (2.0 * size).min(self.radius) } else { 0.8 * size };
            best = if spot.value < best.value { spot } else { best };
        }
        best
    }

    /// On the way out from among the neighbours.
    fn last_admitted(&mut self, outside: &[f64]) -> Spot {
        let (mut admitted, mut refused) = (self.inland.clone(), outside.to_vec());
        for _ in 0..16 {
            let middle = between(&admitted, &refused, 0.5);
            let side = if self.space.problem.admits(&self.frame.input(&middle)) { &mut admitted } else { &mut refused };
            *side = middle;
        }
        self.visit(&admitted)
    }

    /// Asks the contract's formula about the ball round the centre. Warped inputs would make no polynomial.
    pub fn decide(&mut self, hard: bool) -> Answer {
        let finite = self.fit.curves.iter().all(|curve| !curve.terms.is_empty());
        if !finite || self.frame.scales.iter().any(|scale| scale.warp != Warp::Linear) {
            return Answer::Unknown;
        }
        let (center, radius) = (self.frame.input(self.centre), self.radius);
        let mut unit = vec![1.0; center.len()];
        let mut bounds: Vec<Interval> = center.iter().map(|&value| Interval::point(value)).collect();
        let mut offsets = Vec::new();
        for (&index, scale) in self.frame.axes.iter().zip(&self.frame.scales) {
            unit[index] = scale.high - scale.low;
            let reach = radius * unit[index];
            bounds[index] = Interval::new(scale.low.max(center[index] - reach), scale.high.min(center[index] + reach));
            offsets.push((Expr::Free(index) - Expr::Constant(center[index])) * Expr::Constant(1.0 / unit[index]));
        }
        let outputs: Vec<Expr> = self.fit.curves.iter().map(|curve| expression(curve, &offsets)).collect();
        let sphere = formula::Sphere { bounds: &bounds, center: &center, unit: &unit, radius };
        self.space.problem.counterexample(&sphere, &outputs, hard)
    }

    /// The predicted margin at the input nearest to a position.
    pub fn at(&mut self, position: &[f64]) -> Spot {
        let input = self.frame.input(position);
        let position = self.frame.position(&input);
        if !self.space.problem.admits(&input) {
            return Spot { position, value: f64::INFINITY };
        }
        Spot { value: self.space.margin(&input, &self.fit.at(&difference(&position, self.centre))), position }
    }

    /// How much of an offset from the centre stays in the part that is covered.
    fn share_inside(&self, offset: &[f64]) -> f64 {
        let walls = self.rivals.iter().map(|rival| 2.0 * dot(rival, offset) / dot(rival, rival));
        1.0 / walls.fold(dot(offset, offset).sqrt() / self.radius, f64::max).max(1.0)
    }
}

impl Landscape for Check<'_, '_> {
    fn visit(&mut self, position: &[f64]) -> Spot {
        let offset: Vec<f64> =
            position.iter().zip(self.centre).map(|(at, centre)| at.clamp(0.0, 1.0) - centre).collect();
        match self.share_inside(&offset) {
            1.0 => self.at(position),
            share => self.at(&moved(self.centre, &offset, share)),
        }
    }

    fn nudge(&self, position: &[f64], axis: usize) -> f64 {
        self.frame.scales[axis].step(position[axis]).max(1e-6 * self.radius)
    }
}

fn expression(curve: &Curve, offsets: &[Expr]) -> Expr {
    let terms = curve.terms.iter().filter(|term| term.1 != 0.0).map(|&(term, coefficient)| {
        term.factors().fold(Expr::Constant(coefficient), |product, axis| product * offsets[axis].clone())
    });
    terms.fold(Expr::Constant(curve.at_centre), |sum, term| sum + term)
}
