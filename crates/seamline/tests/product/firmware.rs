use serde_json::{Value, json};

use crate::tool::*;

fn check(files: &[(&str, &str)], options: &[&str]) -> Vec<Value> {
    let folder = folder_with(files);
    let functions = functions(folder.path(), &[&["check", "f.c", "--runs", "300000"], options].concat());
    findings(&functions[0]).iter().for_each(|finding| assert_replays(folder.path(), finding));
    findings(&functions[0]).to_vec()
}

#[test]
fn a_sequence_is_found_shrunk_and_replayed() {
    let source = "int receive(unsigned char byte) {\n  static int state;\n\
        if (state == 0) state = byte == 0xaa; else if (state == 1) state = byte == 0x55 ? 2 : 0;\n\
        else return state = 0, 100 / (byte - 7);\n  return 0;\n}";
    assert_eq!(check(&[("f.c", source)], &[]), Vec::<Value>::new());
    let [fault] = &check(&[("f.c", source)], &["--calls", "30"])[..] else { panic!() };
    assert_eq!((&fault["earlier"], &fault["input"]), (&json!([{"byte": 0xaa}, {"byte": 0x55}]), &json!({"byte": 7})));
}

#[test]
fn an_integrator_winds_up_over_many_calls() {
    let source = "/*@ requires *sum == 0 && -30000000 <= error <= 30000000; */\nvoid step(int *sum, int error) { *sum += error; }";
    let [fault] = &check(&[("f.c", source)], &["--calls", "100"])[..] else { panic!() };
    let calls = fault["earlier"].as_array().unwrap().iter().chain([&fault["input"]]);
    let errors: Vec<i64> = calls.map(|call| call["error"].as_i64().unwrap()).collect();
    let fits = |errors: &[i64]| i32::try_from(errors.iter().sum::<i64>()).is_ok();
    assert!(fault["kind"] == "overflow" && !fits(&errors) && fits(&errors[1..]), "{errors:?}");
}

#[test]
fn a_jump_that_needs_an_earlier_call_is_along_the_last() {
    let source = "/*@ requires 0 <= x <= 1; */\ndouble f(double x) { static int on; double y = on && x > 0.5 ? 1 : 0; on = 1; return y; }";
    let [jump] = &check(&[("f.c", source)], &["--calls", "5"])[..] else { panic!() };
    assert_eq!((&jump["earlier"], &jump["input"]), (&json!([{"x": 0.0}]), &json!({"x": 0.5})));
}

#[test]
fn an_outside_value_is_named_and_a_contract_in_the_settings_bounds_it() {
    let source = ("f.c", "unsigned short sample(void);\nint f(void) { return 100 / (4095 - sample()); }");
    let [fault] = &check(&[source], &[])[..] else { panic!() };
    assert_eq!((&fault["outside"], &fault["input"]), (&json!(["sample()"]), &json!({"sample()": [4095]})));
    let settings = ("seamline.toml", "[outside.sample]\ncontract = 'ensures \\result < 1024;'");
    assert_eq!(check(&[source, settings], &[]), Vec::<Value>::new());
}

#[test]
fn an_output_that_the_last_call_leaves_alone_is_no_jump() {
    let source = "int kelvin(float c, float *out) { if (c < 0) return 0; *out = c + 273.15f; return 1; }";
    assert_eq!(check(&[("f.c", source)], &["--calls", "3"]), Vec::<Value>::new());
}
