//! Where a model of a function breaks its contract (Meinke and Niu, 2010).

use domains::Interval;
use ir::Order;

use crate::evaluator::Evaluator;
use crate::normal::Normaliser;
use crate::script::script;
use crate::{Expr, Formula, Specification};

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
    pub fn counterexample(&self, sphere: &Sphere, outputs: &[Expr], work: u64, solver: Option<Solver>) -> Answer {
        let count = sphere.bounds.len();
        let value = |k: usize| match k.checked_sub(count) {
            Some(output) => outputs.get(output).cloned().unwrap_or(Expr::Constant(f64::NAN)),
            None => Expr::Free(k),
        };
        let broken = self.ensures.substitute(&value).negated();
        let formula = Formula::All(vec![sphere.formula(), self.requires.substitute(&value), broken]);

        // Only the inputs that can vary are searched. They take numbers that no quantifier has.
        let varying: Vec<usize> = (0..count).filter(|&k| sphere.bounds[k].as_point().is_none()).collect();
        let with_inputs = |variable: &dyn Fn(usize) -> Expr| {
            formula.substitute(&|k| varying.binary_search(&k).map_or(Expr::Constant(sphere.bounds[k].lo), variable))
        };
        let mut normaliser = Normaliser::new(0);
        let bound = (0..varying.len()).map(|k| usize::MAX - k).collect();
        let block = normaliser.block(bound, (&with_inputs(&|k| Expr::Bound(usize::MAX - k)), true));
        let mut evaluator = Evaluator::new(&[], normaliser.slots, work);
        let found = match (evaluator.exists(&block), solver) {
            (Some(true), _) => evaluator.point,
            (Some(false), _) => return Answer::Nowhere,
            (None, Some(solver)) if let Some((text, names)) = script(&with_inputs(&Expr::Free), varying.len()) => {
                match solver(&text, &names) {
                    Answer::At(values) => values,
                    other => return other,
                }
            }
            (None, _) => return Answer::Unknown,
        };
        let mut input: Vec<f64> = sphere.bounds.iter().map(|side| side.lo).collect();
        varying.iter().zip(found).for_each(|(&k, value)| input[k] = value.clamp(input[k], sphere.bounds[k].hi));
        Answer::At(input)
    }
}

impl Sphere<'_> {
    fn formula(&self) -> Formula {
        let at_most = |a: Expr, b: Expr| Formula::Compare(Order::Float.le(), a, b);
        let (mut parts, mut distance) = (Vec::new(), Expr::Constant(0.0));
        for (k, side) in self.bounds.iter().enumerate().filter(|(_, side)| side.as_point().is_none()) {
            let reach = Interval::symmetric(self.radius) * Interval::point(self.unit[k]);
            let Some(side) = side.intersect(Interval::point(self.center[k]) + reach) else {
                return Formula::Any(Vec::new());
            };
            parts.extend(side.lo.is_finite().then(|| at_most(Expr::Constant(side.lo), Expr::Free(k))));
            parts.extend(side.hi.is_finite().then(|| at_most(Expr::Free(k), Expr::Constant(side.hi))));
            let offset = (Expr::Free(k) - Expr::Constant(self.center[k])) / Expr::Constant(self.unit[k] * self.radius);
            distance = distance + offset.clone() * offset;
        }
        // With one input, its ends say it all.
        if parts.len() > 2 && self.radius.is_finite() && self.radius > 0.0 {
            parts.push(at_most(distance, Expr::Constant(1.0)));
        }
        Formula::All(parts)
    }
}
