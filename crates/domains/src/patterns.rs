//! Sets of bit patterns, and propagators: each narrows the sets of one operation's result and operands, none of which
//! is empty, and loses no solution. [`crate::Value`] and the constraint solver are both built on them.

mod bits;
mod domain;
mod float;
mod integer;
mod monotone;
pub mod order;

pub use domain::{Domain, Empty, Range, low_bits};
pub use integer::{Exact, keep_exact, overflows};
pub(crate) use integer::{complement, inverse, keep_by_overflow, product_bits, sum};

use ir::{BinaryOp, Conversion, Order, Predicate, Type, UnaryOp};
use order::{Scale, any_relation, converse, relation_of};

pub type Narrowed = Result<(), Empty>;

pub fn unary(op: UnaryOp, result: &mut Domain, a: &mut Domain) -> Narrowed {
    use UnaryOp::*;
    let (width, sign) = (a.width(), a.sign());
    match op {
        FNeg => bits::xor(result, a, &mut Domain::single(width, sign)),
        FAbs => bits::and(result, a, &mut Domain::single(width, sign - 1)),
        Sqrt | Floor | Ceil | Trunc | RoundEven => float::unary(op, result, a),
        LeadingZeros | TrailingZeros | CountOnes => bits::count(op, result, a),
        SwapBytes | ReverseBits => bits::permute(op, result, a),
    }
}

pub fn binary(op: BinaryOp, ty: Type, result: &mut Domain, a: &mut Domain, b: &mut Domain, same: bool) -> Narrowed {
    use BinaryOp::*;
    match op {
        Add => integer::add(result, a, b),
        Sub => integer::add(a, result, b),
        Mul => integer::multiply(result, a, b, same),
        SDiv | UDiv => integer::divide(op, result, a, b),
        URem => integer::unsigned_remainder(result, a, b),
        SRem => integer::signed_remainder(result, a, b),
        And => bits::and(result, a, b),
        Or => bits::or(result, a, b),
        Xor => bits::xor(result, a, b),
        Shl | LShr | AShr => bits::shift(op, result, a, b),
        FAdd | FSub | FMul | FDiv => float::arithmetic(op, ty, result, a, b, same),
        CopySign => bits::copy_sign(result, a, b),
    }
}

pub fn convert(conversion: Conversion, types: (Type, Type), result: &mut Domain, a: &mut Domain) -> Narrowed {
    use Conversion::*;
    match conversion {
        Bitcast => result.keep(a).and_then(|()| a.keep(result)),
        Truncate => bits::truncate(result, a),
        ZeroExtend | SignExtend => bits::extend(conversion == SignExtend, result, a),
        PointerToInt | IntToPointer => Ok(()),
        _ => float::convert(conversion, types, result, a),
    }
}

pub fn compare(predicate: Predicate, result: &mut Domain, a: &mut Domain, b: &mut Domain) -> Narrowed {
    let scale = Scale { order: predicate.order, width: a.width() };
    let wanted = relation_of(predicate);
    let Some(holds) = result.value() else {
        let possible = scale.possible(a, b);
        return result.keep_range((possible & !wanted == 0).into(), (possible & wanted != 0).into());
    };
    let relation = if holds == 1 { wanted } else { any_relation(predicate.order) & !wanted };
    a.keep(&scale.related(relation, b))?;
    b.keep(&scale.related(converse(relation), a))
}

pub fn select(result: &mut Domain, condition: &mut Domain, yes: &mut Domain, no: &mut Domain) -> Narrowed {
    condition.keep_range(result.meet(no).is_err().into(), result.meet(yes).is_ok().into())?;
    let chosen = match condition.value() {
        Some(0) => no,
        Some(_) => yes,
        None => return result.keep(&yes.join(no)),
    };
    result.keep(chosen)?;
    chosen.keep(result)
}

/// The bits of an operation that `ir` can compute.
fn evaluate(op: &ir::Op, operands: &[(Type, u128)], result: Type) -> u128 {
    ir::evaluate(op, operands, result).unwrap_or(0)
}

/// Stands for an operand in an `ir::Op` that is only evaluated.
fn operand() -> ir::Value {
    ir::EntityRef::new(0)
}

fn scale(order: Order, domain: &Domain) -> Scale {
    Scale { order, width: domain.width() }
}

fn int_type(domain: &Domain) -> Type {
    Type::Int(domain.width() as u8)
}
