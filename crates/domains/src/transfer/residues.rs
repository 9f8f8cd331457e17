//! How congruences pass through operations. They are of the signed reading, so a step that may wrap loses them.

use ir::{BinaryOp, Conversion, Op, Order, Type};

use crate::Value;
use crate::congruence::Congruence;
use crate::patterns::{Empty, Exact, Narrowed};

pub(super) fn of_result(op: &Op, operands: &[Value], result: Type) -> Congruence {
    match (op, operands) {
        (&Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), ..), [a, b]) => {
            of_arithmetic(op, a, b, false)
        }
        (Op::Binary(BinaryOp::Shl, ..), [a, b]) if a.odd_congruence().modulus > 1 => match b.as_constant() {
            Some(by) if by < (result.bits() - 1).into() => {
                of_arithmetic(BinaryOp::Mul, a, &Value::constant(result, 1 << by), false)
            }
            _ => Congruence::ANY,
        },
        (&Op::Binary(op, ..), [a, b]) => a.odd_congruence().plus(multiples(op, a, b)),
        (&Op::Convert(conversion, _), [a]) if a.odd_congruence().modulus > 1 && keeps_number(conversion, a, result) => {
            a.odd_congruence()
        }
        _ => Congruence::ANY,
    }
}

/// `fits` says that the operation is known not to overflow as signed.
pub(super) fn of_arithmetic(op: BinaryOp, a: &Value, b: &Value, fits: bool) -> Congruence {
    let (left, right) = (a.odd_congruence(), b.odd_congruence());
    let exact = match op {
        BinaryOp::Add => left.plus(right),
        BinaryOp::Sub => left.minus(right),
        _ => left.times(right),
    };
    if exact == Congruence::ANY || fits || never_wraps(op, a, b) { exact } else { Congruence::ANY }
}

pub(super) fn narrow(op: &Op, operands: &mut [Value], result: &Value) -> Narrowed {
    match (op, &mut *operands) {
        (&Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), ..), _) => narrow_arithmetic(op, operands, result, false),
        (&Op::Binary(op, ..), [a, b]) => keep(a, result.odd_congruence().plus(multiples(op, a, b))),
        (&Op::Convert(conversion, _), [a]) if keeps_number(conversion, a, result.ty()) => {
            keep(a, result.odd_congruence())
        }
        (&Op::Compare(predicate, ..), [a, b]) if a.ty().is_int() => {
            let Some(truth) = result.as_constant() else { return Ok(()) };
            let holding = if truth == 0 { predicate.negated() } else { predicate };
            if holding.less || holding.greater {
                return Ok(());
            }
            keep(a, b.odd_congruence())?;
            keep(b, a.odd_congruence())
        }
        _ => Ok(()),
    }
}

pub(super) fn narrow_arithmetic(op: BinaryOp, operands: &mut [Value], result: &Value, fits: bool) -> Narrowed {
    let ([a, b], total) = (operands, result.odd_congruence()) else { return Ok(()) };
    if total == Congruence::ANY || op == BinaryOp::Mul || !(fits || never_wraps(op, a, b)) {
        return Ok(());
    }
    let is_sum = op == BinaryOp::Add;
    keep(a, if is_sum { total.minus(b.odd_congruence()) } else { total.plus(b.odd_congruence()) })?;
    keep(b, if is_sum { total.minus(a.odd_congruence()) } else { a.odd_congruence().minus(total) })
}

/// Holds the difference between a dividend and its remainder. It says nothing for other operations.
fn multiples(op: BinaryOp, a: &Value, b: &Value) -> Congruence {
    let is_remainder = op == BinaryOp::SRem || op == BinaryOp::URem && is_natural(a) && is_natural(b);
    if is_remainder && !b.contains(0) { Congruence::ANY.times(b.odd_congruence()) } else { Congruence::ANY }
}

fn keeps_number(conversion: Conversion, a: &Value, result: Type) -> bool {
    match conversion {
        Conversion::SignExtend => true,
        Conversion::ZeroExtend => is_natural(a),
        Conversion::Truncate => {
            let fits = |number: i128| result.signed(number as u128) == number;
            a.signed_bounds().is_some_and(|(low, high)| fits(low) && fits(high))
        }
        _ => false,
    }
}

fn never_wraps(op: BinaryOp, a: &Value, b: &Value) -> bool {
    Exact { op, order: Order::Signed }.overflows(a.domain(), b.domain()) == Some(false)
}

fn is_natural(a: &Value) -> bool {
    a.domain().max() < a.domain().sign()
}

fn keep(value: &mut Value, congruence: Congruence) -> Narrowed {
    if congruence != Congruence::ANY {
        *value = Value::reduced(value.ty(), *value.domain(), value.odd_congruence().meet(congruence).ok_or(Empty)?)?;
    }
    Ok(())
}
