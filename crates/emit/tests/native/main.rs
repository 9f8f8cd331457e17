//! Builds and runs the tests that are written, for inputs that the interpreter ran.

mod c;
mod guard;
mod rust;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use exec::{Executor, Interpreter, Outcome};
use front::{Options, Project, Request};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use seamline_emit::{Destination, Emitted, Suite, Test, c_file, is_rust, rust_module};
use subject::{Cell, Scalar, Subject};
use tempfile::TempDir;

const TESTS_PER_FUNCTION: usize = 8;

/// A folder of sources, and the functions in it with their tests.
struct Sample {
    folder: TempDir,
    functions: Vec<(Subject, Vec<Test>)>,
}

impl Sample {
    /// `paths` are what seamline is given. Every function but those `skipped` must yield tests.
    fn new(files: &[(&str, &str)], paths: &[&str], instances: &[&str], skipped: &[&str]) -> Sample {
        let folder = TempDir::new().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let paths = paths.iter().map(|path| folder.path().join(path)).collect();
        let request =
            Request { paths, instances: instances.iter().map(|it| it.to_string()).collect(), ..Request::default() };
        let project = Project::load(&request, &|_, _| {}).unwrap();
        let with_tests = |entry: &front::FunctionEntry| {
            let subject = project.subject_with(entry, Options { unsimplified: true, ..Options::default() });
            let subject = subject.unwrap_or_else(|refusal| panic!("{}: {refusal:?}", entry.name));
            let tests = random_tests(&subject);
            assert_eq!(tests.len(), TESTS_PER_FUNCTION, "{}", entry.name);
            (subject, tests)
        };
        let entries = project.functions().iter().filter(|entry| !skipped.contains(&entry.name.as_str()));
        Sample { functions: entries.map(with_tests).collect(), folder }
    }

    fn tests_of(&mut self, name: &str) -> (&Subject, &mut Vec<Test>) {
        let (subject, tests) = self.functions.iter_mut().find(|(subject, _)| subject.name == name).unwrap();
        (subject, tests)
    }

    /// Adds a test with cells that no search would choose.
    fn add(&mut self, name: &str, cells: &[u64]) {
        let (subject, tests) = self.tests_of(name);
        tests.push(run(&mut interpreter(subject), cells.into()).unwrap());
    }

    /// Changes the last number that a function's first test with one expects, in its result or else its effects.
    fn tamper(&mut self, name: &str) {
        let (subject, tests) = self.tests_of(name);
        let changed = tests.iter_mut().find_map(|test| {
            let mut last = None;
            for shape in subject.effects.iter().map(|(_, shape)| shape).chain(&subject.result) {
                shape.for_each_output(&test.cells, &test.words, &mut |word, _| last = Some(word));
            }
            last.map(|word| test.words[word] ^= 1)
        });
        assert!(changed.is_some(), "{name}");
    }

    fn emit(&self, name: &str) -> Emitted {
        let suites: Vec<_> =
            self.functions.iter().map(|(subject, tests)| Suite { subject, tests: tests.clone() }).collect();
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let write = if is_rust(suites[0].subject) { rust_module } else { c_file };
        let emitted = write(&suites, Destination { path: &path, compiler_flags: &[] }).unwrap();
        fs::write(path, &emitted.text).unwrap();
        emitted
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn test_count(&self) -> usize {
        self.functions.iter().map(|(_, tests)| tests.len()).sum()
    }

    fn build(&self, compiler: impl AsRef<Path>, arguments: &[&str]) {
        let output = Command::new(compiler.as_ref()).current_dir(&self.folder).args(arguments).output().unwrap();
        assert!(output.status.success(), "{:?}: {}", compiler.as_ref(), String::from_utf8_lossy(&output.stderr));
    }

    /// Whether the program `run` passes, and what it prints.
    fn run(&self) -> (bool, String) {
        let output = Command::new(self.path("run")).output().unwrap();
        (output.status.success(), String::from_utf8_lossy(&output.stdout).into())
    }

    fn assert_passes(&self, count: usize) {
        let (passes, text) = self.run();
        assert!(passes && text.contains(&format!("{count} passed")), "{text}");
    }
}

fn interpreter(subject: &Subject) -> Interpreter {
    Interpreter::new(Arc::new(subject.program.clone()), subject.entry, subject.word_count)
}

fn run(interpreter: &mut Interpreter, cells: Vec<u64>) -> Option<Test> {
    (interpreter.run(&cells) == Outcome::Returned).then(|| Test::new(cells, interpreter.words().into()))
}

fn random_tests(subject: &Subject) -> Vec<Test> {
    let (mut interpreter, mut random) = (interpreter(subject), Xoshiro256PlusPlus::seed_from_u64(1));
    let attempt = |_| run(&mut interpreter, subject.cells.iter().map(|cell| draw(cell, &mut random)).collect());
    (0..2000).filter_map(attempt).take(TESTS_PER_FUNCTION).collect()
}

fn draw(cell: &Cell, random: &mut Xoshiro256PlusPlus) -> u64 {
    let (scalar, mask) = (cell.scalar, cell.scalar.ty().mask() as u64);
    match (cell.choices.choose(random), random.random_range(0..8)) {
        (Some(&choice), _) => choice,
        (_, 0) => cell.low,
        (_, 1) => cell.high,
        _ if matches!(scalar, Scalar::F32 | Scalar::F64) => {
            let value = random.random_range(-9.0..9.0f64).clamp(scalar.number(cell.low), scalar.number(cell.high));
            scalar.ty().float_bits(value) as u64
        }
        (_, 2) => 65.clamp(scalar.integer(cell.low), scalar.integer(cell.high)) as u64 & mask,
        _ => random.random_range(scalar.integer(cell.low)..=scalar.integer(cell.high)) as u64 & mask,
    }
}

/// Signalling and quiet NaNs with payloads, infinities, -0.0 and subnormals, each as a double and as a float.
const ODD_FLOATS: [[u64; 2]; 7] = [
    [0x7ff0_0000_0000_0123, 0x7f80_0123],
    [0xfff8_0000_dead_beef, 0xffc0_beef],
    [0x7ff0 << 48, 0x7f80 << 16],
    [0xfff0 << 48, 0xff80 << 16],
    [1 << 63, 1 << 31],
    [1, 1],
    [0x800f_ffff_ffff_ffff, 0x807f_ffff],
];
