//! Damaged text gives errors, never a panic or a hang.

use crate::fuzz::fuzz;
use crate::support::{MODES, llvm_text};

#[test]
fn mutants_are_refused_or_run() {
    let samples = [("panics.rs", MODES[1]), ("shapes.rs", MODES[0]), ("loops.rs", MODES[1])];
    fuzz(&samples.map(|(name, mode)| llvm_text(name, mode)), "subjects", 150);
}
