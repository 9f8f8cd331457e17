//! Marks each outcome of each condition in the subject itself, before anything is folded or inlined.
//!
//! A mark is a probe in a block of its own, so to take an outcome is to reach a block.

use ir::{
    Block, Builder, Cfg, Edge, Exit, Func, Function, Loc, Op, PrimaryMap, Probe, ProbeId, ProbeKind, Program,
    SecondaryMap, SourceMap, Type, Value,
};

/// One test in the source: an operand of `&&` or `||`, a whole `if`, or a `switch`.
#[derive(Clone, Debug)]
pub struct Condition {
    pub at: Loc,
    /// True then false, or the arms of a `switch`.
    pub outcomes: Vec<Outcome>,
    /// The block that it is made in.
    pub(crate) block: Block,
    pub is_switch: bool,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub mark: ProbeId,
    /// "true", "false", "case 3" or "default".
    pub label: String,
    /// Where control goes, and the truth value that it takes along if that is the end of an `&&` or `||`.
    pub(crate) target: (Block, Option<bool>),
}

/// In the order of the code. `program` must not have been simplified.
pub fn mark_conditions(program: &mut Program, subject: Func) -> Vec<Condition> {
    let function = std::mem::replace(&mut program.functions[subject], Function::new("", Default::default()));
    let facts = Facts::new(&function);
    let blocks: Vec<Block> = function.blocks.keys().filter(|&block| facts.cfg.is_reachable(block)).collect();
    let code = Builder::resume(function, Block::ENTRY);
    let mut marker =
        Marker { code, probes: &mut program.probes, sources: &program.sources, facts, conditions: Vec::new() };
    marker.code.synthetic = true;
    blocks.into_iter().for_each(|block| marker.block(block));
    let Marker { code, mut conditions, .. } = marker;
    conditions.sort_by_key(|condition| program.sources.position(condition.at));
    program.functions[subject] = code.finish();
    conditions
}

struct Facts {
    cfg: Cfg,
    constants: SecondaryMap<Value, Option<u128>>,
    /// Where each value is computed, and whether only for a check.
    origins: SecondaryMap<Value, Option<(Loc, bool)>>,
    /// The value of a whole `&&` or `||`, or its negation. Its operands are the conditions, and it is not.
    joined: SecondaryMap<Value, bool>,
}

impl Facts {
    fn new(function: &Function) -> Facts {
        let (constants, origins, joined) = Default::default();
        let mut facts = Facts { cfg: Cfg::new(function), constants, origins, joined };
        for inst in function.insts() {
            inst.results.iter().for_each(|&result| facts.origins[result] = Some((inst.at, inst.synthetic)));
            if let Op::Const(bits) = inst.op {
                facts.constants[inst.results[0]] = Some(bits);
            }
        }
        for block in function.blocks.values().filter(|block| matches!(block.exit, Exit::Branch { .. })) {
            for edge in
                block.exit.edges().filter(|edge| facts.carried_truth(function, edge).is_some()).collect::<Vec<_>>()
            {
                facts.joined[function.blocks[edge.block].parameters[0]] = true;
            }
        }
        for inst in function.insts() {
            if let Op::Binary(ir::BinaryOp::Xor, a, b) = inst.op {
                facts.joined[inst.results[0]] = facts.joined[a] && facts.constants[b].is_some();
            }
        }
        facts
    }

    /// The constant with which an edge cuts an `&&` or `||` short.
    fn carried_truth(&self, function: &Function, edge: &Edge) -> Option<bool> {
        let [argument] = edge.arguments[..] else { return None };
        self.constants[argument].filter(|_| function.values[argument] == Type::BOOL).map(|bits| bits != 0)
    }

    fn is_condition(&self, value: Value) -> bool {
        !self.joined[value]
            && self.constants[value].is_none()
            && self.origins[value].is_none_or(|(_, synthetic)| !synthetic)
    }
}

struct Marker<'a> {
    code: Builder,
    probes: &'a mut PrimaryMap<ProbeId, Probe>,
    sources: &'a SourceMap,
    facts: Facts,
    conditions: Vec<Condition>,
}

impl Marker<'_> {
    fn block(&mut self, original: Block) {
        self.code.block = original;
        let data = &mut self.code.function.blocks[original];
        let (insts, exit, exit_at) = (std::mem::take(&mut data.insts), data.exit.clone(), data.exit_at);
        for inst in insts {
            // clang makes `c ? 1 : 2` a selection, though it is a branch to the reader.
            if let Op::Select { condition, if_true, if_false } = inst.op
                && !inst.synthetic
                && [if_true, if_false].iter().all(|&arm| self.facts.constants[arm].is_some())
            {
                self.diamond(original, condition, inst.at, None);
            }
            self.code.function.blocks[self.code.block].insts.push(inst);
        }
        if let Exit::Jump(Edge { block, arguments }) = &exit
            && let ([last_operand], [whole]) = (&arguments[..], self.code.parameters(*block))
            && self.facts.joined[*whole]
        {
            self.diamond(original, *last_operand, exit_at, Some(*block));
        }
        let exit = self.marked_exit(original, exit, exit_at);
        self.code.at = exit_at;
        self.code.exit(exit);
    }

    fn marked_exit(&mut self, block: Block, mut exit: Exit, exit_at: Loc) -> Exit {
        let (value, labels): (Value, Vec<String>) = match &exit {
            Exit::Branch { condition, .. } => (*condition, vec!["true".into(), "false".into()]),
            Exit::Switch { value, cases, .. } => {
                let ty = self.code.type_of(*value);
                (
                    *value,
                    cases
                        .iter()
                        .map(|(case, _)| format!("case {}", ty.signed(*case)))
                        .chain(["default".into()])
                        .collect(),
                )
            }
            _ => return exit,
        };
        let Some(at) = self.place(value, exit_at) else { return exit };
        let is_switch = matches!(exit, Exit::Switch { .. });
        let (mut outcomes, mut marked): (Vec<Outcome>, Vec<(Edge, Block)>) = Default::default();
        for (edge, label) in exit.edges_mut().zip(labels) {
            // Cases that share their code are one outcome.
            let shared = marked
                .iter()
                .find(|(known, _)| is_switch && known.block == edge.block && known.arguments == edge.arguments);
            let mark_block = shared.map(|(_, block)| *block).unwrap_or_else(|| {
                let target = (edge.block, self.facts.carried_truth(&self.code.function, edge));
                let (mark_block, mark) = self.mark(edge.clone(), at);
                outcomes.push(Outcome { mark, label, target });
                mark_block
            });
            marked.push((std::mem::replace(edge, mark_block.into()), mark_block));
        }
        self.conditions.push(Condition { at, outcomes, block, is_switch });
        exit
    }

    /// Branches on a value that the code does not branch on, and joins again.
    fn diamond(&mut self, block: Block, condition: Value, fallback: Loc, whole: Option<Block>) {
        let Some(at) = self.place(condition, fallback) else { return };
        let rest = self.code.add_block(&[]);
        let [(if_true, true_mark), (if_false, false_mark)] = [(); 2].map(|()| self.mark(rest.into(), at));
        self.code.at = at;
        self.code.branch(condition, if_true, if_false);
        self.code.block = rest;
        let outcome = |mark, truth: bool| Outcome {
            mark,
            label: truth.to_string(),
            target: (whole.unwrap_or(rest), Some(truth)),
        };
        let outcomes = vec![outcome(true_mark, true), outcome(false_mark, false)];
        self.conditions.push(Condition { at, outcomes, block, is_switch: false });
    }

    /// A new block that holds a mark and goes on along `edge`.
    fn mark(&mut self, edge: Edge, at: Loc) -> (Block, ProbeId) {
        let (current, block) = (self.code.block, self.code.add_block(&[]));
        (self.code.block, self.code.at) = (block, at);
        let probe = self.probes.push(Probe { kind: ProbeKind::Mark, ty: Type::BOOL, at, decides: false });
        let nothing = self.code.int(Type::BOOL, 0);
        self.code.effect(Op::Probe { probe, outcome: None, operands: [nothing; 2] });
        self.code.exit(Exit::Jump(edge));
        self.code.block = current;
        (block, probe)
    }

    /// Where a value is tested, if that is a condition that the user wrote in this function.
    fn place(&self, value: Value, tested_at: Loc) -> Option<Loc> {
        let is_own = |&at: &Loc| {
            self.sources
                .location(at)
                .is_some_and(|at| at.line > 0 && at.inlined_at == Loc::UNKNOWN && self.sources.files[at.file].is_users)
        };
        let computed_at = self.facts.origins[value].map(|(at, _)| at).filter(is_own);
        Some(tested_at)
            .filter(|at| is_own(at) || *at == Loc::UNKNOWN)
            .and(computed_at.or(Some(tested_at).filter(is_own)))
            .filter(|_| self.facts.is_condition(value))
    }
}
