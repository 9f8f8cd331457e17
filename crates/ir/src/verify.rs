//! Checks that a program is well formed, so that whatever reads it need not.

use cranelift_entity::SecondaryMap;

use crate::text::{ExitText, InstText};
use crate::{
    Address, BinaryOp, Block, Cfg, Conversion, Edge, Exit, Function, GlobalData, Inst, Loc, MathFn, MemoryOp, Op,
    Order, Program, Type, UnaryOp, Value,
};

type Verdict = Result<(), String>;

/// Reports the first defect. Of a block that the entry cannot reach, nothing is asked.
pub fn verify(program: &Program) -> Verdict {
    for (id, global) in program.globals.iter() {
        verify_global(program, global).map_err(|defect| format!("in global {id} `{}`: {defect}", global.name))?;
    }
    program.functions.values().try_for_each(|function| verify_function(program, function))
}

/// The same for one function, which need not be in the program's table.
pub fn verify_function(program: &Program, function: &Function) -> Verdict {
    let verifier = Verifier { program, function };
    verifier.run().map_err(|defect| format!("in function `{}`: {defect}", function.name))
}

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)*));
        }
    };
}

fn verify_global(program: &Program, global: &GlobalData) -> Verdict {
    require!(global.bytes.len() as u64 <= global.size, "its contents are longer than it is");
    for &(offset, address) in &global.pointers {
        let end = offset.saturating_add(program.target.size_of(Type::Ptr));
        require!(end <= global.size, "the pointer at {offset} is not inside it");
        let exists = match address {
            Address::Global(other, _) => program.globals.is_valid(other),
            Address::Function(function) => program.functions.is_valid(function),
        };
        require!(exists, "the pointer at {offset} is to something that does not exist");
    }
    Ok(())
}

struct Verifier<'a> {
    program: &'a Program,
    function: &'a Function,
}

/// A block, and a place in it: 0 for its parameters, then one for each instruction, then the exit.
type Place = (Block, usize);

impl Verifier<'_> {
    fn run(&self) -> Verdict {
        let function = self.function;
        let signature = &function.signature;
        for &ty in function.values.values().chain(&signature.parameters).chain(&signature.results) {
            require!((1..=128).contains(&ty.bits()), "there is no type {ty}");
        }
        if !function.is_defined() {
            return Ok(());
        }
        for (block, data) in function.blocks.iter() {
            for edge in data.exit.edges() {
                require!(function.blocks.is_valid(edge.block), "{block} leads to {}, which does not exist", edge.block);
            }
        }
        let cfg = Cfg::new(function);
        let definitions = self.definitions(&cfg)?;
        self.expect("the entry's parameters", &function.blocks[Block::ENTRY].parameters, &signature.parameters)?;
        let available = |value: Value, (block, place): Place| {
            let Some((home, defined)) = definitions[value] else { return Err(format!("{value} is not defined")) };
            let dominates = if home == block { defined < place } else { cfg.dominates(home, block) };
            require!(dominates, "the definition of {value} in {home} does not dominate this use");
            Ok(())
        };
        let mut operands = Vec::new();
        for &block in cfg.reverse_postorder() {
            let data = &function.blocks[block];
            for (index, inst) in data.insts.iter().enumerate() {
                inst.op.for_each_operand(|value| operands.push(value));
                let defined = operands.drain(..).try_for_each(|value| available(value, (block, index + 1)));
                defined.and_then(|()| self.location(inst.at)).and_then(|()| self.inst(inst)).map_err(|defect| {
                    format!("{block}, `{}`: {defect}", InstText { program: self.program, function, inst })
                })?;
            }
            data.exit.for_each_operand(|value| operands.push(value));
            let defined = operands.drain(..).try_for_each(|value| available(value, (block, usize::MAX)));
            defined
                .and_then(|()| self.location(data.exit_at))
                .and_then(|()| self.exit(&data.exit))
                .map_err(|defect| format!("{block}, `{}`: {defect}", ExitText(self.program, &data.exit)))?;
        }
        Ok(())
    }

    fn definitions(&self, cfg: &Cfg) -> Result<SecondaryMap<Value, Option<Place>>, String> {
        let mut definitions = SecondaryMap::new();
        for &block in cfg.reverse_postorder() {
            let data = &self.function.blocks[block];
            let lists = std::iter::once(&data.parameters).chain(data.insts.iter().map(|inst| &inst.results));
            for (place, values) in lists.enumerate() {
                for &value in values {
                    require!(self.function.values.is_valid(value), "{block} defines {value}, which has no type");
                    require!(Option::is_none(&definitions[value]), "{block} defines {value} a second time");
                    definitions[value] = Some((block, place));
                }
            }
        }
        Ok(definitions)
    }

    fn location(&self, at: Loc) -> Verdict {
        require!(self.program.sources.contains(at), "{at} does not exist");
        Ok(())
    }

    fn ty(&self, value: Value) -> Type {
        self.function.values[value]
    }

    fn expect(&self, what: &str, values: &[Value], expected: &[Type]) -> Verdict {
        let found = || values.iter().map(|&value| self.ty(value));
        let list = |types: Vec<Type>| types.iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
        let matches = found().eq(expected.iter().copied());
        require!(matches, "{what} should be ({}), not ({})", list(expected.to_vec()), list(found().collect()));
        Ok(())
    }

    fn exit(&self, exit: &Exit) -> Verdict {
        match exit {
            Exit::Jump(_) | Exit::Unsupported(_) => {}
            Exit::Branch { condition, .. } => self.expect("the condition", &[*condition], &[Type::BOOL])?,
            Exit::Switch { value, cases, .. } => {
                let ty = self.ty(*value);
                require!(ty.is_int(), "it switches on {ty}");
                let mut keys: Vec<u128> = cases.iter().map(|&(key, _)| key).collect();
                keys.sort_unstable();
                require!(keys.last().is_none_or(|&key| key <= ty.mask()), "a case does not fit {ty}");
                require!(keys.windows(2).all(|pair| pair[0] != pair[1]), "a case is repeated");
            }
            Exit::Return(values) => self.expect("the results", values, &self.function.signature.results)?,
            Exit::Fail(fault) => {
                require!(self.program.faults.is_valid(*fault), "{fault} does not exist");
            }
        }
        exit.edges().try_for_each(|edge| self.edge(edge))
    }

    fn edge(&self, edge: &Edge) -> Verdict {
        require!(edge.block != Block::ENTRY, "an edge leads to the entry");
        let parameters = &self.function.blocks[edge.block].parameters;
        let types: Vec<Type> = parameters.iter().map(|&value| self.ty(value)).collect();
        self.expect("the arguments of an edge", &edge.arguments, &types)
    }

    fn inst(&self, inst: &Inst) -> Verdict {
        use Type::Ptr;
        const BOOL: Type = Type::BOOL;
        const I64: Type = Type::I64;
        let has = |operand_types: &[Type], result_types: &[Type]| {
            let mut operands = Vec::new();
            inst.op.for_each_operand(|value| operands.push(value));
            self.expect("the operands", &operands, operand_types)?;
            self.expect("the results", &inst.results, result_types)
        };
        let result = || match inst.results[..] {
            [value] => Ok(self.ty(value)),
            _ => Err("it should have one result".to_owned()),
        };
        self.ids(&inst.op)?;
        match inst.op {
            Op::Const(bits) => {
                require!(bits <= result()?.mask(), "the constant does not fit its type");
                Ok(())
            }
            Op::Unary(_, a) | Op::Binary(_, a, _) | Op::Compare(_, a, _) | Op::Overflows(_, a, _) => {
                let ty = self.ty(a);
                require!(applies_to(&inst.op, ty), "it does not apply to {ty}");
                match inst.op {
                    Op::Unary(..) => has(&[ty], &[ty]),
                    Op::Binary(..) => has(&[ty, ty], &[ty]),
                    _ => has(&[ty, ty], &[BOOL]),
                }
            }
            Op::Convert(conversion, a) => {
                let (from, to) = (self.ty(a), result()?);
                require!(self.converts(conversion, from, to), "it cannot turn {from} into {to}");
                Ok(())
            }
            Op::Select { .. } => has(&[BOOL, result()?, result()?], &[result()?]),
            Op::Math(function, ref arguments) => {
                let ty = arguments.first().map_or(Type::F64, |&first| self.ty(first));
                require!(ty.is_float(), "it does not apply to {ty}");
                match function {
                    MathFn::Ldexp | MathFn::Powi | MathFn::Jn | MathFn::Yn => has(&[ty, Type::I32], &[ty]),
                    MathFn::Ilogb | MathFn::FrexpExponent => has(&[ty], &[Type::I32]),
                    _ => has(&vec![ty; function.arity()], &[ty]),
                }
            }
            Op::SlotAddress(_) | Op::GlobalAddress(_) | Op::FunctionAddress(_) => has(&[], &[Ptr]),
            Op::Offset { .. } => has(&[Ptr, I64], &[Ptr]),
            Op::Extent(_) => has(&[Ptr], &[I64, I64]),
            Op::Load { .. } => has(&[Ptr], &[result()?]),
            Op::Store { value, .. } => has(&[Ptr, self.ty(value)], &[]),
            Op::Memory(op, _) => match op {
                MemoryOp::Allocate | MemoryOp::AllocateLocal | MemoryOp::AllocateArgument => has(&[I64], &[Ptr]),
                MemoryOp::Reallocate => has(&[Ptr, I64], &[Ptr]),
                MemoryOp::Free => has(&[Ptr], &[]),
                MemoryOp::MarkLocals => has(&[], &[I64]),
                MemoryOp::ReleaseLocals => has(&[I64], &[]),
                MemoryOp::Move | MemoryOp::Copy => has(&[Ptr, Ptr, I64], &[]),
                MemoryOp::Fill => has(&[Ptr, Type::I8, I64], &[]),
            },
            Op::Call { callee, .. } => {
                let signature = &self.program.functions[callee].signature;
                has(&signature.parameters, &signature.results)
            }
            Op::CallIndirect { callee, .. } => self.expect("the callee", &[callee], &[Ptr]),
            Op::Check { .. } | Op::Assume(_) => has(&[BOOL], &[]),
            Op::Input(_) => has(&[I64], &[narrow(result()?)?]),
            Op::Output { value, .. } => has(&[I64, narrow(self.ty(value))?], &[]),
            Op::Phase(_) => has(&[], &[]),
            Op::Probe { outcome, operands, .. } => {
                outcome.iter().chain(&operands).try_for_each(|&value| narrow(self.ty(value)).map(drop))?;
                self.expect("the results", &inst.results, &[])
            }
        }
    }

    fn ids(&self, op: &Op) -> Verdict {
        let exists = match *op {
            Op::SlotAddress(slot) => self.function.slots.is_valid(slot),
            Op::GlobalAddress(global) => self.program.globals.is_valid(global),
            Op::FunctionAddress(callee) | Op::Call { callee, .. } => self.program.functions.is_valid(callee),
            Op::Check { fault, .. } => self.program.faults.is_valid(fault),
            Op::Probe { probe, .. } => self.program.probes.is_valid(probe),
            _ => true,
        };
        require!(exists, "it names something that does not exist");
        Ok(())
    }

    fn converts(&self, conversion: Conversion, from: Type, to: Type) -> bool {
        let address = Type::Int(self.program.target.pointer_bytes * 8);
        match conversion {
            Conversion::Truncate => from.is_int() && to.is_int() && to.bits() < from.bits(),
            Conversion::ZeroExtend | Conversion::SignExtend => from.is_int() && to.is_int() && to.bits() > from.bits(),
            Conversion::FloatResize => from.is_float() && to.is_float() && from != to,
            Conversion::FloatToSigned | Conversion::FloatToUnsigned => from.is_float() && to.is_int(),
            Conversion::SignedToFloat | Conversion::UnsignedToFloat => from.is_int() && to.is_float(),
            Conversion::Bitcast => {
                from.bits() == to.bits() && (from.is_float() && to.is_int() || from.is_int() && to.is_float())
            }
            Conversion::PointerToInt => from == Type::Ptr && to == address,
            Conversion::IntToPointer => from == address && to == Type::Ptr,
        }
    }
}

fn narrow(ty: Type) -> Result<Type, String> {
    if ty.bits() <= 64 { Ok(ty) } else { Err(format!("{ty} is wider than 64 bits")) }
}

fn applies_to(op: &Op, ty: Type) -> bool {
    use {BinaryOp::*, UnaryOp::*};
    match op {
        Op::Unary(FNeg | FAbs | Sqrt | Floor | Ceil | Trunc | RoundEven, _)
        | Op::Binary(FAdd | FSub | FMul | FDiv | CopySign, ..) => ty.is_float(),
        Op::Unary(SwapBytes, _) => ty.is_int() && ty.bits().is_multiple_of(8),
        Op::Compare(predicate, ..) => match predicate.order {
            Order::Float => ty.is_float(),
            Order::Signed => ty.is_int(),
            Order::Unsigned => !ty.is_float(),
        },
        _ => ty.is_int(),
    }
}

#[cfg(test)]
mod tests;
