use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::tool::*;

const STEP: &str =
    "/*@ requires 0 <= x <= 10; continuous; */\ndouble step(double x) { return x > 2.71 ? 0.0 : 1.414; }\n";

#[test]
fn a_jump_reads_like_a_compiler_diagnostic() {
    let done = run(folder_with(&[("my step.c", STEP)]).path(), &["seams", "my step.c"]);
    let expected = r#"error[jump]: `step` jumps by 1.414 along `x`, but must be continuous
 --> my step.c:2:34
  |
2 | double step(double x) { return x > 2.71 ? 0.0 : 1.414; }
  |                                  ^ the two inputs part here
  |
  = input: x = 2.71                gives 1.414
  = input: x = 2.7100000000000004  gives 0.0
  = size: 1.414, or 100% of the output there
  = replay: seamline run 'my step.c' -f step --input '{"x":2.71}' --neighbor '{"x":2.7100000000000004}'

1 error and 0 warnings in 1 function ("#;
    assert!(done.status == 1 && done.out.starts_with(expected), "{}", done.out);
}

#[test]
fn run_shows_the_result_and_the_outputs() {
    let folder =
        folder_with(&[("f.c", "int calls;\nint halve(double x, double *half) { calls++; *half = x / 2; return 7; }")]);
    let function = &functions(folder.path(), &["run", "f.c", "--input", r#"{"x": 3}"#])[0];
    assert_eq!((&function["result"], &function["outputs"]), (&json!(7), &json!({"half": [1.5], "calls": 1})));
}

#[test]
fn bad_input_gets_status_2_and_a_clear_error() {
    let folder = folder_with(&[
        ("step.c", STEP),
        ("broken.c", "double f(double x) { return x +; }\n"),
        ("typo.c", "/*@ requires 0 <= y <= 1; */\ndouble f(double x) { return x; }\n"),
        ("empty.c", ""),
        ("count.c", "#include <stdio.h>\nint f(void) { int n = 0; printf(\"ab%n\", &n); return n == 2 ? 1 : 0; }"),
        ("never.c", "/*@ requires x % 4 == 1 && x % 2 == 0; */\nint f(int x) { return x; }\n"),
        ("asm.c", "int f(int x) { __asm__(\"nop\" : \"+r\"(x)); return x; }\n"),
    ]);
    for (arguments, words) in [
        (&["check", "absent.c"][..], "absent.c"),
        (&["check", "broken.c"], "broken.c:1"),
        (&["check", "typo.c"], "typo.c:1:19"),
        (&["check", "empty.c"], "no function"),
        (&["check", "never.c", "--runs", "10000"], "no input was found"),
        (&["cover", "count.c"], "%n"),
        (&["check", "asm.c"], "assembly"),
        (&["check", "step.c", "-f", "stepp"], "did you mean `step`?"),
        (&["check", "step.c", "--spec", "requires x > 20;"], "requires"),
        (&["check", "step.c", "--range", "x=0"], "NAME=LOW..HIGH"),
        (&["check", "step.c", "--time", "nan"], "positive"),
        (&["run", "step.c", "--input", "[1]"], "by name"),
        (&["run", "step.c", "--input", r#"{"y": 1}"#], "`y`"),
        (&["run", "step.c", "--input", r#"{"x": 11}"#], "step.c:1"),
        (&["run", "step.c", "--input", r#"{"x": 1}"#, "--neighbor", r#"{"x": 2}"#], "one step"),
    ] {
        let done = run(folder.path(), arguments);
        assert!(done.status == 2 && done.err.contains(words), "{arguments:?}: {} {}", done.status, done.err);
    }
}

#[test]
fn a_skipped_function_has_its_reason_and_the_others_go_on() {
    let source = format!(
        "{STEP}int spin(int x) {{ __asm__(\"nop\" : \"+r\"(x)); return x; }}\nint other(int n) {{ return n; }}\n"
    );
    let done = run(folder_with(&[("f.c", &source)]).path(), &["check", "f.c", "--range", "x=0..5"]);
    let shown = ["error[jump]", "skipped spin: it uses inline assembly", "skipped other:"];
    assert!(done.status == 1 && shown.iter().all(|text| done.out.contains(text)), "{}", done.out);
}

#[test]
fn a_replay_picks_the_right_one_of_two_namesakes() {
    let (sound, faulty) = ("static int f(int x) { return x; }", "static int f(int x) { return 5 / (x & 7); }");
    let folder = folder_with(&[("a/util.c", sound), ("b/util.c", faulty)]);
    let functions = functions(folder.path(), &["check", ".", "--runs", "1000", "--", "-DUNUSED=it's"]);
    assert_replays(folder.path(), &findings(&functions[1])[0]);
}

#[test]
fn ctrl_c_prints_what_was_found() {
    // Far more work than can be done before the signal arrives.
    let slow = |k| {
        format!("double slow{k}(double x) {{ double s = 0; for (int i = 0; i < 900000; i++) s += x < i; return s; }}\n")
    };
    let folder = folder_with(&[("f.c", &(STEP.to_owned() + &(0..500).map(slow).collect::<String>()))]);
    for seconds in [1, 4, 16, 64] {
        let mut seamline = command(folder.path());
        let child = seamline
            .args(["check", "f.c", "--format", "json", "--time", "999"])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        std::thread::sleep(std::time::Duration::from_secs(seconds));
        assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
        let output = child.wait_with_output().unwrap();
        // On a busy machine the signal may come before the first finding.
        if output.status.code() == Some(1) {
            let report: Value = serde_json::from_slice(&output.stdout).unwrap();
            assert_eq!(
                (&report["interrupted"], &report["functions"][0]["findings"][0]["kind"]),
                (&json!(true), &json!("jump"))
            );
            return assert_eq!(report["functions"][500]["skipped"], "it was not reached before the interrupt");
        }
    }
    panic!("the finding was lost");
}

#[test]
fn doctor_finds_clang_or_says_how_to_get_it() {
    let found = run(&subjects(), &["doctor"]);
    assert!(found.status == 0 && found.out.contains("using"), "{}", found.out);
    let bare =
        Done::from(command(&subjects()).arg("doctor").env("PATH", "").env_remove("SEAMLINE_CLANG").output().unwrap());
    assert!(bare.status == 2 && bare.out.contains("apt-get install clang"), "{}", bare.out);
}

#[test]
fn kinds_are_explained_and_a_misspelt_one_is_corrected() {
    let explain = |words: &[&str]| run(&subjects(), &[&["explain"], words].concat());
    assert_eq!(explain(&[]).out.lines().count(), 12);
    assert!(explain(&["jump"]).out.contains("discontinuous when"));
    let misspelt = explain(&["overflw"]);
    assert!(misspelt.status == 2 && misspelt.err.contains("'overflow'"), "{}", misspelt.err);
}

#[test]
fn bash_completes_verbs_and_options() {
    let script = run(&subjects(), &["completions", "bash"]).out;
    let completed = |words: &str| {
        let ask =
            r#"COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _seamline seamline "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}""#;
        let folder = folder_with(&[("ask", &format!("{script}\nCOMP_WORDS=({words}); {ask}; echo ${{COMPREPLY[@]}}"))]);
        Done::from(std::process::Command::new("bash").arg(folder.path().join("ask")).output().unwrap()).out
    };
    assert_eq!(completed("seamline cer"), "certify\n");
    assert_eq!(completed("seamline cover --stra"), "--strategy\n");
}
