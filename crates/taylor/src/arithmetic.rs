//! The operations that IEEE 754 rounds correctly.

use domains::round::div_up;
use domains::{Interval, forward};
use ir::{BinaryOp, EntityRef, Op, Type};

use crate::curve::Curve;
use crate::enclosure::met;
use crate::model::Machine;
use crate::rounding::{Rounding, Unrounded, half_ulp, least_normal, nearest};
use crate::upward::{binade, plus, times};
use crate::{Cell, EXACT, Model};

const NOT_NEGATIVE: Interval = Interval { lo: 0.0, hi: f64::INFINITY };

/// `ty` is the type of the result. If it is a float's, it is the operands' too. Any other means exact arithmetic.
impl Cell {
    pub fn add(&self, a: &Model, b: &Model, ty: Type) -> Model {
        let (x, y) = (a.values(), b.values());
        let result = Unrounded { ideal: a.ideal.add(&b.ideal, self), exact: x + y, carried: plus(a.error, b.error) };
        let machine = binary(BinaryOp::FAdd, a, b, result.exact, ty);
        self.rounded(result, rounding_of_difference(x, -y, ty), machine, &[a, b], ty)
    }

    pub fn sub(&self, a: &Model, b: &Model, ty: Type) -> Model {
        let (x, y) = (a.values(), b.values());
        let result = Unrounded { ideal: a.ideal.sub(&b.ideal, self), exact: x - y, carried: plus(a.error, b.error) };
        let machine = binary(BinaryOp::FSub, a, b, result.exact, ty);
        self.rounded(result, rounding_of_difference(x, y, ty), machine, &[a, b], ty)
    }

    pub fn mul(&self, a: &Model, b: &Model, ty: Type) -> Model {
        let (x, y) = (a.values(), b.values());
        let carried = plus(times(x.magnitude(), b.error), times(b.ideal.value.bounds.magnitude(), a.error));
        let mut result = Unrounded { ideal: a.ideal.mul(&b.ideal, self), exact: x * y, carried };
        let mut machine = binary(BinaryOp::FMul, a, b, result.exact, ty);
        if a.sign.abs() == b.sign.abs() {
            let side = if a.sign == b.sign { NOT_NEGATIVE } else { -NOT_NEGATIVE };
            result.ideal.value.narrow(side);
            (result.exact, machine.values) = (met(result.exact, side), met(machine.values, side));
        }
        let scale = power_of_two(x).into_iter().chain(power_of_two(y)).reduce(f64::max);
        let rounding = rounding_of_scaling(scale, result.exact, ty);
        let mut product = self.rounded(result, rounding, machine, &[a, b], ty);
        product.sign = scaled_sign(a, b).or(scaled_sign(b, a)).unwrap_or(product.sign);
        product
    }

    pub fn div(&self, a: &Model, b: &Model, ty: Type) -> Model {
        let (x, y) = (a.values(), b.values());
        let ideal = a.ideal.div(&b.ideal, self);
        let carried = if y.contains(0.0) || b.ideal.value.bounds.contains(0.0) {
            f64::INFINITY
        } else {
            div_up(plus(a.error, times(ideal.value.bounds.magnitude(), b.error)), y.abs().lo)
        };
        let result = Unrounded { ideal, exact: x / y, carried };
        let machine = binary(BinaryOp::FDiv, a, b, result.exact, ty);
        let rounding = rounding_of_scaling(power_of_two(y).map(f64::recip), result.exact, ty);
        let mut quotient = self.rounded(result, rounding, machine, &[a, b], ty);
        quotient.sign = scaled_sign(a, b).unwrap_or(quotient.sign);
        quotient
    }

    pub fn sqrt(&self, a: &Model, ty: Type) -> Model {
        let Some(exact) = a.values().sqrt() else { return self.constant(f64::NAN, ty) };
        let mut result = self.along(Curve::Sqrt, a);
        if a.ideal.value.bounds.hi >= 0.0 {
            result.carried = result.carried.min(times(a.error.sqrt(), 1.0));
        }
        let roots = Interval::new(a.values().lo.max(0.0).sqrt(), a.values().hi.sqrt());
        let values = if ty == Type::F64 { roots } else { nearest(exact, ty) };
        let machine = Machine { values, may_be_nan: a.may_be_nan() || a.values().lo < 0.0 };
        self.rounded(result, Rounding::NEAREST, machine, &[a], ty)
    }

    pub fn neg(&self, a: &Model) -> Model {
        Model { ideal: a.ideal.negated(), machine: Machine { values: -a.values(), ..a.machine }, sign: -a.sign, ..*a }
    }

    pub fn abs(&self, a: &Model) -> Model {
        let values = self.range(a);
        let machine = Machine { values: nearest(values.abs(), a.ty), ..a.machine };
        if values.lo >= 0.0 {
            Model { machine, ..a.clone() }
        } else if values.hi <= 0.0 {
            Model { machine, ..self.neg(a) }
        } else {
            Model { ideal: a.ideal.abs(self), machine, sign: self.new_sign(), ..*a }
        }
    }

    /// As C's `fmax`.
    pub fn max(&self, a: &Model, b: &Model, ty: Type) -> Model {
        let (x, y) = (a.values(), b.values());
        if a.may_be_nan() || b.may_be_nan() {
            return self.opaque(Machine { values: x.hull(y), may_be_nan: true }, a.inputs | b.inputs, ty);
        }
        let exact = Interval { lo: x.lo.max(y.lo), hi: x.hi.max(y.hi) };
        let machine = Machine { values: exact, may_be_nan: false };
        let is_near = x.lo < y.hi && y.lo < x.hi && a.is_finite() && b.is_finite();
        let lead = if is_near { self.range(&self.sub(a, b, EXACT)) } else { x - y };
        if lead.lo >= 0.0 || lead.hi <= 0.0 {
            let greater = if lead.lo >= 0.0 { a } else { b };
            let machine = Machine { values: met(greater.values(), exact), ..machine };
            // Either operand may give a zero its sign.
            let inputs = if x.contains(0.0) && y.contains(0.0) { a.inputs | b.inputs } else { greater.inputs };
            return Model { machine, ty, inputs, ..greater.clone() };
        }
        let result = Unrounded { ideal: a.ideal.max(&b.ideal, self), exact, carried: a.error.max(b.error) };
        self.rounded(result, Rounding::NONE, machine, &[a, b], ty)
    }

    /// As C's `fmin`.
    pub fn min(&self, a: &Model, b: &Model, ty: Type) -> Model {
        self.neg(&self.max(&self.neg(a), &self.neg(b), ty))
    }

    /// From any type. A model of an integer type must have whole values.
    pub fn convert(&self, a: &Model, ty: Type) -> Model {
        let digits = if ty == Type::F32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS };
        let is_whole = a.ty.is_int() && a.ty != EXACT && a.values().magnitude() <= (1u64 << digits) as f64;
        if !ty.is_float() || a.ty == ty || a.ty == Type::F32 || is_whole {
            return Model { ty, ..a.clone() };
        }
        let machine = Machine { values: nearest(a.values(), ty), ..a.machine };
        let converted = self.rounded(a.clone().into(), Rounding::NEAREST, machine, &[a], ty);
        Model { sign: a.sign, ..converted }
    }
}

/// What plain intervals say of one of the four operations, whose exact results lie in `exact`.
fn binary(op: BinaryOp, a: &Model, b: &Model, exact: Interval, ty: Type) -> Machine {
    debug_assert!(!ty.is_float() || a.ty == ty && b.ty == ty, "operands of another type are not rounded to {ty:?}");
    let (x, y) = (a.values(), b.values());
    let is_plain = x.is_bounded() && y.is_bounded() && !(op == BinaryOp::FDiv && y.contains(0.0));
    let may_be_nan = a.may_be_nan() || b.may_be_nan() || !is_plain;
    if ty.is_float() && !is_plain {
        return Machine::of(&forward(&Op::Binary(op, ir::Value::new(0), ir::Value::new(1)), &[a.set(), b.set()], ty));
    }
    let hull = |[p, q, r, s]: [f64; 4]| Interval::new(p.min(q).min(r.min(s)), p.max(q).max(r.max(s)));
    let values = match op {
        _ if ty != Type::F64 => nearest(exact, ty),
        BinaryOp::FAdd => Interval::new(x.lo + y.lo, x.hi + y.hi),
        BinaryOp::FSub => Interval::new(x.lo - y.hi, x.hi - y.lo),
        BinaryOp::FMul => hull([x.lo * y.lo, x.lo * y.hi, x.hi * y.lo, x.hi * y.hi]),
        _ => hull([x.lo / y.lo, x.lo / y.hi, x.hi / y.lo, x.hi / y.hi]),
    };
    Machine { values, may_be_nan }
}

/// Floats within a factor of two subtract exactly (Sterbenz, 1974), as do those whose difference is subnormal.
/// And no difference is further from a float than from an operand.
fn rounding_of_difference(x: Interval, y: Interval, ty: Type) -> Rounding {
    let are_close = |x: Interval, y: Interval| x.lo >= 0.0 && x.hi <= 2.0 * y.lo && y.hi <= 2.0 * x.lo;
    if are_close(x, y) || are_close(-x, -y) || (x.hi - y.lo).max(y.hi - x.lo) < least_normal(ty) {
        return Rounding::NONE;
    }
    Rounding::Nearest(x.magnitude().min(y.magnitude()))
}

/// Scaling by a power of two loses only what underflows.
fn rounding_of_scaling(power_of_two: Option<f64>, exact: Interval, ty: Type) -> Rounding {
    match power_of_two {
        Some(scale) if scale >= 1.0 || exact.abs().lo >= least_normal(ty) => Rounding::NONE,
        Some(_) => Rounding::Nearest(half_ulp(0.0, ty)),
        None => Rounding::NEAREST,
    }
}

/// The size of the only value, if it is one.
fn power_of_two(values: Interval) -> Option<f64> {
    values.as_point().map(f64::abs).filter(|&size| size > 0.0 && binade(size) == size)
}

/// The sign of `a` times or over a factor, if the factor has one sign.
fn scaled_sign(a: &Model, factor: &Model) -> Option<i64> {
    let all = factor.values().hull(factor.ideal.value.bounds);
    (!all.contains(0.0) && a.inputs != 0).then_some(if all.lo > 0.0 { a.sign } else { -a.sign })
}
