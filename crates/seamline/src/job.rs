//! Loads the user's code, and works through the chosen functions in parallel.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use front::{FunctionEntry, Options, Project, Refusal};
use ir::Diagnostic;
use rayon::prelude::*;
use report::{Function, Report};

use crate::analysis::{Analysis, Task};
use crate::findings::{note, shown_path};
use crate::progress::bar;
use crate::replay::Replay;
use crate::selection::pattern_for;
use crate::settings::Settings;

pub struct Job<'a> {
    pub settings: Settings<'a>,
    pub task: Task,
    pub interrupt: Arc<AtomicBool>,
}

impl Job<'_> {
    /// The report, and the errors that kept a part of the job from being done.
    pub fn run(&self) -> Result<(Report, Vec<Diagnostic>), Diagnostic> {
        // Threads beyond the cores only share them, and thousands would bring the machine to a halt.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = self.settings.arguments.jobs.map_or(cores, |jobs| jobs.get().min(2 * cores));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
        let pool = pool.stack_size(exec::STACK_BYTES).build();
        let pool =
            pool.map_err(|error| Diagnostic::new(format!("cannot start threads: {error}")).help("try a smaller -j"))?;
        let outcome = pool.install(|| without_panic(|| self.run_in_pool()));
        outcome.unwrap_or_else(|reason| Err(Diagnostic::new(reason)))
    }

    fn run_in_pool(&self) -> Result<(Report, Vec<Diagnostic>), Diagnostic> {
        let project =
            self.load().map_err(|error| if self.is_interrupted() { Diagnostic::new("interrupted") } else { error })?;
        let chosen = self.settings.select(project.functions())?;
        if matches!(self.task, Task::Run { .. }) && chosen.len() > 1 {
            let example = pattern_for(chosen[0], project.functions());
            let error = Diagnostic::new(format!("`run` takes one function, and here are {}", chosen.len()));
            return Err(error.help(format!("choose one, as with `-f {example}`")));
        }
        let progress = bar("Testing", chosen.len());
        let analyse = |function: &&FunctionEntry| {
            progress.set_message(function.name.clone());
            let outcome = self.analyse(&project, function);
            progress.inc(1);
            outcome
        };
        let (functions, errors): (Vec<Function>, Vec<Option<Diagnostic>>) =
            chosen.par_iter().with_max_len(1).map(analyse).unzip();
        let errors = self.errors(&functions, errors.into_iter().flatten().collect());
        let notes = project.notes().iter().map(note).collect();
        Ok((Report { schema: report::SCHEMA, interrupted: self.is_interrupted(), notes, functions }, errors))
    }

    fn load(&self) -> Result<Project, Diagnostic> {
        let progress = bar("Compiling", 0);
        Project::load(&self.settings.request(), &|done, total| {
            progress.set_length(total as u64);
            progress.set_position(done as u64);
        })
    }

    fn analyse(&self, project: &Project, function: &FunctionEntry) -> (Function, Option<Diagnostic>) {
        let mut entry = Function {
            name: function.name.clone(),
            file: shown_path(&function.file),
            line: function.line,
            ..Function::default()
        };
        let outcome = without_panic(|| {
            if self.is_interrupted() {
                return Err(Refusal::Skipped("was not reached before the interrupt".to_owned()));
            }
            let specs = self.settings.clauses(function);
            let mut options =
                Options { specs: &specs, outside_specs: self.settings.outside_clauses(), ..Options::default() };
            let mut task = self.task.clone();
            match (&mut task, &self.task) {
                (Task::Check(limits) | Task::Seams(limits), _) => {
                    *limits = self.settings.limits(function, *limits);
                    options.earlier_calls = limits.calls.map_or(0, |calls| calls - 1);
                }
                (_, Task::Run { input, earlier, .. }) => (options.given, options.earlier) = (Some(input), earlier),
                _ => {}
            }
            let subject = project.subject_with(function, options)?;
            let replay =
                Replay { subjects: self.settings.arguments, pattern: pattern_for(function, project.functions()) };
            Analysis { subject: &subject, replay, entry: &mut entry }.carry_out(&task, self.interrupt.clone())
        });
        let (skipped, error) = match outcome {
            Ok(Ok(())) => (None, None),
            Err(reason) => (Some(reason), None),
            Ok(Err(Refusal::Skipped(reason))) => (Some(format!("it {reason}")), None),
            Ok(Err(Refusal::Invalid(error))) => (Some(error.message.clone()), Some(error)),
        };
        (Function { skipped, ..entry }, error)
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

fn without_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let message =
            panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
        format!("a fault in seamline, worth reporting: {}", message.unwrap_or("no message"))
    })
}
