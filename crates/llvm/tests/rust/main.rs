//! Compiles Rust with rustc, links it, and runs it on the interpreter and, simplified, on the JIT.

mod damage;
#[path = "../fuzz/mod.rs"]
mod fuzz;
mod native;
mod panics;
mod source;
mod support;
