//! Operands, and operations on them. An aggregate or a vector is the list of its scalars.

use std::ops::Range;

use ir::{Address, BinaryOp, Conversion, MathFn, Op, Order, Predicate, Type, UnaryOp, Value};

use super::{Lowered, Lowerer, Stop};
use crate::syntax::{Cast, Operand, Operation, Ty, Typed};
use crate::unreadable;

impl Lowerer<'_, '_> {
    pub(super) fn operation(&mut self, operation: &Operation) -> Lowered<Vec<Value>> {
        match operation {
            Operation::Binary(op, a, b) => {
                let (left, right) = (self.values(a)?, self.values(b)?);
                if matches!(op, BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem) {
                    self.check_divisor(b, &right);
                }
                if matches!(op, BinaryOp::SDiv | BinaryOp::SRem) {
                    self.check_quotient(b, &left, &right);
                }
                Ok(left.into_iter().zip(right).map(|(a, b)| self.builder.binary(*op, a, b)).collect())
            }
            Operation::FloatRemainder(a, b) => self.lanewise(a, b, |this, a, b| this.math(MathFn::Fmod, &[a, b])),
            Operation::Compare(predicate, a, b) => {
                self.lanewise(a, b, |this, a, b| this.builder.compare(*predicate, a, b))
            }
            Operation::Negate(a) => {
                Ok(self.values(a)?.into_iter().map(|a| self.builder.unary(UnaryOp::FNeg, a)).collect())
            }
            Operation::Freeze(a) => self.values(a),
            Operation::Cast(cast, a, to) => self.cast(*cast, a, to),
            Operation::Select(condition, a, b) => {
                let (conditions, a, b) = (self.values(condition)?, self.values(a)?, self.values(b)?);
                let lanes = conditions.into_iter().cycle().zip(a.into_iter().zip(b));
                Ok(lanes.map(|(condition, (a, b))| self.builder.select(condition, a, b)).collect())
            }
            Operation::ExtractValue(aggregate, path) => {
                let range = self.member_range(&aggregate.ty, path)?;
                Ok(self.values(aggregate)?.get(range).ok_or_else(mistyped)?.to_vec())
            }
            Operation::InsertValue(aggregate, member, path) => {
                let range = self.member_range(&aggregate.ty, path)?;
                let (mut values, member) = (self.values(aggregate)?, self.values(member)?);
                let place = values.get_mut(range).filter(|place| place.len() == member.len());
                place.ok_or_else(mistyped)?.copy_from_slice(&member);
                Ok(values)
            }
            Operation::ExtractElement { vector, index } => self.extract_element(vector, index),
            Operation::InsertElement { vector, element, index } => self.insert_element(vector, element, index),
            Operation::Shuffle { first, second, mask } => self.shuffle(first, second, mask),
            Operation::Unsupported(reason) => Err(reason.into()),
            _ => self.memory_operation(operation),
        }
    }

    pub(super) fn values(&mut self, value: &Typed) -> Lowered<Vec<Value>> {
        self.operand(&value.ty, &value.operand)
    }

    pub(super) fn scalar(&mut self, value: &Typed) -> Lowered<Value> {
        if let [value] = self.values(value)?[..] { Ok(value) } else { Err(mistyped()) }
    }

    /// The scalars of an operand, which are sure to be those of its type.
    pub(super) fn operand(&mut self, ty: &Ty, operand: &Operand) -> Lowered<Vec<Value>> {
        let types = self.module.leaf_types(ty)?;
        let values = match operand {
            Operand::Local(name) => match self.locals.get(name) {
                Some(values) => values.clone()?,
                None => return Err(unreadable(format_args!("`%{name}` is not defined")).into()),
            },
            Operand::Global(name) => {
                let address = self.linker.address(self.unit, name)?;
                vec![self.address(address)]
            }
            Operand::Bits(bits) => vec![self.builder.int(ty.scalar()?, *bits as i128)],
            Operand::Zero => types.iter().map(|&ty| self.builder.int(ty, 0)).collect(),
            Operand::Bytes(bytes) => bytes.iter().map(|&byte| self.builder.int(Type::I8, byte.into())).collect(),
            Operand::Aggregate(members) => self.all_values(members)?,
            Operand::Splat(element) => vec![self.scalar(element)?; types.len()],
            Operand::Expression(operation) => self.operation(operation)?,
            Operand::Assembly(..) => return Err("uses inline assembly".into()),
        };
        let is_well_typed = values.iter().map(|&value| self.builder.type_of(value)).eq(types);
        if is_well_typed { Ok(values) } else { Err(mistyped()) }
    }

    pub(super) fn all_values(&mut self, operands: &[Typed]) -> Lowered<Vec<Value>> {
        let mut values = Vec::with_capacity(operands.len());
        for operand in operands {
            values.extend(self.values(operand)?);
        }
        Ok(values)
    }

    pub(super) fn types_of(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.builder.type_of(value)).collect()
    }

    pub(super) fn address(&mut self, address: Address) -> Value {
        match address {
            Address::Function(function) => self.builder.value(Op::FunctionAddress(function), Type::Ptr),
            Address::Global(global, offset) => {
                let base = self.builder.value(Op::GlobalAddress(global), Type::Ptr);
                self.globals.insert(base, global);
                self.builder.offset(base, offset)
            }
        }
    }

    pub(super) fn compare_to_int(&mut self, predicate: Predicate, value: Value, literal: i128) -> Value {
        let literal = self.builder.int(self.builder.type_of(value), literal);
        self.builder.compare(predicate, value, literal)
    }

    pub(super) fn binary_with_int(&mut self, op: BinaryOp, value: Value, literal: i128) -> Value {
        let literal = self.builder.int(self.builder.type_of(value), literal);
        self.builder.binary(op, value, literal)
    }

    pub(super) fn select_ints(&mut self, condition: Value, ty: Type, if_true: i128, if_false: i128) -> Value {
        let (if_true, if_false) = (self.builder.int(ty, if_true), self.builder.int(ty, if_false));
        self.builder.select(condition, if_true, if_false)
    }

    /// The same bits, as another type of the same width.
    pub(super) fn reinterpret(&mut self, value: Value, to: Type) -> Value {
        if self.builder.type_of(value) == to { value } else { self.builder.convert(Conversion::Bitcast, value, to) }
    }

    pub(super) fn bits_of(&mut self, value: Value) -> Value {
        self.reinterpret(value, Type::Int(self.builder.type_of(value).bits() as u8))
    }

    fn lanewise(
        &mut self,
        a: &Typed,
        b: &Typed,
        mut emit: impl FnMut(&mut Self, Value, Value) -> Value,
    ) -> Lowered<Vec<Value>> {
        Ok(self.values(a)?.into_iter().zip(self.values(b)?).map(|(a, b)| emit(self, a, b)).collect())
    }

    fn cast(&mut self, cast: Cast, from: &Typed, to: &Ty) -> Lowered<Vec<Value>> {
        let (values, lane) = (self.values(from)?, to.lane()?);
        let pointer_integer = self.module.layout.pointer_integer();
        let builder = &mut self.builder;
        let lanes = values.iter().copied();
        Ok(match cast {
            Cast::Numeric(conversion) => lanes.map(|value| builder.convert(conversion, value, lane)).collect(),
            Cast::PointerToInt => lanes
                .map(|value| {
                    let integer = builder.convert(Conversion::PointerToInt, value, pointer_integer);
                    builder.resize(integer, lane, false)
                })
                .collect(),
            Cast::IntToPointer => lanes
                .map(|value| {
                    let integer = builder.resize(value, pointer_integer, false);
                    builder.convert(Conversion::IntToPointer, integer, Type::Ptr)
                })
                .collect(),
            Cast::Reinterpret => self.regroup(&values, from.ty.lane()?, lane)?,
        })
    }

    /// Joins or splits lanes, low bits first.
    fn regroup(&mut self, values: &[Value], from: Type, to: Type) -> Lowered<Vec<Value>> {
        let (wide, narrow) = (from.bits().max(to.bits()), from.bits().min(to.bits()));
        if wide == narrow {
            return Ok(values.iter().map(|&value| self.reinterpret(value, to)).collect());
        }
        if !wide.is_multiple_of(narrow) {
            return Err("reinterprets a vector with lanes of an unusual width".into());
        }
        let (ratio, integer) = (wide / narrow, Type::Int(to.bits() as u8));
        let bits: Vec<Value> = values.iter().map(|&value| self.bits_of(value)).collect();
        let mut lanes = Vec::new();
        if from.bits() == wide {
            for (value, part) in bits.iter().flat_map(|&value| (0..ratio).map(move |part| (value, part))) {
                let shifted = self.binary_with_int(BinaryOp::LShr, value, (part * narrow).into());
                lanes.push(self.builder.resize(shifted, integer, false));
            }
        } else {
            for parts in bits.chunks(ratio as usize) {
                let mut joined = self.builder.int(integer, 0);
                for (part, &value) in (0..).zip(parts) {
                    let extended = self.builder.resize(value, integer, false);
                    let shifted = self.binary_with_int(BinaryOp::Shl, extended, (part * narrow).into());
                    joined = self.builder.binary(BinaryOp::Or, joined, shifted);
                }
                lanes.push(joined);
            }
        }
        Ok(lanes.into_iter().map(|lane| self.reinterpret(lane, to)).collect())
    }

    /// Which of an aggregate's scalars belong to the member at a path.
    fn member_range(&self, ty: &Ty, path: &[u64]) -> Lowered<Range<usize>> {
        let (mut ty, mut start) = (ty.clone(), 0usize);
        for &index in path {
            if let Ty::Array(_, element) = &ty {
                start = start.saturating_add(self.module.leaves(element)?.len().saturating_mul(index as usize));
            } else {
                for earlier in 0..index {
                    start = start.saturating_add(self.module.leaves(&self.module.member(&ty, earlier)?.1)?.len());
                }
            }
            ty = self.module.member(&ty, index)?.1;
        }
        Ok(start..start.saturating_add(self.module.leaves(&ty)?.len()))
    }

    fn extract_element(&mut self, vector: &Typed, index: &Typed) -> Lowered<Vec<Value>> {
        let lanes = self.values(vector)?;
        if let Some(literal) = index.integer() {
            return Ok(vec![*lanes.get(literal as usize).ok_or_else(no_such_lane)?]);
        }
        let index = self.scalar(index)?;
        let mut chosen = *lanes.first().ok_or_else(mistyped)?;
        for (position, &lane) in (0..).zip(&lanes).skip(1) {
            let is_chosen = self.compare_to_int(Order::Unsigned.eq(), index, position);
            chosen = self.builder.select(is_chosen, lane, chosen);
        }
        Ok(vec![chosen])
    }

    fn insert_element(&mut self, vector: &Typed, element: &Typed, index: &Typed) -> Lowered<Vec<Value>> {
        let (mut lanes, element) = (self.values(vector)?, self.scalar(element)?);
        if let Some(literal) = index.integer() {
            *lanes.get_mut(literal as usize).ok_or_else(no_such_lane)? = element;
            return Ok(lanes);
        }
        let index = self.scalar(index)?;
        for (position, lane) in (0..).zip(&mut lanes) {
            let is_chosen = self.compare_to_int(Order::Unsigned.eq(), index, position);
            *lane = self.builder.select(is_chosen, element, *lane);
        }
        Ok(lanes)
    }

    fn shuffle(&mut self, first: &Typed, second: &Typed, mask: &Typed) -> Lowered<Vec<Value>> {
        let lanes = [self.values(first)?, self.values(second)?].concat();
        let count = self.module.leaves(&mask.ty)?.len();
        let positions = match &mask.operand {
            Operand::Aggregate(positions) => positions.iter().map(Typed::integer).collect(),
            Operand::Splat(position) => vec![position.integer(); count],
            Operand::Zero => vec![Some(0); count],
            _ => return Err(mistyped()),
        };
        positions.into_iter().map(|at| at.and_then(|at| lanes.get(at as usize).copied()).ok_or_else(mistyped)).collect()
    }
}

pub(super) fn mistyped() -> Stop {
    unreadable("a value has the wrong type").into()
}

fn no_such_lane() -> Stop {
    "uses a lane beyond the end of a vector".into()
}
