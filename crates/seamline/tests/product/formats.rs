//! SARIF, JUnit, and the schema of the JSON report.

use serde_json::{Value, json};

use crate::tool::{folder_with, run};

const SOURCE: &str = r#"static int inc(int a) { /* 😀 */ return a + 1; }
int twice(int a) { return inc(a) > 0; }
double step(double x) { return x < 1 ? 0 : 1; }
long double wide(long double x) { return x; }
/*@ requires 0 <= x <= 1 && 0 <= y <= 1; ensures \result <= 1.5; */
double area(double x, double y) { return x < 0.5 ? x * y : x + y; }
/*@ requires 0 <= x <= 1; ensures \result < 2; continuous; */
double square(double x) { return x * x; }
"#;

fn words(text: &str) -> Vec<&str> {
    text.split(' ').collect()
}

#[test]
fn sarif_places_each_finding() {
    let folder = folder_with(&[("a é#.c", SOURCE)]);
    let sarif = |options: &[&str]| {
        let done = run(folder.path(), &[&words("check . --runs 2000 --format sarif"), options].concat());
        serde_json::from_str::<Value>(&done.out).unwrap()["runs"][0].clone()
    };
    let log = sarif(&words("-f twice -f wide --write-baseline known"));
    let result = &log["results"][0];
    let place = json!({
        "artifactLocation": {"uri": "a%20%C3%A9%23.c", "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": 1, "startColumn": 43, "endColumn": 44},
    });
    assert_eq!(result["locations"][0]["physicalLocation"], place);
    assert_eq!(log["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"], "overflow");
    assert_eq!(result["stacks"][0]["frames"][1]["location"]["physicalLocation"]["region"]["startLine"], 2);
    assert_eq!([&result["baselineState"], &result["suppressions"][0]["kind"]], ["unchanged", "external"]);
    assert!(log["invocations"][0]["toolExecutionNotifications"].to_string().contains("`wide` was skipped"));

    std::fs::write(folder.path().join("a é#.c"), format!("\n{SOURCE}")).unwrap();
    let results = &sarif(&["-f", "twice", "--spec", r"ensures \result == 0;"])["results"];
    let of_kind = |kind: &str| results.as_array().unwrap().iter().find(|it| it["ruleId"] == kind).unwrap();
    assert_eq!(of_kind("overflow")["partialFingerprints"], result["partialFingerprints"]);
    assert_eq!(of_kind("contract")["locations"][0]["physicalLocation"]["region"], json!({"startLine": 3}));
}

#[test]
fn junit_has_a_case_for_each_function() {
    let folder = folder_with(&[("a&b.c", &format!("{SOURCE}//@ requires y;\nint bad(int x) {{ return x; }}"))]);
    let done = run(folder.path(), &words("check . -f twice -f step -f wide -f bad --runs 2000 --format junit"));
    assert!(done.out.contains(r#"<testsuite name="a&amp;b.c" tests="4" failures="1" errors="1" skipped="1">"#));
    let children = done.out.split("<testcase ").skip(1).map(|case| case.split('<').nth(1).unwrap().split([' ', '>']));
    let children: Vec<&str> = children.map(|mut words| words.next().unwrap()).collect();
    assert_eq!(children, ["failure", "system-out", "skipped", "error"]);
}

#[test]
fn every_verb_keeps_to_the_schema_and_merges_whole() {
    let schema: Value = serde_json::from_str(include_str!("../../../../docs/report.schema.json")).unwrap();
    let folder = folder_with(&[("a.c", SOURCE), ("known", include_str!("stored/baseline-1.json"))]);
    for command in [
        "check a.c --runs 2000 --baseline known --deny warnings --html page.html",
        "seams a.c --runs 500 -f step --shard 1/1 --write-baseline known",
        "seams a.c -f wide",
        "cover a.c --runs 500 -f area --criteria mcdc,boundary",
        "prove a.c --runs 500 -f twice -f area --listing",
        "certify a.c --runs 2000 -f area -f square",
        "certify a.c --runs 200 -f square --method random",
        "learn a.c --runs 40 -f area -f square",
        "perturb a.c --runs 30 -f twice",
        r#"perturb a.c -f twice --point 2:27 --input {"a":0}"#,
        r#"run a.c -f step --input {"x":1} --neighbor {"x":0.9999999999999999}"#,
    ] {
        let done = run(folder.path(), &words(&format!("{command} --format json")));
        let mut report: Value = serde_json::from_str(&done.out).expect(&done.err);
        assert_eq!(validate(&report, &schema, &schema), Ok(()), "{command}");
        std::fs::write(folder.path().join("report"), &done.out).unwrap();
        let merged = run(folder.path(), &words("merge report --format json"));
        report["job"].as_object_mut().unwrap().remove("shard");
        assert_eq!((merged.status, serde_json::from_str::<Value>(&merged.out).unwrap()), (done.status, report.clone()));
        report["functions"][0]["novel"] = json!(1);
        assert_eq!(validate(&report, &schema, &schema), Err("/functions/0/novel is not declared".to_owned()));
    }
}

/// The keywords that the schema uses. Unlike the standard, it refuses a field that is not declared.
fn validate(value: &Value, schema: &Value, root: &Value) -> Result<(), String> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_else(|| vec![value.clone()]);
    let inside = |key: &str, value, schema| validate(value, schema, root).map_err(|fault| format!("/{key}{fault}"));
    let fields = || value.as_object().into_iter().flatten();
    let length = || value.as_array().map(|items| items.len() as u64);
    for (keyword, rule) in schema.as_object().ok_or(" is not declared")? {
        let holds = match &**keyword {
            "$schema" | "$defs" | "title" | "description" => true,
            "$ref" => validate(value, root.pointer(&rule.as_str().unwrap()[1..]).unwrap(), root).map(|()| true)?,
            "anyOf" => match &list(rule)[..] {
                [first, second] => validate(value, second, root).or_else(|_| validate(value, first, root)).map(|()| true)?,
                _ => panic!("anyOf has two choices"),
            },
            "enum" => list(rule).contains(value),
            "type" => list(rule).iter().any(|name| has_type(value, name.as_str().unwrap())),
            "required" => value.is_null() || list(rule).iter().all(|key| value.get(key.as_str().unwrap()).is_some()),
            "minItems" => length().is_none_or(|length| Some(length) >= rule.as_u64()),
            "maxItems" => length() <= rule.as_u64(),
            "properties" => fields().try_for_each(|(key, field)| inside(key, field, &rule[key])).map(|()| true)?,
            "additionalProperties" => fields().try_for_each(|(key, field)| inside(key, field, rule)).map(|()| true)?,
            "items" => {
                let mut items = value.as_array().into_iter().flatten().enumerate();
                items.try_for_each(|(index, item)| inside(&index.to_string(), item, rule)).map(|()| true)?
            }
            _ => panic!("unknown keyword {keyword}"),
        };
        if !holds {
            return Err(format!(" breaks {keyword} {rule}"));
        }
    }
    Ok(())
}

fn has_type(value: &Value, name: &str) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || name == "integer" && !number.is_f64(),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}
