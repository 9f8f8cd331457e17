//! Simplifies a flat program. `Any`, `Pick` and `Input` are never merged or moved.

mod constants;
mod numbering;

use ir::{Cfg, Func, Function, Op};
use rustc_hash::FxHashMap;
use subject::{Primitive, Universal};

use crate::Limits;
use crate::primitives::Intrinsic;

/// Each round leaves correct code.
const ROUNDS: usize = 6;

/// What the functions with no body mean.
struct Meanings<'a> {
    primitives: &'a FxHashMap<Func, Primitive>,
    markers: &'a FxHashMap<Func, Intrinsic>,
}

impl Meanings<'_> {
    /// Whether a call matters only for its results.
    fn is_idle(&self, callee: Func) -> bool {
        use Primitive::{Any, EmptyBag, Insert, Pick, Table};
        matches!(self.primitives.get(&callee), Some(Any | Table(_) | EmptyBag | Insert | Pick))
            || self.markers.contains_key(&callee)
    }
}

pub fn clean(universal: &mut Universal, markers: &FxHashMap<Func, Intrinsic>, limits: Limits) -> Result<(), String> {
    for id in universal.program.functions.keys() {
        passes::simplify_function(&mut universal.program, id);
    }
    settle(universal, markers, false, limits)?;
    passes::expand_flat(&mut universal.program, universal.entry, limits.growth, &|| limits.heed())?;
    settle(universal, markers, false, limits)?;
    settle(universal, markers, true, limits)?;
    passes::expand_flat(&mut universal.program, universal.entry, 0, &|| limits.heed())?;
    Ok(())
}

/// `is_last` removes the markers, whether or not they have found what they look for.
fn settle(
    universal: &mut Universal,
    markers: &FxHashMap<Func, Intrinsic>,
    is_last: bool,
    limits: Limits,
) -> Result<(), String> {
    let (program, meanings) = (&mut universal.program, Meanings { primitives: &universal.primitives, markers });
    for id in program.functions.keys() {
        let is_marker = |inst: &ir::Inst| matches!(&inst.op, Op::Call { callee, .. } if markers.contains_key(callee));
        if !program.functions[id].is_defined() || is_last && !program.functions[id].insts().any(is_marker) {
            continue;
        }
        for _ in 0..ROUNDS {
            limits.heed()?;
            let declaration = Function::new("", program.functions[id].signature.clone());
            let mut function = std::mem::replace(&mut program.functions[id], declaration);
            let before = size(&function);
            let mut changed = constants::propagate(&mut function, &meanings);
            changed |= numbering::number(&mut function, &meanings, is_last);
            let cfg = Cfg::new(&function);
            passes::sweep_calls(program, &mut function, &cfg, &|callee| meanings.is_idle(callee));
            changed |= size(&function) < before;
            program.functions[id] = function;
            if !changed {
                break;
            }
            passes::simplify_function(program, id);
        }
    }
    Ok(())
}

fn size(function: &Function) -> usize {
    function.blocks.values().map(|data| 1 + data.insts.len() + data.parameters.len()).sum()
}
