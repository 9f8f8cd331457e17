use std::path::PathBuf;

use crate::{ODD_FLOATS, Sample, TESTS_PER_FUNCTION};

const SHAPES: &str = include_str!("subjects/shapes.c");
const FLAGS: [&str; 6] = ["-Wall", "-Werror", "-ffp-contract=off", "-lm", "-o", "run"];

fn assert_passes_everywhere(sample: &Sample, file: &str, count: usize) {
    let clangs = front::compilers().into_iter().map(|compiler| (compiler.path, "-O0"));
    for (compiler, level) in clangs.chain([(PathBuf::from("gcc"), "-O0"), (PathBuf::from("gcc"), "-O1")]) {
        sample.build(compiler, &[&[file, level][..], &FLAGS].concat());
        sample.assert_passes(count);
    }
}

#[test]
fn every_shape_of_input_and_effect_passes() {
    let mut sample = Sample::new(&[("my *src/it's.c", SHAPES)], &["my *src/it's.c"], &[], &[]);
    for [double, float] in ODD_FLOATS {
        sample.add("bits_of", &[double]);
        sample.add("bits_of_float", &[float]);
        sample.add("quotient", &[double, double]);
    }
    sample.add("extremes", &[1 << 63, 1 << 31, u64::MAX, 1]);
    sample.add("extremes", &[1 << 63, 1 << 31, u64::MAX, 0]);
    let emitted = sample.emit("out/tests.c");
    assert_eq!(emitted.notes, ["what `count` leaves in `calls` is not compared: a test cannot name it"]);
    assert!(emitted.text.contains("#include \"../my *src/it's.c\""));
    assert_passes_everywhere(&sample, "out/tests.c", sample.test_count());
}

#[test]
fn each_tampered_expectation_fails_and_says_how() {
    let mut sample = Sample::new(&[("shapes.c", SHAPES)], &["shapes.c"], &[], &[]);
    let names = ["count", "mirror", "transpose", "split", "negate", "pivot", "conjugate", "consume"];
    names.iter().for_each(|name| sample.tamper(name));
    sample.emit("tests.c");
    sample.build("gcc", &[&["tests.c"][..], &FLAGS].concat());
    let (passes, text) = sample.run();
    assert!(!passes && text.contains(&format!(" {} failed", names.len())), "{text}");
    assert!(text.contains("FAIL count #1: the result is 1, expected 0"), "{text}");
    assert!(text.contains("FAIL transpose #1: m[1][1] is "), "{text}");
}

#[test]
fn undefined_functions_get_stubs_and_registers_a_note() {
    let sample = Sample::new(&[("board.c", include_str!("subjects/board.c"))], &["board.c"], &[], &["untested"]);
    let emitted = sample.emit("tests.c");
    let left_out: Vec<_> = emitted.notes.iter().map(|note| note.split(':').next().unwrap()).collect();
    assert_eq!(left_out, ["`status` is left out", "`start` is left out"]);
    assert!(emitted.text.contains(&emitted.notes[0]));
    assert_passes_everywhere(&sample, "tests.c", 3 * TESTS_PER_FUNCTION);
}

const FIRST: &str = "#include \"kit.h\"\n#define STEP 1\nstruct box { int a; };\nstatic int state = 1;\n\
    static int helper(struct box b) { return state += b.a & STEP; }\n\
    int first(pair p) { return helper((struct box){p.a}) + second(p.b) + table[p.b & 1]; }\n";
const SECOND: &str = "#include \"kit.h\"\n#define STEP 6\nstruct box { char b; };\nstatic int state = 20;\n\
    static int helper(int x) { return state ^= x & STEP; }\nint second(int x) { return helper(x); }\n";
const HEADER: &str = "typedef struct { int a, b; } pair;\nint second(int);\nextern const int table[2];\n";

fn several_files(header: &str) -> Sample {
    let files = [("a.c", FIRST), ("b.c", SECOND), ("kit.h", header), ("table.c", "const int table[2] = {5, 9};\n")];
    Sample::new(&files, &["."], &[], &[])
}

#[test]
fn private_names_of_several_files_do_not_clash() {
    let sample = several_files(&format!("#pragma once\n{HEADER}"));
    sample.emit("tests.c");
    assert_passes_everywhere(&sample, "tests.c", 4 * TESTS_PER_FUNCTION);
}

#[test]
fn the_commands_in_the_header_compile_files_apart() {
    let sample = several_files(HEADER);
    let crate::Emitted { text, notes, .. } = sample.emit("tests.c");
    assert!(notes.iter().any(|note| note.starts_with("`kit.h` has no include guard")), "{notes:?}");
    let commands = text.lines().skip_while(|line| !line.contains("for n in")).take(2).map(|line| &line[2..]);
    sample.build("sh", &["-ec", &format!("{}\nmv tests run", commands.collect::<Vec<_>>().join("\n"))]);
    sample.assert_passes(4 * TESTS_PER_FUNCTION);
}

#[test]
fn two_programs_may_define_one_name() {
    let files = [("a.c", "int mask(int x) { return x & 5; }\n"), ("b.c", "long mask(long x) { return x | 2; }\n")];
    let sample = Sample::new(&files, &["."], &[], &[]);
    sample.emit("tests.c");
    assert_passes_everywhere(&sample, "tests.c", 2 * TESTS_PER_FUNCTION);
}
