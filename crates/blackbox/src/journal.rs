//! Every execution, as a line of JSON, so that a run that was stopped need not pay for any again.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use ir::{Diagnostic, Position};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Failure;

const VERSION: u64 = 1;
const START_AGAIN: &str = "remove it to start again, or name another journal";

/// The file is locked for as long as this lives.
pub struct Journal {
    file: File,
    path: PathBuf,
    /// By the text of an input, which tells -0 from 0, what it gave last.
    records: HashMap<String, Record>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    Answer(Value),
    Failure(Failure),
}

#[derive(Serialize, Deserialize)]
struct Line {
    input: Value,
    #[serde(flatten)]
    record: Record,
}

impl Journal {
    /// Creates it, or reads one that was written for the same `identity`, which is an object.
    pub fn open(path: &Path, identity: Value) -> Result<Journal, Diagnostic> {
        let failed = |error: io::Error| cannot_use(path, &error);
        path.parent().map_or(Ok(()), fs::create_dir_all).map_err(failed)?;
        let file = File::options().read(true).append(true).create(true).open(path).map_err(failed)?;
        if !file.metadata().map_err(failed)?.is_file() {
            return Err(failed(io::Error::other("it is no ordinary file")));
        }
        file.try_lock().map_err(|error| match error {
            TryLockError::Error(error) => failed(error),
            TryLockError::WouldBlock => Diagnostic::new(format!("another run is using the journal {}", path.display()))
                .help("wait for it to end, or name another journal"),
        })?;
        let mut journal = Journal { file, path: path.into(), records: HashMap::new() };
        let mut bytes = Vec::new();
        journal.file.read_to_end(&mut bytes).map_err(failed)?;
        let header = format!("{}\n", json!({"seamline_journal": VERSION, "subject": identity}));
        if header.as_bytes().starts_with(&bytes) {
            journal.file.write_all(&header.as_bytes()[bytes.len()..]).map_err(failed)?;
            return Ok(journal);
        }
        // An editor may have dropped the last line's end.
        let last = bytes.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let lacks_end = serde_json::from_slice::<Line>(last).is_ok();
        bytes.extend(lacks_end.then_some(b'\n'));
        // Any other last line with no end was torn, and its execution was never used.
        let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        let mut lines = bytes[..whole].split_inclusive(|&byte| byte == b'\n');
        let first = lines.next().unwrap_or_default();
        journal.check_header(first.strip_prefix("\u{feff}".as_bytes()).unwrap_or(first), &identity)?;
        for (line, text) in (2..).zip(lines).filter(|(_, text)| !text.trim_ascii().is_empty()) {
            let Line { input, record } = serde_json::from_slice(text).map_err(|_| {
                let position = Position { path: path.into(), line, column: 1, text: None };
                Diagnostic::new("this line of the journal is damaged").at(position).help("remove the line")
            })?;
            journal.records.insert(input.to_string(), record);
        }
        if lacks_end { journal.file.write_all(b"\n") } else { journal.file.set_len(whole as u64) }.map_err(failed)?;
        Ok(journal)
    }

    pub fn get(&self, input: &Value) -> Option<&Record> {
        self.records.get(&input.to_string())
    }

    /// The line has left this process when this returns.
    pub fn append(&mut self, input: Value, record: Record) -> Result<(), Diagnostic> {
        let line = Line { input, record };
        let text = format!("{}\n", json!(line));
        self.file.write_all(text.as_bytes()).map_err(|error| cannot_use(&self.path, &error))?;
        self.records.insert(line.input.to_string(), line.record);
        Ok(())
    }

    fn check_header(&self, line: &[u8], identity: &Value) -> Result<(), Diagnostic> {
        let (header, path): (Value, _) = (serde_json::from_slice(line).unwrap_or_default(), self.path.display());
        let mut fields = identity.as_object().into_iter().flatten();
        let problem = match header["seamline_journal"].as_u64() {
            None if matches!(line, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) => {
                return Err(Diagnostic::new(format!("the journal {path} is UTF-16")).help("save it as UTF-8"));
            }
            None => return Err(Diagnostic::new(format!("{path} is no journal of seamline")).help("name another file")),
            Some(VERSION) if header["subject"] == *identity => return Ok(()),
            Some(VERSION) => match fields.find(|(key, value)| header["subject"][key] != **value) {
                Some((key, _)) if let Some(old) = header["subject"][key].as_str() => {
                    format!("was written for the {key} `{old}`")
                }
                Some((key, _)) if !header["subject"][key].is_null() => format!("was written before the {key} changed"),
                _ => "was written for another subject".into(),
            },
            Some(other) => format!("has version {other}, and this seamline reads version {VERSION}"),
        };
        Err(Diagnostic::new(format!("the journal {path} {problem}")).help(START_AGAIN))
    }
}

impl Drop for Journal {
    /// Closing is not enough while a process that another thread is starting shares the file.
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}

fn cannot_use(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot write the journal {}: {error}", path.display())).help("name another journal")
}
