//! What the globals hold on entry.

use contract::Scope;
use ir::{Block, Builder, Exit, Func, Global, Loc, Op, Program, Signature, Type};
use subject::{NamedInput, Primitive};

use super::{Parts, listed};
use crate::outside::{Survey, call};
use crate::path::Root;
use crate::plan::{Plan, whole_number};

impl Parts {
    /// Lets each global that other code may have changed hold anything. A sequence starts with the initial values.
    pub(super) fn forget_globals(
        &mut self,
        scope: &mut dyn Scope,
        entry: Func,
        survey: &Survey,
        plan: &Plan,
        is_sequence: bool,
    ) {
        forget_addresses(scope.program(), survey, plan);
        let globals = scope.program().globals.iter().filter(|&(id, data)| survey.globals[id] && !data.constant);
        let globals: Vec<Global> = globals.map(|(id, _)| id).collect();
        let mut b = Builder::new("globals", Signature::default());
        b.synthetic = true;
        let (mut changing, mut initial) = (Vec::new(), Vec::new());
        for global in globals {
            let input = plan.inputs.iter().find(|input| input.root == Root::Global(global));
            if input.is_none() && scope.is_never_written(global) {
                continue;
            }
            let program = scope.program();
            let name = program.globals[global].name.clone();
            changing.extend(program.globals[global].variable.is_some().then(|| name.clone()));
            match input {
                None if is_sequence && !program.outside.globals.contains(&global) => initial.push(name),
                _ => self.forget(program, &mut b, global, input.is_none()),
            }
        }
        b.exit(Exit::Return(Vec::new()));
        let functions = &mut scope.program().functions;
        let start = functions.push(b.finish());
        functions[entry].blocks[Block::ENTRY].insts.insert(0, call(start, Loc::UNKNOWN));

        if !initial.is_empty() {
            self.assume(format!("nothing but this function has changed or points to {}", listed(&initial)));
        }
        if is_sequence {
            self.assume("nothing changes what carries over between one call and the next".into());
        }
        let objects = listed(&self.objects);
        if self.objects.len() > 1 {
            self.assume(format!("{objects} do not overlap"));
        }
        if !self.objects.is_empty() && !changing.is_empty() {
            self.assume(format!("{objects} cannot point into {}", listed(&changing)));
        }
    }

    fn forget(&mut self, program: &mut Program, b: &mut Builder, global: Global, needs_name: bool) {
        let (address, data) = (b.value(Op::GlobalAddress(global), Type::Ptr), &program.globals[global]);
        let named = data.variable.as_ref().and_then(|variable| {
            let number = whole_number(&program.types[variable.ty])?;
            (program.target.size_of(number.storage) == data.size).then(|| (variable.name.clone(), number))
        });
        // Even one that is stored at once is thereby known to the outside, whose pointers may lead to it.
        self.call(program, b, Primitive::Forget, vec![address], &[]);
        let Some((name, number)) = named.filter(|_| needs_name) else { return };
        let value = self.input(program, b, NamedInput { name, scalar: number.scalar, cell: None });
        let value = b.resize(value, number.storage, false);
        b.store(address, value);
    }
}

/// An `extern` array of no stated size, or a linker script's symbol such as `_sdata`, has any address and any extent.
fn forget_addresses(program: &mut Program, survey: &Survey, plan: &Plan) {
    let is_only_address = |&global: &Global| {
        let (data, is_input) = (&program.globals[global], plan.inputs.iter().any(|it| it.root == Root::Global(global)));
        survey.globals[global] && !is_input && (data.size == 0 || data.name.starts_with('_'))
    };
    let symbols: Vec<Global> = program.outside.globals.iter().copied().filter(is_only_address).collect();
    if symbols.is_empty() {
        return;
    }
    let any = contract::any_value(program, Type::Ptr);
    for block in program.functions.values_mut().flat_map(|function| function.blocks.values_mut()) {
        let names_one = |inst: &&mut ir::Inst| matches!(inst.op, Op::GlobalAddress(it) if symbols.contains(&it));
        block.insts.iter_mut().filter(names_one).for_each(|inst| inst.op = any.clone());
    }
}
