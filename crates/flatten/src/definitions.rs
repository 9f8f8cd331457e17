//! What defines each value of a function.

use ir::{BinaryOp, Conversion, Function, Inst, Op, SecondaryMap, Type, Value};

/// No allocator grants this many bytes.
pub const ABSURD_SIZE: i128 = 1 << 47;
/// A larger factor is no size of an item.
const LARGEST_UNIT: u128 = 1 << 24;

#[derive(Clone, Default)]
pub struct Definitions<'a> {
    insts: SecondaryMap<Value, Option<&'a Inst>>,
    types: SecondaryMap<Value, Option<Type>>,
}

impl<'a> Definitions<'a> {
    pub fn of(function: &'a Function) -> Definitions<'a> {
        let mut insts = SecondaryMap::new();
        for inst in function.insts() {
            inst.results.iter().for_each(|&result| insts[result] = Some(inst));
        }
        let mut types = SecondaryMap::new();
        function.values.iter().for_each(|(value, &ty)| types[value] = Some(ty));
        Definitions { insts, types }
    }

    pub fn op(&self, value: Value) -> Option<&'a Op> {
        self.insts[value].map(|inst| &inst.op)
    }

    pub fn constant(&self, value: Value) -> Option<u128> {
        if let Op::Const(bits) = self.op(value)? { Some(*bits) } else { None }
    }

    /// The pointer whose offset (`part` 0) or whose object's size (1) the value is.
    pub fn extent(&self, value: Value, part: usize) -> Option<Value> {
        match self.insts[value]? {
            Inst { op: Op::Extent(pointer), results, .. } if results[part] == value => Some(*pointer),
            _ => None,
        }
    }

    /// The pointer whose address the value is.
    pub fn address(&self, value: Value) -> Option<Value> {
        if let Op::Convert(Conversion::PointerToInt, pointer) = self.op(value)? { Some(*pointer) } else { None }
    }

    /// The value as a count and a constant unit, whose product may wrap, and may then have been extended.
    pub fn product(&self, size: Value) -> Option<(Value, i128)> {
        let (count, unit) = match *self.op(size)? {
            Op::Binary(BinaryOp::Mul, a, b) => match self.constant(b) {
                Some(unit) => (a, unit),
                None => (b, self.constant(a)?),
            },
            Op::Binary(BinaryOp::Shl, a, b) => (a, 1 << self.constant(b).filter(|&amount| amount < 16)?),
            Op::Convert(Conversion::ZeroExtend, narrow) => return self.product(narrow),
            _ => return None,
        };
        (1..=LARGEST_UNIT).contains(&unit).then_some((count, unit as i128))
    }

    /// Whether a 64-bit value is an extension of at most 32 bits.
    pub fn is_narrow(&self, value: Value) -> bool {
        matches!(self.op(value), Some(&Op::Convert(Conversion::SignExtend | Conversion::ZeroExtend, narrow))
            if self.types[narrow].is_some_and(|ty| ty.bits() <= 32))
    }

    /// A number that divides the size, unless that is absurd.
    pub fn factor(&self, size: Value) -> i128 {
        match (self.product(size), self.capped(size)) {
            (Some((count, unit)), _) if self.is_exact(size, count) => unit,
            // Only a power of two outlasts wrapping.
            (Some((_, unit)), _) => 1 << unit.trailing_zeros(),
            (_, Some((_, _, plain))) => self.factor(plain),
            _ => 1,
        }
    }

    /// Whether the product that gives `size` cannot wrap.
    pub fn is_exact(&self, size: Value, count: Value) -> bool {
        self.is_narrow(count) && [count, size].iter().all(|&value| self.types[value] == Some(Type::I64))
    }

    /// For a size that is absurd or else a product: a condition, for which truth of it it is the product, and that.
    pub fn capped(&self, size: Value) -> Option<(Value, bool, Value)> {
        let Op::Select { condition, if_true, if_false } = *self.op(size)? else { return None };
        let is_absurd = |value| self.constant(value).is_some_and(|bytes| bytes >= ABSURD_SIZE as u128);
        [(true, if_true, if_false), (false, if_false, if_true)]
            .into_iter()
            .find(|&(_, plain, other)| is_absurd(other) && self.product(plain).is_some())
            .map(|(truth, plain, _)| (condition, truth, plain))
    }
}
