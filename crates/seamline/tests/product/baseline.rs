//! `--baseline`, `--write-baseline` and `--deny`.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::tool::{Done, folder_with, run};

const SOURCE: &str = "int sum(int a, int b) {\n  if (a > 5) return a + b;\n  return 0;\n}\n\
                      double step(double x) { return x < 1 ? 0 : 1; }\n";

fn seamline(folder: &Path, words: &str) -> Done {
    run(folder, &shlex::split(&format!("{words} --runs 3000")).unwrap().iter().map(String::as_str).collect::<Vec<_>>())
}

/// The exit status, the new findings and the stale entries.
fn compared(folder: &Path, words: &str) -> (i32, String, String) {
    let done = seamline(folder, &format!("{words} --format json"));
    let report: Value = serde_json::from_str(&done.out).expect(&done.err);
    let list = |value: &Value| value.as_array().unwrap().clone();
    let new = list(&report["functions"]).into_iter().flat_map(|function| list(&function["findings"]));
    let new: Vec<String> = new.map(|it| format!("{}:{}", it["kind"].as_str().unwrap(), it["line"])).collect();
    let stale = list(&report["baseline"]["stale"]).into_iter();
    let stale: Vec<String> = stale.map(|it| format!("{}:{}", it["function"], it["reason"]).replace('"', "")).collect();
    (done.status, new.join(" "), stale.join(" "))
}

/// A project with the baseline that the first release wrote for it.
fn accepted() -> tempfile::TempDir {
    folder_with(&[("src/a.c", SOURCE), ("known.json", include_str!("stored/baseline-1.json"))])
}

#[test]
fn a_baseline_outlasts_layout_seeds_and_folders() {
    let folder = accepted();
    assert_eq!(seamline(folder.path(), "check src --write-baseline new.json").status, 0);
    let written = fs::read_to_string(folder.path().join("new.json")).unwrap();
    assert_eq!(written, include_str!("stored/baseline-1.json"));
    fs::write(folder.path().join("new.json"), format!("\u{feff}{}", written.replace('\n', "\r\n"))).unwrap();
    let spread = "\r\ndouble step(double x)\r\n{\r\n  return x<1\r\n ? 0 : 1;\r\n}\r\n\
                  int sum(int a,int b){ if(a>5){ return a /* sic */\r\n+b; } return 0; }";
    fs::write(folder.path().join("src/a.c"), spread).unwrap();
    let outcome = compared(&folder.path().join("src"), "check a.c --baseline ../new.json --seed 9 --deny warnings");
    assert_eq!(outcome, (0, "".into(), "".into()));
    fs::rename(folder.path().join("src/a.c"), folder.path().join("src/b.c")).unwrap();
    assert_eq!(compared(folder.path(), "check src --baseline new.json"), (0, "".into(), "".into()));
}

#[test]
fn a_baseline_hides_nothing_new() {
    let folder = accepted();
    let more = SOURCE.replace("return 0;", "if (a < -5) return a + b;\n  return a * b;");
    fs::write(folder.path().join("src/a.c"), more.replace("double step", "/*@ continuous; */ double step")).unwrap();
    let outcome = compared(folder.path(), "check src --baseline known.json");
    assert_eq!(outcome, (1, "overflow:3 overflow:4 jump:6".into(), "step:out-of-budget".into()));
}

#[test]
fn of_two_like_statements_the_one_on_a_changed_line_is_new() {
    let folder = accepted();
    fs::write(folder.path().join("src/a.c"), SOURCE.replace("{\n", "{\n  if (a < -5) return a + b;\n")).unwrap();
    assert_eq!(compared(folder.path(), "check src --baseline known.json"), (1, "overflow:2".into(), "".into()));
}

#[test]
fn only_what_was_examined_or_is_gone_is_stale() {
    let folder = accepted();
    let rewritten = |words: &str| {
        let (status, _, stale) = compared(folder.path(), &format!("{words} --write-baseline known.json"));
        (status, stale, fs::read_to_string(folder.path().join("known.json")).unwrap().matches("\"kind\"").count())
    };
    fs::write(folder.path().join("src/a.c"), SOURCE.replace("a + b", "b")).unwrap();
    for partial in ["check src -f step", "check src --shard 2/2", "seams src", "check src --range x=0..2"] {
        assert_eq!(rewritten(partial), (0, "".into(), 2), "{partial}");
    }
    fs::write(folder.path().join("src/a.c"), "int sum(int a) { return a; }").unwrap();
    let failed = seamline(folder.path(), "check src --spec 'requires (' --write-baseline known.json");
    assert!(failed.status == 2 && failed.err.contains("not written"), "{}", failed.err);
    assert_eq!(rewritten("check src"), (0, "step:function-gone sum:not-found".into(), 0));
}

#[test]
fn the_settings_can_deny_and_name_the_baseline() {
    let folder = accepted();
    let status = |settings: &str| {
        fs::write(folder.path().join("seamline.toml"), settings).unwrap();
        seamline(folder.path(), "seams src").status
    };
    assert_eq!(["", "deny = 'warnings'", "deny = 'warnings'\nbaseline = 'known.json'"].map(status), [0, 1, 0]);
    let replay = run(folder.path(), &["run", "src", "-f", "sum", "--input", r#"{"a": 2147483647, "b": 1}"#]);
    assert_eq!(replay.status, 1);
}

#[test]
fn a_bad_baseline_is_refused_and_left_alone() {
    let folder = folder_with(&[("a.c", SOURCE), ("2.json", r#"{"version": 2}"#), ("cut.json", r#"{"version": 1, "#)]);
    let refusals = [
        ("--baseline none.json", "cannot read none.json"),
        ("--baseline cut.json", "cut short"),
        ("--write-baseline 2.json", "version 2"),
        ("--write-baseline a.c", "not a baseline"),
        ("--write-baseline no/such.json", "cannot write"),
    ];
    for (words, message) in refusals {
        let done = seamline(folder.path(), &format!("check a.c {words}"));
        assert!(done.status == 2 && done.out.is_empty() && done.err.contains(message), "{}", done.err);
    }
    assert_eq!(fs::read_to_string(folder.path().join("a.c")).unwrap(), SOURCE);
}
