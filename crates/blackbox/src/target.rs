//! What a black box is, and what tells it from another.

use std::path::{Path, PathBuf};

use ir::Diagnostic;
use serde_json::{Map, Value, json};
use subject::Subject;

use crate::child::Launch;
use crate::host::Host;

const SCRIPTS: [&str; 11] = ["py", "js", "mjs", "cjs", "pl", "rb", "sh", "jl", "lua", "R", "jar"];

#[derive(Clone, Debug)]
pub enum Target {
    /// A line for `sh`.
    Command(String),
    /// A shared library, whose symbol has the signature's name.
    Library {
        /// A file, or a name that the system's loader knows.
        path: PathBuf,
        /// With none, `cc`.
        compiler: Option<PathBuf>,
        cache: Option<PathBuf>,
    },
}

impl Target {
    /// What a journal must have been written for. It has digests of the programs and scripts that are named, but
    /// knows nothing of what those load.
    pub(crate) fn identity(&self, signature: &str) -> Value {
        let (kind, name, files): (&str, String, Vec<PathBuf>) = match self {
            Target::Command(command) => ("command", command.clone(), programs_in(command).collect()),
            Target::Library { path, .. } => ("library", path.display().to_string(), vec![path.clone()]),
        };
        let digest = |path: &PathBuf| {
            let file = std::fs::File::open(path).ok()?;
            let hash = blake3::Hasher::new().update_reader(file).ok()?.finalize();
            Some((path.display().to_string(), hash.to_hex()[..32].into()))
        };
        let code: Map<String, Value> = files.iter().filter(|path| path.is_file()).filter_map(digest).collect();
        json!({ kind: name, "signature": signature, "code": code })
    }

    /// How to start it, and the host that must last as long.
    pub(crate) fn launch(&self, subject: &Subject) -> Result<(Launch, Option<Host>), Diagnostic> {
        match self {
            Target::Command(command) => {
                let arguments = vec!["-c".into(), command.into()];
                Ok((Launch { name: format!("`{command}`"), program: "/bin/sh".into(), arguments }, None))
            }
            Target::Library { path, compiler, cache } => {
                let host = Host::build(subject, compiler.as_deref().unwrap_or("cc".as_ref()), cache.as_deref())?;
                // The loader does not look in the current folder for a bare name.
                let library = if path.exists() { Path::new(".").join(path) } else { path.clone() };
                let name = format!("`{}` in {}", subject.name, path.display());
                let arguments = vec![library.into(), subject.name.as_str().into()];
                Ok((Launch { name, program: host.path.clone(), arguments }, Some(host)))
            }
        }
    }
}

/// The words that may name code. Other files are left out, since the program may write to them.
fn programs_in(command: &str) -> impl Iterator<Item = PathBuf> {
    command.split_whitespace().enumerate().filter_map(|(index, word)| {
        let word = word.trim_matches(['\'', '"']);
        let (file, is_module) = word.rsplit_once(':').map_or((word, false), |(module, _)| (module, true));
        let is_script = Path::new(file).extension().is_some_and(|it| SCRIPTS.iter().any(|script| it == *script));
        match file {
            _ if is_script || index == 0 && file.contains('/') => Some(file.into()),
            module if is_module => Some(format!("{}.py", module.replace('.', "/")).into()),
            _ => None,
        }
    })
}
