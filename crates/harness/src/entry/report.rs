//! Writes the result, the effects and what the contract says of jumps to the words.

use contract::{CheckedContract, Kind, Storage, Term, Ty};
use ir::{BinaryOp, Edge, MemoryOp, Op, Order, Type, Value};
use subject::Continuity;

use super::{Index, Writer};
use crate::plan::{Items, Node, Number, Object, Target};

impl Writer<'_> {
    pub(super) fn outputs(&mut self) {
        let plan = self.plan;
        let mut word = Index::fixed(plan.lengths.len());
        if let (Some(node), Some(storage)) = (&plan.result, self.lowering.result) {
            self.report(node, storage, word);
            word = word.plus(node.width());
        }
        plan.effects.iter().fold(word, |word, effect| self.effect(effect, word));
    }

    /// Writes an effect from this word on, and gives the word after it.
    pub(super) fn effect(&mut self, effect: &Object, word: Index) -> Index {
        if let Some(storage) = self.storage(effect) {
            self.report(&effect.node, storage, word);
        }
        word.plus(effect.node.width())
    }

    fn report(&mut self, node: &Node, storage: Storage, mut word: Index) {
        match (node, storage) {
            (Node::Number(number), _) => {
                let value = self.number_at(number, storage);
                self.output(word, value);
            }
            (Node::Record(members), Storage::Memory(address)) => {
                for member in members {
                    let address = self.builder().offset(address, member.offset as i64);
                    self.report(&member.node, Storage::Memory(address), word);
                    word = word.plus(member.node.width());
                }
            }
            (Node::Array(items), Storage::Memory(address)) => {
                let count = self.count(items);
                self.report_items(items, count, address, word);
            }
            (Node::Pointer(items, target), _) => {
                let (address, count) = self.object(items, target, storage);
                let address = self.readable(items, address, count);
                self.report_items(items, count, address, word);
            }
            (&Node::Wide { signed }, _) => self.report_wide(signed, storage, word),
            (Node::Reference(items, _), _) => {
                let (address, one) = (self.scalar(storage, Type::Ptr), self.constant(1));
                let address = self.readable(items, address, one);
                self.report_items(items, one, address, word);
            }
            (Node::Sequence(items, _, layout), Storage::Memory(address)) => {
                self.report_sequence(items, layout, address, word);
            }
            (Node::Choice(variants), Storage::Memory(address)) => {
                let index = self.lowering.variant_index(&variants.layout, address);
                self.output(word, index);
                self.each_variant(variants, (index, word), |this, _, fields, word| this.report(fields, storage, word));
            }
            _ => {}
        }
    }

    pub(super) fn number_at(&mut self, number: &Number, storage: Storage) -> Value {
        let ty = number.scalar.ty();
        let value = match (storage, number.shift) {
            (Storage::Value(value), _) => value,
            (Storage::Memory(address), Some(shift)) => self.lowering.load_bits(address, shift, ty.bits() as u8),
            (Storage::Memory(address), None) => self.builder().load(number.storage, address),
        };
        self.builder().resize(value, ty, false)
    }

    pub(super) fn scalar(&mut self, storage: Storage, ty: Type) -> Value {
        match storage {
            Storage::Value(value) => value,
            Storage::Memory(address) => self.builder().load(ty, address),
        }
    }

    fn report_wide(&mut self, signed: bool, storage: Storage, word: Index) {
        let value = self.scalar(storage, Type::I128);
        let b = self.builder();
        let (low, shift) = (b.resize(value, Type::I64, false), b.int(Type::I128, 64));
        let extended = b.resize(low, Type::I128, signed);
        let rest = b.binary(BinaryOp::Sub, value, extended);
        let rest = b.binary(BinaryOp::LShr, rest, shift);
        let high = b.resize(rest, Type::I64, false);
        self.output(word, low);
        self.output(word.plus(1), high);
    }

    /// Its whole length, and as many items as there are words for.
    fn report_sequence(&mut self, items: &Items, layout: &ir::Sequence, address: Value, word: Index) {
        let (start, length, count) = self.sequence_parts(items, layout, address);
        self.output(word, length);
        let start = self.readable(items, start, count);
        self.report_items(items, count, start, word.plus(1));
    }

    /// Where its items start, how many it has, and how many of them there are words for.
    pub(super) fn sequence_parts(
        &mut self,
        items: &Items,
        layout: &ir::Sequence,
        address: Value,
    ) -> (Value, Value, Value) {
        let (size_type, capacity) = (self.size_type(), self.constant(items.capacity));
        let b = self.builder();
        let [start, length] =
            [(layout.pointer_offset, Type::Ptr), (layout.length_offset, size_type)].map(|(offset, ty)| {
                let field = b.offset(address, offset as i64);
                b.load(ty, field)
            });
        let length = b.resize(length, Type::I64, false);
        let fits = b.compare(Order::Unsigned.le(), length, capacity);
        (start, length, b.select(fits, length, capacity))
    }

    fn report_items(&mut self, items: &Items, count: Value, address: Value, word: Index) {
        self.each_item(items, count, (address, word), |this, address, word| {
            this.report(&items.item, Storage::Memory(address), word);
        });
    }

    /// The address and the length of what a pointer was given to point to.
    pub(super) fn object(&mut self, items: &Items, target: &Target, pointer: Storage) -> (Value, Value) {
        if let Some(&(_, address, count)) = self.objects.iter().find(|(at, ..)| *at == target.allocation) {
            return (address, count);
        }
        (self.scalar(pointer, Type::Ptr), self.count(items))
    }

    /// The address, or that of as many zeros if the function has freed the object.
    pub(super) fn readable(&mut self, items: &Items, address: Value, count: Value) -> Value {
        let bytes = self.bytes(items, count);
        let is_live = self.lowering.is_inside(address, bytes);
        let b = self.builder();
        let (gone, done) = (b.add_block(&[]), b.add_block(&[Type::Ptr]));
        b.branch(is_live, Edge { block: done, arguments: vec![address] }, gone);
        b.block = gone;
        let zeros = b.value(Op::Memory(MemoryOp::AllocateArgument, vec![bytes]), Type::Ptr);
        b.jump(done, &[zeros]);
        self.lowering.enter(done)
    }

    /// What excused a jump in an earlier call still does, and is kept at `waived`.
    pub(super) fn continuity(&mut self, waived: Option<Value>) -> Continuity {
        continuity_of(self.contract, |term, undecided| {
            let mut value = self.lowering.value_or(term, undecided);
            if let Some(kept) = waived.filter(|_| term.ty == Ty::Bool) {
                let b = self.builder();
                let (now, before) = (b.resize(value, Type::I8, false), b.load(Type::I8, kept));
                value = b.binary(BinaryOp::Or, now, before);
                b.store(kept, value);
            }
            self.output(Index::fixed(self.word_count), value);
            self.word_count += 1;
            self.word_count - 1
        })
    }
}

/// `show` gets each term, with the bits that excuse a jump if it cannot be decided, and tells where its value goes.
pub(super) fn continuity_of(contract: &CheckedContract, mut show: impl FnMut(&Term, u128) -> usize) -> Continuity {
    let conditions: Vec<Term> = contract.discontinuous_when.iter().map(|claim| claim.term.clone()).collect();
    let waiver = (!conditions.is_empty()).then(|| Term::condition(Kind::Any, conditions));
    let tolerance = contract.continuous.clone().unwrap_or_default();
    let unlimited = f64::INFINITY.to_bits().into();
    Continuity {
        required: contract.continuous.is_some(),
        waived: contract.discontinuous,
        waived_when: waiver.map(|term| show(&term, 1)),
        absolute_tolerance: tolerance.absolute.map(|term| show(&term, unlimited)),
        relative_tolerance: tolerance.relative.map(|term| show(&term, unlimited)),
    }
}
