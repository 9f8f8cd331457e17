//! Internal to seamline: turns a program with memory into a flat one, whose executions include all of the original's.

use std::sync::atomic::AtomicBool;

use subject::Universal;

#[derive(Clone, Copy)]
pub struct Limits<'a> {
    /// How many instructions inlining may add.
    pub growth: usize,
    pub interrupt: Option<&'a AtomicBool>,
}

impl Default for Limits<'_> {
    fn default() -> Self {
        Limits { growth: 40_000, interrupt: None }
    }
}

/// The error reads on from "it": "was interrupted".
pub fn flatten(mut universal: Universal, _limits: Limits) -> Result<Universal, String> {
    passes::simplify(&mut universal.program, universal.entry);
    Ok(universal)
}
