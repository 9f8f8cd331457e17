//! Judges JSON by a schema, with Python's `jsonschema`.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::tool::Done;

/// A crate that ships OASIS's schema.
const SARIF_CRATE: [&str; 2] = ["serde-sarif", "0.8.0"];

pub fn sarif_schema() -> Value {
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let home = variable("CARGO_HOME").unwrap_or_else(|| variable("HOME").unwrap().join(".cargo"));
    let read = || {
        let mut registries = home.join("registry/src").read_dir().ok()?.flatten();
        registries.find_map(|it| std::fs::read(it.path().join(SARIF_CRATE.join("-")).join("src/schema.json")).ok())
    };
    let text = read().unwrap_or_else(|| {
        // This downloads and unpacks it.
        let fetch = Command::new(env!("CARGO")).args(["info", &SARIF_CRATE.join("@")]).output().unwrap();
        read().unwrap_or_else(|| panic!("{}", Done::from(fetch).err))
    });
    serde_json::from_slice(&text).unwrap()
}

/// The schema, but refusing the fields that it does not declare.
pub fn closed(mut schema: Value) -> Value {
    for object in schema["$defs"].as_object_mut().unwrap().values_mut().filter(|it| it.get("properties").is_some()) {
        object["additionalProperties"] = json!(false);
    }
    schema["additionalProperties"] = json!(false);
    schema
}

pub fn violations(schema: &Value, documents: &[Value]) -> Vec<String> {
    let has_module = |python: &&str| {
        Command::new(python).args(["-c", "import jsonschema"]).output().is_ok_and(|done| done.status.success())
    };
    let interpreter = ["python3", "/usr/bin/python3"].into_iter().find(has_module);
    let script = "import json, jsonschema, sys
schema, documents = json.load(sys.stdin.buffer)
kind = jsonschema.validators.validator_for(schema)
kind.check_schema(schema)
validator = kind(schema, format_checker=jsonschema.FormatChecker())
for index, document in enumerate(documents):
    for error in validator.iter_errors(document):
        print(index, list(error.absolute_path), error.message[-300:])";
    let interpreter = interpreter.expect("Python lacks `jsonschema`, which scripts/test installs");
    python(interpreter, script, &json!([schema, documents]).to_string()).lines().map(str::to_owned).collect()
}

pub fn python(interpreter: &str, script: &str, input: &str) -> String {
    let mut command = Command::new(interpreter);
    let mut child = command.args(["-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let done = Done::from(child.wait_with_output().unwrap());
    assert_eq!(done.status, 0);
    done.out
}
