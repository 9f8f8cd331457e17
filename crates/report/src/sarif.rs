//! The report as a SARIF 2.1.0 log. Numbers with § are sections of that standard.

use serde_json::{Value, json};

use crate::snippet::SourceLine;
use crate::{Finding, Function, KINDS, Kind, Note, Place, Report};

const SCHEMA_URI: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// What a baseline knows is left out: GitHub ignores `suppressions`, and would raise an alert for each.
pub fn to_sarif(report: &Report) -> String {
    let results = report.ranked_findings().into_iter().map(|(function, finding)| result(function, finding));
    let rules: Value = KINDS.iter().map(rule).collect();
    let run = json!({
        "tool": {"driver": {"name": "seamline", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": rules}},
        "invocations": [{
            "executionSuccessful": report.errors.is_empty() && !report.interrupted,
            "toolExecutionNotifications": notifications(report),
        }],
        "columnKind": "utf16CodeUnits",
        "results": results.collect::<Value>(),
    });
    format!("{:#}\n", json!({"$schema": SCHEMA_URI, "version": "2.1.0", "runs": [run]}))
}

fn rule(kind: &Kind) -> Value {
    let opening = kind.explanation.split("\n\n").next().unwrap_or_default().replace('\n', " ");
    json!({
        "id": kind.name,
        "shortDescription": message(kind.title),
        "fullDescription": message(opening.trim()),
        "help": {"text": message(kind.explanation)["text"], "markdown": message(kind.explanation)["text"]},
        "defaultConfiguration": {"level": if matches!(kind.name, "jump" | "nan") { "warning" } else { "error" }},
        "properties": {"tags": ["correctness"], "precision": "very-high"},
    })
}

fn result(function: &Function, finding: &Finding) -> Value {
    let mut lines = vec![format!("In `{}`: {}", function.name, finding.message)];
    // A reviewer sees only the checkout, which has neither `--spec` nor the system's headers.
    let definition = definition(function);
    let places = || std::iter::once(&finding.place).chain(&finding.callers).chain([&definition]);
    let in_files = || places().filter(|place| place.is_in_file());
    let shown = in_files().find(|place| !place.file.starts_with('/')).or_else(|| in_files().next());
    if shown != Some(&finding.place) {
        let Place { file, line, .. } = &finding.place;
        let code = SourceLine::read(&finding.place).map(|line| format!(": {}", line.text.trim()));
        lines.push(format!("at {file}:{line}{}", code.unwrap_or_default()));
    }
    lines.extend(crate::text::details(finding).into_iter().map(|(name, text)| format!("{name}: {text}")));
    let mut location = json!({"logicalLocations": [{"fullyQualifiedName": function.name, "kind": "function"}]});
    if let Some(physical) = shown.and_then(physical) {
        location["physicalLocation"] = physical;
    }
    let mut result = json!({
        "ruleId": finding.kind,
        "level": finding.level,
        "message": message(&lines.join("\n")),
        "locations": [location],
        "partialFingerprints": {"seamlineSite/v1": fingerprint(function, finding)},
        "properties": {"input": finding.input, "replay": finding.replay},
    });
    if let Some(index) = KINDS.iter().position(|kind| kind.name == finding.kind) {
        result["ruleIndex"] = json!(index);
    }
    let frames = std::iter::once(&finding.place).chain(&finding.callers).filter_map(location_of);
    let frames: Vec<Value> = frames.map(|location| json!({"location": location})).collect();
    if frames.len() > 1 {
        // GitHub shows flows, from the outermost call, and not stacks.
        result["codeFlows"] = json!([{"threadFlows": [{"locations": frames.iter().rev().collect::<Vec<_>>()}]}]);
        result["stacks"] = json!([{"frames": frames}]);
    }
    result
}

fn fingerprint(function: &Function, finding: &Finding) -> String {
    let site = finding.site.clone().unwrap_or_default();
    let parts = json!([function.file, function.name, finding.kind, site.code, site.offset]);
    format!("{}:{}", &blake3::hash(parts.to_string().as_bytes()).to_hex()[..16], site.occurrence + 1)
}

fn notifications(report: &Report) -> Value {
    let notification = |level: &str, text: &str, place: Option<&Place>| {
        let locations = Vec::from_iter(place.and_then(location_of));
        json!({"level": level, "message": message(text), "locations": locations})
    };
    let of_note = |level: &str, note: &Note| {
        let help = note.help.as_ref().map_or(String::new(), |help| format!("; {help}"));
        notification(level, &format!("{}{help}", note.message), note.place.as_ref())
    };
    let mut all: Vec<Value> = report.errors.iter().map(|error| of_note("error", error)).collect();
    all.extend(report.interrupted.then(|| notification("error", "The run was interrupted.", None)));
    all.extend(report.functions.iter().filter_map(|function| {
        let text = format!("`{}` was skipped: {}", function.name, function.skipped.as_ref()?);
        Some(notification("warning", &text, Some(&definition(function))))
    }));
    let stale = report.baseline.iter().flat_map(|baseline| &baseline.stale);
    all.extend(stale.map(|stale| notification("note", &format!("Stale in the baseline: {}", stale.describe()), None)));
    let notes = report.notes.iter().chain(report.functions.iter().flat_map(|function| &function.notes));
    all.extend(notes.map(|note| of_note("note", note)));
    all.into()
}

fn definition(function: &Function) -> Place {
    Place { file: function.file.clone(), line: function.line, ..Place::default() }
}

fn location_of(place: &Place) -> Option<Value> {
    Some(json!({"physicalLocation": physical(place)?}))
}

/// None for a place in no file. Bytes become columns only with the source at hand.
fn physical(place: &Place) -> Option<Value> {
    if !place.is_in_file() {
        return None;
    }
    let artifact = match encoded(&place.file) {
        path if path.starts_with('/') => json!({"uri": format!("file://{path}")}),
        path => json!({"uri": path, "uriBaseId": "%SRCROOT%"}),
    };
    let mut region = json!({"startLine": place.line.max(1), "endLine": place.line.max(1)});
    if let Some(SourceLine { text, span }) = SourceLine::read(place) {
        region["startColumn"] = json!(text[..span.start].encode_utf16().count() + 1);
        region["endColumn"] = json!(text[..span.end].encode_utf16().count() + 1);
    }
    Some(json!({"artifactLocation": artifact, "region": region}))
}

fn encoded(path: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte);
    path.bytes()
        .map(|byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") })
        .collect()
}

/// Single braces would be placeholders (§3.11.5), and `[a](b)` a link (§3.11.6).
fn message(text: &str) -> Value {
    let text = crate::text::printable(text).replace('{', "{{").replace('}', "}}");
    json!({"text": if text.contains("](") { text.replace('[', "\\[").replace(']', "\\]") } else { text }})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_text_is_no_placeholder_link_or_scheme() {
        assert_eq!(message("{0} f[i](1)")["text"], r"{{0}} f\[i\](1)");
        assert_eq!(encoded("c:/é #1%?.c"), "c%3A/%C3%A9%20%231%25%3F.c");
    }
}
