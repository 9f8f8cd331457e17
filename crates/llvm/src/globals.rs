//! Global variables, their initial contents, and the addresses of symbols.

use ir::{Address, BinaryOp, Global, GlobalData};
use rustc_hash::FxHashMap;

use crate::debug::Unit;
use crate::layout::too_large;
use crate::lexer::symbol;
use crate::linker::Defined;
use crate::module::ItemKind;
use crate::syntax::{Cast, Operand, Operation, Ty, Typed};
use crate::{Linker, Module, Result, unreadable};

/// How far into a global its nonzero contents may lie.
const MAX_INITIAL_BYTES: u64 = 1 << 28;
/// The longest chain of globals that point to the next.
const MAX_CHAIN: u32 = 256;
/// Room for the C library's own state, such as a `FILE`, which macros may read.
const LIBRARY_STATE_BYTES: u64 = 2048;

#[derive(Default)]
pub struct Globals {
    imported: FxHashMap<(usize, usize), Global>,
    /// Those that the C library would define.
    supplied: FxHashMap<String, Global>,
    chain: u32,
}

/// A scalar that is known at link time.
#[derive(Clone, Copy)]
enum Constant {
    Bits(u128),
    Address(Address),
}

impl Linker<'_> {
    /// What `@name` points to.
    pub(crate) fn address(&mut self, from: &Unit, name: &str) -> Result<Address> {
        let symbol = symbol(name);
        // What formats a value is handed to a panic or a print, and neither calls it.
        if let Some(defined) = self.resolve(from, &symbol)?.filter(|_| !crate::lower::only_formats(&symbol)) {
            return match defined.item().kind {
                ItemKind::Function => self.import_function(defined).map(Address::Function),
                _ => Ok(Address::Global(self.import_global(&defined)?, 0)),
            };
        }
        let module = &from.module;
        match module.item_named(&symbol).map(|index| &module.items[index]) {
            Some(item) if item.kind == ItemKind::Function => {
                Ok(Address::Function(self.external(from, &symbol, module.signature(&module.header(item)?))))
            }
            _ => match &*symbol {
                "stdout" | "stderr" | "__stdoutp" | "__stderrp" | "_impure_ptr" | "__iob" => {
                    Ok(Address::Global(self.stream(&symbol), 0))
                }
                "errno" => Ok(Address::Global(self.errno(), 0)),
                _ => Ok(Address::Global(self.undefined_global(from, &symbol)?, 0)),
            },
        }
    }

    pub(crate) fn errno(&mut self) -> Global {
        self.supplied("errno", 4)
    }

    pub(crate) fn import_global(&mut self, defined: &Defined) -> Result<Global> {
        if let Some(&global) = self.globals.imported.get(&defined.key()) {
            return Ok(global);
        }
        if self.globals.chain == MAX_CHAIN {
            return Err("uses a very long chain of globals that point to each other".into());
        }
        let (unit, item) = (&defined.unit, defined.item());
        let parsed = unit.module.global_variable(item)?;
        let size = unit.module.size_of(&parsed.initial.ty)?;
        let variable = unit.module.description(item).and_then(|node| self.debug(unit).variable(&node));
        let name = variable.as_ref().map_or(&item.symbol, |variable| &variable.name);
        let data = GlobalData { constant: parsed.constant, ..zeroed(name, size) };
        let global = self.program.globals.push(GlobalData { variable, ..data });
        self.globals.imported.insert(defined.key(), global);

        self.globals.chain += 1;
        let written = self.write(unit, global, 0, &parsed.initial);
        self.globals.chain -= 1;
        if written.is_err() {
            // Those imported since may point back to this one, whose contents are incomplete.
            self.globals.imported.retain(|_, other| *other < global);
        }
        written.map(|()| global)
    }

    /// Whether a global is private to its module, which only reads it.
    pub fn is_never_written(&self, global: Global) -> bool {
        let mut keys = self.globals.imported.iter().filter(|&(_, &other)| other == global);
        keys.next().is_some_and(|(&(module, index), _)| {
            self.library.module(module).is_ok_and(|module| module.only_reads(&module.items[index]))
        })
    }

    pub(crate) fn supplied(&mut self, name: &str, size: u64) -> Global {
        *self.globals.supplied.entry(name.into()).or_insert_with(|| self.program.globals.push(zeroed(name, size)))
    }

    /// A pointer to some state of the C library. avr-libc's `__iob` is three of them.
    fn stream(&mut self, name: &str) -> Global {
        let state = self.supplied(&format!("*{name}"), LIBRARY_STATE_BYTES);
        let (count, stride) = (if name == "__iob" { 3 } else { 1 }, u64::from(self.program.target.pointer_bytes));
        if name == "_impure_ptr" {
            // newlib's state holds the three streams after `errno`, and macros such as `putc` look into them.
            let stream = Address::Global(self.supplied("*_impure_ptr->_stdout", LIBRARY_STATE_BYTES), 0);
            self.program.globals[state].pointers = (1..=3).map(|index| (index * stride, stream)).collect();
        }
        let state = Address::Global(state, 0);
        let global = self.supplied(name, count * stride);
        self.program.globals[global].pointers = (0..count).map(|index| (index * stride, state)).collect();
        global
    }

    fn write(&mut self, unit: &Unit, global: Global, offset: u64, value: &Typed) -> Result<()> {
        let module = &unit.module;
        let member_offset = |index| offset.checked_add(module.member(&value.ty, index)?.0).ok_or_else(too_large);
        match (&value.operand, &value.ty) {
            (Operand::Zero, _) => Ok(()),
            (Operand::Bytes(bytes), _) => write_bytes(&mut self.program.globals[global], offset, bytes),
            (Operand::Aggregate(members), _) => (0..)
                .zip(members)
                .try_for_each(|(index, member)| self.write(unit, global, member_offset(index)?, member)),
            (Operand::Splat(element), &Ty::Vector(count @ ..=4096, _)) => {
                (0..count).try_for_each(|index| self.write(unit, global, member_offset(index)?, element))
            }
            _ => {
                let size = match value.ty {
                    Ty::OtherFloat(bits) => u64::from(bits / 8),
                    _ => self.program.target.size_of(value.ty.scalar()?),
                };
                match self.constant(unit, value)? {
                    Constant::Bits(bits) => {
                        write_bytes(&mut self.program.globals[global], offset, &bits.to_le_bytes()[..size as usize])
                    }
                    Constant::Address(address) if size == self.program.target.pointer_bytes.into() => {
                        self.program.globals[global].pointers.push((offset, address));
                        Ok(())
                    }
                    Constant::Address(_) => Err(address_arithmetic()),
                }
            }
        }
    }

    fn constant(&mut self, unit: &Unit, value: &Typed) -> Result<Constant> {
        let operation = match &value.operand {
            Operand::Zero => return Ok(Constant::Bits(0)),
            Operand::Bits(bits) => {
                return Ok(Constant::Bits(bits & value.ty.scalar().map_or(u128::MAX, |ty| ty.mask())));
            }
            Operand::Global(name) => return self.address(unit, name).map(Constant::Address),
            Operand::Expression(operation) => operation,
            _ => return Err(unreadable("expected a constant")),
        };
        let (base, bytes) = match &**operation {
            Operation::Cast(Cast::Reinterpret | Cast::PointerToInt | Cast::IntToPointer, inner, _) => (inner, 0),
            Operation::ElementPointer { element, base, indices } => {
                let (bytes, scaled) = unit.module.element_offset(element, indices)?;
                (base, scaled.is_empty().then_some(bytes).ok_or_else(address_arithmetic)?)
            }
            Operation::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), base, amount) => {
                let amount = amount.integer().ok_or_else(address_arithmetic)? as i64;
                (base, if *op == BinaryOp::Add { amount } else { amount.wrapping_neg() })
            }
            _ => return Err(address_arithmetic()),
        };
        match self.constant(unit, base)? {
            Constant::Bits(bits) => Ok(Constant::Bits(bits.wrapping_add_signed(bytes.into()))),
            Constant::Address(Address::Global(global, offset)) => {
                Ok(Constant::Address(Address::Global(global, offset.wrapping_add(bytes))))
            }
            function if bytes == 0 => Ok(function),
            _ => Err(address_arithmetic()),
        }
    }
}

/// An index that is not a literal, and the bytes that it counts in.
type Scaled<'b, 'a> = (&'b Typed<'a>, i64);

impl Module {
    /// What a `getelementptr` adds to its base: a fixed number of bytes, and scaled indices.
    pub(crate) fn element_offset<'b, 'a>(
        &self,
        element: &Ty,
        indices: &'b [Typed<'a>],
    ) -> Result<(i64, Vec<Scaled<'b, 'a>>)> {
        let mut ty = Ty::Array(0, element.clone().into());
        let (mut bytes, mut scaled) = (0i64, Vec::new());
        for index in indices {
            let (offset, member) = match (&ty, index.integer()) {
                (Ty::Array(_, element) | Ty::Vector(_, element), Some(0)) => (0, (**element).clone()),
                (Ty::Array(_, element) | Ty::Vector(_, element), literal) => {
                    let stride = self.size_of(element)? as i64;
                    scaled.extend(literal.is_none().then_some((index, stride)));
                    (stride.wrapping_mul(literal.unwrap_or(0) as i64), (**element).clone())
                }
                (_, Some(field)) => self.member(&ty, field as u64).map(|(offset, field)| (offset as i64, field))?,
                (_, None) => return Err(unreadable("a field is chosen by a variable")),
            };
            (bytes, ty) = (bytes.wrapping_add(offset), member);
        }
        Ok((self.layout.pointer_integer().signed(bytes as u128) as i64, scaled))
    }
}

fn zeroed(name: &str, size: u64) -> GlobalData {
    GlobalData { name: name.into(), size, bytes: Vec::new(), pointers: Vec::new(), constant: false, variable: None }
}

fn write_bytes(global: &mut GlobalData, offset: u64, bytes: &[u8]) -> Result<()> {
    if bytes.iter().all(|&byte| byte == 0) {
        return Ok(());
    }
    let end = offset.checked_add(bytes.len() as u64).filter(|&end| end <= global.size.min(MAX_INITIAL_BYTES));
    let end = end.ok_or_else(too_large)? as usize;
    if global.bytes.len() < end {
        global.bytes.resize(end, 0);
    }
    global.bytes[offset as usize..end].copy_from_slice(bytes);
    Ok(())
}

fn address_arithmetic() -> String {
    "uses a global whose initial value is computed from an address".into()
}
