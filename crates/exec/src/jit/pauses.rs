//! The code that lets a run pause, shows its live values, and tells of its accesses.
//!
//! Each function but the entry is compiled twice. The watched form has all of this. The quick form never pauses, and
//! tells only of its first write to a chunk.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, StackSlotData, StackSlotKind};
use ir::{Block, Edge, Inst, Op, Value};
use rustc_hash::FxHashSet;

use super::context::{self, Context};
use super::coroutine::{self, Stacks};
use super::lower::{Lowering, Role, TRUSTED};
use super::numeric::container;
use crate::cause::Access;
use crate::memory::CHUNK_BYTES;

/// Markers whose numbers are equal modulo this share a flag.
pub const MARKER_FLAGS: usize = 512;

/// Messages to the host. A marker adds its number.
pub const AT_CHECKPOINT: u64 = 1;
pub const AT_MARKER: u64 = 2;

pub struct Pauses {
    pub stacks: Stacks,
    /// A checkpoint pauses if the fuel is below this, which is never negative.
    pub alarm: i64,
    /// Joined to `alarm` when a watched call returns: 0, or `i64::MAX`.
    pub alarm_on_return: i64,
    /// Whether new calls enter the quick form.
    pub is_quick: bool,
    pub tells_of_reads: bool,
    /// The address of the innermost call's record: that of its caller's or 0, then a number for the place in the high
    /// half and a count in the low half, then that many words of live values.
    pub record: usize,
    /// What passes through the marker that paused, as its low and its high half.
    pub value: [u64; 2],
    pub marker_pauses: [bool; MARKER_FLAGS],
}

impl Default for Pauses {
    fn default() -> Pauses {
        Pauses {
            stacks: Stacks::default(),
            alarm: 0,
            alarm_on_return: 0,
            is_quick: false,
            tells_of_reads: false,
            record: 0,
            value: [0; 2],
            marker_pauses: [false; MARKER_FLAGS],
        }
    }
}

const ALARM: usize = offset_of!(Context, pauses.alarm);
const RECORD: usize = offset_of!(Context, pauses.record);
const RECORD_HEAD_BYTES: u32 = 16;

extern "C" fn note_access(context: &mut Context, start: u64, size: u64, is_write: u64) -> u64 {
    let access = if is_write == 0 { Access::Read } else { Access::Write };
    context.machine.memory.row_mut().1.note(start as usize..(start + size) as usize, access);
    0
}

impl Lowering<'_, '_, '_> {
    /// In the prologue of a watched function.
    pub(super) fn link_record(&mut self) {
        let slot =
            self.b.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, RECORD_HEAD_BYTES, 3));
        let callers = if self.role == Role::Root { self.word(0) } else { self.field(RECORD) };
        let address = self.b.ins().stack_addr(I64, slot, 0);
        self.b.ins().store(TRUSTED, callers, address, 0);
        self.record = Some(slot);
    }

    /// Lowers an instruction of a watched function, with a checkpoint after a call or a change of phase.
    pub(super) fn watched_inst(&mut self, block: Block, position: usize) {
        let inst = &self.function.blocks[block].insts[position];
        let is_call = match inst.op {
            Op::Call { callee, .. } => self.unit.functions.contains_key(&callee),
            Op::CallIndirect { .. } => true,
            _ => false,
        };
        if !is_call && !matches!(inst.op, Op::Phase(_)) {
            return self.inst(inst);
        }
        let mut live = self.live_across(block, position);
        if is_call {
            self.write_record(&live);
        } else {
            let always = self.word(i64::MAX as u64);
            self.set_field(ALARM, always);
        }
        self.inst(inst);
        live.extend(&inst.results);
        self.checkpoint(&live);
    }

    /// At an edge that closes a loop.
    pub(super) fn checkpoint_turn(&mut self, edge: &Edge) {
        self.checkpoint(&[&edge.arguments[..], &self.live_in[edge.block]].concat());
    }

    pub(super) fn sound_alarm_on_return(&mut self) {
        let (alarm, on_return) = (self.field(ALARM), self.field(offset_of!(Context, pauses.alarm_on_return)));
        let alarm = self.b.ins().bor(alarm, on_return);
        self.set_field(ALARM, alarm);
    }

    pub(super) fn is_quick(&mut self) -> clif::Value {
        self.flag(offset_of!(Context, pauses.is_quick))
    }

    pub(super) fn marker(&mut self, number: usize, inst: &Inst) {
        let Op::Call { ref arguments, .. } = inst.op else { unreachable!("a marker is called") };
        let (value, result) = (self.value(arguments[0]), inst.results[0]);
        if self.record.is_none() {
            (self.values[result], self.constants[result]) = (Some(value), self.constants[arguments[0]]);
            return;
        }
        let (ty, paused, next) = (container(self.type_of(result)), self.cold_block(), self.b.create_block());
        self.values[result] = Some(self.b.append_block_param(next, ty));
        let pauses = self.flag(offset_of!(Context, pauses.marker_pauses) + number % MARKER_FLAGS);
        self.b.ins().brif(pauses, paused, &[], next, &[value.into()]);
        self.go_on_in(paused);
        let (unaligned, offset) = (MemFlagsData::new().with_notrap(), offset_of!(Context, pauses.value) as i32);
        self.b.ins().store(unaligned, value, self.context, offset);
        self.pause(AT_MARKER + number as u64);
        let value = self.b.ins().load(ty, unaligned, self.context, offset);
        self.b.ins().jump(next, &[value.into()]);
        self.go_on_in(next);
    }

    /// Before an access to a host address within the row.
    pub(super) fn tell_of_access(&mut self, address: clif::Value, size: u64, access: Access) {
        if access == Access::Read && self.record.is_none() {
            return;
        }
        let memory = &mut self.unit.context.machine.memory;
        let (row, flags) = (memory.stack_address(), memory.row_mut().1.is_quiet.as_mut_ptr().expose_provenance());
        let start = self.b.ins().iadd_imm_s(address, (row as i64).wrapping_neg());
        let is_quiet = if access == Access::Read {
            let tells = self.flag(offset_of!(Context, pauses.tells_of_reads));
            self.b.ins().icmp_imm_u(IntCC::Equal, tells, 0)
        } else {
            let [first, last] = [0, size - 1].map(|offset| {
                let byte = self.b.ins().iadd_imm_u(start, offset as i64);
                let chunk = self.b.ins().ushr_imm_u(byte, i64::from(CHUNK_BYTES.ilog2()));
                let flag = self.b.ins().iadd_imm_u(chunk, flags as i64);
                self.b.ins().load(I8, TRUSTED, flag, 0)
            });
            self.b.ins().band(first, last)
        };
        self.guard(is_quiet, |this, next| {
            let arguments = [start, this.word(size), this.word((access == Access::Write).into())];
            this.call_detour(note_access as *const () as usize, &arguments);
            this.b.ins().jump(next, &[]);
        });
    }

    /// `start` is the host address of `count` words.
    pub(super) fn output_to_row(&mut self, start: usize, count: usize, index: Value, value: Value) {
        let (index, inside, next) = (self.value(index), self.b.create_block(), self.b.create_block());
        let is_inside = self.b.ins().icmp_imm_u(IntCC::UnsignedLessThan, index, count as i64);
        self.b.ins().brif(is_inside, inside, &[], next, &[]);
        self.go_on_in(inside);
        let offset = self.b.ins().ishl_imm_u(index, 3);
        let (address, bits) = (self.b.ins().iadd_imm_u(offset, start as i64), self.bits(value));
        self.tell_of_access(address, 8, Access::Write);
        self.b.ins().store(MemFlagsData::new().with_notrap(), bits, address, 0);
        self.b.ins().jump(next, &[]);
        self.go_on_in(next);
    }

    fn flag(&mut self, offset: usize) -> clif::Value {
        self.b.ins().load(I8, TRUSTED, self.context, offset as i32)
    }

    fn checkpoint(&mut self, live: &[Value]) {
        let (fuel, alarm) = (self.b.use_var(self.fuel), self.field(ALARM));
        let is_early = self.b.ins().icmp(IntCC::SignedGreaterThanOrEqual, fuel, alarm);
        self.guard(is_early, |this, next| {
            this.write_record(live);
            this.set_field(context::FUEL, fuel);
            this.pause(AT_CHECKPOINT);
            let fuel = this.field(context::FUEL);
            this.b.def_var(this.fuel, fuel);
            this.b.ins().jump(next, &[]);
        });
    }

    fn pause(&mut self, message: u64) {
        let [own, other] = [offset_of!(Context, pauses.stacks.guest), offset_of!(Context, pauses.stacks.host)]
            .map(|offset| self.b.ins().iadd_imm_u(self.context, offset as i64));
        let message = self.word(message);
        self.call_detour(coroutine::switch as *const () as usize, &[message, own, other]);
    }

    fn write_record(&mut self, live: &[Value]) {
        let slot = self.record.expect("a watched function has a record");
        let varying: Vec<Value> = live.iter().copied().filter(|&value| self.constants[value].is_none()).collect();
        let words = self.words_of(&varying);
        let size = &mut self.b.func.sized_stack_slots[slot].size;
        *size = (RECORD_HEAD_BYTES + 8 * words.len() as u32).max(*size);
        self.unit.places += 1;
        let (address, head) =
            (self.b.ins().stack_addr(I64, slot, 0), self.word(self.unit.places << 32 | words.len() as u64));
        for (k, word) in std::iter::once(head).chain(words).enumerate() {
            self.b.ins().store(TRUSTED, word, address, 8 * (k as i32 + 1));
        }
        self.set_field(RECORD, address);
    }

    /// The values that are defined before an instruction and may be read after it.
    fn live_across(&self, block: Block, position: usize) -> Vec<Value> {
        let data = &self.function.blocks[block];
        let mut live: FxHashSet<Value> =
            data.exit.edges().flat_map(|edge| &self.live_in[edge.block]).copied().collect();
        data.exit.for_each_operand(|value| _ = live.insert(value));
        for inst in &data.insts[position + 1..] {
            inst.op.for_each_operand(|value| _ = live.insert(value));
        }
        data.insts[position..].iter().flat_map(|inst| &inst.results).for_each(|result| _ = live.remove(result));
        live.into_iter().collect()
    }
}
