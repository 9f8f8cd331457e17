//! `perturb`: counts that can be worked out by hand, samples, replays, and the inputs that users give.

use std::path::Path;

use serde_json::{Value, json};

use crate::tool::{assert_replays, findings, folder_with, functions, run, subjects};

fn entry(name: &str, options: &[&str]) -> Value {
    functions(&subjects(), &[&["perturb", "perturb.c", "-f", name], options].concat()).remove(0)
}

fn study(name: &str, options: &[&str]) -> Value {
    entry(name, options)["perturb"].take()
}

fn counts(of: &Value) -> [u64; 5] {
    ["runs", "correct", "wrong", "crashed", "hung"].map(|key| of[key].as_u64().unwrap())
}

fn points(study: &Value) -> &[Value] {
    study["points"].as_array().unwrap()
}

fn replayed(folder: &Path, failing: &Value) -> Value {
    let words = shlex::split(failing["replay"].as_str().unwrap()).unwrap();
    functions(folder, &words[1..].iter().map(String::as_str).collect::<Vec<_>>())[0]["perturb"]["replayed"].take()
}

#[test]
fn each_evaluation_has_one_run() {
    let found = study("sum_to", &["--inputs", "all", "--model", "PONE"]);
    // Of the 230 tests of `i <= n`, a larger `i` matters at i = n, and a larger `n` at i = n + 1.
    let expected = json!([
        ["0", 20, 0, "fragile"],
        ["1", 20, 0, "fragile"],
        ["i", 230, 210, "robust"],
        ["n", 230, 210, "robust"],
        ["i", 210, 0, "fragile"],
        ["n > 99 ? -1 : sum", 20, 0, "fragile"],
        ["n", 20, 20, "antifragile"],
        ["99", 20, 20, "antifragile"],
        ["sum", 20, 0, "fragile"],
    ]);
    let row = |point: &Value| json!([point["text"], point["runs"], point["correct"], point["class"]]);
    assert_eq!(points(&found).iter().map(row).collect::<Value>(), expected);
    assert_eq!((&found["extent"], &found["untried"][0]["text"]), (&json!("exhaustive"), &json!("-1")));
    let text = run(&subjects(), &["perturb", "perturb.c", "-f", "sum_to", "--inputs", "all"]).out;
    let row = text.lines().find(|line| line.contains("91.3% robust")).unwrap();
    assert_eq!(row.find('~'), text.lines().find_map(|line| line.find("i <= n")));
}

#[test]
fn all_means_each_admitted_input_once() {
    assert_eq!(study("few", &["--inputs", "all"])["inputs"], 1 + 9 + 27);
    let refused = run(&subjects(), &["perturb", "perturb.c", "-f", "total", "--inputs", "all"]);
    assert!(refused.status == 2 && refused.err.contains("too many inputs"), "{}", refused.err);
}

#[test]
fn generated_inputs_are_distinct_and_admitted() {
    assert_eq!(study("few", &["--inputs", "99", "--runs", "9"])["inputs"], 37);
    assert_eq!(study("picky", &["--inputs", "3", "--runs", "9"])["inputs"], 3);
}

#[test]
fn an_input_that_fails_unperturbed_is_a_finding() {
    let found = entry("share", &["--inputs", "all"]);
    assert_eq!([&found["perturb"]["inputs"], &found["perturb"]["left_out"], &found["runs"]], [6, 1, 18]);
    assert_eq!(findings(&found)[0]["input"], json!({"d": 0}));
    assert_replays(&subjects(), &findings(&found)[0]);
}

#[test]
fn the_contract_judges_by_default_and_is_not_perturbed() {
    assert_eq!(counts(&study("twice", &["--inputs", "all"])), [30, 30, 0, 0, 0]);
    assert_eq!(counts(&study("twice", &["--inputs", "all", "--oracle", "same"])), [30, 0, 30, 0, 0]);
    assert_eq!(study("twice", &["--inputs", "all", "--model", "bit-flip:1"])["correct"], 0);
    let correct = |model| study("same", &["--runs", "99", "--model", model])["correct"].take();
    assert_eq!(["ulp", "nudge", "nudge:1e-12", "float-bit-flip:63"].map(correct), [20, 0, 20, 0]);
}

#[test]
fn neither_the_mode_nor_the_cores_change_a_result() {
    for runs in ["99999", "3000"] {
        let with = |mode, jobs| study("mixed", &["--inputs", "12", "--runs", runs, "--mode", mode, "-j", jobs]);
        let plain = with("rerun", "1");
        assert!(counts(&plain).iter().all(|&count| count > 0), "{:?}", counts(&plain));
        assert_eq!(plain, with("resume", "2"));
    }
}

#[test]
fn a_sample_says_so_and_brackets_the_truth() {
    let whole = study("sum_to", &["--inputs", "all"]);
    let [sample, other] = ["1", "2"].map(|seed| study("sum_to", &["--inputs", "all", "--runs", "300", "--seed", seed]));
    assert_eq!((&sample["extent"], &sample["runs"], &sample["space"]), (&json!("sample"), &json!(300), &whole["runs"]));
    assert_ne!(sample["points"], other["points"]);
    let [low, high] = [0, 1].map(|end| sample["interval"][end].as_f64().unwrap());
    assert!((low..high).contains(&(460.0 / 790.0)) && high - low < 0.12, "{low} to {high}");
    assert!(points(&sample).iter().all(|point| point["interval"].is_array()) && whole["interval"].is_null());
}

#[test]
fn each_kind_of_failing_case_replays() {
    let found = study("mixed", &["--inputs", "12", "--runs", "99999"]);
    for ending in ["wrong", "crashed", "hung"] {
        let failing = points(&found).iter().map(|point| &point["failing"]).find(|it| it["ending"] == ending).unwrap();
        let again = replayed(&subjects(), failing);
        assert!(["input", "ending", "message"].iter().all(|&key| again[key] == failing[key]), "{failing:#} {again:#}");
    }
    let one = &study("sum_to", &["--input", r#"{"n": 5}"#, "--point", "5:16", "--evaluation", "3"])["replayed"];
    assert_eq!([&one["value"], &one["unperturbed"]["result"], &one["perturbed"]["result"]], [3, 15, 16]);
}

#[test]
fn files_are_read_as_people_save_them() {
    let source = std::fs::read_to_string(subjects().join("perturb.c")).unwrap();
    let long = json!({"a": vec![1; 200], "n": 200});
    let folder = folder_with(&[
        ("f.c", &source),
        ("seamline.toml", "[function.total]\ninputs = 'my inputs.jsonl'"),
        ("my inputs.jsonl", &format!("\u{feff}\r\n{long}\r\n \r\n{{\"a\": [7], \"n\": 1}}")),
        ("short.jsonl", "{\"a\": [], \"n\": 0}\n\n{\"a\": [1], \"n\": 2}\n"),
        ("broken.jsonl", "{\"a\": [], \"n\": 0}\n{\"a\": [1,\n"),
    ]);
    let found = functions(folder.path(), &["perturb", "f.c", "-f", "total"])[0]["perturb"].take();
    assert_eq!([&found["inputs"], &found["runs"]], [2, (4 * 200 + 5) + (4 + 5)]);
    let failing = &points(&found)[0]["failing"];
    assert!(failing["replay"].as_str().unwrap().contains("--pick 2"), "{failing:#}");
    assert_eq!(replayed(folder.path(), failing)["message"], "returns 201, not 200");
    for place in ["short.jsonl:3", "broken.jsonl:2"] {
        let done = run(folder.path(), &["perturb", "f.c", "-f", "total", "--inputs", &place[..place.len() - 2]]);
        assert!(done.status == 2 && done.err.contains(place), "{}", done.err);
    }
}

#[test]
fn the_end_of_a_long_output_is_compared_too() {
    let source = "//@ requires 1 <= x <= 2;\npub fn last(x: u8) -> Vec<u8> {\n    let mut all = vec![0; 99];\n    \
                  all[98] = x;\n    all\n}\n";
    let folder = folder_with(&[("f.rs", source)]);
    let found = functions(folder.path(), &["perturb", "f.rs", "--inputs", "all"])[0]["perturb"].take();
    let stored = points(&found).iter().find(|point| point["text"] == "x").unwrap();
    assert_eq!(stored["failing"]["message"], "`result[98]` is 2, not 1");
}

#[test]
fn a_result_that_is_not_compared_gets_a_note() {
    let source = "#include <stdlib.h>\nint *boxed(int n) { int *p = malloc(4); *p = n; return p; }\n\
                  //@ ensures *\\result == n;\nint *judged(int n) { return boxed(n); }\nint plain(int n) { return n; }\n";
    let found = functions(folder_with(&[("f.c", source)]).path(), &["perturb", "f.c", "--inputs", "3"]);
    let has_note = |entry: &Value| entry["notes"].to_string().contains("which is not compared");
    assert_eq!(found.iter().map(has_note).collect::<Vec<_>>(), [true, false, false]);
    assert_eq!(found[1]["perturb"]["wrong"], 6);
}
