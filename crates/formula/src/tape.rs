//! An expression as a row of steps, each of which uses earlier ones.

use domains::Interval;
use ir::MathFn;
use smallvec::SmallVec;

use crate::Operation;
use crate::evaluator::Evaluator;
use crate::normal::Node;

/// The last step gives the value.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tape {
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Constant(f64),
    Variable(usize),
    /// An operation with one operand has it twice.
    Apply(Operation, [usize; 2]),
    Power(usize, i32),
    Choice(Box<Node>, [usize; 2]),
}

/// How far back a step's twin is looked for, so that long tapes are built in linear time.
const MEMORY: usize = 256;

impl Tape {
    /// Equal steps are shared, so that intervals see that `(t - x) * (t - x)` is a square.
    pub fn push(&mut self, step: Step) -> usize {
        let step = match step {
            Step::Apply(Operation::Multiply, [a, b]) if a == b => Step::Power(a, 2),
            Step::Apply(Operation::Library(MathFn::Pow), [a, b])
                if let Step::Constant(exponent) = self.steps[b]
                    && exponent.fract() == 0.0
                    && exponent.abs() <= 1024.0 =>
            {
                Step::Power(a, exponent as i32)
            }
            _ => step,
        };
        let recent = self.steps.len().saturating_sub(MEMORY)..self.steps.len();
        recent.rev().find(|&k| self.steps[k] == step).unwrap_or_else(|| {
            self.steps.push(step);
            self.steps.len() - 1
        })
    }
}

impl Evaluator {
    /// The value at `self.point`, up to rounding. It may be NaN.
    pub fn estimate(&mut self, tape: &Tape) -> f64 {
        self.charge(1 + tape.steps.len() / 4);
        let mut values = SmallVec::<[f64; 64]>::new();
        for step in &tape.steps {
            let value = match *step {
                Step::Constant(value) => value,
                Step::Variable(slot) => self.point[slot],
                Step::Power(a, 2) => values[a] * values[a],
                Step::Power(a, exponent) => Interval::point(values[a]).powi(exponent).middle(),
                Step::Choice(ref condition, [a, b]) => values[if self.margin(condition) >= 0.0 { a } else { b }],
                Step::Apply(operation, [a, b]) => {
                    let (a, b) = (values[a], values[b]);
                    match operation {
                        Operation::Add => a + b,
                        Operation::Subtract => a - b,
                        Operation::Multiply => a * b,
                        Operation::Divide => a / b,
                        Operation::Negate => -a,
                        Operation::Abs => a.abs(),
                        Operation::Sqrt => a.sqrt(),
                        Operation::Floor => a.floor(),
                        Operation::Library(function) => {
                            self.charge(2);
                            let arguments = [a, b].map(Interval::point);
                            Interval::apply(function, &arguments[..function.arity().min(2)])
                                .filter(|_| !a.is_nan() && !b.is_nan())
                                .map_or(f64::NAN, Interval::middle)
                        }
                    }
                }
            };
            values.push(value);
        }
        values[values.len() - 1]
    }
}
