//! `--html`, as a browser shows it.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::browser::evaluate;
use crate::tool::{folder_with, functions, run};

const CURVES: &str = "\
/*@ requires 0 <= x <= 4; */
double step(double x) {
    if (x < 1.5)
        return x * x;
    return x + 1;
}

/*@ requires -2 <= x <= 2 && -2 <= y <= 2; ensures \\result <= 9; */
double bowl(double x, double y) { return x * x + y * y; }

int triple(int n) { return 3 * n; }

/*@ requires 0 <= x <= 1; ensures \\result <= 0.26; */
double arch(double x) { return x * (1 - x); }

/*@ requires 1 <= n <= 9; */
int sign(int n) {
    if (n < 0)
        return -1;
    return 1;
}

/*@ requires 1 <= n <= 9; */
int twice(int n) { return n > 0 ? 2 * n : 0; }
";

/// Writes `page.html`, and gives the JSON report.
fn report(folder: &Path, arguments: &[&str]) -> Value {
    let done = run(folder, &[arguments, &["--format", "json", "--html", "page.html"]].concat());
    assert!(done.status < 2, "{}", done.err);
    serde_json::from_str(&done.out).unwrap()
}

#[test]
fn the_overview_sorts_and_filters_and_leads_to_each_function() {
    let folder = folder_with(&[("f.c", CURVES)]);
    report(folder.path(), &["check", "f.c", "-f", "step", "-f", "bowl", "-f", "triple", "--runs", "20000"]);
    let seen = evaluate(
        &folder.path().join("page.html"),
        r#"const orders = [texts("td.name")];
        for (const _ of [1, 2]) { press("th button", "Function"); orders.push(texts("td.name")); }
        Object.assign(all("input")[0], { value: "overflow" }).dispatchEvent(new Event("input"));
        const filtered = texts("td.name");
        Object.assign(all("input")[0], { value: "" }).dispatchEvent(new Event("input"));
        visit("step");
        const step = [texts("figcaption"), texts(".finding h3"), texts(".spot"), texts(".badges .badge"), all(".chart .seam").length];
        const ranges = texts("tr.ranges").map((text) => text.trim());
        visit("bowl");
        return { orders, filtered, step, ranges, bowl: texts("figcaption") };"#,
    );
    let orders = json!([["triple", "step", "bowl"], ["bowl", "step", "triple"], ["triple", "step", "bowl"]]);
    assert_eq!((&seen["orders"], &seen["filtered"]), (&orders, &json!(["triple"])));
    let step = json!([["Magnified", "result along x"], ["1step jumps by 0.25 along x"], ["<"], ["●2/2 covered"], 2]);
    assert_eq!(seen["step"], step);
    assert!(seen["ranges"].as_array().unwrap().contains(&json!("{ x in [1.5, 4.0] }")), "{seen:#}");
    assert_eq!(seen["bowl"][2], "result over x and y");
}

#[test]
fn plots_hold_the_function_s_values_and_change_no_result() {
    let folder = folder_with(&[("f.c", CURVES)]);
    let arguments = ["seams", "f.c", "-f", "step", "-f", "bowl", "--runs", "20000"];
    let mut plotted = report(folder.path(), &arguments)["functions"].take();
    let [step, bowl] = [0, 1].map(|k| plotted[k].as_object_mut().unwrap().remove("page").unwrap());
    assert_eq!(plotted, json!(functions(folder.path(), &arguments)));

    let numbers = |list: &Value| serde_json::from_value::<Vec<f64>>(list.clone()).unwrap();
    let sides: [fn(f64) -> f64; 2] = [|x| x * x, |x| x + 1.0];
    for curve in [&step["curves"][0], &step["magnified"][0]] {
        let pieces = curve["pieces"].as_array().unwrap();
        assert_eq!((pieces.len(), &pieces[1]["x"][0]), (2, &json!(1.5)));
        for (piece, side) in pieces.iter().zip(sides) {
            let (xs, ys) = (numbers(&piece["x"]), numbers(&piece["y"]));
            assert!(ys.len() > 10 && xs.iter().zip(ys).all(|(&x, y)| (side(x) - y).abs() < 1e-3), "{piece}");
        }
    }
    let [columns, rows] = [0, 1].map(|axis| numbers(&bowl["map"]["grid"][axis]));
    let expected: Vec<f64> = rows.iter().flat_map(|y| columns.iter().map(move |x| x * x + y * y)).collect();
    let values = numbers(&bowl["map"]["values"]);
    assert!(values.len() > 100 && values.len() == expected.len());
    assert!(values.iter().zip(expected).all(|(value, expected)| (value - expected).abs() < 1e-3));
}

#[test]
fn a_steep_slope_is_not_drawn_as_a_jump() {
    let source = "/*@ requires -100 <= x <= 100; */
        double f(double x) { x = 5 * x + 0.5; return x > 1 ? 1 : x < -1 ? -1 : x; }";
    let folder = folder_with(&[("f.c", source)]);
    let curve = report(folder.path(), &["seams", "f.c", "--runs", "5000"])["functions"][0]["page"]["curves"][0].take();
    assert_eq!(["pieces", "seams"].map(|key| curve[key].as_array().unwrap().len()), [1, 2], "{curve}");
}

#[test]
fn each_verb_shows_its_own_results_through_merge() {
    let rust = "pub fn ramp(x: f64) -> f64 { if x < 1.0 { 0.0 } else { 2.0 } }\n";
    let folder = folder_with(&[("f.c", CURVES), ("g.rs", rust)]);
    let jobs = [
        "seams g.rs --runs 20000",
        "cover f.c -f sign --runs 5000",
        "prove f.c -f triple --runs 5000",
        "certify f.c -f arch --runs 5000",
        "learn f.c -f bowl --runs 30",
        "perturb f.c -f twice --runs 500",
        r#"run f.c -f step --input {"x":3}"#,
    ];
    let parts = jobs.map(|job| {
        let words: Vec<&str> = job.split(' ').collect();
        let name = format!("{}.json", words[0]);
        fs::write(folder.path().join(&name), report(folder.path(), &words).to_string()).unwrap();
        name
    });
    report(folder.path(), &[&["merge"][..], &parts.each_ref().map(String::as_str)].concat());
    let seen = evaluate(
        &folder.path().join("page.html"),
        r#"const wanted = {
          ramp: ".finding figcaption", sign: ".badges .infeasible", triple: ".badges .violated", arch: ".chart .cell.holds",
          bowl: ".chart .sphere", twice: ".excerpt .heat.fragile", step: ".account",
        };
        return Object.fromEntries(Object.entries(wanted).map(([name, selector]) => (visit(name), [name, texts(selector)])));"#,
    );
    assert!(seen.as_object().unwrap().values().all(|found| *found != json!([])), "{seen:#}");
    assert_eq!(seen["triple"], json!(["✕overflow violated"]));
    assert!(seen["twice"].as_array().unwrap().contains(&json!("2")), "{seen:#}");
    assert!(seen["step"][0].as_str().unwrap().contains("4.0"), "{seen:#}");
}

#[test]
fn users_text_stays_text() {
    const MARKUP: &str = "</script><!--<img src=x onerror=alert(1)>&amp;\"'";
    let file = "<img src=x> & 'f'.c";
    let line = format!("double f(double x) {{ return x < 1 ? x : 3; /* é𝛑 {MARKUP} */ }}");
    let folder = folder_with(&[(file, &line)]);
    let mut stored = report(folder.path(), &["check", file, "--runs", "20000"]);
    // No compiler admits such a name, but a report can hold one.
    stored["job"]["verb"] = json!(MARKUP);
    stored["notes"] = json!([{"message": MARKUP}]);
    let function = &mut stored["functions"][0];
    function["name"] = json!(MARKUP);
    function["findings"][0]["message"] = json!(MARKUP);
    function["page"]["curves"][0]["x"]["name"] = json!(MARKUP);
    fs::write(folder.path().join("r.json"), stored.to_string()).unwrap();
    report(folder.path(), &["merge", "r.json"]);

    let page = folder.path().join("page.html");
    let text = fs::read_to_string(&page).unwrap();
    assert!(text.contains("default-src 'none'") && !text.contains("<img") && !text.contains("://"));
    let seen = evaluate(
        &page,
        r##"const places = ["#verb", "td.name", "h1", ".note", ".finding h3 :last-child", ".figures .title"];
        return [places.map((place) => texts(place)[0]), texts(".path"), texts("td.text"), all("img").length];"##,
    );
    assert_eq!(seen, json!([vec![MARKUP; 6], [file], [line], 0]));
}

#[test]
fn the_page_tells_of_known_findings_changed_sources_and_errors_and_has_every_row() {
    let folder = folder_with(&[("f.c", CURVES)]);
    let mut stored =
        report(folder.path(), &["check", "f.c", "-f", "triple", "--runs", "5000", "--write-baseline", "known.json"]);
    let named = |k: usize| {
        let mut copy = stored["functions"][0].clone();
        copy["name"] = json!(format!("f{k}"));
        copy
    };
    stored["functions"] = (0..150).map(named).collect();
    stored["errors"] = json!([{"message": "the disk is full"}]);
    fs::write(folder.path().join("r.json"), stored.to_string()).unwrap();
    fs::write(folder.path().join("f.c"), format!("\n{CURVES}")).unwrap();
    assert_eq!(run(folder.path(), &["merge", "r.json", "--html", "page.html"]).status, 2);
    let seen = evaluate(
        &folder.path().join("page.html"),
        r#"press("button", "Show more");
        visit("f149");
        return [new Set(texts("td.name")).size, texts(".note.error"), texts("section .note"), texts(".finding .badge")];"#,
    );
    let changed = "f.c is not shown: it has changed since it was tested.";
    assert_eq!(
        seen,
        json!([150, ["The job was not finished: the disk is full"], [changed], ["–in the baseline: overflow"]])
    );
}

#[test]
fn a_page_that_cannot_be_written_costs_neither_a_file_nor_the_report() {
    let folder = folder_with(&[("f.c", CURVES), ("notes", "mine")]);
    let check = |page| run(folder.path(), &["check", "f.c", "-f", "triple", "--runs", "5000", "--html", page]);
    for page in ["f.c", "notes", "missing/page.html", "."] {
        let done = check(page);
        assert!(done.status == 2 && done.out.is_empty() && done.err.contains("cannot write"), "{}", done.err);
    }
    assert_eq!(fs::read_to_string(folder.path().join("f.c")).unwrap(), CURVES);
    if Path::new("/dev/full").exists() {
        let done = check("/dev/full");
        assert!(done.status == 2 && done.out.contains("overflow") && done.err.contains("/dev/full"), "{}", done.err);
    }
}
