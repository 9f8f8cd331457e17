//! Internal to seamline: a report as one self-contained page.
//!
//! The page holds the report as JSON, a block for each function, and a script that draws what is looked at. Users' text
//! reaches it only through [`data_block`], and the script puts it only into text nodes.

mod excerpts;
mod function;
mod overview;
mod sources;

use report::Report;
use serde_json::Value;

use sources::Sources;
pub use sources::record_digests;

const STYLE: &str = include_str!("../assets/page.css");
const PATTERNS: &str = include_str!("../assets/patterns.svg");
const SCRIPTS: [&str; 10] = [
    include_str!("../assets/dom.js"),
    include_str!("../assets/table.js"),
    include_str!("../assets/scale.js"),
    include_str!("../assets/chart.js"),
    include_str!("../assets/plots.js"),
    include_str!("../assets/methods.js"),
    include_str!("../assets/source.js"),
    include_str!("../assets/function.js"),
    include_str!("../assets/overview.js"),
    include_str!("../assets/main.js"),
];

/// Reads the source files that the report names.
pub fn render(report: &Report) -> String {
    let mut sources = Sources::new(report);
    let mut data = String::new();
    for (index, function) in report.functions.iter().enumerate() {
        data += &data_block(&format!("function-{index}"), &function::describe(function, &mut sources));
    }
    for (index, file) in sources.shown().enumerate() {
        data += &data_block(&format!("file-{index}"), &file);
    }
    data += &data_block("overview", &overview::describe(report));
    // No text in the data can hold the data's own hash, so none could pass for the page's script.
    let nonce = &blake3::hash(data.as_bytes()).to_hex()[..32];
    format!(
        include_str!("../assets/page.html"),
        nonce = nonce,
        style = STYLE,
        patterns = PATTERNS,
        totals = overview::totals(report),
        bar = overview::verdict_bar(report),
        data = data,
        script = SCRIPTS.concat(),
    )
}

/// With no `<` in it, nothing can end the element or open a comment.
fn data_block(id: &str, value: &Value) -> String {
    format!("<script type=\"application/json\" id=\"{id}\">{}</script>\n", value.to_string().replace('<', "\\u003c"))
}
