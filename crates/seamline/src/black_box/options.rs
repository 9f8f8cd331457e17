//! The options that name a black box.

use std::path::PathBuf;
use std::time::Duration;

use blackbox::Target;
use clap::{ArgGroup, Args};

use crate::arguments::seconds;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Args, Default)]
#[command(next_help_heading = "Black box, in place of a PATH")]
#[command(group(ArgGroup::new("program").requires("signature").conflicts_with_all(["paths", "config", "functions", "watch"])))]
pub struct BlackBoxOptions {
    /// A shell command that reads one JSON object of inputs a line, and answers each with one line of JSON
    #[arg(long, value_name = "COMMAND", group = "program")]
    exec: Option<String>,
    /// A shared library that has the function which --signature names
    #[arg(long, value_name = "FILE", group = "program")]
    library: Option<PathBuf>,
    /// Its inputs and outputs, such as 'double f(double x, int n)'
    #[arg(long, value_name = "C PROTOTYPE", requires = "program")]
    pub signature: Option<String>,
    /// Most time for one answer [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "program")]
    timeout: Option<Duration>,
    /// Keep every execution in this file, and do not repeat those that it has
    #[arg(long, value_name = "FILE", requires = "program")]
    pub journal: Option<PathBuf>,
}

impl BlackBoxOptions {
    pub fn target(&self) -> Option<Target> {
        let library = |path: &PathBuf| Target::Library {
            path: path.clone(),
            compiler: std::env::var_os("SEAMLINE_CLANG").filter(|name| !name.is_empty()).map(PathBuf::from),
            cache: front::cache_folder(),
        };
        self.exec.clone().map(Target::Command).or_else(|| self.library.as_ref().map(library))
    }

    pub fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    /// Each option that a replay needs, with its value. A replay is a real execution, so it has no journal.
    pub fn for_replay(&self) -> impl Iterator<Item = (&'static str, String)> {
        let options = [
            ("--exec", self.exec.clone()),
            ("--library", self.library.as_ref().map(|path| path.to_string_lossy().into_owned())),
            ("--signature", self.signature.clone()),
            ("--timeout", self.timeout.map(|timeout| timeout.as_secs_f64().to_string())),
        ];
        options.into_iter().filter_map(|(name, value)| Some((name, value?)))
    }
}
