//! What a loop may change, and guesses at what it keeps.

use ir::{Block, Cfg, Function, Inst, MemoryOp, Op, Order, Predicate, Program, SecondaryMap, Value};
use solve::{Term, Terms};

use super::facts::Point;

const MOST_BOUNDS: usize = 10;
const DEEPEST_CALL: usize = 2;

/// A guess that a parameter of a loop's header always compares so with a bound.
pub struct Invariant {
    pub fact: Point,
    pub parameter: usize,
    pub predicate: Predicate,
    pub bound: Term,
    /// Each way into the header, with the value that it brings. The guess is right if it holds of them all.
    pub arrivals: Vec<(Point, Term)>,
}

pub struct Loop<'a> {
    function: &'a Function,
    /// The header is the first.
    blocks: Vec<Block>,
}

impl<'a> Loop<'a> {
    pub fn new(function: &'a Function, cfg: &Cfg, header: Block) -> Loop<'a> {
        let mut pending: Vec<Block> = cfg.predecessors(header).to_vec();
        pending.retain(|&from| cfg.is_retreating(from, header));
        let (mut blocks, mut seen) = (vec![header], SecondaryMap::new());
        seen[header] = true;
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut seen[block], true) {
                blocks.push(block);
                pending.extend(cfg.predecessors(block));
            }
        }
        Loop { function, blocks }
    }

    pub fn insts(&self) -> impl Iterator<Item = &'a Inst> {
        self.blocks.iter().flat_map(|&block| &self.function.blocks[block].insts)
    }

    /// That an integer stays on one side of where it starts, or of what it is compared with. `known` has the values
    /// from before the loop.
    pub fn bounds(
        &self,
        terms: &mut Terms,
        parameter: usize,
        initial: Term,
        known: &SecondaryMap<Value, Option<Term>>,
    ) -> Vec<(Predicate, Term)> {
        let (header, blocks) = (self.blocks[0], &self.function.blocks);
        let value = blocks[header].parameters[parameter];
        let ty = self.function.values[value];
        if !ty.is_int() {
            return Vec::new();
        }
        let turns =
            self.blocks.iter().flat_map(|&block| blocks[block].exit.edges()).filter(|edge| edge.block == header);
        let own: Vec<Value> = turns.map(|edge| edge.arguments[parameter]).chain([value]).collect();
        let mut bounds = vec![(Order::Signed.ge(), initial), (Order::Signed.le(), initial)];
        for inst in self.insts() {
            let Op::Compare(Predicate { order, .. }, a, b) = inst.op else { continue };
            let Some((_, other)) = [(a, b), (b, a)].into_iter().find(|(side, _)| own.contains(side)) else { continue };
            let constant = self.insts().find_map(|inst| match inst.op {
                Op::Const(bits) if inst.results == [other] => Some(terms.constant(ty, bits)),
                _ => None,
            });
            for bound in known[other].or(constant).into_iter().chain([initial]) {
                for guess in [(order.le(), bound), (order.ge(), bound)] {
                    if !bounds.contains(&guess) && bounds.len() < MOST_BOUNDS {
                        bounds.push(guess);
                    }
                }
            }
        }
        bounds
    }
}

/// Whether each loop is entered only through its header.
pub fn is_reducible(cfg: &Cfg) -> bool {
    cfg.retreating_edges().all(|(from, to)| cfg.dominates(to, from))
}

/// `depth` counts the calls that were looked into.
pub fn may_write(program: &Program, op: &Op, depth: usize) -> bool {
    match *op {
        Op::Memory(op, _) => !matches!(op, MemoryOp::MarkLocals | MemoryOp::ReleaseLocals),
        Op::Store { .. } | Op::CallIndirect { .. } => true,
        Op::Call { callee, .. } => {
            let function = &program.functions[callee];
            !function.is_defined()
                || depth >= DEEPEST_CALL
                || function.blocks.values().any(|block| matches!(block.exit, ir::Exit::Unsupported(_)))
                || function.insts().any(|inst| may_write(program, &inst.op, depth + 1))
        }
        _ => false,
    }
}
