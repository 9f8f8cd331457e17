//! Internal to seamline: contract clauses, parsed, checked and lowered.
//!
//! Text becomes tokens and expressions in `parse`, typed [`Term`]s in `check`, and IR in `lower`. Macros are known
//! only to a [`Scope`], so a clause is parsed once for its syntax, and again when its macros can be expanded.

mod assertion;
mod check;
mod clauses;
mod integer;
mod lower;
mod parse;
mod real;
mod source;
mod term;

use ir::{Func, Global, Program, TypeId};

pub use assertion::{Assertion, Purpose, parse_assertions};
pub use check::{is_owner, is_unit};
pub use clauses::{
    Approximation, CheckedContract, Claim, Contract, Monotonic, Tolerance, check_extent, declared_names,
};
pub use integer::{IntRange, Operator};
pub use lower::{ANY, Fact, GOAL, Lowering, Storage, any_value};
pub use source::Source;
pub use term::{Kind, RealFn, Relation, Term, Ty};

/// The program's names, as the annotated code sees them.
pub trait Scope {
    fn program(&mut self) -> &mut Program;
    fn lookup(&mut self, name: &str) -> Option<Binding>;
    /// `name` is a typedef's, or has its keyword: `struct point`.
    fn type_named(&mut self, name: &str) -> Option<TypeId>;

    /// The contract of a function that no file defines. Its prototype has the names that the contract uses.
    fn contract_of(&mut self, _undefined: Func) -> Result<Contract, ir::Diagnostic> {
        Ok(Contract::default())
    }

    /// Whether a global is known to keep its initial value, whatever code runs.
    fn is_never_written(&mut self, _global: Global) -> bool {
        false
    }

    /// Whether some other annotation in sight declares a name: see [`declared_names`]. What uses it is then undecided.
    fn is_declared_in_acsl(&mut self, _name: &str) -> bool {
        false
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Binding {
    Function(Func),
    Global(Global),
    Constant(i128),
    /// The replacement text. That of a function-like macro starts with `#` and its parameters: `#(a,b) a + b`.
    Macro(String),
}
