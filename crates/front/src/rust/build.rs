//! Crates that were compiled together, with the user's files and the functions in them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ir::Diagnostic;
use llvm::{Definition, Library, Module, RustName};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::annotation::Place;
use super::columns::Columns;
use super::files::{Files, Text, canonical};
use super::instances::{self, Instance};
use super::names::Namer;
use super::outline::Function;
use super::rewrite::{Edited, Purpose, Rejection};
use super::slot::Slot;
use super::unit::{Role, Unit};
use crate::cache::Digest;
use crate::memo::Memo;

pub(super) struct Build {
    pub units: Vec<Unit>,
    /// The user's files that were compiled, by their canonical paths.
    pub files: BTreeMap<PathBuf, Text>,
    /// Those that only the compiler could find, and of which it therefore read no copy.
    pub found_late: FxHashSet<PathBuf>,
    pub rejections: Vec<Rejection>,
    pub entries: Vec<Entry>,
    /// That of a file in no package, unless the flags choose it.
    pub edition: Option<u16>,
    pub compiler: Digest,
    columns: Columns,
    canonical: Memo<PathBuf, PathBuf>,
    _slot: Option<Slot>,
}

pub(super) struct Compiled {
    pub units: Vec<Unit>,
    /// Holds the files that are yet to be read.
    pub slot: Option<Slot>,
    pub edition: Option<u16>,
    pub compiler: Digest,
}

/// A function of the user's.
pub(super) struct Entry {
    pub name: String,
    pub file: PathBuf,
    pub line: u32,
    /// Its unit and its number among the definitions there, or why it cannot be run.
    pub code: Result<(usize, usize), String>,
}

/// A definition, with where the user wrote it.
pub(super) struct Written<'a> {
    pub file: &'a Text,
    /// In the file's outline.
    pub function: usize,
    pub name: &'a RustName,
}

impl Build {
    pub fn new(
        Compiled { units, slot, edition, compiler }: Compiled,
        files: Files,
        Edited { rejections, columns }: Edited,
        instances: &[Instance],
    ) -> Result<Build, Diagnostic> {
        let mut known: FxHashMap<_, _> = files.into_values().map(|file| (file.path.clone(), file)).collect();
        let copied: FxHashSet<_> = known.keys().cloned().collect();
        let mut files = BTreeMap::new();
        for path in units.iter().flat_map(|unit| &unit.sources).map(|path| canonical(path)) {
            let is_new_source = !files.contains_key(&path) && path.extension().is_some_and(|ending| ending == "rs");
            let file = known.remove(&path).or_else(|| is_new_source.then(|| Text::read(&path, Vec::new()))?);
            files.extend(file.map(|file| (path, file)));
        }
        let failure =
            |unit: &Unit| Some(format!("cannot read what rustc made of `{}`: {}", unit.name, unit.index().err()?));
        if let Some(message) = units.par_iter().filter(|unit| unit.role != Role::Dependency).find_map_first(failure) {
            return Err(Diagnostic::new(message));
        }
        let found_late = files.keys().filter(|path| !copied.contains(*path)).cloned().collect();
        let build = Build {
            units,
            files,
            found_late,
            rejections,
            entries: Vec::new(),
            edition,
            compiler,
            columns,
            canonical: Memo::default(),
            _slot: slot,
        };
        let entries = build.find_entries(instances);
        // An instance that the crate uses may have a name that cannot be written, such as one with a closure in it.
        for rejection in &build.rejections {
            if let Purpose::Instance(number) = rejection.purpose
                && entries.iter().all(|entry| entry.name != instances[number].name)
            {
                return Err(instances[number].error(&rejection.message));
            }
        }
        Ok(Build { entries, ..build })
    }

    /// Contracts are comments, so the text of the files counts beside what rustc made of them.
    pub fn digest(&self) -> Digest {
        let units = self.units.iter().map(|unit| unit.digest.and(&unit.name).and([unit.role as u8]));
        let files = self.files.values().map(|file| file.digest.and_path(&file.path));
        units.chain(files).fold(self.compiler, Digest::and_digest)
    }

    pub fn file(&self, path: &Path) -> Option<&Text> {
        self.files.get(&self.canonical(path))
    }

    pub fn canonical(&self, path: &Path) -> PathBuf {
        self.canonical.get(path, || canonical(path))
    }

    pub fn written<'a>(&'a self, definition: &'a Definition) -> Option<Written<'a>> {
        let name = definition.rust.as_ref().filter(|name| definition.is_function && !name.is_unnamed)?;
        let file = self.file(definition.file.as_ref()?)?;
        Some(Written { file, function: file.function_at(definition.line, &name.item, &name.parent)?, name })
    }

    fn chosen_files(&self) -> impl Iterator<Item = &Text> {
        let chosen = self.units.iter().filter(|unit| unit.role == Role::Chosen);
        let paths: FxHashSet<_> = chosen.flat_map(|unit| &unit.sources).map(|path| self.canonical(path)).collect();
        self.files.values().filter(move |file| paths.contains(&file.path))
    }

    fn find_entries(&self, instances: &[Instance]) -> Vec<Entry> {
        let chosen: FxHashSet<_> = self.chosen_files().map(|file| &file.path).collect();
        let members = || self.units.iter().enumerate().filter(|(_, unit)| unit.role != Role::Dependency);
        let (mut found, mut emitted) = (Vec::new(), FxHashSet::default());
        for (unit, index) in members().filter_map(|(number, unit)| Some((number, unit.index().ok()?))) {
            for (number, definition) in index.definitions.iter().enumerate() {
                let Some(written) = self.written(definition).filter(|at| chosen.contains(&at.file.path)) else {
                    continue;
                };
                emitted.insert((&written.file.path, written.function));
                let requested = index.instances.get(&definition.symbol).and_then(|&at| instances.get(at));
                found.push((written, definition.line, (unit, number), requested));
            }
        }
        let namer = Namer::new(members().map(|(_, unit)| &*unit.name), found.iter().map(|(written, ..)| written.name));
        let mut entries = Vec::new();
        for (Written { file, function, name }, line, code, requested) in found {
            let function = &file.outline.functions[function];
            if !(function.is_panic_handler || name.item == "main" && name.parent == name.crate_name) {
                let name = requested.map_or_else(|| namer.name(name), |instance| instance.name.clone());
                let code = if function.is_async {
                    Err("is `async`, and so does nothing when called".into())
                } else {
                    Ok(code)
                };
                entries.push(Entry { name, file: file.path.clone(), line, code });
            }
        }
        for file in self.chosen_files() {
            let unused =
                file.outline.functions.iter().enumerate().filter(|(at, _)| !emitted.contains(&(&file.path, *at)));
            entries.extend(unused.filter_map(|(_, function)| without_instance(file, function)));
        }
        entries
    }

    /// Notes on the annotations that nothing will read.
    pub fn stray_annotations(&self, is_wanted: impl Fn(&Path) -> bool) -> Vec<Diagnostic> {
        let mut notes = Vec::new();
        for file in self.chosen_files().filter(|file| is_wanted(&file.path)) {
            for annotation in file.outline.annotations.iter().filter(|found| found.place == Place::Stray) {
                let note = Diagnostic::new("this annotation belongs to no function, and was passed over");
                let note = note.at(file.position(annotation.bytes.start));
                notes.push(note.help("a contract goes above a function, before or among its attributes"));
            }
        }
        notes
    }
}

fn without_instance(file: &Text, function: &Function) -> Option<Entry> {
    let is_listed = function.is_generic() && function.body.is_some() && !function.context.is_test;
    let name = file.path_of(function).filter(|_| is_listed && !function.context.in_macro)?;
    let parameters = instances::parameter_names(function).join(", ");
    let reason = format!("is generic, and the crate uses no instance of it; name one, as in -f '{name}<{parameters}>'");
    Some(Entry { name, file: file.path.clone(), line: file.line(function.header.start), code: Err(reason) })
}

impl Library for Build {
    fn module(&self, id: usize) -> Result<Arc<Module>, String> {
        Ok(self.units[id].index()?.module.clone())
    }

    fn find(&self, symbol: &str, _from: usize) -> Option<usize> {
        self.units.iter().position(|unit| unit.defines(symbol))
    }

    fn is_users(&self, path: &Path) -> bool {
        self.file(path).is_some()
    }

    fn column(&self, path: &Path, line: u32, column: u32) -> u32 {
        self.columns.original(&self.canonical(path), line, column)
    }

    fn is_users_crate(&self, name: &str) -> bool {
        self.units.iter().any(|unit| unit.role != Role::Dependency && unit.name == name)
    }
}
