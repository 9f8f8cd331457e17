//! Gives the user the report, the errors and the exit status.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use ir::Diagnostic;
use report::{Level, Report, Text};

use crate::arguments::{Format, Subjects};
use crate::findings;

const FOUND_ERRORS: u8 = 1;
pub const COULD_NOT_RUN: u8 = 2;

pub fn deliver(
    subjects: &Subjects,
    report: Report,
    errors: &[Diagnostic],
    elapsed: Duration,
) -> Result<u8, Diagnostic> {
    if subjects.format == Format::Json {
        print(&report::to_json(&report))?;
    } else if errors.is_empty()
        || report.functions.iter().any(|function| function.certify.is_some())
        || report.functions.iter().any(|function| function.runs > 0 || function.prove.is_some())
            && report.functions.len() > 1
    {
        print(&text_for(&std::io::stdout()).report(&report, elapsed))?;
    }
    errors.iter().for_each(complain);
    Ok(match report.count(Level::Error) {
        _ if !errors.is_empty() => COULD_NOT_RUN,
        0 if report.interrupted => COULD_NOT_RUN,
        0 => 0,
        _ => FOUND_ERRORS,
    })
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
    let text = text_for(&std::io::stderr()).error(&findings::note(error));
    let _ = std::io::stderr().write_all(text.as_bytes());
}

fn text_for(stream: &impl IsTerminal) -> Text {
    Text { colour: stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()) }
}
