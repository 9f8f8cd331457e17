//! Writes each function anew over numbers and cells.
//!
//! The result is sound because each execution has a flat one that matches it step by step: where the flat program
//! may choose, it chooses what memory really holds. Other flat executions may compute nonsense, which does no harm.

mod access;
mod bulk;
mod calls;
mod contents;
mod emit;
mod fields;
mod initial;
mod lifetime;
mod linear;
mod pointer;
mod prophecy;

use ir::{
    Block, Builder, Cfg, Conversion, Edge, Exit, FaultKind, Func, Function, Inst, Op, Program, SecondaryMap, Signature,
    Slot, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};
use subject::Universal;

use self::initial::Fact;
use self::linear::Linear;
use self::prophecy::Prophecy;
use crate::Limits;
use crate::cells::{Cell, Cells, Kind};
use crate::definitions::Definitions;
use crate::layout::{Layout, part_types};
use crate::object::{Object, ObjectId, Origin, Shape, function_id, global_id};
use crate::points_to::PointsTo;
use crate::primitives::Declarations;
use crate::sites::Sites;

/// The most values that all functions together may have before they are simplified.
const LARGEST: usize = 3_000_000;

pub struct Translation {
    pub functions: Vec<(Func, Function)>,
    pub declarations: Declarations,
    pub sites: Sites,
    pub allocates: bool,
}

pub fn translate(universal: &Universal, limits: Limits) -> Result<Translation, String> {
    let too_large = || "uses memory in too many ways to analyse".to_owned();
    let (program, analysis) = (&universal.program, PointsTo::of(universal, limits)?);
    let (mut cells, mut declarations) = (Cells::default(), Declarations::after(universal));
    let mut layouts: Vec<Layout> = (analysis.objects.iter().enumerate())
        .map(|(id, object)| Layout::of(program, object, analysis.sizes.get(&id).copied(), &mut cells))
        .collect();
    let prophecies = Prophecy::gather(universal, &analysis, &mut layouts, &mut cells);
    let facts = Fact::gather(universal, &analysis, &mut cells);
    let plan = Plan { universal, program, analysis, layouts, facts, prophecies, spoil_exposed: declarations.reserve() };
    let mut shared = Shared { cells, declarations, sites: Sites::after(program), room: LARGEST, allocates: false };
    let mut functions = Vec::new();
    for (id, _) in program.functions.iter().filter(|(_, function)| function.is_defined()) {
        limits.heed()?;
        let mut function = Translator::new(&plan, &mut shared, id).function().ok_or_else(too_large)?;
        for prophecy in plan.prophecies.iter().filter(|_| id == universal.entry) {
            function = crate::split::split_loops(function, prophecy.is_met);
        }
        shared.room = shared.room.saturating_sub(function.values.len());
        functions.push((id, function));
    }
    functions.push((plan.spoil_exposed, Translator::new(&plan, &mut shared, universal.entry).spoil_exposed()));
    let Shared { cells, mut declarations, sites, room, allocates } = shared;
    cells.thread(&mut functions, universal.entry, program.target, &mut declarations, room).ok_or_else(too_large)?;
    Ok(Translation { functions, declarations, sites, allocates })
}

/// What is settled before any function is written.
struct Plan<'a> {
    universal: &'a Universal,
    program: &'a Program,
    analysis: PointsTo<'a>,
    layouts: Vec<Layout>,
    facts: FxHashMap<ObjectId, Vec<Fact>>,
    prophecies: Vec<Prophecy>,
    /// The function that does what a write through a wild pointer may do.
    spoil_exposed: Func,
}

struct Shared {
    cells: Cells,
    declarations: Declarations,
    sites: Sites,
    room: usize,
    allocates: bool,
}

/// The flat values that stand for one value.
#[derive(Clone)]
struct Datum {
    ty: Type,
    parts: Vec<Value>,
    /// For a pointer. Its offset is the place's at its index, and its address is that plus its base and its object's.
    shape: Shape,
}

struct Translator<'a> {
    plan: &'a Plan<'a>,
    shared: &'a mut Shared,
    id: Func,
    source: &'a Function,
    definitions: &'a Definitions<'a>,
    builder: Builder,
    values: SecondaryMap<Value, Vec<Value>>,
    /// Of flat values.
    constants: FxHashMap<Value, u128>,
    /// Flat values that are too small to overflow when they are scaled.
    narrow: FxHashSet<Value>,
    /// What each result of an `Extent` is made of.
    extents: FxHashMap<Value, Linear>,
    /// The serial numbers of this call's slots.
    serials: FxHashMap<Slot, Value>,
    /// How many locals this call has made.
    local_count: Cell,
}

impl<'a> Translator<'a> {
    fn new(plan: &'a Plan<'a>, shared: &'a mut Shared, id: Func) -> Translator<'a> {
        let source = &plan.program.functions[id];
        let Signature { parameters, results } = &source.signature;
        let mut builder =
            Builder::new(&source.name, Signature { parameters: flat(parameters), results: flat(results) });
        (builder.function.at, builder.at) = (source.at, source.at);
        Translator {
            local_count: shared.cells.add(Type::I64, Kind::Plain, Some(id)),
            plan,
            shared,
            id,
            source,
            definitions: &plan.analysis.definitions[id],
            builder,
            values: SecondaryMap::new(),
            constants: FxHashMap::default(),
            narrow: FxHashSet::default(),
            extents: FxHashMap::default(),
            serials: FxHashMap::default(),
        }
    }

    /// Blocks keep their ids. `None` if it grows too large.
    fn function(mut self) -> Option<Function> {
        let source = self.source;
        for (block, data) in &source.blocks {
            let types: Vec<Type> = data.parameters.iter().map(|&value| source.values[value]).collect();
            if block != Block::ENTRY {
                self.builder.add_block(&flat(&types));
            }
            let parameters = self.builder.parameters(block).to_vec();
            self.define_all(&data.parameters, parameters);
        }
        self.start_call();
        let cfg = Cfg::new(source);
        let repeats = passes::may_repeat(&cfg);
        for &block in cfg.reverse_postorder() {
            if block != Block::ENTRY {
                self.builder.block = block;
            }
            let data = &source.blocks[block];
            for inst in &data.insts {
                (self.builder.at, self.builder.synthetic) = (inst.at, inst.synthetic);
                if let Op::Load { address } = inst.op
                    && self.id == self.plan.universal.entry
                    && !repeats[block]
                {
                    self.fulfil(address);
                }
                self.instruction(inst);
                (self.builder.function.values.len() <= self.shared.room).then_some(())?;
            }
            self.builder.at = data.exit_at;
            self.exit(&data.exit);
        }
        Some(self.builder.finish())
    }

    fn instruction(&mut self, inst: &Inst) {
        let ty = inst.results.first().map_or(Type::BOOL, |&result| self.source.values[result]);
        let datum = match inst.op {
            Op::Const(bits) if ty == Type::Ptr => self.fixed_pointer(bits),
            Op::Convert(Conversion::IntToPointer, number) => match self.definitions.constant(number) {
                Some(bits) => self.fixed_pointer(bits),
                None => self.wild_pointer(self.number(number)),
            },
            Op::Convert(Conversion::PointerToInt, pointer) => {
                let pointer = self.datum(pointer);
                let bits = self.bits(&pointer);
                self.scalar(bits)
            }
            Op::SlotAddress(slot) => {
                self.start_of(self.plan.analysis.id(Origin::Slot(self.id, slot)), self.serials.get(&slot).copied())
            }
            Op::GlobalAddress(global) => self.start_of(global_id(global), None),
            Op::FunctionAddress(function) => self.start_of(function_id(self.plan.program, function), None),
            Op::Offset { base, index, scale } => self.offset(base, index, scale.into(), self.shape(inst.results[0])),
            Op::Select { condition, if_true, if_false } if ty == Type::Ptr => {
                let shape = self.shape(inst.results[0]);
                let [if_true, if_false] = [if_true, if_false].map(|value| self.conformed(value, shape));
                Datum {
                    ty,
                    parts: self.select_parts(self.number(condition), &if_true, &if_false),
                    shape: shape.clone(),
                }
            }
            Op::Load { address } => self.load(address, ty, self.shape(inst.results[0])),
            Op::Input(_) => self.arbitrary(ty, self.shape(inst.results[0])),
            Op::Extent(pointer) => return self.extent(pointer, &inst.results),
            Op::Store { address, value } => return self.store(address, value),
            Op::Memory(op, ref operands) => return self.manage(op, operands, &inst.results),
            Op::Call { callee, ref arguments } => {
                let parts = self.call(callee, arguments, &inst.results);
                return self.define_all(&inst.results, parts);
            }
            Op::CallIndirect { callee, ref arguments } => return self.call_through(callee, arguments, &inst.results),
            Op::Output { .. } | Op::Probe { .. } => return,
            _ => match self.on_addresses(&inst.op, ty) {
                Some(value) => self.scalar(value),
                None => return self.copy_instruction(inst, ty),
            },
        };
        let parts = self.conform(&datum, self.shape(inst.results[0]));
        self.define_all(&inst.results, parts);
    }

    fn copy_instruction(&mut self, inst: &Inst, ty: Type) {
        let op = self.on_numbers(&inst.op);
        let Some(&result) = inst.results.first() else { return self.builder.effect(op) };
        let value = self.builder.value(op, ty);
        self.constants.extend(self.definitions.constant(result).map(|bits| (value, bits)));
        self.narrow.extend(self.definitions.is_narrow(result).then_some(value));
        self.define_all(&inst.results, vec![value]);
    }

    fn on_numbers(&self, op: &Op) -> Op {
        let mut op = op.clone();
        op.for_each_operand_mut(|value| *value = self.number(*value));
        op
    }

    fn exit(&mut self, exit: &Exit) {
        let (plan, source) = (self.plan, self.source);
        let mut exit = exit.clone();
        match &mut exit {
            Exit::Branch { condition: value, .. } | Exit::Switch { value, .. } => *value = self.number(*value),
            Exit::Return(values) => *values = self.all_conformed(values, &plan.analysis.results[self.id]),
            Exit::Jump(_) | Exit::Fail(_) | Exit::Unsupported(_) => {}
        }
        for Edge { block, arguments } in exit.edges_mut() {
            let shapes = source.blocks[*block].parameters.iter().map(|&value| &plan.analysis.shapes[self.id][value]);
            *arguments = self.all_conformed(arguments, shapes.collect::<Vec<_>>());
        }
        self.builder.exit(exit);
    }

    fn define_all(&mut self, values: &[Value], parts: Vec<Value>) {
        let mut parts = parts.into_iter();
        for &value in values {
            let ty = self.source.values[value];
            self.values[value] = parts.by_ref().take(part_types(ty).len()).collect();
            if ty != Type::Ptr && self.source.variables[value].is_some() {
                self.builder.function.variables[self.values[value][0]].clone_from(&self.source.variables[value]);
            }
        }
    }

    fn number(&self, value: Value) -> Value {
        self.values[value][0]
    }

    fn scalar(&self, value: Value) -> Datum {
        Datum { ty: self.builder.type_of(value), parts: vec![value], shape: Shape::default() }
    }

    fn shape(&self, value: Value) -> &'a Shape {
        &self.plan.analysis.shapes[self.id][value]
    }

    fn datum(&mut self, value: Value) -> Datum {
        self.assemble(self.source.values[value], self.values[value].clone(), self.shape(value))
    }

    fn conformed(&mut self, value: Value, shape: &Shape) -> Vec<Value> {
        let datum = self.datum(value);
        self.conform(&datum, shape)
    }

    fn all_conformed(&mut self, values: &[Value], shapes: impl IntoIterator<Item = &'a Shape>) -> Vec<Value> {
        values.iter().zip(shapes).flat_map(|(&value, shape)| self.conformed(value, shape)).collect()
    }

    fn object(&self, id: ObjectId) -> &'a Object {
        &self.plan.analysis.objects[id]
    }

    fn layout(&self, id: ObjectId) -> &'a Layout {
        &self.plan.layouts[id]
    }

    fn check(&mut self, ok: Value, hazard: crate::sites::Hazard) {
        if self.constants.get(&ok) == Some(&1) {
            return;
        }
        let (universal, at) = (self.plan.universal, self.builder.at);
        if universal.allowed.contains(&hazard.0) {
            return self.builder.effect(Op::Assume(ok));
        }
        let is_known = at != ir::Loc::UNKNOWN;
        let is_notable = hazard.0 == FaultKind::Bounds && is_known && !self.builder.synthetic;
        let fault =
            self.shared.sites.fault(self.plan.program, if is_known { at } else { self.source.at }, hazard, is_notable);
        self.builder.effect(Op::Check { ok, fault });
    }
}

fn flat(types: &[Type]) -> Vec<Type> {
    types.iter().flat_map(|&ty| part_types(ty)).collect()
}
