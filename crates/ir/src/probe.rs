//! What a probe observes. A probe with an outcome is a decision: something that can make an output jump.

use crate::{Loc, MathFn, OverflowOp, Predicate, Type};

#[derive(Clone, Debug, PartialEq)]
pub struct Probe {
    pub kind: ProbeKind,
    /// The type of the first operand.
    pub ty: Type,
    pub at: Loc,
    /// Whether it has an outcome, which is part of the path.
    pub decides: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ProbeKind {
    /// Nothing: only that a run came by.
    Mark,
    /// The two sides of a comparison.
    Compare(Predicate),
    /// The operands of arithmetic that is checked for overflow.
    Overflow(OverflowOp),
    /// The value that chooses among these cases.
    Switch(Vec<u64>),
    /// A number that is cut down to one of many steps: rounded, divided into periods, or masked.
    Step,
    /// A float that is split into its bits, which start afresh at each power of two.
    Binade,
    /// An element's offset, and the last offset that is inside its object.
    Index,
    /// A value whose sign matters: a divisor, or the source of a copied sign.
    Sign,
    /// The argument of a function that is not defined everywhere; the square root, if none is named.
    Domain(Option<MathFn>),
}
