//! The weights of the choices in building one path. No one set suits all code, so each attempt draws its own.

use std::hash::BuildHasher;

use rand::Rng;
use rand::seq::IndexedRandom;
use rustc_hash::FxBuildHasher;
use symbolic::Link;

use super::Settings;

/// The order of segments, the chances of a split and of a backward step, and how much is predicted.
const MANNERS: [(Order, f64, f64, Prediction); 7] = [
    (Order::First, 0.0, 0.0, Prediction::Once),
    (Order::Last, 0.0, 1.0, Prediction::Always),
    (Order::First, 0.0, 0.0, Prediction::Once),
    (Order::Random, 0.15, 0.4, Prediction::Always),
    (Order::First, 0.0, 0.0, Prediction::Once),
    (Order::First, 0.0, 0.0, Prediction::Always),
    (Order::First, 0.0, 0.0, Prediction::Once),
];

/// The weight of an arm that a habit favours.
const HABIT: f64 = 30.0;

#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub order: Order,
    /// The chance that a segment is split at a random node.
    pub split: f64,
    /// The chance that a step is taken from a segment's end and not from its start.
    pub backward: f64,
    /// The weight of staying in a loop, where leaving it weighs 1.
    pub stay: f64,
    pub prediction: Prediction,
    /// Picks an arm of each branch to favour on every turn of a loop, which drives counters to their extremes.
    habit: Option<u64>,
}

/// Which open segment is worked on next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    First,
    Last,
    Random,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prediction {
    Never,
    /// In the segments that a path starts with, but not again after each step.
    Once,
    Always,
}

/// Shares the work for one target evenly among the manners, so that the cheap ones are tried more often.
#[derive(Default)]
pub struct Rota {
    spent: [u64; MANNERS.len()],
    current: usize,
}

impl Rota {
    /// The very first style prefers short paths, which are the easiest to solve.
    pub fn next(&mut self, settings: Settings, random: &mut impl Rng) -> Style {
        self.current = (0..MANNERS.len()).min_by_key(|&manner| self.spent[manner]).unwrap_or(0);
        let weights: &[f64] = if self.spent[0] == 0 { &[0.01] } else { &[0.1, 1.0, 3.0, 8.0, 20.0, 60.0] };
        let habit = random.random_ratio(1, 3).then(|| random.random());
        Style { habit, ..Style::new(self.current, settings, weights, random) }
    }

    pub fn charge(&mut self, work: u64) {
        self.spent[self.current] += work;
    }
}

impl Style {
    /// Loops run a few times as often as dozens of times, and the arms of a branch weigh the same.
    pub fn for_drawing(settings: Settings, random: &mut impl Rng) -> Style {
        Style::new(random.random_range(0..MANNERS.len()), settings, &[2.0, 4.0, 8.0, 16.0, 32.0], random)
    }

    /// The weight of an arm of a branch that does not leave a loop.
    pub fn arm(&self, link: Link) -> f64 {
        let favours = |habit| (FxBuildHasher.hash_one((habit, link.from)) >> 8) as usize % 2 == link.index % 2;
        if self.habit.is_some_and(favours) { HABIT } else { 1.0 }
    }

    fn new(manner: usize, settings: Settings, weights: &[f64], random: &mut impl Rng) -> Style {
        let (order, split, backward, prediction) = MANNERS[manner];
        let stay = settings.loop_weight.or_else(|| weights.choose(random).copied()).unwrap_or(1.0);
        let prediction = if settings.predict { prediction } else { Prediction::Never };
        Style { order, split, backward, stay, prediction, habit: None }
    }
}
