//! Why a run ends early. A cause is cheap to record, and is put into words only on demand.

use ir::{Block, Exit, FaultId, FaultKind, Func, Loc, MathFn, Program};

use crate::memory::{Memory, Origin};
use crate::pointer::{self, Region};
use crate::{Outcome, Stop};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Fault(FaultId),
    Rejected,
    OutOfSteps,
    Repeats,
    Access { pointer: u64, size: u64, access: Access },
    InvalidFree(u64),
    Overlap,
    NotAFunction(u64),
    WrongSignature(Func),
    StackOverflow,
    Exhausted(Resource),
    Undefined(Func),
    UnsupportedExit(Func, Block),
    MissingMath(MathFn),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    Heap,
    Globals,
    Objects,
    Addresses,
    HostStack,
    /// The heap of flat memory.
    Row,
}

/// Accesses this close to address 0 are taken for fields or elements of a null pointer.
const NULL_REACH: u64 = 4096;

/// Where a microcontroller may have memory or code that the program knows by number.
const FIXED_ADDRESSES: std::ops::Range<u64> = 0x1_0000..1 << 32;

impl Cause {
    pub fn outcome(self) -> Outcome {
        use Cause::*;
        match self {
            Rejected => Outcome::Rejected,
            Access { pointer, .. } | NotAFunction(pointer) if FIXED_ADDRESSES.contains(&pointer) => Outcome::Exhausted,
            OutOfSteps | Repeats => Outcome::OutOfSteps,
            Exhausted(_) => Outcome::Exhausted,
            Undefined(_) | UnsupportedExit(..) | MissingMath(_) => Outcome::Unsupported,
            Fault(_) | Access { .. } | InvalidFree(_) | Overlap | NotAFunction(_) | WrongSignature(_) => {
                Outcome::Faulted
            }
            StackOverflow => Outcome::Faulted,
        }
    }

    /// A stop that lacks only its stack and phase. `memory` is as the run left it.
    pub fn describe(self, program: &Program, memory: &Memory) -> Stop {
        let name = |function: Func| &program.functions[function].name;
        let misuse = Some(FaultKind::Memory);
        let (kind, message) = match self {
            Cause::Access { pointer, .. } if FIXED_ADDRESSES.contains(&pointer) => {
                (None, "accesses a fixed address through a pointer that is not volatile".into())
            }
            Cause::NotAFunction(pointer) if FIXED_ADDRESSES.contains(&pointer) => {
                (None, "calls code at a fixed address".into())
            }
            Cause::Access { pointer, size, access } => return bad_access(program, memory, pointer, size, access),
            Cause::Fault(fault) => (Some(program.faults[fault].kind), program.faults[fault].message.clone()),
            Cause::Rejected => (None, "an assumption does not hold".into()),
            Cause::OutOfSteps => (Some(FaultKind::Hang), "the step limit is reached".into()),
            Cause::Repeats => (Some(FaultKind::Hang), "this loop never ends: its state repeats".into()),
            Cause::InvalidFree(pointer) => (misuse, invalid_free(program, memory, pointer)),
            Cause::Overlap => (misuse, "the source and the destination of a copy overlap".into()),
            Cause::NotAFunction(0) => (misuse, "call through a null pointer".into()),
            Cause::NotAFunction(_) => (misuse, "call through a pointer to no function".into()),
            Cause::WrongSignature(f) => (misuse, format!("call of `{}` through a pointer of another type", name(f))),
            Cause::StackOverflow => (Some(FaultKind::Stack), "the stack overflows its 8 MB".into()),
            Cause::Exhausted(resource) => (None, resource.shortage().into()),
            Cause::Undefined(f) => (None, format!("calls `{}`, which no given file defines", name(f))),
            Cause::UnsupportedExit(function, block) => match &program.functions[function].blocks[block].exit {
                Exit::Unsupported(reason) => (None, reason.clone()),
                exit => unreachable!("{exit:?} is supported"),
            },
            Cause::MissingMath(f) => (None, format!("calls `{}`, which this machine's C library lacks", f.name())),
        };
        Stop { kind, message, through_null: matches!(self, Cause::NotAFunction(0)), ..Stop::default() }
    }
}

impl Resource {
    fn shortage(self) -> &'static str {
        match self {
            Resource::Heap => "needs more than 256 MB of heap",
            Resource::Globals => "needs more than 512 MB of global variables",
            Resource::Objects => "needs more than two million objects at once",
            Resource::Addresses => "needs more addresses than the target's pointers have",
            Resource::HostStack => "nests calls more deeply than seamline's own stack allows",
            Resource::Row => "allocates more in all than a run that can be resumed may",
        }
    }
}

fn bad_access(program: &Program, memory: &Memory, pointer: u64, size: u64, access: Access) -> Stop {
    let verb = if access == Access::Read { "read" } else { "write" };
    let through_null = pointer::offset(pointer).unsigned_abs() < NULL_REACH && pointer::base(pointer) == 0;
    let misuse = |message| Stop { kind: Some(FaultKind::Memory), message, through_null, ..Stop::default() };
    let Some((object_size, origin)) = memory.object(pointer) else {
        return misuse(match Region::of(pointer) {
            _ if memory.is_freed(pointer) => format!("{verb} of memory that was freed"),
            Some(Region::Stack) => format!("{verb} of a local variable whose lifetime has ended"),
            Some(Region::Function) => format!("{verb} through a pointer to a function"),
            _ if through_null => format!("{verb} through a null pointer"),
            _ => format!("{verb} through a pointer to no object"),
        });
    };
    let (object, offset) = (object_name(program, origin), pointer::offset(pointer));
    if u64::try_from(offset).is_ok_and(|offset| offset.saturating_add(size) <= object_size) {
        return misuse(format!("write to {object}, which is constant"));
    }
    let place = match (pointer::is_saturated(pointer), offset < 0) {
        (true, true) => "2 GB or more before the start of".into(),
        (true, false) => "2 GB or more past the start of".into(),
        (false, _) => format!("at offset {offset} of"),
    };
    Stop {
        kind: Some(FaultKind::Bounds),
        message: format!("{verb} of {} {place} {object}, which has {}", bytes(size), bytes(object_size)),
        allocation: allocation(origin),
        ..Stop::default()
    }
}

fn invalid_free(program: &Program, memory: &Memory, pointer: u64) -> String {
    match memory.object(pointer) {
        Some((_, origin)) if allocation(origin).is_some() => {
            format!("free of a pointer at offset {} of {}", pointer::offset(pointer), object_name(program, origin))
        }
        Some((_, origin)) => format!("free of {}, which is not on the heap", object_name(program, origin)),
        None if memory.is_freed(pointer) => "free of memory that was already freed".into(),
        None => "free of a pointer that no allocation returned".into(),
    }
}

fn allocation(origin: Origin) -> Option<Loc> {
    match origin {
        Origin::Heap(at) | Origin::Argument(at) => Some(at),
        Origin::Global(_) | Origin::Slot(..) | Origin::VariableLength => None,
    }
}

fn object_name(program: &Program, origin: Origin) -> String {
    match origin {
        Origin::Global(global) => match &program.globals[global] {
            ir::GlobalData { variable: Some(variable), .. } if !variable.name.is_empty() => {
                format!("`{}`", variable.name)
            }
            ir::GlobalData { constant: true, .. } => "a literal".into(),
            ir::GlobalData { name, .. } => format!("`{name}`"),
        },
        Origin::Slot(function, slot) => match &program.functions[function].slots[slot].variable {
            Some(variable) => format!("`{}`", variable.name),
            None => "a local variable".into(),
        },
        Origin::VariableLength => "a variable-length array".into(),
        Origin::Heap(_) => "a heap block".into(),
        Origin::Argument(_) => "an argument's memory".into(),
    }
}

fn bytes(count: u64) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}
