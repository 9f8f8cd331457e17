//! Reads what rustc and cargo say: errors, and the lists of files that were read.

use std::fs;
use std::path::{Path, PathBuf};

use ir::{Diagnostic, Position};
use serde_json::Value;

use super::files::canonical;

const FURTHER_ERRORS_SHOWN: usize = 4;

pub(super) enum Failure {
    /// At least one.
    Source(Vec<CompileError>),
    Other(Diagnostic),
}

pub(super) struct CompileError {
    pub diagnostic: Diagnostic,
    /// The file and byte offset of each place that it speaks of.
    pub spans: Vec<(PathBuf, usize)>,
}

impl CompileError {
    /// From one of rustc's JSON diagnostics. `locate` gives the user's file for a name in it.
    pub fn read(message: &Value, locate: &dyn Fn(&Path) -> PathBuf) -> Option<CompileError> {
        let text = message["message"].as_str().filter(|text| !text.starts_with("aborting due to"))?;
        message["level"].as_str().filter(|level| level.starts_with("error"))?;
        let file = |span: &Value| Some(canonical(&locate(Path::new(span["file_name"].as_str()?))));
        let mut diagnostic = Diagnostic::new(text);
        if let Some(primary) = items(&message["spans"]).find(|span| span["is_primary"] == true) {
            let span = outermost(primary);
            let before = (span["column_start"].as_u64()? as usize).saturating_sub(1);
            let line = span["text"][0]["text"].as_str().unwrap_or_default();
            let column = line.char_indices().nth(before).map_or(before, |(at, _)| at) as u32 + 1;
            let line = span["line_start"].as_u64()? as u32;
            diagnostic = diagnostic.at(Position { path: file(span)?, line, column, text: None });
            diagnostic.help = primary["label"].as_str().map(str::to_owned);
        }
        let spans = items(&message["spans"]).flat_map(|span| [span, outermost(span)]);
        let spans = spans.filter_map(|span| Some((file(span)?, span["byte_start"].as_u64()? as usize))).collect();
        Some(CompileError { diagnostic, spans })
    }
}

pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub(super) fn json_lines(bytes: &[u8]) -> impl Iterator<Item = Value> {
    bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
}

/// The use of the macro that a span comes from.
fn outermost(mut span: &Value) -> &Value {
    while span["expansion"]["span"].is_object() {
        span = &span["expansion"]["span"];
    }
    span
}

impl Failure {
    /// `stderr` explains a failure that has no errors in the source. Relative paths in it start at `folder`.
    pub fn new(program: &str, errors: Vec<CompileError>, stderr: &str, folder: &Path) -> Failure {
        let placeless = errors.iter().filter(|error| error.spans.is_empty()).map(|error| &*error.diagnostic.message);
        if let Some(error) = placeless.chain([stderr]).find_map(crate::process::shortage) {
            return Failure::Other(error);
        }
        if !errors.is_empty() {
            return Failure::Source(errors);
        }
        let from_error: Vec<_> = stderr.lines().skip_while(|line| !line.starts_with("error")).collect();
        let last_words = || stderr.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("it printed nothing");
        let headline = from_error.first().map_or_else(last_words, |line| line.trim_start_matches("error: "));
        let mut diagnostic = Diagnostic::new(format!("{program} failed: {headline}"));
        let position = |line: &&str| {
            let mut parts = line.trim_start().strip_prefix("--> ")?.rsplitn(3, ':');
            let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
            Some(Position { path: canonical(&folder.join(parts.next()?)), line, column, text: None })
        };
        diagnostic.position = from_error.iter().find_map(position).map(Box::new);
        let causes = from_error.iter().skip(1).map(|line| line.trim()).filter(|line| !line.is_empty());
        let causes: Vec<_> = causes.take_while(|line| *line != "stack backtrace:").take(30).collect();
        diagnostic.help = (diagnostic.position.is_none() && !causes.is_empty()).then(|| causes.join("\n"));
        Failure::Other(diagnostic)
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Failure {
        Failure::Other(diagnostic)
    }
}

/// The first error, with the next few as its help.
impl From<Failure> for Diagnostic {
    fn from(failure: Failure) -> Diagnostic {
        let mut errors = match failure {
            Failure::Source(errors) => errors,
            Failure::Other(diagnostic) => return diagnostic,
        };
        let first = errors.remove(0).diagnostic;
        let mut help: Vec<String> = first.help.iter().cloned().collect();
        let further = errors.iter().take(FURTHER_ERRORS_SHOWN);
        help.extend(further.map(|error| format!("also {}", Diagnostic { help: None, ..error.diagnostic.clone() })));
        if errors.len() > FURTHER_ERRORS_SHOWN {
            help.push(format!("and {} more", errors.len() - FURTHER_ERRORS_SHOWN));
        }
        Diagnostic { help: (!help.is_empty()).then(|| help.join("\n")), ..first }
    }
}

/// What a crate was compiled from, according to its `.d` file.
#[derive(Default)]
pub(super) struct Dependencies {
    pub files: Vec<PathBuf>,
    pub variables: Vec<String>,
}

impl Dependencies {
    pub fn read(path: &Path, locate: &dyn Fn(&Path) -> PathBuf) -> std::io::Result<Dependencies> {
        let mut found = Dependencies::default();
        for line in String::from_utf8_lossy(&fs::read(path)?).lines() {
            if let Some(setting) = line.strip_prefix("# env-dep:") {
                found.variables.extend(setting.split('=').next().map(str::to_owned));
            } else if let Some(file) = line.strip_suffix(':') {
                found.files.push(locate(Path::new(&file.replace("\\ ", " "))));
            }
        }
        Ok(found)
    }
}
