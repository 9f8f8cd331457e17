//! Finds the exact inputs where numerical C and Rust code jumps or fails.

mod analysis;
mod arguments;
mod black_box;
mod certifying;
mod command_line;
mod config;
mod covering;
mod doctor;
mod files;
mod findings;
mod job;
mod learning;
mod output;
mod perturbing;
mod progress;
mod proving;
mod replay;
mod selection;
mod settings;
mod target;
mod task;

/// The command line itself, which is no part of the library's interface.
#[doc(hidden)]
pub use command_line::main as __main;
