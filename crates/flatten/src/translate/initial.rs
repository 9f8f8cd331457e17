//! What an object starts with: a global's image, unset bytes, or what the outside left there and the facts about it.

use ir::{Func, Op, Type, Value};
use rustc_hash::FxHashMap;
use subject::{Primitive, Universal};

use super::Translator;
use super::linear::Linear;
use crate::cells::{Cell, Cells, Kind};
use crate::object::{Image, Initial, NULL, ObjectId, Origin, STRAY, Shape, WILD, size_of, target_of_number};
use crate::place::Place;
use crate::points_to::PointsTo;
use crate::primitives::Intrinsic;

/// An element of a longer table is taken to be anything.
const LONGEST_TABLE: i128 = 1 << 16;

/// A call of [`Primitive::Fact`], for one object.
pub struct Fact {
    /// The function that makes the call, and its arguments.
    call: (Func, Vec<Value>),
    ty: Type,
    /// Its `rest` is where index 0 lies.
    elements: Place,
    holds: Func,
    pub is_stated: Cell,
    captured: Vec<Cell>,
}

impl Fact {
    pub fn gather(universal: &Universal, analysis: &PointsTo, cells: &mut Cells) -> FxHashMap<ObjectId, Vec<Fact>> {
        let mut facts: FxHashMap<ObjectId, Vec<Fact>> = FxHashMap::default();
        for (id, function) in &universal.program.functions {
            for inst in function.insts() {
                let Op::Call { callee, arguments } = &inst.op else { continue };
                let Some(&Primitive::Fact { ty, stride, holds }) = universal.primitives.get(callee) else { continue };
                let shape = &analysis.shapes[id][arguments[0]];
                let Some(Place { stride: 0, rest }) = shape.place.filter(|_| stride > 0) else { continue };
                let types: Vec<Type> = arguments[2..].iter().map(|&value| function.values[value]).collect();
                if types.contains(&Type::Ptr) || !universal.program.functions[holds].is_defined() {
                    continue;
                }
                for &object in shape.objects().iter().filter(|&&object| analysis.objects[object].is_input) {
                    facts.entry(object).or_default().push(Fact {
                        call: (id, arguments.clone()),
                        ty,
                        elements: Place { stride: stride.into(), rest },
                        holds,
                        is_stated: cells.add(Type::BOOL, Kind::Plain, None),
                        captured: types.iter().map(|&ty| cells.add(ty, Kind::Plain, None)).collect(),
                    });
                }
            }
        }
        facts
    }

    fn covers(&self, place: Place, ty: Type) -> bool {
        ty == self.ty && Place::new(self.elements.stride, self.elements.rest).includes(place)
    }
}

impl<'a> Translator<'a> {
    pub(super) fn facts(&self, id: ObjectId) -> &'a [Fact] {
        self.plan.facts.get(&id).map_or(&[], Vec::as_slice)
    }

    pub(super) fn initial(&mut self, id: ObjectId, position: &Linear, ty: Type, shape: &Shape) -> Vec<Value> {
        let object = self.object(id);
        match object.origin {
            Origin::Global(global) if !object.is_input => {
                let parts = self.look_up(&Image::new(self.plan.program, global), position, ty, shape);
                parts.unwrap_or_else(|| self.arbitrary(ty, shape).parts)
            }
            _ if !object.is_input => self.unset(ty, shape),
            _ if ty == Type::Ptr => {
                let address = self.any(Type::I64);
                let pointer = self.wild_pointer(address);
                self.conform(&pointer, shape)
            }
            _ => {
                let value = self.any(ty);
                for fact in self.facts(id).iter().filter(|fact| fact.covers(position.place(), ty)) {
                    let is_stated = self.get(fact.is_stated);
                    self.when(is_stated, |this| this.apply(fact, position, value));
                }
                vec![value]
            }
        }
    }

    /// A number that was never set is anything. Such a pointer has any address, and leads to nothing.
    pub(super) fn unset(&mut self, ty: Type, shape: &Shape) -> Vec<Value> {
        if ty != Type::Ptr {
            return self.arbitrary(ty, shape).parts;
        }
        let address = self.any(Type::I64);
        let pointer = self.start_of(STRAY, Some(address));
        self.conform(&pointer, shape)
    }

    /// The arguments are those of a call of [`Primitive::Fact`].
    pub(super) fn state_fact(&mut self, arguments: &[Value]) {
        let (pointer, caller) = (self.datum(arguments[0]), self.id);
        for &id in pointer.shape.objects() {
            let (is_this, is_latest) = (self.leads_to(&pointer, id), self.is_latest(&pointer, id));
            let applies = self.and(is_this, is_latest);
            for fact in self.facts(id).iter().filter(|fact| fact.call.0 == caller && fact.call.1 == arguments) {
                let captured: Vec<Value> = arguments[2..].iter().map(|&value| self.number(value)).collect();
                self.when(applies, |this| {
                    this.set_to(fact.is_stated, 1);
                    this.set_all(&fact.captured, &captured);
                    this.apply_to_pieces(id, fact);
                });
            }
        }
    }

    fn apply_to_pieces(&mut self, id: ObjectId, fact: &Fact) {
        let size = self.size(id, true);
        for piece in self.layout(id).all_pieces() {
            let start = self.start_of_piece(piece);
            let Some(original) = piece.original.filter(|_| fact.covers(start.place(), piece.ty)) else { continue };
            let is_inside = self.at_most(&start.plus(piece.size), &size);
            let value = self.get(original);
            self.when(is_inside, |this| this.apply(fact, &start, value));
        }
    }

    fn apply(&mut self, fact: &Fact, position: &Linear, value: Value) {
        let mut arguments = vec![self.index_in(fact.elements, position), value];
        arguments.extend(self.get_all(&fact.captured));
        self.builder.effect(Op::Call { callee: fact.holds, arguments });
    }

    fn look_up(&mut self, image: &Image, position: &Linear, ty: Type, shape: &Shape) -> Option<Vec<Value>> {
        let (place, size) = (position.place(), size_of(self.plan.program, ty));
        let starts = match place.indices(0, image.end - 1) {
            None => vec![image.end],
            Some(_) => place.few(0, image.size - size, LONGEST_TABLE).filter(|starts| !starts.is_empty())?,
        };
        let rows = starts.into_iter().map(|start| match image.read(start, size) {
            Initial::Bits(bits) if ty != Type::Ptr => Some(vec![bits]),
            Initial::Bits(address) => row(target_of_number(address), address as i128, shape),
            Initial::Pointer(target, offset) if ty == Type::Ptr => row(target, offset, shape),
            Initial::Pointer(..) | Initial::Unknown => None,
        });
        let (rows, index) = (rows.collect::<Option<Vec<_>>>()?, self.index_in(place, position));
        let column = |(part, ty): (usize, Type)| {
            if rows.iter().all(|row| row[part] == rows[0][part]) {
                return self.constant(ty, rows[0][part] as i128);
            }
            self.intrinsic(Intrinsic::Table(rows.iter().map(|row| row[part]).collect()), &[index], &[ty])[0]
        };
        Some(crate::layout::part_types(ty).into_iter().enumerate().map(column).collect())
    }
}

/// The parts of a constant pointer. One that leads to no object has an address for its offset.
fn row(target: ObjectId, offset: i128, shape: &Shape) -> Option<Vec<u128>> {
    let place = shape.place.unwrap_or(Place::at(0));
    let (base, index) = match target {
        NULL => (0, 0),
        STRAY | WILD => (offset - place.rest, 0),
        _ => (0, place.indices(offset, offset)?.0),
    };
    Some(vec![target as u128, (base as u64).into(), (index as u64).into()])
}
