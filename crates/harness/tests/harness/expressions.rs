//! Random integer expressions, against their meaning in Rust.

use exec::{Executor, Outcome};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::support::*;

type Meaning = std::rc::Rc<dyn Fn(&[i128]) -> Option<i128>>;

/// An expression's text, and its value where it has one.
pub struct Expression {
    pub text: String,
    pub meaning: Meaning,
}

fn expression(text: String, meaning: impl Fn(&[i128]) -> Option<i128> + 'static) -> Expression {
    Expression { text, meaning: std::rc::Rc::new(meaning) }
}

type Binary = (&'static str, fn(i128, i128) -> Option<i128>);
type Unary = (&'static str, fn(i128) -> Option<i128>);

const ARITHMETIC: &[Binary] = &[
    ("A + B", i128::checked_add),
    ("A - B", i128::checked_sub),
    ("A * B", i128::checked_mul),
    ("A / B", i128::checked_div),
    ("A % B", i128::checked_rem),
    ("A & B", |a, b| Some(a & b)),
    ("A | B", |a, b| Some(a | b)),
    ("A ^ B", |a, b| Some(a ^ b)),
    ("A << B", |a, b| (0..127).contains(&b).then(|| a.checked_mul(1 << b))?),
    ("A >> B", |a, b| (0..127).contains(&b).then(|| a >> b)),
    ("\\min(A, B)", |a, b| Some(a.min(b))),
    ("\\max(A, B)", |a, b| Some(a.max(b))),
];

const COMPARISONS: &[Binary] = &[
    ("A < B", |a, b| Some((a < b).into())),
    ("A <= B", |a, b| Some((a <= b).into())),
    ("A == B", |a, b| Some((a == b).into())),
    ("A != B", |a, b| Some((a != b).into())),
    ("A >= B", |a, b| Some((a >= b).into())),
    ("A > B", |a, b| Some((a > b).into())),
];

const UNARY: &[Unary] = &[
    ("-A", i128::checked_neg),
    ("\\abs(A)", i128::checked_abs),
    ("(int8_t) A", |a| Some((a as i8).into())),
    ("(unsigned) A", |a| Some((a as u32).into())),
    ("(uint64_t) A", |a| Some((a as u64).into())),
    ("~(long long) A", |a| Some((!(a as i64)).into())),
    ("~(uint32_t) A", |a| Some((!(a as u32)).into())),
];

pub struct Generator {
    pub random: Xoshiro256PlusPlus,
    pub names: &'static [&'static str],
    pub constants: &'static [i128],
}

impl Generator {
    fn binary(&mut self, table: &[Binary], depth: u32) -> Expression {
        let &(form, apply) = table.choose(&mut self.random).unwrap();
        let (a, b) = (self.number(depth), self.number(depth));
        let text = format!("({})", form.replace('A', &a.text).replace('B', &b.text));
        expression(text, move |values| apply((a.meaning)(values)?, (b.meaning)(values)?))
    }

    pub fn number(&mut self, depth: u32) -> Expression {
        match self.random.random_range(0..if depth == 0 { 3 } else { 14 }) {
            0 => {
                let value = *self.constants.choose(&mut self.random).unwrap();
                expression(format!("({value})"), move |_| Some(value))
            }
            1 | 2 => {
                let index = self.random.random_range(0..self.names.len());
                expression(self.names[index].into(), move |values| Some(values[index]))
            }
            3 | 4 => {
                let (&(form, apply), a) = (UNARY.choose(&mut self.random).unwrap(), self.number(depth - 1));
                expression(format!("({})", form.replace('A', &a.text)), move |values| apply((a.meaning)(values)?))
            }
            5 => {
                let (c, a, b) = (self.condition(depth - 1), self.number(depth - 1), self.number(depth - 1));
                let text = format!("({} ? {} : {})", c.text, a.text, b.text);
                expression(text, move |values| (if (c.meaning)(values)? != 0 { &a } else { &b }.meaning)(values))
            }
            6 => self.condition(depth - 1),
            _ => self.binary(ARITHMETIC, depth - 1),
        }
    }

    pub fn condition(&mut self, depth: u32) -> Expression {
        // Each with the left value that settles it, and what it then is.
        let connectives = [("&&", 0, 0), ("&&", 0, 0), ("||", 1, 1), ("==>", 0, 1)];
        match self.random.random_range(0..if depth == 0 { 1 } else { 7 }) {
            0 | 1 => self.binary(COMPARISONS, depth.min(1)),
            2 => {
                let a = self.condition(depth - 1);
                expression(format!("(!{})", a.text), move |values| Some(1 - (a.meaning)(values)?))
            }
            k => {
                let ((symbol, settles, outcome), a, b) =
                    (connectives[k - 3], self.condition(depth - 1), self.condition(depth - 1));
                let text = format!("({} {symbol} {})", a.text, b.text);
                expression(text, move |v| if (a.meaning)(v)? == settles { Some(outcome) } else { (b.meaning)(v) })
            }
        }
    }
}

#[test]
fn integers_are_exact_or_undecided() {
    let constants = &[0, 1, -1, 2, 7, 63, 64, 255, 1 << 31, 1 << 63, -(1 << 63), (1 << 64) - 1, 1 << 100];
    let mut generator = Generator { random: SeedableRng::seed_from_u64(1), names: &["a", "b", "c", "d"], constants };
    let parameters = [("a", I8), ("b", U8), ("c", I64), ("d", U64), ("high", I64), ("low", U64)];
    let edges = [0, 1, 2, 5, 62, 63, 64, 127, 128, 1 << 32, i64::MAX as u64, 1 << 63, u64::MAX - 1, u64::MAX];
    let (mut decided, mut undecided) = (0, 0);
    for round in 0..1500 {
        let Expression { text, meaning } = generator.number(3);
        let subject = first_of(&parameters, &format!("ensures {text} != (high << 64) + low;")).unwrap();
        let mut executor: Box<dyn Executor> =
            if round % 3 == 0 { Box::new(compiled(&subject)) } else { Box::new(interpreter(&subject)) };
        for _ in 0..24 {
            let [a, b, c, d] = [(); 4].map(|()| *edges.choose(&mut generator.random).unwrap());
            let value = meaning(&[(a as i8).into(), (b as u8).into(), (c as i64).into(), d.into()]);
            let mut equals =
                |v: i128| executor.run(&[a & 0xff, b & 0xff, c, d, (v >> 64) as u64, v as u64]) == Outcome::Faulted;
            match value {
                // A clause that divides by a constant zero is undecided as a whole.
                _ if !subject.notes.is_empty() => {}
                Some(value) => {
                    assert!(equals(value) && !equals(value ^ 1), "{text} is {value} at {:?}", (a, b, c, d));
                    decided += 1;
                }
                None => {
                    assert!(![0, 1, -1].into_iter().any(equals), "{text} has no value at {:?}", (a, b, c, d));
                    undecided += 1;
                }
            }
        }
    }
    assert!(decided > 20_000 && undecided > 2_000, "{decided} {undecided}");
}

#[test]
fn quantifiers_reach_every_value_that_their_guards_admit() {
    type Guard = fn(i128, i128, i128, i128) -> bool;
    let guards: &[(&str, Guard)] = &[
        ("a <= i < b && j == 0", |a, b, i, j| a <= i && i < b && j == 0),
        ("a < i < j <= b", |a, b, i, j| a < i && i < j && j <= b),
        ("b > j >= i > a", |a, b, i, j| b > j && j >= i && i > a),
        ("0 <= i && 0 <= j && i + j < b", |_, b, i, j| 0 <= i && 0 <= j && i + j < b),
        ("a <= 2 * i + 1 <= b && \\abs(j - i) <= 1", |a, b, i, j| a <= 2 * i + 1 && 2 * i < b && (j - i).abs() <= 1),
        ("i * i <= b && a <= -3 * j < b", |a, b, i, j| i * i <= b && a <= -3 * j && -3 * j < b),
        ("!(i < a) && !(b - i <= 0) && a / 2.0 <= j <= 1.5", |a, b, i, j| i >= a && b > i && a <= 2 * j && j <= 1),
        ("i \\in (a .. b) && 0 <= j < b - i", |a, b, i, j| a <= i && i <= b && 0 <= j && j < b - i),
    ];
    for (guard, holds) in guards {
        let parameters = [("a", I8), ("b", I8), ("p", I8), ("q", I8)];
        let for_all = format!("ensures \\forall integer i, j; {guard} ==> i * 100 + j != p * 100 + q;");
        let exists = format!("ensures !\\exists integer i; \\exists int j; {guard} && i * 100 + j == p * 100 + q;");
        for contract in [for_all, exists] {
            let subject = first_of(&parameters, &contract).unwrap();
            assert_eq!(subject.notes, [], "{contract}");
            let mut interpreter = interpreter(&subject);
            for k in 0..9 * 9 * 11 * 11 {
                let values @ [a, b, p, q] = [k % 9 - 4, k / 9 % 9 - 4, k / 81 % 11 - 5, k / 891 - 5];
                let outcome = interpreter.run(&values.map(|value| value as u64 & 0xff));
                assert_eq!(outcome == Outcome::Faulted, holds(a, b, p, q), "{contract} at {values:?}");
            }
        }
    }
}

#[test]
fn constants_have_their_values() {
    for truth in [
        "0x1F == 31 && 017 == 15 && 0b101 == 5 && 1'000 == 1000 && 10uL == 10 && 0xE+1 == 15",
        "1. == 1 && .5 == 0.5 && 1e+2 == 100 && 0x1.8p1 == 3 && 0x1p-1074 == 5e-324 && 2.5L == 2.5",
        "0.1f != 0.1 && 0.1f == (float) 0.1 && sqrtf(2) == (float) \\sqrt(2) && (int) -2.7 == -2",
        "'a' == 97 && '\\n' == 10 && '\\x41' == 65 && '\\0' == 0 && '\\'' == 39",
        "-7 / 2 == -3 && -7 % 2 == -1 && 7 / 2.0 == 3.5 && ~0u == 4294967295 && ~0 == -1",
        "INT_MAX + 1 == 2147483648 && UINT8_MAX == 255 && LLONG_MIN == -(1 << 63) && SIZE_MAX == (size_t) -1",
        "sizeof(double) == 8 && sizeof x == 8 && sizeof(uint16_t) == 2 && sizeof(char *) == 8",
        "LIMIT == 50 && SQUARE(HALF + 1) == 676 && ALIAS(3) == 9 && WIDE(12) == 12",
        "(\\let y = 2; \\let z = y * y; z == 4) && (\\true ^^ false) && (1 <==> 2) && (0 ==> 0 ==> 0)",
        "\\sin(\\pi / 2) == 1 && pow(2, 10) == 1024 && \\floor(-0.5) == -1 && \\max(1, 2.5, 2) == 2.5 && ldexp(1, 3) == 8",
        "\\is_finite(x) && !isnan(x) && \\is_infinite(1 / 0.0) && signbit(-0.0) && 3 \\in {1, 3}",
        "∀ ℤ k; 0 ≤ k ≤ 3 ⇒ k ≠ 4",
        "\\at(x, Pre) == \\old(x) == \\result",
    ] {
        let subject = first_of(&[("x", DOUBLE)], &format!("ensures !({truth});")).unwrap();
        assert_eq!(interpreter(&subject).run(&[0]), Outcome::Faulted, "{truth}");
    }
}
