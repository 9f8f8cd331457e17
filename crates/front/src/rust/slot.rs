//! The folders that cargo builds in: one for each workspace, kept in the cache.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use ir::Diagnostic;

use super::mirror;
use crate::cache::Digest;

const HOUR: Duration = Duration::from_secs(60 * 60);
const LONGEST_UNUSED: Duration = Duration::from_secs(14 * 24 * HOUR.as_secs());
const MOST_KEPT: usize = 12;

pub(super) struct Slot {
    /// Canonical.
    pub folder: PathBuf,
    /// Keeps other runs out. It was last modified when the slot was last taken.
    lock: Option<File>,
    _temporary: Option<tempfile::TempDir>,
}

impl Slot {
    /// Waits for any other run that has it. Without a usable cache, it is temporary.
    pub fn take(cache: Option<&Path>, key: Digest) -> Result<Slot, Diagnostic> {
        let take = |cache: &Path| -> io::Result<Slot> {
            fs::create_dir_all(cache.join("cargo"))?;
            let folder = fs::canonicalize(cache.join("cargo"))?.join(format!("{:032x}", key.0));
            let lock = File::create(folder.with_extension("lock"))?;
            lock.lock()?;
            lock.set_modified(SystemTime::now())?;
            fs::create_dir_all(&folder)?;
            prune(&cache.join("cargo"));
            Ok(Slot { folder, lock: Some(lock), _temporary: None })
        };
        cache.and_then(|cache| take(cache).ok()).map_or_else(Slot::temporary, Ok)
    }

    pub fn temporary() -> Result<Slot, Diagnostic> {
        let temporary = tempfile::Builder::new().prefix("seamline").tempdir().map_err(write_error)?;
        let folder = fs::canonicalize(temporary.path()).map_err(write_error)?;
        Ok(Slot { folder, lock: None, _temporary: Some(temporary) })
    }

    /// Lets other runs in. What was built from a registry never changes, and can still be read.
    pub fn release(&mut self) {
        if let Some(lock) = self.lock.take() {
            let _ = lock.unlock();
        }
    }
}

/// Removes the slots that have long been unused, and the oldest of too many. A recent one may still be read from.
fn prune(folder: &Path) {
    let age = |path: &Path| fs::metadata(path).ok()?.modified().ok()?.elapsed().ok();
    let mut locks: Vec<_> = (fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()))
        .filter(|path| path.extension().is_some_and(|extension| extension == "lock"))
        .map(|path| (age(&path).unwrap_or_default(), path))
        .collect();
    locks.sort();
    for (rank, (age, path)) in locks.into_iter().enumerate() {
        if (age > LONGEST_UNUSED || rank >= MOST_KEPT && age > HOUR)
            && let Ok(lock) = File::open(&path)
            && lock.try_lock().is_ok()
        {
            let _ = mirror::remove(&path.with_extension("")).and_then(|()| fs::remove_file(&path));
        }
    }
}

pub(super) fn write_error(error: io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot write the copies that rustc reads: {error}"))
        .help("set SEAMLINE_CACHE and TMPDIR to folders with room")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_slots_go_unless_they_are_taken() {
        let cache = tempfile::tempdir().unwrap();
        let mut slots = [1, 2, 3].map(|key| Slot::take(Some(cache.path()), Digest(key)).unwrap());
        for slot in &slots[..2] {
            slot.lock.as_ref().unwrap().set_modified(SystemTime::now() - 2 * LONGEST_UNUSED).unwrap();
        }
        slots[1..].iter_mut().for_each(Slot::release);
        Slot::take(Some(cache.path()), Digest(4)).unwrap();
        assert_eq!(slots.map(|slot| slot.folder.exists()), [true, false, true]);
    }
}
