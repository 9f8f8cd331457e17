//! Internal to seamline: test suites, regression tests and guards as native source code.

mod c;
mod clauses;
mod guard;
mod regression;
mod rust;
mod text;

use std::path::{Path, PathBuf};

pub use c::c_file;
pub use guard::{GuardBounds, InputBounds, guard};
use ir::{Prototype, TypeId, Variable};
pub use regression::Fault;
use regression::{Regression, Watch};
pub use rust::rust_module;
use subject::{Length, Shape, Subject};
pub use text::{relative_path, shell_word};

/// The tests of one function.
pub struct Suite<'a> {
    /// Not simplified. It may be marked.
    pub subject: &'a Subject,
    pub tests: Vec<Test>,
}

#[derive(Clone, Debug)]
pub struct Test {
    pub cells: Vec<u64>,
    pub words: Vec<u64>,
    /// For the test of a finding. Any other expects its words.
    regression: Option<Regression>,
}

/// An argument of one call.
struct Argument<'a> {
    name: &'a str,
    ty: TypeId,
    shape: &'a Shape,
    /// It is the first call's, as the calls before have left it.
    carries_over: bool,
}

/// Where the file will be, and what the user's code was compiled with.
#[derive(Clone, Copy, Debug)]
pub struct Destination<'a> {
    /// Its folder exists. Nothing is written here.
    pub path: &'a Path,
    /// For the command in the file's first comment.
    pub compiler_flags: &'a [String],
}

#[derive(Clone, Debug)]
pub struct Emitted {
    pub text: String,
    /// How many tests it holds.
    pub tests: usize,
    /// What was left out and why, a sentence each.
    pub notes: Vec<String>,
}

/// Whether a suite is for [`rust_module`], and not for [`c_file`].
pub fn is_rust(subject: &Subject) -> bool {
    subject.program.sources.position(subject.at).is_some_and(|at| at.path.extension().is_some_and(|end| end == "rs"))
}

/// Fails with the reason why a test cannot be written, which reads on from "it".
type Written<T = String> = Result<T, String>;

impl Suite<'_> {
    fn file(&self) -> Option<PathBuf> {
        Some(self.subject.program.sources.position(self.subject.at)?.path)
    }

    fn prototype(&self) -> Written<&Prototype> {
        let prototype = self.subject.program.functions[self.subject.function].prototype.as_ref();
        prototype.ok_or_else(|| "has no prototype".into())
    }

    /// The arguments of each call that a test makes.
    fn calls(&self, test: &Test) -> Written<Vec<Vec<Argument<'_>>>> {
        let (subject, parameters) = (self.subject, &self.prototype()?.parameters);
        let Some(calls) = &subject.calls else {
            let pairs = parameters.iter().zip(&subject.inputs);
            let arguments = pairs.map(|(it, (name, shape))| Argument { name, ty: it.ty, shape, carries_over: false });
            return Ok(vec![arguments.collect()]);
        };
        let records = subject.inputs[calls.list].1.parts().take(test.cells[calls.count_cell] as usize);
        let mut all = Vec::new();
        for (call, record) in records.enumerate() {
            let own = if let Shape::Record(fields) = record { &fields[..] } else { &[] };
            let mut arguments = Vec::new();
            for (parameter, name) in parameters.iter().zip(&calls.order) {
                let mut inputs = own.iter().chain(&subject.inputs).enumerate();
                let (k, (_, shape)) = inputs.find(|(_, it)| it.0 == *name).ok_or(format!("has no input `{name}`"))?;
                arguments.push(Argument { name, ty: parameter.ty, shape, carries_over: call > 0 && k >= own.len() });
            }
            all.push(arguments);
        }
        Ok(all)
    }

    /// The indices of the inputs that are no arguments: globals, and values from outside.
    fn other_inputs(&self) -> Written<Vec<usize>> {
        let (subject, count) = (self.subject, self.prototype()?.parameters.len());
        let is_argument = |&k: &usize| match &subject.calls {
            Some(calls) => k == calls.list || calls.order.iter().take(count).any(|name| *name == subject.inputs[k].0),
            None => k < count,
        };
        Ok((0..subject.inputs.len()).filter(|k| !is_argument(k)).collect())
    }

    /// The type of the only global of this name.
    fn global(&self, name: &str) -> Option<TypeId> {
        let variables = self.subject.program.globals.values().filter_map(|global| global.variable.as_ref());
        match variables.filter(|variable| variable.name == name).collect::<Vec<_>>()[..] {
            [&Variable { ty, .. }] => Some(ty),
            _ => None,
        }
    }

    /// The tests that can be written, each with its number from 1 and its title. Notes tell of the others.
    fn write_each(
        &self,
        notes: &mut Vec<String>,
        mut write: impl FnMut(&Test) -> Written,
    ) -> Vec<(usize, Option<&str>, String)> {
        let (mut written, mut reasons) = (Vec::new(), Vec::new());
        for (number, test) in (1..).zip(&self.tests) {
            match write(test) {
                Ok(text) => written.push((number, test.title(), text)),
                Err(reason) if let Some(title) = test.title() => notes.push(left_out(title, &reason)),
                Err(reason) => reasons.push(reason),
            }
        }
        let (name, count, total) = (&self.subject.name, reasons.len(), self.tests.len());
        notes.extend(reasons.first().map(|reason| match written.is_empty() {
            true => format!("`{name}` is left out: it {reason}"),
            false => format!("`{name}` lacks {count} of its {total} tests, where it {reason}"),
        }));
        written
    }
}

impl Test {
    /// The test of a run that returned, which expects the same again.
    pub fn new(cells: Vec<u64>, words: Vec<u64>) -> Test {
        Test { cells, words, regression: None }
    }

    fn title(&self) -> Option<&str> {
        self.regression.as_ref().map(|regression| regression.title.as_str())
    }

    fn used<'a, T>(&self, items: &'a [T], length: Length) -> &'a [T] {
        &items[..length.resolve(items.len(), &self.cells, &self.words)]
    }
}

/// The fields of a struct, with the names that the source gives them.
fn fields_of(shape: &Shape) -> Vec<(String, &Shape)> {
    match shape {
        Shape::Record(fields) => fields.iter().map(|(name, shape)| (name.clone(), shape)).collect(),
        Shape::Tuple(items) => items.iter().enumerate().map(|(k, shape)| (k.to_string(), shape)).collect(),
        _ => Vec::new(),
    }
}

/// The note for a finding that gets no test. The reason reads on from "it".
pub fn left_out(title: &str, reason: &str) -> String {
    format!("no test is written for {title}: it {reason}")
}

fn are_regressions(suites: &[Suite]) -> bool {
    suites.iter().flat_map(|suite| &suite.tests).any(|test| test.regression.is_some())
}

/// The first line of a file.
fn introduction(suites: &[Suite]) -> &'static str {
    match are_regressions(suites) {
        true => "Tests that seamline wrote, one for each finding. Each fails until its fault is mended.",
        false => {
            "Tests that seamline wrote. They expect what the code did then, bit for bit, and any NaN equals any other."
        }
    }
}

fn add_note(notes: &mut Vec<String>, note: String) {
    if !notes.contains(&note) {
        notes.push(note);
    }
}

fn nothing_written(notes: &[String]) -> String {
    notes.iter().fold("no test can be written".into(), |text, note| format!("{text}\n{note}"))
}

/// The bits of a [`Shape::Wide`].
fn wide(low: u64, high: u64, signed: bool) -> u128 {
    (if signed { low as i64 as u128 } else { low.into() }).wrapping_add(u128::from(high) << 64)
}
