//! Conditional constant propagation, after Wegman and Zadeck (1991). It sees that a pointer keeps its object through a
//! loop whose other paths are taken only if it does not.

use std::collections::BTreeSet;

use ir::{BinaryOp, Block, Cfg, Edge, Exit, Function, Inst, Loc, Op, SecondaryMap, Type, Value};
use subject::Primitive;

use super::Meanings;

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Unseen,
    Constant(u128),
    Varying,
}

impl State {
    fn join(self, other: State) -> State {
        match (self, other) {
            (State::Unseen, state) | (state, State::Unseen) => state,
            _ if self == other => self,
            _ => State::Varying,
        }
    }
}

/// Also ends a block where it is certain to stop. Says whether anything changed.
pub(super) fn propagate(function: &mut Function, meanings: &Meanings) -> bool {
    let (states, reached) = solve(function, meanings);
    let mut changed = false;
    for (_, data) in function.blocks.iter_mut().filter(|&(block, _)| reached[block]) {
        for inst in &mut data.insts {
            if let [result] = inst.results[..]
                && let State::Constant(bits) = states[result]
            {
                changed |= std::mem::replace(&mut inst.op, Op::Const(bits)) != inst.op;
            }
        }
        let mut constants = Vec::new();
        for parameter in &mut data.parameters {
            if let State::Constant(bits) = states[*parameter] {
                constants.push(Inst {
                    results: vec![*parameter],
                    op: Op::Const(bits),
                    at: Loc::UNKNOWN,
                    synthetic: true,
                });
                *parameter = function.values.push(function.values[*parameter]);
                changed = true;
            }
        }
        data.insts.splice(0..0, constants);
        if let Some(last) = data.insts.iter().position(|inst| stops(inst, &states)) {
            changed |= data.exit.edges().next().is_some() || last + 1 < data.insts.len();
            data.exit_at = data.insts[last].at;
            data.insts.truncate(last + 1);
            data.exit = match data.insts[last].op {
                Op::Check { fault, .. } => {
                    data.insts.pop();
                    Exit::Fail(fault)
                }
                _ => Exit::Unsupported("goes on after an assumption that never holds".into()),
            };
        } else if let Some(edge) = taken(&data.exit, &states) {
            (data.exit, changed) = (Exit::Jump(edge.clone()), true);
        }
    }
    changed
}

fn solve(function: &Function, meanings: &Meanings) -> (SecondaryMap<Value, State>, SecondaryMap<Block, bool>) {
    let cfg = Cfg::new(function);
    let (mut states, mut reached) = (SecondaryMap::with_capacity(function.values.len()), SecondaryMap::new());
    function.blocks[Block::ENTRY].parameters.iter().for_each(|&parameter| states[parameter] = State::Varying);
    reached[Block::ENTRY] = true;
    let order = cfg.reverse_postorder();
    let (ranks, readers) = ranks_and_readers(function, order);
    // The earliest block comes first, so that a loop settles before what follows it is looked at.
    let (mut pending, mut operands, mut changed) = (BTreeSet::from([0]), Vec::new(), Vec::new());
    while let Some(rank) = pending.pop_first() {
        let data = &function.blocks[order[rank]];
        let mut raise = |states: &mut SecondaryMap<Value, State>, value: Value, state: State| {
            let state = state.join(states[value]);
            changed.extend((std::mem::replace(&mut states[value], state) != state).then_some(value));
        };
        let goes_on = data.insts.iter().all(|inst| {
            for &result in &inst.results {
                let state = evaluate(function, &inst.op, function.values[result], &states, &mut operands, meanings);
                raise(&mut states, result, state);
            }
            !stops(inst, &states)
        });
        let only = taken(&data.exit, &states);
        for edge in data.exit.edges().filter(|&edge| goes_on && only.is_none_or(|only| std::ptr::eq(only, edge))) {
            if !std::mem::replace(&mut reached[edge.block], true) {
                pending.insert(ranks[edge.block]);
            }
            for (&parameter, &argument) in function.blocks[edge.block].parameters.iter().zip(&edge.arguments) {
                let state = states[argument];
                raise(&mut states, parameter, state);
            }
        }
        pending.extend(changed.drain(..).flat_map(|value| &readers[value]).filter(|&&rank| reached[order[rank]]));
    }
    (states, reached)
}

/// Each block's place in `order`, and for each value the places of the blocks that read it.
fn ranks_and_readers(
    function: &Function,
    order: &[Block],
) -> (SecondaryMap<Block, usize>, SecondaryMap<Value, Vec<usize>>) {
    let (mut ranks, mut readers) = (SecondaryMap::new(), SecondaryMap::<Value, Vec<usize>>::new());
    let mut homes: SecondaryMap<Value, Option<usize>> = SecondaryMap::new();
    for (rank, &block) in order.iter().enumerate() {
        let data = &function.blocks[block];
        ranks[block] = rank;
        data.insts.iter().flat_map(|inst| &inst.results).for_each(|&result| homes[result] = Some(rank));
        // One pass over a block carries its own results to their readers there.
        let mut read = |value: Value| {
            if homes[value] != Some(rank) && readers[value].last() != Some(&rank) {
                readers[value].push(rank);
            }
        };
        data.insts.iter().for_each(|inst| inst.op.for_each_operand(&mut read));
        data.exit.for_each_operand(&mut read);
    }
    (ranks, readers)
}

fn stops(inst: &Inst, states: &SecondaryMap<Value, State>) -> bool {
    matches!(inst.op, Op::Check { ok, .. } | Op::Assume(ok) if states[ok] == State::Constant(0))
}

/// The one edge that a decision takes.
fn taken<'a>(exit: &'a Exit, states: &SecondaryMap<Value, State>) -> Option<&'a Edge> {
    match exit {
        Exit::Branch { condition, if_true, if_false } if let State::Constant(bit) = states[*condition] => {
            Some(if bit == 1 { if_true } else { if_false })
        }
        Exit::Switch { value, cases, default } if let State::Constant(bits) = states[*value] => {
            Some(cases.iter().find(|&&(key, _)| key == bits).map_or(default, |(_, edge)| edge))
        }
        _ => None,
    }
}

fn evaluate(
    function: &Function,
    op: &Op,
    ty: Type,
    states: &SecondaryMap<Value, State>,
    operands: &mut Vec<(Type, u128)>,
    meanings: &Meanings,
) -> State {
    match *op {
        Op::Select { condition, if_true, if_false } => match states[condition] {
            State::Constant(bit) => states[if bit == 1 { if_true } else { if_false }],
            _ => states[if_true].join(states[if_false]),
        },
        Op::Binary(BinaryOp::And, a, b) if [a, b].iter().any(|&it| states[it] == State::Constant(0)) => {
            State::Constant(0)
        }
        Op::Binary(BinaryOp::Or, a, b) if [a, b].iter().any(|&it| states[it] == State::Constant(ty.mask())) => {
            State::Constant(ty.mask())
        }
        Op::Call { callee, ref arguments } => match (meanings.primitives.get(&callee), &arguments[..]) {
            (Some(Primitive::Table(entries)), &[index]) if let State::Constant(index) = states[index] => {
                entries.get(index as usize).map_or(State::Varying, |&bits| State::Constant(bits))
            }
            _ => State::Varying,
        },
        _ => {
            operands.clear();
            let mut is_known = true;
            op.for_each_operand(|value| match states[value] {
                State::Constant(bits) => operands.push((function.values[value], bits)),
                _ => is_known = false,
            });
            is_known.then(|| ir::evaluate(op, operands, ty)).flatten().map_or(State::Varying, State::Constant)
        }
    }
}
