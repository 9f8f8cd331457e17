//! The files that the user asks for.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use front::FunctionEntry;
use ir::Diagnostic;

pub fn write_atomically(path: &Path, text: &str) -> Result<(), Diagnostic> {
    let write = || -> std::io::Result<()> {
        let mut file = tempfile::Builder::new()
            .permissions(std::fs::Permissions::from_mode(0o666))
            .tempfile_in(folder_of(path))?;
        file.write_all(text.as_bytes())?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(|error| Diagnostic::new(format!("cannot write {}: {error}", path.display())))
}

/// Fails before any work is done if a file to write is one of the user's sources, or has no folder.
pub fn check_destination(path: &Path, functions: &[FunctionEntry]) -> Result<(), Diagnostic> {
    let refuse =
        |why: &str| Err(Diagnostic::new(format!("cannot write {}: {why}", path.display())).help("name another file"));
    if !folder_of(path).is_dir() || path.is_dir() {
        return refuse("it is not a file in a folder that exists");
    }
    if path.canonicalize().is_ok_and(|path| functions.iter().any(|function| function.file == path)) {
        return refuse("it holds functions that are being tested");
    }
    Ok(())
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
