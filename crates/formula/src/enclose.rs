//! Bounds on an expression over a box: plain intervals, cut down by mean-value forms with the best centres
//! (Baumann, "Optimal centered forms", 1988). Those are exact where the expression is monotonic.

use domains::Interval;
use ir::MathFn;
use smallvec::{SmallVec, smallvec};

use crate::Operation;
use crate::evaluator::Evaluator;
use crate::tape::{Step, Tape};

/// `None` where a step may have no value.
type Values = SmallVec<[Option<Interval>; 32]>;
/// The variables that vary, each with its partial derivative.
type Gradient = SmallVec<[(usize, Interval); 4]>;

const UNIT: Interval = Interval { lo: -1.0, hi: 1.0 };
const FRACTION: Interval = Interval { lo: 0.0, hi: 1.0 };

impl Evaluator {
    /// Holds the value at each point of `self.region`. `None` if some point may have none.
    pub fn enclose(&mut self, tape: &Tape) -> Option<Interval> {
        *self.values(tape).last()?
    }

    /// As `enclose`, but tighter where the sign is in doubt.
    pub fn enclose_sign(&mut self, tape: &Tape) -> Option<Interval> {
        let values = self.values(tape);
        let mut range = (*values.last()?)?;
        let varies = |step: &Step| matches!(*step, Step::Variable(slot) if self.region[slot].as_point().is_none());
        if !range.contains(0.0) || !tape.steps.iter().any(varies) {
            return Some(range);
        }
        let Some(gradient) = self.gradient(tape, &values) else { return Some(range) };
        for direction in [Interval::ONE, -Interval::ONE] {
            if let Some(form) = self.mean_value(tape, &gradient, direction).filter(|_| range.contains(0.0)) {
                range = range.intersect(form).unwrap_or(range);
            }
        }
        Some(range)
    }

    pub fn is_continuous(&mut self, tape: &Tape) -> bool {
        let values = self.values(tape);
        self.gradient(tape, &values).is_some()
    }

    /// Centred for the best lower bound on `direction` times the value.
    fn mean_value(&mut self, tape: &Tape, gradient: &Gradient, direction: Interval) -> Option<Interval> {
        let sides: Gradient = gradient.iter().map(|&(slot, _)| (slot, self.region[slot])).collect();
        let mut change = Interval::ZERO;
        for (&(slot, slope), &(_, side)) in gradient.iter().zip(&sides) {
            let Interval { lo, hi } = slope * direction;
            let centre = match () {
                _ if lo >= 0.0 => side.lo,
                _ if hi <= 0.0 => side.hi,
                _ => (hi * side.lo - lo * side.hi) / (hi - lo),
            };
            let centre = if centre.is_finite() { centre.clamp(side.lo, side.hi) } else { side.middle() };
            self.region[slot] = Interval::point(centre);
            change = change + slope * (side - self.region[slot]);
        }
        let at_centre = self.enclose(tape);
        sides.iter().for_each(|&(slot, side)| self.region[slot] = side);
        Some(at_centre? + change)
    }

    fn values(&mut self, tape: &Tape) -> Values {
        self.charge(tape.steps.len());
        let mut values = Values::new();
        for step in &tape.steps {
            let value = match *step {
                Step::Constant(value) => Some(crate::evaluator::around(value)),
                Step::Variable(slot) => Some(self.region[slot]),
                Step::Power(a, 2) => values[a].map(Interval::square),
                Step::Power(a, n) => values[a].filter(|base| n >= 0 || !base.contains(0.0)).map(|base| base.powi(n)),
                Step::Apply(operation, [a, b]) => {
                    self.charge(if let Operation::Library(_) = operation { 6 } else { 0 });
                    values[a].zip(values[b]).and_then(|(a, b)| apply(operation, a, b))
                }
                Step::Choice(ref condition, [a, b]) => match self.truth(condition) {
                    Some(holds) => values[if holds { a } else { b }],
                    None => values[a].zip(values[b]).map(|(a, b)| a.hull(b)),
                },
            };
            values.push(value);
        }
        values
    }

    /// By reverse differentiation. `None` unless the expression is known to be continuous over the region.
    fn gradient(&mut self, tape: &Tape, values: &Values) -> Option<Gradient> {
        self.charge(2 * tape.steps.len());
        let mut weights: Values = smallvec![None; values.len()];
        *weights.last_mut()? = Some(Interval::ONE);
        let mut gradient = Gradient::new();
        for (k, step) in tape.steps.iter().enumerate().rev() {
            let Some(weight) = weights[k] else { continue };
            let value = values[k]?;
            let mut pass = |to: usize, slope: Interval| {
                weights[to] = Some(weights[to].unwrap_or(Interval::ZERO) + weight * slope);
            };
            match *step {
                _ if value.as_point().is_some() => {}
                Step::Constant(_) => {}
                Step::Variable(slot) => match gradient.iter_mut().find(|(other, _)| *other == slot) {
                    Some((_, slope)) => *slope = *slope + weight,
                    None => gradient.push((slot, weight)),
                },
                Step::Power(a, n) => pass(a, Interval::integer(n.into()) * values[a]?.powi(n - 1)),
                Step::Choice(ref condition, [a, b]) => pass(if self.truth(condition)? { a } else { b }, Interval::ONE),
                Step::Apply(operation, [a, b]) => {
                    let [first, second] = slopes(operation, values[a]?, values[b]?, value)?;
                    pass(a, first);
                    pass(b, second);
                }
            }
        }
        Some(gradient)
    }
}

fn apply(operation: Operation, a: Interval, b: Interval) -> Option<Interval> {
    match operation {
        Operation::Add => Some(a + b),
        Operation::Subtract => Some(a - b),
        Operation::Multiply => Some(a * b),
        Operation::Divide => (!b.contains(0.0)).then(|| a / b),
        Operation::Negate => Some(-a),
        Operation::Abs => Some(a.abs()),
        Operation::Sqrt => a.sqrt().filter(|_| a.lo >= 0.0),
        Operation::Floor => Some(Interval { lo: a.lo.floor(), hi: a.hi.floor() }),
        Operation::Library(function) => {
            use MathFn::*;
            let value = Interval::apply(function, &[a, b][..function.arity().min(2)])?;
            let is_defined = match function {
                Tan => value.is_bounded(),
                Asin | Acos => a.magnitude() <= 1.0,
                Atanh => a.magnitude() < 1.0,
                Acosh => a.lo >= 1.0,
                Log | Log2 | Log10 => a.lo > 0.0,
                Log1p => a.lo > -1.0,
                Pow => {
                    let is_whole = b.as_point().is_some_and(|exponent| exponent.fract() == 0.0);
                    a.lo > 0.0 || is_whole && a.hi < 0.0 || b.lo > 0.0 && (is_whole || a.lo == 0.0)
                }
                _ => operation.is_supported(),
            };
            is_defined.then_some(value)
        }
    }
}

/// Holds the derivatives by each operand, and at a kink all slopes between. `None` if the operation may jump.
fn slopes(operation: Operation, a: Interval, b: Interval, value: Interval) -> Option<[Interval; 2]> {
    use MathFn::*;
    let (one, zero) = (Interval::ONE, Interval::ZERO);
    let of = |function: MathFn, x: Interval| Interval::apply(function, &[x]);
    let log = |base: f64| of(Log, Interval::point(base));
    let bell = || Some((one + one) / Interval::PI.sqrt()? * of(Exp, -a.square())?);
    let slope = match operation {
        Operation::Add => return Some([one, one]),
        Operation::Subtract => return Some([one, -one]),
        Operation::Multiply => return Some([b, a]),
        Operation::Divide => return Some([one / b, -value / b]),
        Operation::Negate => -one,
        Operation::Abs if a.lo >= 0.0 => one,
        Operation::Abs if a.hi <= 0.0 => -one,
        Operation::Abs => UNIT,
        Operation::Sqrt => one / (value + value),
        Operation::Floor => return None,
        Operation::Library(function) => match function {
            Fmin | Fmax if a.hi <= b.lo || b.hi <= a.lo => {
                return Some(if (a.hi <= b.lo) == (function == Fmin) { [one, zero] } else { [zero, one] });
            }
            Fmin | Fmax => return Some([FRACTION; 2]),
            Hypot if value.lo > 0.0 => return Some([a / value, b / value]),
            Hypot => return Some([UNIT; 2]),
            Pow if b.as_point().is_some() => b * Interval::apply(Pow, &[a, b - one])?,
            Pow if a.lo > 0.0 => return Some([b * value / a, value * of(Log, a)?]),
            Atan2 if b.lo > 0.0 || !a.contains(0.0) => return Some([b, -a].map(|it| it / (a.square() + b.square()))),
            Sin => of(Cos, a)?,
            Cos => -of(Sin, a)?,
            Tan => one + value.square(),
            Asin => one / (one - a.square()).sqrt()?,
            Acos => -one / (one - a.square()).sqrt()?,
            Atan => one / (one + a.square()),
            Sinh => of(Cosh, a)?,
            Cosh => of(Sinh, a)?,
            Tanh => one - value.square(),
            Asinh => one / (a.square() + one).sqrt()?,
            Acosh => one / (a.square() - one).sqrt()?,
            Atanh => one / (one - a.square()),
            Exp => value,
            Exp2 => value * log(2.0)?,
            Exp10 => value * log(10.0)?,
            Expm1 => value + one,
            Log => one / a,
            Log2 => one / (a * log(2.0)?),
            Log10 => one / (a * log(10.0)?),
            Log1p => one / (a + one),
            Cbrt => one / (Interval::point(3.0) * value.square()),
            Erf => bell()?,
            Erfc => -bell()?,
            _ => return None,
        },
    };
    Some([slope, zero])
}

impl Operation {
    /// Whether it has enclosures. Nothing is decided of one that has none.
    pub fn is_supported(self) -> bool {
        match self {
            Operation::Library(MathFn::Fmin | MathFn::Fmax) => true,
            Operation::Library(function) => domains::libm_ulps(function).is_some(),
            _ => true,
        }
    }
}
