//! Counts a function's branch outcomes with gcov, on native runs.

use std::fs;
use std::path::Path;
use std::process::Command;

use seamline_bench::peers::{Library, Prototype, bytes_of};
use seamline_bench::{Input, Result, output_of};
use serde_json::Value;
use tempfile::TempDir;

/// An instrumented program around one function.
pub struct Replayer {
    folder: TempDir,
    function: String,
}

#[derive(Clone, Copy)]
pub struct Outcome {
    pub line: u64,
    pub is_taken: bool,
}

impl Replayer {
    pub fn new(root: &Path, source: &Path, prototype: &Prototype, callees: &Library) -> Result<Replayer> {
        let folder = TempDir::new()?;
        fs::write(folder.path().join("replay.c"), include_str!("../../drivers/replay.c"))?;
        let mut gcc = Command::new("gcc");
        gcc.current_dir(&folder).args(["-w", "--coverage", "-ffp-contract=off", "-o", "replay", "replay.c"]);
        gcc.args([format!("-DFUNCTION={}", prototype.name), format!("-DARITY={}", prototype.arity)]);
        gcc.args(fs::read_to_string(root.join("flags"))?.lines()).arg("-include").arg(source);
        output_of(gcc.arg(callees.archive()).arg("-lm"))?;
        Ok(Replayer { folder, function: prototype.name.clone() })
    }

    pub fn replay(&self, inputs: &[Input]) -> Result<Vec<Outcome>> {
        let file = self.folder.path().join("inputs");
        fs::write(&file, bytes_of(inputs))?;
        output_of(self.command().stdin(fs::File::open(file)?))?;
        self.take_outcomes()
    }

    /// Also gives the number of samples.
    pub fn sample(&self, seconds: f64) -> Result<(Vec<Outcome>, usize)> {
        let samples = String::from_utf8(output_of(self.command().arg(seconds.to_string()))?)?.trim().parse()?;
        Ok((self.take_outcomes()?, samples))
    }

    fn command(&self) -> Command {
        Command::new(self.folder.path().join("replay"))
    }

    /// Reads the counters and removes them, so that the next run starts from none.
    fn take_outcomes(&self) -> Result<Vec<Outcome>> {
        let mut paths = fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path());
        let counters = paths.find(|path| path.extension().is_some_and(|end| end == "gcda")).ok_or("no counters")?;
        let mut gcov = Command::new("gcov");
        let report =
            output_of(gcov.current_dir(&self.folder).args(["-b", "--json-format", "--stdout"]).arg(&counters))?;
        fs::remove_file(counters)?;
        Ok(outcomes(&serde_json::from_slice(&report)?, &self.function))
    }
}

fn outcomes(report: &Value, function: &str) -> Vec<Outcome> {
    let lines = items(&report["files"]).flat_map(|file| items(&file["lines"]));
    let mut outcomes = Vec::new();
    for own in lines.filter(|line| line["function_name"] == function) {
        let line = own["line_number"].as_u64().unwrap_or(0);
        outcomes.extend(items(&own["branches"]).map(|branch| Outcome { line, is_taken: branch["count"] != 0 }));
    }
    outcomes
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

#[test]
fn only_the_functions_own_branches_count() {
    let line = |function, number| serde_json::json!({"function_name": function, "line_number": number, "branches": [{"count": 3}, {"count": 0}]});
    let report = serde_json::json!({"files": [{"lines": [line("main", 4), line("sin", 9)]}]});
    let found: Vec<_> = outcomes(&report, "sin").iter().map(|it| (it.line, it.is_taken)).collect();
    assert_eq!(found, [(9, true), (9, false)]);
}
