//! Invariants that must be found. Each comes with a claim that is just too strong, and must stay open.

use domains::Thresholds;
use ir::{BinaryOp::*, Block, Builder, EntityRef, Function, Op, Order, Signature, Type, Value};

use crate::{Octagons, Outline, Polyhedra, Relational, View};

const SIGNED: Order = Order::Signed;

/// A loop without an exit. Assumptions stand for its guard.
struct Code {
    builder: Builder,
    inputs: Vec<(Value, domains::Value)>,
}

impl Code {
    fn new<const N: usize>(ranges: [domains::Value; N]) -> (Code, [Value; N]) {
        let parameters = ranges.iter().map(domains::Value::ty).collect();
        let builder = Builder::new("code", Signature { parameters, results: Vec::new() });
        let values: [Value; N] = builder.parameters(Block::new(0)).try_into().unwrap();
        (Code { builder, inputs: values.into_iter().zip(ranges).collect() }, values)
    }

    fn int(&mut self, number: i128) -> Value {
        self.builder.int(Type::I32, number)
    }

    fn op(&mut self, op: ir::BinaryOp, a: Value, b: Value) -> Value {
        self.builder.binary(op, a, b)
    }

    fn by(&mut self, op: ir::BinaryOp, a: Value, number: i128) -> Value {
        let b = self.int(number);
        self.op(op, a, b)
    }

    fn assume(&mut self, predicate: ir::Predicate, a: Value, b: Value) {
        let condition = self.builder.compare(predicate, a, b);
        self.builder.effect(Op::Assume(condition));
    }

    fn enter<const N: usize>(&mut self, start: [Value; N]) -> [Value; N] {
        let head = self.builder.add_block(&start.map(|value| self.builder.type_of(value)));
        self.builder.jump(head, &start);
        self.builder.block = head;
        self.builder.parameters(head).try_into().unwrap()
    }

    /// Checks that `a <= b` is proved, and that `a < b` is not. `next` goes round the loop, if there is one.
    fn reaches<R: Relational>(mut self, order: Order, a: Value, b: Value, next: &[Value]) {
        let claims = [order.le(), order.lt()].map(|predicate| self.builder.compare(predicate, a, b));
        let function = self.builder.finish();
        let mut run = Run {
            outline: Outline::of(&function),
            function: &function,
            ranges: function.values.values().map(|&ty| domains::Value::top(ty)).collect(),
        };
        let mut state = R::unconstrained();
        for (input, range) in self.inputs {
            run.ranges[input.index()] = range;
            run.with(|view| state.define(input, view));
        }
        run.block(Block::new(0), &mut state);
        if let Some(entry) = function.blocks[Block::new(0)].exit.edges().next() {
            let (parameters, before) = (&function.blocks[entry.block].parameters, run.ranges.clone());
            let live = |value: Value| value <= *parameters.last().unwrap();
            run.with(|view| state.pass(&entry.arguments, parameters, &live, view));
            let mut head = state.clone();
            let is_stable = (0..20).any(|_| {
                (state, run.ranges) = (head.clone(), before.clone());
                run.block(entry.block, &mut state);
                let mut back = state.clone();
                run.with(|view| back.pass(next, parameters, &live, view));
                let is_stable = back.leq(&head);
                head = head.widen(&back, &Thresholds::default());
                is_stable
            });
            assert!(is_stable && !state.is_bottom());
        }
        assert_eq!(claims.map(|claim| run.with(|view| state.decide(claim, view))), [Some(true), None]);
    }
}

struct Run<'a> {
    function: &'a Function,
    outline: Outline<'a>,
    ranges: Vec<domains::Value>,
}

impl Run<'_> {
    fn with<T>(&self, act: impl FnOnce(&View) -> T) -> T {
        act(&View { outline: &self.outline, range: &|value| self.ranges[value.index()] })
    }

    fn block(&mut self, block: Block, state: &mut impl Relational) {
        for inst in &self.function.blocks[block].insts {
            if let Op::Assume(condition) = inst.op {
                self.with(|view| state.assume(condition, true, view));
                continue;
            }
            let (value, mut operands) = (inst.results[0], Vec::new());
            inst.op.for_each_operand(|operand| operands.push(self.with(|view| state.bounds(operand, view))));
            self.ranges[value.index()] = domains::forward(&inst.op, &operands, self.function.values[value]);
            self.with(|view| state.define(value, view));
            self.ranges[value.index()] = self.with(|view| state.bounds(value, view));
        }
    }
}

fn up_to(most: i128) -> domains::Value {
    domains::Value::signed(Type::I32, 0, most)
}

macro_rules! in_both_domains {
    ($($name:ident)*) => {
        mod both {$(
            #[test]
            fn $name() {
                super::$name::<super::Octagons>();
                super::$name::<super::Polyhedra>();
            }
        )*}
    };
}

in_both_domains! { midpoint inequality_as_guard row_major }

fn midpoint<R: Relational>() {
    let (mut code, [low, high]) = Code::new([up_to(i32::MAX.into()); 2]);
    code.assume(SIGNED.le(), low, high);
    let width = code.op(Sub, high, low);
    let half = code.by(SDiv, width, 2);
    let middle = code.op(Add, low, half);
    code.reaches::<R>(SIGNED, middle, high, &[]);
}

fn inequality_as_guard<R: Relational>() {
    let (mut code, [n]) = Code::new([domains::Value::signed(Type::I32, 5, 1000)]);
    let zero = code.int(0);
    let [i] = code.enter([zero]);
    code.assume(SIGNED.ne(), i, n);
    let next = code.by(Add, i, 1);
    code.reaches::<R>(SIGNED, next, n, &[next]);
}

fn row_major<R: Relational>() {
    let (mut code, [rows, columns, i, j]) =
        Code::new([domains::Value::top(Type::I32), up_to(1000), up_to(1000), up_to(1000)]);
    let (size, most) = (code.op(Mul, rows, columns), code.int(1000));
    code.assume(SIGNED.le(), rows, most);
    code.assume(SIGNED.lt(), i, rows);
    code.assume(SIGNED.lt(), j, columns);
    let row = code.op(Mul, i, columns);
    let index = code.op(Add, row, j);
    let end = code.by(Add, index, 1);
    code.reaches::<R>(SIGNED, end, size, &[]);
}

#[test]
fn accumulator() {
    let (mut code, [n, byte]) = Code::new([up_to(100_000), up_to(255)]);
    let zero = code.int(0);
    let [i, sum] = code.enter([zero, zero]);
    code.assume(SIGNED.lt(), i, n);
    let next = [code.by(Add, i, 1), code.op(Add, sum, byte)];
    let most = code.by(Mul, n, 255);
    code.reaches::<Polyhedra>(SIGNED, next[1], most, &next);
}

#[test]
fn two_indices() {
    let (mut code, [n]) = Code::new([up_to(100_000)]);
    let zero = code.int(0);
    let [i, j] = code.enter([zero, n]);
    code.assume(SIGNED.lt(), i, j);
    let next = [code.by(Add, i, 1), code.by(Sub, j, 1)];
    let twice = code.op(Add, i, next[0]);
    code.reaches::<Polyhedra>(SIGNED, twice, n, &next);
}

#[test]
fn a_tiny_step_may_be_absorbed() {
    let (mut code, [x, step]) =
        Code::new([(0.0, 1e17), (1.0, 2.0)].map(|(low, high)| domains::Value::floats(Type::F64, low, high)));
    let sum = code.op(FAdd, x, step);
    code.reaches::<Octagons>(Order::Float, x, sum, &[]);
}

#[test]
fn clamp_to_a_variable_limit() {
    let (mut code, [x, y, limit]) = Code::new([domains::Value::finite(Type::F64); 3]);
    let sum = code.op(FAdd, x, y);
    let above = code.builder.compare(Order::Float.gt(), sum, limit);

    let clamped = code.builder.select(above, limit, sum);
    code.reaches::<Octagons>(Order::Float, clamped, limit, &[]);
}
