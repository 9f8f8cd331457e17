//! Looks for an execution of a flat program that shows given numbers and ends in a given way.

use std::collections::BTreeSet;

use ir::{Block, Edge, EntityRef, Exit, FaultKind, Func, Op, Order};
use rustc_hash::FxHashSet;
use subject::{Primitive, Universal};

/// What a run showed, and the kind of fault that ended it, if any.
#[derive(Debug)]
pub struct Run {
    pub inputs: Vec<u64>,
    pub shown: Vec<u128>,
    pub fault: Option<FaultKind>,
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    /// So many of the numbers were computed, and not merely possible.
    Matched(usize),
    Impossible,
    TooMany,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Item {
    Bits(u128),
    Unknown,
    Bag(BTreeSet<Item>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Frame {
    function: Func,
    block: Block,
    position: usize,
    values: Vec<Item>,
}

#[derive(Clone)]
struct State {
    frames: Vec<Frame>,
    shown: usize,
    computed: usize,
}

pub fn replay(flat: &Universal, run: &Run) -> Verdict {
    let start = State { frames: vec![frame(flat, flat.entry, Vec::new())], shown: 0, computed: 0 };
    let mut search = Search { flat, run, pending: vec![start], seen: FxHashSet::default() };
    while let Some(state) = search.pending.pop() {
        if let Some(computed) = search.follow(state) {
            return Verdict::Matched(computed);
        }
        if search.seen.len() > 400 {
            return Verdict::TooMany;
        }
    }
    Verdict::Impossible
}

fn frame(flat: &Universal, function: Func, arguments: Vec<Item>) -> Frame {
    let body = &flat.program.functions[function];
    let mut values = vec![Item::Unknown; body.values.len()];
    body.blocks[Block::ENTRY].parameters.iter().zip(arguments).for_each(|(value, item)| values[value.index()] = item);
    Frame { function, block: Block::ENTRY, position: 0, values }
}

struct Search<'a> {
    flat: &'a Universal,
    run: &'a Run,
    pending: Vec<State>,
    seen: FxHashSet<(Vec<Frame>, usize)>,
}

impl Search<'_> {
    /// Goes on up to the next choice.
    fn follow(&mut self, mut state: State) -> Option<usize> {
        let program = &self.flat.program;
        loop {
            let top = state.frames.last_mut()?;
            let function = &program.functions[top.function];
            let data = &function.blocks[top.block];
            let Some(inst) = data.insts.get(top.position) else {
                let edges: Vec<&Edge> = match &data.exit {
                    Exit::Branch { condition, if_true, if_false }
                        if let Item::Bits(bit) = top.values[condition.index()] =>
                    {
                        vec![if bit == 1 { if_true } else { if_false }]
                    }
                    Exit::Switch { value, cases, default } if let Item::Bits(bits) = top.values[value.index()] => {
                        vec![cases.iter().find(|(key, _)| *key == bits).map_or(default, |(_, edge)| edge)]
                    }
                    Exit::Fail(fault) => return self.ends(&state, Some(program.faults[*fault].kind)),
                    Exit::Return(values) => {
                        let results: Vec<Item> = values.iter().map(|value| top.values[value.index()].clone()).collect();
                        state.frames.pop();
                        let Some(caller) = state.frames.last_mut() else { return self.ends(&state, None) };
                        let call = &program.functions[caller.function].blocks[caller.block].insts[caller.position - 1];
                        call.results.iter().zip(results).for_each(|(value, item)| caller.values[value.index()] = item);
                        continue;
                    }
                    exit => exit.edges().collect(),
                };
                let take = |top: &mut Frame, edge: &Edge| {
                    let items: Vec<Item> =
                        edge.arguments.iter().map(|value| top.values[value.index()].clone()).collect();
                    let parameters = &function.blocks[edge.block].parameters;
                    parameters.iter().zip(items).for_each(|(value, item)| top.values[value.index()] = item);
                    (top.block, top.position) = (edge.block, 0);
                };
                if let [only] = edges[..] {
                    take(top, only);
                    continue;
                }
                edges.into_iter().for_each(|edge| self.fork(&state, |top| take(top, edge)));
                return None;
            };
            top.position += 1;
            let mut operands = Vec::new();
            inst.op.for_each_operand(|value| operands.push(top.values[value.index()].clone()));
            let item = match (&inst.op, &operands[..]) {
                (Op::Check { .. } | Op::Assume(_), [Item::Bits(1)]) | (Op::Assume(_), [Item::Unknown]) => continue,
                (Op::Assume(_), _) => return None,
                (Op::Check { fault, .. }, [ok]) => match self.ends(&state, Some(program.faults[*fault].kind)) {
                    None if *ok == Item::Unknown => continue,
                    ending => return ending,
                },
                (Op::Select { .. }, [Item::Bits(bit), a, b]) => (if *bit == 1 { a } else { b }).clone(),
                (Op::Select { .. }, [_, a, b]) => return self.choose(&state, inst.results[0], [a, b]),
                (&Op::Compare(predicate, a, b), _) if a == b && predicate.order != Order::Float => {
                    Item::Bits(predicate.equal.into())
                }
                (&Op::Call { callee, .. }, _) => match (self.flat.primitives.get(&callee), &operands[..]) {
                    (None, _) => {
                        state.frames.push(frame(self.flat, callee, operands));
                        continue;
                    }
                    (Some(Primitive::Watch(_)), [item]) => {
                        let is_computed = *item == Item::Bits(*self.run.shown.get(state.shown)?);
                        (is_computed || *item == Item::Unknown).then_some(())?;
                        (state.shown, state.computed) = (state.shown + 1, state.computed + usize::from(is_computed));
                        continue;
                    }
                    (Some(&Primitive::Input(index)), _) => Item::Bits(self.run.inputs[index].into()),
                    (Some(Primitive::Table(entries)), &[Item::Bits(index)]) => {
                        entries.get(index as usize).map_or(Item::Unknown, |&bits| Item::Bits(bits))
                    }
                    // The arbitrary index, and the guess of it.
                    (Some(Primitive::Any), _) if program.functions[callee].name != "any" => {
                        Item::Bits((*self.run.inputs.last()?).into())
                    }
                    (Some(Primitive::EmptyBag), _) => Item::Bag(BTreeSet::new()),
                    (Some(Primitive::Insert), [Item::Bag(items), item]) => {
                        Item::Bag(items.iter().chain([item]).cloned().collect())
                    }
                    (Some(Primitive::Pick), [Item::Bag(items), other @ ..]) => {
                        return self.choose(&state, inst.results[0], other.iter().chain(items.iter().rev()));
                    }
                    (Some(Primitive::Any | Primitive::Table(_)), _) => Item::Unknown,
                    (Some(primitive), _) => panic!("{primitive:?} is misused"),
                },
                (op, _) => {
                    let mut known = Vec::new();
                    op.for_each_operand(|value| {
                        if let Item::Bits(bits) = top.values[value.index()] {
                            known.push((function.values[value], bits));
                        }
                    });
                    ir::evaluate(op, &known, function.values[inst.results[0]]).map_or(Item::Unknown, Item::Bits)
                }
            };
            top.values[inst.results[0].index()] = item;
        }
    }

    fn choose<'i>(
        &mut self,
        state: &State,
        result: ir::Value,
        items: impl IntoIterator<Item = &'i Item>,
    ) -> Option<usize> {
        items.into_iter().for_each(|item| self.fork(state, |top| top.values[result.index()] = item.clone()));
        None
    }

    fn fork(&mut self, state: &State, change: impl FnOnce(&mut Frame)) {
        let mut state = state.clone();
        state.frames.last_mut().map(change);
        if self.seen.insert((state.frames.clone(), state.shown)) {
            self.pending.push(state);
        }
    }

    fn ends(&self, state: &State, fault: Option<FaultKind>) -> Option<usize> {
        (state.shown == self.run.shown.len() && fault == self.run.fault).then_some(state.computed)
    }
}
