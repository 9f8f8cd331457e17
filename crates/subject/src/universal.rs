//! A program whose executions include every call that the contract admits. It is analysed, and never run.
//!
//! It is ordinary IR, but for calls of [`Primitive`]s. Once it is *flat*, it has no memory: only pure operations on
//! numbers, `Check`, `Assume`, direct calls and the primitives marked as flat.

use ir::{Diagnostic, FaultId, FaultKind, Func, Loc, ProbeId, Program, Type};
use rustc_hash::FxHashMap;

use crate::{Claims, Scalar};

#[derive(Clone, Debug)]
pub struct Universal {
    pub program: Program,
    /// Takes and returns nothing. Its return is the subject's return, with `ensures` checked.
    pub entry: Func,
    /// Functions with no body, and what a call of each means.
    pub primitives: FxHashMap<Func, Primitive>,
    /// The numbers among the subject's inputs that have a name.
    pub inputs: Vec<NamedInput>,
    /// Every check to report, each with a fault of its own, which copies made by inlining share. One that simplifying
    /// has removed from the code cannot fail.
    pub checks: Vec<CheckSite>,
    /// Kinds that the contract silences. No check of them is reported: a memory access that fails only ends the execution.
    pub allowed: Vec<FaultKind>,
    /// Where each `sometime` is written.
    pub goals: Vec<Loc>,
    pub watches: Vec<Watch>,
    /// Empty unless it was asked for.
    pub claims: Claims,
    /// What a proof takes for granted about this subject, for a person: "`a` and `b` do not overlap".
    pub assumptions: Vec<String>,
    /// Each tells of a clause that was passed over, or is not assumed or checked in full.
    pub notes: Vec<Diagnostic>,
}

impl Universal {
    /// With no primitives, and nothing to report.
    pub fn bare(program: Program, entry: Func) -> Universal {
        let (primitives, inputs, checks, allowed, goals, watches, claims, assumptions, notes) = Default::default();
        Universal { program, entry, primitives, inputs, checks, allowed, goals, watches, claims, assumptions, notes }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Primitive {
    /// `() -> number`: any value of its type, anew at each call. Flat.
    ///
    /// `() -> pointer` is not flat. An *unknown* pointer may be null or dangling, or point into any memory that the
    /// outside knows: what `Object`, `Forget` and `Havoc` have touched, and memory of its own.
    Any,
    /// `() -> number`: the input with this index in `inputs`. It is called once in an execution, outside any loop. Flat.
    Input(usize),
    /// `(condition)`: the `sometime` with this index in `goals` is met if the condition holds. Flat.
    Goal(usize),
    /// `(number)`, or `()` where only being reached matters: shown as this index in `watches`. It changes nothing. Flat.
    Watch(usize),
    /// `(64-bit index) -> number`: the bits at that index, or any value for an index outside. Flat.
    Table(Vec<u128>),
    /// `() -> bag`. A bag is an immutable set of numbers of one type, such as all that was stored in an array. In a flat
    /// program, every value of type `Ptr` is a bag. Flat.
    EmptyBag,
    /// `(bag, number) -> bag`: with one number more. Flat.
    Insert,
    /// `(bag, number) -> number`: any of the bag's numbers, or the other one. Flat.
    Pick,
    /// `(64-bit count) -> pointer`: a new object of so many items of `item` bytes, which may be freed. Its size is below
    /// 2^63. It holds anything, and a pointer that is loaded from those contents is unknown.
    Object { item: u64 },
    /// `(address of a global)`: it holds anything, as a new `Object` does. This comes before any access to it.
    Forget,
    /// `(pointer)`: anything may be written to the object that it points into, and to those that the pointers in there
    /// lead to, constants aside. It never fails.
    Havoc,
    /// `(pointer, address of holds, numbers...)`: for each signed 64-bit `index` for which a `ty` at
    /// `pointer + index * stride` lies in the object, `holds(index, that number, numbers...)` passes its `Assume`s.
    /// It speaks of what `Object` or `Forget` left there, and it is sound to ignore it. `holds` has no memory.
    Fact { ty: Type, stride: u64, holds: Func },
}

#[derive(Clone, Debug, PartialEq)]
pub struct NamedInput {
    /// As a contract would name it: `n`, `state->level`.
    pub name: String,
    pub scalar: Scalar,
    /// Its index among the cells of the same function's [`crate::Subject`], if it has one.
    pub cell: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CheckSite {
    pub fault: FaultId,
    /// Where a finding against it would be shown.
    pub at: Loc,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Watch {
    /// A variable of the subject, just before the line of `at` runs.
    Variable { at: Loc, name: String, scalar: Scalar },
    /// The start of a line of the subject.
    Line(Loc),
    /// An outcome that `cover` has marked.
    Mark(ProbeId),
}

/// Why a program as a whole may not do what its code says, so that nothing can be proved. It reads on from "it".
pub fn doubt(program: &Program) -> Option<&'static str> {
    program.functions.values().find_map(|function| {
        let name = function.name.as_str();
        if ["fesetround", "fesetenv", "feupdateenv"].contains(&name) {
            Some("may change how floats are rounded")
        } else if name.contains("catch_unwind") || name.contains("panic_count::") {
            Some("may go on after a panic")
        } else {
            None
        }
    })
}
