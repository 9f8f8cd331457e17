//! Memory that the outside has filled, which the interpreter has no counterpart of.

use ir::{Builder, Exit, FaultKind, Func, Function, Op, Order, Program, Signature, Type, Value};
use subject::{Primitive, Universal};

use super::replay::{Run, Verdict, replay};
use crate::{Limits, flatten};

/// An entry that starts with an array of as many 64-bit numbers as its first input says.
struct Code {
    universal: Universal,
    builder: Builder,
    array: Value,
}

impl Code {
    fn new() -> Code {
        let mut program = Program::default();
        let entry = program.functions.push(Function::new("entry", Signature::default()));
        let (universal, mut builder) =
            (subject::Universal::bare(program, entry), Builder::new("entry", Signature::default()));
        let array = builder.value(Op::Const(0), Type::Ptr);
        let mut code = Code { universal, builder, array };
        let count = code.input(0);
        code.array = code.call(Primitive::Object { item: 8 }, &[count], &[Type::Ptr])[0];
        code
    }

    fn call(&mut self, primitive: Primitive, arguments: &[Value], results: &[Type]) -> Vec<Value> {
        let parameters = arguments.iter().map(|&argument| self.builder.type_of(argument)).collect();
        let function = Function::new("primitive", Signature { parameters, results: results.to_vec() });
        let callee = self.universal.program.functions.push(function);
        self.universal.primitives.insert(callee, primitive);
        self.builder.push(Op::Call { callee, arguments: arguments.to_vec() }, results)
    }

    fn input(&mut self, index: usize) -> Value {
        self.call(Primitive::Input(index), &[], &[Type::I64])[0]
    }

    fn element(&mut self, index: Value) -> Value {
        self.builder.value(Op::Offset { base: self.array, index, scale: 8 }, Type::Ptr)
    }

    fn show(&mut self, address: Value) {
        let value = self.builder.load(Type::I64, address);
        self.call(Primitive::Watch(0), &[value], &[]);
    }

    /// A predicate that no element at index 3 satisfies.
    fn excluding_three(&mut self) -> Func {
        let mut holds = Builder::new("holds", Signature { parameters: vec![Type::I64; 2], results: Vec::new() });
        let (index, three) = (holds.parameters(holds.block)[0], holds.int(Type::I64, 3));
        let is_other = holds.compare(Order::Signed.ne(), index, three);
        holds.effect(Op::Assume(is_other));
        holds.exit(Exit::Return(Vec::new()));
        self.universal.program.functions.push(holds.finish())
    }

    fn admits(mut self) -> impl Fn(&[u64], &[u128], Option<FaultKind>) -> bool {
        self.builder.exit(Exit::Return(Vec::new()));
        self.universal.program.functions[self.universal.entry] = self.builder.finish();
        let flat = flatten(self.universal, Limits::default()).unwrap();
        move |inputs, shown, fault| {
            matches!(replay(&flat, &Run { inputs: inputs.to_vec(), shown: shown.to_vec(), fault }), Verdict::Matched(_))
        }
    }
}

#[test]
fn a_load_gives_what_was_stored_until_a_havoc() {
    let mut code = Code::new();
    let (index, seven) = (code.input(1), code.builder.int(Type::I64, 7));
    let element = code.element(index);
    code.builder.store(element, seven);
    code.show(element);
    code.call(Primitive::Havoc, &[code.array], &[]);
    code.show(element);
    let admits = code.admits();
    assert!(admits(&[9, 8], &[7, 1], None));
    assert!(!admits(&[9, 8], &[1, 1], None));
    assert!(!admits(&[9, 8], &[], Some(FaultKind::Bounds)));
    // The offset of the last wraps round to 0.
    for outside in [9, u64::MAX, 1 << 61] {
        assert!(admits(&[9, outside], &[], Some(FaultKind::Bounds)) && !admits(&[9, outside], &[7, 7], None));
    }
}

#[test]
fn a_fact_speaks_only_of_elements_inside_the_object() {
    let mut code = Code::new();
    let holds = code.excluding_three();
    let address = code.builder.value(Op::FunctionAddress(holds), Type::Ptr);
    code.call(Primitive::Fact { ty: Type::I64, stride: 8, holds }, &[code.array, address], &[]);
    let (index, three) = (code.input(1), code.builder.int(Type::I64, 3));
    for index in [index, three] {
        let element = code.element(index);
        code.show(element);
    }
    let admits = code.admits();
    assert!(admits(&[3, 2], &[5], Some(FaultKind::Bounds)));
    assert!(!admits(&[4, 2], &[5, 5], None));
}

#[test]
fn an_unset_local_holds_anything() {
    let mut code = Code::new();
    for size in [8, 800] {
        let slot = code.builder.slot(ir::SlotData { size, variable: None });
        code.show(slot);
    }
    assert!(code.admits()(&[0], &[5, 6], None));
}
