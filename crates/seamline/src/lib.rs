//! Finds the exact inputs where numerical C and Rust code jumps or fails.
//!
//! The library runs `seamline check` from a program, most often from a test. Like the command, it needs clang for C and
//! rustc for Rust when it runs.
//!
//! ```no_run
//! #[test]
//! fn the_curve_is_continuous() -> Result<(), seamline::Error> {
//!     let report = seamline::Check::new("src/curve.c")
//!         .function("celsius")
//!         .spec("requires 0 <= ratio <= 1; continuous;")
//!         .runs(100_000)
//!         .run()?;
//!     assert!(!report.has_errors(), "{report}");
//!     Ok(())
//! }
//! ```
//!
//! The items on this page keep working in every later release. The `seamline-*` crates are internal.
#![warn(missing_docs)]
#![allow(clippy::test_attr_in_doctest)]

mod analysis;
mod arguments;
mod baseline;
mod black_box;
mod certifying;
mod checking;
mod command_line;
mod config;
mod covering;
mod doctor;
mod files;
mod findings;
mod job;
mod learning;
mod library;
mod merge;
mod output;
mod page;
mod perturbing;
mod plotting;
mod policy;
mod progress;
mod proving;
mod reference;
mod replay;
mod selection;
mod settings;
mod shard;
mod store;
mod stored;
mod target;
mod task;
mod watch;
mod witness;

pub use library::{Check, Error, Finding, Function, Report};

/// The command line itself, which is no part of the library's interface.
#[doc(hidden)]
pub use command_line::main as __main;
