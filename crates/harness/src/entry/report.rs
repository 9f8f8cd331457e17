//! Writes the result, the effects and what the contract says of jumps to the words.

use contract::{CheckedContract, Kind, Storage, Term};
use ir::{Edge, MemoryOp, Op, Type, Value};
use subject::Continuity;

use super::{Index, Writer};
use crate::plan::{Items, Node, Target};

impl Writer<'_> {
    pub(super) fn outputs(&mut self) {
        let plan = self.plan;
        if let Some(node) = &plan.result {
            self.report_whole(node, self.lowering.result);
        }
        for effect in &plan.effects {
            let storage = self.storage(effect);
            self.report_whole(&effect.node, storage);
        }
    }

    fn report_whole(&mut self, node: &Node, storage: Option<Storage>) {
        if let Some(storage) = storage {
            self.report(node, storage, Index::fixed(self.next_word));
        }
        self.next_word += node.width();
    }

    fn report(&mut self, node: &Node, storage: Storage, mut word: Index) {
        match (node, storage) {
            (Node::Number(number), _) => {
                let ty = number.scalar.ty();
                let value = match (storage, number.shift) {
                    (Storage::Value(value), _) => value,
                    (Storage::Memory(address), Some(shift)) => self.lowering.load_bits(address, shift, ty.bits() as u8),
                    (Storage::Memory(address), None) => self.builder().load(number.storage, address),
                };
                let value = self.builder().resize(value, ty, false);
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
            _ => {}
        }
    }

    fn report_items(&mut self, items: &Items, count: Value, address: Value, word: Index) {
        self.each_item(items, count, (address, word), |this, address, word| {
            this.report(&items.item, Storage::Memory(address), word);
        });
    }

    /// The address and the length of what a pointer was given to point to.
    fn object(&mut self, items: &Items, target: &Target, pointer: Storage) -> (Value, Value) {
        if let Some(&(_, address, count)) = self.objects.iter().find(|(at, ..)| *at == target.allocation) {
            return (address, count);
        }
        let address = match pointer {
            Storage::Value(address) => address,
            Storage::Memory(place) => self.builder().load(Type::Ptr, place),
        };
        (address, self.count(items))
    }

    /// The address, or that of as many zeros if the function has freed the object.
    fn readable(&mut self, items: &Items, address: Value, count: Value) -> Value {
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

    /// What cannot be decided excuses a jump.
    pub(super) fn continuity(&mut self, contract: &CheckedContract) -> Continuity {
        let conditions: Vec<Term> = contract.discontinuous_when.iter().map(|claim| claim.term.clone()).collect();
        let waiver = (!conditions.is_empty()).then(|| Term::condition(Kind::Any, conditions));
        let tolerance = contract.continuous.clone().unwrap_or_default();
        let unlimited = f64::INFINITY.to_bits().into();
        let mut word = |term: Option<Term>, undecided: u128| {
            let value = self.lowering.value_or(&term?, undecided);
            self.output(Index::fixed(self.next_word), value);
            self.next_word += 1;
            Some(self.next_word - 1)
        };
        Continuity {
            required: contract.continuous.is_some(),
            waived: contract.discontinuous,
            waived_when: word(waiver, 1),
            absolute_tolerance: word(tolerance.absolute, unlimited),
            relative_tolerance: word(tolerance.relative, unlimited),
        }
    }
}
