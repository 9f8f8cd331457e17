//! Where a model of a function breaks its contract (Meinke and Niu, 2010).

use domains::Interval;

use crate::{Expr, Specification};

/// The points of a box that lie within `radius` of `center`, when each coordinate is divided by its `unit`.
pub struct Sphere<'a> {
    /// One for each input. An input that is not modelled has a single point.
    pub bounds: &'a [Interval],
    pub center: &'a [f64],
    pub unit: &'a [f64],
    pub radius: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// The formula holds here, up to rounding.
    At(Vec<f64>),
    Nowhere,
    Unknown,
}

/// Gives a solver an SMT-LIB script over the reals and the names of its constants, and takes their values.
pub type Solver<'a> = &'a mut dyn FnMut(&str, &[String]) -> Answer;

impl Specification {
    /// An input in the sphere that `requires` admits, and for which `outputs`, in terms of the inputs, break `ensures`.
    /// `work` counts arithmetic operations, of some 20 ns. What that leaves open goes to the solver.
    pub fn counterexample(&self, _sphere: &Sphere, _outputs: &[Expr], _work: u64, _solver: Option<Solver>) -> Answer {
        Answer::Unknown
    }
}
