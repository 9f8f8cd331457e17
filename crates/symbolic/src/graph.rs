//! The control-flow graph of a whole execution, and what is known of it before any path is chosen.

use std::sync::Arc;

use ir::{
    Block, Cfg, EntityRef, Exit, Func, Function, Global, MemoryOp, Op, Order, Phase, Program, SecondaryMap, Slot, Type,
    Value,
};
use subject::{Cell, Subject};

use crate::inline::flatten;

pub struct Graph {
    pub program: Arc<Program>,
    /// The entry with its calls inlined. Its blocks are the nodes.
    pub function: Function,
    pub cells: Vec<Cell>,
    /// Where every path ends that returns normally.
    pub end: Block,
    /// The nodes that the entry leads to, in reverse postorder.
    pub order: Vec<Block>,
    pub nodes: SecondaryMap<Block, NodeFacts>,
    pub(crate) homes: SecondaryMap<Value, Option<Block>>,
    pub(crate) roots: SecondaryMap<Value, Option<Root>>,
}

#[derive(Clone, Debug, Default)]
pub struct NodeFacts {
    pub phase: Phase,
    /// How many loops it is in.
    pub depth: u32,
    pub outgoing: Vec<Link>,
    pub incoming: Vec<Link>,
    /// The values from elsewhere that are read from here on.
    pub(crate) live: Vec<Value>,
    /// What it may write to. `None` is anything.
    pub(crate) writes: Vec<Option<Root>>,
    /// Whether it may end the life of an object.
    pub(crate) frees: bool,
    /// The body of a loop that fills an argument from the input. The whole loop is this one node.
    pub(crate) fill: Option<Block>,
}

/// An edge. `index` counts as `Exit::edges` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    pub from: Block,
    pub index: usize,
    pub to: Block,
    /// Whether it starts another turn of a loop.
    pub repeats: bool,
}

/// What a pointer is derived from, and so shares its object with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Root {
    Object(ObjectId),
    Value(Value),
}

/// 0 is no object. Globals, slots and functions follow, and then what is allocated.
pub(crate) type ObjectId = u32;

impl Graph {
    pub fn new(subject: &Subject) -> Result<Graph, String> {
        if !subject.program.functions[subject.entry].is_defined() {
            return Err(format!("`{}` has no entry", subject.name));
        }
        let mut function = flatten(&subject.program, subject.entry);
        let end = join_ends(&mut function);
        let cfg = Cfg::new(&function);
        let (nodes, homes, roots) = Default::default();
        let (program, cells) = (Arc::new(subject.program.clone()), subject.cells.clone());
        let order = cfg.reverse_postorder().to_vec();
        let mut graph = Graph { program, function, cells, end, order, nodes, homes, roots };
        graph.note_values(&cfg);
        graph.note_links(&cfg);
        graph.note_depths();
        graph.note_roots();
        graph.note_writes();
        Ok(graph)
    }

    pub(crate) fn global_object(&self, global: Global) -> ObjectId {
        1 + global.as_u32()
    }

    pub(crate) fn slot_object(&self, slot: Slot) -> ObjectId {
        1 + self.program.globals.len() as u32 + slot.as_u32()
    }

    pub(crate) fn function_object(&self, function: Func) -> ObjectId {
        self.slot_object(self.function.slots.next_key()) + function.as_u32()
    }

    /// What the instruction with this result allocates first. Every segment of a path knows it by that name.
    pub(crate) fn allocated_object(&self, result: Value) -> ObjectId {
        self.function_object(self.program.functions.next_key()) + result.as_u32()
    }

    fn note_values(&mut self, cfg: &Cfg) {
        let mut live = cfg.live_in(&self.function);
        let phases = phases(&self.function, cfg);
        for &block in &self.order {
            let data = &self.function.blocks[block];
            for &value in data.parameters.iter().chain(data.insts.iter().flat_map(|inst| &inst.results)) {
                self.homes[value] = Some(block);
            }
            self.nodes[block].live = std::mem::take(&mut live[block]);
            self.nodes[block].phase = phases[block];
        }
    }

    fn note_links(&mut self, cfg: &Cfg) {
        for &block in &self.order {
            self.nodes[block].fill = self.fill_body(cfg, block);
        }
        let nodes = &mut self.nodes;
        self.order.retain(|&block| cfg.predecessors(block).iter().all(|&from| nodes[from].fill != Some(block)));
        for &from in &self.order {
            for (index, edge) in self.function.blocks[from].exit.edges().enumerate() {
                if nodes[from].fill != Some(edge.block) {
                    let link = Link { from, index, to: edge.block, repeats: cfg.is_retreating(from, edge.block) };
                    nodes[from].outgoing.push(link);
                    nodes[link.to].incoming.push(link);
                }
            }
        }
    }

    /// The body, if `head` counts through items, each of which is read from the input and stored with no decision.
    fn fill_body(&self, cfg: &Cfg, head: Block) -> Option<Block> {
        let data = &self.function.blocks[head];
        let Exit::Branch { condition, if_true, if_false } = &data.exit else { return None };
        let body = &self.function.blocks[if_true.block];
        let counts = data.insts.iter().any(|inst| {
            inst.results == [*condition]
                && matches!(inst.op, Op::Compare(p, k, _) if p == Order::Unsigned.lt() && data.parameters.contains(&k))
        });
        let mut used_later = self.nodes[if_false.block].live.iter().chain(&if_false.arguments);
        let is_plain = |op: &Op| op.is_pure() || matches!(op, Op::Store { .. } | Op::Assume(_));
        let is_fill = self.nodes[head].phase == Phase::Setup
            && counts
            && matches!(&body.exit, Exit::Jump(edge) if edge.block == head)
            && cfg.predecessors(if_true.block) == [head]
            && data.insts.iter().all(|inst| inst.op.is_pure())
            && body.insts.iter().all(|inst| is_plain(&inst.op))
            && body.insts.iter().any(|inst| matches!(inst.op, Op::Input(_)))
            && used_later.all(|&value| self.homes[value] != Some(head));
        is_fill.then_some(if_true.block)
    }

    fn note_depths(&mut self) {
        let mut inside: SecondaryMap<Block, Option<Block>> = SecondaryMap::new();
        for &head in &self.order {
            let latches = self.nodes[head].incoming.iter().filter(|link| link.repeats);
            let mut pending: Vec<Block> = latches.map(|link| link.from).collect();
            if !pending.is_empty() {
                inside[head] = Some(head);
                self.nodes[head].depth += 1;
            }
            while let Some(block) = pending.pop() {
                if inside[block].replace(head) != Some(head) {
                    self.nodes[block].depth += 1;
                    pending.extend(self.nodes[block].incoming.iter().map(|link| link.from));
                }
            }
        }
    }

    /// A parameter has the root that all its arguments have. Once they disagree, it is its own for good.
    fn note_roots(&mut self) {
        let blocks: Vec<Block> =
            self.order.iter().flat_map(|&block| [Some(block), self.nodes[block].fill]).flatten().collect();
        let mut is_own: SecondaryMap<Value, bool> = SecondaryMap::new();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            self.roots.clear();
            for &block in &blocks {
                let data = &self.function.blocks[block];
                for &parameter in data.parameters.iter().filter(|&&parameter| is_own[parameter]) {
                    self.roots[parameter] = Some(Root::Value(parameter));
                }
                for inst in &data.insts {
                    for &result in inst.results.iter().filter(|&&result| self.function.values[result] == Type::Ptr) {
                        self.roots[result] = match inst.op {
                            Op::Offset { base, .. } => self.roots[base],
                            Op::SlotAddress(slot) => Some(Root::Object(self.slot_object(slot))),
                            Op::GlobalAddress(global) => Some(Root::Object(self.global_object(global))),
                            _ => Some(Root::Value(result)),
                        };
                    }
                }
                for edge in data.exit.edges() {
                    for (&parameter, &argument) in
                        self.function.blocks[edge.block].parameters.iter().zip(&edge.arguments)
                    {
                        let Some(root) = self.roots[argument].filter(|_| !is_own[parameter]) else { continue };
                        if *self.roots[parameter].get_or_insert(root) != root {
                            (is_own[parameter], changed) = (true, true);
                        }
                    }
                }
            }
        }
    }

    fn note_writes(&mut self) {
        for &block in &self.order {
            let parts = [Some(block), self.nodes[block].fill].into_iter().flatten();
            let mut writes = Vec::new();
            for inst in parts.flat_map(|part| &self.function.blocks[part].insts) {
                let root = match &inst.op {
                    Op::Store { address, .. } => self.roots[*address],
                    Op::Memory(MemoryOp::Move | MemoryOp::Copy | MemoryOp::Fill, operands) => self.roots[operands[0]],
                    Op::Memory(MemoryOp::Free | MemoryOp::Reallocate, _) => {
                        self.nodes[block].frees = true;
                        continue;
                    }
                    Op::Call { .. } | Op::CallIndirect { .. } => None,
                    _ => continue,
                };
                if !writes.contains(&root) {
                    writes.push(root);
                }
            }
            self.nodes[block].writes = writes;
        }
    }
}

fn phases(function: &Function, cfg: &Cfg) -> SecondaryMap<Block, Phase> {
    let mut phases = SecondaryMap::new();
    for &block in cfg.reverse_postorder() {
        let earlier = cfg.predecessors(block).iter().find(|&&from| !cfg.is_retreating(from, block));
        phases[block] = match function.blocks[block].insts.first().map(|inst| &inst.op) {
            Some(&Op::Phase(phase)) => phase,
            _ => earlier.map_or(Phase::Setup, |&from| phases[from]),
        };
    }
    phases
}

/// Leads each return to one new block, and so each part of the verdict after which nothing can go wrong.
fn join_ends(function: &mut Function) -> Block {
    let cfg = Cfg::new(function);
    let phases = phases(function, &cfg);
    let decides = |&block: &Block| {
        let data = &function.blocks[block];
        phases[block] != Phase::Verdict
            || matches!(data.exit, Exit::Fail(_) | Exit::Unsupported(_))
            || data.insts.iter().any(|inst| matches!(inst.op, Op::Check { .. } | Op::Assume(_)))
    };
    let mut pending: Vec<Block> = cfg.reverse_postorder().iter().copied().filter(decides).collect();
    let mut matters = vec![false; function.blocks.len()];
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut matters[block.index()], true) {
            pending.extend(cfg.predecessors(block));
        }
    }
    let end = function.add_block(&[]);
    function.blocks[end].exit = Exit::Return(Vec::new());
    for &block in cfg.reverse_postorder() {
        let data = &mut function.blocks[block];
        if !matters[block.index()] {
            data.insts.retain(|inst| matches!(inst.op, Op::Phase(_)));
        }
        if !matters[block.index()] || matches!(data.exit, Exit::Return(_)) {
            data.exit = Exit::Jump(end.into());
        }
    }
    end
}
