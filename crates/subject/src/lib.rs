//! Internal to seamline: a function ready to run, with its inputs and outputs.
//!
//! An input is a row of 64-bit cells, which the entry point reads with `Op::Input`. It answers in a row of 64-bit
//! words, written with `Op::Output`, which hold the outputs and whatever else only an execution can tell.

mod claims;
mod input;
mod json;
mod judge;
mod layout;
mod points;
mod universal;

use ir::{Diagnostic, FaultKind, Func, Loc, Program};

pub use claims::*;
pub use judge::*;
pub use layout::*;
pub use points::*;
pub use universal::*;

#[derive(Clone, Debug)]
pub struct Subject {
    pub name: String,
    /// The function's definition.
    pub at: Loc,
    pub program: Program,
    /// The function itself. Simplifying may inline it into the entry and drop its body.
    pub function: Func,
    /// Takes and returns nothing: builds the arguments, assumes `requires`, calls the function, checks `ensures`.
    pub entry: Func,
    /// For proofs, never run, and no part of `program`: any call that `requires` admits. Numbers come from their cells,
    /// all else lies behind its own parameters, which point anywhere, and clauses of `requires` are its checks.
    pub general_entry: Option<ir::Function>,
    pub cells: Vec<Cell>,
    /// The parameters in their declared order. Leaves index `cells`.
    pub inputs: Vec<(String, Shape)>,
    /// How many words the entry may write.
    pub word_count: usize,
    /// The returned value. Leaves index the words.
    pub result: Option<Shape>,
    /// Memory behind the parameters that are not `const`, and globals that are written. Leaves index the words.
    pub effects: Vec<(String, Shape)>,
    /// Memory that the function can write and nothing can read: each cell, fixed at zero, and the word that it ends in.
    pub output_only: Vec<(usize, usize)>,
    pub continuity: Continuity,
    /// Each speaks of the result, which is one number.
    pub monotonic: Vec<Monotonic>,
    /// Present if the whole contract is a formula of scalar parameters and the result.
    pub specification: Option<Specified>,
    /// Which of `inputs` come from the outside world, by their indices: what an undefined function returns, for one.
    pub outside: Vec<usize>,
    /// Present if the entry makes a sequence of calls.
    pub calls: Option<Calls>,
    /// Kinds of finding that the contract silences.
    pub allowed: Vec<FaultKind>,
    pub guesses: Vec<Guess>,
    /// Pointers that are null only because a chain of them has to end, such as `list->next->next`.
    pub invented_nulls: Vec<String>,
    /// Globals that the function may read and that are no inputs, so that they hold their initial values.
    pub initial_globals: Vec<String>,
    /// Remarks for the user, such as a clause that was passed over.
    pub notes: Vec<Diagnostic>,
}

/// A contract whose free variables are the numbers in these input cells, then those in these output words.
#[derive(Clone, Debug)]
pub struct Specified {
    pub formula: formula::Specification,
    pub cells: Vec<usize>,
    pub outputs: Vec<usize>,
}

/// How a sequence of calls lies in the cells. `inputs` has them as one list, whose length is `count_cell`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Calls {
    /// How many calls are made, from 1.
    pub count_cell: usize,
    /// For each call, the cells of the arguments that are its own, in one order. The other cells carry over.
    pub cells: Vec<Vec<usize>>,
    /// The word that holds how many calls were begun.
    pub begun_word: usize,
    /// The index of that list in `inputs`. Each item is a record of the call's own arguments.
    pub list: usize,
    /// The names of one call's inputs, in their declared order.
    pub order: Vec<String>,
    /// For each call after the first, the memory that carried over to it. Leaves index the words. Empty if too large.
    pub states: Vec<Vec<(String, Shape)>>,
}

/// What the contract says about jumps. Each field with an index names a word.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Continuity {
    /// `continuous`: a jump is an error, and integer results are examined too.
    pub required: bool,
    /// `discontinuous`, with no condition.
    pub waived: bool,
    /// Not 0 where a `discontinuous when` holds.
    pub waived_when: Option<usize>,
    /// A double: the absolute part of `within`.
    pub absolute_tolerance: Option<usize>,
    /// A double: the relative part of `within`, as a fraction.
    pub relative_tolerance: Option<usize>,
}

/// Something about a parameter that the source does not say.
#[derive(Clone, Debug, PartialEq)]
pub struct Guess {
    pub parameter: String,
    /// "`a` points to `n` elements"
    pub statement: String,
    /// The clause that would settle it: `requires \valid(a + (0 .. n - 1));`
    pub clause: String,
    /// The `MemoryOp::AllocateArgument` that makes the object whose extent is guessed.
    pub allocation: Loc,
}
