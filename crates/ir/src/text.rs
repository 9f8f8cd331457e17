//! The text form, for people to read. Nothing parses it.

use std::fmt::{self, Display, Formatter};

use crate::{
    Address, Edge, Exit, FaultId, Function, GlobalData, Inst, Loc, Op, Order, Predicate, Program, Type, Value,
};

/// How many of a global's bytes are shown.
const BYTES_SHOWN: usize = 32;

impl Display for Program {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for (id, global) in self.globals.iter() {
            writeln!(f, "{id} = {global}")?;
        }
        self.functions.iter().try_for_each(|(id, function)| write!(f, "\n{id} = {}", self.show(function)))
    }
}

impl Program {
    /// The text of one function.
    pub fn show(&self, function: &Function) -> impl Display {
        fmt::from_fn(move |f| write_function(f, self, function))
    }
}

fn write_function(f: &mut Formatter, program: &Program, function: &Function) -> fmt::Result {
    let signature = &function.signature;
    let keyword = if function.is_defined() { "function" } else { "declare" };
    writeln!(f, "{keyword} {}({}) -> ({})", function.name, list(&signature.parameters), list(&signature.results))?;
    for (slot, data) in function.slots.iter() {
        let name = data.variable.as_ref().map_or(String::new(), |variable| format!(" `{}`", variable.name));
        writeln!(f, "  {slot}{name}: {} bytes", data.size)?;
    }
    for (block, data) in function.blocks.iter() {
        match &data.parameters[..] {
            [] => writeln!(f, "{block}:")?,
            parameters => writeln!(f, "{block}({}):", definitions(function, parameters))?,
        }
        for inst in &data.insts {
            let synthetic = if inst.synthetic { " synthetic" } else { "" };
            writeln!(f, "  {}{}{synthetic}", InstText { program, function, inst }, place(program, inst.at))?;
        }
        writeln!(f, "  {}{}", ExitText(program, &data.exit), place(program, data.exit_at))?;
    }
    Ok(())
}

impl Display for GlobalData {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} {}: {} bytes", if self.constant { "constant" } else { "global" }, self.name, self.size)?;
        for (index, byte) in self.bytes.iter().take(BYTES_SHOWN).enumerate() {
            write!(f, "{}{byte:02x}", if index % 8 == 0 { " " } else { "" })?;
        }
        if self.bytes.len() > BYTES_SHOWN {
            f.write_str(" ...")?;
        }
        self.pointers.iter().try_for_each(|(offset, address)| match address {
            Address::Global(global, bytes) => write!(f, " [{offset}]={global}{bytes:+}"),
            Address::Function(function) => write!(f, " [{offset}]={function}"),
        })
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Type::Int(bits) => write!(f, "i{bits}"),
            Type::F32 | Type::F64 => write!(f, "f{}", self.bits()),
            Type::Ptr => f.write_str("ptr"),
        }
    }
}

/// The order's letter, then each ordering that makes it true, with `?` for unordered: `s<=`, `f<>?`.
impl Display for Predicate {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self.order {
            Order::Signed => "s",
            Order::Unsigned => "u",
            Order::Float => "f",
        })?;
        let signs = [(self.less, "<"), (self.greater, ">"), (self.equal, "="), (self.unordered, "?")];
        signs.iter().filter(|(holds, _)| *holds).try_for_each(|(_, sign)| f.write_str(sign))
    }
}

impl Display for Edge {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match &self.arguments[..] {
            [] => write!(f, "{}", self.block),
            arguments => write!(f, "{}({})", self.block, list(arguments)),
        }
    }
}

/// Copes with ids that are out of range, since the verifier shows malformed instructions.
pub(crate) struct InstText<'a> {
    pub program: &'a Program,
    pub function: &'a Function,
    pub inst: &'a Inst,
}

impl Display for InstText<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let InstText { program, function, inst } = *self;
        if !inst.results.is_empty() {
            write!(f, "{} = ", definitions(function, &inst.results))?;
        }
        let name = |id| program.functions.get(id).map_or("?", |function| &function.name);
        match &inst.op {
            Op::Const(bits) => write_constant(f, inst.results.first().and_then(|&v| function.values.get(v)), *bits),
            Op::Unary(op, a) => write!(f, "{} {a}", mnemonic(op)),
            Op::Binary(op, a, b) => write!(f, "{} {a}, {b}", mnemonic(op)),
            Op::Compare(predicate, a, b) => write!(f, "{a} {predicate} {b}"),
            Op::Overflows(op, a, b) => write!(f, "overflows.{} {a}, {b}", mnemonic(op)),
            Op::Convert(conversion, a) => write!(f, "{} {a}", mnemonic(conversion)),
            Op::Select { condition, if_true, if_false } => write!(f, "select {condition}, {if_true}, {if_false}"),
            Op::Math(math, arguments) => write!(f, "{}({})", math.name(), list(arguments)),
            Op::SlotAddress(slot) => write!(f, "&{slot}"),
            Op::GlobalAddress(id) => write!(f, "&{id} `{}`", program.globals.get(*id).map_or("?", |it| &it.name)),
            Op::FunctionAddress(id) => write!(f, "&{id} `{}`", name(*id)),
            Op::Offset { base, index, scale } => write!(f, "offset {base} + {index} * {scale}"),
            Op::Extent(pointer) => write!(f, "extent {pointer}"),
            Op::Load { address } => write!(f, "load [{address}]"),
            Op::Store { address, value } => write!(f, "store [{address}], {value}"),
            Op::Memory(op, arguments) => write!(f, "{}({})", mnemonic(op), list(arguments)),
            Op::Call { callee, arguments } => write!(f, "call {callee} `{}`({})", name(*callee), list(arguments)),
            Op::CallIndirect { callee, arguments } => write!(f, "call [{callee}]({})", list(arguments)),
            Op::Check { ok, fault } => write!(f, "check {ok} else {}", fault_text(program, *fault)),
            Op::Assume(condition) => write!(f, "assume {condition}"),
            Op::Input(index) => write!(f, "input [{index}]"),
            Op::Output { index, value } => write!(f, "output [{index}], {value}"),
            Op::Phase(phase) => write!(f, "phase {}", mnemonic(phase)),
            Op::Probe { probe, outcome, operands } => {
                write!(f, "{probe} {}", list(operands))?;
                outcome.iter().try_for_each(|outcome| write!(f, " -> {outcome}"))
            }
        }
    }
}

pub(crate) struct ExitText<'a>(pub &'a Program, pub &'a Exit);

impl Display for ExitText<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.1 {
            Exit::Jump(edge) => write!(f, "jump {edge}"),
            Exit::Branch { condition, if_true, if_false } => write!(f, "branch {condition}, {if_true}, {if_false}"),
            Exit::Switch { value, cases, default } => {
                write!(f, "switch {value}")?;
                cases.iter().try_for_each(|(key, edge)| write!(f, ", {key}: {edge}"))?;
                write!(f, ", else {default}")
            }
            Exit::Return(values) if values.is_empty() => f.write_str("return"),
            Exit::Return(values) => write!(f, "return {}", list(values)),
            Exit::Fail(fault) => write!(f, "fail {}", fault_text(self.0, *fault)),
            Exit::Unsupported(reason) => write!(f, "unsupported {reason:?}"),
        }
    }
}

fn write_constant(f: &mut Formatter, ty: Option<&Type>, bits: u128) -> fmt::Result {
    match ty {
        Some(&ty) if bits <= ty.mask() && ty.is_float() && !ty.float(bits).is_nan() => {
            write!(f, "{:?}", ty.float(bits))
        }
        Some(&ty)
            if bits <= ty.mask() && ty.is_int() && ty != Type::BOOL && ty.signed(bits).unsigned_abs() < 1 << 16 =>
        {
            write!(f, "{}", ty.signed(bits))
        }
        _ if bits < 10 => write!(f, "{bits}"),
        _ => write!(f, "{bits:#x}"),
    }
}

fn mnemonic(op: &impl fmt::Debug) -> String {
    format!("{op:?}").to_lowercase()
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn definitions(function: &Function, values: &[Value]) -> String {
    list(values.iter().map(|&value| {
        let ty = function.values.get(value).map_or("?".to_owned(), Type::to_string);
        match &function.variables[value] {
            Some(variable) => format!("{value} `{}`: {ty}", variable.name),
            None => format!("{value}: {ty}"),
        }
    }))
}

fn fault_text(program: &Program, id: FaultId) -> String {
    program.faults.get(id).map_or(id.to_string(), |fault| format!("{} {:?}", fault.kind.name(), fault.message))
}

/// `  @3:7<12:5` is line 3, column 7, inlined at line 12.
fn place(program: &Program, at: Loc) -> String {
    if at == Loc::UNKNOWN || !program.sources.contains(at) {
        return String::new();
    }
    let chain = program.sources.inlining_chain(at).filter_map(|at| program.sources.location(at));
    format!("  @{}", chain.map(|at| format!("{}:{}", at.line, at.column)).collect::<Vec<_>>().join("<"))
}
