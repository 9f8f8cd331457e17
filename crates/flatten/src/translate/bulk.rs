//! Copies and fills of whole ranges.

use ir::{BinaryOp, Edge, FaultKind, MemoryOp, Op, Order, Type, Value};

use super::access::Access;
use super::linear::Linear;
use super::{Datum, Translator};
use crate::layout::{Field, Piece, part_types};
use crate::object::{ObjectId, Shape, size_of};
use crate::place::Place;
use crate::sites::Hazard;

const OVERLAP: Hazard = (FaultKind::Memory, "the source and the destination of a copy overlap");

/// A range with no more elements than this is written element by element.
const FEW_ELEMENTS: i128 = 4;

/// Where the bytes of a range come from.
#[derive(Clone)]
pub enum Source {
    Unknown,
    Unset,
    Byte(Value),
    Object(ObjectId, Linear),
}

/// Bytes of the latest instance of an object.
pub struct Range {
    pub id: ObjectId,
    pub start: Linear,
    pub length: Linear,
    /// The instance starts anew, once the source has been read.
    pub is_fresh: bool,
}

/// What becomes of a field.
enum Change {
    Spoil,
    Elements(Vec<(Linear, Datum)>),
    Summary { bags: Vec<Value>, filled: Value },
}

impl Translator<'_> {
    pub(super) fn fill(&mut self, to: Value, byte: Value, size: Value) {
        let (to, length) = (self.datum(to), self.length(size));
        let is_unset = matches!(self.definitions.op(byte), Some(&Op::Input(index)) if self.definitions.constant(index) == Some(passes::UNSET));
        let source = if is_unset { Source::Unset } else { Source::Byte(self.number(byte)) };
        self.unless_empty(&length, |this| this.write_through(&to, &length, &source, |_| {}));
    }

    pub(super) fn copy(&mut self, op: MemoryOp, to: Value, from: Value, size: Value) {
        let (to, from, length) = (self.datum(to), self.datum(from), self.length(size));
        self.unless_empty(&length, |this| {
            this.access(&from, &length, Access::Read, &[], |this, object| {
                let source = object.map_or(Source::Unknown, |id| Source::Object(id, this.position(&from)));
                this.write_through(&to, &length, &source, |this| {
                    if op == MemoryOp::Copy {
                        this.check_apart(&to, &from, &length);
                    }
                });
                Vec::new()
            });
        });
    }

    /// An empty range is not checked, and changes nothing.
    fn unless_empty(&mut self, length: &Linear, then: impl FnMut(&mut Self)) {
        let is_some = match length.terms[..] {
            [(count, _)] => self.compare_to(Order::Signed.ne(), count, 0),
            _ => self.truth(length.constant != 0),
        };
        self.when(is_some, then);
    }

    fn write_through(&mut self, to: &Datum, length: &Linear, source: &Source, mut check: impl FnMut(&mut Self)) {
        self.access(to, length, Access::Write, &[], |this, object| {
            check(this);
            if let Some(id) = object {
                this.write_range(
                    &Range { id, start: this.position(to), length: length.clone(), is_fresh: false },
                    source,
                );
            }
            Vec::new()
        });
    }

    fn check_apart(&mut self, to: &Datum, from: &Datum, length: &Linear) {
        let [to_wild, from_wild] = [to, from].map(|pointer| self.leads_to(pointer, crate::object::WILD));
        let (is_wild, is_same) = (self.or(to_wild, from_wild), self.share_object(to, from));
        self.choose(is_wild, &[], |this, is_wild| {
            if is_wild {
                this.doubt(OVERLAP);
                return Vec::new();
            }
            let (a, b) = (this.position(to), this.position(from));
            let (before, after) = (this.at_most(&a.add(1, length), &b), this.at_most(&b.add(1, length), &a));
            let (not_before, not_after, differs) = (this.at_most(&b, &a), this.at_most(&a, &b), this.not(is_same));
            let coincide = this.and(not_before, not_after);
            let ok = [before, after, coincide].into_iter().fold(differs, |ok, other| this.or(ok, other));
            this.check(ok, OVERLAP);
            Vec::new()
        });
    }

    /// Reads all that it needs before it writes anything, since the source may be the same object.
    pub(super) fn write_range(&mut self, range: &Range, source: &Source) {
        let layout = self.layout(range.id);
        let pieces: Vec<_> = layout.all_pieces().map(|piece| self.new_piece(piece, range, source)).collect();
        let fields: Vec<_> = layout.fields.iter().map(|field| self.new_field(field, range, source)).collect();
        if range.is_fresh {
            self.renew(range.id);
        }
        for (piece, parts) in layout.all_pieces().zip(pieces) {
            self.set_all(&piece.cells, &parts);
        }
        for (field, change) in layout.fields.iter().zip(fields) {
            match change {
                Change::Spoil => self.reset_field(field, true),
                Change::Elements(elements) => {
                    elements.iter().for_each(|(at, datum)| self.write_field(field, at, datum))
                }
                Change::Summary { bags, filled } => {
                    self.set_all(&field.bags, &bags);
                    self.set(field.filled, filled);
                    self.renew_version(field);
                }
            }
        }
    }

    /// Gives no parts if the piece stays as it is.
    fn new_piece(&mut self, piece: &Piece, range: &Range, source: &Source) -> Vec<Value> {
        let start = self.start_of_piece(piece);
        let end = start.plus(piece.size);
        let range_end = range.start.add(1, &range.length);
        let (before, after) = (self.at_most(&end, &range.start), self.at_most(&range_end, &start));
        let is_apart = self.or(before, after);
        if self.constants.get(&is_apart) == Some(&1) {
            return Vec::new();
        }
        let mut is_covered = self.covers(range, &start, piece.size);
        let twin = match source {
            Source::Object(id, from) => self.followed_twin(piece, *id, &from.add(-1, &range.start)),
            _ => None,
        };
        if twin.is_some() && !range.is_fresh {
            // What an element beyond the object holds does not matter.
            let size = self.size(range.id, true);
            let (starts_inside, reaches_end) = (self.at_most(&range.start, &start), self.at_most(&size, &range_end));
            let is_as_good = self.and(starts_inside, reaches_end);
            is_covered = self.or(is_as_good, is_covered);
        }
        let may_be_cut = [&range.start, &range_end].iter().any(|bound| bound.place().cuts(start.place(), piece.size));
        self.choose(is_covered, &part_types(piece.ty), |this, is_covered| {
            if is_covered {
                return twin
                    .clone()
                    .unwrap_or_else(|| this.fetch(source, &start.add(-1, &range.start), piece.ty, &piece.shape));
            }
            let old = if range.is_fresh { this.unset(piece.ty, &piece.shape) } else { this.piece(piece).parts };
            if !may_be_cut {
                return old;
            }
            let unknown = this.arbitrary(piece.ty, &piece.shape);
            this.select_parts(is_apart, &old, &unknown.parts)
        })
    }

    fn covers(&mut self, range: &Range, start: &Linear, size: i128) -> Value {
        let starts_inside = self.at_most(&range.start, start);
        let ends_inside = self.at_most(&start.plus(size), &range.start.add(1, &range.length));
        self.and(starts_inside, ends_inside)
    }

    fn new_field(&mut self, field: &Field, range: &Range, source: &Source) -> Change {
        let end = range.start.add(1, &range.length);
        let may_be_cut = [&range.start, &end].iter().any(|bound| bound.place().cuts(field.place, field.size));
        if may_be_cut || matches!(source, Source::Unknown) || matches!(source, Source::Unset) && field.ty != Type::Ptr {
            return Change::Spoil;
        }
        if let Some(length) = range.length.known()
            && range.start.place().stride % field.place.stride == 0
            && let Some(starts) = field.place.minus(range.start.place()).few(0, length - field.size, FEW_ELEMENTS)
        {
            let element = |within: i128| {
                let parts = self.fetch(source, &within.into(), field.ty, &field.shape);
                (range.start.plus(within), Datum { ty: field.ty, parts, shape: field.shape.clone() })
            };
            return Change::Elements(starts.into_iter().map(element).collect());
        }
        let (mut bags, mut filled) = (self.empty_bags(field), self.long(field.first));
        let (first, beyond) = (self.at_index(field.place, filled), self.size(range.id, true));
        let (from_first, to_last) = (self.at_most(&range.start, &first), self.at_most(&beyond, &end));
        // The index of the first element that does not end within the range.
        let past = end.plus(field.place.stride - field.size);
        let past = self.index_in(field.place, &past);
        let mut is_whole = self.truth(false);
        if !range.is_fresh {
            is_whole = self.and(from_first, to_last);
            let old = self.get_all(&field.bags);
            (bags, filled) = (self.select_parts(is_whole, &bags, &old), self.get(field.filled));
        }
        let next = self.at_index(field.place, filled);
        let (adjoins, reaches_further) =
            (self.at_most(&range.start, &next), self.compare(Order::Signed.gt(), past, filled));
        let extends = self.and(adjoins, reaches_further);
        let moves = self.or(is_whole, extends);
        Change::Summary { bags: self.gather(field, range, source, &bags), filled: self.select(moves, past, filled) }
    }

    /// Adds what the range brings to the bags.
    fn gather(&mut self, field: &Field, range: &Range, source: &Source, bags: &[Value]) -> Vec<Value> {
        if !matches!(source, Source::Object(..)) {
            let parts = self.fetch(source, &0.into(), field.ty, &field.shape);
            return self.insert(bags, &parts);
        }
        let head = self.builder.add_block(&vec![Type::Ptr; bags.len()]);
        let [body, after] = [(); 2].map(|()| self.builder.add_block(&[]));
        self.builder.jump(head, bags);
        self.builder.block = head;
        let (bags, goes_on) = (self.builder.parameters(head).to_vec(), self.any(Type::BOOL));
        self.builder.branch(goes_on, body, after);
        self.builder.block = body;
        let index = self.any_count(field.place.stride);
        let position = self.at_index(field.place, index);
        let is_covered = self.covers(range, &position, field.size);
        self.assume(is_covered);
        let parts = self.fetch(source, &position.add(-1, &range.start), field.ty, &field.shape);
        let arguments = self.insert(&bags, &parts);
        self.builder.exit(ir::Exit::Jump(Edge { block: head, arguments }));
        self.builder.block = after;
        bags
    }

    /// What the source has so many bytes into the range.
    fn fetch(&mut self, source: &Source, within: &Linear, ty: Type, shape: &Shape) -> Vec<Value> {
        match source {
            Source::Unknown => self.arbitrary(ty, shape).parts,
            Source::Unset => self.unset(ty, shape),
            Source::Byte(byte) if ty == Type::Ptr && self.constants.get(byte) == Some(&0) => {
                let null = self.start_of(crate::object::NULL, None);
                self.conform(&null, shape)
            }
            &Source::Byte(byte) => {
                let bits = self.builder.resize(byte, Type::Int(8 * size_of(self.plan.program, ty) as u8), false);
                let bits = self.with_constant(BinaryOp::Mul, bits, (u128::MAX / 255) as i128);
                self.pun(&self.scalar(bits), ty, shape)
            }
            Source::Object(id, start) => self.read(*id, &start.add(1, within), ty, shape),
        }
    }

    /// A size in bytes, whose count is negative or vast if the size is absurd.
    pub(super) fn length(&mut self, size: Value) -> Linear {
        match self.plan.analysis.size_of_value(self.id, size) {
            crate::points_to::Size::Constant(bytes) => bytes.into(),
            crate::points_to::Size::MultipleOf(unit) => {
                let count = self.count(size, unit.max(1));
                self.scaled(count, unit.max(1))
            }
        }
    }

    pub(super) fn count(&mut self, size: Value, unit: i128) -> Value {
        if let Some(extent) = self.extents.get(&size).filter(|_| self.definitions.extent(size, 1).is_some()) {
            return self.index_in(Place::new(unit, 0), &extent.clone());
        }
        if let Some((condition, truth, plain)) = self.definitions.capped(size) {
            let (count, absurd) = (self.count(plain, unit), self.long(-1));
            let [if_true, if_false] = if truth { [count, absurd] } else { [absurd, count] };
            return self.select(self.number(condition), if_true, if_false);
        }
        let Some((items, item)) = self.definitions.product(size) else { return self.number(size) };
        if self.definitions.is_exact(size, items) {
            return self.number(items);
        }
        let (ty, items) = (self.source.values[items], self.number(items));
        let fits = self.compare_to(Order::Unsigned.le(), items, (ty.mask() / item as u128) as i128);
        let items = self.builder.resize(items, Type::I64, false);
        let count = self.wrapped(&self.scaled(items, item / unit));
        let rest = self.with_constant(BinaryOp::UDiv, self.number(size), unit);
        self.select(fits, count, rest)
    }
}
