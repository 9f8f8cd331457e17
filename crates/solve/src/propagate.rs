//! Propagators: each narrows the domains of one operation's result and operands, and loses no solution.

mod bits;
mod float;
mod integer;
mod monotone;

pub(crate) use integer::{Exact, keep_exact};

use crate::Node;
use crate::domain::{Domain, Empty};
use crate::model::compute;
use crate::order::{Scale, any_relation, converse, relation_of};
use ir::{BinaryOp, Conversion, Order, Predicate, Type, UnaryOp};

pub(crate) type Narrowed = Result<(), Empty>;

/// One operation with its domains, none of which is empty.
pub(crate) struct Site<'a> {
    pub node: &'a Node,
    pub result_type: Type,
    pub types: &'a [Type],
    pub result: &'a mut Domain,
    pub operands: &'a mut [Domain],
    /// The first two operands have the same bits.
    pub same: bool,
}

/// A result computed from known operands.
pub(crate) enum Folded {
    Everywhere(u128),
    /// Another machine or C library may give other bits.
    OnThisHost(u128),
}

impl Site<'_> {
    pub fn fold(&self) -> Option<Folded> {
        let mut known = [(Type::BOOL, 0); 3];
        for (position, domain) in self.operands.iter().enumerate() {
            known[position] = (self.types[position], domain.value()?);
        }
        let bits = compute(self.node, &known[..self.types.len()], self.result_type)?;
        let is_nan = self.result_type.is_float() && self.result_type.float(bits).is_nan();
        let is_portable = match *self.node {
            Node::Math(function, _) => float::is_exact(function) && !is_nan,
            Node::Unary(UnaryOp::FNeg | UnaryOp::FAbs, _)
            | Node::Binary(BinaryOp::CopySign, ..)
            | Node::Convert(Conversion::Bitcast, _)
            | Node::Select(..) => true,
            _ => !is_nan,
        };
        Some(if is_portable { Folded::Everywhere(bits) } else { Folded::OnThisHost(bits) })
    }

    pub fn propagate(&mut self) -> Narrowed {
        if let Some(Folded::Everywhere(bits)) = self.fold() {
            return self.result.keep(&Domain::single(self.result.width(), bits));
        }
        let (result, same) = (&mut *self.result, self.same);
        match (self.node, &mut *self.operands) {
            (&Node::Unary(op, _), [a]) => unary(op, result, a),
            (&Node::Binary(op, ..), [a, b]) => binary(op, self.result_type, result, a, b, same),
            (&Node::Compare(predicate, ..), [a, b]) => compare(predicate, result, a, b),
            (&Node::Overflows(op, ..), [a, b]) => integer::overflows(op.into(), result, a, b),
            (&Node::Convert(conversion, _), [a]) => convert(conversion, (self.types[0], self.result_type), result, a),
            (Node::Select(..), [condition, yes, no]) => select(result, condition, yes, no),
            (&Node::Math(function, _), arguments) => float::math(function, self.result_type, result, arguments),
            _ => Ok(()),
        }
    }
}

fn unary(op: UnaryOp, result: &mut Domain, a: &mut Domain) -> Narrowed {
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

fn binary(op: BinaryOp, ty: Type, result: &mut Domain, a: &mut Domain, b: &mut Domain, same: bool) -> Narrowed {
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

fn convert(conversion: Conversion, types: (Type, Type), result: &mut Domain, a: &mut Domain) -> Narrowed {
    use Conversion::*;
    match conversion {
        Bitcast => result.keep(a).and_then(|()| a.keep(result)),
        Truncate => bits::truncate(result, a),
        ZeroExtend | SignExtend => bits::extend(conversion == SignExtend, result, a),
        PointerToInt | IntToPointer => Ok(()),
        _ => float::convert(conversion, types, result, a),
    }
}

fn compare(predicate: Predicate, result: &mut Domain, a: &mut Domain, b: &mut Domain) -> Narrowed {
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

fn select(result: &mut Domain, condition: &mut Domain, yes: &mut Domain, no: &mut Domain) -> Narrowed {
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

#[cfg(test)]
mod tests;
