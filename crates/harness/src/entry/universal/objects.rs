//! Builds inputs that may hold any valid value. Memory starts out arbitrary, so what is not stored is left open.

use contract::{Fact, Lowering, Storage};
use ir::{Block, Builder, Edge, Exit, Op, Order, Signature, SlotData, Type, Value};
use subject::{NamedInput, Primitive, Scalar};

use super::Entry;
use super::pointers::Destination;
use crate::entry::fill::assume_valid;
use crate::path::{Path, Root, Step};
use crate::plan::{Count, Holder, Items, Node, Number, NumberKind, Object, Variants};

/// An array of more numbers than this has no names for them.
pub(super) const MAX_SPELLED_OUT: usize = 64;

/// A part of an input.
#[derive(Clone)]
pub(super) struct Spot {
    pub path: Path,
    pub name: String,
    /// Its first cell in the subject that runs.
    pub cell: usize,
    /// Whether it is in an array of several items.
    pub is_item: bool,
}

impl Spot {
    fn field(&self, field: &str, cell: usize) -> Spot {
        let name = match self.name.strip_suffix("[0]").filter(|_| !self.is_item) {
            Some(pointer) => format!("{pointer}->{field}"),
            None => format!("{}.{field}", self.name),
        };
        Spot { path: self.path.then(Step::Field(field.into())), name, cell, ..*self }
    }

    fn item(&self, items: &Items, index: usize) -> Spot {
        Spot {
            path: self.path.then(Step::Index(index as u64)),
            name: format!("{}[{index}]", self.name),
            cell: self.cell + index * items.item.width(),
            is_item: self.is_item || !items.is_single(),
        }
    }
}

impl<'a> Entry<'a> {
    pub(super) fn input(&mut self, input: &'a Object, spot: Spot) {
        let index = match input.root {
            Root::Parameter(index) => index,
            Root::Global(global) => {
                let address = self.lowering().builder.value(Op::GlobalAddress(global), Type::Ptr);
                return self.fill(&input.node, address, spot);
            }
        };
        let is_pointer = self.lowering().program.types[input.ty].scalar() == Some(Type::Ptr);
        let size = self.lowering().size_of(input.ty);
        let storage = match &input.node {
            Node::Number(number) => Storage::Value(self.number(number, &spot)),
            Node::Wide { .. } => Storage::Value(self.lowering().any(Type::I128)),
            Node::Reference(items, holder) => Storage::Value(self.referent(items, *holder, spot)),
            Node::Pointer(items, target) => return self.pointer(items, target, spot, Destination::Parameter(index)),
            Node::Nothing if self.writer.plan.nulls.contains(&spot.path) => Storage::Value(self.null()),
            Node::Nothing if is_pointer => Storage::Value(self.lowering().any(Type::Ptr)),
            node => {
                // In C, a union can show the padding.
                let address = if self.writer.plan.is_rust && is_all_stored(node) {
                    self.lowering().builder.slot(SlotData { size, variable: None })
                } else {
                    let one = self.writer.constant(1);
                    self.primitive(Primitive::Object { item: size }, vec![one], &[Type::Ptr])[0]
                };
                self.fill(node, address, spot);
                Storage::Memory(address)
            }
        };
        self.lowering().variables[index] = Some(storage);
    }

    pub(super) fn null(&mut self) -> Value {
        self.lowering().builder.value(Op::Const(0), Type::Ptr)
    }

    fn scalar(&mut self, scalar: Scalar, name: String, cell: usize) -> Value {
        let Lowering { program, builder, .. } = &mut self.writer.lowering;
        match self.is_once {
            true => self.parts.input(
                program,
                builder,
                NamedInput { name, scalar, cell: self.writer.plan.has_cells.then_some(cell) },
            ),
            false => self.lowering().any(scalar.ty()),
        }
    }

    fn number(&mut self, number: &Number, spot: &Spot) -> Value {
        let value = self.scalar(number.scalar, spot.name.clone(), spot.cell);
        self.writer.stored(number, value)
    }

    fn fill(&mut self, node: &'a Node, address: Value, spot: Spot) {
        let value = match node {
            Node::Number(Number { scalar, shift: Some(shift), .. }) => {
                let value = self.scalar(*scalar, spot.name, spot.cell);
                return self.writer.store_bits(address, *shift, value);
            }
            Node::Number(number) => self.number(number, &spot),
            Node::Wide { .. } => self.lowering().any(Type::I128),
            Node::Reference(items, holder) => self.referent(items, *holder, spot),
            Node::Nothing if self.writer.plan.nulls.contains(&spot.path) => self.null(),
            Node::Record(members) => {
                let mut cell = spot.cell;
                for member in members {
                    let address = self.lowering().builder.offset(address, member.offset as i64);
                    self.fill(&member.node, address, spot.field(&member.name, cell));
                    cell += member.node.width();
                }
                return;
            }
            Node::Array(items) => return self.fill_items(items, address, spot),
            Node::Pointer(items, target) => return self.pointer(items, target, spot, Destination::Memory(address)),
            Node::Sequence(items, holder, layout) => return self.fill_sequence(items, *holder, layout, address, spot),
            Node::Choice(variants) => return self.fill_choice(variants, address, spot),
            Node::Unit | Node::Nothing => return,
        };
        self.lowering().builder.store(address, value);
    }

    pub(super) fn fill_items(&mut self, items: &'a Items, address: Value, spot: Spot) {
        let is_small = items.capacity.saturating_mul(items.item.width().max(1)) <= MAX_SPELLED_OUT;
        if !items.is_single() && (items.count != Count::Full || !is_small || self.is_ranged_over(&spot.path)) {
            return self.leave_open(items, address, spot.path);
        }
        for index in 0..items.capacity {
            let address = self.lowering().builder.offset(address, (index as u64 * items.size) as i64);
            self.fill(&items.item, address, spot.item(items, index));
        }
    }

    /// Whether `requires` speaks of an array's items by an index that is not constant.
    fn is_ranged_over(&self, array: &Path) -> bool {
        let varies = |rest: &[Step]| rest.iter().any(|step| matches!(step, Step::Bound(_) | Step::Each));
        let is_item =
            |part: &contract::Term| Path::of_place(part).is_some_and(|it| it.after(array).is_some_and(varies));
        self.writer.contract.requires.iter().any(|claim| claim.term.any(&is_item))
    }

    /// Says of the items of an array only what their type promises.
    pub(super) fn leave_open(&mut self, items: &Items, address: Value, path: Path) {
        self.unspelled.push(path);
        // Inside a larger object, a fact with this stride would speak of the array's neighbours too.
        let count = self.writer.constant(if items.count == Count::Full { items.capacity } else { i64::MAX as usize });
        let mut pending = vec![(&*items.item, 0)];
        while let Some((node, offset)) = pending.pop() {
            match node {
                Node::Record(members) => pending.extend(members.iter().map(|it| (&it.node, offset + it.offset))),
                Node::Number(number @ Number { shift: None, .. }) if is_restricted(number) => {
                    let pointer = self.lowering().builder.offset(address, offset as i64);
                    self.state_of_each((pointer, items.size, number.storage), count, |b, index, value, count| {
                        let (inside, done) = (b.add_block(&[]), b.add_block(&[]));
                        let is_inside = b.compare(Order::Unsigned.lt(), index, count);
                        b.branch(is_inside, inside, done);
                        b.block = inside;
                        assume_stored_valid(b, number, value);
                        b.jump(done, &[]);
                        b.block = done;
                    });
                }
                _ => {}
            }
        }
    }

    /// States a fact whose code `write` makes of an index, a number and one captured 64-bit value.
    pub(super) fn state_of_each(
        &mut self,
        (pointer, stride, ty): (Value, u64, Type),
        captured: Value,
        write: impl FnOnce(&mut Builder, Value, Value, Value),
    ) {
        let mut b =
            Builder::new("holds", Signature { parameters: vec![Type::I64, ty, Type::I64], results: Vec::new() });
        let parameters = b.parameters(Block::ENTRY).to_vec();
        b.synthetic = true;
        write(&mut b, parameters[0], parameters[1], parameters[2]);
        b.exit(Exit::Return(Vec::new()));
        let holds = self.lowering().program.functions.push(b.finish());
        self.state(Fact { pointer, stride, ty, holds, captured: vec![captured] });
    }

    /// An object of so many items, as long as the target has room for one that large.
    pub(super) fn object(&mut self, item: u64, count: Value) -> Value {
        let most = (self.writer.size_type().mask() as u64 >> 1).max(u32::MAX.into()).checked_div(item);
        most.into_iter().for_each(|most| self.writer.assume_at_most(count, most as usize));
        self.primitive(Primitive::Object { item }, vec![count], &[Type::Ptr])[0]
    }

    fn referent(&mut self, items: &'a Items, holder: Holder, spot: Spot) -> Value {
        self.note_borrow(holder, &spot);
        let one = self.writer.constant(1);
        let address = self.object(items.size, one);
        self.fill(&items.item, address, Spot { name: spot.name.clone(), ..spot.item(items, 0) });
        address
    }

    fn note_borrow(&mut self, holder: Holder, spot: &Spot) {
        self.parts.objects.extend((!holder.owns).then(|| spot.name.clone()));
    }

    fn fill_sequence(&mut self, items: &Items, holder: Holder, layout: &ir::Sequence, address: Value, spot: Spot) {
        self.note_borrow(holder, &spot);
        let size_type = self.writer.size_type();
        let scalar = Scalar::Int { bits: size_type.bits() as u8, signed: false };
        let length = self.scalar(scalar, format!("{}.len()", spot.name), spot.cell);
        let capacity = layout.capacity_offset.map(|offset| (offset, self.lowering().any(size_type)));
        let (b, room) = (&mut self.lowering().builder, capacity.map_or(length, |(_, capacity)| capacity));
        if capacity.is_some() {
            let fits = b.compare(Order::Unsigned.le(), length, room);
            b.effect(Op::Assume(fits));
        }
        let count = b.resize(room, Type::I64, false);
        let pointer = self.object(items.size, count);
        self.leave_open(items, pointer, spot.path);
        let b = &mut self.lowering().builder;
        for (offset, value) in
            [(layout.length_offset, length), (layout.pointer_offset, pointer)].into_iter().chain(capacity)
        {
            let field = b.offset(address, offset as i64);
            b.store(field, value);
        }
    }

    fn fill_choice(&mut self, variants: &'a Variants, address: Value, spot: Spot) {
        let was_once = std::mem::replace(&mut self.is_once, false);
        let done = self.lowering().builder.add_block(&[]);
        for (index, (variant, fields)) in variants.layout.variants.iter().zip(&variants.fields).enumerate() {
            let mut next = done;
            if index + 1 < variants.fields.len() {
                let is_own = self.lowering().any(Type::BOOL);
                let b = &mut self.lowering().builder;
                let own = b.add_block(&[]);
                next = b.add_block(&[]);
                b.branch(is_own, own, Edge::from(next));
                b.block = own;
            }
            self.writer.nesting += 1;
            self.fill(fields, address, spot.field(&variant.name, 0));
            self.writer.nesting -= 1;
            self.writer.store_tag(variants, variant, address);
            self.lowering().builder.jump(done, &[]);
            self.lowering().builder.block = next;
        }
        self.is_once = was_once;
    }
}

/// Whether `fill` stores every byte that is no padding.
fn is_all_stored(node: &Node) -> bool {
    match node {
        Node::Record(members) => members.iter().all(|member| is_all_stored(&member.node)),
        Node::Choice(variants) => variants.fields.iter().all(is_all_stored),
        Node::Array(_) | Node::Nothing => false,
        _ => true,
    }
}

fn is_restricted(number: &Number) -> bool {
    number.scalar == Scalar::Bool || number.kind == NumberKind::Symbol || !number.invalid.is_empty()
}

fn assume_stored_valid(b: &mut Builder, number: &Number, value: Value) {
    if number.scalar != Scalar::Bool {
        return assume_valid(b, number, value);
    }
    let one = b.int(number.storage, 1);
    let is_valid = b.compare(Order::Unsigned.le(), value, one);
    b.effect(Op::Assume(is_valid));
}
