//! Ordinary Rust gives the results that it gives natively.

use std::process::Command;

use ir::Exit;

use crate::support::{Crate, rustc, subject};

#[test]
fn results_agree_with_native_code() {
    let folder = tempfile::tempdir().unwrap();
    let printed = Command::new(rustc(&subject("ordinary.rs"), "--cfg native", folder.path())).output().unwrap();
    assert!(printed.status.success(), "{}", String::from_utf8_lossy(&printed.stderr));
    let printed = String::from_utf8(printed.stdout).unwrap();
    let rows: Vec<Vec<&str>> =
        printed.lines().filter_map(|line| Some(line.strip_prefix("= ")?.split(' ').collect())).collect();
    assert!(rows.len() > 100);
    for compiled in Crate::in_each_mode("ordinary.rs") {
        for calls in rows.chunk_by(|a, b| a[0] == b[0]) {
            let inputs: Vec<[u64; 2]> = calls.iter().map(|row| [1, 2].map(|at| row[at].parse().unwrap())).collect();
            let expected: Vec<&str> = calls.iter().map(|row| row[3]).collect();
            assert_eq!(compiled.outcomes(calls[0][0], &inputs), expected, "{} with {}", calls[0][0], compiled.mode);
        }
    }
}

#[test]
fn iterators_become_plain_loops() {
    for compiled in Crate::in_each_mode("loops.rs") {
        for (name, most_branches) in [("counted", 2), ("zipped", 3), ("windowed", 4), ("chained", 3)] {
            let (mut program, entry) = compiled.program(name);
            passes::simplify(&mut program, entry);
            // The subject may stay a function of its own.
            let defined: Vec<_> = program.functions.values().filter(|function| function.is_defined()).collect();
            let slots: usize = defined.iter().map(|function| function.slots.len()).sum();
            let exits = defined.iter().flat_map(|function| function.blocks.values()).map(|block| &block.exit);
            let branches = exits.filter(|exit| matches!(exit, Exit::Branch { .. } | Exit::Switch { .. })).count();
            assert!(defined.len() <= 2 && slots <= 1, "{name} with {}:\n{program}", compiled.mode);
            assert!(branches <= most_branches, "{name} with {}:\n{program}", compiled.mode);
        }
    }
}
