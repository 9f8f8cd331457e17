//! What is worked out about a function before it is lowered.

use ir::{Block, BlockData, Cfg, Conversion, Exit, Function, Inst, Op, Phase, ProbeId, SecondaryMap, Target, Value};

use super::Mode;
use crate::math;

/// The values that something observable depends on. Most of what only a probe reads is not among them.
pub fn needed_values(function: &Function, mode: Mode, target: Target) -> SecondaryMap<Value, bool> {
    let mut definitions = SecondaryMap::<Value, Option<&Inst>>::new();
    let mut pending = Vec::new();
    for block in function.blocks.values() {
        block.exit.for_each_operand(|value| pending.push(value));
        for inst in &block.insts {
            inst.results.iter().for_each(|&result| definitions[result] = Some(inst));
            match inst.op {
                Op::Probe { outcome, .. } if mode == Mode::Path => pending.extend(outcome),
                _ if has_effect(&inst.op, mode, target) => inst.op.for_each_operand(|value| pending.push(value)),
                _ => {}
            }
        }
    }
    let mut needed = SecondaryMap::new();
    while let Some(value) = pending.pop() {
        if let (false, Some(inst)) = (std::mem::replace(&mut needed[value], true), definitions[value]) {
            inst.op.for_each_operand(|operand| pending.push(operand));
        }
    }
    needed
}

/// Whether the operation must be carried out even if nothing reads its results.
pub fn has_effect(op: &Op, mode: Mode, target: Target) -> bool {
    match *op {
        Op::Probe { outcome, .. } => mode == Mode::Trace || mode == Mode::Path && outcome.is_some(),
        Op::Extent(_) => false,
        Op::Math(function, _) => math::takes_steps(function),
        Op::Convert(Conversion::PointerToInt, _) => target.pointer_bytes < 8,
        _ => !op.is_pure(),
    }
}

/// The probe that ends a block, if its outcome is the condition of the branch, and so a constant on each edge.
pub fn branch_probe(block: &BlockData) -> Option<ProbeId> {
    match (&block.insts.last()?.op, &block.exit) {
        (&Op::Probe { probe, outcome, .. }, &Exit::Branch { condition, .. }) if outcome == Some(condition) => {
            Some(probe)
        }
        _ => None,
    }
}

/// The phase at the start of each block of the entry, where it is always the same, given that calls keep it.
pub fn starting_phases(function: &Function, cfg: &Cfg) -> SecondaryMap<Block, Option<Phase>> {
    // The outer option says whether the block was reached.
    let mut phases = SecondaryMap::<Block, Option<Option<Phase>>>::new();
    phases[Block::ENTRY] = Some(Some(Phase::Setup));
    let mut pending = vec![Block::ENTRY];
    while let Some(block) = pending.pop() {
        let data = &function.blocks[block];
        let set =
            data.insts.iter().rev().find_map(|inst| if let Op::Phase(phase) = inst.op { Some(phase) } else { None });
        let leaving = set.or(phases[block].flatten());
        for edge in data.exit.edges() {
            let merged = Some(leaving.filter(|_| phases[edge.block].is_none_or(|other| other == leaving)));
            if std::mem::replace(&mut phases[edge.block], merged) != merged {
                pending.push(edge.block);
            }
        }
    }
    let mut known = SecondaryMap::new();
    cfg.reverse_postorder().iter().for_each(|&block| known[block] = phases[block].flatten());
    known
}
