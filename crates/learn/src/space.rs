//! The inputs as positions in a unit cube, whose axes are some of them.

use std::collections::HashSet;

use crate::{Problem, Scale};

/// The problem, and what has been run.
pub struct Space<'a> {
    pub problem: &'a mut dyn Problem,
    pub scales: Vec<Scale>,
    tried: HashSet<Vec<u64>>,
}

impl<'a> Space<'a> {
    pub fn new(problem: &'a mut dyn Problem) -> Space<'a> {
        Space { scales: problem.inputs().into_iter().map(Scale::new).collect(), problem, tried: HashSet::new() }
    }

    pub fn record(&mut self, input: &[f64]) {
        self.tried.insert(bits(input));
    }

    /// Whether the input is new and admitted.
    pub fn may_run(&mut self, input: &[f64]) -> bool {
        !self.tried.contains(&bits(input)) && self.problem.admits(input)
    }

    /// Infinite where the problem cannot tell.
    pub fn margin(&mut self, input: &[f64], outputs: &[f64]) -> f64 {
        let margin = if outputs.is_empty() { f64::NAN } else { self.problem.margin(input, outputs) };
        if margin.is_finite() { margin } else { f64::INFINITY }
    }
}

fn bits(input: &[f64]) -> Vec<u64> {
    input.iter().map(|value| (value + 0.0).to_bits()).collect()
}

/// The inputs that vary, and the values of the others.
pub struct Frame {
    pub axes: Vec<usize>,
    /// One for each axis.
    pub scales: Vec<Scale>,
    pub base: Vec<f64>,
}

impl Frame {
    /// Over all inputs that have more than one value.
    pub fn whole(scales: &[Scale]) -> Frame {
        let base = scales.iter().map(|scale| scale.low).collect();
        let (axes, scales) = scales.iter().copied().enumerate().filter(|(_, scale)| scale.low < scale.high).unzip();
        Frame { axes, scales, base }
    }

    /// The nearest input to a position, which may lie outside the cube.
    pub fn input(&self, position: &[f64]) -> Vec<f64> {
        let mut input = self.base.clone();
        for ((&index, scale), &scaled) in self.axes.iter().zip(&self.scales).zip(position) {
            input[index] = scale.value(if scaled.is_nan() { 0.0 } else { scaled });
        }
        input
    }

    /// Whether the axes are in range, and only they differ from the base.
    pub fn holds(&self, input: &[f64]) -> bool {
        let fits = |(index, value): (usize, &f64)| match self.axes.iter().position(|&axis| axis == index) {
            Some(axis) => (self.scales[axis].low..=self.scales[axis].high).contains(value),
            None => *value == self.base[index],
        };
        input.len() == self.base.len() && input.iter().enumerate().all(fits)
    }

    pub fn position(&self, input: &[f64]) -> Vec<f64> {
        self.axes.iter().zip(&self.scales).map(|(&index, scale)| scale.scaled(input[index])).collect()
    }
}
