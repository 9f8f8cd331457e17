//! Internal to seamline: the typed SSA form that every method reads.
//!
//! Operations are total: none traps. Whatever can go wrong in the user's code is an explicit [`Op::Check`],
//! a [`Exit::Fail`], or a memory access, which is checked against its object.

mod builder;
mod cfg;
mod entities;
mod eval;
mod function;
mod op;
mod outside;
mod probe;
mod program;
mod source;
mod source_type;
mod text;
mod types;
mod verify;

pub use builder::Builder;
pub use cfg::Cfg;
pub use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
pub use entities::*;
pub use eval::evaluate;
pub use function::*;
pub use op::*;
pub use outside::*;
pub use probe::*;
pub use program::*;
pub use source::*;
pub use source_type::*;
pub use types::*;
pub use verify::{verify, verify_function};
