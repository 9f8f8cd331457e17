//! A killed run, a full disk, a damaged cache and runs at once lose nothing, and spoil no later run.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::tool::{Done, findings, folder_with};

const C: &str = "//@ requires 0 <= n <= 20;\nint share(int n) { return 200 / (n - 7); }\n\
    //@ requires 0 <= n <= 20;\nint split(int n) { return 100 / (n - 9); }\n";
const RUST: &str = "//@ requires 0 <= n <= 20;\npub fn share(n: i32) -> i32 { 200 / (n - 7) }\n\
    //@ requires 0 <= n <= 20;\npub fn split(n: i32) -> i32 { 100 / (n - 9) }\n";
const MANIFEST: &str = "[package]\nname = \"shares\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[workspace]\n";

/// Code under `code`, with a cache of its own beside it.
struct Team {
    folder: tempfile::TempDir,
    tests: &'static str,
}

fn teams() -> [Team; 2] {
    [
        Team { folder: folder_with(&[("code/shares.c", C)]), tests: "tests.c" },
        Team { folder: folder_with(&[("code/Cargo.toml", MANIFEST), ("code/src/lib.rs", RUST)]), tests: "tests.rs" },
    ]
}

impl Team {
    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn outputs(&self) -> [(&str, &str); 4] {
        [
            ("--write-baseline", "baseline.json"),
            ("--witnesses", "witnesses.jsonl"),
            ("--html", "page.html"),
            ("--emit-tests", self.tests),
        ]
    }

    /// A check that writes every kind of file, in a shell that has done `first`.
    fn command(&self, first: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", &format!("{first}\nexec \"$@\""), "sh", env!("CARGO_BIN_EXE_seamline")]);
        command.args(["check", "code", "--runs", "300", "--format", "json"]);
        command.args(self.outputs().iter().flat_map(|&(flag, file)| [flag, file]));
        command.current_dir(&self.folder).env_remove("SEAMLINE_NO_CACHE");
        command.env("SEAMLINE_CACHE", self.path("cache")).env("TMPDIR", self.folder.path());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn start(&self, more: &[&str]) -> Child {
        self.command("").args(more).spawn().unwrap()
    }

    fn assert_next_run_is_right(&self) {
        assert_eq!(faults(self.start(&[])), [json!(["share", 2, 7]), json!(["split", 4, 9])]);
        self.assert_files_are_whole();
    }

    fn assert_files_are_whole(&self) {
        let [baseline, witnesses, page, tests] =
            self.outputs().map(|(_, file)| fs::read_to_string(self.path(file)).unwrap());
        let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap();
        let names = |entries: &[Value]| entries.iter().map(|entry| entry["function"].clone()).collect::<Vec<_>>();
        assert_eq!(names(findings(&parse(&baseline))), ["share", "split"]);
        assert_eq!(names(&witnesses.lines().skip(1).map(parse).collect::<Vec<_>>()), ["share", "split"]);
        assert!(page.trim_end().ends_with("</html>"));
        assert!(["}\n", "0};\n#endif\n"].iter().any(|end| tests.ends_with(end)), "{tests}");
    }
}

/// The function, line and input of each division by zero.
fn faults(run: Child) -> Vec<Value> {
    let done = Done::from(run.wait_with_output().unwrap());
    assert_eq!(done.status, 0, "{}", done.err);
    let report: Value = serde_json::from_str(&done.out).unwrap();
    let fault = |function: &Value| {
        let [finding] = &function["known"].as_array().unwrap()[..] else { panic!("{function:#}") };
        assert_eq!(finding["kind"], "division-by-zero");
        json!([function["name"], finding["line"], finding["input"]["n"]])
    };
    report["functions"].as_array().unwrap().iter().map(fault).collect()
}

/// Links are passed over: a crate's copy in the cache has them to the folders around the crate.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let files = |entry: fs::DirEntry| match entry.file_type() {
        Ok(kind) if kind.is_dir() => files_in(&entry.path()),
        Ok(kind) if kind.is_file() => vec![entry.path()],
        _ => Vec::new(),
    };
    fs::read_dir(folder).into_iter().flatten().flatten().flat_map(files).collect()
}

#[test]
fn a_killed_run_spoils_nothing() {
    for team in teams() {
        team.assert_next_run_is_right();
        // Past this size the system kills the process, in the middle of the page.
        let killed = team.command("ulimit -c 0; ulimit -f 8").output().unwrap();
        assert_eq!(killed.status.code(), None, "{killed:?}");
        team.assert_files_are_whole();

        let half = files_in(&team.path("cache")).len() / 2;
        fs::remove_dir_all(team.path("cache")).unwrap();
        let mut run = team.start(&[]);
        while files_in(&team.path("cache")).len() < half && run.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        run.kill().and_then(|()| run.wait()).unwrap();
        team.assert_files_are_whole();
        team.assert_next_run_is_right();
    }
}

#[test]
fn a_full_disk_is_an_error_that_leaves_old_files_whole() {
    for team in teams() {
        let assert_fails = |command: &mut Command, words: &str| {
            let done = Done::from(command.output().unwrap());
            assert!(done.status == 2 && done.err.contains(words), "{}: {}", done.status, done.err);
        };
        let with_room_for = |blocks: u32| team.command(&format!("trap '' XFSZ; ulimit -f {blocks}"));
        assert_fails(&mut with_room_for(0), "folders with room");
        team.assert_next_run_is_right();
        assert_fails(&mut with_room_for(8), "cannot write page.html");
        team.assert_files_are_whole();
        assert_fails(&mut with_room_for(0), "error");
        team.assert_files_are_whole();
        if let Ok(full) = File::options().write(true).open("/dev/full") {
            assert_fails(team.command("").stdout(full), "cannot write the report");
        }
        team.assert_next_run_is_right();
    }
}

#[test]
fn a_damaged_cache_changes_no_result() {
    let damages: [fn(&mut Vec<u8>); 2] = [
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.iter_mut().filter(|byte| **byte == b'7').for_each(|byte| *byte = b'8'),
    ];
    for team in teams() {
        team.assert_next_run_is_right();
        for damage in damages {
            let files = files_in(&team.path("cache"));
            assert!(files.len() > 2);
            for file in files {
                let mut bytes = fs::read(&file).unwrap();
                damage(&mut bytes);
                fs::write(file, bytes).unwrap();
            }
            team.assert_next_run_is_right();
        }
    }
}

#[test]
fn runs_at_once_keep_what_each_has_found() {
    for team in teams() {
        let runs = ["share", "split"].map(|name| team.start(&["-f", name]));
        assert_eq!(runs.map(faults), [[json!(["share", 2, 7])], [json!(["split", 4, 9])]]);
        team.assert_files_are_whole();
        team.assert_next_run_is_right();
    }
}
