//! The bytes of one object. What is written at known offsets is kept as it is, and all else is an array.

use std::collections::BTreeMap;
use std::rc::Rc;

use ir::{Address, BinaryOp, Global, Type};
use solve::{Array, ArrayNode, Node, Term};

use crate::build::Build;
use crate::machine::Machine;
use crate::memory::address_of;

/// A global with more items than this is read as unknown, unless the offset is known.
const LARGEST_TABLE: u64 = 1 << 14;
/// How many writes at unknown offsets, and meetings of segments, a read looks back through.
const DEEPEST: u32 = 200;

#[derive(Clone, Debug)]
pub(crate) struct Contents {
    /// By offset, the latest writes. They do not overlap.
    pub pieces: BTreeMap<i64, Piece>,
    below: Layer,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    pub size: u64,
    pub value: Term,
}

#[derive(Clone, Debug)]
pub(crate) enum Layer {
    Zero,
    Initial(Global),
    /// Any bytes, until they are tied to those that another segment leaves.
    Unknown(u32),
    /// A write at an unknown offset, on top of so many others.
    Write(Rc<Contents>, Term, Piece, u32),
}

/// How a value lies in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Item {
    pub ty: Type,
    pub size: u64,
}

/// What was read from unknown bytes, and must hold of them once they are known.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reading {
    unknown: u32,
    offset: Term,
    item: Item,
    value: Term,
}

impl Item {
    pub fn bytes(size: u64) -> Item {
        Item { ty: Type::Int(8 * size as u8), size }
    }
}

impl Contents {
    pub fn new(below: Layer) -> Rc<Contents> {
        Rc::new(Contents { pieces: BTreeMap::new(), below })
    }

    fn overlapping(&self, start: i64, size: u64) -> Vec<(i64, Piece)> {
        let before = self.pieces.range(..start.saturating_add(size as i64)).rev();
        before.take_while(|&(&at, piece)| at + piece.size as i64 > start).map(|(&at, &piece)| (at, piece)).collect()
    }
}

impl Machine<'_> {
    pub(crate) fn read(&mut self, contents: &Contents, offset: Term, item: Item) -> Term {
        self.read_within(contents, offset, item, DEEPEST)
    }

    pub(crate) fn write(&mut self, contents: &mut Rc<Contents>, offset: Term, piece: Piece) {
        let Some(start) = self.known_offset(offset) else {
            let depth = if let Layer::Write(.., depth) = contents.below { depth + 1 } else { 0 };
            let before = if depth < DEEPEST { Rc::clone(contents) } else { self.forgotten() };
            *contents = Contents::new(Layer::Write(before, offset, piece, depth % DEEPEST));
            return;
        };
        if Rc::strong_count(contents) > 1 {
            self.own_work += contents.pieces.len() as u64 / 8;
        }
        let contents = Rc::make_mut(contents);
        for (at, old) in contents.overlapping(start, piece.size) {
            contents.pieces.remove(&at);
            for k in (0..old.size).filter(|&k| !(start..start + piece.size as i64).contains(&(at + k as i64))) {
                contents.pieces.insert(at + k as i64, Piece { size: 1, value: self.part(old, k, Type::I8) });
            }
        }
        contents.pieces.insert(start, piece);
    }

    /// Contents of which nothing is known, in place of some that cannot be followed.
    pub(crate) fn forgotten(&mut self) -> Rc<Contents> {
        self.is_approximate = true;
        Contents::new(Layer::Unknown(self.next_unknown()))
    }

    /// Pairs each reading of the unknown bytes with the same reading of `contents`, which they stand for from now on.
    pub(crate) fn tie(&mut self, unknown: u32, contents: &Rc<Contents>) -> Vec<(Term, Term)> {
        self.own_work += self.readings.len() as u64 / 32;
        let readings: Vec<Reading> = self.readings.iter().filter(|read| read.unknown == unknown).copied().collect();
        self.ties.push((unknown, Rc::clone(contents)));
        readings.into_iter().map(|read| (read.value, self.read(contents, read.offset, read.item))).collect()
    }

    /// The index of the item at an offset, which is taken to be aligned.
    pub(crate) fn index(&mut self, offset: Term, size: u64) -> Term {
        let terms = &mut self.solver.terms;
        terms.divided(offset, size).unwrap_or_else(|| {
            let size = terms.long(size as i64);
            terms.binary(BinaryOp::UDiv, offset, size)
        })
    }

    /// One that is far outside any object counts as unknown.
    pub(crate) fn known_offset(&mut self, offset: Term) -> Option<i64> {
        self.known(offset).and_then(|bits| i32::try_from(bits as i64).ok()).map(i64::from)
    }

    fn tied(&mut self, unknown: u32) -> Option<Rc<Contents>> {
        self.own_work += self.ties.len() as u64 / 64;
        self.ties.iter().rev().find(|(other, _)| *other == unknown).map(|(_, contents)| Rc::clone(contents))
    }

    fn read_within(&mut self, contents: &Contents, offset: Term, item: Item, depth: u32) -> Term {
        self.own_work += 1;
        let Some(depth) = depth.checked_sub(1) else { return self.anything(item.ty) };
        let Some(start) = self.known_offset(offset) else {
            let (array, index) = (self.array(contents, offset, item, depth), self.index(offset, item.size));
            return self.solver.terms.term(Node::Read(array, index), item.ty);
        };
        match contents.overlapping(start, item.size)[..] {
            [] => self.read_below(&contents.below, start, item, depth),
            [(at, piece)] if at <= start && start + item.size as i64 <= at + piece.size as i64 => {
                self.part(piece, (start - at) as u64, item.ty)
            }
            _ => self.assemble(contents, start, item, depth),
        }
    }

    fn read_below(&mut self, layer: &Layer, start: i64, item: Item, depth: u32) -> Term {
        let offset = self.solver.terms.long(start);
        match *layer {
            Layer::Zero => self.solver.terms.constant(item.ty, 0),
            Layer::Initial(global) => {
                let bits = self.initial(global, start as u64, item);
                self.solver.terms.constant(item.ty, bits)
            }
            Layer::Unknown(unknown) => match self.tied(unknown) {
                Some(contents) => self.read_within(&contents, offset, item, depth),
                None => self.read_unknown(unknown, offset, item).1,
            },
            Layer::Write(ref before, at, piece, _) => {
                if let Some(at) = self.known_offset(at) {
                    let mut settled = Rc::clone(before);
                    let at = self.solver.terms.long(at);
                    self.write(&mut settled, at, piece);
                    return self.read_within(&settled, offset, item, depth);
                }
                let old = self.read_within(before, offset, item, depth);
                if piece.size < item.size {
                    self.is_approximate = true;
                    return old;
                }
                let (written, new) = (self.index(at, piece.size), self.part(piece, start as u64 % piece.size, item.ty));
                let terms = &mut self.solver.terms;
                let wanted = terms.long(start / piece.size as i64);
                let is_same = terms.compare(ir::Order::Unsigned.eq(), written, wanted);
                terms.select(is_same, new, old)
            }
        }
    }

    fn read_unknown(&mut self, unknown: u32, offset: Term, item: Item) -> (Array, Term) {
        let index = self.index(offset, item.size);
        let terms = &mut self.solver.terms;
        let array = *self.unknown_arrays.entry((unknown, item)).or_insert_with(|| terms.unknown_array(item.ty));
        let value = terms.term(Node::Read(array, index), item.ty);
        self.readings.push(Reading { unknown, offset, item, value });
        (array, value)
    }

    /// Joins an item from the parts of several writes.
    fn assemble(&mut self, contents: &Contents, start: i64, item: Item, depth: u32) -> Term {
        let whole = Item::bytes(item.size).ty;
        let (mut joined, mut done) = (self.solver.terms.constant(whole, 0), 0);
        while done < item.size {
            let (at, left) = (start + done as i64, item.size - done);
            let size = match contents.overlapping(at, left).last() {
                Some(&(next, _)) if next > at => (next - at) as u64,
                Some(&(first, piece)) => left.min(piece.size - (at - first) as u64),
                None => left,
            };
            let offset = self.solver.terms.long(at);
            let part = self.read_within(contents, offset, Item::bytes(size), depth);
            let terms = &mut self.solver.terms;
            let (part, shift) = (terms.reinterpret(part, whole), terms.constant(whole, (8 * done).into()));
            let part = terms.binary(BinaryOp::Shl, part, shift);
            joined = terms.binary(BinaryOp::Or, joined, part);
            done += size;
        }
        self.solver.terms.reinterpret(joined, item.ty)
    }

    /// The value that starts so many bytes into a piece.
    fn part(&mut self, piece: Piece, skipped: u64, ty: Type) -> Term {
        let terms = &mut self.solver.terms;
        if skipped == 0 {
            return terms.reinterpret(piece.value, ty);
        }
        let whole = Item::bytes(piece.size).ty;
        let (bits, shift) = (terms.reinterpret(piece.value, whole), terms.constant(whole, (8 * skipped).into()));
        let shifted = terms.binary(BinaryOp::LShr, bits, shift);
        terms.reinterpret(shifted, ty)
    }

    /// The contents as an array of such items, for a read at `offset`.
    fn array(&mut self, contents: &Contents, offset: Term, item: Item, depth: u32) -> Array {
        let mut array = self.array_below(&contents.below, offset, item, depth);
        let size = item.size as i64;
        let covered = |(&at, piece): (&i64, &Piece)| at / size..=(at + piece.size as i64 - 1) / size;
        let mut indices: Vec<i64> = contents.pieces.iter().flat_map(covered).collect();
        indices.dedup();
        for index in indices {
            let (at, index) = (self.solver.terms.long(index * size), self.solver.terms.long(index));
            let value = self.read_within(contents, at, item, depth);
            array = self.solver.terms.array(ArrayNode::Write { before: array, index, value }, item.ty);
        }
        array
    }

    fn array_below(&mut self, layer: &Layer, offset: Term, item: Item, depth: u32) -> Array {
        match *layer {
            Layer::Zero => self.solver.terms.array(ArrayNode::Table([].into()), item.ty),
            Layer::Initial(global) if self.graph.program.globals[global].size / item.size <= LARGEST_TABLE => {
                let count = self.graph.program.globals[global].size / item.size;
                self.own_work += count / 4;
                let table = (0..count).map(|k| self.initial(global, k * item.size, item)).collect();
                self.solver.terms.array(ArrayNode::Table(table), item.ty)
            }
            Layer::Unknown(unknown) if depth > 0 => match self.tied(unknown) {
                Some(contents) => self.array(&contents, offset, item, depth - 1),
                None => self.read_unknown(unknown, offset, item).0,
            },
            Layer::Write(ref before, at, piece, _) if depth > 0 => {
                let mut array = self.array(before, offset, item, depth - 1);
                // A narrower write is taken to be to another field.
                self.is_approximate |= piece.size % item.size != 0;
                for k in 0..piece.size / item.size {
                    let (first, value) = (self.index(at, item.size), self.part(piece, k * item.size, item.ty));
                    let index = self.solver.terms.plus(first, k as i64);
                    array = self.solver.terms.array(ArrayNode::Write { before: array, index, value }, item.ty);
                }
                array
            }
            _ => {
                self.is_approximate = true;
                self.solver.terms.unknown_array(item.ty)
            }
        }
    }

    fn initial(&self, global: Global, start: u64, item: Item) -> u128 {
        let data = &self.graph.program.globals[global];
        let bits = match data.pointers.iter().find(|(at, _)| *at == start) {
            Some(&(_, Address::Global(to, step))) => {
                address_of(self.graph.global_object(to)).wrapping_add(step) as u128
            }
            Some(&(_, Address::Function(to))) => address_of(self.graph.function_object(to)) as u128,
            None => {
                let byte = |k: u64| data.bytes.get(start.wrapping_add(k) as usize).copied().unwrap_or(0);
                (0..item.size).rev().fold(0, |bits, k| bits << 8 | u128::from(byte(k)))
            }
        };
        bits & item.ty.mask()
    }
}
