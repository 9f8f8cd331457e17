//! Ends loops that only wait for the outside, long before they would look slow.

use ir::{BinaryOp, Block, Builder, Func, Function, Inst, Op, Order, Program, SecondaryMap, SlotData, Type, Value};

use super::insert;
use super::reads::PATIENCE;
use super::survey::{Survey, roots};

/// Enough for polled memory to become an input, and then to go through its list.
const MAX_TURNS: i128 = PATIENCE + 100;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    #[default]
    None,
    Contact,
    /// It changes what the program itself holds.
    Work,
}

pub fn limit_waits(program: &mut Program, survey: &Survey) {
    let effects = effects(program, survey);
    for (_, function) in program.functions.iter_mut().filter(|(id, _)| survey.functions[*id]) {
        let mut of_blocks = SecondaryMap::new();
        for (block, data) in function.blocks.iter() {
            let own = data.insts.iter().map(|inst| effect(inst, &effects)).max().unwrap_or_default();
            of_blocks[block] = if data.parameters.is_empty() { own } else { Effect::Work };
        }
        let is_waiting = |&block: &Block| of_blocks[block] == Effect::Contact && idles(function, block, &of_blocks);
        let waiting: Vec<Block> = function.blocks.keys().filter(is_waiting).collect();
        let working: Vec<Block> = function.blocks.keys().filter(|&block| of_blocks[block] == Effect::Work).collect();
        for block in waiting {
            let turns = function.slots.push(SlotData { size: 8, variable: None });
            insert(function, block, 0, |b| {
                let address = b.value(Op::SlotAddress(turns), Type::Ptr);
                count_turn(b, address);
            });
            for &block in &working {
                insert(function, block, 0, |b| {
                    let (address, zero) = (b.value(Op::SlotAddress(turns), Type::Ptr), b.int(Type::I64, 0));
                    b.store(address, zero);
                });
            }
        }
    }
}

fn count_turn(b: &mut Builder, address: Value) {
    let [one, most] = [1, MAX_TURNS].map(|number| b.int(Type::I64, number));
    let before = b.load(Type::I64, address);
    let after = b.binary(BinaryOp::Add, before, one);
    b.store(address, after);
    let goes_on = b.compare(Order::Unsigned.lt(), before, most);
    b.effect(Op::Assume(goes_on));
}

/// What a call of each function does, as its caller sees it.
fn effects(program: &Program, survey: &Survey) -> SecondaryMap<Func, Effect> {
    let mut effects = SecondaryMap::new();
    program.outside.functions.iter().for_each(|external| effects[external.function] = Effect::Contact);
    program.outside.reads.iter().for_each(|read| effects[read.function] = Effect::Contact);
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (id, function) in program.functions.iter().filter(|(id, _)| survey.functions[*id]) {
            let roots = roots(function);
            let is_local = |inst: &&Inst| matches!(inst.op, Op::Store { address, .. } if matches!(roots[address], Some(Op::SlotAddress(_))));
            let all = function.insts().filter(|inst| !is_local(inst)).map(|inst| effect(inst, &effects));
            let most = all.fold(effects[id], Effect::max);
            has_changed |= std::mem::replace(&mut effects[id], most) != most;
        }
    }
    effects
}

fn effect(inst: &Inst, effects: &SecondaryMap<Func, Effect>) -> Effect {
    match inst.op {
        Op::Call { callee, .. } => effects[callee],
        Op::Store { .. } | Op::Memory(..) | Op::CallIndirect { .. } => Effect::Work,
        _ => Effect::None,
    }
}

/// Whether a block can come back to itself with no work done.
fn idles(function: &Function, start: Block, effects: &SecondaryMap<Block, Effect>) -> bool {
    let (mut seen, mut pending) = (SecondaryMap::<Block, bool>::new(), vec![start]);
    while let Some(block) = pending.pop() {
        for edge in function.blocks[block].exit.edges().filter(|edge| effects[edge.block] != Effect::Work) {
            pending.extend((!std::mem::replace(&mut seen[edge.block], true)).then_some(edge.block));
        }
    }
    seen[start]
}
