//! Calls subjects in code that gcc compiled.

use std::process::Command;

use serde_json::Value;

use crate::tool::subjects;

/// The result of each call, each in a process of its own. None if it crashed.
pub fn call(file: &str, calls: &[(&Value, &Value)], flags: &[&str]) -> Vec<Option<f64>> {
    let case = |(index, (name, input)): (usize, &(&Value, &Value))| {
        let arguments: Vec<String> = input.as_object().unwrap().values().map(literal).collect();
        format!(
            "case {index}: printf(\"%.17g\", (double){}({})); break;\n",
            name.as_str().unwrap(),
            arguments.join(", ")
        )
    };
    let cases: String = calls.iter().enumerate().map(case).collect();
    let source = format!(
        "#include {:?}\n#include <stdio.h>\n#include <stdlib.h>\nint main(int n, char **v) {{ switch (atoi(v[1])) {{\n{cases}}} }}",
        subjects().join(file)
    );
    let folder = crate::tool::folder_with(&[("main.c", &source)]);
    let mut gcc = Command::new("gcc");
    gcc.current_dir(&folder).args(["-w", "-ffp-contract=off", "main.c", "-lm"]).args(flags);
    assert!(gcc.status().unwrap().success());
    let result = |index: usize| {
        let mut program = Command::new(folder.path().join("a.out"));
        let output = program.env("ASAN_OPTIONS", "detect_leaks=0:symbolize=0").arg(index.to_string()).output().unwrap();
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap().parse().unwrap())
    };
    (0..calls.len()).map(result).collect()
}

fn literal(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            let element = if items.iter().any(Value::is_f64) { "double" } else { "int" };
            format!("({element}[]){{{}}}", items.iter().map(literal).collect::<Vec<_>>().join(", "))
        }
        _ => value.to_string(),
    }
}
