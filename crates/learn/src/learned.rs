//! The result of a search, as plain data.

use std::time::Duration;

use crate::{Point, Scale};

#[derive(Clone, Debug)]
pub struct Learned {
    pub end: End,
    /// The calls of `execute` that gave an outcome.
    pub runs: u64,
    /// In the user's units: the earlier executions, then the new ones in order.
    pub points: Vec<Point>,
    /// For each input, how it maps to the unit interval, in which spheres are round.
    pub scales: Vec<Scale>,
    /// One for each point with usable outputs and enough neighbours.
    pub spheres: Vec<Sphere>,
    /// Pairs of nearby `points` between which the models disagree, the worst first. A jump may lie between them.
    pub disagreements: Vec<[usize; 2]>,
    /// The time spent outside `execute`.
    pub own_time: Duration,
}

/// Why the search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// The last of the points is a finding.
    Violation,
    /// The runs or the time are spent, or the interrupt is set.
    Budget,
    /// `execute` gave `None`.
    Stopped,
    /// No admitted input was found that has not been run. This proves nothing.
    NoInput,
}

/// The local model round one point. It says nothing outside its radius.
#[derive(Clone, Debug)]
pub struct Sphere {
    /// The index of a point.
    pub centre: usize,
    /// The inputs that vary in it. The others keep the centre's values.
    pub inputs: Vec<usize>,
    /// In scaled inputs.
    pub radius: f64,
    /// The mean change of the polynomials at their last fit, as a share of each output's spread. Small is converged.
    pub convergence: f64,
    /// One for each output. That of an output which is not finite at the centre has no terms.
    pub polynomials: Vec<Polynomial>,
}

/// An output in the user's units, as a function of `(scaled input - scaled centre) / radius`.
#[derive(Clone, Debug)]
pub struct Polynomial {
    pub degree: usize,
    pub terms: Vec<Term>,
}

#[derive(Clone, Debug)]
pub struct Term {
    pub coefficient: f64,
    /// The indices of the inputs to multiply: `[0, 0, 2]` is the first squared times the third.
    pub factors: Vec<usize>,
}
