//! Csmith's programs give the native checksum (Yang, Chen, Eide and Regehr, PLDI 2011).

use std::path::Path;
use std::process::Command;

use rayon::prelude::*;

use crate::compare::{Code, Tally, compare};
use crate::native::output;
use crate::seeds::seeds;

/// To seamline a volatile that nothing writes is an input, so there are none.
const OPTIONS: &str = "--no-argc --no-volatiles --concise --max-funcs 4 --max-block-depth 3 --max-array-len-per-dim 4";
/// Taken in turn.
const VARIATIONS: [&str; 4] = ["", "--inline-function --max-pointer-depth 3", "--no-packed-struct", "--no-pointers"];

#[test]
fn csmith_programs_give_the_native_checksum_and_no_finding() {
    let compilers = front::compilers();
    let compare_one = |seed: u64| {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("csmith{seed}.c"));
        std::fs::write(&path, program(seed)).unwrap();
        // seamline does not look at alignment, and Csmith takes the addresses of packed fields.
        let flags = vec!["-fno-sanitize=alignment".into()];
        let code = Code { root: path.clone(), files: vec![path.clone()], flags, has_state: true, steps: 200_000 };
        let compiler = &compilers[seed as usize % compilers.len()];
        let mut tally = compare(&code, std::slice::from_ref(compiler), seed, 1);
        if tally.is_clean() && tally.passed_over.is_empty() {
            std::fs::remove_file(&path).unwrap();
        }
        let remarks = tally.differences.iter_mut().chain(&mut tally.passed_over);
        remarks.for_each(|remark| *remark = format!("{}: {remark}", path.display()));
        tally
    };
    // A fault is a difference unless the sanitizers find it too.
    let tally = seeds(4).into_par_iter().map(compare_one).reduce(Tally::default, Tally::join);
    println!("{tally:?}");
    // Adjacent bit-fields are one integer to clang, and the IR has none beyond 128 bits.
    let are_known_skips = tally.passed_over.iter().all(|reason| reason.contains("uses an integer of"));
    assert!(tally.is_clean() && are_known_skips && tally.returned > tally.too_long, "{tally:#?}");
}

/// With a function that returns the checksum in place of `main`.
fn program(seed: u64) -> String {
    // Csmith leaves a file in its working folder.
    let folder = tempfile::tempdir().unwrap();
    let mut csmith = Command::new("csmith");
    csmith.current_dir(&folder).args(["--seed", &seed.to_string()]).args(OPTIONS.split(' '));
    output(csmith.args(VARIATIONS[seed as usize % VARIATIONS.len()].split_whitespace()))
        .replace("#include \"csmith.h\"", "#include <csmith/csmith.h>")
        .replace("int main (void)", "#define platform_main_end(sum, flag) return sum\nuint32_t checksum(void)")
}
