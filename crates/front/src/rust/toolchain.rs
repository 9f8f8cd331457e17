//! Finds rustc and cargo, and says how they are to compile.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use ir::Diagnostic;

use crate::Compiler;
use crate::cache::Digest;
use crate::process::{Stopped, run_limited};

/// Changes whenever an entry of the cache would mean something else than before.
const FORMAT: &str = concat!("1 ", env!("CARGO_PKG_VERSION"));

const INSTALL_HELP: &str = "install Rust from https://rustup.rs, and see that `rustc` and `cargo` are on PATH";

/// The user's own operations and branches, checked as in a debug build.
///
/// Level 2 makes a crate define every generic of std that it uses, while no pass of LLVM's runs but `sroa`. The user's
/// crates are also compiled incrementally, which turns off rustc's own inliner: it would leave no trace of an instance.
/// The bare `cfg` turns on `debug_assert!` without std's checks of its unsafe code.
const EMIT_IR: &[&str] = &[
    "--emit=llvm-ir",
    "--cap-lints=allow",
    "--cfg=debug_assertions",
    "-Cdebug-assertions=off",
    "-Coverflow-checks=on",
    "-Cdebuginfo=2",
    "-Cpanic=abort",
    "-Ccodegen-units=1",
    "-Clink-dead-code",
    "-Copt-level=2",
    "-Cno-prepopulate-passes",
    "-Cpasses=function(sroa)",
    "-Csymbol-mangling-version=v0",
];

/// The user's flags and then seamline's, which prevail, except that code may be meant to wrap around.
pub(super) fn with_own_flags(given: &[String]) -> Vec<String> {
    let is_overflow = |flag: &str| flag.contains("overflow-checks");
    let own = EMIT_IR.iter().filter(|flag| !(is_overflow(flag) && given.iter().any(|flag| is_overflow(flag))));
    given.iter().cloned().chain(own.map(|&flag| flag.into())).collect()
}

/// The tools as they are in one folder, where rustup may have a toolchain of the project's choice.
pub(super) struct Toolchain {
    rustc: PathBuf,
    is_chosen: bool,
    pub folder: PathBuf,
    pub host: String,
    /// Stands for the compiler and seamline's flags.
    pub identity: Digest,
}

impl Toolchain {
    pub fn find(chosen: Option<&Path>, folder: &Path) -> Result<Toolchain, Diagnostic> {
        let rustc = located(chosen.unwrap_or(Path::new("rustc")));
        let answer = output(Command::new(&rustc).arg("-vV").current_dir(folder))?;
        let version = String::from_utf8_lossy(&answer.stdout);
        let Some(host) = version.lines().find_map(|line| line.strip_prefix("host: ")) else {
            let stderr = String::from_utf8_lossy(&answer.stderr);
            let reason = stderr.lines().next().unwrap_or("it gives no version");
            return Err(Diagnostic::new(format!("{} does not work: {reason}", rustc.display())).help(INSTALL_HELP));
        };
        let identity = Digest::of(format!("{FORMAT} {EMIT_IR:?} {version}").as_bytes());
        Ok(Toolchain { rustc, is_chosen: chosen.is_some(), folder: folder.to_owned(), host: host.to_owned(), identity })
    }

    pub fn rustc(&self) -> Command {
        let mut command = Command::new(&self.rustc);
        command.current_dir(&self.folder);
        command
    }

    /// Runs in the user's folder, and so with the user's settings for registries.
    pub fn cargo(&self, verb: &str) -> Command {
        let mut command = Command::new(located(&cargo()));
        command.current_dir(&self.folder).args([verb, "--color=never"]);
        // Left to itself, cargo finds the compiler behind rustup, and remembers what that says.
        command.envs(self.is_chosen.then_some(("RUSTC", &self.rustc)));
        // A wrapper such as sccache knows nothing of the LLVM text.
        command.env("RUSTC_WRAPPER", "").env("RUSTC_WORKSPACE_WRAPPER", "");
        command
    }

    pub fn has_target(&self, target: &str) -> bool {
        let answer = output(self.rustc().args(["--print=target-libdir", "--target", target]));
        answer.is_ok_and(|answer| Path::new(String::from_utf8_lossy(&answer.stdout).trim()).is_dir())
    }
}

pub(super) fn output(command: &mut Command) -> Result<Output, Diagnostic> {
    command.output().map_err(|error| cannot_run(command, &error))
}

/// For one run of rustc. What cargo builds may rightly take any time.
pub(super) fn limited_output(command: &mut Command, source: &Path) -> Result<Output, Diagnostic> {
    run_limited(command).map_err(|stopped| match stopped {
        Stopped::CannotRun(error) => cannot_run(command, &error),
        Stopped::Exceeded(error) => {
            Diagnostic { message: format!("rustc {} on {}", error.message, source.display()), ..error }
        }
    })
}

fn cannot_run(command: &Command, error: &std::io::Error) -> Diagnostic {
    let program = command.get_program().display();
    Diagnostic::new(format!("seamline needs `{program}` to read Rust, and cannot run it: {error}")).help(INSTALL_HELP)
}

/// The compiler that the user chose, if any.
pub(crate) fn chosen_rustc() -> Option<PathBuf> {
    variable("RUSTC").map(PathBuf::from)
}

fn cargo() -> PathBuf {
    variable("CARGO").map_or_else(|| "cargo".into(), PathBuf::from)
}

pub(super) fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// The rustc in use and then cargo, each if it runs.
pub fn rust_compilers() -> Vec<Compiler> {
    let describe = |name: PathBuf| {
        let path = located(&name);
        let answer = output(Command::new(&path).arg("--version")).ok().filter(|answer| answer.status.success())?;
        let version = String::from_utf8_lossy(&answer.stdout).split_whitespace().nth(1)?.to_owned();
        Some(Compiler { path, version })
    };
    [chosen_rustc().unwrap_or_else(|| "rustc".into()), cargo()].into_iter().filter_map(describe).collect()
}

/// A program's absolute path, if it can be found.
fn located(name: &Path) -> PathBuf {
    let folders = variable("PATH").filter(|_| name.components().count() == 1).unwrap_or_default();
    let found = std::env::split_paths(&folders).map(|folder| folder.join(name)).find(|path| path.is_file());
    found.and_then(|path| std::path::absolute(path).ok()).unwrap_or_else(|| name.to_owned())
}
