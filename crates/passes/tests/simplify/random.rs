//! Random functions that reach small slots in every way, along arbitrary and irreducible control flow.

use exec::Outcome;
use ir::*;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{WORDS, simplified};

const TYPES: [Type; 9] =
    [Type::BOOL, Type::I8, Type::I16, Type::Int(24), Type::I32, Type::I64, Type::I128, Type::F32, Type::F64];
const OBJECT_BYTES: u64 = 24;

#[test]
fn random_programs_behave_the_same() {
    let seeds = std::env::var("SEAMLINE_SEEDS").map_or(3000, |count| count.parse().unwrap());
    let (mut returned, mut faulted, mut slots_before, mut slots_after) = (0, 0, 0, 0);
    for seed in 0..seeds {
        println!("seed {seed}");
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let inputs: Vec<[u64; 4]> = (0..6).map(|_| rng.random::<[u64; 4]>().map(|x| x >> (x % 64))).collect();
        let (program, entry) = program(&mut rng);
        let (after, observations) = simplified(&program, entry, &inputs);
        returned += observations.iter().filter(|it| it.outcome == Outcome::Returned).count() as u64;
        faulted += observations.iter().filter(|it| it.outcome == Outcome::Faulted).count() as u64;
        slots_before += program.functions[entry].slots.len();
        slots_after += after.functions[entry].slots.len();
    }
    assert!(returned > 2 * seeds && faulted > seeds / 4, "{returned} runs returned and {faulted} faulted");
    assert!(2 * slots_after < slots_before, "{slots_after} of {slots_before} slots are left");
}

fn program(rng: &mut Xoshiro256PlusPlus) -> (Program, Func) {
    let target = Target { pointer_bytes: *[2, 4, 8, 8].choose(rng).unwrap() };
    let mut program = Program { target, ..Program::default() };
    let file = program.sources.add_file(SourceFile { path: "random.c".into(), is_users: true, text: None });
    program.add_fault(FaultKind::Contract, "planted");
    for name in ["first", "second"] {
        let bytes = (0..rng.random_range(0..=OBJECT_BYTES)).map(|_| rng.random()).collect();
        let (constant, pointers) = (rng.random_ratio(1, 8), Vec::new());
        program.globals.push(GlobalData {
            name: name.into(),
            size: OBJECT_BYTES,
            bytes,
            pointers,
            constant,
            variable: None,
        });
    }
    let callees = rng.random_range(0..3);
    for index in 0..=callees {
        let signature = match index < callees {
            true => Signature { parameters: vec![Type::Ptr, Type::I64], results: vec![Type::I64] },
            false => Signature::default(),
        };
        let code = Builder::new(format!("function{index}"), signature);
        let writer =
            Writer { code, program: &mut program, rng, file, objects: Vec::new(), numbers: Vec::new(), holder: None };
        let function = writer.function();
        program.functions.push(function);
    }
    (program, Func::new(callees))
}

struct Writer<'a> {
    code: Builder,
    program: &'a mut Program,
    rng: &'a mut Xoshiro256PlusPlus,
    file: File,
    /// Addresses of objects that hold numbers only, so that no output depends on where an object lies.
    objects: Vec<Value>,
    /// Values that may be used in the current block.
    numbers: Vec<Value>,
    /// A slot that holds one of `objects`.
    holder: Option<Value>,
}

impl Writer<'_> {
    fn function(mut self) -> Function {
        self.next_line();
        for _ in 0..self.rng.random_range(1..5) {
            self.objects.push(self.code.slot(SlotData { size: OBJECT_BYTES, variable: None }));
        }
        let global = Global::new(self.rng.random_range(0..2));
        self.objects.push(self.code.value(Op::GlobalAddress(global), Type::Ptr));
        if let [pointer, number] = *self.code.parameters(Block::ENTRY) {
            self.objects.push(pointer);
            self.numbers.push(number);
        }
        let [holder, fuel] = [8, 1].map(|size| self.code.slot(SlotData { size, variable: None }));
        self.code.store(holder, self.objects[0]);
        self.holder = Some(holder);
        let blocks: Vec<Block> = (0..self.rng.random_range(1..8)).map(|_| self.code.add_block(&[Type::I32])).collect();
        let last = self.code.add_block(&[]);
        self.statements();
        let shared = self.numbers.len();
        let first = self.edge(&blocks[..1]);
        self.code.exit(Exit::Jump(first));
        for &block in &blocks {
            self.code.block = block;
            self.numbers.truncate(shared);
            self.numbers.push(self.code.parameters(block)[0]);
            self.statements();
            self.spend(fuel, last);
            self.leave(&blocks, last);
        }
        self.code.block = last;
        self.numbers.truncate(shared);
        for _ in 0..4 {
            self.load();
            self.output();
        }
        let results = self.code.function.signature.results.clone().into_iter().map(|ty| self.number(ty)).collect();
        self.code.exit(Exit::Return(results));
        self.code.finish()
    }

    fn next_line(&mut self) {
        let line = self.program.functions.len() as u32 * 10_000 + self.code.function.values.len() as u32 + 1;
        self.code.at =
            self.program.sources.intern(Location { file: self.file, line, column: 1, inlined_at: Loc::UNKNOWN });
    }

    /// Counts the blocks that ran, so that every loop ends.
    fn spend(&mut self, fuel: Value, last: Block) {
        let (spent, one, limit) =
            (self.code.load(Type::I8, fuel), self.code.int(Type::I8, 1), self.code.int(Type::I8, 7));
        let spent = self.code.binary(BinaryOp::Add, spent, one);
        self.code.store(fuel, spent);
        let (more, next) = (self.code.compare(Order::Unsigned.lt(), spent, limit), self.code.add_block(&[]));
        self.code.branch(more, next, last);
        self.code.block = next;
    }

    fn edge(&mut self, blocks: &[Block]) -> Edge {
        Edge { block: *blocks.choose(self.rng).unwrap(), arguments: vec![self.number(Type::I32)] }
    }

    fn leave(&mut self, blocks: &[Block], last: Block) {
        let (first, second) = (self.edge(blocks), self.edge(blocks));
        let exit = match self.rng.random_range(0..4) {
            0 => Exit::Jump(first),
            1 => Exit::Switch {
                value: self.number(Type::I8),
                cases: vec![(0, first), (1, last.into())],
                default: second,
            },
            _ => Exit::Branch { condition: self.number(Type::BOOL), if_true: first, if_false: second },
        };
        self.code.exit(exit);
    }

    fn statements(&mut self) {
        for _ in 0..self.rng.random_range(0..12) {
            self.next_line();
            match self.rng.random_range(0..40) {
                0..8 => self.load(),
                8..16 => {
                    let ty = *TYPES.choose(self.rng).unwrap();
                    let (address, value) = (self.address(ty.bits().div_ceil(8).into()), self.number(ty));
                    self.code.store(address, value);
                }
                16..19 => self.range(),
                19..30 => self.arithmetic(),
                30..33 => {
                    let index = self.code.int(Type::I64, self.rng.random_range(0..4));
                    self.numbers.push(self.code.value(Op::Input(index), Type::I64));
                }
                33..36 => self.call(),
                36 => self.code.store(self.holder.unwrap(), *self.objects.choose(self.rng).unwrap()),
                37 if self.rng.random_ratio(1, 8) => {
                    let ok = self.number(Type::BOOL);
                    self.code.effect(Op::Check { ok, fault: FaultId::new(0) });
                }
                _ => self.output(),
            }
        }
    }

    /// Room for `size` bytes, nearly always.
    fn address(&mut self, size: u64) -> Value {
        let object = match self.rng.random_ratio(1, 20) {
            true => self.code.load(Type::Ptr, self.holder.unwrap()),
            false => *self.objects.choose(self.rng).unwrap(),
        };
        let offset = self.rng.random_range(0..=OBJECT_BYTES - size) as i64;
        // A copy that both strays and writes to a constant may be reported as either.
        let may_stray = self.program.globals.values().all(|global| !global.constant);
        let offset = match self.rng.random_range(0..300) {
            0 if may_stray => offset + 9,
            1 if may_stray => offset - 9,
            2..40 => offset,
            _ => offset - offset % size.next_power_of_two() as i64,
        };
        let detour = self.rng.random_range(-1..2) * 32;
        let far = self.code.offset(object, offset + detour);
        self.code.offset(far, -detour)
    }

    fn load(&mut self) {
        let ty = *TYPES.choose(self.rng).unwrap();
        let address = self.address(ty.bits().div_ceil(8).into());
        self.numbers.push(self.code.load(ty, address));
    }

    fn range(&mut self) {
        let size = *[0, 1, 3, 4, 8, 8, 16, 24, 24].choose(self.rng).unwrap();
        let op = *[MemoryOp::Fill, MemoryOp::Move, MemoryOp::Move, MemoryOp::Copy].choose(self.rng).unwrap();
        let source = if op == MemoryOp::Fill { self.number(Type::I8) } else { self.address(size) };
        let arguments = vec![self.address(size), source, self.code.int(Type::I64, size.into())];
        self.code.effect(Op::Memory(op, arguments));
    }

    fn call(&mut self) {
        let Some(&callee) = self.program.functions.keys().collect::<Vec<_>>().choose(self.rng) else { return };
        let arguments = vec![*self.objects.choose(self.rng).unwrap(), self.number(Type::I64)];
        let op = match self.rng.random_ratio(1, 4) {
            true => Op::CallIndirect { callee: self.code.value(Op::FunctionAddress(callee), Type::Ptr), arguments },
            false => Op::Call { callee, arguments },
        };
        self.numbers.push(self.code.value(op, Type::I64));
    }

    fn output(&mut self) {
        let (index, value) =
            (self.code.int(Type::I64, self.rng.random_range(0..WORDS as i128)), self.number(Type::I64));
        self.code.effect(Op::Output { index, value });
    }

    /// A chain of the shifts, masks and comparisons that folding looks through.
    fn arithmetic(&mut self) {
        use BinaryOp::*;
        let ty = *TYPES[..7].choose(self.rng).unwrap();
        let mut value = self.number(ty);
        let amount = self.rng.random_range(0..=ty.bits());
        for _ in 0..self.rng.random_range(1..6) {
            let op =
                *[And, And, Or, Or, Xor, Shl, Shl, LShr, LShr, AShr, Add, Sub, Mul, UDiv].choose(self.rng).unwrap();
            let low = ty.mask().unbounded_shr(ty.bits() - amount) as i128;
            let other = match (op, self.rng.random_range(0..4)) {
                (Shl | LShr | AShr, 0..3) => self.code.int(ty, amount.into()),
                (_, 0) => self.code.int(ty, low),
                (_, 1) => self.code.int(ty, !low),
                _ => self.number(ty),
            };
            value = self.code.binary(op, value, other);
            self.numbers.push(value);
        }
        if self.rng.random() {
            let order = *[Order::Signed, Order::Unsigned].choose(self.rng).unwrap();
            let [less, equal, greater] = self.rng.random();
            let other = self.number(ty);
            self.numbers.push(self.code.compare(
                Predicate { order, less, equal, greater, unordered: false },
                value,
                other,
            ));
        }
    }

    fn number(&mut self, ty: Type) -> Value {
        let recent = &self.numbers[self.numbers.len().saturating_sub(3)..];
        let Some(&value) = recent.choose(self.rng).filter(|_| self.rng.random_ratio(4, 5)) else {
            let bits = *[0, 1, 2, u128::MAX, self.rng.random()].choose(self.rng).unwrap();
            return self.code.value(Op::Const(bits & ty.mask()), ty);
        };
        let integer = |ty: Type| Type::Int(ty.bits() as u8);
        let own = self.code.type_of(value);
        let bits = if own.is_float() { self.code.convert(Conversion::Bitcast, value, integer(own)) } else { value };
        let bits = self.code.resize(bits, integer(ty), self.rng.random_ratio(1, 4));
        if ty.is_float() { self.code.convert(Conversion::Bitcast, bits, ty) } else { bits }
    }
}
