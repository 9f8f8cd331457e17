use std::sync::Arc;

use contract::{Binding, Contract, Scope, Source};
use exec::{Executor, Interpreter, Jit, Outcome, Probing, Stop};
use front::{Environment, Options};
use ir::{Builder, Exit, Parameter, Passing, Program, Prototype, Signature, SourceType, Type, TypeId};
use rand::Rng;
use rand::seq::IndexedRandom;
use seamline_harness::{Refusal, Request};
use serde_json::{Value, json};
use subject::Subject;

pub const I8: SourceType = SourceType::Int { bits: 8, signed: true, is_char: false };
pub const U8: SourceType = SourceType::Int { bits: 8, signed: false, is_char: false };
pub const I64: SourceType = SourceType::Int { bits: 64, signed: true, is_char: false };
pub const U64: SourceType = SourceType::Int { bits: 64, signed: false, is_char: false };
pub const FLOAT: SourceType = SourceType::Float(Type::F32);
pub const DOUBLE: SourceType = SourceType::Float(Type::F64);

const MACROS: &[(&str, &str)] = &[
    ("LIMIT", "(2 * HALF)"),
    ("HALF", "25"),
    ("SQUARE", "#(v) ((v) * (v))"),
    ("ALIAS", "SQUARE"),
    ("WIDE", "#(digits) digits ## LL"),
    ("PING", "PONG"),
    ("PONG", "PING"),
    ("BOMB", "#(v) BOOM(BOOM(BOOM(BOOM(v))))"),
    ("BOOM", "#(v) v + v + v + v + v + v + v + v + v + v + v + v + v + v + v + v"),
];

struct Names(Program);

impl Scope for Names {
    fn program(&mut self) -> &mut Program {
        &mut self.0
    }

    fn lookup(&mut self, name: &str) -> Option<Binding> {
        MACROS.iter().find(|(other, _)| *other == name).map(|(_, text)| Binding::Macro((*text).into()))
    }

    fn type_named(&mut self, _: &str) -> Option<TypeId> {
        None
    }

    fn is_declared_in_acsl(&mut self, name: &str) -> bool {
        let elsewhere = Source::labelled("header", "predicate even(integer v) = v % 2 == 0; requires sped;");
        contract::declared_names(&elsewhere).iter().any(|other| other == name)
    }
}

/// The subject of a function that returns the first of its scalar parameters.
pub fn first_of(parameters: &[(&str, SourceType)], contract: &str) -> Result<Subject, Refusal> {
    first_of_with(parameters, &Source::labelled("--spec", contract))
}

pub fn first_of_with(parameters: &[(&str, SourceType)], source: &Source) -> Result<Subject, Refusal> {
    let mut program = Program::default();
    let types: Vec<Type> = parameters.iter().map(|(_, ty)| ty.scalar().unwrap()).collect();
    let parameter = |(name, ty): &(&str, SourceType)| Parameter {
        name: (*name).into(),
        ty: program.types.push(ty.clone()),
        passing: Passing::Direct(vec![(0, ty.scalar().unwrap())]),
        declared_extent: None,
    };
    let parameters: Vec<Parameter> = parameters.iter().map(parameter).collect();
    let mut builder = Builder::new("first", Signature { results: vec![types[0]], parameters: types });
    builder.exit(Exit::Return(vec![builder.parameters(builder.block)[0]]));
    let (result, result_passing) = (parameters[0].ty, parameters[0].passing.clone());
    builder.function.prototype = Some(Prototype { parameters, result, result_passing });
    let function = program.functions.push(builder.finish());
    let mut contract = Contract::default();
    contract.add(source).map_err(Refusal::Invalid)?;
    let subject = seamline_harness::build(
        &mut Names(program),
        Request { name: "first", function, contract: &contract, given: None, earlier: &[], earlier_calls: 0 },
    )?;
    ir::verify(&subject.program).unwrap_or_else(|error| panic!("{}: {error}", source.text));
    Ok(subject)
}

pub fn interpreter(subject: &Subject) -> Interpreter {
    Interpreter::new(Arc::new(subject.program.clone()), subject.entry, subject.word_count)
}

/// As the product runs it: simplified, and as machine code.
pub fn compiled(subject: &Subject) -> Jit {
    let mut program = subject.program.clone();
    passes::simplify(&mut program, subject.entry);
    Jit::compile(Arc::new(program), subject.entry, subject.word_count, Probing::Path).unwrap()
}

/// A C file as each installed clang compiles it, or a Rust file.
pub struct Code {
    projects: Vec<front::Project>,
    _folder: tempfile::TempDir,
}

#[derive(Debug, PartialEq)]
pub struct Run {
    pub outcome: Outcome,
    pub stop: Stop,
    /// The result and the effects, if it returned.
    pub outputs: Value,
    pub words: Vec<u64>,
    /// The input of each call that was begun, as a report shows it.
    pub calls: Vec<Value>,
}

impl Code {
    pub fn c(text: &str) -> Code {
        let with = |clang: front::Compiler| Environment { clang: Some(clang.path), ..Environment::default() };
        Code::load("subject.c", text, front::compilers().into_iter().map(with).collect())
    }

    pub fn rust(text: &str) -> Code {
        Code::load("subject.rs", text, vec![Environment::default()])
    }

    fn load(name: &str, text: &str, environments: Vec<Environment>) -> Code {
        assert!(!environments.is_empty(), "these tests need clang");
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        let request = front::Request { paths: vec![path], ..front::Request::default() };
        let load = |environment| front::Project::load_in(environment, &request, &|_, _| {}).unwrap();
        Code { projects: environments.iter().map(load).collect(), _folder: folder }
    }

    pub fn project(&self) -> &front::Project {
        &self.projects[0]
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.projects[0].functions().iter().map(|function| function.name.as_str())
    }

    fn subjects(&self, name: &str, spec: &str, options: Options) -> Vec<Result<Subject, Refusal>> {
        let subject = |project: &front::Project| {
            let function = project.functions().iter().find(|function| function.name == name);
            let specs = &[Source::labelled("--spec", spec)];
            project.subject_with(function.unwrap_or_else(|| panic!("no `{name}`")), Options { specs, ..options })
        };
        self.projects.iter().map(subject).collect()
    }

    pub fn universal(&self, name: &str, spec: &str, options: Options) -> Result<subject::Universal, Refusal> {
        let (project, specs) = (&self.projects[0], &[Source::labelled("--spec", spec)]);
        let function = project.functions().iter().find(|function| function.name == name);
        project.universal(function.unwrap_or_else(|| panic!("no `{name}`")), Options { specs, ..options })
    }

    /// The subject that searches sequences of up to so many calls.
    pub fn sequence(&self, name: &str, spec: &str, most: usize) -> Subject {
        self.subjects(name, spec, Options { earlier_calls: most - 1, ..Options::default() }).remove(0).unwrap()
    }

    /// The subject, whose inputs every compiler must agree on.
    pub fn try_subject(&self, name: &str, spec: &str) -> Result<Subject, Refusal> {
        let mut subjects = self.subjects(name, spec, Options::default());
        let inputs =
            |subject: &Result<Subject, Refusal>| subject.as_ref().ok().map(|s| (s.cells.clone(), s.inputs.clone()));
        assert!(subjects.iter().all(|subject| inputs(subject) == inputs(&subjects[0])), "{name}: {spec}");
        subjects.remove(0)
    }

    pub fn subject(&self, name: &str, spec: &str) -> Subject {
        self.try_subject(name, spec).unwrap_or_else(|refusal| panic!("{name}: {spec}: {refusal:?}"))
    }

    /// One execution, on which every compiler and both executors must agree.
    pub fn run(&self, name: &str, spec: &str, input: Value) -> Run {
        self.run_after(name, spec, &[], input)
    }

    pub fn run_after(&self, name: &str, spec: &str, earlier: &[Value], input: Value) -> Run {
        let mut runs = Vec::new();
        for subject in self.subjects(name, spec, Options { given: Some(&input), earlier, ..Options::default() }) {
            let subject = subject.unwrap_or_else(|refusal| panic!("{name}: {spec}: {refusal:?}"));
            let cells = subject.input_from_json(&input, earlier).unwrap();
            let program = Arc::new(subject.program.clone());
            let mut jit = Jit::compile(program, subject.entry, subject.word_count, Probing::Path).unwrap();
            runs.push(run(&subject, &mut jit, &cells));
            runs.push(run(&subject, &mut interpreter(&subject), &cells));
        }
        assert!(runs.iter().all(|run| (run.outcome, &run.outputs) == (runs[0].outcome, &runs[0].outputs)), "{runs:?}");
        runs.remove(0)
    }

    pub fn outputs(&self, name: &str, spec: &str, input: Value) -> Value {
        let run = self.run(name, spec, input);
        assert_eq!(run.outcome, Outcome::Returned, "{name}: {spec}: {:?}", run.stop);
        run.outputs
    }
}

pub fn run(subject: &Subject, executor: &mut dyn Executor, cells: &[u64]) -> Run {
    let (outcome, words) = (executor.run(cells), executor.words());
    let mut outputs = json!({});
    if outcome == Outcome::Returned {
        let named = subject.effects.iter().map(|(name, shape)| (name.as_str(), shape));
        for (name, shape) in subject.result.iter().map(|shape| ("result", shape)).chain(named) {
            outputs[name] = shape.to_json(words, cells, words);
        }
    }
    let mut calls = subject.earlier_to_json(cells, words);
    calls.push(subject.input_to_json(cells, words));
    Run { outcome, stop: executor.stop(), outputs, words: words.to_vec(), calls }
}

/// Cells within their bounds.
pub fn sample(subject: &Subject, rng: &mut impl Rng) -> Vec<u64> {
    let draw = |cell: &subject::Cell| {
        let (scalar, ty) = (cell.scalar, cell.scalar.ty());
        match cell.choices.choose(rng) {
            Some(&choice) => choice,
            None if rng.random_bool(0.2) => {
                if rng.random() {
                    cell.low
                } else {
                    cell.high
                }
            }
            None if scalar.is_float() => ty
                .float_bits(rng.random_range(scalar.number(cell.low).max(-1e3)..=scalar.number(cell.high).min(1e3)))
                as u64,
            None => (rng.random_range(scalar.integer(cell.low)..=scalar.integer(cell.high)) as u128 & ty.mask()) as u64,
        }
    };
    subject.cells.iter().map(draw).collect()
}

/// The bounds of each input, as `name: low..high`.
pub fn ranges(subject: &Subject) -> Vec<String> {
    let leaves = subject.inputs.iter().flat_map(|(name, shape)| shape.leaves(name));
    let range = |leaf: subject::Leaf| {
        let cell = &subject.cells[leaf.index];
        format!("{}: {}..{}", leaf.name, cell.scalar.to_json(cell.low), cell.scalar.to_json(cell.high))
    };
    leaves.map(range).collect()
}
