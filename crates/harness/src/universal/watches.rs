//! Shows the subject's lines, its variables, and the outcomes that `cover` has marked.

use ir::{Block, Builder, Cfg, Func, Function, Inst, Loc, Op, Program, SecondaryMap, Signature, Slot, Value, Variable};
use rustc_hash::FxHashMap;
use subject::{Primitive, Watch};

use super::Parts;
use crate::plan::whole_number;

/// The most variables that are shown at one line: those that got their first values last.
const MAX_VARIABLES: usize = 48;

/// Where a variable is.
#[derive(Clone, Copy, PartialEq)]
enum Holder {
    Slot(Slot),
    Value(Value),
}

impl Parts {
    pub(super) fn watch_marks(&mut self, program: &mut Program, id: Func) {
        let mut blocks = std::mem::take(&mut program.functions[id].blocks);
        for inst in blocks.values_mut().flat_map(|block| &mut block.insts) {
            if let Op::Probe { probe, .. } = inst.op {
                let callee = self.declare(program, Primitive::Watch(self.watches.len()), Signature::default());
                self.watches.push(Watch::Mark(probe));
                inst.op = Op::Call { callee, arguments: Vec::new() };
            }
        }
        program.functions[id].blocks = blocks;
    }

    pub fn watch(&mut self, program: &mut Program, b: &mut Builder, watch: Watch, value: Option<Value>) {
        self.call(program, b, Primitive::Watch(self.watches.len()), Vec::from_iter(value), &[]);
        self.watches.push(watch);
    }

    /// Watches each line where it starts, with the variables that have values on every way there.
    pub(super) fn watch_lines(&mut self, program: &mut Program, id: Func) {
        let function = program.functions[id].clone();
        let cfg = Cfg::new(&function);
        let facts = Facts::new(program, &function);
        let live = cfg.live_in(&function);
        let mut b = Builder { synthetic: true, ..Builder::resume(function.clone(), Block::ENTRY) };
        let mut starts: FxHashMap<u32, Vec<(Block, usize)>> = FxHashMap::default();
        let mut assigned: SecondaryMap<Block, Option<Vec<Holder>>> = SecondaryMap::new();
        for &block in cfg.reverse_postorder() {
            let data = &function.blocks[block];
            let mut before = cfg.predecessors(block).iter().filter_map(|&other| assigned[other].as_ref());
            let mut held = before.next().cloned().unwrap_or_default();
            before.for_each(|other| held.retain(|holder| other.contains(holder)));
            // A value that nothing needs may no longer be its variable's.
            held.retain(|holder| !matches!(holder, Holder::Value(value) if !live[block].contains(value)));
            data.parameters.iter().for_each(|&value| facts.add(&mut held, Holder::Value(value)));
            b.block = block;
            b.function.blocks[block].insts.clear();
            for (inst, at) in data.insts.iter().map(|inst| (Some(inst), inst.at)).chain([(None, data.exit_at)]) {
                if let Some(line) = line_of(program, &function, at) {
                    let known = starts.entry(line).or_default();
                    if !known.iter().any(|&(start, _)| cfg.dominates(start, block)) {
                        // A line that has several starts is one watch.
                        let first = known.first().map_or(self.watches.len(), |&(_, first)| first);
                        if known.is_empty() {
                            self.watch(program, &mut b, Watch::Line(at), None);
                        } else {
                            self.call(program, &mut b, Primitive::Watch(first), Vec::new(), &[]);
                        }
                        known.push((block, first));
                        self.watch_variables(program, &mut b, at, facts.visible(&held, line));
                    }
                }
                if let Some(inst) = inst {
                    facts.assign(&mut held, inst);
                    b.function.blocks[block].insts.push(inst.clone());
                }
            }
            assigned[block] = Some(held);
        }
        program.functions[id] = b.finish();
    }

    fn watch_variables(&mut self, program: &mut Program, b: &mut Builder, at: Loc, shown: Vec<(Holder, &Variable)>) {
        for (holder, variable) in shown {
            let Some(number) = whole_number(&program.types[variable.ty]) else { continue };
            let value = match holder {
                Holder::Slot(slot) if b.function.slots[slot].size == program.target.size_of(number.storage) => {
                    let address = b.value(Op::SlotAddress(slot), ir::Type::Ptr);
                    b.load(number.storage, address)
                }
                Holder::Value(value) if [number.storage, number.scalar.ty()].contains(&b.type_of(value)) => value,
                _ => continue,
            };
            let value = b.resize(value, number.scalar.ty(), false);
            self.watch(
                program,
                b,
                Watch::Variable { at, name: variable.name.clone(), scalar: number.scalar },
                Some(value),
            );
        }
    }
}

struct Facts<'a> {
    function: &'a Function,
    slots: SecondaryMap<Value, Option<Slot>>,
    /// The last line that uses each slot.
    last_lines: SecondaryMap<Slot, u32>,
}

impl<'a> Facts<'a> {
    fn new(program: &Program, function: &'a Function) -> Facts<'a> {
        let mut facts = Facts { function, slots: SecondaryMap::new(), last_lines: SecondaryMap::new() };
        for inst in function.insts() {
            if let Op::SlotAddress(slot) = inst.op {
                facts.slots[inst.results[0]] = Some(slot);
            }
            let line = line_of(program, function, inst.at).unwrap_or(0);
            inst.op.for_each_operand(|operand| {
                facts.slots[operand]
                    .into_iter()
                    .for_each(|slot| facts.last_lines[slot] = facts.last_lines[slot].max(line));
            });
        }
        facts
    }

    fn variable(&self, holder: Holder) -> Option<&'a Variable> {
        match holder {
            Holder::Slot(slot) => self.function.slots[slot].variable.as_ref(),
            Holder::Value(value) => self.function.variables[value].as_ref(),
        }
    }

    fn add(&self, held: &mut Vec<Holder>, holder: Holder) {
        if self.variable(holder).is_some() && !held.contains(&holder) {
            held.push(holder);
            held.drain(..held.len().saturating_sub(MAX_VARIABLES));
        }
    }

    /// A slot is taken to have a value once its address is put to any use but a load.
    fn assign(&self, held: &mut Vec<Holder>, inst: &Inst) {
        if !matches!(inst.op, Op::Load { .. }) {
            inst.op
                .for_each_operand(|it| self.slots[it].into_iter().for_each(|slot| self.add(held, Holder::Slot(slot))));
        }
        inst.results.iter().for_each(|&value| self.add(held, Holder::Value(value)));
    }

    /// Of several variables with one name, the latest that is still in use, or else the first.
    fn visible(&self, held: &[Holder], line: u32) -> Vec<(Holder, &'a Variable)> {
        let mut shown: Vec<(Holder, &Variable)> = Vec::new();
        for (holder, variable) in held.iter().filter_map(|&holder| Some((holder, self.variable(holder)?))) {
            match shown.iter_mut().find(|(_, other)| other.name == variable.name) {
                Some(_) if matches!(holder, Holder::Slot(slot) if self.last_lines[slot] < line) => {}
                Some(hidden) => *hidden = (holder, variable),
                None => shown.push((holder, variable)),
            }
        }
        shown
    }
}

/// The line of a place in the function's own text.
fn line_of(program: &Program, function: &Function, at: Loc) -> Option<u32> {
    let own = program.sources.location(function.at)?;
    let outermost = program.sources.location(at).filter(|at| at.inlined_at == Loc::UNKNOWN)?;
    (outermost.file == own.file && outermost.line >= own.line).then_some(outermost.line)
}
