//! The interpreter, the JIT and native code under gcc's sanitizers agree, bit for bit and fault for fault.
//! What `prove` and `certify` say is true of every run.

mod certificates;
mod compare;
#[cfg(feature = "corpus")]
mod corpus;
mod csmith;
mod generator;
mod inputs;
#[cfg(feature = "corpus")]
mod libm_crate;
mod native;
mod seeds;
mod soundness;

use std::ops::Range;
use std::path::Path;

use compare::{Code, Tally, compare};
use ir::FaultKind;
use rayon::prelude::*;
use seeds::seeds;

#[test]
fn random_programs_give_the_native_results() {
    let tally = compare_programs("sound", seeds(12), generator::sound_program);
    assert!(tally.returned > 0 && tally.faults.is_empty(), "{tally:?}");
}

#[test]
fn planted_faults_are_those_that_the_sanitizers_find() {
    let seeds = seeds(8);
    let tally = compare_programs("faulty", seeds.clone(), generator::faulty_program);
    if seeds.count() >= 8 {
        use FaultKind::*;
        let kinds = [Overflow, Bounds, DivisionByZero, Shift, Conversion, Memory];
        assert!(tally.returned > 0 && kinds.iter().all(|kind| tally.faults.contains_key(kind)), "{tally:?}");
    }
}

#[test]
fn awkward_features_give_the_native_results() {
    let tally = compare_source("awkward.c", include_str!("c/awkward.c"), 0, 200);
    assert!(tally.returned > 0 && tally.faults.is_empty(), "{tally:?}");
}

fn compare_programs(label: &str, seeds: Range<u64>, generate: fn(u64) -> String) -> Tally {
    let compare_one = |seed| compare_source(&format!("{label}{seed}.c"), &generate(seed), seed, 12);
    let tally = seeds.into_par_iter().map(compare_one).reduce(Tally::default, Tally::join);
    println!("{tally:?}");
    tally
}

/// Every public function must run to its end or to a fault. A file that fails stays, to be looked at.
fn compare_source(name: &str, text: &str, seed: u64, runs: usize) -> Tally {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let path = folder.join(name);
    std::fs::write(&path, text).unwrap();
    let code =
        Code { root: path.clone(), files: vec![path.clone()], flags: Vec::new(), has_state: true, steps: 5_000_000 };
    let tally = compare(&code, &front::compilers(), seed, runs);
    assert!(tally.is_clean() && tally.passed_over.is_empty() && tally.too_long == 0, "{}: {tally:#?}", path.display());
    std::fs::remove_file(path).unwrap();
    tally
}
