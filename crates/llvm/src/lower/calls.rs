//! Calls: to definitions, through pointers, and to what no module defines.

use ir::{Func, Op, Signature, Type, Value};

use super::{Lowered, Lowerer};
use crate::lexer::symbol;
use crate::module::ItemKind;
use crate::syntax::{Call, Instruction, Operand, Ty};

/// A call's results, or why they cannot be used.
pub(super) type Results = Result<Vec<Value>, String>;

impl<'a> Lowerer<'a, '_> {
    pub(super) fn call(&mut self, call: &Call, instruction: &Instruction<'a>) -> Lowered<()> {
        let types = self.module.leaf_types(&call.result)?;
        self.check_counted_zeros(call, instruction)?;
        let results = match call.callee.uncast() {
            Operand::Assembly(template, _) if template.trim().is_empty() && types.is_empty() => Ok(Vec::new()),
            Operand::Assembly(template, constraints) if self.module.is_rust => {
                Ok(self.assembly(template, constraints, &call.arguments, &types)?)
            }
            Operand::Assembly(template, _) if super::volatile::is_harmless(template, call) => Ok(self.touch_outside()),
            Operand::Assembly(template, _)
                if let Some(name) = super::volatile::register_read(template, call, &types) =>
            {
                let callee = self.linker.outside_function(&name, Some(types[0]));
                Ok(self.builder.push(Op::Call { callee, arguments: Vec::new() }, &types))
            }
            Operand::Global(name) => match name.strip_prefix("llvm.") {
                Some(intrinsic) => Ok(self.intrinsic(intrinsic, &call.arguments, &types)?),
                None if self.module.is_rust => self.rust_call(&symbol(name), call, instruction.location, &types)?,
                None => self.direct_call(&symbol(name), call, &types)?,
            },
            pointer => {
                let callee = self.operand(&Ty::Ptr, pointer)?[0];
                let arguments = self.all_values(&call.arguments)?;
                Ok(self.builder.push(Op::CallIndirect { callee, arguments }, &types))
            }
        };
        self.locals.extend(instruction.result.map(|name| (name, results)));
        Ok(())
    }

    /// Does what a function of the C library does. `None` if it is no such function.
    pub(super) fn library_call(
        &mut self,
        name: &str,
        arguments: &[Value],
        types: &[Type],
    ) -> Lowered<Option<Vec<Value>>> {
        let results = match self.libc(name, arguments)? {
            Some(results) => results,
            None => match self.libm(name, arguments, types.first().copied()) {
                Some(results) => {
                    self.set_errno(name, arguments, &results);
                    results
                }
                None => return Ok(None),
            },
        };
        // Integer results come in whatever width is handy, as those of `int` and `long` vary.
        let fitted = results.into_iter().zip(types).map(|(value, &ty)| {
            if ty.is_int() && self.builder.type_of(value).is_int() {
                self.builder.resize(value, ty, true)
            } else {
                value
            }
        });
        let fitted: Vec<Value> = fitted.collect();
        if self.types_of(&fitted) != types {
            return Err(format!("declares `{name}` with another result than the C library's").into());
        }
        Ok(Some(fitted))
    }

    /// A letter for each argument: `i` for an integer, `p` for a pointer, `f` for a float of the first float's type.
    pub(super) fn shape(&self, arguments: &[Value]) -> String {
        let types = self.types_of(arguments);
        let float = types.iter().find(|ty| ty.is_float());
        let letter = |ty: &Type| match ty {
            Type::Int(_) => 'i',
            Type::Ptr => 'p',
            _ if Some(ty) == float => 'f',
            _ => '?',
        };
        types.iter().map(letter).collect()
    }

    pub(super) fn direct_call(&mut self, symbol: &str, call: &Call, types: &[Type]) -> Lowered<Results> {
        let defined = self.linker.resolve(self.unit, symbol)?;
        if defined.is_none() && super::libc::only_prints(symbol) && types.iter().all(|ty| ty.is_int()) {
            let format = symbol
                .contains("printf")
                .then(|| call.arguments.get(usize::from(symbol.contains("fprintf"))))
                .flatten();
            let format =
                format.and_then(|format| self.values(format).ok()).and_then(|values| self.string(*values.first()?));
            if format.is_some_and(|format| super::libc::stores_a_count(&format)) {
                return Err("writes through printf's `%n`".into());
            }
            self.presume();
            // The other arguments are not even lowered: one may be a `long double`, or a stream that nothing defines.
            return Ok(Ok(types.iter().map(|&ty| self.builder.int(ty, 0)).collect()));
        }
        if defined.is_none() && super::volatile::is_harmless_builtin(symbol) && types.iter().all(|ty| ty.is_int()) {
            self.touch_outside();
            return Ok(Ok(types.iter().map(|&ty| self.builder.int(ty, 0)).collect()));
        }
        let arguments = self.all_values(&call.arguments)?;
        match defined {
            Some(defined) if defined.item().kind == ItemKind::Function => {
                let callee = self.linker.import_function(defined)?;
                self.call_definition(symbol, callee, &arguments, types)
            }
            Some(_) => Err(format!("calls `{symbol}`, which is defined as a variable").into()),
            None => Ok(Ok(match self.library_call(symbol, &arguments, types)? {
                Some(results) => results,
                None => {
                    let signature = Signature { parameters: self.types_of(&arguments), results: types.to_vec() };
                    let callee = self.linker.external(self.unit, symbol, signature);
                    self.builder.push(Op::Call { callee, arguments }, types)
                }
            })),
        }
    }

    /// Without a prototype, a call may differ from the definition. As on real machines, spare values and spare high
    /// bits do no harm.
    pub(super) fn call_definition(
        &mut self,
        symbol: &str,
        callee: Func,
        arguments: &[Value],
        types: &[Type],
    ) -> Lowered<Results> {
        let signature = self.linker.program.functions[callee].signature.clone();
        let arguments = self.narrow(arguments, &signature.parameters);
        let arguments =
            arguments.ok_or_else(|| format!("calls `{symbol}` with arguments that do not match its definition"))?;
        let results = self.builder.push(Op::Call { callee, arguments }, &signature.results);
        let results = self.narrow(&results, types);
        Ok(results.ok_or_else(|| format!("expects another result from `{symbol}` than its definition has")))
    }

    fn narrow(&mut self, values: &[Value], types: &[Type]) -> Option<Vec<Value>> {
        let narrowed =
            values.get(..types.len())?.iter().zip(types).map(|(&value, &ty)| match (self.builder.type_of(value), ty) {
                (Type::Int(from), Type::Int(to)) if from > to => Some(self.builder.resize(value, ty, false)),
                (from, to) => (from == to).then_some(value),
            });
        narrowed.collect()
    }
}
