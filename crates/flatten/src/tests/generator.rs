//! Seeded random programs that use and misuse memory.

use ir::{
    Address, BinaryOp, Builder, Conversion, Edge, Exit, Func, Function, GlobalData, MemoryOp, Op, Order, Program,
    Signature, SlotData, Type, Value,
};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub const INPUTS: usize = 4;

/// Each of `inputs` gives the cell with its index, the last as an arbitrary index. `watch` takes a 64-bit number.
/// None has a body.
pub struct Generated {
    pub program: Program,
    pub entry: Func,
    pub inputs: Vec<Func>,
    pub watch: Func,
}

pub fn generate(seed: u64) -> Generated {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut program = Program::default();
    program.target.pointer_bytes = *[8, 8, 4].choose(&mut random).unwrap();
    let mut declare = |parameters: &[Type], results: &[Type]| {
        program
            .functions
            .push(Function::new("f", Signature { parameters: parameters.to_vec(), results: results.to_vec() }))
    };
    let inputs: Vec<Func> = (0..INPUTS).map(|_| declare(&[], &[Type::I64])).collect();
    let (watch, entry) = (declare(&[Type::I64], &[]), declare(&[], &[]));
    let helpers: Vec<Func> = (0..2).map(|_| declare(&[Type::I64, Type::Ptr], &[Type::Ptr])).collect();
    for constant in [false, random.random(), false] {
        let size = *[32, 48, 200].choose(&mut random).unwrap();
        let bytes = (0..random.random_range(0..=size)).map(|_| random.random_range(0..3)).collect();
        let pointers =
            program.globals.keys().next().filter(|_| random.random_ratio(1, 3)).map(|it| (8, Address::Global(it, 8)));
        let pointers = Vec::from_iter(pointers);
        program.globals.push(GlobalData { name: "g".into(), size, bytes, pointers, constant, variable: None });
    }
    // Programs of one type keep their arrays in fields, where mixed ones cut them up.
    let all = [Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64];
    let count = *[1, 1, 2, 6].choose(&mut random).unwrap();
    let types: Vec<Type> = all.choose_multiple(&mut random, count).copied().collect();
    for (rank, &id) in helpers.iter().chain([&entry]).enumerate() {
        let builder = Builder::new("f", program.functions[id].signature.clone());
        let (numbers, pointers) =
            builder.parameters(builder.block).iter().partition(|&&it| builder.type_of(it) != Type::Ptr);
        let callees = helpers[..rank].to_vec();
        let mut writer = Writer {
            builder,
            random: &mut random,
            program: &program,
            types: &types,
            numbers,
            pointers,
            callees,
            watch,
        };
        writer.body(id, if id == entry { &inputs } else { &[] });
        program.functions[id] = writer.builder.finish();
    }
    Generated { program, entry, inputs, watch }
}

struct Writer<'a> {
    builder: Builder,
    random: &'a mut Xoshiro256PlusPlus,
    program: &'a Program,
    types: &'a [Type],
    /// Small 64-bit numbers.
    numbers: Vec<Value>,
    pointers: Vec<Value>,
    callees: Vec<Func>,
    watch: Func,
}

impl Writer<'_> {
    fn body(&mut self, id: Func, inputs: &[Func]) {
        for &callee in inputs.iter().take(INPUTS - 1) {
            self.numbers.push(self.builder.value(Op::Call { callee, arguments: Vec::new() }, Type::I64));
        }
        let global = self.program.globals.keys().nth(self.random.random_range(0..3)).unwrap();
        let size = *[32, 64, 200, 600].choose(self.random).unwrap();
        let objects = [
            self.builder.value(Op::GlobalAddress(global), Type::Ptr),
            self.builder.slot(SlotData { size, variable: None }),
        ];
        if self.random.random_ratio(3, 4) {
            let operands = vec![objects[1], self.builder.int(Type::I8, 0), self.long(size.into())];
            self.builder.effect(Op::Memory(MemoryOp::Fill, operands));
        }
        self.pointers.extend(objects);
        self.statements(if inputs.is_empty() { 2 } else { 7 }, 1);
        if inputs.is_empty() && self.random.random_ratio(1, 3) {
            let (depth, zero, one) = (self.numbers[0], self.long(0), self.long(1));
            let [deeper, after] = [(); 2].map(|()| self.builder.add_block(&[]));
            let goes_on = self.builder.compare(Order::Signed.gt(), depth, zero);
            self.builder.branch(goes_on, deeper, after);
            self.builder.block = deeper;
            let arguments = vec![self.builder.binary(BinaryOp::Sub, depth, one), self.pointer()];
            self.builder.value(Op::Call { callee: id, arguments }, Type::Ptr);
            self.builder.jump(after, &[]);
            self.builder.block = after;
        }
        (0..if inputs.is_empty() { 1 } else { 3 }).for_each(|_| self.load());
        if let Some(&callee) = inputs.last().filter(|_| self.random.random()) {
            self.numbers = vec![self.builder.value(Op::Call { callee, arguments: Vec::new() }, Type::I64)];
            (0..2).for_each(|_| self.load());
        }
        let results = if inputs.is_empty() { vec![self.pointer()] } else { Vec::new() };
        self.builder.exit(Exit::Return(results));
    }

    fn statements(&mut self, count: usize, depth: usize) {
        for _ in 0..count {
            match self.random.random_range(0..if depth > 0 { 32 } else { 26 }) {
                0..6 => self.store(),
                6..11 => self.load(),
                11..13 => {
                    let pointer = self.element(self.ty_size());
                    self.pointers.push(pointer);
                }
                13..15 => self.keep_pointer(),
                15..19 => self.bulk(),
                19..22 => self.manage(),
                22..24 => self.relate(),
                24..26 => self.call(),
                26..28 => self.conditional(depth - 1),
                _ => self.repeat(depth - 1),
            }
        }
    }

    fn long(&mut self, number: i128) -> Value {
        self.builder.int(Type::I64, number)
    }

    fn number(&mut self) -> Value {
        let constant = self.random.random_range(0..4);
        if self.random.random_ratio(1, 3) { self.long(constant) } else { *self.numbers.choose(self.random).unwrap() }
    }

    fn pointer(&mut self) -> Value {
        *self.pointers.choose(self.random).unwrap()
    }

    fn ty_size(&self) -> i64 {
        self.program.target.size_of(self.types[0]) as i64
    }

    fn element(&mut self, size: i64) -> Value {
        let scale = *[size, size, size, size, size, size, 2 * size, 1].choose(self.random).unwrap();
        let (base, index) = (self.pointer(), self.number());
        let element = self.builder.value(Op::Offset { base, index, scale }, Type::Ptr);
        self.builder.offset(element, if self.random.random_ratio(1, 40) { -size } else { 0 })
    }

    fn scalar(&mut self) -> (Type, Value) {
        let ty = *self.types.choose(self.random).unwrap();
        (ty, self.element(self.program.target.size_of(ty) as i64))
    }

    fn store(&mut self) {
        let ((ty, address), number, salt) = (self.scalar(), self.number(), self.random.random_range(0..1 << 62));
        let salt = self.long(salt);
        let bits = self.builder.binary(BinaryOp::Xor, number, salt);
        let bits = self.builder.resize(bits, Type::Int(ty.bits() as u8), false);
        let value = if ty.is_float() { self.builder.convert(Conversion::Bitcast, bits, ty) } else { bits };
        self.builder.store(address, value);
    }

    fn load(&mut self) {
        let (ty, address) = self.scalar();
        let value = self.builder.load(ty, address);
        let bits = if ty.is_float() {
            self.builder.convert(Conversion::Bitcast, value, Type::Int(ty.bits() as u8))
        } else {
            value
        };
        self.show(bits);
    }

    fn show(&mut self, number: Value) {
        let arguments = vec![self.builder.resize(number, Type::I64, false)];
        self.builder.effect(Op::Call { callee: self.watch, arguments });
    }

    /// Stores a pointer, and loads one from the same place or from a copy.
    fn keep_pointer(&mut self) {
        let (mut address, pointer) = (self.element(self.program.target.pointer_bytes.into()), self.pointer());
        self.builder.store(address, pointer);
        if self.random.random() {
            let operands = vec![self.element(8), address, self.long(16)];
            address = operands[0];
            self.builder.effect(Op::Memory(MemoryOp::Move, operands));
        }
        self.statements(1, 0);
        let loaded = self.builder.load(Type::Ptr, address);
        self.pointers.push(loaded);
    }

    fn size(&mut self, least: i128) -> Value {
        let (count, least, unit) =
            (self.number(), self.long(least), *[self.ty_size(), 8, 3].choose(self.random).unwrap());
        let mut count = self.builder.binary(BinaryOp::Add, count, least);
        if self.random.random() {
            let narrow = self.builder.resize(count, Type::I32, true);
            count = self.builder.resize(narrow, Type::I64, true);
        }
        let unit = self.long(unit.into());
        self.builder.binary(BinaryOp::Mul, count, unit)
    }

    fn bulk(&mut self) {
        let op = *[MemoryOp::Fill, MemoryOp::Move, MemoryOp::Move, MemoryOp::Copy].choose(self.random).unwrap();
        let [to, mut source] =
            [(); 2].map(|()| if self.random.random() { self.pointer() } else { self.element(self.ty_size()) });
        if op == MemoryOp::Fill {
            let byte = self.number();
            source = self.builder.resize(byte, Type::I8, false);
        }
        let size = if self.random.random_ratio(1, 8) {
            self.builder.push(Op::Extent(to), &[Type::I64; 2])[1]
        } else {
            self.size(0)
        };
        self.builder.effect(Op::Memory(op, vec![to, source, size]));
    }

    fn manage(&mut self) {
        let size = self.size(12);
        let op = *[MemoryOp::Allocate, MemoryOp::Allocate, MemoryOp::AllocateLocal].choose(self.random).unwrap();
        let mut block = self.builder.value(Op::Memory(op, vec![size]), Type::Ptr);
        if self.random.random_ratio(3, 4) {
            let operands = vec![block, self.builder.int(Type::I8, 1), size];
            self.builder.effect(Op::Memory(MemoryOp::Fill, operands));
        }
        self.pointers.push(block);
        if op == MemoryOp::Allocate && self.random.random() {
            self.statements(2, 0);
            if self.random.random_ratio(3, 4) {
                self.pointers.retain(|&pointer| pointer != block);
            } else {
                block = self.pointer();
            }
            if self.random.random() {
                return self.builder.effect(Op::Memory(MemoryOp::Free, vec![block]));
            }
            let operands = vec![block, self.size(12)];
            self.pointers.push(self.builder.value(Op::Memory(MemoryOp::Reallocate, operands), Type::Ptr));
        }
    }

    fn relate(&mut self) {
        let (a, address) = (self.element(self.ty_size()), Type::Int(8 * self.program.target.pointer_bytes));
        let b =
            if self.random.random_ratio(1, 6) { self.builder.value(Op::Const(0), Type::Ptr) } else { self.pointer() };
        let number = match self.random.random_range(0..5) {
            0 => self.builder.compare(Order::Unsigned.eq(), a, b),
            1 => self.builder.compare(Order::Unsigned.lt(), a, b),
            2 => {
                let [a, b] = [a, b].map(|pointer| self.builder.convert(Conversion::PointerToInt, pointer, address));
                let (bytes, two) = (self.builder.binary(BinaryOp::Sub, a, b), self.builder.int(address, 2));
                self.builder.binary(*[BinaryOp::SDiv, BinaryOp::LShr].choose(self.random).unwrap(), bytes, two)
            }
            3 => {
                let (extent, bytes) = (self.builder.push(Op::Extent(a), &[Type::I64; 2]), self.long(24));
                let room = self.builder.binary(BinaryOp::Sub, extent[1], extent[0]);
                self.builder.compare(Order::Unsigned.le(), bytes, room)
            }
            _ => {
                let (bits, step) =
                    (self.builder.convert(Conversion::PointerToInt, a, address), self.builder.int(address, 4));
                let bits = self.builder.binary(BinaryOp::Add, bits, step);
                return self.pointers.push(self.builder.convert(Conversion::IntToPointer, bits, Type::Ptr));
            }
        };
        self.show(number);
    }

    fn call(&mut self) {
        let [Some(first), Some(second)] = [(); 2].map(|()| self.callees.choose(self.random).copied()) else { return };
        let [if_true, if_false] =
            [first, second].map(|callee| self.builder.value(Op::FunctionAddress(callee), Type::Ptr));
        let (condition, arguments) = (self.condition(), vec![self.number(), self.pointer()]);
        let callee = self.builder.select(condition, if_true, if_false);
        let result = self.builder.value(Op::CallIndirect { callee, arguments }, Type::Ptr);
        self.pointers.extend(self.random.random_ratio(1, 3).then_some(result));
    }

    fn condition(&mut self) -> Value {
        let (a, b) = (self.number(), self.number());
        self.builder.compare(Order::Signed.lt(), a, b)
    }

    /// Gives a pointer from within it.
    fn scope(&mut self, depth: usize) -> Value {
        let outer = (self.numbers.clone(), self.pointers.clone());
        self.statements(3, depth);
        let pointer = self.pointer();
        (self.numbers, self.pointers) = outer;
        pointer
    }

    fn conditional(&mut self, depth: usize) {
        let (condition, other) = (self.condition(), self.pointer());
        let (then, after) = (self.builder.add_block(&[]), self.builder.add_block(&[Type::Ptr]));
        self.builder.branch(condition, then, Edge { block: after, arguments: vec![other] });
        self.builder.block = then;
        let pointer = self.scope(depth);
        self.builder.jump(after, &[pointer]);
        self.builder.block = after;
        self.pointers.push(self.builder.parameters(after)[0]);
    }

    fn repeat(&mut self, depth: usize) {
        let head = self.builder.add_block(&[Type::I64, Type::Ptr]);
        let [body, after] = [(); 2].map(|()| self.builder.add_block(&[]));
        let (count, first) = (self.number(), [self.long(0), self.pointer()]);
        self.builder.jump(head, &first);
        self.builder.block = head;
        let [index, pointer] = self.builder.parameters(head)[..] else { unreachable!() };
        let goes_on = self.builder.compare(Order::Signed.lt(), index, count);
        self.builder.branch(goes_on, body, after);
        self.builder.block = body;
        self.numbers.push(index);
        self.pointers.push(pointer);
        let (pointer, one) = (self.scope(depth), self.long(1));
        let next = self.builder.binary(BinaryOp::Add, index, one);
        self.builder.jump(head, &[next, pointer]);
        self.builder.block = after;
    }
}
