//! What compiled code reads and writes by offset, and the functions that it calls.
//!
//! Compiled code holds the only pointer to the context while it runs, and lends it to these functions one at a time.
//! One that fails leaves its cause in `pending`, and the code then unwinds through [`unwind`].

use std::mem::offset_of;

use ir::{Func, Inst, Loc, Op, Phase, ProbeId, SecondaryMap, Signature, Type};
use rustc_hash::FxHashMap;

use super::pauses::Pauses;
use super::repeats::Watch;
use crate::cause::{Access, Cause};
use crate::machine::Machine;
use crate::memory::View;
use crate::pointer::Region;

pub struct Context {
    pub machine: Machine,
    pub cells: usize,
    pub cell_count: usize,
    /// A function that starts below this address of the real stack gives up.
    pub stack_floor: usize,
    /// Operands and results of host functions, each as its low and its high half.
    pub scratch: [[u64; 2]; 3],
    /// Those of the next call of a function that has a host.
    arguments: Vec<f64>,
    pub watch: Watch,
    pub pending: Option<Cause>,
    pub sites: Vec<Site>,
    pub operations: Vec<Operation>,
    /// Those of indirect calls.
    pub signatures: Vec<Signature>,
    pub code_addresses: SecondaryMap<Func, usize>,
    /// Those of the functions' watched forms, if they have any.
    pub watched_addresses: FxHashMap<Func, usize>,
    pub markers: FxHashMap<Func, usize>,
    pub pauses: Pauses,
}

/// A place where compiled code can leave a function early.
#[derive(Clone, Copy)]
pub struct Site {
    /// `None` if a host function or a callee has it. The pointer of an access is in the scratch area.
    pub cause: Option<Cause>,
    /// `None` on entry to a function, which counts as part of the call.
    pub at: Option<Loc>,
}

/// An instruction that is left to the host.
pub struct Operation {
    pub inst: Inst,
    pub operand_types: Vec<Type>,
    pub result: Type,
}

pub const FUEL: usize = offset_of!(Context, machine.fuel);
pub const PHASE: usize = offset_of!(Context, machine.phase);
pub const PATHS: usize = offset_of!(Context, machine.paths);
pub const STACK_TOP: usize = offset_of!(Context, machine.stack_top);
pub const STACK_GENERATION: usize = offset_of!(Context, machine.memory.stack_generation);
pub const VIEWS: usize = offset_of!(Context, machine.memory.tables.views);
pub const STACK_VIEW: usize = VIEWS + Region::Stack as usize * size_of::<View>();
pub const LOCAL_COUNT: usize = STACK_VIEW + offset_of!(View, len);
pub const SCRATCH: usize = offset_of!(Context, scratch);

// SAFETY: a `Phase` has no padding. Compiled code stores one as the byte of its discriminant, which this confirms.
const _: () = assert!(matches!(
    unsafe { std::mem::transmute::<[Phase; 3], [u8; 3]>([Phase::Setup, Phase::Subject, Phase::Verdict]) },
    [0, 1, 2]
));

impl Context {
    pub fn new(machine: Machine) -> Context {
        Context {
            machine,
            cells: 0,
            cell_count: 0,
            stack_floor: 0,
            scratch: Default::default(),
            arguments: Vec::new(),
            watch: Watch::default(),
            pending: None,
            sites: Vec::new(),
            operations: Vec::new(),
            signatures: Vec::new(),
            code_addresses: SecondaryMap::new(),
            watched_addresses: FxHashMap::default(),
            markers: FxHashMap::default(),
            pauses: Pauses::default(),
        }
    }

    /// Turns a failure into 0.
    pub fn or_zero(&mut self, result: Result<u64, Cause>) -> u64 {
        result.unwrap_or_else(|cause| {
            self.pending = Some(cause);
            0
        })
    }

    /// Leaves the value in the scratch area, and gives 0 for a failure.
    fn deliver(&mut self, result: Result<u128, Cause>) -> u64 {
        let status = result.map(|bits| {
            self.scratch[0] = [bits as u64, (bits >> 64) as u64];
            1
        });
        self.or_zero(status)
    }
}

/// A host function. Unused parameters hold anything.
pub type Host = extern "C" fn(&mut Context, u64, u64, u64) -> u64;

/// Called by each function that ends early, innermost first.
pub extern "C" fn unwind(context: &mut Context, site: u64, fuel: u64, path: u64) -> u64 {
    let (site, machine) = (context.sites[site as usize], &mut context.machine);
    if machine.cause.is_none() {
        machine.halt(match site.cause.or(context.pending).expect("the innermost site has a cause") {
            Cause::Access { size, access, .. } if site.cause.is_some() => {
                Cause::Access { pointer: context.scratch[0][0], size, access }
            }
            cause => cause,
        });
        machine.fuel = fuel as i64;
        machine.paths[machine.phase as usize] = path;
    }
    machine.stack.extend(site.at);
    0
}

/// Carries out an operation on operands in the scratch area.
pub extern "C" fn operate(context: &mut Context, operation: u64, fixed_locals: u64, _: u64) -> u64 {
    let (Operation { inst, operand_types, result }, scratch) =
        (&context.operations[operation as usize], context.scratch);
    let result = if let Op::Memory(..) = inst.op {
        context.machine.manage_memory(inst, scratch.map(|[low, _]| low), fixed_locals as usize).map(u128::from)
    } else if let Op::Call { callee, .. } = inst.op {
        let result = context.machine.call_hosted(callee, &context.arguments);
        context.arguments.clear();
        result
    } else {
        let mut operands = [(Type::BOOL, 0); 3];
        for ((operand, &ty), [low, high]) in operands.iter_mut().zip(operand_types).zip(scratch) {
            *operand = (ty, (u128::from(high) << 64 | u128::from(low)) & ty.mask());
        }
        context.machine.compute(&inst.op, &operands[..operand_types.len()], *result)
    };
    context.deliver(result)
}

pub extern "C" fn push_argument(context: &mut Context, bits: u64, _: u64, _: u64) -> u64 {
    context.arguments.push(f64::from_bits(bits));
    0
}

/// The host address for an access that the code's own check did not pass.
pub extern "C" fn locate(context: &mut Context, pointer: u64, size: u64, is_write: u64) -> u64 {
    let access = if is_write == 0 { Access::Read } else { Access::Write };
    let address = context.machine.memory.host_address(pointer, size, access);
    context.or_zero(address.map(|address| address as u64))
}

pub extern "C" fn object_size(context: &mut Context, pointer: u64, _: u64, _: u64) -> u64 {
    context.machine.memory.object_size(pointer)
}

/// Leaves the narrow address in the scratch area.
pub extern "C" fn pointer_to_int(context: &mut Context, pointer: u64, _: u64, _: u64) -> u64 {
    let address = context.machine.memory.pointer_to_int(pointer);
    context.deliver(address.map(u128::from))
}

pub extern "C" fn int_to_pointer(context: &mut Context, address: u64, _: u64, _: u64) -> u64 {
    context.machine.memory.int_to_pointer(address)
}

pub extern "C" fn reserve_locals(context: &mut Context, count: u64, _: u64, _: u64) -> u64 {
    let reserved = context.machine.memory.tables.reserve(Region::Stack, count as usize);
    context.or_zero(reserved.map(|()| 1))
}

pub extern "C" fn zero_stack(context: &mut Context, start: u64, size: u64, _: u64) -> u64 {
    context.machine.memory.zero_stack(start, size);
    0
}

/// The code that a call through a pointer enters. `watched` says whether the caller is.
pub extern "C" fn resolve_call(context: &mut Context, pointer: u64, signature: u64, watched: u64) -> u64 {
    let callee = context.machine.callee(pointer, |actual| *actual == context.signatures[signature as usize]);
    let is_watched = watched != 0 && !context.pauses.is_quick;
    let code = |callee| if is_watched { context.watched_addresses[&callee] } else { context.code_addresses[callee] };
    context.or_zero(callee.map(|callee| code(callee) as u64))
}

pub extern "C" fn record_event(context: &mut Context, probe: u64, outcome: u64, first: u64, second: u64) {
    let machine = &mut context.machine;
    machine.trace.record(ProbeId::from_u32(probe as u32), machine.phase, outcome, [first, second]);
}
