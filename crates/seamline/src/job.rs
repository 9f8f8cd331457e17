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
use crate::checking::{Checking, final_verdict};
use crate::covering::Tested;
use crate::findings::{note, shown_path};
use crate::learning;
use crate::perturbing::Perturbing;
use crate::progress::bar;
use crate::proving;
use crate::replay::Replay;
use crate::selection::Patterns;
use crate::settings::Settings;
use crate::shard;
use crate::store::{self, Store};
use crate::target::Target;
use crate::task::Task;
use crate::witness::{self, Witnesses};

pub struct Job<'a> {
    pub settings: Settings<'a>,
    pub limits: Limits,
    pub task: Task,
    pub interrupt: Arc<AtomicBool>,
}

/// What the work on every function shares.
struct Shared<'a> {
    project: &'a Project,
    patterns: Patterns,
    store: Option<&'a Store<'a>>,
    witnesses: Option<&'a Witnesses>,
    progress: &'a ProgressBar,
    /// The whole job has one function.
    is_alone: bool,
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
        let policy =
            self.settings.arguments.policy.read(&self.settings.config, matches!(self.task, Task::Run { .. }))?;
        let (mut report, mut errors) = in_pool(threads, || self.run_in_pool())?;
        policy.apply(&mut report, &mut errors);
        Ok((report, errors))
    }

    fn run_in_pool(&self) -> Result<(Report, Vec<Diagnostic>), Diagnostic> {
        let project =
            self.load().map_err(|error| if self.is_interrupted() { Diagnostic::new("interrupted") } else { error })?;
        let chosen = self.settings.select(project.functions())?;
        let patterns = Patterns::new(project.functions());
        let replaying = match &self.task {
            Task::Run { .. } => Some("`run`"),
            Task::Perturb(options) => options.point.as_ref().map(|_| "--point"),
            _ => None,
        };
        if let Some(what) = replaying.filter(|_| chosen.len() > 1) {
            let example = patterns.of(chosen[0]);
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
        let witnesses = Witnesses::open(&self.settings, &self.task, project.functions())?;
        let is_alone = chosen.len() == 1;
        let (chosen, job) = shard::divide(self.task.verb(), &self.settings, &project, chosen);
        let progress = bar("Testing", chosen.len());
        let store = self.open_store(&project);
        let shared = Shared {
            project: &project,
            patterns,
            store: store.as_ref(),
            witnesses: witnesses.as_ref(),
            progress: &progress,
            is_alone,
        };
        let analyse = |function: &&FunctionEntry| {
            progress.set_message(function.name.clone());
            let outcome = self.analyse(&shared, function);
            progress.inc(1);
            outcome
        };
        let (functions, (errors, kept)): (Vec<_>, (Vec<_>, Vec<_>)) =
            chosen.par_iter().with_max_len(1).map(analyse).unzip();
        store.into_iter().for_each(Store::close);
        let mut errors = self.errors(&functions, errors.into_iter().flatten().collect());
        let notes = project.notes().iter().map(note).collect();
        let mut report = Report { interrupted: self.is_interrupted(), notes, functions, ..Report::new(job) };
        errors.extend(witnesses.and_then(|witnesses| witnesses.save(&report).err()));
        let tests = self.settings.arguments.witness.emit_tests.as_deref();
        if let Some(path) = tests.filter(|_| !matches!(self.task, Task::Cover(_))) {
            errors.extend(witness::write_regression_tests(path, &mut report, &project, &self.settings).err());
        }
        if let Task::Certify(task) = &self.task {
            errors.extend(task.write_files(&mut report, kept.into_iter().map(|kept| kept.papers).collect()).err());
        } else if let Task::Cover(options) = &self.task {
            let tested: Vec<Tested> = kept.into_iter().filter_map(|kept| kept.tested).collect();
            let compiler_flags = &self.settings.request().compiler_flags;
            let destination = tests.map(|path| emit::Destination { path, compiler_flags });
            errors.extend(options.write_files(&mut report, &tested, destination).err());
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

    fn open_store<'a>(&self, project: &'a Project) -> Option<Store<'a>> {
        self.task.question().filter(|_| !self.settings.arguments.no_cache && !self.writes_suites())?;
        Store::open(project, &self.settings.request(), !matches!(self.task, Task::Seams))
    }

    /// All that [`Job::fill_in`] reads besides the function's programs. What is left out here gives stale results.
    fn question(&self, function: &FunctionEntry, is_alone: bool) -> String {
        let limits = self.settings.limits(function, self.limits);
        let Budget { time, runs, seed, .. } = limits.budget();
        let manner = match &self.task {
            Task::Prove(asked) => self.is_listed(asked, is_alone),
            Task::Certify(task) => task.has_profile() && is_alone,
            _ => false,
        };
        let has_page = self.settings.arguments.html.is_some();
        format!("{:?}", (self.task.question(), time, runs, seed, limits.calls.unwrap_or(1), manner, has_page))
    }

    fn writes_suites(&self) -> bool {
        matches!(self.task, Task::Cover(_)) && self.settings.arguments.witness.emit_tests.is_some()
    }

    fn is_listed(&self, asked: &proving::ProveOptions, is_alone: bool) -> bool {
        asked.listing || is_alone && self.settings.arguments.format == Format::Text
    }

    fn analyse(&self, shared: &Shared, function: &FunctionEntry) -> (Function, (Option<Diagnostic>, Kept)) {
        let specs = self.settings.clauses(function);
        let mut options =
            Options { specs: &specs, outside_specs: self.settings.outside_clauses(), ..Options::default() };
        let mut budget = Budget::default();
        if let Task::Run { input, earlier, .. } = &self.task {
            (options.given, options.earlier) = (Some(input), earlier);
        } else {
            let limits = self.settings.limits(function, self.limits);
            (budget, options.earlier_calls) = (limits.budget(), limits.calls.map_or(0, |calls| calls - 1));
        }
        budget.interrupt = self.interrupt.clone();
        let target = &Target { project: shared.project, function, options };
        let replay =
            || Replay { subjects: self.settings.arguments, black_box: None, pattern: shared.patterns.of(function) };
        let question = self.question(function, shared.is_alone);
        let store = shared.store.filter(|_| !self.is_interrupted());
        let slot = store.map(|store| store.slot(target, &question, &replay()));
        let is_current = |entry: &Function| match (&self.task, shared.witnesses) {
            (Task::Check, Some(witnesses)) => witnesses.are_known_to(entry),
            _ => entry.witnesses.is_empty(),
        };
        if let Some(entry) = slot.as_ref().and_then(|slot| slot.get(&replay())).filter(is_current) {
            return (entry, Default::default());
        }
        let (name, file) = (function.name.clone(), shown_path(&function.file));
        let mut entry = Function { name, file, line: function.line, ..Function::default() };
        let (skipped, error, kept) = match without_panic(|| self.fill_in(&mut entry, shared, target, budget, replay()))
        {
            Ok(Ok(kept)) => (None, None, Some(kept)),
            Err(reason) => (Some(reason), None, None),
            Ok(Err(Refusal::Skipped(reason))) => (Some(format!("it {reason}")), None, None),
            Ok(Err(Refusal::Invalid(error))) => (Some(error.message.clone()), Some(error), None),
        };
        entry.skipped = skipped;
        if matches!(self.task, Task::Check) {
            final_verdict(&mut entry);
        }
        if let Some(slot) = slot.filter(|_| error.is_none() && store::is_lasting(&entry) && !self.is_interrupted()) {
            slot.put(&entry);
        }
        (entry, (error, kept.unwrap_or_default()))
    }

    fn fill_in(
        &self,
        entry: &mut Function,
        &Shared { witnesses, progress, is_alone, .. }: &Shared,
        target: &Target,
        budget: Budget,
        replay: Replay,
    ) -> Result<Kept, Refusal> {
        if self.is_interrupted() {
            return Err(Refusal::Skipped("was not reached before the interrupt".to_owned()));
        }
        let Target { project, function, options } = *target;
        let task = &self.task;
        match task {
            Task::Check => {
                let is_detailed = self.settings.arguments.html.is_some();
                let misfits = witnesses.and_then(|witnesses| witnesses.replay(target, &replay, &budget, entry));
                let outcome = Checking { target, replay: &replay, is_detailed }.carry_out(budget, entry);
                entry.notes.extend(misfits);
                outcome.map(|()| Kept::default())
            }
            Task::Prove(asked) => {
                let is_listed = self.is_listed(asked, is_alone);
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
            Task::Cover(_) => {
                let marked = Marked::new(project.subject_with(function, Options { unsimplified: true, ..options })?);
                let analysis = Analysis { subject: &marked.simplified, marked: Some(&marked), target, replay, entry };
                let tests = analysis.carry_out(task, budget)?;
                let tested = self.writes_suites().then_some(Tested { subject: marked.original, tests });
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
        // Whether it suits none, or no function can be run, shows only when the shards are merged.
        let is_part = self.settings.arguments.shard.is_some_and(|part| !part.is_whole());
        if errors.len() < functions.len() || is_part {
            errors.retain(|error| error.position.as_ref().is_none_or(|position| position.text.is_none()));
        }
        errors.dedup_by(|a, b| a.position == b.position);
        if errors.is_empty() && !is_part && !self.is_interrupted() {
            errors.extend(nothing_ran(functions));
        }
        errors
    }

    fn is_interrupted(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed)
    }
}

/// The error of a job in which no function could be run.
pub fn nothing_ran(functions: &[Function]) -> Option<Diagnostic> {
    let is_all_skipped =
        functions.iter().all(|it| it.skipped.is_some() && it.findings.is_empty() && it.known.is_empty());
    let (first, rest) = functions.split_first().filter(|_| is_all_skipped)?;
    let others = if rest.is_empty() { String::new() } else { format!(", nor any of the {} others", rest.len()) };
    Some(Diagnostic::new(format!("`{}` could not be run{others}: {}", first.name, first.skipped.as_ref()?)))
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

pub fn without_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let message =
            panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
        format!("a fault in seamline, worth reporting: {}", message.unwrap_or("no message"))
    })
}
