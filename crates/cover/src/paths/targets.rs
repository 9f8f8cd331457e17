//! Where the marks and the possible failures are in the graph.

use ir::{Block, Exit, Inst, MemoryOp, Op, Phase, ProbeId, ProbeKind, Program, SecondaryMap, Value};
use rustc_hash::FxHashMap;
use symbolic::Graph;

use super::construction::Goal;
use super::{Failure, Target};

pub struct Sites {
    pub failures: Vec<Target>,
    /// Nodes, and indices of instructions. Inlining can put a target in several.
    places: FxHashMap<Target, Vec<(Block, usize)>>,
}

impl Sites {
    pub fn new(graph: &Graph) -> Sites {
        let mut sites = Sites { failures: Vec::new(), places: FxHashMap::default() };
        let fixed = fixed_addresses(graph);
        for &node in &graph.order {
            let (data, phase) = (&graph.function.blocks[node], graph.nodes[node].phase);
            for (index, inst) in data.insts.iter().enumerate() {
                let failure = |fault| Some(Target::Failure(Failure { fault, at: inst.at }));
                let target = match inst.op {
                    Op::Check { fault, .. } if phase != Phase::Setup => failure(Some(fault)),
                    Op::Load { address } | Op::Store { address, .. } if phase == Phase::Subject && !fixed[address] => {
                        failure(None)
                    }
                    Op::Memory(MemoryOp::Move | MemoryOp::Copy | MemoryOp::Fill, ref operands)
                        if phase == Phase::Subject && operands.iter().any(|&operand| !fixed[operand]) =>
                    {
                        failure(None)
                    }
                    _ => mark_of(&graph.program, inst).map(Target::Mark),
                };
                target.into_iter().for_each(|target| sites.add(target, node, index));
            }
            if let (Exit::Fail(fault), Phase::Subject | Phase::Verdict) = (&data.exit, phase) {
                sites.add(Target::Failure(Failure { fault: Some(*fault), at: data.exit_at }), node, data.insts.len());
            }
        }
        sites
    }

    /// Those that go on to the end come first. One that stops at its mark is cheaper, and its input may well return.
    pub fn goals(&self, target: Target, end: Block) -> Vec<Goal> {
        let places = self.places.get(&target).into_iter().flatten();
        if let Target::Failure(_) = target {
            return places.map(|&(last, index)| Goal { through: None, last, failure: Some(index) }).collect();
        }
        let whole = places.clone().map(|&(node, _)| Goal {
            through: Some(node).filter(|&node| node != Block::ENTRY),
            last: end,
            failure: None,
        });
        whole.chain(places.map(|&(last, _)| Goal { through: None, last, failure: None })).collect()
    }

    fn add(&mut self, target: Target, node: Block, index: usize) {
        let places = self.places.entry(target).or_default();
        if places.is_empty() && matches!(target, Target::Failure(_)) {
            self.failures.push(target);
        }
        places.push((node, index));
    }
}

pub fn mark_of(program: &Program, inst: &Inst) -> Option<ProbeId> {
    match inst.op {
        Op::Probe { probe, .. } if program.probes[probe].kind == ProbeKind::Mark => Some(probe),
        _ => None,
    }
}

/// Constants, and constant offsets into slots and globals: no input makes an access to one fail.
fn fixed_addresses(graph: &Graph) -> SecondaryMap<Value, bool> {
    let mut fixed = SecondaryMap::new();
    for inst in graph.order.iter().flat_map(|&node| &graph.function.blocks[node].insts) {
        let is_fixed = match inst.op {
            Op::Const(_) => graph.function.values[inst.results[0]].is_int(),
            Op::SlotAddress(_) | Op::GlobalAddress(_) => true,
            Op::Offset { base, index, .. } => fixed[base] && fixed[index],
            _ => continue,
        };
        fixed[inst.results[0]] = is_fixed;
    }
    fixed
}
