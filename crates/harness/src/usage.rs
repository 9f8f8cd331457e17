//! What a function may do with its pointer parameters and with globals.
//!
//! A points-to analysis that ignores order, calling context and fields. It guides guesses and chooses what to report,
//! so being wrong costs precision and nothing else.

use ir::{
    Address, EntityRef, Exit, Func, Function, Global, Inst, MemoryOp, Op, Passing, Program, Prototype, SecondaryMap,
    Slot, SourceType, Type, Value,
};

/// A set of objects. Bit 0 stands for the stack and the heap, and where there are many, objects share bits.
type Objects = u128;

const OTHER: Objects = 1;
const PARAMETER_BITS: usize = 31;

pub struct Usage {
    pub written_globals: Vec<Global>,
    /// For each parameter, whether the code reaches past the first item that it points to.
    pub indexed: Vec<bool>,
    pub calls_indirectly: bool,
}

pub fn usage(program: &Program, subject: Func, prototype: &Prototype) -> Usage {
    let (functions, globals) = reachable(program, subject);
    let pointee_size = |parameter: &ir::Parameter| match program.types[parameter.ty] {
        SourceType::Pointer { pointee, .. } => program.types[pointee].size(&program.types, program.target),
        _ => None,
    };
    let sizes: Vec<Option<u64>> = prototype.parameters.iter().map(pointee_size).collect();
    let is_variable =
        |global: &Global| !program.globals[*global].constant && program.globals[*global].variable.is_some();
    let calls_indirectly =
        functions.iter().any(|&f| program.functions[f].insts().any(|inst| matches!(inst.op, Op::CallIndirect { .. })));
    if sizes.iter().all(Option::is_none) && !globals.iter().any(is_variable) {
        return Usage { written_globals: Vec::new(), indexed: vec![false; sizes.len()], calls_indirectly };
    }
    let mut flow = Flow::new(program, &functions, &globals, &sizes);
    let mut position = usize::from(prototype.result_passing == Passing::Indirect);
    let entry = &program.functions[subject].blocks[ir::Block::ENTRY].parameters;
    for (k, parameter) in prototype.parameters.iter().enumerate() {
        if let Some(&value) = entry.get(position).filter(|_| sizes[k].is_some()) {
            flow.frames[subject].values[value] = parameter_bit(k);
        }
        position += if let Passing::Direct(pieces) = &parameter.passing { pieces.len() } else { 1 };
    }
    while std::mem::take(&mut flow.changed) {
        functions.iter().for_each(|&function| flow.visit(function));
    }
    Usage {
        written_globals: globals
            .into_iter()
            .filter(is_variable)
            .filter(|&g| flow.written & flow.bits[g] != 0)
            .collect(),
        indexed: (0..sizes.len()).map(|k| flow.indexed & parameter_bit(k) != 0).collect(),
        calls_indirectly,
    }
}

fn parameter_bit(index: usize) -> Objects {
    2 << (index % PARAMETER_BITS)
}

fn reachable(program: &Program, subject: Func) -> (Vec<Func>, Vec<Global>) {
    let (mut functions, mut globals) = (Vec::new(), Vec::new());
    let (mut seen_function, mut seen_global) = (SecondaryMap::new(), SecondaryMap::new());
    let mut pending = vec![Address::Function(subject)];
    while let Some(address) = pending.pop() {
        match address {
            Address::Function(function) if !std::mem::replace(&mut seen_function[function], true) => {
                functions.push(function);
                pending.extend(program.functions[function].insts().filter_map(|inst| match inst.op {
                    Op::Call { callee, .. } | Op::FunctionAddress(callee) => Some(Address::Function(callee)),
                    Op::GlobalAddress(global) => Some(Address::Global(global, 0)),
                    _ => None,
                }));
            }
            Address::Global(global, _) if !std::mem::replace(&mut seen_global[global], true) => {
                globals.push(global);
                pending.extend(program.globals[global].pointers.iter().map(|&(_, address)| address));
            }
            _ => {}
        }
    }
    globals.sort_by_key(|global| global.index());
    (functions, globals)
}

#[derive(Clone, Default)]
struct Frame {
    values: SecondaryMap<Value, Objects>,
    /// The contents of slots that are only ever loaded and stored whole.
    slots: SecondaryMap<Slot, Objects>,
    private_slot: SecondaryMap<Value, Option<Slot>>,
    constants: SecondaryMap<Value, Option<i128>>,
    returned: Objects,
}

impl Frame {
    fn new(function: &Function) -> Frame {
        let mut frame = Frame::default();
        for inst in function.insts() {
            match (&inst.op, &inst.results[..]) {
                (&Op::SlotAddress(slot), &[result]) => frame.private_slot[result] = Some(slot),
                (&Op::Const(bits), &[result]) => frame.constants[result] = Some(function.values[result].signed(bits)),
                _ => {}
            }
        }
        let mut escapes: SecondaryMap<Slot, bool> = SecondaryMap::new();
        let mut escape = |value: Value| frame.private_slot[value].into_iter().for_each(|slot| escapes[slot] = true);
        for block in function.blocks.values() {
            block.exit.for_each_operand(&mut escape);
            for inst in &block.insts {
                match inst.op {
                    Op::Load { .. } => {}
                    Op::Store { value, .. } => escape(value),
                    _ => inst.op.for_each_operand(&mut escape),
                }
            }
        }
        frame.private_slot.values_mut().for_each(|slot| *slot = slot.filter(|&slot| !escapes[slot]));
        frame
    }
}

struct Flow<'a> {
    program: &'a Program,
    functions: &'a [Func],
    sizes: &'a [Option<u64>],
    bits: SecondaryMap<Global, Objects>,
    frames: SecondaryMap<Func, Frame>,
    /// What the pointers stored in each object may point to.
    contents: [Objects; 128],
    written: Objects,
    indexed: Objects,
    changed: bool,
}

fn members(mut objects: Objects) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (objects != 0).then(|| objects.trailing_zeros() as usize)?;
        objects &= objects - 1;
        Some(bit)
    })
}

fn grow(set: &mut Objects, more: Objects, changed: &mut bool) {
    *changed |= more & !*set != 0;
    *set |= more;
}

impl<'a> Flow<'a> {
    fn new(program: &'a Program, functions: &'a [Func], globals: &[Global], sizes: &'a [Option<u64>]) -> Flow<'a> {
        let (bits, frames) = Default::default();
        let mut flow =
            Flow { program, functions, sizes, bits, frames, contents: [0; 128], written: 0, indexed: 0, changed: true };
        functions.iter().for_each(|&function| flow.frames[function] = Frame::new(&program.functions[function]));
        let matters =
            |global: &&Global| !program.globals[**global].constant || !program.globals[**global].pointers.is_empty();
        for (k, &global) in globals.iter().filter(matters).enumerate() {
            flow.bits[global] = 2 << (PARAMETER_BITS + k % (127 - PARAMETER_BITS));
        }
        for &global in globals {
            for &(_, address) in &program.globals[global].pointers {
                if let Address::Global(target, _) = address {
                    flow.store(flow.bits[global], flow.bits[target]);
                }
            }
        }
        flow
    }

    fn load(&self, from: Objects) -> Objects {
        members(from).fold(0, |all, bit| all | self.contents[bit])
    }

    fn store(&mut self, into: Objects, pointer: Objects) {
        members(into).for_each(|bit| grow(&mut self.contents[bit], pointer, &mut self.changed));
    }

    fn visit(&mut self, id: Func) {
        let function = &self.program.functions[id];
        for block in function.blocks.values() {
            for inst in &block.insts {
                let objects = self.step(id, inst);
                for &result in inst.results.iter().filter(|&&result| function.values[result] == Type::Ptr) {
                    grow(&mut self.frames[id].values[result], objects, &mut self.changed);
                }
            }
            let frame = &mut self.frames[id];
            for edge in block.exit.edges() {
                for (&argument, &parameter) in edge.arguments.iter().zip(&function.blocks[edge.block].parameters) {
                    let objects = frame.values[argument];
                    grow(&mut frame.values[parameter], objects, &mut self.changed);
                }
            }
            if let Exit::Return(values) = &block.exit {
                values.iter().for_each(|&value| grow(&mut frame.returned, frame.values[value], &mut self.changed));
            }
        }
    }

    /// Takes note of an instruction's effects, and gives what its results may point to.
    fn step(&mut self, id: Func, inst: &Inst) -> Objects {
        let frame = &self.frames[id];
        match inst.op {
            Op::SlotAddress(_) => OTHER,
            Op::GlobalAddress(global) => self.bits[global],
            Op::Select { if_true, if_false, .. } => frame.values[if_true] | frame.values[if_false],
            Op::Offset { base, index, scale } => {
                let (objects, index) = (frame.values[base], frame.constants[index]);
                self.reach(objects, |size| match index {
                    Some(index) => !(0..size.into()).contains(&index.saturating_mul(scale.into())),
                    None => scale.unsigned_abs() % size.max(1) == 0,
                });
                objects
            }
            Op::Load { address } => {
                frame.private_slot[address].map_or_else(|| self.load(frame.values[address]), |slot| frame.slots[slot])
            }
            Op::Store { address, value } => {
                let (into, pointer) = (frame.values[address], frame.values[value]);
                match frame.private_slot[address] {
                    Some(slot) => grow(&mut self.frames[id].slots[slot], pointer, &mut self.changed),
                    None => self.store(into, pointer),
                }
                self.written |= into;
                0
            }
            Op::Memory(MemoryOp::Copy | MemoryOp::Move | MemoryOp::Fill, ref operands) => {
                let (into, from, bytes) =
                    (frame.values[operands[0]], frame.values[operands[1]], frame.constants[operands[2]]);
                self.store(into, self.load(from));
                self.written |= into;
                self.reach(into | from, |size| bytes.is_none_or(|bytes| bytes > size.into()));
                0
            }
            Op::Memory(..) => OTHER,
            Op::Call { callee, ref arguments } => self.call(id, callee, arguments),
            Op::CallIndirect { ref arguments, .. } => {
                let program = self.program;
                let types = || arguments.iter().map(|&argument| &program.functions[id].values[argument]);
                let fits = |callee: &&Func| program.functions[**callee].signature.parameters.iter().eq(types());
                self.functions.iter().filter(fits).fold(0, |all, &callee| all | self.call(id, callee, arguments))
            }
            _ => 0,
        }
    }

    /// Marks the parameters among `objects` for whose item size an access goes past one item.
    fn reach(&mut self, objects: Objects, goes_past: impl Fn(u64) -> bool) {
        for (k, size) in self.sizes.iter().enumerate() {
            if objects & parameter_bit(k) != 0 && size.is_some_and(&goes_past) {
                self.indexed |= parameter_bit(k);
            }
        }
    }

    fn call(&mut self, caller: Func, callee: Func, arguments: &[Value]) -> Objects {
        let Some(entry) = self.program.functions[callee].blocks.values().next() else { return OTHER };
        for (&argument, &parameter) in arguments.iter().zip(&entry.parameters) {
            let objects = self.frames[caller].values[argument];
            grow(&mut self.frames[callee].values[parameter], objects, &mut self.changed);
        }
        self.frames[callee].returned
    }
}
