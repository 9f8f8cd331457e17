//! Appends instructions to a function.

use crate::{
    BinaryOp, Block, Conversion, Edge, Exit, Function, Inst, Loc, Op, Predicate, Signature, SlotData, Type, UnaryOp,
    Value,
};

pub struct Builder {
    pub function: Function,
    /// Where instructions go.
    pub block: Block,
    /// Given to each new instruction.
    pub at: Loc,
    /// Given to each new instruction.
    pub synthetic: bool,
}

impl Builder {
    /// Starts a function at its entry block.
    pub fn new(name: impl Into<String>, signature: Signature) -> Builder {
        let parameters = signature.parameters.clone();
        let mut function = Function::new(name, signature);
        let block = function.add_block(&parameters);
        Builder { function, block, at: Loc::UNKNOWN, synthetic: false }
    }

    /// Goes on at the end of a block of an existing function.
    pub fn resume(function: Function, block: Block) -> Builder {
        Builder { function, block, at: Loc::UNKNOWN, synthetic: false }
    }

    pub fn finish(self) -> Function {
        self.function
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.function.values[value]
    }

    pub fn add_block(&mut self, parameter_types: &[Type]) -> Block {
        self.function.add_block(parameter_types)
    }

    pub fn parameters(&self, block: Block) -> &[Value] {
        &self.function.blocks[block].parameters
    }

    /// Appends an operation with any number of results.
    pub fn push(&mut self, op: Op, result_types: &[Type]) -> Vec<Value> {
        let results: Vec<Value> = result_types.iter().map(|&ty| self.function.values.push(ty)).collect();
        self.append(op, results.clone());
        results
    }

    /// Appends an operation with one result.
    pub fn value(&mut self, op: Op, ty: Type) -> Value {
        let result = self.function.values.push(ty);
        self.append(op, vec![result]);
        result
    }

    /// Appends an operation with no result.
    pub fn effect(&mut self, op: Op) {
        self.append(op, Vec::new());
    }

    /// Appends an operation that defines values which were made beforehand.
    pub fn append(&mut self, op: Op, results: Vec<Value>) {
        self.function.blocks[self.block].insts.push(Inst { results, op, at: self.at, synthetic: self.synthetic });
    }

    pub fn exit(&mut self, exit: Exit) {
        let block = &mut self.function.blocks[self.block];
        (block.exit, block.exit_at) = (exit, self.at);
    }

    pub fn jump(&mut self, block: Block, arguments: &[Value]) {
        self.exit(Exit::Jump(Edge { block, arguments: arguments.to_vec() }));
    }

    pub fn branch(&mut self, condition: Value, if_true: impl Into<Edge>, if_false: impl Into<Edge>) {
        self.exit(Exit::Branch { condition, if_true: if_true.into(), if_false: if_false.into() });
    }

    /// An integer constant, wrapped to its type.
    pub fn int(&mut self, ty: Type, value: i128) -> Value {
        self.value(Op::Const(value as u128 & ty.mask()), ty)
    }

    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.value(Op::Const(ty.float_bits(value)), ty)
    }

    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.value(Op::Unary(op, a), self.type_of(a))
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.value(Op::Binary(op, a, b), self.type_of(a))
    }

    pub fn compare(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        self.value(Op::Compare(predicate, a, b), Type::BOOL)
    }

    pub fn not(&mut self, a: Value) -> Value {
        let ones = self.int(self.type_of(a), -1);
        self.binary(BinaryOp::Xor, a, ones)
    }

    pub fn convert(&mut self, conversion: Conversion, a: Value, to: Type) -> Value {
        self.value(Op::Convert(conversion, a), to)
    }

    /// Truncates or extends an integer, unless it has the type already.
    pub fn resize(&mut self, a: Value, to: Type, signed: bool) -> Value {
        match self.type_of(a).bits().cmp(&to.bits()) {
            std::cmp::Ordering::Equal => a,
            std::cmp::Ordering::Greater => self.convert(Conversion::Truncate, a, to),
            std::cmp::Ordering::Less if signed => self.convert(Conversion::SignExtend, a, to),
            std::cmp::Ordering::Less => self.convert(Conversion::ZeroExtend, a, to),
        }
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.value(Op::Select { condition, if_true, if_false }, self.type_of(if_true))
    }

    /// Adds a slot, and gives its address.
    pub fn slot(&mut self, data: SlotData) -> Value {
        let slot = self.function.slots.push(data);
        self.value(Op::SlotAddress(slot), Type::Ptr)
    }

    /// The address a fixed number of bytes on.
    pub fn offset(&mut self, base: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return base;
        }
        let index = self.int(Type::I64, bytes.into());
        self.value(Op::Offset { base, index, scale: 1 }, Type::Ptr)
    }

    pub fn load(&mut self, ty: Type, address: Value) -> Value {
        self.value(Op::Load { address }, ty)
    }

    pub fn store(&mut self, address: Value, value: Value) {
        self.effect(Op::Store { address, value });
    }
}
