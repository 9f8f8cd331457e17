//! Internal to seamline: bounds on the state of stable linear filters, for any number of iterations.
//!
//! No box is inductive for a filter of second order, so intervals cannot bound one. Here each way round a loop is read
//! as `x' = A x + B u`, in linear forms whose interval coefficients hold the rounding errors (Miné, 2004). Whatever is
//! not linear is an input `u`, with the range that an earlier analysis gave it. The bound is the sum of the impulse
//! response, and what that sum leaves out is closed by induction.

mod entry;
mod find;
mod first_order;
mod form;
mod guard;
mod linearise;
mod reach;
mod response;

use find::{Definition, Group, States};
use ir::{Block, Cfg, Function, Op, Value};
use reach::Analysis;
use rustc_hash::FxHashMap;

pub use find::find;

/// A loop that feeds some of its parameters back, scaled.
pub struct Filter<'f> {
    function: &'f Function,
    cfg: &'f Cfg,
    head: Block,
    /// How the values in and just after the loop are linear in their operands, where they may be.
    definitions: FxHashMap<Value, Definition>,
    /// The operations there that conditions are made of.
    tests: FxHashMap<Value, (Place, &'f Op)>,
    /// The parameters of the head that each value may be linear in.
    feeds: FxHashMap<Value, States>,
    /// Each comes after those that feed it.
    groups: Vec<Group>,
    /// Combinations of several states that something else reads.
    outputs: Vec<Value>,
}

/// Where a value is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// Just before the instruction with this index.
    Inst(Block, usize),
    /// On the edge with this index among the exit's.
    Edge(Block, usize),
}

/// What an operand or an argument can be at a place, over all visits. `None` if the place is never reached.
pub type Ranges<'r> = &'r dyn Fn(Place, Value) -> Option<domains::Value>;

impl Filter<'_> {
    pub fn head(&self) -> Block {
        self.head
    }

    /// What some values lie in, wherever they are defined: parameters of the head, and results computed from them.
    ///
    /// This is true of each execution that `ranges` is true of, so `ranges` must not rest on the answer. They need say
    /// nothing of the state, not even that it is finite. The answer is not inductive: meet with it, do not check it.
    pub fn bound(&self, ranges: Ranges) -> Vec<(Value, domains::Value)> {
        Analysis::new(self, ranges).run()
    }

    fn parameters(&self) -> &[Value] {
        &self.function.blocks[self.head].parameters
    }

    /// Whether a value keeps its bits for as long as the loop runs.
    fn is_fixed(&self, value: Value) -> bool {
        let dominators = std::iter::successors(Some(self.head), |&block| self.cfg.immediate_dominator(block));
        dominators
            .skip(1)
            .map(|block| &self.function.blocks[block])
            .any(|data| data.parameters.contains(&value) || data.insts.iter().any(|inst| inst.results.contains(&value)))
    }

    fn feeds(&self, value: Value) -> States {
        self.feeds.get(&value).copied().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests;
