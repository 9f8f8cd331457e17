//! Local minimisation by BFGS with finite differences (Nocedal and Wright, "Numerical Optimization", chapter 6).

use crate::vector::{add_multiple, difference, dot, moved};

/// A position, and the value there.
#[derive(Clone)]
pub struct Spot {
    pub position: Vec<f64>,
    pub value: f64,
}

pub trait Landscape {
    /// The value at an allowed position near this one. It is infinite where there is none.
    fn visit(&mut self, position: &[f64]) -> Spot;

    /// The step for a finite difference.
    fn nudge(&self, position: &[f64], axis: usize) -> f64;
}

const BACKTRACKS: usize = 6;
const MOST_DIFFERENCES: usize = 300;

/// Goes downhill, by steps of at most `reach`.
pub fn minimise(landscape: &mut impl Landscape, mut best: Spot, reach: f64, iterations: usize) -> Spot {
    // The inverse Hessian is kept as the steps, and the changes of gradient over them.
    let mut history: Vec<(Vec<f64>, Vec<f64>)> = Vec::new();
    let mut last: Option<(Vec<f64>, Vec<f64>)> = None;
    for _ in 0..iterations.min(MOST_DIFFERENCES / best.position.len()).max(1) {
        let gradient = gradient(landscape, &best);
        if let Some((position, before)) = last.take() {
            let (step, change) = (difference(&best.position, &position), difference(&gradient, &before));
            if dot(&step, &change) > 1e-8 * (dot(&step, &step) * dot(&change, &change)).sqrt() {
                history.push((step, change));
            }
        }
        let uphill = newton_step(&gradient, &history);
        let length = dot(&uphill, &uphill).sqrt();
        if !length.is_normal() {
            break;
        }
        let mut times = if history.is_empty() { reach / length } else { (reach / length).min(1.0) };
        let slope = dot(&gradient, &uphill);
        let lower = (0..BACKTRACKS).find_map(|_| {
            let spot = landscape.visit(&moved(&best.position, &uphill, -times));
            // The lowest point of the parabola through what is known.
            let share = slope * times / (2.0 * (spot.value - best.value + slope * times));
            times *= if share > 0.0 { share.clamp(0.1, 0.5) } else { 0.4 };
            (spot.value < best.value).then_some(spot)
        });
        match lower {
            Some(lower) => last = Some((std::mem::replace(&mut best, lower).position, gradient)),
            None if history.is_empty() => break,
            None => history.clear(),
        }
    }
    best
}

/// Zero along an axis where downhill is not allowed, so that the search slides along a wall.
fn gradient(landscape: &mut impl Landscape, at: &Spot) -> Vec<f64> {
    let partial = |axis: usize| {
        let nudge = landscape.nudge(&at.position, axis);
        let mut slope = |nudge: f64| {
            let mut position = at.position.clone();
            position[axis] += nudge;
            let spot = landscape.visit(&position);
            let went = spot.position[axis] - at.position[axis];
            (spot.value.is_finite() && went != 0.0).then(|| (spot.value - at.value) / nudge)
        };
        match slope(nudge) {
            Some(slope) if slope > 0.0 && at.position[axis] <= 0.0 => 0.0,
            Some(slope) => slope,
            None => slope(-nudge).map_or(0.0, |slope| slope.max(0.0)),
        }
    };
    (0..at.position.len()).map(partial).collect()
}

fn newton_step(gradient: &[f64], history: &[(Vec<f64>, Vec<f64>)]) -> Vec<f64> {
    let mut result = gradient.to_vec();
    let mut weights = Vec::new();
    for (step, change) in history.iter().rev() {
        let weight = dot(step, &result) / dot(step, change);
        add_multiple(&mut result, change, -weight);
        weights.push(weight);
    }
    if let Some((step, change)) = history.last() {
        let scale = dot(step, change) / dot(change, change);
        result.iter_mut().for_each(|part| *part *= scale);
    }
    for ((step, change), weight) in history.iter().zip(weights.iter().rev()) {
        let correction = weight - dot(change, &result) / dot(step, change);
        add_multiple(&mut result, step, correction);
    }
    result
}
