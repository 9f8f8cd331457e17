//! The options of `cover`, its part of the report, and the files that it writes.

use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use clap::{Args, ValueEnum};
use cover::{Coverage, Marked, Status};
use front::FunctionEntry;
use ir::Diagnostic;
use report::Report;
use serde_json::Value;
use subject::{Shape, Subject};

use crate::files::{check_destination, write_atomically};
use crate::findings::{note, place_of};
use crate::witness::write_suites;

#[derive(Args, Clone, Debug)]
pub struct CoverOptions {
    /// How to find inputs
    #[arg(long, value_enum, default_value_t)]
    strategy: Strategy,
    /// What the suite must meet; every one includes `branch`
    #[arg(long, value_enum, value_delimiter = ',', default_value = "branch")]
    criteria: Vec<Criterion>,
    /// N tests along randomly drawn feasible paths, in place of a covering suite
    #[arg(long = "paths", value_name = "N", conflicts_with_all = ["strategy", "criteria"])]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=100_000))]
    path_count: Option<usize>,
    /// Write the coverage in lcov's format
    #[arg(long, value_name = "FILE")]
    lcov: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
enum Strategy {
    /// Everything, the cheapest first
    #[default]
    Auto,
    /// Sampling alone
    Random,
    /// Sampling and guided search
    Search,
    /// Path constraints alone
    Paths,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Criterion {
    /// Every outcome of every condition
    Branch,
    /// A pair of tests that shows each condition's own effect
    Mcdc,
    /// Adjacent inputs on the two sides of each condition
    Boundary,
}

/// A function's tests, kept to be written out.
pub struct Tested {
    pub subject: Subject,
    pub tests: Vec<cover::Test>,
}

impl CoverOptions {
    pub fn request(&self) -> cover::Request {
        let strategy = match self.strategy {
            Strategy::Auto => cover::Strategy::Auto,
            Strategy::Random => cover::Strategy::Random,
            Strategy::Search => cover::Strategy::Search,
            Strategy::Paths => cover::Strategy::Paths,
        };
        let [independence, boundaries] =
            [Criterion::Mcdc, Criterion::Boundary].map(|criterion| self.criteria.contains(&criterion));
        cover::Request { strategy, criteria: cover::Criteria { independence, boundaries }, paths: self.path_count }
    }

    /// See [`crate::task::Task::question`].
    pub fn question(&self) -> String {
        format!("{:?}", CoverOptions { lcov: None, ..self.clone() })
    }

    pub fn check_destinations(&self, functions: &[FunctionEntry]) -> Result<(), Diagnostic> {
        self.lcov.iter().try_for_each(|path| check_destination(path, functions))
    }

    pub fn write_files(
        &self,
        report: &mut Report,
        tested: &[Tested],
        destination: Option<emit::Destination>,
    ) -> Result<(), Diagnostic> {
        self.lcov.iter().try_for_each(|path| write_atomically(path, &report::to_lcov(report)))?;
        let Some(destination) = destination else { return Ok(()) };
        let failed = |reason: &str| Diagnostic::new(format!("cannot write {}: {reason}", destination.path.display()));
        if tested.iter().any(|one| one.subject.calls.is_some()) {
            return Err(failed("sequences of calls cannot be written as tests").help("leave out --calls"));
        }
        let test = |test: &cover::Test| emit::Test::new(test.cells.clone(), test.words.clone());
        let suites =
            tested.iter().map(|one| emit::Suite { subject: &one.subject, tests: one.tests.iter().map(test).collect() });
        let mut notes = Vec::new();
        write_suites(suites.collect(), destination, &mut notes)?.map_err(|reason| failed(&reason))?;
        report.notes.extend(notes.into_iter().map(|message| note(&Diagnostic::new(message))));
        Ok(())
    }
}

pub fn to_report(marked: &Marked, coverage: &Coverage) -> report::Cover {
    let subject = &marked.simplified;
    let place = |condition: usize| place_of(subject, marked.conditions[condition].at);
    let mut outcomes = Vec::new();
    for (condition, statuses) in coverage.statuses.iter().enumerate() {
        for (outcome, status) in marked.conditions[condition].outcomes.iter().zip(statuses) {
            let (status, reason, tests) = match status.clone() {
                Status::Covered(tests) => (report::Status::Covered, None, tests),
                Status::Infeasible(reason) => (report::Status::Infeasible, Some(reason), Vec::new()),
                Status::Open(reason) => (report::Status::Open, Some(reason), Vec::new()),
            };
            outcomes.push(report::Outcome {
                place: place(condition),
                condition,
                outcome: outcome.label.clone(),
                status,
                reason,
                tests,
            });
        }
    }
    let test = |cover::Test { cells, words }: &cover::Test| {
        let to_json = |shape: &Shape| shape.to_json(words, cells, words);
        report::Test {
            input: subject.input_to_json(cells, words),
            earlier: subject.earlier_to_json(cells, words),
            result: subject.result.as_ref().map_or(Value::Null, to_json),
            outputs: subject.effects.iter().map(|(name, shape)| (name.clone(), to_json(shape))).collect(),
        }
    };
    let pairs = |pairs: &Vec<cover::Pair>| {
        pairs.iter().map(|pair| report::Pair { place: place(pair.condition), tests: pair.tests }).collect()
    };
    let count = |status: report::Status| outcomes.iter().filter(|outcome| outcome.status == status).count();
    report::Cover {
        branches: outcomes.len(),
        covered: count(report::Status::Covered),
        infeasible: count(report::Status::Infeasible),
        tests: coverage.tests.iter().map(test).collect(),
        mcdc: coverage.independence.as_ref().map(pairs),
        boundary: coverage.boundaries.as_ref().map(pairs),
        path_lengths: coverage.path_lengths.clone(),
        solver: coverage.solver.clone(),
        outcomes,
    }
}
