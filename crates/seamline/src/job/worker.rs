//! The work on one function: its stored result, or else what the verb does.

use cover::Marked;
use front::{FunctionEntry, Options, Project, Refusal};
use indicatif::ProgressBar;
use ir::Diagnostic;
use report::Function;
use search::Budget;

use super::{Job, without_panic};
use crate::analysis::Analysis;
use crate::arguments::Format;
use crate::certifying::{Certifying, Papers};
use crate::checking::{Checking, final_verdict};
use crate::covering::Tested;
use crate::findings::shown_path;
use crate::learning;
use crate::perturbing::Perturbing;
use crate::plotting;
use crate::proving;
use crate::replay::Replay;
use crate::selection::Patterns;
use crate::store::{self, Store};
use crate::target::Target;
use crate::task::Task;
use crate::witness::Witnesses;

/// What the work on every function shares.
pub struct Worker<'a> {
    pub job: &'a Job<'a>,
    pub project: &'a Project,
    pub patterns: Patterns,
    pub store: Option<&'a Store<'a>>,
    pub witnesses: Option<&'a Witnesses>,
    pub progress: &'a ProgressBar,
    /// The whole job has one function.
    pub is_alone: bool,
}

/// What is kept of a function, to be written out once all are done.
#[derive(Default)]
pub struct Kept {
    pub tested: Option<Tested>,
    pub papers: Papers,
}

impl Worker<'_> {
    pub fn analyse(&self, function: &FunctionEntry) -> (Function, (Option<Diagnostic>, Kept)) {
        let specs = self.job.settings.clauses(function);
        let mut options =
            Options { specs: &specs, outside_specs: self.job.settings.outside_clauses(), ..Options::default() };
        let mut budget = Budget::default();
        if let Task::Run { input, earlier, .. } = &self.job.task {
            (options.given, options.earlier) = (Some(input), earlier);
        } else {
            let limits = self.job.settings.limits(function, self.job.limits);
            (budget, options.earlier_calls) = (limits.budget(), limits.calls.map_or(0, |calls| calls - 1));
        }
        budget.interrupt = self.job.interrupt.clone();
        let target = &Target { project: self.project, function, options };
        let replay =
            || Replay { subjects: self.job.settings.arguments, black_box: None, pattern: self.patterns.of(function) };
        let question = self.question(function);
        let store = self.store.filter(|_| !self.job.is_interrupted());
        let slot = store.map(|store| store.slot(target, &question, &replay()));
        let is_current = |entry: &Function| match (&self.job.task, self.witnesses) {
            (Task::Check, Some(witnesses)) => witnesses.are_known_to(entry),
            _ => entry.witnesses.is_empty(),
        };
        if let Some(entry) = slot.as_ref().and_then(|slot| slot.get(&replay())).filter(is_current) {
            return (entry, Default::default());
        }
        let (name, file) = (function.name.clone(), shown_path(&function.file));
        let mut entry = Function { name, file, line: function.line, ..Function::default() };
        let (skipped, error, kept) = match without_panic(|| self.fill_in(&mut entry, target, budget, replay())) {
            Ok(Ok(kept)) => (None, None, Some(kept)),
            Err(reason) => (Some(reason), None, None),
            Ok(Err(Refusal::Skipped(reason))) => (Some(format!("it {reason}")), None, None),
            Ok(Err(Refusal::Invalid(error))) => (Some(error.message.clone()), Some(error), None),
        };
        entry.skipped = skipped;
        if matches!(self.job.task, Task::Check) {
            final_verdict(&mut entry);
        }
        if self.job.settings.arguments.html.is_some() && (entry.skipped.is_none() || entry.runs > 0) {
            plotting::add_page(target, &self.job.interrupt, &mut entry);
        }
        if let Some(slot) = slot.filter(|_| error.is_none() && store::is_lasting(&entry) && !self.job.is_interrupted())
        {
            slot.put(&entry);
        }
        (entry, (error, kept.unwrap_or_default()))
    }

    fn fill_in(&self, entry: &mut Function, target: &Target, budget: Budget, replay: Replay) -> Result<Kept, Refusal> {
        if self.job.is_interrupted() {
            return Err(Refusal::Skipped("was not reached before the interrupt".to_owned()));
        }
        let Target { project, function, options } = *target;
        let Worker { witnesses, progress, is_alone, .. } = *self;
        let task = &self.job.task;
        match task {
            Task::Check => {
                let is_detailed = self.job.settings.arguments.html.is_some();
                let misfits = witnesses.and_then(|witnesses| witnesses.replay(target, &replay, &budget, entry));
                let outcome = Checking { target, replay: &replay, is_detailed }.carry_out(budget, entry);
                entry.notes.extend(misfits);
                outcome.map(|()| Kept::default())
            }
            Task::Prove(asked) => {
                let is_listed = self.is_listed(asked);
                proving::carry_out(target, asked, is_listed, budget, &replay, entry).map(|()| Kept::default())
            }
            Task::Certify(task) => {
                let papers = Certifying { target, task, replay: &replay, is_alone }.carry_out(budget, entry)?;
                Ok(Kept { papers, tested: None })
            }
            Task::Learn => learning::carry_out(target, &replay, budget, entry).map(|()| Kept::default()),
            Task::Perturb(options) => {
                let rules = || self.job.settings.rules(function);
                let source = options.inputs.clone().or(rules().filter_map(|rule| rule.inputs.clone()).last());
                let perturbing = Perturbing {
                    target,
                    options,
                    source: source.unwrap_or_default(),
                    oracle: options.oracle.or(rules().filter_map(|rule| rule.oracle).last()),
                    limits: self.job.settings.limits(function, self.job.limits),
                    replay: &replay,
                    is_alone,
                    progress: &|done, all| progress.set_message(format!("{}: {done} of {all} runs", function.name)),
                };
                perturbing.carry_out(budget, entry).map(|()| Kept::default())
            }
            Task::Cover(_) => {
                let marked = Marked::new(project.subject_with(function, Options { unsimplified: true, ..options })?);
                let analysis = Analysis { subject: &marked.simplified, marked: Some(&marked), target, replay, entry };
                let tests = analysis.carry_out(task, budget)?;
                let tested = self.job.writes_suites().then_some(Tested { subject: marked.original, tests });
                Ok(Kept { tested, ..Kept::default() })
            }
            _ => {
                let subject = &target.subject()?;
                Analysis { subject, marked: None, target, replay, entry }
                    .carry_out(task, budget)
                    .map(|_| Kept::default())
            }
        }
    }

    /// All that [`Worker::fill_in`] reads besides the function's programs. What is left out here gives stale results.
    fn question(&self, function: &FunctionEntry) -> String {
        let limits = self.job.settings.limits(function, self.job.limits);
        let Budget { time, runs, seed, .. } = limits.budget();
        let manner = match &self.job.task {
            Task::Prove(asked) => self.is_listed(asked),
            Task::Certify(task) => task.has_profile() && self.is_alone,
            _ => false,
        };
        let has_page = self.job.settings.arguments.html.is_some();
        format!("{:?}", (self.job.task.question(), time, runs, seed, limits.calls.unwrap_or(1), manner, has_page))
    }

    fn is_listed(&self, asked: &proving::ProveOptions) -> bool {
        asked.listing || self.is_alone && self.job.settings.arguments.format == Format::Text
    }
}
