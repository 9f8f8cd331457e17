use crate::tool::*;

#[test]
fn rust_signatures_of_each_kind_are_searched_and_replayed() {
    let functions = functions(&subjects(), &["check", "signatures.rs", "--runs", "100000"]);
    assert!(functions.len() > 20);
    for function in &functions {
        assert!(function["skipped"].is_null(), "{function:#}");
        let mut found: Vec<&str> = findings(function).iter().filter_map(|finding| finding["kind"].as_str()).collect();
        found.dedup();
        let found = if found.is_empty() { vec!["nothing"] } else { found };
        assert_eq!(found, expectation(function, "// finds"), "{function:#}");
        findings(function).iter().for_each(|finding| assert_replays(&subjects(), finding));
    }
}

#[test]
fn a_method_is_called_again_and_again() {
    let arguments =
        ["check", "signatures.rs", "-f", "Delay::push", "--spec", "requires self.next == 0;", "--calls", "9"];
    let functions = functions(&subjects(), &[&arguments[..], &["--runs", "10000"]].concat());
    let [finding] = findings(&functions[0]) else { panic!("{functions:#?}") };
    assert_eq!((finding["earlier"].as_array().unwrap().len(), &finding["input"]["self"]["next"]), (4, &4.into()));
    assert_replays(&subjects(), finding);
}
