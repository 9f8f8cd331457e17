//! The crate's public items, as a user's own test would call them.

use seamline::Check;

use crate::tool::*;

const CURVE: &str = "double curve(double t) { return t < 100 ? 0.5 * t : 0.4 * t + OFFSET; }";

#[test]
fn a_curve_is_continuous() -> Result<(), seamline::Error> {
    let folder = folder_with(&[("curve.c", CURVE)]);
    let check = Check::new(folder.path().join("curve.c")).spec("requires 0 <= t <= 200; continuous;").runs(20_000);

    let report = check.clone().compiler_flag("-DOFFSET=10").run()?;
    assert!(!report.has_errors(), "{report}");
    assert_eq!(report.functions().map(|it| (it.name(), it.skipped())).collect::<Vec<_>>(), [("curve", None)]);
    assert_eq!(report.functions().map(|it| it.verdict()).collect::<Vec<_>>(), ["proved"]);

    let report = check.compiler_flag("-DOFFSET=11").seed(1).seed(2).run()?;
    let jump = report.findings().next().unwrap();
    assert_eq!((jump.function().name(), jump.kind(), jump.is_error(), jump.line()), ("curve", "jump", true, 1));
    assert_eq!(jump.function().verdict(), "error");
    assert_eq!(jump.input(), r#"{"t":99.99999999999999}"#);
    assert!(report.has_errors() && report.to_string().contains(jump.message()));
    let json: serde_json::Value = serde_json::from_str(&report.to_json()).unwrap();
    assert_eq!(json["functions"][0]["findings"][0]["replay"], jump.replay());
    assert_replays(folder.path(), &json["functions"][0]["findings"][0]);
    Ok(())
}

#[test]
fn what_the_command_refuses_is_an_error() {
    let folder = folder_with(&[("curve.c", CURVE)]);
    let check = Check::new(folder.path().join("curve.c"));
    let refusal = |check: Check| check.run().unwrap_err().to_string();
    assert!(refusal(check.clone()).contains("OFFSET"));
    let check = check.compiler_flag("-DOFFSET=10");
    assert!(refusal(check.clone().function("curv")).contains("did you mean `curve`"));
    assert!(refusal(check.clone().spec("ensures y > 0;")).contains("`y`"));
    assert!(refusal(check.runs(0)).contains("--runs"));
    assert!(refusal(Check::new("-missing.c")).contains("./-missing.c"));
}
