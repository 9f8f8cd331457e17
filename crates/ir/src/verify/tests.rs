use crate::*;

/// A function of a 32-bit integer and a double, which returns nothing.
fn program(body: impl FnOnce(&mut Builder, Value, Value)) -> Program {
    let mut code = Builder::new("sample", Signature { parameters: vec![Type::I32, Type::F64], results: Vec::new() });
    code.exit(Exit::Return(Vec::new()));
    body(&mut code, Value::new(0), Value::new(1));
    let mut program = Program::default();
    program.functions.push(code.finish());
    program
}

#[track_caller]
fn rejects(expected: &str, body: impl FnOnce(&mut Builder, Value, Value)) {
    let message = verify(&program(body)).unwrap_err();
    assert!(message.starts_with("in function `sample`") && message.contains(expected), "{message}");
}

#[test]
fn wrong_types_are_named() {
    rejects("`v2: i32 = add v0, v1`: the operands should be (i32, i32), not (i32, f64)", |code, n, x| {
        code.binary(BinaryOp::Add, n, x);
    });
    rejects("does not apply to f64", |code, _, x| _ = code.compare(Order::Signed.lt(), x, x));
    rejects("cannot turn i32 into f64", |code, n, _| _ = code.convert(Conversion::Bitcast, n, Type::F64));
    rejects("does not fit", |code, _, _| _ = code.value(Op::Const(256), Type::I8));
    rejects("should be (ptr)", |code, n, _| _ = code.load(Type::I8, n));
    rejects("should be (i32, f64)", |code, n, _| code.effect(Op::Call { callee: Func::new(0), arguments: vec![n] }));
    rejects("the results should be ()", |code, n, _| code.exit(Exit::Return(vec![n])));
}

#[test]
fn broken_references_are_named() {
    rejects("v9 is not defined", |code, _, _| code.effect(Op::Assume(Value::new(9))));
    rejects("a second time", |code, n, _| code.append(Op::Const(0), vec![n]));
    rejects("does not exist", |code, _, _| _ = code.value(Op::SlotAddress(Slot::new(0)), Type::Ptr));
    rejects("b7, which does not exist", |code, _, _| code.jump(Block::new(7), &[]));
    rejects("leads to the entry", |code, n, x| code.jump(Block::ENTRY, &[n, x]));
    rejects("arguments of an edge should be (i8)", |code, _, _| {
        let next = code.add_block(&[Type::I8]);
        code.jump(next, &[]);
    });
    rejects("does not dominate", |code, n, _| {
        let (side, join, zero) = (code.add_block(&[]), code.add_block(&[]), code.compare(Order::Signed.eq(), n, n));
        code.branch(zero, side, join);
        code.block = side;
        let only_here = code.int(Type::BOOL, 1);
        code.jump(join, &[]);
        code.block = join;
        code.effect(Op::Assume(only_here));
    });
}

#[test]
fn an_unreachable_block_is_tolerated_and_shown() {
    let program = program(|code, _, x| {
        let half = code.float(Type::F64, 0.5);
        code.compare(Order::Float.le(), x, half);
        code.block = code.add_block(&[]);
        code.jump(Block::ENTRY, &[Value::new(9)]);
    });
    assert_eq!(verify(&program), Ok(()));
    let expected = "
f0 = function sample(i32, f64) -> ()
b0(v0: i32, v1: f64):
  v2: f64 = 0.5
  v3: i1 = v1 f<= v2
  return
b1:
  jump b0(v9)
";
    assert_eq!(program.to_string(), expected);
}
