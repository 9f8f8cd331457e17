//! Globals that no file defines: each has one value, from the start of a run.

use ir::{Address, Builder, Exit, Func, Function, Global, Op, Program, ReadPlace, Signature, Type};

use super::form::Form;
use super::reads::is_always_input;
use super::survey::Survey;
use super::{World, call};

/// Each is written on every run.
const MAX_NUMBERS: usize = 1024;

impl World<'_> {
    pub(super) fn fill_globals(&mut self, program: &mut Program, survey: &Survey) {
        for global in program.outside.globals.clone() {
            // One that `requires` names is an input already.
            if !survey.globals[global] || survey.required[global] {
                continue;
            }
            let data = &program.globals[global];
            let ty = data.variable.as_ref().map(|variable| variable.ty);
            let fits = |ty: &ir::TypeId| program.types[*ty].size(&program.types, program.target) == Some(data.size);
            // A linker script's symbols, such as `_sdata`, are addresses that hold nothing.
            let ty = ty.filter(fits).filter(|_| !data.name.starts_with('_'));
            let Some(form) = ty.and_then(|ty| Form::of(program, ty, MAX_NUMBERS)) else {
                forbid(program, global);
                continue;
            };
            let place = ReadPlace::Global(global);
            let is_volatile = program.outside.reads.iter().any(|read| read.place == place);
            if is_volatile && is_always_input(program, survey, &place) && is_only_read_volatile(program, global) {
                continue;
            }
            let first = self.start.int(Type::I64, self.subject.cells.len() as i128);
            let shape = form.add_cells(&mut self.subject.cells);
            self.add_input(&data.name, shape);
            let address = self.start.value(Op::GlobalAddress(global), Type::Ptr);
            form.store(&mut self.start, address, first);
        }
    }
}

/// Whether the global of this name takes its values from outside, and not from its initialiser.
pub fn is_input(program: &Program, survey: &Survey, name: &str) -> bool {
    let is_named = |global: Global| program.globals[global].variable.as_ref().is_some_and(|it| it.name == name);
    let is_read = |read: &ir::OutsideRead| {
        matches!(read.place, ReadPlace::Global(global) if is_named(global))
            && is_always_input(program, survey, &read.place)
    };
    program.outside.globals.iter().any(|&global| is_named(global)) || program.outside.reads.iter().any(is_read)
}

fn is_only_read_volatile(program: &Program, global: Global) -> bool {
    program.functions.values().all(|function| {
        let mut addresses = Vec::new();
        function.insts().all(|inst| {
            let mut is_used = false;
            inst.op.for_each_operand(|operand| is_used |= addresses.contains(&operand));
            match inst.op {
                Op::GlobalAddress(other) if other == global => addresses.extend(&inst.results),
                Op::Offset { .. } if is_used => addresses.extend(&inst.results),
                Op::Call { callee, .. } if is_used => {
                    return program.outside.reads.iter().any(|read| read.function == callee);
                }
                Op::Store { value, .. } => return !addresses.contains(&value),
                _ => return !is_used,
            }
            true
        })
    })
}

/// Ends each run that does more with a global of unknown contents than hand it to the outside, as a driver's handle is.
fn forbid(program: &mut Program, global: Global) {
    let mut refusal = Builder::new("outside.unknown", Signature::default());
    refusal.exit(Exit::Unsupported(format!("uses `{}`, which no file defines", program.globals[global].name)));
    let refusal = program.functions.push(refusal.finish());
    let mut leading = vec![global];
    let mut next = 0;
    while let Some(&target) = leading.get(next) {
        let points = |address: &(u64, Address)| matches!(address.1, Address::Global(other, _) if other == target);
        let holders =
            program.globals.iter().filter(|(id, data)| data.pointers.iter().any(points) && !leading.contains(id));
        leading.extend(holders.map(|(id, _)| id).collect::<Vec<_>>());
        next += 1;
    }
    let externals: Vec<Func> = program.outside.functions.iter().map(|external| external.function).collect();
    for function in program.functions.values_mut() {
        refuse_uses(function, &leading, &externals, refusal);
    }
}

fn refuse_uses(function: &mut Function, globals: &[Global], externals: &[Func], refusal: Func) {
    let is_forbidden = |op: &Op| matches!(op, Op::GlobalAddress(global) if globals.contains(global));
    let addresses: Vec<_> =
        function.insts().filter(|inst| is_forbidden(&inst.op)).map(|inst| inst.results[0]).collect();
    if addresses.is_empty() {
        return;
    }
    // A handle may also be a pointer that the global holds.
    let loads_handle = |inst: &&ir::Inst| {
        matches!(inst.op, Op::Load { address } if addresses.contains(&address))
            && function.values[inst.results[0]] == Type::Ptr
    };
    let handles: Vec<_> = function.insts().filter(loads_handle).map(|inst| inst.results[0]).collect();
    let addresses = [&addresses[..], &handles].concat();
    for block in function.blocks.values_mut() {
        let first_use = block.insts.iter().position(|inst| {
            let mut is_used = false;
            inst.op.for_each_operand(|operand| is_used |= addresses.contains(&operand));
            is_used
                && !inst.results.iter().any(|result| handles.contains(result))
                && !matches!(inst.op, Op::Call { callee, .. } if externals.contains(&callee))
        });
        let mut leaves = false;
        block.exit.for_each_operand(|operand| leaves |= addresses.contains(&operand));
        if let Some(index) = first_use.or(leaves.then_some(block.insts.len())) {
            let at = block.insts.get(index).map_or(block.exit_at, |inst| inst.at);
            block.insts.insert(index, call(refusal, at));
        }
    }
}
