//! Makes clang read copies in place of the user's files, which stay untouched.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use ir::Diagnostic;

use super::Tools;
use super::clang::Output;
use super::files::Files;
use super::headers::Input;
use super::plan::Job;
use super::unit::Unit;

#[derive(PartialEq)]
pub(super) struct Replacement {
    /// Canonical.
    pub original: PathBuf,
    pub bytes: Vec<u8>,
}

impl Unit {
    /// Runs clang with the unit's flags and `more`. `None` if it could not be run, which `tools` then knows.
    pub(super) fn run_on_copies<'a>(
        &self,
        copies: &[Replacement],
        more: impl Iterator<Item = &'a str>,
        tools: &Tools,
    ) -> Option<Output> {
        let scratch = tools.noting_trouble(super::scratch_folder())?;
        let remapping = flags(copies, scratch.path(), &self.job, &self.index.inputs, &tools.files);
        let mut arguments = self.job.flags_without(&self.index.refused_flags);
        arguments.extend(more.map(OsString::from).chain(tools.noting_trouble(remapping)?));
        tools.noting_trouble(tools.clang.run(&self.job.directory, &arguments, &self.job.source))
    }
}

/// Writes the copies to `folder`, and returns the flags for them. `inputs` are the files that the job is known to read.
pub(super) fn flags(
    copies: &[Replacement],
    folder: &Path,
    job: &Job,
    inputs: &[Input],
    files: &Files,
) -> Result<Vec<OsString>, Diagnostic> {
    let mut flags = Vec::new();
    for (number, Replacement { original, bytes }) in copies.iter().enumerate() {
        let copy = folder.join(format!("copy{number}"));
        std::fs::write(&copy, bytes).map_err(super::scratch_error)?;
        // Clang 14 looks for headers beside the path in the flag, so a link must be named as the link.
        let mut spellings = inputs.iter().map(|input| &input.path).chain([&job.source]);
        let spelled = spellings.find(|path| files.canonical(path) == *original).unwrap_or(original);
        let mut pair = without_semicolon(spelled, &job.directory)?.into_os_string();
        pair.push(";");
        pair.push(copy);
        flags.extend(["-Xclang".into(), "-remap-file".into(), "-Xclang".into(), pair]);
    }
    Ok(flags)
}

/// The flag is split at its first semicolon, which a path relative to the working directory may avoid.
fn without_semicolon(path: &Path, directory: &Path) -> Result<PathBuf, Diagnostic> {
    let (up, down) = super::distance(directory, path);
    let mut relative: PathBuf = std::iter::repeat_n("..", up).collect();
    relative.extend(path.components().skip(path.components().count() - down));
    let mut choices = [path.to_owned(), relative].into_iter();
    choices.find(|path| !path.as_os_str().as_encoded_bytes().contains(&b';')).ok_or_else(|| {
        Diagnostic::new(format!("clang cannot be given the assertions of {}", path.display()))
            .help("take the semicolon out of its path")
    })
}
