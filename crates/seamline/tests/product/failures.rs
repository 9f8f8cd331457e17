use serde_json::json;

use crate::native;
use crate::tool::*;

#[test]
fn each_failure_is_found_once_and_fails_natively() {
    let functions = examine("check", "failures.c");
    assert!(functions.len() > 20);
    let (mut crashes, mut nans) = (Vec::new(), Vec::new());
    for function in &functions {
        let found: Vec<&str> = findings(function)
            .iter()
            .flat_map(|f| [&f["kind"], &f["level"]])
            .filter_map(|word| word.as_str())
            .collect();
        assert_eq!(
            if found.is_empty() { vec!["nothing"] } else { found },
            expectation(function, "// finds"),
            "{function:#}"
        );
        for finding in findings(function) {
            assert_replays(&subjects(), finding);
            match finding["kind"].as_str().unwrap() {
                "nan" => nans.push((&function["name"], &finding["input"])),
                "hang" => assert_eq!(finding["repeats"], finding["level"] == "error"),
                "contract" => {}
                _ => crashes.push((&function["name"], &finding["input"])),
            }
        }
    }
    let sanitize = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"];
    assert_eq!(native::call("failures.c", &crashes, &sanitize), vec![None; crashes.len()], "{crashes:?}");
    assert!(native::call("failures.c", &nans, &[]).iter().all(|result| result.is_some_and(f64::is_nan)));
}

#[test]
fn witnesses_are_shrunk() {
    let source = "int f(int a, int b, double x) { return a > 4000 && x > 12.34 && x < 12.4 ? 1 / (b - b) : 0; }";
    let functions = functions(folder_with(&[("f.c", source)]).path(), &["check", "f.c", "--runs", "100000"]);
    assert_eq!(findings(&functions[0])[0]["input"], json!({"a": 4001, "b": 0, "x": 12.35}));
}

#[test]
fn a_nan_is_located_where_it_is_made() {
    let source = "#include <math.h>\n/*@ requires -1 <= x <= 1; */\ndouble f(double x) {\n  double y = log(x + 0.5);\n  double unused = sqrt(x - 2);\n  return isnan(unused) ? 2 * y : 0;\n}\n";
    let functions = functions(folder_with(&[("f.c", source)]).path(), &["check", "f.c", "--runs", "100000"]);
    let [nan] = findings(&functions[0]) else { panic!("{functions:#?}") };
    assert!(nan["line"] == 4 && nan["message"].as_str().unwrap().starts_with("log(-0.5)"), "{nan:#}");
}

#[test]
fn the_examples_show_what_their_comments_say() {
    let functions = functions(&subjects().join("../../../../../examples"), &["check", ".", "--runs", "3000000"]);
    let kinds = |name: &str| -> Vec<&str> {
        let function =
            functions.iter().find(|function| function["name"] == name && function["skipped"].is_null()).unwrap();
        findings(function).iter().map(|finding| finding["kind"].as_str().unwrap()).collect()
    };
    for (name, expected) in [
        ("thermocouple_celsius", &["jump"][..]),
        ("thermistor_celsius", &["bounds"]),
        ("adc_millivolts", &["overflow"]),
        ("pi_step", &[]),
        ("dead_band", &["jump"]),
        ("wrap_heading", &["hang"]),
        ("compress", &[]),
        ("deviation", &["nan"]),
    ] {
        assert_eq!(kinds(name), expected, "{name}");
    }
}

#[test]
fn newlibs_streams_are_not_null() {
    let source = "struct file { int room; };\nstruct reent { int error; struct file *in, *out, *err; };\n\
        extern struct reent *_impure_ptr;\nint has_room(void) { return _impure_ptr->err->room > 0; }\n";
    let functions = functions(folder_with(&[("f.c", source)]).path(), &["check", "f.c", "--runs", "100"]);
    assert!(functions[0]["skipped"].is_null() && findings(&functions[0]).is_empty(), "{functions:#?}");
}

#[test]
fn error_codes_and_estimates_raise_no_alarm_and_a_guess_raises_one() {
    let functions = functions(&subjects(), &["check", "conventions.c", "--runs", "30000"]);
    assert_eq!(functions.len(), 11);
    for function in &functions {
        let found: Vec<&str> = findings(function).iter().filter_map(|finding| finding["kind"].as_str()).collect();
        let found = if found.is_empty() { vec!["nothing"] } else { found };
        assert_eq!(found, expectation(function, "// finds"), "{function:#}");
    }
}
