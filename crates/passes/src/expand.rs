//! Inlines all that a budget allows, so that an analysis sees each call in its context.

use ir::{Func, Op, Program, SecondaryMap};

use crate::calls::CallGraph;
use crate::escape::{Escapes, freeze_unwritten_globals};
use crate::inline::{TINY, replace_calls, size_of};
use crate::lifetime::{scope_locals, unset_slots};
use crate::simplify::{empty_unreachable, reads_any, simplify_function, take_function};

/// A later round finds the calls through pointers that an earlier one has resolved.
const ROUNDS: usize = 4;
/// Code is simplified again at each level that it is inlined through.
const DEEPEST: usize = 48;

/// Like [`crate::simplify`], but for analysis: locals start [unset](crate::UNSET), frames may grow without limit, and
/// `growth` instructions may be duplicated. Afterwards no pointer to a slot outlives its call, and each function but
/// the entry releases the locals that it allocates. It stops at an error of `heed`, with the program of no use.
pub fn expand<E>(program: &mut Program, entry: Func, growth: usize, heed: &dyn Fn() -> Result<(), E>) -> Result<(), E> {
    for id in CallGraph::new(program, entry).bottom_up {
        heed()?;
        if program.functions[id].is_defined() {
            unset_slots(&mut program.functions[id]);
            simplify_function(program, id);
        }
    }
    expand_flat(program, entry, growth, heed)?;
    let graph = CallGraph::new(program, entry);
    let (escapes, _) = freeze_unwritten_globals(program, &graph);
    for &id in graph.bottom_up.iter().filter(|&&id| id != entry) {
        scope_locals(&mut program.functions[id], escapes.leaked_slots(id));
    }
    Ok(())
}

/// Only inlines, in a program that is simplified already.
pub fn expand_flat<E>(
    program: &mut Program,
    entry: Func,
    growth: usize,
    heed: &dyn Fn() -> Result<(), E>,
) -> Result<(), E> {
    let mut expander = Expander { growth, depths: SecondaryMap::new(), sizes: SecondaryMap::new() };
    for _ in 0..ROUNDS {
        let graph = CallGraph::new(program, entry);
        let (mut escapes, frozen) = freeze_unwritten_globals(program, &graph);
        let mut changed = false;
        for &id in &graph.bottom_up {
            if expander.inline_into(program, &graph, &mut escapes, id) || reads_any(&program.functions[id], &frozen) {
                heed()?;
                simplify_function(program, id);
                escapes.update(program, id);
                expander.sizes[id] = None;
                changed = true;
            }
        }
        if !changed {
            break;
        }
    }
    empty_unreachable(program, entry);
    Ok(())
}

struct Expander {
    growth: usize,
    /// How many levels of calls each function has absorbed.
    depths: SecondaryMap<Func, usize>,
    /// Of the functions that are ready to be inlined, and have not changed since.
    sizes: SecondaryMap<Func, Option<usize>>,
}

impl Expander {
    fn inline_into(&mut self, program: &mut Program, graph: &CallGraph, escapes: &mut Escapes, id: Func) -> bool {
        let caller = take_function(program, id);
        let mut sites = Vec::new();
        for (block, data) in caller.blocks.iter() {
            for (index, inst) in data.insts.iter().enumerate() {
                let Op::Call { callee, .. } = inst.op else { continue };
                let node = &graph.functions[callee];
                let is_too_deep = self.depths[callee] >= DEEPEST && id != graph.entry;
                if !program.functions[callee].is_defined() || node.recursive || is_too_deep {
                    continue;
                }
                let size = *self.sizes[callee].get_or_insert_with(|| {
                    scope_locals(&mut program.functions[callee], escapes.leaked_slots(callee));
                    escapes.update(program, callee);
                    size_of(&program.functions[callee])
                });
                let is_free = size <= TINY || node.call_sites == 1 && !node.address_taken;
                if let Some(left) = self.growth.checked_sub(if is_free { 0 } else { size }) {
                    self.growth = left;
                    self.depths[id] = self.depths[id].max(self.depths[callee] + 1);
                    sites.push((block, index));
                }
            }
        }
        program.functions[id] = replace_calls(program, caller, &sites);
        !sites.is_empty()
    }
}
