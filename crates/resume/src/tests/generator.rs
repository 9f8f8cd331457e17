//! Seeded random C, in which changes often die out, lie dormant in memory, or alter how long a loop runs.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Defines `random_SEED` and what it calls.
pub fn random_function(seed: u64) -> String {
    let mut generator = Generator { random: Xoshiro256PlusPlus::seed_from_u64(seed), seed, is_helper: true };
    let helper = generator.statements(1);
    generator.is_helper = false;
    let body = generator.statements(2);
    format!(
        "static unsigned short shared_{seed}[192] = {{3, 1, 4}};
        static unsigned helper_{seed}(unsigned *v, unsigned char *block, unsigned *out, unsigned depth) {{
            unsigned a = depth, b = *out, local[4] = {{0}};
            {helper}
            if (depth) a += helper_{seed}(v, block, local + 1, depth - 1);
            *out = b;
            return a + local[1];
        }}
        /*@ requires \\valid(v + (0 .. 63)); */
        unsigned random_{seed}(unsigned *v) {{
            unsigned a = 0, b = 1, local[4] = {{0}};
            unsigned char *block = calloc(64, 1);
            {body}
            return a + local[0];
        }}\n"
    )
}

struct Generator {
    random: Xoshiro256PlusPlus,
    seed: u64,
    is_helper: bool,
}

impl Generator {
    fn statements(&mut self, depth: u32) -> String {
        (0..self.random.random_range(2..4)).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        let (seed, value, count) = (self.seed, self.expression(2), self.random.random_range(2..5));
        match self.random.random_range(if depth == 0 { 5 } else { 0 }..if depth == 2 { 4 } else { 14 }) {
            0..3 => format!("for (unsigned i = 0; i < {count}; i++) {{ b = i; {} }}\n", self.statements(depth - 1)),
            3 => format!("for (unsigned i = 0; i != 40; i += 2) {{ b = i; {} }}\n", self.statement(0)),
            4 => format!("if ({value} & 1) {{ {} }}\n", self.statements(depth - 1)),
            5 | 6 if !self.is_helper => format!("a = helper_{seed}(v, block, local + {}, 1);\n", count % 4),
            7 => format!("memmove(block + ({value} & 31), v + {count}, 9);\n"),
            8 if !self.is_helper => format!("block = realloc(block, 64 + ({value} & 2));\n"),
            9 => format!("for (unsigned left = {value} & 7; left; left--) a ^= 1;\n"),
            _ => format!("{} = {value};\n", self.place(1)),
        }
    }

    fn place(&mut self, depth: u32) -> String {
        let index = if self.random.random() { "b".into() } else { self.expression(depth) };
        match self.random.random_range(0..6) {
            0 => "a".into(),
            1 => format!("local[{index} & 3]"),
            2 => format!("block[{index} & 63]"),
            3 => format!("shared_{}[({index} & 63) * 3]", self.seed),
            _ => format!("v[{index} & 63]"),
        }
    }

    fn expression(&mut self, depth: u32) -> String {
        match self.random.random_range(0..if depth == 0 { 2 } else { 7 }) {
            0 => format!("{}u", self.random.random_range(0..9)),
            1 => "b".into(),
            2..5 => format!("(unsigned){}", self.place(depth - 1)),
            _ => {
                let operator = ["+", "-", "^", "&", "|", "*"][self.random.random_range(0..6)];
                format!("({} {operator} {} / 2)", self.expression(depth - 1), self.expression(depth - 1))
            }
        }
    }
}
