//! Where each pointer may point, after Andersen (1994), with offsets as congruences. Order and context play no part:
//! the flat program carries the choice among the targets as a number.

use domains::gcd;
use ir::{Block, Cfg, Conversion, Exit, Func, Function, Inst, MemoryOp, Op, Program, SecondaryMap, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use subject::{Primitive, Universal};

use crate::Limits;
use crate::definitions::Definitions;
use crate::object::{
    Image, NULL, Object, ObjectId, Origin, Shape, WILD, function_id, global_id, size_of, stored_type, target_of_number,
};
use crate::place::Place;

/// Copies add no more exact places to an object with this many uses, since they could go on for ever.
const MOST_EXACT_USES: usize = 512;

pub struct PointsTo<'a> {
    program: &'a Program,
    primitives: &'a FxHashMap<Func, Primitive>,
    pub definitions: SecondaryMap<Func, Definitions<'a>>,
    pub objects: Vec<Object>,
    ids: FxHashMap<Origin, ObjectId>,
    pub shapes: SecondaryMap<Func, SecondaryMap<Value, Shape>>,
    pub results: SecondaryMap<Func, Vec<Shape>>,
    callees: SecondaryMap<Func, FxHashSet<Func>>,
    /// The size of each object that has a constant one, and else a factor of its size.
    pub sizes: FxHashMap<ObjectId, Size>,
    writes_wildly: bool,
    frees_wildly: bool,
    changed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Size {
    Constant(i128),
    MultipleOf(i128),
}

impl Size {
    pub fn factor(self) -> i128 {
        let (Size::Constant(factor) | Size::MultipleOf(factor)) = self;
        factor
    }

    pub fn place(self) -> Place {
        match self {
            Size::Constant(bytes) => Place::at(bytes),
            Size::MultipleOf(unit) => Place::new(unit, 0),
        }
    }
}

impl<'a> PointsTo<'a> {
    pub fn of(universal: &'a Universal, limits: Limits) -> Result<PointsTo<'a>, String> {
        let program = &universal.program;
        let origins = [Origin::Nowhere; 3]
            .into_iter()
            .chain(program.globals.keys().map(Origin::Global))
            .chain(program.functions.keys().map(Origin::Function));
        let mut this = PointsTo {
            program,
            primitives: &universal.primitives,
            definitions: SecondaryMap::new(),
            objects: origins.map(Object::new).collect(),
            ids: FxHashMap::default(),
            shapes: SecondaryMap::new(),
            results: SecondaryMap::new(),
            callees: SecondaryMap::new(),
            sizes: program.globals.iter().map(|(id, data)| (global_id(id), Size::Constant(data.size.into()))).collect(),
            writes_wildly: false,
            frees_wildly: false,
            changed: true,
        };
        let functions: Vec<(Func, &Function)> = program.functions.iter().filter(|(_, it)| it.is_defined()).collect();
        for &(id, function) in &functions {
            this.definitions[id] = Definitions::of(function);
            this.results[id] = vec![Shape::default(); function.signature.results.len()];
            this.find_objects(id, function, id == universal.entry);
        }
        for &(_, address) in program.globals.values().flat_map(|global| &global.pointers) {
            if let ir::Address::Global(global, _) = address {
                this.objects[global_id(global)].is_exposed = true;
            }
        }
        while std::mem::take(&mut this.changed) {
            limits.heed()?;
            functions.iter().for_each(|&(id, function)| this.visit_function(id, function));
            this.spread_wild_effects();
        }
        for (id, function) in functions {
            if !function.slots.is_empty() && this.is_recursive(id) {
                function.slots.keys().for_each(|slot| this.objects[this.ids[&Origin::Slot(id, slot)]].repeats = true);
            }
        }
        Ok(this)
    }

    pub fn id(&self, origin: Origin) -> ObjectId {
        self.ids[&origin]
    }

    pub fn is_recursive(&self, function: Func) -> bool {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![function]);
        while let Some(caller) = pending.pop() {
            pending.extend(self.callees[caller].iter().filter(|&&callee| seen.insert(callee)));
        }
        seen.contains(&function)
    }

    /// The objects that a pointer leads to, directly or through others, and whether a wild pointer is on the way.
    pub fn reachable(&self, shape: &Shape) -> (Vec<ObjectId>, bool) {
        let mut all = shape.clone();
        let mut is_wild = false;
        loop {
            let mut grew = false;
            for object in all.objects().to_vec().into_iter().map(|id| &self.objects[id]) {
                // A pointer that came by a copy may be in no use, but it is exposed.
                is_wild |= object.is_input || object.is_copied_to;
                object.uses.iter().for_each(|it| grew |= all.join(&Shape { place: None, ..it.held.clone() }));
                if let Origin::Global(global) = object.origin {
                    is_wild |= !self.program.globals[global].pointers.is_empty();
                }
            }
            if !grew {
                return (all.objects().to_vec(), is_wild || all.has(WILD));
            }
        }
    }

    /// A factor of the size of every object that the pointer leads to.
    pub fn common_unit(&self, shape: &Shape) -> i128 {
        let sizes = shape.objects().iter().filter_map(|id| self.sizes.get(id));
        sizes.fold(0, |unit, size| gcd(unit, size.factor()))
    }

    pub fn size_of_value(&self, function: Func, size: Value) -> Size {
        let definitions = &self.definitions[function];
        match (definitions.constant(size), definitions.extent(size, 1)) {
            (Some(bytes), _) => Size::Constant(bytes as i128),
            (_, Some(pointer)) => Size::MultipleOf(self.common_unit(&self.shapes[function][pointer])),
            _ => Size::MultipleOf(definitions.factor(size)),
        }
    }

    fn find_objects(&mut self, id: Func, function: &Function, is_entry: bool) {
        for (slot, data) in &function.slots {
            let object = self.add(Origin::Slot(id, slot));
            self.sizes.insert(object, Size::Constant(data.size.into()));
        }
        let repeats = passes::may_repeat(&Cfg::new(function));
        for (block, data) in &function.blocks {
            for inst in &data.insts {
                let (origin, is_input): (fn(Func, Value) -> Origin, bool) = match inst.op {
                    Op::Memory(MemoryOp::AllocateLocal, _) => (Origin::Local, false),
                    Op::Memory(MemoryOp::Allocate | MemoryOp::AllocateArgument | MemoryOp::Reallocate, _) => {
                        (Origin::Heap, false)
                    }
                    Op::Call { callee, .. }
                        if matches!(self.primitives.get(&callee), Some(Primitive::Object { .. })) =>
                    {
                        (Origin::Heap, true)
                    }
                    _ => continue,
                };
                let object = self.add(origin(id, inst.results[0]));
                let object = &mut self.objects[object];
                (object.repeats, object.is_input, object.is_exposed) =
                    (repeats[block] || !is_entry, is_input, is_input);
            }
        }
    }

    fn add(&mut self, origin: Origin) -> ObjectId {
        self.ids.insert(origin, self.objects.len());
        self.objects.push(Object::new(origin));
        self.objects.len() - 1
    }

    fn visit_function(&mut self, id: Func, function: &Function) {
        for data in function.blocks.values() {
            data.insts.iter().for_each(|inst| self.visit(id, function, inst));
            for edge in data.exit.edges() {
                self.pass(id, &edge.arguments, id, &function.blocks[edge.block].parameters);
            }
            if let Exit::Return(values) = &data.exit {
                for (shape, &value) in self.results[id].iter_mut().zip(values) {
                    self.changed |= shape.join(&self.shapes[id][value]);
                }
            }
        }
    }

    fn pass(&mut self, from: Func, arguments: &[Value], to: Func, parameters: &[Value]) {
        for (&argument, &parameter) in arguments.iter().zip(parameters) {
            if self.program.functions[to].values[parameter] == Type::Ptr {
                self.flow(to, parameter, &self.shapes[from][argument].clone());
            }
        }
    }

    fn flow(&mut self, function: Func, value: Value, shape: &Shape) {
        self.changed |= self.shapes[function][value].join(shape);
    }

    fn visit(&mut self, id: Func, function: &Function, inst: &Inst) {
        let shape = |this: &Self, value: Value| this.shapes[id][value].clone();
        let result = match inst.op {
            Op::Const(bits) if function.values[inst.results[0]] == Type::Ptr => Shape::of(target_of_number(bits), 0),
            Op::Input(_) if function.values[inst.results[0]] == Type::Ptr => Shape::of(WILD, 0),
            Op::Convert(Conversion::IntToPointer, number) => {
                Shape::of(self.definitions[id].constant(number).map_or(WILD, target_of_number), 0)
            }
            Op::Convert(Conversion::PointerToInt, pointer) => return self.expose(&shape(self, pointer)),
            Op::SlotAddress(slot) => Shape::of(self.id(Origin::Slot(id, slot)), 0),
            Op::GlobalAddress(global) => Shape::of(global_id(global), 0),
            Op::FunctionAddress(callee) => Shape::of(function_id(self.program, callee), 0),
            Op::Select { if_true, if_false, .. } => {
                return self.pass(id, &[if_true, if_false], id, &[inst.results[0]; 2]);
            }
            Op::Offset { base, index, scale } => {
                let definitions = &self.definitions[id];
                let step = match (definitions.constant(index), definitions.extent(index, 0)) {
                    (Some(bits), _) => Place::at(Type::I64.signed(bits)),
                    (_, Some(other)) if self.shapes[id][other].targets.is_empty() => return,
                    (_, Some(other)) => self.shapes[id][other].place.unwrap_or(Place::new(1, 0)),
                    _ => Place::new(1, 0),
                };
                self.shapes[id][base].moved(step.times(scale.into()))
            }
            Op::Load { address } => {
                let (address, ty) = (shape(self, address), stored_type(function.values[inst.results[0]]));
                let mut loaded =
                    if ty == Type::Ptr && address.has(WILD) { Shape::of(WILD, 0) } else { Shape::default() };
                for &object in address.objects() {
                    loaded.join(&self.load(object, address.place.unwrap_or(Place::at(0)), ty));
                }
                loaded
            }
            Op::Store { address, value } => {
                return self.store(&shape(self, address), stored_type(function.values[value]), &shape(self, value));
            }
            Op::Memory(op, ref operands) => return self.manage(id, op, operands, &inst.results),
            Op::Call { callee, ref arguments } => return self.call(id, callee, arguments, &inst.results),
            Op::CallIndirect { callee, ref arguments } => {
                for &object in shape(self, callee).objects() {
                    if let Origin::Function(callee) = self.objects[object].origin
                        && fits(self.program, callee, function, arguments, &inst.results)
                    {
                        self.call(id, callee, arguments, &inst.results);
                    }
                }
                return;
            }
            _ => return,
        };
        self.flow(id, inst.results[0], &result);
    }

    fn call(&mut self, id: Func, callee: Func, arguments: &[Value], results: &[Value]) {
        let function = &self.program.functions[callee];
        match self.primitives.get(&callee) {
            Some(Primitive::Any) if function.signature.results == [Type::Ptr] => {
                self.flow(id, results[0], &Shape::of(WILD, 0));
            }
            Some(&Primitive::Object { item }) => {
                let size = match self.definitions[id].constant(arguments[0]) {
                    Some(count) => Size::Constant(count as u64 as i128 * i128::from(item.min(1 << 62))),
                    None if item == 0 => Size::Constant(0),
                    None => Size::MultipleOf(item.into()),
                };
                self.create(id, Origin::Heap(id, results[0]), results[0], size);
            }
            Some(Primitive::Forget) => {
                for &object in self.shapes[id][arguments[0]].clone().objects() {
                    self.raise(object, |object| &mut object.is_input);
                    self.raise(object, |object| &mut object.is_exposed);
                }
            }
            Some(Primitive::Havoc) => {
                let (objects, is_wild) = self.reachable(&self.shapes[id][arguments[0]]);
                self.writes_wildly |= is_wild;
                for object in objects {
                    self.raise(object, |object| &mut object.is_exposed);
                    self.scribble(object);
                }
            }
            Some(_) => {}
            None if function.is_defined() => {
                self.callees[id].insert(callee);
                self.pass(id, arguments, callee, &function.blocks[Block::ENTRY].parameters);
                for (&result, shape) in results.iter().zip(self.results[callee].clone()) {
                    self.flow(id, result, &shape);
                }
            }
            None => {}
        }
    }

    fn create(&mut self, id: Func, origin: Origin, result: Value, size: Size) -> ObjectId {
        let object = self.id(origin);
        self.changed |= self.sizes.insert(object, size) != Some(size);
        self.flow(id, result, &Shape::of(object, 0));
        object
    }

    fn manage(&mut self, id: Func, op: MemoryOp, operands: &[Value], results: &[Value]) {
        let Some(&last) = operands.last() else { return };
        let first = self.shapes[id][operands[0]].clone();
        let size = self.size_of_value(id, last);
        match op {
            MemoryOp::MarkLocals | MemoryOp::ReleaseLocals => {}
            MemoryOp::AllocateLocal | MemoryOp::AllocateArgument | MemoryOp::Allocate | MemoryOp::Reallocate => {
                let origin = if op == MemoryOp::AllocateLocal { Origin::Local } else { Origin::Heap };
                let object = self.create(id, origin(id, results[0]), results[0], size);
                if matches!(op, MemoryOp::Allocate | MemoryOp::Reallocate) {
                    self.flow(id, results[0], &Shape::of(NULL, 0));
                }
                if op == MemoryOp::Reallocate {
                    self.free(&first);
                    let start = Shape { place: Some(Place::at(0)), ..first.clone() };
                    let length = Place::new(gcd(self.common_unit(&first), size.factor()), 0);
                    self.copy(&Shape::of(object, 0), &start, if first.has(WILD) { Place::new(1, 0) } else { length });
                }
            }
            MemoryOp::Free => self.free(&first),
            MemoryOp::Move | MemoryOp::Copy => self.copy(&first, &self.shapes[id][operands[1]].clone(), size.place()),
            MemoryOp::Fill => {
                let byte = self.definitions[id].op(operands[1]);
                self.write_range(&first, size.place(), !matches!(byte, Some(Op::Const(0) | Op::Input(_))));
            }
        }
    }

    fn free(&mut self, pointer: &Shape) {
        self.frees_wildly |= pointer.has(WILD);
        pointer.objects().iter().for_each(|&object| self.raise(object, |object| &mut object.is_freed));
    }

    /// `is_wild` is for bytes that make no known pointer.
    fn write_range(&mut self, to: &Shape, length: Place, is_wild: bool) {
        self.writes_wildly |= to.has(WILD);
        let (Some(start), size) = (to.place, size_of(self.program, Type::Ptr)) else { return };
        for &object in to.objects() {
            self.raise(object, |object| &mut object.is_written);
            for it in self.objects[object].uses.iter_mut().filter(|it| it.ty == Type::Ptr) {
                if is_wild || start.cuts(it.place, size) || start.plus(length).cuts(it.place, size) {
                    self.changed |= it.held.join(&Shape::of(WILD, 0));
                }
            }
        }
    }

    /// Each load from the destination becomes a load from the source.
    fn copy(&mut self, to: &Shape, from: &Shape, length: Place) {
        self.write_range(to, length, from.has(WILD));
        let (Some(to_start), Some(from_start)) = (to.place, from.place) else { return };
        for &target in to.objects() {
            self.raise(target, |object| &mut object.is_copied_to);
            for index in 0..self.objects[target].uses.len() {
                let it = &self.objects[target].uses[index];
                let (ty, size) = (it.ty, size_of(self.program, it.ty));
                let mut within = it.place.minus(to_start);
                let last = if length.stride == 0 { length.rest - size } else { i64::MAX.into() };
                match within.few(0, last, 1).as_deref() {
                    _ if !it.is_loaded => continue,
                    Some([]) => continue,
                    Some(&[only]) => within = Place::at(only),
                    _ => {}
                }
                for &source in from.objects() {
                    let mut place = from_start.plus(within);
                    let object = &self.objects[source];
                    if object.uses.len() >= MOST_EXACT_USES && object.find_use(place, ty).is_none()
                        || source == target && length.stride != 0
                    {
                        place = place.plus(Place::new(size, 0));
                    }
                    let copied = self.load(source, place, ty);
                    self.changed |= self.objects[target].uses[index].held.join(&copied);
                }
            }
        }
    }

    fn load(&mut self, object: ObjectId, place: Place, ty: Type) -> Shape {
        let index = self.use_of(object, place, ty);
        let object = &mut self.objects[object];
        self.changed |= !std::mem::replace(&mut object.uses[index].is_loaded, true);
        if ty == Type::Ptr { object.pointers_at(self.program, place) } else { Shape::default() }
    }

    fn store(&mut self, address: &Shape, ty: Type, stored: &Shape) {
        self.writes_wildly |= address.has(WILD);
        self.expose(stored);
        for &object in address.objects() {
            self.raise(object, |object| &mut object.is_written);
            let index = self.use_of(object, address.place.unwrap_or(Place::at(0)), ty);
            let it = &mut self.objects[object].uses[index];
            self.changed |= !std::mem::replace(&mut it.is_stored, true) | it.held.join(stored);
        }
    }

    fn use_of(&mut self, id: ObjectId, place: Place, ty: Type) -> usize {
        let object = &mut self.objects[id];
        object.find_use(place, ty).unwrap_or_else(|| {
            let held = match object.origin {
                Origin::Global(global) if ty == Type::Ptr => Image::new(self.program, global).pointers_at(place),
                _ => Shape::default(),
            };
            object.add_use(place, ty, held)
        })
    }

    fn expose(&mut self, pointer: &Shape) {
        pointer.objects().iter().for_each(|&object| self.raise(object, |object| &mut object.is_exposed));
    }

    fn scribble(&mut self, object: ObjectId) {
        if self.objects[object].is_writable(self.program) {
            self.raise(object, |object| &mut object.is_written);
            self.raise(object, |object| &mut object.is_scribbled);
        }
    }

    fn spread_wild_effects(&mut self) {
        for object in 0..self.objects.len() {
            if self.objects[object].is_exposed && self.writes_wildly {
                self.scribble(object);
            }
            if self.objects[object].is_exposed && self.frees_wildly {
                self.raise(object, |object| &mut object.is_freed);
            }
        }
    }

    fn raise(&mut self, object: ObjectId, flag: fn(&mut Object) -> &mut bool) {
        self.changed |= !std::mem::replace(flag(&mut self.objects[object]), true);
    }
}

/// Whether a call through a pointer has the callee's own types.
pub fn fits(program: &Program, callee: Func, caller: &Function, arguments: &[Value], results: &[Value]) -> bool {
    let have = |values: &[Value], types: &[Type]| values.iter().map(|&value| &caller.values[value]).eq(types);
    let signature = &program.functions[callee].signature;
    have(arguments, &signature.parameters) && have(results, &signature.results)
}
