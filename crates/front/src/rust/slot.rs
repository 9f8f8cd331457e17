//! The folders that cargo builds in: one for each workspace, kept in the cache.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use ir::Diagnostic;

use super::mirror;
use crate::cache::Digest;

const HOUR: Duration = Duration::from_secs(60 * 60);
const LONGEST_UNUSED: Duration = Duration::from_secs(14 * 24 * HOUR.as_secs());
const MOST_KEPT: usize = 12;
/// Cargo trusts what it finds. So a folder that is not as the last run left it, or whose run was killed, is emptied.
const SEAL: &str = "seal";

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
            if fs::read(folder.join(SEAL)).ok() != Some(seal(&folder)) {
                mirror::remove(&folder)?;
            }
            fs::create_dir_all(&folder)?;
            // This also shows that there is room, and the right to write.
            fs::write(folder.join(SEAL), "in use")?;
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
            let _ = fs::write(self.folder.join(SEAL), seal(&self.folder));
            let _ = lock.unlock();
        }
    }

    /// As the input of a process, this keeps other runs out until it ends, even if this run is killed.
    pub fn hold(&self) -> Stdio {
        self.lock.as_ref().and_then(|lock| lock.try_clone().ok()).map_or_else(Stdio::null, Stdio::from)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.release();
    }
}

/// Stands for the names, sizes and times of all files in a folder.
fn seal(folder: &Path) -> Vec<u8> {
    let (mut sum, mut pending) = (0u128, vec![folder.to_owned()]);
    while let Some(next) = pending.pop() {
        for entry in fs::read_dir(next).into_iter().flatten().flatten() {
            let (path, Ok(metadata)) = (entry.path(), entry.metadata()) else { continue };
            if metadata.is_dir() {
                pending.push(path);
            } else if path != folder.join(SEAL) {
                let stamp = format!("{:?}", (metadata.len(), metadata.modified().ok()));
                sum = sum.wrapping_add(Digest::of(stamp.as_bytes()).and_path(&path).0);
            }
        }
    }
    sum.to_le_bytes().into()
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
    fn a_slot_is_emptied_unless_it_is_as_it_was_left() {
        let cache = tempfile::tempdir().unwrap();
        let take = || Slot::take(Some(cache.path()), Digest(1)).unwrap();
        let built = || {
            let slot = take();
            fs::write(slot.folder.join("crate.ll"), "whole").unwrap();
            (slot.folder.join("crate.ll"), slot)
        };
        let file = built().0;
        assert!(take().folder.exists() && file.exists());
        fs::write(&file, "cut").unwrap();
        assert!(take().folder.exists() && !file.exists());
        let (file, mut killed) = built();
        killed.lock.take().unwrap().unlock().unwrap();
        assert!(take().folder.exists() && !file.exists());
    }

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
