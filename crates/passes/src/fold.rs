//! One forward pass that computes what is constant, follows constant branches and drops trivial block parameters.

mod addresses;
mod bits;
mod rules;

use ir::{Block, Cfg, Edge, Exit, Function, Inst, Loc, Op, Program, SecondaryMap, Type, Value};

use crate::facts::{Fact, Facts};
use crate::flow::{retain_parameters, sole_edge};
use crate::substitution::Substitution;

/// How many rules are applied to one instruction in one pass.
const MOST_REWRITES: usize = 8;

/// Says whether another pass may find more. Every block must be reachable; some may be no longer afterwards.
pub(crate) fn fold(program: &Program, function: &mut Function, cfg: &Cfg) -> bool {
    let count = function.values.len();
    let mut folder = Folder {
        program,
        function,
        facts: Facts(SecondaryMap::with_capacity(count)),
        definitions: SecondaryMap::with_capacity(count),
        zeros: SecondaryMap::with_capacity(count),
        substitution: Substitution::default(),
        dropped: SecondaryMap::new(),
        insts: Vec::new(),
        at: Loc::UNKNOWN,
        synthetic: false,
        unsettled: false,
    };
    // Edges that may be taken, by where they lead. Retreating ones are listed at once, and the others as they are met.
    let mut incoming: SecondaryMap<Block, Vec<Vec<Value>>> = SecondaryMap::new();
    let mut entered = SecondaryMap::new();
    entered[Block::ENTRY] = true;
    for &from in cfg.reverse_postorder() {
        for edge in folder.function.blocks[from].exit.edges().filter(|edge| cfg.is_retreating(from, edge.block)) {
            incoming[edge.block].push(edge.arguments.clone());
            entered[edge.block] |= !cfg.dominates(edge.block, from);
        }
    }
    for &block in cfg.reverse_postorder() {
        if !entered[block] {
            continue;
        }
        folder.parameters(block, &incoming[block], cfg);
        folder.body(block);
        folder.exit(block, cfg);
        for edge in folder.function.blocks[block].exit.edges().filter(|edge| !cfg.is_retreating(block, edge.block)) {
            incoming[edge.block].push(edge.arguments.clone());
            entered[edge.block] = true;
        }
    }
    let Folder { dropped, unsettled, .. } = folder;
    retain_parameters(function, |parameter| !dropped[parameter]);
    unsettled
}

struct Folder<'a> {
    program: &'a Program,
    function: &'a mut Function,
    facts: Facts,
    /// The operations that rules look through.
    definitions: SecondaryMap<Value, Option<Op>>,
    /// Bits of integers that are certain to be 0.
    zeros: SecondaryMap<Value, u128>,
    substitution: Substitution,
    dropped: SecondaryMap<Value, bool>,
    /// The current block's instructions so far.
    insts: Vec<Inst>,
    at: Loc,
    synthetic: bool,
    unsettled: bool,
}

/// What a rule makes of an operation.
enum Rewrite {
    Value(Value),
    Op(Op),
}

impl Folder<'_> {
    fn parameters(&mut self, block: Block, incoming: &[Vec<Value>], cfg: &Cfg) {
        let is_header = cfg.is_loop_header(block);
        // With a retreating edge from a block that this one does not dominate, an argument may not be defined here.
        if cfg.predecessors(block).iter().any(|&from| cfg.is_retreating(from, block) && !cfg.dominates(block, from)) {
            return;
        }
        for (index, parameter) in self.function.blocks[block].parameters.clone().into_iter().enumerate() {
            let arguments = incoming.iter().map(|arguments| self.substitution.resolve(arguments[index]));
            let mut others = arguments.filter(|&argument| argument != parameter);
            let Some(first) = others.next() else { continue };
            if others.clone().all(|other| other == first) {
                self.substitution.replace(&mut self.function.variables, parameter, first);
            } else if let Some(bits) = self.facts.constant(first)
                && others.all(|other| self.facts.0[other] == Fact::Bits(bits))
            {
                (self.at, self.synthetic) = (Loc::UNKNOWN, false);
                self.define(vec![parameter], Op::Const(bits));
            } else {
                continue;
            }
            self.dropped[parameter] = true;
            self.unsettled |= is_header;
        }
    }

    fn body(&mut self, block: Block) {
        let insts = std::mem::take(&mut self.function.blocks[block].insts);
        self.insts.reserve(insts.len());
        for Inst { results, mut op, at, synthetic } in insts {
            (self.at, self.synthetic) = (at, synthetic);
            op.for_each_operand_mut(|value| *value = self.substitution.resolve(*value));
            match op {
                Op::Check { ok, .. } | Op::Assume(ok) if self.facts.constant(ok) == Some(1) => {}
                Op::Extent(pointer) if let Some(extent) = self.known_extent(pointer) => {
                    results
                        .iter()
                        .zip(extent)
                        .for_each(|(&result, bits)| self.define(vec![result], Op::Const(bits.into())));
                }
                Op::CallIndirect { callee, arguments } => {
                    let op = self.call_through(callee, arguments, &results);
                    self.define(results, op);
                }
                _ if results.len() == 1 => match self.simplify(op, self.ty(results[0])) {
                    Rewrite::Value(value) => self.substitution.replace(&mut self.function.variables, results[0], value),
                    Rewrite::Op(op) => self.define(results, op),
                },
                _ => self.define(results, op),
            }
        }
        self.function.blocks[block].insts = std::mem::take(&mut self.insts);
    }

    fn exit(&mut self, block: Block, cfg: &Cfg) {
        let exit = &mut self.function.blocks[block].exit;
        for edge in exit.edges().filter(|edge| cfg.is_retreating(block, edge.block)) {
            self.unsettled |= edge.arguments.iter().any(|&value| self.substitution.resolve(value) != value);
        }
        exit.for_each_operand_mut(|value| *value = self.substitution.resolve(*value));
        let taken: Option<&Edge> = match &*exit {
            Exit::Branch { condition, if_true, if_false } if let Some(bit) = self.facts.constant(*condition) => {
                Some(if bit == 1 { if_true } else { if_false })
            }
            Exit::Switch { value, cases, default } if let Some(bits) = self.facts.constant(*value) => {
                Some(cases.iter().find(|&&(key, _)| key == bits).map_or(default, |(_, edge)| edge))
            }
            other => sole_edge(other),
        };
        if let Some(edge) = taken {
            *exit = Exit::Jump(edge.clone());
            self.unsettled = true;
        }
    }

    fn simplify(&mut self, mut op: Op, ty: Type) -> Rewrite {
        for _ in 0..MOST_REWRITES {
            match self.rewrite(&op, ty) {
                Some(Rewrite::Op(simpler)) => op = simpler,
                Some(value) => return value,
                None => break,
            }
        }
        Rewrite::Op(op)
    }

    fn define(&mut self, results: Vec<Value>, op: Op) {
        if let [result] = results[..] {
            self.facts.learn(result, &op);
            self.zeros[result] = !self.possible_ones_of(&op, self.ty(result));
            if matches!(
                op,
                Op::Binary(..)
                    | Op::Compare(..)
                    | Op::Overflows(..)
                    | Op::Convert(..)
                    | Op::Offset { .. }
                    | Op::Select { .. }
            ) {
                self.definitions[result] = Some(op.clone());
            }
        }
        self.insts.push(Inst { results, op, at: self.at, synthetic: self.synthetic });
    }

    /// Adds an instruction as it is, ahead of the one that is being folded.
    fn emit(&mut self, op: Op, ty: Type) -> Value {
        let result = self.function.values.push(ty);
        self.define(vec![result], op);
        result
    }

    fn constant(&mut self, ty: Type, bits: u128) -> Value {
        self.emit(Op::Const(bits & ty.mask()), ty)
    }

    fn ty(&self, value: Value) -> Type {
        self.function.values[value]
    }
}
