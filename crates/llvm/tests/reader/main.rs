//! Compiles C with each clang that is installed, links it, and runs it on the interpreter.

mod checks;
mod damage;
#[path = "../fuzz/mod.rs"]
mod fuzz;
mod linking;
mod native;
mod source;
mod support;
mod text;
