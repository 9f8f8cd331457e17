//! Writes native tests: one for each finding of a report, or the suites of `cover`.

use std::collections::BTreeMap;
use std::path::Path;

use emit::{Destination, Fault, Suite, Test};
use front::{FunctionEntry, Options, Project, Refusal};
use ir::{Diagnostic, FaultKind};
use rayon::prelude::*;
use report::{Finding, Function, Level, Report};
use subject::Subject;

use crate::files::write_atomically;
use crate::findings::{note, shown_path};
use crate::job::without_panic;
use crate::settings::Settings;

/// Tests that share a subject.
type Group = (Subject, Vec<Test>);

/// A report with no finding that a test can show leaves the file as it is.
pub fn write_regression_tests(
    path: &Path,
    report: &mut Report,
    project: &Project,
    settings: &Settings,
) -> Result<(), Diagnostic> {
    let entries: BTreeMap<_, _> =
        project.functions().iter().map(|entry| ((shown_path(&entry.file), entry.line, &entry.name), entry)).collect();
    let of_function = |function: &Function| {
        let entry = entries.get(&(function.file.clone(), function.line, &function.name))?;
        let outcome = without_panic(|| tests_of(function, entry, project, settings));
        Some(outcome.unwrap_or_else(|reason| (Vec::new(), vec![format!("`{}` has no tests: {reason}", function.name)])))
    };
    let (groups, notes): (Vec<_>, Vec<_>) = report.functions.par_iter().filter_map(of_function).unzip();
    let mut notes = notes.concat();
    let groups = groups.iter().flatten().filter(|(_, tests)| !tests.is_empty());
    let suites: Vec<Suite> = groups.map(|(subject, tests)| Suite { subject, tests: tests.clone() }).collect();
    let destination = Destination { path, compiler_flags: &settings.request().compiler_flags };
    let outcome = match suites.is_empty() {
        true => Ok(Err("there is no finding that a test can show".to_owned())),
        false => write_suites(suites, destination, &mut notes),
    };
    if let Ok(Err(reason)) = &outcome {
        notes.push(format!("{} is not written: {reason}", path.display()));
    }
    report.notes.extend(notes.into_iter().map(|message| note(&Diagnostic::new(message))));
    outcome.map(drop)
}

/// The inner error is the reason why no test can be written. `notes` tell what is left out.
pub fn write_suites(
    suites: Vec<Suite>,
    destination: Destination,
    notes: &mut Vec<String>,
) -> Result<Result<(), String>, Diagnostic> {
    let (path, name) = (destination.path, destination.path.display());
    let is_rust = path.extension().is_some_and(|extension| extension == "rs");
    let (wanted, others): (Vec<Suite>, Vec<Suite>) =
        suites.into_iter().partition(|suite| emit::is_rust(suite.subject) == is_rust);
    if wanted.is_empty() && !others.is_empty() {
        let error = Diagnostic::new(format!("cannot write {name}: its language is not that of the functions"));
        return Err(error.help("end its name in .c for C, and in .rs for Rust"));
    }
    let write = if is_rust { emit::rust_module } else { emit::c_file };
    let emitted = match write(&wanted, destination) {
        Ok(emitted) => emitted,
        Err(reason) => return Ok(Err(reason)),
    };
    notes.extend(emitted.notes);
    notes.extend(
        others.iter().map(|it| format!("`{}` is in another language, and is left out of {name}", it.subject.name)),
    );
    write_atomically(path, &emitted.text).map(Ok)
}

/// With a note for each finding that gets none.
fn tests_of(
    function: &Function,
    entry: &FunctionEntry,
    project: &Project,
    settings: &Settings,
) -> (Vec<Group>, Vec<String>) {
    let (specs, outside_specs) = (&settings.clauses(entry), settings.outside_clauses());
    let options = Options { specs, outside_specs, unsimplified: true, ..Options::default() };
    let (mut groups, mut notes) = (Vec::<Group>::new(), Vec::new());
    let mut add = |finding: &Finding, title: &str| {
        if finding.level == Level::Warning && ["bounds", "memory"].contains(&finding.kind.as_str()) {
            return Err("rests on a guess, which a clause settles and no change of the code".to_owned());
        }
        let index = groups.iter().position(|(subject, _)| is_made_for(subject, finding)).unwrap_or(groups.len());
        if index == groups.len() {
            let options = Options { given: Some(&finding.input), earlier: &finding.earlier, ..options };
            let subject = project.subject_with(entry, options).map_err(|refusal| match refusal {
                Refusal::Skipped(reason) => reason,
                Refusal::Invalid(error) => unfit(error),
            })?;
            groups.push((subject, Vec::new()));
        }
        let (subject, tests) = &mut groups[index];
        tests.push(Test::for_fault(subject, fault(subject, finding, title).map_err(unfit)?)?);
        Ok(())
    };
    for finding in &function.findings {
        let (name, kind, place) = (&function.name, &finding.kind, &finding.place);
        let file = Path::new(&place.file).file_name().unwrap_or_default().display();
        let title = format!("{name} ({kind} at {file}:{}:{})", place.line, place.column);
        notes.extend(add(finding, &title).err().map(|reason| emit::left_out(&title, &reason)));
    }
    (groups, notes)
}

/// Whether a subject has room for a witness.
fn is_made_for(subject: &Subject, finding: &Finding) -> bool {
    subject.calls.is_some() != finding.earlier.is_empty() && fault(subject, finding, "").is_ok()
}

fn fault<'a>(subject: &Subject, finding: &'a Finding, title: &str) -> Result<Fault<'a>, Diagnostic> {
    let cells = |input| subject.input_from_json(input, &finding.earlier);
    let kind = FaultKind::ALL.into_iter().find(|kind| kind.name() == finding.kind).unwrap_or(FaultKind::Panic);
    let neighbor = finding.jump.as_ref().map(|jump| cells(&jump.neighbor).map(|cells| (cells, jump.output.as_str())));
    Ok(Fault { title: title.into(), kind, cells: cells(&finding.input)?, neighbor: neighbor.transpose()? })
}

fn unfit(error: Diagnostic) -> String {
    format!("does not fit the function: {}", error.message)
}
