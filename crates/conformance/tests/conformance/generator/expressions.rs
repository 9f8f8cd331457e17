//! Expressions that are defined for all values of their variables.

use rand::Rng;

use super::Generator;
use super::types::{Number, Type};

const UNARY_MATH: [&str; 22] = [
    "sin",
    "cos",
    "tan",
    "atan",
    "asin",
    "exp",
    "expm1",
    "log",
    "log1p",
    "log2",
    "sqrt",
    "cbrt",
    "tanh",
    "erf",
    "floor",
    "ceil",
    "trunc",
    "round",
    "rint",
    "nearbyint",
    "fabs",
    "logb",
];
const BINARY_MATH: [&str; 8] = ["pow", "atan2", "hypot", "fmod", "remainder", "copysign", "fdim", "nextafter"];

impl Generator {
    pub(super) fn expression(&mut self, ty: Number, depth: usize) -> String {
        if depth == 0 || self.chance(6) {
            return self.operand(ty);
        }
        let depth = depth - 1;
        let text = match (self.rng.random_range(0..10), ty) {
            (0, _) => {
                format!("{} ? {} : {}", self.condition(depth), self.expression(ty, depth), self.expression(ty, depth))
            }
            (1, _) | (_, Number::Bool) => self.condition(depth),
            (2, _) => {
                let from = self.number();
                convert(self.expression(from, depth), from, ty)
            }
            (_, Number::Int { bits, signed }) => self.integer_operation(bits, signed, depth),
            _ => self.float_operation(ty, depth),
        };
        format!("({ty})({text})")
    }

    pub(super) fn condition(&mut self, depth: usize) -> String {
        let (left, right) = (self.number(), self.number());
        let right = if self.chance(3) { right } else { left };
        let text = match self.rng.random_range(0..10) {
            0 | 1 if depth > 0 => {
                format!("{} {} {}", self.condition(depth - 1), self.pick(&["&&", "||"]), self.condition(depth - 1))
            }
            2 => format!("!{}", self.expression(left, depth)),
            3 => {
                let test = self.pick(&["isnan", "isinf", "isfinite", "isnormal", "signbit"]);
                format!("!!{test}(quiet({}))", self.expression(Number::F64, depth))
            }
            _ => {
                let relation = self.pick(&["<", "<=", ">", ">=", "==", "!="]);
                format!("{} {relation} {}", self.expression(left, depth), self.expression(right, depth))
            }
        };
        format!("({text})")
    }

    fn integer_operation(&mut self, bits: u32, signed: bool, depth: usize) -> String {
        let ty = Number::Int { bits, signed };
        let (a, b) = (self.expression(ty, depth), self.expression(ty, depth));
        let wrapping = Number::Int { bits: bits.max(32), signed: false };
        let amount =
            if self.chance(2) { self.rng.random_range(0..bits).to_string() } else { format!("({b} & {})", bits - 1) };
        match self.rng.random_range(0..14) {
            0..3 => format!("{}_{ty}({a}, {b})", self.pick(&["add", "sub", "mul", "div", "rem", "shl"])),
            3..6 => format!("({wrapping}){a} {} ({wrapping}){b}", self.pick(&["+", "-", "*"])),
            6 | 7 => format!("{a} {} {b}", self.pick(&["&", "|", "^"])),
            8 => format!("{a} >> {amount}"),
            9 => format!("({wrapping}){a} << {amount}"),
            10 => format!("{a} {} {}", self.pick(&["/", "%"]), self.pick(&[2, 3, 7, 8, 10, 1000, -2, -5])),
            11 => format!("(int16_t){a} {} ~(int8_t){b}", self.pick(&["+", "-", "*"])),
            12 => format!("__builtin_{}ll({a} | 256ull)", self.pick(&["clz", "ctz", "popcount"])),
            _ => format!("(unsigned __int128){a} * (uint64_t){b} >> {}", self.rng.random_range(0..128)),
        }
    }

    fn float_operation(&mut self, ty: Number, depth: usize) -> String {
        let (a, b) = (self.expression(ty, depth), self.expression(ty, depth));
        let f = if ty == Number::F32 { "f" } else { "" };
        match self.rng.random_range(0..14) {
            0 | 1 => format!("{}{f}(quiet{f}({a}))", self.pick(&UNARY_MATH)),
            2 => format!("{}{f}(quiet{f}({a}), quiet{f}({b}))", self.pick(&BINARY_MATH)),
            // Which of two zeros these give is left open.
            3 => format!("{}{f}(quiet{f}({a}), quiet{f}({b})) + 1", self.pick(&["fmin", "fmax"])),
            4 => format!("fma{f}({a}, {b}, {})", self.operand(ty)),
            5 => format!("ldexp{f}({a}, {})", self.operand(Number::Int { bits: 8, signed: true })),
            6 => format!("-{a}"),
            7 => format!("{a} * {b} + {}", self.operand(ty)),
            // gcc turns `0.0 - (double)n` into a negation, which has the wrong sign at 0.
            8 | 9 => format!("quiet{f}({a}) - {b}"),
            _ => format!("{a} {} {b}", self.pick(&["+", "*", "/"])),
        }
    }

    fn operand(&mut self, ty: Number) -> String {
        if self.chance(5) {
            return self.literal(ty);
        }
        // Recent variables are the likelier, since they depend on the input.
        let count = self.variables.len();
        let index = self.rng.random_range(0..count).max(self.rng.random_range(0..count));
        let place = self.place_in(&self.variables[index].clone(), None);
        let Type::Number(from) = place.ty else { unreachable!("a place ends at a number") };
        // Compilers disagree on the type of a wide bit-field, so it is cast at once.
        convert(format!("({from}){}", place.text), from, ty)
    }

    pub(super) fn literal(&mut self, ty: Number) -> String {
        let text = match ty {
            Number::Bool => self.pick(&["0", "1"]).to_owned(),
            Number::Int { bits, .. } => {
                let (top, any) = (1u64 << (bits - 1), self.rng.random::<u64>() >> self.rng.random_range(0..64));
                format!("{:#x}ull", self.pick(&[0, 1, 2, 5, top, top - 1, u64::MAX, any, any, any]))
            }
            _ if self.chance(3) => self.pick(&["0.0", "-0.0", "1.0", "0.5", "1e30", "1e-40", "INFINITY"]).to_owned(),
            _ => format!("{:?}", self.rng.random_range(-100.0..100.0)),
        };
        format!("({ty}){text}")
    }
}

fn convert(text: String, from: Number, to: Number) -> String {
    match to {
        Number::Int { .. } if from.is_float() => format!("to_{to}({text})"),
        _ if from == to => text,
        _ => format!("({to}){text}"),
    }
}
