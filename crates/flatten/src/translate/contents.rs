//! Reads and writes the latest instance of an object, at offsets that are inside it.

use ir::{BinaryOp, Type, Value};

use super::linear::Linear;
use super::{Datum, Translator};
use crate::layout::{FEW, Piece, is_table};
use crate::object::{ObjectId, Shape, size_of};
use crate::place::{Overlap, Place};
use crate::points_to::Size;

impl Translator<'_> {
    /// Gives the parts under the shape.
    pub(super) fn read(&mut self, id: ObjectId, position: &Linear, ty: Type, shape: &Shape) -> Vec<Value> {
        if is_table(self.object(id)) {
            return self.initial(id, position, ty, shape);
        }
        let (place, size) = (position.place(), size_of(self.plan.program, ty));
        let index = self.index_in(place, position);
        if let Some(starts) = self.exact_starts(id, place, size) {
            let Some((&last, others)) = starts.split_last() else { return self.arbitrary(ty, shape).parts };
            let mut parts = self.read_pieces(id, last, ty, shape);
            for &start in others.iter().rev() {
                let (is_here, here) = (self.is_at(place, index, start, start), self.read_pieces(id, start, ty, shape));
                parts = self.select_parts(is_here, &here, &parts);
            }
            return parts;
        }
        let mut parts = self.read_field(id, position, ty, shape);
        for piece in &self.layout(id).pieces {
            let here = match place.overlap(size, Place::at(piece.start), piece.size) {
                Overlap::Never => continue,
                Overlap::Exactly => self.read_pieces(id, piece.start, ty, shape),
                Overlap::Partly => self.arbitrary(ty, shape).parts,
            };
            let is_here = self.is_at(place, index, piece.start + 1 - size, piece.start + piece.size - 1);
            parts = self.select_parts(is_here, &here, &parts);
        }
        parts
    }

    pub(super) fn write(&mut self, id: ObjectId, position: &Linear, datum: &Datum) {
        self.write_followed(id, position, datum);
        let (place, size) = (position.place(), size_of(self.plan.program, datum.ty));
        let (index, layout) = (self.index_in(place, position), self.layout(id));
        if let Some(starts) = self.exact_starts(id, place, size) {
            for start in starts {
                let is_here = self.is_at(place, index, start, start);
                layout.pieces_at(start, size).iter().for_each(|piece| self.write_piece(piece, start, datum, is_here));
            }
            return;
        }
        for piece in &layout.pieces {
            let overlap = place.overlap(size, Place::at(piece.start), piece.size);
            if overlap == Overlap::Never {
                continue;
            }
            let is_here = self.is_at(place, index, piece.start + 1 - size, piece.start + piece.size - 1);
            if overlap == Overlap::Exactly {
                self.write_piece(piece, piece.start, datum, is_here);
            } else {
                let unknown = self.arbitrary(piece.ty, &piece.shape);
                self.write_piece(piece, piece.start, &unknown, is_here);
            }
        }
        layout.fields.iter().for_each(|field| self.write_field(field, position, datum));
    }

    /// The offsets inside the object, if they are few and pieces hold all their bytes.
    fn exact_starts(&self, id: ObjectId, place: Place, size: i128) -> Option<Vec<i128>> {
        let last = match self.plan.analysis.sizes.get(&id) {
            Some(Size::Constant(bytes)) => bytes - size,
            _ => i64::MAX.into(),
        };
        place.few(0, last, FEW).filter(|starts| starts.iter().all(|&start| self.layout(id).covers(start, size)))
    }

    /// Whether the offset at this index is from `low` to `high`.
    fn is_at(&mut self, place: Place, index: Value, low: i128, high: i128) -> Value {
        match place.indices(low, high) {
            Some((first, last)) => self.between(index, first, last),
            None => self.truth(false),
        }
    }

    pub(super) fn piece(&mut self, piece: &Piece) -> Datum {
        let parts = self.get_all(&piece.cells);
        self.assemble(piece.ty, parts, &piece.shape)
    }

    /// The parts of a value of another type with the same bytes.
    pub(super) fn pun(&mut self, datum: &Datum, ty: Type, shape: &Shape) -> Vec<Value> {
        if datum.ty == ty {
            return self.conform(datum, shape);
        }
        let bits = self.bits(datum);
        let punned = self.reinterpret(bits, ty);
        self.conform(&punned, shape)
    }

    fn read_pieces(&mut self, id: ObjectId, start: i128, ty: Type, shape: &Shape) -> Vec<Value> {
        let size = size_of(self.plan.program, ty);
        let (pieces, whole) = (self.layout(id).pieces_at(start, size), Type::Int(8 * size as u8));
        if let [piece] = pieces
            && piece.size == size
        {
            let datum = self.piece(piece);
            return self.pun(&datum, ty, shape);
        }
        let mut bits = self.constant(whole, 0);
        for piece in pieces {
            let datum = self.piece(piece);
            let part = self.moved_bits(&datum, piece.start - start, whole);
            bits = self.builder.binary(BinaryOp::Or, bits, part);
        }
        self.pun(&self.scalar(bits), ty, shape)
    }

    /// Puts those bytes of a value at `start` that fall in the piece there, if the condition holds.
    fn write_piece(&mut self, piece: &Piece, start: i128, datum: &Datum, condition: Value) {
        let (old, size) = (self.piece(piece), size_of(self.plan.program, datum.ty));
        let new = if (start, size) == (piece.start, piece.size) {
            self.pun(datum, piece.ty, &piece.shape)
        } else {
            let whole = Type::Int(8 * piece.size as u8);
            let written = (start.max(piece.start)..(start + size).min(piece.start + piece.size))
                .fold(0u128, |mask, at| mask | 0xff << (8 * (at - piece.start)));
            let (part, kept) = (self.moved_bits(datum, start - piece.start, whole), self.bits(&old));
            let kept = self.with_constant(BinaryOp::And, kept, !written as i128);
            let bits = self.builder.binary(BinaryOp::Or, kept, part);
            self.pun(&self.scalar(bits), piece.ty, &piece.shape)
        };

        let parts = self.select_parts(condition, &new, &old.parts);
        self.set_all(&piece.cells, &parts);
    }

    /// An integer whose bytes from `bytes` on are the value's, and are otherwise zero.
    fn moved_bits(&mut self, datum: &Datum, bytes: i128, ty: Type) -> Value {
        let bits = self.bits(datum);
        let bits = self.with_constant(BinaryOp::LShr, bits, 8 * (-bytes).max(0));
        let bits = self.builder.resize(bits, ty, false);
        self.with_constant(BinaryOp::Shl, bits, 8 * bytes.max(0))
    }
}
