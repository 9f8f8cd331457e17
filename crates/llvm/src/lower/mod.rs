//! Lowers one function.
//!
//! A block is lowered only after an edge has reached it. So its dominators come before it, whatever the order of the
//! text, and what lies only beyond an unsupported instruction is dropped.

mod calls;
mod checks;
mod control;
mod floats;
mod halts;
mod intrinsics;
mod libc;
mod libm;
mod memory;
mod rust;
mod values;
mod volatile;
mod writers;

use std::collections::BTreeSet;

use ir::{Block, Builder, Exit, FaultId, FaultKind, Function, Global, Loc, Op, Slot, Value};
use rustc_hash::FxHashMap;

pub use halts::is_fatal_handler;
pub use libm::libm_prototype;
pub use rust::{Sources, only_formats, stand_in};

use crate::debug::Unit;
use crate::linker::Defined;
use crate::rust_name::is_standard;
use crate::syntax::{BasicBlock, Header, Instruction, Operation};
use crate::{Linker, Module, RustName, unreadable};

struct Lowerer<'a, 'l> {
    linker: &'a mut Linker<'l>,
    unit: &'a Unit,
    module: &'a Module,
    builder: Builder,
    /// Whether signed overflow is defined.
    wraps: bool,
    /// The message that this copy of Rust's `expect` is called with.
    expected: Option<String>,

    body: &'a [BasicBlock<'a>],
    labels: FxHashMap<&'a str, usize>,
    /// What each block of the body became, once an edge reached it.
    blocks: Vec<Option<Block>>,
    waiting: BTreeSet<usize>,
    current: usize,

    /// The scalars of each local name, or why it cannot be used.
    locals: FxHashMap<&'a str, Result<Vec<Value>, String>>,
    slots: FxHashMap<Value, Slot>,
    globals: FxHashMap<Value, Global>,
    /// Divisors that the compiler's own check has shown not to be zero, with the block that the check leads to.
    checked_divisors: Vec<(usize, &'a str)>,
}

/// Why a block ends before its terminator.
enum Stop {
    Unsupported(String),
    Fail(FaultId),
}

type Lowered<T> = Result<T, Stop>;

impl<T: Into<String>> From<T> for Stop {
    fn from(reason: T) -> Stop {
        Stop::Unsupported(reason.into())
    }
}

/// Gives a declaration the body, name, position and prototype that its module has for it.
pub fn definition(linker: &mut Linker, defined: &Defined, declaration: Function, expected: Option<String>) -> Function {
    let (unit, item) = (&defined.unit, defined.item());
    let Ok((header, caller)) = unit.module.declared_header(item) else { return declaration };
    let body = unit.module.body(item, &header);
    let mut builder = Builder::new(declaration.name, declaration.signature);
    if let Some(subprogram) = unit.module.description(item) {
        let (function, mut debug) = (&mut builder.function, linker.debug(unit));
        let rust = unit.module.rust_name(&item.symbol, Some(&subprogram));
        let name = rust.as_ref().map(RustName::to_string).or_else(|| subprogram.string("name"));
        function.name = name.unwrap_or_else(|| item.symbol.clone());
        function.at = debug.location(subprogram.id);
        function.prototype = match rust {
            None => debug.prototype(&subprogram, &header, &body),
            Some(name) if is_standard(&name.crate_name) => None,
            Some(_) => debug.rust_prototype(&subprogram, &header),
        };
    }
    let mut lowerer = Lowerer { expected, ..Lowerer::new(linker, unit, builder, &body) };
    if let Some(name) = caller {
        lowerer.bind_caller(name);
    }
    halts::end_halts(lowerer.function(&header), &unit.module)
}

/// Gives a body to a function of the C library, for calls through a pointer. Any other stays a declaration.
pub fn external(linker: &mut Linker, unit: &Unit, declaration: Function) -> Function {
    let builder = Builder::new(&declaration.name, declaration.signature.clone());
    let arguments = builder.parameters(Block::ENTRY).to_vec();
    let mut lowerer = Lowerer::new(linker, unit, builder, &[]);
    match lowerer.library_call(&declaration.name, &arguments, &declaration.signature.results) {
        Ok(None) => match rust::missing(&declaration.name) {
            Some(reason) => lowerer.stop(reason.into()),
            None => return declaration,
        },
        Ok(Some(results)) => lowerer.builder.exit(Exit::Return(results)),
        Err(stop) => lowerer.stop(stop),
    }
    Function { prototype: declaration.prototype, ..lowerer.builder.finish() }
}

impl<'a, 'l> Lowerer<'a, 'l> {
    fn new(linker: &'a mut Linker<'l>, unit: &'a Unit, builder: Builder, body: &'a [BasicBlock<'a>]) -> Self {
        Lowerer {
            wraps: unit.id == Unit::STAND_INS || linker.library.wraps(unit.id),
            expected: None,
            linker,
            unit,
            module: &unit.module,
            builder,
            body,
            labels: body.iter().enumerate().map(|(index, block)| (&*block.label, index)).collect(),
            blocks: vec![None; body.len()],
            waiting: BTreeSet::new(),
            current: 0,
            locals: FxHashMap::default(),
            slots: FxHashMap::default(),
            globals: FxHashMap::default(),
            checked_divisors: Vec::new(),
        }
    }

    fn function(mut self, header: &Header<'a>) -> Function {
        self.builder.at = self.builder.function.at;
        if let Err(stop) = self.bind_parameters(header).and_then(|()| self.block(0)) {
            self.stop(stop);
        }
        while let Some(index) = self.waiting.pop_first() {
            if let Err(stop) = self.block(index) {
                self.stop(stop);
            }
        }
        self.builder.finish()
    }

    fn bind_parameters(&mut self, header: &Header<'a>) -> Lowered<()> {
        let mut remaining = self.builder.parameters(Block::ENTRY).to_vec().into_iter();
        for formal in &header.parameters {
            let mut values: Vec<Value> = remaining.by_ref().take(self.module.passed_leaves(&formal.ty).len()).collect();
            if let (Some(ty), [address]) = (&formal.attributes.copied, &mut values[..]) {
                *address = self.copy_argument(*address, ty)?;
            }
            self.locals.insert(formal.name, self.module.leaves(&formal.ty).map(|_| values));
        }
        Ok(())
    }

    fn block(&mut self, index: usize) -> Lowered<()> {
        self.current = index;
        self.builder.block = self.blocks[index].unwrap_or(Block::ENTRY);
        let instructions = &self.body[index].instructions;
        // Code with no position of its own takes that of its neighbours.
        let first = instructions.iter().filter(|_| index > 0).find_map(|instruction| self.position(instruction));
        self.builder.at = first.unwrap_or(self.builder.function.at);
        for instruction in instructions {
            self.builder.at = self.position(instruction).unwrap_or(self.builder.at);
            self.builder.synthetic = instruction.synthetic;
            if self.terminator(instruction)? {
                return Ok(());
            }
            self.instruction(instruction)?;
        }
        Err(unreadable("a block has no end").into())
    }

    fn instruction(&mut self, instruction: &'a Instruction<'a>) -> Lowered<()> {
        match &instruction.operation {
            Operation::Phi(..) | Operation::Nothing => {}
            &Operation::Variable { local, variable, in_memory } => self.name_variable(local, variable, in_memory),
            Operation::Call(call) => match self.panic_call(instruction) {
                Some(fault) => return Err(fault),
                None => self.call(call, instruction)?,
            },
            operation => {
                self.check_expanded_absolute(instruction)?;
                let values = self.outside_access(instruction)?.map_or_else(|| self.operation(operation), Ok)?;
                self.locals.extend(instruction.result.map(|name| (name, Ok(values))));
            }
        }
        Ok(())
    }

    fn position(&mut self, instruction: &Instruction) -> Option<Loc> {
        let at = self.linker.debug(self.unit).location(instruction.location?);
        self.linker.program.sources.location(at).filter(|location| location.line > 0).map(|_| at)
    }

    fn name_variable(&mut self, local: &str, variable: u32, in_memory: bool) {
        let Some(Ok(values)) = self.locals.get(local) else { return };
        let (&[value], Some(node)) = (&values[..], self.module.node(variable)) else { return };
        let Some(variable) = self.linker.debug(self.unit).variable(&node) else { return };
        if !in_memory {
            self.builder.function.variables[value] = Some(variable);
        } else if let Some(&slot) = self.slots.get(&value) {
            self.builder.function.slots[slot].variable = Some(variable);
        }
    }

    fn stop(&mut self, stop: Stop) {
        self.builder.exit(match stop {
            Stop::Unsupported(reason) => Exit::Unsupported(reason),
            Stop::Fail(fault) => Exit::Fail(fault),
        });
    }

    fn fail(&mut self, kind: FaultKind, message: &str) -> Stop {
        Stop::Fail(self.linker.fault(kind, message))
    }

    fn check(&mut self, ok: Value, kind: FaultKind, message: &str) {
        let fault = self.linker.fault(kind, message);
        self.synthetic(|this| this.builder.effect(Op::Check { ok, fault }));
    }

    /// Emits code that is no decision of the user's.
    fn synthetic<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.builder.synthetic, true);
        let result = emit(self);
        self.builder.synthetic = before;
        result
    }
}
