//! Bodies for the functions that no file defines.

use contract::{CheckedContract, Kind, Lowering, Scope, Storage, Term};
use ir::{Block, Diagnostic, Exit, External, Func, Op, Passing, Program, Prototype, SourceType, Type, TypeId, Value};

use super::form::Form;
use super::survey::Survey;
use super::{World, new_body};
use crate::Refusal;
use crate::bounds::Bounds;
use crate::path::{Path, Root};

/// The most numbers in a result.
const MAX_RESULT_NUMBERS: usize = 256;

/// The undefined functions that the entry reaches, or that their contracts do.
pub fn with_contracts(scope: &mut dyn Scope, entry: Func) -> Result<Vec<(External, CheckedContract)>, Refusal> {
    let linked = scope.program().functions.len();
    let reached = Survey::new(scope.program(), entry, &[]).functions;
    let mut externals = Vec::new();
    for index in 0.. {
        let Some(external) = scope.program().outside.functions.get(index).cloned() else { break };
        if !reached[external.function] && (external.function.as_u32() as usize) < linked {
            continue;
        }
        let contract = scope.contract_of(external.function).map_err(Refusal::Invalid)?;
        let Some(prototype) = scope.program().functions[external.function].prototype.clone() else { continue };
        let names: Vec<(String, TypeId)> = prototype.parameters.iter().map(|p| (p.name.clone(), p.ty)).collect();
        externals.push((external, contract.check(scope, &names, prototype.result).map_err(Refusal::Invalid)?));
    }
    Ok(externals)
}

impl World<'_> {
    pub(super) fn define_function(
        &mut self,
        program: &mut Program,
        survey: &Survey,
        external: &External,
        contract: &CheckedContract,
    ) -> Result<(), Refusal> {
        let function = &program.functions[external.function];
        let Some(prototype) = function.prototype.clone() else { return Ok(()) };
        let (name, mut builder) = (function.name.clone(), new_body(function));
        let is_wanted = survey.result_matters[external.function] || prototype.result_passing == Passing::Indirect;
        let is_wanted = is_wanted && program.types[prototype.result] != SourceType::Void;
        let result = Form::of(program, prototype.result, MAX_RESULT_NUMBERS).filter(|_| !external.is_variadic);
        if is_wanted && result.is_none() {
            let reason = format!("calls `{name}`, which no given file defines and whose result cannot be made up");
            builder.exit(Exit::Unsupported(reason));
            program.functions[external.function] = builder.finish();
            return Ok(());
        }
        if external.never_returns {
            let never = builder.int(Type::BOOL, 0);
            builder.effect(Op::Assume(never));
        }
        self.count_contact(&mut builder);
        let bounds = bounds_of(contract, &prototype, program, &name)?;
        let mut body = Body { lowering: Lowering::new(builder, program), prototype: &prototype, external, bounds };
        receive_arguments(&mut body.lowering, &prototype);
        // What cannot be decided would reject every run.
        let is_decided = |claim: &&contract::Claim| claim.term.undecided().is_none();
        contract.requires.iter().filter(is_decided).for_each(|claim| body.lowering.assume(claim));
        contract.ensures.iter().for_each(|claim| body.lowering.prepare(&claim.term));
        body.lowering.builder.at = ir::Loc::UNKNOWN;
        for index in 0..prototype.parameters.len() {
            let is_promised = contract.ensures.iter().any(|claim| claim.term.any(&|t| t.kind == Kind::Variable(index)));
            body.write_through(self, &name, index, is_promised);
        }
        let result = result.filter(|_| is_wanted || !contract.ensures.is_empty());
        let values = body.make_result(self, &name, result);
        contract.ensures.iter().filter(is_decided).for_each(|claim| body.lowering.assume(claim));
        body.lowering.builder.exit(Exit::Return(values));
        program.functions[external.function] = body.lowering.builder.finish();
        Ok(())
    }
}

/// What `ensures` leaves of each number. The result is the variable after the parameters.
fn bounds_of(
    contract: &CheckedContract,
    prototype: &Prototype,
    program: &Program,
    name: &str,
) -> Result<Bounds, Refusal> {
    fn rename_result(term: &mut Term, index: usize) {
        if term.kind == Kind::Result {
            term.kind = Kind::Variable(index);
        }
        term.operands.iter_mut().for_each(|operand| rename_result(operand, index));
    }
    // Bounds do not tell memory before the call from memory after it.
    let claims: Vec<_> = contract.ensures.iter().filter(|claim| !claim.term.any(&|t| t.kind == Kind::Before)).collect();
    let mut terms: Vec<Term> = claims.iter().map(|claim| claim.term.clone()).collect();
    terms.iter_mut().for_each(|term| rename_result(term, prototype.parameters.len()));
    Bounds::new(terms.iter(), &program.types).map_err(|index| {
        let help = format!("`{}` cannot hold, given the types and the other conditions", claims[index].text);
        let message = format!("no result of `{name}` satisfies `ensures`");
        Refusal::Invalid(Diagnostic::new(message).at(claims[index].position.clone()).help(help))
    })
}

pub(super) struct Body<'a> {
    pub lowering: Lowering<'a>,
    pub prototype: &'a Prototype,
    external: &'a External,
    bounds: Bounds,
}

impl Body<'_> {
    /// The values to return. With no form, nobody looks at them.
    fn make_result(&mut self, world: &mut World, function: &str, form: Option<Form>) -> Vec<Value> {
        let types = self.lowering.builder.function.signature.results.clone();
        let Some(form) = form else { return types.iter().map(|&ty| self.lowering.builder.int(ty, 0)).collect() };
        let form = self.bounded(form, &Path::new(Root::Parameter(self.prototype.parameters.len())));
        let cell = world.list(self.lowering.program, &format!("{function}()"), &form).take(&mut self.lowering.builder);
        let (object, pieces) = match &self.prototype.result_passing {
            Passing::Indirect => (self.lowering.builder.parameters(Block::ENTRY)[0], &[][..]),
            Passing::Direct(pieces) => (self.lowering.temporary(self.prototype.result, pieces), &pieces[..]),
        };
        self.lowering.result = Some(Storage::Memory(object));
        let b = &mut self.lowering.builder;
        form.store(b, object, cell);
        let piece = |&(offset, ty): &(u64, Type)| {
            let address = b.offset(object, offset as i64);
            let value = b.load(if ty == Type::BOOL { Type::I8 } else { ty }, address);
            b.resize(value, ty, false)
        };
        pieces.iter().map(piece).collect()
    }

    pub fn bounded(&mut self, mut form: Form, path: &Path) -> Form {
        form.bound(path, &mut self.bounds);
        if let Some((low, high)) = self.external.range {
            form.limit_integers(low, high);
        }
        form
    }
}

pub(super) fn receive_arguments(lowering: &mut Lowering, prototype: &Prototype) {
    let values = lowering.builder.parameters(Block::ENTRY).to_vec();
    let mut values = values.into_iter().skip(usize::from(prototype.result_passing == Passing::Indirect));
    for parameter in &prototype.parameters {
        let scalar = lowering.program.types[parameter.ty].scalar();
        let storage = match (&parameter.passing, scalar) {
            (Passing::Indirect, _) => values.next().map(Storage::Memory),
            (Passing::Direct(pieces), Some(ty)) if pieces.len() == 1 => {
                values.next().map(|value| Storage::Value(lowering.builder.resize(value, ty, false)))
            }
            (Passing::Direct(pieces), _) => {
                let (object, b) = (lowering.temporary(parameter.ty, pieces), &mut lowering.builder);
                for (&(offset, _), value) in pieces.iter().zip(&mut values) {
                    let address = b.offset(object, offset as i64);
                    b.store(address, value);
                }
                Some(Storage::Memory(object))
            }
        };
        lowering.variables.push(storage);
    }
}
