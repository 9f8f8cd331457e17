//! Reads clang's errors.

use std::path::{Path, PathBuf};

use ir::{Diagnostic, Position};

use super::files::Files;
use super::plan::Job;

const FURTHER_ERRORS_SHOWN: usize = 4;

pub(super) struct CompileError {
    /// None for an error about the command line.
    pub position: Option<Position>,
    pub message: String,
}

impl CompileError {
    /// The first thing in quotes.
    pub fn quoted(&self) -> Option<&str> {
        self.message.split('\'').nth(1)
    }

    pub fn undeclared_name(&self) -> Option<&str> {
        self.quoted().filter(|_| self.message.starts_with("use of undeclared identifier"))
    }
}

pub(super) fn parse(stderr: &str, directory: &Path, files: &Files) -> Vec<CompileError> {
    let position = |place: &str| {
        let mut parts = place.rsplitn(3, ':');
        let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        let path = PathBuf::from(parts.next().filter(|path| !path.starts_with('<'))?);
        Some(Position { path: files.canonical(&directory.join(path)), line, column, text: None })
    };
    let error = |line: &str| {
        let line = format!(": {line}");
        let (place, message) = line.split_once(": fatal error: ").or_else(|| line.split_once(": error: "))?;
        Some(CompileError { position: place.get(2..).and_then(position), message: message.to_owned() })
    };
    // The echo of the command line starts with a space.
    stderr.lines().filter(|line| !line.starts_with(' ')).filter_map(error).collect()
}

/// The first error, with the next few as its help.
pub(super) fn diagnostic(errors: &[CompileError], stderr: &str, job: &Job) -> Diagnostic {
    let source = job.source.display();
    let Some((first, others)) = errors.split_first() else {
        let last_words = stderr.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("it printed nothing");
        return Diagnostic::new(format!("clang failed on {source}: {last_words}"));
    };
    let located = |error: &CompileError| Diagnostic {
        position: error.position.clone().map(Box::new),
        ..Diagnostic::new(&error.message)
    };
    let mut diagnostic = located(first);
    let mut help = Vec::new();
    match &first.position {
        None => diagnostic.message = format!("clang cannot compile {source}: {}", first.message),
        Some(position) if position.path != job.source => help.push(format!("while compiling {source}")),
        Some(_) => {}
    }
    if first.message.contains("file not found") {
        if job.cross.is_some() {
            help.push("seamline has the standard headers for this target, but not those of a chip or a vendor".into());
        }
        if first.quoted().is_some_and(|header| header.starts_with("avr/") || header.starts_with("util/")) {
            help.push("this one is part of avr-libc, which is used if avr-gcc is on PATH".into());
        }
        help.push("give the header's folder after `--`, as in `-- -Iinclude`, or use a compile_commands.json".into());
    }
    help.extend(others.iter().take(FURTHER_ERRORS_SHOWN).map(|error| format!("also {}", located(error))));
    if others.len() > FURTHER_ERRORS_SHOWN {
        help.push(format!("and {} more", others.len() - FURTHER_ERRORS_SHOWN));
    }
    Diagnostic { help: (!help.is_empty()).then(|| help.join("\n")), ..diagnostic }
}
