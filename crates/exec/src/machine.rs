//! The state of a run that the interpreter and compiled code have in common, and the operations on it that are too
//! large to compile in line.

use std::sync::Arc;

use ir::{Conversion, Func, Inst, Loc, MemoryOp, Op, Phase, Program, Signature, Type};

use crate::cause::Cause;
use crate::memory::{Memory, Origin};
use crate::plan::{BYTES_PER_STEP_LOG2, MODEL_STACK_BYTES, Plan};
use crate::trace::{PATH_SEED, Trace};
use crate::{Limits, Outcome, Stop, math, pointer};

/// How many places a stop keeps at each end of a deep stack.
const STACK_END: usize = 32;

pub struct Machine {
    pub program: Arc<Program>,
    pub plan: Arc<Plan>,
    pub memory: Memory,
    pub trace: Trace,
    /// Never resized: compiled code knows its address.
    pub words: Vec<u64>,
    pub step_limit: i64,
    /// The steps that are left. Negative once they have run out.
    pub fuel: i64,
    /// How much of the modelled stack is in use.
    pub stack_top: u64,
    pub phase: Phase,
    /// A hash for each phase, of which only the subject's is shown.
    pub paths: [u64; 3],
    /// Why no run can start, if none can.
    pub obstacle: Option<Cause>,
    /// Why the run ended, unless it returned.
    pub cause: Option<Cause>,
    /// Where it ended, innermost first. Stale unless there is a cause.
    pub stack: Vec<Loc>,
}

impl Machine {
    pub fn new(program: Arc<Program>, entry: Func, word_count: usize) -> Machine {
        let plan = Arc::new(Plan::new(&program, entry));
        let (memory, obstacle) = match Memory::new(&program, &plan) {
            Ok(memory) => (memory, plan.functions.is_empty().then_some(Cause::Undefined(entry))),
            Err(cause) => (Memory::empty(), Some(cause)),
        };
        let Limits { steps, events_per_probe } = Limits::default();
        Machine {
            trace: Trace::new(program.probes.len(), events_per_probe),
            program,
            plan,
            memory,
            words: vec![0; word_count],
            step_limit: steps as i64,
            fuel: steps as i64,
            stack_top: 0,
            phase: Phase::Setup,
            paths: [PATH_SEED; 3],
            obstacle,
            cause: None,
            stack: Vec::new(),
        }
    }

    pub fn set_limits(&mut self, limits: Limits) {
        let steps = self.steps() as i64;
        self.step_limit = limits.steps.min(i64::MAX as u64) as i64;
        self.fuel = self.step_limit - steps.min(self.step_limit);
        self.trace.events_per_probe = limits.events_per_probe;
    }

    /// Gets ready for a run, but for the trace.
    #[inline]
    pub fn reset(&mut self) {
        self.memory.reset();
        self.fuel = self.step_limit;
        self.stack_top = 0;
        self.phase = Phase::Setup;
        self.paths[Phase::Subject as usize] = PATH_SEED;
        self.cause = None;
    }

    /// Ends the run. The places are still to be pushed.
    pub fn halt(&mut self, cause: Cause) {
        self.cause = Some(cause);
        self.stack.clear();
    }

    #[inline]
    pub fn outcome(&self) -> Outcome {
        self.cause.map_or(Outcome::Returned, Cause::outcome)
    }

    #[inline]
    pub fn path(&self) -> u64 {
        self.paths[Phase::Subject as usize]
    }

    #[inline]
    pub fn steps(&self) -> u64 {
        (self.step_limit - self.fuel.max(0)) as u64
    }

    pub fn stop(&self) -> Stop {
        let Some(cause) = self.cause else { return Stop { phase: self.phase, ..Stop::default() } };
        let stack = match self.stack.len() {
            0 => vec![self.program.functions[self.plan.entry].at],
            depth if depth <= 2 * STACK_END => self.stack.clone(),
            depth => [&self.stack[..STACK_END], &self.stack[depth - STACK_END..]].concat(),
        };
        Stop { stack, phase: self.phase, ..cause.describe(&self.program, &self.memory) }
    }

    pub fn charge(&mut self, steps: u64) -> Result<(), Cause> {
        self.fuel = self.fuel.saturating_sub_unsigned(steps);
        if self.fuel < 0 { Err(Cause::OutOfSteps) } else { Ok(()) }
    }

    /// The defined function that a call through this pointer enters.
    pub fn callee(&self, pointer: u64, fits: impl Fn(&Signature) -> bool) -> Result<Func, Cause> {
        let callee = Func::from_u32(pointer::index(pointer) as u32);
        if pointer != pointer::to_function(callee) || !self.plan.address_taken.contains(&callee) {
            return Err(Cause::NotAFunction(pointer));
        }
        match &self.program.functions[callee] {
            function if !function.is_defined() => Err(Cause::Undefined(callee)),
            function if !fits(&function.signature) => Err(Cause::WrongSignature(callee)),
            _ => Ok(callee),
        }
    }

    /// Computes a number, or converts a pointer.
    pub fn compute(&mut self, op: &Op, operands: &[(Type, u128)], result: Type) -> Result<u128, Cause> {
        match *op {
            Op::Math(function, _) => {
                self.charge(math::steps(function, operands))?;
                math::evaluate_math(function, operands).ok_or(Cause::MissingMath(function))
            }
            Op::Convert(Conversion::PointerToInt, _) => Ok(self.memory.pointer_to_int(operands[0].1 as u64)?.into()),
            Op::Convert(Conversion::IntToPointer, _) => Ok(self.memory.int_to_pointer(operands[0].1 as u64).into()),
            _ => Ok(ir::evaluate(op, operands, result).expect("a verified operation has a value")),
        }
    }

    /// Calls a function that has a host.
    pub fn call_hosted(&mut self, callee: Func, arguments: &[f64]) -> Result<u128, Cause> {
        let host = self.program.functions[callee].host.as_ref().ok_or(Cause::Undefined(callee))?;
        let (result, steps) = host.0(arguments);
        self.charge(steps).map(|()| result.to_bits().into())
    }

    /// Carries out an `Op::Memory`, and gives its result, if it has one. The first `fixed_locals` locals are the slots
    /// of this call and what its callers own.
    pub fn manage_memory(&mut self, inst: &Inst, operands: [u64; 3], fixed_locals: usize) -> Result<u64, Cause> {
        let Op::Memory(op, _) = inst.op else { unreachable!("{:?} is no memory operation", inst.op) };
        let (memory, [a, b, c]) = (&mut self.memory, operands);
        let granted = |pointer: u64, size: u64| (pointer, if pointer == 0 { 0 } else { size });
        let (result, bytes) = match op {
            MemoryOp::Allocate => granted(memory.allocate(a, Origin::Heap(inst.at))?, a),
            MemoryOp::AllocateArgument => granted(memory.allocate(a, Origin::Argument(inst.at))?, a),
            MemoryOp::Reallocate => granted(memory.reallocate(a, b, Origin::Heap(inst.at))?, b),
            MemoryOp::Free => memory.free(a).map(|()| (0, 0))?,
            MemoryOp::AllocateLocal if a > MODEL_STACK_BYTES - self.stack_top => return Err(Cause::StackOverflow),
            MemoryOp::AllocateLocal => {
                memory.stack_generation += 1;
                let pointer = memory.push_local(self.stack_top, a, Origin::VariableLength)?;
                self.stack_top += a;
                (pointer, a)
            }
            MemoryOp::MarkLocals => (memory.local_count() as u64, 0),
            MemoryOp::ReleaseLocals => {
                self.stack_top = memory.release_locals(fixed_locals.max(a as usize)).unwrap_or(self.stack_top);
                (0, 0)
            }
            MemoryOp::Move | MemoryOp::Copy => memory.copy(a, b, c, op == MemoryOp::Move).map(|()| (0, c))?,
            MemoryOp::Fill => memory.fill(a, b as u8, c).map(|()| (0, c))?,
        };
        self.charge(bytes >> BYTES_PER_STEP_LOG2)?;
        Ok(result)
    }
}
