//! One function of the user's project, with what the user said of it.

use std::time::Instant;

use front::{FunctionEntry, Options, Project, Refusal};
use search::Budget;
use subject::{Subject, Universal};

#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub project: &'a Project,
    pub function: &'a FunctionEntry,
    pub options: Options<'a>,
}

impl Target<'_> {
    pub fn subject(&self) -> Result<Subject, Refusal> {
        self.project.subject_with(self.function, self.options)
    }
}

pub fn flattened(universal: Universal, budget: &Budget, deadline: Option<Instant>) -> Result<Universal, Refusal> {
    let limits = flatten::Limits { interrupt: Some(&budget.interrupt), deadline, ..flatten::Limits::default() };
    flatten::flatten(universal, limits).map_err(Refusal::Skipped)
}
