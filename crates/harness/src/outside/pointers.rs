//! What an undefined function writes through its pointers.
//!
//! It is always free to write nothing, so that is what it does wherever the extent is in doubt.

use contract::Storage;
use ir::{BinaryOp, Builder, FaultKind, Func, Function, Op, Order, Passing, Program, SourceType, Type, TypeId, Value};

use super::form::Form;
use super::functions::Body;
use super::survey::{Survey, roots};
use super::{World, insert};
use crate::path::{Path, Root, Step};

const MAX_NUMBERS: usize = 32;
/// Words in the names of functions that fill a buffer. One that sends it often lacks a `const`.
const RECEIVING: [&str; 6] = ["read", "receive", "recv", "rx", "get", "fetch"];
/// Those of them that leave no doubt that the whole length is written.
const FILLING: [&str; 3] = ["read", "receive", "recv"];
/// Words in the names of functions that take data in, and hand none back.
const SENDING: [&str; 20] = [
    "write",
    "transmit",
    "send",
    "tx",
    "put",
    "push",
    "post",
    "print",
    "log",
    "draw",
    "program",
    "init",
    "deinit",
    "initialize",
    "config",
    "configure",
    "setup",
    "set",
    "start",
    "enable",
];
const SOURCES: [&str; 3] = ["tx", "src", "source"];
const HANDLES: [&str; 7] = ["h", "handle", "ctx", "context", "dev", "device", "self"];
const LENGTHS: [&str; 10] = ["n", "len", "length", "size", "count", "cnt", "num", "nb", "bytes", "nbytes"];

impl Body<'_> {
    /// Makes an input of what a parameter points to. `is_promised` says that `ensures` speaks of it.
    pub fn write_through(&mut self, world: &mut World, function: &str, index: usize, is_promised: bool) {
        let parameters = &self.prototype.parameters;
        let is_output = is_promised || has_word(function, &RECEIVING);
        if !is_output && has_word(function, &SENDING) || !is_promised && has_word(&parameters[index].name, &SOURCES) {
            return;
        }
        let types = &self.lowering.program.types;
        let SourceType::Pointer { pointee, to_const: false } = types[parameters[index].ty] else { return };
        let Some(Storage::Value(address)) = self.lowering.variables[index] else { return };
        let integer = parameters.get(index + 1).filter(|next| matches!(types[next.ty], SourceType::Int { .. }));
        let is_filled = integer.is_some_and(|next| has_word(&next.name, &LENGTHS)) && has_word(function, &RECEIVING);
        let may_be_settings =
            !is_output && matches!(types[pointee], SourceType::Struct { .. } | SourceType::Union { .. });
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
        if may_be_settings {
            leave_unless_blank(b, address, bytes, done);
        }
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

/// Goes to `filled` if the caller has put anything in so many bytes.
fn leave_unless_blank(b: &mut Builder, address: Value, bytes: Value, filled: ir::Block) {
    let (head, more, blank) = (b.add_block(&[Type::I64]), b.add_block(&[]), b.add_block(&[]));
    let [zero, one] = [0, 1].map(|number| b.int(Type::I64, number));
    b.jump(head, &[zero]);
    b.block = head;
    let index = b.parameters(head)[0];
    let place = b.value(Op::Offset { base: address, index, scale: 1 }, Type::Ptr);
    let (byte, nothing) = (b.load(Type::I8, place), b.int(Type::I8, 0));
    let is_set = b.compare(Order::Unsigned.ne(), byte, nothing);
    b.branch(is_set, filled, more);
    b.block = more;
    let next = b.binary(BinaryOp::Add, index, one);
    let has_more = b.compare(Order::Unsigned.lt(), next, bytes);
    b.branch(has_more, ir::Edge { block: head, arguments: vec![next] }, blank);
    b.block = blank;
}

/// Checks that the program's own buffers hold what is received into them. The size of any other may be a guess.
pub fn check_buffers(program: &mut Program, survey: &Survey, entry: Func) {
    for callee in program.outside.functions.clone().into_iter().map(|external| external.function) {
        let Some((argument, signed)) = received_bytes(program, &program.functions[callee]) else { continue };
        let message = format!("`{}` is asked for more bytes than the buffer holds", program.functions[callee].name);
        let fault = program.add_fault(FaultKind::Bounds, message);
        for (_, function) in program.functions.iter_mut().filter(|(id, _)| survey.functions[*id] && *id != entry) {
            let (roots, mut calls) = (roots(function), Vec::new());
            let is_own = |buffer: Value| match roots[buffer] {
                Some(Op::GlobalAddress(global)) => !program.outside.globals.contains(global),
                root => matches!(root, Some(Op::SlotAddress(_))),
            };
            for (block, data) in function.blocks.iter() {
                for (index, inst) in data.insts.iter().enumerate().rev() {
                    if let Op::Call { callee: called, arguments } = &inst.op
                        && *called == callee
                        && is_own(arguments[argument])
                    {
                        calls.push((block, index, arguments[argument], arguments[argument + 1]));
                    }
                }
            }
            for (block, index, buffer, length) in calls {
                insert(function, block, index, |b| {
                    let extent = b.push(Op::Extent(buffer), &[Type::I64; 2]);
                    let (room, length) =
                        (b.binary(BinaryOp::Sub, extent[1], extent[0]), b.resize(length, Type::I64, signed));
                    let ok = b.compare(if signed { Order::Signed } else { Order::Unsigned }.le(), length, room);
                    b.effect(Op::Check { ok, fault });
                });
            }
        }
    }
}

/// Which argument is a buffer of bytes that the function fills, and whether the length after it is signed.
fn received_bytes(program: &Program, function: &Function) -> Option<(usize, bool)> {
    let prototype = function.prototype.as_ref().filter(|_| has_word(&function.name, &FILLING))?;
    let mut argument = usize::from(prototype.result_passing == Passing::Indirect);
    for (buffer, length) in prototype.parameters.iter().zip(prototype.parameters.iter().skip(1)) {
        if let SourceType::Pointer { pointee, to_const: false } = program.types[buffer.ty]
            && let SourceType::Void | SourceType::Int { bits: 8, .. } = program.types[pointee]
            && let SourceType::Int { signed, .. } = program.types[length.ty]
            && has_word(&length.name, &LENGTHS)
            && !has_word(&buffer.name, &HANDLES)
        {
            return Some((argument, signed));
        }
        argument += if let Passing::Direct(pieces) = &buffer.passing { pieces.len() } else { 1 };
    }
    None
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
