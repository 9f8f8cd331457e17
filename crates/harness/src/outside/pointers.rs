//! What an undefined function writes through its pointers.
//!
//! It is always free to write nothing, so that is what it does wherever the extent is in doubt.

use contract::Storage;
use ir::{BinaryOp, Builder, Op, Order, Program, SourceType, Type, TypeId, Value};

use super::World;
use super::form::Form;
use super::functions::Body;
use crate::path::{Path, Root, Step};

const MAX_NUMBERS: usize = 32;
/// Words in the names of functions that fill a buffer. One that sends it often lacks a `const`.
const RECEIVING: [&str; 6] = ["read", "receive", "recv", "rx", "get", "fetch"];
const LENGTHS: [&str; 10] = ["n", "len", "length", "size", "count", "cnt", "num", "nb", "bytes", "nbytes"];

impl Body<'_> {
    /// Makes an input of what a parameter points to.
    pub fn write_through(&mut self, world: &mut World, function: &str, index: usize) {
        let parameters = &self.prototype.parameters;
        let types = &self.lowering.program.types;
        let SourceType::Pointer { pointee, to_const: false } = types[parameters[index].ty] else { return };
        let Some(Storage::Value(address)) = self.lowering.variables[index] else { return };
        let integer = parameters.get(index + 1).filter(|next| matches!(types[next.ty], SourceType::Int { .. }));
        let is_filled = integer.is_some_and(|next| has_word(&next.name, &LENGTHS)) && has_word(function, &RECEIVING);
        let Some(item) = self.item_type(pointee, is_filled) else { return };
        let Some(form) = Form::of(self.lowering.program, item, MAX_NUMBERS) else { return };
        // A bound on the first item says nothing of the others.
        let form =
            if is_filled { form } else { self.bounded(form, &Path::new(Root::Parameter(index)).then(Step::Index(0))) };
        let list = world.list(self.lowering.program, &format!("{function}({})", parameters[index].name), &form);

        let size = self.lowering.size_of(item);
        let (b, program) = (&mut self.lowering.builder, &*self.lowering.program);
        let (room, whole) = writable_room(b, program, address, size);
        let [zero, one, bytes] = [0, 1, size.into()].map(|number| b.int(Type::I64, number));
        let wanted = match self.lowering.variables.get(index + 1) {
            Some(&Some(Storage::Value(length))) if is_filled => b.resize(length, Type::I64, false),
            // With an integer after it, it may be the start of a buffer.
            _ if integer.is_some() => {
                let is_alone = b.compare(Order::Unsigned.eq(), bytes, whole);
                b.resize(is_alone, Type::I64, false)
            }
            _ => one,
        };
        let fitting = b.binary(BinaryOp::UDiv, room, bytes);
        let (head, write, done) = (b.add_block(&[Type::I64]), b.add_block(&[]), b.add_block(&[]));
        b.jump(head, &[zero]);
        b.block = head;
        let k = b.parameters(head)[0];
        let [is_wanted, fits] = [wanted, fitting].map(|count| b.compare(Order::Unsigned.lt(), k, count));
        let has_more = b.binary(BinaryOp::And, is_wanted, fits);
        b.branch(has_more, write, done);
        b.block = write;
        let (cell, place) =
            (list.take(b), b.value(Op::Offset { base: address, index: k, scale: size as i64 }, Type::Ptr));
        form.store(b, place, cell);
        let next = b.binary(BinaryOp::Add, k, one);
        b.jump(head, &[next]);
        b.block = done;
    }

    /// Text is left alone, as it would lose its end.
    fn item_type(&mut self, pointee: TypeId, is_filled: bool) -> Option<TypeId> {
        let types = &mut self.lowering.program.types;
        match types[pointee] {
            SourceType::Int { is_char: true, .. } => None,
            SourceType::Void if is_filled => {
                Some(types.push(SourceType::Int { bits: 8, signed: false, is_char: false }))
            }
            _ => Some(pointee),
        }
    }
}

/// How many bytes may be written from an address on, and how many its object has. Constants of at least `size`
/// bytes have no room.
fn writable_room(b: &mut Builder, program: &Program, address: Value, size: u64) -> (Value, Value) {
    let extent = b.push(Op::Extent(address), &[Type::I64; 2]);
    let (offset, whole) = (extent[0], extent[1]);
    let mut is_writable = b.compare(Order::Unsigned.le(), offset, whole);
    let start = b.value(Op::Offset { base: address, index: offset, scale: -1 }, Type::Ptr);
    for (global, _) in program.globals.iter().filter(|(_, data)| data.constant && data.size >= size) {
        let constant = b.value(Op::GlobalAddress(global), Type::Ptr);
        let is_other = b.compare(Order::Unsigned.ne(), start, constant);
        is_writable = b.binary(BinaryOp::And, is_writable, is_other);
    }
    let (room, none) = (b.binary(BinaryOp::Sub, whole, offset), b.int(Type::I64, 0));
    (b.select(is_writable, room, none), whole)
}

/// Whether `HAL_I2C_MemRead` has a word such as `read`.
fn has_word(name: &str, words: &[&str]) -> bool {
    let mut spaced = String::new();
    for (letter, previous) in name.chars().zip(std::iter::once('_').chain(name.chars())) {
        spaced.extend((letter.is_uppercase() && previous.is_lowercase()).then_some('_'));
        spaced.extend(letter.to_lowercase());
    }
    spaced.split('_').any(|word| words.contains(&word))
}
