//! Calls to the program's own functions.

use ir::{Func, Op, Program, SourceType, TypeId};

use super::memory::{is_composite, is_known_on_entry, value_type};
use super::types::unsigned_bits;
use super::{Checked, Checker, Moment};
use crate::parse::Expr;
use crate::source::{Problem, Span};
use crate::{Binding, Kind, Term, Ty};

impl Checker<'_> {
    /// A function that the program defines comes before the built-in of its name.
    pub(super) fn call(&mut self, name: &str, arguments: &[Expr], span: Span) -> Checked {
        let binding = if name.starts_with('\\') { None } else { self.scope.lookup(name) };
        if let Some(Binding::Function(function)) = binding {
            let callee = &self.scope.program().functions[function];
            if callee.is_defined() && callee.prototype.is_some() {
                return self.call_function(function, name, arguments, span);
            }
        }
        if let Some(term) = self.builtin_call(name, arguments, span)? {
            return Ok(term);
        }
        if let Some(term) = self.associated_call(name, arguments, span)? {
            return Ok(term);
        }
        if matches!(binding, Some(Binding::Function(_))) {
            return Err(span.undecided(format!("calls `{name}`, which the program does not define")));
        }
        if let Some(problem) = self.passed_over(name, span) {
            return Err(problem);
        }
        let mut known: Vec<String> = super::builtin::function_names().map(|name| format!("\\{name}")).collect();
        known.extend(self.scope.program().functions.values().map(|function| function.name.clone()));
        let otherwise = "a contract can call the program's functions and libm's, but no ACSL predicate".into();
        let problem = span.error(format!("the contract calls `{name}`, which is not a function here"));
        Err(problem.suggest(name, known.iter().map(String::as_str), otherwise))
    }

    pub(super) fn call_function(&mut self, function: Func, name: &str, arguments: &[Expr], span: Span) -> Checked {
        let Some(prototype) = self.scope.program().functions[function].prototype.clone() else {
            return Err(span.undecided(format!("calls `{name}`, whose parameters are unknown")));
        };
        expect_arguments(name, prototype.parameters.len(), arguments, span)?;
        let mut operands = Vec::new();
        for (argument, parameter) in arguments.iter().zip(&prototype.parameters) {
            operands.push(self.argument(argument, parameter.ty)?);
        }
        let result = self.source_type(prototype.result);
        let ty = match result {
            SourceType::Void => return Err(span.error(format!("`{name}` returns no value"))),
            _ if is_composite(&result) || matches!(result, SourceType::Array { .. }) => Ty::Place(prototype.result),
            _ => value_type(&result, &Term::int(0))
                .ok_or_else(|| span.undecided(format!("calls `{name}`, whose result seamline has no values of")))?,
        };
        let term = match self.moment {
            Moment::Old => self.old_call(function, operands, ty, span)?,
            _ => Term::new(Kind::Call(function), operands, ty),
        };
        if let SourceType::Reference { pointee, .. } = result {
            return Ok(term.pointee(pointee));
        }
        Ok(Term { unsigned_bits: unsigned_bits(&result), ..term })
    }

    /// A call inside `\old`. It is made late, on copies, where that gives the same: the conditions around it are then
    /// known to hold.
    fn old_call(&mut self, function: Func, operands: Vec<Term>, ty: Ty, span: Span) -> Checked {
        let program = self.scope.program();
        let is_flat = |operand: &Term| match operand.ty {
            _ if let (Kind::Slice, [start, _]) = (&operand.kind, &operand.operands[..]) => {
                matches!(start.ty, Ty::Pointer(item) if !has_pointers(program, item, 0))
            }
            Ty::Pointer(ty) | Ty::Place(ty) => !has_pointers(program, ty, 0),
            _ => true,
        };
        if !matches!(ty, Ty::Pointer(_)) && operands.iter().all(is_flat) && !uses_state(program, function) {
            let copy = |operand: Term| match operand.ty {
                Ty::Pointer(_) => self.as_of_now(operand, span),
                _ => Ok(operand),
            };
            return Ok(Term::new(Kind::Call(function), operands.into_iter().map(copy).collect::<Result<_, _>>()?, ty));
        }
        if !operands.iter().all(is_known_on_entry) {
            return Err(span.undecided("makes a call inside `\\old` whose arguments are not known on entry"));
        }
        Ok(Term::new(Kind::OnEntry, vec![Term::new(Kind::Call(function), operands, ty)], ty))
    }
}

pub fn expect_arguments(name: &str, wanted: usize, arguments: &[Expr], span: Span) -> Result<(), Problem> {
    let (given, plural) = (arguments.len(), if wanted == 1 { "" } else { "s" });
    if given == wanted {
        return Ok(());
    }
    Err(span.error(format!("`{name}` takes {wanted} argument{plural}, and is given {given}")))
}

fn has_pointers(program: &Program, ty: TypeId, depth: usize) -> bool {
    match &program.types[ty] {
        _ if depth > 32 => true,
        SourceType::Pointer { .. } | SourceType::Void | SourceType::Opaque { .. } => true,
        SourceType::Reference { .. } | SourceType::Sequence(_) => true,
        SourceType::Choice(choice) => {
            choice.variants.iter().flat_map(|it| &it.fields).any(|field| has_pointers(program, field.ty, depth + 1))
        }
        SourceType::Array { element, .. } => has_pointers(program, *element, depth + 1),
        SourceType::Struct { fields, .. } | SourceType::Union { fields, .. } => {
            fields.iter().any(|field| has_pointers(program, field.ty, depth + 1))
        }
        _ => false,
    }
}

/// Whether a function may reach a global that can change.
fn uses_state(program: &Program, function: Func) -> bool {
    let (mut seen, mut next) = (vec![function], 0);
    while let Some(&function) = seen.get(next) {
        for inst in program.functions[function].insts() {
            match inst.op {
                Op::GlobalAddress(global) => {
                    let data = &program.globals[global];
                    if !data.constant || !data.pointers.is_empty() {
                        return true;
                    }
                }
                Op::CallIndirect { .. } => return true,
                Op::Call { callee, .. } if !seen.contains(&callee) => seen.push(callee),
                _ => {}
            }
        }
        next += 1;
    }
    false
}
