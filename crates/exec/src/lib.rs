//! Internal to seamline: checked execution, interpreted and compiled.

mod cause;
mod executor;
mod interpreter;
mod jit;
mod machine;
mod math;
mod memory;
mod plan;
mod pointer;
#[cfg(test)]
mod tests;
mod trace;

pub use executor::*;
pub use interpreter::{Interpreter, Step};
pub use jit::{Jit, Pause, RepeatFinder, Rewindable, STACK_BYTES};
pub use math::evaluate_math;
pub use memory::CHUNK_BYTES;
