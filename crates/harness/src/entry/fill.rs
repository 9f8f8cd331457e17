//! Builds the arguments from the cells.

use contract::Storage;
use ir::{BinaryOp, MemoryOp, Op, SlotData, Type, Value};
use subject::Scalar;

use super::{Index, Writer};
use crate::path::Root;
use crate::plan::{Count, Items, Node, Number, Object, Target};

impl Writer<'_> {
    pub(super) fn build(&mut self, input: &Object, cell: Index) {
        let index = match input.root {
            Root::Parameter(index) => index,
            Root::Global(global) => {
                let address = self.builder().value(Op::GlobalAddress(global), Type::Ptr);
                return self.fill(&input.node, address, cell);
            }
        };
        let storage = match &input.node {
            Node::Number(number) => Storage::Value(self.number(number, cell)),
            Node::Pointer(items, target) => Storage::Value(self.allocate(items, target, cell)),
            Node::Nothing if self.lowering.program.types[input.ty].scalar() == Some(Type::Ptr) => {
                Storage::Value(self.builder().value(Op::Const(0), Type::Ptr))
            }
            node => {
                let size = self.lowering.size_of(input.ty);
                let address = self.builder().slot(SlotData { size, variable: None });
                self.fill(node, address, cell);
                Storage::Memory(address)
            }
        };
        self.lowering.variables[index] = Some(storage);
    }

    /// A cell, in the type that it is stored with.
    fn number(&mut self, number: &Number, cell: Index) -> Value {
        let value = self.input(cell, number.scalar.ty());
        self.builder().resize(value, number.storage, matches!(number.scalar, Scalar::Int { signed: true, .. }))
    }

    fn fill(&mut self, node: &Node, address: Value, mut cell: Index) {
        match node {
            Node::Number(Number { scalar, shift: Some(shift), .. }) => {
                let value = self.input(cell, scalar.ty());
                self.store_bits(address, *shift, value);
            }
            Node::Number(number) => {
                let value = self.number(number, cell);
                self.builder().store(address, value);
            }
            Node::Record(members) => {
                for member in members {
                    let address = self.builder().offset(address, member.offset as i64);
                    self.fill(&member.node, address, cell);
                    cell = cell.plus(member.node.width());
                }
            }
            Node::Array(items) => {
                let count = self.constant(items.capacity);
                self.each_item(items, count, (address, cell), |this, address, cell| {
                    this.fill(&items.item, address, cell)
                });
            }
            Node::Pointer(items, target) => {
                let pointer = self.allocate(items, target, cell);
                self.builder().store(address, pointer);
            }
            Node::Nothing => {}
        }
    }

    /// Makes and fills the object behind a pointer. It starts zeroed, which ends a string.
    fn allocate(&mut self, items: &Items, target: &Target, mut cell: Index) -> Value {
        let (count, room) = if items.count == Count::Terminated {
            let (length, one) = (self.input(cell, Type::I64), self.constant(1));
            self.assume_at_most(length, items.capacity);
            cell = cell.plus(1);
            (length, self.builder().binary(BinaryOp::Add, length, one))
        } else {
            let count = self.count(items);
            (count, count)
        };
        let bytes = self.bytes(items, room);
        self.builder().at = target.allocation;
        let address = self.builder().value(Op::Memory(MemoryOp::AllocateArgument, vec![bytes]), Type::Ptr);
        self.builder().at = self.at;
        if self.loops == 0 {
            self.objects.push((target.allocation, address, count));
        }
        self.each_item(items, count, (address, cell), |this, address, cell| this.fill(&items.item, address, cell));
        address
    }

    /// The length of a list that is no string.
    pub(super) fn count(&mut self, items: &Items) -> Value {
        let computed = if let Count::Computed(index) = items.count { self.lengths[index] } else { None };
        computed.unwrap_or_else(|| self.constant(items.capacity))
    }

    pub(super) fn bytes(&mut self, items: &Items, count: Value) -> Value {
        let size = self.builder().int(Type::I64, items.size.into());
        self.builder().binary(BinaryOp::Mul, count, size)
    }

    /// Stores a bit-field that starts `shift` bits into a byte, and leaves its neighbours as they are.
    fn store_bits(&mut self, address: Value, shift: u8, value: Value) {
        let b = self.builder();
        let (ty, shift) = (b.type_of(value), u32::from(shift));
        let wide = b.resize(value, Type::I64, false);
        for k in 0..(shift + ty.bits()).div_ceil(8) {
            let (op, amount) = if k == 0 { (BinaryOp::Shl, shift) } else { (BinaryOp::LShr, 8 * k - shift) };
            let amount = b.int(Type::I64, amount.into());
            let moved = b.binary(op, wide, amount);
            let part = b.resize(moved, Type::I8, false);
            let place = b.offset(address, k.into());
            let (old, others) = (b.load(Type::I8, place), b.int(Type::I8, !(ty.mask() << shift >> (8 * k)) as i128));
            let kept = b.binary(BinaryOp::And, old, others);
            let byte = b.binary(BinaryOp::Or, kept, part);
            b.store(place, byte);
        }
    }
}
