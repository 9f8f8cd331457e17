//! These are unit tests so that Cranelift's verifier is on.

mod findings;
mod generator;
mod idioms;
mod limits;
mod observing;
mod random;
mod repeats;
mod rewinding;

use std::sync::Arc;

use ir::{
    BinaryOp, Block, Builder, Edge, Exit, Func, GlobalData, Loc, Location, MemoryOp, Op, Order, Probe, ProbeId,
    ProbeKind, Program, Signature, SlotData, SourceFile, Type, Value,
};

use crate::{Event, Executor, Interpreter, Jit, Limits, Outcome, Probing, Stop};

const WORDS: usize = 8;

/// All that a run shows.
#[derive(Clone, Debug, PartialEq)]
struct Run {
    outcome: Outcome,
    stop: Stop,
    steps: u64,
    path: u64,
    words: Vec<u64>,
    events: Vec<Event>,
}

impl Run {
    fn of(executor: &mut dyn Executor, cells: &[u64]) -> Run {
        let outcome = executor.run(cells);
        let (words, events) = (executor.words().to_vec(), executor.events().to_vec());
        Run { outcome, stop: executor.stop(), steps: executor.steps(), path: executor.path(), words, events }
    }
}

/// The interpreter and both kinds of compiled code, which must agree.
struct Executors {
    interpreter: Interpreter,
    tracing: Jit,
    fast: Jit,
}

impl Executors {
    fn new(program: Program, entry: Func) -> Executors {
        let program = Arc::new(program);
        let compile = |probing| Jit::compile(program.clone(), entry, WORDS, probing).unwrap();
        let (tracing, fast) = (compile(Probing::Trace), compile(Probing::Path));
        Executors { interpreter: Interpreter::new(program, entry, WORDS), tracing, fast }
    }

    fn limited(mut self, steps: u64, events_per_probe: u32) -> Executors {
        let all: [&mut dyn Executor; 3] = [&mut self.interpreter, &mut self.tracing, &mut self.fast];
        all.into_iter().for_each(|executor| executor.set_limits(Limits { steps, events_per_probe }));
        self
    }

    #[track_caller]
    fn run(&mut self, cells: &[u64]) -> Run {
        let reference = Run::of(&mut self.interpreter, cells);
        assert_eq!(Run::of(&mut self.tracing, cells), reference, "with a trace, on {cells:x?}");
        let untraced = Run { events: Vec::new(), ..reference.clone() };
        assert_eq!(Run::of(&mut self.fast, cells), untraced, "with the path alone, on {cells:x?}");
        reference
    }
}

/// A program that is being written by hand. It dereferences to the builder of the current function.
struct Draft {
    program: Program,
    builder: Builder,
}

impl std::ops::Deref for Draft {
    type Target = Builder;
    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl std::ops::DerefMut for Draft {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

/// A program whose entry is what `body` builds, followed by a return.
fn program(body: impl FnOnce(&mut Draft)) -> (Program, Func) {
    let mut draft = Draft { program: Program::default(), builder: Builder::new("", Signature::default()) };
    let entry = draft.define("entry", &[], &[], |draft, _, _| {
        body(draft);
        Vec::new()
    });
    (draft.program, entry)
}

fn executors(body: impl FnOnce(&mut Draft)) -> Executors {
    let (program, entry) = program(body);
    Executors::new(program, entry)
}

/// Runs on a thread that has the stack which executors ask for.
fn with_large_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(crate::STACK_BYTES).spawn(test).unwrap().join().unwrap();
}

impl Draft {
    /// `body` is given the function itself and its parameters, and gives what it returns.
    fn define(
        &mut self,
        name: &str,
        parameters: &[Type],
        results: &[Type],
        body: impl FnOnce(&mut Draft, Func, &[Value]) -> Vec<Value>,
    ) -> Func {
        let signature = Signature { parameters: parameters.to_vec(), results: results.to_vec() };
        let func = self.program.functions.push(ir::Function::new(name, signature.clone()));
        let outer = std::mem::replace(&mut self.builder, Builder::new(name, signature));
        let parameters = self.parameters(Block::ENTRY).to_vec();
        let returned = body(self, func, &parameters);
        self.exit(Exit::Return(returned));
        self.program.functions[func] = std::mem::replace(&mut self.builder, outer).finish();
        func
    }

    /// Places what follows on a line.
    fn line(&mut self, line: u32) -> Loc {
        let file = self.program.sources.add_file(SourceFile { path: "test.c".into(), is_users: true, text: None });
        self.at = self.program.sources.intern(Location { file, line, column: 1, inlined_at: Loc::UNKNOWN });
        self.at
    }

    fn long(&mut self, value: i64) -> Value {
        self.int(Type::I64, value.into())
    }

    fn input(&mut self, index: i64, ty: Type) -> Value {
        let index = self.long(index);
        self.value(Op::Input(index), ty)
    }

    fn output(&mut self, index: i64, value: Value) {
        let index = self.long(index);
        self.effect(Op::Output { index, value });
    }

    fn plus(&mut self, value: Value, addend: i64) -> Value {
        let ty = self.type_of(value);
        let addend = self.int(ty, addend.into());
        self.binary(BinaryOp::Add, value, addend)
    }

    fn local(&mut self, size: u64) -> Value {
        self.slot(SlotData { size, variable: None })
    }

    fn global(&mut self, size: u64, bytes: &[u8], constant: bool) -> Value {
        let data = GlobalData {
            name: "g".into(),
            size,
            bytes: bytes.to_vec(),
            pointers: Vec::new(),
            constant,
            variable: None,
        };
        let global = self.program.globals.push(data);
        self.value(Op::GlobalAddress(global), Type::Ptr)
    }

    fn allocate(&mut self, op: MemoryOp, size: Value) -> Value {
        self.value(Op::Memory(op, vec![size]), Type::Ptr)
    }

    fn malloc(&mut self, size: i64) -> Value {
        let size = self.long(size);
        self.allocate(MemoryOp::Allocate, size)
    }

    fn free(&mut self, pointer: Value) {
        self.effect(Op::Memory(MemoryOp::Free, vec![pointer]));
    }

    fn element(&mut self, base: Value, index: Value, scale: i64) -> Value {
        self.value(Op::Offset { base, index, scale }, Type::Ptr)
    }

    fn call(&mut self, callee: Func, arguments: &[Value]) -> Vec<Value> {
        let results = self.program.functions[callee].signature.results.clone();
        self.push(Op::Call { callee, arguments: arguments.to_vec() }, &results)
    }

    fn probe(&mut self, outcome: Option<Value>, operands: [Value; 2]) -> ProbeId {
        let probe =
            Probe { kind: ProbeKind::Step, ty: self.type_of(operands[0]), at: self.at, decides: outcome.is_some() };
        let probe = self.program.probes.push(probe);
        self.effect(Op::Probe { probe, outcome, operands });
        probe
    }

    /// A `do`-`while` loop. `body` is given the state, and gives whether to go on and the next state.
    fn repeat(&mut self, start: &[Value], body: impl FnOnce(&mut Draft, &[Value]) -> (Value, Vec<Value>)) {
        let types: Vec<Type> = start.iter().map(|&value| self.type_of(value)).collect();
        let (header, after) = (self.add_block(&types), self.add_block(&[]));
        self.jump(header, start);
        self.block = header;
        let state = self.parameters(header).to_vec();
        let (again, arguments) = body(self, &state);
        self.branch(again, Edge { block: header, arguments }, after);
        self.block = after;
    }

    /// Runs `body` for 0 up to `count`, and at least once.
    fn count_to(&mut self, count: Value, body: impl FnOnce(&mut Draft, Value)) {
        let zero = self.long(0);
        self.repeat(&[zero], |d, state| {
            body(d, state[0]);
            let next = d.plus(state[0], 1);
            (d.compare(Order::Unsigned.lt(), next, count), vec![next])
        });
    }

    fn when(&mut self, condition: Value, body: impl FnOnce(&mut Draft)) {
        let (then, after) = (self.add_block(&[]), self.add_block(&[]));
        self.branch(condition, then, after);
        self.block = then;
        body(self);
        self.jump(after, &[]);
        self.block = after;
    }
}
