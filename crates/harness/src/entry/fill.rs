//! Builds the arguments from the cells.

use std::collections::BTreeSet;

use contract::Storage;
use ir::{BinaryOp, Builder, MemoryOp, Op, Order, Predicate, SlotData, Type, Value};
use subject::Scalar;

use super::{Index, Writer};
use crate::path::Root;
use crate::plan::{Count, Items, Node, Number, NumberKind, Object, Target, Variants};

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
            &Node::Wide { signed } => Storage::Value(self.wide(signed, cell)),
            Node::Reference(items, _) => Storage::Value(self.referent(items, cell)),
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
    pub(super) fn number(&mut self, number: &Number, cell: Index) -> Value {
        let value = self.input(cell, number.scalar.ty());
        self.stored(number, value)
    }

    /// A number that is taken to be valid, in the type that it is stored with.
    pub(super) fn stored(&mut self, number: &Number, value: Value) -> Value {
        assume_valid(self.builder(), number, value);
        self.builder().resize(value, number.storage, matches!(number.scalar, Scalar::Int { signed: true, .. }))
    }

    pub(super) fn wide(&mut self, signed: bool, cell: Index) -> Value {
        let [low, high] = [cell, cell.plus(1)].map(|cell| self.input(cell, Type::I64));
        let b = self.builder();
        let ([low, high], shift) = ([low, high].map(|half| b.resize(half, Type::I128, signed)), b.int(Type::I128, 64));
        let high = b.binary(BinaryOp::Shl, high, shift);
        b.binary(BinaryOp::Add, low, high)
    }

    pub(super) fn fill(&mut self, node: &Node, address: Value, mut cell: Index) {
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
            &Node::Wide { signed } => {
                let value = self.wide(signed, cell);
                self.builder().store(address, value);
            }
            Node::Reference(items, _) => {
                let pointer = self.referent(items, cell);
                self.builder().store(address, pointer);
            }
            Node::Sequence(items, _, layout) => self.fill_sequence(items, layout, address, cell),
            Node::Choice(variants) => self.fill_choice(variants, address, cell),
            Node::Unit | Node::Nothing => {}
        }
    }

    fn fill_sequence(&mut self, items: &Items, layout: &ir::Sequence, address: Value, cell: Index) {
        let count = self.input(cell, Type::I64);
        self.assume_at_most(count, items.capacity);
        let pointer = self.filled(items, count, cell.plus(1));
        let size_type = self.size_type();
        let b = self.builder();
        let length = b.resize(count, size_type, false);
        let lengths = layout.capacity_offset.into_iter().chain([layout.length_offset]).map(|offset| (offset, length));
        for (offset, value) in lengths.chain([(layout.pointer_offset, pointer)]) {
            let field = b.offset(address, offset as i64);
            b.store(field, value);
        }
    }

    fn fill_choice(&mut self, variants: &Variants, address: Value, cell: Index) {
        let index = self.input(cell, Type::I64);
        self.assume_at_most(index, variants.fields.len() - 1);
        self.each_variant(variants, (index, cell), |this, variant, fields, cell| {
            if let Node::Nothing = fields {
                let never = this.builder().int(Type::BOOL, 0);
                return this.builder().effect(Op::Assume(never));
            }
            this.fill(fields, address, cell);
            this.store_tag(variants, variant, address);
        });
    }

    pub(super) fn store_tag(&mut self, variants: &Variants, variant: &ir::Variant, address: Value) {
        if let (Some((offset, ty)), Some(tag)) = (variants.layout.tag, variant.tag) {
            let b = self.builder();
            let (place, tag) = (b.offset(address, offset as i64), b.int(ty, tag as i128));
            b.store(place, tag);
        }
    }

    fn referent(&mut self, items: &Items, cell: Index) -> Value {
        let one = self.constant(1);
        self.filled(items, one, cell)
    }

    /// A new object of so many items, which Rust code may free or grow.
    fn filled(&mut self, items: &Items, count: Value, cell: Index) -> Value {
        let bytes = self.bytes(items, count);
        let address = self.builder().value(Op::Memory(MemoryOp::AllocateArgument, vec![bytes]), Type::Ptr);
        self.each_item(items, count, (address, cell), |this, address, cell| this.fill(&items.item, address, cell));
        address
    }

    /// Rust's `usize`.
    pub(super) fn size_type(&self) -> Type {
        Type::Int(8 * self.lowering.program.target.pointer_bytes)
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
        if self.nesting == 0 {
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
    pub(super) fn store_bits(&mut self, address: Value, shift: u8, value: Value) {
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

pub(super) fn assume_valid(b: &mut Builder, number: &Number, value: Value) {
    let ty = number.scalar.ty();
    let assume = |b: &mut Builder, predicate: Predicate, value: Value, limit: i128| {
        let limit = b.int(ty, limit);
        let holds = b.compare(predicate, value, limit);
        b.effect(Op::Assume(holds));
    };
    for invalid in &number.invalid {
        if invalid.high as u128 == ty.mask() {
            assume(b, Order::Unsigned.lt(), value, invalid.low);
        } else {
            let low = b.int(ty, invalid.low);
            let distance = b.binary(BinaryOp::Sub, value, low);
            assume(b, Order::Unsigned.gt(), distance, invalid.high - invalid.low);
        }
    }
    if number.kind != NumberKind::Symbol {
        return;
    }
    let values = number.variants.iter().map(|&(_, variant)| ty.signed(variant as u128 & ty.mask()));
    let values: BTreeSet<i128> = values.collect();
    let (Some(&least), Some(&greatest)) = (values.first(), values.last()) else { return };
    assume(b, Order::Signed.ge(), value, least);
    assume(b, Order::Signed.le(), value, greatest);
    if greatest - least >= values.len() as i128 {
        let mut is_named = b.int(Type::BOOL, 0);
        for variant in values {
            let variant = b.int(ty, variant);
            let is_variant = b.compare(Order::Unsigned.eq(), value, variant);
            is_named = b.binary(BinaryOp::Or, is_named, is_variant);
        }
        b.effect(Op::Assume(is_named));
    }
}
