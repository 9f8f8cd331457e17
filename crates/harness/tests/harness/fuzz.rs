//! A mutant of a sound contract is refused with a reason, or else builds programs that verify and run.

#[path = "../../../conformance/tests/conformance/seeds.rs"]
mod seeds;

use contract::Source;
use exec::{Executor, Limits};
use front::{FunctionEntry, Options, Project};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use seamline_harness::Refusal;

use crate::rust::RUST;
use crate::support::*;

const C_CLAUSES: &str = r#"requires 1 <= n <= LIMIT && \valid_read(a + (0 .. n - 1));
requires \forall integer k; 0 <= k < n ==> -100 <= a[k] <= SQUARE(10);
requires \forall integer i, j; 0 <= i < 2 && 0 <= j < 2 ==> \abs(m[i][j]) <= 1e3;
requires valid_read_string(text) && strlen(text) < 5 && text[0] != 'a';
requires list == \null || \valid(list) && list->next->value > 0;
requires \valid(out) && \separated(out, &s->gain) && \is_finite(x) && 0 <= calls < 100;
requires s->mode == FAST && s->taps[1] \in (1 .. 5) && (s->ready ^^ b) && s->raw.u >> 3 != 0x10u;
requires -1 <= x <= 1 && y >= 0.5f && u % 3 == 1 && (u & 255) << 2 < sizeof(struct state);
ensures \let d = \result - *out; d * d <= \max(x, y) || (b ? (real_t)n : (uint8_t)u) > \pi;
ensures calls == \old(calls) + 1 && \at(s->gain, Pre) == (*s).gain <==> twice(n) / 2 == n;
ensures \exists integer k; 0 <= k < 4 && table[k] == ~-n + identity(*s).taps[0];
ensures \forall real t; 0 <= t <= 1 ==> \exists real r; r > t && \result <= (t - x) * \sin(r) + 1e-9;
ensures \forall double t; 0 <= t <= 1 ==> \pow(t, 2) <= \sqrt(t) + fmod(x, 2);
approximates \exp(x) * y within 1e-8 + 0.05%;
continuous within 0.5; discontinuous when n == 0; increasing x, y; allow overflow "on purpose";
behavior high: assumes x > 0; ensures \result >= 0; complete behaviors; sometime \result == 3;"#;

const FILTER_CLAUSES: &str = r"requires 0.5 <= self.gain <= 2.0 && self.mode != Mode::Back && self.taps.len() == 3;
requires self.limit.is_none() || self.limit.unwrap() < 7u16 && (0.0..=4.0).contains(&x);
ensures \result == Filter::apply(self, x) && self.limit == Some(7) && self.mode as i32 == 2i32.pow(3);
ensures x.clamp(5.0, 6.0).powi(2) > f64::EPSILON + core::f64::consts::PI && 1e30 as i64 == i64::MAX;
ensures \old(self).taps[2].abs() == f64::sqrt(x).min(1_000.0);";

const HEAD_CLAUSES: &str = r"requires !xs.is_empty() && xs.len() <= 2 && *one > 0;
requires \forall usize k; k < xs.len() ==> -1 <= xs[k] <= 5;
ensures \result.0 == xs[0] && \result.1 == \old(*one) && sum(&xs) as u8 == 10;";

const NUMBERS: &str = "0 1 -1 2 63 64 127 128 1024 1025 131072 2147483647 4294967296 9223372036854775807 \
    18446744073709551615 0x7fffffffffffffffffffffffffffffff (-0x7fffffffffffffffffffffffffffffff-1) 0.0 1e308 1e-320 \
    1e999 NAN INFINITY";
const OPERATORS: &str = "+ - * / % << >> & | ^ < <= > >= == != && || ==> <==> ..";
const STRAYS: [&str; 16] = ["(", ")", "[", "]", ";", ",", "\"", "'", "\\", "é", "\n", "//", "*", "&", ".", "::"];

#[test]
fn mutants_of_c_contracts_are_refused_or_run() {
    fuzz(&Code::c(include_str!("../subjects/contracted.c")), &[("filter", C_CLAUSES)]);
}

#[test]
fn mutants_of_rust_contracts_are_refused_or_run() {
    fuzz(&RUST, &[("Filter::apply", FILTER_CLAUSES), ("head", HEAD_CLAUSES)]);
}

fn fuzz(code: &Code, samples: &[(&str, &str)]) {
    samples.iter().for_each(|(name, clauses)| drop(code.subject(name, clauses)));
    let (project, seeds) = (code.project(), seeds::seeds(200));
    let (mut built, mut bugs) = (0, Vec::new());
    for seed in seeds.clone() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (name, clauses) = samples.choose(&mut random).unwrap();
        let contract = mutant(clauses, &mut random);
        // All that a hang or an overflow of the stack leaves, under `--nocapture`.
        println!("seed {seed}: {:?}", contract.chars().take(400).collect::<String>());
        let function = project.functions().iter().find(|function| function.name == *name).unwrap();
        match examine(project, function, &contract, &mut random) {
            Ok(()) => built += 1,
            Err(Refusal::Skipped(reason)) if reason.contains("bug in seamline") => bugs.push((seed, reason)),
            Err(_) => {}
        }
    }
    println!("{built} of {seeds:?} were built");
    assert!(bugs.is_empty(), "{bugs:#?}");
    assert!(built >= seeds.count() / 10);
}

/// The project verifies what it builds, and reports a panic as a bug.
fn examine(project: &Project, function: &FunctionEntry, contract: &str, random: &mut impl Rng) -> Result<(), Refusal> {
    let options = Options { specs: &[Source::labelled("--spec", contract)], claims: true, ..Options::default() };
    let subject = match random.random_range(0..4) {
        0 => return project.universal(function, options).map(drop),
        1 => project.judge(function, options)?.subject,
        _ => project.subject_with(function, options)?,
    };
    let mut interpreter = interpreter(&subject);
    interpreter.set_limits(Limits { steps: 2000, ..Limits::default() });
    let end =
        |cell: &subject::Cell| *cell.choices.first().unwrap_or(if random.random() { &cell.low } else { &cell.high });
    interpreter.run(&subject.cells.iter().map(end).collect::<Vec<_>>());
    Ok(())
}

fn mutant(clauses: &str, random: &mut impl Rng) -> String {
    let (all, lines) = (tokens(clauses), clauses.lines().collect::<Vec<_>>());
    let count = random.random_range(1..4);
    let mut text = lines.choose_multiple(random, count).copied().collect::<Vec<_>>().join("\n");
    for _ in 0..*[1, 1, 1, 2, 2, 4].choose(random).unwrap() {
        let own = tokens(&text);
        let Some(&at) = operands_and_operators(&own).choose(random) else { break };
        let mut pick = |list: &str| (*list.split_whitespace().collect::<Vec<_>>().choose(random).unwrap()).to_owned();
        let (number, operator) = (pick(NUMBERS), pick(OPERATORS));
        let from = *operands_and_operators(&all).choose(random).unwrap();
        let (donated, end) = (all[from..operand_end(&all, from)].concat(), operand_end(&own, at));
        let operand = own[at..end].concat();
        let (new, end) = match random.random_range(0..20) {
            0 => ((*STRAYS.choose(random).unwrap()).into(), at + random.random_range(0..2)),
            1 => (String::new(), end),
            _ if OPERATORS.split(' ').any(|known| known == own[at]) => (operator, at + 1),
            2 => {
                let nests =
                    [("(", ")"), ("-", ""), ("\\abs(", ")"), ("", "[0]"), ("", ".abs()"), ("", " * 3"), ("*&", "")];
                let ((open, close), depth) = (nests.choose(random).unwrap(), 1 << random.random_range(0..14));
                ([open.repeat(depth), operand, close.repeat(depth)].concat(), end)
            }
            3..8 => (number, end),
            8..11 => (format!("({operand} {operator} {number})"), end),
            11..14 => (format!("({donated} {operator} {operand})"), end),
            14..16 => (all[from].into(), at + 1),
            _ => (donated, end),
        };
        text = [own[..at].concat(), new, own[end..].concat()].concat();
    }
    text
}

fn operands_and_operators(tokens: &[&str]) -> Vec<usize> {
    let is_keyword = |token: &str| ["requires", "ensures"].contains(&token);
    (0..tokens.len())
        .filter(|&at| !tokens[at].starts_with([' ', '\n', ')', ']', ';', ',']) && !is_keyword(tokens[at]))
        .collect()
}

/// Past the brackets and fields that follow.
fn operand_end(tokens: &[&str], start: usize) -> usize {
    let mut depth = 0;
    let is_last = |&at: &usize| {
        depth += i32::from(["(", "["].contains(&tokens[at])) - i32::from([")", "]"].contains(&tokens[at]));
        let goes_on = tokens.get(at + 1).is_some_and(|next| ["(", "[", ".", "->", "::"].contains(next));
        depth <= 0 && !goes_on && ![".", "->", "::"].contains(&tokens[at])
    };
    (start..tokens.len()).find(is_last).map_or(tokens.len(), |at| at + 1)
}

fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let belongs = |c: char| match first {
            '0'..='9' => c.is_alphanumeric() || c == '.',
            _ if first.is_alphabetic() || first == '\\' => c.is_alphanumeric() || "_\\".contains(c),
            _ => "<=>!&|-:^".contains(first) && "<=>&|:^".contains(c) || c == first && "!-.".contains(c),
        };
        let (token, rest) = text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()).max(first.len_utf8()));
        tokens.push(token);
        text = rest;
    }
    tokens
}
