//! A box of inputs: where models start, and what can be asked of them.

use std::sync::atomic::{AtomicI64, Ordering};

use domains::{Interval, Value};
use ir::Type;
use smallvec::SmallVec;

use crate::basis::Basis;
use crate::enclosure::{Enclosure, met};
use crate::ideal::Ideal;
use crate::model::Machine;
use crate::polynomial::Polynomial;
use crate::rounding::nearest;
use crate::{MAX_INPUTS, Model};

/// A box of inputs. Its models mean nothing in another cell.
pub struct Cell {
    pub(crate) sides: SmallVec<[Interval; 4]>,
    pub(crate) basis: &'static Basis,
    pub(crate) with_slopes: bool,
    signs: AtomicI64,
}

impl Cell {
    /// There are at most [`MAX_INPUTS`] sides. The order is lowered if it would take too many terms.
    pub fn new(sides: &[Interval], order: usize, with_slopes: bool) -> Cell {
        assert!(sides.len() <= MAX_INPUTS, "a cell has too many sides");
        Cell { sides: sides.into(), basis: Basis::shared(sides.len(), order), with_slopes, signs: AtomicI64::new(1) }
    }

    pub fn sides(&self) -> &[Interval] {
        &self.sides
    }

    pub fn order(&self) -> usize {
        self.basis.order
    }

    pub fn input(&self, index: usize, ty: Type) -> Model {
        let side = self.sides[index];
        let mut polynomial = Polynomial::within(side);
        if self.order() > 0 && side.is_bounded() && side.lo < side.hi {
            polynomial.coefficients.resize(self.sides.len() + 1, 0.0);
            polynomial.coefficients[index + 1] = std::mem::take(&mut polynomial.remainder);
        }
        let slope = |input: usize| (input == index).then(|| Enclosure::within(Interval::ONE));
        let slopes = if self.with_slopes { (0..=index).map(slope).collect() } else { Vec::new() };
        Model {
            ideal: Ideal { value: Enclosure { polynomial, bounds: side }, slopes },
            machine: Machine { values: nearest(side, ty), may_be_nan: false },
            error: if nearest(side, ty).is_bounded() { 0.0 } else { f64::INFINITY },
            ty,
            inputs: 1 << index,
            sign: self.new_sign(),
        }
    }

    /// The value may be infinite or NaN.
    pub fn constant(&self, value: f64, ty: Type) -> Model {
        self.opaque(Machine { values: nearest(Interval::point(value), ty), may_be_nan: value.is_nan() }, 0, ty)
    }

    /// Some member of the set, which may differ from point to point. Integers are read as signed.
    pub fn any(&self, set: &Value) -> Model {
        self.opaque(Machine::of(set), u32::MAX, set.ty())
    }

    /// Some number in the interval, which may differ from point to point.
    pub fn between(&self, values: Interval, ty: Type) -> Model {
        self.opaque(Machine { values: nearest(values, ty), may_be_nan: false }, u32::MAX, ty)
    }

    /// A function of the inputs in the mask, of which only the values are known. It is its own ideal.
    pub(crate) fn opaque(&self, machine: Machine, inputs: u32, ty: Type) -> Model {
        let is_level = inputs == 0 || machine.values.as_point().is_some();
        let value = Enclosure::within(machine.values);
        Model {
            ideal: if is_level { Ideal { value, slopes: Vec::new() } } else { Ideal::rough(value, inputs, self) },
            machine,
            error: if machine.values.is_bounded() { 0.0 } else { f64::INFINITY },
            ty,
            // The sign of a zero may still vary.
            inputs: if is_level && !machine.may_be_nan && machine.values != Interval::ZERO { 0 } else { inputs },
            sign: self.new_sign(),
        }
    }

    pub(crate) fn new_sign(&self) -> i64 {
        self.signs.fetch_add(1, Ordering::Relaxed)
    }

    /// Holds the machine values but NaN. It is slower and tighter than [`Model::values`].
    pub fn range(&self, model: &Model) -> Interval {
        met(model.values(), self.ideal_range(model) + Interval::symmetric(model.error))
    }

    pub fn ideal_range(&self, model: &Model) -> Interval {
        model.ideal.value.range(self.basis)
    }

    /// Holds every difference quotient of the ideal function along an input.
    pub fn slope(&self, model: &Model, input: usize) -> Interval {
        match model.ideal.slope(input) {
            Some(slope) => slope.range(self.basis),
            None if self.with_slopes => Interval::ZERO,
            None => Interval::ALL,
        }
    }

    /// The input whose halving promises to narrow the model most, if it depends on one that can be split. `shares`
    /// gives each side's width as a part of its whole range, or 0 if it cannot be split.
    pub fn split(&self, model: &Model, shares: &[f64]) -> Option<usize> {
        let candidates = || (0..self.sides.len()).filter(|&input| shares[input] > 0.0 && model.depends_on(input));
        let widest = candidates().map(|input| shares[input]).fold(0.0, f64::max);
        // The polynomial does not say where its remainder comes from, so the widest sides are blamed.
        let unexplained = (model.remainder() + model.error).clamp(f64::MIN_POSITIVE, f64::MAX);
        let promise = |input: usize| {
            let terms = model.ideal.value.polynomial.coefficients.iter().zip(&self.basis.terms);
            let explained = terms.map(|(value, term)| value.abs() * f64::from(term.exponents[input])).sum::<f64>();
            explained + unexplained * (shares[input] / widest)
        };
        candidates().max_by(|&a, &b| promise(a).total_cmp(&promise(b)))
    }
}
