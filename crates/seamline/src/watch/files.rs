//! Which files are watched, and how they stand.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use front::Project;
use ir::Diagnostic;

use crate::arguments::Subjects;
use crate::files::{folder_of, was_written};
use crate::settings::Settings;

/// What says how to build, in any folder in or above a PATH.
const SETTINGS: [&str; 8] = [
    crate::config::FILE_NAME,
    "compile_commands.json",
    "build/compile_commands.json",
    "Cargo.toml",
    "Cargo.lock",
    ".cargo/config.toml",
    "rust-toolchain.toml",
    "rust-toolchain",
];
const SOURCE_EXTENSIONS: [&str; 4] = ["c", "h", "inc", "rs"];
/// A folder may be as large as a home. Its nearest entries come first, and what a run has read is watched anyway.
const MOST_ENTRIES: usize = 50_000;

#[derive(Clone, Default)]
pub struct Watched {
    /// The PATHs. In a folder, new sources count too.
    roots: Vec<PathBuf>,
    /// The files that the command line names, in whichever option.
    named: Vec<PathBuf>,
    /// Those that `seamline.toml` names.
    configured: Vec<PathBuf>,
    include_folders: Vec<PathBuf>,
    /// What the last project that loaded was read from.
    inputs: Vec<PathBuf>,
    /// After an error: the files and folders in which it may get mended.
    suspects: Vec<PathBuf>,
}

/// The inode, size and times of each file that exists.
pub struct Snapshot(BTreeMap<PathBuf, [i64; 6]>);

impl Watched {
    pub fn new(subjects: &Subjects) -> Watched {
        let words = std::env::args_os().skip(1).map(|word| match word.to_str().and_then(|it| it.split_once('=')) {
            Some((option, value)) if option.starts_with("--") => PathBuf::from(value),
            _ => PathBuf::from(word),
        });
        let named = words.filter(|path| path.is_file()).chain(subjects.config.clone());
        let named = named.chain(crate::config::find(&subjects.paths)).collect();
        Watched {
            roots: subjects.paths.iter().map(|path| resolved_folder(path)).collect(),
            named,
            ..Watched::default()
        }
    }

    pub fn follow(&mut self, settings: &Settings) {
        let request = settings.request();
        self.roots = request.paths.iter().map(|path| resolved_folder(path)).collect();
        self.configured = settings.files();
        let mut flags = request.compiler_flags.iter();
        self.include_folders.clear();
        while let Some(flag) = flags.next() {
            match ["-I", "-iquote", "-isystem"].into_iter().find_map(|name| flag.strip_prefix(name)) {
                Some("") => self.include_folders.extend(flags.next().map(PathBuf::from)),
                folder => self.include_folders.extend(folder.map(PathBuf::from)),
            }
        }
    }

    pub fn set_inputs(&mut self, project: &Project) {
        self.inputs = project.inputs().into_iter().map(Path::to_owned).collect();
        self.suspects.clear();
    }

    /// The compiler has not said what it read, and what it missed may be a file that is yet to be written.
    pub fn add_suspects(&mut self, error: &Diagnostic) {
        let blamed = error.position.iter().filter(|position| position.text.is_none()).map(|position| &position.path);
        let files = self.roots.iter().filter(|root| !root.is_dir()).chain(blamed);
        let places = files.flat_map(|file| [file.clone(), folder_of(file).to_owned()]);
        self.suspects = places.chain(self.include_folders.iter().cloned()).collect();
    }

    pub fn snapshot(&self) -> Snapshot {
        let mut files: BTreeSet<PathBuf> = BTreeSet::new();
        let above: BTreeSet<&Path> = self.roots.iter().flat_map(|root| root.ancestors()).collect();
        files.extend(above.into_iter().filter(|it| it.is_dir()).flat_map(|it| SETTINGS.map(|name| it.join(name))));
        let places: BTreeSet<&PathBuf> = self.roots.iter().chain(&self.suspects).collect();
        for place in places {
            if place.is_dir() { files.extend(sources_under(place)) } else { _ = files.insert(place.clone()) }
        }
        files.extend([&self.named, &self.configured, &self.inputs].into_iter().flatten().cloned());
        let stamped = |path: PathBuf| {
            let it = fs::metadata(&path).ok()?;
            Some((path, [it.ino() as i64, it.len() as i64, it.mtime(), it.mtime_nsec(), it.ctime(), it.ctime_nsec()]))
        };
        Snapshot(files.into_iter().filter_map(stamped).collect())
    }
}

impl Snapshot {
    pub fn differs_from(&self, other: &Snapshot) -> bool {
        let mut changed = self.0.keys().chain(other.0.keys()).filter(|path| self.0.get(*path) != other.0.get(*path));
        self.0 != other.0 && changed.any(|path| !was_written(path))
    }

    /// Whether a file that the other did not know of was saved after `start`.
    pub fn has_newer_than(&self, other: &Snapshot, start: SystemTime) -> bool {
        self.0.keys().any(|path| !other.0.contains_key(path) && front::changed_since(path, start) && !was_written(path))
    }
}

fn sources_under(root: &Path) -> Vec<PathBuf> {
    let cache = front::cache_folder().and_then(|folder| folder.canonicalize().ok());
    let (mut found, mut folders, mut count) = (Vec::new(), VecDeque::from([root.to_owned()]), 0);
    while let Some(folder) = folders.pop_front().filter(|_| count < MOST_ENTRIES) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            count += 1;
            let (name, path) = (entry.file_name(), entry.path());
            if name.as_encoded_bytes().starts_with(b".") {
                continue;
            } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                let is_generated = Some(&path) == cache.as_ref() || path.join("CACHEDIR.TAG").exists();
                folders.extend((!is_generated).then_some(path));
            } else if SETTINGS.iter().any(|known| name == *known)
                || path.extension().is_some_and(|extension| SOURCE_EXTENSIONS.iter().any(|known| extension == *known))
            {
                found.push(path);
            }
        }
    }
    found
}

/// A link stays one, since it may come to lead elsewhere.
fn resolved_folder(path: &Path) -> PathBuf {
    let in_folder = || Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
    in_folder().or_else(|| path.canonicalize().ok()).unwrap_or_else(|| path.to_owned())
}
