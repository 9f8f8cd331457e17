//! Reads the JSON files that an earlier run wrote.

use std::path::Path;

use ir::{Diagnostic, Position};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// A format with a version.
pub struct Stored {
    /// As in "this is not a baseline".
    pub what: &'static str,
    /// The field that has the version.
    pub key: &'static str,
    pub version: u32,
    /// The option that writes it.
    pub writer: &'static str,
}

pub fn parse<T: DeserializeOwned>(format: &Stored, path: &Path, text: &str) -> Result<T, Diagnostic> {
    let Stored { what, key, version, writer } = format;
    let (name, help) = (path.display(), format!("{writer} writes {what}"));
    let refuse = |error: serde_json::Error| {
        if error.is_eof() {
            let state = if text.trim().is_empty() { "empty" } else { "cut short" };
            return Diagnostic::new(format!("{name} is {state}")).help("the job that wrote it failed; run it again");
        }
        let reason = error.to_string();
        let reason = reason.rsplit_once(" at line ").map_or(&*reason, |(reason, _)| reason);
        let at =
            Position { path: path.to_owned(), line: error.line() as u32, column: error.column() as u32, text: None };
        Diagnostic::new(format!("{name} is not {what}: {reason}")).at(at).help(&help)
    };
    match serde_json::from_str::<Value>(text).map_err(refuse)?[key].as_u64() {
        Some(found) if found > u64::from(*version) => {
            let message = format!("{name} is {what} of version {found}, and this seamline reads version {version}");
            Err(Diagnostic::new(message).help("upgrade seamline"))
        }
        Some(1..) => serde_json::from_str(text).map_err(refuse),
        _ => Err(Diagnostic::new(format!("{name} is not {what}: it has no `{key}` number")).help(&help)),
    }
}
