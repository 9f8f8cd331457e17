//! Turns what the methods found into the report's terms.

use std::path::Path;

use boundary::Reversal;
use ir::{Diagnostic, FaultKind, Loc, Position};
use report::{Finding, Level, Note, Place, figure};
use seams::Jump;
use search::{Failure, Point};
use serde_json::Value;
use subject::{Leaf, Subject};

use crate::replay::Replay;

const MOST_NAMES: usize = 4;

pub fn of_failure(subject: &Subject, failure: &Failure, replay: &Replay) -> Finding {
    let input = subject.input_to_json(&failure.input, &failure.words);
    let earlier = subject.earlier_to_json(&failure.input, &failure.words);
    let result = subject.result.as_ref().filter(|_| failure.has_outputs);
    let help = match (failure.guess, failure.kind) {
        (Some(guess), _) => {
            let guess = &subject.guesses[guess];
            Some(format!(
                "this rests on a guess, that {}; give the real extent, as in `{}`",
                guess.statement, guess.clause
            ))
        }
        (None, FaultKind::Nan | FaultKind::Hang) if !failure.is_error => Some(format!(
            "if this is intended, narrow the `requires` or add `allow {} \"reason\";`",
            failure.kind.name()
        )),
        _ if failure.rests_on_null => Some(format!(
            "this may rest on a guess, that `{}` is null; if it never is, add `allow memory \"reason\";`",
            subject.invented_nulls[0]
        )),
        _ if !subject.initial_globals.is_empty() => Some(format!(
            "`{}` began with the initial value; a `requires` on a global makes it an input",
            subject.initial_globals.iter().take(MOST_NAMES).cloned().collect::<Vec<_>>().join("`, `")
        )),
        _ => None,
    };
    Finding {
        kind: failure.kind.name().to_owned(),
        level: level(failure.is_error),
        place: place_of(subject, failure.at),
        message: failure.message.clone(),
        replay: replay.command(&input, None, &earlier),
        outside: outside(subject, &input),
        earlier,
        input,
        jump: None,
        repeats: (failure.kind == FaultKind::Hang).then_some(failure.is_error),
        result: result.map(|shape| shape.to_json(&failure.words, &failure.input, &failure.words)),
        callers: failure.callers.iter().map(|&at| place_of(subject, at)).collect(),
        stderr: None,
        denied: false,
        site: None,
        help,
    }
}

pub fn of_jump(subject: &Subject, jump: &Jump, replay: &Replay) -> Finding {
    let what = match jump.output.name.as_str() {
        "result" => format!("`{}`", subject.name),
        output => format!("in `{}`, `{output}`", subject.name),
    };
    let mut leaves = subject.inputs.iter().flat_map(|(name, shape)| shape.leaves(name));
    // In a sequence, the cell is the last call's.
    let axis = leaves
        .find(|leaf| leaf.index == jump.cell)
        .map_or(String::new(), |leaf| format!(" along `{}`", within_call(subject, leaf.name)));
    let breach = if subject.continuity.required { ", but must be continuous" } else { "" };
    Finding {
        kind: FaultKind::Jump.name().to_owned(),
        level: level(subject.continuity.required),
        place: place_of(subject, jump.at),
        message: format!("{what} jumps by {}{axis}{breach}", figure(jump.size)),
        ..of_pair(subject, &jump.inputs, &jump.words, &jump.output, (jump.size, jump.relative_size), replay)
    }
}

pub fn of_reversal(subject: &Subject, reversal: &Reversal, replay: &Replay) -> Finding {
    let Reversal { clause, inputs, words, output, size, relative_size } = reversal;
    let (name, change) = (&subject.name, if clause.is_increasing { "falls" } else { "rises" });
    Finding {
        kind: FaultKind::Contract.name().to_owned(),
        level: Level::Error,
        place: place_of(subject, clause.at),
        message: format!("`{}` does not hold: `{name}` {change} by {}", clause.clause(), figure(*size)),
        ..of_pair(subject, inputs, words, output, (*size, *relative_size), replay)
    }
}

/// The witness of a finding that takes two runs, with nothing yet said of its cause.
fn of_pair(
    subject: &Subject,
    inputs: &[Point; 2],
    words: &[Vec<u64>; 2],
    output: &Leaf,
    (size, relative_size): (f64, f64),
    replay: &Replay,
) -> Finding {
    let [input, neighbor] = [0, 1].map(|side| subject.input_to_json(&inputs[side], &words[side]));
    let earlier = subject.earlier_to_json(&inputs[0], &words[0]);
    let values = words.each_ref().map(|words| output.scalar.to_json(words[output.index]));
    Finding {
        kind: String::new(),
        level: Level::Error,
        place: Place::default(),
        message: String::new(),
        replay: replay.command(&input, Some(&neighbor), &earlier),
        outside: outside(subject, &input),
        earlier,
        input,
        jump: Some(report::Jump { neighbor, size, relative_size, output: output.name.clone(), values }),
        repeats: None,
        result: None,
        callers: Vec::new(),
        stderr: None,
        denied: false,
        site: None,
        help: None,
    }
}

/// The values from the outside world that a run on this input read.
fn outside(subject: &Subject, input: &Value) -> Vec<String> {
    let was_read =
        |name: &&String| input.get(name).is_some_and(|value| value.as_array().is_none_or(|list| !list.is_empty()));
    subject.outside.iter().map(|&index| &subject.inputs[index].0).filter(was_read).cloned().collect()
}

/// An input's name without its place in a sequence of calls.
pub fn within_call(subject: &Subject, name: String) -> String {
    match name.split_once("].") {
        Some((list, own)) if subject.calls.is_some() && list.starts_with("calls[") => own.to_owned(),
        _ => name,
    }
}

pub fn note(diagnostic: &Diagnostic) -> Note {
    let Diagnostic { message, position, help, .. } = diagnostic.clone();
    Note { message, place: position.map(|position| place(*position)), help }
}

pub fn place_of(subject: &Subject, at: Loc) -> Place {
    let sources = &subject.program.sources;
    sources.position(at).or_else(|| sources.position(subject.at)).map(place).unwrap_or_default()
}

/// Relative to the working directory, if it is inside it.
pub fn shown_path(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).to_string_lossy().into_owned()
}

pub fn place(Position { path, line, column, text }: Position) -> Place {
    Place { file: shown_path(&path), line, column, text }
}

fn level(is_error: bool) -> Level {
    if is_error { Level::Error } else { Level::Warning }
}
