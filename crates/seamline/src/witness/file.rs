//! The file of witnesses: a line with the version, then one JSON object a line.
//!
//! It is sorted by file and function, and within those by age. It has no line numbers, so edits leave it alone.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use ir::{Diagnostic, Position};
use report::{Finding, Function, Witness};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::arguments::MOST_CALLS;
use crate::files::{folder_of, relative_path, write_atomically};
use crate::stored::{self, Stored};

const FORMAT: Stored = Stored { what: "a file of witnesses", key: "witnesses", version: 1, writer: "--witnesses" };

pub struct WitnessFile {
    /// As the user gave it.
    path: PathBuf,
    /// Where the file really is. The paths in it start here.
    folder: PathBuf,
    by_function: BTreeMap<String, Vec<Saved>>,
    has_crlf: bool,
    needs_writing: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Saved {
    file: String,
    function: String,
    /// What it showed when it was found, for those who read the file.
    #[serde(default)]
    kind: String,
    #[serde(flatten)]
    pub witness: Witness,
    /// What a user or a later release has added.
    #[serde(flatten)]
    others: Map<String, Value>,
}

impl WitnessFile {
    /// A file that does not exist yet has no witnesses.
    pub fn read(path: &Path) -> Result<WitnessFile, Diagnostic> {
        let text = if path.exists() { front::read_text(path)? } else { String::new() };
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let folder = folder_of(&real).canonicalize().unwrap_or_default();
        let (has_crlf, needs_writing) = (text.contains("\r\n"), text.trim().is_empty());
        let mut file = WitnessFile { path: path.into(), folder, by_function: BTreeMap::new(), has_crlf, needs_writing };
        let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        if let Some((_, first)) = lines.next() {
            let is_json = serde_json::from_str::<Value>(first).is_ok();
            stored::parse::<Value>(&FORMAT, path, if is_json { first } else { "{}" })?;
        }
        for (line, text) in lines {
            let saved = parse(text).map_err(|reason| {
                let at = Position { path: path.to_owned(), line, column: 1, text: None };
                let help = "mend or delete the line; after a merge, keep the witnesses of both sides";
                Diagnostic::new(format!("this is not a witness: {reason}")).at(at).help(help)
            })?;
            let (list, key) = (file.by_function.entry(saved.function.clone()).or_default(), saved.witness.key());
            if !list.iter().any(|other| other.file == saved.file && other.witness.key() == key) {
                list.push(saved);
            }
        }
        Ok(file)
    }

    /// The oldest first.
    pub fn of(&self, function: &Function) -> Vec<&Saved> {
        let Some(list) = self.by_function.get(&function.name) else { return Vec::new() };
        let file = self.file_of(function);
        list.iter().filter(|saved| saved.is_of(&file, &self.folder)).collect()
    }

    /// Reads the file again and changes it, while other runs wait. It is written only if a witness comes or goes.
    pub fn update(&self, change: impl FnOnce(&mut WitnessFile)) -> Result<(), Diagnostic> {
        // The file itself is replaced, so the lock is on its folder. A file system without locks still gets whole files.
        let _lock = File::open(&self.folder).inspect(|folder| _ = folder.lock());
        let mut file = WitnessFile::read(&self.path)?;
        change(&mut file);
        if file.needs_writing { write_atomically(&self.path, &file.text()) } else { Ok(()) }
    }

    pub fn add(&mut self, function: &Function, finding: &Finding) {
        let (witness, name, kind) = (finding.witness(), &function.name, finding.kind.clone());
        let key = witness.key();
        if self.of(function).iter().all(|saved| saved.witness.key() != key) {
            let saved =
                Saved { file: self.file_of(function), function: name.clone(), kind, witness, others: Map::new() };
            self.by_function.entry(name.clone()).or_default().push(saved);
            self.needs_writing = true;
        }
    }

    pub fn remove(&mut self, function: &Function, keys: &BTreeSet<String>) {
        if !keys.is_empty() {
            let file = self.file_of(function);
            let list = self.by_function.entry(function.name.clone()).or_default();
            list.retain(|saved| !(saved.is_of(&file, &self.folder) && keys.contains(&saved.witness.key())));
            self.needs_writing = true;
        }
    }

    fn file_of(&self, function: &Function) -> String {
        let path = Path::new(&function.file).canonicalize().unwrap_or_else(|_| function.file.clone().into());
        relative_path(&self.folder, &path).to_string_lossy().into_owned()
    }

    fn text(&self) -> String {
        let mut all: Vec<&Saved> = self.by_function.values().flatten().collect();
        all.sort_by_key(|saved| &saved.file);
        let header = serde_json::json!({ FORMAT.key: FORMAT.version }).to_string();
        let lines = all.iter().map(|saved| serde_json::to_string(saved).expect("a witness has only string keys"));
        [header].into_iter().chain(lines).map(|line| line + if self.has_crlf { "\r\n" } else { "\n" }).collect()
    }
}

impl Saved {
    /// Once its own file is gone, it goes with any function of its name.
    fn is_of(&self, file: &str, folder: &Path) -> bool {
        self.file == file || !folder.join(&self.file).exists()
    }
}

fn parse(line: &str) -> Result<Saved, String> {
    let saved: Saved = serde_json::from_str(line).map_err(|error| {
        let reason = error.to_string();
        reason.rsplit_once(" at line ").map_or(&*reason, |(reason, _)| reason).to_owned()
    })?;
    let is_too_long = saved.witness.earlier.len() >= MOST_CALLS;
    if is_too_long { Err(format!("it has more than {MOST_CALLS} calls")) } else { Ok(saved) }
}
