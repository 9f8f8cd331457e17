//! The table of constraint handling rules. A woken constraint tries those for its kind from the top down.
//!
//! In the table `=` is identity of bits, `==` is comparison, and `R` and `S` are sets of the outcomes less, equal, greater
//! and unordered. Arithmetic wraps. `c` and `d` have known values. Guards may ask the domains.

mod arithmetic;
mod arrays;
mod linear;
mod ordering;

use crate::store::Fact;
use crate::{Conflict, Node, Solver, Term};
use ir::BinaryOp;
use std::fmt;

/// One row of [`RULES`].
pub struct Rule {
    pub name: &'static str,
    pub kind: RuleKind,
    /// In a simpagation, those before `\` are kept.
    pub heads: &'static str,
    pub guard: &'static str,
    pub body: &'static str,
    pub(crate) action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleKind {
    /// The body replaces the heads.
    Simplification,
    /// The body joins the heads.
    Propagation,
    /// The body replaces some of the heads.
    Simpagation,
}

/// Whether heads and guard matched. If so the body has run, and a rule that is no propagation removes the constraint.
pub(crate) type Matched = Result<bool, Conflict>;

#[derive(Clone, Copy)]
pub(crate) enum Action {
    /// On a new order constraint, whose terms are roots.
    Order(fn(&mut Solver, Fact) -> Matched),
    /// On an operation that is new, or whose operands have been unified with something.
    Shape(Head, fn(&mut Solver, Term) -> Matched),
    /// On an operation, whenever it wakes.
    Change(Head, fn(&mut Solver, Term) -> Matched),
    /// On the whole store, before labelling.
    Whole(fn(&mut Solver) -> Matched),
}

/// The kinds of operation that a rule is for, as a set.
pub(crate) type Head = u8;
const INTEGER: Head = 1;
const COMPARE: Head = 2;
const OVERFLOWS: Head = 4;
const CONVERT: Head = 8;
const SELECT: Head = 16;
const READ: Head = 32;
const OTHER: Head = 64;
const ANY: Head = Head::MAX;

pub(crate) fn head_of(node: &Node) -> Head {
    use BinaryOp::*;
    match node {
        Node::Const(_) | Node::Unknown(_) => 0,
        Node::Binary(FAdd | FSub | FMul | FDiv | CopySign, ..) | Node::Unary(..) | Node::Math(..) => OTHER,
        Node::Binary(..) => INTEGER,
        Node::Compare(..) => COMPARE,
        Node::Overflows(..) => OVERFLOWS,
        Node::Convert(..) => CONVERT,
        Node::Select(..) => SELECT,
        Node::Read(..) => READ,
    }
}

macro_rules! rules {
    ($($name:literal $kind:ident: $heads:literal | $guard:literal => $body:literal, $action:expr;)*) => {
        pub static RULES: &[Rule] = {
            use Action::*;
            &[$(Rule { name: $name, kind: RuleKind::$kind, heads: $heads, guard: $guard, body: $body, action: $action },)*]
        };
    };
}

rules! {
    "irreflexivity" Simplification: "x R x" | "" => "x is a number and R has equal, or a NaN and R has unordered",
        Order(ordering::irreflexivity);
    "bound" Simplification: "x R c" | "" => "the domain of x keeps what is R to c",
        Order(ordering::bound);
    "subsumption" Simpagation: "x S y \\ x R y" | "S is within R" => "true",
        Order(ordering::subsumption);
    "asymmetry" Simplification: "x S y, x R y" | "S and R share nothing, as in x < y, y < x" => "false",
        Order(ordering::asymmetry);
    "antisymmetry" Simplification: "x S y, x R y" | "they share only equal; x is no float that may be 0" => "x = y",
        Order(ordering::antisymmetry);
    "transitivity" Propagation: "x <= y, y <= z" | "x and z have few constraints" => "x <= z, strictly if either is",
        Order(ordering::transitivity);
    "intersection" Simplification: "x S y, x R y" | "" => "x (S and R) y",
        Order(ordering::intersection);

    "congruence" Simpagation: "s = f(x, y) \\ t = f(x, y)" | "" => "s = t",
        Shape(ANY, arithmetic::congruence);
    "comparison told" Propagation: "c = (x R y)" | "" => "x R y if c, else x (not R) y",
        Change(COMPARE, ordering::comparison_told);
    "comparison asked" Propagation: "b = (x R y), x S y" | "S is within R, or outside it" => "b = 1, or b = 0",
        Change(COMPARE, ordering::comparison_asked);
    "offsets" Propagation: "b = (x + c R x + d)" | "" => "the sides compare as c and d do, or differ if one may wrap",
        Change(COMPARE, ordering::offsets);
    "extensions" Propagation: "b = (extend(x) R extend(y))" | "both extend alike" => "b = (x R y)",
        Shape(COMPARE, ordering::extensions);
    "sign of a difference" Propagation: "t = x - y" | "it does not overflow" => "t compares with 0 as x does with y",
        Change(INTEGER | OVERFLOWS, ordering::difference);
    "zero difference" Propagation: "t = x - y, or t = x ^ y" | "" => "t = 0 just if x = y",
        Change(INTEGER, ordering::zero_difference);

    "neutral element" Simplification: "t = x + 0, x - 0, x * 1, x / 1, x | 0, x ^ 0, x & ~0 or x shifted by 0" | "" => "t = x",
        Change(INTEGER, arithmetic::neutral);
    "idempotence" Simplification: "t = x & x, or t = x | x" | "" => "t = x",
        Shape(INTEGER, arithmetic::idempotence);
    "cancellation" Propagation: "t = (x + y) - y, (x - y) + y, y - (y - x) or (x ^ y) ^ y" | "" => "t = x",
        Shape(INTEGER, arithmetic::cancellation);
    "gathered constants" Propagation: "t = (x + c) + d" | "" => "t = x + (c + d)",
        Shape(INTEGER, arithmetic::gather_constants);
    "round trip" Propagation: "t = truncate(extend(x)), or t = bitcast(bitcast(x))" | "t has the type of x" => "t = x",
        Shape(CONVERT, arithmetic::round_trip);
    "no overflow" Propagation: "0 = overflows(x op y)" | "" => "x op y has the bounds of exact arithmetic",
        Change(OVERFLOWS, arithmetic::no_overflow);
    "decided choice" Simplification: "t = (c ? x : y)" | "" => "t = x if c, else t = y",
        Change(SELECT, arithmetic::decided_choice);
    "idle choice" Simplification: "t = (b ? x : x)" | "" => "t = x",
        Shape(SELECT, arithmetic::idle_choice);
    "excluded choice" Propagation: "t = (b ? x : y)" | "t differs from x, or from y" => "b = 0, or b = 1",
        Change(SELECT, arithmetic::excluded_choice);

    "equal arrays" Propagation: "t = A[i], A = B" | "" => "t = B[i]",
        Shape(READ, arrays::equal_arrays);
    "read over write" Propagation: "t = write(A, j, v)[i]" | "" => "t = (i == j ? v : A[i])",
        Shape(READ, arrays::read_over_write);
    "read over choice" Propagation: "t = (b ? A : B)[i]" | "" => "t = (b ? A[i] : B[i])",
        Shape(READ, arrays::read_over_choice);
    "table" Propagation: "t = table[i]" | "" => "t and i keep the entries and indices that agree",
        Change(READ, arrays::table);
    "read and read" Propagation: "s = A[i], t = A[j]" | "i = j, or s differs from t" => "s = t, or i != j",
        Change(READ, arrays::read_and_read);

    "elimination" Propagation: "c * x + s = 0, d * x + t = 0" | "s and t are linear" => "c * t - d * s = 0",
        Whole(linear::eliminate);
}

/// The rule in the notation of CHR.
impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let arrow = if self.kind == RuleKind::Propagation { "==>" } else { "<=>" };
        let bar = if self.guard.is_empty() { "" } else { " | " };
        write!(f, "{} @ {} {arrow} {}{bar}{}", self.name, self.heads, self.guard, self.body)
    }
}

#[cfg(test)]
mod tests;
