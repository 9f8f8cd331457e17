//! A likeness of the file system in which some files are replaced, so that a compiler writes nothing in the user's.
//!
//! The folders on the way to a copy are real, and everything else in them is a link to the original. Relative paths
//! therefore lead where they did, also out of the crate.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use super::files::normalized;
use super::rewrite::Copies;
use crate::cache::Digest;

const NEVER_LINKED: [&str; 4] = ["/proc", "/sys", "/dev", "/run"];

pub(super) struct Mirror {
    root: PathBuf,
    /// Lists what was written. Cargo and build scripts may change those files or add others, which is no reason to
    /// write them again, and so to have everything rebuilt.
    ledger: PathBuf,
}

impl Mirror {
    /// `folder` is canonical.
    pub fn new(folder: &Path) -> Mirror {
        // Cargo's search for a workspace stops at a folder of this name, and so never finds one around the cache.
        Mirror { root: folder.join("target/package/mirror"), ledger: folder.join("ledger.json") }
    }

    pub fn image(&self, original: &Path) -> PathBuf {
        self.root.join(original.components().filter(|part| matches!(part, Component::Normal(_))).collect::<PathBuf>())
    }

    /// A path outside the mirror stays as it is.
    pub fn original(&self, path: &Path) -> PathBuf {
        let path = normalized(path);
        path.strip_prefix(&self.root).map_or_else(|_| path.clone(), |rest| Path::new("/").join(rest))
    }

    /// With the originals' paths in place of the mirror's.
    pub fn translated(&self, message: &str) -> String {
        message.replace(&*self.root.to_string_lossy(), "")
    }

    /// Makes rustc name the originals in the debug information.
    pub fn remap_flag(&self) -> String {
        format!("--remap-path-prefix={}=/", self.root.display())
    }

    /// A copy that is as it was keeps its time of modification.
    pub fn update(&self, copies: &Copies) -> io::Result<()> {
        let read = fs::read(&self.ledger).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let written: BTreeMap<PathBuf, Digest> = read.unwrap_or_default();
        // An update that is cut short leaves no ledger, and the next starts afresh.
        remove(if written.is_empty() { &self.root } else { &self.ledger })?;
        fs::create_dir_all(&self.root)?;
        for path in written.keys().filter(|path| !copies.contains_key(*path)) {
            if self.image(path).parent().is_some_and(|folder| fs::canonicalize(folder).is_ok_and(|real| real == folder))
            {
                remove(&self.image(path))?;
            }
        }
        // Parents come before their children, so nothing is ever written through a link.
        let folders: BTreeSet<&Path> = copies.keys().flat_map(|path| path.ancestors().skip(1)).collect();
        for folder in &folders {
            self.update_folder(folder, &|path| folders.contains(path) || copies.contains_key(path))?;
        }
        let mut ledger = BTreeMap::new();
        for (path, bytes) in copies {
            let (image, digest) = (self.image(path), Digest::of(bytes));
            if written.get(path) != Some(&digest) || !fs::symlink_metadata(&image).is_ok_and(|found| found.is_file()) {
                remove(&image)?;
                fs::write(&image, bytes)?;
            }
            ledger.insert(path, digest);
        }
        fs::write(&self.ledger, serde_json::to_vec(&ledger).unwrap_or_default())
    }

    fn update_folder(&self, folder: &Path, is_own: &dyn Fn(&Path) -> bool) -> io::Result<()> {
        let image = self.image(folder);
        if !fs::symlink_metadata(&image).is_ok_and(|found| found.is_dir()) {
            remove(&image)?;
            fs::create_dir(&image)?;
        }
        let mut wanted = names(folder);
        if wanted.contains(&OsString::from("Cargo.toml")) {
            wanted.remove(&OsString::from("target"));
        }
        wanted.retain(|name| name != ".git" && !NEVER_LINKED.iter().any(|never| folder.join(name) == Path::new(never)));
        for entry in fs::read_dir(&image)? {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            let is_wanted = wanted.contains(&name);
            // A folder that no longer leads to a copy would go stale.
            let is_stale = if kind.is_symlink() { !is_wanted } else { kind.is_dir() && is_wanted };
            if is_stale && !is_own(&folder.join(&name)) {
                remove(&entry.path())?;
            } else {
                wanted.remove(&name);
            }
        }
        let mut missing = wanted.iter().filter(|name| !is_own(&folder.join(name)));
        missing.try_for_each(|name| link(&folder.join(name), &image.join(name)))
    }
}

fn names(folder: &Path) -> BTreeSet<OsString> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name()).collect()
}

/// Follows no link.
pub(super) fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

#[cfg(unix)]
fn link(original: &Path, image: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, image)
}

#[cfg(not(unix))]
fn link(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::Error::other("Rust is read on Unix only"))
}
