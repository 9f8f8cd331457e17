//! The outside world for a proof: it may give anything that its contracts allow.

use std::collections::BTreeSet;

use contract::{CheckedContract, Kind, Lowering, Scope, Storage};
use ir::{
    Block, Exit, External, Func, Loc, Op, Order, OutsideRead, Passing, Program, ReadPlace, SourceType, Type, TypeId,
};
use subject::Primitive;

use super::functions::{receive_arguments, with_contracts};
use super::survey::Survey;
use super::{new_body, pointers};
use crate::Refusal;
use crate::plan::whole_number;
use crate::universal::{Parts, listed};

/// Gives bodies to the undefined functions and the volatile reads that the entry reaches.
pub fn connect_universal(scope: &mut dyn Scope, entry: Func, parts: &mut Parts) -> Result<(), Refusal> {
    let externals = with_contracts(scope, entry)?;
    let program = scope.program();
    let survey = Survey::new(program, entry, &[]);
    pointers::check_buffers(program, &survey, entry);
    let mut names = Vec::new();
    for (external, mut contract) in externals {
        let function = &program.functions[external.function];
        let name = function.name.clone();
        // Those with a body stand for an instruction.
        if !function.is_defined() {
            names.push(name.clone());
        }
        if !contract.requires.is_empty() || !contract.ensures.is_empty() {
            parts.assume(format!("the contract of `{name}` holds, its `requires` included"));
        }
        if external.never_returns {
            parts.assume(format!("`{name}` does not return"));
        }
        if external.is_variadic {
            parts.assume(format!("`{name}` writes nothing through its variable arguments"));
        }
        contract.prepare_for_proof(false);
        define_function(program, &external, &contract, parts);
    }
    if !names.is_empty() {
        let promise =
            "exists, has no error, never calls back, and changes only what its arguments lead to or its contract names";
        parts.assume(format!("the code of {} {promise}", listed(&names)));
    }
    for read in program.outside.reads.clone().iter().filter(|read| survey.functions[read.function]) {
        define_read(program, read);
    }
    Ok(())
}

fn define_function(program: &mut Program, external: &External, contract: &CheckedContract, parts: &mut Parts) {
    let function = &program.functions[external.function];
    let Some(prototype) = function.prototype.clone() else { return };
    let (results, mut lowering) =
        (function.signature.results.clone(), Lowering::for_proof(new_body(function), program));
    receive_arguments(&mut lowering, &prototype);
    contract.requires.iter().for_each(|claim| lowering.assume(claim));
    lowering.builder.at = Loc::UNKNOWN;
    contract.ensures.iter().for_each(|claim| lowering.prepare(&claim.term));

    let types = &lowering.program.types;
    let is_only_read = |(parameter, storage): (&ir::Parameter, &Option<Storage>)| match (&types[parameter.ty], storage)
    {
        (&SourceType::Pointer { pointee, to_const: true }, &Some(Storage::Value(pointer))) => {
            has_only_numbers(types, pointee).then_some(pointer)
        }
        _ => None,
    };
    let only_read: Vec<_> = prototype.parameters.iter().zip(&lowering.variables).filter_map(is_only_read).collect();
    let arguments = lowering.builder.parameters(Block::ENTRY).to_vec();
    for &argument in arguments.iter().filter(|argument| !only_read.contains(argument)) {
        if lowering.builder.type_of(argument) == Type::Ptr {
            parts.call(lowering.program, &mut lowering.builder, Primitive::Havoc, vec![argument], &[]);
        }
    }
    forget_promised(&mut lowering, contract, parts);
    let values: Vec<_> = results.iter().map(|&ty| lowering.any(ty)).collect();
    let b = &mut lowering.builder;
    if let (Some((low, high)), &[value]) = (external.range, &values[..])
        && b.type_of(value).is_int()
    {
        // A search tries only the usual results of the others, such as a `time` that does not fail.
        let limits = match b.function.name.as_str() {
            "getchar" => vec![(Order::Signed.ge(), low), (Order::Signed.le(), high)],
            "rand" | "random" | "lrand48" => vec![(Order::Signed.ge(), low)],
            _ => Vec::new(),
        };
        for (predicate, limit) in limits {
            let limit = b.int(b.type_of(value), limit);
            let is_within = b.compare(predicate, value, limit);
            b.effect(Op::Assume(is_within));
        }
    }
    if external.never_returns {
        let never = b.int(Type::BOOL, 0);
        b.effect(Op::Assume(never));
    }
    if !contract.ensures.is_empty() && lowering.program.types[prototype.result] != SourceType::Void {
        let destination = (prototype.result_passing == Passing::Indirect).then(|| arguments[0]);
        lowering.result = Some(lowering.receive(&prototype, &values, destination));
    }
    contract.ensures.iter().for_each(|claim| lowering.assume(claim));
    lowering.builder.exit(Exit::Return(values));
    program.functions[external.function] = lowering.builder.finish();
}

/// The function may change each global that its `ensures` names. If not, assuming that would rule out true executions.
fn forget_promised(lowering: &mut Lowering, contract: &CheckedContract, parts: &mut Parts) {
    let mut named = BTreeSet::new();
    for claim in &contract.ensures {
        claim.term.visit(&mut |part| {
            if let Kind::Global(global) = part.kind {
                named.insert(global);
            }
        });
    }
    for global in named {
        let (program, address) = (&*lowering.program, lowering.builder.value(Op::GlobalAddress(global), Type::Ptr));
        let data = &program.globals[global];
        let number = data.variable.as_ref().and_then(|variable| whole_number(&program.types[variable.ty]));
        match number.filter(|number| program.target.size_of(number.storage) == data.size) {
            _ if data.constant => {}
            Some(number) => {
                let value = lowering.any(number.scalar.ty());
                let value = lowering.builder.resize(value, number.storage, false);
                lowering.builder.store(address, value);
            }
            None => drop(parts.call(lowering.program, &mut lowering.builder, Primitive::Havoc, vec![address], &[])),
        }
    }
}

fn has_only_numbers(types: &ir::SourceTypes, ty: TypeId) -> bool {
    match &types[ty] {
        SourceType::Array { element, .. } => has_only_numbers(types, *element),
        SourceType::Struct { fields, .. } | SourceType::Union { fields, .. } => {
            fields.iter().all(|field| has_only_numbers(types, field.ty))
        }
        other => other.scalar().is_some_and(|ty| ty != Type::Ptr),
    }
}

fn define_read(program: &mut Program, read: &OutsideRead) {
    let function = &program.functions[read.function];
    let (mut b, ty) = (new_body(function), function.signature.results[0]);
    (b.at, b.function.at) = (function.at, function.at);
    if let ReadPlace::Global(_) | ReadPlace::Pointer(_) = read.place {
        let (address, memory, done) = (b.parameters(Block::ENTRY)[0], b.add_block(&[]), b.add_block(&[]));
        if let ReadPlace::Pointer(_) = read.place {
            let is_device = b.is_device_address(address, program.target);
            b.branch(is_device, done, memory);
        } else {
            b.jump(memory, &[]);
        }
        // The load checks the address.
        b.block = memory;
        b.load(ty, address);
        b.jump(done, &[]);
        b.block = done;
    }
    let value = b.value(contract::any_value(program, ty), ty);
    b.exit(Exit::Return(vec![value]));
    program.functions[read.function] = b.finish();
}
