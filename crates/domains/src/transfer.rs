//! What operations make of sets of numbers, forward and backward.
//!
//! Operands come in the order of [`Op::for_each_operand`]. Where the `Op` names one SSA value twice, as in `x * x`, the
//! two operands are taken to be equal. Arithmetic that gives a NaN may give any NaN.

use ir::{Op, OverflowOp, Type};

use crate::patterns::{self, Domain, Empty, Narrowed};
use crate::{Lattice, Value};

/// Holds every result of `op` on members of the operands. It is top for whatever is not a pure operation on numbers.
pub fn forward(op: &Op, operands: &[Value], result: Type) -> Value {
    if let Op::Const(bits) = *op {
        return Value::constant(result, bits);
    }
    if operands.iter().any(Value::is_bottom) {
        return Value::bottom(result);
    }
    let mut image = Domain::full(result.bits());
    match propagate(op, operands, result, &mut image, &mut domains(operands)) {
        Ok(()) => Value::plain(result, image),
        Err(Empty) => Value::bottom(result),
    }
}

/// Narrows the operands, keeping all members that can lead into `result`. If none can, all become bottom and the answer
/// is false.
pub fn backward(op: &Op, operands: &mut [Value], result: &Value) -> bool {
    let mut narrowed = domains(operands);
    let is_possible = !result.is_bottom()
        && !operands.iter().any(Value::is_bottom)
        && propagate(op, operands, result.ty(), &mut { *result.domain() }, &mut narrowed).is_ok();
    for (operand, domain) in operands.iter_mut().zip(narrowed) {
        *operand = if is_possible { Value::plain(operand.ty(), domain) } else { Value::bottom(operand.ty()) };
    }
    is_possible
}

/// Holds the sums, differences or products of those members for which `op` does not overflow. `same` says that the two
/// operands are equal.
pub fn without_overflow(op: OverflowOp, a: &Value, b: &Value, same: bool) -> Value {
    let mut image = Domain::full(a.ty().bits());
    if a.is_bottom()
        || b.is_bottom()
        || patterns::keep_exact(op.into(), &mut image, &mut { *a.domain() }, &mut { *b.domain() }, same).is_err()
    {
        return Value::bottom(a.ty());
    }
    Value::plain(a.ty(), image)
}

/// As [`backward`], for a sum, difference or product of two operands that does not overflow.
pub fn backward_without_overflow(op: OverflowOp, operands: &mut [Value], result: &Value, same: bool) -> bool {
    let [mut a, mut b, _] = domains(operands);
    let is_possible = !result.is_bottom()
        && !operands.iter().any(Value::is_bottom)
        && patterns::keep_exact(op.into(), &mut { *result.domain() }, &mut a, &mut b, same).is_ok();
    for (operand, domain) in operands.iter_mut().zip([a, b]) {
        *operand = if is_possible { Value::plain(operand.ty(), domain) } else { Value::bottom(operand.ty()) };
    }
    is_possible
}

fn domains(operands: &[Value]) -> [Domain; 3] {
    std::array::from_fn(|at| operands.get(at).map_or(Domain::empty(1), |operand| *operand.domain()))
}

fn propagate(op: &Op, operands: &[Value], ty: Type, result: &mut Domain, [a, b, c]: &mut [Domain; 3]) -> Narrowed {
    match *op {
        Op::Unary(op, _) => patterns::unary(op, result, a),
        Op::Binary(op, x, y) => patterns::binary(op, ty, result, a, b, x == y),
        Op::Compare(predicate, ..) => patterns::compare(predicate, result, a, b),
        Op::Overflows(op, x, y) if result.value() == Some(0) => {
            patterns::keep_exact(op.into(), &mut Domain::full(a.width()), a, b, x == y)
        }
        Op::Overflows(op, ..) => patterns::overflows(op.into(), result, a, b),
        Op::Convert(conversion, _) => patterns::convert(conversion, (operands[0].ty(), ty), result, a),
        Op::Select { .. } => patterns::select(result, a, b, c),
        _ => Ok(()),
    }
}
