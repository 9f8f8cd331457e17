//! The files that a project was read from, and whether they have changed since.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::{Digest, Project};

impl Project {
    /// Every source and header, those of the system included.
    pub fn inputs(&self) -> BTreeSet<&Path> {
        self.c.iter().flat_map(crate::c::Sources::inputs).chain(self.rust.inputs()).collect()
    }

    /// Stands for all that any function is linked from: while it stays the same, so does each fingerprint.
    pub fn digest(&self) -> Digest {
        self.c.iter().map(crate::c::Sources::digest).fold(self.rust.digest(), Digest::and_digest)
    }

    /// Some files are read, and some compilers run, only when a function is linked. This says whether all of them did
    /// their work, and on the contents that [`Project::digest`] stands for.
    pub fn is_settled(&self) -> bool {
        let has_failed = self.rust.has_failed() || self.c.iter().any(crate::c::Sources::has_failed);
        !has_failed && !self.inputs().into_iter().any(|path| self.has_changed(path))
    }

    /// Since loading began.
    pub fn has_changed(&self, path: &Path) -> bool {
        changed_since(path, self.start)
    }
}

/// This goes by the time of the inode, which renaming and `cp -p` cannot set back.
pub fn changed_since(path: &Path, start: SystemTime) -> bool {
    std::fs::metadata(path).is_ok_and(|metadata| {
        let changed = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
        (start..=SystemTime::now()).contains(&(SystemTime::UNIX_EPOCH + changed))
    })
}
