//! Replaces calls by the bodies of their callees.

use ir::{
    Block, BlockData, Builder, Cfg, Edge, EntityRef, Exit, Func, Function, Inst, Loc, Location, MemoryOp, Op, Program,
    SecondaryMap, Slot, SourceMap, Type, Value,
};
use rustc_hash::FxHashMap;

use crate::calls::CallGraph;
use crate::escape::Escapes;
use crate::simplify::take_function;

// Sizes are counted in instructions other than constants, plus blocks.
/// About what the call itself costs.
pub(crate) const TINY: usize = 10;
const SMALL: usize = 70;
/// Compiling one function takes more than linear time.
const LARGEST_CALLER: usize = 2500;
/// The program may grow by this, and by an eighth.
const GROWTH: usize = 800;
/// Bounds the length of positions' inlining chains, and how often the same code is simplified.
const DEEPEST: usize = 12;
/// A caller pays for slots on every call, though it may seldom reach the code that uses them.
const SLOT_BYTES: u64 = 64;
/// A library's small functions are layers, such as those of Rust's iterators, which vanish once they are all inlined.
/// Their decisions also get a position in the user's code that way.
const LAYER: usize = 60;
const DEEPEST_LAYER: usize = 40;
const SLOT_BYTES_OF_LAYER: u64 = 256;
/// The entry always reaches the subject.
const SLOT_BYTES_IN_ENTRY: u64 = 4096;

#[derive(Default)]
pub(crate) struct Inliner {
    /// How much more may be duplicated. Set in the first round.
    budget: Option<usize>,
    /// How many levels of calls each function has absorbed: of the user's functions, and of all.
    depths: SecondaryMap<Func, (usize, usize)>,
    /// Measured once a round, when a function is first met as a callee.
    costs: SecondaryMap<Func, Option<Cost>>,
}

#[derive(Clone, Copy)]
struct Cost {
    size: usize,
    slot_bytes: u64,
    /// It makes or ends objects that are tied to its own call.
    has_locals: bool,
}

impl Cost {
    fn of(function: &Function) -> Cost {
        use MemoryOp::{AllocateLocal, MarkLocals, ReleaseLocals};
        Cost {
            size: size_of(function),
            slot_bytes: function.slots.values().fold(0, |total, slot| total.saturating_add(slot.size.max(1))),
            has_locals: function
                .insts()
                .any(|inst| matches!(inst.op, Op::Memory(AllocateLocal | MarkLocals | ReleaseLocals, _))),
        }
    }
}

pub(crate) fn size_of(function: &Function) -> usize {
    function.blocks.len() + function.insts().filter(|inst| !matches!(inst.op, Op::Const(_))).count()
}

impl Inliner {
    pub fn start_round(&mut self, program: &Program, graph: &CallGraph) {
        let total = || graph.bottom_up.iter().map(|&id| Cost::of(&program.functions[id]).size).sum::<usize>();
        self.budget.get_or_insert_with(|| GROWTH + total() / 8);
        self.costs.clear();
    }

    /// Says whether any call was replaced.
    pub fn inline_into(&mut self, program: &mut Program, graph: &CallGraph, escapes: &Escapes, id: Func) -> bool {
        let caller = take_function(program, id);
        let mut size = Cost::of(&caller).size;
        let mut sites = Vec::new();
        for (block, data) in caller.blocks.iter() {
            for (index, inst) in data.insts.iter().enumerate() {
                if let Op::Call { callee, .. } = inst.op
                    && self.admit(program, graph, escapes, (id, callee), &mut size)
                {
                    sites.push((block, index));
                }
            }
        }
        program.functions[id] = replace_calls(program, caller, &sites);
        !sites.is_empty()
    }

    fn admit(
        &mut self,
        program: &Program,
        graph: &CallGraph,
        escapes: &Escapes,
        (caller, callee): (Func, Func),
        caller_size: &mut usize,
    ) -> bool {
        let (function, node) = (&program.functions[callee], &graph.functions[callee]);
        let file = program.sources.location(function.at).map(|location| &program.sources.files[location.file]);
        let is_librarys = file.is_some_and(|file| !file.is_users);
        let (own_depth, depth) = self.depths[callee];
        if !function.is_defined() || node.recursive || own_depth >= DEEPEST || depth >= DEEPEST_LAYER {
            return false;
        }
        let cost = *self.costs[callee].get_or_insert_with(|| Cost::of(function));
        let in_entry = caller == graph.entry;
        // A frame that can be on the stack many times must not grow, and a call through a pointer may recurse.
        let slot_bytes = match &graph.functions[caller] {
            _ if in_entry => SLOT_BYTES_IN_ENTRY,
            node if node.recursive || node.address_taken => 0,
            _ if is_librarys => SLOT_BYTES_OF_LAYER,
            _ => SLOT_BYTES,
        };
        if cost.has_locals || cost.slot_bytes > slot_bytes || escapes.leaks_a_slot(callee) {
            return false;
        }
        let is_moved = node.call_sites == 1 && !node.address_taken;
        if *caller_size + cost.size > LARGEST_CALLER && !(in_entry && is_moved) {
            return false;
        }
        if !(in_entry || is_moved || cost.size <= if is_librarys { LAYER } else { TINY }) {
            let left = self.budget.and_then(|budget| budget.checked_sub(cost.size));
            if left.is_none() || cost.size > SMALL {
                return false;
            }
            self.budget = left;
        }
        *caller_size += cost.size;
        let before = self.depths[caller];
        self.depths[caller] = (before.0.max(own_depth + usize::from(!is_librarys)), before.1.max(depth + 1));
        true
    }
}

/// True of every block on a cycle: some retreating edge spans it in reverse postorder.
pub fn may_repeat(cfg: &Cfg) -> SecondaryMap<Block, bool> {
    let mut repeats = SecondaryMap::new();
    let mut farthest = None;
    for &block in cfg.reverse_postorder() {
        farthest = farthest.max(cfg.predecessors(block).last().and_then(|&from| cfg.rank(from)));
        repeats[block] = farthest >= cfg.rank(block);
    }
    repeats
}

/// `sites` are in the order of the code.
pub(crate) fn replace_calls(program: &mut Program, caller: Function, sites: &[(Block, usize)]) -> Function {
    if sites.is_empty() {
        return caller;
    }
    let repeats = may_repeat(&Cfg::new(&caller));
    // From the last to the first, so that splitting a block moves no call that is still to be replaced.
    sites.iter().rfold(caller, |caller, &(block, index)| replace_call(program, caller, block, index, repeats[block]))
}

fn replace_call(program: &mut Program, mut caller: Function, block: Block, index: usize, repeats: bool) -> Function {
    let data = &mut caller.blocks[block];
    let insts = data.insts.split_off(index + 1);
    let Some(Inst { op: Op::Call { callee, arguments }, results, at, .. }) = data.insts.pop() else {
        unreachable!("only calls are chosen for inlining")
    };
    let (exit, exit_at) = (std::mem::replace(&mut data.exit, Exit::Return(Vec::new())), data.exit_at);
    let after = caller.blocks.push(BlockData { parameters: results, insts, exit, exit_at });

    let callee = &program.functions[callee];
    let (start, first_slot) = (caller.blocks.next_key(), caller.slots.len());
    let mut positions = Positions { sources: &mut program.sources, call: at, moved: FxHashMap::default() };
    append_body(&mut caller, callee, after, |at| positions.inlined(at));

    let mut builder = Builder::resume(caller, block);
    (builder.at, builder.synthetic) = (at, true);
    if repeats {
        for (slot, data) in callee.slots.iter() {
            let address = builder.value(Op::SlotAddress(Slot::new(first_slot + slot.index())), Type::Ptr);
            let operands = vec![address, builder.int(Type::I8, 0), builder.int(Type::I64, data.size.into())];
            builder.effect(Op::Memory(MemoryOp::Fill, operands));
        }
    }
    builder.jump(start, &arguments);
    builder.finish()
}

/// Copies the callee's values, slots and blocks to the end of the caller's. Its returns become jumps to `after`.
pub fn append_body(caller: &mut Function, callee: &Function, after: Block, mut position: impl FnMut(Loc) -> Loc) {
    let (first_block, first_value, first_slot) = (caller.blocks.len(), caller.values.len(), caller.slots.len());
    let rename = |value: &mut Value| *value = Value::new(first_value + value.index());
    for (value, &ty) in callee.values.iter() {
        let copy = caller.values.push(ty);
        if let Some(variable) = &callee.variables[value] {
            caller.variables[copy] = Some(variable.clone());
        }
    }
    for slot in callee.slots.values() {
        caller.slots.push(slot.clone());
    }
    for mut data in callee.blocks.values().cloned() {
        data.parameters.iter_mut().for_each(rename);
        for inst in &mut data.insts {
            inst.results.iter_mut().for_each(rename);
            inst.op.for_each_operand_mut(rename);
            inst.at = position(inst.at);
            if let Op::SlotAddress(slot) = &mut inst.op {
                *slot = Slot::new(first_slot + slot.index());
            }
        }
        data.exit.for_each_operand_mut(rename);
        data.exit.edges_mut().for_each(|edge| edge.block = Block::new(first_block + edge.block.index()));
        data.exit_at = position(data.exit_at);
        if let Exit::Return(arguments) = data.exit {
            data.exit = Exit::Jump(Edge { block: after, arguments });
        }
        caller.blocks.push(data);
    }
}

/// Puts one call at the outer end of inlining chains.
struct Positions<'a> {
    sources: &'a mut SourceMap,
    call: Loc,
    moved: FxHashMap<Loc, Loc>,
}

impl Positions<'_> {
    fn inlined(&mut self, at: Loc) -> Loc {
        if let Some(&moved) = self.moved.get(&at) {
            return moved;
        }
        let chain: Vec<Location> = self.sources.inlining_chain(at).filter_map(|at| self.sources.location(at)).collect();
        let moved =
            chain.iter().rfold(self.call, |inlined_at, &inner| self.sources.intern(Location { inlined_at, ..inner }));
        self.moved.insert(at, moved);
        moved
    }
}
