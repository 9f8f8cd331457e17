//! Rust's enums and slices.

use ir::{Choice, Order, SlotData, SourceType, Type, Value};

use super::Lowering;
use super::number::type_of;
use crate::{Kind, Term, Ty};

impl Lowering<'_> {
    pub(super) fn rust_value(&mut self, term: &Term) -> Value {
        let holder = if term.kind == Kind::Slice { term } else { &term.operands[0] };
        let Ty::Place(ty) = holder.ty else { return self.give_up(type_of(term.ty)) };
        let address = self.value(&term.operands[0]);
        match (&term.kind, self.program.types[ty].clone()) {
            (Kind::Variant, SourceType::Choice(choice)) => self.variant_index(&choice, address),
            (&Kind::AsVariant { index, .. }, SourceType::Choice(choice)) => {
                let (held, wanted) = (self.variant_index(&choice, address), self.builder.int(Type::I64, index as i128));
                let is_held = self.builder.compare(Order::Unsigned.eq(), held, wanted);
                self.require(is_held);
                address
            }
            (Kind::Slice, SourceType::Sequence(sequence)) => {
                let length = self.integer_as(&term.operands[1], Type::Int(8 * self.program.target.pointer_bytes));
                let slice = self.builder.slot(SlotData { size: sequence.size, variable: None });
                for (offset, value) in [(sequence.pointer_offset, address), (sequence.length_offset, length)] {
                    let field = self.builder.offset(slice, offset as i64);
                    self.builder.store(field, value);
                }
                slice
            }
            _ => self.give_up(type_of(term.ty)),
        }
    }

    /// The 64-bit index of the variant that the enum at an address holds.
    pub fn variant_index(&mut self, choice: &Choice, address: Value) -> Value {
        let untagged = choice.variants.iter().position(|variant| variant.tag.is_none()).unwrap_or(0);
        let mut index = self.builder.int(Type::I64, untagged as i128);
        let Some((offset, ty)) = choice.tag else { return index };
        let place = self.builder.offset(address, offset as i64);
        let tag = self.load(ty, place);
        let b = &mut self.builder;
        for (k, variant) in choice.variants.iter().enumerate() {
            if let Some(own) = variant.tag {
                let (own, k) = (b.int(ty, own as i128), b.int(Type::I64, k as i128));
                let is_own = b.compare(Order::Unsigned.eq(), tag, own);
                index = b.select(is_own, k, index);
            }
        }
        index
    }
}
