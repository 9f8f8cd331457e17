//! Lowered code gives the same bits as native code.

use std::process::Command;

use crate::support::{CLANGS, Files};

const SAMPLES: &str = include_str!("samples.c");
const INPUTS: [f64; 16] = [
    0.0,
    -0.0,
    0.5,
    -0.5,
    2.5,
    -1.5,
    -3.0,
    7.75,
    -123.456,
    1e-40,
    5e-324,
    1e18,
    1.7e308,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

/// The result of each sample on each pair of inputs.
fn native_results(names: &[&str]) -> Vec<u64> {
    let inputs: Vec<String> = INPUTS.iter().map(|input| format!("{:#x}", input.to_bits())).collect();
    let main = format!(
        r#"#include <stdio.h>
        int main(void) {{
            union {{ uint64_t u; double d; }} in[] = {{{inputs}}};
            double (*samples[])(double, double) = {{sample_{names}}};
            for (int s = 0; s < {count}; s++) for (int i = 0; i < {size}; i++) for (int j = 0; j < {size}; j++)
                printf("%llu\n", (unsigned long long)bits(samples[s](in[i].d, in[j].d)));
        }}"#,
        inputs = inputs.join(","),
        names = names.join(", sample_"),
        count = names.len(),
        size = INPUTS.len(),
    );
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("main.c"), format!("{SAMPLES}\n{main}")).unwrap();
    let flags = ["-w", "-ffp-contract=off", "main.c", "-lm", "-o", "main"];
    assert!(Command::new(&CLANGS[0]).current_dir(&folder).args(flags).status().unwrap().success());
    let output = Command::new(folder.path().join("main")).output().unwrap();
    String::from_utf8(output.stdout).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn samples_agree_with_native_code() {
    let names: Vec<&str> = SAMPLES.lines().filter_map(|line| line.strip_prefix("SAMPLE(")?.split(')').next()).collect();
    let native = native_results(&names);
    assert_eq!(native.len(), names.len() * INPUTS.len().pow(2));
    for clang in CLANGS.iter() {
        // These flags choose between calls and intrinsics.
        for flag in ["-fmath-errno", "-fno-math-errno", "-fno-builtin"] {
            let files = Files::compile(clang, &[SAMPLES], &[flag]);
            for (name, expected) in names.iter().zip(native.chunks(INPUTS.len().pow(2))) {
                let mut runner = files.runner(&format!("sample_{name}"));
                let pairs = INPUTS.iter().flat_map(|&x| INPUTS.map(|y| [x, y]));
                for (pair, &expected) in pairs.zip(expected) {
                    let context = format!("{clang} {flag} {name}{pair:?}");
                    let found =
                        runner.run(&pair.map(f64::to_bits)).unwrap_or_else(|stop| panic!("{context}: {stop:?}"));
                    let [a, b] = [found, expected].map(f64::from_bits);
                    assert!(found == expected || a.is_nan() && b.is_nan(), "{context}: {a} is not {b}");
                }
            }
        }
    }
}
