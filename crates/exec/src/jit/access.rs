//! Addresses, loads and stores.
//!
//! Every pointer is computed in full, as `pointer::advance` does, but an access goes by how its pointer was derived.
//! The full computation is then mostly left to cold blocks, or dropped.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData};
use ir::{Global, Inst, Op, Slot, Type, Value};

use super::anchors::Anchor;
use super::lower::{Lowering, TRUSTED};
use super::numeric::container;
use super::{Mode, context};
use crate::cause::{Access, Cause};
use crate::memory::{Entry, View};
use crate::pointer::{self, INDEX_SHIFT, INDICES, MAX_OBJECT_BYTES, REGION_SHIFT};

/// Two steps of at most this many bytes cannot saturate an offset that starts or ends inside an object.
const NEAR: i64 = MAX_OBJECT_BYTES as i64 / 2;

const UNALIGNED: MemFlagsData = MemFlagsData::new().with_notrap();

/// A pointer as `anchor + constant + index * scale`, where the constant and the scale are within `NEAR`.
#[derive(Clone, Copy)]
pub struct Derivation {
    /// What it points into, if that is known.
    object: Option<Object>,
    /// `None` for the start of `object`.
    anchor: Option<clif::Value>,
    constant: i64,
    /// With a positive scale.
    index: Option<(clif::Value, i64)>,
}

#[derive(Clone, Copy)]
enum Object {
    Slot(Slot),
    Global(Global),
}

impl Derivation {
    fn at(object: Option<Object>, anchor: Option<clif::Value>) -> Derivation {
        Derivation { object, anchor, constant: 0, index: None }
    }

    fn advanced(self, index: clif::Value, known_index: Option<i64>, scale: i64) -> Option<Derivation> {
        match known_index {
            Some(index) => {
                let constant = index.checked_mul(scale)?.checked_add(self.constant)?;
                (-NEAR..=NEAR).contains(&constant).then_some(Derivation { constant, ..self })
            }
            None if self.index.is_some() || !(1..=NEAR).contains(&scale) => None,
            None => Some(Derivation { index: Some((index, scale)), ..self }),
        }
    }

    fn fixed_place(self) -> Option<(Object, i64)> {
        Some((self.object?, self.constant)).filter(|_| self.anchor.is_none() && self.index.is_none())
    }
}

impl Lowering<'_, '_, '_> {
    pub fn address(&mut self, inst: &Inst) {
        let mut start_of = |object| (self.object_pointer(object), Some(Derivation::at(Some(object), None)));
        let (pointer, derivation) = match inst.op {
            Op::SlotAddress(slot) => start_of(Object::Slot(slot)),
            Op::GlobalAddress(global) => start_of(Object::Global(global)),
            Op::FunctionAddress(function) => (self.word(pointer::to_function(function)), None),
            Op::Offset { base, index, scale } => self.offset(base, index, scale),
            _ => unreachable!("{:?} is no address", inst.op),
        };
        (self.values[inst.results[0]], self.derivations[inst.results[0]]) = (Some(pointer), derivation);
    }

    fn derivation(&self, pointer: Value) -> Derivation {
        self.derivations[pointer].unwrap_or(Derivation::at(None, Some(self.value(pointer))))
    }

    fn offset(&mut self, base: Value, index: Value, scale: i64) -> (clif::Value, Option<Derivation>) {
        let (from, known_index) = (self.derivation(base), self.constants[index].map(|index| index as i64));
        let (base, index) = (self.value(base), self.value(index));
        let derivation = from
            .advanced(index, known_index, scale)
            .or_else(|| Derivation::at(from.object, Some(base)).advanced(index, known_index, scale));
        let pointer = match derivation.and_then(Derivation::fixed_place) {
            Some((object, offset)) => {
                let start = self.object_pointer(object);
                self.b.ins().iadd_imm_s(start, offset)
            }
            None => self.advance(base, index, known_index, scale),
        };
        (pointer, derivation.or(Some(Derivation::at(from.object, Some(pointer)))))
    }

    fn advance(&mut self, base: clif::Value, index: clif::Value, known_index: Option<i64>, scale: i64) -> clif::Value {
        // Any step this long saturates.
        const FAR: i64 = 1 << 33;
        let step = match known_index {
            Some(index) => self.word(index.saturating_mul(scale).clamp(-FAR, FAR) as u64),
            None => {
                let scale = scale.clamp(-FAR, FAR);
                let limit = FAR / scale.abs().max(1);
                let index = self.clamp(index, -limit, limit);
                self.b.ins().imul_imm_s(index, scale)
            }
        };
        let offset = self.offset_of(base);
        let exact = self.b.ins().iadd(offset, step);
        let moved = self.clamp(exact, i32::MIN.into(), i32::MAX.into());
        let start = self.b.ins().isub(base, offset);
        let pointer = self.b.ins().iadd(start, moved);
        // The two saturated offsets are neighbours modulo 2^32.
        let low = self.b.ins().ireduce(I32, base);
        let distance = self.b.ins().iadd_imm_s(low, -i64::from(i32::MAX));
        let is_saturated = self.b.ins().icmp_imm_u(IntCC::UnsignedLessThan, distance, 2);
        self.b.ins().select(is_saturated, base, pointer)
    }

    fn offset_of(&mut self, pointer: clif::Value) -> clif::Value {
        let low = self.b.ins().ireduce(I32, pointer);
        self.b.ins().sextend(I64, low)
    }

    pub fn extent(&mut self, pointer: Value, results: &[Value]) {
        let size = match self.derivation(pointer).object {
            Some(object) => self.word(self.object_size(object) as u64),
            None => self.call_host(context::object_size, &[self.value(pointer)]),
        };
        (self.values[results[0]], self.values[results[1]]) = (Some(self.offset_of(self.value(pointer))), Some(size));
    }

    fn object_pointer(&mut self, object: Object) -> clif::Value {
        match object {
            Object::Slot(slot) => self.slot_pointer(slot),
            Object::Global(global) => self.word(pointer::to_global(global)),
        }
    }

    fn object_size(&self, object: Object) -> i64 {
        let size = match object {
            Object::Slot(slot) => self.function.slots[slot].size,
            Object::Global(global) => self.unit.program.globals[global].size,
        };
        // No run gets as far as to use a larger one.
        size.min(MAX_OBJECT_BYTES) as i64
    }

    pub fn load(&mut self, pointer: Value, result: Value) {
        let ty = self.type_of(result);
        let stored = self.stored_type(ty);
        let size = self.unit.program.target.size_of(ty);
        let mut value = match self.constant_contents(pointer, size) {
            Some(bits) => self.constant(stored, bits & stored.mask()),
            None => {
                let address = self.locate(pointer, size, Access::Read);
                let value = self.load_pieces(address, container(stored), size);
                self.wrap(value, stored)
            }
        };
        if stored != ty {
            let address = self.b.ins().uextend(I64, value);
            value = self.call_host(context::int_to_pointer, &[address]);
        }
        self.values[result] = Some(value);
    }

    pub fn store(&mut self, pointer: Value, value: Value) {
        let ty = self.type_of(value);
        let (size, mut value) = (self.unit.program.target.size_of(ty), self.value(value));
        if self.stored_type(ty) != ty {
            let ok = self.call_host(context::pointer_to_int, &[value]);
            self.require(ok, None);
            value = self.field(context::SCRATCH);
        }
        let address = self.locate(pointer, size, Access::Write);
        if u64::from(self.b.func.dfg.value_type(value).bytes()) == size {
            self.b.ins().store(UNALIGNED, value, address, 0);
            return;
        }
        for (offset, ty) in pieces(size) {
            let shifted = self.b.ins().ushr_imm_u(value, 8 * i64::from(offset));
            let piece = self.b.ins().ireduce(ty, shifted);
            self.b.ins().store(UNALIGNED, piece, address, offset);
        }
    }

    fn stored_type(&self, ty: Type) -> Type {
        match self.unit.program.target.pointer_bytes {
            bytes @ ..8 if ty == Type::Ptr => Type::Int(8 * bytes),
            _ => ty,
        }
    }

    fn constant_contents(&mut self, pointer: Value, size: u64) -> Option<u128> {
        match self.derivation(pointer).fixed_place()? {
            (Object::Global(global), offset) if self.unit.program.globals[global].constant => self
                .unit
                .context
                .machine
                .memory
                .load(pointer::advance(pointer::to_global(global), offset, 1), size)
                .ok(),
            _ => None,
        }
    }

    fn load_pieces(&mut self, address: clif::Value, whole: clif::Type, size: u64) -> clif::Value {
        if u64::from(whole.bytes()) == size {
            return self.b.ins().load(whole, UNALIGNED, address, 0);
        }
        let zero = self.constant(Type::Int(whole.bits() as u8), 0);
        pieces(size).fold(zero, |value, (offset, ty)| {
            let piece = self.b.ins().load(ty, UNALIGNED, address, offset);
            let piece = self.b.ins().uextend(whole, piece);
            let piece = self.b.ins().ishl_imm_u(piece, 8 * i64::from(offset));
            self.b.ins().bor(value, piece)
        })
    }

    /// Checks an access, and gives its host address.
    fn locate(&mut self, pointer: Value, size: u64, access: Access) -> clif::Value {
        let address = self.check_access(pointer, size, access);
        if self.unit.mode == Mode::Rewind {
            self.tell_of_access(address, size, access);
        }
        address
    }

    fn check_access(&mut self, pointer: Value, size: u64, access: Access) -> clif::Value {
        let (derivation, pointer) = (self.derivation(pointer), self.value(pointer));
        let Some(object) = derivation.object else {
            return match derivation.anchor.and_then(|anchor| self.anchors.get(&anchor)) {
                Some(&anchor) => self.follow_anchor(anchor, derivation, pointer, size, access),
                None => self.look_up(derivation, pointer, size, access),
            };
        };
        let (offset, inside) = self.offset_within(object, derivation, pointer, size);
        if let Some(inside) = inside {
            self.guard(inside, |this, _| {
                this.set_field(context::SCRATCH, pointer);
                this.halt(Some(Cause::Access { pointer: 0, size, access }));
            });
        }
        let start = match object {
            Object::Slot(slot) => self.slot_address(slot),
            Object::Global(global) => {
                let entry = self.unit.context.machine.memory.global_entry(global);
                // No run has begun, so only a global of flat memory can be wholly writable.
                let is_writable = entry.writable == entry.size;
                let (start, entry) = (entry.address as u64, std::ptr::from_ref(entry).addr() as u64);
                if access == Access::Write && !is_writable {
                    let entry = self.word(entry);
                    let writable = self.b.ins().uload32(TRUSTED, entry, offset_of!(Entry, writable) as i32);
                    let ready = self.ends_within(offset, size, writable);
                    self.guard(ready, |this, next| {
                        this.ask_host(pointer, size, access);
                        this.b.ins().jump(next, &[]);
                    });
                }
                self.word(start)
            }
        };
        self.b.ins().iadd(start, offset)
    }

    /// The offset of an access to a known object, and whether it is inside, unless it always is.
    fn offset_within(
        &mut self,
        object: Object,
        derivation: Derivation,
        pointer: clif::Value,
        size: u64,
    ) -> (clif::Value, Option<clif::Value>) {
        let (last, constant) = (self.object_size(object) - size as i64, derivation.constant);
        // The access is inside if `subject` is in this range.
        let (offset, subject, least, greatest) = match (derivation.anchor, derivation.index) {
            (None, None) if (0..=last).contains(&constant) => return (self.word(constant as u64), None),
            (None, Some((index, scale))) => {
                let scaled = self.b.ins().imul_imm_s(index, scale);
                let offset = self.b.ins().iadd_imm_s(scaled, constant);
                (offset, index, -constant.div_euclid(scale), (last - constant).div_euclid(scale))
            }
            _ => {
                let offset = self.offset_of(pointer);
                (offset, offset, 0, last)
            }
        };
        if greatest < least {
            return (offset, Some(self.constant(Type::BOOL, 0)));
        }
        let above_least = self.b.ins().iadd_imm_s(subject, -least);
        (offset, Some(self.b.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, above_least, greatest - least)))
    }

    /// Checks an access through the tables. Whatever is not plainly right goes to the host.
    fn look_up(&mut self, derivation: Derivation, pointer: clif::Value, size: u64, access: Access) -> clif::Value {
        let doubt = self.cold_block();

        // After a near step, plain addition gives a pointer that is either right or outside every object.
        let mut near = self.b.ins().iadd_imm_s(derivation.anchor.unwrap_or(pointer), derivation.constant);
        if let Some((index, scale)) = derivation.index {
            self.insist_on_near(index, scale, doubt);
            let scaled = self.b.ins().imul_imm_s(index, scale);
            near = self.b.ins().iadd(near, scaled);
        }
        let region = self.b.ins().ushr_imm_u(near, i64::from(REGION_SHIFT));
        let view = self.b.ins().imul_imm_u(region, size_of::<View>() as i64);
        let view = self.b.ins().iadd(self.context, view);
        let index = self.b.ins().ushr_imm_u(near, i64::from(INDEX_SHIFT));
        let index = self.b.ins().band_imm_u(index, INDICES as i64 - 1);
        let len = self.b.ins().load(I64, TRUSTED, view, (context::VIEWS + offset_of!(View, len)) as i32);
        let exists = self.b.ins().icmp(IntCC::UnsignedLessThan, index, len);
        self.insist(exists, doubt);

        let table = self.b.ins().load(I64, TRUSTED, view, (context::VIEWS + offset_of!(View, address)) as i32);
        let entry = self.b.ins().imul_imm_u(index, size_of::<Entry>() as i64);
        let entry = self.b.ins().iadd(table, entry);
        // Another generation makes the offset huge. Its index bits are zero, so adding the size cannot wrap.
        let base = self.b.ins().load(I64, TRUSTED, entry, offset_of!(Entry, base) as i32);
        let offset = self.b.ins().isub(near, base);
        let limit = if access == Access::Read { offset_of!(Entry, size) } else { offset_of!(Entry, writable) };
        let limit = self.b.ins().uload32(TRUSTED, entry, limit as i32);
        let inside = self.ends_within(offset, size, limit);
        self.insist(inside, doubt);
        let start = self.b.ins().load(I64, TRUSTED, entry, offset_of!(Entry, address) as i32);
        let found = self.b.ins().iadd(start, offset);
        self.settle_doubt(found, doubt, pointer, size, access)
    }

    /// As `look_up`, where the tables were read beforehand.
    fn follow_anchor(
        &mut self,
        anchor: Anchor,
        derivation: Derivation,
        pointer: clif::Value,
        size: u64,
        access: Access,
    ) -> clif::Value {
        let doubt = self.cold_block();
        let mut offset = self.b.ins().iadd_imm_s(anchor.offset, derivation.constant);
        if let Some((index, scale)) = derivation.index {
            // With an index of 32 bits the sum is exact, and one that is inside the object did not saturate on the way.
            let dfg = &self.b.func.dfg;
            let is_extended = |inst| matches!(dfg.insts[inst].opcode(), clif::Opcode::Sextend | clif::Opcode::Uextend);
            if !dfg.value_def(index).inst().is_some_and(is_extended) {
                self.insist_on_near(index, scale, doubt);
            }
            let scaled = self.b.ins().imul_imm_s(index, scale);
            offset = self.b.ins().iadd(offset, scaled);
        }
        let limit = if access == Access::Read { anchor.size } else { anchor.writable };
        let (starts, zero) = (self.b.ins().iadd_imm_s(limit, 1 - size as i64), self.word(0));
        let starts = self.b.ins().smax(starts, zero);
        let inside = self.b.ins().icmp(IntCC::UnsignedLessThan, offset, starts);
        self.insist(inside, doubt);
        let found = self.b.ins().iadd(anchor.start, offset);
        self.settle_doubt(found, doubt, pointer, size, access)
    }

    fn insist(&mut self, condition: clif::Value, doubt: clif::Block) {
        let next = self.b.create_block();
        self.b.ins().brif(condition, next, &[], doubt, &[]);
        self.go_on_in(next);
    }

    fn insist_on_near(&mut self, index: clif::Value, scale: i64, doubt: clif::Block) {
        let biased = self.b.ins().iadd_imm_s(index, NEAR / scale);
        let is_near = self.b.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, biased, 2 * (NEAR / scale));
        self.insist(is_near, doubt);
    }

    /// Gives the host address that was `found`, or in case of doubt the one that the host finds.
    fn settle_doubt(
        &mut self,
        found: clif::Value,
        doubt: clif::Block,
        pointer: clif::Value,
        size: u64,
        access: Access,
    ) -> clif::Value {
        let done = self.b.create_block();
        let address = self.b.append_block_param(done, I64);
        self.b.ins().jump(done, &[found.into()]);
        self.go_on_in(doubt);
        let found = self.ask_host(pointer, size, access);
        self.b.ins().jump(done, &[found.into()]);
        self.go_on_in(done);
        address
    }

    fn ends_within(&mut self, offset: clif::Value, size: u64, limit: clif::Value) -> clif::Value {
        let end = self.b.ins().iadd_imm_u(offset, size as i64);
        self.b.ins().icmp(IntCC::UnsignedLessThanOrEqual, end, limit)
    }

    fn ask_host(&mut self, pointer: clif::Value, size: u64, access: Access) -> clif::Value {
        let arguments = [pointer, self.word(size), self.word((access == Access::Write).into())];
        self.detour(context::locate, &arguments)
    }
}

/// Splits fewer than 16 bytes into integers of the machine's sizes, with their offsets.
fn pieces(size: u64) -> impl Iterator<Item = (i32, clif::Type)> {
    let present = [8, 4, 2, 1].into_iter().filter(move |bytes| size & bytes != 0);
    present.map(move |bytes| ((size & !(2 * bytes - 1)) as i32, container(Type::Int(8 * bytes as u8))))
}
