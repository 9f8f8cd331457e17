//! Damaged text gives errors, never a panic or a hang.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use seamline_llvm::{Linker, Module};

use crate::support::{CLANGS, Files, compile};

/// Links all that a text defines, and says whether it could be indexed.
fn link_everything(text: Vec<u8>) -> bool {
    let Ok(files) = Files::parse([text]) else { return false };
    let mut linker = Linker::new(&files);
    for definition in files.modules[0].definitions() {
        let _ = (linker.function(0, &definition.symbol), linker.global(0, &definition.symbol));
    }
    let _ = (linker.type_named(0, "struct vec"), linker.enumerator(0, "x"));
    true
}

#[test]
fn mangled_text_never_panics() {
    let words = "0 -1 18446744073709551615 i0 i1 i999 ptr void double {} [ < ( \" !1 %x @ring zeroinitializer \u{e9}";
    let words: Vec<&str> = words.split(' ').collect();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for clang in CLANGS.iter() {
        let text = String::from_utf8(compile(clang, include_str!("samples.c"), &[])).unwrap();
        let original: Vec<&str> = text.split_inclusive([' ', ',', '\n', '(', ')']).collect();
        let mut indexed = 0;
        for round in 0..150 {
            let mut pieces: Vec<String> = original.iter().map(|&piece| piece.into()).collect();
            for _ in 0..1 << (round % 9) {
                let at = random.random_range(0..pieces.len());
                let ending = original[at].chars().last().unwrap();
                pieces[at] = match random.random_range(0..3) {
                    0 => ending.into(),
                    1 => original[random.random_range(0..original.len())].into(),
                    _ => format!("{}{ending}", words[random.random_range(0..words.len())]),
                };
            }
            let mut bytes = pieces.concat().into_bytes();
            if round % 10 == 0 {
                bytes.truncate(random.random_range(1..bytes.len()));
                bytes.push(0xff);
            }
            indexed += usize::from(link_everything(bytes));
        }
        assert!(indexed > 50, "{clang}: only {indexed} texts got past the index");
    }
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
