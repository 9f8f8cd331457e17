//! Accesses that may reach a device or meet an interrupt, and assembly that only holds interrupts off.

use ir::{
    Address, Block, Builder, Conversion, Exit, Global, Op, OutsideRead, ReadPlace, Signature, SourceType, Type, TypeId,
    Value,
};

use super::{Lowered, Lowerer};
use crate::MAX_DEPTH;
use crate::lexer::symbol;
use crate::module::Linkage;
use crate::syntax::{Call, Cast, Instruction, Operand, Operation, Ty, Typed};

/// Instructions that change no value: interrupt masks, barriers and waits.
const HARMLESS: &str = "nop cpsid cpsie dsb dmb isb wfi wfe sev yield cli sei wdr sleep dint eint fence fence.i pause";
const INTERRUPT_MASKS: [&str; 4] = ["primask", "basepri", "basepri_max", "faultmask"];

/// What an address is computed from.
enum Root<'a> {
    Local,
    Global(&'a str),
    Number(u64),
    Unknown,
}

/// An address, as far as the text shows it.
struct Origin<'a> {
    root: Root<'a>,
    /// From the root, with each index that is not a literal taken as 0.
    offset: i64,
    is_indexed: bool,
}

impl<'a> Lowerer<'a, '_> {
    /// Lowers a load or a store, unless it is one of plain memory.
    pub(super) fn outside_access(&mut self, instruction: &'a Instruction<'a>) -> Lowered<Option<Vec<Value>>> {
        if instruction.atomic {
            self.presume();
        }
        let (Operation::Load(ty, address) | Operation::Store { value: Typed { ty, .. }, address }) =
            &instruction.operation
        else {
            return Ok(None);
        };
        if !instruction.volatile && !matches!(address.operand, Operand::Expression(_)) {
            return Ok(None);
        }
        let (Ok(ty), origin) = (ty.scalar(), self.origin(&address.operand)) else { return Ok(None) };
        let is_read = matches!(instruction.operation, Operation::Load(..));
        // A local float is volatile to force its rounding. A local flag may be lent to an interrupt handler.
        if instruction.volatile && is_read && !(matches!(origin.root, Root::Local) && ty.is_float()) {
            self.presume();
        }
        match (&instruction.operation, &origin.root) {
            (Operation::Load(..), _) => Ok(self.outside_read(instruction, ty, address, origin)?.map(|read| vec![read])),
            (_, Root::Number(_)) => Ok(Some(self.touch_outside())),
            (Operation::Store { value, .. }, Root::Unknown) if instruction.volatile => {
                let (value, address) = (self.scalar(value)?, self.scalar(address)?);
                self.synthetic(|this| this.store_unless_device(address, value));
                Ok(Some(Vec::new()))
            }
            _ => Ok(None),
        }
    }

    /// Notes that the value which comes next is the likely one, and not the only one.
    pub(super) fn presume(&mut self) {
        self.linker.program.outside.presumed.push(self.builder.at);
    }

    /// Notes that a call which is left out could write through its pointers. Each gets an operation that does nothing.
    pub(super) fn presume_unchanged(&mut self, call: &Call) {
        self.presume();
        for value in self.all_values(&call.arguments).unwrap_or_default() {
            if self.builder.type_of(value) == Type::Ptr {
                self.builder.push(Op::Extent(value), &[Type::I64; 2]);
            }
        }
    }

    /// Marks an effect on the outside, with no results. A loop that has one is at work, and does not hang.
    pub(super) fn touch_outside(&mut self) -> Vec<Value> {
        let callee = self.linker.outside_effect();
        self.builder.push(Op::Call { callee, arguments: Vec::new() }, &[])
    }

    fn store_unless_device(&mut self, address: Value, value: Value) {
        let builder = &mut self.builder;
        let is_device = builder.is_device_address(address, self.module.layout.target);
        let [device, memory, done] = [(); 3].map(|()| builder.add_block(&[]));
        builder.branch(is_device, device, memory);
        builder.block = device;
        builder.effect(Op::Call { callee: self.linker.outside_effect(), arguments: Vec::new() });
        builder.jump(done, &[]);
        builder.block = memory;
        builder.store(address, value);
        builder.jump(done, &[]);
        builder.block = done;
    }

    fn outside_read(
        &mut self,
        instruction: &Instruction,
        ty: Type,
        address: &Typed,
        Origin { root, offset, is_indexed }: Origin,
    ) -> Lowered<Option<Value>> {
        if ty == Type::Ptr || ty.bits() > 64 {
            return Ok(None);
        }
        let mut declared = None;
        let (name, place) = match root {
            Root::Number(base) => {
                let at = base.wrapping_add_signed(offset) & self.module.layout.pointer_integer().mask() as u64;
                let is_constant = !instruction.volatile && !is_indexed;
                (format!("*{at:#x}"), if is_constant { ReadPlace::Constant(at) } else { ReadPlace::Register })
            }
            _ if !instruction.volatile => return Ok(None),
            Root::Global(name) => {
                let Address::Global(global, _) = self.linker.address(self.unit, name)? else { return Ok(None) };
                if !self.may_be_set_from_outside(global, name, ty) {
                    return Ok(None);
                }
                // One that the project computes is plain memory, like that behind a pointer.
                let is_plain = !self.linker.program.outside.globals.contains(&global) && self.is_computed(global, name);
                let data = &self.linker.program.globals[global];
                declared = data.variable.as_ref().and_then(|variable| self.number_at(variable.ty, offset as u64, ty));
                (data.name.clone(), if is_plain { ReadPlace::Pointer(None) } else { ReadPlace::Global(global) })
            }
            // Floats are read this way to force their rounding, and hardly ever from a device.
            Root::Unknown if ty.is_int() => {
                let field = self.register_name(&address.operand);
                (field.clone().unwrap_or("volatile memory".into()), ReadPlace::Pointer(field))
            }
            Root::Unknown | Root::Local => return Ok(None),
        };
        let source_type = declared.unwrap_or_else(|| self.linker.plain_type(ty, self.is_read_as_signed(instruction)));
        self.read(name, place, ty, source_type, address).map(Some)
    }

    /// A user's own load of an atomic integer, which another thread or an interrupt may end a wait with. Those of
    /// libraries, as in a `OnceLock`, stay plain.
    pub(super) fn atomic_read(&mut self, call: &Call, types: &[Type]) -> Lowered<Option<Value>> {
        let (&[ty @ Type::Int(..=64)], Some(address)) = (types, call.arguments.first()) else { return Ok(None) };
        let sources = &self.linker.program.sources;
        if !sources.location(self.builder.at).is_some_and(|at| sources.files[at.file].is_users) {
            return Ok(None);
        }
        let mut name = "atomic memory".to_owned();
        if let Operand::Global(symbol) = address.operand
            && let Address::Global(global, _) = self.linker.address(self.unit, symbol)?
            && let Some(variable) = &self.linker.program.globals[global].variable
        {
            name.clone_from(&variable.name);
        }
        let source_type = self.linker.plain_type(ty, false);
        let stored = if ty == Type::BOOL { Type::I8 } else { ty };
        let value = self.read(name, ReadPlace::Pointer(None), stored, source_type, address)?;
        Ok(Some(self.builder.resize(value, ty, false)))
    }

    fn read(
        &mut self,
        name: String,
        place: ReadPlace,
        ty: Type,
        source_type: TypeId,
        address: &Typed,
    ) -> Lowered<Value> {
        let address = self.scalar(address)?;
        let mut reader = Builder::new(name, Signature { parameters: vec![Type::Ptr], results: vec![ty] });
        reader.function.at = self.builder.at;
        let value = reader.load(ty, reader.parameters(Block::ENTRY)[0]);
        reader.exit(Exit::Return(vec![value]));
        let function = self.linker.program.functions.push(reader.finish());
        self.linker.program.outside.reads.push(OutsideRead { function, ty: source_type, place });
        Ok(self.builder.value(Op::Call { callee: function, arguments: vec![address] }, ty))
    }

    /// Numerical code makes constants volatile to keep the compiler from folding them.
    fn may_be_set_from_outside(&self, global: Global, name: &str, ty: Type) -> bool {
        let data = &self.linker.program.globals[global];
        let is_in_function = name.contains('.');
        let is_constant_float = ty.is_float() && (!data.bytes.is_empty() || self.is_private_and_only_read(name));
        !data.constant && !is_in_function && !is_constant_float
    }

    fn is_private_and_only_read(&self, name: &str) -> bool {
        let (module, mention) = (self.module, format!("@{name}"));
        let is_use = |line: &&str| {
            let mut rests = line.split(&mention).skip(1);
            rests.any(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_' || c == '.'))
        };
        module.defined(&symbol(name)).is_some_and(|index| module.items[index].linkage == Linkage::Local)
            && module.text.lines().filter(is_use).all(|line| line.starts_with(&mention) || line.contains(" = load "))
    }

    /// The source type of the number at an offset into an object, if it is loaded as `loaded`.
    fn number_at(&self, mut ty: TypeId, mut offset: u64, loaded: Type) -> Option<TypeId> {
        let (types, target) = (&self.linker.program.types, self.linker.program.target);
        for _ in 0..MAX_DEPTH {
            (ty, offset) = match &types[ty] {
                SourceType::Array { element, .. } => {
                    (*element, offset.checked_rem(types[*element].size(types, target)?)?)
                }
                SourceType::Struct { fields, .. } => {
                    let field = fields.iter().rfind(|field| field.bit_offset / 8 <= offset)?;
                    field.bit_width.is_none().then_some((field.ty, offset - field.bit_offset / 8))?
                }
                other => return (offset == 0 && other.scalar() == Some(loaded)).then_some(ty),
            };
        }
        None
    }

    fn is_read_as_signed(&self, load: &Instruction) -> bool {
        self.body[self.current].instructions.iter().any(|instruction| match &instruction.operation {
            Operation::Cast(Cast::Numeric(Conversion::SignExtend | Conversion::SignedToFloat), value, _) => {
                load.result.is_some_and(|name| value.operand == Operand::Local(name))
            }
            _ => false,
        })
    }

    /// Clang names the address of a field after the field, and vendors name registers in capitals.
    fn register_name(&self, address: &Operand) -> Option<String> {
        let &Operand::Local(name) = address else { return None };
        let is_field = matches!(self.operation_of(name)?, Operation::ElementPointer { element: Ty::Named(_), .. });
        let is_in_capitals = name.starts_with(char::is_uppercase) && !name.contains(char::is_lowercase);
        (is_field && is_in_capitals).then(|| name.into())
    }

    fn operation_of(&self, name: &str) -> Option<&'a Operation<'a>> {
        let blocks = std::iter::once(&self.body[self.current]).chain(self.body);
        let found = blocks.flat_map(|block| &block.instructions).find(|found| found.result == Some(name));
        found.map(|instruction| &instruction.operation)
    }

    fn origin(&self, mut operand: &'a Operand<'a>) -> Origin<'a> {
        let mut origin = Origin { root: Root::Unknown, offset: 0, is_indexed: false };
        for _ in 0..MAX_DEPTH {
            let operation = match operand {
                Operand::Global(name) => return Origin { root: Root::Global(name), ..origin },
                Operand::Local(name) => self.operation_of(name),
                Operand::Expression(operation) => Some(&**operation),
                _ => None,
            };
            operand = match operation {
                Some(Operation::Alloca(..)) => return Origin { root: Root::Local, ..origin },
                Some(Operation::Cast(Cast::IntToPointer, number, _)) => {
                    let root = number.integer().map_or(Root::Unknown, |number| Root::Number(number as u64));
                    return Origin { root, ..origin };
                }
                Some(Operation::Cast(Cast::Reinterpret, inner, _)) => &inner.operand,
                Some(Operation::ElementPointer { element, base, indices }) => {
                    let Ok((bytes, scaled)) = self.module.element_offset(element, indices) else { break };
                    origin.offset = origin.offset.wrapping_add(bytes);
                    origin.is_indexed |= !scaled.is_empty();
                    &base.operand
                }
                _ => break,
            };
        }
        origin
    }
}

/// Whether assembly can be left out.
pub(super) fn is_harmless(template: &str, call: &Call) -> bool {
    let is_harmless = |words: &Vec<String>| match &words[..] {
        [mnemonic, register, ..] if mnemonic == "msr" => INTERRUPT_MASKS.contains(&register.as_str()),
        _ => call.arguments.is_empty() && changes_no_value(words),
    };
    call.result == Ty::Void && statements(template).iter().all(is_harmless)
}

/// The name of the processor's register that assembly reads, if it does nothing else that matters.
pub(super) fn register_read(template: &str, call: &Call, types: &[Type]) -> Option<String> {
    let mut statements = statements(template);
    statements.retain(|words| !changes_no_value(words));
    let ([words], [Type::Int(..=64)], []) = (&statements[..], types, &call.arguments[..]) else { return None };
    let [mnemonic, _, register] = &words[..] else { return None };
    ["mrs", "vmrs", "csrr"].contains(&mnemonic.as_str()).then(|| register.clone())
}

/// Whether a built-in function of a microcontroller's compiler only waits or masks interrupts.
pub(super) fn is_harmless_builtin(symbol: &str) -> bool {
    let of_avr = ["delay_cycles", "nop", "nops", "sei", "cli", "sleep", "wdr"];
    symbol == "__delay_cycles" || symbol.strip_prefix("__builtin_avr_").is_some_and(|name| of_avr.contains(&name))
}

fn changes_no_value(words: &[String]) -> bool {
    HARMLESS.split(' ').any(|harmless| harmless == words[0])
}

/// The words of each statement that has any.
fn statements(template: &str) -> Vec<Vec<String>> {
    let text = template.replace("\\0A", ";").replace("\\09", " ").replace(',', " ").to_lowercase();
    let words = text.split(';').map(|statement| Vec::from_iter(statement.split_whitespace().map(String::from)));
    words.filter(|words| !words.is_empty()).collect()
}
