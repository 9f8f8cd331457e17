//! Applies the propagators of `domains` to the operation of a term.

mod math;

use crate::Node;
use crate::model::compute;
use domains::patterns::{Domain, Narrowed, binary, compare, convert, overflows, select, unary};
use ir::{BinaryOp, Conversion, Type, UnaryOp};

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
            Node::Math(function, _) => math::is_exact(function) && !is_nan,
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
            (&Node::Overflows(op, ..), [a, b]) => overflows(op.into(), result, a, b),
            (&Node::Convert(conversion, _), [a]) => convert(conversion, (self.types[0], self.result_type), result, a),
            (Node::Select(..), [condition, yes, no]) => select(result, condition, yes, no),
            (&Node::Math(function, _), arguments) => math::keep_range(function, self.result_type, result, arguments),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests;
