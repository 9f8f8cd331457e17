//! Tells one build of seamline, the solver or the maths library from another.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use front::{Cache, Digest};

/// By their contents, since CI installs the same programs anew for each run.
pub fn tools(cache: &Cache) -> Option<Digest> {
    static LOADED: OnceLock<Option<Digest>> = OnceLock::new();
    let loaded = LOADED.get_or_init(|| {
        // The link leads to the running program even once another has taken its name.
        let own = contents(Path::new("/proc/self/exe"), cache);
        let own = own.or_else(|| contents(&std::env::current_exe().ok()?, cache))?;
        Some(own.and(format!("{:?}", maths_library().map(|path| contents(&path, cache)))))
    });
    let solver = solve::smt::Smt::find().map(|smt| (smt.name(), contents(smt.program(), cache)));
    Some((*loaded)?.and(format!("{solver:?}")))
}

/// The user's code calls the one that this process has loaded.
fn maths_library() -> Option<PathBuf> {
    let maps = fs::read_to_string("/proc/self/maps").ok()?;
    let line = maps.lines().find(|line| line.contains("/libm.so") || line.contains("/libm-"))?;
    Some(line[line.find('/')?..].into())
}

/// A program is large, so its digest is kept for as long as its inode is untouched.
fn contents(path: &Path, cache: &Cache) -> Option<Digest> {
    let mut file = File::open(path).ok()?;
    let it = file.metadata().ok()?;
    let stamp = (it.dev(), it.ino(), it.len(), it.mtime(), it.mtime_nsec(), it.ctime(), it.ctime_nsec());
    let key = Digest::of(format!("contents {stamp:?}").as_bytes());
    super::read(cache, key).or_else(|| {
        let (mut digest, mut part) = (Digest::default(), Vec::new());
        while file.by_ref().take(1 << 20).read_to_end(&mut part).ok()? > 0 {
            digest = digest.and_digest(Digest::of(&part));
            part.clear();
        }
        super::write(cache, key, &digest);
        Some(digest)
    })
}
