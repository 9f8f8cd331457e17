//! Removes blocks that are unreachable or do nothing, and joins those that always run together.

use ir::{Block, BlockData, Cfg, Edge, Exit, Function, Loc, PrimaryMap, SecondaryMap};

use crate::substitution::Substitution;

/// Leaves only reachable blocks, numbered in reverse postorder.
pub(crate) fn tidy(function: &mut Function) -> Cfg {
    let cfg = Cfg::new(function);
    bypass_empty_blocks(function, &cfg);
    let mut entrances: SecondaryMap<Block, usize> = SecondaryMap::new();
    for block in reachable_blocks(function) {
        function.blocks[block].exit.edges().for_each(|edge| entrances[edge.block] += 1);
    }

    let mut substitution = Substitution::default();
    let mut blocks = PrimaryMap::new();
    let mut renamed = SecondaryMap::with_default(Block::ENTRY);
    for &block in cfg.reverse_postorder() {
        if block != Block::ENTRY && entrances[block] == 0 {
            continue;
        }
        let mut data = take_block(function, block);
        while let Exit::Jump(edge) = &data.exit
            && entrances[edge.block] == 1
        {
            entrances[edge.block] = 0;
            let next = take_block(function, edge.block);
            for (&parameter, &argument) in next.parameters.iter().zip(&edge.arguments) {
                substitution.replace(&mut function.variables, parameter, argument);
            }
            data.insts.extend(next.insts);
            (data.exit, data.exit_at) = (next.exit, next.exit_at);
        }
        renamed[block] = blocks.push(data);
    }
    for data in blocks.values_mut() {
        data.exit.edges_mut().for_each(|edge| edge.block = renamed[edge.block]);
    }
    function.blocks = blocks;
    substitution.apply(function);
    Cfg::new(function)
}

fn take_block(function: &mut Function, block: Block) -> BlockData {
    let exit = Exit::Return(Vec::new());
    let empty = BlockData { parameters: Vec::new(), insts: Vec::new(), exit, exit_at: Loc::UNKNOWN };
    std::mem::replace(&mut function.blocks[block], empty)
}

/// A jump that closes a loop stays, since its position is the loop's.
fn bypass_empty_blocks(function: &mut Function, cfg: &Cfg) {
    let mut shortcuts: SecondaryMap<Block, Option<Edge>> = SecondaryMap::new();
    for &block in cfg.reverse_postorder().iter().rev() {
        let data = &mut function.blocks[block];
        for edge in data.exit.edges_mut() {
            if let Some(shortcut) = &shortcuts[edge.block] {
                edge.clone_from(shortcut);
            }
        }
        if let Exit::Jump(edge) = &data.exit
            && data.parameters.is_empty()
            && data.insts.is_empty()
            && !cfg.is_loop_header(block)
            && !cfg.is_retreating(block, edge.block)
        {
            shortcuts[block] = Some(edge.clone());
        }
    }
}

/// The one edge that a branch or switch takes whichever way it decides.
pub(crate) fn sole_edge(exit: &Exit) -> Option<&Edge> {
    let mut edges = exit.edges();
    let first = edges.next().filter(|_| !matches!(exit, Exit::Jump(_)))?;
    edges.all(|edge| edge.block == first.block && edge.arguments == first.arguments).then_some(first)
}

pub(crate) fn has_idle_branch(function: &Function) -> bool {
    function.blocks.values().any(|data| sole_edge(&data.exit).is_some())
}

/// In no particular order.
pub(crate) fn reachable_blocks(function: &Function) -> impl Iterator<Item = Block> {
    let mut seen = SecondaryMap::new();
    let mut pending = Vec::from_iter(function.is_defined().then_some(Block::ENTRY));
    std::iter::from_fn(move || {
        let block = pending.pop()?;
        let successors = function.blocks[block].exit.edges().map(|edge| edge.block);
        pending.extend(successors.filter(|&next| !std::mem::replace(&mut seen[next], true)));
        Some(block)
    })
}

/// Removes the block parameters that `keep` rejects, with the arguments that edges pass for them.
pub(crate) fn retain_parameters(function: &mut Function, keep: impl Fn(ir::Value) -> bool) {
    let mut masks: SecondaryMap<Block, Vec<bool>> = SecondaryMap::new();
    for (block, data) in function.blocks.iter_mut().skip(1) {
        if !data.parameters.iter().all(|&parameter| keep(parameter)) {
            masks[block] = data.parameters.iter().map(|&parameter| keep(parameter)).collect();
            data.parameters.retain(|&parameter| keep(parameter));
        }
    }
    for edge in function.blocks.values_mut().flat_map(|data| data.exit.edges_mut()) {
        let mut mask = masks[edge.block].iter();
        edge.arguments.retain(|_| mask.next().is_none_or(|&kept| kept));
    }
}
