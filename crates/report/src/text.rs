//! The report for a person, in the manner of a compiler's diagnostics.

use std::time::Duration;

use annotate_snippets::{self as snippets, AnnotationKind, Group, Origin, Renderer, Snippet};
use serde_json::Value;

use crate::snippet::SourceLine;
use crate::summary::{grouped, names, summary};
use crate::{Execution, Finding, Function, Level, Note, Place, Report};

#[derive(Clone, Copy)]
pub struct Text {
    pub colour: bool,
}

const MOST_NOTES: usize = 8;
pub const MOST_DETAILED_FUNCTIONS: usize = 8;
/// Of `check`, which shows every error.
const MOST_WARNINGS: usize = 30;
const MOST_CALLERS: usize = 4;
/// Longer lists are cut short. The replay command has them whole.
const MOST_ITEMS: usize = 12;
/// Inputs up to this wide are padded, so that their outputs line up.
const MOST_PADDED: usize = 72;

impl Text {
    pub fn report(self, report: &Report, elapsed: Duration) -> String {
        let mut seen = std::collections::HashSet::new();
        let notes = report.notes.iter().chain(report.functions.iter().flat_map(|function| &function.notes));
        let notes: Vec<&Note> = notes.filter(|note| seen.insert(*note)).collect();
        let mut parts: Vec<String> = notes.iter().take(MOST_NOTES).map(|note| brief(note)).collect();
        if notes.len() > MOST_NOTES {
            parts.push(format!("note: {} more notes are in --format json", notes.len() - MOST_NOTES));
        }
        parts = if parts.is_empty() { parts } else { vec![parts.join("\n")] };
        parts.extend(self.findings(report));
        // `check` sums its methods up in a verdict.
        let unjudged = || report.functions.iter().filter(|function| function.verdict.is_none());
        let is_few = report.functions.len() <= MOST_DETAILED_FUNCTIONS;
        parts.extend(unjudged().filter_map(|f| Some(crate::coverage::text(f, f.cover.as_ref()?, is_few))));
        parts.extend(unjudged().filter_map(|f| Some(crate::proof::text(f, f.prove.as_ref()?, is_few))));
        let certified = |f: &Function| Some(crate::certification::text(f, f.certify.as_ref()?, is_few));
        parts.extend(unjudged().filter_map(certified));
        let learned = unjudged().filter(|function| function.skipped.is_none());
        let learned: Vec<String> = learned.filter_map(|f| crate::learning::text(f, f.learn.as_ref()?)).collect();
        parts.extend((!learned.is_empty()).then(|| learned.join("\n")));
        parts.extend(crate::perturbation::text::paragraphs(&report.functions, self.colour));
        let executions: Vec<String> =
            report.functions.iter().filter_map(|f| Some(execution(f, f.execution.as_ref()?))).collect();
        parts.push(if executions.is_empty() { summary(report, elapsed) } else { executions.join("\n") });
        parts.join("\n\n") + "\n"
    }

    /// An error that stops the job.
    pub fn error(self, error: &Note) -> String {
        let mut group = Group::with_title(snippets::Level::ERROR.primary_title(&error.message));
        if let Some(place) = &error.place {
            group = show_place(group, place, None);
        }
        let help = error.help.iter().map(|help| snippets::Level::HELP.message(printable(help)));
        self.render(group.elements(help)) + "\n"
    }

    /// Under `check`, a fault that several functions reach is shown once, from the one nearest to it.
    fn findings(self, report: &Report) -> Vec<String> {
        let ranked = report.ranked_findings().into_iter().enumerate();
        let causes = grouped(ranked.map(|(index, (function, finding))| {
            let Finding { kind, level, place, .. } = finding;
            let is_shared = function.verdict.is_some() && kind != "contract" && place.text.is_none() && place.line > 0;
            let cause = (kind, *level == Level::Error, &place.file, place.line, place.column);
            ((cause, (!is_shared).then_some(index)), (function, finding))
        }));
        let (mut parts, mut warnings) = (Vec::new(), 0);
        for (_, mut reaching) in causes {
            reaching.sort_by_key(|(_, finding)| finding.callers.len());
            let (function, finding) = reaching.remove(0);
            warnings += usize::from(function.verdict.is_some() && finding.level == Level::Warning);
            if warnings <= MOST_WARNINGS {
                let others: Vec<&Function> = reaching.into_iter().map(|(other, _)| other).collect();
                parts.push(self.shared_finding(function, finding, &others));
            }
        }
        let hidden = Some(warnings.saturating_sub(MOST_WARNINGS)).filter(|&count| count > 0);
        parts.extend(hidden.map(|count| format!("... and {count} more, all warnings: choose functions with -f")));
        parts
    }

    pub(crate) fn finding(self, function: &Function, finding: &Finding) -> String {
        self.shared_finding(function, finding, &[])
    }

    fn shared_finding(self, function: &Function, finding: &Finding, others: &[&Function]) -> String {
        let level = if finding.level == Level::Error { snippets::Level::ERROR } else { snippets::Level::WARNING };
        let title = match finding.jump {
            Some(_) => finding.message.clone(),
            None => format!("in `{}`, {}", function.name, finding.message),
        };
        let label = (finding.kind == "jump" && finding.place.column > 0).then_some("the two inputs part here");
        let group = show_place(Group::with_title(level.primary_title(title).id(&finding.kind)), &finding.place, label);
        let details = ((!others.is_empty()).then(|| ("also from", names(others))).into_iter().chain(details(finding)))
            .map(|(name, text)| snippets::Level::NOTE.with_name(name).message(printable(&text)));
        self.render(group.elements(details))
    }

    fn render(self, group: Group) -> String {
        (if self.colour { Renderer::styled() } else { Renderer::plain() }).render(&[group])
    }
}

pub fn details(finding: &Finding) -> Vec<(&'static str, String)> {
    let mut details = Vec::new();
    let callers = finding.callers.iter().take(MOST_CALLERS);
    details.extend(callers.map(|caller| ("called from", format!("{}:{}", caller.file, caller.line))));
    details.extend(finding.earlier.iter().take(MOST_ITEMS).map(|call| ("earlier", assignments(call))));
    if finding.earlier.len() > MOST_ITEMS {
        details.push(("earlier", format!("{} more calls", finding.earlier.len() - MOST_ITEMS)));
    }
    if let Some(jump) = &finding.jump {
        let inputs = [&finding.input, &jump.neighbor].map(assignments);
        let width = inputs.iter().map(String::len).max().filter(|&width| width <= MOST_PADDED).unwrap_or(0);
        let output = if jump.output == "result" { String::new() } else { format!("{} = ", jump.output) };
        for (input, value) in inputs.iter().zip(&jump.values) {
            details.push(("input", format!("{input:width$}  gives {output}{}", show(value))));
        }
        details.push(("size", format!("{}, or {} of the output there", figure(jump.size), share(jump.relative_size))));
    } else {
        let result = finding.result.iter().map(|result| format!("  gives {}", show(result)));
        details.push(("input", std::iter::once(assignments(&finding.input)).chain(result).collect()));
    }
    if !finding.outside.is_empty() {
        details.push((
            "note",
            format!("this depends on values from outside the code: `{}`", finding.outside.join("`, `")),
        ));
    }
    details.extend(finding.stderr.iter().map(|stderr| ("stderr", stderr.clone())));
    details.extend(finding.help.iter().map(|help| ("help", help.clone())));
    details.push(("replay", finding.replay.clone()));
    details
}

fn show_place<'a>(group: Group<'a>, place: &'a Place, label: Option<&'a str>) -> Group<'a> {
    match SourceLine::read(place) {
        Some(SourceLine { text, span }) => {
            let snippet = Snippet::source(text).line_start(place.line as usize).path(&place.file);
            group.element(snippet.annotation(AnnotationKind::Primary.span(span).label(label)))
        }
        None if place.line == 0 => group.element(Origin::path(&place.file)),
        None => group.element(Origin::path(&place.file).line(place.line as usize).char_column(place.column as usize)),
    }
}

fn brief(note: &Note) -> String {
    let place = note.place.as_ref().map_or(String::new(), |place| format!("{}:{}: ", place.file, place.line));
    let help = note.help.as_ref().map_or(String::new(), |help| format!("; {help}"));
    printable(&format!("note: {place}{}{help}", note.message))
}

pub fn execution(function: &Function, execution: &Execution) -> String {
    let ending = match &execution.result {
        _ if !execution.returned => "does not return".to_owned(),
        Value::Null => "returns".to_owned(),
        result => format!("returns {}", show(result)),
    };
    let outputs = execution.outputs.iter().map(|(name, value)| format!("\n  {name} = {}", show(value)));
    let arguments = if execution.input.as_object().is_some_and(|input| input.is_empty()) {
        String::new()
    } else {
        assignments(&execution.input)
    };
    printable(&format!("{}({arguments}) {ending}{}", function.name, outputs.collect::<String>()))
}

pub fn assignments(input: &Value) -> String {
    let fields = input.as_object().into_iter().flatten();
    let text = fields.map(|(name, value)| format!("{name} = {}", show(value))).collect::<Vec<_>>().join(", ");
    if text.is_empty() { "none".to_owned() } else { text }
}

pub fn show(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Object(_) => format!("{{{}}}", assignments(value)),
        Value::Array(items) => {
            let rest = (items.len() > MOST_ITEMS).then(|| format!("and {} more", items.len() - MOST_ITEMS));
            format!("[{}]", items.iter().take(MOST_ITEMS).map(show).chain(rest).collect::<Vec<_>>().join(", "))
        }
        _ => value.to_string(),
    }
}

/// A measurement, to four significant digits.
pub fn figure(value: f64) -> String {
    let rounded: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    if (1e-3..1e7).contains(&rounded) { format!("{rounded}") } else { format!("{rounded:e}") }
}

fn share(fraction: f64) -> String {
    match fraction {
        0.1.. => format!("{:.0}%", 100.0 * fraction),
        0.001.. => format!("{:.1}%", 100.0 * fraction),
        _ => format!("{fraction:.1e}"),
    }
}

/// Users' text must not act on the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_have_four_digits() {
        assert_eq!([1.414, 0.0010000000000012, 1.94321e-9, 4.0].map(figure), ["1.414", "0.001", "1.943e-9", "4"]);
    }

    #[test]
    fn escape_sequences_do_not_reach_the_terminal() {
        let note = Note { message: "a\x1b[2Jb".into(), place: None, help: Some("c\x1b[2Jd".into()) };
        assert!(!brief(&note).contains('\x1b') && !Text { colour: false }.error(&note).contains('\x1b'));
    }
}
