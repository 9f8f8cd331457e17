//! Loads the user's code, and works through the chosen functions in parallel.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cover::Marked;
use front::{FunctionEntry, Options, Project, Refusal};
use indicatif::ProgressBar;
use ir::Diagnostic;
use rayon::prelude::*;
use report::{Function, Report};
use search::Budget;

use crate::analysis::Analysis;
use crate::arguments::{Format, Limits};
use crate::certifying::{Certifying, Papers};
use crate::covering::Tested;
use crate::findings::{note, shown_path};
use crate::learning;
use crate::perturbing::Perturbing;
use crate::progress::bar;
use crate::proving;
use crate::replay::Replay;
use crate::selection::pattern_for;
use crate::settings::Settings;
use crate::target::Target;
use crate::task::Task;

pub struct Job<'a> {
    pub settings: Settings<'a>,
    pub limits: Limits,
    pub task: Task,
    pub interrupt: Arc<AtomicBool>,
}

/// What is kept of a function, to be written out once all are done.
#[derive(Default)]
struct Kept {
    tested: Option<Tested>,
    papers: Papers,
}

impl Job<'_> {
    /// The report, and the errors that kept a part of the job from being done.
    pub fn run(&self) -> Result<(Report, Vec<Diagnostic>), Diagnostic> {
        // Threads beyond the cores only share them, and thousands would bring the machine to a halt.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = self.settings.arguments.jobs.map_or(cores, |jobs| jobs.get().min(2 * cores));
        in_pool(threads, || self.run_in_pool())
    }

    fn run_in_pool(&self) -> Result<(Report, Vec<Diagnostic>), Diagnostic> {
        let project =
            self.load().map_err(|error| if self.is_interrupted() { Diagnostic::new("interrupted") } else { error })?;
        let chosen = self.settings.select(project.functions())?;
        let replaying = match &self.task {
            Task::Run { .. } => Some("`run`"),
            Task::Perturb(options) => options.point.as_ref().map(|_| "--point"),
            _ => None,
        };
        if let Some(what) = replaying.filter(|_| chosen.len() > 1) {
            let example = pattern_for(chosen[0], project.functions());
            let error = Diagnostic::new(format!("{what} takes one function, and here are {}", chosen.len()));
            return Err(error.help(format!("choose one, as with `-f {example}`")));
        }
        match &self.task {
            Task::Cover(options) => options.check_destinations(project.functions())?,
            Task::Certify(task) => task.check_destinations(project.functions(), chosen.len())?,
            Task::Learn if self.limits.calls.is_some_and(|calls| calls > 1) => {
                return Err(
                    Diagnostic::new("`learn` models one call at a time").help("`check --calls` searches sequences")
                );
            }
            Task::Perturb(_) if self.limits.calls.is_some_and(|calls| calls > 1) => {
                let help = "perturb a function that makes the calls";
                return Err(Diagnostic::new("`perturb` studies one call at a time").help(help));
            }
            _ => {}
        }
        let progress = bar("Testing", chosen.len());
        let analyse = |function: &&FunctionEntry| {
            progress.set_message(function.name.clone());
            let outcome = self.analyse(&project, function, &progress);
            progress.inc(1);
            outcome
        };
        let (functions, (errors, kept)): (Vec<_>, (Vec<_>, Vec<_>)) =
            chosen.par_iter().with_max_len(1).map(analyse).unzip();
        let mut errors = self.errors(&functions, errors.into_iter().flatten().collect());
        let notes = project.notes().iter().map(note).collect();
        let mut report = Report { schema: report::SCHEMA, interrupted: self.is_interrupted(), notes, functions };
        if let Task::Certify(task) = &self.task {
            errors.extend(task.write_files(&mut report, kept.into_iter().map(|kept| kept.papers).collect()).err());
        } else if let Task::Cover(options) = &self.task {
            let tested: Vec<Tested> = kept.into_iter().filter_map(|kept| kept.tested).collect();
            errors.extend(options.write_files(&mut report, &tested, &self.settings.request().compiler_flags).err());
        }
        Ok((report, errors))
    }

    fn load(&self) -> Result<Project, Diagnostic> {
        let progress = bar("Compiling", 0);
        Project::load(&self.settings.request(), &|done, total| {
            progress.set_length(total as u64);
            progress.set_position(done as u64);
        })
    }

    fn analyse(
        &self,
        project: &Project,
        function: &FunctionEntry,
        progress: &ProgressBar,
    ) -> (Function, (Option<Diagnostic>, Kept)) {
        let (name, file) = (function.name.clone(), shown_path(&function.file));
        let mut entry = Function { name, file, line: function.line, ..Function::default() };
        let (skipped, error, kept) = match without_panic(|| self.fill_in(&mut entry, project, function, progress)) {
            Ok(Ok(kept)) => (None, None, Some(kept)),
            Err(reason) => (Some(reason), None, None),
            Ok(Err(Refusal::Skipped(reason))) => (Some(format!("it {reason}")), None, None),
            Ok(Err(Refusal::Invalid(error))) => (Some(error.message.clone()), Some(error), None),
        };
        (Function { skipped, ..entry }, (error, kept.unwrap_or_default()))
    }

    fn fill_in(
        &self,
        entry: &mut Function,
        project: &Project,
        function: &FunctionEntry,
        progress: &ProgressBar,
    ) -> Result<Kept, Refusal> {
        if self.is_interrupted() {
            return Err(Refusal::Skipped("was not reached before the interrupt".to_owned()));
        }
        let (specs, task) = (self.settings.clauses(function), &self.task);
        let mut options =
            Options { specs: &specs, outside_specs: self.settings.outside_clauses(), ..Options::default() };
        let mut budget = Budget::default();
        if let Task::Run { input, earlier, .. } = task {
            (options.given, options.earlier) = (Some(input), earlier);
        } else {
            let limits = self.settings.limits(function, self.limits);
            (budget, options.earlier_calls) = (limits.budget(), limits.calls.map_or(0, |calls| calls - 1));
        }
        budget.interrupt = self.interrupt.clone();
        let replay = Replay {
            subjects: self.settings.arguments,
            black_box: None,
            pattern: pattern_for(function, project.functions()),
        };
        let (target, is_alone) = (&Target { project, function, options }, progress.length() == Some(1));
        match task {
            Task::Prove(asked) => {
                let is_listed = asked.listing || is_alone && self.settings.arguments.format == Format::Text;
                proving::carry_out(target, asked, is_listed, budget, &replay, entry).map(|()| Kept::default())
            }
            Task::Certify(task) => {
                let papers = Certifying { target, task, replay: &replay, is_alone }.carry_out(budget, entry)?;
                Ok(Kept { papers, tested: None })
            }
            Task::Learn => learning::carry_out(target, &replay, budget, entry).map(|()| Kept::default()),
            Task::Perturb(options) => {
                let rules = || self.settings.rules(function);
                let source = options.inputs.clone().or(rules().filter_map(|rule| rule.inputs.clone()).last());
                let perturbing = Perturbing {
                    target,
                    options,
                    source: source.unwrap_or_default(),
                    oracle: options.oracle.or(rules().filter_map(|rule| rule.oracle).last()),
                    limits: self.settings.limits(function, self.limits),
                    replay: &replay,
                    is_alone,
                    progress: &|done, all| progress.set_message(format!("{}: {done} of {all} runs", function.name)),
                };
                perturbing.carry_out(budget, entry).map(|()| Kept::default())
            }
            Task::Cover(asked) => {
                let marked = Marked::new(project.subject_with(function, Options { unsimplified: true, ..options })?);
                let analysis = Analysis { subject: &marked.simplified, marked: Some(&marked), target, replay, entry };
                let tests = analysis.carry_out(task, budget)?;
                let tested = asked.emit_tests.is_some().then_some(Tested { subject: marked.original, tests });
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

    fn errors(&self, functions: &[Function], mut errors: Vec<Diagnostic>) -> Vec<Diagnostic> {
        // A clause on the command line may suit only some of many functions. The others are skipped.
        if errors.len() < functions.len() {
            errors.retain(|error| error.position.as_ref().is_none_or(|position| position.text.is_none()));
        }
        errors.dedup_by(|a, b| a.position == b.position);
        let is_all_skipped =
            functions.iter().all(|function| function.skipped.is_some() && function.findings.is_empty());
        if let (true, [], [first, rest @ ..]) = (is_all_skipped && !self.is_interrupted(), &errors[..], functions) {
            let others =
                if rest.is_empty() { String::new() } else { format!(", nor any of the {} others", rest.len()) };
            let reason = first.skipped.as_deref().unwrap_or_default();
            errors.push(Diagnostic::new(format!("`{}` could not be run{others}: {reason}", first.name)));
        }
        errors
    }

    fn is_interrupted(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed)
    }
}

/// Does a job on threads whose stacks have room for the code under test.
pub fn in_pool<T: Send>(threads: usize, job: impl FnOnce() -> Result<T, Diagnostic> + Send) -> Result<T, Diagnostic> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
    let pool = pool.stack_size(exec::STACK_BYTES).build();
    let pool =
        pool.map_err(|error| Diagnostic::new(format!("cannot start threads: {error}")).help("try a smaller -j"))?;
    let outcome = pool.install(|| without_panic(job));
    outcome.unwrap_or_else(|reason| Err(Diagnostic::new(reason)))
}

fn without_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let message =
            panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
        format!("a fault in seamline, worth reporting: {}", message.unwrap_or("no message"))
    })
}
