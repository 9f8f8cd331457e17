//! A learned model, in the report's terms.

use learn::{Learned, Scale, Warp};
use report::{Axis, Learn, Polynomial, Sphere, TestedPoint};

use super::Trial;

const MOST_POINTS: usize = 1000;
const MOST_SPHERES: usize = 200;
/// In all the points, and again in all the spheres.
const MOST_NUMBERS: usize = 10_000;

pub fn summarise(trial: &Trial, learned: &Learned) -> Learn {
    let width = trial.inputs.axes.len() + trial.outputs.leaves.len() + 1;
    let points = evenly(learned.points.len(), MOST_POINTS.min(MOST_NUMBERS / width)).map(|index| {
        let learn::Point { input, outcome } = learned.points[index].clone();
        TestedPoint { input, output: outcome.outputs, margin: trial.margins[index] }
    });
    let terms = |sphere: &learn::Sphere| sphere.polynomials.iter().map(|it| it.terms.len()).sum::<usize>();
    let widest = width + learned.spheres.iter().map(terms).max().unwrap_or(0);
    let spheres = evenly(learned.spheres.len(), MOST_SPHERES.min(MOST_NUMBERS / widest)).map(|index| {
        let learn::Sphere { centre, radius, convergence, ref inputs, ref polynomials } = learned.spheres[index];
        let centre = learned.points[centre].input.clone();
        Sphere {
            centre,
            varying: inputs.clone(),
            radius,
            convergence,
            polynomials: polynomials.iter().map(polynomial).collect(),
        }
    });
    Learn {
        least_margin: trial.least_margin.clone(),
        inputs: trial.inputs.axes.iter().zip(&learned.scales).map(|(it, scale)| axis(&it.name, scale)).collect(),
        outputs: trial.outputs.leaves.iter().map(|leaf| leaf.name.clone()).collect(),
        point_count: learned.points.len(),
        points: points.collect(),
        sphere_count: learned.spheres.len(),
        spheres: spheres.collect(),
    }
}

/// Up to `most` indices below `count`, which end with the last.
fn evenly(count: usize, most: usize) -> impl Iterator<Item = usize> {
    let shown = count.min(most);
    (1..=shown).map(move |k| k * count / shown - 1)
}

fn axis(name: &str, scale: &Scale) -> Axis {
    let warp = match scale.warp {
        Warp::Linear => "linear",
        Warp::Log => "log",
        Warp::DoubleAsinh => "asinh-asinh",
    };
    Axis { name: name.to_owned(), range: [scale.low, scale.high], scale: warp.to_owned() }
}

fn polynomial(polynomial: &learn::Polynomial) -> Polynomial {
    let (coefficients, factors) = polynomial.terms.iter().map(|term| (term.coefficient, term.factors.clone())).unzip();
    Polynomial { degree: polynomial.degree, coefficients, factors }
}
