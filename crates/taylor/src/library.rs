//! The functions of the maths library, as accurate as [`domains::LIBM_ULPS`] says.

use domains::round::div_up;
use domains::{Interval, Value, forward, libm_ulps};
use ir::{BinaryOp, Conversion, EntityRef, MathFn, Op, Order, Type, UnaryOp};

use crate::curve::Curve;
use crate::enclosure::Enclosure;
use crate::ideal::Ideal;
use crate::model::Machine;
use crate::polynomial::Polynomial;
use crate::rounding::{Rounding, Unrounded, least_normal, nearest};
use crate::upward::{plus, times};
use crate::{Cell, EXACT, Model};

/// Whole exponents up to this size are expanded as such.
const MAX_WHOLE_EXPONENT: f64 = 1024.0;

impl Cell {
    /// Any arithmetic on floats, or a conversion to a float. `None` for other operations.
    pub fn apply(&self, op: &Op, operands: &[&Model], ty: Type) -> Option<Model> {
        use Conversion::*;
        Some(match (op, operands) {
            (Op::Binary(BinaryOp::FAdd, ..), [a, b]) => self.add(a, b, ty),
            (Op::Binary(BinaryOp::FSub, ..), [a, b]) => self.sub(a, b, ty),
            (Op::Binary(BinaryOp::FMul, ..), [a, b]) => self.mul(a, b, ty),
            (Op::Binary(BinaryOp::FDiv, ..), [a, b]) => self.div(a, b, ty),
            (Op::Binary(BinaryOp::CopySign, ..), [a, b]) => self.copy_sign(a, b),
            (Op::Unary(UnaryOp::FNeg, _), [a]) => self.neg(a),
            (Op::Unary(UnaryOp::FAbs, _), [a]) => self.abs(a),
            (Op::Unary(UnaryOp::Sqrt, _), [a]) => self.sqrt(a, ty),
            (Op::Unary(UnaryOp::Floor, _), [a]) => self.stairs(a, f64::floor, Interval::new(-1.0, 0.0)),
            (Op::Unary(UnaryOp::Ceil, _), [a]) => self.stairs(a, f64::ceil, Interval::new(0.0, 1.0)),
            (Op::Unary(UnaryOp::Trunc, _), [a]) => self.stairs(a, f64::trunc, Interval::symmetric(1.0)),
            (Op::Unary(UnaryOp::RoundEven, _), [a]) => self.stairs(a, f64::round_ties_even, Interval::symmetric(0.5)),
            (Op::Convert(FloatResize, _), [a]) => self.convert(a, ty),
            (Op::Convert(SignedToFloat | UnsignedToFloat, _), [a]) => {
                self.convert(&Model { ty: Type::I64, ..(*a).clone() }, ty)
            }
            (&Op::Math(function, _), _) => self.math(function, operands, ty),
            _ => return None,
        })
    }

    /// A call in the machine's types. An `int` argument may be [`EXACT`].
    pub fn math(&self, function: MathFn, arguments: &[&Model], ty: Type) -> Model {
        let are_numbers = arguments.iter().all(|argument| !argument.may_be_nan());
        match (function, arguments) {
            (MathFn::Fmin, [a, b]) if are_numbers => return self.min(a, b, ty),
            (MathFn::Fmax, [a, b]) if are_numbers => return self.max(a, b, ty),
            (MathFn::Round, [a]) => return self.stairs(a, f64::round, Interval::symmetric(0.5)),
            _ => {}
        }
        let set =
            |of: &&Model| if of.ty == EXACT { Value::within(Type::I32, Order::Signed, of.values()) } else { of.set() };
        let sets: Vec<Value> = arguments.iter().map(set).collect();
        let op = Op::Math(function, (0..sets.len()).map(ir::Value::new).collect());
        let machine = Machine::of(&forward(&op, &sets, ty));
        let is_regular = arguments.len() == 1 || arguments.iter().all(|argument| argument.is_finite());
        match is_regular.then(|| self.unrounded(function, arguments, ty)).flatten() {
            Some((result, rounding)) => self.rounded(result, rounding, machine, arguments, ty),
            None => self.opaque(machine, arguments.iter().fold(0, |inputs, argument| inputs | argument.inputs), ty),
        }
    }

    fn unrounded(&self, function: MathFn, arguments: &[&Model], ty: Type) -> Option<(Unrounded, Rounding)> {
        use MathFn::*;
        let rounding = libm_ulps(function).map_or(Rounding::NEAREST, Rounding::Library);
        let result = match (function, arguments) {
            (Fma, [a, b, c]) => self.add(&self.mul(a, b, EXACT), c, EXACT).into(),
            (Fdim, [a, b]) => self.max(&self.sub(a, b, EXACT), &self.constant(0.0, EXACT), EXACT).into(),
            (Ldexp, [a, exponent]) => {
                let exponent = exponent.as_constant().filter(|exponent| exponent.abs() <= 1022.0)?;
                let scale = f64::from_bits(((exponent + 1023.0) as u64) << 52);
                self.mul(a, &self.constant(scale, EXACT), EXACT).into()
            }
            (Fmod | Remainder, [a, b]) => return Some((self.left_over(function, a, b)?, Rounding::NONE)),
            (Hypot, [a, b]) => self.hypotenuse(a, b),
            (Atan2, [y, x]) => self.angle(y, x)?,
            (Pow, [base, exponent]) => self.power(base, exponent)?,
            (Powi, [base, exponent]) => {
                let exponent = exponent.as_constant().filter(|exponent| exponent.abs() <= MAX_WHOLE_EXPONENT)?;
                let result = self.along(Curve::Whole(exponent as i32), base);
                // It is a chain of products, and then a reciprocal, which must not be of an overflow or an underflow.
                let (sizes, least) = (result.exact.abs(), 4.0 * least_normal(ty));
                let is_safe = exponent >= 0.0 || least <= sizes.lo && sizes.hi <= 1.0 / least;
                return is_safe.then_some((result, Rounding::Library(exponent.abs() as u32 + libm_ulps(Pow)?)));
            }
            (_, [a]) if libm_ulps(function).is_some() => self.along(Curve::Library(function), a),
            _ => return None,
        };
        Some((result, rounding))
    }

    /// The operand's error is carried by the steepest slope between its ideal and its machine values.
    pub(crate) fn along(&self, curve: Curve, a: &Model) -> Unrounded {
        let between = a.values().hull(a.ideal.value.bounds);
        let unit = curve.unit(between.middle());
        let by_slope = |terms: &[Interval]| times(terms[1].magnitude(), div_up(a.error, unit));
        let is_exact = a.error == 0.0 && curve.image(between).is_some_and(Interval::is_bounded);
        let carried = match is_exact {
            true => 0.0,
            false => curve.expansion(between, unit, 2).map_or(f64::INFINITY, |terms| by_slope(&terms)),
        };
        Unrounded {
            ideal: a.ideal.through(curve, self),
            exact: curve.image(a.values()).unwrap_or(Interval::ALL),
            carried,
        }
    }

    fn exactly_along(&self, curve: Curve, a: &Model) -> Model {
        let result = self.along(curve, a);
        let machine = Machine { values: result.exact, ..a.machine };
        self.rounded(result, Rounding::NONE, machine, &[a], EXACT)
    }

    fn power(&self, base: &Model, exponent: &Model) -> Option<Unrounded> {
        match exponent.as_constant() {
            Some(whole) if whole.fract() == 0.0 && whole.abs() <= MAX_WHOLE_EXPONENT => {
                Some(self.along(Curve::Whole(whole as i32), base))
            }
            Some(exponent) if exponent.fract() != 0.0 => Some(self.along(Curve::Power(exponent), base)),
            _ if base.values().lo > 0.0 => {
                let logarithm = self.exactly_along(Curve::Library(MathFn::Log), base);
                Some(self.along(Curve::Library(MathFn::Exp), &self.mul(exponent, &logarithm, EXACT)))
            }
            _ => None,
        }
    }

    /// It changes no faster than its arguments, even at the origin.
    fn hypotenuse(&self, a: &Model, b: &Model) -> Unrounded {
        let mut squares = self.add(&self.mul(a, a, EXACT), &self.mul(b, b, EXACT), EXACT).ideal;
        let plain = |a: Interval, b: Interval| Interval::apply(MathFn::Hypot, &[a, b]).unwrap_or(Interval::ALL);
        squares.value.narrow(Interval::new(0.0, f64::INFINITY));
        let mut ideal = squares.through(Curve::Sqrt, self);
        ideal.value.narrow(plain(a.ideal.value.bounds, b.ideal.value.bounds));
        let steepest =
            |input: usize| plus(a.ideal.slope_bounds(input).magnitude(), b.ideal.slope_bounds(input).magnitude());
        ideal.narrow_slopes(|input| Interval::symmetric(steepest(input)), self);
        Unrounded { ideal, exact: plain(a.values(), b.values()), carried: plus(a.error, b.error) }
    }

    /// Within a half plane that the branch cut does not enter.
    fn angle(&self, y: &Model, x: &Model) -> Option<Unrounded> {
        let arc = |a: &Model, b: &Model| self.exactly_along(Curve::Library(MathFn::Atan), &self.div(a, b, EXACT));
        let (height, width) = (y.values().abs().lo, x.values().lo);
        if width > 0.0 && width >= height {
            return Some(arc(y, x).into());
        }
        let upright = Interval::PI * Interval::point(0.5f64.copysign(y.values().lo));
        let upright = self.opaque(Machine { values: upright, may_be_nan: false }, 0, EXACT);
        (height > 0.0).then(|| self.sub(&upright, &arc(x, y), EXACT).into())
    }

    /// If the same multiple of `b` is taken away throughout.
    fn left_over(&self, function: MathFn, a: &Model, b: &Model) -> Option<Unrounded> {
        let ratio = a.values() / b.values();
        let whole = if function == MathFn::Fmod { f64::trunc } else { f64::round_ties_even };
        let multiple = whole(ratio.lo);
        let is_steady = multiple == whole(ratio.hi) && multiple.is_finite() && !b.values().contains(0.0);
        is_steady.then(|| self.sub(a, &self.mul(&self.constant(multiple, EXACT), b, EXACT), EXACT).into())
    }

    fn copy_sign(&self, a: &Model, b: &Model) -> Model {
        let signs = self.range(b);
        if b.may_be_nan() || signs.contains(0.0) {
            let machine = Machine { values: Interval::symmetric(a.values().magnitude()), ..a.machine };
            return self.opaque(machine, a.inputs | b.inputs, a.ty);
        }
        if signs.lo > 0.0 { self.abs(a) } else { self.neg(&self.abs(a)) }
    }

    /// A rounding to whole numbers, which moves its operand by a member of `shift`. Its steps are no rounding error.
    fn stairs(&self, a: &Model, whole: fn(f64) -> f64, shift: Interval) -> Model {
        let image = |x: Interval| Interval::new(whole(x.lo), whole(x.hi));
        let machine = Machine { values: image(nearest(self.range(a), a.ty)), ..a.machine };
        if machine.values.as_point().is_some() || a.error == f64::INFINITY {
            return self.opaque(machine, a.inputs, a.ty);
        }
        let (operand, error) = (&a.ideal.value, Interval::symmetric(a.error));
        let polynomial = operand.polynomial.add(&Polynomial::within(shift + error));
        let value = Enclosure::new(polynomial, image(operand.bounds + error), self.basis);
        Model { ideal: Ideal::rough(value, a.inputs, self), machine, error: 0.0, sign: self.new_sign(), ..*a }
    }
}
