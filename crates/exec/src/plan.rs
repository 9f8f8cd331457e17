//! What is known before any run: which functions the entry reaches, and how their frames lie.

use ir::{Address, Cfg, Func, Function, Global, MemoryOp, Op, PrimaryMap, Program, SecondaryMap, Slot};
use rustc_hash::{FxHashMap, FxHashSet};

/// The size of the native stack that is modelled.
pub const MODEL_STACK_BYTES: u64 = 8 << 20;

/// What a call takes of the stack besides its slots.
const FRAME_OVERHEAD: u64 = 32;

/// Work on `2^BYTES_PER_STEP_LOG2` bytes counts as one step.
pub const BYTES_PER_STEP_LOG2: u32 = 8;

pub struct Plan {
    pub entry: Func,
    /// The defined functions that the entry reaches, itself first.
    pub functions: Vec<Func>,
    /// The functions that a pointer can lead to.
    pub address_taken: FxHashSet<Func>,
    pub globals: FxHashSet<Global>,
    /// The most that any run takes of the modelled stack, if it is sure to fit.
    pub stack_bound: Option<u64>,
    /// Whether anything is stored on the stack.
    pub has_locals: bool,
    /// Whether the entry is the target of a call too.
    pub entry_is_called: bool,
    frames: FxHashMap<Func, Frame>,
}

pub struct Frame {
    pub cfg: Cfg,
    pub slot_offsets: PrimaryMap<Slot, u64>,
    /// The slots lie side by side from the start of the frame.
    pub slot_bytes: u64,
    /// Whether the function has `MemoryOp::AllocateLocal`.
    pub grows: bool,
}

impl Plan {
    pub fn new(program: &Program, entry: Func) -> Plan {
        let mut plan = Plan {
            entry,
            functions: Vec::new(),
            address_taken: FxHashSet::default(),
            globals: FxHashSet::default(),
            stack_bound: None,
            has_locals: false,
            entry_is_called: false,
            frames: FxHashMap::default(),
        };
        let mut pending = vec![entry];
        while let Some(func) = pending.pop() {
            let function = &program.functions[func];
            if !function.is_defined() || plan.frames.contains_key(&func) {
                continue;
            }
            plan.functions.push(func);
            plan.frames.insert(func, Frame::new(function));
            let known = pending.len();
            for inst in function.insts() {
                match inst.op {
                    Op::Call { callee, .. } => pending.push(callee),
                    Op::FunctionAddress(callee) => plan.reach(program, Address::Function(callee), &mut pending),
                    Op::GlobalAddress(global) => plan.reach(program, Address::Global(global, 0), &mut pending),
                    _ => {}
                }
            }
            plan.entry_is_called |= pending[known..].contains(&entry);
        }
        plan.has_locals = plan.frames.values().any(|frame| frame.grows || !frame.slot_offsets.is_empty());
        if !plan.frames.values().any(|frame| frame.grows) && !plan.may_recurse(program) {
            let total = plan.frames.values().fold(0, |total: u64, frame| total.saturating_add(frame.bytes()));
            plan.stack_bound = Some(total).filter(|&total| total <= MODEL_STACK_BYTES);
        }
        plan
    }

    pub fn frame(&self, function: Func) -> &Frame {
        &self.frames[&function]
    }

    fn reach(&mut self, program: &Program, address: Address, pending: &mut Vec<Func>) {
        let mut addresses = vec![address];
        while let Some(address) = addresses.pop() {
            match address {
                Address::Function(function) if self.address_taken.insert(function) => pending.push(function),
                Address::Global(global, _) if self.globals.insert(global) => {
                    addresses.extend(program.globals[global].pointers.iter().map(|&(_, address)| address));
                }
                _ => {}
            }
        }
    }

    /// Takes away functions that nothing calls until none is left, which fails if calls form a cycle.
    fn may_recurse(&self, program: &Program) -> bool {
        let insts = |function: Func| program.functions[function].insts();
        let mut callers = SecondaryMap::<Func, usize>::new();
        for inst in self.functions.iter().flat_map(|&function| insts(function)) {
            match inst.op {
                Op::Call { callee, .. } => callers[callee] += 1,
                Op::CallIndirect { .. } => return true,
                _ => {}
            }
        }
        let mut uncalled: Vec<Func> = self.functions.iter().copied().filter(|&f| callers[f] == 0).collect();
        while let Some(function) = uncalled.pop() {
            for inst in insts(function) {
                if let Op::Call { callee, .. } = inst.op {
                    callers[callee] -= 1;
                    uncalled.extend((callers[callee] == 0).then_some(callee));
                }
            }
        }
        callers.values().any(|&count| count > 0)
    }
}

impl Frame {
    fn new(function: &Function) -> Frame {
        let mut slot_offsets = PrimaryMap::new();
        let mut slot_bytes = 0u64;
        for slot in function.slots.values() {
            slot_offsets.push(slot_bytes);
            // A frame that is too large is never entered, so its true size does not matter.
            slot_bytes = slot_bytes.saturating_add(slot.size).min(MODEL_STACK_BYTES);
        }
        let grows = function.insts().any(|inst| matches!(inst.op, Op::Memory(MemoryOp::AllocateLocal, _)));
        Frame { cfg: Cfg::new(function), slot_offsets, slot_bytes, grows }
    }

    /// No more than a native call takes, so that an overflow of the model is a real one.
    pub fn bytes(&self) -> u64 {
        self.slot_bytes + FRAME_OVERHEAD
    }

    /// What a call costs.
    pub fn steps(&self) -> u64 {
        1 + (self.slot_bytes >> BYTES_PER_STEP_LOG2)
    }
}

/// Where to show a loop that goes round from `latch` to `header`.
pub fn loop_location(function: &Function, latch: ir::Block, header: ir::Block) -> ir::Loc {
    let (latch, header) = (&function.blocks[latch], &function.blocks[header]);
    let inside = header.insts.iter().chain(&latch.insts).map(|inst| inst.at);
    let mut places = [latch.exit_at, header.exit_at].into_iter().chain(inside);
    places.find(|&at| at != ir::Loc::UNKNOWN).unwrap_or(function.at)
}
