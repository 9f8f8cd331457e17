//! Drives Cranelift, and owns the machine code.

use std::error::Error;
use std::sync::Arc;

use cranelift_codegen::ir::{self as clif, AbiParam, InstBuilder, MemFlagsData, types::I64};
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{ArenaMemoryProvider, JITBuilder, JITModule};
use cranelift_module::{FuncId, Module};
use ir::{Func, MathFn, Op, Program, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Mode;
use super::context::{Context, SCRATCH};
use super::lower::{self, Role};
use super::numeric::container;
use crate::math;
use crate::plan::Plan;

/// Real stack for the host functions that compiled code calls, and for signal handlers.
const HOST_STACK_RESERVE: usize = 64 << 10;

/// Address space for each instruction: far more than any takes. Only what is used is backed by memory.
const CODE_BYTES_PER_INST: usize = 1 << 10;

type Fallible<T> = Result<T, Box<dyn Error>>;

pub struct Code {
    pub entry: unsafe extern "C" fn(&mut Context, *const u64),
    /// How many cells the code reads with no check.
    pub fixed_cells: usize,
    /// How much real stack must be left wherever the code checks it.
    pub stack_reserve: usize,
    _module: OwnedModule,
}

/// Frees the machine code when dropped, which a bare `JITModule` does not.
struct OwnedModule(Option<JITModule>);

impl Drop for OwnedModule {
    fn drop(&mut self) {
        if let Some(module) = self.0.take() {
            // SAFETY: pointers into the code are kept only by the `Jit` that is being dropped, which is not running.
            unsafe { module.free_memory() }
        }
    }
}

/// What the functions of one compilation share.
pub struct Unit<'a> {
    pub program: &'a Program,
    pub plan: &'a Plan,
    pub context: &'a mut Context,
    pub mode: Mode,
    pub module: &'a mut JITModule,
    pub functions: FxHashMap<Func, FuncId>,
    /// The forms that can pause, under `Mode::Rewind`.
    pub watched: FxHashMap<Func, FuncId>,
    /// How many places have been given a number for the records of live values.
    pub places: u64,
    /// Under `Mode::Rewind`, the functions in which an object may end.
    pub ending: Option<FxHashSet<Func>>,
    /// Declared when first needed.
    detour: Option<FuncId>,
    pub fixed_cells: usize,
    /// Whether only the entry sets the phase.
    pub calls_keep_phase: bool,
}

#[derive(Clone, Copy)]
pub enum Effort {
    Optimized,
    Plain,
}

fn host_isa(effort: Effort) -> Fallible<OwnedTargetIsa> {
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", if matches!(effort, Effort::Optimized) { "speed" } else { "none" }),
        ("enable_verifier", if cfg!(test) { "true" } else { "false" }),
        ("enable_llvm_abi_extensions", "true"),
        ("enable_multi_ret_implicit_sret", "true"),
        ("enable_pinned_reg", "true"),
        ("preserve_frame_pointers", "true"),
        ("unwind_info", "false"),
    ] {
        flags.set(name, value)?;
    }
    Ok(cranelift_native::builder()?.finish(settings::Flags::new(flags))?)
}

impl Code {
    pub fn compile(context: &mut Context, mode: Mode, effort: Effort) -> Result<Code, String> {
        // Cranelift's optimiser can rewrite valid code into operations that the back end lacks. Tests must see that.
        Code::build(context, mode, effort)
            .or_else(|error| if cfg!(test) { Err(error) } else { Code::build(context, mode, Effort::Plain) })
            .map_err(|error| format!("cannot compile to machine code: {error}"))
    }

    fn build(context: &mut Context, mode: Mode, effort: Effort) -> Fallible<Code> {
        let (program, plan) = (&*Arc::clone(&context.machine.program), &*Arc::clone(&context.machine.plan));
        let mut owner = OwnedModule(None);
        let module = owner.0.insert(new_module(program, plan, mode, effort)?);
        let callees = &plan.functions[usize::from(!plan.entry_is_called)..];
        let sets_phase = |&f: &Func| program.functions[f].insts().any(|inst| matches!(inst.op, Op::Phase(_)));
        let mut unit = Unit {
            program,
            plan,
            context,
            mode,
            module,
            functions: FxHashMap::default(),
            watched: FxHashMap::default(),
            places: 0,
            ending: (mode == Mode::Rewind).then(|| super::anchors::ending_functions(program, plan)),
            detour: None,
            fixed_cells: 0,
            calls_keep_phase: !callees.iter().any(sets_phase),
        };
        let root = unit.module.declare_anonymous_function(&unit.host_signature(2, 0))?;
        let mut jobs = vec![(plan.entry, Role::Root, mode == Mode::Rewind, root)];
        for &function in callees {
            let signature = call_signature(&program.functions[function].signature);
            let id = unit.module.declare_anonymous_function(&signature)?;
            unit.functions.insert(function, id);
            jobs.push((function, Role::Callee, false, id));
            if mode == Mode::Rewind {
                let id = unit.module.declare_anonymous_function(&signature)?;
                unit.watched.insert(function, id);
                jobs.push((function, Role::Callee, true, id));
            }
        }

        let (mut compiler, mut scratch) = (unit.module.make_context(), FunctionBuilderContext::new());
        let mut frames = Vec::new();
        for (function, role, is_watched, id) in jobs {
            frames.push(unit.define(id, &mut compiler, &mut scratch, |unit, b| {
                lower::lower(unit, b, function, role, is_watched)
            })?);
        }
        if let Some(id) = unit.detour {
            unit.define(id, &mut compiler, &mut scratch, build_detour)?;
        }
        unit.module.finalize_definitions()?;
        for (&function, &id) in &unit.functions {
            unit.context.code_addresses[function] = unit.module.get_finalized_function(id).expose_provenance();
        }
        for (&function, &id) in &unit.watched {
            unit.context.watched_addresses.insert(function, unit.module.get_finalized_function(id).expose_provenance());
        }

        // Without recursion there is one check, before the run. Otherwise each function checks once it has its frame.
        let deepest = match plan.stack_bound {
            Some(_) => frames.iter().sum(),
            None => 2 * frames.iter().max().unwrap_or(&0),
        };
        let root = unit.module.get_finalized_function(root);
        Ok(Code {
            // SAFETY: the root was declared with this signature and the platform's calling convention.
            entry: unsafe { std::mem::transmute::<*const u8, unsafe extern "C" fn(&mut Context, *const u64)>(root) },
            fixed_cells: unit.fixed_cells,
            stack_reserve: deepest + HOST_STACK_RESERVE,
            _module: owner,
        })
    }
}

impl Unit<'_> {
    /// A C function whose parameters and results have 64 bits.
    pub fn host_signature(&self, parameters: usize, results: usize) -> clif::Signature {
        let (params, returns) = (vec![AbiParam::new(I64); parameters], vec![AbiParam::new(I64); results]);
        clif::Signature { params, returns, ..self.module.make_signature() }
    }

    /// See [`build_detour`].
    pub fn detour(&mut self) -> FuncId {
        let signature = clif::Signature { call_conv: CallConv::PreserveAll, ..self.host_signature(5, 0) };
        *self.detour.get_or_insert_with(|| {
            self.module.declare_anonymous_function(&signature).expect("an anonymous function clashes with none")
        })
    }

    /// Compiles a function, and tells how much real stack a call of it can take.
    fn define(
        &mut self,
        id: FuncId,
        compiler: &mut cranelift_codegen::Context,
        scratch: &mut FunctionBuilderContext,
        build: impl FnOnce(&mut Self, &mut FunctionBuilder),
    ) -> Fallible<usize> {
        self.module.clear_context(compiler);
        compiler.func.signature = self.module.declarations().get_function_decl(id).signature.clone();
        let mut builder = FunctionBuilder::new(&mut compiler.func, scratch);
        build(self, &mut builder);
        builder.seal_all_blocks();
        builder.finalize(self.module.target_config());
        self.module.define_function(id, compiler).map_err(|error| format!("{error:?}"))?;
        let layout = compiler.compiled_code().and_then(|code| code.buffer.frame_layout()).ok_or("no frame layout")?;
        let arguments = 16 * (compiler.func.signature.params.len() + 2);
        Ok(layout.frame_to_fp_offset as usize + arguments)
    }
}

/// Calls between compiled functions pass the context and the fuel before the arguments, and get the fuel back
/// before the results. Negative fuel means that the run has ended.
pub fn call_signature(signature: &ir::Signature) -> clif::Signature {
    let with = |extra: usize, types: &[Type]| {
        std::iter::repeat_n(I64, extra).chain(types.iter().map(|&ty| container(ty))).map(AbiParam::new).collect()
    };
    let (params, returns) = (with(2, &signature.parameters), with(1, &signature.results));
    clif::Signature { params, returns, call_conv: CallConv::Tail }
}

/// `(context, a, b, c, host function)`: calls the function, and leaves its result in the scratch area. It saves every
/// register, so that a rare call which rejoins the common path does not make that path spill.
fn build_detour(unit: &mut Unit, b: &mut FunctionBuilder) {
    let block = b.create_block();
    b.append_block_params_for_function_params(block);
    b.switch_to_block(block);
    let (parameters, signature) = (b.block_params(block).to_vec(), b.import_signature(unit.host_signature(4, 1)));
    let call = b.ins().call_indirect(signature, parameters[4], &parameters[..4]);
    let result = b.inst_results(call)[0];
    b.ins().store(MemFlagsData::trusted(), result, parameters[0], SCRATCH as i32);
    b.ins().return_(&[]);
}

fn new_module(program: &Program, plan: &Plan, mode: Mode, effort: Effort) -> Fallible<JITModule> {
    let mut builder = JITBuilder::with_isa(host_isa(effort)?, cranelift_module::default_libcall_names());
    // Cranelift calls these where the processor has no fused multiply-add.
    for (name, ty) in [("fma", Type::F64), ("fmaf", Type::F32)] {
        builder.symbols(math::direct_address(MathFn::Fma, ty).map(|at| (name, std::ptr::with_exposed_provenance(at))));
    }
    // One arena keeps the functions within reach of each other's short calls.
    let weight = |function: &ir::Function| {
        let edges = function.blocks.values().flat_map(|block| block.exit.edges()).map(|edge| 1 + edge.arguments.len());
        function.values.len() + function.insts().count() + function.slots.len() + edges.sum::<usize>() + 8
    };
    let insts: usize = plan.functions.iter().map(|&function| weight(&program.functions[function])).sum();
    let insts = if mode == Mode::Rewind { 4 * insts } else { insts };
    builder.memory_provider(Box::new(ArenaMemoryProvider::new_with_size((1 << 20) + insts * CODE_BYTES_PER_INST)?));
    Ok(JITModule::new(builder))
}
