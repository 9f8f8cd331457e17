//! Finds clang and runs it.

use std::cmp::Reverse;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use ir::Diagnostic;

use crate::cache::Digest;
use crate::process::{Stopped, run_limited, shortage};

/// Changes whenever an entry of the cache would mean something else than before.
const FORMAT: &str = concat!("1 ", env!("CARGO_PKG_VERSION"));

const INSTALL_HELP: &str = "install clang 14 or later (`sudo apt install clang`, `sudo dnf install clang` or \
                            `brew install llvm`), or set SEAMLINE_CLANG to where it is";

/// Unoptimised, with debug information. `-O1` keeps the bodies of C99 `inline` functions, which `-O0` drops.
pub(super) const EMIT_IR: &[&str] = &[
    "-S",
    "-emit-llvm",
    "-g",
    "-gcolumn-info",
    "-Xclang",
    "-disable-llvm-passes",
    "-Xclang",
    "-disable-lifetime-markers",
    "-ffp-contract=off",
    "-fno-discard-value-names",
    "-fno-stack-protector",
];

/// `-Wno-everything` also silences what newer versions make errors by default, such as implicit declarations.
const ALWAYS: &[&str] = &[
    "-O1",
    "-U__OPTIMIZE__",
    "-U_FORTIFY_SOURCE",
    "-w",
    "-Wno-everything",
    "-fno-caret-diagnostics",
    "-fno-color-diagnostics",
    "-fno-crash-diagnostics",
    "-Xclang",
    "-fno-diagnostics-use-presumed-location",
];

pub(super) struct Clang {
    path: PathBuf,
    /// Stands for this compiler and what it reads of the environment. Known without running it.
    pub identity: Digest,
}

pub(super) struct Output {
    pub succeeded: bool,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compiler {
    pub path: PathBuf,
    /// Such as `19.1.7`.
    pub version: String,
}

impl Clang {
    /// `chosen` is a path, or a name on PATH.
    pub fn find(chosen: Option<&Path>) -> Result<Clang, Diagnostic> {
        let folders = path_folders();
        let path = match chosen {
            Some(chosen) => locate(chosen, &folders).ok_or_else(|| {
                Diagnostic::new(format!("SEAMLINE_CLANG is `{}`, which is no program", chosen.display()))
            }),
            None => (installed(&folders).into_iter().next())
                .ok_or_else(|| Diagnostic::new("seamline needs clang to read C, and found none on PATH")),
        };
        let path = path.map_err(|error| error.help(INSTALL_HELP))?;
        let stamp = fs::metadata(&path).map(|metadata| (metadata.len(), metadata.modified().ok())).ok();
        let environment = ["CPATH", "C_INCLUDE_PATH", "SDKROOT", "CCC_OVERRIDE_OPTIONS"].map(std::env::var_os);
        let identity = Digest::of(format!("{FORMAT} {EMIT_IR:?} {ALWAYS:?} {stamp:?} {environment:?}").as_bytes())
            .and_path(&path)
            .and_path(&fs::canonicalize(&path).unwrap_or_default());
        Ok(Clang { path, identity })
    }

    /// Reads `source` as C, and writes the result to standard output.
    pub fn run(&self, directory: &Path, arguments: &[OsString], source: &Path) -> Result<Output, Diagnostic> {
        if !directory.is_dir() {
            return Err(Diagnostic::new(format!("the folder {} has gone", directory.display())));
        }
        let mut command = Command::new(&self.path);
        command.current_dir(directory).args(arguments).args(ALWAYS).args(["-o", "-", "-x", "c"]).arg(source);
        let output = run_limited(&mut command).map_err(|stopped| match stopped {
            Stopped::CannotRun(error) => {
                Diagnostic::new(format!("cannot run {}: {error}", self.path.display())).help(INSTALL_HELP)
            }
            Stopped::Exceeded(error) => {
                Diagnostic { message: format!("clang {} on {}", error.message, source.display()), ..error }
            }
        })?;
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        if let Some(error) = shortage(&stderr).filter(|_| !output.status.success()) {
            return Err(error);
        }
        if output.status.code().is_none() {
            let message = format!("clang was stopped while it compiled {} ({})", source.display(), output.status);
            return Err(Diagnostic::new(message).help("if nothing interrupted it, the code may nest too deeply"));
        }
        Ok(Output { succeeded: output.status.success(), stdout: output.stdout, stderr })
    }
}

/// The compiler that the user chose, if any.
pub(crate) fn chosen_clang() -> Option<PathBuf> {
    std::env::var_os("SEAMLINE_CLANG").filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Every clang that runs, the one in use first. Empty if `$SEAMLINE_CLANG` names none.
pub fn compilers() -> Vec<Compiler> {
    let chosen = chosen_clang();
    let Some(in_use) = Clang::find(chosen.as_deref()).ok().and_then(|clang| describe(clang.path)) else {
        return Vec::new();
    };
    let mut found = vec![in_use];
    for path in installed(&path_folders()) {
        if found.iter().all(|known| fs::canonicalize(&known.path).ok() != fs::canonicalize(&path).ok()) {
            found.extend(describe(path));
        }
    }
    found
}

fn describe(path: PathBuf) -> Option<Compiler> {
    let output = run_limited(Command::new(&path).arg("--version")).ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let version = text.split_once("clang version ")?.1.split(|c: char| c.is_whitespace() || c == '-').next()?;
    Some(Compiler { path, version: version.to_owned() })
}

pub(super) fn path_folders() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect()
}

/// `clang`, then each `clang-NN`, newest first.
fn installed(folders: &[PathBuf]) -> Vec<PathBuf> {
    let version = |name: &OsStr| name.to_str()?.strip_prefix("clang-")?.parse::<u32>().ok();
    let mut numbered: Vec<_> = (folders.iter().flat_map(fs::read_dir).flatten().flatten())
        .filter_map(|entry| Some((version(&entry.file_name())?, program(&entry.path())?)))
        .collect();
    numbered.sort_by_key(|(version, _)| Reverse(*version));
    locate(Path::new("clang"), folders).into_iter().chain(numbered.into_iter().map(|(_, path)| path)).collect()
}

fn locate(name: &Path, folders: &[PathBuf]) -> Option<PathBuf> {
    if name.components().count() > 1 {
        return program(name);
    }
    folders.iter().find_map(|folder| program(&folder.join(name)))
}

fn program(path: &Path) -> Option<PathBuf> {
    std::path::absolute(path).ok().filter(|path| path.is_file())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_clang_comes_first_then_the_newest() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["clang-9", "clang-22", "clang-format-23", "clang++-30", "clang-14", "clang"] {
            fs::write(folder.path().join(name), "").unwrap();
        }
        let expected = ["clang", "clang-22", "clang-14", "clang-9"].map(|name| folder.path().join(name));
        assert_eq!(installed(&[folder.path().join("absent"), folder.path().to_owned()]), expected);
    }
}
