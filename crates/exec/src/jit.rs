//! The executor that searches use: the program, compiled by Cranelift with its checks and probes.
#![allow(unsafe_code)]

mod access;
mod anchors;
mod calls;
mod code;
mod context;
mod control;
mod coroutine;
mod facts;
mod host_stack;
mod lower;
mod numeric;
mod pauses;
mod repeats;
mod rewindable;

use std::sync::Arc;

use ir::{Func, Program};

use self::code::Code;
pub(crate) use self::code::Effort;
use self::context::Context;
pub use self::host_stack::STACK_BYTES;
pub use self::repeats::RepeatFinder;
pub use self::rewindable::{Pause, Rewindable};
use crate::cause::{Cause, Resource};
use crate::machine::Machine;
use crate::{Event, Executor, Limits, Outcome, Probing, Stop};

pub struct Jit {
    context: Box<Context>,
    /// `None` if the machine has an obstacle.
    code: Option<Code>,
    mode: Mode,
}

/// What is compiled in besides the checks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Path,
    Trace,
    Repeats,
    Rewind,
}

impl Jit {
    /// The entry must take and return nothing. Only what it reaches is compiled.
    pub fn compile(program: Arc<Program>, entry: Func, word_count: usize, probing: Probing) -> Result<Jit, String> {
        let mode = if probing == Probing::Path { Mode::Path } else { Mode::Trace };
        Jit::build(program, entry, word_count, mode, Effort::Optimized)
    }

    pub(crate) fn build(
        program: Arc<Program>,
        entry: Func,
        word_count: usize,
        mode: Mode,
        effort: Effort,
    ) -> Result<Jit, String> {
        check(&program, entry)?;
        let mut context = Box::new(Context::new(Machine::new(program, entry, word_count)));
        let code =
            if context.machine.obstacle.is_some() { None } else { Some(Code::compile(&mut context, mode, effort)?) };
        Ok(Jit { context, code, mode })
    }

    /// Compiled code reads cells at fixed indices unchecked.
    #[cold]
    fn run_padded(&mut self, cells: &[u64], length: usize) -> Outcome {
        let mut padded = cells.to_vec();
        padded.resize(length, 0);
        self.run(&padded)
    }

    #[cold]
    fn refuse(&mut self) -> Outcome {
        let machine = &mut self.context.machine;
        machine.halt(machine.obstacle.unwrap_or(Cause::Exhausted(Resource::HostStack)));
        machine.outcome()
    }
}

/// Compiled code is only as safe as the program is well formed.
fn check(program: &Program, entry: Func) -> Result<(), String> {
    ir::verify(program)?;
    if program.functions[entry].signature != ir::Signature::default() {
        return Err("the entry must take and return nothing".into());
    }
    Ok(())
}

impl Executor for Jit {
    #[inline]
    fn run(&mut self, cells: &[u64]) -> Outcome {
        let context = &mut *self.context;
        context.machine.reset();
        if self.mode == Mode::Trace {
            context.machine.trace.clear();
        }
        let Some(code) = &self.code else { return self.refuse() };
        if cells.len() < code.fixed_cells {
            return self.run_padded(cells, code.fixed_cells);
        }
        context.stack_floor = host_stack::floor() + code.stack_reserve;
        if host_stack::position() < context.stack_floor {
            return self.refuse();
        }
        (context.cells, context.cell_count) = (cells.as_ptr().expose_provenance(), cells.len());
        // SAFETY: the code was compiled for this context from a verified program, and checks each access that it
        // makes. The cells are as many as it reads unchecked, and the stack has the room that it needs.
        unsafe { (code.entry)(context, cells.as_ptr()) };
        if self.mode == Mode::Trace {
            context.machine.trace.finish();
        }
        context.machine.outcome()
    }

    fn set_limits(&mut self, limits: Limits) {
        self.context.machine.set_limits(limits);
    }

    #[inline]
    fn words(&self) -> &[u64] {
        &self.context.machine.words
    }

    #[inline]
    fn path(&self) -> u64 {
        self.context.machine.path()
    }

    #[inline]
    fn steps(&self) -> u64 {
        self.context.machine.steps()
    }

    #[inline]
    fn events(&self) -> &[Event] {
        &self.context.machine.trace.events
    }

    fn stop(&self) -> Stop {
        self.context.machine.stop()
    }
}
