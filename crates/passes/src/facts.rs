//! Values that are known before the program runs: numbers and addresses.

use ir::{Cfg, Func, Function, Global, Op, Program, SecondaryMap, Slot, Value};

/// Offsets are added ahead of time only while they are far from what a pointer can hold.
const FARTHEST: u64 = 1 << 24;

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Fact {
    #[default]
    Unknown,
    Bits(u128),
    Place(Object, i64),
    /// See [`crate::UNSET`].
    Unset,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Object {
    Slot(Slot),
    Global(Global),
    Function(Func),
}

impl Object {
    pub fn size(self, program: &Program, function: &Function) -> Option<u64> {
        match self {
            Object::Slot(slot) => Some(function.slots[slot].size),
            Object::Global(global) => Some(program.globals[global].size),
            Object::Function(_) => None,
        }
    }
}

#[derive(Default)]
pub(crate) struct Facts(pub SecondaryMap<Value, Fact>);

impl Facts {
    pub fn gather(function: &Function, cfg: &Cfg) -> Facts {
        let mut facts = Facts(SecondaryMap::with_capacity(function.values.len()));
        for inst in cfg.reverse_postorder().iter().flat_map(|&block| &function.blocks[block].insts) {
            if let [result] = inst.results[..] {
                facts.learn(result, &inst.op);
            }
        }
        facts
    }

    pub fn learn(&mut self, result: Value, op: &Op) {
        self.0[result] = match *op {
            Op::Const(bits) => Fact::Bits(bits),
            Op::Input(index) if self.constant(index) == Some(crate::UNSET) => Fact::Unset,
            Op::SlotAddress(slot) => Fact::Place(Object::Slot(slot), 0),
            Op::GlobalAddress(global) => Fact::Place(Object::Global(global), 0),
            Op::FunctionAddress(function) => Fact::Place(Object::Function(function), 0),
            Op::Offset { base, index, scale } => match (self.0[base], self.displacement(index, scale)) {
                (Fact::Place(object, start), Some(bytes)) if (start + bytes).unsigned_abs() <= FARTHEST => {
                    Fact::Place(object, start + bytes)
                }
                _ => return,
            },
            _ => return,
        };
    }

    pub fn constant(&self, value: Value) -> Option<u128> {
        if let Fact::Bits(bits) = self.0[value] { Some(bits) } else { None }
    }

    pub fn place(&self, value: Value) -> Option<(Object, i64)> {
        if let Fact::Place(object, offset) = self.0[value] { Some((object, offset)) } else { None }
    }

    pub fn displacement(&self, index: Value, scale: i64) -> Option<i64> {
        (self.constant(index)? as i64).checked_mul(scale).filter(|bytes| bytes.unsigned_abs() <= FARTHEST)
    }

    /// The object and offset of `size` bytes at `address`, if they are certain to be inside it.
    pub fn inside(&self, program: &Program, function: &Function, address: Value, size: u64) -> Option<(Object, u64)> {
        let (object, offset) = self.place(address)?;
        let offset = u64::try_from(offset).ok()?;
        (offset.checked_add(size)? <= object.size(program, function)?).then_some((object, offset))
    }
}
