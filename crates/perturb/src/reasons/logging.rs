//! Adds the log that a `Tracer` reads.
//!
//! After the subject's words come the number of events, then two words for each. After its cells come the number of
//! the event to edit, whether to replace its value rather than change it, and the replacement.

use ir::{
    BinaryOp, Block, Builder, Cfg, Conversion, Exit, Func, Function, Global, GlobalData, Inst, Loc, MemoryOp, Op,
    Order, Phase, Program, SecondaryMap, Signature, Type, Value,
};
use resume::Experiment;
use subject::Point;

/// A place in the code that logs a value.
pub struct Site {
    pub role: Role,
    pub ty: Type,
    pub at: Loc,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Role {
    Point(usize),
    Decision,
    /// The head of a loop: 0 on entry, and 1 after each turn. What the loop carries comes next.
    Turn,
    /// With the name of its variable.
    Carried(Option<String>),
    Call,
    Return,
    /// Where the `Stored` that comes next is written.
    Address,
    Stored,
    /// An operand of a copy or a fill.
    Bulk,
    /// A number of bytes.
    Allocated,
}

pub fn add_log(experiment: &Experiment, points: &[Point]) -> (Program, Vec<Site>) {
    let original = &experiment.subject.program;
    let mut program = original.clone();
    let state = program.globals.push(GlobalData {
        name: "log".into(),
        size: 16,
        bytes: Vec::new(),
        pointers: Vec::new(),
        constant: false,
        variable: None,
    });
    let mut markers = SecondaryMap::new();
    points.iter().enumerate().for_each(|(index, point)| markers[point.marker] = Some(index));
    let mut logger = Logger { experiment, program, state, markers, writers: Vec::new(), sites: Vec::new() };
    for (id, function) in original.functions.iter().filter(|(_, function)| function.is_defined()) {
        logger.program.functions[id] = logger.function(function);
    }
    (logger.program, logger.sites)
}

struct Logger<'a> {
    experiment: &'a Experiment,
    program: Program,
    /// Two 64-bit numbers: the events so far, and 1 in the `Subject` phase or else 0.
    state: Global,
    markers: SecondaryMap<Func, Option<usize>>,
    /// For each type, a function that takes a site and a value, and returns the value to go on with.
    writers: Vec<(Type, Func)>,
    sites: Vec<Site>,
}

impl Logger<'_> {
    fn function(&mut self, function: &Function) -> Function {
        let cfg = Cfg::new(function);
        let mut is_case = SecondaryMap::<Block, bool>::new();
        let switches = function.blocks.values().filter(|data| matches!(data.exit, Exit::Switch { .. }));
        switches.flat_map(|data| data.exit.edges()).for_each(|edge| is_case[edge.block] = true);

        let mut b = Builder::resume(function.clone(), Block::ENTRY);
        for (block, data) in &function.blocks {
            b.block = block;
            b.function.blocks[block].insts.clear();
            let mut places = [data.exit_at].into_iter().chain(data.insts.iter().map(|inst| inst.at));
            b.at = places.find(|&at| at != Loc::UNKNOWN).unwrap_or(function.at);
            if block == Block::ENTRY {
                self.mark(&mut b, Role::Call);
            }
            if is_case[block] {
                self.mark(&mut b, Role::Decision);
            }
            if cfg.is_loop_header(block) {
                let is_repeat = b.function.values.push(Type::BOOL);
                b.function.blocks[block].parameters.push(is_repeat);
                self.log(&mut b, Role::Turn, is_repeat);
                for &value in &data.parameters {
                    let name = function.variables[value].as_ref().map(|variable| variable.name.clone());
                    self.log(&mut b, Role::Carried(name), value);
                }
            }
            data.insts.iter().for_each(|inst| self.inst(&mut b, inst));

            b.at = data.exit_at;
            let mut exit = data.exit.clone();
            match exit {
                Exit::Branch { condition, .. } => self.log(&mut b, Role::Decision, condition),
                Exit::Return(_) => self.mark(&mut b, Role::Return),
                _ => {}
            }
            for edge in exit.edges_mut().filter(|edge| cfg.is_loop_header(edge.block)) {
                let is_repeat = cfg.is_reachable(block) && cfg.is_retreating(block, edge.block);
                edge.arguments.push(b.int(Type::BOOL, is_repeat.into()));
            }
            b.exit(exit);
        }
        b.finish()
    }

    fn inst(&mut self, b: &mut Builder, inst: &Inst) {
        b.at = inst.at;
        match inst.op {
            Op::Call { callee, ref arguments } if self.markers[callee].is_some() => {
                let role = Role::Point(self.markers[callee].expect("it is a marker"));
                let call = self.write(b, role, arguments[0]);
                return b.append(call, inst.results.clone());
            }
            Op::Select { condition, .. } if !inst.synthetic => self.log(b, Role::Decision, condition),
            Op::Store { address, value } => {
                self.log(b, Role::Address, address);
                self.log(b, Role::Stored, value);
            }
            Op::Memory(MemoryOp::Allocate | MemoryOp::AllocateLocal | MemoryOp::Reallocate, ref operands) => {
                self.log(b, Role::Allocated, operands[operands.len() - 1]);
            }
            Op::Memory(MemoryOp::Move | MemoryOp::Copy | MemoryOp::Fill, ref operands) => {
                operands.iter().for_each(|&operand| self.log(b, Role::Bulk, operand));
            }
            Op::Phase(phase) => self.enter(b, phase),
            _ => {}
        }
        b.function.blocks[b.block].insts.push(inst.clone());
    }

    fn enter(&self, b: &mut Builder, phase: Phase) {
        let state = b.value(Op::GlobalAddress(self.state), Type::Ptr);
        let (address, is_on) = (b.offset(state, 8), b.int(Type::I64, (phase == Phase::Subject).into()));
        b.store(address, is_on);
        let (index, value) = (b.int(Type::I64, self.experiment.subject.word_count as i128), b.load(Type::I64, state));
        b.effect(Op::Output { index, value });
    }

    fn mark(&mut self, b: &mut Builder, role: Role) {
        let nothing = b.int(Type::BOOL, 0);
        self.log(b, role, nothing);
    }

    fn log(&mut self, b: &mut Builder, role: Role, mut value: Value) {
        if b.type_of(value) == Type::Ptr {
            value = b.convert(Conversion::PointerToInt, value, Type::Int(8 * self.program.target.pointer_bytes));
        }
        let call = self.write(b, role, value);
        b.value(call, b.type_of(value));
    }

    /// The call that logs a value from a new site.
    fn write(&mut self, b: &mut Builder, role: Role, value: Value) -> Op {
        let (ty, site) = (b.type_of(value), b.int(Type::I64, self.sites.len() as i128));
        self.sites.push(Site { role, ty, at: b.at });
        let known = self.writers.iter().find(|&&(other, _)| other == ty).map(|&(_, writer)| writer);
        let callee = known.unwrap_or_else(|| {
            let writer = self.program.functions.push(self.writer(ty));
            self.writers.push((ty, writer));
            writer
        });
        Op::Call { callee, arguments: vec![site, value] }
    }

    /// Outside the `Subject` phase the count stands still, so what is written then lies beyond the log's end.
    fn writer(&self, ty: Type) -> Function {
        let subject = &self.experiment.subject;
        let mut b = Builder::new("log", Signature { parameters: vec![Type::I64, ty], results: vec![ty] });
        let (site, value) = (b.parameters(Block::ENTRY)[0], b.parameters(Block::ENTRY)[1]);
        let (editing, writing) = (b.add_block(&[]), b.add_block(&[ty]));
        let cell = |b: &mut Builder, k: usize, ty: Type| {
            let index = b.int(Type::I64, (subject.cells.len() + k) as i128);
            b.value(Op::Input(index), ty)
        };

        let state = b.value(Op::GlobalAddress(self.state), Type::Ptr);
        let flag = b.offset(state, 8);
        let (count, is_on) = (b.load(Type::I64, state), b.load(Type::I64, flag));
        let next = b.binary(BinaryOp::Add, count, is_on);
        b.store(state, next);
        let chosen = cell(&mut b, 0, Type::I64);
        let (reached, passed) =
            (b.compare(Order::Unsigned.eq(), count, chosen), b.compare(Order::Unsigned.gt(), next, chosen));
        let is_chosen = b.binary(BinaryOp::And, reached, passed);
        b.branch(is_chosen, editing, ir::Edge { block: writing, arguments: vec![value] });

        b.block = editing;
        let replacement = cell(&mut b, 2, if ty.is_float() { ty } else { Type::I64 });
        let replacement = b.resize(replacement, ty, true);
        let (replaces, changed) = (cell(&mut b, 1, Type::BOOL), self.experiment.change.build(&mut b, value));
        let edited = b.select(replaces, replacement, changed);
        b.jump(writing, &[edited]);

        b.block = writing;
        let value = b.parameters(writing)[0];
        let (twice, bits) = (b.binary(BinaryOp::Add, count, count), folded(&mut b, value));
        for (k, value) in [site, bits].into_iter().enumerate() {
            let first = b.int(Type::I64, (subject.word_count + 1 + k) as i128);
            let index = b.binary(BinaryOp::Add, first, twice);
            b.effect(Op::Output { index, value });
        }
        b.exit(Exit::Return(vec![value]));
        b.finish()
    }
}

/// A value of at most 64 bits, which is a hash if the value has more.
fn folded(b: &mut Builder, value: Value) -> Value {
    let ty = b.type_of(value);
    if ty.bits() <= 64 {
        return value;
    }
    let (half, odd) = (b.int(ty, 64), b.int(Type::I64, 0x9e37_79b9_7f4a_7c15));
    let high = b.binary(BinaryOp::LShr, value, half);
    let (low, high) = (b.resize(value, Type::I64, false), b.resize(high, Type::I64, false));
    let mixed = b.binary(BinaryOp::Mul, high, odd);
    b.binary(BinaryOp::Add, low, mixed)
}
