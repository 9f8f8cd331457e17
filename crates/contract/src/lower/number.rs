//! Arithmetic: integers that never overflow, and reals as doubles.

use ir::{BinaryOp, Conversion, Op, Order, OverflowOp, Type, UnaryOp, Value};

use super::Lowering;
use crate::{IntRange, Kind, Operator, Term, Ty};

/// How an integer is held: in the first of these that has room for its range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Signed,
    Unsigned,
    Wide,
}

impl Width {
    pub fn of(range: IntRange) -> Width {
        if range.is_within(IntRange::of_type(64, true)) {
            Width::Signed
        } else if range.is_within(IntRange::of_type(64, false)) {
            Width::Unsigned
        } else {
            Width::Wide
        }
    }

    pub fn ty(self) -> Type {
        if self == Width::Wide { Type::I128 } else { Type::I64 }
    }

    pub fn order(self) -> Order {
        if self == Width::Unsigned { Order::Unsigned } else { Order::Signed }
    }

    fn choose<T>(self, signed: T, unsigned: T) -> T {
        if self == Width::Unsigned { unsigned } else { signed }
    }
}

pub fn type_of(ty: Ty) -> Type {
    match ty {
        Ty::Bool => Type::BOOL,
        Ty::Int(range) => Width::of(range).ty(),
        Ty::Real => Type::F64,
        Ty::Pointer(_) | Ty::Place(_) => Type::Ptr,
    }
}

impl Lowering<'_> {
    /// An integer term, extended or truncated.
    pub(super) fn integer_as(&mut self, term: &Term, ty: Type) -> Value {
        if let Some(constant) = term.constant() {
            return self.builder.int(ty, constant);
        }
        let value = self.value(term);
        self.builder.resize(value, ty, term.range().low < 0)
    }

    /// An integer term, which is undecided unless it is in `range`.
    pub(super) fn integer_in(&mut self, term: &Term, range: IntRange, ty: Type) -> Value {
        let (own, value) = (term.range(), self.value(term));
        let Some(kept) = own.meet(range) else { return self.give_up(ty) };
        let width = Width::of(own);
        for (end, limit, predicate) in
            [(own.low, kept.low, width.order().ge()), (own.high, kept.high, width.order().le())]
        {
            if end != limit {
                let limit = self.builder.int(width.ty(), limit);
                let ok = self.builder.compare(predicate, value, limit);
                self.require(ok);
            }
        }
        self.builder.resize(value, ty, kept.low < 0)
    }

    pub(super) fn number(&mut self, term: &Term) -> Value {
        let (operands, ty) = (&term.operands[..], type_of(term.ty));
        match (&term.kind, term.ty) {
            (Kind::Arithmetic(operator), Ty::Real) => {
                let (a, b) = (self.value(&operands[0]), self.value(&operands[1]));
                let op = match operator {
                    Operator::Add => BinaryOp::FAdd,
                    Operator::Subtract => BinaryOp::FSub,
                    Operator::Multiply => BinaryOp::FMul,
                    _ => BinaryOp::FDiv,
                };
                self.builder.binary(op, a, b)
            }
            (Kind::Arithmetic(operator), _) => {
                let value = self.arithmetic(*operator, &operands[0], &operands[1], term.range());
                self.builder.resize(value, ty, term.range().low < 0)
            }
            (Kind::Abs, _) => {
                let width = Width::of(operands[0].range().hull(term.range()));
                let value = self.integer_in(&operands[0], IntRange { low: -i128::MAX, high: i128::MAX }, width.ty());
                let zero = self.builder.int(width.ty(), 0);
                let is_negative = self.builder.compare(width.order().lt(), value, zero);
                let negated = self.builder.binary(BinaryOp::Sub, zero, value);
                let magnitude = self.builder.select(is_negative, negated, value);
                self.builder.resize(magnitude, ty, false)
            }
            (Kind::Wrap, Ty::Int(range)) => {
                let bits = range.high.wrapping_sub(range.low).count_ones() as u8;
                let narrow = self.integer_as(&operands[0], Type::Int(bits));
                self.builder.resize(narrow, ty, range.low < 0)
            }
            (Kind::RoundToFloat, _) => {
                let value = self.value(&operands[0]);
                let narrow = self.float_as(value, Type::F32);
                self.float_as(narrow, Type::F64)
            }
            (Kind::Math { function, single }, _) => {
                let precision = if *single { Type::F32 } else { Type::F64 };
                let mut arguments = Vec::new();
                for operand in operands {
                    arguments.push(if operand.ty == Ty::Real {
                        let value = self.value(operand);
                        self.float_as(value, precision)
                    } else {
                        self.integer_as(operand, Type::I32)
                    });
                }
                let value = self.builder.value(function.op(arguments), precision);
                self.float_as(value, Type::F64)
            }
            _ => self.convert(&operands[0], term.ty),
        }
    }

    pub(super) fn float_as(&mut self, value: Value, ty: Type) -> Value {
        if self.builder.type_of(value) == ty { value } else { self.builder.convert(Conversion::FloatResize, value, ty) }
    }

    fn convert(&mut self, operand: &Term, to: Ty) -> Value {
        if let (Ty::Int(_), Ty::Int(range)) = (operand.ty, to) {
            return self.integer_in(operand, range, type_of(to));
        }
        let value = self.value(operand);
        match (operand.ty, to) {
            (Ty::Bool, _) => self.builder.resize(value, type_of(to), false),
            (Ty::Int(range), _) => {
                let conversion = Width::of(range).choose(Conversion::SignedToFloat, Conversion::UnsignedToFloat);
                self.builder.convert(conversion, value, Type::F64)
            }
            (Ty::Real, Ty::Int(range)) => {
                let whole = self.builder.unary(UnaryOp::Trunc, value);
                // A type's least value and the successor of its greatest are both doubles.
                for (predicate, limit) in
                    [(Order::Float.ge(), range.low as f64), (Order::Float.lt(), range.high as f64 + 1.0)]
                {
                    let limit = self.builder.float(Type::F64, limit);
                    let ok = self.builder.compare(predicate, whole, limit);
                    self.require(ok);
                }
                let conversion = Width::of(range).choose(Conversion::FloatToSigned, Conversion::FloatToUnsigned);
                self.builder.convert(conversion, whole, type_of(to))
            }
            _ => value,
        }
    }

    /// The exact result, in a type that holds `range`.
    fn arithmetic(&mut self, operator: Operator, left: &Term, right: &Term, range: IntRange) -> Value {
        use Operator::*;
        let may_overflow = left.range().apply(operator, right.range()).is_none();
        // The low bits of these depend on the operands' low bits alone.
        let is_modular = matches!(operator, Add | Subtract | Multiply | And | Or | Xor);
        let width = match operator {
            _ if is_modular => Width::of(range),
            ShiftLeft | ShiftRight if right.range().high > 62 => Width::Wide,
            ShiftLeft | ShiftRight => Width::of(range.hull(left.range())),
            _ => Width::of(range.hull(left.range()).hull(right.range())),
        };
        let ty = width.ty();
        let a = match operator {
            Divide | Remainder if may_overflow => {
                self.integer_in(left, IntRange { low: -i128::MAX, high: i128::MAX }, ty)
            }
            _ => self.integer_as(left, ty),
        };
        let mut b = match operator {
            ShiftLeft | ShiftRight => self.integer_in(right, IntRange::SHIFTS, ty),
            _ => self.integer_as(right, ty),
        };
        if operator == ShiftLeft {
            let one = self.builder.int(ty, 1);
            b = self.builder.binary(BinaryOp::Shl, one, b);
        }
        if matches!(operator, Divide | Remainder) && right.range().contains(0) {
            let zero = self.builder.int(ty, 0);
            let ok = self.builder.compare(width.order().ne(), b, zero);
            self.require(ok);
        }
        let (op, overflow) = match operator {
            Add => (BinaryOp::Add, Some(OverflowOp::SAdd)),
            Subtract => (BinaryOp::Sub, Some(OverflowOp::SSub)),
            Multiply | ShiftLeft => (BinaryOp::Mul, Some(OverflowOp::SMul)),
            Divide => (width.choose(BinaryOp::SDiv, BinaryOp::UDiv), None),
            Remainder => (width.choose(BinaryOp::SRem, BinaryOp::URem), None),
            ShiftRight => (width.choose(BinaryOp::AShr, BinaryOp::LShr), None),
            And => (BinaryOp::And, None),
            Or => (BinaryOp::Or, None),
            Xor => (BinaryOp::Xor, None),
            Min | Max => {
                let order = width.order();
                let keeps_left = self.builder.compare(if operator == Min { order.le() } else { order.ge() }, a, b);
                return self.builder.select(keeps_left, a, b);
            }
        };
        if let Some(overflow) = overflow.filter(|_| may_overflow) {
            let overflows = self.builder.value(Op::Overflows(overflow, a, b), Type::BOOL);
            let ok = self.builder.not(overflows);
            self.require(ok);
        }
        self.builder.binary(op, a, b)
    }
}
