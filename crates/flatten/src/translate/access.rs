//! Finds the object that an access reaches, and checks the access as the executors do.

use ir::{BinaryOp, FaultKind, Op, Order, Predicate, Type, Value};

use super::linear::Linear;
use super::{Datum, Translator};
use crate::layout::part_types;
use crate::object::{NULL, ObjectId, Origin, STRAY, Shape, WILD, size_of, stored_type};
use crate::place::Place;
use crate::points_to::Size;
use crate::sites::Hazard;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
}

impl Access {
    fn invalid(self) -> Hazard {
        match self {
            Access::Read => (FaultKind::Memory, "read through a null or dangling pointer"),
            Access::Write => (FaultKind::Memory, "write through a null or dangling pointer, or to a constant"),
        }
    }

    fn outside(self) -> Hazard {
        match self {
            Access::Read => (FaultKind::Bounds, "read outside the object"),
            Access::Write => (FaultKind::Bounds, "write outside the object"),
        }
    }
}

impl Translator<'_> {
    pub(super) fn load(&mut self, address: Value, ty: Type, shape: &Shape) -> Datum {
        let (pointer, stored) = (self.datum(address), stored_type(ty));
        let (position, length) = (self.position(&pointer), size_of(self.plan.program, ty).into());
        let mut parts =
            self.access(&pointer, &length, Access::Read, &part_types(stored), |this, object| match object {
                Some(object) => {
                    let parts = this.read(object, &position, stored, shape);
                    this.read_followed(object, &position, stored, parts)
                }
                None => this.arbitrary(stored, shape).parts,
            });
        if ty != stored {
            parts[0] = self.builder.resize(parts[0], ty, false);
        }
        Datum { ty, parts, shape: shape.clone() }
    }

    pub(super) fn store(&mut self, address: Value, value: Value) {
        let (pointer, mut datum) = (self.datum(address), self.datum(value));
        if datum.ty != stored_type(datum.ty) {
            let bytes = self.builder.resize(datum.parts[0], stored_type(datum.ty), false);
            datum = self.scalar(bytes);
        }
        let (position, length) = (self.position(&pointer), size_of(self.plan.program, datum.ty).into());
        self.access(&pointer, &length, Access::Write, &[], |this, object| {
            object.into_iter().for_each(|object| this.write(object, &position, &datum));
            Vec::new()
        });
    }

    /// Checks an access. `arm` carries it out on each object, or on none where the contents are not followed.
    pub(super) fn access(
        &mut self,
        pointer: &Datum,
        length: &Linear,
        access: Access,
        types: &[Type],
        mut arm: impl FnMut(&mut Self, Option<ObjectId>) -> Vec<Value>,
    ) -> Vec<Value> {
        let mut targets = pointer.shape.targets.clone();
        if pointer.shape.has(NULL) || pointer.shape.has(STRAY) {
            let leads_somewhere = self.compare_to(Order::Signed.gt(), pointer.object(), STRAY as i128);
            self.check(leads_somewhere, access.invalid());
            targets.retain(|&target| target > STRAY);
        }
        let position = self.position(pointer);
        self.dispatch(pointer.object(), &targets, types, |this, id| {
            if id == WILD {
                this.doubt(access.invalid());
                this.doubt(access.outside());
                if access == Access::Write {
                    this.builder.effect(Op::Call { callee: this.plan.spoil_exposed, arguments: Vec::new() });
                }
                return arm(this, None);
            }
            let is_latest = this.is_latest(pointer, id);
            this.choose(is_latest, types, |this, is_latest| {
                let is_live = this.is_live(id, is_latest);
                this.check(is_live, access.invalid());
                let size = this.size(id, is_latest);
                for condition in this.within(&position, length, &size) {
                    this.check(condition, access.outside());
                }
                let is_allowed = this.truth(access == Access::Read || this.object(id).is_writable(this.plan.program));
                this.check(is_allowed, access.invalid());
                arm(this, is_latest.then_some(id))
            })
        })
    }

    /// A check that may pass or fail.
    pub(super) fn doubt(&mut self, hazard: Hazard) {
        let (ok, synthetic) = (self.any(Type::BOOL), std::mem::replace(&mut self.builder.synthetic, true));
        self.check(ok, hazard);
        self.builder.synthetic = synthetic;
    }

    /// Only the latest instance of an object is followed, as in Balakrishnan and Reps, "Recency-abstraction for
    /// heap-allocated storage" (2006).
    pub(super) fn is_latest(&mut self, pointer: &Datum, id: ObjectId) -> Value {
        let Some(cell) = self.layout(id).serial else { return self.truth(true) };
        let serial = self.get(cell);
        self.equal(pointer.base(), serial)
    }

    pub(super) fn is_live(&mut self, id: ObjectId, is_latest: bool) -> Value {
        match self.layout(id).is_live {
            Some(cell) if is_latest => self.get(cell),
            Some(_) => self.any(Type::BOOL),
            None => self.truth(!matches!(self.object(id).origin, Origin::Function(_))),
        }
    }

    pub(super) fn size(&mut self, id: ObjectId, is_latest: bool) -> Linear {
        match (self.plan.analysis.sizes.get(&id), self.layout(id).count) {
            (Some(&Size::Constant(bytes)), _) => bytes.into(),
            (Some(&Size::MultipleOf(unit)), Some(cell)) => {
                let count = if is_latest { self.get(cell) } else { self.any_count(unit) };
                self.scaled(count, unit)
            }
            _ => 0.into(),
        }
    }

    pub(super) fn any_count(&mut self, unit: i128) -> Value {
        let count = self.any(Type::I64);
        self.assume_count(count, unit);
        count
    }

    pub(super) fn assume_count(&mut self, count: Value, unit: i128) {
        let fits = self.between(count, 0, i128::from(i64::MAX) / unit.max(1));
        self.assume(fits);
    }

    pub(super) fn extent(&mut self, pointer: Value, results: &[Value]) {
        let pointer = self.datum(pointer);
        let unit = self.plan.analysis.common_unit(&pointer.shape).max(1);
        let count = self.dispatch(pointer.object(), &pointer.shape.targets, &[Type::I64], |this, id| match id {
            NULL | STRAY => vec![this.long(0)],
            WILD => vec![this.any_count(unit)],
            _ => {
                let is_latest = this.is_latest(&pointer, id);
                this.choose(is_latest, &[Type::I64], |this, is_latest| {
                    let (is_live, size, zero) = (this.is_live(id, is_latest), this.size(id, is_latest), this.long(0));
                    let count = this.index_in(Place::new(unit, 0), &size);
                    vec![this.select(is_live, count, zero)]
                })
            }
        })[0];
        let (position, size) = (self.position(&pointer), self.scaled(count, unit));
        let mut numbers = vec![self.index_in(Place::new(1, 0), &position), self.wrapped(&size)];
        if pointer.shape.targets.first().is_some_and(|&least| least <= WILD) {
            let (is_object, is_wild) =
                (self.compare_to(Order::Signed.gt(), pointer.object(), WILD as i128), self.leads_to(&pointer, WILD));
            let (is_null, zero, offset) = (self.leads_to(&pointer, NULL), self.long(0), self.any(Type::I64));
            let (offset, size) = (self.select(is_null, zero, offset), self.any_count(1));
            numbers = vec![self.select(is_object, numbers[0], offset), self.select(is_wild, size, numbers[1])];
        }
        self.extents.extend([(results[0], position), (results[1], size)]);
        self.define_all(results, numbers);
    }

    /// Contracts ask whether `offset <= size` and whether `bytes <= size - offset`, which are asked here of elements.
    pub(super) fn compare_extents(&mut self, predicate: Predicate, a: Value, b: Value) -> Option<Value> {
        let definitions = self.definitions;
        let (offset, bytes, size) = match *definitions.op(b)? {
            _ if predicate != Order::Unsigned.le() => return None,
            Op::Binary(BinaryOp::Sub, size, offset) => {
                (offset, Some(definitions.constant(a).filter(|&it| it < 1 << 32)?), size)
            }
            _ => (a, None, b),
        };
        let pointer = definitions.extent(offset, 0).filter(|&pointer| Some(pointer) == definitions.extent(size, 1))?;
        let (pointer, position, size) =
            (self.datum(pointer), self.extents[&offset].clone(), self.extents[&size].clone());
        let is_object = self.compare_to(Order::Signed.gt(), pointer.object(), WILD as i128);
        let plain = self.builder.compare(predicate, self.number(a), self.number(b));
        let starts_inside = self.lies_within(&position, &0.into(), &size);
        let exact = match bytes {
            None => starts_inside,
            Some(bytes) => {
                let ends_inside = self.lies_within(&position, &(bytes as i128).into(), &size);
                self.select(starts_inside, ends_inside, plain)
            }
        };
        Some(self.select(is_object, exact, plain))
    }
}
