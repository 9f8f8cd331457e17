//! How objects begin and end.

use ir::{BinaryOp, FaultKind, Function, MemoryOp, Op, Order, Type, Value};

use super::bulk::{Range, Source};
use super::linear::Linear;
use super::{Datum, Translator};
use crate::definitions::ABSURD_SIZE;
use crate::layout::part_types;
use crate::object::{NULL, ObjectId, Origin, STRAY, WILD};
use crate::sites::Hazard;

const INVALID_FREE: Hazard = (FaultKind::Memory, "free of memory that is not allocated");

impl Translator<'_> {
    pub(super) fn start_call(&mut self) {
        self.builder.synthetic = true;
        if self.id == self.plan.universal.entry {
            self.foretell();
            self.plan.program.globals.keys().for_each(|global| self.renew(crate::object::global_id(global)));
        }
        for slot in self.source.slots.keys() {
            let id = self.plan.analysis.id(Origin::Slot(self.id, slot));
            self.renew(id);
            let serial = self.begin(id, &0.into());
            self.serials.extend(serial.map(|serial| (slot, serial)));
        }
    }

    /// Gives an object the contents that it starts with.
    pub(super) fn renew(&mut self, id: ObjectId) {
        self.facts(id).iter().for_each(|fact| self.set_to(fact.is_stated, 0));
        for piece in self.layout(id).all_pieces() {
            let start = self.start_of_piece(piece);
            let parts = self.initial(id, &start, piece.ty, &piece.shape);
            self.set_all(&piece.cells, &parts);
            self.set_all(piece.original.as_slice(), &parts);
        }
        self.layout(id).fields.iter().for_each(|field| self.reset_field(field, false));
    }

    /// Makes a new instance the latest, and gives its serial number, if it has one.
    fn begin(&mut self, id: ObjectId, size: &Linear) -> Option<Value> {
        let layout = self.layout(id);
        if let Some(cell) = layout.count {
            let count = self.index_in(self.plan.analysis.sizes[&id].place(), size);
            self.set(cell, count);
        }
        layout.is_live.into_iter().for_each(|cell| self.set_to(cell, 1));
        if let Some(cell) = layout.rank {
            let rank = self.get(self.local_count);
            let next = self.with_constant(BinaryOp::Add, rank, 1);
            self.set_all(&[cell, self.local_count], &[rank, next]);
        }
        layout.serial.map(|cell| {
            let serial = self.any(Type::I64);
            self.set(cell, serial);
            serial
        })
    }

    pub(super) fn create(&mut self, id: ObjectId, size: &Linear) -> Datum {
        self.renew(id);
        let serial = self.begin(id, size);
        self.start_of(id, serial)
    }

    pub(super) fn manage(&mut self, op: MemoryOp, operands: &[Value], results: &[Value]) {
        let parts = match op {
            MemoryOp::Fill => return self.fill(operands[0], operands[1], operands[2]),
            MemoryOp::Move | MemoryOp::Copy => return self.copy(op, operands[0], operands[1], operands[2]),
            MemoryOp::ReleaseLocals => return self.release_locals(self.number(operands[0])),
            MemoryOp::Free => {
                let pointer = self.datum(operands[0]);
                self.check_free(&pointer);
                return self.end(&pointer);
            }
            MemoryOp::MarkLocals => vec![self.get(self.local_count)],
            MemoryOp::AllocateLocal | MemoryOp::AllocateArgument => {
                let is_local = op == MemoryOp::AllocateLocal;
                let origin = if is_local { Origin::Local } else { Origin::Heap };
                let size = self.length(operands[0]);
                let is_granted = self.is_below(&size, if is_local { ABSURD_SIZE } else { 1 << 63 });
                self.assume(is_granted);
                let pointer = self.create(self.plan.analysis.id(origin(self.id, results[0])), &size);
                self.conform(&pointer, self.shape(results[0]))
            }
            MemoryOp::Allocate | MemoryOp::Reallocate => self.allocate(operands, results[0]),
        };
        self.define_all(results, parts);
    }

    fn is_below(&mut self, size: &Linear, limit: i128) -> Value {
        match size.terms[..] {
            [(count, unit)] => self.between(count, 0, (limit - 1) / unit),
            _ => self.truth((0..limit).contains(&size.constant)),
        }
    }

    /// As in the executors, only an absurd request fails.
    fn allocate(&mut self, operands: &[Value], result: Value) -> Vec<Value> {
        self.shared.allocates = true;
        let old = (operands.len() == 2).then(|| self.datum(operands[0]));
        old.iter().for_each(|old| self.check_free(old));
        let (id, size) =
            (self.plan.analysis.id(Origin::Heap(self.id, result)), self.length(operands[operands.len() - 1]));
        let is_granted = self.is_below(&size, ABSURD_SIZE.min(1 << (8 * self.plan.program.target.pointer_bytes - 1)));
        self.choose(is_granted, &part_types(Type::Ptr), |this, is_granted| {
            let pointer = match &old {
                _ if !is_granted => this.start_of(NULL, None),
                None => this.create(id, &size),
                Some(old) => {
                    this.inherit(id, &size, old);
                    this.end(old);
                    let serial = this.begin(id, &size);
                    this.start_of(id, serial)
                }
            };
            this.conform(&pointer, this.shape(result))
        })
    }

    /// Gives an object the first contents of another.
    fn inherit(&mut self, id: ObjectId, size: &Linear, old: &Datum) {
        let start = |this: &mut Self, length: &Linear, source: Source| {
            this.write_range(&Range { id, start: 0.into(), length: length.clone(), is_fresh: true }, &source);
            Vec::new()
        };
        self.dispatch(old.object(), &old.shape.targets, &[], |this, from| {
            if !matches!(this.object(from).origin, Origin::Heap(..)) && from != WILD {
                this.renew(id);
                return Vec::new();
            }
            let is_followed = if from == WILD { this.truth(false) } else { this.is_latest(old, from) };
            this.choose(is_followed, &[], |this, is_followed| {
                if !is_followed {
                    return start(this, size, Source::Unknown);
                }
                let old_size = this.size(from, true);
                let grows = this.at_most(&old_size, size);
                this.choose(grows, &[], |this, grows| {
                    start(this, if grows { &old_size } else { size }, Source::Object(from, 0.into()))
                })
            })
        });
    }

    fn check_free(&mut self, pointer: &Datum) {
        let ok = self.dispatch(pointer.object(), &pointer.shape.targets, &[Type::BOOL], |this, id| match id {
            NULL | STRAY => vec![this.is_null(pointer)],
            WILD => vec![this.any(Type::BOOL)],
            _ if !matches!(this.object(id).origin, Origin::Heap(..)) => vec![this.truth(false)],
            _ => {
                let position = this.position(pointer);
                let (not_before, not_after) = (this.at_most(&0.into(), &position), this.at_most(&position, &0.into()));
                let (is_start, is_latest) = (this.and(not_before, not_after), this.is_latest(pointer, id));
                let [latest, earlier] = [true, false].map(|is_latest| this.is_live(id, is_latest));
                let is_live = this.select(is_latest, latest, earlier);
                vec![this.and(is_start, is_live)]
            }
        });
        self.check(ok[0], INVALID_FREE);
    }

    fn end(&mut self, pointer: &Datum) {
        self.dispatch(pointer.object(), &pointer.shape.targets, &[], |this, id| {
            if id != WILD {
                let is_latest = this.is_latest(pointer, id);
                this.end_if(id, is_latest);
                return Vec::new();
            }
            for (id, object) in this.plan.analysis.objects.iter().enumerate() {
                if object.is_exposed && matches!(object.origin, Origin::Heap(..)) {
                    let is_this = this.any(Type::BOOL);
                    this.end_if(id, is_this);
                }
            }
            Vec::new()
        });
    }

    fn end_if(&mut self, id: ObjectId, condition: Value) {
        let Some(cell) = self.layout(id).is_live else { return };
        let (was_live, stays) = (self.get(cell), self.not(condition));
        let is_live = self.and(was_live, stays);
        self.set(cell, is_live);
    }

    fn release_locals(&mut self, mark: Value) {
        let (analysis, caller) = (&self.plan.analysis, self.id);
        let is_recursive = analysis.is_recursive(caller);
        for (id, object) in analysis.objects.iter().enumerate() {
            let (Origin::Local(function, _), Some(rank)) = (object.origin, self.layout(id).rank) else { continue };
            if function != caller {
                continue;
            }
            let rank = self.get(rank);
            let mut ends = self.compare(Order::Signed.ge(), rank, mark);
            if is_recursive {
                // The latest instance may belong to an outer call.
                let is_own = self.any(Type::BOOL);
                ends = self.and(ends, is_own);
            }
            self.end_if(id, ends);
        }
        self.set(self.local_count, mark);
    }

    /// From here on the object holds anything.
    pub(super) fn spoil(&mut self, id: ObjectId) {
        if !self.object(id).is_writable(self.plan.program) {
            return;
        }
        for piece in self.layout(id).all_pieces() {
            let unknown = self.arbitrary(piece.ty, &piece.shape);
            self.set_all(&piece.cells, &unknown.parts);
        }
        self.layout(id).fields.iter().for_each(|field| self.reset_field(field, true));
    }

    pub(super) fn spoil_exposed(mut self) -> Function {
        self.builder.function.name = "a write through an unknown pointer".into();
        for (id, object) in self.plan.analysis.objects.iter().enumerate() {
            if object.is_exposed && object.is_scribbled {
                self.spoil(id);
            }
        }
        self.builder.exit(ir::Exit::Return(Vec::new()));
        self.builder.finish()
    }

    pub(super) fn havoc(&mut self, pointer: Value) {
        let (objects, is_wild) = self.plan.analysis.reachable(self.shape(pointer));
        objects.into_iter().for_each(|id| self.spoil(id));
        if is_wild {
            self.builder.effect(Op::Call { callee: self.plan.spoil_exposed, arguments: Vec::new() });
        }
    }
}
