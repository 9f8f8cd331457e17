//! Opens a page in headless Chromium.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1280,900",
    "--dump-dom",
];

/// Runs the body of a JavaScript function in the page, with the helpers of `browser.js`, and gives what it returns.
pub fn evaluate(page: &Path, body: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let text = std::fs::read_to_string(page).unwrap();
    let nonce = between(&text, "<script nonce=\"", "\"");
    let script =
        format!("<script nonce=\"{nonce}\">{{{}\nanswer(() => {{{body}}});}}</script>", include_str!("browser.js"));
    let copy = folder.path().join("page.html");
    std::fs::write(&copy, format!("{text}{script}")).unwrap();

    // Chromium's sandbox refuses to start as root.
    let is_root = copy.metadata().unwrap().uid() == 0;
    let output = Command::new("chromium")
        .args(FLAGS)
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
        .arg(format!("file://{}", copy.display()))
        .output()
        .expect("chromium is on PATH");
    let dom = String::from_utf8_lossy(&output.stdout);
    assert!(dom.contains("<pre id=\"answer\">"), "{}", String::from_utf8_lossy(&output.stderr));
    let mut answer: Value = serde_json::from_str(between(&dom, "<pre id=\"answer\">", "</pre>")).unwrap();
    assert_eq!(answer["errors"], serde_json::json!([]));
    answer["value"].take()
}

fn between<'a>(text: &'a str, before: &str, after: &str) -> &'a str {
    text.split_once(before).and_then(|(_, rest)| rest.split_once(after)).unwrap().0
}
