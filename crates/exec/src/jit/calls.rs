//! Calls and returns, and the frames in the modelled stack.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I64, I64X2};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData};
use cranelift_module::Module;
use ir::{Block, Func, MemoryOp, Op, Signature, Slot, Value};

use super::Mode;
use super::code::call_signature;
use super::context::{self, Context};
use super::lower::{Lowering, Role, TRUSTED};
use crate::cause::{Cause, Resource};
use crate::memory::{Entry, Origin, View};
use crate::plan::MODEL_STACK_BYTES;
use crate::pointer::{GENERATION_SHIFT, GENERATIONS, INDEX_SHIFT, Region};

/// Frames up to this size are zeroed by a row of stores.
const MAX_INLINE_ZEROING: u64 = 768;

/// What the prologue found. Each part is there only if the function has a use for it.
#[derive(Default)]
pub struct Activation {
    /// Where the frame starts in the modelled stack.
    pub start: Option<clif::Value>,
    /// How many locals the callers have.
    first_local: Option<clif::Value>,
    /// The pointer to the first slot, and the host address of the frame.
    slots: Option<(clif::Value, clif::Value)>,
    /// What the host had in the register that holds the path.
    hosts_register: Option<clif::Value>,
}

impl Lowering<'_, '_, '_> {
    /// Builds the prologue, which goes on to the entry block.
    pub fn enter(&mut self, parameters: &[clif::Value]) {
        let (fuel, arguments) = match self.role {
            Role::Root => (self.field(context::FUEL), &[][..]),
            Role::Callee => (parameters[1], &parameters[2..]),
        };
        self.b.def_var(self.fuel, fuel);
        self.activation.hosts_register = (self.role == Role::Root).then(|| self.path());

        // If the stack is sure to suffice, only frames with contents need a place in it.
        let (may_overflow, has_slots) = (self.unit.plan.stack_bound.is_none(), !self.function.slots.is_empty());
        if may_overflow || has_slots || self.unit.mode == Mode::Repeats {
            let start = if self.role == Role::Root { self.word(0) } else { self.field(context::STACK_TOP) };
            let top = self.b.ins().iadd_imm_u(start, self.frame.bytes() as i64);
            self.set_field(context::STACK_TOP, top);
            self.activation.start = Some(start);
            if may_overflow {
                let fits = self.b.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, top, MODEL_STACK_BYTES as i64);
                self.require(fits, Some(Cause::StackOverflow));
            }
        }
        if self.role == Role::Callee {
            self.charge(self.frame.steps());
            if may_overflow {
                let (position, floor) =
                    (self.b.ins().get_stack_pointer(I64), self.field(offset_of!(Context, stack_floor)));
                let fits = self.b.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, position, floor);
                self.require(fits, Some(Cause::Exhausted(Resource::HostStack)));
            }
        }
        let releases = self.function.insts().any(|inst| matches!(inst.op, Op::Memory(MemoryOp::ReleaseLocals, _)));
        if has_slots || self.frame.grows || releases {
            let first = if self.role == Role::Root { self.word(0) } else { self.field(context::LOCAL_COUNT) };
            self.activation.first_local = Some(first);
            if let (true, Some(start)) = (has_slots, self.activation.start) {
                self.make_slots(start, first);
            }
        }
        let (entry, arguments) = (self.block(Block::ENTRY), arguments.iter().map(|&value| value.into()));
        self.b.ins().jump(entry, &arguments.collect::<Vec<_>>());
    }

    /// Does for all slots at once what `Memory::push_local` does for one.
    fn make_slots(&mut self, start: clif::Value, first_local: clif::Value) {
        let count = self.fixed_locals();
        let capacity = self.field(context::STACK_VIEW + offset_of!(View, capacity));
        let fits = self.b.ins().icmp(IntCC::UnsignedLessThanOrEqual, count, capacity);
        self.guard(fits, |this, next| {
            this.detour(context::reserve_locals, &[count]);
            this.b.ins().jump(next, &[]);
        });
        self.set_field(context::LOCAL_COUNT, count);

        let generation = self.field(context::STACK_GENERATION);
        let generation = self.b.ins().iadd_imm_u(generation, 1);
        self.set_field(context::STACK_GENERATION, generation);
        let generation = self.b.ins().band_imm_u(generation, GENERATIONS as i64 - 1);
        let generation = self.b.ins().ishl_imm_u(generation, i64::from(GENERATION_SHIFT));
        let index = self.b.ins().ishl_imm_u(first_local, i64::from(INDEX_SHIFT));
        let identity = self.b.ins().bor(generation, index);
        let pointer = self.b.ins().bor_imm_u(identity, Region::Stack.pointer(0, 0) as i64);
        let address = self.b.ins().iadd_imm_u(start, self.unit.context.machine.memory.stack_address() as i64);
        self.activation.slots = Some((pointer, address));

        let table = self.field(context::STACK_VIEW + offset_of!(View, address));
        let skipped = self.b.ins().imul_imm_u(first_local, size_of::<Entry>() as i64);
        let entries = self.b.ins().iadd(table, skipped);
        for (slot, data) in &self.function.slots {
            const { assert!(offset_of!(Entry, writable) == offset_of!(Entry, size) + 4) };
            let fields = [
                (offset_of!(Entry, base), self.slot_pointer(slot)),
                (offset_of!(Entry, address), self.slot_address(slot)),
                (offset_of!(Entry, size), self.word(data.size << 32 | data.size)),
                (offset_of!(Entry, origin), self.word(Origin::Slot(self.func, slot).pack())),
            ];
            for (offset, value) in fields {
                self.b.ins().store(
                    TRUSTED,
                    value,
                    entries,
                    (slot.as_u32() as usize * size_of::<Entry>() + offset) as i32,
                );
            }
        }

        if self.frame.slot_bytes > MAX_INLINE_ZEROING || self.unit.mode == Mode::Rewind {
            let size = self.word(self.frame.slot_bytes);
            self.call_host(context::zero_stack, &[start, size]);
        } else {
            let zero = self.word(0);
            let zeros = self.b.ins().splat(I64X2, zero);
            // The last store may run on into the frame's overhead, which holds nothing.
            for offset in (0..self.frame.slot_bytes as i32).step_by(16) {
                self.b.ins().store(MemFlagsData::new().with_notrap(), zeros, address, offset);
            }
        }
    }

    /// How many locals there are, not counting this call's variable-length arrays.
    pub fn fixed_locals(&mut self) -> clif::Value {
        let first = self.activation.first_local.expect("the prologue counted the locals");
        self.b.ins().iadd_imm_u(first, self.function.slots.len() as i64)
    }

    pub fn slot_pointer(&mut self, slot: Slot) -> clif::Value {
        let (first, _) = self.activation.slots.expect("the prologue made the slots");
        self.b.ins().iadd_imm_u(first, i64::from(slot.as_u32()) << INDEX_SHIFT)
    }

    pub fn slot_address(&mut self, slot: Slot) -> clif::Value {
        let (_, frame) = self.activation.slots.expect("the prologue made the slots");
        self.b.ins().iadd_imm_u(frame, self.frame.slot_offsets[slot] as i64)
    }

    pub fn leave(&mut self, values: &[Value]) {
        let fuel = self.b.use_var(self.fuel);
        if self.role == Role::Root {
            self.set_field(context::FUEL, fuel);
            self.save_path();
            self.give_back_register();
            self.b.ins().return_(&[]);
            return;
        }
        if let Some(start) = self.activation.start {
            self.set_field(context::STACK_TOP, start);
        }
        if let Some(first_local) = self.activation.first_local {
            self.set_field(context::LOCAL_COUNT, first_local);
        }
        if self.unit.mode == Mode::Repeats {
            self.end_watch();
        } else if self.record.is_some() {
            self.sound_alarm_on_return();
        }
        let mut results = vec![fuel];
        results.extend(values.iter().map(|&value| self.value(value)));
        self.b.ins().return_(&results);
    }

    pub fn give_back_register(&mut self) {
        if let Some(saved) = self.activation.hosts_register {
            self.set_path(saved);
        }
    }

    pub fn call(&mut self, callee: Func, arguments: &[Value], results: &[Value]) {
        let Some(&id) = self.unit.functions.get(&callee) else {
            self.halt_midway(Cause::Undefined(callee));
            results.iter().for_each(|&result| self.values[result] = Some(self.constant(self.type_of(result), 0)));
            return;
        };
        let (plain, arguments) = (self.unit.module.declare_func_in_func(id, self.b.func), self.arguments(arguments));
        let call = if self.record.is_some() {
            let watched = self.unit.module.declare_func_in_func(self.unit.watched[&callee], self.b.func);
            let [if_quick, otherwise] = [plain, watched].map(|form| self.b.ins().func_addr(I64, form));
            let (is_quick, signature) = (self.is_quick(), self.b.func.dfg.ext_funcs[plain].signature);
            let code = self.b.ins().select(is_quick, if_quick, otherwise);
            self.b.ins().call_indirect(signature, code, &arguments)
        } else {
            self.b.ins().call(plain, &arguments)
        };
        self.take_results(call, results);
    }

    pub fn call_indirect(&mut self, pointer: Value, arguments: &[Value], results: &[Value]) {
        let types = |values: &[Value]| values.iter().map(|&value| self.type_of(value)).collect();
        let signature = Signature { parameters: types(arguments), results: types(results) };
        let imported = self.b.import_signature(call_signature(&signature));
        let number = self.word(self.unit.context.signatures.len() as u64);
        self.unit.context.signatures.push(signature);
        let is_watched = self.word(self.record.is_some().into());
        let code = self.call_host(context::resolve_call, &[self.value(pointer), number, is_watched]);
        self.require(code, None);
        let arguments = self.arguments(arguments);
        let call = self.b.ins().call_indirect(imported, code, &arguments);
        self.take_results(call, results);
    }

    fn arguments(&mut self, arguments: &[Value]) -> Vec<clif::Value> {
        let mut all = vec![self.context, self.b.use_var(self.fuel)];
        all.extend(arguments.iter().map(|&argument| self.value(argument)));
        all
    }

    fn take_results(&mut self, call: clif::Inst, results: &[Value]) {
        let returned = self.b.inst_results(call).to_vec();
        self.b.def_var(self.fuel, returned[0]);
        self.require_fuel(None);
        results.iter().zip(&returned[1..]).for_each(|(&result, &value)| self.values[result] = Some(value));
    }
}
