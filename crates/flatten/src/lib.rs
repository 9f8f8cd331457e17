//! Internal to seamline: turns a program with memory into a flat one, whose executions include all of the original's.
//!
//! Calls are inlined, a points-to analysis finds each pointer's objects, and each function is written anew: a pointer
//! becomes three numbers, an object becomes cells, and an access becomes checks. Cells then become SSA values.

mod cells;
mod clean;
mod definitions;
mod layout;
mod object;
mod place;
mod points_to;
mod primitives;
mod sites;
mod split;
#[cfg(test)]
mod tests;
mod translate;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use ir::{Op, Type};
use subject::{Primitive, Universal};

#[derive(Clone, Copy)]
pub struct Limits<'a> {
    /// How many instructions inlining may duplicate.
    pub growth: usize,
    pub interrupt: Option<&'a AtomicBool>,
    pub deadline: Option<Instant>,
}

impl Default for Limits<'_> {
    fn default() -> Self {
        Limits { growth: 20_000, interrupt: None, deadline: None }
    }
}

impl Limits<'_> {
    fn heed(&self) -> Result<(), String> {
        if self.interrupt.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            Err("was interrupted".into())
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err("is too large to analyse within the budget".into())
        } else {
            Ok(())
        }
    }
}

/// Adds a check site for each memory access that is not plainly safe. The error reads on from "it": "was interrupted".
pub fn flatten(mut universal: Universal, limits: Limits) -> Result<Universal, String> {
    passes::expand(&mut universal.program, universal.entry, limits.growth, &|| limits.heed())?;
    let translation = translate::translate(&universal, limits)?;
    let markers = translation.declarations.install(&mut universal);
    translation.sites.add_faults(&mut universal.program);
    for (id, function) in translation.functions {
        universal.program.functions[id] = function;
    }
    universal.program.globals.clear();
    universal.primitives.retain(|&id, primitive| match primitive {
        Primitive::Any => universal.program.functions[id].signature.results != [Type::Ptr],
        Primitive::Object { .. } | Primitive::Forget | Primitive::Havoc | Primitive::Fact { .. } => false,
        _ => true,
    });
    clean::clean(&mut universal, &markers, limits)?;
    translation.sites.report(&mut universal);
    if translation.allocates {
        universal.assumptions.push("each allocation succeeds, unless its size is absurd".into());
    }
    debug_assert_eq!(ir::verify(&universal.program), Ok(()));
    if is_flat(&universal) { Ok(universal) } else { Err("uses memory in a way that seamline cannot follow".into()) }
}

fn is_flat(universal: &Universal) -> bool {
    let functions = &universal.program.functions;
    functions.values().all(|function| {
        function.insts().all(|inst| match inst.op {
            Op::Call { callee, .. } => functions[callee].is_defined() || universal.primitives.contains_key(&callee),
            Op::Const(_) => function.values[inst.results[0]] != Type::Ptr,
            Op::Unary(..) | Op::Binary(..) | Op::Compare(..) | Op::Overflows(..) | Op::Convert(..) => true,
            Op::Select { .. } | Op::Math(..) | Op::Check { .. } | Op::Assume(_) | Op::Phase(_) => true,
            _ => false,
        })
    })
}
