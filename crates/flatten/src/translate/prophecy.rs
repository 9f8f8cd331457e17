//! Follows single elements exactly, as in Monniaux and Gonnord, "Cell morphing" (2016).
//!
//! A claim about all elements loads one at an arbitrary index, once. The flat program guesses that index at its start,
//! keeps that element in a cell, and gives up the execution if the guess turns out wrong.

use ir::{Cfg, Conversion, Op, Order, Predicate, Type, Value};
use subject::{Primitive, Universal};

use super::linear::Linear;
use super::{Datum, Translator};
use crate::cells::{Cell, Cells, Kind};
use crate::definitions::Definitions;
use crate::layout::{Layout, Piece, is_table};
use crate::object::{ObjectId, Shape, size_of};
use crate::place::{Overlap, Place};
use crate::points_to::PointsTo;
use crate::primitives::Intrinsic;

/// Each one may double the loops.
const MOST_PROPHECIES: usize = 3;

pub struct Prophecy {
    /// The result of the entry's call of `Any` that it foretells.
    choice: Value,
    /// The guess, from 0 to `greatest`.
    index: Cell,
    greatest: i128,
    /// Set by each access to an element that is followed. It only tells where to split loops.
    pub is_met: Cell,
}

/// An address of the form `object + start + stride * index`.
struct Element {
    choice: Value,
    index: Value,
    start: i128,
    stride: i128,
}

impl Prophecy {
    /// Also adds the elements to the layouts.
    pub fn gather(
        universal: &Universal,
        analysis: &PointsTo,
        layouts: &mut [Layout],
        cells: &mut Cells,
    ) -> Vec<Prophecy> {
        let (program, mut prophecies) = (&universal.program, Vec::<Prophecy>::new());
        let entry = &program.functions[universal.entry];
        let repeats = passes::may_repeat(&Cfg::new(entry));
        for inst in entry.blocks.iter().filter(|&(block, _)| !repeats[block]).flat_map(|(_, data)| &data.insts) {
            let Op::Load { address } = inst.op else { continue };
            let Some(Element { choice, start, stride, .. }) = element(universal, analysis, address) else { continue };
            let (ty, objects) = (entry.values[inst.results[0]], analysis.shapes[universal.entry][address].objects());
            let is_summarised = |&id: &ObjectId| !layouts[id].fields.is_empty() && !is_table(&analysis.objects[id]);
            let objects: Vec<ObjectId> = objects.iter().copied().filter(is_summarised).collect();
            let known = prophecies.iter().position(|prophecy| prophecy.choice == choice);
            let is_plain = ty != Type::Ptr && ty.bits().is_multiple_of(8);
            if !is_plain || objects.is_empty() || known.is_none() && prophecies.len() == MOST_PROPHECIES {
                continue;
            }
            let known = known.unwrap_or_else(|| {
                let [index, is_met] = [Type::I64, Type::BOOL].map(|ty| cells.add(ty, Kind::Plain, None));
                prophecies.push(Prophecy { choice, index, greatest: i64::MAX.into(), is_met });
                prophecies.len() - 1
            });
            prophecies[known].greatest = prophecies[known].greatest.min((i128::from(i64::MAX) - start) / stride);
            let follows = Some((known, stride));
            for id in objects {
                if !layouts[id].followed.iter().any(|it| (it.start, it.ty, it.follows) == (start, ty, follows)) {
                    let [cell, original] = [(); 2].map(|()| cells.add(ty, Kind::Plain, None));
                    let (size, shape) = (size_of(program, ty), Shape::default());
                    let piece = Piece { start, follows, size, ty, shape, cells: vec![cell], original: Some(original) };
                    layouts[id].followed.push(piece);
                }
            }
        }
        prophecies
    }
}

/// For an address of the entry whose one variable part is an arbitrary number.
fn element(universal: &Universal, analysis: &PointsTo, address: Value) -> Option<Element> {
    let definitions: &Definitions = &analysis.definitions[universal.entry];
    let Op::Offset { base, index, scale } = *definitions.op(address)? else { return None };
    let (fixed, scale) = (analysis.shapes[universal.entry][base].place?, i128::from(scale));
    let found = match (definitions.constant(index), definitions.extent(index, 0)) {
        (Some(bits), _) => {
            let inner = element(universal, analysis, base)?;
            Element { start: inner.start + Type::I64.signed(bits) * scale, ..inner }
        }
        (_, Some(original)) if fixed == Place::at(0) && scale == 1 => element(universal, analysis, original)?,
        _ => {
            let choice = match *definitions.op(index)? {
                Op::Convert(Conversion::SignExtend | Conversion::ZeroExtend, narrow) => narrow,
                _ => index,
            };
            let Op::Call { callee, .. } = definitions.op(choice)? else { return None };
            (universal.primitives.get(callee) == Some(&Primitive::Any) && fixed.stride == 0).then_some(())?;
            Element { choice, index, start: fixed.rest, stride: scale }
        }
    };
    ((0..1 << 32).contains(&found.start) && found.stride > 0).then_some(found)
}

impl Translator<'_> {
    pub(super) fn foretell(&mut self) {
        for prophecy in &self.plan.prophecies {
            let index = self.intrinsic(Intrinsic::Prophecy, &[], &[Type::I64])[0];
            let is_possible = self.between(index, 0, prophecy.greatest);
            self.assume(is_possible);
            self.set(prophecy.index, index);
        }
    }

    /// Before a load that runs at most once: holds a prophecy to the index that has come about.
    pub(super) fn fulfil(&mut self, address: Value) {
        let plan = self.plan;
        let Some(Element { choice, index, .. }) = element(plan.universal, &plan.analysis, address) else { return };
        let Some(prophecy) = plan.prophecies.iter().find(|prophecy| prophecy.choice == choice) else { return };
        let (index, guess) = (self.number(index), self.get(prophecy.index));
        let is_possible = self.between(index, 0, prophecy.greatest);
        self.when(is_possible, |this| {
            let is_right = this.equal(index, guess);
            this.assume(is_right);
        });
    }

    pub(super) fn start_of_piece(&mut self, piece: &Piece) -> Linear {
        let Some((prophecy, stride)) = piece.follows else { return piece.start.into() };
        let index = self.get(self.plan.prophecies[prophecy].index);
        self.scaled(index, stride).plus(piece.start)
    }

    /// Whether the bytes are the followed element's, unless they may be only a part of it.
    fn is_followed(&mut self, piece: &Piece, position: &Linear, size: i128) -> Option<Value> {
        let start = self.start_of_piece(piece);
        match position.place().overlap(size, start.place(), piece.size) {
            Overlap::Never => return Some(self.truth(false)),
            Overlap::Partly => return None,
            Overlap::Exactly => {}
        }
        let place = position.place().join(start.place());
        let [own, other] = [&start, position].map(|offset| self.index_in(place, offset));
        Some(self.equal(other, own))
    }

    fn meet(&mut self, piece: &Piece) {
        piece.follows.into_iter().for_each(|(prophecy, _)| self.set_to(self.plan.prophecies[prophecy].is_met, 1));
    }

    /// The element of the source that a copy puts in a followed one, if that is followed too.
    pub(super) fn followed_twin(&mut self, piece: &Piece, source: ObjectId, shift: &Linear) -> Option<Vec<Value>> {
        let wanted = (piece.start + shift.known()?, piece.ty, Some(piece.follows?));
        let twin = self.layout(source).followed.iter().find(|it| (it.start, it.ty, it.follows) == wanted)?;
        Some(self.piece(twin).parts)
    }

    /// Sharpens what a summary gives to a load.
    pub(super) fn read_followed(
        &mut self,
        id: ObjectId,
        position: &Linear,
        ty: Type,
        mut parts: Vec<Value>,
    ) -> Vec<Value> {
        for piece in self.layout(id).followed.iter().filter(|piece| piece.ty == ty) {
            if let Some(is_here) = self.is_followed(piece, position, piece.size) {
                let held = self.piece(piece);
                self.when(is_here, |this| {
                    this.meet(piece);
                    // Either may be the better known.
                    let agrees = if ty.is_float() {
                        Predicate { unordered: true, ..Order::Float.eq() }
                    } else {
                        Order::Signed.eq()
                    };
                    let agrees = this.builder.compare(agrees, held.parts[0], parts[0]);
                    this.assume(agrees);
                });
                parts = self.select_parts(is_here, &held.parts, &parts);
            }
        }
        parts
    }

    pub(super) fn write_followed(&mut self, id: ObjectId, position: &Linear, datum: &Datum) {
        let size = size_of(self.plan.program, datum.ty);
        for piece in &self.layout(id).followed {
            let parts = match self.is_followed(piece, position, size) {
                Some(_) if size != piece.size => continue,
                Some(is_here) => {
                    self.when(is_here, |this| this.meet(piece));
                    let (new, old) = (self.pun(datum, piece.ty, &piece.shape), self.piece(piece));
                    self.select_parts(is_here, &new, &old.parts)
                }
                None => vec![self.any(piece.ty)],
            };
            self.set_all(&piece.cells, &parts);
        }
    }
}
