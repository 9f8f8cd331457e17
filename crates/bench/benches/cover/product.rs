//! Runs `seamline cover` as a user would.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use seamline_bench::{Result, output_of};
use serde_json::Value;

use crate::gcov::items;

/// Runs a command, and prints after its output the kilobytes of its largest process. Status 1 only tells of findings.
const WITH_PEAK_MEMORY: &str = "import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status not in (0, 1))";

pub struct Run {
    report: Value,
    pub seconds: f64,
    pub megabytes: f64,
}

/// The release binary of this workspace.
pub fn build() -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(env!("CARGO_MANIFEST_DIR")).args(["build", "--release", "-p", "seamline"]);
    output_of(cargo.stderr(Stdio::inherit()))?;
    // A benchmark is in `deps`, beside which the binary is.
    Ok(std::env::current_exe()?.with_file_name("../seamline"))
}

impl Run {
    pub fn new(binary: &Path, root: &Path, names: &[String], seconds_each: f64) -> Result<Run> {
        let mut command = Command::new("python3");
        command.args(["-c", WITH_PEAK_MEMORY]).arg(binary).arg("cover").arg(root);
        command.args(["--no-cache", "--format", "json", "--time", &seconds_each.to_string()]);
        let started = Instant::now();
        let output = String::from_utf8(output_of(command.args(names.iter().flat_map(|name| ["-f", name])))?)?;
        let seconds = started.elapsed().as_secs_f64();
        let (report, kilobytes) = output.trim_end().rsplit_once('\n').ok_or("seamline wrote no report")?;
        Ok(Run { report: serde_json::from_str(report)?, seconds, megabytes: kilobytes.parse::<f64>()? / 1024.0 })
    }

    /// The report's `cover` for a function.
    pub fn cover(&self, name: &str) -> Result<&Value> {
        let function = items(&self.report["functions"]).find(|function| function["name"] == name);
        let function = function.ok_or(format!("seamline did not find `{name}`"))?;
        Ok(function.get("cover").ok_or(format!("seamline skipped `{name}`: {}", function["skipped"]))?)
    }
}
