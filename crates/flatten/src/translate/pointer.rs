//! Pointers as three numbers: making, moving and comparing them.

use ir::{BinaryOp, Conversion, DEVICE_ADDRESSES_END, Op, Order, Predicate, Type, Value};

use super::linear::Linear;
use super::{Datum, Translator};
use crate::layout::part_types;
use crate::object::{NULL, ObjectId, STRAY, Shape, WILD, size_of, target_of_number};
use crate::place::Place;

/// A pointer with more targets has any address.
const MOST_ADDRESSES: usize = 16;

impl Datum {
    pub(super) fn object(&self) -> Value {
        self.parts[0]
    }

    /// The serial number of an object that repeats, the address of what is no object, and otherwise 0.
    pub(super) fn base(&self) -> Value {
        self.parts[1]
    }

    pub(super) fn index(&self) -> Value {
        self.parts[2]
    }

    fn may_be_number(&self) -> bool {
        self.shape.has(STRAY) || self.shape.has(WILD)
    }
}

impl Translator<'_> {
    /// Puts constants for the parts that the shape settles.
    pub(super) fn assemble(&mut self, ty: Type, mut parts: Vec<Value>, shape: &Shape) -> Datum {
        if ty == Type::Ptr {
            if let [only] = shape.targets[..] {
                parts[0] = self.constant(Type::I32, only as i128);
            }
            if shape.targets.iter().all(|&id| id == NULL || id > WILD && !self.object(id).repeats) {
                parts[1] = self.long(0);
            }
            if shape.place.is_none_or(|place| place.stride == 0) {
                parts[2] = self.long(0);
            }
        }
        Datum { ty, parts, shape: shape.clone() }
    }

    pub(super) fn arbitrary(&mut self, ty: Type, shape: &Shape) -> Datum {
        let parts = self.anything(&part_types(ty));
        self.assemble(ty, parts, shape)
    }

    pub(super) fn pointer_into(&mut self, object: ObjectId, base: Option<Value>, offset: i128) -> Datum {
        let zero = self.long(0);
        let parts = vec![self.constant(Type::I32, object as i128), base.unwrap_or(zero), zero];
        Datum { ty: Type::Ptr, parts, shape: Shape::of(object, offset) }
    }

    pub(super) fn start_of(&mut self, object: ObjectId, base: Option<Value>) -> Datum {
        self.pointer_into(object, base, 0)
    }

    pub(super) fn fixed_pointer(&mut self, address: u128) -> Datum {
        let base = self.long(address as i128);
        self.start_of(target_of_number(address), Some(base))
    }

    pub(super) fn wild_pointer(&mut self, address: Value) -> Datum {
        let base = self.builder.resize(address, Type::I64, false);
        self.start_of(WILD, Some(base))
    }

    pub(super) fn position(&self, pointer: &Datum) -> Linear {
        pointer.shape.place.map_or_else(Linear::default, |place| self.at_index(place, pointer.index()))
    }

    pub(super) fn leads_to(&mut self, pointer: &Datum, target: ObjectId) -> Value {
        if pointer.shape.has(target) { self.equals(pointer.object(), target as i128) } else { self.truth(false) }
    }

    /// Whether it is stray or wild.
    fn is_number(&mut self, pointer: &Datum) -> Value {
        let [stray, wild] = [STRAY, WILD].map(|target| self.leads_to(pointer, target));
        self.or(stray, wild)
    }

    /// The parts of the same value under another shape, which holds of it too.
    pub(super) fn conform(&mut self, datum: &Datum, shape: &Shape) -> Vec<Value> {
        if datum.ty != Type::Ptr || datum.shape == *shape {
            return datum.parts.clone();
        }
        let (old, place) = (self.position(datum), shape.place.unwrap_or(Place::at(0)));
        let mut parts = vec![datum.object(), datum.base(), self.index_in(place, &old)];
        if datum.may_be_number() && !place.includes(old.place()) {
            let base = self.scaled(datum.base(), 1).add(1, &old).add(-1, &self.at_index(place, parts[2]));
            let (is_number, base) = (self.is_number(datum), self.wrapped(&base));
            parts[1] = self.select(is_number, base, parts[1]);
        }
        if datum.shape.has(WILD) && !shape.has(WILD) {
            // It was put together from bytes, and lost its object on the way.
            let (is_wild, other) = (self.leads_to(datum, WILD), self.arbitrary(Type::Ptr, shape));
            parts = self.select_parts(is_wild, &other.parts, &parts);
        }
        parts
    }

    pub(super) fn offset(&mut self, base: Value, index: Value, scale: i128, shape: &Shape) -> Datum {
        let pointer = self.datum(base);
        let steps = self.definitions.extent(index, 0).and_then(|_| self.extents.get(&index).cloned());
        let step = Linear::default().add(scale, &steps.unwrap_or_else(|| self.scaled(self.number(index), 1)));
        let (mut base, mut position) = (pointer.base(), self.position(&pointer));
        match shape.place {
            Some(_) => position = position.add(1, &step),
            None => base = self.wrapped(&self.scaled(base, 1).add(1, &step)),
        }
        let (place, mut object) = (shape.place.unwrap_or(Place::at(0)), pointer.object());
        let index = self.index_in(place, &position);
        if pointer.shape.has(NULL) {
            let (is_null, stray) = (self.leads_to(&pointer, NULL), self.constant(Type::I32, STRAY as i128));
            let rest = self.wrapped(&step.add(-1, &position));
            (object, base) = (self.select(is_null, stray, object), self.select(is_null, rest, base));
        }
        Datum { ty: Type::Ptr, parts: vec![object, base, index], shape: shape.clone() }
    }

    pub(super) fn address(&mut self, pointer: &Datum) -> Value {
        let objects = pointer.shape.objects();
        let mut start = if objects.len() > MOST_ADDRESSES { self.any(Type::I64) } else { self.long(0) };
        for &id in objects.iter().filter(|_| objects.len() <= MOST_ADDRESSES) {
            if let Some(cell) = self.layout(id).address {
                let (is_this, own) = (self.leads_to(pointer, id), self.get(cell));
                start = self.select(is_this, own, start);
            }
        }
        let sum = self.scaled(start, 1).add(1, &self.scaled(pointer.base(), 1)).add(1, &self.position(pointer));
        let (is_null, zero, address) = (self.leads_to(pointer, NULL), self.long(0), self.wrapped(&sum));
        let address = self.select(is_null, zero, address);
        self.builder.resize(address, Type::Int(self.plan.program.target.pointer_bytes * 8), false)
    }

    /// The integer that has the same bytes.
    pub(super) fn bits(&mut self, datum: &Datum) -> Value {
        match datum.ty {
            Type::Int(_) => datum.parts[0],
            Type::Ptr => self.address(datum),
            ty => self.builder.convert(Conversion::Bitcast, datum.parts[0], Type::Int(ty.bits() as u8)),
        }
    }

    /// The low bytes of an integer, as the type.
    pub(super) fn reinterpret(&mut self, bits: Value, ty: Type) -> Datum {
        let low = self.builder.resize(bits, Type::Int(8 * size_of(self.plan.program, ty) as u8), false);
        match ty {
            Type::Int(_) => self.scalar(low),
            Type::Ptr => self.wild_pointer(low),
            _ => {
                let float = self.builder.convert(Conversion::Bitcast, low, ty);
                self.scalar(float)
            }
        }
    }

    /// A comparison of pointers, or an operation on their addresses that does not depend on where objects lie.
    pub(super) fn on_addresses(&mut self, op: &Op, ty: Type) -> Option<Value> {
        let definitions = self.definitions;
        match *op {
            Op::Compare(predicate, a, b) if self.source.values[a] == Type::Ptr => {
                Some(self.compare_pointers(predicate, a, b))
            }
            Op::Compare(predicate, a, b)
                if predicate.less == predicate.greater || predicate.order == Order::Unsigned =>
            {
                match (definitions.address(a), definitions.address(b)) {
                    (Some(a), Some(b)) => Some(self.compare_pointers(predicate, a, b)),
                    (Some(a), _) if definitions.constant(b) == Some(0) => {
                        let pointer = self.datum(a);
                        Some(self.compare_with_null(predicate, &pointer))
                    }
                    _ => self.compare_extents(predicate, a, b),
                }
            }
            Op::Binary(BinaryOp::Sub, a, b) => {
                let (is_same, bytes) = self.difference(a, b)?;
                let bytes = self.wrapped(&bytes);
                let (bytes, plain) =
                    (self.builder.resize(bytes, ty, false), self.builder.value(self.on_numbers(op), ty));
                Some(self.select(is_same, bytes, plain))
            }
            Op::Binary(divide @ (BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::AShr | BinaryOp::LShr), bytes, by) => {
                let Op::Binary(BinaryOp::Sub, a, b) = *definitions.op(bytes)? else { return None };
                let by = definitions.constant(by).filter(|by| (1..1 << 14).contains(by))? as i128;
                let is_shift = matches!(divide, BinaryOp::AShr | BinaryOp::LShr);
                let item = Place::new(if is_shift { (by < 14).then(|| 1 << by)? } else { by }, 0);
                let (is_same, bytes) = self.difference(a, b).filter(|(_, bytes)| item.includes(bytes.place()))?;
                let (count, most) = (self.index_in(item, &bytes), (ty.mask() >> 1) as i128 / item.stride);
                let least = if matches!(divide, BinaryOp::SDiv | BinaryOp::AShr) { -most } else { 0 };
                let fits = self.between(count, least, most);
                let (count, plain) =
                    (self.builder.resize(count, ty, false), self.builder.value(self.on_numbers(op), ty));
                let is_exact = self.and(is_same, fits);
                Some(self.select(is_exact, count, plain))
            }
            _ => None,
        }
    }

    /// Of two addresses: whether they are in one object, and how far apart they then are.
    fn difference(&mut self, a: Value, b: Value) -> Option<(Value, Linear)> {
        let [a, b] = [self.definitions.address(a)?, self.definitions.address(b)?].map(|pointer| self.datum(pointer));
        Some((self.share_object(&a, &b), self.position(&a).add(-1, &self.position(&b))))
    }

    /// Whether the two differ by no more than their offsets. That is not said of null.
    pub(super) fn share_object(&mut self, a: &Datum, b: &Datum) -> Value {
        if !a.shape.targets.iter().any(|&target| target != NULL && b.shape.has(target)) {
            return self.truth(false);
        }
        let (objects, bases) = (self.equal(a.object(), b.object()), self.equal(a.base(), b.base()));
        let is_null = if b.shape.has(NULL) { self.leads_to(a, NULL) } else { self.truth(false) };
        let (is_same, is_some) = (self.and(objects, bases), self.not(is_null));
        self.and(is_same, is_some)
    }

    fn compare_pointers(&mut self, predicate: Predicate, left: Value, right: Value) -> Value {
        let (a, b) = (self.datum(left), self.datum(right));
        if b.shape.targets == [NULL] {
            return self.compare_with_null(predicate, &a);
        }
        if a.shape.targets == [NULL] {
            return self.compare_with_null(predicate.swapped(), &b);
        }
        let [first, second] = [&a, &b].map(|pointer| self.position(pointer));
        let place = first.place().join(second.place());
        let [first, second] = [first, second].map(|position| self.index_in(place, &position));
        let inside = self.compare(Predicate { order: Order::Signed, ..predicate }, first, second);
        let [first, second] = [&a, &b].map(|pointer| self.address(pointer));
        let mut apart = self.compare(Predicate { order: Order::Unsigned, ..predicate }, first, second);
        let (mut is_same, is_number) = (self.share_object(&a, &b), self.is_number(&a));
        if predicate.less == predicate.greater {
            let (other, nulls) = (self.is_number(&b), [&a, &b].map(|pointer| self.leads_to(pointer, NULL)));
            let (by_address, are_null) = (self.or(is_number, other), self.and(nulls[0], nulls[1]));
            let [equal, unequal] = [predicate.equal, predicate.less].map(|truth| self.truth(truth));
            let by_object = self.select(are_null, equal, unequal);
            apart = self.select(by_address, apart, by_object);
        } else {
            let is_object = self.not(is_number);
            is_same = self.and(is_same, is_object);
        }
        if self.definitions.constant(right) == Some(DEVICE_ADDRESSES_END) {
            let is_object = self.compare_to(Order::Signed.gt(), a.object(), WILD as i128);
            let [above, below] = [predicate.greater, predicate.less].map(|truth| self.truth(truth));
            let below = if self.plan.program.target.pointer_bytes < 8 { below } else { apart };
            return self.select(is_object, above, below);
        }
        self.select(is_same, inside, apart)
    }

    fn compare_with_null(&mut self, predicate: Predicate, pointer: &Datum) -> Value {
        let is_null = self.is_null(pointer);
        match (predicate.equal, predicate.greater) {
            (true, false) => is_null,
            (false, true) => self.not(is_null),
            (truth, _) => self.truth(truth),
        }
    }

    pub(super) fn is_null(&mut self, pointer: &Datum) -> Value {
        let (is_null, is_number) = (self.leads_to(pointer, NULL), self.is_number(pointer));
        let address = self.wrapped(&self.scaled(pointer.base(), 1).add(1, &self.position(pointer)));
        let address = self.builder.resize(address, Type::Int(self.plan.program.target.pointer_bytes * 8), false);
        let is_zero = self.equals(address, 0);
        let has_no_address = self.and(is_number, is_zero);
        self.or(is_null, has_no_address)
    }
}
