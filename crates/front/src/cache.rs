//! Results kept between runs. Whatever goes wrong here costs only time.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const LONGEST_UNUSED: Duration = Duration::from_secs(30 * DAY.as_secs());
const MOST_BYTES: u64 = 1 << 30;
const ENTRY_SUFFIX: &str = ".entry";

/// Entries are files that end in a checksum of their contents and appear by renaming, so runs can share them.
pub struct Cache {
    entries: Option<PathBuf>,
    pruning: Once,
}

/// Where results are kept: `$SEAMLINE_CACHE`, or else `seamline` in the user's cache folder.
pub fn cache_folder() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    variable("SEAMLINE_CACHE").or_else(|| {
        let xdg = variable("XDG_CACHE_HOME").filter(|path| path.is_absolute());
        Some(xdg.or_else(|| Some(variable("HOME")?.join(".cache")))?.join("seamline"))
    })
}

impl Cache {
    pub fn new(folder: Option<&Path>) -> Cache {
        Cache { entries: folder.map(|folder| folder.join("entries")), pruning: Once::new() }
    }

    pub fn get(&self, key: Digest) -> Option<Vec<u8>> {
        let mut file = File::open(self.entries.as_ref()?.join(key.file_name())).ok()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let checksum = bytes.split_off(bytes.len().checked_sub(size_of::<Digest>())?);
        if checksum != Digest::of(&bytes).0.to_le_bytes() {
            return None;
        }
        // Pruning goes by the time of last use.
        if file.metadata().is_ok_and(|metadata| age(&metadata) > DAY) {
            let _ = file.set_modified(SystemTime::now());
        }
        Some(bytes)
    }

    /// Says whether the entry was stored.
    pub fn put(&self, key: Digest, bytes: &[u8]) -> bool {
        let Some(folder) = &self.entries else { return false };
        self.pruning.call_once(|| prune_daily(folder));
        let write = || -> std::io::Result<()> {
            fs::create_dir_all(folder)?;
            let mut file = tempfile::Builder::new().suffix(ENTRY_SUFFIX).tempfile_in(folder)?;
            file.write_all(bytes)?;
            file.write_all(&Digest::of(bytes).0.to_le_bytes())?;
            file.persist(folder.join(key.file_name()))?;
            Ok(())
        };
        write().is_ok()
    }
}

fn prune_daily(folder: &Path) {
    let stamp = folder.join("pruned");
    if !fs::metadata(&stamp).is_ok_and(|metadata| age(&metadata) < DAY) {
        prune(folder, MOST_BYTES);
        let _ = fs::create_dir_all(folder).and_then(|()| fs::write(stamp, "seamline prunes this folder daily\n"));
    }
}

/// Removes what has long been unused, and the least recently used of what exceeds `most_bytes`.
fn prune(folder: &Path, most_bytes: u64) {
    let mut entries: Vec<_> = (fs::read_dir(folder).into_iter().flatten().flatten())
        .filter(|entry| entry.file_name().to_string_lossy().ends_with(ENTRY_SUFFIX))
        .filter_map(|entry| entry.metadata().ok().map(|metadata| (age(&metadata), metadata.len(), entry.path())))
        .collect();
    entries.sort();
    let mut total = 0;
    for (age, size, path) in entries {
        total += size;
        if age > LONGEST_UNUSED || total > most_bytes {
            let _ = fs::remove_file(path);
        }
    }
}

fn age(metadata: &fs::Metadata) -> Duration {
    metadata.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default()
}

/// A hash that stands for contents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Digest(pub u128);

impl Digest {
    pub fn of(bytes: &[u8]) -> Digest {
        let mut first = [0; size_of::<Digest>()];
        first.copy_from_slice(&blake3::hash(bytes).as_bytes()[..size_of::<Digest>()]);
        Digest(u128::from_le_bytes(first))
    }

    /// The digest of what this one stands for, followed by `more`.
    pub fn and(self, more: impl AsRef<[u8]>) -> Digest {
        Digest::of(&[&self.0.to_le_bytes(), more.as_ref()].concat())
    }

    pub fn and_digest(self, other: Digest) -> Digest {
        self.and(other.0.to_le_bytes())
    }

    pub fn and_path(self, path: &Path) -> Digest {
        self.and(path.as_os_str().as_encoded_bytes())
    }

    fn file_name(self) -> String {
        format!("{:032x}{ENTRY_SUFFIX}", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pruning_removes_the_stale_and_the_excess_and_nothing_foreign() {
        let folder = tempfile::tempdir().unwrap();
        let entries = folder.path().join("entries");
        let cache = Cache::new(Some(folder.path()));
        let keys = [0u32, 2, 3, 40].map(|days| {
            let key = Digest(days.into());
            assert!(cache.put(key, &[7; 84]));
            File::open(entries.join(key.file_name())).unwrap().set_modified(SystemTime::now() - DAY * days).unwrap();
            key
        });
        File::create(entries.join("notes.txt")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        let present = || keys.map(|key| entries.join(key.file_name()).exists());

        prune(&entries, 1000);
        assert_eq!(present(), [true, true, true, false]);
        assert_eq!(cache.get(keys[2]), Some(vec![7; 84]));
        prune(&entries, 200);
        assert_eq!(present(), [true, false, true, false], "use makes an entry young again");
        assert!(entries.join("notes.txt").exists());
    }
}
