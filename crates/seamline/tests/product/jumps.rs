use serde_json::Value;

use crate::native;
use crate::tool::*;

#[test]
fn each_jump_is_found_at_its_largest_and_is_real() {
    let functions = examine("seams", "jumps.c");
    assert!(functions.len() > 20);
    let (mut calls, mut reported) = (Vec::new(), Vec::new());
    for function in &functions {
        let [jump] = findings(function) else { panic!("one cause must give one finding: {function:#}") };
        let expected: Vec<f64> = expectation(function, "// size").iter().filter_map(|word| word.parse().ok()).collect();
        assert!((jump["size"].as_f64().unwrap() / expected[0] - 1.0).abs() < 0.03, "{function:#}");
        let first_input = jump["input"].as_object().unwrap().values().next().and_then(Value::as_f64).unwrap();
        assert!(
            expected.get(1).is_none_or(|at| (first_input - at).abs() <= 1.0f64.min(1e-6 * at.max(1.0))),
            "{function:#}"
        );
        calls.extend([(&function["name"], &jump["input"]), (&function["name"], &jump["neighbor"])]);
        reported.extend(jump["values"].as_array().unwrap().iter().map(Value::as_f64));
        assert_replays(&subjects(), jump);
    }
    assert_eq!(native::call("jumps.c", &calls, &[]), reported);
}

#[test]
fn slopes_cusps_and_rounding_are_no_jumps() {
    let functions = examine("seams", "smooth.c");
    assert!(functions.iter().filter(|function| function["seams"]["boundaries"].as_u64() > Some(0)).count() > 20);
    assert_eq!(functions.iter().flat_map(findings).collect::<Vec<_>>(), Vec::<&Value>::new());
}

#[test]
fn jumps_are_ranked_by_relative_size_and_located_at_their_decisions() {
    let source = "/*@ requires 0 <= x <= 3; */\ndouble f(double x) {\n  if (x < 1) return x;\n  if (x < 2) return x + 0.5 + 1e6 * (x - 1);\n  return 1e6 + 100;\n}\n";
    let functions = functions(folder_with(&[("f.c", source)]).path(), &["seams", "f.c", "--runs", "100000"]);
    let places: Vec<_> = findings(&functions[0])
        .iter()
        .map(|jump| (jump["line"].as_u64().unwrap(), jump["column"].as_u64().unwrap()))
        .collect();
    let sizes: Vec<_> = findings(&functions[0]).iter().map(|jump| jump["relative_size"].as_f64().unwrap()).collect();
    assert!(
        places.len() == 2 && places.contains(&(3, 9)) && places.contains(&(4, 9)) && sizes[0] > sizes[1],
        "{functions:#?}"
    );
}

#[test]
fn the_seed_alone_decides_the_report() {
    let report = |jobs| functions(&subjects(), &["check", "jumps.c", "--runs", "20000", "--seed", "7", "-j", jobs]);
    let alone = report("1");
    assert!(
        alone.iter().flat_map(findings).count() > 10
            && alone.iter().all(|function| function["runs"].as_u64() <= Some(20_000))
    );
    assert_eq!(alone, report("100000"));
}
