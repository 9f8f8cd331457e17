//! `--html`: the page's file.

use std::path::Path;

use ir::Diagnostic;
use report::Report;

use crate::files::{self, folder_of, write_atomically};

/// The endings of files that seamline reads.
const INPUTS: [&str; 5] = ["c", "h", "rs", "toml", "json"];

/// Fails if the page could not be written, or would take the place of an input.
pub fn check_destination(path: &Path) -> Result<(), Diagnostic> {
    files::check_destination(path, &[])?;
    let refuse = |why: String| {
        Diagnostic::new(format!("cannot write {}: {why}", path.display())).help("name a file such as report.html")
    };
    if path.exists() && !path.is_file() {
        return Err(refuse("it is not a plain file".to_owned()));
    }
    if path.exists() && path.extension().is_some_and(|ending| INPUTS.iter().any(|input| ending == *input)) {
        return Err(refuse("it exists, and is not a page".to_owned()));
    }
    tempfile::tempfile_in(folder_of(path)).map(drop).map_err(|error| refuse(error.to_string()))
}

pub fn write(path: &Path, report: &Report) -> Result<(), Diagnostic> {
    write_atomically(path, &html::render(report))
}
