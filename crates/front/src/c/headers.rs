//! Which files a compilation read, and whose they are.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Tools;
use super::files::{Files, Text};
use super::plan::Job;
use crate::cache::Digest;

/// An `-I` for a folder beneath these names a library that is installed, and not the user's code.
const INSTALLED: &[&str] = &["/usr/include", "/usr/local/include", "/usr/lib", "/usr/lib64", "/opt/homebrew"];

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Input {
    /// Absolute, but otherwise as clang spelled it.
    pub path: PathBuf,
    pub digest: Digest,
    pub is_users: bool,
}

/// The folders in which clang looked for headers.
#[derive(Serialize, Deserialize)]
pub(super) struct SearchPath {
    users: Vec<PathBuf>,
    system: Vec<PathBuf>,
}

impl SearchPath {
    /// `verbose` is what clang printed for `-v`.
    pub fn new(job: &Job, verbose: &str) -> SearchPath {
        let given = job.flags.iter().filter_map(|flag| flag.strip_prefix("-I").or(flag.strip_prefix("-iquote")));
        let mut users: Vec<PathBuf> =
            given.map(PathBuf::from).filter(|folder| !is_of_library(folder) && !is_package(folder)).collect();
        let system = (verbose.lines())
            .skip_while(|line| !line.ends_with("search starts here:"))
            .take_while(|line| !line.starts_with("End of search list"))
            .filter_map(|line| Some(job.directory.join(line.strip_prefix(' ')?)))
            .filter(|folder| !users.contains(folder))
            .collect();
        users.extend(job.source.parent().map(Path::to_owned));
        SearchPath { users, system }
    }

    /// A file belongs with the innermost folder of the search path that holds it.
    pub fn is_users(&self, canonical: &Path, files: &Files) -> bool {
        let depth = |folders: &[PathBuf]| {
            let holding = folders.iter().map(|folder| files.canonical(folder)).filter(|at| canonical.starts_with(at));
            holding.map(|folder| folder.components().count()).max()
        };
        depth(&self.users) >= depth(&self.system)
    }

    /// Stands for which of the user's folders hold a header of the same name as one that was read. It changes when a
    /// new file comes to hide an old one, although nothing that was read has changed. The same goes for the headers
    /// that `__has_include` asks for.
    pub fn rivals(&self, inputs: &[Input], tools: &Tools) -> Digest {
        let folders = || self.users.iter().chain(&self.system);
        let search_path = folders().fold(Digest::default(), |digest, folder| digest.and_path(folder));
        inputs.iter().fold(Digest::default(), |digest, input| {
            digest.and_digest(tools.rivals.get(&search_path.and_path(&input.path), || {
                let names = folders().filter_map(|folder| input.path.strip_prefix(folder).ok());
                let candidates = names.flat_map(|name| self.users.iter().map(move |folder| folder.join(name)));
                let tested = tools.files.read(&input.path).map(|file| tested_headers(&file.bytes)).unwrap_or_default();
                let places = || folders().map(PathBuf::as_path).chain(input.path.parent());
                let tested = tested.iter().flat_map(|name| places().map(move |folder| folder.join(name)));
                Digest::of(&candidates.chain(tested).map(|path| path.exists().into()).collect::<Vec<u8>>())
            }))
        })
    }
}

/// The names that follow `__has_include` in a text.
fn tested_headers(text: &[u8]) -> Vec<PathBuf> {
    let name = |start: usize| {
        let line = text[start..].split(|byte| b"\n)".contains(byte)).next()?;
        Some(OsString::from_vec(line.split(|byte| b"<>\"".contains(byte)).nth(1)?.to_vec()).into())
    };
    memchr::memmem::find_iter(text, "__has_include").filter_map(name).collect()
}

/// Whether a path is beneath the headers of a library that is installed.
pub(super) fn is_of_library(path: &Path) -> bool {
    INSTALLED.iter().any(|root| path.starts_with(root))
}

/// Whether a path is in a framework or a library that PlatformIO fetched.
pub(super) fn is_package(path: &Path) -> bool {
    path.ancestors().any(|folder| folder.ends_with(".platformio/packages") || folder.ends_with(".pio/libdeps"))
}

/// Each once, in the order of `inputs`.
pub(super) fn users_files(inputs: &[Input], files: &Files) -> Vec<Arc<Text>> {
    let mut found: Vec<Arc<Text>> = Vec::new();
    for file in inputs.iter().filter(|input| input.is_users).flat_map(|input| files.read(&input.path)) {
        if !found.iter().any(|known| Arc::ptr_eq(known, &file)) {
            found.push(file);
        }
    }
    found
}

/// The prerequisites of the one rule in a Makefile that clang wrote.
pub(super) fn prerequisites(rule: &[u8]) -> Vec<PathBuf> {
    let mut words = vec![Vec::new()];
    let mut rest = rule;
    loop {
        let (byte, length) = match rest {
            [] => break,
            [b'\\', escaped @ (b' ' | b'#'), ..] | [b'$', escaped @ b'$', ..] => (Some(*escaped), 2),
            [b'\\', b'\n', ..] => (None, 2),
            [b' ' | b'\n', ..] => (None, 1),
            [byte, ..] => (Some(*byte), 1),
        };
        match (byte, words.last_mut()) {
            (Some(byte), Some(word)) => word.push(byte),
            _ => words.push(Vec::new()),
        }
        rest = &rest[length..];
    }
    words.into_iter().skip(1).filter(|word| !word.is_empty()).map(|word| OsString::from_vec(word).into()).collect()
}
