//! Pruned SSA for slots that hold one scalar, after Cytron, Ferrante, Rosen, Wegman and Zadeck (1991).

use ir::{Block, Cfg, Function, Inst, Loc, Op, Program, SecondaryMap, Slot, Type, Value};

use super::names::part_of;
use super::survey::Survey;
use crate::substitution::Substitution;

#[derive(Clone, Default)]
struct Occurrences {
    /// Blocks that store to the slot.
    writers: Vec<Block>,
    /// Blocks that load it before they store to it.
    readers: Vec<Block>,
}

/// Says whether any slot was promoted.
pub(super) fn promote_scalars(program: &Program, function: &mut Function, cfg: &Cfg, survey: &Survey) -> bool {
    let scalars: Vec<(Slot, Type)> =
        function.slots.keys().filter_map(|slot| Some((slot, survey.slots[slot].scalar()?))).collect();
    if scalars.is_empty() {
        return false;
    }
    let promoted =
        |address| survey.slot_at(address).map(|(slot, _)| slot).filter(|&slot| survey.slots[slot].scalar().is_some());
    let occurrences = find_occurrences(function, promoted);
    let mut placer = Placer::new(cfg);
    // The slots that each block has new parameters for, which come after its others.
    let mut merged: SecondaryMap<Block, Vec<Slot>> = SecondaryMap::new();
    let mut current = SecondaryMap::new();
    let mut zeros = Vec::new();
    for (slot, ty) in scalars {
        let variable = &mut function.slots[slot].variable;
        *variable = variable.as_ref().and_then(|whole| part_of(&program.types, program.target, whole, 0, ty));
        for block in placer.joins(slot, &occurrences[slot]) {
            let parameter = function.values.push(ty);
            function.variables[parameter] = function.slots[slot].variable.clone();
            function.blocks[block].parameters.push(parameter);
            merged[block].push(slot);
        }
        if !occurrences[slot].readers.is_empty() {
            let zero = function.values.push(ty);
            zeros.push(Inst { results: vec![zero], op: Op::Const(0), at: Loc::UNKNOWN, synthetic: false });
            current[slot] = Some(zero);
        }
    }
    function.blocks[Block::ENTRY].insts.splice(0..0, zeros);
    rename(function, cfg, promoted, &merged, current);
    true
}

fn find_occurrences(function: &Function, promoted: impl Fn(Value) -> Option<Slot>) -> SecondaryMap<Slot, Occurrences> {
    let mut occurrences: SecondaryMap<Slot, Occurrences> = SecondaryMap::new();
    for (block, data) in function.blocks.iter() {
        for inst in &data.insts {
            let (Op::Load { address } | Op::Store { address, .. }) = inst.op else { continue };
            let Some(slot) = promoted(address) else { continue };
            let Occurrences { writers, readers } = &mut occurrences[slot];
            if writers.last() != Some(&block) {
                if inst.results.is_empty() { writers } else { readers }.push(block);
            }
        }
    }
    occurrences
}

/// Finds where a slot needs a parameter. Its tables are marked with the slot, so that none has to be cleared.
struct Placer<'a> {
    cfg: &'a Cfg,
    frontiers: SecondaryMap<Block, Vec<Block>>,
    written: SecondaryMap<Block, Option<Slot>>,
    joined: SecondaryMap<Block, Option<Slot>>,
    live: SecondaryMap<Block, Option<Slot>>,
}

impl<'a> Placer<'a> {
    fn new(cfg: &'a Cfg) -> Placer<'a> {
        let mut frontiers: SecondaryMap<Block, Vec<Block>> = SecondaryMap::new();
        for &join in cfg.reverse_postorder() {
            for &predecessor in cfg.predecessors(join) {
                for block in std::iter::successors(Some(predecessor), |&block| cfg.immediate_dominator(block)) {
                    if Some(block) == cfg.immediate_dominator(join) || frontiers[block].last() == Some(&join) {
                        break;
                    }
                    frontiers[block].push(join);
                }
            }
        }
        Placer { cfg, frontiers, written: SecondaryMap::new(), joined: SecondaryMap::new(), live: SecondaryMap::new() }
    }

    /// The iterated dominance frontier of the writers, where the slot is live.
    fn joins(&mut self, slot: Slot, Occurrences { writers, readers }: &Occurrences) -> Vec<Block> {
        let mark = Some(slot);
        let mut joins = Vec::new();
        if writers.iter().all(|&block| self.frontiers[block].is_empty()) {
            return joins;
        }
        writers.iter().for_each(|&block| self.written[block] = mark);
        let mut pending = readers.clone();
        while let Some(block) = pending.pop() {
            if self.live[block].replace(slot) != mark {
                pending.extend(self.cfg.predecessors(block).iter().filter(|&&from| self.written[from] != mark));
            }
        }
        pending.extend(writers);
        while let Some(block) = pending.pop() {
            for &join in &self.frontiers[block] {
                if self.live[join] == mark && self.joined[join].replace(slot) != mark {
                    joins.push(join);
                    pending.push(join);
                }
            }
        }
        joins
    }
}

/// Walks the dominator tree with the value that each slot holds. One that is never read holds none at first.
fn rename(
    function: &mut Function,
    cfg: &Cfg,
    promoted: impl Fn(Value) -> Option<Slot>,
    merged: &SecondaryMap<Block, Vec<Slot>>,
    mut current: SecondaryMap<Slot, Option<Value>>,
) {
    let Function { blocks, slots, variables, .. } = function;
    let mut substitution = Substitution::default();
    let mut overwritten: Vec<(Slot, Option<Value>)> = Vec::new();
    let mut pending = vec![(Block::ENTRY, 0)];
    while let Some((block, inherited)) = pending.pop() {
        overwritten.drain(inherited..).rev().for_each(|(slot, value)| current[slot] = value);
        let data = &mut blocks[block];
        for (&slot, &parameter) in merged[block].iter().rev().zip(data.parameters.iter().rev()) {
            overwritten.push((slot, current[slot].replace(parameter)));
        }
        data.insts.retain_mut(|inst| {
            let slot = match inst.op {
                Op::Load { address } | Op::Store { address, .. } => promoted(address),
                _ => None,
            };
            inst.op.for_each_operand_mut(|value| *value = substitution.resolve(*value));
            let Some(slot) = slot else { return true };
            if let Op::Store { value, .. } = inst.op {
                overwritten.push((slot, current[slot].replace(value)));
                if variables[value].is_none() {
                    variables[value].clone_from(&slots[slot].variable);
                }
            } else {
                substitution.replace(
                    variables,
                    inst.results[0],
                    current[slot].expect("a slot that is read starts as zero"),
                );
            }
            false
        });
        data.exit.for_each_operand_mut(|value| *value = substitution.resolve(*value));
        for edge in data.exit.edges_mut() {
            edge.arguments.extend(merged[edge.block].iter().filter_map(|&slot| current[slot]));
        }
        pending.extend(cfg.dominator_children(block).iter().rev().map(|&child| (child, overwritten.len())));
    }
}
