//! Propagators for floats. Arithmetic that gives a NaN may give any NaN.

use super::domain::Domain;
use super::monotone::{self, Cuts};
use super::{Narrowed, evaluate, operand, scale};
use ir::{BinaryOp, Conversion, Op, Order, Type, UnaryOp};

pub(super) fn arithmetic(
    op: BinaryOp,
    ty: Type,
    result: &mut Domain,
    a: &mut Domain,
    b: &mut Domain,
    same: bool,
) -> Narrowed {
    let (op, to) = (Op::Binary(op, operand(), operand()), scale(Order::Float, result));
    let apply = |x, y| evaluate(&op, &[(ty, x), (ty, y)], ty);
    if same {
        monotone::unary(Cuts::Float, to, result, a, |x| apply(x, x))
    } else if a.is_full() && b.is_full() && result.is_full() {
        Ok(())
    } else {
        monotone::binary(Cuts::Float, to, result, (a, b), apply)
    }
}

pub(super) fn unary(op: UnaryOp, result: &mut Domain, a: &mut Domain) -> Narrowed {
    let (op, ty) = (Op::Unary(op, operand()), float_type(a));
    monotone::unary(Cuts::Float, scale(Order::Float, result), result, a, |x| evaluate(&op, &[(ty, x)], ty))
}

pub(super) fn convert(
    conversion: Conversion,
    (from, to): (Type, Type),
    result: &mut Domain,
    a: &mut Domain,
) -> Narrowed {
    let order = match conversion {
        Conversion::FloatToSigned => Order::Signed,
        Conversion::FloatToUnsigned => Order::Unsigned,
        _ => Order::Float,
    };
    let (op, cuts) = (Op::Convert(conversion, operand()), if from.is_float() { Cuts::Float } else { Cuts::Integer });
    monotone::unary(cuts, scale(order, result), result, a, |x| evaluate(&op, &[(from, x)], to))
}

fn float_type(domain: &Domain) -> Type {
    if domain.width() == 32 { Type::F32 } else { Type::F64 }
}
