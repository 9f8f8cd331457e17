//! Runs each public function of some C code in three ways, and notes where they differ.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use exec::{Executor, Interpreter, Jit, Limits, Outcome, Probing};
use front::{Compiler, Environment, Project, Request};
use ir::FaultKind;
use subject::{Scalar, Subject};

use crate::inputs::inputs;
use crate::native::{Answer, Call, Native};

pub struct Code {
    /// What seamline is given.
    pub root: PathBuf,
    /// What gcc is given.
    pub files: Vec<PathBuf>,
    pub flags: Vec<String>,
    /// Whether a native run can change what the next one does.
    pub has_state: bool,
    /// An input that takes more is not run natively, where nothing would stop it.
    pub steps: u64,
}

#[derive(Debug, Default)]
pub struct Tally {
    pub functions: usize,
    /// Runs on which all three returned the same.
    pub returned: usize,
    /// Runs on which all three found the same fault.
    pub faults: BTreeMap<FaultKind, usize>,
    pub too_long: usize,
    /// Functions that seamline refuses or a native caller cannot be written for, with the reason.
    pub passed_over: Vec<String>,
    /// The first for each function and compiler.
    pub differences: Vec<String>,
}

impl Tally {
    pub fn is_clean(&self) -> bool {
        self.functions > 0 && self.differences.is_empty()
    }

    pub fn join(mut self, other: Tally) -> Tally {
        self.functions += other.functions;
        self.returned += other.returned;
        other.faults.into_iter().for_each(|(kind, count)| *self.faults.entry(kind).or_default() += count);
        self.too_long += other.too_long;
        self.passed_over.extend(other.passed_over);
        self.differences.extend(other.differences);
        self
    }
}

pub fn compare(code: &Code, compilers: &[Compiler], seed: u64, runs: usize) -> Tally {
    assert!(!compilers.is_empty(), "these tests need clang");
    let scratch = tempfile::tempdir().unwrap();
    let native = Native::compile(code, scratch.path());
    let request = Request { paths: vec![code.root.clone()], ..Request::default() };
    let mut tally = Tally::default();
    let mut expected: Option<Vec<(Call, Vec<Answer>)>> = None;
    for compiler in compilers {
        let environment = Environment { clang: Some(compiler.path.clone()), ..Environment::default() };
        let project = Project::load_in(&environment, &request, &|_, _| {});
        let subjects = public_subjects(&project.unwrap_or_else(|error| panic!("{error}")), &native, &mut tally);
        let expected = expected.get_or_insert_with(|| {
            let calls = subjects.values().filter_map(|subject| plan_call(subject, code.steps, seed, runs, &mut tally));
            native.run(calls.collect(), code.has_state)
        });
        for (call, answers) in expected {
            let Some(subject) = subjects.get(&call.name) else { continue };
            tally.functions += 1;
            if let Err(difference) = compare_function(subject, call, answers, &mut tally) {
                tally.differences.push(format!("{} under clang {}: {difference}", call.name, compiler.version));
            }
        }
    }
    tally
}

fn public_subjects(project: &Project, native: &Native, tally: &mut Tally) -> BTreeMap<String, Subject> {
    let mut subjects = BTreeMap::new();
    for entry in project.functions().iter().filter(|entry| native.exports(&entry.name, &entry.file)) {
        match project.subject(entry, &[], None) {
            Ok(subject) => _ = subjects.insert(entry.name.clone(), subject),
            Err(refusal) => tally.passed_over.push(format!("{}: {refusal:?}", entry.name)),
        }
    }
    subjects
}

fn plan_call(subject: &Subject, steps: u64, seed: u64, runs: usize, tally: &mut Tally) -> Option<Call> {
    let Some(mut call) = Call::new(subject) else {
        tally.passed_over.push(format!("{}: no native caller for its signature", subject.name));
        return None;
    };
    let mut interpreter = Interpreter::new(Arc::new(subject.program.clone()), subject.entry, subject.word_count);
    interpreter.set_limits(Limits { steps, ..Limits::default() });
    for cells in inputs(&subject.cells, seed, runs) {
        match interpreter.run(&cells) {
            Outcome::Returned | Outcome::Faulted => call.inputs.push(cells),
            Outcome::OutOfSteps | Outcome::Exhausted => tally.too_long += 1,
            Outcome::Rejected | Outcome::Unsupported => {
                tally.passed_over.push(format!("{}: {}", subject.name, interpreter.stop().message));
                return None;
            }
        }
    }
    Some(call)
}

fn compare_function(subject: &Subject, call: &Call, answers: &[Answer], tally: &mut Tally) -> Result<(), String> {
    let mut program = subject.program.clone();
    passes::add_probes(&mut program);
    ir::verify(&program)?;
    let program = Arc::new(program);
    let mut interpreter = Interpreter::new(program.clone(), subject.entry, subject.word_count);
    let mut jit = Jit::compile(program, subject.entry, subject.word_count, Probing::Path)?;
    for (cells, native) in call.inputs.iter().zip(answers) {
        let interpreted = observe(&mut interpreter, subject, call, cells);
        let compiled = observe(&mut jit, subject, call, cells);
        let agrees = match (&interpreted, native) {
            (Observed::Returned(ours), Answer::Returned(theirs)) => *ours == canonical(call, theirs.iter().copied()),
            (Observed::Stopped { kind: Some(kind), line, .. }, Answer::Died(death)) => death.matches(*kind, *line),
            _ => false,
        };
        if !agrees || interpreted != compiled {
            return Err(format!("on {cells:x?}, interpreter {interpreted:x?}, JIT {compiled:x?}, native {native:x?}"));
        }
        match interpreted {
            Observed::Stopped { kind: Some(kind), .. } => *tally.faults.entry(kind).or_default() += 1,
            _ => tally.returned += 1,
        }
    }
    Ok(())
}

#[derive(Debug, PartialEq)]
enum Observed {
    Returned(Vec<u64>),
    Stopped { kind: Option<FaultKind>, line: u32, message: String },
}

fn observe(executor: &mut dyn Executor, subject: &Subject, call: &Call, cells: &[u64]) -> Observed {
    if executor.run(cells) == Outcome::Returned {
        return Observed::Returned(canonical(call, call.outputs.iter().map(|leaf| executor.words()[leaf.index])));
    }
    let stop = executor.stop();
    let position = subject.program.sources.position(subject.program.blame(stop.stack));
    let message = format!("{} at {position:?}", stop.message);
    Observed::Stopped { kind: stop.kind, line: position.map_or(0, |position| position.line), message }
}

/// C leaves the sign and payload of a NaN open.
fn canonical(call: &Call, words: impl Iterator<Item = u64>) -> Vec<u64> {
    let is_nan = |scalar: Scalar, bits| scalar.is_float() && scalar.number(bits).is_nan();
    words.zip(&call.outputs).map(|(bits, leaf)| if is_nan(leaf.scalar, bits) { u64::MAX } else { bits }).collect()
}
