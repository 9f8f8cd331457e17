//! Writes the entry of a judge, which takes the outputs from cells in place of the call.

use contract::Storage;
use ir::{Exit, Op, Order, Phase, Type, Value};
use subject::{Ask, Continuity};

use super::{Index, Writer, terms_on_return};
use crate::plan::{Items, Node};

impl Writer<'_> {
    pub(super) fn judge(&mut self) -> Result<Continuity, crate::Refusal> {
        let (contract, plan) = (self.contract, self.plan);
        let (question, margin_word) = (Index::fixed(self.layout.cells.len()), Index::fixed(self.word_count));
        self.word_count += 1;
        self.inputs(&|_| true)?;
        self.assume(&|_| true);
        let is_admission = self.is_asked(question, Ask::Admission);
        self.return_after(is_admission, |_| {});

        terms_on_return(contract).for_each(|term| self.lowering.prepare(term));
        self.builder().effect(Op::Phase(Phase::Verdict));
        self.take_outputs(question.plus(1 + plan.lengths.len()));
        let is_margin = self.is_asked(question, Ask::Margin);
        self.return_after(is_margin, |this| {
            let margin = this.lowering.margin_of_ensures(&contract.ensures, &contract.approximations);
            this.output(margin_word, margin);
        });
        self.outputs();
        let continuity = self.continuity(None);
        self.check();
        Ok(continuity)
    }

    fn is_asked(&mut self, question: Index, ask: Ask) -> Value {
        let (asked, this) = (self.input(question, Type::I64), self.constant(ask as usize));
        self.builder().compare(Order::Unsigned.eq(), asked, this)
    }

    fn return_after(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        let b = self.builder();
        let (last, rest) = (b.add_block(&[]), b.add_block(&[]));
        b.branch(condition, last, rest);
        b.block = last;
        body(self);
        self.builder().exit(Exit::Return(Vec::new()));
        self.builder().block = rest;
    }

    fn take_outputs(&mut self, mut cell: Index) {
        let (plan, ty) = (self.plan, self.subject.1.result);
        if let Some(node) = &plan.result {
            let address = self.lowering.temporary(ty, &[]);
            self.fill(node, address, cell);
            self.lowering.result = Some(match self.lowering.program.types[ty].scalar() {
                Some(scalar) => Storage::Value(self.builder().load(scalar, address)),
                None => Storage::Memory(address),
            });
            cell = cell.plus(node.width());
        }
        for effect in &plan.effects {
            if let Some(storage) = self.storage(effect) {
                self.overwrite(&effect.node, storage, cell);
            }
            cell = cell.plus(effect.node.width());
        }
    }

    /// As `fill`, but into the objects that the arguments point to already.
    fn overwrite(&mut self, node: &Node, storage: Storage, mut cell: Index) {
        match (node, storage) {
            (Node::Pointer(items, target), _) => {
                let (address, count) = self.object(items, target, storage);
                self.overwrite_items(items, count, address, cell);
            }
            (Node::Reference(items, _), _) => {
                let (address, one) = (self.scalar(storage, Type::Ptr), self.constant(1));
                self.overwrite_items(items, one, address, cell);
            }
            (Node::Record(members), Storage::Memory(address)) => {
                for member in members {
                    let address = self.builder().offset(address, member.offset as i64);
                    self.overwrite(&member.node, Storage::Memory(address), cell);
                    cell = cell.plus(member.node.width());
                }
            }
            (Node::Array(items), Storage::Memory(address)) => {
                let count = self.count(items);
                self.overwrite_items(items, count, address, cell);
            }
            (Node::Sequence(items, holder, layout), Storage::Memory(address)) if !holder.owns => {
                let (start, _, count) = self.sequence_parts(items, layout, address);
                self.overwrite_items(items, count, start, cell.plus(1));
            }
            (Node::Choice(variants), Storage::Memory(address)) => {
                let index = self.input(cell, Type::I64);
                self.each_variant(variants, (index, cell), |this, variant, fields, cell| {
                    this.overwrite(fields, storage, cell);
                    this.store_tag(variants, variant, address);
                });
            }
            (_, Storage::Memory(address)) => self.fill(node, address, cell),
            (_, Storage::Value(_)) => {}
        }
    }

    fn overwrite_items(&mut self, items: &Items, count: Value, address: Value, cell: Index) {
        let address = self.readable(items, address, count);
        self.each_item(items, count, (address, cell), |this, address, cell| {
            this.overwrite(&items.item, Storage::Memory(address), cell);
        });
    }
}
