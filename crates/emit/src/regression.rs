//! What a test must demand of a finding's witness, to fail while the fault is there and pass once it is mended.

use std::sync::Arc;

use exec::{Executor, Interpreter, Limits, Outcome, Stop};
use ir::{FaultKind, Phase};
use subject::{Leaf, Subject};

use crate::{Test, Written, is_rust};

/// A mended jump may leave this share of itself, as the step of a steep slope.
const RESIDUE: f64 = 0.125;
/// A run that never returns is needed only for the lengths of its lists, which are known early.
const STEPS_OF_A_HANG: u64 = 100_000;
const MOST_STEPS: u64 = 50_000_000;

/// A finding, with its witness as cells.
pub struct Fault<'a> {
    pub title: String,
    pub kind: FaultKind,
    pub cells: Vec<u64>,
    /// If it takes two runs: the other's cells, and the name of the output that is compared.
    pub neighbor: Option<(Vec<u64>, &'a str)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Regression {
    pub title: String,
    pub demand: Demand,
}

/// Each also demands that the function returns in time.
#[derive(Clone, Debug)]
pub(crate) enum Demand {
    Returns,
    /// With no word from the sanitizers, or from Rust's checks of overflow.
    IsDefined,
    /// The outputs that were NaN are numbers.
    HasNoNan,
    /// The outputs are not the ones that broke the contract, and meet those of its clauses that can be stated.
    MeetsContract,
    /// The neighbour's value of an output, less this test's, is within these ends.
    StaysNear {
        neighbor: Box<Test>,
        output: String,
        word: usize,
        ends: [f64; 2],
    },
}

impl Demand {
    pub fn watch(&self) -> Watch {
        match *self {
            Demand::Returns | Demand::IsDefined => Watch::Nothing,
            Demand::HasNoNan => Watch::Nans,
            Demand::MeetsContract => Watch::Everything,
            Demand::StaysNear { word, .. } => Watch::Word(word),
        }
    }
}

/// Which outputs a test looks at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Watch {
    /// Each is compared with its recorded value.
    Everything,
    Nothing,
    Nans,
    Word(usize),
}

impl Watch {
    /// Fails if a test of a finding, with these checks and these remarks on what it cannot read, would prove nothing.
    pub fn make_sure(self, checks: &str, unread: &[String]) -> Written<()> {
        match self {
            Watch::Nothing => Ok(()),
            _ if checks.is_empty() => Err("shows in no output that a test can read".into()),
            Watch::Everything if !unread.is_empty() => Err("has outputs that a test cannot read".into()),
            _ => Ok(()),
        }
    }
}

impl Test {
    /// Fails with the reason why no native test can show the fault, which reads on from "it".
    pub fn for_fault(subject: &Subject, Fault { title, kind, cells, neighbor }: Fault) -> Result<Test, String> {
        let mut interpreter = Interpreter::new(Arc::new(subject.program.clone()), subject.entry, subject.word_count);
        let steps = if kind == FaultKind::Hang { STEPS_OF_A_HANG } else { MOST_STEPS };
        interpreter.set_limits(Limits { steps, ..Limits::default() });
        let mut run = |cells: Vec<u64>| {
            let outcome = interpreter.run(&cells);
            (Test::new(cells, interpreter.words().into()), outcome, interpreter.stop())
        };
        let (test, outcome, stop) = run(cells);
        let demand = match neighbor {
            Some((cells, output)) => of_pair(subject, kind, &test, run(cells).0, output)?,
            None => of_failure(subject, kind, outcome, &stop)?,
        };
        Ok(Test { regression: Some(Regression { title, demand }), ..test })
    }
}

fn of_failure(subject: &Subject, kind: FaultKind, outcome: Outcome, stop: &Stop) -> Written<Demand> {
    let is_in_contract = outcome == Outcome::Faulted && stop.phase != Phase::Subject;
    // A clause quotes itself, and the program's own assertions do not.
    let is_clause = stop.message.starts_with('`');
    Ok(match kind {
        FaultKind::Nan => Demand::HasNoNan,
        FaultKind::Contract if is_in_contract && stop.phase == Phase::Verdict => Demand::MeetsContract,
        _ if is_in_contract => return Err("fails in code that only the contract calls".into()),
        FaultKind::Contract if is_clause => {
            return Err("breaks a clause in a comment, which compilers pass over".into());
        }
        FaultKind::Contract | FaultKind::Hang | FaultKind::Panic | FaultKind::Stack => Demand::Returns,
        FaultKind::Memory if is_rust(subject) => return Err("misuses memory, which stable Rust does not check".into()),
        FaultKind::Bounds | FaultKind::DivisionByZero if is_rust(subject) => Demand::Returns,
        _ => Demand::IsDefined,
    })
}

fn of_pair(subject: &Subject, kind: FaultKind, test: &Test, neighbor: Test, output: &str) -> Written<Demand> {
    let result = subject.result.iter().flat_map(|shape| shape.leaves("result"));
    let mut leaves = result.chain(subject.effects.iter().flat_map(|(name, shape)| shape.leaves(name)));
    let Leaf { index: word, scalar, .. } =
        leaves.find(|leaf| leaf.name == output).ok_or(format!("has no output `{output}`"))?;
    let [a, b] = [test, &neighbor].map(|side| scalar.number(side.words[word]));
    let (change, magnitude) = (b - a, a.abs().max(b.abs()));
    let ends = if kind == FaultKind::Jump {
        let tolerance = |word: Option<usize>| word.map_or(0.0, |word| f64::from_bits(test.words[word]));
        let continuity = &subject.continuity;
        let stated = tolerance(continuity.absolute_tolerance) + tolerance(continuity.relative_tolerance) * magnitude;
        let most = stated.max(if scalar.is_float() { RESIDUE * change.abs() } else { 1.0 });
        [-most, most]
    } else {
        let noise = scalar.rounding_noise(magnitude).min(RESIDUE * change.abs());
        if change > 0.0 { [f64::NEG_INFINITY, noise] } else { [-noise, f64::INFINITY] }
    };
    if (ends[0]..=ends[1]).contains(&change) {
        return Err("differs by less than a double can show".into());
    }
    Ok(Demand::StaysNear { neighbor: Box::new(neighbor), output: output.into(), word, ends })
}
