//! The report as JUnit XML: a suite for each file, and a case for each function.

use crate::{Finding, Function, Level, Note, Report, Text};

const PLAIN: Text = Text { colour: false };

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Passed,
    Failed,
    Broken,
    Skipped,
}

struct Case<'a> {
    suite: &'a str,
    ending: Ending,
    xml: String,
}

pub fn to_junit(report: &Report) -> String {
    let mut cases: Vec<Case> = report.functions.iter().map(|function| case(function, &report.errors)).collect();
    let is_a_functions = |error: &&Note| report.functions.iter().any(|function| stopped(function, error));
    let errors = report.errors.iter().filter(|error| !is_a_functions(error));
    let interrupt = report.interrupted.then_some("the run was interrupted");
    cases.extend(errors.map(|error| &*error.message).chain(interrupt).map(|message| {
        let error = element("error", &[("message", message)], "");
        let xml = element("testcase", &[("classname", "seamline"), ("name", message)], &error);
        Case { suite: "seamline", ending: Ending::Broken, xml }
    }));
    let suites = cases.chunk_by(|a, b| a.suite == b.suite).map(|cases| {
        let body: String = cases.iter().map(|case| format!("\n    {}", case.xml)).collect();
        format!("\n  {}", group("testsuite", cases[0].suite, cases, &(body + "\n  ")))
    });
    let root = group("testsuites", "seamline", &cases, &(suites.collect::<String>() + "\n"));
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{root}\n")
}

/// Errors fail a case. Warnings are its output.
fn case<'a>(function: &'a Function, job_errors: &[Note]) -> Case<'a> {
    let (errors, warnings): (Vec<&Finding>, Vec<&Finding>) =
        function.findings.iter().partition(|finding| finding.level == Level::Error);
    let told = |findings: &[&Finding]| {
        escaped(&findings.iter().map(|finding| PLAIN.finding(function, finding) + "\n").collect::<Vec<_>>().join("\n"))
    };
    let (ending, mut body) = if let Some(worst) = errors.first() {
        (Ending::Failed, element("failure", &[("type", &worst.kind), ("message", &worst.message)], &told(&errors)))
    } else if let Some(error) = job_errors.iter().find(|error| stopped(function, error)) {
        (Ending::Broken, element("error", &[("message", &error.message)], &escaped(&PLAIN.error(error))))
    } else if let Some(reason) = &function.skipped {
        (Ending::Skipped, element("skipped", &[("message", reason)], ""))
    } else {
        (Ending::Passed, String::new())
    };
    if !warnings.is_empty() {
        body += &element("system-out", &[], &told(&warnings));
    }
    let Function { name, file, line, .. } = function;
    let attributes = [("classname", &**file), ("name", name), ("file", file), ("line", &line.to_string())];
    Case { suite: file, ending, xml: element("testcase", &attributes, &body) }
}

fn stopped(function: &Function, error: &Note) -> bool {
    function.skipped.as_ref() == Some(&error.message)
}

fn group(tag: &str, name: &str, cases: &[Case], body: &str) -> String {
    let [failures, errors, skipped] = [Ending::Failed, Ending::Broken, Ending::Skipped]
        .map(|ending| cases.iter().filter(|case| case.ending == ending).count().to_string());
    let tests = cases.len().to_string();
    let attributes =
        [("name", name), ("tests", &tests), ("failures", &failures), ("errors", &errors), ("skipped", &skipped)];
    element(tag, &attributes, body)
}

/// The body is XML, and the attributes are text.
fn element(tag: &str, attributes: &[(&str, &str)], body: &str) -> String {
    let attribute = |(name, value): &(&str, &str)| {
        format!(" {name}=\"{}\"", escaped(value).replace('"', "&quot;").replace('\n', "&#10;").replace('\t', "&#9;"))
    };
    let attributes: String = attributes.iter().map(attribute).collect();
    if body.is_empty() { format!("<{tag}{attributes}/>") } else { format!("<{tag}{attributes}>{body}</{tag}>") }
}

/// XML has no way to write most control characters, or the last two of the basic plane.
fn escaped(text: &str) -> String {
    let text = crate::text::printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_text_stays_text() {
        let xml = element("a", &[("b", "\"><&\n\0\u{ffff}")], &escaped("]]><c/>&\x1b"));
        assert_eq!(xml, "<a b=\"&quot;&gt;&lt;&amp;&#10;\u{fffd}\u{fffd}\">]]&gt;&lt;c/&gt;&amp;\u{fffd}</a>");
    }
}
