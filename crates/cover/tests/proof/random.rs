//! Random functions of two bytes: no outcome that some run takes may be called infeasible.

use std::collections::HashSet;
use std::sync::Arc;

use exec::{Executor, Interpreter};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;

const PRELUDE: &str = "
static unsigned char g, row[4];
static const signed char table[8] = {3, -1, 0, 7, -128, 127, 2, 2};
static int clamp(int x) { return x < 0 ? 0 : x > 9 ? 9 : x; }
static int bump(unsigned char *p) { return ++*p; }
static int count(unsigned char x) { int n = 0; for (; x; x >>= 1) { n += x & 1; g++; } return n; }
";

struct Writer {
    random: Xoshiro256PlusPlus,
    name: String,
}

impl Writer {
    fn pick(&mut self, words: &[&'static str]) -> &'static str {
        words.choose(&mut self.random).unwrap()
    }

    fn place(&mut self) -> &'static str {
        self.pick(&["a", "b", "x", "x", "y", "y", "g", "*p", "row[1]", "row[a & 3]", "own[0]", "own[b & 1]", "kept"])
    }

    fn value(&mut self, depth: u32) -> String {
        match self.random.random_range(0..if depth == 0 { 4 } else { 9 }) {
            0 => self.pick(&["0", "1", "2", "3", "9", "127", "255", "-1"]).into(),
            1..=3 => self.place().into(),
            4 => format!("table[{} & 7]", self.value(depth - 1)),
            5 => format!("{}({})", self.pick(&["clamp", "clamp", "count"]), self.value(depth - 1)),
            _ => {
                format!("({} {} {})", self.value(depth - 1), self.pick(&["+", "-", "&", "|", "^", "*"]), self.value(0))
            }
        }
    }

    fn condition(&mut self) -> String {
        let depth = self.random.random_range(0..2);
        let test = format!("{} {} {}", self.place(), self.pick(&["<", "<=", "==", "!=", ">"]), self.value(depth));
        if self.random.random_ratio(1, 4) {
            format!("{test} {} {}", self.pick(&["&&", "||"]), self.condition())
        } else {
            test
        }
    }

    fn statements(&mut self, depth: u32) -> String {
        (0..self.random.random_range(1..4)).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        match self.random.random_range(0..if depth == 0 { 5 } else { 12 }) {
            0 | 1 => format!("{} = {};\n", self.place(), self.value(2)),
            2 => self.pick(&["x++;\n", "y--;\n", "bump(p);\n", "p = own;\n", "p = row + 1;\n", "bump(&g);\n"]).into(),
            3 | 4 => format!("if ({}) {}\n", self.condition(), self.pick(&["return 1;", "x = 2;", "y++;"])),
            5 | 6 => {
                let (limit, body) = (self.pick(&["3", "(a & 3)", "2"]), self.statements(depth - 1));
                let test = self.pick(&["< 0", "== 0", "== 2", "> 2", "> x"]);
                format!("for (int i = 0; i < {limit}; i++) {{\n{body}if (i {test}) y++;\n}}\n")
            }
            7 => format!(
                "switch ({} & 3) {{\ncase 0: x++;\ncase 4: {}break;\ndefault: y = 0; }}\n",
                self.place(),
                self.statement(0)
            ),
            8 if self.random.random_ratio(1, 3) => format!("if (kept++ == 0) x = {}(a + 200, b);\n", self.name),
            _ => format!(
                "if ({}) {{\n{}}} else {{\n{}}}\n",
                self.condition(),
                self.statements(depth - 1),
                self.statement(0)
            ),
        }
    }
}

fn function(seed: u64) -> String {
    let mut writer = Writer { random: Xoshiro256PlusPlus::seed_from_u64(seed), name: format!("f_{seed}") };
    let body = writer.statements(2) + &writer.statements(1);
    format!(
        "/*@ requires a < 16; */\nint f_{seed}(unsigned char a, signed char b) {{
        static unsigned char kept; unsigned char x = 0, own[2] = {{a, 1}}, *p = &g; signed char y = b;\n{body}return x; }}\n"
    )
}

#[test]
fn no_outcome_that_a_run_takes_is_infeasible() {
    let text: String = (0..60).map(function).collect();
    let (mut smt, mut proved, mut taken) = (Smt::find(), 0, 0);
    let functions = marked("random.c", &format!("{PRELUDE}{text}"), &[front::Environment::default()]);
    for (k, Marked { subject, conditions }) in functions.iter().enumerate() {
        let mut program = subject.program.clone();
        passes::simplify(&mut program, subject.entry);
        let mut interpreter = Interpreter::new(Arc::new(program), subject.entry, subject.word_count);
        let mut run = |start: &[u64]| {
            let mut cells = vec![0; subject.cells.len()];
            cells[..2].copy_from_slice(&start[..2]);
            interpreter.run(&cells);
            interpreter.events().iter().map(|event| event.probe).collect::<Vec<_>>()
        };
        let reached: HashSet<_> = (0..16 * 256).flat_map(|both| run(&[both >> 8, both & 255])).collect();
        let mut prover = Prover::new(subject);
        for (condition, outcome) in
            conditions.iter().flat_map(|it| it.outcomes.iter().map(move |outcome| (it, outcome)))
        {
            let verdict = prover.decide(outcome.mark, &effort(10_000), smt.as_mut().filter(|_| k % 4 == 0));
            let place = || {
                format!(
                    "{:?} {}\n{}",
                    subject.program.sources.location(condition.at),
                    outcome.label,
                    function(k as u64)
                )
            };
            match &verdict {
                Verdict::Infeasible(reason) => assert!(!reached.contains(&outcome.mark), "{reason}: {}", place()),
                Verdict::Candidate(_) | Verdict::Open(_) => {}
            }
            proved += usize::from(matches!(verdict, Verdict::Infeasible(_)));
            taken += usize::from(reached.contains(&outcome.mark));
        }
    }
    println!("{taken} taken, {proved} proved");
    assert!(proved >= 100 && taken >= 500, "{taken} taken, {proved} proved");
}
