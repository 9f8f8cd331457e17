//! `check` for a program to call. Its public items are a promise to users, so no internal type shows through.

mod results;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Parser;
use ir::Diagnostic;

use crate::arguments::{Arguments, Verb};
use crate::job::Job;
use crate::settings::Settings;
use crate::task::Task;
pub use results::{Error, Finding, Function, Report};

/// A run of `seamline check`. Each method stands for the command's option of that name.
///
/// What is not set here comes from the nearest `seamline.toml`, as it does for the command.
#[derive(Clone, Debug)]
#[must_use = "nothing is checked until `run`"]
pub struct Check {
    paths: Vec<PathBuf>,
    options: Vec<(&'static str, String)>,
    compiler_flags: Vec<String>,
}

impl Check {
    /// Checks a C or Rust file, a folder, a project with `compile_commands.json`, or a crate.
    pub fn new(path: impl AsRef<Path>) -> Check {
        Check { paths: Vec::new(), options: Vec::new(), compiler_flags: Vec::new() }.path(path)
    }

    /// Adds a path. C files are linked together.
    pub fn path(mut self, path: impl AsRef<Path>) -> Check {
        let path = path.as_ref();
        let reads_as_option = path.as_os_str().as_encoded_bytes().starts_with(b"-");
        self.paths.push(if reads_as_option { Path::new(".").join(path) } else { path.to_owned() });
        self
    }

    /// Chooses functions, as `NAME` or `FILE:NAME` with `*` and `?`. May be repeated. By default all are checked.
    pub fn function(self, pattern: &str) -> Check {
        self.adding("function", pattern)
    }

    /// Adds contract clauses, such as `requires 0 <= x <= 1; continuous;`. May be repeated.
    pub fn spec(self, clauses: &str) -> Check {
        self.adding("spec", clauses)
    }

    /// The most time for one function.
    pub fn time(self, time: Duration) -> Check {
        self.setting("time", time.as_secs_f64())
    }

    /// The most executions of one function. Without [`Check::time`], the results then depend on the seed alone.
    pub fn runs(self, runs: u64) -> Check {
        self.setting("runs", runs)
    }

    /// The seed of the search, which is 0 by default.
    pub fn seed(self, seed: u64) -> Check {
        self.setting("seed", seed)
    }

    /// Searches sequences of up to this many calls, with state carried over.
    pub fn calls(self, calls: usize) -> Check {
        self.setting("calls", calls)
    }

    /// Adds a flag for the compiler, such as `-Iinclude`.
    pub fn compiler_flag(mut self, flag: &str) -> Check {
        self.compiler_flags.push(flag.to_owned());
        self
    }

    /// Does the work, on all cores. It prints nothing, and installs no handler for signals or panics.
    ///
    /// # Errors
    ///
    /// Where the command would exit with status 2: a compile error, a malformed or unsatisfiable contract, a pattern
    /// that matches nothing, or no function that could be run. Findings are no error.
    pub fn run(&self) -> Result<Report, Error> {
        let start = Instant::now();
        let Verb::Check { subjects, limits, .. } = Arguments::try_parse_from(self.command()).map_err(misuse)?.verb
        else {
            unreachable!("the command's verb is `check`")
        };
        let settings = Settings::new(&subjects).map_err(|error| Error::of(&[error]))?;
        match (Job { settings, limits, task: Task::Check, interrupt: Default::default() }).run() {
            Ok((report, errors)) if errors.is_empty() => Ok(Report::new(report, start.elapsed())),
            Ok((_, errors)) => Err(Error::of(&errors)),
            Err(error) => Err(Error::of(&[error])),
        }
    }

    /// Going by way of a command line gives both the same checks and defaults.
    fn command(&self) -> Vec<OsString> {
        let mut words: Vec<OsString> = vec!["seamline".into(), "check".into()];
        words.extend(self.options.iter().map(|(name, value)| format!("--{name}={value}").into()));
        words.extend(self.paths.iter().map(OsString::from));
        words.push("--".into());
        words.extend(self.compiler_flags.iter().map(OsString::from));
        words
    }

    fn adding(mut self, name: &'static str, value: impl ToString) -> Check {
        self.options.push((name, value.to_string()));
        self
    }

    fn setting(mut self, name: &'static str, value: impl ToString) -> Check {
        self.options.retain(|(known, _)| *known != name);
        self.adding(name, value)
    }
}

fn misuse(error: clap::Error) -> Error {
    let text = error.to_string();
    Error::of(&[Diagnostic::new(text.lines().next().unwrap_or_default().trim_start_matches("error: "))])
}
