//! Objects, and accesses through pointers. A pointer is the 64-bit term `object * 2^32 + offset`.

use std::collections::BTreeMap;
use std::rc::Rc;

use ir::{BinaryOp, EntityRef, Global, MemoryOp, Order, Type, Value};
use solve::{Conflict, Node, Term};

use crate::build::Build;
use crate::contents::{Contents, Item, Layer, Piece};
use crate::graph::ObjectId;
use crate::machine::{Machine, Mode};

/// Keeps an ordinary number from being taken for a pointer.
const REGION: i64 = 1 << 60;
const LARGEST_OBJECT: i64 = 1 << 24;
/// A longer copy or fill leaves unknown bytes.
const LONGEST_RANGE: u64 = 1 << 14;

pub(crate) type Memory = Rc<BTreeMap<ObjectId, Object>>;

#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub size: Term,
    pub contents: Rc<Contents>,
}

/// Where a pointer points if a condition holds.
#[derive(Clone, Copy)]
struct Place {
    when: Term,
    object: ObjectId,
    offset: Term,
}

pub(crate) fn address_of(object: ObjectId) -> i64 {
    if object == 0 { 0 } else { REGION + (i64::from(object) << 32) }
}

impl Machine<'_> {
    /// The slots, and the globals that can change.
    pub(crate) fn initial_memory(&mut self) -> Memory {
        let (graph, terms) = (self.graph, &mut self.solver.terms);
        let globals = graph.program.globals.iter().filter(|(_, data)| !data.constant);
        let globals = globals.map(|(global, data)| (graph.global_object(global), data.size, Layer::Initial(global)));
        let slots = graph.function.slots.iter().map(|(slot, data)| (graph.slot_object(slot), data.size, Layer::Zero));
        let object = |(id, size, layer)| (id, Object { size: terms.long(size as i64), contents: Contents::new(layer) });
        Rc::new(globals.chain(slots).map(object).collect())
    }

    /// The object and the offset, where the pointer's form shows them.
    pub(crate) fn split(&mut self, pointer: Term) -> Option<(ObjectId, Term)> {
        let terms = &mut self.solver.terms;
        let (variable, constant) = terms.summands(pointer);
        let object = (constant as i64).wrapping_sub(REGION - (1 << 31)) >> 32;
        match ObjectId::try_from(object) {
            Ok(object) if (1..self.next_object).contains(&object) => {
                Some((object, terms.plus(pointer, -address_of(object))))
            }
            _ => variable.is_none().then_some((0, pointer)),
        }
    }

    /// A sum, taken into the arms of a choice among pointers so that each keeps its form.
    pub(crate) fn advance(&mut self, pointer: Term, bytes: Term, depth: u32) -> Term {
        match *self.solver.terms.node(pointer) {
            Node::Select(condition, a, b) if depth > 0 => {
                let (a, b) = (self.advance(a, bytes, depth - 1), self.advance(b, bytes, depth - 1));
                self.solver.terms.select(condition, a, b)
            }
            _ => self.solver.terms.binary(BinaryOp::Add, pointer, bytes),
        }
    }

    pub(crate) fn load(&mut self, memory: &Memory, pointer: Term, item: Item) -> Result<Term, Conflict> {
        let mut loaded = None;
        for place in self.checked_places(memory, pointer, item.size)? {
            let Some(object) = self.object(memory, place.object) else { continue };
            let value = self.read(&object.contents, place.offset, item);
            loaded = Some(loaded.map_or(value, |other| self.solver.terms.select(place.when, value, other)));
        }
        Ok(loaded.unwrap_or_else(|| self.anything(item.ty)))
    }

    pub(crate) fn store(&mut self, memory: &mut Memory, pointer: Term, piece: Piece) -> Result<(), Conflict> {
        let places = self.checked_places(memory, pointer, piece.size)?;
        if places.is_empty() {
            self.forget_all(memory);
        }
        for place in places {
            self.store_at(memory, place, piece);
        }
        Ok(())
    }

    /// Stores an item of an argument that has it only `when` it is long enough.
    pub(crate) fn store_item(&mut self, memory: &mut Memory, pointer: Term, piece: Piece, when: Term) {
        let Some((object, offset)) = self.split(pointer) else { return self.forget_all(memory) };
        // If the object ends with its last item, no path can read the others, and they may hold anything.
        let terms = &mut self.solver.terms;
        let ends_there = match (terms.node(when).clone(), memory.get(&object)) {
            (Node::Compare(_, _, count), Some(object)) => match *terms.node(object.size) {
                Node::Binary(BinaryOp::Mul | BinaryOp::Shl, items, _) => items == count,
                _ => object.size == count,
            },
            _ => false,
        };
        let when = if ends_there { terms.constant(Type::BOOL, 1) } else { when };
        self.store_at(memory, Place { when, object, offset }, piece);
    }

    pub(crate) fn forget_all(&mut self, memory: &mut Memory) {
        self.own_work += memory.len() as u64;
        Rc::make_mut(memory).values_mut().for_each(|object| object.contents = self.forgotten());
    }

    /// The offset of a pointer, and the size of its object.
    pub(crate) fn extent(&mut self, memory: &Memory, pointer: Term) -> Result<[Term; 2], Conflict> {
        let mut extent: Option<[Term; 2]> = None;
        for place in self.places(memory, pointer)? {
            let size = self.size_of(memory, place.object);
            let terms = &mut self.solver.terms;
            let own = [place.offset, size];
            extent = Some(extent.map_or(own, |other| [0, 1].map(|k| terms.select(place.when, own[k], other[k]))));
        }
        Ok(extent.unwrap_or_else(|| [(); 2].map(|()| self.anything(Type::I64))))
    }

    /// Assumes that so many bytes from the pointer on are not all in its object.
    pub(crate) fn overrun(&mut self, memory: &Memory, pointer: Term, size: u64) -> Result<(), Conflict> {
        for place in self.places(memory, pointer)? {
            let inside = self.is_inside(memory, place, size);
            let outside = self.solver.terms.not(inside);
            self.assume_when(place.when, outside)?;
        }
        Ok(())
    }

    /// Assumes that a range of `size` bytes from one of the pointers leaves its object.
    pub(crate) fn overrun_range(&mut self, memory: &Memory, pointers: &[Term], size: Term) -> Result<(), Conflict> {
        let mut leaves = self.solver.terms.constant(Type::BOOL, 0);
        for &pointer in pointers {
            let [offset, room] = self.extent(memory, pointer)?;
            let terms = &mut self.solver.terms;
            let left = terms.binary(BinaryOp::Sub, room, offset);
            for (a, b) in [(offset, room), (size, left)] {
                let is_beyond = terms.compare(Order::Unsigned.gt(), a, b);
                leaves = terms.binary(BinaryOp::Or, leaves, is_beyond);
            }
        }
        let nothing = self.solver.terms.long(0);
        let touches = self.solver.terms.compare(Order::Unsigned.ne(), size, nothing);
        self.assume(touches)?;
        self.assume(leaves)
    }

    pub(crate) fn manage(
        &mut self,
        memory: &mut Memory,
        op: MemoryOp,
        operands: &[Term],
        results: &[Value],
    ) -> Result<Option<Term>, Conflict> {
        match (op, operands) {
            (MemoryOp::Allocate | MemoryOp::AllocateLocal | MemoryOp::AllocateArgument, &[size]) => {
                self.allocate(memory, results[0], size, Contents::new(Layer::Zero)).map(Some)
            }
            (MemoryOp::Reallocate, &[old, size]) => {
                let contents = self.free(memory, old)?;
                self.allocate(memory, results[0], size, contents).map(Some)
            }
            (MemoryOp::Free, &[pointer]) => self.free(memory, pointer).map(|_| None),
            (MemoryOp::MarkLocals, _) => Ok(Some(self.solver.terms.long(0))),
            (MemoryOp::Move | MemoryOp::Copy | MemoryOp::Fill, &[to, from, size]) => {
                match self.settle(size)?.map(|size| size as u64) {
                    Some(0) => {}
                    Some(size) if op == MemoryOp::Fill => self.fill(memory, to, from, size)?,
                    Some(size) if size <= LONGEST_RANGE => self.copy(memory, to, from, size)?,
                    _ => self.forget(memory, to),
                }
                Ok(None)
            }
            _ => Ok(None),
        }
    }

    fn allocate(
        &mut self,
        memory: &mut Memory,
        result: Value,
        size: Term,
        contents: Rc<Contents>,
    ) -> Result<Term, Conflict> {
        if self.solver.terms.bits(size).is_none() {
            let largest = self.solver.terms.long(LARGEST_OBJECT);
            let is_granted = self.solver.terms.compare(Order::Unsigned.le(), size, largest);
            self.assume(is_granted)?;
        }
        let mut id = self.graph.allocated_object(result);
        if memory.contains_key(&id) {
            id = self.next_object;
            self.next_object += 1;
        }
        Rc::make_mut(memory).insert(id, Object { size, contents });
        Ok(self.solver.terms.long(address_of(id)))
    }

    /// Returns what the object held.
    fn free(&mut self, memory: &mut Memory, pointer: Term) -> Result<Rc<Contents>, Conflict> {
        let [place] = self.places(memory, pointer)?[..] else { return Ok(self.forgotten()) };
        let nothing = self.solver.terms.long(0);
        let object = Rc::make_mut(memory).get_mut(&place.object);
        Ok(object.map_or(Contents::new(Layer::Zero), |object| {
            object.size = nothing;
            std::mem::replace(&mut object.contents, Contents::new(Layer::Zero))
        }))
    }

    fn forget(&mut self, memory: &mut Memory, pointer: Term) {
        match self.split(pointer).and_then(|(id, _)| Rc::make_mut(memory).get_mut(&id)) {
            Some(object) => object.contents = self.forgotten(),
            None => self.forget_all(memory),
        }
    }

    fn fill(&mut self, memory: &mut Memory, to: Term, byte: Term, size: u64) -> Result<(), Conflict> {
        let (place, terms) = (self.split(to), &mut self.solver.terms);
        let pattern = terms.bits(byte);
        if let Some((id, offset)) = place
            && (pattern, terms.bits(offset)) == (Some(0), Some(0))
            && let Some(object) = Rc::make_mut(memory).get_mut(&id)
            && terms.bits(object.size) == Some(size.into())
        {
            object.contents = Contents::new(Layer::Zero);
            return Ok(());
        }
        if size > LONGEST_RANGE {
            self.forget(memory, to);
            return Ok(());
        }
        let piece = match pattern {
            Some(bits) if size.is_multiple_of(4) => {
                Piece { size: 4, value: terms.constant(Type::I32, bits * 0x0101_0101) }
            }
            _ => Piece { size: 1, value: byte },
        };
        self.store_all(memory, to, vec![piece; (size / piece.size) as usize])
    }

    fn copy(&mut self, memory: &mut Memory, to: Term, from: Term, size: u64) -> Result<(), Conflict> {
        let (mut pieces, mut done) = (Vec::new(), 0);
        while done < size {
            let pointer = self.moved(from, done);
            // Values are copied whole where they can be, so that a float or a pointer stays one.
            let written = self.split(pointer).and_then(|(id, offset)| {
                let piece = memory.get(&id)?.contents.pieces.get(&self.known_offset(offset)?)?;
                Some(Item { ty: self.solver.terms.type_of(piece.value), size: piece.size })
            });
            let plain = Item::bytes(if size.is_multiple_of(4) && done.is_multiple_of(4) { 4 } else { 1 });
            let item = written.filter(|item| done + item.size <= size).unwrap_or(plain);
            pieces.push(Piece { size: item.size, value: self.load(memory, pointer, item)? });
            done += item.size;
        }
        self.store_all(memory, to, pieces)
    }

    fn store_all(&mut self, memory: &mut Memory, to: Term, pieces: Vec<Piece>) -> Result<(), Conflict> {
        let mut done = 0;
        for piece in pieces {
            let pointer = self.moved(to, done);
            self.store(memory, pointer, piece)?;
            done += piece.size;
        }
        Ok(())
    }

    fn moved(&mut self, pointer: Term, bytes: u64) -> Term {
        let bytes = self.solver.terms.long(bytes as i64);
        self.advance(pointer, bytes, 4)
    }

    fn store_at(&mut self, memory: &mut Memory, place: Place, mut piece: Piece) {
        let Some(object) = Rc::make_mut(memory).get_mut(&place.object) else { return };
        if self.solver.terms.bits(place.when).is_none() {
            let item = Item { ty: self.solver.terms.type_of(piece.value), size: piece.size };
            let old = self.read(&object.contents, place.offset, item);
            piece.value = self.solver.terms.select(place.when, piece.value, old);
        }
        self.write(&mut object.contents, place.offset, piece);
    }

    fn object(&mut self, memory: &Memory, id: ObjectId) -> Option<Object> {
        memory.get(&id).cloned().or_else(|| {
            let global = Global::new(id.checked_sub(1)? as usize);
            let size = self.solver.terms.long(self.graph.program.globals.get(global)?.size as i64);
            Some(Object { size, contents: Contents::new(Layer::Initial(global)) })
        })
    }

    fn size_of(&mut self, memory: &Memory, id: ObjectId) -> Term {
        self.object(memory, id).map_or_else(|| self.solver.terms.long(0), |object| object.size)
    }

    fn is_inside(&mut self, memory: &Memory, place: Place, size: u64) -> Term {
        let room = self.size_of(memory, place.object);
        let terms = &mut self.solver.terms;
        if let (Some(index), Some(count)) = (terms.divided(place.offset, size), terms.divided(room, size)) {
            return terms.compare(Order::Unsigned.lt(), index, count);
        }
        let end = terms.plus(place.offset, size as i64);
        let starts = terms.compare(Order::Unsigned.lt(), place.offset, room);
        let ends = terms.compare(Order::Unsigned.le(), end, room);
        terms.binary(BinaryOp::And, starts, ends)
    }

    fn checked_places(&mut self, memory: &Memory, pointer: Term, size: u64) -> Result<Vec<Place>, Conflict> {
        let places = self.places(memory, pointer)?;
        for &place in &places {
            let inside = self.is_inside(memory, place, size);
            self.assume_when(place.when, inside)?;
        }
        Ok(places)
    }

    /// Empty if it cannot yet be told where the pointer points.
    fn places(&mut self, memory: &Memory, pointer: Term) -> Result<Vec<Place>, Conflict> {
        const MOST: usize = 16;
        let mut places = Vec::new();
        let mut pending = vec![(self.solver.terms.constant(Type::BOOL, 1), pointer)];
        while let Some((when, pointer)) = pending.pop() {
            if let Node::Select(condition, a, b) = *self.solver.terms.node(pointer)
                && places.len() + pending.len() < MOST
            {
                let terms = &mut self.solver.terms;
                let arms = [(condition, a), (terms.not(condition), b)];
                pending.extend(arms.map(|(condition, arm)| (terms.binary(BinaryOp::And, when, condition), arm)));
                continue;
            }
            let mut found = self.split(pointer);
            if found.is_none() {
                let settled = self.settle(pointer)?.map(|bits| self.solver.terms.long(bits as i64));
                found = settled.and_then(|pointer| self.split(pointer));
            }
            // A segment does not see what is allocated in an open one before it.
            let is_seen = |id| self.mode == Mode::Whole || id < self.first_allocated() || memory.contains_key(&id);
            let Some((object, offset)) = found.filter(|&(id, _)| is_seen(id)) else { return Ok(Vec::new()) };
            places.push(Place { when, object, offset });
        }
        Ok(places)
    }
}
