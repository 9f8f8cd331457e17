//! Witnesses that outlast a run: saved in a file and replayed first, or written out as native tests.

mod file;
mod native;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::Ordering;

use clap::Args;
use file::{Saved, WitnessFile};
use front::{FunctionEntry, Options, Refusal};
use ir::Diagnostic;
pub use native::{write_regression_tests, write_suites};
use report::{Finding, Function, Note, ReplayStatus, Replayed, Report, Witness};
use search::Budget;

use crate::analysis::Analysis;
use crate::checking::add_findings;
use crate::files::check_destination;
use crate::findings::note;
use crate::policy::HEADING;
use crate::replay::Replay;
use crate::settings::Settings;
use crate::target::Target;
use crate::task::Task;

/// How many witnesses of mended faults a function keeps. The oldest go first.
const MOST_MENDED: usize = 16;

#[derive(Args)]
pub struct WitnessOptions {
    /// Save the input of each finding in this file; `check` replays those in it first
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    pub witnesses: Option<PathBuf>,
    /// Write native tests as a C file or a Rust module: one for each finding, or the suite of `cover`
    #[arg(long, value_name = "FILE")]
    pub emit_tests: Option<PathBuf>,
}

/// The file of witnesses, as it was when the job began.
pub struct Witnesses {
    file: WitnessFile,
    /// Clauses on the command line can make a witness pass while its fault is still there.
    may_drop: bool,
}

impl Witnesses {
    /// Refuses a bad file or destination before the work starts. Only `check` heeds the file that the settings name.
    pub fn open(settings: &Settings, task: &Task, functions: &[FunctionEntry]) -> Result<Option<Self>, Diagnostic> {
        let WitnessOptions { witnesses, emit_tests } = &settings.arguments.witness;
        let has_no_use = match task {
            Task::Perturb(_) => {
                emit_tests.as_ref().map(|_| "--emit-tests").or(witnesses.as_ref().map(|_| "--witnesses"))
            }
            Task::Cover(_) => witnesses.as_ref().map(|_| "--witnesses"),
            _ => None,
        };
        if let Some(option) = has_no_use {
            return Err(
                Diagnostic::new(format!("`{}` makes no findings for {option}", task.verb())).help("use `check`")
            );
        }
        let path = witnesses.as_ref().or(settings.config.witnesses.as_ref().filter(|_| matches!(task, Task::Check)));
        path.into_iter().chain(emit_tests).try_for_each(|path| check_destination(path, functions))?;
        let may_drop = settings.arguments.clauses().is_empty();
        path.map(|path| Ok(Witnesses { file: WitnessFile::read(path)?, may_drop })).transpose()
    }

    /// Runs a function's witnesses as `run` does, outside its budget. Gives a note if some no longer fit.
    pub fn replay(&self, target: &Target, replay: &Replay, budget: &Budget, entry: &mut Function) -> Option<Note> {
        let mut misfits = Vec::new();
        for Saved { witness, .. } in self.file.of(entry) {
            let budget = Budget { interrupt: budget.interrupt.clone(), ..Budget::default() };
            let (interrupt, outcome) = (budget.interrupt.clone(), findings_of(witness, target, replay, budget));
            let status = match outcome {
                Ok(findings) if findings.is_empty() => ReplayStatus::Passes,
                Ok(findings) => {
                    add_findings(entry, findings);
                    ReplayStatus::Fails
                }
                Err(reason) => {
                    misfits.push(reason);
                    ReplayStatus::Unfit
                }
            };
            if interrupt.load(Ordering::Relaxed) {
                return None;
            }
            entry.witnesses.push(Replayed { witness: witness.clone(), status });
        }
        let (name, reason) = (&entry.name, misfits.first()?);
        let message = match misfits.len() {
            1 => format!("a saved witness no longer fits `{name}`: {reason}"),
            count => format!("{count} saved witnesses no longer fit `{name}`; for the first, {reason}"),
        };
        Some(note(
            &Diagnostic::new(message).help("if the change is meant, delete what is unfit from the file of witnesses"),
        ))
    }

    /// Whether an earlier result has taken account of just the witnesses that its function has now.
    pub fn are_known_to(&self, entry: &Function) -> bool {
        let saved: BTreeSet<String> = self.file.of(entry).iter().map(|saved| saved.witness.key()).collect();
        let replayed: BTreeSet<String> = entry.witnesses.iter().map(|replayed| replayed.witness.key()).collect();
        replayed.is_subset(&saved) && saved.is_subset(&(&replayed | &found_by(entry)))
    }

    /// Adds the new witnesses to the file as it is by now.
    pub fn save(&self, report: &Report) -> Result<(), Diagnostic> {
        self.file.update(|file| {
            for function in &report.functions {
                function.findings.iter().for_each(|finding| file.add(function, finding));
                let found = found_by(function);
                let passing = function.witnesses.iter().filter(|it| self.may_drop && it.status == ReplayStatus::Passes);
                let mended = passing.map(|it| it.witness.key()).filter(|key| !found.contains(key));
                file.remove(function, &mended.rev().skip(MOST_MENDED).collect());
            }
        })
    }
}

fn found_by(function: &Function) -> BTreeSet<String> {
    function.findings.iter().map(|finding| finding.witness().key()).collect()
}

/// Fails with the reason why the witness cannot be run.
fn findings_of(witness: &Witness, target: &Target, replay: &Replay, budget: Budget) -> Result<Vec<Finding>, String> {
    let Witness { input, neighbor, earlier } = witness.clone();
    let options =
        Options { given: Some(&witness.input), earlier: &witness.earlier, earlier_calls: 0, ..target.options };
    let (target, mut entry) = (&Target { options, ..*target }, Function::default());
    let outcome = target.subject().and_then(|subject| {
        let analysis = Analysis { subject: &subject, marked: None, target, replay: replay.clone(), entry: &mut entry };
        analysis.carry_out(&Task::Run { input, neighbor, earlier }, budget)
    });
    match outcome {
        Err(Refusal::Skipped(reason)) if entry.findings.is_empty() => Err(format!("it {reason}")),
        Err(Refusal::Invalid(error)) if entry.findings.is_empty() => Err(error.message),
        _ => Ok(entry.findings),
    }
}
