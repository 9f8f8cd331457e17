//! Makes a judge of a function's contract.

use contract::{CheckedContract, Claim, Kind, Scope, Term};
use ir::{Diagnostic, Func};
use subject::Judge;

use crate::path::Root;
use crate::plan::{Node, Object, Plan};
use crate::{Refusal, Request, Role, assemble};

/// The judge of a function whose own subject checks what the judge cannot.
pub fn judge(scope: &mut dyn Scope, request: Request) -> Result<Judge, Refusal> {
    assemble(scope, request, Role::Judge)
}

/// The judge of a function whose body is only a stand-in for a program.
pub fn judge_black_box(scope: &mut dyn Scope, request: Request) -> Result<Judge, Refusal> {
    assemble(scope, request, Role::BlackBox)
}

/// Nothing tells whether a black box reads memory that it can write. It is taken not to unless the contract reads it
/// on entry, or there is no other input.
pub(crate) fn settle_outputs(plan: &mut Plan, contract: &CheckedContract) {
    let output = |effect: &Object| match (effect.root, &effect.node) {
        (Root::Parameter(index), Node::Pointer(items, _))
            if items.item.is_flat() && !is_read_on_entry(contract, index) =>
        {
            Some(effect.root)
        }
        _ => None,
    };
    plan.output_only = plan.effects.iter().filter_map(output).collect();
    let (outputs, inputs): (Vec<_>, Vec<_>) = plan.inputs.iter().partition(|it| plan.output_only.contains(&it.root));
    let is_length = |name: &str| {
        plan.lengths.iter().any(|length| {
            length.term.any(&|part| matches!(part.kind, Kind::Variable(index) if plan.inputs[index].name == name))
        })
    };
    if inputs.iter().all(|input| is_length(&input.name)) {
        return plan.output_only.clear();
    }
    plan.notes.extend(outputs.iter().map(|output| {
        Diagnostic::new(format!("`{}` is taken to be an output alone, and is sent as zeros", output.name))
            .help("if the program reads it, bound its values with `requires`")
    }));
}

fn is_read_on_entry(contract: &CheckedContract, parameter: usize) -> bool {
    let names_it = |term: &Term| term.any(&|part| part.kind == Kind::Variable(parameter));
    let reads = |part: &Term| {
        matches!(part.kind, Kind::Element | Kind::Call(_) | Kind::StringLength | Kind::IsString) && names_it(part)
    };
    let reads_old = |part: &Term| matches!(part.kind, Kind::Before | Kind::OnEntry) && names_it(part);
    contract.requires.iter().any(|claim| claim.term.any(&reads))
        || crate::entry::terms_on_return(contract).any(|term| term.any(&reads_old))
}

/// A judge must not call the function, whose executions are what counts.
pub(crate) fn drop_own_calls(contract: &mut CheckedContract, function: Func, role: Role) -> Result<(), Refusal> {
    let calls = |term: &Term| term.any(&|part| part.kind == Kind::Call(function));
    let approximating = contract.approximations.extract_if(.., |it| {
        let tolerances = it.tolerance.absolute.iter().chain(&it.tolerance.relative);
        [&it.guard, &it.reference.term].into_iter().chain(tolerances).any(calls)
    });
    let mut dropped: Vec<Claim> = approximating.map(|it| it.reference).collect();
    dropped.extend(contract.ensures.extract_if(.., |claim| calls(&claim.term)));
    let remark = |claim: &Claim, rest: &str| {
        Diagnostic::new(format!("`{}` calls the function itself, {rest}", claim.text)).at(claim.position.clone())
    };
    let others = contract.requires.iter().chain(&contract.discontinuous_when).filter(|claim| calls(&claim.term));
    if let Some(claim) = dropped.iter().chain(others).next().filter(|_| role == Role::BlackBox) {
        let help = "let the program make both calls, and give both results as outputs";
        return Err(Refusal::Invalid(remark(claim, "which a contract cannot do with a black box").help(help)));
    }
    contract.notes.extend(dropped.iter().map(|claim| remark(claim, "so it is checked but does not guide the search")));
    Ok(())
}
