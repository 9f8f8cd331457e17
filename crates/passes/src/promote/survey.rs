//! How each slot is used.

use ir::{Cfg, Function, Inst, MemoryOp, Op, Program, SecondaryMap, Slot, Type, Value};

use super::LARGEST_SLOT;
use crate::facts::{Facts, Object};

pub(super) struct Survey {
    pub facts: Facts,
    pub slots: SecondaryMap<Slot, Usage>,
    /// Copies from one slot to another.
    pub transfers: Vec<Transfer>,
}

#[derive(Clone, Default)]
pub(super) struct Usage {
    /// Something other than the accesses below may reach it, or one of them may fault.
    pub pinned: bool,
    /// The offsets and types of loads and stores, each once.
    pub accesses: Vec<(u64, Type)>,
    /// The byte ranges that are copied in or out.
    pub copied: Vec<(u64, u64)>,
    pub filled: bool,
}

pub(super) struct Transfer {
    pub ends: [(Slot, u64); 2],
    pub size: u64,
}

impl Usage {
    /// Its one type, if it is only ever loaded and stored as that.
    pub fn scalar(&self) -> Option<Type> {
        match self.accesses[..] {
            [(0, ty)] if !self.pinned && !self.filled && self.copied.is_empty() => Some(ty),
            _ => None,
        }
    }
}

impl Survey {
    pub fn new(program: &Program, function: &Function, cfg: &Cfg) -> Survey {
        let facts = Facts::gather(function, cfg);
        let mut survey = Survey { facts, slots: SecondaryMap::new(), transfers: Vec::new() };
        for (slot, data) in function.slots.iter() {
            survey.slots[slot].pinned = data.size > LARGEST_SLOT;
        }
        for data in function.blocks.values() {
            data.insts.iter().for_each(|inst| survey.visit(program, function, inst));
            data.exit.for_each_operand(|value| survey.pin(value));
        }
        survey
    }

    /// The slot that an address is known to point into, and the offset, which is in bounds unless the slot is pinned.
    pub fn slot_at(&self, address: Value) -> Option<(Slot, u64)> {
        match self.facts.place(address)? {
            (Object::Slot(slot), offset) => Some((slot, offset as u64)),
            _ => None,
        }
    }

    fn pin(&mut self, address: Value) {
        if let Some((slot, _)) = self.slot_at(address) {
            self.slots[slot].pinned = true;
        }
    }

    /// Pins the slot unless the bytes are inside it.
    fn touch(&mut self, function: &Function, address: Value, size: Option<u64>) -> Option<(Slot, u64)> {
        let (slot, offset) = self.slot_at(address)?;
        let end = size.filter(|&size| size > 0).and_then(|size| offset.checked_add(size));
        let is_inside = end.is_some_and(|end| end <= function.slots[slot].size.min(LARGEST_SLOT));
        self.slots[slot].pinned |= !is_inside;
        is_inside.then_some((slot, offset))
    }

    fn visit(&mut self, program: &Program, function: &Function, inst: &Inst) {
        let mut access = |address: Value, value: Value| {
            let ty = function.values[value];
            if let Some((slot, offset)) = self.touch(function, address, Some(program.target.size_of(ty)))
                && !self.slots[slot].accesses.contains(&(offset, ty))
            {
                self.slots[slot].accesses.push((offset, ty));
            }
        };
        match inst.op {
            Op::Load { address } => access(address, inst.results[0]),
            Op::Store { address, value } => {
                access(address, value);
                self.pin(value);
            }
            Op::Offset { .. } if self.facts.place(inst.results[0]).is_some() => {}
            Op::Memory(MemoryOp::Fill, ref arguments) => {
                if let Some((slot, _)) = self.touch(function, arguments[0], self.size(arguments[2])) {
                    self.slots[slot].filled = true;
                }
            }
            Op::Memory(MemoryOp::Copy | MemoryOp::Move, ref arguments) => self.copy(function, &inst.op, arguments),
            _ => inst.op.for_each_operand(|value| self.pin(value)),
        }
    }

    pub fn size(&self, size: Value) -> Option<u64> {
        self.facts.constant(size).map(|size| size as u64)
    }

    fn copy(&mut self, function: &Function, op: &Op, arguments: &[Value]) {
        let size = self.size(arguments[2]);
        let ends = [arguments[0], arguments[1]].map(|address| self.touch(function, address, size));
        let Some(size) = size else { return };
        for (slot, offset) in ends.into_iter().flatten() {
            self.slots[slot].copied.push((offset, offset + size));
        }
        if let [Some(to), Some(from)] = ends {
            let overlaps = to.0 == from.0 && (1..size).contains(&to.1.abs_diff(from.1));
            self.slots[to.0].pinned |= overlaps && matches!(op, Op::Memory(MemoryOp::Copy, _));
            self.transfers.push(Transfer { ends: [to, from], size });
        }
    }
}
