//! Looks up the object of a pointer once, where no object can end while the pointer is in use.
//!
//! Only flat memory gains by this: elsewhere, how much of a global is writable changes as the run goes.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, InstBuilder};
use ir::{Func, MemoryOp, Op, Program, Type, Value};
use rustc_hash::FxHashSet;

use super::context;
use super::lower::{Lowering, TRUSTED};
use crate::memory::{Entry, View};
use crate::plan::Plan;
use crate::pointer::{INDEX_SHIFT, INDICES, REGION_SHIFT};

/// Where a pointer leads. The limits are 0 unless it is within a live object or just past its end.
#[derive(Clone, Copy)]
pub struct Anchor {
    /// The host address of the object.
    pub start: clif::Value,
    pub offset: clif::Value,
    pub size: clif::Value,
    pub writable: clif::Value,
}

static NO_OBJECT: Entry = Entry { base: 0, address: 0, size: 0, writable: 0, origin: 0 };

/// The functions during a call of which an object may end, other than a slot of a later call.
pub fn ending_functions(program: &Program, plan: &Plan) -> FxHashSet<Func> {
    let mut ending = FxHashSet::default();
    loop {
        let known = ending.len();
        for &function in plan.functions.iter().rev() {
            if program.functions[function].insts().any(|inst| match inst.op {
                Op::Memory(MemoryOp::Free | MemoryOp::Reallocate | MemoryOp::ReleaseLocals, _) => true,
                Op::Call { callee, .. } => ending.contains(&callee),
                Op::CallIndirect { .. } => !ending.is_disjoint(&plan.address_taken),
                _ => false,
            }) {
                ending.insert(function);
            }
        }
        if ending.len() == known {
            return ending;
        }
    }
}

impl Lowering<'_, '_, '_> {
    /// For values that were just defined. What no access uses is dropped again as dead code.
    pub(super) fn drop_anchors(&mut self, values: &[Value]) {
        if self.unit.ending.as_ref().is_none_or(|ending| ending.contains(&self.func)) {
            return;
        }
        for &value in values.iter().filter(|&&value| self.function.values[value] == Type::Ptr) {
            let pointer = self.value(value);
            let anchor = self.anchor(pointer);
            self.anchors.insert(pointer, anchor);
        }
    }

    fn anchor(&mut self, pointer: clif::Value) -> Anchor {
        let region = self.b.ins().ushr_imm_u(pointer, i64::from(REGION_SHIFT));
        let view = self.b.ins().imul_imm_u(region, size_of::<View>() as i64);
        let view = self.b.ins().iadd(self.context, view);
        let index = self.b.ins().ushr_imm_u(pointer, i64::from(INDEX_SHIFT));
        let index = self.b.ins().band_imm_u(index, INDICES as i64 - 1);
        let len = self.b.ins().load(I64, TRUSTED, view, (context::VIEWS + offset_of!(View, len)) as i32);
        let exists = self.b.ins().icmp(IntCC::UnsignedLessThan, index, len);
        let table = self.b.ins().load(I64, TRUSTED, view, (context::VIEWS + offset_of!(View, address)) as i32);
        let entry = self.b.ins().imul_imm_u(index, size_of::<Entry>() as i64);
        let entry = self.b.ins().iadd(table, entry);
        let nothing = self.word((&raw const NO_OBJECT).expose_provenance() as u64);
        let entry = self.b.ins().select(exists, entry, nothing);

        let base = self.b.ins().load(I64, TRUSTED, entry, offset_of!(Entry, base) as i32);
        let start = self.b.ins().load(I64, TRUSTED, entry, offset_of!(Entry, address) as i32);
        let [size, writable] = [offset_of!(Entry, size), offset_of!(Entry, writable)]
            .map(|field| self.b.ins().uload32(TRUSTED, entry, field as i32));
        // Another generation makes the offset huge.
        let (offset, zero) = (self.b.ins().isub(pointer, base), self.word(0));
        let is_within = self.b.ins().icmp(IntCC::UnsignedLessThanOrEqual, offset, size);
        let [size, writable] = [size, writable].map(|limit| self.b.ins().select(is_within, limit, zero));
        Anchor { start, offset, size, writable }
    }
}
