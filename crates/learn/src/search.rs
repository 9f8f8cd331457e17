//! The loop.

use std::time::Instant;

use rand::{Rng, SeedableRng};

use crate::{End, Learned, Point, Problem, Scale, Settings};

/// Searches for an input that breaks the contract, in as few executions as it can.
pub fn learn(problem: &mut dyn Problem, settings: &Settings) -> Learned {
    let start = Instant::now();
    let scales: Vec<Scale> = problem.inputs().into_iter().map(Scale::new).collect();
    let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(settings.seed);
    let (mut points, mut runs) = (settings.earlier.clone(), 0);
    let end = loop {
        if settings.runs.is_some_and(|most| runs >= most) || settings.time.is_some_and(|most| start.elapsed() >= most) {
            break End::Budget;
        }
        let draw = |_| scales.iter().map(|scale| scale.value(random.random())).collect::<Vec<f64>>();
        let Some(input) = (0..10_000).map(draw).find(|input| problem.admits(input)) else { break End::NoInput };
        let Some(outcome) = problem.execute(&input) else { break End::Stopped };
        runs += 1;
        let violated = outcome.violated;
        points.push(Point { input, outcome });
        if violated {
            break End::Violation;
        }
    };
    Learned { end, runs, points, scales, spheres: vec![], disagreements: vec![], own_time: start.elapsed() }
}
