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
    pub fn new(axes: Vec<usize>, base: Vec<f64>, scales: &[Scale]) -> Frame {
        Frame { scales: axes.iter().map(|&input| scales[input]).collect(), axes, base }
    }

    /// The nearest input to a position, which may lie outside the cube.
    pub fn input(&self, position: &[f64]) -> Vec<f64> {
        let mut input = self.base.clone();
        for ((&index, scale), &scaled) in self.axes.iter().zip(&self.scales).zip(position) {
            input[index] = scale.value(if scaled.is_nan() { 0.0 } else { scaled });
        }
        input
    }

    /// Whether only the axes differ from the base.
    pub fn holds(&self, input: &[f64]) -> bool {
        input.iter().zip(&self.base).enumerate().all(|(index, (a, b))| a == b || self.axes.contains(&index))
    }

    pub fn position(&self, input: &[f64]) -> Vec<f64> {
        self.axes.iter().zip(&self.scales).map(|(&index, scale)| scale.scaled(input[index])).collect()
    }
}
