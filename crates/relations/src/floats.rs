//! Floats as reals. Each is a dimension, and one that comes from arithmetic on finite operands also has forms.
//!
//! Besides bounding the error of rounding, this uses that rounding keeps order: where an exact result is at most some
//! float of its type, so is the rounded one.

use std::rc::Rc;

use domains::{Interval, Lattice};
use ir::{BinaryOp, Conversion, MathFn, Op, Order, Predicate, Type, UnaryOp, Value};

use crate::View;
use crate::linear::Dim;
use crate::octagon::{Octagon, Signed};
use crate::real_form::{Expansion, RealForm, least_positive, limits};
use crate::state::Relations;
use crate::store::Store;

/// A longer expansion starts again from the operands.
const MAX_TERMS: usize = 6;

/// How a float came about.
#[derive(Debug, PartialEq)]
pub struct Rounding {
    /// The result before rounding, over the operands.
    exact: RealForm,
    /// The result over the operands, and then over their origins. Empty if it may have overflowed.
    pub expansions: Vec<Expansion>,
}

impl Rounding {
    pub fn dims(&self) -> impl Iterator<Item = Dim> {
        self.expansions.iter().flat_map(Expansion::forms).chain([&self.exact]).flat_map(RealForm::dims)
    }
}

/// An operation as a linear function of its operands.
enum Step {
    /// No rounding.
    Copy(Value, Interval),
    Sum(Value, Value, Interval),
    Scale(Value, Interval),
    /// The first operand is the smaller.
    Product(Value, Value),
}

impl<S: Store> Relations<S> {
    pub(crate) fn define_float(&mut self, value: Value, view: &View) {
        let op = view.outline.definition(value);
        if let Some(Op::Math(function @ (MathFn::Fmin | MathFn::Fmax), operands)) = op
            && let [a, b] = operands[..]
            && !may_be_unordered(a, b, view)
        {
            let order =
                |first: bool| if first == (*function == MathFn::Fmin) { Order::Float.le() } else { Order::Float.ge() };
            return self.choose(value, [a, b], view, |state, first| state.assume_floats(order(first), a, b, view));
        }
        self.track(value, view);
        let own = RealForm::of(Dim::new(value, false));
        match op {
            Some(&Op::Unary(UnaryOp::FAbs, a)) => {
                let operand = self.operand(a, view);
                [Interval::ONE, -Interval::ONE]
                    .iter()
                    .for_each(|&sign| self.require_float(&operand.times(sign).minus(&own)));
            }
            Some(&Op::Unary(op @ (UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Trunc | UnaryOp::RoundEven), a)) => {
                let change = match op {
                    UnaryOp::Floor => Interval::new(-1.0, 0.0),
                    UnaryOp::Ceil => Interval::new(0.0, 1.0),
                    UnaryOp::Trunc => Interval::symmetric(1.0),
                    _ => Interval::symmetric(0.5),
                };
                let form = self.operand(a, view).plus(&RealForm::constant(change));
                [own.minus(&form), form.minus(&own)].iter().for_each(|excess| self.require_float(excess));
            }
            Some(&Op::Binary(BinaryOp::FDiv, a, b))
                if finite_range(b, view).is_some_and(|b| b.lo > 0.0 && b.lo < b.hi)
                    && finite_range(a, view).is_some()
                    && self.upper_difference(a, b, view) <= 0.0 =>
            {
                self.require_float(&own.minus(&RealForm::constant(Interval::ONE)));
            }
            Some(op) => {
                step(op, view.outline.ty(value), view).into_iter().for_each(|step| self.round(value, step, view))
            }
            None => {}
        }
    }

    fn round(&mut self, value: Value, step: Step, view: &View) {
        let (ty, own) = (view.outline.ty(value), Dim::new(value, false));
        let (exact, deep) = match step {
            Step::Copy(a, factor) | Step::Scale(a, factor) => {
                (self.operand(a, view).times(factor), self.deepest(a, view).times(factor))
            }
            Step::Sum(a, b, sign) => (
                self.operand(a, view).plus(&self.operand(b, view).times(sign)),
                self.deepest(a, view).plus(&self.deepest(b, view).times(sign)),
            ),
            Step::Product(a, b) => {
                let factor = finite_range(a, view).unwrap_or(Interval::ALL);
                (self.operand(b, view).times(factor), self.expand_product(a, b, view))
            }
        };
        let rounded = |form: &RealForm| match step {
            Step::Copy(..) => form.clone(),
            _ => form.rounded(ty, !matches!(step, Step::Sum(..))),
        };
        let mut expansions = Vec::new();
        if (view.range)(value).is_finite() {
            expansions.push(Expansion::Linear(rounded(&exact)));
            let deep = deep.map(rounded);
            if deep != expansions[0] && deep.forms().iter().all(|form| form.dims().count() <= MAX_TERMS) {
                expansions.push(deep);
            }
        }
        let is_kept_by_rounding = |x: &Signed| view.outline.ty(x.dim.value).bits() <= ty.bits();
        for x in exact.dims().map(Signed::from).filter(is_kept_by_rounding).flat_map(|x| [x, -x]) {
            for (own, exact) in [(own.into(), exact.clone()), (-Signed::from(own), exact.times(-Interval::ONE))] {
                if exact.operands().contains(&-x) && exact.plus(&RealForm::of(x)).upper(&self.floats) <= 0.0 {
                    self.floats.relate(own, x, 0.0);
                }
            }
        }
        self.roundings.insert(value, Rc::new(Rounding { exact, expansions }));
    }

    fn expand_product(&mut self, a: Value, b: Value, view: &View) -> Expansion {
        let factor = match self.deepest(a, view) {
            Expansion::Linear(form) if form.dims().count() == 1 => form,
            _ => self.operand(a, view),
        };
        let other = self.deepest(b, view);
        match factor.dims().next().map(|dim| (dim, limits(&self.floats, dim))) {
            Some((dim, range)) if range.is_bounded() => Expansion::Between {
                factor: (dim, range),
                ends: [range.lo, range.hi].map(|end| other.hull().times(factor.at(|_| end))),
            },
            _ => other.times(finite_range(a, view).unwrap_or(Interval::ALL)),
        }
    }

    /// The value's dimension, or its constant.
    fn operand(&mut self, value: Value, view: &View) -> RealForm {
        if let Some(&Op::Const(bits)) = view.outline.definition(value) {
            let float = view.outline.ty(value).float(bits);
            return RealForm::constant(if float.is_nan() { Interval::ZERO } else { readings(float, float) });
        }
        self.track(value, view);
        RealForm::of(Dim::new(value, false))
    }

    /// All forms of the value, from its own dimension to the most expanded.
    fn expansions(&mut self, value: Value, view: &View) -> Vec<Expansion> {
        let mut all = vec![Expansion::Linear(self.operand(value, view))];
        if let Some(rounding) = self.roundings.get(&value).cloned() {
            let mut dims: Vec<Dim> = rounding.dims().collect();
            dims.sort_unstable();
            dims.dedup();
            dims.into_iter().for_each(|dim| self.refresh_float(dim, view));
            all.extend(rounding.expansions.iter().cloned());
        }
        all
    }

    fn deepest(&mut self, value: Value, view: &View) -> Expansion {
        self.expansions(value, view).pop().unwrap_or(Expansion::Linear(RealForm::constant(Interval::ALL)))
    }

    fn exact_result(&self, value: Value) -> Option<Expansion> {
        self.roundings.get(&value).map(|rounding| Expansion::Linear(rounding.exact.clone()))
    }

    pub(crate) fn refresh_float(&mut self, dim: Dim, view: &View) {
        self.limit_float(dim, &(view.range)(dim.value));
    }

    fn limit_float(&mut self, dim: Dim, range: &domains::Value) {
        let (mut low, mut high) = range.float_bounds().unwrap_or((0.0, 0.0));
        if range.may_be_nan() {
            (low, high) = (low.min(0.0), high.max(0.0));
        }
        let Interval { lo, hi } = readings(low, high);
        self.floats.limit(dim.into(), hi);
        self.floats.limit(-Signed::from(dim), -lo);
    }

    fn require_float(&mut self, form: &RealForm) {
        form.constrain(&mut self.floats);
    }

    pub(crate) fn assign_floats(&mut self, pairs: Vec<(Dim, Value)>, view: &View) {
        for (dim, value) in pairs {
            let (dim, expansions) = (Dim { unsigned: false, ..dim }, self.expansions(value, view));
            for (x, sign) in [(Signed::from(dim), Interval::ONE), (-Signed::from(dim), -Interval::ONE)] {
                let forms: Vec<Expansion> = expansions.iter().map(|expansion| expansion.times(sign)).collect();
                let mut operands: Vec<Signed> = forms.iter().flat_map(|form| form.hull().operands()).collect();
                operands.sort_unstable();
                operands.dedup();
                self.floats.assign(x, &operands, |octagon, other| {
                    let other = other.map_or(RealForm::constant(Interval::ZERO), RealForm::of);
                    forms
                        .iter()
                        .map(|form| form.map(|end| end.plus(&other)).upper(octagon))
                        .fold(f64::INFINITY, f64::min)
                });
            }
            self.limit_float(dim, &(view.range)(value));
        }
    }

    pub(crate) fn import_floats(
        &mut self,
        summary: &Octagon<f64>,
        value_at: impl Fn(Dim) -> Option<Value>,
        view: &View,
    ) {
        for (x, y, bound) in summary.relations() {
            let mut operand = |x: Signed| {
                Some(self.operand(value_at(x.dim)?, view).times(if x.negative {
                    -Interval::ONE
                } else {
                    Interval::ONE
                }))
            };
            if let (Some(x), Some(y)) = (operand(x), operand(y)) {
                self.require_float(&x.plus(&y).minus(&RealForm::constant(Interval::point(bound))));
            }
        }
    }

    pub(crate) fn float_bounds(&mut self, value: Value, view: &View) -> Option<domains::Value> {
        let (ty, expansions, exact) = (view.outline.ty(value), self.expansions(value, view), self.exact_result(value));
        let upper = |sign: Interval| {
            let of = |form: &Expansion| form.times(sign).upper(&self.floats);
            let rounded = exact.iter().map(|exact| ty.float(ty.float_bits(of(exact))));
            expansions.iter().map(of).chain(rounded).fold(f64::INFINITY, f64::min)
        };
        let numbers = domains::Value::floats(ty, -upper(-Interval::ONE), upper(Interval::ONE));
        (!self.is_bottom()).then(|| numbers.join(&domains::Value::nans(ty)))
    }

    /// Bounds `a - b`, for floats of one type.
    fn upper_difference(&mut self, a: Value, b: Value, view: &View) -> f64 {
        let (mut left, mut right) = (self.expansions(a, view), self.expansions(b, view));
        let least = |left: &[Expansion], right: &[Expansion]| {
            let differences = left.iter().flat_map(|x| right.iter().map(move |y| x.minus(y)));
            differences.map(|difference| difference.upper(&self.floats)).fold(f64::INFINITY, f64::min)
        };
        let upper = least(&left, &right);
        left.extend(self.exact_result(a));
        right.extend(self.exact_result(b));
        if upper > 0.0 && least(&left, &right) <= 0.0 { 0.0 } else { upper }
    }

    /// Whether `a` may be less than `b`, equal to it, greater, and unordered.
    pub(crate) fn float_orderings(&mut self, a: Value, b: Value, view: &View) -> [bool; 4] {
        let (low, high) = (-self.upper_difference(b, a, view), self.upper_difference(a, b, view));
        [low < 0.0, low <= 0.0 && high >= 0.0, high > 0.0, may_be_unordered(a, b, view)]
    }

    pub(crate) fn assume_floats(&mut self, predicate: Predicate, a: Value, b: Value, view: &View) {
        if predicate.unordered && may_be_unordered(a, b, view) {
            return;
        }
        if !predicate.greater {
            self.order(a, b, !predicate.equal, view);
        }
        if !predicate.less {
            self.order(b, a, !predicate.equal, view);
        }
    }

    /// Assumes that `a` is at most `b`, or less than it.
    fn order(&mut self, a: Value, b: Value, strictly: bool, view: &View) {
        let (mut left, mut right) = (self.expansions(a, view), self.expansions(b, view));
        if strictly {
            let gap = RealForm::constant(Interval::point(least_positive(view.outline.ty(a))));
            self.require_float(&left[0].minus(&right[0]).hull().plus(&gap));
            left.extend(self.exact_result(a));
            right.extend(self.exact_result(b));
        }
        for (x, y) in left.iter().flat_map(|x| right.iter().map(move |y| (x, y))) {
            self.require_float(&x.minus(y).hull());
        }
        if let Some(&Op::Unary(UnaryOp::FAbs, inner)) = view.outline.definition(a) {
            for x in self.expansions(inner, view) {
                [Interval::ONE, -Interval::ONE]
                    .iter()
                    .for_each(|&sign| self.require_float(&x.times(sign).minus(&right[0]).hull()));
            }
        }
    }
}

/// `None` unless the operands are finite.
fn step(op: &Op, ty: Type, view: &View) -> Option<Step> {
    let range = |value: Value| finite_range(value, view);
    Some(match *op {
        Op::Unary(UnaryOp::FNeg, a) => range(a).map(|_| Step::Copy(a, -Interval::ONE))?,
        Op::Convert(Conversion::FloatResize, a) if ty == Type::F64 => range(a).map(|_| Step::Copy(a, Interval::ONE))?,
        Op::Convert(Conversion::FloatResize, a) => range(a).map(|_| Step::Scale(a, Interval::ONE))?,
        Op::Binary(op, a, b) => match (op, range(a)?, range(b)?) {
            (BinaryOp::FAdd, ..) => Step::Sum(a, b, Interval::ONE),
            (BinaryOp::FSub, ..) => Step::Sum(a, b, -Interval::ONE),
            (BinaryOp::FMul, _, y) if y.lo == y.hi => Step::Scale(a, y),
            (BinaryOp::FMul, x, _) if x.lo == x.hi => Step::Scale(b, x),
            (BinaryOp::FMul, x, y) if x.magnitude() <= y.magnitude() => Step::Product(a, b),
            (BinaryOp::FMul, ..) => Step::Product(b, a),
            (BinaryOp::FDiv, _, y) if !y.contains(0.0) => Step::Scale(a, Interval::ONE / y),
            _ => return None,
        },
        _ => return None,
    })
}

fn finite_range(value: Value, view: &View) -> Option<Interval> {
    let range = (view.range)(value);
    range.float_bounds().filter(|_| range.is_finite()).map(|(low, high)| Interval::new(low, high))
}

fn may_be_unordered(a: Value, b: Value, view: &View) -> bool {
    (view.range)(a).may_be_nan() || (view.range)(b).may_be_nan()
}

/// Holds what a dimension reads for the floats between two.
fn readings(low: f64, high: f64) -> Interval {
    Interval::new(low.min(f64::MAX), high.max(f64::MIN))
}
