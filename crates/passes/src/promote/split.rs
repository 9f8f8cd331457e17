//! Cuts slots into pieces that are each loaded and stored whole, as one type.
//!
//! Accesses that overlap share a piece, and reach their part of it by shifts and masks.

use ir::{
    BinaryOp, Block, Builder, Conversion, Function, Inst, MemoryOp, Op, Program, SecondaryMap, Signature, Slot,
    SlotData, Target, Type, Value,
};

use super::names::part_of;
use super::survey::Survey;
use crate::facts::Fact;
use crate::lifetime::unset;

/// No value is wider.
const WIDEST_PIECE: u64 = 16;
const MOST_PIECES: usize = 64;
/// How many copies away a field's type is still known.
const TYPE_HOPS: usize = 4;

#[derive(Clone, Copy)]
struct Piece {
    start: u64,
    end: u64,
    ty: Type,
    slot: Slot,
}

/// Says whether any slot was split.
pub(super) fn split_slots(program: &Program, function: &mut Function, survey: &Survey) -> bool {
    let is_candidate = |slot: Slot| {
        let usage = &survey.slots[slot];
        let is_used = usage.filled || !usage.copied.is_empty() || !usage.accesses.is_empty();
        is_used && !usage.pinned && usage.scalar().is_none()
    };
    let candidates: Vec<Slot> = function.slots.keys().filter(|&slot| is_candidate(slot)).collect();
    let shapes = shapes(program.target, survey);
    let mut pieces: SecondaryMap<Slot, Option<Vec<Piece>>> = SecondaryMap::new();
    for slot in candidates {
        let Some(mut parts) = partition(program.target, slot, &shapes[slot], &survey.slots[slot].copied) else {
            continue;
        };
        for piece in &mut parts {
            let whole = function.slots[slot].variable.as_ref();
            let variable =
                whole.and_then(|whole| part_of(&program.types, program.target, whole, piece.start, piece.ty));
            piece.slot = function.slots.push(SlotData { size: piece.end - piece.start, variable });
        }
        pieces[slot] = Some(parts);
    }
    if pieces.is_empty() {
        return false;
    }
    let builder = Builder::resume(std::mem::replace(function, Function::new("", Signature::default())), Block::ENTRY);
    let mut splitter = Splitter { builder, target: program.target, survey, pieces: &pieces };
    for block in splitter.builder.function.blocks.keys() {
        splitter.builder.block = block;
        for inst in std::mem::take(&mut splitter.builder.function.blocks[block].insts) {
            if splitter.rewrite(&inst).is_none() {
                splitter.builder.function.blocks[block].insts.push(inst);
            }
        }
    }
    *function = splitter.builder.finish();
    true
}

/// Each slot's own accesses, and for bytes that it only copies, those of the slots that it is copied to or from.
fn shapes(target: Target, survey: &Survey) -> SecondaryMap<Slot, Vec<(u64, Type)>> {
    let mut shapes: SecondaryMap<Slot, Vec<(u64, Type)>> = SecondaryMap::new();
    let ends = || survey.transfers.iter().flat_map(|transfer| transfer.ends).map(|(slot, _)| slot);
    for slot in survey.slots.keys().filter(|&slot| survey.slots[slot].scalar().is_none()).chain(ends()) {
        shapes[slot].clone_from(&survey.slots[slot].accesses);
    }
    for transfer in (0..TYPE_HOPS).flat_map(|_| &survey.transfers) {
        let [a, b] = transfer.ends;
        for ((to, to_start), (from, from_start)) in [(a, b), (b, a)] {
            for (offset, ty) in shapes[from].clone() {
                let size = target.size_of(ty);
                if offset < from_start || offset + size > from_start + transfer.size {
                    continue;
                }
                let start = offset - from_start + to_start;
                if shapes[to].iter().all(|&(at, other)| at + target.size_of(other) <= start || start + size <= at) {
                    shapes[to].push((start, ty));
                }
            }
        }
    }
    shapes
}

/// Pieces in order that cover all that is accessed or copied. Each access lies within one.
fn partition(target: Target, slot: Slot, accesses: &[(u64, Type)], copied: &[(u64, u64)]) -> Option<Vec<Piece>> {
    let mut accesses = accesses.to_vec();
    // Of a float and an integer that lie on the same bytes, the float is more likely to be the variable's own type.
    accesses.sort_by_key(|&(start, ty)| (start, std::cmp::Reverse(target.size_of(ty)), ty.is_int()));
    let mut pieces: Vec<Piece> = Vec::new();
    for (start, ty) in accesses {
        let end = start + target.size_of(ty);
        match pieces.last_mut() {
            Some(last) if end <= last.end => {}
            Some(last) if start < last.end => {
                let size = Some(end - last.start).filter(|&size| size <= WIDEST_PIECE)?;
                (last.end, last.ty) = (end, integer(size));
            }
            _ => pieces.push(Piece { start, end, ty: if ty.is_int() { integer(end - start) } else { ty }, slot }),
        }
    }
    for &(mut start, end) in copied {
        while start < end {
            let index = pieces.partition_point(|piece| piece.end <= start);
            let gap_end = pieces.get(index).map_or(end, |next| next.start.min(end));
            if start < gap_end {
                let size = chunk(start, gap_end - start);
                pieces.insert(index, Piece { start, end: start + size, ty: integer(size), slot });
            }
            start = pieces[index].end;
        }
    }
    (pieces.len() <= MOST_PIECES).then_some(pieces)
}

/// The largest machine integer, in bytes, that is aligned at `start` and fits.
fn chunk(start: u64, room: u64) -> u64 {
    1 << start.trailing_zeros().min(room.ilog2()).min(3)
}

fn integer(bytes: u64) -> Type {
    Type::Int(bytes as u8 * 8)
}

struct Splitter<'a> {
    builder: Builder,
    target: Target,
    survey: &'a Survey,
    pieces: &'a SecondaryMap<Slot, Option<Vec<Piece>>>,
}

impl<'a> Splitter<'a> {
    fn pieces_at(&self, address: Value) -> Option<(&'a [Piece], u64)> {
        let (slot, offset) = self.survey.slot_at(address)?;
        Some((self.pieces[slot].as_ref()?, offset))
    }

    /// The piece that holds the byte `skip` bytes after `address`, and how far into the piece that is.
    fn piece_at(&self, address: Value, skip: u64) -> Option<(Piece, u64)> {
        let (pieces, offset) = self.pieces_at(address)?;
        let piece = pieces[pieces.partition_point(|piece| piece.end <= offset + skip)];
        Some((piece, offset + skip - piece.start))
    }

    /// `None` if the instruction is to stay as it is.
    fn rewrite(&mut self, inst: &Inst) -> Option<()> {
        (self.builder.at, self.builder.synthetic) = (inst.at, inst.synthetic);
        match inst.op {
            Op::Load { address } => {
                self.pieces_at(address)?;
                self.read(address, 0, self.builder.type_of(inst.results[0]));
                // The last instruction of a read gives its value.
                self.builder.function.blocks[self.builder.block].insts.last_mut()?.results[0] = inst.results[0];
            }
            Op::Store { address, value } => {
                self.pieces_at(address)?;
                self.write(address, 0, value);
            }
            Op::Memory(MemoryOp::Fill, ref arguments) => {
                self.fill(arguments[0], arguments[1], self.survey.size(arguments[2])?)?;
            }
            Op::Memory(MemoryOp::Copy | MemoryOp::Move, ref arguments) => {
                self.pieces_at(arguments[0]).or(self.pieces_at(arguments[1]))?;
                self.copy(arguments[0], arguments[1], self.survey.size(arguments[2])?);
            }
            _ => return None,
        }
        Some(())
    }

    /// Touches every byte on both sides, so a copy that would fault still does. Reads all before it writes any.
    fn copy(&mut self, to: Value, from: Value, size: u64) {
        let mut parts = Vec::new();
        let mut done = 0;
        while done < size {
            let ends = || [from, to].into_iter().filter_map(|address| self.piece_at(address, done));
            let length = ends().map(|(piece, into)| piece.end - piece.start - into).fold(size - done, u64::min);
            let whole = ends().find(|(piece, _)| piece.end - piece.start == length);
            let ty = whole.map_or(integer(length), |(piece, _)| piece.ty);
            parts.push((done, self.read(from, done, ty)));
            done += length;
        }
        parts.into_iter().for_each(|(skip, value)| self.write(to, skip, value));
    }

    fn fill(&mut self, to: Value, byte: Value, size: u64) -> Option<()> {
        let (pieces, start) = self.pieces_at(to)?;
        for piece in pieces {
            let (first, end) = (piece.start.max(start), piece.end.min(start + size));
            if first < end && self.survey.facts.0[byte] == Fact::Unset {
                let ty = if end - first == piece.end - piece.start { piece.ty } else { integer(end - first) };
                let value = unset(&mut self.builder, ty);
                self.write(to, first - start, value);
            } else if first < end {
                let ty = integer(end - first);
                let (byte, ones) =
                    (self.builder.resize(byte, ty, false), self.builder.int(ty, (u128::MAX / 255) as i128));
                let value = self.builder.binary(BinaryOp::Mul, byte, ones);
                self.write(to, first - start, value);
            }
        }
        Some(())
    }

    fn read(&mut self, address: Value, skip: u64, ty: Type) -> Value {
        let Some((piece, into)) = self.piece_at(address, skip) else {
            let address = self.builder.offset(address, skip as i64);
            return self.builder.load(ty, address);
        };
        let address = self.builder.value(Op::SlotAddress(piece.slot), Type::Ptr);
        let whole = self.builder.load(piece.ty, address);
        if ty == piece.ty {
            return whole;
        }
        let bits = self.bits_of(whole);
        let shifted = self.shift(BinaryOp::LShr, bits, into);
        self.reinterpret(shifted, ty)
    }

    fn write(&mut self, address: Value, skip: u64, mut value: Value) {
        let Some((piece, into)) = self.piece_at(address, skip) else {
            let address = self.builder.offset(address, skip as i64);
            return self.builder.store(address, value);
        };
        let address = self.builder.value(Op::SlotAddress(piece.slot), Type::Ptr);
        let ty = self.builder.type_of(value);
        if ty != piece.ty {
            let (wide, size) = (integer(piece.end - piece.start), self.target.size_of(ty));
            let bits = self.bits_of(value);
            let mut bits = self.builder.resize(bits, wide, false);
            if size < piece.end - piece.start {
                let new = self.shift(BinaryOp::Shl, bits, into);
                let old = self.builder.load(piece.ty, address);
                let old = self.bits_of(old);
                let others = self.builder.int(wide, !(integer(size).mask() << (8 * into)) as i128);
                let kept = self.builder.binary(BinaryOp::And, old, others);
                bits = self.builder.binary(BinaryOp::Or, kept, new);
            }
            value = self.reinterpret(bits, piece.ty);
        }
        self.builder.store(address, value);
    }

    fn shift(&mut self, op: BinaryOp, bits: Value, bytes: u64) -> Value {
        if bytes == 0 {
            return bits;
        }
        let amount = self.builder.int(self.builder.type_of(bits), (8 * bytes).into());
        self.builder.binary(op, bits, amount)
    }

    fn bits_of(&mut self, value: Value) -> Value {
        let ty = self.builder.type_of(value);
        let conversion = match ty {
            Type::Int(_) => return value,
            Type::Ptr => Conversion::PointerToInt,
            Type::F32 | Type::F64 => Conversion::Bitcast,
        };
        self.builder.convert(conversion, value, integer(self.target.size_of(ty)))
    }

    /// The low bits of an integer, as the type.
    fn reinterpret(&mut self, bits: Value, ty: Type) -> Value {
        let conversion = match ty {
            Type::Int(_) => return self.builder.resize(bits, ty, false),
            Type::Ptr => Conversion::IntToPointer,
            Type::F32 | Type::F64 => Conversion::Bitcast,
        };
        let low = self.builder.resize(bits, integer(self.target.size_of(ty)), false);
        self.builder.convert(conversion, low, ty)
    }
}
