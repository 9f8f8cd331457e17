//! The files that the user asks for.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

pub use emit::relative_path;
use front::FunctionEntry;
use ir::Diagnostic;

/// What this process has written, with links resolved.
static WRITTEN: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Whether the file is an output of this process, whose change is no reason to run again.
pub fn was_written(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|path| WRITTEN.lock().unwrap_or_else(PoisonError::into_inner).contains(&path))
}

/// The file has its old text or all of the new, whatever happens. It keeps its permissions, and a link stays a link.
pub fn write_atomically(path: &Path, text: &str) -> Result<(), Diagnostic> {
    replace(path, text).map_err(|error| {
        // The error of a temporary file names that file, which means nothing to the user.
        let reason = error.to_string();
        let reason = reason.split(" at path ").next().unwrap_or_default();
        Diagnostic::new(format!("cannot write {}: {reason}", path.display()))
    })
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let old = match fs::metadata(path) {
        // A device or a pipe, such as /dev/stdout, must not be replaced.
        Ok(old) if !old.is_file() => return File::options().write(true).open(path)?.write_all(text.as_bytes()),
        Ok(old) => Some(old.permissions()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    // The links have no cycle, or there would have been an error. The last may lead to a file that is yet to be made.
    let mut path = path.to_owned();
    while let Ok(target) = fs::read_link(&path) {
        path = folder_of(&path).join(target);
    }
    let permissions = old.clone().unwrap_or(Permissions::from_mode(0o666));
    let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(folder_of(&path))?;
    file.write_all(text.as_bytes())?;
    // The umask has taken some away. Not every file system has permissions.
    let _ = old.map(|old| file.as_file().set_permissions(old));
    file.as_file().sync_all()?;
    let resolved = folder_of(&path).canonicalize()?.join(path.file_name().unwrap_or_default());
    WRITTEN.lock().unwrap_or_else(PoisonError::into_inner).insert(resolved);
    file.persist(&path)?;
    let _ = File::open(folder_of(&path)).and_then(|folder| folder.sync_all());
    Ok(())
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

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_and_permissions_outlast_a_write() {
        let folder = tempfile::tempdir().unwrap();
        let [link, file, cycle] = ["link", "file", "cycle"].map(|name| folder.path().join(name));
        symlink("file", &link).unwrap();
        write_atomically(&link, "first").unwrap();
        fs::set_permissions(&file, Permissions::from_mode(0o762)).unwrap();
        write_atomically(&link, "second").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&file).unwrap(), "second");
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o762);
        symlink("cycle", &cycle).unwrap();
        assert!(write_atomically(&cycle, "").unwrap_err().message.contains("symbolic links"));
        assert_eq!(folder.path().read_dir().unwrap().count(), 3);
    }
}
