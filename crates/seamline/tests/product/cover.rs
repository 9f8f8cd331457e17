use std::process::Command;

use serde_json::{Value, json};

use crate::tool::*;

fn cover(source: &str, options: &[&str]) -> Value {
    let folder = folder_with(&[("f.c", source)]);
    functions(folder.path(), &[&["cover", "f.c", "--runs", "1000000"], options].concat())[0]["cover"].clone()
}

fn inputs(cover: &Value, pair: &Value) -> [Value; 2] {
    [0, 1].map(|side| cover["tests"][pair["tests"][side].as_u64().unwrap() as usize]["input"].clone())
}

#[test]
fn the_emitted_suite_passes_natively_and_gcov_agrees_on_what_is_left() {
    let folder = folder_with(&[("branches.c", include_str!("subjects/branches.c"))]);
    let functions = functions(
        folder.path(),
        &["cover", "branches.c", "--runs", "1000000", "--emit-tests", "tests.c", "--lcov", "out.info"],
    );
    let script = "gcc --coverage -ffp-contract=off -o tests tests.c -lm && ./tests >&2 && gcov -b --json-format --stdout tests.gcda";
    let native = Command::new("sh").current_dir(&folder).args(["-c", script]).output().unwrap();
    assert!(native.status.success(), "{}", String::from_utf8_lossy(&native.stderr));
    let gcov: Value = serde_json::from_slice(&native.stdout).unwrap();
    let lines: Vec<&Value> =
        gcov["files"].as_array().unwrap().iter().flat_map(|file| file["lines"].as_array().unwrap()).collect();
    let mut dead_in_all = 0;
    for function in &functions {
        let (cover, dead) = (&function["cover"], expectation(function, "// dead")[0].parse::<usize>().unwrap());
        let own = lines.iter().filter(|line| line["function_name"] == function["name"]);
        let counts: Vec<&Value> =
            own.flat_map(|line| line["branches"].as_array().unwrap()).map(|branch| &branch["count"]).collect();
        let untaken = counts.iter().filter(|count| ***count == 0).count();
        assert_eq!(
            (untaken, &cover["infeasible"], &cover["covered"]),
            (dead, &json!(dead), &json!(counts.len() - dead)),
            "{function:#}"
        );
        assert!(cover["tests"].as_array().unwrap().len() < counts.len() + 1);
        dead_in_all += dead;
    }
    let lcov = std::fs::read_to_string(folder.path().join("out.info")).unwrap();
    assert_eq!(lcov.lines().filter(|line| line.starts_with("BRDA:") && line.ends_with(",0")).count(), dead_in_all);
}

#[test]
fn what_only_the_search_cannot_reach_stays_open() {
    for source in [
        "static int mode; void set(int m) { mode = m; }\nint f(int x) { if (mode == 3) return x; return 0; }",
        "/*@ requires 0 <= n <= 1000000 && \\valid(a + (0 .. n - 1)); */\nint f(const int *a, int n) { if (n > 500000) return a[0]; return 0; }",
        "int f(int *a, int *b) { *a = 1; *b = 2; if (*a == 2) return 1; return 0; }",
    ] {
        let cover = cover(source, &["-f", "f"]);
        assert_eq!(
            (&cover["branches"], &cover["covered"], &cover["infeasible"]),
            (&json!(2), &json!(1), &json!(0)),
            "{source}"
        );
    }
}

#[test]
fn each_independence_pair_shows_its_condition() {
    let source =
        "int f(int a, int b, int c, int d) { if ((a == 11 || b == 222) && (c == 3333 || d > 0)) return 1; return 0; }";
    let cover = cover(source, &["--criteria", "mcdc"]);
    let pairs = cover["mcdc"].as_array().unwrap();
    assert!(pairs.len() == 4 && cover["tests"].as_array().unwrap().len() <= 6, "{cover:#}");
    for (condition, pair) in pairs.iter().enumerate() {
        let truths =
            inputs(&cover, pair).map(|i| [i["a"] == 11, i["b"] == 222, i["c"] == 3333, i["d"].as_i64() > Some(0)]);
        let evaluated = truths.map(|[a, b, c, _]| [true, !a, a || b, (a || b) && !c]);
        let results = truths.map(|[a, b, c, d]| (a || b) && (c || d));
        let differing: Vec<usize> =
            (0..4).filter(|&k| evaluated[0][k] && evaluated[1][k] && truths[0][k] != truths[1][k]).collect();
        assert!(results[0] != results[1] && differing == [condition], "{cover:#}");
    }
}

#[test]
fn boundary_values_are_adjacent() {
    let cover = cover(
        "int f(int n, double x) { if (n <= 1000) return 0; if (x < 0.3) return 1; return 2; }",
        &["--criteria", "boundary"],
    );
    let values = |index: usize, name: &str| {
        let [a, b] = inputs(&cover, &cover["boundary"][index]).map(|input| input[name].as_f64().unwrap());
        (a.min(b), a.max(b))
    };
    assert_eq!((values(0, "n"), values(1, "x")), ((1000.0, 1001.0), (0.3f64.next_down(), 0.3)));
}

#[test]
fn random_paths_vary_in_length() {
    let source = "/*@ requires 1 <= a <= 1000000 && 1 <= b <= 1000000; */\nint f(int a, int b) { while (a != b) if (a < b) b -= a; else a -= b; return a; }";
    let cover = cover(source, &["--paths", "20"]);
    let lengths: std::collections::BTreeSet<_> =
        cover["path_lengths"].as_array().unwrap().iter().map(Value::as_u64).collect();
    assert!(cover["tests"].as_array().unwrap().len() == 20 && lengths.len() > 3, "{cover:#}");
}

#[test]
fn the_users_sources_are_not_overwritten() {
    let folder = folder_with(&[("f.c", "int f(int x) { return x; }")]);
    assert_eq!(run(folder.path(), &["cover", "f.c", "--emit-tests", "f.c"]).status, 2);
    assert_eq!(std::fs::read_to_string(folder.path().join("f.c")).unwrap(), "int f(int x) { return x; }");
}
