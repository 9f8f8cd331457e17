//! What may be done through a pointer, following it into the functions that it is passed to.

use ir::{Address, Block, Exit, Func, Function, Global, MemoryOp, Op, Program, SecondaryMap, Slot, Type, Value};

use crate::calls::CallGraph;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    #[default]
    Read,
    Written,
    /// It goes where it is not followed, and may outlive the call.
    Escaped,
}

#[derive(Default)]
pub(crate) struct Escapes {
    /// Missing for a function that has no body or is not analysed yet.
    summaries: SecondaryMap<Func, Option<Summary>>,
}

#[derive(Clone)]
struct Summary {
    parameters: Vec<Use>,
    leaked: Vec<Slot>,
}

/// Makes a constant of each global that nothing can write, and says which those were.
pub(crate) fn freeze_unwritten_globals(
    program: &mut Program,
    graph: &CallGraph,
) -> (Escapes, SecondaryMap<Global, bool>) {
    let mut escapes = Escapes::default();
    let mut writable = SecondaryMap::new();
    for &id in &graph.bottom_up {
        let uses = escapes.analyse(program, id);
        for inst in program.functions[id].insts() {
            if let Op::GlobalAddress(global) = inst.op {
                writable[global] |= uses[inst.results[0]] != Use::Read;
            }
        }
    }
    for &(_, address) in graph.globals.iter().flat_map(|&id| &program.globals[id].pointers) {
        if let Address::Global(global, _) = address {
            writable[global] = true;
        }
    }
    let mut frozen = SecondaryMap::new();
    for (id, global) in program.globals.iter_mut().filter(|&(id, _)| !writable[id]) {
        frozen[id] = !std::mem::replace(&mut global.constant, true);
    }
    (escapes, frozen)
}

impl Escapes {
    pub fn update(&mut self, program: &Program, id: Func) {
        self.analyse(program, id);
    }

    /// Whether a pointer to one of the function's slots may be left when it has returned.
    pub fn leaks_a_slot(&self, id: Func) -> bool {
        self.summaries[id].as_ref().is_none_or(|summary| !summary.leaked.is_empty())
    }

    /// The slots that such a pointer may point to.
    pub fn leaked_slots(&self, id: Func) -> &[Slot] {
        self.summaries[id].as_ref().map_or(&[], |summary| &summary.leaked)
    }

    fn analyse(&mut self, program: &Program, id: Func) -> SecondaryMap<Value, Use> {
        let function = &program.functions[id];
        if !function.is_defined() {
            return SecondaryMap::new();
        }
        let uses = self.uses(function);
        let parameters = function.blocks[Block::ENTRY].parameters.iter().map(|&value| uses[value]).collect();
        let leaked = function.insts().filter_map(|inst| match inst.op {
            Op::SlotAddress(slot) if uses[inst.results[0]] == Use::Escaped => Some(slot),
            _ => None,
        });
        self.summaries[id] = Some(Summary { parameters, leaked: leaked.collect() });
        uses
    }

    /// The most that is done through each pointer, or through any that is derived from it.
    fn uses(&self, function: &Function) -> SecondaryMap<Value, Use> {
        let mut pending = Vec::new();
        let mut origins: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
        let mut derive = |derived: Value, origin: Value| {
            if function.values[derived] == Type::Ptr {
                origins[derived].push(origin);
            }
        };
        for data in function.blocks.values() {
            for inst in &data.insts {
                match inst.op {
                    Op::Offset { base, .. } => derive(inst.results[0], base),
                    Op::Select { if_true, if_false, .. } => {
                        derive(inst.results[0], if_true);
                        derive(inst.results[0], if_false);
                    }
                    _ => self.direct_uses(&inst.op, |value, how| {
                        if function.values[value] == Type::Ptr {
                            pending.push((value, how));
                        }
                    }),
                }
            }
            for edge in data.exit.edges() {
                let parameters = &function.blocks[edge.block].parameters;
                parameters.iter().zip(&edge.arguments).for_each(|(&parameter, &argument)| derive(parameter, argument));
            }
            if let Exit::Return(values) = &data.exit {
                pending.extend(values.iter().map(|&value| (value, Use::Escaped)));
            }
        }
        let mut uses: SecondaryMap<Value, Use> = SecondaryMap::new();
        while let Some((value, how)) = pending.pop() {
            if uses[value] < how {
                uses[value] = how;
                pending.extend(origins[value].iter().map(|&origin| (origin, how)));
            }
        }
        uses
    }

    fn direct_uses(&self, op: &Op, mut note: impl FnMut(Value, Use)) {
        match op {
            Op::Load { .. } | Op::Compare(..) | Op::Extent(_) => {}
            Op::Store { address, value } => {
                note(*address, Use::Written);
                note(*value, Use::Escaped);
            }
            Op::Memory(MemoryOp::Move | MemoryOp::Copy | MemoryOp::Fill, arguments) => note(arguments[0], Use::Written),
            Op::Call { callee, arguments } if let Some(summary) = &self.summaries[*callee] => {
                arguments.iter().zip(&summary.parameters).for_each(|(&argument, &how)| note(argument, how));
            }
            _ => op.for_each_operand(|value| note(value, Use::Escaped)),
        }
    }
}
