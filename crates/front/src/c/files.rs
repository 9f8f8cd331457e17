//! Source files, each read, hashed and scanned at most once in a run.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;
use std::{fs, io};

use ir::Position;

use super::outline::Outline;
use crate::cache::Digest;
use crate::memo::Memo;

#[derive(Default)]
pub(super) struct Files {
    canonical: Memo<PathBuf, PathBuf>,
    texts: Memo<PathBuf, Result<Arc<Text>, (io::ErrorKind, String)>>,
}

pub(super) struct Text {
    /// Canonical.
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    pub digest: Digest,
    modified: Option<SystemTime>,
    may_be_annotated: OnceLock<bool>,
    outline: OnceLock<Outline>,
}

impl Files {
    /// A path that leads nowhere stays as it is.
    pub fn canonical(&self, path: &Path) -> PathBuf {
        self.canonical.get(path, || fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()))
    }

    pub fn read(&self, path: &Path) -> io::Result<Arc<Text>> {
        let path = self.canonical(path);
        let read = || Text::read(&path).map(Arc::new).map_err(|error| (error.kind(), error.to_string()));
        self.texts.get(&path, read).map_err(|(kind, message)| io::Error::new(kind, message))
    }
}

impl Text {
    fn read(path: &Path) -> io::Result<Text> {
        let modified = fs::metadata(path)?.modified().ok();
        let bytes = crate::text::read_source(path)?;
        let (path, digest) = (path.to_owned(), Digest::of(&bytes));
        Ok(Text { path, bytes, digest, modified, may_be_annotated: OnceLock::new(), outline: OnceLock::new() })
    }

    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::scan(&self.bytes))
    }

    /// Cheap for the many files that have none.
    pub fn has_annotations(&self) -> bool {
        *self.may_be_annotated.get_or_init(|| self.contains("/*@") || self.contains("//@"))
            && !self.outline().annotations.is_empty()
    }

    /// The predicates, logic functions and ghost variables that its annotations declare.
    pub fn acsl_names(&self) -> Vec<String> {
        let annotations = if self.has_annotations() { &self.outline().annotations[..] } else { &[] };
        annotations.iter().flat_map(|annotation| contract::declared_names(&annotation.source(self))).collect()
    }

    pub fn contains(&self, text: &str) -> bool {
        memchr::memmem::find(&self.bytes, text.as_bytes()).is_some()
    }

    /// Whether a compiler that ran from `start` until now can only have seen these bytes.
    pub fn unchanged_since(&self, start: SystemTime) -> bool {
        self.is_unchanged() && self.modified.is_some_and(|time| !(start..=SystemTime::now()).contains(&time))
    }

    /// Whether the file still has the time that it was read with.
    pub fn is_unchanged(&self) -> bool {
        fs::metadata(&self.path).and_then(|metadata| metadata.modified()).ok() == self.modified
    }

    pub fn position(&self, line: u32, column: u32) -> Position {
        Position { path: self.path.clone(), line, column, text: None }
    }
}
