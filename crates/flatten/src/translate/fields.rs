//! Arrays as summaries. An element holds something that was stored, or what it started with. Those before a moving
//! bound have all been stored to, as in Cousot, Cousot and Logozzo's segments (2011).

use ir::{BinaryOp, Order, Type, Value};

use super::linear::Linear;
use super::{Datum, Translator};
use crate::layout::{Field, part_types};
use crate::object::{ObjectId, Shape, size_of};
use crate::place::Overlap;
use crate::primitives::Intrinsic;

impl Translator<'_> {
    /// What the bytes hold, unless they are a piece's.
    pub(super) fn read_field(&mut self, id: ObjectId, position: &Linear, ty: Type, shape: &Shape) -> Vec<Value> {
        let holds_it = |field: &&Field| field.ty == ty && field.place.includes(position.place());
        let Some(field) = self.layout(id).fields.iter().filter(holds_it).max_by_key(|field| field.place.stride) else {
            return if self.object(id).is_written {
                self.arbitrary(ty, shape).parts
            } else {
                self.initial(id, position, ty, shape)
            };
        };
        let index = self.index_in(field.place, position);
        if ty == Type::Ptr {
            let parts = self.draw(id, field, index);
            let pointer = self.assemble(ty, parts, &field.shape);
            return self.conform(&pointer, shape);
        }
        let version = self.get(field.version);
        let recalled = self.intrinsic(Intrinsic::Recall, &[version, index], &[Type::BOOL, ty]);
        let parts =
            self.choose(
                recalled[0],
                &[ty],
                |this, is_known| {
                    if is_known { vec![recalled[1]] } else { this.draw(id, field, index) }
                },
            );
        self.intrinsic(Intrinsic::Note, &[version, index, parts[0]], &[]);
        parts
    }

    fn draw(&mut self, id: ObjectId, field: &Field, index: Value) -> Vec<Value> {
        let (position, types) = (self.at_index(field.place, index), part_types(field.ty));
        if !self.object(id).is_written {
            return self.initial(id, &position, field.ty, &field.shape);
        }
        let (bags, filled) = (self.get_all(&field.bags), self.get(field.filled));
        let mut is_filled = self.compare(Order::Signed.lt(), index, filled);
        if field.first > 0 {
            let is_no_piece = self.compare_to(Order::Signed.ge(), index, field.first);
            is_filled = self.and(is_filled, is_no_piece);
        }
        self.choose(is_filled, &types, |this, is_filled| {
            let others = (!is_filled).then(|| {
                let is_spoiled = this.get(field.is_spoiled);
                this.choose(is_spoiled, &types, |this, is_spoiled| match is_spoiled {
                    true => this.anything(&types),
                    false => this.initial(id, &position, field.ty, &field.shape),
                })
            });
            let pick = |(part, (&bag, &ty)): (usize, (&Value, &Type))| {
                let arguments: Vec<Value> = [bag].into_iter().chain(others.as_ref().map(|it| it[part])).collect();
                this.intrinsic(Intrinsic::Pick, &arguments, &[ty])[0]
            };
            bags.iter().zip(&types).enumerate().map(pick).collect()
        })
    }

    pub(super) fn write_field(&mut self, field: &Field, position: &Linear, datum: &Datum) {
        match position.place().overlap(size_of(self.plan.program, datum.ty), field.place, field.size) {
            Overlap::Never => return,
            Overlap::Partly => return self.reset_field(field, true),
            Overlap::Exactly => {}
        }
        let (parts, bags) = (self.pun(datum, field.ty, &field.shape), self.get_all(&field.bags));
        let bags = self.insert(&bags, &parts);
        self.set_all(&field.bags, &bags);
        if !field.place.includes(position.place()) {
            return self.renew_version(field);
        }
        let (index, version, filled) =
            (self.index_in(field.place, position), self.get(field.version), self.get(field.filled));
        let version = self.intrinsic(Intrinsic::Step, &[version, index], &[Type::I64])[0];
        self.set(field.version, version);
        if field.ty != Type::Ptr {
            self.intrinsic(Intrinsic::Note, &[version, index, parts[0]], &[]);
        }
        let is_next = self.equal(index, filled);
        self.when(is_next, |this| {
            let filled = this.with_constant(BinaryOp::Add, index, 1);
            this.set(field.filled, filled);
        });
    }

    pub(super) fn insert(&mut self, bags: &[Value], parts: &[Value]) -> Vec<Value> {
        bags.iter()
            .zip(parts)
            .map(|(&bag, &part)| self.intrinsic(Intrinsic::Insert, &[bag, part], &[Type::Ptr])[0])
            .collect()
    }

    pub(super) fn empty_bags(&mut self, field: &Field) -> Vec<Value> {
        field.bags.iter().map(|_| self.intrinsic(Intrinsic::EmptyBag, &[], &[Type::Ptr])[0]).collect()
    }

    /// From here on the elements hold anything, or else what a new instance starts with.
    pub(super) fn reset_field(&mut self, field: &Field, is_spoiled: bool) {
        let bags = self.empty_bags(field);
        self.set_all(&field.bags, &bags);
        self.set_to(field.filled, field.first);
        self.set_to(field.is_spoiled, is_spoiled.into());
        self.renew_version(field);
    }

    pub(super) fn renew_version(&mut self, field: &Field) {
        let version = self.any(Type::I64);
        self.set(field.version, version);
    }
}
