//! Gives the user the report, the errors and the exit status.

use std::io::{IsTerminal, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use ir::Diagnostic;
use report::{Level, Note, Report, Text};

use crate::arguments::{Format, Subjects};
use crate::{findings, page};

const FOUND_ERRORS: u8 = 1;
pub const COULD_NOT_RUN: u8 = 2;

pub fn deliver(
    subjects: &Subjects,
    mut report: Report,
    errors: &[Diagnostic],
    elapsed: Duration,
) -> Result<u8, Diagnostic> {
    if subjects.html.is_some() {
        html::record_digests(&mut report, SystemTime::now() - elapsed);
    }
    present(subjects.format, subjects.html.as_deref(), report, errors, elapsed)
}

/// Gives the exit status.
pub fn present(
    format: Format,
    page_path: Option<&Path>,
    mut report: Report,
    errors: &[Diagnostic],
    elapsed: Duration,
) -> Result<u8, Diagnostic> {
    report.errors.extend(errors.iter().map(findings::note));
    let printed = match format {
        Format::Json => print(&report::to_json(&report)),
        Format::Sarif => print(&report::to_sarif(&report)),
        Format::Junit => print(&report::to_junit(&report)),
        Format::Text if !says_more_than_its_errors(&report) => Ok(()),
        Format::Text => print(&(text_for(&std::io::stdout()).report(&report, elapsed) + &report.baseline_text())),
    };
    if format != Format::Text && report.baseline.as_ref().is_some_and(|it| it.written || !it.stale.is_empty()) {
        let _ = std::io::stderr().write_all(report.baseline_text().as_bytes());
    }
    report.errors.iter().for_each(show_error);
    // Neither the report nor the page is lost for the other's sake.
    let unwritten = page_path.and_then(|path| page::write(path, &report).err());
    unwritten.iter().for_each(complain);
    printed?;
    Ok(match report.count(Level::Error) {
        _ if !report.errors.is_empty() || unwritten.is_some() => COULD_NOT_RUN,
        0 if report.interrupted => COULD_NOT_RUN,
        0 => 0,
        _ => FOUND_ERRORS,
    })
}

fn says_more_than_its_errors(Report { errors, functions, .. }: &Report) -> bool {
    errors.is_empty()
        || functions.iter().any(|function| function.certify.is_some())
        || functions.len() > 1 && functions.iter().any(|function| function.runs > 0 || function.prove.is_some())
}

pub fn print(text: &str) -> Result<(), Diagnostic> {
    let mut out = std::io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Diagnostic::new(format!("cannot write the report: {error}")))
        }
        _ => Ok(()),
    }
}

pub fn complain(error: &Diagnostic) {
    show_error(&findings::note(error));
}

fn show_error(error: &Note) {
    let text = text_for(&std::io::stderr()).error(error);
    let _ = std::io::stderr().write_all(text.as_bytes());
}

fn text_for(stream: &impl IsTerminal) -> Text {
    Text { colour: stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()) }
}
