//! SARIF, JUnit, and the schema of the JSON report.

use serde_json::{Value, json};

use crate::schemas::{closed, python, sarif_schema, violations};
use crate::tool::{folder_with, run};

const REPORT_SCHEMA: &str = include_str!("../../../../docs/report.schema.json");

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
    let log = sarif(&words("-f twice -f wide"));
    let result = &log["results"][0];
    let place = json!({
        "artifactLocation": {"uri": "a%20%C3%A9%23.c", "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": 1, "endLine": 1, "startColumn": 43, "endColumn": 44},
    });
    assert_eq!(result["locations"][0]["physicalLocation"], place);
    assert_eq!(log["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"], "overflow");
    assert_eq!(result["stacks"][0]["frames"][1]["location"]["physicalLocation"]["region"]["startLine"], 2);
    assert!(log["invocations"][0]["toolExecutionNotifications"].to_string().contains("`wide` was skipped"));

    std::fs::write(folder.path().join("a é#.c"), format!("\n{SOURCE}")).unwrap();
    let results = &sarif(&["-f", "twice", "--spec", r"ensures \result == 0;"])["results"];
    let of_kind = |kind: &str| results.as_array().unwrap().iter().find(|it| it["ruleId"] == kind).unwrap();
    assert_eq!(of_kind("overflow")["partialFingerprints"], result["partialFingerprints"]);
    assert_eq!(of_kind("contract")["locations"][0]["physicalLocation"]["region"]["startLine"], 3);
}

#[test]
fn sarif_leaves_out_what_the_baseline_knows_and_stays_in_the_checkout() {
    let library = folder_with(&[("inc.h", "static int inc(int a) { return a + 1; }")]);
    let folder = folder_with(&[("a.c", "#include <inc.h>\nint f(int a) { return inc(a); }")]);
    let results = |options: &str| {
        let command = format!("check a.c -f f --runs 2000 --format sarif {options} -- -I{}", library.path().display());
        serde_json::from_str::<Value>(&run(folder.path(), &words(&command)).out).unwrap()["runs"][0]["results"].take()
    };
    let result = results("-j 1")[0].take();
    assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "a.c");
    assert!(result["message"]["text"].as_str().unwrap().contains("inc.h:1: static int inc"), "{result}");
    assert_eq!(results("--write-baseline known"), json!([]));
}

#[test]
fn junit_has_a_case_for_each_function_whatever_the_text() {
    let source =
        SOURCE.replace('😀', "]]> <a \"&amp; \x01\x1b\u{ffff}") + "//@ requires y;\nint bad(int x) { return x; }";
    let folder = folder_with(&[("a&\"<b.c", &source)]);
    let done = run(folder.path(), &words("check . -f twice -f step -f wide -f bad --runs 2000 --format junit"));
    let script = "import sys, xml.etree.ElementTree as xml
suite, = xml.parse(sys.stdin.buffer).getroot()
print(*suite.attrib.values(), *(case[0].tag for case in suite), ']]> <a \"&amp;' in suite[0][0].text)";
    assert_eq!(python("python3", script, &done.out), "a&\"<b.c 4 1 1 1 failure system-out skipped error True\n");
}

#[test]
fn every_verb_keeps_to_the_schemas_and_merges_whole() {
    let folder = folder_with(&[("a.c", SOURCE), ("known", include_str!("stored/baseline-1.json"))]);
    let parsed = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    let (mut reports, mut logs) = (vec![parsed(include_str!("stored/report-1.json"))], Vec::new());
    for command in [
        "check a.c --runs 2000 --baseline known --deny warnings --html page.html",
        "check a.c --runs 500 -f twice --witnesses saved",
        "check a.c --runs 500 -f twice --witnesses saved",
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
        std::fs::write(folder.path().join("report"), &done.out).unwrap();
        let merged = run(folder.path(), &words("merge report --format json"));
        reports.extend([report.clone(), parsed(&merged.out)]);
        report["job"].as_object_mut().unwrap().remove("shard");
        assert_eq!((merged.status, parsed(&merged.out)), (done.status, report), "{command}");
        logs.push(parsed(&run(folder.path(), &words("merge report --format sarif")).out));
    }
    let mut novel = reports[0].clone();
    novel["functions"][0]["novel"] = json!(1);
    reports.push(novel);
    let faults = violations(&closed(parsed(REPORT_SCHEMA)), &reports);
    assert!(faults.len() == 1 && faults[0].contains("'novel' was unexpected"), "{faults:#?}");

    let mut wrong = logs[0].clone();
    wrong["runs"][0]["results"][0]["level"] = json!("grave");
    logs.push(wrong);
    let faults = violations(&sarif_schema(), &logs);
    assert!(faults.len() == 1 && faults[0].contains("'grave' is not one of"), "{faults:#?}");
    // GitHub asks for more than the standard does.
    for rule in logs[0]["runs"][0]["tool"]["driver"]["rules"].as_array().unwrap() {
        let length = |key: &str| rule[key]["text"].as_str().unwrap().len();
        assert!(["shortDescription", "fullDescription"].iter().all(|key| (1..=1024).contains(&length(key))), "{rule}");
        assert!(length("help") > 0, "{rule}");
    }
}

/// No sample has every optional field, so this reads the types themselves.
#[test]
fn the_schema_declares_every_field_of_the_report() {
    let schema: Value = serde_json::from_str(REPORT_SCHEMA).unwrap();
    let objects: Vec<&Value> = schema["$defs"].as_object().unwrap().values().chain([&schema]).collect();
    let sources = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../report/src")).unwrap();
    let sources = sources.filter_map(|entry| std::fs::read_to_string(entry.unwrap().path()).ok());
    let mut count = 0;
    for source in sources {
        let items = source.split("Serialize, Deserialize)]").skip(1).map(|rest| rest.split("\n}").next().unwrap());
        for item in items.filter(|item| item.contains("pub struct")) {
            let fields = item.split(",\n").filter(|field| !field.contains("serde(flatten"));
            let names = fields.filter_map(|field| match field.split_once("rename = \"") {
                Some((_, renamed)) => renamed.split('"').next(),
                None => field.rsplit_once("\n    pub ").or(field.split_once("    pub "))?.1.split(':').next(),
            });
            let names: Vec<&str> = names.collect();
            let has_all = |object: &&Value| names.iter().all(|name| object["properties"].get(name).is_some());
            assert!(objects.iter().any(has_all), "no object in docs/report.schema.json has all of {names:?}");
            count += names.len();
        }
    }
    assert!(count > 200, "only {count} fields were found");
}
