//! `--shard` and `merge`.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::tool::{Done, folder_with, run};

const SOURCE: &str = "double z(double x) { return x < 1 ? 0 : 1; }\nlong double wide(long double x) { return x; }\n\
                      int m(int a) { return a + 1; }\nint a(int a) { return a; }\n";

fn seamline(folder: &Path, words: &str) -> Done {
    run(folder, &words.split(' ').collect::<Vec<_>>())
}

/// Gives the exit status.
fn save(folder: &Path, file: &str, words: &str) -> i32 {
    let done = seamline(folder, &format!("{words} --format json"));
    fs::write(folder.join(file), done.out).unwrap();
    done.status
}

#[test]
fn shards_merge_to_the_whole() {
    let folder = folder_with(&[("a.c", SOURCE)]);
    let (folder, job) = (folder.path(), "check a.c --runs 2000");
    let statuses = [1, 2, 3].map(|k| save(folder, &format!("{k}"), &format!("{job} --shard {k}/3")));
    assert_eq!(statuses, [0, 0, 1]);
    for options in ["--format json", "--format sarif --deny warnings", "--format json --write-baseline known"] {
        let [merged, whole] = ["merge 3 1 2", job].map(|words| seamline(folder, &format!("{words} {options}")));
        assert_eq!((merged.status, merged.out), (whole.status, whole.out));
    }
    fs::remove_file(folder.join("a.c")).unwrap();
    let without_sources = seamline(folder, "merge 1 2 3 --baseline known");
    assert!(without_sources.status == 0 && !without_sources.out.contains("stale"), "{}", without_sources.out);
}

#[test]
fn shards_may_be_empty_or_come_from_other_checkouts() {
    let files =
        [("src/a.c", "#include \"../h/a.h\"\nint f(int a) { return inc(a); }"), ("src/b.c", SOURCE), ("build/x", "")];
    let files = [&files[..], &[("h/a.h", "static int inc(int a) { return a + 1; }")]].concat();
    let [here, there] = [0, 1].map(|_| folder_with(&files));
    let (here, job) = (here.path(), "-f f -f m --runs 2000");
    let report = |k: u8| here.join(k.to_string()).to_str().unwrap().to_owned();
    save(&there.path().join("build"), &report(1), &format!("check ../src {job} --shard 1/3"));
    save(here, &report(2), &format!("check src {job} --shard 2/3"));
    assert_eq!(save(there.path(), &report(3), &format!("check ./src {job} --shard 3/3")), 0);
    let [merged, whole] = ["merge 1 2 3".to_owned(), format!("check src {job}")].map(|words| {
        let done = seamline(here, &format!("{words} --format json"));
        let lines = done.out.lines().filter(|line| !line.contains("\"replay\""));
        (done.status, lines.collect::<Vec<_>>().join("\n"))
    });
    assert!(whole.0 == 1 && whole.1.contains("\"h/a.h\""), "{}", whole.1);
    assert_eq!(merged, whole);
}

#[test]
fn only_the_whole_can_have_nothing_to_run() {
    let folder = folder_with(&[("a.c", SOURCE)]);
    let statuses = [1, 2].map(|k| save(folder.path(), &format!("{k}"), &format!("seams a.c -f wide --shard {k}/2")));
    let merged = seamline(folder.path(), "merge 1 2");
    assert!(statuses == [0, 0] && merged.status == 2 && merged.err.contains("could not be run"), "{}", merged.err);
}

#[test]
fn what_does_not_fit_is_named() {
    let folder = folder_with(&[("a.c", "#include \"a.h\"\nint f(void) { return N; }"), ("a.h", "#define N 1")]);
    let folder = folder.path();
    for (file, words) in [
        ("one", "seams a.c --runs 9 --shard 1/2"),
        ("two", "seams a.c --runs 9 --shard 2/2 -j 1"),
        ("count", "seams a.c --runs 9 --shard 2/3"),
        ("verb", "check a.c --runs 9 --shard 2/2"),
        ("runs", "seams a.c --runs 8 --shard 2/2"),
        ("plain", "seams a.c --runs 9"),
        ("known", "seams a.c --runs 9 --shard 2/2 --write-baseline baseline"),
    ] {
        assert_eq!(save(folder, file, words), 0);
    }
    fs::write(folder.join("a.h"), "#define N 2").unwrap();
    save(folder, "header", "seams a.c --runs 9 --shard 2/2");
    let two = fs::read_to_string(folder.join("two")).unwrap();
    fs::write(folder.join("cut"), &two[..two.len() / 2]).unwrap();
    fs::write(folder.join("newer"), two.replace("\"schema\": 1", "\"schema\": 2")).unwrap();
    fs::write(folder.join("release"), two.replace(env!("CARGO_PKG_VERSION"), "99.0.0")).unwrap();
    fs::write(folder.join("saved"), format!("\u{feff}{}", two.replace('\n', "\r\n"))).unwrap();
    assert_eq!(seamline(folder, "merge one saved").status, 0);
    for (files, message) in [
        ("count", "shards 1/3, 3/3 are missing"),
        ("one two two", "shard 2/2 is given twice"),
        ("one count", "2/3 and 1/2"),
        ("one verb", "`check` and `seams`"),
        ("one runs", "`--runs 8` and `--runs 9`"),
        ("one header", "sources or settings differ"),
        ("one known", "only one has a baseline"),
        ("one release", "99.0.0"),
        ("one two plain", "plain is no shard"),
        ("one cut", "cut is cut short"),
        ("one newer", "version 2"),
    ] {
        let done = seamline(folder, &format!("merge {files}"));
        assert!(done.status == 2 && done.out.is_empty() && done.err.contains(message), "{files}: {}", done.err);
    }
}

#[test]
fn other_reports_are_joined_by_function() {
    let folder = folder_with(&[("a.c", SOURCE)]);
    for (file, words) in [("1", "prove a.c -f m -f z"), ("2", "seams a.c -f z"), ("3", "seams a.c -f z -f a --seed 1")]
    {
        save(folder.path(), file, &format!("{words} --runs 2000"));
    }
    let merged: Value = serde_json::from_str(&seamline(folder.path(), "merge 1 2 3 --format json").out).unwrap();
    let brief = |it: &Value| {
        let methods = ["prove", "seams"].map(|key| u8::from(it[key].is_object()));
        format!("{} {} {methods:?}", it["name"].as_str().unwrap(), it["findings"].as_array().unwrap().len())
    };
    let functions: Vec<String> = merged["functions"].as_array().unwrap().iter().map(brief).collect();
    assert_eq!(functions, ["z 1 [1, 1]", "m 1 [1, 0]", "a 0 [0, 1]"]);
}

#[test]
fn a_report_of_the_first_release_opens_whole() {
    let text = include_str!("stored/report-1.json");
    let later = text.replace("\"0.1.0\"", "\"99.0.0\"").replacen("\"cut_short\"", "\"novel\": 1, \"cut_short\"", 1);
    let folder = folder_with(&[("first", text), ("later", &later)]);
    let merged: Value = serde_json::from_str(&seamline(folder.path(), "merge first --format json").out).unwrap();
    assert_eq!(merged["functions"], serde_json::from_str::<Value>(text).unwrap()["functions"]);
    assert!(seamline(folder.path(), "merge later").out.contains("leaves out: `novel`"));
}
