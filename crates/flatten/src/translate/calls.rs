//! Calls: direct ones, those through pointers, and those of primitives.

use ir::{Block, FaultKind, Func, Op, Type, Value};
use subject::Primitive;

use super::{Translator, flat};
use crate::object::{Origin, WILD};
use crate::points_to::{Size, fits};
use crate::sites::Hazard;

const INVALID_CALL: Hazard = (FaultKind::Memory, "call through a pointer to no function of its type");

impl Translator<'_> {
    /// Gives the parts of the results.
    pub(super) fn call(&mut self, callee: Func, arguments: &[Value], results: &[Value]) -> Vec<Value> {
        let (analysis, function) = (&self.plan.analysis, &self.plan.program.functions[callee]);
        let types = &function.signature.results;
        match self.plan.universal.primitives.get(&callee) {
            Some(Primitive::Any) if types[..] == [Type::Ptr] => {
                let address = self.any(Type::I64);
                let pointer = self.wild_pointer(address);
                return self.conform(&pointer, self.shape(results[0]));
            }
            Some(Primitive::Object { .. }) => {
                let (id, count) = (analysis.id(Origin::Heap(self.id, results[0])), self.number(arguments[0]));
                let size = match analysis.sizes[&id] {
                    Size::Constant(bytes) => bytes.into(),
                    Size::MultipleOf(item) => {
                        self.assume_count(count, item);
                        self.scaled(count, item)
                    }
                };
                let pointer = self.create(id, &size);
                return pointer.parts;
            }
            Some(Primitive::Forget) => {}
            Some(Primitive::Havoc) => self.havoc(arguments[0]),
            Some(Primitive::Fact { .. }) => self.state_fact(arguments),
            Some(_) => {
                let arguments = arguments.iter().map(|&argument| self.number(argument)).collect();
                return self.builder.push(Op::Call { callee, arguments }, types);
            }
            None if function.is_defined() => {
                let parameters = function.blocks[Block::ENTRY].parameters.iter();
                let arguments = self.all_conformed(arguments, parameters.map(|&value| &analysis.shapes[callee][value]));
                let mut parts = self.builder.push(Op::Call { callee, arguments }, &flat(types)).into_iter();
                let conform = |((&ty, shape), &result)| {
                    let datum = self.assemble(ty, parts.by_ref().take(flat(&[ty]).len()).collect(), shape);
                    self.conform(&datum, self.shape(result))
                };
                return types.iter().zip(&analysis.results[callee]).zip(results).flat_map(conform).collect();
            }
            None => self.give_up(format!("calls `{}`, which no given file defines", function.name)),
        }
        self.anything(&flat(types))
    }

    pub(super) fn call_through(&mut self, callee: Value, arguments: &[Value], results: &[Value]) {
        let pointer = self.datum(callee);
        let function = |this: &Self, id| match this.object(id).origin {
            Origin::Function(callee) => {
                Some(callee).filter(|&it| fits(this.plan.program, it, this.source, arguments, results))
            }
            _ => None,
        };
        let (targets, others): (Vec<_>, Vec<_>) =
            pointer.shape.targets.iter().partition(|&&id| id == WILD || function(self, id).is_some());
        for id in others {
            let is_this = self.leads_to(&pointer, id);
            let is_another = self.not(is_this);
            self.check(is_another, INVALID_CALL);
        }
        let types = flat(&results.iter().map(|&result| self.source.values[result]).collect::<Vec<_>>());
        let parts = self.dispatch(pointer.object(), &targets, &types, |this, id| {
            let Some(callee) = function(this, id) else {
                this.doubt(INVALID_CALL);
                this.give_up("calls through a pointer that may lead anywhere".into());
                return this.anything(&types);
            };
            let (position, zero) = (this.position(&pointer), 0.into());
            for is_start in [this.at_most(&position, &zero), this.at_most(&zero, &position)] {
                this.check(is_start, INVALID_CALL);
            }
            this.call(callee, arguments, results)
        });
        self.define_all(results, parts);
    }
}
