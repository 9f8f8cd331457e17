//! Compiles a file that is in no cargo package, with its modules.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ir::Diagnostic;
use serde::{Deserialize, Serialize};

use super::build::{Build, Compiled};
use super::files::{self, Files};
use super::messages::{CompileError, Dependencies, Failure, json_lines};
use super::mirror::Mirror;
use super::points::Marks;
use super::rewrite::{self, Copies};
use super::slot::{Slot, write_error};
use super::toolchain::{Toolchain, limited_output, with_own_flags};
use super::unit::{Role, Unit};
use super::{Settings, flags};
use crate::cache::Digest;

const EDITIONS: [u16; 4] = [2024, 2021, 2018, 2015];

/// What a compilation read. Its entry in the cache is this on one line, and then the LLVM text.
#[derive(Serialize, Deserialize)]
struct Record {
    dependencies: Vec<PathBuf>,
    variables: Vec<String>,
    digest: Digest,
    /// Absent if the flags choose it.
    #[serde(deserialize_with = "Option::deserialize")]
    edition: Option<u16>,
}

/// What rustc read, and its LLVM text.
type Made = (Dependencies, Vec<u8>);

struct Job<'a> {
    root: &'a Path,
    name: String,
    toolchain: Toolchain,
    settings: &'a Settings,
    /// The one that an earlier build found.
    edition: Option<u16>,
}

pub(super) fn build(
    root: &Path,
    settings: &Settings,
    marks: &Marks,
    edition: Option<u16>,
) -> Result<Build, Diagnostic> {
    let mut files = Files::new();
    files::add_crate(&mut files, root);
    if files.is_empty() {
        let reason = files::read_utf8(root).err().map_or("it is no file".into(), |error| error.to_string());
        return Err(Diagnostic::new(format!("cannot read {}: {reason}", root.display())));
    }
    let toolchain = Toolchain::find(settings.environment.rustc.as_deref(), root.parent().unwrap_or(root))?;
    let key = toolchain.identity.and(format!("{:?}", settings.flags.rustc)).and_path(root);
    let job = Job { root, name: crate_name(root), toolchain, settings, edition };
    let (compiled, edited) =
        rewrite::compile(&files, &settings.instances, marks, (&settings.cache, key), |copies| job.cached(key, copies))?;
    Build::new(compiled, files, edited, &settings.instances)
}

impl Job<'_> {
    fn cached(&self, key: Digest, copies: &Copies) -> Result<Compiled, Failure> {
        let key = copies.iter().fold(key, |key, (path, bytes)| key.and_path(path).and(bytes));
        let known = self.settings.cache.get(key).and_then(|mut entry| {
            let text = entry.split_off(memchr::memchr(b'\n', &entry)? + 1);
            let record: Record = serde_json::from_slice(&entry).ok()?;
            (record.digest == self.digest(&record.dependencies, &record.variables)).then_some((record, text))
        });
        let (record, text) = match known {
            Some(known) => known,
            None => {
                let start = SystemTime::now();
                let (edition, (Dependencies { files, variables }, text)) = self.compile(copies)?;
                let record =
                    Record { digest: self.digest(&files, &variables), dependencies: files, variables, edition };
                let changed_meanwhile = |path: &PathBuf| {
                    let modified = fs::metadata(path).and_then(|metadata| metadata.modified());
                    modified.is_ok_and(|time| (start..=SystemTime::now()).contains(&time))
                };
                if !record.dependencies.iter().any(changed_meanwhile)
                    && let Ok(line) = serde_json::to_vec(&record)
                {
                    self.settings.cache.put(key, &[&line[..], b"\n", &text].concat());
                }
                (record, text)
            }
        };
        let unit = Unit::in_memory(&self.name, Role::Chosen, record.dependencies, text);
        Ok(Compiled { units: vec![unit], slot: None, edition: record.edition, compiler: self.toolchain.identity })
    }

    /// Stands for what these files and variables hold now, and the libraries that the flags name.
    fn digest(&self, files: &[PathBuf], variables: &[String]) -> Digest {
        let libraries = flags::values(&self.settings.flags.rustc, &["--extern"]);
        let libraries = libraries.iter().filter_map(|library| Some(Path::new(library.split_once('=')?.1)));
        let values: Vec<_> = variables.iter().map(std::env::var_os).collect();
        let start = Digest::of(format!("{values:?}").as_bytes());
        let paths = files.iter().map(PathBuf::as_path).chain(libraries);
        paths.fold(start, |digest, path| digest.and(fs::read(path).unwrap_or_default()))
    }

    /// In the newest edition that accepts the file. If none does, the errors are those of the one that has fewest.
    fn compile(&self, copies: &Copies) -> Result<(Option<u16>, Made), Failure> {
        let slot = Slot::temporary()?;
        let mirror = Mirror::new(&slot.folder);
        mirror.update(copies).map_err(write_error)?;
        let is_chosen = !flags::values(&self.settings.flags.rustc, &["--edition"]).is_empty();
        let mut fewest: Option<Vec<CompileError>> = None;
        for edition in
            if is_chosen || self.edition.is_some() { vec![self.edition] } else { EDITIONS.map(Some).to_vec() }
        {
            match self.run(&slot.folder, &mirror, edition) {
                Err(Failure::Source(errors)) => {
                    let weight = |errors: &[CompileError]| (errors[0].spans.is_empty(), errors.len());
                    fewest = fewest.filter(|fewest| weight(fewest) <= weight(&errors)).or(Some(errors));
                }
                other => return Ok((edition, other?)),
            }
        }
        Err(Failure::new("rustc", fewest.unwrap_or_default(), "", &self.toolchain.folder))
    }

    fn run(&self, folder: &Path, mirror: &Mirror, edition: Option<u16>) -> Result<Made, Failure> {
        let mut command = self.toolchain.rustc();
        command.args(with_own_flags(&from_current_folder(&self.settings.flags.rustc))).arg(mirror.remap_flag());
        command.args(["--crate-type=lib", "--emit=dep-info", "--error-format=json", "--crate-name", &self.name]);
        command.args(edition.map(|edition| format!("--edition={edition}"))).arg("--out-dir").arg(folder);
        command.arg(format!("-Cincremental={}", folder.join("incremental").display())).arg(mirror.image(self.root));
        let answer = limited_output(&mut command, self.root)?;
        let locate = |path: &Path| mirror.original(&self.toolchain.folder.join(path));
        if !answer.status.success() {
            let errors = json_lines(&answer.stderr).filter_map(|line| CompileError::read(&line, &locate)).collect();
            let stderr = mirror.translated(&String::from_utf8_lossy(&answer.stderr));
            return Err(Failure::new("rustc", errors, &stderr, &self.toolchain.folder));
        }
        let made = folder.join(&self.name);
        let read =
            || Ok((Dependencies::read(&made.with_extension("d"), &locate)?, fs::read(made.with_extension("ll"))?));
        read().map_err(|error: std::io::Error| Diagnostic::new(format!("rustc wrote no LLVM text: {error}")).into())
    }
}

/// Makes the paths of libraries absolute, since rustc runs in the file's folder.
fn from_current_folder(flags: &[String]) -> Vec<String> {
    let paths = flags::values(flags, &["--extern", "-L"]);
    let absolute = |flag: &String| {
        let path = paths.iter().find(|value| flag.ends_with(*value))?.rsplit('=').next()?;
        Some(format!("{}{}", flag.strip_suffix(path)?, fs::canonicalize(path).ok()?.to_str()?))
    };
    flags.iter().map(|flag| absolute(flag).unwrap_or_else(|| flag.clone())).collect()
}

fn crate_name(root: &Path) -> String {
    let stem = root.file_stem().unwrap_or_default().to_string_lossy();
    let name = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let is_fit = name.starts_with(char::is_alphabetic) && !["std", "core", "alloc"].contains(&name.as_str());
    if is_fit { name } else { format!("file_{name}") }
}
