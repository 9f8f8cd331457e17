//! The program whose executions include every call that the contract admits.

mod globals;
mod presumed;
mod sites;
mod watches;

use contract::{CheckedContract, Scope};
use ir::{Builder, Diagnostic, FaultKind, Func, Function, Op, Program, Signature, Type, Value};
use rustc_hash::FxHashMap;
use subject::{CheckSite, Claims, NamedInput, Primitive, Universal, Watch};

use crate::layout::Layout;
use crate::outside::Survey;
use crate::{Described, Refusal, Request, calls, entry, outside, plan};

/// What is to be shown of the executions.
pub struct Watching<'a> {
    /// The subject's lines, its variables and its result.
    pub lines: bool,
    /// What `Claims` lists.
    pub claims: bool,
    /// Gets the program and the subject before anything else. Each probe that it adds is watched.
    pub mark: &'a mut dyn FnMut(&mut Program, Func),
}

/// What the parts of the program add up to as they are written.
#[derive(Default)]
pub(crate) struct Parts {
    pub primitives: FxHashMap<Func, Primitive>,
    pub inputs: Vec<NamedInput>,
    pub watches: Vec<Watch>,
    pub claims: Claims,
    pub assumptions: Vec<String>,
    /// The arguments' objects, each of which is taken to be apart from the rest.
    pub objects: Vec<String>,
    /// The pointers that are taken not to be null, though they may have no items.
    pub may_be_empty: Vec<String>,
}

/// Takes the program out of the scope, whose assertions have been lowered for a proof.
pub fn universal(scope: &mut dyn Scope, request: Request, watching: Watching) -> Result<Universal, Refusal> {
    let Described { prototype, mut contract, declared_extents } = Described::new(scope, &request)?;
    let (program, mut parts) = (scope.program(), Parts::default());
    (watching.mark)(program, request.function);
    parts.watch_marks(program, request.function);
    if watching.lines {
        parts.watch_lines(program, request.function);
    }
    let mut plan = |is_unlimited| {
        let mut bounds = crate::bounds_of(&contract, program, request.name)?;
        plan::plan(program, &request, &prototype, &contract, &declared_extents, &mut bounds, is_unlimited)
    };
    // The plan of the subject that runs comes first, since it tells the inputs' cells.
    let plan = plan(false).or_else(|_| plan(true))?;
    let carried =
        Some(calls::carried(&plan)).filter(|it| request.earlier_calls > 0 && (plan.has_globals || !it.is_empty()));
    contract.prepare_for_proof(watching.claims);
    let subject = (&prototype, &contract, &plan, &Layout::default());
    let entry = entry::write_universal(program, &request, subject, carried.as_deref(), &watching, &mut parts)?;
    outside::connect_universal(scope, entry, &mut parts)?;

    let survey = Survey::new(scope.program(), entry, &[]);
    parts.forget_globals(scope, entry, &survey, &plan, carried.is_some());
    let mut program = std::mem::take(scope.program());
    if let Some(doubt) = subject::doubt(&program) {
        return Err(Refusal::Skipped(doubt.into()));
    }
    parts.forget_presumptions(&mut program, &survey);
    contract.allowed.iter().filter_map(|&kind| allowance(kind)).for_each(|it| parts.assume(it.into()));
    let goals = parts.adopt_declarations(&mut program, &survey);
    let checks = sites::check_sites(&mut program, entry, &contract.allowed);
    let Parts { primitives, inputs, watches, mut claims, assumptions, .. } = parts;
    for approximation in &mut claims.approximations {
        let is_own =
            |site: &&CheckSite| site.at == approximation.at && program.faults[site.fault].kind == FaultKind::Contract;
        approximation.fault = checks.iter().find(is_own).map(|site| site.fault);
    }
    let (notes, allowed) = (notes(&contract), contract.allowed);
    Ok(Universal { program, entry, primitives, inputs, checks, allowed, goals, watches, claims, assumptions, notes })
}

/// What a proof takes an allowed error to do, where machines differ.
fn allowance(kind: FaultKind) -> Option<&'static str> {
    match kind {
        FaultKind::Shift => Some("a shift's amount is taken modulo the width"),
        FaultKind::Conversion => Some("a float that does not fit an integer saturates, and NaN gives 0"),
        FaultKind::DivisionByZero => Some("an integer divided by zero gives 0"),
        FaultKind::Bounds | FaultKind::Memory => Some("no execution goes on after a bad access to memory"),
        _ => None,
    }
}

fn notes(contract: &CheckedContract) -> Vec<Diagnostic> {
    let dropped = contract.requires.iter().filter_map(|claim| {
        let message = format!("not all of `{}` is assumed: it {}", claim.text, claim.term.undecided()?);
        Some(Diagnostic::new(message).at(claim.position.clone()))
    });
    contract.notes.iter().cloned().chain(dropped).collect()
}

impl Parts {
    pub fn call(
        &mut self,
        program: &mut Program,
        b: &mut Builder,
        primitive: Primitive,
        arguments: Vec<Value>,
        results: &[Type],
    ) -> Vec<Value> {
        let parameters = arguments.iter().map(|&argument| b.type_of(argument)).collect();
        let callee = self.declare(program, primitive, Signature { parameters, results: results.to_vec() });
        b.push(Op::Call { callee, arguments }, results)
    }

    fn declare(&mut self, program: &mut Program, primitive: Primitive, signature: Signature) -> Func {
        let name = format!("{primitive:?}").to_lowercase();
        let name = name.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
        let function = program.functions.push(Function::new(format!("proof.{name}"), signature));
        self.primitives.insert(function, primitive);
        function
    }

    pub fn input(&mut self, program: &mut Program, b: &mut Builder, input: NamedInput) -> Value {
        let (primitive, ty) = (Primitive::Input(self.inputs.len()), input.scalar.ty());
        self.inputs.push(input);
        self.call(program, b, primitive, Vec::new(), &[ty])[0]
    }

    pub fn assume(&mut self, assumption: String) {
        if !self.assumptions.contains(&assumption) {
            self.assumptions.push(assumption);
        }
    }

    /// Gives a meaning to each function that still has no body, and lists the goals.
    fn adopt_declarations(&mut self, program: &mut Program, survey: &Survey) -> Vec<ir::Loc> {
        let mut goals = Vec::new();
        for (id, function) in program.functions.iter_mut().filter(|(_, function)| !function.is_defined()) {
            if function.name == contract::ANY {
                self.primitives.insert(id, Primitive::Any);
            } else if function.name == contract::GOAL {
                let index = goals.iter().position(|&at| at == function.at).unwrap_or(goals.len());
                goals.extend((index == goals.len()).then_some(function.at));
                self.primitives.insert(id, Primitive::Goal(index));
            } else if survey.functions[id] && !self.primitives.contains_key(&id) {
                let mut body = Builder::new(&function.name, function.signature.clone());
                body.exit(ir::Exit::Unsupported(format!("calls `{}`, which no given file defines", function.name)));
                *function = body.finish();
            }
        }
        goals
    }
}

/// "`a`, `b` and `c`"
pub(crate) fn listed(names: &[String]) -> String {
    let quoted: Vec<String> = names.iter().map(|name| format!("`{name}`")).collect();
    match quoted.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => quoted.concat(),
    }
}
