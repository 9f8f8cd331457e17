//! The native tests of findings fail, each for its own reason, and pass once the code is mended.

use std::path::Path;
use std::process::Command;

use crate::tool::{folder_with, run};

/// Whether the tests pass, and what they print.
fn build_and_run(folder: &Path, compile: &str) -> (bool, String) {
    let words: Vec<&str> = compile.split(' ').collect();
    let built = Command::new(words[0]).current_dir(folder).args(&words[1..]).args(["-o", "tests"]).output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let mut tests = Command::new(folder.join("tests"));
    let seconds = if compile.contains("mended") { "60" } else { "2" };
    let output = tests.env("ASAN_OPTIONS", "symbolize=0").env("SEAMLINE_SECONDS", seconds).output().unwrap();
    (output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}

fn assert_says(text: &str, phrases: &str) {
    phrases.split('|').for_each(|phrase| assert!(text.contains(phrase), "no `{phrase}` in {text}"));
}

#[test]
fn in_c() {
    let folder = folder_with(&[("a.c", include_str!("subjects/mending.c"))]);
    let done = run(folder.path(), &["check", "a.c", "--runs", "5000", "--calls", "3", "--emit-tests", "tests.c"]);
    assert_says(&(done.out + &done.err), "no test is written for annotated");
    let compile = "gcc -fsanitize=address,undefined,float-cast-overflow -DSEAMLINE_SECONDS=1 tests.c -lm";
    let (passes, text) = build_and_run(folder.path(), compile);
    assert!(!passes);
    assert_says(&text, "0 passed, 15 failed|signed integer overflow|outside the range|heap-buffer-overflow|is NaN");
    assert_says(&text, "out.value goes from|ran out of time|Assertion|still those|out of bounds|division by zero");
    let (passes, text) = build_and_run(folder.path(), &format!("{compile} -DMENDED"));
    assert!(passes && text.contains("15 passed"), "{text}");

    // Another wrong answer is no cure, and undefined behaviour does not pass for want of sanitizers.
    let source = include_str!("subjects/mending.c").replace("x / 2", "x + 2");
    std::fs::write(folder.path().join("a.c"), source).unwrap();
    assert_says(&build_and_run(folder.path(), "gcc tests.c -lm -DMENDED").1, "result breaks|needs the sanitizers");
}

#[test]
fn in_rust() {
    let folder = folder_with(&[("a.rs", include_str!("subjects/mending.rs"))]);
    run(folder.path(), &["check", "a.rs", "--runs", "5000", "--calls", "3", "--emit-tests", "tests.rs"]);
    let compile = "rustc --edition 2021 --test tests.rs";
    let (passes, text) = build_and_run(folder.path(), compile);
    assert!(!passes);
    assert_says(
        &text,
        "0 passed; 6 failed|add with overflow|is NaN|goes from|did not return|still those|counter.0 < 3",
    );
    let (passes, text) = build_and_run(folder.path(), &format!("{compile} --cfg mended"));
    assert!(passes && text.contains("6 passed"), "{text}");
}

#[test]
fn inline_definitions_and_tables_behind_macros_link() {
    let header =
        "#pragma once\n#define API extern\nAPI const int table[];\ninline int pick(int k) { return table[k & 1]; }\n";
    let source = "#include \"a.h\"\nint f(int k) { return 1 / pick(k); }\n";
    let folder = folder_with(&[("a.h", header), ("a.c", source), ("b.c", "const int table[] = {1, 0};\n")]);
    run(folder.path(), &["check", ".", "-f", "f", "--runs", "100", "--emit-tests", "tests.c"]);
    assert_says(&build_and_run(folder.path(), "gcc -fsanitize=address,undefined tests.c").1, "division by zero");
}
