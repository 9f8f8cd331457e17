//! Internal to seamline: the entry point that feeds a function and checks its contract.
//!
//! `plan` decides what each input is made of, `bounds` what its numbers can be, and `entry` writes the code.
//! `universal` makes the program for proofs of the same parts.

mod bounds;
mod calls;
mod entry;
mod judge;
mod layout;
mod outside;
mod path;
mod plan;
mod specification;
mod universal;
mod usage;

use contract::{Binding, CheckedContract, Contract, Scope};
use ir::{Diagnostic, Func, TypeId};
use subject::{Judge, Subject};

use bounds::Bounds;
pub use judge::{judge, judge_black_box};
pub use universal::{Watching, universal};

pub struct Request<'a> {
    pub name: &'a str,
    pub function: Func,
    pub contract: &'a Contract,
    /// The input that is to be run, if one is known. Arrays then have room for it.
    pub given: Option<&'a serde_json::Value>,
    /// The inputs of the calls before `given`.
    pub earlier: &'a [serde_json::Value],
    /// How many calls may come before the last.
    pub earlier_calls: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// Seamline cannot call this function. The reason reads on from "it": "takes a function pointer, `f`".
    Skipped(String),
    /// The contract is malformed, or admits no input.
    Invalid(Diagnostic),
}

/// Makes a subject of a function, and takes the program out of the scope for it.
pub fn build(scope: &mut dyn Scope, request: Request) -> Result<Subject, Refusal> {
    Ok(assemble(scope, request, Role::Subject)?.subject)
}

/// As [`build`], and says whether the contract has an `ensures` or an `approximates`.
pub fn build_with_oracle(scope: &mut dyn Scope, request: Request) -> Result<(Subject, bool), Refusal> {
    let described = Described::new(scope, &request)?;
    let has_postcondition = !described.contract.ensures.is_empty() || !described.contract.approximations.is_empty();
    Ok((assemble_described(scope, request, Role::Subject, described)?.subject, has_postcondition))
}

/// What an entry is written for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Subject,
    Judge,
    BlackBox,
}

fn assemble(scope: &mut dyn Scope, request: Request, role: Role) -> Result<Judge, Refusal> {
    let described = Described::new(scope, &request)?;
    assemble_described(scope, request, role, described)
}

fn assemble_described(
    scope: &mut dyn Scope,
    request: Request,
    role: Role,
    described: Described,
) -> Result<Judge, Refusal> {
    let at = scope.program().functions[request.function].at;
    let Described { prototype, mut contract, declared_extents } = described;
    if let Some((claim, reason)) = contract.requires.iter().find_map(|claim| Some((claim, claim.term.undecided()?))) {
        return Err(Refusal::Skipped(format!("requires `{}`, which {reason}", claim.text)));
    }
    let program = scope.program();
    let mut bounds = bounds_of(&contract, program, request.name)?;
    let mut plan = plan::plan(program, &request, &prototype, &contract, &declared_extents, &mut bounds, false)?;
    if role != Role::Subject {
        judge::drop_own_calls(&mut contract, request.function, role)?;
    }
    if role == Role::BlackBox {
        judge::settle_outputs(&mut plan, &contract);
    }
    let mut layout = layout::lay_out(&plan, &mut bounds);
    let sequence = calls::Sequence::lay_out(&request, &plan, &mut layout)?;
    let entry = entry::write(program, (&request, role), &prototype, &contract, &plan, &layout, sequence.as_ref())?;
    let calls = sequence.map(|sequence| sequence.rearrange(&plan, &mut layout));
    let (input_count, output_count) = (layout.cells.len(), layout.word_count);
    if role != Role::Subject {
        layout.cells.resize(input_count + 1 + output_count, layout::count_cell(contract::IntRange::point(0)));
    }
    let specification =
        specification::specified(&contract, &layout.inputs, layout.result.as_ref()).filter(|_| calls.is_none());
    let mut notes = contract.notes;
    notes.append(&mut plan.notes);
    let initial_globals = initial_globals(scope, &plan);
    let mut subject = Subject {
        name: request.name.into(),
        at,
        program: std::mem::take(scope.program()),
        function: request.function,
        entry: entry.function,
        general_entry: entry.general,
        cells: layout.cells,
        inputs: layout.inputs,
        word_count: entry.word_count,
        result: layout.result,
        effects: layout.effects,
        output_only: layout.output_only,
        continuity: entry.continuity,
        monotonic: entry.monotonic,
        specification,
        outside: Vec::new(),
        calls,
        allowed: contract.allowed,
        guesses: plan.guesses,
        invented_nulls: plan.invented_nulls,
        initial_globals,
        notes,
    };
    outside::connect(scope, &mut subject, &request, &contract.requires)?;
    Ok(Judge { subject, input_count, output_count })
}

/// A function as its prototype and its contract describe it.
struct Described {
    prototype: ir::Prototype,
    contract: CheckedContract,
    declared_extents: Vec<Option<contract::Term>>,
}

impl Described {
    fn new(scope: &mut dyn Scope, request: &Request) -> Result<Described, Refusal> {
        let function = &scope.program().functions[request.function];
        let mut prototype = match &function.prototype {
            _ if !function.is_defined() => return Err(Refusal::Skipped("has no body".into())),
            Some(prototype) => prototype.clone(),
            None => return Err(Refusal::Skipped("has parameters that the debug information does not describe".into())),
        };
        for (k, parameter) in prototype.parameters.iter_mut().enumerate().filter(|(_, p)| p.name.is_empty()) {
            parameter.name = format!("arg{}", k + 1);
        }
        let names: Vec<(String, TypeId)> = prototype.parameters.iter().map(|p| (p.name.clone(), p.ty)).collect();
        let contract = request.contract.check(scope, &names, prototype.result).map_err(Refusal::Invalid)?;
        let declared_extent = |parameter: &ir::Parameter| match parameter.declared_extent.as_ref()? {
            ir::Extent::Fixed(count) => Some(contract::Term::int((*count).into())),
            ir::Extent::Expression(text) => contract::check_extent(text, scope, &names),
        };
        let declared_extents: Vec<_> = prototype.parameters.iter().map(declared_extent).collect();
        Ok(Described { prototype, contract, declared_extents })
    }
}

/// Those that a contract can name, and those of other files that nothing in reach sets. That leaves out a function's
/// own statics, which no other code prepares.
fn initial_globals(scope: &mut dyn Scope, plan: &plan::Plan) -> Vec<String> {
    let name = |&(global, is_written): &(ir::Global, bool)| {
        let data = &scope.program().globals[global];
        let (name, is_unset) =
            (data.variable.as_ref()?.name.clone(), data.bytes.is_empty() && data.pointers.is_empty());
        (is_unset && !is_written || scope.lookup(&name) == Some(Binding::Global(global))).then_some(name)
    };
    plan.initial_globals.iter().filter_map(name).collect()
}

fn bounds_of(contract: &CheckedContract, program: &ir::Program, name: &str) -> Result<Bounds, Refusal> {
    let decided: Vec<_> = contract.requires.iter().filter(|claim| claim.term.undecided().is_none()).collect();
    Bounds::new(decided.iter().map(|claim| &claim.term), &program.types).map_err(|index| {
        let claim = decided[index];
        let help = format!("`{}` cannot hold, given the parameters' types and the other conditions", claim.text);
        let message = format!("no input of `{name}` satisfies `requires`");
        Refusal::Invalid(Diagnostic::new(message).at(claim.position.clone()).help(help))
    })
}
