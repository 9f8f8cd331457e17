//! Bodies for the functions that no file defines.

use contract::{CheckedContract, Kind, Lowering, Scope, Storage, Term};
use ir::{
    BinaryOp, Block, Builder, Diagnostic, Exit, External, Func, Op, Order, Passing, Program, Prototype, SlotData,
    SourceType, Type, TypeId, Value,
};

use super::form::Form;
use super::survey::Survey;
use super::{World, new_body};
use crate::Refusal;
use crate::bounds::Bounds;
use crate::path::{Path, Root, Step};

/// The most numbers in a result, and in what is written through a pointer.
const MAX_RESULT_NUMBERS: usize = 256;
const MAX_WRITTEN_NUMBERS: usize = 32;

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
        body.receive_arguments();
        // What cannot be decided would reject every run.
        let is_decided = |claim: &&contract::Claim| claim.term.undecided().is_none();
        contract.requires.iter().filter(is_decided).for_each(|claim| body.lowering.assume(claim));
        contract.ensures.iter().for_each(|claim| body.lowering.prepare(&claim.term));
        body.lowering.builder.at = ir::Loc::UNKNOWN;
        (0..prototype.parameters.len()).for_each(|index| body.write_through(self, &name, index));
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

struct Body<'a> {
    lowering: Lowering<'a>,
    prototype: &'a Prototype,
    external: &'a External,
    bounds: Bounds,
}

impl Body<'_> {
    fn receive_arguments(&mut self) {
        let values = self.lowering.builder.parameters(Block::ENTRY).to_vec();
        let mut values = values.into_iter().skip(usize::from(self.prototype.result_passing == Passing::Indirect));
        for parameter in &self.prototype.parameters {
            let scalar = self.lowering.program.types[parameter.ty].scalar();
            let storage = match (&parameter.passing, scalar) {
                (Passing::Indirect, _) => values.next().map(Storage::Memory),
                (Passing::Direct(pieces), Some(ty)) if pieces.len() == 1 => {
                    values.next().map(|value| Storage::Value(self.lowering.builder.resize(value, ty, false)))
                }
                (Passing::Direct(pieces), _) => {
                    let (object, b) = (self.temporary(parameter.ty, pieces), &mut self.lowering.builder);
                    for (&(offset, _), value) in pieces.iter().zip(&mut values) {
                        let address = b.offset(object, offset as i64);
                        b.store(address, value);
                    }
                    Some(Storage::Memory(object))
                }
            };
            self.lowering.variables.push(storage);
        }
    }

    /// Makes an input of what a parameter points to. Text and buffers stay as they are, which the function is free to
    /// leave them, since nothing says how much of them it writes.
    fn write_through(&mut self, world: &mut World, function: &str, index: usize) {
        let (parameters, program) = (&self.prototype.parameters, &*self.lowering.program);
        let SourceType::Pointer { pointee, to_const: false } = program.types[parameters[index].ty] else { return };
        let Some(Storage::Value(address)) = self.lowering.variables[index] else { return };
        let is_text = matches!(program.types[pointee], SourceType::Int { is_char: true, .. });
        let Some(form) = Form::of(program, pointee, MAX_WRITTEN_NUMBERS).filter(|_| !is_text) else { return };
        let may_be_buffer =
            parameters.get(index + 1).is_some_and(|next| matches!(program.types[next.ty], SourceType::Int { .. }));
        let form = self.bounded(form, &Path::new(Root::Parameter(index)).then(Step::Index(0)));
        let list = world.list(self.lowering.program, &format!("{function}({})", parameters[index].name), &form);

        let size = self.lowering.size_of(pointee);
        let is_writable = is_writable(&mut self.lowering.builder, self.lowering.program, address, size, may_be_buffer);
        let b = &mut self.lowering.builder;
        let (write, done) = (b.add_block(&[]), b.add_block(&[]));
        b.branch(is_writable, write, done);
        b.block = write;
        let cell = list.take(b);
        form.store(b, address, cell);
        b.jump(done, &[]);
        b.block = done;
    }

    /// The values to return. With no form, nobody looks at them.
    fn make_result(&mut self, world: &mut World, function: &str, form: Option<Form>) -> Vec<Value> {
        let types = self.lowering.builder.function.signature.results.clone();
        let Some(form) = form else { return types.iter().map(|&ty| self.lowering.builder.int(ty, 0)).collect() };
        let form = self.bounded(form, &Path::new(Root::Parameter(self.prototype.parameters.len())));
        let cell = world.list(self.lowering.program, &format!("{function}()"), &form).take(&mut self.lowering.builder);
        let (object, pieces) = match &self.prototype.result_passing {
            Passing::Indirect => (self.lowering.builder.parameters(Block::ENTRY)[0], &[][..]),
            Passing::Direct(pieces) => (self.temporary(self.prototype.result, pieces), &pieces[..]),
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

    fn bounded(&mut self, mut form: Form, path: &Path) -> Form {
        form.bound(path, &mut self.bounds);
        if let Some((low, high)) = self.external.range {
            form.limit_integers(low, high);
        }
        form
    }

    /// Room for an object, and for pieces that reach past its end.
    fn temporary(&mut self, ty: TypeId, pieces: &[(u64, Type)]) -> Value {
        let ends = pieces.iter().map(|&(offset, ty)| offset + self.lowering.program.target.size_of(ty));
        let size = ends.fold(self.lowering.size_of(ty), u64::max);
        self.lowering.builder.slot(SlotData { size, variable: None })
    }
}

/// Whether `size` bytes lie in an object that is no constant. With `exactly`, they must be all of it.
fn is_writable(b: &mut Builder, program: &Program, address: Value, size: u64, exactly: bool) -> Value {
    let extent = b.push(Op::Extent(address), &[Type::I64; 2]);
    let (offset, whole, bytes) = (extent[0], extent[1], b.int(Type::I64, size.into()));
    let room = b.binary(BinaryOp::Sub, whole, offset);
    let mut conditions =
        vec![b.compare(Order::Unsigned.le(), offset, whole), b.compare(Order::Unsigned.le(), bytes, room)];
    if exactly {
        conditions.push(b.compare(Order::Unsigned.eq(), bytes, whole));
    }
    let start = b.value(Op::Offset { base: address, index: offset, scale: -1 }, Type::Ptr);
    for (global, _) in program.globals.iter().filter(|(_, data)| data.constant && data.size >= size) {
        let constant = b.value(Op::GlobalAddress(global), Type::Ptr);
        conditions.push(b.compare(Order::Unsigned.ne(), start, constant));
    }
    let always = b.int(Type::BOOL, 1);
    conditions.into_iter().fold(always, |all, condition| b.binary(BinaryOp::And, all, condition))
}
