//! Seeded random C programs whose result does not depend on the compiler.
//!
//! Expressions have no side effects, so their order of evaluation does not matter. Loops are counted, calls burn fuel,
//! and a pointer only ever points to something that was declared before it.

mod expressions;
mod faults;
mod statements;
mod types;

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use types::{Number, Record, Type};

/// Has no undefined behaviour on any input.
pub fn sound_program(seed: u64) -> String {
    Generator::new(seed).program(6, 4, false)
}

/// Has undefined behaviour on some inputs, each time on a line of its own.
pub fn faulty_program(seed: u64) -> String {
    Generator::new(seed).program(2, 12, true)
}

/// As [`faulty_program`], and small enough to analyse many times.
pub fn small_faulty_program(seed: u64) -> String {
    Generator::new(seed).program(1, 2, true)
}

struct Generator {
    rng: Xoshiro256PlusPlus,
    text: String,
    records: Vec<Record>,
    helpers: Vec<Helper>,
    /// What is in scope, outermost first.
    variables: Vec<Variable>,
    names: usize,
    /// Labels that lie ahead, in enclosing blocks.
    labels: Vec<String>,
    loops: usize,
    result: Type,
}

#[derive(Clone)]
struct Variable {
    /// An lvalue: `v3`, or `(*v3)` for a pointer to `ty`.
    name: String,
    ty: Type,
    writable: bool,
}

#[derive(Clone)]
struct Helper {
    name: String,
    /// Each with whether it is passed by pointer.
    parameters: Vec<(Type, bool)>,
    result: Type,
}

impl Generator {
    fn new(seed: u64) -> Generator {
        Generator {
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
            text: include_str!("c/prelude.c").to_owned(),
            records: Vec::new(),
            helpers: Vec::new(),
            variables: Vec::new(),
            names: 0,
            labels: Vec::new(),
            loops: 0,
            result: Type::Number(Number::U64),
        }
    }

    fn program(mut self, helpers: usize, entries: usize, faulty: bool) -> String {
        (0..4).for_each(|_| self.define_record());
        (0..6).for_each(|_| self.global());
        self.line("static int16_t table[5] = {1, 2, 3};");
        (0..helpers).for_each(|_| self.helper());
        (0..entries).for_each(|index| self.entry(index, faulty));
        self.text
    }

    fn global(&mut self) {
        let (name, ty, constant) = (self.name(), self.any_type(), self.chance(4));
        // With nothing in scope, an initialiser is made of literals.
        let variables = std::mem::take(&mut self.variables);
        let initial = self.initializer(&ty);
        self.variables = variables;
        self.line(format!("static {}{} = {initial};", if constant { "const " } else { "" }, ty.declare(&name)));
        self.variables.push(Variable { name: name.clone(), ty: ty.clone(), writable: !constant });
        if !constant && self.chance(2) {
            let pointer = format!("(*{})", self.name());
            self.line(format!("static {} = &{name};", ty.declare(&pointer)));
            self.variables.push(Variable { name: pointer, ty, writable: true });
        }
    }

    fn helper(&mut self) {
        // Half of the helpers have the signature of an earlier one, to share a function pointer with it.
        let name = self.name();
        let helper = match self.helpers.choose(&mut self.rng).cloned().filter(|_| self.chance(2)) {
            Some(earlier) => Helper { name, ..earlier },
            None => {
                let parameters =
                    (0..self.rng.random_range(1..9)).map(|_| (self.value_type(), self.chance(4))).collect();
                Helper { name, parameters, result: self.value_type() }
            }
        };
        let outer = self.variables.len();
        let mut declared = Vec::new();
        for (ty, by_pointer) in helper.parameters.clone() {
            let name = if by_pointer { format!("(*{})", self.name()) } else { self.name() };
            declared.push(ty.declare(&name));
            self.variables.push(Variable { name, ty, writable: true });
        }
        self.line(format!("static {}({}) {{", helper.result.declare(&helper.name), declared.join(", ")));
        self.result = helper.result.clone();
        self.helpers.push(helper);
        self.line("if (--fuel < 0)");
        self.leave();
        let depth = self.rng.random_range(0..3);
        self.statements(depth);
        self.leave();
        self.line("}");
        self.variables.truncate(outer);
    }

    fn entry(&mut self, index: usize, faulty: bool) {
        let outer = self.variables.len();
        let numbers = [Number::U64, Number::I32, Number::F64, Number::F32, self.number()];
        let mut declared = Vec::new();
        for number in numbers {
            let name = self.name();
            declared.push(format!("{number} {name}"));
            self.variables.push(Variable { name, ty: Type::Number(number), writable: true });
        }
        self.line(format!("uint64_t entry{index}({}) {{", declared.join(", ")));
        self.result = Type::Number(Number::U64);
        for _ in 0..2 {
            self.statements(if faulty { 0 } else { 2 });
            if faulty {
                self.plant_fault();
            }
        }
        self.observe(0);
        self.line("return hash;\n}");
        self.variables.truncate(outer);
    }

    fn line(&mut self, text: impl AsRef<str>) {
        self.text.push_str(text.as_ref());
        self.text.push('\n');
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn chance(&mut self, one_in: u32) -> bool {
        self.rng.random_ratio(1, one_in)
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items.choose(&mut self.rng).expect("something to choose from").clone()
    }
}
