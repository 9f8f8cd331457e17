//! What operations make of sets of numbers, forward and backward.
//!
//! Operands come in the order of [`Op::for_each_operand`]. Where the `Op` names one SSA value twice, as in `x * x`, the
//! two operands are taken to be equal. Arithmetic that gives a NaN may give any NaN.

mod direct;
mod residues;

use ir::{BinaryOp, Conversion, EntityRef, Op, Order, OverflowOp, Predicate, Type, UnaryOp};

use crate::congruence::Congruence;
use crate::patterns::{self, Domain, Empty, Exact, Narrowed};
use crate::{Lattice, Value, math};

/// Holds every result of `op` on members of the operands. It is top for whatever is not a pure operation on numbers.
pub fn forward(op: &Op, operands: &[Value], result: Type) -> Value {
    if operands.iter().any(Value::is_bottom) {
        return Value::bottom(result);
    }
    if let Some(bits) = fold(op, operands, result) {
        return Value::constant(result, bits);
    }
    if let Some(image) = shortcut(op, operands, result) {
        return image;
    }
    let mut image = Domain::full(result.bits());
    let narrowed = match (op, operands) {
        (&Op::Math(function, _), _) => return math::image(function, operands, result, is_same(op)),
        (Op::Select { .. }, [condition, yes, no]) => {
            return condition.as_constant().map_or_else(|| yes.join(no), |truth| if truth == 0 { *no } else { *yes });
        }
        (Op::Convert(Conversion::Bitcast, _), [a]) => return Value::plain(result, *a.domain()),
        _ => propagate(op, operands, result, &mut image, &mut domains(operands)),
    };
    let reduced = narrowed.and_then(|()| Value::reduced(result, image, residues::of_result(op, operands, result)));
    reduced.unwrap_or_else(|Empty| Value::bottom(result))
}

/// Narrows the operands, keeping all members that can lead into `result`. If it finds that none can, all become bottom
/// and the answer is false.
pub fn backward(op: &Op, operands: &mut [Value], result: &Value) -> bool {
    attempt(operands, result, |operands| {
        if let Some(bits) = fold(op, operands, result.ty()) {
            return if result.contains(bits) { Ok(()) } else { Err(Empty) };
        }
        let is_test = matches!(op, Op::Compare(..));
        if result.is_top() || !is_test && shortcut(op, operands, result.ty()).is_some_and(|image| image.leq(result)) {
            return Ok(());
        }
        match (op, &mut *operands) {
            (&Op::Math(function, _), _) => math::narrow(function, operands, result, is_same(op)),
            (Op::Select { .. }, [condition, yes, no]) => select(result, condition, yes, no),
            (Op::Unary(..) | Op::Binary(..) | Op::Compare(..) | Op::Overflows(..) | Op::Convert(..), _) => {
                let mut narrowed = domains(operands);
                propagate(op, operands, result.ty(), &mut { *result.domain() }, &mut narrowed)?;
                keep(operands, &narrowed)?;
                residues::narrow(op, operands, result)?;
            }
            _ => {}
        }
        share(operands, is_same(op));
        Ok(())
    })
}

/// Holds the sums, differences or products of those members for which `op` does not overflow. `same` says that the two
/// operands are equal.
pub fn without_overflow(op: OverflowOp, a: &Value, b: &Value, same: bool) -> Value {
    let (ty, exact) = (a.ty(), Exact::from(op));
    if let Some(image) = shortcut_within_limits(exact, &[*a, *b], same) {
        return image;
    }
    let (mut image, mut left, mut right) = (Domain::full(ty.bits()), *a.domain(), *b.domain());
    let mut compute = || {
        if a.is_bottom() || b.is_bottom() {
            return Err(Empty);
        }
        patterns::keep_exact(exact, &mut image, &mut left, &mut right, same)?;
        binary(exact.op, ty, &mut image, &mut left, &mut right, same)?;
        Value::reduced(ty, image, residues::of_arithmetic(exact.op, a, b, exact.order == Order::Signed))
    };
    compute().unwrap_or_else(|Empty| Value::bottom(ty))
}

/// As [`backward`], for a sum, difference or product of two operands that does not overflow.
pub fn backward_without_overflow(op: OverflowOp, operands: &mut [Value], result: &Value, same: bool) -> bool {
    attempt(operands, result, |operands| {
        if shortcut_within_limits(op.into(), operands, same).is_some_and(|image| image.leq(result)) {
            return Ok(());
        }
        let (exact, mut image, mut narrowed) = (Exact::from(op), *result.domain(), domains(operands));
        let [a, b] = &mut narrowed;
        patterns::keep_exact(exact, &mut image, a, b, same)?;
        binary(exact.op, result.ty(), &mut image, a, b, same)?;
        keep(operands, &narrowed)?;
        residues::narrow_arithmetic(exact.op, operands, result, exact.order == Order::Signed)?;
        share(operands, same);
        Ok(())
    })
}

fn shortcut(op: &Op, operands: &[Value], result: Type) -> Option<Value> {
    let image = direct::image(op, operands, result)?;
    match residues::of_result(op, operands, result) {
        Congruence::ANY => Some(image),
        congruence => Value::reduced(result, *image.domain(), congruence).ok(),
    }
}

/// The image of an operation that overflows for no members, if there is a short way to it.
fn shortcut_within_limits(exact: Exact, operands: &[Value], same: bool) -> Option<Value> {
    let [a, b] = operands else { return None };
    let op = Op::Binary(exact.op, ir::Value::new(0), ir::Value::new((!same).into()));
    if exact.overflows(a.domain(), b.domain())? { None } else { shortcut(&op, operands, a.ty()) }
}

/// Runs `narrow` unless something is empty, and makes all operands bottom if anything is in the end.
fn attempt(operands: &mut [Value], result: &Value, narrow: impl FnOnce(&mut [Value]) -> Narrowed) -> bool {
    let has_bottom = |operands: &[Value]| operands.iter().any(Value::is_bottom);
    let is_possible = !result.is_bottom() && !has_bottom(operands) && narrow(operands).is_ok() && !has_bottom(operands);
    if !is_possible {
        operands.iter_mut().for_each(|operand| *operand = Value::bottom(operand.ty()));
    }
    is_possible
}

/// The result for constant operands, unless it is a NaN that the machine chooses.
fn fold(op: &Op, operands: &[Value], result: Type) -> Option<u128> {
    let mut known = [(Type::BOOL, 0); 3];
    for (slot, operand) in known.iter_mut().zip(operands) {
        *slot = (operand.ty(), operand.as_constant()?);
    }
    let bits = ir::evaluate(op, known.get(..operands.len())?, result)?;
    let moves_bits = matches!(
        op,
        Op::Const(_)
            | Op::Unary(UnaryOp::FNeg | UnaryOp::FAbs, _)
            | Op::Binary(BinaryOp::CopySign, ..)
            | Op::Convert(Conversion::Bitcast, _)
    );
    (moves_bits || !result.is_float() || !result.float(bits).is_nan()).then_some(bits)
}

fn is_same(op: &Op) -> bool {
    match op {
        Op::Binary(_, a, b) | Op::Compare(_, a, b) | Op::Overflows(_, a, b) => a == b,
        Op::Math(_, arguments) => matches!(&arguments[..], [a, b, ..] if a == b),
        _ => false,
    }
}

/// Gives two operands that are equal what is known of either.
fn share(operands: &mut [Value], same: bool) {
    if let (true, [a, b, ..]) = (same, operands) {
        *a = a.meet(b);
        *b = *a;
    }
}

fn domains(operands: &[Value]) -> [Domain; 2] {
    [0, 1].map(|at| operands.get(at).map_or_else(|| Domain::empty(1), |operand| *operand.domain()))
}

fn keep(operands: &mut [Value], narrowed: &[Domain; 2]) -> Narrowed {
    for (operand, domain) in operands.iter_mut().zip(narrowed).filter(|(operand, domain)| operand.domain() != *domain) {
        *operand = Value::reduced(operand.ty(), *domain, operand.odd_congruence())?;
    }
    Ok(())
}

fn propagate(op: &Op, operands: &[Value], ty: Type, result: &mut Domain, [a, b]: &mut [Domain; 2]) -> Narrowed {
    let same = is_same(op);
    match *op {
        Op::Unary(op, _) => patterns::unary(op, result, a),
        Op::Binary(op, ..) => binary(op, ty, result, a, b, same),
        Op::Compare(predicate, ..) if same => compare_with_itself(predicate, &operands[0], result, a),
        Op::Compare(predicate, ..) => patterns::compare(predicate, result, a, b),
        Op::Overflows(op, ..) => overflows(op.into(), result, a, b, same),
        Op::Convert(conversion, _) => patterns::convert(conversion, (operands[0].ty(), ty), result, a),
        _ => Ok(()),
    }
}

fn binary(op: BinaryOp, ty: Type, result: &mut Domain, a: &mut Domain, b: &mut Domain, same: bool) -> Narrowed {
    use BinaryOp::*;
    match op {
        Sub | Xor | SRem | URem if same => result.keep_range(0, 0),
        And | Or | CopySign if same => result.keep(a).and_then(|()| a.keep(result)),
        Add if same && ty.bits() > 1 => patterns::binary(Shl, ty, result, a, &mut Domain::single(ty.bits(), 1), false),
        _ => patterns::binary(op, ty, result, a, b, same),
    }
}

fn compare_with_itself(predicate: Predicate, x: &Value, result: &mut Domain, a: &mut Domain) -> Narrowed {
    let nans = if x.may_be_nan() { x.meet(&Value::nans(x.ty())) } else { Value::bottom(x.ty()) };
    let (mut truths, mut kept) = (Domain::empty(1), Domain::empty(a.width()));
    for (part, truth) in [(x.without(&nans), predicate.equal), (nans, predicate.unordered)] {
        if !part.is_bottom() && result.contains(truth.into()) {
            truths.add(truth.into(), truth.into());
            kept = kept.join(part.domain());
        }
    }
    *result = result.meet(&truths)?;
    a.keep(&kept)
}

fn overflows(exact: Exact, result: &mut Domain, a: &mut Domain, b: &mut Domain, same: bool) -> Narrowed {
    match (exact.overflows(a, b), result.value()) {
        (Some(overflows), _) => result.keep_range(overflows.into(), overflows.into()),
        (None, Some(0)) if exact.op != BinaryOp::Mul => {
            patterns::keep_exact(exact, &mut Domain::full(a.width()), a, b, same)
        }
        (None, Some(truth)) => patterns::keep_by_overflow(exact, truth == 1, a, b, same),
        (None, None) => Ok(()),
    }
}

fn select(result: &Value, condition: &mut Value, yes: &mut Value, no: &mut Value) {
    let (if_true, if_false) = (yes.meet(result), no.meet(result));
    let possible = Value::unsigned(condition.ty(), if_false.is_bottom().into(), (!if_true.is_bottom()).into());
    *condition = condition.meet(&possible);
    match condition.as_constant() {
        Some(0) => *no = if_false,
        Some(_) => *yes = if_true,
        None => {}
    }
}

#[cfg(test)]
mod tests;
