//! A translation unit: its index, always at hand, and its module, read when it is first needed.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ir::Diagnostic;
use llvm::Module;
use serde::{Deserialize, Serialize};

use super::Tools;
use super::compile::{self, Compiled, Unused};
use super::files::Text;
use super::headers::{Input, SearchPath};
use super::macros::Macros;
use super::plan::{self, Job};
use super::rewrite::{Marker, Rejection, Rewrite};
use crate::cache::Digest;

pub(super) struct Unit {
    pub job: Job,
    /// Stands for the job and the contents of its source, but not for the headers.
    pub key: Digest,
    pub index: Index,
    /// The source, then the user's headers.
    pub files: Vec<Arc<Text>>,
    pub macros: OnceLock<Macros>,
    module: OnceLock<Result<Arc<Module>, String>>,
}

/// What is known of a unit without its module.
#[derive(Serialize, Deserialize)]
pub(super) struct Index {
    /// The source, then every header.
    pub inputs: Vec<Input>,
    pub search_path: SearchPath,
    /// See [`SearchPath::rivals`].
    pub rivals: Digest,
    pub definitions: Vec<Definition>,
    /// See [`Rewrite::digest`]. It guards against a seamline that reads annotations otherwise.
    pub rewriting: Digest,
    pub markers: Vec<Marker>,
    pub rejections: Vec<Rejection>,
    pub unused: Unused,
    pub refused_flags: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Definition {
    pub symbol: String,
    pub name: String,
    pub is_local: bool,
    pub is_weak: bool,
    /// For a function of the user's, the canonical path of its file.
    pub users_file: Option<PathBuf>,
    pub line: u32,
}

impl Unit {
    pub fn load(tools: &Tools, job: &Job) -> Result<Unit, Diagnostic> {
        let source = tools.files.read(&job.source).map_err(|error| plan::unreadable(&job.source, &error))?;
        let key = tools.clang.identity.and_path(&job.source).and_path(&job.directory).and_digest(source.digest);
        let key = job.flags.iter().fold(key, Digest::and);
        let cached = tools.cache.get(key).and_then(|bytes| serde_json::from_slice::<Index>(&bytes).ok());
        if let Some(index) = cached.filter(|index| index.is_current(tools)) {
            let unit = Unit::new(tools, job, key, index);
            if Rewrite::new(key, &unit.files, &unit.index.rejections, &[]).digest() == unit.index.rewriting {
                return Ok(unit);
            }
        }
        let Compiled { index, text, module, is_settled } = compile::compile(tools, job, key, source)?;
        let unit = Unit::new(tools, job, key, index);
        let stored = is_settled
            && tools.cache.put(unit.key_for("module"), &text)
            && serde_json::to_vec(&unit.index).is_ok_and(|bytes| tools.cache.put(key, &bytes));
        // Most modules of a large project are never needed, so one that can be read back is not held.
        if !stored {
            unit.module.get_or_init(|| Ok(Arc::new(module)));
        }
        Ok(unit)
    }

    fn new(tools: &Tools, job: &Job, key: Digest, index: Index) -> Unit {
        let files = super::headers::users_files(&index.inputs, &tools.files);
        Unit { job: job.clone(), key, index, files, macros: OnceLock::new(), module: OnceLock::new() }
    }

    pub fn module(&self, tools: &Tools) -> Result<Arc<Module>, String> {
        let read = || match tools.cache.get(self.key_for("module")) {
            Some(text) => Module::parse(text),
            None => self.compile_again(tools),
        };
        self.module.get_or_init(|| read().map(Arc::new)).clone()
    }

    fn compile_again(&self, tools: &Tools) -> Result<Module, String> {
        let compiled = compile::compile(tools, &self.job, self.key, self.files[0].clone());
        let Compiled { text, module, is_settled, .. } = compiled.map_err(|error| error.to_string())?;
        if is_settled {
            tools.cache.put(self.key_for("module"), &text);
        }
        Ok(module)
    }

    /// Whether clang failed at what was asked of it after loading.
    pub fn has_failed(&self) -> bool {
        self.module.get().is_some_and(Result::is_err) || self.macros.get().is_some_and(|macros| macros.0.is_none())
    }

    /// The key of something that is made from all of this unit's inputs.
    pub fn key_for(&self, purpose: &str) -> Digest {
        let key = self.key.and(purpose).and_digest(self.index.rivals).and_digest(self.index.rewriting);
        self.index.inputs.iter().fold(key, |key, input| key.and_path(&input.path).and_digest(input.digest))
    }

    /// The user's file with this canonical path, if the unit reads it.
    pub fn file(&self, path: &Path) -> Option<&Arc<Text>> {
        self.files.iter().find(|file| file.path.as_os_str() == path.as_os_str())
    }

    /// The functions that the unit defines in a file.
    pub fn functions_in<'a>(&'a self, file: &'a Text) -> impl Iterator<Item = &'a Definition> {
        let is_here = |path: &PathBuf| path.as_os_str() == file.path.as_os_str();
        self.index.definitions.iter().filter(move |defined| defined.users_file.as_ref().is_some_and(is_here))
    }
}

impl Index {
    fn is_current(&self, tools: &Tools) -> bool {
        self.inputs.iter().all(|input| tools.files.read(&input.path).is_ok_and(|text| text.digest == input.digest))
            && self.search_path.rivals(&self.inputs, tools) == self.rivals
    }
}
