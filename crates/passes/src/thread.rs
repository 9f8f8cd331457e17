//! Sends each edge that passes a constant tag straight to where the tag leads.
//!
//! Rust's `next` makes an `Option` that the loop takes apart at once. After inlining, that is a block which branches on
//! a parameter, and the parameter is a constant on each edge.

use ir::{Block, BlockData, Cfg, Edge, Exit, Function, Inst, Loc, Op, SecondaryMap, Slot, SlotData, Type, Value};
use rustc_hash::FxHashMap;

/// Bounds on what is copied.
const MOST_INSTS: usize = 16;
const MOST_EDGES: usize = 6;

/// Gives each edge into such a block a copy of it, for folding to decide. What the block defines for others goes
/// through slots, for promotion to put back in SSA form. Says whether anything changed.
pub(crate) fn thread_tags(function: &mut Function, cfg: &Cfg) -> bool {
    let mut constant = SecondaryMap::new();
    for inst in function.insts().filter(|inst| matches!(inst.op, Op::Const(_))) {
        constant[inst.results[0]] = true;
    }
    let mut chosen: SecondaryMap<Block, bool> = SecondaryMap::new();
    // A copy must not have an edge to a block that is copied too.
    for &block in cfg.reverse_postorder().iter().skip(1) {
        chosen[block] = !cfg.is_loop_header(block)
            && cfg.predecessors(block).iter().all(|&from| !chosen[from])
            && branches_on_tag(function, cfg, &constant, block);
    }
    if !chosen.values().any(|&is_chosen| is_chosen) {
        return false;
    }
    demote_shared_values(function, &chosen);
    for from in function.blocks.keys().filter(|&from| !chosen[from]) {
        let mut exit = function.blocks[from].exit.clone();
        for edge in exit.edges_mut().filter(|edge| chosen[edge.block]) {
            edge.block = copy_block(function, edge.block);
        }
        function.blocks[from].exit = exit;
    }
    true
}

fn branches_on_tag(function: &Function, cfg: &Cfg, constant: &SecondaryMap<Value, bool>, block: Block) -> bool {
    let data = &function.blocks[block];
    let (Exit::Branch { condition: decider, .. } | Exit::Switch { value: decider, .. }) = data.exit else {
        return false;
    };
    if data.insts.len() > MOST_INSTS || !data.insts.iter().all(|inst| inst.op.is_pure() || is_access(&inst.op)) {
        return false;
    }
    let edges = || {
        let all = cfg.predecessors(block).iter().flat_map(|&from| function.blocks[from].exit.edges());
        all.filter(move |edge| edge.block == block)
    };
    // A variable that the user tests stays a branch of the user's. An optional pointer is its own tag, where it is null.
    let is_tag = |&(index, &parameter): &(usize, &Value)| {
        let is_constant = |edge: &Edge| constant[edge.arguments[index]];
        let is_pointer = function.values[parameter] == Type::Ptr;
        function.variables[parameter].is_none()
            && if is_pointer { edges().any(is_constant) } else { edges().all(is_constant) }
    };
    let mut known: Vec<Value> = data.parameters.iter().enumerate().filter(is_tag).map(|(_, &tag)| tag).collect();
    if known.is_empty() || edges().count() > MOST_EDGES {
        return false;
    }
    for inst in data
        .insts
        .iter()
        .filter(|inst| matches!(inst.op, Op::Convert(..) | Op::Compare(..) | Op::Binary(..) | Op::Select { .. }))
    {
        let mut is_known = true;
        inst.op.for_each_operand(|operand| is_known &= constant[operand] || known.contains(&operand));
        known.extend(inst.results.iter().filter(|_| is_known));
    }
    known.contains(&decider)
}

fn is_access(op: &Op) -> bool {
    matches!(op, Op::Load { .. } | Op::Store { .. })
}

/// Makes other blocks load what the chosen ones define.
fn demote_shared_values(function: &mut Function, chosen: &SecondaryMap<Block, bool>) {
    let mut homes: SecondaryMap<Value, Option<Block>> = SecondaryMap::new();
    for (block, data) in function.blocks.iter().filter(|&(block, _)| chosen[block]) {
        defined_values(data).for_each(|value| homes[value] = Some(block));
    }
    let Function { blocks, values, slots, variables, .. } = function;
    let mut kept: FxHashMap<Value, Slot> = FxHashMap::default();
    let inst = |results: &[Value], op| Inst { results: results.to_vec(), op, at: Loc::UNKNOWN, synthetic: true };
    for (block, data) in blocks.iter_mut() {
        let mut loads = Vec::new();
        let mut reload = |value: &mut Value| {
            if homes[*value].is_some_and(|home| home != block) {
                let size = values[*value].bits().div_ceil(8).into();
                let slot = *kept.entry(*value).or_insert_with(|| slots.push(SlotData { size, variable: None }));
                let address = values.push(Type::Ptr);
                let loaded = values.push(values[*value]);
                variables[loaded] = variables[*value].clone();
                loads.extend([inst(&[address], Op::SlotAddress(slot)), inst(&[loaded], Op::Load { address })]);
                *value = loaded;
            }
        };
        data.insts.iter_mut().for_each(|inst| inst.op.for_each_operand_mut(&mut reload));
        data.exit.for_each_operand_mut(&mut reload);
        data.insts.splice(0..0, loads);
    }
    for (_, data) in blocks.iter_mut().filter(|&(block, _)| chosen[block]) {
        for value in Vec::from_iter(defined_values(data)) {
            if let Some(&slot) = kept.get(&value) {
                let address = values.push(Type::Ptr);
                data.insts.extend([inst(&[address], Op::SlotAddress(slot)), inst(&[], Op::Store { address, value })]);
            }
        }
    }
}

fn copy_block(function: &mut Function, block: Block) -> Block {
    let mut data = function.blocks[block].clone();
    let mut copies = FxHashMap::default();
    for value in defined_values(&data) {
        let copy = function.values.push(function.values[value]);
        function.variables[copy] = function.variables[value].clone();
        copies.insert(value, copy);
    }
    let rename = |value: &mut Value| *value = copies.get(value).copied().unwrap_or(*value);
    data.parameters.iter_mut().for_each(rename);
    for inst in &mut data.insts {
        inst.results.iter_mut().for_each(rename);
        inst.op.for_each_operand_mut(rename);
    }
    data.exit.for_each_operand_mut(rename);
    function.blocks.push(data)
}

fn defined_values(data: &BlockData) -> impl Iterator<Item = Value> {
    data.parameters.iter().chain(data.insts.iter().flat_map(|inst| &inst.results)).copied()
}
