//! Turns one function into Cranelift's IR. The sibling modules add numbers, accesses, calls and control flow.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData};
use cranelift_frontend::{FunctionBuilder, Variable};
use cranelift_module::Module;
use ir::{Block, Func, Function, Inst, Loc, MemoryOp, Op, Phase, ProbeId, SecondaryMap, Type, Value};
use rustc_hash::FxHashMap;

use super::access::Derivation;
use super::anchors::Anchor;
use super::calls::Activation;
use super::code::Unit;
use super::context::{self, Context, Host, Operation, Site};
use super::numeric::container;
use super::{Mode, facts};
use crate::cause::Cause;
use crate::plan::Frame;
use crate::trace::{self, PATH_MULTIPLIER, PATH_ROTATION};

/// Cells at fixed indices below this are read with no check.
const MAX_FIXED_CELLS: u128 = 1 << 16;

/// For data that is aligned and always there.
pub const TRUSTED: MemFlagsData = MemFlagsData::trusted();

/// For data that also stays the same throughout a run.
const UNCHANGING: MemFlagsData = TRUSTED.with_readonly().with_can_move();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The entry as the host calls it: `(context, cells)`.
    Root,
    Callee,
}

pub struct Lowering<'a, 'unit, 'f> {
    pub unit: &'a mut Unit<'unit>,
    pub b: &'a mut FunctionBuilder<'f>,
    pub func: Func,
    pub function: &'unit Function,
    pub frame: &'unit Frame,
    pub role: Role,
    pub context: clif::Value,
    cells: Option<clif::Value>,
    pub fuel: Variable,
    /// The current phase, where it is known now.
    pub phase: Option<Phase>,
    /// The place of what is being lowered; `None` in the prologue.
    pub at: Option<Loc>,
    pub activation: Activation,
    pub values: SecondaryMap<Value, Option<clif::Value>>,
    pub constants: SecondaryMap<Value, Option<u128>>,
    pub derivations: SecondaryMap<Value, Option<Derivation>>,
    pub anchors: FxHashMap<clif::Value, Anchor>,
    pub blocks: SecondaryMap<Block, Option<clif::Block>>,
    /// Worked out only to find repeats, and for a watched function.
    pub live_in: SecondaryMap<Block, Vec<Value>>,
    /// Where a watched function shows its live values. No other has one.
    pub record: Option<clif::StackSlot>,
    /// Takes the number of a site, and ends the run. Made when first needed.
    unwinder: Option<clif::Block>,
    host_signatures: [Option<clif::SigRef>; 2],
}

pub fn lower(unit: &mut Unit, b: &mut FunctionBuilder, func: Func, role: Role, is_watched: bool) {
    let (program, plan, mode) = (unit.program, unit.plan, unit.mode);
    let (function, frame) = (&program.functions[func], plan.frame(func));
    let prologue = b.create_block();
    b.append_block_params_for_function_params(prologue);
    b.switch_to_block(prologue);
    b.seal_block(prologue);
    let parameters = b.block_params(prologue).to_vec();
    let knows_phases = role == Role::Root && unit.calls_keep_phase;
    let phases = if knows_phases { facts::starting_phases(function, &frame.cfg) } else { SecondaryMap::new() };
    let mut lowering = Lowering {
        fuel: b.declare_var(I64),
        unit,
        b,
        func,
        function,
        frame,
        role,
        context: parameters[0],
        cells: (role == Role::Root).then(|| parameters[1]),
        phase: None,
        at: None,
        activation: Activation::default(),
        values: SecondaryMap::new(),
        constants: SecondaryMap::new(),
        derivations: SecondaryMap::new(),
        anchors: FxHashMap::default(),
        blocks: SecondaryMap::new(),
        live_in: if mode == Mode::Repeats || is_watched { frame.cfg.live_in(function) } else { SecondaryMap::new() },
        record: None,
        unwinder: None,
        host_signatures: [None; 2],
    };
    if is_watched {
        lowering.link_record();
    }
    lowering.enter(&parameters);
    let needed = facts::needed_values(function, mode, program.target);
    for &block in frame.cfg.reverse_postorder() {
        lowering.start_block(block);
        lowering.phase = phases[block];
        let data = &function.blocks[block];
        if block == Block::ENTRY {
            lowering.drop_anchors(&data.parameters);
        }
        let branch_probe = facts::branch_probe(data).filter(|_| mode == Mode::Path);
        for (position, inst) in data.insts[..data.insts.len() - usize::from(branch_probe.is_some())].iter().enumerate()
        {
            if facts::has_effect(&inst.op, mode, program.target) || inst.results.iter().any(|&result| needed[result]) {
                lowering.at = Some(inst.at);
                if is_watched { lowering.watched_inst(block, position) } else { lowering.inst(inst) }
            }
        }
        lowering.exit(block, branch_probe);
    }
    lowering.build_unwinder();
}

impl Lowering<'_, '_, '_> {
    pub fn inst(&mut self, inst: &Inst) {
        match inst.op {
            Op::SlotAddress(_) | Op::GlobalAddress(_) | Op::FunctionAddress(_) | Op::Offset { .. } => {
                self.address(inst)
            }
            Op::Extent(pointer) => self.extent(pointer, &inst.results),
            Op::Load { address } => self.load(address, inst.results[0]),
            Op::Store { address, value } => self.store(address, value),
            Op::Memory(..) => {
                self.leave_to_host(inst);
                self.drop_anchors(&inst.results);
            }
            Op::Call { callee, .. } if self.unit.context.machine.program.functions[callee].host.is_some() => {
                self.leave_to_host(inst)
            }
            Op::Call { callee, .. } if let Some(&number) = self.unit.context.markers.get(&callee) => {
                self.marker(number, inst)
            }
            Op::Call { callee, ref arguments } => self.call(callee, arguments, &inst.results),
            Op::CallIndirect { callee, ref arguments } => self.call_indirect(callee, arguments, &inst.results),
            Op::Check { ok, fault } => self.require(self.value(ok), Some(Cause::Fault(fault))),
            Op::Assume(condition) => self.require(self.value(condition), Some(Cause::Rejected)),
            Op::Input(index) => self.input(index, inst.results[0]),
            Op::Output { index, value } => self.output(index, value),
            Op::Phase(phase) => self.set_phase(phase),
            Op::Probe { probe, outcome, operands } => self.probe(probe, outcome, operands),
            _ => match self.compute(&inst.op, self.function.values[inst.results[0]]) {
                Some(value) => self.values[inst.results[0]] = Some(value),
                None => self.leave_to_host(inst),
            },
        }
        if let Op::Const(bits) = inst.op {
            self.constants[inst.results[0]] = Some(bits);
        }
    }

    pub fn value(&self, value: Value) -> clif::Value {
        self.values[value].expect("a value is lowered before its uses")
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.function.values[value]
    }

    pub fn word(&mut self, bits: u64) -> clif::Value {
        self.b.ins().iconst(I64, bits as i64)
    }

    /// Reads a 64-bit field of the context.
    pub fn field(&mut self, offset: usize) -> clif::Value {
        self.b.ins().load(I64, TRUSTED, self.context, offset as i32)
    }

    pub fn set_field(&mut self, offset: usize, value: clif::Value) {
        self.b.ins().store(TRUSTED, value, self.context, offset as i32);
    }

    fn input(&mut self, index: Value, result: Value) {
        let cells = match self.cells {
            Some(cells) => cells,
            None => self.b.ins().load(I64, UNCHANGING, self.context, offset_of!(Context, cells) as i32),
        };
        let ty = self.type_of(result);
        let value = if let Some(index) = self.constants[index].filter(|&index| index < MAX_FIXED_CELLS) {
            self.unit.fixed_cells = self.unit.fixed_cells.max(index as usize + 1);
            self.b.ins().load(container(ty), UNCHANGING, cells, 8 * index as i32)
        } else {
            let (count, zero) = (self.field(offset_of!(Context, cell_count)), self.word(0));
            self.set_field(context::SCRATCH, zero);
            let address = self.element_or_scratch(cells, count, index);
            self.b.ins().load(container(ty), TRUSTED, address, 0)
        };
        self.values[result] = Some(self.wrap(value, ty));
    }

    fn output(&mut self, index: Value, value: Value) {
        let machine = &mut self.unit.context.machine;
        if self.unit.mode == Mode::Rewind {
            let start = machine.memory.stack_address() + machine.memory.row().1.words.start;
            let count = machine.words.len();
            return self.output_to_row(start, count, index, value);
        }
        let (start, count) = (machine.words.as_mut_ptr().expose_provenance() as u64, machine.words.len() as u64);
        let address = match self.constants[index] {
            Some(index) if index < count.into() => self.word(start + 8 * index as u64),
            _ => {
                let (start, count) = (self.word(start), self.word(count));
                self.element_or_scratch(start, count, index)
            }
        };
        let bits = if self.type_of(value) == Type::F64 { self.value(value) } else { self.bits(value) };
        self.b.ins().store(TRUSTED, bits, address, 0);
    }

    fn element_or_scratch(&mut self, start: clif::Value, count: clif::Value, index: Value) -> clif::Value {
        let index = self.value(index);
        let inside = self.b.ins().icmp(IntCC::UnsignedLessThan, index, count);
        let offset = self.b.ins().ishl_imm_u(index, 3);
        let element = self.b.ins().iadd(start, offset);
        let scratch = self.b.ins().iadd_imm_u(self.context, context::SCRATCH as i64);
        self.b.ins().select(inside, element, scratch)
    }

    /// The hash of the current phase. It has a register to itself: were it an ordinary value, the optimiser would put
    /// off all hashing until the function's exits, and keep every outcome alive until then.
    pub fn path(&mut self) -> clif::Value {
        self.b.ins().get_pinned_reg(I64)
    }

    pub fn set_path(&mut self, path: clif::Value) {
        self.b.ins().set_pinned_reg(path);
    }

    fn set_phase(&mut self, phase: Phase) {
        self.save_path();
        let byte = self.b.ins().iconst(I8, phase as i64);
        self.set_field(context::PHASE, byte);
        if phase == Phase::Subject {
            let path = self.field(context::PATHS + 8 * phase as usize);
            self.set_path(path);
        }
        self.phase = self.unit.calls_keep_phase.then_some(phase);
    }

    pub fn save_path(&mut self) {
        let path = self.path();
        match self.phase {
            Some(Phase::Subject) => self.set_field(context::PATHS + 8 * Phase::Subject as usize, path),
            Some(_) => {}
            None => {
                let phase = self.b.ins().uload8(I64, TRUSTED, self.context, context::PHASE as i32);
                let offset = self.b.ins().ishl_imm_u(phase, 3);
                let address = self.b.ins().iadd(self.context, offset);
                self.b.ins().store(TRUSTED, path, address, context::PATHS as i32);
            }
        }
    }

    /// As `trace::extend_path`.
    pub fn extend_path(&mut self, probe: ProbeId, outcome: clif::Value) {
        if matches!(self.phase, None | Some(Phase::Subject)) {
            let path = self.path();
            let sum = self.b.ins().iadd(path, outcome);
            let salted = self.b.ins().iadd_imm_u(sum, trace::salt(probe) as i64);
            let product = self.b.ins().imul_imm_u(salted, PATH_MULTIPLIER as i64);
            let path = self.b.ins().rotl_imm_u(product, i64::from(PATH_ROTATION));
            self.set_path(path);
        }
    }

    fn probe(&mut self, probe: ProbeId, outcome: Option<Value>, operands: [Value; 2]) {
        let outcome = outcome.map(|outcome| self.bits(outcome));
        if let Some(outcome) = outcome {
            self.extend_path(probe, outcome);
        }
        if self.unit.mode == Mode::Trace {
            let outcome = outcome.unwrap_or_else(|| self.word(0));
            let arguments = [
                self.context,
                self.word(probe.as_u32().into()),
                outcome,
                self.bits(operands[0]),
                self.bits(operands[1]),
            ];
            let signature =
                *self.host_signatures[1].get_or_insert_with(|| self.b.import_signature(self.unit.host_signature(5, 0)));
            let callee = self.word(context::record_event as *const () as u64);
            self.b.ins().call_indirect(signature, callee, &arguments);
        }
    }

    /// Has the machine carry out the instruction just as it does for the interpreter.
    fn leave_to_host(&mut self, inst: &Inst) {
        let mut operand_types = Vec::new();
        inst.op.for_each_operand(|operand| {
            let is_wide = self.type_of(operand).bits() > 64;
            let bits = if is_wide { self.value(operand) } else { self.bits(operand) };
            if let Op::Call { .. } = inst.op {
                self.call_host(context::push_argument, &[bits]);
                return;
            }
            let offset = context::SCRATCH + 16 * operand_types.len();
            self.b.ins().store(MemFlagsData::new().with_notrap(), bits, self.context, offset as i32);
            operand_types.push(self.type_of(operand));
        });
        let result = inst.results.first().map_or(Type::I64, |&result| self.type_of(result));
        let number = self.word(self.unit.context.operations.len() as u64);
        self.unit.context.operations.push(Operation { inst: inst.clone(), operand_types, result });
        let fixed_locals = match inst.op {
            Op::Memory(MemoryOp::ReleaseLocals, _) => self.fixed_locals(),
            _ => number,
        };

        let fuel = self.b.use_var(self.fuel);
        self.set_field(context::FUEL, fuel);
        let ok = self.call_host(context::operate, &[number, fixed_locals]);
        let fuel = self.field(context::FUEL);
        self.b.def_var(self.fuel, fuel);
        self.require(ok, None);
        if let Some(&value) = inst.results.first() {
            let flags = MemFlagsData::new().with_notrap();
            self.values[value] =
                Some(self.b.ins().load(container(result), flags, self.context, context::SCRATCH as i32));
        }
    }

    fn host_arguments(&mut self, host: usize, arguments: &[clif::Value]) -> [clif::Value; 5] {
        let mut all = [self.context; 5];
        all[1..=arguments.len()].copy_from_slice(arguments);
        all[4] = self.word(host as u64);
        all
    }

    pub fn call_host(&mut self, host: Host, arguments: &[clif::Value]) -> clif::Value {
        let signature =
            *self.host_signatures[0].get_or_insert_with(|| self.b.import_signature(self.unit.host_signature(4, 1)));
        let all = self.host_arguments(host as usize, arguments);
        let call = self.b.ins().call_indirect(signature, all[4], &all[..4]);
        self.b.inst_results(call)[0]
    }

    /// As `call_host`, for a cold block that rejoins the common path. Ends the run if the result is 0.
    pub fn detour(&mut self, host: Host, arguments: &[clif::Value]) -> clif::Value {
        self.call_detour(host as usize, arguments);
        let result = self.field(context::SCRATCH);
        self.require(result, None);
        let current = self.b.current_block().expect("a block is open");
        self.b.set_cold_block(current);
        result
    }

    /// `host` is the address of a C function with the parameters of a [`Host`].
    pub fn call_detour(&mut self, host: usize, arguments: &[clif::Value]) {
        let id = self.unit.detour();
        let (detour, all) =
            (self.unit.module.declare_func_in_func(id, self.b.func), self.host_arguments(host, arguments));
        self.b.ins().call(detour, &all);
    }

    pub fn cold_block(&mut self) -> clif::Block {
        let block = self.b.create_block();
        self.b.set_cold_block(block);
        block
    }

    /// Goes on in a block that no further branch will lead to.
    pub fn go_on_in(&mut self, block: clif::Block) {
        self.b.switch_to_block(block);
        self.b.seal_block(block);
    }

    /// Goes on if the condition is not 0. Otherwise does what `otherwise` builds, which must end its block.
    pub fn guard(&mut self, condition: clif::Value, otherwise: impl FnOnce(&mut Self, clif::Block)) {
        let (next, cold) = (self.b.create_block(), self.cold_block());
        self.b.ins().brif(condition, next, &[], cold, &[]);
        self.go_on_in(cold);
        otherwise(self, next);
        self.go_on_in(next);
    }

    /// Ends the run unless the condition holds.
    pub fn require(&mut self, condition: clif::Value, cause: Option<Cause>) {
        self.guard(condition, |this, _| this.halt(cause));
    }

    /// Ends the run, and the block.
    pub fn halt(&mut self, cause: Option<Cause>) {
        let site = self.word(self.unit.context.sites.len() as u64);
        self.unit.context.sites.push(Site { cause, at: self.at });
        let unwinder = self.unwinder.unwrap_or_else(|| {
            let block = self.cold_block();
            self.b.append_block_param(block, I64);
            *self.unwinder.insert(block)
        });
        self.b.ins().jump(unwinder, &[site.into()]);
    }

    /// Ends the run in the midst of a block. What follows goes where no branch leads.
    pub fn halt_midway(&mut self, cause: Cause) {
        let never = self.b.ins().iconst(I8, 0);
        self.require(never, Some(cause));
    }

    pub fn charge(&mut self, steps: u64) {
        let fuel = self.b.use_var(self.fuel);
        let fuel = self.b.ins().iadd_imm_s(fuel, -(steps as i64));
        self.b.def_var(self.fuel, fuel);
        self.require_fuel(Some(Cause::OutOfSteps));
    }

    pub fn require_fuel(&mut self, cause: Option<Cause>) {
        let fuel = self.b.use_var(self.fuel);
        let has_fuel = self.b.ins().icmp_imm_s(IntCC::SignedGreaterThanOrEqual, fuel, 0);
        self.require(has_fuel, cause);
    }

    fn build_unwinder(&mut self) {
        let Some(unwinder) = self.unwinder else { return };
        self.go_on_in(unwinder);
        let arguments = [self.b.block_params(unwinder)[0], self.b.use_var(self.fuel), self.path()];
        self.call_host(context::unwind, &arguments);
        self.give_back_register();
        let mut results = Vec::new();
        if self.role == Role::Callee {
            results.push(self.word(u64::MAX));
            results.extend(self.function.signature.results.iter().map(|&ty| self.constant(ty, 0)));
        }
        self.b.ins().return_(&results);
    }
}
