//! Bodies for volatile reads.
//!
//! A register, and a global that only an interrupt sets, give a new input at each read. Other volatile memory holds
//! what was put there, as a ring buffer's indices must, until the code is seen to wait for it to change.

use ir::{BinaryOp, Block, Builder, Exit, Op, Order, OutsideRead, Program, ReadPlace, Type, Value};

use super::form::Form;
use super::survey::Survey;
use super::{List, World, counter, new_body};

/// So many reads with no change are a wait.
pub const PATIENCE: i128 = 1000;

impl World<'_> {
    pub(super) fn define_reads(&mut self, program: &mut Program, survey: &Survey) {
        let mut constants: Vec<(u64, Form, List)> = Vec::new();
        for read in program.outside.reads.clone().iter().filter(|read| survey.functions[read.function]) {
            let Some(form) = Form::of(program, read.ty, 1) else { continue };
            let mut b = new_body(&program.functions[read.function]);
            let name = b.function.name.clone();
            let list = if let ReadPlace::Constant(address) = read.place {
                let known = constants.iter().find(|known| known.0 == address && known.1 == form).map(|known| known.2);
                let list = known.unwrap_or_else(|| self.add_list(program, &name, &form, 1));
                constants.push((address, form.clone(), list));
                list
            } else {
                read_memory_first(&mut b, program, survey, read);
                self.count_contact(&mut b);
                self.list(program, &name, &form)
            };
            let cell = list.take(&mut b);
            let value = form.value(&mut b, cell);
            let value = b.resize(value, b.function.signature.results[0], false);
            b.exit(Exit::Return(vec![value]));
            program.functions[read.function] = b.finish();
        }
    }
}

/// Whether each read of an object is an input.
pub fn is_always_input(program: &Program, survey: &Survey, place: &ReadPlace) -> bool {
    match place {
        ReadPlace::Register | ReadPlace::Constant(_) => true,
        ReadPlace::Global(global) => {
            !survey.required[*global] && (!survey.maintained[*global] || program.outside.globals.contains(global))
        }
        // The compiler may have numbered the name.
        ReadPlace::Pointer(register) => register.as_ref().is_some_and(|register| {
            let mut rests = survey.own_fields.iter().filter_map(|field| register.strip_prefix(field));
            !rests.any(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()))
        }),
    }
}

/// Returns what memory holds where that is the answer, and goes on where an input is.
fn read_memory_first(b: &mut Builder, program: &mut Program, survey: &Survey, read: &OutsideRead) {
    if read.place == ReadPlace::Register {
        return;
    }
    let (address, input) = (b.parameters(Block::ENTRY)[0], b.add_block(&[]));
    if let ReadPlace::Pointer(_) = read.place {
        let (is_device, memory) = (b.is_device_address(address, program.target), b.add_block(&[]));
        b.branch(is_device, input, memory);
        b.block = memory;
    }
    // Even if its value is not wanted, the load checks the address.
    let value = b.load(b.function.signature.results[0], address);
    if is_always_input(program, survey, &read.place) {
        b.jump(input, &[]);
    } else {
        let (is_waiting, settled) = (is_waiting(b, program, address, value), b.add_block(&[]));
        b.branch(is_waiting, input, settled);
        b.block = settled;
        b.exit(Exit::Return(vec![value]));
    }
    b.block = input;
}

/// Counts this place's reads since it last saw one address change its value.
fn is_waiting(b: &mut Builder, program: &mut Program, address: Value, value: Value) -> Value {
    let [count_at, offset_at, value_at] = [(); 3].map(|()| b.value(Op::GlobalAddress(counter(program)), Type::Ptr));
    let bits = match b.type_of(value) {
        ty if ty.is_float() => b.convert(ir::Conversion::Bitcast, value, Type::Int(ty.bits() as u8)),
        _ => value,
    };
    let offset = b.push(Op::Extent(address), &[Type::I64; 2])[0];
    let [has_moved, has_changed] = [(offset_at, offset), (value_at, bits)].map(|(at, now)| {
        let before = b.load(b.type_of(now), at);
        b.store(at, now);
        b.compare(Order::Unsigned.ne(), before, now)
    });
    let has_stayed = b.not(has_moved);
    let is_progress = b.binary(BinaryOp::And, has_stayed, has_changed);
    let [zero, one, patience] = [0, 1, PATIENCE].map(|number| b.int(Type::I64, number));
    let before = b.load(Type::I64, count_at);
    let more = b.binary(BinaryOp::Add, before, one);
    let count = b.select(is_progress, zero, more);
    b.store(count_at, count);
    b.compare(Order::Unsigned.gt(), count, patience)
}
