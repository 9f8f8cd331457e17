//! Splits a loop into the turns up to an event and those after it, so that each part has an invariant of its own.

use ir::{Block, Builder, Cfg, Edge, Exit, Function, Op, SecondaryMap, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cells::Cell;

/// How many instructions may be duplicated for one flag, before they are simplified.
const GROWTH: usize = 8000;

/// Splits each outermost loop that sets the flag, which nothing else reads. What the loop dominates is duplicated with
/// it, so that the two parts do not meet again. Both do the same.
pub fn split_loops(function: Function, flag: Cell) -> Function {
    let cfg = Cfg::new(&function);
    let (mut heads, mut nested) = (Vec::new(), FxHashSet::default());
    for head in cfg.loop_headers() {
        if let Some(body) = body(&cfg, head).filter(|_| !nested.contains(&head)) {
            if body
                .iter()
                .flat_map(|&block| &function.blocks[block].insts)
                .any(|inst| inst.op == Op::GlobalAddress(flag))
            {
                heads.push(head);
            }
            nested.extend(body);
        }
    }
    let (mut builder, mut room) = (Builder::resume(function, Block::ENTRY), GROWTH);
    builder.synthetic = true;
    for &head in heads.iter().rev() {
        let cfg = Cfg::new(&builder.function);
        let region: Vec<Block> =
            cfg.reverse_postorder().iter().copied().filter(|&it| cfg.dominates(head, it)).collect();
        let size = region.iter().map(|&block| builder.function.blocks[block].insts.len()).sum();
        let Some(left) = room.checked_sub(size) else { break };
        room = left;
        let second = duplicate(&mut builder.function, &region);
        hand_over(&mut builder, &region, second, flag);
    }
    builder.finish()
}

/// The blocks of a loop with one entrance, the head first.
fn body(cfg: &Cfg, head: Block) -> Option<Vec<Block>> {
    let (mut blocks, mut seen) = (vec![head], FxHashSet::from_iter([head]));
    let mut pending: Vec<Block> =
        cfg.predecessors(head).iter().copied().filter(|&from| cfg.is_retreating(from, head)).collect();
    while let Some(block) = pending.pop() {
        cfg.dominates(head, block).then_some(())?;
        if seen.insert(block) {
            blocks.push(block);
            pending.extend(cfg.predecessors(block));
        }
    }
    Some(blocks)
}

fn defined(function: &Function, body: &[Block]) -> Vec<Value> {
    let blocks = body.iter().map(|&block| &function.blocks[block]);
    blocks
        .flat_map(|data| data.parameters.iter().chain(data.insts.iter().flat_map(|inst| &inst.results)))
        .copied()
        .collect()
}

/// Gives the head of the copy.
fn duplicate(function: &mut Function, body: &[Block]) -> Block {
    let mut values: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    for value in defined(function, body) {
        let copy = function.values.push(function.values[value]);
        (values[value], function.variables[copy]) = (Some(copy), function.variables[value].clone());
    }
    let blocks: FxHashMap<Block, Block> =
        body.iter().map(|&block| (block, function.blocks.push(function.blocks[block].clone()))).collect();
    let rename = |value: &mut Value| *value = values[*value].unwrap_or(*value);
    for &copy in blocks.values() {
        let data = &mut function.blocks[copy];
        data.parameters.iter_mut().for_each(rename);
        for inst in &mut data.insts {
            inst.results.iter_mut().for_each(rename);
            inst.op.for_each_operand_mut(rename);
        }
        data.exit.for_each_operand_mut(rename);
        data.exit.edges_mut().for_each(|edge| edge.block = blocks.get(&edge.block).copied().unwrap_or(edge.block));
    }
    blocks[&body[0]]
}

/// Has each turn that sets the flag go on in the second loop.
fn hand_over(builder: &mut Builder, body: &[Block], second: Block, flag: Cell) {
    let first = body[0];
    let types: Vec<Type> = builder.parameters(first).iter().map(|&value| builder.type_of(value)).collect();
    let latch = builder.add_block(&types);
    for &block in body {
        builder.function.blocks[block]
            .exit
            .edges_mut()
            .filter(|edge| edge.block == first)
            .for_each(|edge| edge.block = latch);
    }
    builder.block = latch;
    let address = builder.value(Op::GlobalAddress(flag), Type::Ptr);
    let condition = builder.load(Type::BOOL, address);
    let [if_true, if_false] =
        [second, first].map(|block| Edge { block, arguments: builder.parameters(latch).to_vec() });
    builder.exit(Exit::Branch { condition, if_true, if_false });

    builder.block = first;
    let rest = std::mem::take(&mut builder.function.blocks[first].insts);
    let (address, unset) = (builder.value(Op::GlobalAddress(flag), Type::Ptr), builder.int(Type::BOOL, 0));
    builder.store(address, unset);
    builder.function.blocks[first].insts.extend(rest);
}
