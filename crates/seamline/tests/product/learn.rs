use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::tool::*;

const FUNCTIONS: &str = r"
//@ requires -4 <= x <= 4 && -4 <= y <= 4; ensures \result >= 0;
double bowl(double x, double y) { return (x - 1.3) * (x - 1.3) + (y + x) * (y + x) - 0.0001; }
//@ requires 0 <= x <= 1; ensures \result <= 2;
double sound(double x) { return 1 + x * x - x; }
//@ requires 0 <= a[0] <= 5 && 0 <= a[1] <= 5; ensures out[0] + out[1] >= 0;
void pair(const double a[2], double out[2]) { out[0] = (a[0] - 2.2) * (a[0] - 2.2); out[1] = (a[1] - 3.1) * (a[1] - 3.1) - 0.001; }
int ratio(int a, int b) { return a / b; }
int long_list(const short a[2000]) { return 100 / (a[1999] > 0); }
int beyond(const int *a, int k) { return k > 0 ? a[1L << 44] : 0; }
double fragile(double x) { if (x > 0.9) __builtin_trap(); return x; }
";

/// Logs each input, and acts on `sys.argv[1]` above 0.9.
const PROGRAM: &str = r#"
import json, sys
for line in sys.stdin:
    print(line, end="", file=open("log", "a"))
    x = json.loads(line)["x"]
    if x > 0.9: exec(sys.argv[1])
    print(json.dumps((x - 0.3) ** 2 + (x > 0.7)), flush=True)
"#;

fn words(line: &str) -> Vec<String> {
    shlex::split(line).unwrap()
}

fn entry(folder: &Path, line: &str) -> Value {
    functions(folder, &words(line).iter().map(String::as_str).collect::<Vec<_>>()).remove(0)
}

fn assert_refused(folder: &Path, line: &str, message: &str) {
    let done = run(folder, &words(line).iter().map(String::as_str).collect::<Vec<_>>());
    assert!(done.status == 2 && done.err.contains(message), "{line}: {} {}{}", done.status, done.out, done.err);
}

fn black_box(action: &str) -> String {
    format!("--exec 'python3 -S box.py \"{action}\"' --signature 'double f(double x)' --range x=0..1")
}

fn logged(folder: &Path) -> usize {
    std::fs::read_to_string(folder.join("log")).unwrap().lines().count()
}

#[test]
fn a_narrow_violation_takes_few_runs_and_ends_the_search() {
    let folder = folder_with(&[("a.c", FUNCTIONS)]);
    for name in ["bowl", "pair"] {
        let function = entry(folder.path(), &format!("learn a.c -f {name} --runs 200"));
        assert_replays(folder.path(), &findings(&function)[0]);
        let points = function["learn"]["points"].as_array().unwrap();
        assert_eq!(function["runs"], points.len());
        let broken = points.iter().position(|point| point["margin"].as_f64().unwrap() < 0.0);
        assert_eq!(broken, Some(points.len() - 1));
    }
}

#[test]
fn the_reported_spheres_reproduce_a_quadratic() {
    let folder = folder_with(&[("a.c", FUNCTIONS)]);
    let function = entry(folder.path(), "learn a.c -f sound --runs 30");
    assert!(findings(&function).is_empty() && function["runs"] == 30);
    let number = |value: &Value| value.as_f64().unwrap();
    let spheres = function["learn"]["spheres"].as_array().unwrap();
    let agrees = |sphere: &&Value| {
        let (x, polynomial) =
            (number(&sphere["centre"][0]) + 0.5 * number(&sphere["radius"]), &sphere["polynomials"][0]);
        let terms =
            polynomial["coefficients"].as_array().unwrap().iter().zip(polynomial["factors"].as_array().unwrap());
        let sum: f64 =
            terms.map(|(c, factors)| number(c) * 0.5f64.powi(factors.as_array().unwrap().len() as i32)).sum();
        (sum - (1.0 + x * x - x)).abs() < 1e-6
    };
    assert!(spheres.iter().filter(agrees).count() >= 20, "{spheres:#?}");
}

#[test]
fn failures_are_found_with_no_contract() {
    let folder = folder_with(&[("a.c", FUNCTIONS)]);
    for name in ["ratio", "long_list"] {
        let function = entry(folder.path(), &format!("learn a.c -f {name} --runs 200"));
        assert_replays(folder.path(), &findings(&function)[0]);
        assert!(function["notes"].to_string().contains("would guide it"));
    }
}

#[test]
fn the_example_of_the_manual_is_refuted() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let function = entry(
        &root,
        r"learn --exec 'python3 -B adapters/python.py examples.motor:efficiency' --range speed=0..6000
        --signature 'double efficiency(double speed, double torque)' --range torque=0..200 --spec 'ensures \result <= 1;'",
    );
    assert!(function["name"] == "efficiency" && findings(&function)[0]["result"].as_f64().unwrap() > 1.0);
    assert_replays(&root, &findings(&function)[0]);
}

#[test]
fn a_crash_is_a_finding_with_its_stderr() {
    let folder = folder_with(&[("box.py", PROGRAM)]);
    let function = entry(folder.path(), &format!("learn {}", black_box("1/0")));
    let finding = &findings(&function)[0];
    assert!(finding["input"]["x"].as_f64().unwrap() > 0.9);
    assert!(finding["stderr"].as_str().unwrap().contains("ZeroDivisionError"));
    assert_replays(folder.path(), finding);
}

#[test]
fn a_stall_is_a_finding_and_leaves_no_process() {
    let folder = folder_with(&[]);
    let stall = r#"--exec 'sleep 60 & echo $! >> pids; wait' --signature 'double f(double x)' --timeout 0.3"#;
    let function = entry(folder.path(), &format!("run {stall} --input '{}'", json!({"x": 1.0})));
    assert_eq!(findings(&function)[0]["kind"], "hang");
    for pid in std::fs::read_to_string(folder.path().join("pids")).unwrap_or_default().lines() {
        let is_gone = |_| {
            std::thread::sleep(std::time::Duration::from_millis(10));
            !std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
        };
        assert!((0..1000).any(is_gone), "{pid} still runs");
    }
}

#[test]
fn what_cannot_be_tested_is_refused() {
    let folder = folder_with(&[("box.py", PROGRAM)]);
    assert_refused(folder.path(), &format!("learn {}", black_box("print(x, x)")), "no JSON");
    assert_refused(folder.path(), "run --exec no-such-program --signature 'int f(void)'", "could not be started");
    assert_refused(folder.path(), "learn --exec no-such-program --signature 'int f(int n)'", "answered no input");
    assert_refused(folder.path(), &format!("run {} --input '{}'", black_box("pass"), json!({"x": 2})), "requires");
    assert_refused(folder.path(), "learn --exec cat", "--signature");
    assert_refused(folder.path(), &format!("learn box.py {}", black_box("pass")), "cannot be used with");
}

#[test]
fn a_journal_resumes_without_paying_again() {
    let folder = folder_with(&[("box.py", PROGRAM)]);
    let line = format!(r"learn {} --spec 'ensures \result < 9;' --journal runs.jsonl", black_box("pass"));
    entry(folder.path(), &format!("{line} --runs 12"));
    let resumed = entry(folder.path(), &format!("{line} --runs 20"));
    assert_eq!([&resumed["runs"], &resumed["reused"]], [8, 12]);
    assert_eq!(logged(folder.path()), 20);
}

#[test]
fn a_shared_library_may_crash() {
    let folder = folder_with(&[("a.c", FUNCTIONS)]);
    let built = Command::new("cc").args(words("-shared -fPIC a.c -o liba.so")).current_dir(folder.path()).status();
    assert!(built.unwrap().success());
    let function =
        entry(folder.path(), "learn --library liba.so --signature 'double fragile(double x)' --range x=0..1");
    assert!(findings(&function)[0]["input"]["x"].as_f64().unwrap() > 0.9);
    assert_replays(folder.path(), &findings(&function)[0]);
    for (pointer, level) in [("*a", "warning"), ("a[2]", "error")] {
        let line = format!("learn --library liba.so --signature 'int beyond(const int {pointer}, int k)' --runs 12");
        assert_eq!(findings(&entry(folder.path(), &line))[0]["level"], level);
    }
}

#[test]
fn a_violation_that_depends_on_earlier_inputs_is_no_finding() {
    let counter = "--exec 'n=0; while read line; do n=$((n+1)); echo $n; done' --signature 'int f(int x)'";
    assert_refused(
        folder_with(&[]).path(),
        &format!(r"learn {counter} --spec 'ensures \result < 5;'"),
        "fresh process",
    );
    let tires = "--exec 'read line; echo 1; while read line; do echo nan; done' --signature 'double f(double x)'";
    assert_refused(folder_with(&[]).path(), &format!("learn {tires}"), "fresh process");
    let warms_up = "import json, sys\nfor k, line in enumerate(sys.stdin): print(int(k > 2 and json.loads(line)['x'] > 0.7), flush=True)";
    let folder = folder_with(&[("box.py", warms_up)]);
    assert_refused(folder.path(), &format!("seams {} --runs 300", black_box("")), "fresh process");
}

#[test]
fn what_a_program_prints_does_not_act_on_the_terminal() {
    for command in [r"printf '\033[2J\n'", r"printf 'a\033[2J' >&2; exit 1"] {
        let done = run(folder_with(&[]).path(), &["run", "--exec", command, "--signature", "int f(void)"]);
        let text = done.out + &done.err;
        assert!(done.status > 0 && !text.contains('\x1b'), "{text}");
    }
}

#[test]
fn a_violation_with_no_distance_leaves_no_least_margin() {
    let source = r"//@ requires 0 <= x <= 1; ensures \result < 2;
                   double f(double x) { return x > 0.9 ? __builtin_inf() : x; }";
    let function = entry(folder_with(&[("a.c", source)]).path(), "learn a.c --runs 100");
    assert!(findings(&function).len() == 1 && function["learn"]["least_margin"].is_null(), "{function:#}");
}

#[test]
fn a_jump_in_a_black_box_is_found_to_the_float() {
    let folder = folder_with(&[("box.py", PROGRAM)]);
    let function = entry(folder.path(), &format!("seams {} --runs 300", black_box("pass")));
    let [jump] = findings(&function) else { panic!("{function:#}") };
    assert_eq!([&jump["input"]["x"], &jump["neighbor"]["x"]], [0.7, 0.7f64.next_up()]);
    assert!(function["runs"] == logged(folder.path()) && logged(folder.path()) <= 302);
    assert_replays(folder.path(), jump);
}
