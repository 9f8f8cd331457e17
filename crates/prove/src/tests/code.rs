//! Writes flat programs on 32-bit integers.

use ir::{
    BinaryOp, Builder, Edge, Exit, FaultId, FaultKind, Func, Function, Loc, Op, Order, OverflowOp, Phase, Predicate,
    Program, Signature, Type, Value,
};
use subject::{CheckSite, NamedInput, Primitive, Scalar, Universal, Watch};

pub struct Code {
    pub b: Builder,
    pub universal: Universal,
}

impl Code {
    pub fn new() -> Code {
        let mut program = Program::default();
        let entry = program.functions.push(Function::new("entry", Signature::default()));
        let universal = Universal::bare(program, entry);
        Code { b: Builder::new("entry", Signature::default()), universal }
    }

    pub fn finish(mut self) -> Universal {
        self.b.exit(Exit::Return(Vec::new()));
        self.universal.program.functions[self.universal.entry] = self.b.finish();
        ir::verify(&self.universal.program).unwrap();
        self.universal
    }

    pub fn primitive(&mut self, primitive: Primitive, arguments: &[Value], results: &[Type]) -> Vec<Value> {
        let parameters = arguments.iter().map(|&argument| self.b.type_of(argument)).collect();
        let signature = Signature { parameters, results: results.to_vec() };
        let callee = self.universal.program.functions.push(Function::new("primitive", signature));
        self.universal.primitives.insert(callee, primitive);
        self.b.push(Op::Call { callee, arguments: arguments.to_vec() }, results)
    }

    pub fn any_input(&mut self, ty: Type) -> Value {
        let index = self.universal.inputs.len();
        self.universal.inputs.push(NamedInput { name: "n".into(), scalar: signed(ty), cell: None });
        self.primitive(Primitive::Input(index), &[], &[ty])[0]
    }

    /// The only input, after which the subject starts.
    pub fn input(&mut self, low: i128, high: i128) -> Value {
        let input = self.any_input(Type::I32);
        for (predicate, bound) in [(Order::Signed.ge(), low), (Order::Signed.le(), high)] {
            let holds = self.test(predicate, input, bound);
            self.b.effect(Op::Assume(holds));
        }
        self.b.effect(Op::Phase(Phase::Subject));
        input
    }

    pub fn int(&mut self, number: i128) -> Value {
        self.b.int(Type::I32, number)
    }

    pub fn test(&mut self, predicate: Predicate, value: Value, number: i128) -> Value {
        let number = self.b.int(self.b.type_of(value), number);
        self.b.compare(predicate, value, number)
    }

    pub fn fault(&mut self) -> FaultId {
        let fault = self.universal.program.add_fault(FaultKind::Contract, "fails");
        self.universal.checks.push(CheckSite { fault, at: Loc::UNKNOWN });
        fault
    }

    pub fn always(&mut self, condition: impl FnOnce(&mut Code) -> Value) {
        let (ok, fault) = (condition(self), self.fault());
        self.b.effect(Op::Check { ok, fault });
    }

    pub fn sometime(&mut self, condition: impl FnOnce(&mut Code) -> Value) {
        let condition = condition(self);
        self.primitive(Primitive::Goal(self.universal.goals.len()), &[condition], &[]);
        self.universal.goals.push(Loc::UNKNOWN);
    }

    pub fn watch(&mut self, value: Value) {
        self.primitive(Primitive::Watch(self.universal.watches.len()), &[value], &[]);
        let scalar = signed(self.b.type_of(value));
        self.universal.watches.push(Watch::Variable { at: Loc::UNKNOWN, name: "x".into(), scalar });
    }

    /// Signed arithmetic, with its check for overflow.
    pub fn checked(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let kind = match op {
            BinaryOp::Add => OverflowOp::SAdd,
            BinaryOp::Sub => OverflowOp::SSub,
            _ => OverflowOp::SMul,
        };
        let (result, overflows) = (self.b.binary(op, a, b), self.b.value(Op::Overflows(kind, a, b), Type::BOOL));
        self.always(|code| code.b.not(overflows));
        result
    }

    /// A `while` loop on some variables, which returns their last values.
    pub fn repeat<const N: usize>(
        &mut self,
        first: [Value; N],
        condition: impl FnOnce(&mut Code, [Value; N]) -> Value,
        body: impl FnOnce(&mut Code, [Value; N]) -> [Value; N],
    ) -> [Value; N] {
        let head = self.b.add_block(&first.map(|value| self.b.type_of(value)));
        let (inside, after) = (self.b.add_block(&[]), self.b.add_block(&[]));
        let variables: [Value; N] = self.b.parameters(head).try_into().unwrap();
        self.b.jump(head, &first);
        self.b.block = head;
        let goes_on = condition(self, variables);
        self.b.branch(goes_on, inside, after);
        self.b.block = inside;
        let next = body(self, variables);
        self.b.jump(head, &next);
        self.b.block = after;
        variables
    }

    pub fn choose(
        &mut self,
        condition: Value,
        if_true: impl FnOnce(&mut Code) -> Value,
        if_false: impl FnOnce(&mut Code) -> Value,
    ) -> Value {
        let (first, second, after) = (self.b.add_block(&[]), self.b.add_block(&[]), self.b.add_block(&[Type::I32]));
        self.b.branch(condition, Edge::from(first), Edge::from(second));
        self.b.block = first;
        let result = if_true(self);
        self.b.jump(after, &[result]);
        self.b.block = second;
        let result = if_false(self);
        self.b.jump(after, &[result]);
        self.b.block = after;
        self.b.parameters(after)[0]
    }

    /// The body is given the function itself and its parameter.
    pub fn function(&mut self, body: impl FnOnce(&mut Code, Func, Value) -> Value) -> Func {
        self.define(Signature { parameters: vec![Type::I32], results: vec![Type::I32] }, |code, own| {
            let result = body(code, own, code.b.parameters(code.b.block)[0]);
            code.b.exit(Exit::Return(vec![result]));
        })
    }

    pub fn define(&mut self, signature: Signature, body: impl FnOnce(&mut Code, Func)) -> Func {
        let own = self.universal.program.functions.push(Function::new("callee", signature.clone()));
        let caller = std::mem::replace(&mut self.b, Builder::new("callee", signature));
        body(self, own);
        self.universal.program.functions[own] = std::mem::replace(&mut self.b, caller).finish();
        own
    }

    pub fn call(&mut self, callee: Func, argument: Value) -> Value {
        self.b.value(Op::Call { callee, arguments: vec![argument] }, Type::I32)
    }
}

fn signed(ty: Type) -> Scalar {
    Scalar::Int { bits: ty.bits() as u8, signed: true }
}
