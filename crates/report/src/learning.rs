//! What `learn` adds to a function, as data and as text.

use serde::Serialize;
use serde_json::Value;

use crate::Function;
use crate::summary::counted;
use crate::text::{assignments, figure, printable};

/// A number that is not finite is written as null.
#[derive(Clone, Debug, Serialize)]
pub struct Learn {
    /// The nearest that a run came to breaking the contract.
    pub least_margin: Option<LeastMargin>,
    /// What the lists of a point or a sphere hold, in order.
    pub inputs: Vec<Axis>,
    pub outputs: Vec<String>,
    pub point_count: usize,
    /// All of them in the order of their runs, or an even selection that ends with the last.
    pub points: Vec<TestedPoint>,
    pub sphere_count: usize,
    /// All of them, or an even selection.
    pub spheres: Vec<Sphere>,
}

#[derive(Clone, Debug, Serialize)]
pub struct LeastMargin {
    pub margin: f64,
    pub input: Value,
}

#[derive(Clone, Debug, Serialize)]
pub struct Axis {
    pub name: String,
    pub range: [f64; 2],
    /// How the range maps to 0..1: `linear`, `log` or `asinh-asinh`.
    pub scale: &'static str,
}

#[derive(Clone, Debug, Serialize)]
pub struct TestedPoint {
    pub input: Vec<f64>,
    /// Empty for a run that failed.
    pub output: Vec<f64>,
    pub margin: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Sphere {
    pub centre: Vec<f64>,
    /// The indices of the inputs that vary in it. The others keep the centre's values.
    pub varying: Vec<usize>,
    /// In scaled inputs.
    pub radius: f64,
    pub convergence: f64,
    /// One for each output.
    pub polynomials: Vec<Polynomial>,
}

/// In terms of `(scaled input - scaled centre) / radius`.
#[derive(Clone, Debug, Serialize)]
pub struct Polynomial {
    pub degree: usize,
    pub coefficients: Vec<f64>,
    /// For each coefficient, the indices of the inputs that it multiplies.
    pub factors: Vec<Vec<usize>>,
}

pub fn text(function: &Function, learn: &Learn) -> Option<String> {
    let LeastMargin { margin, input } = learn.least_margin.as_ref()?;
    let sign = if *margin < 0.0 { "-" } else { "" };
    let size = if *margin == 0.0 { "0".to_owned() } else { figure(margin.abs()) };
    let tested = counted(learn.point_count as u64, "input");
    Some(printable(&format!(
        "{}: the least margin of {tested} is {sign}{size}, at {}",
        function.name,
        assignments(input)
    )))
}
