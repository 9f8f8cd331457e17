//! Finds the loops that may be filters, from their shape alone.

use ir::{BinaryOp, Block, Cfg, Conversion, Function, MathFn, Op, Type, UnaryOp, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Filter, Place};

/// A set of a head's parameters, by index. Those beyond its width are never state.
pub(crate) type States = u128;

pub(crate) enum Definition {
    Linear(Place, Op),
    /// One of several values.
    Choice(Fork, Vec<(Place, Value)>),
}

/// Choices at one fork all go the same way.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fork {
    Merge(Block),
    Condition(Value),
    /// The result of `fmin` or `fmax`.
    Extreme(Value),
    /// The way from one visit of the head to the next.
    Round,
}

/// States that all feed each other, or one that does not feed itself.
pub(crate) struct Group {
    pub members: States,
    /// The members and all that feeds them, but for counters and sums.
    pub upstream: States,
}

/// The loops of a function that are worth a call of [`Filter::bound`], outer and earlier ones first.
pub fn find<'f>(function: &'f Function, cfg: &'f Cfg) -> Vec<Filter<'f>> {
    let heads = cfg.reverse_postorder().iter().filter(|&&block| cfg.is_loop_header(block));
    heads.filter_map(|&head| examine(function, cfg, head)).collect()
}

fn examine<'f>(function: &'f Function, cfg: &'f Cfg, head: Block) -> Option<Filter<'f>> {
    let (definitions, tests, feeds, groups, outputs) = Default::default();
    let mut filter = Filter { function, cfg, head, definitions, tests, feeds, groups, outputs };
    let parameters = &function.blocks[head].parameters;
    let parameters = &parameters[..parameters.len().min(States::BITS as usize)];
    let numbers = parameters.iter().enumerate().filter(|&(_, &value)| is_number(function.values[value]));
    filter.feeds.extend(numbers.map(|(index, &value)| (value, 1 << index)));

    let mut scaled = FxHashMap::default();
    let blocks = extent(function, cfg, head);
    for &block in &blocks {
        for (value, definition) in definitions_in(function, cfg, block) {
            let (mut all, mut through_scaling) = (0, 0);
            definition.for_each_operand(|operand| {
                all |= filter.feeds(operand);
                through_scaling |= scaled.get(&operand).unwrap_or(&0);
            });
            if all != 0 {
                filter.feeds.insert(value, all);
                scaled.insert(value, if definition.scales() { all } else { through_scaling });
            }
            filter.definitions.insert(value, definition);
        }
    }

    let (mut fed_by, mut scaled_from) = (vec![0; parameters.len()], vec![0; parameters.len()]);
    for (_, _, arguments) in incoming(function, cfg, head).filter(|&(from, ..)| cfg.dominates(head, from)) {
        for (index, &argument) in arguments.iter().enumerate().take(parameters.len()) {
            fed_by[index] |= filter.feeds(argument);
            scaled_from[index] |= scaled.get(&argument).unwrap_or(&0);
        }
    }
    filter.groups = grouped(&fed_by, &scaled_from);
    if filter.groups.is_empty() {
        return None;
    }
    for &block in &blocks {
        for (index, inst) in function.blocks[block].insts.iter().enumerate() {
            if let Op::Compare(..) | Op::Unary(..) | Op::Convert(..) | Op::Binary(BinaryOp::And | BinaryOp::Or, ..) =
                inst.op
            {
                filter.tests.insert(inst.results[0], (Place::Inst(block, index), &inst.op));
            }
        }
    }
    filter.outputs = combinations(&filter, &blocks);
    Some(filter)
}

fn is_number(ty: Type) -> bool {
    ty != Type::Ptr && ty != Type::BOOL
}

/// The blocks of a natural loop and those that it leaves to, in reverse postorder. The head dominates them all.
fn extent(function: &Function, cfg: &Cfg, head: Block) -> Vec<Block> {
    let mut body = FxHashSet::default();
    let mut pending = vec![head];
    while let Some(block) = pending.pop() {
        if cfg.dominates(head, block) && body.insert(block) {
            pending.extend(cfg.predecessors(block));
        }
    }
    let next = body.iter().flat_map(|&block| function.blocks[block].exit.edges()).map(|edge| edge.block);
    let mut blocks: Vec<Block> = next.filter(|&block| cfg.dominates(head, block)).chain([head]).collect();
    blocks.sort_by_key(|&block| cfg.rank(block));
    blocks.dedup();
    blocks
}

fn definitions_in(function: &Function, cfg: &Cfg, block: Block) -> Vec<(Value, Definition)> {
    let data = &function.blocks[block];
    let mut definitions = Vec::new();
    if !cfg.is_loop_header(block) {
        for (index, &parameter) in data.parameters.iter().enumerate() {
            let arms = incoming(function, cfg, block).map(|(_, place, arguments)| (place, arguments[index]));
            definitions.push((parameter, Definition::Choice(Fork::Merge(block), arms.collect())));
        }
    }
    for (index, inst) in data.insts.iter().enumerate() {
        let (place, &[result]) = (Place::Inst(block, index), &inst.results[..]) else { continue };
        let definition = match inst.op {
            Op::Select { condition, if_true, if_false } => {
                Definition::Choice(Fork::Condition(condition), vec![(place, if_true), (place, if_false)])
            }
            Op::Math(MathFn::Fmin | MathFn::Fmax, ref operands) => {
                Definition::Choice(Fork::Extreme(result), operands.iter().map(|&operand| (place, operand)).collect())
            }
            ref op if may_be_linear(op) => Definition::Linear(place, op.clone()),
            _ => continue,
        };
        definitions.push((result, definition));
    }
    definitions.retain(|&(value, _)| is_number(function.values[value]));
    definitions
}

fn may_be_linear(op: &Op) -> bool {
    use BinaryOp::*;
    match op {
        Op::Binary(op, ..) => !matches!(op, SRem | URem | And | Or | Xor | CopySign),
        Op::Convert(how, _) => {
            !matches!(how, Conversion::Bitcast | Conversion::PointerToInt | Conversion::IntToPointer)
        }
        _ => matches!(op, Op::Unary(UnaryOp::FNeg, _) | Op::Math(MathFn::Fma, _)),
    }
}

impl Definition {
    fn for_each_operand(&self, mut visit: impl FnMut(Value)) {
        match self {
            Definition::Linear(_, op) => op.for_each_operand(visit),
            Definition::Choice(_, arms) => arms.iter().for_each(|&(_, value)| visit(value)),
        }
    }

    /// Whether the result can be a fraction of an operand, without which no feedback decays.
    fn scales(&self) -> bool {
        use BinaryOp::*;
        matches!(self, Definition::Linear(_, Op::Binary(FMul | FDiv | SDiv | UDiv | LShr | AShr, ..) | Op::Math(..)))
    }
}

/// The groups that decaying feedback reaches, sources first.
fn grouped(fed_by: &[States], scaled_from: &[States]) -> Vec<Group> {
    let reach = closure(fed_by.to_vec());
    let cycle = |index: usize| set(indices(reach[index]).filter(|&other| reach[other] >> index & 1 == 1));
    let cycles: Vec<States> = (0..fed_by.len()).map(cycle).collect();
    let decays = |&index: &usize| indices(cycles[index]).any(|member| scaled_from[member] & cycles[index] != 0);
    let decaying = set((0..fed_by.len()).filter(decays));
    let eligible = decaying | set((0..fed_by.len()).filter(|&index| cycles[index] == 0));
    let upstream = closure(fed_by.iter().map(|sources| sources & eligible).collect());
    let mut groups: Vec<Group> = indices(eligible)
        .map(|index| Group { members: cycles[index] | 1 << index, upstream: upstream[index] | 1 << index })
        .filter(|group| group.upstream & decaying != 0)
        .collect();
    groups.sort_by_key(|group| (group.upstream.count_ones(), group.members));
    groups.dedup_by_key(|group| group.members);
    groups
}

/// Warshall's transitive closure.
fn closure(mut reach: Vec<States>) -> Vec<States> {
    for via in 0..reach.len() {
        let onward = reach[via];
        reach.iter_mut().filter(|sources| **sources >> via & 1 == 1).for_each(|sources| *sources |= onward);
    }
    reach
}

fn combinations(filter: &Filter, blocks: &[Block]) -> Vec<Value> {
    let (mut outputs, mut seen) = (Vec::new(), FxHashSet::default());
    let mut note = |value| {
        if filter.feeds(value).count_ones() > 1 && seen.insert(value) {
            outputs.push(value);
        }
    };
    for data in blocks.iter().map(|&block| &filter.function.blocks[block]) {
        data.insts.iter().filter(|inst| !may_be_linear(&inst.op)).for_each(|inst| inst.op.for_each_operand(&mut note));
        if data.exit.edges().all(|edge| edge.block != filter.head) {
            data.exit.for_each_operand(&mut note);
        }
    }
    outputs
}

/// Each edge into a block: its source, its place and its arguments.
pub(crate) fn incoming<'f>(
    function: &'f Function,
    cfg: &'f Cfg,
    block: Block,
) -> impl Iterator<Item = (Block, Place, &'f [Value])> {
    cfg.predecessors(block).iter().flat_map(move |&from| {
        let edges = function.blocks[from].exit.edges().enumerate().filter(move |(_, edge)| edge.block == block);
        edges.map(move |(index, edge)| (from, Place::Edge(from, index), &edge.arguments[..]))
    })
}

pub(crate) fn indices(states: States) -> impl Iterator<Item = usize> {
    (0..(States::BITS - states.leading_zeros()) as usize).filter(move |index| states >> index & 1 == 1)
}

fn set(indices: impl Iterator<Item = usize>) -> States {
    indices.fold(0, |states, index| states | 1 << index)
}
