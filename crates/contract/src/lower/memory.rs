//! Addresses, reads, `\valid`, and the copies that `\old` reads from.

use ir::{BinaryOp, Conversion, Edge, MemoryOp, Op, Order, SlotData, SourceType, Type, TypeId, Value};

use super::number::type_of;
use super::{Lowering, Storage};
use crate::{IntRange, Kind, Operator, Relation, Term, Ty};

impl Lowering<'_> {
    /// Keeps, before the call, what the `\old` in a term will need after it.
    pub fn prepare(&mut self, term: &Term) {
        term.visit(&mut |part| match (&part.kind, part.operands.last()) {
            (Kind::Before, Some(anchor)) if self.copies.iter().all(|(other, _)| other != anchor) => {
                let pointer = self.guarded(|this| this.value_or(anchor, 0));
                let copy = self.copy_object(pointer);
                self.copies.push((anchor.clone(), copy));
            }
            (Kind::OnEntry, Some(inner)) if self.on_entry.iter().all(|(other, _)| other != inner) => {
                let outer = self.undecided.take();
                let value =
                    self.guarded(|this| if this.is_proof { this.value_or(inner, 0) } else { this.value(inner) });
                if let Some(undecided) = std::mem::replace(&mut self.undecided, outer) {
                    self.reject_in(undecided);
                }
                self.on_entry.push((inner.clone(), value));
            }
            _ => {}
        });
    }

    /// Frees what `prepare` kept, for code that runs again and again.
    pub fn release(&mut self) {
        for (_, copy) in std::mem::take(&mut self.copies) {
            self.builder.effect(Op::Memory(MemoryOp::Free, vec![copy]));
        }
    }

    fn reject_in(&mut self, block: ir::Block) {
        let current = std::mem::replace(&mut self.builder.block, block);
        let never = self.builder.int(Type::BOOL, 0);
        self.builder.effect(Op::Assume(never));
        self.builder.exit(ir::Exit::Return(Vec::new()));
        self.builder.block = current;
    }

    /// A copy of the whole object that a pointer points into, which is empty if there is none.
    fn copy_object(&mut self, pointer: Value) -> Value {
        let (offset, size) = self.extent(pointer);
        let b = &mut self.builder;
        let copy = b.value(Op::Memory(MemoryOp::AllocateArgument, vec![size]), Type::Ptr);
        let (fill, done, zero) = (b.add_block(&[]), b.add_block(&[]), b.int(Type::I64, 0));
        let has_bytes = b.compare(Order::Unsigned.ne(), size, zero);
        b.branch(has_bytes, fill, done);
        b.block = fill;
        let start = b.value(Op::Offset { base: pointer, index: offset, scale: -1 }, Type::Ptr);
        b.effect(Op::Memory(MemoryOp::Copy, vec![copy, start, size]));
        b.jump(done, &[]);
        b.block = done;
        copy
    }

    fn extent(&mut self, pointer: Value) -> (Value, Value) {
        let results = self.builder.push(Op::Extent(pointer), &[Type::I64, Type::I64]);
        (results[0], results[1])
    }

    /// Whether so many bytes from an address on lie in one live object.
    pub fn is_inside(&mut self, address: Value, bytes: Value) -> Value {
        let (offset, size) = self.extent(address);
        let b = &mut self.builder;
        let starts_inside = b.compare(Order::Unsigned.le(), offset, size);
        let room = b.binary(BinaryOp::Sub, size, offset);
        let ends_inside = b.compare(Order::Unsigned.le(), bytes, room);
        b.binary(BinaryOp::And, starts_inside, ends_inside)
    }

    /// The size of a type. One that has none counts as a byte.
    pub fn size_of(&self, ty: TypeId) -> u64 {
        self.program.types[ty].size(&self.program.types, self.program.target).unwrap_or(1)
    }

    pub(super) fn memory(&mut self, term: &Term) -> Value {
        let operands = &term.operands[..];
        match &term.kind {
            Kind::Variable(_) | Kind::Result => match self.storage(term) {
                Some(Storage::Memory(address)) => address,
                Some(Storage::Value(value)) => {
                    let size = self.program.target.size_of(self.builder.type_of(value));
                    let address = self.builder.slot(SlotData { size, variable: None });
                    self.builder.store(address, value);
                    address
                }
                None => self.give_up(Type::Ptr),
            },
            Kind::Global(global) => self.builder.value(Op::GlobalAddress(*global), Type::Ptr),
            Kind::Field { bit_offset, .. } => {
                let owner = self.value(&operands[0]);
                self.builder.offset(owner, (bit_offset / 8) as i64)
            }
            Kind::Element => self.element(&operands[0], &operands[1]),
            Kind::Read => self.read(term),
            Kind::Before => match self.copies.iter().find(|(anchor, _)| *anchor == operands[1]) {
                Some(&(_, base)) => {
                    let address = self.value(&operands[0]);
                    let (index, _) = self.extent(address);
                    self.builder.value(Op::Offset { base, index, scale: 1 }, Type::Ptr)
                }
                None => self.give_up(Type::Ptr),
            },
            Kind::OnEntry => match self.on_entry.iter().find(|(inner, _)| *inner == operands[0]) {
                Some(&(_, value)) => value,
                None => self.give_up(type_of(term.ty)),
            },
            Kind::Valid => self.valid(operands),
            Kind::Separated => self.separated(&operands[..3], &operands[3..]),
            Kind::IsString => self.is_string(&operands[0]),
            Kind::StringLength => self.string_length(&operands[0]),
            Kind::Offset => {
                let pointer = self.value(&operands[0]);
                self.extent(pointer).0
            }
            _ => self.value(&operands[0]),
        }
    }

    fn storage(&self, place: &Term) -> Option<Storage> {
        match place.kind {
            Kind::Variable(index) => *self.variables.get(index)?,
            Kind::Result => self.result,
            _ => None,
        }
    }

    fn pointee_size(&self, pointer: &Term) -> u64 {
        if let Ty::Pointer(pointee) = pointer.ty { self.size_of(pointee) } else { 1 }
    }

    fn element(&mut self, pointer: &Term, index: &Term) -> Value {
        let (base, scale) = (self.value(pointer), self.pointee_size(pointer) as i64);
        if index.constant() == Some(0) {
            return base;
        }
        let index = self.integer_in(index, IntRange::of_type(64, true), Type::I64);
        self.builder.value(Op::Offset { base, index, scale }, Type::Ptr)
    }

    fn read(&mut self, term: &Term) -> Value {
        let place = &term.operands[0];
        let Ty::Place(source) = place.ty else { return self.give_up(type_of(term.ty)) };
        let Some(ty) = self.program.types[source].scalar() else { return self.give_up(type_of(term.ty)) };
        let written = if place.kind == Kind::Before { &place.operands[0] } else { place };
        let known = self.known.iter().find(|(other, _)| other == term).map(|&(_, value)| value);
        let raw = match (known, self.storage(place), &written.kind) {
            (Some(value), ..) | (_, Some(Storage::Value(value)), _) => value,
            (_, _, &Kind::Field { bit_offset, bit_width: Some(width), .. }) => {
                let address = self.value(place);
                self.load_bits(address, (bit_offset % 8) as u8, width)
            }
            _ => {
                let address = self.value(place);
                self.load(ty, address)
            }
        };
        self.widen(raw, source, term.ty)
    }

    /// A scalar as the program holds it, as a term of this type holds it.
    pub(super) fn widen(&mut self, raw: Value, source: TypeId, ty: Ty) -> Value {
        match ty {
            Ty::Real => self.float_as(raw, Type::F64),
            Ty::Int(_) if self.program.types[source] == SourceType::Bool => {
                let bit = self.builder.resize(raw, Type::BOOL, false);
                self.builder.resize(bit, Type::I64, false)
            }
            Ty::Int(range) => {
                if range.low == 0 && self.builder.type_of(raw) == Type::I128 {
                    let zero = self.builder.int(Type::I128, 0);
                    let fits = self.builder.compare(Order::Signed.ge(), raw, zero);
                    self.require(fits);
                }
                self.builder.resize(raw, type_of(ty), range.low < 0)
            }
            _ => raw,
        }
    }

    pub(super) fn load(&mut self, ty: Type, address: Value) -> Value {
        if self.guards_reads {
            let bytes = self.builder.int(Type::I64, self.program.target.size_of(ty).into());
            let ok = self.is_inside(address, bytes);
            self.require(ok);
        }
        // A proof reports each access that has a position, and this one cannot fail.
        let at = self.builder.at;
        if self.is_proof && self.guards_reads {
            self.builder.at = ir::Loc::UNKNOWN;
        }
        let value = self.builder.load(ty, address);
        self.builder.at = at;
        value
    }

    /// Loads a bit-field that starts `shift` bits into a byte, touching no byte that it does not reach into.
    pub fn load_bits(&mut self, address: Value, shift: u8, width: u8) -> Value {
        let ty = Type::Int(width.clamp(1, 128));
        let mut field = self.builder.int(ty, 0);
        for k in 0..(u32::from(shift) + u32::from(width)).div_ceil(8) {
            let place = self.builder.offset(address, k.into());
            let mut byte = self.load(Type::I8, place);
            let b = &mut self.builder;
            if k == 0 {
                let amount = b.int(Type::I8, shift.into());
                byte = b.binary(BinaryOp::LShr, byte, amount);
            }
            let (part, amount) = (b.resize(byte, ty, false), b.int(ty, (8 * k).saturating_sub(shift.into()).into()));
            let part = b.binary(BinaryOp::Shl, part, amount);
            field = b.binary(BinaryOp::Or, field, part);
        }
        field
    }

    /// An empty range is valid whatever the pointer.
    fn valid(&mut self, region: &[Term]) -> Value {
        let done = self.builder.add_block(&[Type::BOOL]);
        let is_empty = self.compare(Relation::Greater, &region[1], &region[2]);
        self.leave_if(is_empty, true, done);
        let pointer = self.value(&region[0]);
        let (offset, size) = self.extent(pointer);
        let [offset, size] = [offset, size].map(|value| self.name(value));
        let item = Term::int(self.pointee_size(&region[0]).into());
        let byte = |index| {
            Term::integer(Operator::Add, offset.clone(), Term::integer(Operator::Multiply, index, item.clone()))
        };
        let starts_inside = self.compare(Relation::AtLeast, &byte(region[1].clone()), &Term::int(0));
        self.leave_if(starts_inside, false, done);
        let ends_inside = self.compare(Relation::AtMost, &byte(region[2].clone().plus(1)), &size);
        self.bound.truncate(self.bound.len() - 2);
        self.builder.jump(done, &[ends_inside]);
        self.enter(done)
    }

    /// Binds a count of bytes, so that terms can be made of it.
    fn name(&mut self, value: Value) -> Term {
        let id = usize::MAX - self.bound.len();
        self.bound.push((id, value));
        Term::new(Kind::Bound(id), Vec::new(), Ty::Int(IntRange::of_type(62, true)))
    }

    fn separated(&mut self, left: &[Term], right: &[Term]) -> Value {
        let done = self.builder.add_block(&[Type::BOOL]);
        let ends = [left, right].map(|region| {
            let is_empty = self.compare(Relation::Greater, &region[1], &region[2]);
            self.leave_if(is_empty, true, done);
            (self.element(&region[0], &region[1]), self.element(&region[0], &region[2].clone().plus(1)))
        });
        let before = self.builder.compare(Order::Unsigned.le(), ends[0].1, ends[1].0);
        let after = self.builder.compare(Order::Unsigned.le(), ends[1].1, ends[0].0);
        let apart = self.builder.binary(BinaryOp::Or, before, after);
        self.builder.jump(done, &[apart]);
        self.enter(done)
    }

    fn is_string(&mut self, pointer: &Term) -> Value {
        let base = self.value(pointer);
        self.guarded(|this| {
            this.or_else(0, |this| {
                this.scan(base);
                this.builder.int(Type::BOOL, 1)
            })
        })
    }

    fn string_length(&mut self, pointer: &Term) -> Value {
        let base = self.value(pointer);
        self.scan(base)
    }

    /// The index of the first zero byte.
    fn scan(&mut self, base: Value) -> Value {
        let (head, done) = (self.builder.add_block(&[Type::I64]), self.builder.add_block(&[Type::I64]));
        let (zero, one) = (self.builder.int(Type::I64, 0), self.builder.int(Type::I64, 1));
        self.builder.jump(head, &[zero]);
        let index = self.enter(head);
        let address = self.builder.value(Op::Offset { base, index, scale: 1 }, Type::Ptr);
        let byte = self.load(Type::I8, address);
        let b = &mut self.builder;
        let (byte, next) = (b.convert(Conversion::ZeroExtend, byte, Type::I64), b.binary(BinaryOp::Add, index, one));
        let is_end = b.compare(Order::Unsigned.eq(), byte, zero);
        b.branch(is_end, Edge { block: done, arguments: vec![index] }, Edge { block: head, arguments: vec![next] });
        self.enter(done)
    }
}
