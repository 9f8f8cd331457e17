//! The command line.

use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use clap::Parser;
use ir::Diagnostic;
use report::Report;

use crate::arguments::{Arguments, Limits, Subjects, Verb};
use crate::black_box::{BlackBoxJob, BlackBoxOptions};
use crate::certifying::CertifyTask;
use crate::doctor;
use crate::job::{Job, in_pool};
use crate::output::{COULD_NOT_RUN, complain, deliver, print};
use crate::page;
use crate::reference;
use crate::settings::Settings;
use crate::task::Task;
use crate::watch::watch;

/// Does what the arguments of the process ask.
pub fn main() -> ExitCode {
    crate::progress::show();
    let status = match Arguments::parse().verb {
        Verb::Merge(options) => crate::merge::merge(&options),
        Verb::Doctor { format } => doctor::examine(format),
        Verb::Explain { kind } => print(&reference::explanation(kind.as_deref())).map(|()| 0),
        Verb::Completions { shell } => print(&reference::completions(shell)).map(|()| 0),
        Verb::Check { subjects, limits } => work(&subjects, limits, Task::Check),
        Verb::Seams { subjects, limits, black_box } => work_on(&black_box, &subjects, limits, Task::Seams),
        Verb::Learn { subjects, limits, black_box } => work_on(&black_box, &subjects, limits, Task::Learn),
        Verb::Cover { subjects, limits, options } => work(&subjects, limits, Task::Cover(options)),
        Verb::Prove { subjects, limits, options } => work(&subjects, limits, Task::Prove(options)),
        Verb::Certify { mut subjects, mut limits, options } => CertifyTask::new(options, &mut subjects, &mut limits)
            .and_then(|task| work(&subjects, limits, Task::Certify(Box::new(task)))),
        Verb::Perturb { subjects, limits, options } => work(&subjects, limits, Task::Perturb(Box::new(options))),
        Verb::Run { subjects, input, neighbor, earlier, black_box } => {
            work_on(&black_box, &subjects, Limits::default(), Task::Run { input, neighbor, earlier: earlier.0 })
        }
    };
    ExitCode::from(status.unwrap_or_else(|error| {
        complain(&error);
        COULD_NOT_RUN
    }))
}

/// The black box if the options name one, and else the user's code.
fn work_on(options: &BlackBoxOptions, subjects: &Subjects, limits: Limits, task: Task) -> Result<u8, Diagnostic> {
    let Some(target) = options.target() else { return work(subjects, limits, task) };
    let job = BlackBoxJob { target, options, subjects, limits, task, interrupt: catch_interrupt() };
    report_on(subjects, || in_pool(1, || job.run()))
}

fn work(subjects: &Subjects, limits: Limits, task: Task) -> Result<u8, Diagnostic> {
    if subjects.watch {
        page::check_destination(subjects.html.as_deref())?;
        silence_panics();
        return watch(subjects, limits, task, &catch_interrupt());
    }
    report_on(subjects, || Job { settings: Settings::new(subjects)?, limits, task, interrupt: catch_interrupt() }.run())
}

fn report_on(
    subjects: &Subjects,
    job: impl FnOnce() -> Result<(Report, Vec<Diagnostic>), Diagnostic>,
) -> Result<u8, Diagnostic> {
    page::check_destination(subjects.html.as_deref())?;
    let start = Instant::now();
    silence_panics();
    let (report, errors) = job()?;
    deliver(subjects, report, &errors, start.elapsed())
}

/// A panic in seamline skips one function, with the panic's message as the reason.
fn silence_panics() {
    std::panic::set_hook(Box::new(|_| {}));
}

/// The first Ctrl-C sets the flag, and the second ends the process.
fn catch_interrupt() -> Arc<AtomicBool> {
    let interrupt = Arc::new(AtomicBool::new(false));
    let flag = interrupt.clone();
    // Without a handler Ctrl-C merely ends the process, which is no reason not to run.
    let _ = ctrlc::set_handler(move || {
        if flag.swap(true, Ordering::Relaxed) {
            std::process::exit(COULD_NOT_RUN.into());
        }
    });
    interrupt
}
