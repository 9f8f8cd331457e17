//! What only rustc's code needs: its panics, its allocator, and calls into the compiled part of its library.

mod assembly;
mod library;
mod panics;
mod source;

use ir::{Address, MemoryOp, Op, Order, Type, Value};

pub use library::stand_in;
pub use source::Sources;

use super::calls::Results;
use super::{Lowered, Lowerer};
use crate::MAX_DEPTH;
use crate::module::ItemKind;
use crate::rust_name::{demangled, is_standard};
use crate::syntax::{Call, Instruction, Operation};

/// More than the executor grants, yet not so much that it answers with null. So a huge request ends an execution as
/// out of memory, rather than as a fault.
const LARGEST_REQUEST: i128 = 1 << 40;
const LOCATION_BYTES: u64 = 32;

impl<'a> Lowerer<'a, '_> {
    /// A call by name, at a `DILocation`.
    pub(super) fn rust_call(&mut self, symbol: &str, call: &Call, at: Option<u32>, types: &[Type]) -> Lowered<Results> {
        let path = demangled(symbol).unwrap_or_else(|| symbol.into());
        if types.is_empty() && has_no_effect(&path) {
            if path.ends_with("print") {
                self.presume_unchanged(call);
            }
            return Ok(Ok(Vec::new()));
        }
        if let Some(operation) = path.trim_start_matches("__rustc::").strip_prefix("__rust_") {
            return self.allocator_call(operation, call, types).map(Ok);
        }
        if path.starts_with("core::sync::atomic::Atomic")
            && path.ends_with("::load")
            && let Some(value) = self.atomic_read(call, types)?
        {
            return Ok(Ok(vec![value]));
        }
        if path == "alloc::fmt::format" && self.error_message(call)? {
            return Ok(Ok(Vec::new()));
        }
        let Some(defined) = self.linker.resolve(self.unit, symbol)? else {
            return missing(symbol).map_or_else(|| self.direct_call(symbol, call, types), |reason| Err(reason.into()));
        };
        if defined.item().kind != ItemKind::Function {
            return self.direct_call(symbol, call, types);
        }
        let mut arguments = self.all_values(&call.arguments)?;
        if defined.item().symbol == library::GROW_ONE {
            let size = at.and_then(|at| self.element_size(at)).ok_or("grows a vector of an unknown type")?;
            arguments.push(self.builder.int(Type::I64, size.into()));
        }
        let callee = self.linker.import_expecting(defined, self.expectation(&path, call))?;
        self.call_definition(&path, callee, &arguments, types)
    }

    /// Gives the hidden parameter of `#[track_caller]` a place with no file and no line.
    pub(super) fn bind_caller(&mut self, name: &'a str) {
        let nowhere = self.linker.supplied("Location::caller()", LOCATION_BYTES);
        let address = self.address(Address::Global(nowhere, 0));
        self.locals.insert(name, Ok(vec![address]));
    }

    /// This serves whatever allocator the user has chosen, so that each block is checked on its own.
    fn allocator_call(&mut self, operation: &str, call: &Call, types: &[Type]) -> Lowered<Vec<Value>> {
        let arguments = self.all_values(&call.arguments)?;
        let (op, operands) = match (operation, self.shape(&arguments).as_str(), &arguments[..]) {
            ("alloc" | "alloc_zeroed", "ii", &[size, _]) => (MemoryOp::Allocate, vec![self.request(size)]),
            ("realloc", "piii", &[old, _, _, size]) => (MemoryOp::Reallocate, vec![old, self.request(size)]),
            ("dealloc", "pii", &[old, _, _]) => (MemoryOp::Free, vec![old]),
            _ => return Err(format!("calls `__rust_{operation}`, which is part of Rust's runtime").into()),
        };
        let results = self.builder.push(Op::Memory(op, operands), types);
        if let ("alloc_zeroed", &[pointer]) = (operation, &results[..]) {
            self.zero_for_proof(pointer, arguments[0]);
        }
        Ok(results)
    }

    /// Lets `format!` give its template, unfilled, if it words an error: numbers hardly ever depend on such a text.
    fn error_message(&mut self, call: &Call) -> Lowered<bool> {
        let position = self.linker.program.sources.position(self.builder.at);
        let (Some(position), Some(string)) = (position, call.arguments.first()) else { return Ok(false) };
        if self.module.layout.target.pointer_bytes != 8 || !self.linker.rust_sources.is_in_error(&position) {
            return Ok(false);
        }
        if self.linker.is_for_proof {
            self.presume();
        }
        let is_other =
            |it: &&Instruction| !matches!(&it.operation, Operation::Call(other) if std::ptr::eq(other, call));
        let before = Vec::from_iter(self.body[self.current].instructions.iter().take_while(is_other));
        let text = self.module.prepared(&before).filter(|text| !text.is_empty()).unwrap_or("{}".into());
        let constant = self.linker.supplied(&format!("{text:?}"), text.len() as u64);
        let (length, string) = (self.builder.int(Type::I64, text.len() as i128), self.scalar(string)?);
        self.linker.program.globals[constant].bytes = text.into_bytes();
        let constant = self.address(Address::Global(constant, 0));
        let block = self.builder.value(Op::Memory(MemoryOp::Allocate, vec![length]), Type::Ptr);
        self.bulk(MemoryOp::Copy, block, constant, length);
        // Its capacity, its pointer and its length.
        for (offset, value) in [(0, length), (8, block), (16, length)] {
            let field = self.builder.offset(string, offset);
            self.builder.store(field, value);
        }
        Ok(true)
    }

    /// The message that a call of `expect` is given, which its body has only as a parameter.
    fn expectation(&self, path: &str, call: &Call) -> Option<String> {
        let [.., text, length, _] = &call.arguments[..] else { return None };
        let is_expect = is_standard(path) && (path.ends_with("::expect") || path.ends_with("::expect_err"));
        is_expect.then(|| self.module.literal(text, length.integer()?)).flatten()
    }

    /// The size of the first generic argument of the function that a `DILocation` is in: the `T` of a collection.
    fn element_size(&self, at: u32) -> Option<u64> {
        let module = self.module;
        let scopes = std::iter::successors(module.node(at), |inner| module.node(inner.reference("scope")?));
        let function = scopes.take(MAX_DEPTH as usize).find(|scope| scope.kind == "DISubprogram")?;
        let element = module.node(module.children(&function, "templateParams").first()?.reference("type")?)?;
        element.number::<u64>("size").map(|bits| bits / 8)
    }

    fn request(&mut self, size: Value) -> Value {
        let (size, most) = (self.size(size), self.builder.int(Type::I64, LARGEST_REQUEST));
        self.synthetic(|this| this.choose(Order::Unsigned.lt(), size, most))
    }
}

/// Why a Rust function that no module defines cannot be called. It is no part of the outside world, as one of C is.
pub fn missing(symbol: &str) -> Option<String> {
    let path = demangled(symbol)?;
    Some(if path.contains("::fmt::") || path.ends_with("::_fmt") {
        "formats text".into()
    } else {
        format!("calls `{path}`, which Rust ships only as machine code")
    })
}

/// Whether a function is the method of `Debug`, `Display` or their kin.
pub fn only_formats(symbol: &str) -> bool {
    symbol.contains("3fmt")
        && demangled(symbol).is_some_and(|path| path.contains("core::fmt::") && path.ends_with(">::fmt"))
}

fn has_no_effect(path: &str) -> bool {
    matches!(path, "std::io::stdio::_print" | "std::io::stdio::_eprint")
        || path.contains("__rust_no_alloc_shim_is_unstable")
        // Debug builds have the library check its own unsafe code. Each access is checked here anyway.
        || (path.ends_with("::precondition_check") && is_standard(path))
        // The one thread never ends.
        || (path.starts_with("std::sys::thread_local::destructors::") && path.ends_with("::register"))
}
