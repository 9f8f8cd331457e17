//! What an operation makes of sets and of Taylor models, each of which tightens the other.

use std::rc::Rc;

use domains::{Interval, Lattice, Value as Set};
use ir::{BinaryOp, Conversion, MathFn, Op, Order, OverflowOp, Type, UnaryOp};
use taylor::{Cell, EXACT, Model};

use super::trace::{Impossible, Term, Trace, with_both_zeros};

type Shared = Option<Rc<Model>>;

impl Trace {
    /// Of a float, or of an integer read as signed. It is only an enclosure where [`Trace::blur`] says so.
    pub fn model(&self, cell: &Cell, term: Term) -> Shared {
        self.reading(cell, term, Order::Signed)
    }

    /// Of a float, or of an integer read in this order.
    pub fn reading(&self, cell: &Cell, term: Term, order: Order) -> Shared {
        let (ty, own) = (self.ty(term), self.node(term).and_then(|node| node.model.clone()));
        if ty.is_float() {
            return own.or_else(|| match term {
                Term::Const(_, bits) => Some(Rc::new(cell.constant(ty.float(bits), ty))),
                Term::Node(_) => Some(Rc::new(cell.any(&self.set(term)))),
            });
        }
        let reals = self.set(term).reals(order)?;
        let model = match (own.filter(|model| fits(model.values(), ty, order)), reals.as_point()) {
            (Some(model), _) => model.restricted(reals)?,
            (None, Some(value)) => cell.constant(value, EXACT),
            (None, None) => cell.between(reals, EXACT),
        };
        Some(Rc::new(model))
    }

    /// `left - right` with no rounding, if both are finite.
    pub fn gap(&self, cell: &Cell, left: Term, right: Term, order: Order) -> Option<Model> {
        let finite = |term: Term| self.reading(cell, term, order).filter(|_| self.set(term).is_finite());
        Some(cell.sub(&*finite(left)?, &*finite(right)?, EXACT))
    }

    pub(super) fn evaluate(
        &self,
        cell: &Cell,
        op: &Op,
        operands: &[Term],
        ty: Type,
    ) -> Result<(Set, Shared), Impossible> {
        if self.is_alias(op, operands, ty) {
            return Ok((with_both_zeros(&self.set(operands[0])), self.model(cell, operands[0])));
        }
        let sets: Vec<Set> = operands.iter().map(|&operand| self.set(operand)).collect();
        let mut set = domains::forward(op, &sets, ty);
        let model =
            if ty.is_float() { self.of_float(cell, op, operands, ty) } else { self.of_integer(cell, op, operands, ty) };
        match &model {
            Some(model) if ty.is_float() => set = set.meet(&with_both_zeros(&model.set())),
            Some(model) => {
                if let Some(order) =
                    [Order::Signed, Order::Unsigned].into_iter().find(|&it| fits(model.values(), ty, it))
                {
                    set = set.meet(&Set::within(ty, order, model.values()));
                }
            }
            None => {}
        }
        match (op, operands) {
            (Op::Binary(BinaryOp::FSub, ..), &[a, b]) if set.is_finite() && !self.facts.is_empty() => {
                let known = self.known(a, b, Order::Float);
                let end = |is_possible: bool, end: f64| if is_possible { end } else { 0.0 };
                set = set.meet(&Set::floats(ty, end(known.less, f64::MIN), end(known.greater, f64::MAX)));
            }
            (&Op::Overflows(op, ..), &[a, b]) if set.is_top() && self.stays_in_range(cell, op, a, b) == Some(true) => {
                set = Set::boolean(false);
            }
            _ => {}
        }
        if set.is_bottom() {
            return Err(Impossible);
        }
        let model = model.or_else(|| ty.is_float().then(|| cell.any(&set)));
        Ok((set, confined(model.map(Rc::new), &set)?))
    }

    fn of_float(&self, cell: &Cell, op: &Op, operands: &[Term], ty: Type) -> Option<Model> {
        let order = match op {
            Op::Convert(Conversion::Bitcast, _) => {
                let (scale, offset) = binade(&self.set(operands[0]), ty)?;
                let bits = self.reading(cell, operands[0], Order::Unsigned)?;
                let steps = cell.sub(&bits, &cell.constant(offset, EXACT), EXACT);
                return Some(cell.convert(&cell.mul(&steps, &cell.constant(scale, EXACT), EXACT), ty));
            }
            Op::Convert(Conversion::UnsignedToFloat, _) => Order::Unsigned,
            _ => Order::Signed,
        };
        let models: Vec<Rc<Model>> = operands.iter().map(|&it| self.reading(cell, it, order)).collect::<Option<_>>()?;
        let models: Vec<&Model> = models.iter().map(Rc::as_ref).collect();
        cell.apply(op, &models, ty)
    }

    fn of_integer(&self, cell: &Cell, op: &Op, operands: &[Term], ty: Type) -> Option<Model> {
        use {BinaryOp::*, Conversion::*};
        let modular =
            |term: Term| self.node(term).and_then(|node| node.model.clone()).or_else(|| self.model(cell, term));
        let constant = |value: f64| cell.constant(value, EXACT);
        let power = |bits: u128| 2f64.powi((bits % u128::from(ty.bits())) as i32);
        Some(match (op, operands) {
            _ if ty == Type::BOOL || ty == Type::Ptr => return None,
            (Op::Binary(Add, ..), &[a, b]) => cell.add(&*modular(a)?, &*modular(b)?, EXACT),
            (Op::Binary(Sub, ..), &[a, b]) => cell.sub(&*modular(a)?, &*modular(b)?, EXACT),
            (Op::Binary(Mul, ..), &[a, b]) => cell.mul(&*modular(a)?, &*modular(b)?, EXACT),
            (Op::Binary(Shl, ..), &[a, Term::Const(_, by)]) => cell.mul(&*modular(a)?, &constant(power(by)), EXACT),
            (&Op::Binary(op @ (LShr | AShr), ..), &[a, Term::Const(_, by)]) => {
                let a = self.reading(cell, a, if op == AShr { Order::Signed } else { Order::Unsigned })?;
                let quotient = cell.mul(&a, &constant(1.0 / power(by)), EXACT);
                cell.add(&quotient, &cell.between(Interval::new(1.0 / power(by) - 1.0, 0.0), EXACT), EXACT)
            }
            (&Op::Binary(op @ (SDiv | UDiv), ..), &[a, b]) => {
                let order = if op == SDiv { Order::Signed } else { Order::Unsigned };
                let divisor = self.reading(cell, b, order).filter(|divisor| !divisor.values().contains(0.0))?;
                let quotient = cell.div(&*self.reading(cell, a, order)?, &divisor, EXACT);
                let Interval { lo, hi } = quotient.values();
                let dropped = Interval::new(if hi > 0.0 { -1.0 } else { 0.0 }, if lo < 0.0 { 1.0 } else { 0.0 });
                cell.add(&quotient, &cell.between(dropped, EXACT), EXACT)
            }
            (&Op::Binary(op @ (And | Or | Xor), ..), &[a, Term::Const(_, mask)] | &[Term::Const(_, mask), a]) => {
                // A mask that leaves the varying bits alone adds a constant.
                let (low, high) = self.set(a).unsigned_bounds().filter(|&(low, high)| low < high && ty.bits() <= 64)?;
                let varying = u128::MAX >> (low ^ high).leading_zeros();
                if mask & varying != if op == And { varying } else { 0 } {
                    return None;
                }
                let masked = match op {
                    And => low & mask,
                    Or => low | mask,
                    _ => low ^ mask,
                };
                let added = constant(Interval::integer(masked as i128 - low as i128).as_point()?);
                cell.add(&*self.reading(cell, a, Order::Unsigned)?, &added, EXACT)
            }
            (Op::Convert(Truncate, _), &[a]) => Model::clone(&*modular(a)?),
            (Op::Convert(SignExtend, _), &[a]) => Model::clone(&*self.reading(cell, a, Order::Signed)?),
            (Op::Convert(ZeroExtend, _), &[a]) => Model::clone(&*self.reading(cell, a, Order::Unsigned)?),
            (&Op::Convert(conversion @ (FloatToSigned | FloatToUnsigned), value), &[a]) => {
                let whole = cell.apply(&Op::Unary(UnaryOp::Trunc, value), &[&*self.model(cell, a)?], self.ty(a))?;
                let order = if conversion == FloatToSigned { Order::Signed } else { Order::Unsigned };
                (whole.is_finite() && fits(whole.values(), ty, order)).then(|| cell.convert(&whole, EXACT))?
            }
            (Op::Convert(Bitcast, _), &[a]) => {
                let (scale, offset) = binade(&self.set(a), self.ty(a))?;
                cell.add(&cell.div(&*self.model(cell, a)?, &constant(scale), EXACT), &constant(offset), EXACT)
            }
            _ => return None,
        })
        .filter(Model::is_finite)
    }

    fn stays_in_range(&self, cell: &Cell, op: OverflowOp, a: Term, b: Term) -> Option<bool> {
        use OverflowOp::*;
        let order = if matches!(op, SAdd | SSub | SMul) { Order::Signed } else { Order::Unsigned };
        let (left, right) = (self.reading(cell, a, order)?, self.reading(cell, b, order)?);
        let exact = match op {
            SAdd | UAdd => cell.add(&left, &right, EXACT),
            SSub | USub => cell.sub(&left, &right, EXACT),
            SMul | UMul => cell.mul(&left, &right, EXACT),
        };
        Some(fits(cell.range(&exact), self.ty(a), order))
    }
}

/// A float's model, given that the float is in the set.
pub(super) fn confined(model: Shared, set: &Set) -> Result<Shared, Impossible> {
    let reals = if set.ty().is_float() && !set.may_be_nan() { set.reals(Order::Float) } else { None };
    match (model, reals) {
        (Some(model), Some(reals)) if model.may_be_nan() || model.values().hull(reals) != reals => {
            Ok(Some(Rc::new(model.restricted(reals).ok_or(Impossible)?)))
        }
        (model, _) => Ok(model),
    }
}

/// Whether an operation can step, or works on bits.
pub(super) fn blurs(op: &Op, ty: Type) -> bool {
    use {BinaryOp::*, Conversion::*, MathFn::*};
    match op {
        _ if ty == Type::BOOL => false,
        Op::Unary(op, _) => !matches!(op, UnaryOp::FNeg | UnaryOp::FAbs | UnaryOp::Sqrt),
        Op::Binary(op, ..) => !matches!(op, Add | Sub | Mul | Shl | FAdd | FSub | FMul | FDiv),
        Op::Convert(conversion, _) => matches!(conversion, FloatToSigned | FloatToUnsigned | Bitcast),
        Op::Math(function, _) => {
            matches!(function, Fmod | Remainder | Round | Logb | Ilogb | Nextafter | FrexpFraction | FrexpExponent)
        }
        _ => true,
    }
}

/// Whether the integers among these reals are values of the type.
fn fits(values: Interval, ty: Type, order: Order) -> bool {
    let count = 2f64.powi(ty.bits() as i32);
    let (least, beyond) = if order == Order::Signed { (-count / 2.0, count / 2.0) } else { (0.0, count) };
    values.lo.ceil() >= least && values.hi < beyond
}

/// If all these bit patterns are finite floats of one sign and exponent, each float is `scale * (bits - offset)`.
fn binade(set: &Set, ty: Type) -> Option<(f64, f64)> {
    let fraction = if ty == Type::F32 { 23 } else { 52 };
    let (low, high) = set.unsigned_bounds()?;
    let first = low >> fraction << fraction;
    let scale = ty.float(first + 1) - ty.float(first);
    let offset = first as f64 - ty.float(first) / scale;
    (low >> fraction == high >> fraction && scale.is_normal()).then_some((scale, offset))
}
