//! Builds a package or a workspace, in a mirror of it.
//!
//! `cargo check` is told to emit LLVM text. It links nothing, so any type of crate will do, and whatever it links with.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use ir::Diagnostic;
use serde_json::Value;

use super::build::{Build, Compiled};
use super::files::{self, Files, canonical};
use super::messages::{CompileError, Dependencies, Failure, items, json_lines};
use super::mirror::{self, Mirror};
use super::points::Marks;
use super::rewrite::{self, Copies};
use super::slot::{Slot, write_error};
use super::toolchain::{Toolchain, output, with_own_flags};
use super::unit::{Role, Unit};
use super::workspace::{Configuration, Package, Workspace};
use super::{Settings, flags};

const MOST_COPIED_FILES: usize = 2000;
const LARGEST_COPIED_FILE: u64 = 1 << 20;

pub(super) struct Crate<'a> {
    manifest: PathBuf,
    workspace: Workspace,
    toolchain: Toolchain,
    settings: &'a Settings,
    /// The sources of every member's libraries and programs.
    files: Files,
    /// The examples that the user named by their files.
    examples: Vec<String>,
}

/// How cargo is run.
struct Job<'a> {
    of: &'a Crate<'a>,
    slot: &'a Slot,
    mirror: Mirror,
    target_folder: PathBuf,
    arguments: Vec<String>,
    rustc_flags: Vec<String>,
    /// The names of the members whose functions are subjects.
    chosen: Vec<&'a str>,
}

impl<'a> Crate<'a> {
    pub fn read(manifest: &Path, settings: &'a Settings) -> Result<Crate<'a>, Diagnostic> {
        let toolchain = Toolchain::find(settings.environment.rustc.as_deref(), manifest.parent().unwrap_or(manifest))?;
        let workspace = Workspace::read(manifest, &toolchain)?;
        let mut files = Files::new();
        let wants_examples = settings.flags.cargo.iter().any(|flag| flag.starts_with("--example"));
        for target in workspace.packages.iter().flat_map(|package| &package.targets) {
            if target.is_product() || wants_examples && target.is("example") {
                files::add_crate(&mut files, &target.src_path);
            }
        }
        Ok(Crate { manifest: manifest.to_owned(), workspace, toolchain, settings, files, examples: Vec::new() })
    }

    /// Says whether a file is part of the package. An example is then built too.
    pub fn take_in(&mut self, file: &Path) -> bool {
        let targets = || self.workspace.packages.iter().flat_map(|package| &package.targets);
        if let Some(example) = targets().find(|target| target.is("example") && canonical(&target.src_path) == file) {
            files::add_crate(&mut self.files, &example.src_path);
            self.examples.push(example.name.clone());
        }
        // A file that `include!` or a macro brings in is known only after the build.
        let sources = self.toolchain.folder.join("src");
        self.files.values().any(|text| text.path == file)
            || file.starts_with(sources) && targets().any(|t| t.is_product())
    }

    /// With `whole`, a workspace's root stands for all its members.
    pub fn build(self, whole: bool, marks: &Marks, notes: &mut Vec<Diagnostic>) -> Result<Build, Diagnostic> {
        let Settings { environment, flags, instances, cache } = self.settings;
        let (mut arguments, chosen) = self.selection(whole);
        let configuration = Configuration::read(&self.toolchain.folder);
        let target = match flags::values(&flags.cargo, &["--target"]).first() {
            Some(&given) => given.to_owned(),
            None => self.default_target(&configuration, notes),
        };
        if flags::values(&flags.cargo, &["--target"]).is_empty() {
            arguments.push(format!("--target={target}"));
        }
        let mut rustc_flags = configuration.cfg_flags(&configuration.target().unwrap_or(target));
        rustc_flags.extend(with_own_flags(&flags.rustc));
        let key = self.toolchain.identity.and_path(&self.workspace.workspace_root).and(format!("{rustc_flags:?}"));
        let mut slot = Slot::take(environment.cache.as_deref(), key)?;
        let (mirror, target_folder) = (Mirror::new(&slot.folder), slot.folder.join("built"));
        rustc_flags.push(mirror.remap_flag());
        let others = self.other_copies();
        let key = others.values().fold(key.and(format!("{arguments:?}")), |key, bytes| key.and(bytes));
        let job = Job { of: &self, slot: &slot, mirror, target_folder, arguments, rustc_flags, chosen };
        let (units, edited) = rewrite::compile(&self.files, instances, marks, (cache, key), |copies| {
            job.mirror.update(&others.clone().into_iter().chain(copies.clone()).collect()).map_err(write_error)?;
            job.run()
        })?;
        slot.release();
        let compiled = Compiled { units, slot: Some(slot), edition: None, compiler: self.toolchain.identity };
        Build::new(compiled, self.files, edited, instances)
    }

    /// Cargo's arguments, and the members that they choose.
    fn selection(&self, whole: bool) -> (Vec<String>, Vec<&str>) {
        let mut arguments = self.settings.flags.cargo.clone();
        let named = flags::values(&self.settings.flags.cargo, &["-p", "--package"]);
        let excluded = flags::values(&self.settings.flags.cargo, &["--exclude"]);
        let is_root = self.toolchain.folder == self.workspace.workspace_root;
        let is_told_all = arguments.iter().any(|flag| flag == "--workspace");
        let is_all = is_told_all || whole && is_root && named.is_empty();
        let is_chosen = |package: &&Package| {
            let is_it =
                |spec: &&str| wildmatch::WildMatch::new(spec.split('@').next().unwrap_or(spec)).matches(&package.name);
            match is_all {
                true => !excluded.iter().any(is_it),
                false if named.is_empty() => package.manifest_path == self.manifest,
                false => named.iter().any(is_it),
            }
        };
        let chosen: Vec<_> = self.workspace.packages.iter().filter(is_chosen).map(|found| &*found.name).collect();
        if is_all && !is_told_all {
            arguments.push("--workspace".into());
        } else if !is_all && named.is_empty() {
            arguments.extend(chosen.iter().map(|name| format!("--package={name}")));
        }
        if !self.examples.is_empty() {
            arguments.extend(self.examples.iter().map(|name| format!("--example={name}")).chain(["--bins".into()]));
        }
        (arguments, chosen)
    }

    fn default_target(&self, configuration: &Configuration, notes: &mut Vec<Diagnostic>) -> String {
        let host = &self.toolchain.host;
        match configuration.target().filter(|target| target != host && target != "host-tuple") {
            Some(target) if self.toolchain.has_target(&target) => return target,
            Some(target) => {
                let message = format!("built for {host}, since the project's target {target} is not installed");
                let help = format!("`usize` and `cfg` may differ there; `rustup target add {target}` installs it");
                notes.push(Diagnostic::new(message).help(help));
            }
            None => {}
        }
        host.clone()
    }

    /// What cargo or a build script may write to, and so must be no link to the user's file.
    fn other_copies(&self) -> Copies {
        let Workspace { workspace_root, packages } = &self.workspace;
        let mut paths = vec![workspace_root.join("Cargo.toml"), workspace_root.join("Cargo.lock")];
        for package in packages {
            paths.push(package.manifest_path.clone());
            if package.targets.iter().any(|target| target.is("custom-build")) {
                paths.extend(package.manifest_path.parent().into_iter().flat_map(small_files));
            }
        }
        paths.into_iter().filter_map(|path| fs::read(&path).ok().map(|bytes| (path, bytes))).collect()
    }
}

/// The plain files of a package, the nearest first, as far as it is cheap to copy them.
fn small_files(package: &Path) -> Vec<PathBuf> {
    let (mut found, mut folders) = (Vec::new(), std::collections::VecDeque::from([package.to_owned()]));
    while let Some(folder) = folders.pop_front().filter(|_| found.len() < MOST_COPIED_FILES) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (path, Ok(metadata)) = (entry.path(), entry.metadata()) else { continue };
            let is_foreign =
                || ["CACHEDIR.TAG", "Cargo.toml", "entries/pruned"].iter().any(|mark| path.join(mark).exists());
            if entry.file_name().as_encoded_bytes().starts_with(b".") || path == package.join("target") {
                continue;
            } else if metadata.is_dir() && !is_foreign() {
                folders.push_back(path);
            } else if metadata.is_file() && metadata.len() <= LARGEST_COPIED_FILE && !is_script(&path) {
                found.push(path);
            }
        }
    }
    found
}

/// A copy could not be run.
fn is_script(path: &Path) -> bool {
    let mut start = [0; 2];
    fs::File::open(path).and_then(|mut file| std::io::Read::read_exact(&mut file, &mut start)).is_ok()
        && start == *b"#!"
}

impl Job<'_> {
    fn run(&self) -> Result<Vec<Unit>, Failure> {
        let artifacts = self.check()?;
        self.units(&artifacts).or_else(|_| {
            // Cargo does not know of the LLVM text, and so would never replace any that has gone.
            mirror::remove(&self.target_folder).map_err(write_error)?;
            let units = self.units(&self.check()?);
            units.map_err(|error| Diagnostic::new(format!("rustc wrote no LLVM text: {error}")).into())
        })
    }

    fn command(&self) -> Command {
        let mut command = self.of.toolchain.cargo("check");
        command.args(["--message-format=json", "--manifest-path"]).arg(self.mirror.image(&self.of.manifest));
        command.arg("--target-dir").arg(&self.target_folder).args(&self.arguments);
        command.env("CARGO_BUILD_BUILD_DIR", &self.target_folder).env("CARGO_INCREMENTAL", "1");
        command.env("CARGO_PROFILE_DEV_LTO", "false").env("CARGO_ENCODED_RUSTFLAGS", self.rustc_flags.join("\x1f"));
        command
    }

    /// Cargo's message on each crate of this build, whether it was compiled now or before.
    fn check(&self) -> Result<Vec<Value>, Failure> {
        let answer = output(self.command().stdin(self.slot.hold()))?;
        let messages = json_lines(&answer.stdout);
        if answer.status.success() {
            return Ok(messages.filter(|message| message["reason"] == "compiler-artifact").collect());
        }
        let errors = messages.filter_map(|line| CompileError::read(&line["message"], &|path| self.locate(path)));
        let stderr = self.mirror.translated(&String::from_utf8_lossy(&answer.stderr));
        Err(Failure::new("cargo", errors.collect(), &stderr, &self.of.toolchain.folder))
    }

    fn locate(&self, path: &Path) -> PathBuf {
        self.mirror.original(&self.of.workspace.workspace_root.join(path))
    }

    /// In an order that does not depend on which was compiled first.
    fn units(&self, artifacts: &[Value]) -> std::io::Result<Vec<Unit>> {
        let mut units = Vec::new();
        for artifact in artifacts {
            let Some(text) = self.text_of(artifact) else { continue };
            let name = artifact["target"]["name"].as_str().unwrap_or_default().replace('-', "_");
            let manifest = self.locate(Path::new(artifact["manifest_path"].as_str().unwrap_or_default()));
            let member = self.of.workspace.packages.iter().find(|package| package.manifest_path == manifest);
            let mut unit = match member {
                Some(package) => {
                    let role = if self.chosen.contains(&&*package.name) { Role::Chosen } else { Role::Member };
                    let mut sources = Dependencies::read(&text.with_extension("d"), &|path| self.locate(path))?.files;
                    sources.retain(|path| !path.starts_with(&self.target_folder));
                    Unit::in_memory(&name, role, sources, fs::read(&text)?)
                }
                None if artifact["package_id"].as_str().is_some_and(|id| id.contains("path+")) => {
                    let mut unit = Unit::in_memory(&name, Role::Dependency, Vec::new(), fs::read(&text)?);
                    unit.other_inputs = Dependencies::read(&text.with_extension("d"), &|path| self.locate(path))?.files;
                    unit.other_inputs.retain(|path| !path.starts_with(&self.target_folder));
                    unit.other_inputs.push(manifest.clone());
                    unit
                }
                None => fs::metadata(&text).map(|_| Unit::on_disk(&name, &text))?,
            };
            unit.is_program = artifact["target"]["crate_types"][0] == "bin";
            units.push((unit, manifest));
        }
        units.sort_by_cached_key(|(unit, manifest)| (unit.role, unit.is_program, unit.name.clone(), manifest.clone()));
        Ok(units.into_iter().map(|(unit, _)| unit).collect())
    }

    /// Where a crate's LLVM text is. Build scripts, macros and what they use are built for the host, and have none.
    fn text_of(&self, artifact: &Value) -> Option<PathBuf> {
        let mut paths = items(&artifact["filenames"]).filter_map(|path| Some(Path::new(path.as_str()?)));
        let metadata = paths.find(|path| path.extension().is_some_and(|extension| extension == "rmeta"))?;
        let stem = metadata.file_stem()?.to_str()?.strip_prefix("lib")?;
        (!metadata.starts_with(self.target_folder.join("debug"))).then(|| metadata.with_file_name(format!("{stem}.ll")))
    }
}
