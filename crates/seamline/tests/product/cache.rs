//! After an edit only what changed runs again, and a stored result equals a fresh one.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::tool::*;

const HEADER: &str = "#define PIVOT 7\n";
const C: &str = "#include \"limit.h\"\n\
    static int gap(int n) { return n - PIVOT; }\n\
    //@ requires 0 <= n <= 20;\n\
    int share(int n) { return 200 / gap(n); }\n\
    //@ requires 0 <= x <= 10;\n\
    double step(double x) { return x > 2.5 ? 0 : 1; }\n";
const RUST: &str = "fn gap(n: i32) -> i32 { n - 7 }\n\
    //@ requires 0 <= n <= 20;\n\
    pub fn share(n: i32) -> i32 { 200 / gap(n) }\n\
    //@ requires 0 <= x <= 10;\n\
    pub fn step(x: f64) -> f64 { if x > 2.5 { 0.0 } else { 1.0 } }\n";

fn check(folder: &Path, file: &str) -> Command {
    let mut command = command(folder);
    command.env_remove("SEAMLINE_NO_CACHE").env("SEAMLINE_CACHE", folder.join(".cache"));
    command.args(["check", file, "--runs", "2000", "--format", "json"]);
    command
}

/// The names of the functions that ran, and all functions with no word of that.
fn split(report: &Value) -> (Vec<String>, Vec<Value>) {
    let (mut ran, mut functions) = (Vec::new(), report["functions"].as_array().unwrap().clone());
    for function in &mut functions {
        if function.as_object_mut().unwrap().shift_remove("cached").is_none_or(|cached| cached == false) {
            ran.push(function["name"].as_str().unwrap().to_owned());
        }
    }
    (ran, functions)
}

#[track_caller]
fn assert_runs_again(folder: &Path, file: &str, more: &[&str], expected: &[&str]) {
    let [(ran, stored), (_, fresh)] = [&[][..], &["--no-cache"]].map(|flag| {
        let done = Done::from(check(folder, file).args(flag).args(more).output().unwrap());
        assert_eq!(done.status, 1, "{}", done.err);
        split(&serde_json::from_str(&done.out).unwrap())
    });
    assert_eq!(ran, expected);
    assert_eq!(stored, fresh);
}

fn edit(path: &Path, old: &str, new: &str) {
    let text = fs::read_to_string(path).unwrap();
    assert!(text.contains(old));
    fs::write(path, text.replacen(old, new, 1)).unwrap();
}

#[test]
fn only_what_changed_runs_again() {
    for (file, pivot_file) in [("a.c", "limit.h"), ("a.rs", "a.rs")] {
        let folder = folder_with(&[("a.c", C), ("limit.h", HEADER), ("a.rs", RUST)]);
        let (folder, all) = (folder.path(), ["gap", "share", "step"]);
        assert_runs_again(folder, file, &[], &all);
        assert_runs_again(folder, file, &[], &[]);
        edit(&folder.join(file), "", "\n// Everything moves down.\n");
        assert_runs_again(folder, file, &[], &[]);
        edit(&folder.join(pivot_file), "7", "9");
        assert_runs_again(folder, file, &[], &["gap", "share"]);
        edit(&folder.join(file), "x <= 10", "x <= 2");
        assert_runs_again(folder, file, &[], &["step"]);
        assert_runs_again(folder, file, &["--seed", "5"], &all);
        assert_runs_again(folder, file, &["-f", "share"], &[]);
        assert_runs_again(folder, file, &["-f", "share", "--range", "n=5..12"], &["share"]);
        fs::write(folder.join("seamline.toml"), "[function.step]\ncontract = 'ensures \\result == 0;'\n").unwrap();
        assert_runs_again(folder, file, &[], &["step"]);
    }
}

struct Watching(Child);

impl Drop for Watching {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn a_save_starts_a_run_and_an_error_does_not_end_the_watch() {
    let folder = folder_with(&[("a.c", C), ("limit.h", HEADER)]);
    let mut command = check(folder.path(), "a.c");
    let mut child = Watching(command.arg("--watch").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap());
    let mut reports = serde_json::Deserializer::from_reader(child.0.stdout.take().unwrap()).into_iter::<Value>();
    let mut messages = BufReader::new(child.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    let mut until_idle = || messages.by_ref().take_while(|line| !line.starts_with("watching")).collect::<String>();
    let mut next_report = || {
        let (ran, functions) = split(&reports.next().unwrap().unwrap());
        (ran.len(), findings(&functions[1])[0]["input"]["n"].as_i64().unwrap())
    };
    assert_eq!((next_report(), until_idle()), ((3, 7), String::new()));

    let header = folder.path().join("limit.h");
    edit(&header, "7", "(");
    assert!(until_idle().contains("error"));
    // As editors save.
    fs::write(folder.path().join("limit.h~"), "#define PIVOT 11\n").unwrap();
    fs::rename(folder.path().join("limit.h~"), &header).unwrap();
    assert_eq!((next_report(), until_idle()), ((2, 11), String::new()));

    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.0.id())]).status().unwrap().success());
    assert_eq!(child.0.wait().unwrap().code(), Some(1));
}
