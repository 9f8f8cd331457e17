//! Internal to seamline: test suites and guards as native source code.

mod c;
mod guard;
mod rust;
mod text;

use std::path::{Path, PathBuf};

pub use c::c_file;
pub use guard::{GuardBounds, InputBounds, guard};
use ir::{Prototype, TypeId, Variable};
pub use rust::rust_module;
use subject::{Length, Shape, Subject};

/// The tests of one function.
pub struct Suite<'a> {
    /// Not simplified, and of a single call. It may be marked.
    pub subject: &'a Subject,
    pub tests: Vec<Test>,
}

/// A run that returned.
#[derive(Clone, Debug)]
pub struct Test {
    pub cells: Vec<u64>,
    pub words: Vec<u64>,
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
        prototype.filter(|_| self.subject.calls.is_none()).ok_or_else(|| "is not tested by single calls".into())
    }

    /// The type of the only global of this name.
    fn global(&self, name: &str) -> Option<TypeId> {
        let variables = self.subject.program.globals.values().filter_map(|global| global.variable.as_ref());
        match variables.filter(|variable| variable.name == name).collect::<Vec<_>>()[..] {
            [&Variable { ty, .. }] => Some(ty),
            _ => None,
        }
    }

    /// The tests that can be written, each with its number from 1. Notes tell of the others.
    fn write_each(&self, notes: &mut Vec<String>, mut write: impl FnMut(&Test) -> Written) -> Vec<(usize, String)> {
        let (mut written, mut reasons) = (Vec::new(), Vec::new());
        for (number, test) in (1..).zip(&self.tests) {
            match write(test) {
                Ok(text) => written.push((number, text)),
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
