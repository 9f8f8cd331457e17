//! Proves that a run never ends, by finding one state twice (Brent, "An improved Monte Carlo factorization
//! algorithm", 1980).
//!
//! At ever longer intervals, the state at a loop header is saved, and later turns of that loop in that call are
//! compared with it. Whenever a loop further out turns, the watch moves there, since an inner loop may well end.

use std::mem::offset_of;
use std::sync::Arc;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, InstBuilder, StackSlotData, StackSlotKind};
use ir::{Edge, Func, Phase, Program, Value};

use super::context::Context;
use super::lower::{Lowering, TRUSTED};
use super::{Effort, Jit, Mode};
use crate::cause::Cause;
use crate::{Executor, Limits, Stop};

const FIRST_INTERVAL: i64 = 32;

/// How many bytes of state may be saved or compared: at the least, and for each step that the run may take.
const BASE_WORK: u64 = 64 << 20;
const WORK_PER_STEP: u64 = 64;

/// What a piece of state counts as, besides its bytes.
const WORK_PER_PIECE: u64 = 16;

/// Can be used for many inputs.
pub struct RepeatFinder(Jit);

impl RepeatFinder {
    pub fn compile(program: Arc<Program>, entry: Func, word_count: usize) -> Result<RepeatFinder, String> {
        Jit::build(program, entry, word_count, Mode::Repeats, Effort::Optimized).map(RepeatFinder)
    }

    /// The loop at which one call has the same live values and the same memory twice, if that is seen within `steps`.
    /// A cycle of `p` steps that starts after `n` is seen within about `1.5 * max(n, 2 * p) + p`.
    pub fn find(&mut self, cells: &[u64], steps: u64) -> Option<Stop> {
        self.0.set_limits(Limits { steps, ..Limits::default() });
        let context = &mut self.0.context;
        context.watch = Watch {
            deadline: context.machine.step_limit - FIRST_INTERVAL,
            work: steps.saturating_mul(WORK_PER_STEP).saturating_add(BASE_WORK),
            ..Watch::default()
        };
        self.0.run(cells);
        self.0.context.watch = Watch::default();
        (self.0.context.machine.cause == Some(Cause::Repeats)).then(|| self.0.stop())
    }
}

#[derive(Default)]
pub struct Watch {
    /// The start of the call's frame, then the rank of the loop header: less is further out. A rank of 0 matches no
    /// loop, and stands for a call that has returned.
    key: u64,
    /// A digest of the header's parameters, with which compiled code rules out most turns.
    digest: u64,
    /// The state is saved anew once the fuel is below this.
    deadline: i64,
    work: u64,
    live: Vec<u64>,
    phase: Phase,
    memory: Vec<u8>,
}

/// Takes the address of `[key, digest, live values...]` and its length. Gives 0 to end the run.
extern "C" fn visit(context: &mut Context, address: u64, length: u64, fuel: u64) -> u64 {
    // SAFETY: the caller has just filled a stack slot of this length, and leaves it alone until this returns.
    let record =
        unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(address as usize), length as usize) };
    let (key, digest, live, fuel): (u64, u64, _, _) = (record[0], record[1], &record[2..], fuel as i64);
    let (watch, machine) = (&mut context.watch, &context.machine);
    let mut work = 0;
    if key == watch.key && live == watch.live && machine.phase == watch.phase {
        let mut rest = &watch.memory[..];
        let matches = machine.memory.visit_state(machine.stack_top, |piece| {
            work += piece.len() as u64 + WORK_PER_PIECE;
            rest.strip_prefix(piece).map(|after| rest = after).is_some()
        });
        if matches && rest.is_empty() {
            return context.or_zero(Err(Cause::Repeats));
        }
    }
    if key < watch.key || fuel < watch.deadline {
        if fuel < watch.deadline {
            watch.deadline = fuel - FIRST_INTERVAL.max((machine.step_limit - fuel) / 2);
        }
        (watch.key, watch.digest, watch.phase) = (key, digest, machine.phase);
        live.clone_into(&mut watch.live);
        watch.memory.clear();
        machine.memory.visit_state(machine.stack_top, |piece| {
            work += piece.len() as u64 + WORK_PER_PIECE;
            watch.memory.extend_from_slice(piece);
            true
        });
    }
    watch.work = watch.work.saturating_sub(work);
    let verdict = if watch.work == 0 { Err(Cause::OutOfSteps) } else { Ok(1) };
    context.or_zero(verdict)
}

const KEY: usize = offset_of!(Context, watch.key);

impl Lowering<'_, '_, '_> {
    /// At an edge that closes a loop.
    pub(super) fn watch_turn(&mut self, edge: &Edge) {
        let key = self.watch_key(self.frame.cfg.rank(edge.block).map_or(0, |rank| rank + 1));
        let mut digest = self.word(0);
        let arguments = self.words_of(&edge.arguments);
        for &word in &arguments {
            let rotated = self.b.ins().rotl_imm_u(digest, 23);
            digest = self.b.ins().bxor(rotated, word);
        }
        let (watched_key, watched_digest) = (self.field(KEY), self.field(offset_of!(Context, watch.digest)));
        let (fuel, deadline) = (self.b.use_var(self.fuel), self.field(offset_of!(Context, watch.deadline)));
        // With another digest, the watched loop itself counts as further in.
        let differs = self.b.ins().icmp(IntCC::NotEqual, digest, watched_digest);
        let differs = self.b.ins().uextend(I64, differs);
        let depth = self.b.ins().iadd(key, differs);
        let is_further_in = self.b.ins().icmp(IntCC::UnsignedGreaterThan, depth, watched_key);
        let is_early = self.b.ins().icmp(IntCC::SignedGreaterThanOrEqual, fuel, deadline);
        let is_dull = self.b.ins().band(is_further_in, is_early);
        self.guard(is_dull, |this, next| {
            let others = this.words_of(&this.live_in[edge.block].clone());
            let record = [&[key, digest], &arguments[..], &others].concat();
            let data = StackSlotData::new(StackSlotKind::ExplicitSlot, 8 * record.len() as u32, 3);
            let slot = this.b.create_sized_stack_slot(data);
            let address = this.b.ins().stack_addr(I64, slot, 0);
            for (k, &word) in record.iter().enumerate() {
                this.b.ins().store(TRUSTED, word, address, 8 * k as i32);
            }
            let length = this.word(record.len() as u64);
            this.detour(visit, &[address, length, fuel]);
            this.b.ins().jump(next, &[]);
        });
    }

    /// At a return: a later call at the same depth is another one.
    pub(super) fn end_watch(&mut self) {
        let (ended, watched) = (self.watch_key(0), self.field(KEY));
        let key = self.b.ins().umin(ended, watched);
        self.set_field(KEY, key);
    }

    fn watch_key(&mut self, rank: usize) -> clif::Value {
        let start = self.activation.start.expect("every frame has a place when repeats are looked for");
        let depth = self.b.ins().ishl_imm_u(start, 32);
        self.b.ins().iadd_imm_u(depth, rank as i64)
    }

    /// The bits of those values that anything observable depends on.
    pub(super) fn words_of(&mut self, values: &[Value]) -> Vec<clif::Value> {
        let mut words = Vec::new();
        for &value in values {
            match self.values[value] {
                Some(wide) if self.type_of(value).bits() > 64 => {
                    words.extend(<[_; 2]>::from(self.b.ins().isplit(wide)))
                }
                Some(_) => words.push(self.bits(value)),
                None => {}
            }
        }
        words
    }
}
