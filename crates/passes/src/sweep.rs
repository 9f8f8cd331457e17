//! Removes the instructions, block parameters and slots that nothing depends on.

use ir::{Block, Cfg, Exit, Func, Function, Inst, Op, PrimaryMap, Program, SecondaryMap, Slot, Value};

use crate::facts::Facts;
use crate::flow::retain_parameters;
use crate::promote::LARGEST_SLOT;

#[derive(Clone, Copy, Default)]
enum Definition {
    #[default]
    None,
    Inst(Block, u32),
    Parameter(Block, u32),
}

/// Also empties unreachable blocks, and numbers values and slots anew.
pub(crate) fn sweep(program: &Program, function: &mut Function, cfg: &Cfg) {
    sweep_calls(program, function, cfg, &|_| false);
}

/// The same, where a call of an idle function matters only for its results.
pub fn sweep_calls(program: &Program, function: &mut Function, cfg: &Cfg, is_idle: &dyn Fn(Func) -> bool) {
    for (_, data) in function.blocks.iter_mut().filter(|&(block, _)| !cfg.is_reachable(block)) {
        data.parameters.clear();
        data.insts.clear();
        data.exit = Exit::Unsupported(String::new());
    }
    let live = mark(program, function, cfg, is_idle);
    for data in function.blocks.values_mut() {
        data.insts.retain(|inst| inst.results.is_empty() || inst.results.iter().any(|&result| live[result]));
    }
    retain_parameters(function, |parameter| live[parameter]);
    renumber_values(function);
    renumber_slots(function);
}

fn mark(
    program: &Program,
    function: &Function,
    cfg: &Cfg,
    is_idle: &dyn Fn(Func) -> bool,
) -> SecondaryMap<Value, bool> {
    let facts = Facts::gather(function, cfg);
    let is_needless = |inst: &Inst| match inst.op {
        Op::Load { address } => {
            let size = program.target.size_of(function.values[inst.results[0]]);
            facts.inside(program, function, address, size).is_some()
        }
        Op::Extent(_) => true,
        Op::Call { callee, .. } => is_idle(callee),
        _ => inst.op.is_pure(),
    };
    let mut definitions = SecondaryMap::with_capacity(function.values.len());
    let mut incoming: SecondaryMap<Block, Vec<&[Value]>> = SecondaryMap::new();
    let mut pending = Vec::new();
    for (block, data) in function.blocks.iter() {
        for (index, &parameter) in data.parameters.iter().enumerate() {
            definitions[parameter] = Definition::Parameter(block, index as u32);
        }
        for (index, inst) in data.insts.iter().enumerate() {
            inst.results.iter().for_each(|&result| definitions[result] = Definition::Inst(block, index as u32));
            match inst.results.first() {
                None => inst.op.for_each_operand(|operand| pending.push(operand)),
                Some(&result) if !is_needless(inst) => pending.push(result),
                Some(_) => {}
            }
        }
        match &data.exit {
            Exit::Branch { condition: value, .. } | Exit::Switch { value, .. } => pending.push(*value),
            Exit::Return(values) => pending.extend(values),
            Exit::Jump(_) | Exit::Fail(_) | Exit::Unsupported(_) => {}
        }
        for edge in data.exit.edges().filter(|edge| !edge.arguments.is_empty()) {
            incoming[edge.block].push(&edge.arguments);
        }
    }
    let mut live = SecondaryMap::with_capacity(function.values.len());
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut live[value], true) {
            continue;
        }
        match definitions[value] {
            Definition::Inst(block, index) => {
                function.blocks[block].insts[index as usize].op.for_each_operand(|operand| pending.push(operand));
            }
            Definition::Parameter(block, index) => {
                pending.extend(incoming[block].iter().map(|arguments| arguments[index as usize]));
            }
            Definition::None => {}
        }
    }
    live
}

fn renumber_values(function: &mut Function) {
    let (types, mut variables) = (std::mem::take(&mut function.values), std::mem::take(&mut function.variables));
    let mut numbers: SecondaryMap<Value, Option<Value>> = SecondaryMap::with_capacity(types.len());
    let mut renumber = |value: &mut Value| {
        *value = *numbers[*value].get_or_insert_with(|| {
            let new = function.values.push(types[*value]);
            if variables[*value].is_some() {
                function.variables[new] = variables[*value].take();
            }
            new
        });
    };
    for data in function.blocks.values_mut() {
        data.parameters.iter_mut().for_each(&mut renumber);
        for inst in &mut data.insts {
            inst.op.for_each_operand_mut(&mut renumber);
            inst.results.iter_mut().for_each(&mut renumber);
        }
        data.exit.for_each_operand_mut(&mut renumber);
    }
}

fn renumber_slots(function: &mut Function) {
    let mut used: SecondaryMap<Slot, bool> = SecondaryMap::new();
    for inst in function.insts() {
        if let Op::SlotAddress(slot) = inst.op {
            used[slot] = true;
        }
    }
    let mut kept = PrimaryMap::new();
    let numbers: PrimaryMap<Slot, Slot> = std::mem::take(&mut function.slots)
        .into_iter()
        .map(|(slot, data)| if used[slot] || data.size > LARGEST_SLOT { kept.push(data) } else { slot })
        .collect();
    function.slots = kept;
    for inst in function.blocks.values_mut().flat_map(|data| &mut data.insts) {
        if let Op::SlotAddress(slot) = &mut inst.op {
            *slot = numbers[*slot];
        }
    }
}
