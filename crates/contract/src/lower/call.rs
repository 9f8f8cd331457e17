//! Calls a function by its prototype.

use ir::{Conversion, Func, MemoryOp, Op, Passing, Prototype, SlotData, SourceType, Type, TypeId, Value};

use super::number::type_of;
use super::{Lowering, Storage};
use crate::{Kind, Term, Ty};

impl Lowering<'_> {
    pub(super) fn call_term(&mut self, function: Func, term: &Term) -> Value {
        debug_assert_eq!(term.kind, Kind::Call(function));
        let Some(prototype) = self.program.functions[function].prototype.clone() else {
            return self.give_up(type_of(term.ty));
        };
        let mut arguments = Vec::new();
        for (operand, parameter) in term.operands.iter().zip(&prototype.parameters) {
            arguments.push(match (operand.ty, self.program.types[parameter.ty].scalar()) {
                (Ty::Int(_), Some(ty)) => Storage::Value(self.integer_as(operand, ty)),
                (Ty::Real, Some(ty)) => {
                    let value = self.value(operand);
                    Storage::Value(self.float_as(value, ty))
                }
                (_, Some(_)) => Storage::Value(self.value(operand)),
                (_, None) => Storage::Memory(self.value(operand)),
            });
        }
        let (values, destination) = self.pass_arguments(&prototype, &arguments);
        let Some(returned) = self.call(function, values) else { return self.give_up(type_of(term.ty)) };
        match self.receive(&prototype, &returned, destination) {
            Storage::Value(value) => self.widen(value, prototype.result, term.ty),
            Storage::Memory(address) => address,
        }
    }

    /// The values that travel for these arguments, and where the result goes if that is not among the results.
    /// The callee gets copies, so the arguments keep their values on entry.
    pub fn pass_arguments(&mut self, prototype: &Prototype, arguments: &[Storage]) -> (Vec<Value>, Option<Value>) {
        let is_indirect = prototype.result_passing == Passing::Indirect;
        let destination = is_indirect.then(|| self.temporary(prototype.result, &[]));
        let mut values: Vec<Value> = destination.into_iter().collect();
        for (&argument, parameter) in arguments.iter().zip(&prototype.parameters) {
            let pieces = if let Passing::Direct(pieces) = &parameter.passing { &pieces[..] } else { &[] };
            if let (Storage::Value(value), &[(0, ty)]) = (argument, pieces)
                && let Some(value) = self.adapt(value, ty, parameter.ty)
            {
                values.push(value);
                continue;
            }
            let copy = self.temporary(parameter.ty, pieces);
            match argument {
                Storage::Value(value) => self.builder.store(copy, value),
                Storage::Memory(address) => {
                    let size = self.builder.int(Type::I64, self.size_of(parameter.ty).into());
                    self.builder.effect(Op::Memory(MemoryOp::Copy, vec![copy, address, size]));
                }
            }
            if parameter.passing == Passing::Indirect {
                values.push(copy);
            }
            for &(offset, ty) in pieces {
                let address = self.builder.offset(copy, offset as i64);
                values.push(self.builder.load(ty, address));
            }
        }
        (values, destination)
    }

    /// `None`, and no call, if the values are not what the function's signature takes.
    pub fn call(&mut self, callee: Func, arguments: Vec<Value>) -> Option<Vec<Value>> {
        let signature = self.program.functions[callee].signature.clone();
        let fits = arguments.iter().map(|&value| self.builder.type_of(value)).eq(signature.parameters);
        fits.then(|| self.builder.push(Op::Call { callee, arguments }, &signature.results))
    }

    /// Puts the result together from what a call returned.
    pub fn receive(&mut self, prototype: &Prototype, returned: &[Value], destination: Option<Value>) -> Storage {
        let pieces = if let Passing::Direct(pieces) = &prototype.result_passing { &pieces[..] } else { &[] };
        let scalar = self.program.types[prototype.result].scalar();
        if let (Some(ty), &[value]) = (scalar, returned)
            && let Some(value) = self.adapt(value, ty, prototype.result)
        {
            return Storage::Value(value);
        }
        let object = destination.unwrap_or_else(|| self.temporary(prototype.result, pieces));
        for (&(offset, _), &value) in pieces.iter().zip(returned) {
            let address = self.builder.offset(object, offset as i64);
            self.builder.store(address, value);
        }
        scalar.map_or(Storage::Memory(object), |ty| Storage::Value(self.builder.load(ty, object)))
    }

    /// A scalar in the type that it travels in, or back. An old-style definition takes its arguments promoted.
    fn adapt(&mut self, value: Value, to: Type, source: TypeId) -> Option<Value> {
        let from = self.builder.type_of(value);
        let signed = matches!(
            self.program.types[source],
            SourceType::Int { signed: true, .. } | SourceType::Enum { signed: true, .. }
        );
        match (from, to) {
            _ if from == to => Some(value),
            (Type::Int(_), Type::Int(_)) => Some(self.builder.resize(value, to, signed)),
            _ if from.is_float() && to.is_float() => Some(self.builder.convert(Conversion::FloatResize, value, to)),
            _ => None,
        }
    }

    /// Room for an object, and for pieces that reach past its end.
    pub fn temporary(&mut self, ty: TypeId, pieces: &[(u64, Type)]) -> Value {
        let ends = pieces.iter().map(|&(offset, ty)| offset + self.program.target.size_of(ty));
        let size = ends.fold(self.size_of(ty), u64::max);
        self.builder.slot(SlotData { size, variable: None })
    }
}
