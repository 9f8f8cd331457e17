//! The last step of every operation: from its exact result to the machine's.

use domains::Interval;
use ir::Type;

use crate::enclosure::met;
use crate::ideal::Ideal;
use crate::model::Machine;
use crate::upward::{LEAST, binade, plus, times};
use crate::{Cell, Model};

/// An operation before it is rounded.
pub(crate) struct Unrounded {
    pub ideal: Ideal,
    /// Holds the exact results for the operands' machine values.
    pub exact: Interval,
    /// How far those are from the ideal ones, if the operands' errors are bounded.
    pub carried: f64,
}

#[derive(Clone, Copy)]
pub(crate) enum Rounding {
    /// To nearest, and known to change the result by no more than this.
    Nearest(f64),
    /// Within so many ulps.
    Library(u32),
}

impl Rounding {
    pub const NONE: Rounding = Rounding::Nearest(0.0);
    pub const NEAREST: Rounding = Rounding::Nearest(f64::INFINITY);
}

impl From<Model> for Unrounded {
    fn from(model: Model) -> Unrounded {
        Unrounded { exact: model.values(), carried: model.error, ideal: model.ideal }
    }
}

impl Cell {
    /// `machine` is what plain intervals say of the result.
    pub(crate) fn rounded(
        &self,
        result: Unrounded,
        rounding: Rounding,
        machine: Machine,
        operands: &[&Model],
        ty: Type,
    ) -> Model {
        let inputs = operands.iter().fold(0, |inputs, operand| inputs | operand.inputs);
        if let Some(value) = machine.values.as_point().filter(|_| inputs == 0 && !machine.may_be_nan) {
            return self.constant(value, ty);
        }
        let Unrounded { ideal, exact, carried } = result;
        let carried =
            if operands.iter().all(|operand| operand.error < f64::INFINITY) { carried } else { f64::INFINITY };
        let exact = met(exact, ideal.value.bounds + Interval::symmetric(carried));
        let (added, reached) = match rounding {
            _ if !ty.is_float() => (0.0, exact),
            Rounding::Nearest(_) if exact.lo == exact.hi && nearest(exact, ty) == exact => (0.0, exact),
            // A power of two is not rounded, so the gap below it counts.
            Rounding::Nearest(most) => (most.min(half_ulp(exact.magnitude().next_down(), ty)), exact),
            Rounding::Library(ulps) => {
                let added = times(ulps.into(), ulp(exact.magnitude(), ty));
                (added, exact + Interval::symmetric(added))
            }
        };
        let values = if carried < f64::INFINITY { met(machine.values, nearest(reached, ty)) } else { machine.values };
        let apart = (values - ideal.value.bounds).magnitude();
        let error = if values.is_bounded() { apart.min(plus(carried, added)) } else { f64::INFINITY };
        Model { ideal, machine: Machine { values, ..machine }, error, ty, inputs, sign: self.new_sign() }
    }
}

/// Rounds both ends, which keeps the order of all that lies between.
pub(crate) fn nearest(exact: Interval, ty: Type) -> Interval {
    if ty == Type::F32 { Interval::new((exact.lo as f32).into(), (exact.hi as f32).into()) } else { exact }
}

pub(crate) fn least_normal(ty: Type) -> f64 {
    if ty == Type::F32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE }
}

/// The gap between floats of this size.
fn ulp(size: f64, ty: Type) -> f64 {
    binade(size).max(least_normal(ty)) * if ty == Type::F32 { f32::EPSILON.into() } else { f64::EPSILON }
}

/// Rounded up, if no double is that small.
pub(crate) fn half_ulp(size: f64, ty: Type) -> f64 {
    if size == f64::MAX { f64::INFINITY } else { (ulp(size, ty) / 2.0).max(LEAST) }
}
