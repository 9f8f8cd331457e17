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
/// Whatever the pointers inside the arguments point to.
const INSIDE: Objects = 1 << 127;

#[derive(Default)]
pub struct Usage {
    pub read_globals: Vec<Global>,
    pub written_globals: Vec<Global>,
    /// Whether a global that can change is in reach.
    pub has_globals: bool,
    pub parameters: Vec<PointerUse>,
    pub calls_indirectly: bool,
    /// Whether a function pointer inside an argument may be called.
    pub calls_inside: bool,
    /// Whether a pointer inside an argument may be followed or called.
    pub follows_inside: bool,
    /// As [`PointerUse::farthest`], for the pointers inside the arguments.
    pub farthest_inside: u64,
}

/// What the code may do with a parameter that is a pointer.
#[derive(Clone, Copy, Default)]
pub struct PointerUse {
    /// Whether it is followed, called, compared or made a number: anything but passed on and stored.
    pub is_used: bool,
    pub is_read: bool,
    /// Whether the code reaches past the first item.
    pub is_indexed: bool,
    /// The largest constant number of bytes that is added to it.
    pub farthest: u64,
}

pub fn usage(program: &Program, subject: Func, prototype: &Prototype) -> Usage {
    let (functions, globals) = reachable(program, subject);
    let pointee_size = |parameter: &ir::Parameter| match program.types[parameter.ty] {
        SourceType::Pointer { pointee, .. } if program.types[pointee] == SourceType::Void => Some(1),
        SourceType::Pointer { pointee, .. } => program.types[pointee].size(&program.types, program.target),
        _ => None,
    };
    let sizes: Vec<Option<u64>> = prototype.parameters.iter().map(pointee_size).collect();
    let is_variable =
        |global: &Global| !program.globals[*global].constant && program.globals[*global].variable.is_some();
    let calls_indirectly =
        functions.iter().any(|&f| program.functions[f].insts().any(|inst| matches!(inst.op, Op::CallIndirect { .. })));
    let has_globals = globals.iter().any(|&global| !program.globals[global].constant);
    if !program.functions[subject].signature.parameters.contains(&Type::Ptr) && !globals.iter().any(is_variable) {
        let parameters = vec![PointerUse::default(); sizes.len()];
        return Usage { parameters, has_globals, calls_indirectly, ..Usage::default() };
    }
    let mut flow = Flow::new(program, &functions, &globals, &sizes);
    flow.enter(subject, prototype);
    while std::mem::take(&mut flow.changed) {
        functions.iter().for_each(|&function| flow.visit(function));
    }
    let of_parameter = |bit: Objects| PointerUse {
        is_used: (flow.read | flow.written | flow.called | flow.examined) & bit != 0,
        is_read: flow.read & bit != 0,
        is_indexed: flow.indexed & bit != 0,
        farthest: flow.farthest[bit.trailing_zeros() as usize],
    };
    let among = |objects| globals.iter().copied().filter(|g| is_variable(g) && objects & flow.bits[*g] != 0).collect();
    Usage {
        read_globals: among(flow.read),
        written_globals: among(flow.written),
        has_globals,
        parameters: (0..sizes.len()).map(parameter_bit).map(of_parameter).collect(),
        calls_indirectly,
        calls_inside: flow.called & INSIDE != 0,
        follows_inside: (flow.read | flow.written | flow.called) & INSIDE != 0,
        farthest_inside: flow.farthest[127],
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
    farthest: [u64; 128],
    read: Objects,
    written: Objects,
    called: Objects,
    examined: Objects,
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
        let mut flow = Flow {
            program,
            functions,
            sizes,
            bits,
            frames,
            contents: [0; 128],
            farthest: [0; 128],
            read: 0,
            written: 0,
            called: 0,
            examined: 0,
            indexed: 0,
            changed: true,
        };
        functions.iter().for_each(|&function| flow.frames[function] = Frame::new(&program.functions[function]));
        let matters =
            |global: &&Global| !program.globals[**global].constant || !program.globals[**global].pointers.is_empty();
        for (k, &global) in globals.iter().filter(matters).enumerate() {
            flow.bits[global] = 2 << (PARAMETER_BITS + k % (126 - PARAMETER_BITS));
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

    /// Makes the pointers among the subject's arguments point to their parameters' objects.
    fn enter(&mut self, subject: Func, prototype: &Prototype) {
        let function = &self.program.functions[subject];
        let hidden = usize::from(prototype.result_passing == Passing::Indirect);
        let mut values = function.blocks[ir::Block::ENTRY].parameters.iter().skip(hidden);
        for (k, parameter) in prototype.parameters.iter().enumerate() {
            let count = if let Passing::Direct(pieces) = &parameter.passing { pieces.len() } else { 1 };
            let ty = &self.program.types[parameter.ty];
            let is_pointer = ty.scalar().is_some() || matches!(ty, SourceType::Sequence(_));
            for &value in values.by_ref().take(count).filter(|&&value| function.values[value] == Type::Ptr) {
                self.frames[subject].values[value] = if is_pointer { parameter_bit(k) } else { INSIDE };
            }
            self.store(parameter_bit(k) | INSIDE, INSIDE);
        }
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
                let bytes = index.and_then(|index| u64::try_from(index.saturating_mul(scale.into())).ok());
                members(objects).for_each(|bit| self.farthest[bit] = self.farthest[bit].max(bytes.unwrap_or(0)));
                self.reach(objects, |size| match index {
                    Some(index) => !(0..size.into()).contains(&index.saturating_mul(scale.into())),
                    None => scale.unsigned_abs() % size.max(1) == 0,
                });
                objects
            }
            Op::Compare(_, a, b) => {
                self.examined |= frame.values[a] | frame.values[b];
                0
            }
            Op::Convert(_, a) | Op::Extent(a) => {
                self.examined |= frame.values[a];
                0
            }
            Op::Load { address } => {
                self.read |= frame.values[address];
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
                self.read |= from;
                self.reach(into | from, |size| bytes.is_none_or(|bytes| bytes > size.into()));
                0
            }
            Op::Memory(_, ref operands) => {
                operands.iter().for_each(|&operand| self.read |= frame.values[operand]);
                OTHER
            }
            Op::Call { callee, ref arguments } => self.call(id, callee, arguments),
            Op::CallIndirect { callee, ref arguments } => {
                self.called |= frame.values[callee];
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
