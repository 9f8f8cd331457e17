//! One compiled crate. Its text is read and indexed when something first needs it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use llvm::{Definition, Module};
use rustc_hash::{FxHashMap, FxHashSet};

use super::rewrite::{CONSTANT_PREFIX, CONSTANT_SEPARATOR, INSTANCE_PREFIX};
use crate::cache::Digest;

pub(super) struct Unit {
    pub name: String,
    pub role: Role,
    pub is_program: bool,
    /// The user's files that it was compiled from.
    pub sources: Vec<PathBuf>,
    /// For a dependency that is given by its path: its manifest and its sources.
    pub other_inputs: Vec<PathBuf>,
    /// Of its text, or of the path of one that never changes.
    pub digest: Digest,
    text: Mutex<Vec<u8>>,
    path: Option<PathBuf>,
    index: OnceLock<Result<Index, String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    /// Its functions are subjects.
    Chosen,
    /// The user's, but only linked.
    Member,
    Dependency,
}

pub(super) struct Index {
    pub module: Arc<Module>,
    pub definitions: Vec<Definition>,
    /// The symbols that other crates can be linked with.
    pub symbols: FxHashSet<String>,
    /// The definitions that a contract can name, by their paths from the crate's name on.
    pub paths: FxHashMap<String, usize>,
    /// The symbols of the instances that the user named, each with the number of the request.
    pub instances: FxHashMap<String, usize>,
}

impl Unit {
    pub fn in_memory(name: &str, role: Role, sources: Vec<PathBuf>, text: Vec<u8>) -> Unit {
        let (digest, other_inputs) = (Digest::of(&text), Vec::new());
        let (text, index) = (Mutex::new(text), OnceLock::new());
        Unit { name: name.into(), role, is_program: false, sources, other_inputs, digest, text, path: None, index }
    }

    pub fn on_disk(name: &str, path: &Path) -> Unit {
        let digest = Digest::default().and_path(path);
        Unit { path: Some(path.to_owned()), digest, ..Unit::in_memory(name, Role::Dependency, Vec::new(), Vec::new()) }
    }

    pub fn index(&self) -> Result<&Index, String> {
        let read = || match &self.path {
            Some(path) => fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display())),
            None => self.text.lock().map(|mut text| std::mem::take(&mut *text)).map_err(|error| error.to_string()),
        };
        self.index.get_or_init(|| Index::new(read()?)).as_ref().map_err(String::clone)
    }

    pub fn has_failed(&self) -> bool {
        self.index.get().is_some_and(Result::is_err)
    }

    /// A mangled symbol holds the name of its crate, so most dependencies need never be read.
    pub fn defines(&self, symbol: &str) -> bool {
        let may = !self.is_program && (!symbol.starts_with("_R") || symbol.contains(&self.name));
        may && self.index().is_ok_and(|index| index.symbols.contains(symbol))
    }
}

impl Index {
    fn new(text: Vec<u8>) -> Result<Index, String> {
        let instances = instances(&text);
        let module = Module::parse(text)?;
        let definitions = module.definitions();
        let linkable = definitions.iter().filter(|found| !found.is_local || found.symbol.starts_with("_R"));
        let symbols = linkable.map(|found| found.symbol.clone()).collect();
        let mut paths = FxHashMap::default();
        for (number, definition) in definitions.iter().enumerate() {
            let Some(name) = definition.rust.as_ref().filter(|name| !name.is_unnamed) else { continue };
            let item = name.item.replace(CONSTANT_PREFIX, "").replace(CONSTANT_SEPARATOR, "::");
            let path = format!("{}::{item}", without_arguments(&name.parent));
            // An inherent method hides a trait's.
            if name.implements.is_none() && name.generic_arguments.is_empty() {
                paths.insert(path, number);
            } else {
                paths.entry(path).or_insert(number);
            }
        }
        Ok(Index { module: Arc::new(module), definitions, symbols, paths, instances })
    }
}

/// `kit::Ring::push` for `kit::Ring<f32, 4>::push`.
pub(super) fn without_arguments(path: &str) -> String {
    let mut depth = 0usize;
    let is_outside = |c: &char| {
        depth += usize::from(*c == '<');
        let is_outside = depth == 0;
        depth = depth.saturating_sub(usize::from(*c == '>'));
        is_outside
    };
    path.replace("->", "").chars().filter(is_outside).collect()
}

/// Reads the lines that define the statics for instances: `@…__seamline_instance_3_0 = global ptr @symbol, …`.
fn instances(text: &[u8]) -> FxHashMap<String, usize> {
    let instance = |at: usize| {
        let rest = &text[at + INSTANCE_PREFIX.len()..];
        let line = str::from_utf8(&rest[..memchr::memchr(b'\n', rest)?]).ok()?;
        let symbol = line.split_once(" global ptr @")?.1.split(',').next()?.trim_matches('"');
        Some((symbol.to_owned(), line.split('_').next()?.parse().ok()?))
    };
    memchr::memmem::find_iter(text, INSTANCE_PREFIX).filter_map(instance).collect()
}
