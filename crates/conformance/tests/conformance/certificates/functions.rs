//! Random piecewise functions that meet a clause, and flaws that are sure to break it.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Continuous, and rising along `x`. Every constant is a multiple of a power of two, which both types hold exactly.
pub struct Piecewise {
    random: Xoshiro256PlusPlus,
    pub is_float: bool,
    /// The name and the ends of each input.
    pub inputs: Vec<(&'static str, f64, f64)>,
    /// Statements that leave the value in `r`. `#` stands for the suffix of a `float`.
    body: String,
    /// The same value, for a contract and for C in doubles.
    pub reference: String,
    /// The value's magnitude is below this.
    bound: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clause {
    Approximates,
    Ensures,
    Continuous,
    Increasing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    Bell,
    Hump,
    Tent,
    Window,
    Point,
    Step,
    Cancellation,
}

impl Clause {
    pub const ALL: [Clause; 4] = [Clause::Approximates, Clause::Ensures, Clause::Continuous, Clause::Increasing];

    pub fn flaws(self) -> &'static [Flaw] {
        use Flaw::*;
        match self {
            Clause::Continuous => &[Window, Point, Step],
            _ => &[Bell, Hump, Tent, Window, Point, Step, Cancellation],
        }
    }
}

const NAMES: [&str; 3] = ["x", "y", "z"];

/// Terms that do not fall on -2..2, each with its largest magnitude there.
const RISING: [(&str, f64); 7] = [
    ("(x * x * x)", 8.0),
    ("sin#(0.5# * x)", 1.0),
    ("exp#(x)", 7.4),
    ("sqrt#(x + 3)", 2.3),
    ("log#(x + 3)", 1.7),
    ("(x / (x + 4))", 1.0),
    ("atan#(x)", 1.2),
];

impl Piecewise {
    pub fn new(seed: u64, is_float: bool, input_count: usize) -> Piecewise {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut range = |name| (name, eighths(&mut random, -16, 4), eighths(&mut random, 8, 16));
        let inputs = NAMES[..input_count].iter().copied().map(&mut range).collect();
        let (body, reference) = ("    TYPE r = 2 * x;\n".into(), "2 * x".into());
        let mut function = Piecewise { random, is_float, inputs, body, reference, bound: 5.0 };
        for _ in 0..function.random.random_range(1..=2) {
            let (&(term, bound), gain) = (RISING.choose(&mut function.random).unwrap(), function.gain());
            function.add(None, &format!("{gain:?}# * {term}"), bound);
        }
        for &(name, ..) in &function.inputs.clone()[1..] {
            let terms = [format!("0.125# * x * {name}"), format!("cos#({name})"), format!("{name} * {name}")];
            let term = terms.choose(&mut function.random).unwrap();
            function.add(None, term, 4.0);
        }
        for _ in 0..function.random.random_range(1..=2) {
            let axis = function.random.random_range(0..input_count);
            let (name, knee, gain) = (function.inputs[axis].0, function.inside(axis), function.gain());
            let operator = [">", ">=", "<"].choose(&mut function.random).unwrap();
            let condition = format!("{name} {operator} {knee:?}#");
            function.add(Some(&condition), &format!("{gain:?}# * ({name} - {knee:?}#)"), 4.0);
        }
        function
    }

    fn gain(&mut self) -> f64 {
        eighths(&mut self.random, 1, 8)
    }

    /// A value of an input that no grid or search is likely to try.
    pub fn inside(&mut self, axis: usize) -> f64 {
        let (_, low, high) = self.inputs[axis];
        (self.random.random_range(low + 0.1..high - 0.1) * 1048576.0).round() / 1048576.0
    }

    fn add(&mut self, condition: Option<&str>, term: &str, bound: f64) {
        let (statement, value) = match condition {
            Some(condition) => (format!("if ({condition}) r += {term};"), format!("({condition} ? {term} : 0)")),
            None => (format!("r += {term};"), term.into()),
        };
        self.body += &format!("    {statement}\n");
        self.reference += &format!(" + {}", value.replace('#', ""));
        self.bound += bound;
    }

    fn tolerance(&self) -> f64 {
        if self.is_float { 1e-3 } else { 1e-7 }
    }

    /// With the `requires` of its ranges.
    pub fn contract(&self, clause: Clause) -> String {
        let ranges: Vec<_> =
            self.inputs.iter().map(|(name, low, high)| format!("{low:?} <= {name} <= {high:?}")).collect();
        let claim = match clause {
            Clause::Approximates => self.approximates(self.tolerance()),
            Clause::Ensures => format!("ensures \\result > -{:?}", self.bound),
            Clause::Continuous => "continuous".into(),
            Clause::Increasing => "increasing x".into(),
        };
        format!("requires {}; {claim};", ranges.join(" && "))
    }

    pub fn approximates(&self, tolerance: f64) -> String {
        let names = ["sin", "cos", "exp", "sqrt", "log", "atan"];
        let reference =
            names.iter().fold(self.reference.clone(), |text, name| text.replace(name, &format!("\\{name}")));
        format!("approximates {reference} within {tolerance:e}")
    }

    /// A statement that lowers the result somewhere, by enough to break the clause.
    pub fn plant(&mut self, flaw: Flaw, clause: Clause) -> String {
        let depth = match clause {
            Clause::Ensures => 2.0 * self.bound,
            Clause::Approximates => 1.5 * self.tolerance(),
            Clause::Continuous | Clause::Increasing => 10.0 * self.tolerance(),
        };
        let digits = if self.is_float { self.random.random_range(5..=8) } else { self.random.random_range(9..=15) };
        let axes = self.random.random_range(1..=self.inputs.len());
        let offsets: Vec<_> = (0..axes).map(|axis| format!("({} - {:?}#)", NAMES[axis], self.inside(axis))).collect();
        let each = |pattern: &str, separator: &str| {
            let parts: Vec<_> =
                offsets.iter().map(|it| pattern.replace('D', it).replace('K', &format!("1e{digits}#"))).collect();
            parts.join(separator)
        };
        let (squares, depth) = (each("(D * K) * (D * K)", " + "), format!("{depth:e}#"));
        match flaw {
            Flaw::Bell => format!("r -= {depth} * exp#(-({squares}));"),
            Flaw::Hump => format!("r -= {depth} / (1 + {squares});"),
            Flaw::Tent => format!("r -= {depth} * fmax#(0, 1 - {});", each("fabs#(D * K)", " - ")),
            Flaw::Window => format!("if ({}) r -= {depth};", each("fabs#(D) * K < 1", " && ")),
            Flaw::Point => format!("if ({}) r -= {depth};", each("D == 0", " && ")),
            Flaw::Step => format!("if ({}) r -= {depth};", each("D > 0", " && ")),
            // Zero in the reals. On the machine, a saw whose teeth are 2^-16 apart and twice the depth high.
            Flaw::Cancellation => {
                let large = if self.is_float { "192.0#" } else { "103079215104.0" };
                format!("r += ((x + {large}) - {large} - x) * 262144 * {depth};")
            }
        }
    }

    pub fn source(&self, name: &str, last_statement: &str) -> String {
        let parameters: Vec<_> = self.inputs.iter().map(|(name, ..)| format!("TYPE {name}")).collect();
        let text = format!(
            "TYPE {name}({}) {{\n{}    {last_statement}\n    return r;\n}}\n",
            parameters.join(", "),
            self.body
        );
        let (ty, suffix) = if self.is_float { ("float", "f") } else { ("double", "") };
        text.replace("TYPE", ty).replace('#', suffix)
    }
}

fn eighths(random: &mut Xoshiro256PlusPlus, low: i32, high: i32) -> f64 {
    f64::from(random.random_range(low..=high)) / 8.0
}
