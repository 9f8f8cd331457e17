//! Inputs chosen without the model, so that a wrong model cannot trap the search.

use rand::Rng;

use crate::Warp;
use crate::model::Model;
use crate::space::{Frame, Space};
use crate::vector::{between, dot, moved};

pub type Random = rand_xoshiro::Xoshiro256PlusPlus;

/// Draws that may be refused before the precondition counts as narrow.
const PLAIN_DRAWS: usize = 200;

/// Of so many draws, a space-filling step takes the furthest from all tested points (Mitchell, 1991).
const RIVALS: usize = 6;

pub struct Explorer<'a> {
    pub frame: &'a Frame,
    pub model: &'a Model,
}

impl Explorer<'_> {
    /// A new admitted input, if a few hundred draws meet one.
    pub fn next(&self, space: &mut Space, random: &mut Random) -> Option<Vec<f64>> {
        let style = random.random_range(0..8);
        if style < 2 {
            let input = self.at_ends(random);
            if space.may_run(&input) {
                return Some(input);
            }
        }
        let rivals = if style < 6 { RIVALS } else { 1 };
        let drawn: Vec<Vec<f64>> = (0..rivals).map_while(|_| self.draw(space, random)).collect();
        let room = |input: &[f64]| {
            self.model.tree.nearest(&self.frame.position(input), 1).first().map_or(0.0, |nearest| nearest.distance)
        };
        let roomiest = drawn.into_iter().map(|input| (room(&input), input)).max_by(|a, b| a.0.total_cmp(&b.0));
        roomiest.map(|(_, input)| input).or_else(|| self.in_narrow_precondition(space, random))
    }

    fn draw(&self, space: &mut Space, random: &mut Random) -> Option<Vec<f64>> {
        (0..PLAIN_DRAWS).map(|_| self.uniform(random)).find(|input| space.may_run(input))
    }

    fn uniform(&self, random: &mut Random) -> Vec<f64> {
        // A warp must not hide the large values, which are most of the range.
        let by_value = random.random_ratio(1, 4);
        let mut input = self.frame.base.clone();
        for (&index, scale) in self.frame.axes.iter().zip(&self.frame.scales) {
            let share: f64 = random.random();
            input[index] = if by_value && scale.warp != Warp::Linear && scale.high - scale.low < 1e30 {
                scale.rounded(scale.low + share * (scale.high - scale.low))
            } else {
                scale.value(share)
            };
        }
        input
    }

    /// With many inputs at an end of their range or at zero, or else very near there.
    fn at_ends(&self, random: &mut Random) -> Vec<f64> {
        let mut input = self.uniform(random);
        let (share, exactly) = (random.random_range(0.3..1.3), random.random());
        for (&index, scale) in self.frame.axes.iter().zip(&self.frame.scales) {
            if random.random::<f64>() < share {
                let ends = [scale.low, scale.high, scale.rounded(0.0)];
                let end = ends[random.random_range(0..ends.len())];
                let (from, away) = (scale.scaled(end), 10f64.powf(random.random_range(-9.0..-2.0)));
                let up = end == scale.low || (end < scale.high && random.random());
                input[index] = if exactly { end } else { scale.value(if up { from + away } else { from - away }) };
            }
        }
        input
    }

    fn in_narrow_precondition(&self, space: &mut Space, random: &mut Random) -> Option<Vec<f64>> {
        let repaired = space.problem.repair(&self.uniform(random));
        if let Some(input) = repaired.filter(|input| self.frame.holds(input) && space.may_run(input)) {
            return Some(input);
        }
        let near_tested = |_| {
            if self.model.sites.is_empty() {
                return self.at_ends(random);
            }
            let [from, to] = [(); 2].map(|()| self.model.tree.centre(random.random_range(0..self.model.sites.len())));
            self.frame.input(&if random.random() {
                between(from, to, random.random_range(-1.0..2.0))
            } else {
                moved(from, &direction(from.len(), random), 10f64.powf(random.random_range(-6.0..0.0)))
            })
        };
        (0..PLAIN_DRAWS).map(near_tested).find(|input| space.may_run(input))
    }
}

/// A unit vector, nearly uniform.
pub fn direction(dimensions: usize, random: &mut Random) -> Vec<f64> {
    let mut direction: Vec<f64> = (0..dimensions).map(|_| random.random::<f64>() - random.random::<f64>()).collect();
    let length = dot(&direction, &direction).sqrt().max(f64::MIN_POSITIVE);
    direction.iter_mut().for_each(|part| *part /= length);
    direction
}
