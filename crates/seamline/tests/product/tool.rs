//! Runs the binary.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

pub fn subjects() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/product/subjects")
}

pub fn command(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_seamline"));
    command.current_dir(folder).env("SEAMLINE_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    command.env("SEAMLINE_NO_CACHE", "1");
    command
}

pub struct Done {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl From<Output> for Done {
    fn from(output: Output) -> Done {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Done { status: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }
}

pub fn run(folder: &Path, arguments: &[&str]) -> Done {
    command(folder).args(arguments).output().unwrap().into()
}

/// The functions of the JSON report, after checking that the exit status agrees with it.
pub fn functions(folder: &Path, arguments: &[&str]) -> Vec<Value> {
    let done = run(folder, &[&arguments[..1], &["--format", "json"], &arguments[1..]].concat());
    assert!(done.status < 2, "{}", done.err);
    let functions = serde_json::from_str::<Value>(&done.out).unwrap()["functions"].as_array().unwrap().clone();
    assert_eq!(done.status == 1, functions.iter().flat_map(findings).any(|finding| finding["level"] == "error"));
    functions
}

/// Every function of a file, with a budget that does not depend on the machine's load.
pub fn examine(verb: &str, file: &str) -> Vec<Value> {
    let functions = functions(&subjects(), &[verb, file, "--runs", "3000000"]);
    assert!(functions.iter().all(|function| function["skipped"].is_null()), "{functions:#?}");
    functions
}

pub fn findings(function: &Value) -> &[Value] {
    function["findings"].as_array().unwrap()
}

/// The words after `marker` in the nearest comment above a function that starts with it.
pub fn expectation(function: &Value, marker: &str) -> Vec<String> {
    let source = std::fs::read_to_string(subjects().join(function["file"].as_str().unwrap())).unwrap();
    let above = source.lines().take(function["line"].as_u64().unwrap() as usize);
    above.filter_map(|line| line.strip_prefix(marker)).last().unwrap().split_whitespace().map(str::to_owned).collect()
}

/// Runs a finding's replay command, and checks that it gives the same finding.
pub fn assert_replays(folder: &Path, finding: &Value) {
    let words = shlex::split(finding["replay"].as_str().unwrap()).unwrap();
    let again = functions(folder, &words[1..].iter().map(String::as_str).collect::<Vec<_>>());
    let same = |other: &Value| ["kind", "level", "line", "input", "size"].iter().all(|&key| other[key] == finding[key]);
    assert!(findings(&again[0]).iter().any(same), "{finding:#} replays as {:#}", again[0]);
}

pub fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}
