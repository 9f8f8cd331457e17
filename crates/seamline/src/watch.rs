//! `--watch`: does a job again whenever a file that it reads is saved.
//!
//! It polls, which works alike for editors that save by renaming, on network file systems and in containers.

mod files;

use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use ir::Diagnostic;
use report::Report;

use crate::arguments::{Format, Limits, Subjects};
use crate::job::Job;
use crate::output::{COULD_NOT_RUN, complain, deliver, print};
use crate::settings::Settings;
use crate::task::Task;
use files::{Snapshot, Watched};

const TICK: Duration = Duration::from_millis(100);
/// The pause after a look at the files is this many times as long as the look took.
const PAUSE_FACTOR: u32 = 50;
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// Saving may take several steps, and several files.
const QUIET: Duration = Duration::from_millis(40);
const MOST_WAITS_FOR_QUIET: usize = 25;
const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

struct Watcher<'a> {
    subjects: &'a Subjects,
    limits: Limits,
    task: Task,
    /// Set by Ctrl-C.
    end: &'a AtomicBool,
}

/// Gives the exit status of the last run that finished.
pub fn watch(subjects: &Subjects, limits: Limits, task: Task, end: &AtomicBool) -> Result<u8, Diagnostic> {
    // With nothing to watch, no save could mend it.
    if subjects.paths.is_empty() && subjects.config.is_none() && crate::config::find(&[]).is_none() {
        Settings::new(subjects)?;
    }
    let watcher = Watcher { subjects, limits, task, end };
    let (mut watched, mut status) = (Watched::new(subjects), COULD_NOT_RUN);
    while !end.load(Relaxed) {
        let (start, old) = (SystemTime::now(), watched.clone());
        let before = watcher.quiet_snapshot(&old);
        if subjects.format == Format::Text && std::io::stdout().is_terminal() {
            print(CLEAR_SCREEN)?;
        }
        let Some(finished) = watcher.run_once(&mut watched, &before) else { continue };
        status = finished;
        let after = watched.snapshot();
        if !end.load(Relaxed) && !old.snapshot().differs_from(&before) && !after.has_newer_than(&before, start) {
            let _ = writeln!(std::io::stderr(), "watching for changes; Ctrl-C ends");
            wait_for_change(&watched, &after, || end.load(Relaxed));
        }
    }
    Ok(status)
}

impl Watcher<'_> {
    /// Shows the report and gives its status, unless the run was given up. `watched` learns what the run read.
    fn run_once(&self, watched: &mut Watched, before: &Snapshot) -> Option<u8> {
        let (start, old) = (Instant::now(), watched.clone());
        let (interrupt, is_done) = (Arc::new(AtomicBool::new(false)), AtomicBool::new(false));
        let outcome = thread::scope(|scope| {
            let monitor = scope.spawn(|| {
                wait_for_change(&old, before, || is_done.load(Relaxed) || self.end.load(Relaxed));
                interrupt.store(!is_done.load(Relaxed), Relaxed);
            });
            let outcome = self.run_job(watched, interrupt.clone());
            is_done.store(true, Relaxed);
            monitor.thread().unpark();
            outcome
        });
        if interrupt.load(Relaxed) {
            return None;
        }
        let status = outcome.and_then(|(report, errors)| deliver(self.subjects, report, &errors, start.elapsed()));
        Some(status.unwrap_or_else(|error| {
            watched.add_suspects(&error);
            complain(&error);
            COULD_NOT_RUN
        }))
    }

    fn run_job(
        &self,
        watched: &mut Watched,
        interrupt: Arc<AtomicBool>,
    ) -> Result<(Report, Vec<Diagnostic>), Diagnostic> {
        let settings = Settings::new(self.subjects)?;
        watched.follow(&settings);
        let job = Job { settings, limits: self.limits, task: self.task.read_again()?, interrupt };
        let watched = Mutex::new(watched);
        job.run_showing(&|project| watched.lock().unwrap_or_else(PoisonError::into_inner).set_inputs(project))
    }

    fn quiet_snapshot(&self, watched: &Watched) -> Snapshot {
        let mut last = watched.snapshot();
        for _ in (0..MOST_WAITS_FOR_QUIET).take_while(|_| !self.end.load(Relaxed)) {
            thread::sleep(QUIET);
            let earlier = std::mem::replace(&mut last, watched.snapshot());
            if !last.differs_from(&earlier) {
                break;
            }
        }
        last
    }
}

fn wait_for_change(watched: &Watched, known: &Snapshot, is_over: impl Fn() -> bool) {
    let mut next_look = Instant::now();
    loop {
        thread::park_timeout(TICK);
        let now = Instant::now();
        if is_over() {
            return;
        } else if now >= next_look {
            if watched.snapshot().differs_from(known) {
                return;
            }
            next_look = now + (now.elapsed() * PAUSE_FACTOR).min(LONGEST_PAUSE);
        }
    }
}
