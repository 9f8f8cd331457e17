//! Turns slots whose address stays in sight into SSA values.

mod names;
mod split;
mod ssa;
mod survey;

use ir::{Cfg, Function, Program};

use survey::Survey;

/// A larger slot stays in memory even when it is unused, since it may be what overflows the stack.
pub(crate) const LARGEST_SLOT: u64 = 512;

/// Says whether anything changed. Every block must be reachable. The slots' addresses are left to be swept.
pub(crate) fn promote_slots(program: &Program, function: &mut Function, cfg: &Cfg) -> bool {
    if function.slots.values().all(|slot| slot.size > LARGEST_SLOT) {
        return false;
    }
    let mut survey = Survey::new(program, function, cfg);
    let was_split = split::split_slots(program, function, &survey);
    if was_split {
        survey = Survey::new(program, function, cfg);
    }
    ssa::promote_scalars(program, function, cfg, &survey) || was_split
}
