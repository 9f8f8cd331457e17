//! The images of the commonest operations, without the cost of a propagator, which works in both directions at once.

use ir::{BinaryOp, Op, Order, Predicate, Type};

use super::is_same;
use crate::halves::{Half, halves};
use crate::patterns::order::Scale;
use crate::patterns::{Domain, Exact, complement, low_bits, product_bits, sum};
use crate::{Lattice, Value};

/// The result but for its congruence, if there is a short way to it. No operand is bottom.
pub(super) fn image(op: &Op, operands: &[Value], ty: Type) -> Option<Value> {
    use BinaryOp::*;
    let ([a, b], same) = (operands, is_same(op)) else { return None };
    let domain = match *op {
        Op::Binary(op @ (FAdd | FMul), ..) => float_arithmetic(op, a, b, same),
        _ if same => return None,
        Op::Compare(predicate, ..) => return Some(compare(predicate, a, b)),
        Op::Overflows(op, ..) => {
            return Some(Exact::from(op).overflows(a.domain(), b.domain()).map_or(Value::top(ty), Value::boolean));
        }
        Op::Binary(op @ (FSub | FDiv), ..) => float_arithmetic(op, a, b, false),
        Op::Binary(And, ..) if ty == Type::BOOL => {
            return Some(truths(a.contains(0) || b.contains(0), a.contains(1) && b.contains(1)));
        }
        Op::Binary(Or, ..) if ty == Type::BOOL => {
            return Some(truths(a.contains(0) && b.contains(0), a.contains(1) || b.contains(1)));
        }
        Op::Binary(Xor, ..) if ty == Type::BOOL && (a.is_top() || b.is_top()) => return Some(Value::top(ty)),
        Op::Binary(Add, ..) => sum(a.domain(), b.domain(), 0),
        Op::Binary(Sub, ..) => sum(a.domain(), &complement(b.domain()), 1),
        Op::Binary(Mul, ..) => {
            let (zeros, ones) = product_bits(a.domain(), b.domain());
            by_corners(a, b, i128::checked_mul)?.with_bits(zeros, ones)
        }
        Op::Binary(SDiv, ..) if !b.contains(0) => by_corners(a, b, i128::checked_div)?,
        Op::Binary(AShr, ..) => shift_right(a, b.as_constant()? % u128::from(ty.bits())),
        _ => return None,
    };
    Some(Value::of(ty, &domain))
}

fn truths(may_be_false: bool, may_be_true: bool) -> Value {
    if may_be_false && may_be_true { Value::top(Type::BOOL) } else { Value::boolean(may_be_true) }
}

fn compare(predicate: Predicate, a: &Value, b: &Value) -> Value {
    let (less, greater) = match predicate.order {
        Order::Signed => may_differ(a.signed_bounds(), b.signed_bounds()),
        Order::Unsigned => may_differ(a.unsigned_bounds(), b.unsigned_bounds()),
        Order::Float => may_differ(a.float_bounds(), b.float_bounds()),
    };
    let may_give = |truth: bool| {
        less && predicate.less == truth
            || greater && predicate.greater == truth
            || predicate.unordered == truth && (a.may_be_nan() || b.may_be_nan())
            || predicate.equal == truth && may_be_equal(a, b)
    };
    truths(may_give(false), may_give(true))
}

/// Whether the first may be less, and whether it may be greater.
fn may_differ<T: PartialOrd>(a: Option<(T, T)>, b: Option<(T, T)>) -> (bool, bool) {
    a.zip(b).map_or((false, false), |(a, b)| (a.0 < b.1, a.1 > b.0))
}

fn may_be_equal(a: &Value, b: &Value) -> bool {
    if !a.ty().is_float() {
        return b.as_constant().map_or_else(|| !a.meet(b).is_bottom(), |bits| a.contains(bits));
    }
    let has_zero = |x: &Value| x.contains(0) || x.contains(x.domain().sign());
    has_zero(a) && has_zero(b) || a.meet(b).float_bounds().is_some()
}

/// For an operation that is monotone where the signs are fixed, unless it overflows as signed.
fn by_corners(a: &Value, b: &Value, apply: impl Fn(i128, i128) -> Option<i128>) -> Option<Domain> {
    let ty = a.ty();
    let by_sign = |x: &Value| {
        let [natural, negative, ..] = x.zones();
        [natural, negative]
            .map(|zone| x.domain().hull_within(zone).map(|(low, high)| (ty.signed(low), ty.signed(high))))
    };
    let (mut image, rights) = (Domain::empty(ty.bits()), by_sign(b));
    for x in by_sign(a).iter().flatten() {
        for y in rights.iter().flatten() {
            let [p, q, r, s] = [apply(x.0, y.0)?, apply(x.0, y.1)?, apply(x.1, y.0)?, apply(x.1, y.1)?];
            let (low, high) = (p.min(q).min(r.min(s)), p.max(q).max(r.max(s)));
            if ty.signed(low as u128) != low || ty.signed(high as u128) != high {
                return None;
            }
            image.add_wrapping(low as u128, high.abs_diff(low));
        }
    }
    Some(image)
}

fn shift_right(a: &Value, by: u128) -> Domain {
    let (ty, domain) = (a.ty(), a.domain());
    let shifted = |bits: u128| (ty.signed(bits) >> by) as u128 & ty.mask();
    let mut image = Domain::empty(ty.bits());
    for &(low, high) in domain.pieces() {
        for (low, high) in [(low, high.min(low_bits(ty.bits() - 1))), (low.max(domain.sign()), high)] {
            if low <= high {
                image.add(shifted(low), shifted(high));
            }
        }
    }
    image.with_bits(shifted(domain.zeros), shifted(domain.ones))
}

/// Computes with doubles: rounding those to `float` gives what `float` arithmetic does (Figueroa, 1995).
fn float_arithmetic(op: BinaryOp, a: &Value, b: &Value, same: bool) -> Domain {
    const INFINITY: f64 = f64::INFINITY;
    let ty = a.ty();
    let scale = Scale { order: Order::Float, width: ty.bits() };
    let (mut image, mut gives_nan) = (Domain::empty(ty.bits()), a.may_be_nan() || b.may_be_nan());
    let rights = halves(b).map(|y| Half { is_negative: y.is_negative != (op == BinaryOp::FSub), ..y });
    for x in halves(a) {
        for y in rights.clone().filter(|y| !same || y.is_negative == x.is_negative) {
            let differ = x.is_negative != y.is_negative;
            let are_infinite = x.greatest == INFINITY && y.greatest == INFINITY;
            // An end is NaN only where one operand is a lone zero or infinity, and then the other end is right.
            let ends = |low: f64, high: f64, floor: f64| (low.min(INFINITY), high.max(floor));
            let (is_negative, (least, greatest)) = match op {
                BinaryOp::FMul => {
                    gives_nan |=
                        !same && [(x, y), (y, x)].iter().any(|(x, y)| x.least == 0.0 && y.greatest == INFINITY);
                    (differ, ends(x.least * y.least, x.greatest * y.greatest, 0.0))
                }
                BinaryOp::FDiv => {
                    gives_nan |= are_infinite || x.least == 0.0 && y.least == 0.0;
                    (differ, ends(x.least / y.greatest, x.greatest / y.least, 0.0))
                }
                _ if !differ => (x.is_negative, (x.least + y.least, x.greatest + y.greatest)),
                _ => {
                    let (plus, minus) = if x.is_negative { (y, x) } else { (x, y) };
                    let (low, high) = ends(plus.least - minus.greatest, plus.greatest - minus.least, -INFINITY);
                    gives_nan |= are_infinite;
                    scale.add_ranks(&mut image, (scale.rank(ty.float_bits(low)), scale.rank(ty.float_bits(high))));
                    continue;
                }
            };
            let (low, high) = Half { is_negative, least, greatest }.patterns(ty);
            image.add(low, high);
        }
    }
    if gives_nan { image.join(&scale.nans()) } else { image }
}
