//! Damaged text gives errors, never a panic or a hang.

use seamline_llvm::{Linker, Module};

use crate::fuzz::fuzz;
use crate::support::{CLANGS, Files, compile};

#[test]
fn mutants_are_refused_or_run() {
    let sources = [
        include_str!("samples.c"),
        include_str!("../../../conformance/tests/conformance/c/awkward.c"),
        include_str!("../../../harness/tests/subjects/universal.c"),
    ];
    let texts = CLANGS.iter().flat_map(|clang| sources.map(|source| compile(clang, source, &[])));
    fuzz(&texts.map(|text| String::from_utf8(text).unwrap()).collect::<Vec<_>>(), "test.c", 500);
}

#[test]
fn errors_name_the_line() {
    let error = |text: &[u8]| Module::parse(text.to_vec()).err().unwrap();
    assert_eq!(error(b"; fine\n\xff\xfe"), "line 2 of the LLVM text is not understood");
    assert_eq!(error(b"\n\ndefine void @f() {\n  ret"), "line 3 of the LLVM text starts a function that never ends");
    assert!(error(b"target datalayout = \"E-p:32:32\"").contains("big-endian"));
}

#[test]
fn cycles_and_depth_are_bounded() {
    let deep = format!("@g = global {}i8{} zeroinitializer", "[1 x ".repeat(100_000), "]".repeat(100_000));
    let chain: String = (0..5000).map(|link| format!("@g{link} = global ptr @g{}\n", link + 1)).collect();
    let cases = [
        (deep, "nested too deeply"),
        (format!("@g = global ptr @g0\n{chain}"), "very long chain"),
        ("%t = type { %t, %t }\n@g = global %t zeroinitializer".into(), "nested too deeply"),
        ("@g = alias i8, ptr @g".into(), "cycle"),
        ("@g = global [18446744073709551615 x i64] zeroinitializer".into(), "too large"),
    ];
    for (text, expected) in cases {
        let files = Files::parse([text.into_bytes()]).unwrap();
        let error = Linker::new(&files).global(0, "g").unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}
