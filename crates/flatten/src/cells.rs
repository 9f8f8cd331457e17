//! Variables that hold the state of memory, and how they become slots, parameters and results.

use std::collections::BTreeSet;

use ir::{
    Block, Builder, Exit, Func, Function, Global, Inst, Op, PrimaryMap, SecondaryMap, SlotData, Target, Type, Value,
};
use rustc_hash::FxHashMap;

use crate::primitives::{Declarations, Intrinsic};

/// Until [`Cells::thread`], a cell is loaded and stored as if it were a global.
pub type Cell = Global;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// It starts as zero, or as an empty bag.
    Plain,
    /// It starts with any value.
    Arbitrary,
    /// Only its identity matters, so a call need not pass it.
    Version,
}

#[derive(Default)]
pub struct Cells(PrimaryMap<Cell, Data>);

struct Data {
    ty: Type,
    kind: Kind,
    /// The function to whose call it is confined.
    owner: Option<Func>,
}

/// The cells that a call may touch and those that it may write.
#[derive(Clone, Default)]
struct Effects {
    touched: BTreeSet<Cell>,
    written: BTreeSet<Cell>,
}

impl Cells {
    pub fn add(&mut self, ty: Type, kind: Kind, owner: Option<Func>) -> Cell {
        self.0.push(Data { ty, kind, owner })
    }

    pub fn ty(&self, cell: Cell) -> Type {
        self.0[cell].ty
    }

    /// Gives each function a slot for each cell that it touches, and passes the shared ones to calls and back.
    /// Fails if that would take more than `room` instructions.
    pub fn thread(
        &self,
        functions: &mut [(Func, Function)],
        entry: Func,
        target: Target,
        declarations: &mut Declarations,
        room: usize,
    ) -> Option<()> {
        let effects = self.effects(functions);
        let calls = functions.iter().flat_map(|(_, function)| function.insts()).filter_map(callee);
        (calls.map(|callee| 4 * effects[callee].touched.len()).sum::<usize>() <= room).then_some(())?;
        for (id, function) in functions {
            let builder =
                Builder::resume(std::mem::replace(function, Function::new("", Default::default())), Block::ENTRY);
            let own = if *id == entry { &Effects::default() } else { &effects[*id] };
            let threader = Threader { cells: self, builder, target, declarations, slots: FxHashMap::default() };
            *function = threader.rewrite(own, &effects);
        }
        Some(())
    }

    fn effects(&self, functions: &[(Func, Function)]) -> SecondaryMap<Func, Effects> {
        let mut effects: SecondaryMap<Func, Effects> = SecondaryMap::new();
        let mut callers: SecondaryMap<Func, BTreeSet<Func>> = SecondaryMap::new();
        let mut pending = Vec::new();
        for (id, function) in functions {
            let mut cells = SecondaryMap::new();
            for inst in function.insts() {
                match inst.op {
                    Op::GlobalAddress(cell) => cells[inst.results[0]] = Some(cell),
                    Op::Load { address } => pending.extend(cells[address].map(|cell| (*id, cell, false))),
                    Op::Store { address, .. } => pending.extend(cells[address].map(|cell| (*id, cell, true))),
                    Op::Call { callee, .. } => drop(callers[callee].insert(*id)),
                    _ => {}
                }
            }
        }
        while let Some((id, cell, writes)) = pending.pop() {
            let Effects { touched, written } = &mut effects[id];
            if self.0[cell].owner != Some(id) && (touched.insert(cell) | (writes && written.insert(cell))) {
                pending.extend(callers[id].iter().map(|&caller| (caller, cell, writes)));
            }
        }
        effects
    }

    fn passed(&self, cells: &BTreeSet<Cell>) -> Vec<Cell> {
        cells.iter().copied().filter(|&cell| self.0[cell].kind != Kind::Version).collect()
    }
}

fn callee(inst: &Inst) -> Option<Func> {
    if let Op::Call { callee, .. } = inst.op { Some(callee) } else { None }
}

struct Threader<'a> {
    cells: &'a Cells,
    builder: Builder,
    target: Target,
    declarations: &'a mut Declarations,
    slots: FxHashMap<Cell, ir::Slot>,
}

impl Threader<'_> {
    fn rewrite(mut self, own: &Effects, effects: &SecondaryMap<Func, Effects>) -> Function {
        let (inputs, outputs) = (self.cells.passed(&own.touched), self.cells.passed(&own.written));
        self.builder.synthetic = true;
        for block in self.builder.function.blocks.keys() {
            self.builder.block = block;
            for mut inst in std::mem::take(&mut self.builder.function.blocks[block].insts) {
                if let Op::GlobalAddress(cell) = inst.op {
                    inst.op = Op::SlotAddress(self.slot(cell));
                }
                match callee(&inst) {
                    Some(callee) => self.call(inst, &effects[callee]),
                    None => self.builder.function.blocks[block].insts.push(inst),
                }
            }
            if matches!(self.builder.function.blocks[block].exit, Exit::Return(_)) {
                let values: Vec<Value> = outputs.iter().map(|&cell| self.load(cell)).collect();
                if let Exit::Return(results) = &mut self.builder.function.blocks[block].exit {
                    results.extend(values);
                }
            }
        }
        self.builder.function.signature.results.extend(outputs.iter().map(|&cell| self.cells.ty(cell)));
        self.start(&inputs);
        self.builder.finish()
    }

    fn start(&mut self, inputs: &[Cell]) {
        self.builder.block = Block::ENTRY;
        let rest = std::mem::take(&mut self.builder.function.blocks[Block::ENTRY].insts);
        let mut own: Vec<Cell> =
            self.slots.keys().copied().filter(|cell| inputs.binary_search(cell).is_err()).collect();
        own.sort_unstable();
        own.into_iter().for_each(|cell| self.reset(cell));
        for &cell in inputs {
            let function = &mut self.builder.function;
            let parameter = function.values.push(self.cells.ty(cell));
            function.signature.parameters.push(self.cells.ty(cell));
            function.blocks[Block::ENTRY].parameters.push(parameter);
            self.store(cell, parameter);
        }
        self.builder.function.blocks[Block::ENTRY].insts.extend(rest);
    }

    fn reset(&mut self, cell: Cell) {
        let Data { ty, kind, .. } = self.cells.0[cell];
        let intrinsic = match kind {
            _ if ty == Type::Ptr => Intrinsic::EmptyBag,
            Kind::Plain => return,
            Kind::Arbitrary | Kind::Version => Intrinsic::Any,
        };
        let value = self.declarations.call(&mut self.builder, intrinsic, &[], &[ty])[0];
        self.store(cell, value);
    }

    fn call(&mut self, mut inst: Inst, effects: &Effects) {
        let (inputs, outputs) = (self.cells.passed(&effects.touched), self.cells.passed(&effects.written));
        if let Op::Call { arguments, .. } = &mut inst.op {
            arguments.extend(inputs.into_iter().map(|cell| self.load(cell)));
        }
        let results: Vec<Value> =
            outputs.iter().map(|&cell| self.builder.function.values.push(self.cells.ty(cell))).collect();
        inst.results.extend(&results);
        self.builder.function.blocks[self.builder.block].insts.push(inst);
        outputs.into_iter().zip(results).for_each(|(cell, value)| self.store(cell, value));
        let cells = self.cells;
        effects.written.iter().filter(|&&cell| cells.0[cell].kind == Kind::Version).for_each(|&cell| self.reset(cell));
    }

    fn slot(&mut self, cell: Cell) -> ir::Slot {
        let data = SlotData { size: self.target.size_of(self.cells.ty(cell)), variable: None };
        *self.slots.entry(cell).or_insert_with(|| self.builder.function.slots.push(data))
    }

    fn load(&mut self, cell: Cell) -> Value {
        let slot = self.slot(cell);
        let address = self.builder.value(Op::SlotAddress(slot), Type::Ptr);
        self.builder.load(self.cells.ty(cell), address)
    }

    fn store(&mut self, cell: Cell, value: Value) {
        let slot = self.slot(cell);
        let address = self.builder.value(Op::SlotAddress(slot), Type::Ptr);
        self.builder.store(address, value);
    }
}
