//! Real processes that answer, fail and misbehave.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::Ordering;
use std::time::Duration;

use ir::Diagnostic;
use serde_json::{Value, json};
use subject::Judge;

use crate::*;

const SIGNATURE: &str = "double f(int x)";
/// Sets `$x` from each request, and runs what follows up to `done`.
const EACH: &str = "while IFS=':}' read -r key x rest; do";

static JUDGE: LazyLock<Judge> = LazyLock::new(|| front::signature_judge(SIGNATURE, &[], &[]).unwrap());

fn call(x: u64) -> Call {
    Call { cells: vec![x], words: vec![0; JUDGE.subject.word_count] }
}

fn setup(command: &str) -> Setup {
    Setup {
        target: Target::Command(command.into()),
        signature: SIGNATURE.into(),
        timeout: Duration::from_secs(60),
        journal: None,
        interrupt: Default::default(),
        spares: vec![call(100), call(101)],
    }
}

fn open(command: &str) -> BlackBox<'static> {
    BlackBox::open(&JUDGE, setup(command)).unwrap()
}

fn result(program: &mut BlackBox, x: u64) -> f64 {
    match program.execute(&call(x)).unwrap() {
        Execution::Answered(words) => f64::from_bits(words[0]),
        other => panic!("{other:?}"),
    }
}

fn failure(program: &mut BlackBox, x: u64) -> Failure {
    match program.execute(&call(x)).unwrap() {
        Execution::Failed(failure) => failure,
        other => panic!("{other:?}"),
    }
}

fn assert_says<T>(outcome: Result<T, Diagnostic>, words: &str) {
    let error = outcome.err().expect(words).to_string();
    assert!(error.contains(words) && error.len() < 6000, "{error}");
}

/// Waits for each process to be gone, or to be dead and not yet reaped.
fn assert_ends(pid_file: &Path) {
    for pid in fs::read_to_string(pid_file).unwrap().lines() {
        let is_dead = |_| {
            std::thread::sleep(Duration::from_millis(5));
            let state = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
            state.is_empty() || state.contains(") Z ")
        };
        assert!((0..2000).any(is_dead), "{pid} lives");
    }
}

#[test]
fn programs_may_stay_or_answer_once() {
    for command in [format!("{EACH} echo; echo $x.5; done"), format!("{EACH} printf $x.5; exit; done")] {
        let mut program = open(&command);
        assert_eq!([1, 2, 3].map(|x| result(&mut program, x)), [1.5, 2.5, 3.5]);
        assert_eq!((program.executions(), program.note()), (3, None));
    }
}

#[test]
fn bare_words_for_nan_and_infinity_are_read_outside_strings() {
    let parsed = answer::parse(r#"{"NaN \" inf": [NaN, -Infinity,inf, -nan, 1e+3, "é"]}"#);
    assert_eq!(parsed, Some(json!({"NaN \" inf": ["nan", "-inf", "inf", "nan", 1000.0, "é"]})));
    assert_eq!(["information", "1 2", "\"open", "\u{a0}"].map(answer::parse), [None, None, None, None]);
}

#[test]
fn numbers_are_read_as_other_languages_print_them() {
    let parsed =
        answer::parse(&format!("[.5, -2., 1.5D+02, +9007199254740993, 007, 0, -0, -1e999, {}]", "9".repeat(400)));
    let expected = json!([0.5, -2.0, 150.0, 9007199254740993u64, 7, 0, -0.0, "-inf", "inf"]);
    assert_eq!(parsed.unwrap().to_string(), expected.to_string());
}

#[test]
fn a_program_that_has_stopped_working_is_not_blamed_on_an_input() {
    let folder = tempfile::tempdir().unwrap();
    let licence = folder.path().join("licence");
    fs::write(&licence, "").unwrap();
    let mut program = open(&format!("{EACH} [ -e {} ] || exit 1; echo $x; done", licence.display()));
    result(&mut program, 1);
    fs::remove_file(&licence).unwrap();
    assert_says(program.execute(&call(2)), "now also fails on an input that it answered");
}

#[test]
fn an_input_from_the_journal_shows_that_a_program_works() {
    let folder = tempfile::tempdir().unwrap();
    let command = format!("{EACH} [ $x = 1 ] || exit 1; echo $x; done");
    let open = || BlackBox::open(&JUDGE, Setup { journal: Some(folder.path().join("j")), ..setup(&command) }).unwrap();
    result(&mut open(), 1);
    let mut resumed = open();
    result(&mut resumed, 1);
    assert!(failure(&mut resumed, 2).message.ends_with("status 1"));
}

#[test]
fn a_crash_belongs_to_its_input_even_if_that_is_the_first() {
    let mut program = open(&format!("{EACH} [ $x = 7 ] && echo oh no >&2 && kill -s KILL $$; echo $x; done"));
    for _ in 0..2 {
        let Failure { is_stall, message, stderr, .. } = failure(&mut program, 7);
        assert!(!is_stall && message.ends_with("was ended by signal 9 (SIGKILL)"), "{message}");
        assert_eq!((stderr.as_str(), result(&mut program, 8)), ("oh no", 8.0));
    }
}

#[test]
fn a_crash_that_a_fresh_process_does_not_repeat_is_only_a_note() {
    let mut program = open(&format!("{EACH} [ $seen ] && exit 3; seen=1; echo $x; done"));
    assert_eq!([1, 2].map(|x| result(&mut program, x)), [1.0, 2.0]);
    assert!(program.note().unwrap().message.contains(r#"status 3 on {"x":2}"#));
}

#[test]
fn a_fresh_process_has_no_state() {
    let mut program = open(&format!("n=0; {EACH} n=$((n + 1)); echo $n; done"));
    assert_eq!([7, 7].map(|x| result(&mut program, x)), [1.0, 2.0]);
    let Ok(Execution::Answered(words)) = program.execute_afresh(&call(7)) else { panic!() };
    assert_eq!(f64::from_bits(words[0]), 1.0);
}

#[test]
fn programs_that_do_not_work_are_errors() {
    for (command, words) in [
        ("no-such-program", "not found"),
        ("true", "ended with status 0, and answered no input"),
        ("echo ready", r#"answered {"x":1} with `ready`, but it is no JSON"#),
        ("echo null", "`result` must be a number"),
        ("yes | tr -d '\\n'", "yyy...`"),
        ("yes complaint | head -n 50000 >&2; exit 1", "its stderr ends:\ncomplaint"),
    ] {
        assert_says(open(command).execute(&call(1)), words);
    }
}

#[test]
fn no_process_outlives_a_stall_an_interrupt_or_the_end() {
    let folder = tempfile::tempdir().unwrap();
    let pid = folder.path().join("pid");
    let command = format!("sleep 600 & echo $! >> {}; {EACH} [ $x = 7 ] && wait; echo $x; done; wait", pid.display());
    let mut program = open(&command);
    result(&mut program, 1);
    drop(program);
    assert_ends(&pid);

    let setup = setup(&command);
    let (interrupt, mut program) = (setup.interrupt.clone(), BlackBox::open(&JUDGE, setup).unwrap());
    result(&mut program, 1);
    interrupt.store(true, Ordering::Relaxed);
    assert_eq!(program.execute(&call(7)), Ok(Execution::Interrupted));
    assert_ends(&pid);

    let hasty = Setup { timeout: Duration::from_millis(100), spares: Vec::new(), ..self::setup(&command) };
    assert!(failure(&mut BlackBox::open(&JUDGE, hasty).unwrap(), 7).is_stall);
    assert_ends(&pid);
}

#[test]
fn a_program_that_holds_its_answers_back_is_told_to_flush() {
    let hasty = Setup { timeout: Duration::from_millis(100), ..setup("cat > /dev/null; echo 1") };
    assert_says(BlackBox::open(&JUDGE, hasty).unwrap().execute(&call(1)), "flush");
}

#[test]
fn a_journal_spares_executions_and_refuses_what_is_not_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let [path, script, log] = ["journal", "f.sh", "log"].map(|name| folder.path().join(name));
    fs::write(&script, format!("{EACH} echo $x >> $1; echo $x; done")).unwrap();
    let command = format!("sh {} {}", script.display(), log.display());
    let open = |command: &str| BlackBox::open(&JUDGE, Setup { journal: Some(path.clone()), ..setup(command) });
    let mut program = open(&command).unwrap();
    assert_eq!([1, 2].map(|x| result(&mut program, x)), [1.0, 2.0]);
    assert_says(open(&command), "another run");
    drop(program);

    let whole = fs::read_to_string(&path).unwrap();
    fs::write(&path, &whole[..whole.len() - 3]).unwrap();
    let mut program = open(&command).unwrap();
    assert_eq!([1, 2, 2].map(|x| result(&mut program, x)), [1.0, 2.0, 2.0]);
    assert_eq!((program.executions(), program.recalled()), (1, 2));
    drop(program);
    assert_eq!([&log, &path].map(|file| fs::read_to_string(file).unwrap()), ["1\n2\n2\n", &whole]);

    let edited = format!("\u{feff}{}", whole.trim_end().replace('\n', "\r\n\r\n"));
    fs::write(&path, &edited).unwrap();
    let mut program = open(&command).unwrap();
    assert_eq!(([1, 2].map(|x| result(&mut program, x)), program.executions()), ([1.0, 2.0], 0));
    drop(program);
    assert_eq!(fs::read_to_string(&path).unwrap(), edited + "\n");
    fs::write(&path, b"\xff\xfe{\0\n\0").unwrap();
    assert_says(open(&command), "is UTF-16");
    fs::write(&path, &whole).unwrap();

    assert_says(open("other"), "was written for the command `sh ");
    fs::write(&path, format!("{whole}?\n")).unwrap();
    assert_says(open(&command), "journal:4:1: this line of the journal is damaged");
    fs::write(&script, "changed").unwrap();
    assert_says(open(&command), "before the code changed");
    fs::write(&path, "my notes").unwrap();
    assert_says(open(&command), "is no journal");
    assert_eq!(fs::read_to_string(&path).unwrap(), "my notes");
}

/// The result and the effects of one input.
fn outputs(program: &mut BlackBox, judge: &Judge, input: &Value) -> Value {
    let subject = &judge.subject;
    let cells = subject.input_from_json(input, &[]).unwrap();
    let mut words = vec![0; subject.word_count];
    words[0] = input["n"].as_u64().unwrap();
    let Ok(Execution::Answered(words)) = program.execute(&Call { cells: cells.clone(), words }) else { panic!() };
    let shapes = subject.result.iter().chain(subject.effects.iter().map(|(_, shape)| shape));
    shapes.map(|shape| shape.to_json(&words, &cells, &words)).collect()
}

#[test]
fn a_library_gets_and_gives_structs_and_arrays_exactly() {
    let signature = "struct s { short tag; float v[2]; bool on; };
                     struct s f(unsigned char n, double a[n], struct s by, int64_t *big, struct s *to)";
    let body =
        r#"{ puts("noise"); for (int k = 0; k < n; k++) a[k] /= by.v[0]; *big -= 1; *to = by; by.tag--; return by; }"#;
    let folder = tempfile::tempdir().unwrap();
    let [source, library] = ["f.c", "lib $f.so"].map(|name| folder.path().join(name));
    fs::write(&source, format!("#include <stdbool.h>\n#include <stdint.h>\n#include <stdio.h>\n{signature}{body}"))
        .unwrap();
    let compiler = front::compilers().remove(0).path;
    assert!(
        Command::new(&compiler).args(["-shared", "-fPIC", "-o"]).args([&library, &source]).status().unwrap().success()
    );
    let judge = front::signature_judge(signature, &[], &[]).unwrap();
    let open = |path: &Path| {
        let target =
            Target::Library { path: path.into(), compiler: Some(compiler.clone()), cache: Some(folder.path().into()) };
        let spares = vec![Call { cells: vec![0; judge.input_count], words: vec![0; judge.subject.word_count] }];
        (BlackBox::open(&judge, Setup { target, spares: spares.clone(), ..setup("") }).unwrap(), spares)
    };
    let (mut program, _) = open(&library);
    let by = |tag: i32| json!({"tag": tag, "v": [-1.0, "inf"], "on": true});
    for (a, negated) in [(json!([0.1, 0.0, "inf"]), json!([-0.1, -0.0, "-inf"])), (json!([]), json!([]))] {
        let input = json!({"n": a.as_array().unwrap().len(), "a": a, "by": by(-5), "big": [i64::MIN + 1]});
        let expected = json!([by(-6), negated, [i64::MIN], by(-5)]);
        assert_eq!(outputs(&mut program, &judge, &input).to_string(), expected.to_string());
    }
    let (mut missing, spares) = open("libmissing.so".as_ref());
    assert_says(missing.execute(&spares[0]), "its stderr ends:\n");
}

#[test]
fn adapters_keep_prints_out_of_the_answers() {
    let folder = tempfile::tempdir().unwrap();
    let judge = front::signature_judge("double f(int n, double a[n], double x, int64_t *big)", &[], &[]).unwrap();
    let python = "print('loading')\ndef f(n, a, x, big):\n    print('hi')\n    a.reverse()\n    return x * 2\n";
    let node =
        "console.log('loading'); exports.f = (n, a, x, big) => { console.log('hi'); a.reverse(); return x * 2; };";
    for (language, adapter, file, text) in [("python3", "python.py", "m.py", python), ("node", "node.js", "m.js", node)]
    {
        if Command::new(language).arg("--version").output().is_err() {
            eprintln!("{language} is not installed");
            continue;
        }
        fs::write(folder.path().join(file), text).unwrap();
        let adapter = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../adapters").join(adapter);
        let command = format!("cd '{}' && {language} '{}' m:f", folder.path().display(), adapter.display());
        let mut program = BlackBox::open(&judge, setup(&command)).unwrap();
        for (x, doubled) in [(json!(0.1), json!(0.2)), (json!("-inf"), json!("-inf")), (json!(-0.0), json!(-0.0))] {
            let given = outputs(&mut program, &judge, &json!({"n": 2, "a": [1.5, 2.0], "x": x, "big": [i64::MIN]}));
            assert_eq!(given.to_string(), json!([doubled, [2.0, 1.5], [i64::MIN]]).to_string(), "{language}");
        }
        let input = json!({"n": 0, "a": [], "x": 0, "big": [i64::MAX]});
        if language == "node" {
            let cells = judge.subject.input_from_json(&input, &[]).unwrap();
            assert_says(program.execute(&Call { cells, words: vec![0; judge.subject.word_count] }), "narrow its range");
        } else {
            assert_eq!(outputs(&mut program, &judge, &input)[2][0], i64::MAX);
        }
    }
}
