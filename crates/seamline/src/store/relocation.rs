//! Restates a stored result for the present lines, command and working directory.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use front::Lines;
use report::Function;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::findings::shown_path;
use crate::replay::Replay;

/// What a result shows, and yet does not depend on.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Setting {
    files: Vec<File>,
    /// What every replay command has besides its verb and its input.
    command: String,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct File {
    path: PathBuf,
    shown: String,
    lines: Vec<u32>,
}

impl Setting {
    pub fn new(lines: Lines, replay: &Replay) -> Setting {
        let files = lines.into_iter().map(|(path, lines)| File { shown: shown_path(&path), path, lines });
        Setting { files: files.collect(), command: replay.command_of("", Vec::new()) }
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| &*file.path)
    }
}

/// `None` if anything in it might still speak of the old setting, as a message with a line's number does.
pub fn relocate(mut function: Function, old: &Setting, new: &Setting, replay: &Replay) -> Option<Function> {
    if old == new {
        return Some(function);
    }
    let files = old.files.iter().zip(&new.files).map(|(old, new)| (old.shown.as_str(), (old, new))).collect();
    let change = Change { files, own_file: function.file.clone(), has_new_command: old.command != new.command };
    function.findings.iter_mut().for_each(|finding| finding.replay.clear());
    let mut value = serde_json::to_value(function).ok()?;
    change.apply(&mut value)?;
    let mut function: Function = serde_json::from_value(value).ok()?;
    for finding in &mut function.findings {
        let neighbor = finding.jump.as_ref().map(|jump| &jump.neighbor);
        finding.replay = replay.command(&finding.input, neighbor, &finding.earlier);
    }
    Some(function)
}

struct Change<'a> {
    /// Each file as it was and as it is, by the name that it was shown with.
    files: HashMap<&'a str, (&'a File, &'a File)>,
    /// The one that listings are of.
    own_file: String,
    has_new_command: bool,
}

impl Change<'_> {
    /// This works on the JSON, so that a place is found in whatever field it comes to be.
    fn apply(&self, value: &mut Value) -> Option<()> {
        match value {
            Value::Array(items) => items.iter_mut().try_for_each(|item| self.apply(item)),
            Value::Object(fields) => self.apply_to_fields(fields),
            Value::String(text) => (!self.outdates(text)).then_some(()),
            _ => Some(()),
        }
    }

    fn apply_to_fields(&self, fields: &mut Map<String, Value>) -> Option<()> {
        let place = fields.get("file").and_then(Value::as_str).zip(fields.get("line").and_then(Value::as_u64));
        let is_place = place.is_some();
        // A place with its own text, as in `--spec`, is in no file.
        if let Some((file, line)) = place.filter(|_| !fields.contains_key("source")) {
            let (file, line) = (self.files.get(file)?.1.shown.clone(), self.line(file, line.try_into().ok()?)?);
            fields.extend([("file".to_owned(), file.into()), ("line".to_owned(), line.into())]);
        }
        let mut others = fields.iter_mut().filter(|(name, _)| !(is_place && ["file", "line"].contains(&name.as_str())));
        others.try_for_each(|(name, value)| {
            if let ("listing", Value::Array(listing)) = (name.as_str(), &mut *value) {
                return listing.iter_mut().try_for_each(|listed| self.apply_to_listed(listed));
            }
            let may_hold_lines = name.split('_').any(|word| word == "line" || word == "lines");
            if may_hold_lines && self.has_moved_line(&value.to_string()) { None } else { self.apply(value) }
        })
    }

    fn apply_to_listed(&self, listed: &mut Value) -> Option<()> {
        let line = listed.as_object_mut()?.get_mut("line")?;
        if let Some(old) = line.as_u64() {
            *line = self.line(&self.own_file, old.try_into().ok()?)?.into();
        }
        Some(())
    }

    fn line(&self, file: &str, line: u32) -> Option<u32> {
        let (old, new) = self.files.get(file)?;
        if line == 0 { Some(0) } else { new.lines.get(old.lines.binary_search(&line).ok()?).copied() }
    }

    fn outdates(&self, text: &str) -> bool {
        let mut named = self.files.values().filter(|(old, _)| text.contains(&old.shown)).peekable();
        let has_place = named.peek().is_some() || text.contains("line");
        named.any(|(old, new)| old.shown != new.shown)
            || has_place && self.has_moved_line(text)
            || self.has_new_command && text.contains("seamline ") && text.contains(" -f ")
    }

    fn has_moved_line(&self, text: &str) -> bool {
        let mut numbers = text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
        numbers.any(|number| self.files.keys().any(|file| self.line(file, number).is_some_and(|now| now != number)))
    }
}
