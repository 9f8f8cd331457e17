//! Builds a loop, bounds it from ranges that say nothing of its state, and runs it in the machine's own arithmetic.

use domains::{Interval, Lattice};
use ir::{
    BinaryOp, Block, Builder, Cfg, Conversion, Edge, Exit, Function, Op, Order, SecondaryMap, Signature, Type, Value,
};

/// The body of a loop, as it is written.
pub struct Body {
    pub builder: Builder,
    inputs: Vec<(Value, Interval)>,
}

impl Body {
    /// Read anew each time that it is reached.
    pub fn input(&mut self, ty: Type, lo: f64, hi: f64) -> Value {
        let index = self.builder.int(Type::I64, self.inputs.len() as i128);
        let value = self.builder.value(Op::Input(index), ty);
        self.inputs.push((value, Interval::new(lo, hi)));
        value
    }

    /// Read once, before the loop.
    pub fn setting(&mut self, ty: Type, lo: f64, hi: f64) -> Value {
        let entry = self.builder.function.blocks.keys().next().unwrap();
        let here = std::mem::replace(&mut self.builder.block, entry);
        let value = self.input(ty, lo, hi);
        self.builder.block = here;
        value
    }

    pub fn number(&mut self, like: Value, number: f64) -> Value {
        let ty = self.builder.type_of(like);
        self.builder.value(Op::Const(bits(ty, number)), ty)
    }

    pub fn add(&mut self, a: Value, b: Value) -> Value {
        self.arithmetic(BinaryOp::FAdd, BinaryOp::Add, a, b)
    }

    pub fn sub(&mut self, a: Value, b: Value) -> Value {
        self.arithmetic(BinaryOp::FSub, BinaryOp::Sub, a, b)
    }

    pub fn mul(&mut self, a: Value, b: Value) -> Value {
        self.arithmetic(BinaryOp::FMul, BinaryOp::Mul, a, b)
    }

    fn arithmetic(&mut self, float: BinaryOp, int: BinaryOp, a: Value, b: Value) -> Value {
        self.builder.binary(if self.builder.type_of(a).is_float() { float } else { int }, a, b)
    }

    pub fn with(&mut self, op: BinaryOp, a: Value, number: f64) -> Value {
        let b = self.number(a, number);
        self.builder.binary(op, a, b)
    }

    pub fn sum(&mut self, terms: &[(f64, Value)]) -> Value {
        let product = |&(factor, value): &(f64, Value)| {
            let factor = self.number(value, factor);
            self.mul(factor, value)
        };
        let products: Vec<Value> = terms.iter().map(product).collect();
        products.into_iter().reduce(|a, b| self.add(a, b)).unwrap()
    }

    pub fn cast(&mut self, value: Value, ty: Type) -> Value {
        match (self.builder.type_of(value).is_float(), ty.is_float()) {
            (true, true) => self.builder.convert(Conversion::FloatResize, value, ty),
            (true, false) => self.builder.convert(Conversion::FloatToSigned, value, ty),
            (false, true) => self.builder.convert(Conversion::SignedToFloat, value, ty),
            (false, false) => self.builder.resize(value, ty, true),
        }
    }

    /// A choice by a branch.
    pub fn either(&mut self, condition: Value, if_true: &[Value], if_false: &[Value]) -> Vec<Value> {
        let types: Vec<Type> = if_true.iter().map(|&value| self.builder.type_of(value)).collect();
        let block = self.builder.add_block(&types);
        let edge = |arguments: &[Value]| Edge { block, arguments: arguments.to_vec() };
        self.builder.branch(condition, edge(if_true), edge(if_false));
        self.builder.block = block;
        self.builder.parameters(block).to_vec()
    }

    /// A loop inside the loop, which goes on while an input is true.
    pub fn repeat(&mut self, start: &[Value], step: impl FnOnce(&mut Body, &[Value]) -> Vec<Value>) -> Vec<Value> {
        let types: Vec<Type> = start.iter().map(|&value| self.builder.type_of(value)).collect();
        let [head, inside, after] = [&types[..], &[], &[]].map(|types| self.builder.add_block(types));
        self.builder.jump(head, start);
        self.builder.block = head;
        let (states, again) = (self.builder.parameters(head).to_vec(), self.input(Type::BOOL, 0.0, 1.0));
        self.builder.branch(again, inside, after);
        self.builder.block = inside;
        let next = step(self, &states);
        self.builder.jump(head, &next);
        self.builder.block = after;
        states
    }
}

pub struct Rig {
    function: Function,
    head: Block,
    inputs: Vec<(Value, Interval)>,
    facts: SecondaryMap<Value, Option<domains::Value>>,
}

impl Rig {
    pub fn new(ty: Type, start: &[f64], step: impl FnOnce(&mut Body, &[Value]) -> Vec<Value>) -> Rig {
        let mut body = Body { builder: Builder::new("filter", Signature::default()), inputs: Vec::new() };
        let head = body.builder.add_block(&vec![ty; start.len()]);
        let start: Vec<Value> = start.iter().map(|&x| body.builder.value(Op::Const(bits(ty, x)), ty)).collect();
        body.builder.jump(head, &start);
        body.builder.block = head;
        let states = body.builder.parameters(head).to_vec();
        let next = step(&mut body, &states);
        body.builder.jump(head, &next);

        let mut rig = Rig { function: body.builder.finish(), head, inputs: body.inputs, facts: SecondaryMap::new() };
        let (cfg, ranges) = (Cfg::new(&rig.function), rig.ranges());
        for filter in crate::find(&rig.function, &cfg) {
            filter.bound(&|_, value| ranges[value]).into_iter().for_each(|(value, fact)| rig.facts[value] = Some(fact));
        }
        rig
    }

    /// One pass, with anything at all in the parameters of loops.
    fn ranges(&self) -> SecondaryMap<Value, Option<domains::Value>> {
        let (function, cfg) = (&self.function, Cfg::new(&self.function));
        let mut ranges: SecondaryMap<Value, Option<domains::Value>> = SecondaryMap::new();
        for &(value, range) in &self.inputs {
            let order = if range.lo < 0.0 { order(function.values[value]) } else { Order::Unsigned };
            let order = if function.values[value].is_float() { Order::Float } else { order };
            ranges[value] = Some(domains::Value::within(function.values[value], order, range));
        }
        for &block in cfg.reverse_postorder() {
            let data = &function.blocks[block];
            for &parameter in data.parameters.iter().filter(|_| cfg.is_loop_header(block)) {
                ranges[parameter] = Some(domains::Value::top(function.values[parameter]));
            }
            for inst in data.insts.iter().filter(|inst| !matches!(inst.op, Op::Input(_))) {
                let mut operands = Vec::new();
                inst.op.for_each_operand(|operand| operands.push(ranges[operand].unwrap()));
                ranges[inst.results[0]] = Some(domains::forward(&inst.op, &operands, function.values[inst.results[0]]));
            }
            for edge in data.exit.edges() {
                for (&parameter, &argument) in function.blocks[edge.block].parameters.iter().zip(&edge.arguments) {
                    let passed = ranges[argument].unwrap();
                    ranges[parameter] = Some(ranges[parameter].map_or(passed, |earlier| earlier.join(&passed)));
                }
            }
        }
        ranges
    }

    pub fn state(&self, index: usize) -> Value {
        self.function.blocks[self.head].parameters[index]
    }

    pub fn bound(&self, value: Value) -> Option<Interval> {
        self.facts[value].map(|fact| {
            assert!(!fact.ty().is_float() || fact.is_finite());
            fact.reals(order(fact.ty())).unwrap()
        })
    }

    /// The values that `watched` takes, with every fact checked on the way. `input` is given the number of those so
    /// far, and the index of an input, and says where in its range that is, from -1 to 1.
    pub fn run(&self, watched: Value, count: usize, mut input: impl FnMut(usize, usize) -> f64) -> Vec<f64> {
        let function = &self.function;
        let (mut values, mut seen) = (SecondaryMap::<Value, u128>::new(), Vec::new());
        let define = |values: &mut SecondaryMap<Value, u128>, seen: &mut Vec<f64>, value: Value, bits: u128| {
            let ty = function.values[value];
            let number = if ty.is_float() { ty.float(bits) } else { ty.signed(bits) as f64 };
            let fact = &self.facts[value];
            assert!(fact.as_ref().is_none_or(|fact| fact.contains(bits)), "{value} is {number}, not in {fact:?}");
            values[value] = bits;
            seen.extend((value == watched).then_some(number));
        };
        let (mut data, mut operands) = (function.blocks.values().next().unwrap(), Vec::new());
        while seen.len() < count {
            for inst in &data.insts {
                let ty = function.values[inst.results[0]];
                operands.clear();
                inst.op.for_each_operand(|operand| operands.push((function.values[operand], values[operand])));
                let result = ir::evaluate(&inst.op, &operands, ty).unwrap_or_else(|| {
                    let index = operands[0].1 as usize;
                    let (range, share) = (self.inputs[index].1, (input(seen.len(), index) + 1.0) / 2.0);
                    bits(ty, (range.lo * (1.0 - share) + range.hi * share).clamp(range.lo, range.hi))
                });
                define(&mut values, &mut seen, inst.results[0], result);
            }
            let otherwise = matches!(data.exit, Exit::Branch { condition, .. } if values[condition] == 0);
            let edge = data.exit.edges().nth(otherwise.into()).unwrap();
            let passed: Vec<u128> = edge.arguments.iter().map(|&argument| values[argument]).collect();
            data = &function.blocks[edge.block];
            data.parameters.iter().zip(passed).for_each(|(&to, bits)| define(&mut values, &mut seen, to, bits));
        }
        seen
    }

    /// The greatest magnitude under the worst first input: the signs of the impulse response, backward, and their
    /// opposites. The other inputs stay where `others` puts them.
    pub fn worst(&self, watched: Value, steps: usize, others: f64) -> f64 {
        let run = |first: &dyn Fn(usize) -> f64| {
            self.run(watched, steps, |step, index| if index == 0 { first(step) } else { others })
        };
        let (quiet, struck) = (run(&|_| 0.0), run(&|step| f64::from(step == 1)));
        let sign = |step: usize| {
            let lag = (steps - step).min(steps - 1);
            (struck[lag] - quiet[lag]).signum()
        };
        [run(&sign), run(&|step| -sign(step))].concat().into_iter().fold(0.0, |most, x| x.abs().max(most))
    }
}

fn order(ty: Type) -> Order {
    if ty.is_float() { Order::Float } else { Order::Signed }
}

fn bits(ty: Type, number: f64) -> u128 {
    if ty.is_float() { ty.float_bits(number) } else { number.round() as i128 as u128 & ty.mask() }
}
