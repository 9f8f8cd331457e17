//! Seeded random programs: any control flow, calls, memory, and integers of every width.

use ir::{
    Address, BinaryOp, Block, Conversion, Edge, Exit, FaultKind, Func, GlobalData, MathFn, MemoryOp, Op, Order,
    OverflowOp, Phase, Predicate, Program, Type, UnaryOp, Value,
};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{Draft, WORDS, program};

pub type Random = Xoshiro256PlusPlus;

pub const CELLS: usize = 6;

/// No object is smaller, so that most accesses succeed.
const OBJECT_BYTES: u64 = 64;

pub const INTEGER_OPS: [BinaryOp; 13] = {
    use BinaryOp::*;
    [Add, Sub, Mul, SDiv, UDiv, SRem, URem, And, Or, Xor, Shl, LShr, AShr]
};

/// Bits that are often at an edge of the type.
pub fn interesting(random: &mut Random, ty: Type) -> u128 {
    let near_power = (1u128 << random.random_range(0..ty.bits())).wrapping_add_signed(random.random_range(-1..=1));
    let specials = [0.0, -0.0, 0.5, -1.5, 2.5, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 1e-310];
    let bits = match random.random_range(0..6) {
        0 => random.random(),
        1 | 2 if ty.is_float() => ty.float_bits(*specials.choose(random).unwrap()),
        3 if ty.is_float() => ty.float_bits(random.random_range(-300.0..300.0)),
        _ if ty.is_float() => {
            ty.float_bits(2f64.powi(random.random_range(0..130)) * [1.0, -1.0].choose(random).unwrap())
        }
        1 => near_power,
        2 => near_power.wrapping_neg(),
        3 => (ty.mask() >> 1) + random.random_range(0..=1),
        _ => random.random_range(-2..5i128) as u128,
    };
    bits & ty.mask()
}

pub fn random_program(seed: u64) -> (Program, Func) {
    let mut random = Random::seed_from_u64(seed);
    let mut types = vec![Type::BOOL, Type::I32, Type::I64, Type::F32, Type::F64, Type::Ptr];
    types.push(*[Type::I8, Type::I16, Type::I128].choose(&mut random).unwrap());
    types.push(Type::Int(1 + (seed % 128) as u8));
    program(|d| {
        d.program.target.pointer_bytes = *[8, 8, 8, 4, 2].choose(&mut random).unwrap();
        Generator { random, types, values: Vec::new(), callees: Vec::new(), lines: 0 }.entry(d);
    })
}

struct Generator {
    random: Random,
    types: Vec<Type>,
    /// Those that dominate the place where code is added.
    values: Vec<Value>,
    callees: Vec<Func>,
    lines: u32,
}

impl Generator {
    fn choose<T: Copy>(&mut self, items: &[T]) -> T {
        *items.choose(&mut self.random).unwrap()
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.random.random_ratio(1, odds)
    }

    fn some_type(&mut self, fits: impl Fn(Type) -> bool) -> Type {
        self.choose(&self.types.iter().copied().filter(|&ty| fits(ty)).collect::<Vec<_>>())
    }

    fn some_types(&mut self, most: usize) -> Vec<Type> {
        (0..self.random.random_range(0..=most)).map(|_| self.some_type(|_| true)).collect()
    }

    fn pick(&mut self, d: &mut Draft, ty: Type) -> Value {
        let known: Vec<Value> = self.values.iter().rev().copied().filter(|&v| d.type_of(v) == ty).take(6).collect();
        if known.is_empty() || self.one_in(if ty == Type::Ptr { 300 } else { 5 }) {
            return d.value(Op::Const(interesting(&mut self.random, ty)), ty);
        }
        self.choose(&known)
    }

    fn pick_all(&mut self, d: &mut Draft, types: &[Type]) -> Vec<Value> {
        types.iter().map(|&ty| self.pick(d, ty)).collect()
    }

    fn pick_narrow(&mut self, d: &mut Draft) -> Value {
        let ty = self.some_type(|ty| ty.bits() <= 64);
        self.pick(d, ty)
    }

    /// Usually no more than `mask`.
    fn small(&mut self, d: &mut Draft, mask: i64) -> Value {
        let any = self.pick(d, Type::I64);
        if self.one_in(40) {
            return any;
        }
        if self.one_in(2) {
            return d.long(self.random.random_range(0..=mask));
        }
        let mask = d.long(mask);
        d.binary(BinaryOp::And, any, mask)
    }

    fn entry(&mut self, d: &mut Draft) {
        for (size, constant) in [(OBJECT_BYTES, false), (700, false), (OBJECT_BYTES, true)] {
            let bytes = (0..self.random.random_range(0..size)).map(|_| self.random.random()).collect();
            let pointers = d.program.globals.keys().map(|other| (0, Address::Global(other, 8))).take(1).collect();
            d.program.globals.push(GlobalData {
                name: format!("g{size}"),
                size,
                bytes,
                pointers,
                constant,
                variable: None,
            });
        }
        for _ in 0..self.random.random_range(0..4) {
            let (parameters, results) = (self.some_types(10), self.some_types(5));
            d.define("callee", &parameters, &results, |d, itself, parameters| {
                let recurses = self.one_in(6);
                self.callees.extend(recurses.then_some(itself));
                self.values = parameters.to_vec();
                self.body(d);
                self.callees.push(itself);
                self.pick_all(d, &results)
            });
        }
        self.values.clear();
        d.effect(Op::Phase(Phase::Subject));
        self.body(d);
    }

    /// Blocks with any edges between them, irreducible loops among them. The last is left open.
    fn body(&mut self, d: &mut Draft) {
        for ty in self.types.clone() {
            let value = match ty {
                Type::Ptr => self.object(d),
                _ if ty.bits() <= 64 => d.input(self.random.random_range(0..=CELLS as i64), ty),
                _ => self.convert(d, ty),
            };
            self.values.push(value);
        }
        self.instructions(d);
        let common = self.values.clone();
        let blocks: Vec<Block> =
            (0..self.random.random_range(1..6)).map(|_| d.add_block(&self.some_types(6))).collect();
        for (k, &block) in blocks.iter().enumerate() {
            self.exit(d, &blocks, k);
            d.block = block;
            self.values = [&common[..], d.parameters(block)].concat();
            self.instructions(d);
        }
    }

    fn exit(&mut self, d: &mut Draft, blocks: &[Block], next: usize) {
        let mut edge = |this: &mut Self, candidates: &[Block]| {
            let block = this.choose(candidates);
            let types: Vec<Type> = d.parameters(block).iter().map(|&parameter| d.type_of(parameter)).collect();
            Edge { block, arguments: this.pick_all(d, &types) }
        };
        let onward = edge(self, &blocks[next..=next]);
        let others = [0, 0, next, next].map(|first| edge(self, &blocks[first..]));
        let exit = match self.random.random_range(0..4) {
            0 => Exit::Jump(onward),
            1 => {
                let ty = self.some_type(Type::is_int);
                let mut cases: Vec<_> = others.map(|edge| (interesting(&mut self.random, ty), edge)).into();
                cases.sort_by_key(|(case, _)| *case);
                cases.dedup_by_key(|(case, _)| *case);
                Exit::Switch { value: self.pick(d, ty), cases, default: onward }
            }
            _ => Exit::Branch {
                condition: self.pick(d, Type::BOOL),
                if_true: self.choose(&others.each_ref()).clone(),
                if_false: onward,
            },
        };
        if let (&Exit::Branch { condition, .. }, true) = (&exit, self.one_in(2)) {
            show(d, condition);
        }
        d.exit(exit);
    }

    fn instructions(&mut self, d: &mut Draft) {
        for _ in 0..self.random.random_range(2..16) {
            self.lines += 1;
            d.line(self.lines);
            let results = match self.random.random_range(0..20) {
                0..10 => vec![self.arithmetic(d)],
                10..15 => self.memory(d),
                15 | 16 => self.call(d),
                _ => self.effect(d),
            };
            for &result in &results {
                if self.random.random_ratio(2, 3) {
                    show(d, result);
                }
            }
            self.values.extend(results);
        }
    }

    fn arithmetic(&mut self, d: &mut Draft) -> Value {
        use {BinaryOp::*, OverflowOp::*, UnaryOp::*};
        let ty = self.some_type(|_| true);
        let (a, b) = (self.pick(d, ty), self.pick(d, ty));
        match self.random.random_range(0..10) {
            0 => {
                let condition = self.pick(d, Type::BOOL);
                d.select(condition, a, b)
            }
            1 | 2 => {
                let order = match ty {
                    Type::Int(_) => self.choose(&[Order::Signed, Order::Unsigned]),
                    Type::Ptr => Order::Unsigned,
                    _ => Order::Float,
                };
                let [less, equal, greater, unordered]: [bool; 4] = self.random.random();
                d.compare(Predicate { order, less, equal, greater, unordered: unordered && ty.is_float() }, a, b)
            }
            _ if ty == Type::Ptr => {
                let address_type = Type::Int(8 * d.program.target.pointer_bytes);
                let address = d.convert(Conversion::PointerToInt, a, address_type);
                show(d, address);
                d.convert(Conversion::IntToPointer, address, Type::Ptr)
            }
            3 | 4 => self.convert(d, ty),
            5 if ty.is_float() => d.unary(self.choose(&[FNeg, FAbs, Sqrt, Floor, Ceil, Trunc, RoundEven]), a),
            6 if ty.is_float() => self.math(d, ty),
            _ if ty.is_float() => {
                let result = d.binary(self.choose(&[FAdd, FSub, FMul, FDiv, CopySign]), a, b);
                with_plain_nan(d, result)
            }
            5 if ty.bits().is_multiple_of(8) && self.one_in(4) => d.unary(SwapBytes, a),
            5 => d.unary(self.choose(&[LeadingZeros, TrailingZeros, CountOnes, ReverseBits]), a),
            6 => d.value(Op::Overflows(self.choose(&[SAdd, UAdd, SSub, USub, SMul, UMul]), a, b), Type::BOOL),
            _ => d.binary(self.choose(&INTEGER_OPS), a, b),
        }
    }

    fn convert(&mut self, d: &mut Draft, to: Type) -> Value {
        use Conversion::*;
        let from = self.some_type(|ty| ty != Type::Ptr && ty != to);
        let a = self.pick(d, from);
        let conversion = match (from.is_float(), to.is_float()) {
            (false, false) => return d.resize(a, to, self.one_in(2)),
            (true, true) => FloatResize,
            _ if from.bits() == to.bits() && self.one_in(2) => Bitcast,
            (true, false) => self.choose(&[FloatToSigned, FloatToUnsigned]),
            (false, true) => self.choose(&[SignedToFloat, UnsignedToFloat]),
        };
        d.convert(conversion, a, to)
    }

    fn math(&mut self, d: &mut Draft, ty: Type) -> Value {
        use MathFn::*;
        let function = self.choose(MathFn::ALL);
        let mut types = vec![ty; function.arity()];
        if matches!(function, Ldexp | Powi | Jn | Yn) {
            types[1] = Type::I32;
        }
        let arguments = self.pick_all(d, &types);
        d.value(Op::Math(function, arguments), if matches!(function, Ilogb | FrexpExponent) { Type::I32 } else { ty })
    }

    fn object(&mut self, d: &mut Draft) -> Value {
        match self.random.random_range(0..7) {
            0..3 => d.local(OBJECT_BYTES + self.choose(&[0, 0, 3, 1000])),
            3 | 4 => {
                let index = if self.one_in(8) { 2 } else { self.choose(&[0, 1]) };
                d.value(Op::GlobalAddress(ir::Global::from_u32(index)), Type::Ptr)
            }
            _ => {
                let extra = self.small(d, 511);
                let size = d.plus(extra, OBJECT_BYTES as i64);
                d.allocate(
                    self.choose(&[MemoryOp::Allocate, MemoryOp::AllocateLocal, MemoryOp::AllocateArgument]),
                    size,
                )
            }
        }
    }

    fn address(&mut self, d: &mut Draft) -> Value {
        let mut address = self.pick(d, Type::Ptr);
        for _ in 0..self.random.random_range(0..4) {
            let scale = if self.one_in(30) {
                interesting(&mut self.random, Type::I64) as i64
            } else {
                self.choose(&[1, 2, 3, 4])
            };
            let index = self.small(d, 7);
            address = d.element(address, index, scale);
        }
        address
    }

    fn memory(&mut self, d: &mut Draft) -> Vec<Value> {
        let (address, ty) = (self.address(d), self.some_type(|_| true));
        let (op, operands, results) = match self.random.random_range(0..40) {
            0..12 if ty != Type::Ptr || self.one_in(8) => return vec![d.load(ty, address)],
            0..24 => {
                let value = self.pick(d, ty);
                d.store(address, value);
                return if self.one_in(2) { vec![d.load(ty, address)] } else { Vec::new() };
            }
            24..28 => return vec![self.object(d)],
            28 | 29 => return vec![address],
            30 | 31 => return d.push(Op::Extent(address), &[Type::I64; 2]),
            32 => (MemoryOp::Copy, vec![address, self.address(d), self.small(d, 7)], None),
            33 | 34 => (MemoryOp::Move, vec![address, self.address(d), self.small(d, 31)], None),
            35 => (MemoryOp::Fill, vec![address, d.input(0, Type::I8), self.small(d, 31)], None),
            36 => (MemoryOp::MarkLocals, vec![], Some(Type::I64)),
            37 => (MemoryOp::ReleaseLocals, vec![self.small(d, 7)], None),
            choice => {
                let block = if self.one_in(4) { self.pick(d, Type::Ptr) } else { d.malloc(40) };
                match choice {
                    38 => (MemoryOp::Free, vec![block], None),
                    _ => (MemoryOp::Reallocate, vec![block, self.small(d, 511)], Some(Type::Ptr)),
                }
            }
        };
        d.push(Op::Memory(op, operands), results.as_slice())
    }

    fn call(&mut self, d: &mut Draft) -> Vec<Value> {
        let callees = self.callees.clone();
        let Some(&callee) = callees.choose(&mut self.random) else { return Vec::new() };
        let signature = d.program.functions[callee].signature.clone();
        let arguments = self.pick_all(d, &signature.parameters);
        if !self.one_in(4) {
            return d.call(callee, &arguments);
        }
        let target = if self.one_in(10) { self.choose(&callees) } else { callee };
        let callee =
            if self.one_in(20) { self.pick(d, Type::Ptr) } else { d.value(Op::FunctionAddress(target), Type::Ptr) };
        d.push(Op::CallIndirect { callee, arguments }, &signature.results)
    }

    fn effect(&mut self, d: &mut Draft) -> Vec<Value> {
        let op = match self.random.random_range(0..30) {
            0 => Op::Check { ok: self.pick(d, Type::BOOL), fault: d.program.add_fault(FaultKind::Shift, "a check") },
            1 => Op::Assume(self.pick(d, Type::BOOL)),
            2..5 => Op::Phase(self.choose(&[Phase::Setup, Phase::Subject, Phase::Subject, Phase::Verdict])),
            5..9 => {
                let (index, ty) = (self.small(d, 7), self.some_type(|ty| ty.bits() <= 64 && ty != Type::Ptr));
                return vec![d.value(Op::Input(index), ty)];
            }
            9..14 => {
                let operands = [self.pick_narrow(d), self.pick_narrow(d)];
                d.probe(None, operands);
                return Vec::new();
            }
            _ => Op::Output { index: self.small(d, WORDS as i64), value: self.pick_narrow(d) },
        };
        d.push(op, &[])
    }
}

/// Which of two NaNs an operation passes on is the one thing in which executors may differ.
fn with_plain_nan(d: &mut Draft, value: Value) -> Value {
    let (is_nan, ty) = (d.compare(Order::Float.ne(), value, value), d.type_of(value));
    let nan = d.float(ty, f64::NAN);
    d.select(is_nan, nan, value)
}

/// Joins all of a value's bits to the path.
pub fn show(d: &mut Draft, value: Value) {
    let ty = d.type_of(value);
    if ty.bits() <= 64 {
        d.probe(Some(value), [value; 2]);
        return;
    }
    let half = d.int(ty, 64);
    for part in [value, d.binary(BinaryOp::LShr, value, half)] {
        let part = d.resize(part, Type::I64, false);
        show(d, part);
    }
}
