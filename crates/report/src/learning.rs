//! What `learn` adds to a function, as data and as text.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Function;
use crate::summary::counted;
use crate::text::{assignments, figure, printable};

/// A number that is not finite is written as null.
#[derive(Clone, Debug, Serialize, Deserialize)]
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LeastMargin {
    #[serde(with = "crate::floats")]
    pub margin: f64,
    pub input: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Axis {
    pub name: String,
    #[serde(with = "crate::floats")]
    pub range: [f64; 2],
    /// How the range maps to 0..1: `linear`, `log` or `asinh-asinh`.
    pub scale: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestedPoint {
    #[serde(with = "crate::floats")]
    pub input: Vec<f64>,
    /// Empty for a run that failed.
    #[serde(with = "crate::floats")]
    pub output: Vec<f64>,
    #[serde(with = "crate::floats")]
    pub margin: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sphere {
    #[serde(with = "crate::floats")]
    pub centre: Vec<f64>,
    /// The indices of the inputs that vary in it. The others keep the centre's values.
    pub varying: Vec<usize>,
    /// In scaled inputs.
    #[serde(with = "crate::floats")]
    pub radius: f64,
    #[serde(with = "crate::floats")]
    pub convergence: f64,
    /// One for each output.
    pub polynomials: Vec<Polynomial>,
}

/// In terms of `(scaled input - scaled centre) / radius`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Polynomial {
    pub degree: usize,
    #[serde(with = "crate::floats")]
    pub coefficients: Vec<f64>,
    /// For each coefficient, the indices of the inputs that it multiplies.
    pub factors: Vec<Vec<usize>>,
}

pub fn text(function: &Function, learn: &Learn) -> Option<String> {
    let LeastMargin { margin, input } = learn.least_margin.as_ref()?;
    // A tie has the least normal magnitude, so that it can carry a sign.
    let is_tie = margin.abs() <= f64::MIN_POSITIVE;
    let sign = if *margin < 0.0 && !is_tie { "-" } else { "" };
    let size = if is_tie { "0".to_owned() } else { figure(margin.abs()) };
    let tested = counted(learn.point_count as u64, "input");
    Some(printable(&format!(
        "{}: the least margin of {tested} is {sign}{size}, at {}",
        function.name,
        assignments(input)
    )))
}
