//! Real code that nobody wrote for seamline.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::compare::{Code, compare};

#[test]
fn fdlibm_gives_the_native_results() {
    let tally = compare(&unpack("fdlibm"), &front::compilers()[..1], 0, 500);
    println!("{tally:#?}");
    assert!(tally.is_clean() && tally.functions >= 200, "see the tally above");
}

pub fn unpack(name: &str) -> Code {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scripts/corpus");
    let output = Command::new(script).arg(name).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let root = PathBuf::from(String::from_utf8(output.stdout).unwrap().trim_end());
    let read = |file: &str| std::fs::read_to_string(root.join(file)).unwrap();
    let commands: Vec<serde_json::Value> = serde_json::from_str(&read("compile_commands.json")).unwrap();
    let files = commands.iter().map(|command| command["file"].as_str().unwrap().into()).collect();
    let flags = read("flags").lines().map(str::to_owned).collect();
    Code { root, files, flags, has_state: false, steps: 20_000 }
}
