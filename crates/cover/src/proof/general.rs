//! The subject's program without anything that holds only for the inputs that the harness builds.

use ir::{
    Address, Block, BlockData, Builder, Exit, Func, Function, Inst, Loc, MemoryOp, Op, Program, Signature, Type, Value,
};
use rustc_hash::FxHashSet;
use subject::Subject;

pub struct General {
    /// Simplified. A function with no body may do anything, and only the subject itself has `Exit::Unsupported`.
    pub program: Program,
    /// With any arguments and any memory, its runs include every call of the subject.
    pub root: Func,
    /// Where the clauses of `requires` are.
    pub requires: FxHashSet<Loc>,
    /// Why nothing can be proved, if so.
    pub doubt: Option<&'static str>,
}

pub fn generalise(subject: &Subject) -> General {
    let mut program = subject.program.clone();
    forget_outside(&mut program, subject.entry);
    let entry = subject.general_entry.as_ref().filter(|_| !may_recur(&program, subject.function));
    forget_presumptions(&mut program);
    pass_spare_arguments(&mut program);
    for id in program.functions.keys().filter(|&id| id != subject.function).collect::<Vec<_>>() {
        return_from_unsupported(&mut program, id);
    }
    let places = entry.iter().flat_map(|entry| entry.insts()).map(|inst| inst.at);
    let requires = places.filter(|&at| at != subject.at && at != Loc::UNKNOWN).collect();
    let root = entry.map_or(subject.function, |entry| program.functions.push(entry.clone()));
    let keeper = expose(&mut program, root);
    passes::simplify(&mut program, keeper);
    General { program, root, requires, doubt: subject::doubt(&subject.program) }
}

/// Drops the harness's stand-ins for the outside world, and what they assume.
fn forget_outside(program: &mut Program, entry: Func) {
    let outside = &program.outside;
    let made_up = outside.functions.iter().map(|it| it.function).chain(outside.reads.iter().map(|it| it.function));
    for id in made_up.chain([entry]) {
        let function = &mut program.functions[id];
        *function = Function::new(function.name.clone(), function.signature.clone());
    }
    outside.globals.iter().for_each(|&global| program.globals[global].constant = false);
    for block in program.functions.values_mut().flat_map(|function| function.blocks.values_mut()) {
        block.insts.retain(|inst| !matches!(inst.op, Op::Assume(_)));
    }
}

/// Hands to unknown code each operation for which only the likely effect was put in.
fn forget_presumptions(program: &mut Program) {
    let places: FxHashSet<Loc> = program.outside.presumed.iter().copied().filter(|&at| at != Loc::UNKNOWN).collect();
    let undefined: FxHashSet<Func> =
        program.functions.keys().filter(|&id| !program.functions[id].is_defined()).collect();
    for id in program.functions.keys().collect::<Vec<_>>() {
        let mut function = std::mem::replace(&mut program.functions[id], Function::new("", Signature::default()));
        for inst in function.blocks.values_mut().flat_map(|block| &mut block.insts) {
            let arguments = match &inst.op {
                Op::Const(_) | Op::Binary(..) | Op::Load { .. } if places.contains(&inst.at) => Vec::new(),
                Op::Memory(MemoryOp::Copy | MemoryOp::Move, operands) if places.contains(&inst.at) => operands.clone(),
                &Op::Extent(pointer) if places.contains(&inst.at) => vec![pointer],
                // It may be a weak symbol, and so null.
                Op::FunctionAddress(other) if undefined.contains(other) => Vec::new(),
                // `lgamma` sets it, though as an operation it is pure.
                Op::GlobalAddress(global) if program.globals[*global].name == "signgam" => Vec::new(),
                _ => continue,
            };
            let types = |values: &[Value]| values.iter().map(|&value| function.values[value]).collect();
            let signature = Signature { parameters: types(&arguments), results: types(&inst.results) };
            inst.op = Op::Call { callee: program.functions.push(Function::new("anything", signature)), arguments };
        }
        program.functions[id] = function;
    }
}

fn is_users(program: &Program, function: &Function) -> bool {
    program.sources.location(function.at).is_some_and(|at| program.sources.files[at.file].is_users)
}

/// Whether the user's own code may call it, with no regard for `requires`.
fn may_recur(program: &Program, subject: Func) -> bool {
    let names_it =
        |inst: &Inst| matches!(inst.op, Op::Call { callee: id, .. } | Op::FunctionAddress(id) if id == subject);
    let hides_code = |function: &Function| {
        is_users(program, function)
            && function.blocks.values().any(|block| matches!(&block.exit, Exit::Unsupported(why) if !why.is_empty()))
    };
    program.functions.values().any(|function| function.insts().any(names_it) || hides_code(function))
        || program.globals.values().flat_map(|global| &global.pointers).any(|it| it.1 == Address::Function(subject))
}

/// A call has lost the arguments that its callee takes as `...`, so any of the caller's pointers may have been one.
fn pass_spare_arguments(program: &mut Program) {
    let reads_them =
        |block: &BlockData| matches!(&block.exit, Exit::Unsupported(why) if why.contains("number of arguments"));
    let variadic: Vec<Func> =
        program.functions.keys().filter(|&id| program.functions[id].blocks.values().any(reads_them)).collect();
    let calls_one = |inst: &Inst| matches!(inst.op, Op::Call { callee, .. } if variadic.contains(&callee));
    let callee = receiver(program);
    for function in program.functions.values_mut().filter(|function| function.insts().any(calls_one)) {
        let mut code =
            Builder::resume(std::mem::replace(function, Function::new("", Signature::default())), Block::ENTRY);
        let rest = std::mem::take(&mut code.function.blocks[Block::ENTRY].insts);
        let mut pointers = code.parameters(Block::ENTRY).to_vec();
        pointers.retain(|&parameter| code.type_of(parameter) == Type::Ptr);
        pointers.extend(code.function.slots.keys().map(|slot| code.value(Op::SlotAddress(slot), Type::Ptr)));
        pointers.into_iter().for_each(|pointer| code.effect(Op::Call { callee, arguments: vec![pointer] }));
        code.function.blocks[Block::ENTRY].insts.extend(rest);
        *function = code.finish();
    }
}

/// Unknown code that takes a pointer.
fn receiver(program: &mut Program) -> Func {
    program.functions.push(Function::new("anything", Signature { parameters: vec![Type::Ptr], results: Vec::new() }))
}

/// Code that cannot be followed may write wherever its function can reach, and return anything.
fn return_from_unsupported(program: &mut Program, id: Func) {
    let function = &program.functions[id];
    let is_stuck = |block: &Block| matches!(function.blocks[*block].exit, Exit::Unsupported(_));
    let stuck: Vec<_> = function.blocks.keys().filter(is_stuck).collect();
    if stuck.is_empty() {
        return;
    }
    let (signature, arguments) = (function.signature.clone(), function.blocks[Block::ENTRY].parameters.clone());
    let callee = program.functions.push(Function::new("anything", signature.clone()));
    let function = std::mem::replace(&mut program.functions[id], Function::new("", Signature::default()));
    let mut code = Builder::resume(function, Block::ENTRY);
    for block in stuck {
        code.block = block;
        let values = code.push(Op::Call { callee, arguments: arguments.clone() }, &signature.results);
        code.exit(Exit::Return(values));
    }
    program.functions[id] = code.finish();
}

/// An entry that hands `root` and each mutable global to unknown code, so that simplifying assumes nothing of them.
fn expose(program: &mut Program, root: Func) -> Func {
    let callee = receiver(program);
    let mut code = Builder::new("expose", Signature::default());
    let globals = program.globals.iter().filter(|(_, global)| !global.constant).map(|(id, _)| Op::GlobalAddress(id));
    for address in globals.chain([Op::FunctionAddress(root)]) {
        let arguments = vec![code.value(address, Type::Ptr)];
        code.effect(Op::Call { callee, arguments });
    }
    code.exit(Exit::Return(Vec::new()));
    program.functions.push(code.finish())
}
