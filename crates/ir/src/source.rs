//! Places in the user's source, and errors that point at them.

use std::fmt;
use std::path::PathBuf;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use crate::{File, Loc};

#[derive(Clone, Debug)]
pub struct SourceMap {
    pub files: PrimaryMap<File, SourceFile>,
    locations: PrimaryMap<Loc, Option<Location>>,
    interned: FxHashMap<Location, Loc>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFile {
    /// Absolute, or a label such as `--spec` for text that is in no file.
    pub path: PathBuf,
    /// False for system headers, standard libraries and dependencies.
    pub is_users: bool,
    /// The contents, for text that is in no file.
    pub text: Option<String>,
}

/// Lines and columns count from 1, columns in bytes. 0 is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: File,
    pub line: u32,
    pub column: u32,
    /// The call that this code was inlined at, or `Loc::UNKNOWN`.
    pub inlined_at: Loc,
}

impl Default for SourceMap {
    fn default() -> Self {
        SourceMap { files: PrimaryMap::new(), locations: [None].into_iter().collect(), interned: FxHashMap::default() }
    }
}

impl SourceMap {
    /// The id of this file, which is added if it is new.
    pub fn add_file(&mut self, file: SourceFile) -> File {
        let known = self.files.iter().find(|(_, other)| other.path == file.path && other.text == file.text);
        known.map(|(id, _)| id).unwrap_or_else(|| self.files.push(file))
    }

    pub fn intern(&mut self, location: Location) -> Loc {
        *self.interned.entry(location).or_insert_with(|| self.locations.push(Some(location)))
    }

    pub fn contains(&self, at: Loc) -> bool {
        self.locations.is_valid(at)
    }

    pub fn location(&self, at: Loc) -> Option<Location> {
        self.locations[at]
    }

    /// `at`, then the calls that it was inlined through, innermost first.
    pub fn inlining_chain(&self, at: Loc) -> impl Iterator<Item = Loc> {
        std::iter::successors(Some(at), |&at| Some(self.location(at)?.inlined_at)).filter(|&at| at != Loc::UNKNOWN)
    }

    pub fn position(&self, at: Loc) -> Option<Position> {
        let Location { file, line, column, .. } = self.location(at)?;
        let SourceFile { path, text, .. } = &self.files[file];
        Some(Position { path: path.clone(), line, column, text: text.clone() })
    }
}

/// A place that stands on its own, outside any program.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Position {
    pub path: PathBuf,
    pub line: u32,
    pub column: u32,
    /// The contents, where `path` is only a label.
    pub text: Option<String>,
}

/// A problem with what the user gave, or a remark on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub message: String,
    pub position: Option<Box<Position>>,
    /// What to do about it.
    pub help: Option<String>,
    /// It tells of something passed over that takes nothing from a proof.
    pub is_harmless: bool,
}

impl Diagnostic {
    pub fn new(message: impl Into<String>) -> Diagnostic {
        Diagnostic { message: message.into(), position: None, help: None, is_harmless: false }
    }

    pub fn at(self, position: Position) -> Diagnostic {
        Diagnostic { position: Some(Box::new(position)), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Diagnostic {
        Diagnostic { help: Some(help.into()), ..self }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(position) = &self.position {
            write!(f, "{}:{}:{}: ", position.path.display(), position.line, position.column)?;
        }
        f.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(f, " ({help})"))
    }
}

impl std::error::Error for Diagnostic {}
