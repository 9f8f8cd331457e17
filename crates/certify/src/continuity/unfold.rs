//! Runs the flat program over a cell. Both sides of an open decision are run up to where they meet, and merged there.

use domains::Value;
use ir::{Block, Cfg, Edge, Exit, Func, Function, Inst, Loc, Op, Order};
use rustc_hash::FxHashMap;
use subject::{Primitive, Universal};

use super::graph::{Flaw, Graph, Guard, Id};
use crate::region::Region;

/// How deep undecided branches and calls may nest. A loop whose count varies nests once for each round.
const MOST_DEPTH: usize = 64;

/// What does not depend on the cell.
pub struct Plan<'a> {
    pub flat: &'a Universal,
    /// For each block of each function, where its ways out meet again, and the values that are needed there.
    meetings: FxHashMap<Func, Vec<Option<Meeting>>>,
}

type Meeting = (Block, Vec<ir::Value>);

pub struct Unfolded {
    /// The value of each watch that is reached. `None` if no execution returns.
    pub watches: Option<Vec<Option<Id>>>,
    /// No check can fail.
    pub is_safe: bool,
    pub unsupported: Option<String>,
}

#[derive(Clone)]
struct State {
    values: Vec<Option<Id>>,
    watches: Vec<Option<Id>>,
    results: Vec<Option<Id>>,
}

/// The function that is running, and the block at which to stop, if before it returns.
#[derive(Clone, Copy)]
struct Stretch {
    function: Func,
    until: Option<Block>,
}

struct Run<'a> {
    plan: &'a Plan<'a>,
    region: &'a Region,
    depth: usize,
    is_safe: bool,
    unsupported: Option<String>,
}

impl<'a> Plan<'a> {
    pub fn new(flat: &'a Universal) -> Plan<'a> {
        let defined = flat.program.functions.iter().filter(|(_, function)| function.is_defined());
        Plan { flat, meetings: defined.map(|(id, function)| (id, meetings(function))).collect() }
    }

    pub fn unfold(&self, graph: &mut Graph, region: &Region) -> Unfolded {
        let mut run = Run { plan: self, region, depth: 0, is_safe: true, unsupported: None };
        let end = graph.apart(|graph| run.call(graph, self.flat.entry, &[], vec![None; self.flat.watches.len()]));
        Unfolded { watches: end.map(|state| state.watches), is_safe: run.is_safe, unsupported: run.unsupported }
    }
}

impl Run<'_> {
    fn call(&mut self, graph: &mut Graph, id: Func, arguments: &[Id], watches: Vec<Option<Id>>) -> Option<State> {
        let function = &self.plan.flat.program.functions[id];
        let (entry, data) = function.blocks.iter().next()?;
        let mut state = State { values: vec![None; function.values.len()], watches, results: Vec::new() };
        data.parameters.iter().zip(arguments).for_each(|(&parameter, &argument)| state.set(parameter, argument));
        self.nested(graph, |run, graph| run.run(graph, Stretch { function: id, until: None }, entry, state))
    }

    fn nested(
        &mut self,
        graph: &mut Graph,
        work: impl FnOnce(&mut Self, &mut Graph) -> Option<State>,
    ) -> Option<State> {
        if self.depth == MOST_DEPTH {
            graph.give_up();
            return None;
        }
        self.depth += 1;
        let state = work(self, graph);
        self.depth -= 1;
        state
    }

    /// `None` if no execution gets to the end of the stretch.
    fn run(&mut self, graph: &mut Graph, stretch: Stretch, mut block: Block, mut state: State) -> Option<State> {
        let plan = self.plan;
        let function = &plan.flat.program.functions[stretch.function];
        while Some(block) != stretch.until {
            graph.work += 1;
            if graph.is_spent() {
                return None;
            }
            let data = &function.blocks[block];
            for inst in &data.insts {
                self.step(graph, function, inst, &mut state)?;
            }
            let (value, cases, default) = match &data.exit {
                Exit::Jump(edge) => {
                    block = state.follow(function, edge);
                    continue;
                }
                Exit::Branch { condition, if_true, if_false } => (*condition, vec![(0, if_false)], if_true),
                Exit::Switch { value, cases, default } => {
                    (*value, cases.iter().map(|(bits, edge)| (*bits, edge)).collect(), default)
                }
                Exit::Return(values) => {
                    state.results = values.iter().map(|&value| state.get(value)).collect();
                    return Some(state);
                }
                Exit::Fail(_) => {
                    self.is_safe = false;
                    return None;
                }
                Exit::Unsupported(reason) => {
                    self.unsupported = Some(reason.clone());
                    return None;
                }
            };
            let value = graph.resolve(self.read(&state, value)?);
            if let Some(bits) = graph.nodes[value].set.as_constant() {
                block = state.follow(function, cases.iter().find(|case| case.0 == bits).map_or(default, |case| case.1));
                continue;
            }
            let meeting = plan.meetings[&stretch.function][block.as_u32() as usize].as_ref();
            let inner = Stretch { until: meeting.map(|meeting| meeting.0), ..stretch };
            let needed = meeting.map_or(&[][..], |meeting| &meeting.1);
            let fork = Fork { stretch: inner, needed, default, at: data.exit_at };
            state = self.fork(graph, &fork, value, &cases, state)?;
            match inner.until {
                Some(next) => block = next,
                None => break,
            }
        }
        Some(state)
    }

    fn fork(
        &mut self,
        graph: &mut Graph,
        fork: &Fork,
        value: Id,
        cases: &[(u128, &Edge)],
        mut state: State,
    ) -> Option<State> {
        let value = graph.resolve(value);
        let set = graph.nodes[value].set;
        let cases = &cases[cases.iter().take_while(|case| !set.contains(case.0)).count()..];
        let (guard, sides) = match (graph.open(value), cases) {
            (Some((guard, arms)), [_, ..]) => (guard, arms.map(|arm| (arm, cases))),
            (None, [(bits, _), rest @ ..]) if set.as_constant().is_none() => {
                let right = graph.constant(set.ty(), *bits);
                let guard = Guard { at: fork.at, predicate: Order::Unsigned.eq(), left: value, right };
                (guard, [(right, cases), (value, rest)])
            }
            _ => {
                let function = &self.plan.flat.program.functions[fork.stretch.function];
                let block = state.follow(function, cases.first().map_or(fork.default, |case| case.1));
                return self.run(graph, fork.stretch, block, state);
            }
        };
        let ends = [0, 1].map(|side| {
            let (value, cases) = sides[side];
            let is_possible = graph.decide(&guard).is_none_or(|only| only == side);
            let run_side = |run: &mut Self, graph: &mut Graph| run.fork(graph, fork, value, cases, state.clone());
            is_possible.then(|| graph.under(guard.on(side), |graph| self.nested(graph, run_side)))?
        });
        match ends {
            [Some(yes), Some(no)] => self.merge(graph, guard, fork.needed, yes, &no),
            [Some(only), None] => graph.assume(guard).then_some(only),
            [None, Some(only)] => graph.assume(guard.on(1)).then_some(only),
            [None, None] => None,
        }
    }

    fn merge(
        &mut self,
        graph: &mut Graph,
        guard: Guard,
        needed: &[ir::Value],
        mut yes: State,
        no: &State,
    ) -> Option<State> {
        let mut merge = |yes: &mut Option<Id>, no: Option<Id>| {
            *yes = match (*yes, no) {
                (Some(yes), Some(no)) if yes != no => Some(graph.choose(guard, |_, side| Some([yes, no][side]))?),
                (yes, no) => yes.or(no),
            };
            Some(())
        };
        for &value in needed {
            merge(&mut yes.values[value.as_u32() as usize], no.get(value))?;
        }
        let others = yes.watches.iter_mut().zip(&no.watches).chain(yes.results.iter_mut().zip(&no.results));
        for (yes, &no) in others {
            merge(yes, no)?;
        }
        Some(yes)
    }

    fn read(&mut self, state: &State, value: ir::Value) -> Option<Id> {
        if state.get(value).is_none() {
            self.unsupported = Some("has a loop that seamline cannot follow".into());
        }
        state.get(value)
    }

    fn step(&mut self, graph: &mut Graph, function: &Function, inst: &Inst, state: &mut State) -> Option<()> {
        let mut operands = Vec::new();
        inst.op.for_each_operand(|value| operands.push(self.read(state, value)));
        let operands = operands.into_iter().collect::<Option<Vec<Id>>>()?;
        let ty = inst.results.first().map(|&result| function.values[result]);
        let result = match (&inst.op, ty) {
            (Op::Assume(_), _) => return assume(graph, operands[0], inst.at),
            (Op::Check { .. }, _) => {
                let ok = graph.resolve(operands[0]);
                self.is_safe &= graph.nodes[ok].set.as_constant() == Some(1);
                return Some(());
            }
            (&Op::Const(bits), Some(ty)) => graph.constant(ty, bits),
            (&Op::Call { callee, .. }, _) => match (self.plan.flat.primitives.get(&callee), ty) {
                (None, _) => {
                    let end = self.call(graph, callee, &operands, std::mem::take(&mut state.watches))?;
                    state.watches = end.watches;
                    for (result, id) in inst.results.iter().zip(end.results) {
                        state.values[result.as_u32() as usize] = id;
                    }
                    return Some(());
                }
                (Some(&Primitive::Watch(index)), _) => {
                    state.watches[index] = operands.first().copied();
                    return Some(());
                }
                (Some(&Primitive::Input(index)), _) => graph.input(index, &self.region[index]),
                (Some(Primitive::Table(table)), Some(ty)) => graph.look_up(table, operands[0], ty)?,
                (_, Some(ty)) => {
                    let flaw = Flaw { reason: "depends on a value that is not among its inputs", inputs: 0 };
                    graph.rough(Value::top(ty), 0, Some(flaw))
                }
                (_, None) => return Some(()),
            },
            (op, Some(ty)) => graph.apply(op, &operands, ty, inst.at)?,
            (_, None) => return Some(()),
        };
        state.set(inst.results[0], result);
        Some(())
    }
}

/// A branch or a switch that goes several ways in the cell.
struct Fork<'a> {
    stretch: Stretch,
    needed: &'a [ir::Value],
    default: &'a Edge,
    at: Loc,
}

/// Keeps what a condition says, as far as it is a conjunction.
fn assume(graph: &mut Graph, condition: Id, at: Loc) -> Option<()> {
    let condition = graph.resolve(condition);
    let Some((guard, arms)) = graph.open(condition) else {
        let guard = graph.truth(condition, at);
        return (graph.decide(&guard) != Some(1)).then_some(());
    };
    match (0..2).find(|&side| graph.nodes[arms[1 - side]].set.as_constant() == Some(0)) {
        Some(side) => graph.assume(guard.on(side)).then(|| assume(graph, arms[side], at))?,
        None => Some(()),
    }
}

impl State {
    fn get(&self, value: ir::Value) -> Option<Id> {
        self.values[value.as_u32() as usize]
    }

    fn set(&mut self, value: ir::Value, id: Id) {
        self.values[value.as_u32() as usize] = Some(id);
    }

    fn follow(&mut self, function: &Function, edge: &Edge) -> Block {
        let arguments: Vec<Option<Id>> = edge.arguments.iter().map(|&argument| self.get(argument)).collect();
        for (parameter, argument) in function.blocks[edge.block].parameters.iter().zip(arguments) {
            self.values[parameter.as_u32() as usize] = argument;
        }
        edge.block
    }
}

/// Each block's immediate post-dominator among the ways that return (Cooper, Harvey and Kennedy, 2001).
fn meetings(function: &Function) -> Vec<Option<Meeting>> {
    let cfg = Cfg::new(function);
    let index = |block: Block| block.as_u32() as usize;
    let end = function.blocks.len();
    let returns = |block: Block| matches!(function.blocks[block].exit, Exit::Return(_));
    // Breadth first from the end, so that a block comes after those that post-dominate it.
    let mut order: Vec<Block> = function.blocks.keys().filter(|&block| returns(block)).collect();
    let mut ranks = vec![None; end + 1];
    let mut parents = vec![None; end + 1];
    (ranks[end], parents[end]) = (Some(0), Some(end));
    order.iter().enumerate().for_each(|(rank, &block)| ranks[index(block)] = Some(rank + 1));
    let mut next = 0;
    while let Some(&block) = order.get(next) {
        for &earlier in cfg.predecessors(block) {
            if ranks[index(earlier)].is_none() {
                order.push(earlier);
                ranks[index(earlier)] = Some(order.len());
            }
        }
        next += 1;
    }
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &block in &order {
            let common = |mut a: usize, mut b: usize| {
                while a != b {
                    let later = if ranks[a] > ranks[b] { &mut a } else { &mut b };
                    *later = parents[*later].unwrap_or(end);
                }
                a
            };
            let successors = function.blocks[block].exit.edges().map(|edge| index(edge.block));
            let known = successors.chain(returns(block).then_some(end)).filter(|&next| parents[next].is_some());
            let parent = known.reduce(common);
            has_changed |= std::mem::replace(&mut parents[index(block)], parent) != parent;
        }
    }
    let live = cfg.live_in(function);
    let meeting = |parent: &Option<usize>| {
        let block = Block::from_u32(parent.filter(|&parent| parent != end)? as u32);
        Some((block, [&function.blocks[block].parameters[..], &live[block]].concat()))
    };
    parents.iter().map(meeting).collect()
}
