//! The reference executor: slow, plain and open to inspection.

use std::sync::Arc;

use ir::{Block, Edge, EntityRef, Exit, Func, Function, Inst, Loc, Op, Phase, Program, Type, Value};

use crate::cause::Cause;
use crate::machine::Machine;
use crate::memory::Origin;
use crate::plan::{MODEL_STACK_BYTES, loop_location};
use crate::pointer::{self, Region};
use crate::{Event, Executor, Limits, Outcome, Stop, trace};

/// The most values that all calls together may hold: 256 MB of them.
const MAX_VALUES: usize = 1 << 24;

/// Always traces.
pub struct Interpreter {
    machine: Machine,
    frames: Vec<Frame>,
    /// The values of all calls, end to end.
    values: Vec<u128>,
    operands: Vec<(Type, u128)>,
    results: Vec<(Type, u128)>,
}

/// An instruction that has just been carried out. A call is shown when it returns.
pub struct Step<'a> {
    pub function: Func,
    pub inst: &'a Inst,
    /// In the order of `Op::for_each_operand`.
    pub operands: &'a [(Type, u128)],
    /// The run goes on with the bits that the observer leaves here.
    pub results: &'a mut [(Type, u128)],
    pub phase: Phase,
    frames: &'a [Frame],
}

impl Step<'_> {
    /// The place of the instruction, then the calls that led there.
    pub fn stack(&self) -> Vec<Loc> {
        self.frames.iter().rev().map(|frame| frame.at).collect()
    }
}

#[derive(Clone, Copy)]
struct Frame {
    function: Func,
    block: Block,
    /// The index of the instruction that is being carried out, or the number of them at the block's exit.
    position: usize,
    at: Loc,
    first_value: usize,
    first_local: usize,
    stack_start: u64,
    stack_generation: u64,
}

type Observer<'a> = dyn FnMut(&mut Step) + 'a;

impl Interpreter {
    /// The program must be verified, and the entry take and return nothing.
    pub fn new(program: Arc<Program>, entry: Func, word_count: usize) -> Interpreter {
        let (frames, values, operands, results) = Default::default();
        Interpreter { machine: Machine::new(program, entry, word_count), frames, values, operands, results }
    }

    /// Runs, and calls the observer after each instruction that completes.
    pub fn run_observed(&mut self, cells: &[u64], observer: &mut dyn FnMut(&mut Step)) -> Outcome {
        self.machine.reset();
        self.machine.trace.clear();
        self.frames.clear();
        self.values.clear();
        self.operands.clear();
        if let Err(cause) = self.run_entry(cells, observer) {
            self.machine.halt(cause);
            self.machine.stack.extend(self.frames.iter().rev().map(|frame| frame.at));
        }
        self.machine.trace.finish();
        self.machine.outcome()
    }

    fn run_entry(&mut self, cells: &[u64], observer: &mut Observer) -> Result<(), Cause> {
        self.machine.obstacle.map_or(Ok(()), Err)?;
        let program = &*Arc::clone(&self.machine.program);
        self.enter(program, self.machine.plan.entry, 0)?;
        while let Some(frame) = self.frames.last_mut() {
            let function = &program.functions[frame.function];
            let block = &function.blocks[frame.block];
            match block.insts.get(frame.position) {
                Some(inst) => {
                    frame.at = inst.at;
                    self.read_operands(function, inst);
                    self.execute(program, function, inst, cells, observer)?;
                }
                None => {
                    frame.at = block.exit_at;
                    self.leave_block(program, function, &block.exit, observer)?;
                }
            }
        }
        Ok(())
    }

    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a call is running")
    }

    fn value(&mut self, value: Value) -> &mut u128 {
        let index = self.frame().first_value + value.index();
        &mut self.values[index]
    }

    fn read(&mut self, function: &Function, value: Value) -> (Type, u128) {
        (function.values[value], *self.value(value))
    }

    fn read_operands(&mut self, function: &Function, inst: &Inst) {
        self.operands.clear();
        inst.op.for_each_operand(|value| {
            let operand = self.read(function, value);
            self.operands.push(operand);
        });
    }

    /// Starts a call whose arguments are the operands from `first_argument` on.
    fn enter(&mut self, program: &Program, callee: Func, first_argument: usize) -> Result<(), Cause> {
        let (function, machine) = (&program.functions[callee], &mut self.machine);
        if !function.is_defined() {
            return Err(Cause::Undefined(callee));
        }
        let plan = Arc::clone(&machine.plan);
        let (layout, stack_start) = (plan.frame(callee), machine.stack_top);
        machine.stack_top += layout.bytes();
        if machine.stack_top > MODEL_STACK_BYTES {
            return Err(Cause::StackOverflow);
        }
        if !self.frames.is_empty() {
            machine.charge(layout.steps())?;
        }
        let (first_value, first_local) = (self.values.len(), machine.memory.local_count());
        if first_value + function.values.len() > MAX_VALUES {
            return Err(Cause::Exhausted(crate::cause::Resource::HostStack));
        }
        machine.memory.stack_generation += u64::from(!function.slots.is_empty());
        for (slot, data) in &function.slots {
            machine.memory.push_local(
                stack_start + layout.slot_offsets[slot],
                data.size,
                Origin::Slot(callee, slot),
            )?;
        }
        self.frames.push(Frame {
            function: callee,
            block: Block::ENTRY,
            position: 0,
            at: function.at,
            first_value,
            first_local,
            stack_start,
            stack_generation: machine.memory.stack_generation,
        });
        self.values.resize(first_value + function.values.len(), 0);
        for (k, &parameter) in function.blocks[Block::ENTRY].parameters.iter().enumerate() {
            *self.value(parameter) = self.operands[first_argument + k].1;
        }
        Ok(())
    }

    fn execute(
        &mut self,
        program: &Program,
        function: &Function,
        inst: &Inst,
        cells: &[u64],
        observer: &mut Observer,
    ) -> Result<(), Cause> {
        self.results.clear();
        self.results.extend(inst.results.iter().map(|&result| (function.values[result], 0)));
        match inst.op {
            Op::Call { callee, .. } if program.functions[callee].host.is_some() => {
                let arguments: Vec<f64> = self.operands.iter().map(|&(_, bits)| f64::from_bits(bits as u64)).collect();
                self.results[0].1 = self.machine.call_hosted(callee, &arguments)?;
            }
            Op::Call { callee, .. } => return self.enter(program, callee, 0),
            Op::CallIndirect { .. } => {
                let same = |types: &[Type], values: &[(Type, u128)]| types.iter().eq(values.iter().map(|(ty, _)| ty));
                let callee = self.machine.callee(self.operands[0].1 as u64, |signature| {
                    same(&signature.parameters, &self.operands[1..]) && same(&signature.results, &self.results)
                })?;
                return self.enter(program, callee, 1);
            }
            Op::Extent(_) => {
                let pointer = self.operands[0].1 as u64;
                self.results[0].1 = (pointer::offset(pointer) as u64).into();
                self.results[1].1 = self.machine.memory.object_size(pointer).into();
            }
            _ => {
                let bits = self.operate(program, function, inst, cells)?;
                if let Some((_, result)) = self.results.first_mut() {
                    *result = bits;
                }
            }
        }
        self.complete(inst, observer);
        Ok(())
    }

    /// Carries out an instruction with one result or none.
    fn operate(&mut self, program: &Program, function: &Function, inst: &Inst, cells: &[u64]) -> Result<u128, Cause> {
        let (frame, machine) = (*self.frame(), &mut self.machine);
        let word = |k: usize| self.operands.get(k).map_or(0, |&(_, bits)| bits as u64);
        let bits = match inst.op {
            Op::SlotAddress(slot) => Region::Stack.pointer(frame.stack_generation, frame.first_local + slot.index()),
            Op::GlobalAddress(global) => pointer::to_global(global),
            Op::FunctionAddress(callee) => pointer::to_function(callee),
            Op::Offset { scale, .. } => pointer::advance(word(0), word(1) as i64, scale),
            Op::Load { .. } => {
                let ty = self.results[0].0;
                let bits = machine.memory.load(word(0), program.target.size_of(ty))?;
                return Ok(if ty == Type::Ptr {
                    machine.memory.int_to_pointer(bits as u64).into()
                } else {
                    bits & ty.mask()
                });
            }
            Op::Store { .. } => {
                let (ty, bits) = self.operands[1];
                let bits = if ty == Type::Ptr { machine.memory.pointer_to_int(bits as u64)?.into() } else { bits };
                machine.memory.store(word(0), program.target.size_of(ty), bits).map(|()| 0)?
            }
            Op::Memory(..) => {
                machine.manage_memory(inst, [word(0), word(1), word(2)], frame.first_local + function.slots.len())?
            }
            Op::Check { fault, .. } if word(0) == 0 => return Err(Cause::Fault(fault)),
            Op::Assume(_) if word(0) == 0 => return Err(Cause::Rejected),
            Op::Check { .. } | Op::Assume(_) => 0,
            Op::Input(_) => cells.get(word(0) as usize).map_or(0, |cell| cell & self.results[0].0.mask() as u64),
            Op::Output { .. } => {
                if let Some(output) = machine.words.get_mut(word(0) as usize) {
                    *output = word(1);
                }
                0
            }
            Op::Phase(phase) => {
                machine.phase = phase;
                0
            }
            Op::Probe { probe, outcome, .. } => {
                let first = usize::from(outcome.is_some());
                if outcome.is_some() {
                    let path = &mut machine.paths[machine.phase as usize];
                    *path = trace::extend_path(*path, probe, word(0));
                }
                machine.trace.record(
                    probe,
                    machine.phase,
                    outcome.map_or(0, |_| word(0)),
                    [word(first), word(first + 1)],
                );
                0
            }
            _ => return machine.compute(&inst.op, &self.operands, self.results[0].0),
        };
        Ok(bits.into())
    }

    fn complete(&mut self, inst: &Inst, observer: &mut Observer) {
        observer(&mut Step {
            function: self.frame().function,
            inst,
            operands: &self.operands,
            results: &mut self.results,
            phase: self.machine.phase,
            frames: &self.frames,
        });
        for (k, &result) in inst.results.iter().enumerate() {
            *self.value(result) = self.results[k].1 & self.results[k].0.mask();
        }
        self.frame().position += 1;
    }

    fn leave_block(
        &mut self,
        program: &Program,
        function: &Function,
        exit: &Exit,
        observer: &mut Observer,
    ) -> Result<(), Cause> {
        let frame = *self.frame();
        let edge = match exit {
            Exit::Jump(edge) => edge,
            Exit::Branch { condition, if_true, .. } if *self.value(*condition) != 0 => if_true,
            Exit::Branch { if_false, .. } => if_false,
            Exit::Switch { value, cases, default } => {
                let value = *self.value(*value);
                cases.iter().find(|(case, _)| *case == value).map_or(default, |(_, edge)| edge)
            }
            Exit::Return(values) => {
                self.read_into_results(function, values);
                self.return_to_caller(program, observer);
                return Ok(());
            }
            Exit::Fail(fault) => return Err(Cause::Fault(*fault)),
            Exit::Unsupported(_) => return Err(Cause::UnsupportedExit(frame.function, frame.block)),
        };
        self.follow(function, frame, edge)
    }

    fn read_into_results(&mut self, function: &Function, values: &[Value]) {
        self.results.clear();
        for &value in values {
            let result = self.read(function, value);
            self.results.push(result);
        }
    }

    fn follow(&mut self, function: &Function, from: Frame, edge: &Edge) -> Result<(), Cause> {
        if self.machine.plan.frame(from.function).cfg.is_retreating(from.block, edge.block) {
            self.frame().at = loop_location(function, from.block, edge.block);
            self.machine.charge(1)?;
        }
        // All arguments are read before any parameter is written, since they may be the same values.
        self.read_into_results(function, &edge.arguments);
        for (k, &parameter) in function.blocks[edge.block].parameters.iter().enumerate() {
            *self.value(parameter) = self.results[k].1;
        }
        let frame = self.frame();
        (frame.block, frame.position) = (edge.block, 0);
        Ok(())
    }

    fn return_to_caller(&mut self, program: &Program, observer: &mut Observer) {
        let ended = self.frames.pop().expect("a call is running");
        self.values.truncate(ended.first_value);
        self.machine.memory.release_locals(ended.first_local);
        self.machine.stack_top = ended.stack_start;
        if let Some(caller) = self.frames.last() {
            let function = &program.functions[caller.function];
            let call = &function.blocks[caller.block].insts[caller.position];
            self.read_operands(function, call);
            self.complete(call, observer);
        }
    }
}

impl Executor for Interpreter {
    fn run(&mut self, cells: &[u64]) -> Outcome {
        self.run_observed(cells, &mut |_| {})
    }

    fn set_limits(&mut self, limits: Limits) {
        self.machine.set_limits(limits);
    }

    fn words(&self) -> &[u64] {
        &self.machine.words
    }

    fn path(&self) -> u64 {
        self.machine.path()
    }

    fn steps(&self) -> u64 {
        self.machine.steps()
    }

    fn events(&self) -> &[Event] {
        &self.machine.trace.events
    }

    fn stop(&self) -> Stop {
        self.machine.stop()
    }
}
