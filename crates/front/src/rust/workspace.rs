//! What cargo's manifests and settings say.

use std::fs;
use std::path::{Path, PathBuf};

use ir::Diagnostic;
use serde::Deserialize;

use super::flags;
use super::messages::Failure;
use super::toolchain::{Toolchain, output, variable};

#[derive(Deserialize)]
pub(super) struct Workspace {
    pub workspace_root: PathBuf,
    /// Its members.
    pub packages: Vec<Package>,
}

#[derive(Deserialize)]
pub(super) struct Package {
    pub name: String,
    pub manifest_path: PathBuf,
    pub targets: Vec<Target>,
}

#[derive(Deserialize)]
pub(super) struct Target {
    pub name: String,
    pub kind: Vec<String>,
    pub src_path: PathBuf,
}

impl Workspace {
    /// Resolves no dependency, and so writes no lock file.
    pub fn read(manifest: &Path, toolchain: &Toolchain) -> Result<Workspace, Diagnostic> {
        let mut command = toolchain.cargo("metadata");
        let answer = output(command.args(["--no-deps", "--format-version=1", "--manifest-path"]).arg(manifest))?;
        serde_json::from_slice(&answer.stdout).map_err(|_| {
            Failure::new("cargo", Vec::new(), &String::from_utf8_lossy(&answer.stderr), &toolchain.folder).into()
        })
    }
}

impl Target {
    pub fn is(&self, kind: &str) -> bool {
        self.kind.iter().any(|other| other == kind)
    }

    /// A library or a program, as opposed to what helps to build or to try them.
    pub fn is_product(&self) -> bool {
        !["custom-build", "proc-macro", "example", "test", "bench"].iter().any(|kind| self.is(kind))
    }
}

/// The settings files that cargo reads in a folder, the nearest first.
pub(super) struct Configuration(Vec<toml::Table>);

impl Configuration {
    pub fn read(folder: &Path) -> Configuration {
        let home =
            variable("CARGO_HOME").map(PathBuf::from).or_else(|| Some(Path::new(&variable("HOME")?).join(".cargo")));
        let read = |folder: PathBuf| {
            let text = ["config", "config.toml"].iter().find_map(|name| fs::read_to_string(folder.join(name)).ok())?;
            toml::from_str(&text).ok()
        };
        Configuration(folder.ancestors().map(|folder| folder.join(".cargo")).chain(home).filter_map(read).collect())
    }

    /// The first target that is built by default, unless that is the host.
    pub fn target(&self) -> Option<String> {
        let in_file = || self.0.iter().find_map(|table| words(table.get("build")?.get("target")?).into_iter().next());
        variable("CARGO_BUILD_TARGET").and_then(|value| value.into_string().ok()).or_else(in_file)
    }

    /// The `--cfg` among the flags that cargo would give rustc for a target. The others are about code and linking.
    pub fn cfg_flags(&self, target: &str) -> Vec<String> {
        let split = |name: &str, separator: char| {
            Some(variable(name)?.to_str()?.split(separator).map(str::to_owned).collect::<Vec<_>>())
        };
        let in_files = |section: &dyn Fn(&toml::Table) -> Option<&toml::Value>| {
            let lists = self.0.iter().filter_map(|table| section(table)?.get("rustflags"));
            Some(lists.flat_map(words).collect::<Vec<_>>()).filter(|flags| !flags.is_empty())
        };
        let given = (split("CARGO_ENCODED_RUSTFLAGS", '\x1f').or_else(|| split("RUSTFLAGS", ' ')))
            .or_else(|| in_files(&|table| table.get("target")?.get(target)))
            .or_else(|| in_files(&|table| table.get("build")));
        flags::values(&given.unwrap_or_default(), &["--cfg"]).iter().map(|value| format!("--cfg={value}")).collect()
    }
}

/// A setting that is a list of words, or a string of them.
fn words(value: &toml::Value) -> Vec<String> {
    match value.as_array() {
        Some(list) => list.iter().filter_map(|word| Some(word.as_str()?.to_owned())).collect(),
        None => value.as_str().unwrap_or_default().split_whitespace().map(str::to_owned).collect(),
    }
}
