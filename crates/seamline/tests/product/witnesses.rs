//! The file of witnesses.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::tool::{command, findings, folder_with, functions, run};

const SOURCE: &str = "\
int rare(int x) { return 1000 / (x - 123456); }
double step(double x) { return x < 2.5 ? x : x + 1; }
static int total;
int add(unsigned char n) { total += n; return 10 / (total - 300); }
int sample(void);
int sensed(void) { return 10 / (sample() ^ 77); }
";
const VERSION_1: &str = include_str!("subjects/witnesses-1.jsonl");

fn check(folder: &Path, options: &[&str]) -> Vec<Value> {
    functions(folder, &[&["check", "a.c", "--witnesses", "w.jsonl"], options].concat())
}

fn saved(folder: &Path) -> String {
    fs::read_to_string(folder.join("w.jsonl")).unwrap()
}

fn statuses(function: &Value) -> Vec<&str> {
    function["witnesses"].as_array().unwrap().iter().map(|it| it["status"].as_str().unwrap()).collect()
}

#[test]
fn known_faults_are_found_under_any_budget_and_the_file_stays_as_it_is() {
    let folder = folder_with(&[("a.c", SOURCE)]);
    let folder = folder.path();
    let first = check(folder, &["--runs", "20000", "--calls", "3"]);
    let text = saved(folder);
    assert_eq!(text.lines().count(), 1 + first.iter().flat_map(findings).count());
    assert!(["neighbor", "earlier", "sample()"].iter().all(|word| text.contains(word)), "{text}");

    fs::write(folder.join("a.c"), format!("\n\n{SOURCE}")).unwrap();
    for options in [&["--runs", "1"][..], &["--runs", "20000", "--calls", "3", "--seed", "9"]] {
        let inputs = |all: &[Value]| {
            let mut inputs: Vec<_> = all.iter().flat_map(findings).map(|it| it["input"].to_string()).collect();
            inputs.sort();
            inputs
        };
        assert_eq!(inputs(&check(folder, options)), inputs(&first));
        assert_eq!(saved(folder), text);
    }
}

#[test]
fn version_1_is_read_as_people_save_it() {
    let text = format!("\u{feff}{}\r\n", VERSION_1.replace('\n', "\r\n"));
    let folder = folder_with(&[("a.c", SOURCE), ("w.jsonl", &text), ("seamline.toml", "witnesses = 'w.jsonl'")]);
    let all = functions(folder.path(), &["check", "--runs", "1"]);
    assert!(all.iter().all(|function| statuses(function) == ["fails"]), "{all:#?}");
    assert_eq!(saved(folder.path()), text);
}

#[test]
fn mended_witnesses_stay_within_a_bound_and_unfit_ones_get_a_note() {
    let line = |name: &str, input: Value| format!("{}\n", json!({"file": "a.c", "function": name, "input": input}));
    let mended: String = (0..20).map(|x| line("f", json!({"x": x}))).collect();
    let others = [line("f", json!({"y": 1})), line("f", json!({"x": 500})), line("unseen", json!({"z": 1}))].concat();
    let source = "//@ requires 0 <= x < 100;\nint f(int x) { return x + 1; }\nint unseen(int z) { return z; }\n";
    let folder = folder_with(&[("a.c", source), ("w.jsonl", &format!("{{\"witnesses\":1}}\n{mended}{others}"))]);
    let f = &check(folder.path(), &["-f", "f", "--runs", "10"])[0];
    assert_eq!(statuses(f), [vec!["passes"; 20], vec!["unfit"; 2]].concat());
    assert!(findings(f).is_empty() && f["notes"].to_string().contains("2 saved witnesses no longer fit"), "{f:#}");
    let text = saved(folder.path());
    assert_eq!(text.lines().count(), 1 + 16 + 3);
    assert!(!text.contains(r#"{"x":3}"#) && text.contains(r#"{"x":4}"#) && text.contains("unseen"), "{text}");
}

#[test]
fn runs_at_once_lose_nothing() {
    let folder = folder_with(&[("a.c", SOURCE)]);
    let start = |name| {
        let arguments = ["check", "a.c", "--witnesses", "w.jsonl", "--runs", "5000", "-f", name];
        command(folder.path()).args(arguments).stdout(std::process::Stdio::null()).spawn().unwrap()
    };
    let names = ["rare", "step", "sensed"];
    names.map(start).into_iter().for_each(|mut child| assert!(child.wait().unwrap().code() < Some(2)));
    assert!(names.iter().all(|name| saved(folder.path()).contains(name)));
}

#[test]
fn the_cache_outlasts_saving_and_heeds_a_new_witness() {
    let folder = folder_with(&[("a.c", SOURCE)]);
    let again = || {
        let mut command = command(folder.path());
        command.env_remove("SEAMLINE_NO_CACHE").env("SEAMLINE_CACHE", folder.path().join("cache"));
        command.args(["check", "a.c", "--witnesses", "w.jsonl", "--runs", "5000", "-f", "step", "--format", "json"]);
        serde_json::from_slice::<Value>(&command.output().unwrap().stdout).unwrap()["functions"][0].take()
    };
    assert_eq!([again()["cached"].take(), again()["cached"].take()], [Value::Null, json!(true)]);
    let added = saved(folder.path()) + r#"{"file":"a.c","function":"step","input":{"x":7.0}}"#;
    fs::write(folder.path().join("w.jsonl"), added).unwrap();
    assert_eq!(statuses(&again()), ["fails", "passes"]);
}

#[test]
fn a_bad_file_is_refused_and_left_alone() {
    let cases = [
        ("{\"witnesses\":2}\n", "upgrade seamline"),
        ("{\"witnesses\":1}\n<<<<<<< HEAD\n", "w.jsonl:2"),
        ("my notes\n", "is not a file of witnesses"),
    ];
    for (text, expected) in cases {
        let folder = folder_with(&[("a.c", SOURCE), ("w.jsonl", text)]);
        let done = run(folder.path(), &["check", "a.c", "--witnesses", "w.jsonl"]);
        assert!(done.status == 2 && done.err.contains(expected), "{}", done.err);
        assert_eq!(saved(folder.path()), text);
    }
}
