//! A program whose executions include every call that the contract admits. It is analysed, and never run.
//!
//! It is ordinary IR, but for calls of [`Primitive`]s. Once it is *flat*, it has no memory: only pure operations on
//! numbers, `Check`, `Assume`, direct calls and the primitives marked as flat.

use ir::{Diagnostic, FaultId, Func, Loc, ProbeId, Program};
use rustc_hash::FxHashMap;

use crate::Scalar;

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
    /// Where each `sometime` is written.
    pub goals: Vec<Loc>,
    pub watches: Vec<Watch>,
    /// What a proof takes for granted about this subject, for a person: "`a` and `b` do not overlap".
    pub assumptions: Vec<String>,
    pub notes: Vec<Diagnostic>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Primitive {
    /// `() -> number`: any value of its type, anew at each call. Flat.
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
