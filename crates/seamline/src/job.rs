//! Loads the user's code, and works through the chosen functions in parallel.

mod worker;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use front::{FunctionEntry, Project};
use ir::Diagnostic;
use rayon::prelude::*;
use report::{Function, Report};

use crate::arguments::Limits;
use crate::covering::Tested;
use crate::findings::note;
use crate::progress::bar;
use crate::selection::Patterns;
use crate::settings::Settings;
use crate::shard;
use crate::store::Store;
use crate::task::Task;
use crate::witness::{self, Witnesses};
use worker::Worker;

pub struct Job<'a> {
    pub settings: Settings<'a>,
    pub limits: Limits,
    pub task: Task,
    pub interrupt: Arc<AtomicBool>,
}

impl Job<'_> {
    /// The report, and the errors that kept a part of the job from being done.
    pub fn run(&self) -> Result<(Report, Vec<Diagnostic>), Diagnostic> {
        self.run_showing(&|_| {})
    }

    /// As [`Job::run`], and shows the project once it is loaded.
    pub fn run_showing(&self, show: &(dyn Fn(&Project) + Sync)) -> Result<(Report, Vec<Diagnostic>), Diagnostic> {
        // Threads beyond the cores only share them, and thousands would bring the machine to a halt.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = self.settings.arguments.jobs.map_or(cores, |jobs| jobs.get().min(2 * cores));
        let policy =
            self.settings.arguments.policy.read(&self.settings.config, matches!(self.task, Task::Run { .. }))?;
        let (mut report, mut errors) = in_pool(threads, || self.run_in_pool(show))?;
        policy.apply(&mut report, &mut errors);
        Ok((report, errors))
    }

    fn run_in_pool(&self, show: &dyn Fn(&Project)) -> Result<(Report, Vec<Diagnostic>), Diagnostic> {
        let project =
            self.load().map_err(|error| if self.is_interrupted() { Diagnostic::new("interrupted") } else { error })?;
        show(&project);
        let chosen = self.settings.select(project.functions())?;
        let patterns = Patterns::new(project.functions());
        self.check_request(&project, &chosen, &patterns)?;
        let witnesses = Witnesses::open(&self.settings, &self.task, project.functions())?;
        let is_alone = chosen.len() == 1;
        let (chosen, job) = shard::divide(self.task.verb(), &self.settings, &project, chosen);
        let progress = bar("Testing", chosen.len());
        let store = self.open_store(&project);
        let worker = Worker {
            job: self,
            project: &project,
            patterns,
            store: store.as_ref(),
            witnesses: witnesses.as_ref(),
            progress: &progress,
            is_alone,
        };
        let analyse = |function: &&FunctionEntry| {
            progress.set_message(function.name.clone());
            let outcome = worker.analyse(function);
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

    /// Refuses what the verb cannot do, before the work starts.
    fn check_request(
        &self,
        project: &Project,
        chosen: &[&FunctionEntry],
        patterns: &Patterns,
    ) -> Result<(), Diagnostic> {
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
        Ok(())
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

    fn writes_suites(&self) -> bool {
        matches!(self.task, Task::Cover(_)) && self.settings.arguments.witness.emit_tests.is_some()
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
    front::catch_panic(work).map_err(|message| format!("a fault in seamline, worth reporting: {message}"))
}
