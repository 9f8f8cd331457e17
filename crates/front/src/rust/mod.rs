//! The driver for Rust.

mod annotation;
mod build;
mod cargo;
mod columns;
mod files;
mod flags;
mod foreign;
mod instances;
mod lexer;
mod link;
mod messages;
mod mirror;
mod names;
mod outline;
mod points;
mod resolve;
mod rewrite;
mod single;
mod slot;
mod toolchain;
mod unit;
mod workspace;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use harness::Refusal;
use ir::Diagnostic;
pub(crate) use toolchain::chosen_rustc;
pub use toolchain::rust_compilers;

use crate::cache::{Cache, Digest};
use crate::{Built, Environment, FunctionEntry, Harness, Options, Origin, Request};
use build::Build;
use flags::{Flags, Kinds};
use instances::Instance;
use points::Marks;

const MANIFEST: &str = "Cargo.toml";

/// The Rust files and crates of a project.
#[derive(Default)]
pub(crate) struct Sources {
    builds: Vec<(Build, Root)>,
    settings: Option<Settings>,
    pub functions: Vec<FunctionEntry>,
    pub notes: Vec<Diagnostic>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct EntryId {
    build: usize,
    entry: usize,
}

/// What every build of a run shares.
struct Settings {
    environment: Environment,
    cache: Cache,
    flags: Flags,
    instances: Vec<Instance>,
}

/// What a build was made of.
enum Root {
    File(PathBuf),
    Package(PathBuf, Wanted),
}

/// What is asked of the package that has some manifest.
#[derive(Default)]
struct Wanted {
    whole: bool,
    files: BTreeSet<PathBuf>,
}

impl Sources {
    /// Also gives what is left of the request for the C driver, unless all of it was Rust.
    pub fn load(
        environment: &Environment,
        request: &Request,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<(Sources, Option<Request>), Diagnostic> {
        let (paths, others): (Vec<_>, Vec<_>) = request.paths.iter().cloned().partition(|path| is_rust(path));
        if paths.is_empty() {
            return Ok((Sources::default(), Some(request.clone())));
        }
        let (packages, mut loose) = sort_paths(&paths)?;
        let kinds = Kinds { c: !others.is_empty(), files: !loose.is_empty(), crates: !packages.is_empty() };
        let settings = Settings {
            environment: environment.clone(),
            cache: Cache::new(environment.cache.as_deref()),
            flags: Flags::sort(&request.compiler_flags, kinds),
            instances: request.instances.iter().filter_map(|pattern| Instance::parse(pattern)).collect(),
        };
        let mut sources = Sources::default();
        let mut count = packages.len() + loose.len();
        for (manifest, Wanted { whole, files }) in packages {
            progress(sources.builds.len(), count);
            let mut package = cargo::Crate::read(&manifest, &settings)?;
            let (inside, outside): (BTreeSet<_>, _) = files.into_iter().partition(|file| package.take_in(file));
            count += outside.len();
            loose.extend(outside);
            if whole || !inside.is_empty() {
                let build = package.build(whole, &Marks::default(), &mut sources.notes)?;
                sources
                    .notes
                    .extend(inside.iter().filter(|file| build.file(file).is_none()).map(|file| not_built(file)));
                sources.add(build, Root::Package(manifest, Wanted { whole, files: inside }));
            }
        }
        for root in roots(&loose) {
            progress(sources.builds.len(), count);
            sources.add(single::build(root, &settings, &Marks::default(), None)?, Root::File(root.clone()));
        }
        progress(count, count);
        sources.functions.sort_by(|a, b| (&a.file, a.line, &a.name).cmp(&(&b.file, b.line, &b.name)));
        sources.functions.dedup_by(|a, b| (&a.file, a.line, &a.name) == (&b.file, b.line, &b.name));
        let rest =
            kinds.c.then(|| Request { paths: others, compiler_flags: settings.flags.c.clone(), ..request.clone() });
        sources.settings = Some(settings);
        Ok((sources, rest))
    }

    fn add(&mut self, build: Build, root: Root) {
        let is_wanted = |file: &Path| match &root {
            Root::File(_) => true,
            Root::Package(_, wanted) => wanted.whole || wanted.files.contains(file),
        };
        for (entry, found) in build.entries.iter().enumerate().filter(|(_, found)| is_wanted(&found.file)) {
            let origin = Origin::Rust(EntryId { build: self.builds.len(), entry });
            let (name, file) = (found.name.clone(), found.file.clone());
            self.functions.push(FunctionEntry { name, file, line: found.line, origin });
        }
        self.notes.extend(build.stray_annotations(is_wanted));
        self.builds.push((build, root));
    }

    fn build_again(&self, build: usize, marks: &Marks) -> Result<Build, Diagnostic> {
        let settings = self.settings.as_ref().expect("every build has had settings");
        match &self.builds[build] {
            (plain, Root::File(root)) => single::build(root, settings, marks, plain.edition),
            (_, Root::Package(manifest, Wanted { whole, files })) => {
                let mut package = cargo::Crate::read(manifest, settings)?;
                files.iter().for_each(|file| _ = package.take_in(file));
                package.build(*whole, marks, &mut Vec::new())
            }
        }
    }

    pub fn compiler(&self, id: EntryId) -> Digest {
        self.builds[id.build].0.compiler
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.units().flat_map(|unit| unit.sources.iter().chain(&unit.other_inputs)).map(PathBuf::as_path)
    }

    pub fn digest(&self) -> Digest {
        self.builds.iter().map(|(build, _)| build.digest()).fold(Digest::default(), Digest::and_digest)
    }

    pub fn has_failed(&self) -> bool {
        self.units().any(unit::Unit::has_failed)
    }

    fn units(&self) -> impl Iterator<Item = &unit::Unit> {
        self.builds.iter().flat_map(|(build, _)| &build.units)
    }

    pub fn link<T: Built>(&self, id: EntryId, options: Options, harness: impl Harness<T>) -> Result<T, Refusal> {
        let build = &self.builds[id.build].0;
        link::link(build, &build.entries[id.entry], options, harness)
    }
}

fn is_rust(path: &Path) -> bool {
    match path.is_dir() {
        true => path.join(MANIFEST).is_file(),
        false => path.ends_with(MANIFEST) || path.extension().is_some_and(|extension| extension == "rs"),
    }
}

/// The packages by their manifests, and the files that are under none.
fn sort_paths(paths: &[PathBuf]) -> Result<(BTreeMap<PathBuf, Wanted>, BTreeSet<PathBuf>), Diagnostic> {
    let (mut packages, mut loose) = (BTreeMap::<_, Wanted>::new(), BTreeSet::new());
    for given in paths {
        let unreadable = |error| Diagnostic::new(format!("cannot read {}: {error}", given.display()));
        let path = fs::canonicalize(given).map_err(unreadable)?;
        let manifest = path.ancestors().map(|folder| folder.join(MANIFEST)).find(|manifest| manifest.is_file());
        match manifest {
            Some(manifest) if path.is_dir() || path == manifest => packages.entry(manifest).or_default().whole = true,
            Some(manifest) if has_package(&manifest) => _ = packages.entry(manifest).or_default().files.insert(path),
            _ => _ = loose.insert(path),
        }
    }
    Ok((packages, loose))
}

/// False for the manifest of a mere workspace. What is wrong with one is for cargo to say.
fn has_package(manifest: &Path) -> bool {
    let table = fs::read_to_string(manifest).ok().and_then(|text| toml::from_str::<toml::Table>(&text).ok());
    table.is_none_or(|table| table.contains_key("package"))
}

/// The files that are no module of another among them.
fn roots(files: &BTreeSet<PathBuf>) -> Vec<&PathBuf> {
    let mut roots: Vec<&PathBuf> = files.iter().collect();
    for file in files.iter().filter(|_| files.len() > 1) {
        let mut reached = files::Files::new();
        files::add_crate(&mut reached, file);
        if roots.contains(&file) {
            roots.retain(|&root| root == file || reached.values().all(|module| module.path != *root));
        }
    }
    roots
}

fn not_built(file: &Path) -> Diagnostic {
    Diagnostic::new(format!("{} is not compiled as part of its crate", file.display()))
        .help("see that a `mod` names it; a feature that it needs goes after `--`, as in `-- --features NAME`")
}
