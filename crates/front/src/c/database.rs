//! Reads `compile_commands.json`.

use std::fs;
use std::path::{Path, PathBuf};

use ir::{Diagnostic, Position};
use serde::Deserialize;

pub(super) const FILE_NAME: &str = "compile_commands.json";
const MOST_RESPONSE_FILES: usize = 256;

pub(super) struct Database {
    pub path: PathBuf,
    pub commands: Vec<Command>,
    /// The files in other languages.
    pub foreign: Vec<PathBuf>,
}

pub(super) struct Command {
    pub source: PathBuf,
    pub directory: PathBuf,
    /// Without the program.
    pub words: Vec<String>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    directory: PathBuf,
    file: PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

impl Database {
    /// The database of the project in `folder`.
    pub fn path_in(folder: &Path) -> Option<PathBuf> {
        [folder.join(FILE_NAME), folder.join("build").join(FILE_NAME)].into_iter().find(|path| path.is_file())
    }

    pub fn read(path: &Path) -> Result<Database, Diagnostic> {
        let bytes =
            fs::read(path).map_err(|error| Diagnostic::new(format!("cannot read {}: {error}", path.display())))?;
        let text = String::from_utf8_lossy(&bytes);
        let entries: Vec<Entry> = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
            let (line, column) = (error.line() as u32, error.column().max(1) as u32);
            Diagnostic::new(format!("this is no compilation database: {error}"))
                .at(Position { path: path.to_owned(), line, column, text: None })
                .help("have the build system write it again, or name the C files")
        })?;
        let mut database = Database { path: path.to_owned(), commands: Vec::new(), foreign: Vec::new() };
        for entry in entries {
            let directory = path.parent().unwrap_or(path).join(&entry.directory);
            let source = directory.join(&entry.file);
            let words = entry.arguments.or_else(|| shlex::split(&entry.command?)).ok_or_else(|| {
                Diagnostic::new(format!("{} has no readable command for {}", path.display(), entry.file.display()))
                    .help("an entry needs `arguments`, or a `command` whose quotes are closed")
            })?;
            if is_c(&source, &words) {
                database.commands.push(Command { source, directory, words: words.into_iter().skip(1).collect() });
            } else {
                database.foreign.push(source);
            }
        }
        Ok(database)
    }
}

fn is_c(source: &Path, words: &[String]) -> bool {
    let language = words.iter().enumerate().find_map(|(k, word)| match word.strip_prefix("-x")? {
        "" => words.get(k + 1).map(String::as_str),
        joined => Some(joined),
    });
    language.map_or(source.extension().is_some_and(|extension| extension == "c"), |language| language == "c")
}

/// Replaces each `@file` with the words in that file.
pub(super) fn expand_response_files(words: &[String], directory: &Path) -> Result<Vec<String>, Diagnostic> {
    let mut pending: Vec<String> = words.iter().rev().cloned().collect();
    let mut expanded = Vec::new();
    let mut files_read = 0;
    while let Some(word) = pending.pop() {
        let Some(name) = word.strip_prefix('@') else {
            expanded.push(word);
            continue;
        };
        let path = directory.join(name);
        let error = |why: &str| Diagnostic::new(format!("cannot read the response file {}: {why}", path.display()));
        files_read += 1;
        if files_read > MOST_RESPONSE_FILES {
            return Err(error("it includes itself"));
        }
        let bytes = fs::read(&path).map_err(|why| error(&why.to_string()).help("build the project once to make it"))?;
        let text = String::from_utf8_lossy(&bytes).replace('\r', "");
        pending.extend(shlex::split(&text).ok_or_else(|| error("a quote is not closed"))?.into_iter().rev());
    }
    Ok(expanded)
}
