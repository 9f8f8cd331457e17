//! `learn`, `seams` and `run` on a program that is known only by its answers.

mod jumps;
mod options;
mod runner;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use blackbox::{BlackBox, Setup, Target};
use exec::Executor;
use front::Refusal;
use ir::Diagnostic;
use report::{Function, Report};
use search::{Budget, Point};
use serde_json::Value;

use crate::analysis::{account_for_runs, execution, rejection};
use crate::arguments::{Limits, Subjects};
use crate::findings::{note, place_of};
use crate::learning::{self, Executed, Referee};
use crate::replay::Replay;
use crate::task::Task;
pub use options::BlackBoxOptions;
use runner::{ChildRunner, call};

/// A run may take any time, so with no limit given, runs are counted.
const RUNS_TO_LEARN: u64 = 300;
const RUNS_FOR_SEAMS: u64 = 1000;
const SPARE_INPUTS: usize = 8;

pub struct BlackBoxJob<'a> {
    pub target: Target,
    pub options: &'a BlackBoxOptions,
    pub subjects: &'a Subjects,
    pub limits: Limits,
    pub task: Task,
    pub interrupt: Arc<AtomicBool>,
}

impl BlackBoxJob<'_> {
    /// The report, and the error that kept the job from its end.
    pub fn run(&self) -> Result<(Report, Vec<Diagnostic>), Diagnostic> {
        if self.subjects.shard.is_some() {
            return Err(Diagnostic::new("a black box is one function, and --shard divides many").help("leave it out"));
        }
        if self.subjects.witness.witnesses.is_some() || self.subjects.witness.emit_tests.is_some() {
            let error = Diagnostic::new("--witnesses and --emit-tests need sources, and a black box has none");
            return Err(error.help("--journal keeps its runs"));
        }
        let policy = self.subjects.policy.read(&Default::default(), false)?;
        let (signature, budget) = (self.options.signature.clone().unwrap_or_default(), self.budget()?);
        let judge = &front::signature_judge(&signature, &self.subjects.compiler_flags, &self.subjects.clauses())?;
        let (name, place) = (judge.subject.name.clone(), place_of(&judge.subject, judge.subject.at));
        let mut entry = Function { name, file: place.file, line: place.line, ..Function::default() };
        crate::analysis::describe(&judge.subject, &mut entry);
        let referee = &mut Referee::new(judge, budget.seed)
            .map_err(|reason| Diagnostic::new(format!("the contract could not be compiled: {reason}")))?;
        // A replay must not depend on how the program fares on other inputs.
        let spare_count = if matches!(self.task, Task::Run { .. }) { 0 } else { SPARE_INPUTS };
        let setup = Setup {
            target: self.target.clone(),
            signature,
            timeout: self.options.timeout(),
            journal: self.options.journal.clone(),
            interrupt: self.interrupt.clone(),
            spares: (0..spare_count)
                .filter_map(|_| referee.draw_admitted().and_then(|it| call(referee, &it)))
                .collect(),
        };
        let replay = &Replay { subjects: self.subjects, black_box: Some(self.options), pattern: String::new() };
        let mut runner =
            ChildRunner { black_box: BlackBox::open(judge, setup)?, replay, error: None, has_confirmed_warning: false };
        match &self.task {
            Task::Run { input, neighbor, .. } => {
                let first = run_one(referee, &mut runner, input, &mut entry)?;
                if let Some(neighbor) = neighbor {
                    let second = run_one(referee, &mut runner, neighbor, &mut entry)?;
                    entry.findings.extend(jumps::between(referee, &mut runner, [first, second])?);
                }
            }
            Task::Seams => jumps::find(referee, &mut runner, &budget, &mut entry),
            _ => learning::search_for_violation(referee, &mut runner, &budget, &[], &mut entry),
        }
        let ChildRunner { black_box, mut error, .. } = runner;
        entry.runs = black_box.executions();
        entry.reused = self.options.journal.is_some().then(|| black_box.recalled());
        entry.notes.extend(black_box.note().as_ref().map(note));
        let interrupted = self.interrupt.load(Ordering::Relaxed);
        if entry.runs + black_box.recalled() == 0 && error.is_none() && !interrupted {
            let reason = match account_for_runs(&mut entry, &referee.session, &self.task) {
                Err(Refusal::Skipped(reason)) => reason,
                _ => "was out of budget before its first run".to_owned(),
            };
            error = Some(Diagnostic::new(format!("`{}` could not be run: it {reason}", entry.name)));
        }
        entry.skipped = error.as_ref().map(|error| error.message.clone());
        let job = report::Job::new(self.task.verb());
        let mut report = Report { interrupted, functions: vec![entry], ..Report::new(job) };
        let mut errors = Vec::from_iter(error);
        policy.apply(&mut report, &mut errors);
        Ok((report, errors))
    }

    fn budget(&self) -> Result<Budget, Diagnostic> {
        let has_earlier = matches!(&self.task, Task::Run { earlier, .. } if !earlier.is_empty());
        if has_earlier || self.limits.calls.is_some_and(|calls| calls > 1) {
            let help = "let the program make the calls, and take their inputs as an array";
            return Err(Diagnostic::new("a black box is tested one call at a time").help(help));
        }
        let mut budget = Budget { interrupt: self.interrupt.clone(), ..self.limits.budget() };
        if self.limits.time.is_none() && self.limits.runs.is_none() {
            let runs = if matches!(self.task, Task::Seams) { RUNS_FOR_SEAMS } else { RUNS_TO_LEARN };
            (budget.time, budget.runs) = (None, Some(runs));
        }
        Ok(budget)
    }
}

/// Gives the input's cells, and the words of its outputs if it was answered.
fn run_one(
    referee: &mut Referee,
    runner: &mut ChildRunner,
    input: &Value,
    entry: &mut Function,
) -> Result<(Point, Option<Vec<u64>>), Diagnostic> {
    let subject = &referee.judge.subject;
    let cells = subject.input_from_json(input, &[])?;
    let Some(admitted) = call(referee, &cells) else { return Err(rejection(subject, referee.session.last().stop())) };
    subject.check_list_lengths(input, &[], &admitted.words)?;
    let Some(Executed { words, finding }) = runner.answer(referee, &cells) else { return Ok((cells, None)) };
    let shown = || execution(subject, &cells, words.as_ref().unwrap_or(&admitted.words), words.is_some());
    entry.execution.get_or_insert_with(shown);
    entry.findings.extend(finding);
    Ok((cells, words))
}
