//! `--html`: the page's file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use ir::Diagnostic;
use report::Report;

use crate::files::{self, folder_of, write_atomically};

/// Fails if the page could not be written, or would take the place of something else, as in `--html a.c b.c`.
pub fn check_destination(path: Option<&Path>) -> Result<(), Diagnostic> {
    let Some(path) = path else { return Ok(()) };
    files::check_destination(path, &[])?;
    let refuse = |why: String| {
        Diagnostic::new(format!("cannot write {}: {why}", path.display())).help("name a file such as report.html")
    };
    match path.metadata() {
        // A device or a pipe is written to, and not replaced.
        Ok(old) if !old.is_file() => Ok(()),
        Ok(old) if old.len() > 0 && !is_page(path) => Err(refuse("it exists, and is not a page".to_owned())),
        _ => tempfile::tempfile_in(folder_of(path)).map(drop).map_err(|error| refuse(error.kind().to_string())),
    }
}

pub fn write(path: &Path, report: &Report) -> Result<(), Diagnostic> {
    write_atomically(path, &html::render(report))
}

fn is_page(path: &Path) -> bool {
    const OPENING: &[u8] = b"<!doctype html";
    let mut start = [0; OPENING.len()];
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("html") || ending.eq_ignore_ascii_case("htm"))
        || File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == OPENING
}
