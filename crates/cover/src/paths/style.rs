//! The weights of the choices in building one path. No one set suits all code, so each attempt draws its own.

use rand::Rng;
use rand::seq::IndexedRandom;

use super::Settings;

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

impl Style {
    /// For the attempt with this number, from 0. The first prefers short paths, which are the easiest to solve.
    pub fn draw(settings: Settings, attempt: u64, random: &mut impl Rng) -> Style {
        let (order, split, backward, prediction) = match attempt % 8 {
            0 | 1 | 4 | 6 => (Order::First, 0.0, 0.0, Prediction::Once),
            2 => (Order::Last, 0.0, 1.0, Prediction::Always),
            3 => (Order::Random, 0.1, 0.5, Prediction::Always),
            5 => (Order::First, 0.0, 0.0, Prediction::Always),
            _ => (Order::Random, 0.3, 0.2, Prediction::Always),
        };
        let varied = *[0.2, 1.0, 2.0, 4.0, 12.0, 40.0].choose(random).unwrap_or(&1.0);
        let stay = settings.loop_weight.unwrap_or(if attempt == 0 { 0.01 } else { varied });
        Style {
            order,
            split,
            backward,
            stay,
            prediction: if settings.predict { prediction } else { Prediction::Never },
        }
    }
}
