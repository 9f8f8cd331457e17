//! Reads `compile_commands.json`.

use std::path::{Component, Path, PathBuf};

use ir::{Diagnostic, Position};
use serde::Deserialize;

pub(super) const FILE_NAME: &str = "compile_commands.json";
const MOST_RESPONSE_FILES: usize = 256;
/// Programs that run the compiler which follows them.
const LAUNCHERS: [&str; 6] = ["ccache", "sccache", "distcc", "icecc", "buildcache", "env"];

pub(super) struct Database {
    pub path: PathBuf,
    pub commands: Vec<Command>,
    /// The files in other languages.
    pub foreign: Vec<PathBuf>,
}

pub(super) struct Command {
    pub source: PathBuf,
    pub directory: PathBuf,
    pub compiler: PathBuf,
    /// Without the program.
    pub words: Vec<String>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    directory: String,
    file: String,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

impl Database {
    /// The database of the project in `folder`.
    pub fn path_in(folder: &Path) -> Option<PathBuf> {
        [folder.join(FILE_NAME), folder.join("build").join(FILE_NAME)].into_iter().find(|path| path.is_file())
    }

    pub fn read(path: &Path) -> Result<Database, Diagnostic> {
        let entries: Vec<Entry> = serde_json::from_str(&crate::read_text(path)?).map_err(|error| {
            let (line, column) = (error.line() as u32, error.column().max(1) as u32);
            Diagnostic::new(format!("this is no compilation database: {error}"))
                .at(Position { path: path.to_owned(), line, column, text: None })
                .help("have the build system write it again, or name the C files")
        })?;
        let mut database = Database { path: path.to_owned(), commands: Vec::new(), foreign: Vec::new() };
        let folder = path.parent().unwrap_or(path);
        for entry in entries {
            let unreadable = || {
                Diagnostic::new(format!("{} has no readable command for {}", path.display(), entry.file))
                    .help("an entry needs `arguments`, or a `command` whose quotes are closed")
            };
            let command = entry.command(folder).ok_or_else(unreadable)?;
            if is_c(&command.source, &command.words) {
                database.commands.push(command);
            } else {
                database.foreign.push(command.source);
            }
        }
        Ok(database)
    }
}

impl Entry {
    /// `folder` is the database's own.
    fn command(&self, folder: &Path) -> Option<Command> {
        let program = self.command.as_ref().and_then(|command| command.split_whitespace().next()).unwrap_or_default();
        let is_from_windows = has_drive(&self.directory) || program.trim_end_matches('"').ends_with(".exe");
        let mut words = match (&self.arguments, &self.command) {
            (Some(arguments), _) => arguments.clone(),
            (None, Some(command)) if is_from_windows => split_as_windows(command)?,
            (None, command) => shlex::split(command.as_ref()?)?,
        };
        let mut places = [self.directory.clone(), self.file.clone()];
        if is_from_windows {
            let paths = words.iter_mut().filter(|word| !word.starts_with("-D") && !word.contains('"'));
            paths.chain(&mut places).for_each(|path| *path = path.replace('\\', "/"));
        }
        if let Some((old, new)) = moved_root(&places[0], &places[1], folder) {
            let paths = words.iter_mut().filter(|word| !word.starts_with("-D"));
            paths.chain(&mut places).for_each(|path| *path = rerooted(path, &old, &new));
        }
        let is_launcher = |word: &String| {
            Path::new(word).file_stem().is_some_and(|name| LAUNCHERS.iter().any(|launcher| name == *launcher))
                || !word.starts_with('-') && word.contains('=')
        };
        let mut words = words.into_iter().skip_while(is_launcher).peekable();
        let compiler = words.next_if(|word| !word.starts_with('-')).unwrap_or_default().into();
        let directory = folder.join(&places[0]);
        Some(Command { source: directory.join(&places[1]), directory, compiler, words: words.collect() })
    }
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

/// There, a backslash is an ordinary character unless a quote follows. `None` if a quote is not closed.
fn split_as_windows(command: &str) -> Option<Vec<String>> {
    let (mut words, mut is_quoted) = (vec![String::new()], false);
    let mut characters = command.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' if characters.next_if_eq(&'"').is_some() => words.last_mut()?.push('"'),
            '"' => is_quoted = !is_quoted,
            _ if character.is_whitespace() && !is_quoted => words.push(String::new()),
            _ => words.last_mut()?.push(character),
        }
    }
    words.retain(|word| !word.is_empty());
    (!is_quoted).then_some(words)
}

/// For a database that was written in a container or on another machine: the project's root there, and here.
fn moved_root(directory: &str, file: &str, folder: &Path) -> Option<(String, String)> {
    if folder.join(directory).exists() || folder.join(directory).join(file).exists() {
        return None;
    }
    let mut source = PathBuf::from(if has_drive(file) { "" } else { directory });
    for component in Path::new(file).components() {
        if component == Component::ParentDir { _ = source.pop() } else { source.push(component) }
    }
    let roots = Path::new(directory).ancestors().take(3).filter(|old| old.components().count() > 1);
    let mut pairs = roots.flat_map(|old| folder.ancestors().take(2).map(move |new| (old, new)));
    let (old, new) = pairs.find(|(old, new)| source.strip_prefix(old).is_ok_and(|rest| new.join(rest).is_file()))?;
    Some((old.to_str()?.into(), new.to_str()?.into()))
}

/// A path, or a flag that ends in one, with its root replaced.
fn rerooted(word: &str, old: &str, new: &str) -> String {
    match word.split_once(old) {
        Some((flag, rest)) if !flag.contains('/') && (rest.is_empty() || rest.starts_with('/')) => {
            [flag, new, rest].concat()
        }
        _ => word.into(),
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
        let text = crate::read_text(&path).map_err(|error| error.help("build the project once to make it"))?;
        let text = text.replace('\r', "");
        pending.extend(shlex::split(&text).ok_or_else(|| error("a quote is not closed"))?.into_iter().rev());
    }
    Ok(expanded)
}
