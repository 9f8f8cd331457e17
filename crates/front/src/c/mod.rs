//! The driver for C.

mod annotation;
mod attach;
mod clang;
mod compile;
mod database;
mod declarator;
mod errors;
mod files;
mod flags;
mod headers;
mod lexer;
mod link;
mod macros;
mod outline;
mod outside;
mod plan;
mod points;
mod prelude;
mod remap;
mod rewrite;
mod scope;
mod supplied;
mod target;
mod unit;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

pub(crate) use clang::chosen_clang;
pub use clang::{Compiler, compilers};
use ir::Diagnostic;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cache::{Cache, Digest};
use crate::memo::Memo;
use crate::{Environment, FunctionEntry, Origin, Request};
use plan::{Job, Plan, Role};
use unit::Unit;

/// The C files of a project.
pub(crate) struct Sources {
    tools: Tools,
    units: Vec<Unit>,
    /// The definitions of each symbol.
    symbols: FxHashMap<String, Vec<DefinitionId>>,
    /// The canonical paths of the headers that are not the user's.
    system_headers: FxHashSet<PathBuf>,
    prelude: prelude::Prelude,
}

/// What compiling takes.
struct Tools {
    clang: clang::Clang,
    cache: Cache,
    files: files::Files,
    rivals: Memo<Digest, Digest>,
    probes: Memo<Digest, Option<std::sync::Arc<llvm::Module>>>,
    /// Why clang could not answer a question about a unit. What is linked without the answer may be wrong.
    trouble: std::sync::OnceLock<Diagnostic>,
    /// Its files must last as long as anything may be compiled.
    _supplied: Option<supplied::Supplied>,
}

impl Tools {
    fn noting_trouble<T>(&self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.trouble.set(error)).ok()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DefinitionId {
    unit: usize,
    definition: usize,
}

impl Sources {
    pub fn load(
        environment: &Environment,
        request: &Request,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<(Sources, Vec<Diagnostic>), Diagnostic> {
        let Plan { mut jobs, mut notes, mut unknown_flags } = Plan::new(request)?;
        let is_cross = jobs.iter().any(|job| job.cross.is_some());
        let supplied = is_cross.then(|| supplied::Supplied::write(environment.cache.as_deref())).transpose()?;
        for Job { flags, cross, .. } in &mut jobs {
            flags.extend(cross.iter().zip(&supplied).flat_map(|(cross, supplied)| cross.header_flags(supplied)));
        }
        let tools = Tools {
            clang: clang::Clang::find(environment.clang.as_deref())?,
            cache: Cache::new(environment.cache.as_deref()),
            files: files::Files::default(),
            trouble: Default::default(),
            rivals: Memo::default(),
            probes: Memo::default(),
            _supplied: supplied,
        };
        let units = load_units(&tools, &jobs, progress, &mut notes)?;
        unknown_flags.extend(units.iter().flat_map(|unit| &unit.index.refused_flags).cloned());
        if !unknown_flags.is_empty() {
            let flags = plan::listed(&unknown_flags);
            notes.push(Diagnostic::new(format!("passed over flags that seamline or clang does not know: {flags}")));
        }
        let sources = Sources::new(tools, units);
        notes.extend(sources.chosen_units().flat_map(|(_, unit)| &unit.index.notes).map(Diagnostic::new));
        notes.extend(sources.stray_annotations());
        Ok((sources, notes))
    }

    fn new(tools: Tools, units: Vec<Unit>) -> Sources {
        let mut symbols: FxHashMap<String, Vec<DefinitionId>> = FxHashMap::default();
        for (unit, Unit { index, .. }) in units.iter().enumerate() {
            for (definition, defined) in index.definitions.iter().enumerate() {
                symbols.entry(defined.symbol.clone()).or_default().push(DefinitionId { unit, definition });
            }
        }
        let mut system_headers: FxHashSet<PathBuf> = (units.iter().flat_map(|unit| &unit.index.inputs))
            .filter(|input| !input.is_users)
            .map(|input| tools.files.canonical(&input.path))
            .collect();
        for file in units.iter().flat_map(|unit| &unit.files) {
            system_headers.remove(&file.path);
        }
        Sources { tools, units, symbols, system_headers, prelude: prelude::Prelude::default() }
    }

    /// The subjects. A function in a header counts once, in the unit that has its external definition if one does.
    pub fn functions(&self) -> Vec<FunctionEntry> {
        let mut entries: Vec<FunctionEntry> = Vec::new();
        let mut seen = FxHashMap::default();
        for (unit, Unit { index, .. }) in self.chosen_units() {
            for (definition, defined) in index.definitions.iter().enumerate() {
                let Some(file) = defined.users_file.as_ref().filter(|_| defined.name != "main") else { continue };
                let origin = Origin::C(DefinitionId { unit, definition });
                let (at, is_weak) = seen.entry((file, defined.line, &defined.name)).or_insert_with(|| {
                    entries.push(FunctionEntry {
                        name: defined.name.clone(),
                        file: file.clone(),
                        line: defined.line,
                        origin,
                    });
                    (entries.len() - 1, defined.is_weak)
                });
                if *is_weak && !defined.is_weak {
                    (entries[*at].origin, *is_weak) = (origin, false);
                }
            }
        }
        entries
    }

    pub fn compiler(&self) -> Digest {
        self.tools.clang.identity
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.units.iter().flat_map(|unit| &unit.index.inputs).map(|input| &*input.path)
    }

    pub fn digest(&self) -> Digest {
        self.units.iter().fold(Digest::default(), |digest, unit| {
            let digest = digest.and_digest(unit.key_for("project")).and([unit.job.role as u8]);
            unit.files.iter().fold(digest, |digest, file| digest.and_path(&file.path))
        })
    }

    pub fn has_failed(&self) -> bool {
        self.units.iter().any(Unit::has_failed)
    }

    fn chosen_units(&self) -> impl Iterator<Item = (usize, &Unit)> {
        self.units.iter().enumerate().filter(|(_, unit)| unit.job.role != Role::Support)
    }

    fn definition(&self, id: DefinitionId) -> &unit::Definition {
        &self.units[id.unit].index.definitions[id.definition]
    }
}

fn load_units(
    tools: &Tools,
    jobs: &[Job],
    progress: &(dyn Fn(usize, usize) + Sync),
    notes: &mut Vec<Diagnostic>,
) -> Result<Vec<Unit>, Diagnostic> {
    let done = AtomicUsize::new(0);
    // Only the first error is reported, so the files after a failure need not be compiled.
    let first_failure = AtomicUsize::new(usize::MAX);
    progress(0, jobs.len());
    let load = |number: usize| {
        let job = &jobs[number];
        if number > first_failure.load(Ordering::Relaxed) {
            return None;
        }
        let unit = Unit::load(tools, job);
        if unit.is_err() && job.role == Role::Named {
            first_failure.fetch_min(number, Ordering::Relaxed);
        }
        progress(done.fetch_add(1, Ordering::Relaxed) + 1, jobs.len());
        Some(unit.map_err(|error| (job, error)))
    };
    let results: Vec<_> = (0..jobs.len()).into_par_iter().with_max_len(1).filter_map(load).collect();
    let (mut units, mut failures) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(unit) => units.push(unit),
            Err(failure) => failures.push(failure),
        }
    }
    failures.sort_by_key(|(job, _)| std::cmp::Reverse(job.role));
    let mut unlinked = BTreeSet::new();
    for (job, error) in failures {
        let is_included = || units.iter().any(|unit| unit.file(&tools.files.canonical(&job.source)).is_some());
        match job.role {
            Role::Support => _ = unlinked.insert(job.source.display().to_string()),
            // It is a fragment of another file, whose functions are subjects there.
            Role::Found if is_included() => {}
            Role::Found | Role::Named => return Err(error),
        }
    }
    if !unlinked.is_empty() {
        let message = format!("not linked, as they do not compile: {}", plan::listed(&unlinked));
        notes.push(Diagnostic::new(message).help("name one of them to see its errors"));
    }
    Ok(units)
}

/// Orders paths by how near they are to `from`: the fewest steps up, then the fewest down.
fn distance(from: &Path, to: &Path) -> (usize, usize) {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    (from.components().count() - shared, to.components().count() - shared)
}

pub(crate) fn scratch_folder() -> Result<tempfile::TempDir, Diagnostic> {
    let parent = std::path::absolute(std::env::temp_dir()).map_err(scratch_error)?;
    tempfile::Builder::new().prefix("seamline").tempdir_in(parent).map_err(scratch_error)
}

pub(crate) fn scratch_error(error: std::io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot write a temporary file: {error}")).help("set TMPDIR to a folder with room")
}
