//! One machine value over a cell.

use domains::{Interval, Lattice, Value};
use ir::{Order, Type};

use crate::EXACT;
use crate::ideal::Ideal;

/// A machine value, and the *ideal* function that the same operations give without rounding.
///
/// What is said of the ideal function holds on the whole cell. What is said of the machine value holds where every
/// [restriction](Model::restricted) that led to it does.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) ideal: Ideal,
    pub(crate) machine: Machine,
    /// Infinite if the values are not bounded.
    pub(crate) error: f64,
    pub(crate) ty: Type,
    /// A bit for each input that it may depend on.
    pub(crate) inputs: u32,
    /// Models with the same number never have opposite signs, nor do their ideal functions. Negation negates it.
    pub(crate) sign: i64,
}

/// The values that the machine may give.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Machine {
    pub values: Interval,
    pub may_be_nan: bool,
}

impl Model {
    pub fn ty(&self) -> Type {
        self.ty
    }

    /// Holds the machine values but NaN. An infinite end admits that infinity.
    pub fn values(&self) -> Interval {
        self.machine.values
    }

    pub fn may_be_nan(&self) -> bool {
        self.machine.may_be_nan
    }

    pub fn is_finite(&self) -> bool {
        self.values().is_bounded() && !self.may_be_nan()
    }

    pub fn as_constant(&self) -> Option<f64> {
        self.values().as_point().filter(|_| !self.may_be_nan())
    }

    /// The machine values, with integers read as signed. Of [`EXACT`] values it holds the whole ones, in 128 bits.
    pub fn set(&self) -> Value {
        let ty = if self.ty == EXACT { Type::Int(128) } else { self.ty };
        let numbers = Value::within(ty, Order::Signed, self.values());
        if self.may_be_nan() && self.ty.is_float() { numbers.join(&Value::nans(self.ty)) } else { numbers }
    }

    /// How far rounding can take a machine value that is no NaN from the ideal one. It may be infinite.
    pub fn error(&self) -> f64 {
        self.error
    }

    /// How far the ideal function can be from its polynomial: what a higher order or a smaller cell would shrink.
    pub fn remainder(&self) -> f64 {
        self.ideal.value.polynomial.remainder
    }

    pub(crate) fn depends_on(&self, input: usize) -> bool {
        self.inputs >> input & 1 == 1
    }

    /// The same value on a path where it lies in `to`, and so is no NaN. `None` if it never does.
    pub fn restricted(&self, to: Interval) -> Option<Model> {
        let Interval { mut lo, mut hi } = self.values().intersect(to)?;
        if self.ty == Type::F32 {
            let (low, high) = (lo as f32, hi as f32);
            lo = if f64::from(low) < lo { low.next_up() } else { low }.into();
            hi = if f64::from(high) > hi { high.next_down() } else { high }.into();
        }
        let machine = Machine { values: (lo <= hi).then(|| Interval::new(lo, hi))?, may_be_nan: false };
        let error = self.error.min((machine.values - self.ideal.value.bounds).magnitude());
        Some(Model { machine, error, ..self.clone() })
    }
}

impl Machine {
    pub fn of(set: &Value) -> Machine {
        Machine { values: set.reals(Order::Signed).unwrap_or(Interval::ALL), may_be_nan: set.may_be_nan() }
    }
}
