//! Makes a sequence of calls, in a loop.

use ir::{BinaryOp, Edge, Op, Order, Phase, SlotData, Type, Value};
use subject::Continuity;

use super::{Index, Writer};
use crate::Refusal;
use crate::calls::Sequence;

impl Writer<'_> {
    pub(super) fn sequence(&mut self, sequence: &Sequence) -> Result<Continuity, Refusal> {
        let (zero, one) = (self.constant(0), self.constant(1));
        self.output(Index::fixed(sequence.begun_word), one);
        let count = self.input(Index::fixed(sequence.count_cell), Type::I64);
        let last = self.builder().binary(BinaryOp::Sub, count, one);
        self.assume_at_most(last, sequence.most - 1);
        self.inputs(&|root| !sequence.is_fresh(root))?;
        self.assume(&|term| !sequence.varies(term));
        let waived = self.builder().slot(SlotData { size: 1, variable: None });

        let head = self.builder().add_block(&[Type::I64]);
        self.builder().jump(head, &[zero]);
        let call = self.lowering.enter(head);
        self.builder().effect(Op::Phase(Phase::Setup));
        let begun = self.builder().binary(BinaryOp::Add, call, one);
        self.output(Index::fixed(sequence.begun_word), begun);
        self.begin(sequence, call)?;
        self.assume(&|term| sequence.varies(term));
        self.call()?;
        let is_last = self.builder().compare(Order::Unsigned.eq(), call, last);
        self.when(is_last, Self::outputs);
        let continuity = self.continuity(Some(waived));
        self.check();
        self.lowering.release();
        let b = self.builder();
        let done = b.add_block(&[]);
        b.branch(is_last, done, Edge { block: head, arguments: vec![begun] });
        b.block = done;
        Ok(continuity)
    }

    /// Records what carried over to a call, and builds the arguments that are its own.
    fn begin(&mut self, sequence: &Sequence, call: Value) -> Result<(), Refusal> {
        let (plan, zero, one) = (self.plan, self.constant(0), self.constant(1));
        let is_later = self.builder().compare(Order::Unsigned.ne(), call, zero);
        let later = self.builder().binary(BinaryOp::Sub, call, one);
        self.when(is_later, |this| {
            let first = this.row(later, sequence.state_width(plan), sequence.states_word);
            sequence.recorded.iter().fold(first, |word, &k| this.effect(&plan.effects[k], word));
        });
        for (k, (input, cells)) in plan.inputs.iter().zip(plan.cells()).enumerate() {
            self.first_cells[k] = sequence.is_fresh(input.root).then(|| {
                let in_row = self.row(later, sequence.row_width(), sequence.cell_at(1, cells.start));
                let (in_row, at_first) = (self.index(in_row), self.constant(cells.start));
                Index { base: Some(self.builder().select(is_later, in_row, at_first)), offset: 0 }
            });
        }
        self.lengths_word = self.row(call, plan.lengths.len(), sequence.lengths_word);
        let carried = self.lengths.clone();
        self.inputs(&|root| sequence.is_fresh(root))?;
        // Memory that carries over keeps the length that it was made with.
        self.lengths.iter_mut().zip(carried).for_each(|(length, carried)| *length = carried.or(*length));
        Ok(())
    }

    /// The start of one of several rows of cells or words.
    fn row(&mut self, row: Value, width: usize, first: usize) -> Index {
        let width = self.constant(width);
        Index { base: Some(self.builder().binary(BinaryOp::Mul, row, width)), offset: first }
    }
}
