//! Internal to seamline: LLVM text and debug metadata to the IR.
//!
//! A [`Module`] is an index of one file's text. A [`Linker`] parses and lowers what one function reaches, across
//! modules. What cannot be read or lowered ends only its own block, as `ir::Exit::Unsupported`.

mod debug;
mod globals;
mod layout;
mod lexer;
mod linker;
mod lower;
mod module;
mod outside;
mod parse;
mod rust_name;
mod syntax;
mod unwritten;

pub use linker::{Library, Linker};
pub use module::{Definition, Module};
pub use rust_name::RustName;

/// Within the crate, an error is a reason that reads on from "it": "uses long double".
type Result<T, E = String> = std::result::Result<T, E>;

/// How deeply types, constants and metadata may nest.
const MAX_DEPTH: u32 = 64;

fn unreadable(detail: impl std::fmt::Display) -> String {
    format!("compiles to LLVM text that seamline cannot read ({detail})")
}
