//! The inputs that the user gives, one JSON object on each line of a file.

use std::path::{Path, PathBuf};

use ir::{Diagnostic, Position};
use perturb::Inputs;
use serde_json::Value;
use subject::Subject;

pub struct Given {
    /// Absent if they are from no file.
    pub path: Option<PathBuf>,
    /// Each with its line. There is at least one.
    pub inputs: Vec<(usize, Value)>,
}

const FORM: &str = r#"write one input on each line, with the parameters by name, such as {"n": 5, "a": [1, 2]}"#;

impl Given {
    pub fn read(path: &Path) -> Result<Given, Diagnostic> {
        let help = "--inputs takes `all`, a count, or a file with one JSON object on each line";
        let text = front::read_text(path).map_err(|error| error.help(help))?;
        let mut given = Given { path: Some(path.to_owned()), inputs: Vec::new() };
        for (line, text) in (1..).zip(text.lines()) {
            // Files that were joined keep their byte-order marks.
            let text = text.trim_start_matches('\u{feff}');
            let (message, column) = match serde_json::from_str(text) {
                _ if text.trim().is_empty() => continue,
                Ok(input @ Value::Object(_)) => {
                    given.inputs.push((line, input));
                    continue;
                }
                Ok(_) => ("this input is not a JSON object".to_owned(), 0),
                Err(error) => {
                    let message = error.to_string();
                    let reason = message.rsplit_once(" at line ").map_or(&*message, |(reason, _)| reason);
                    (format!("this line is not JSON: {reason}"), error.column() as u32)
                }
            };
            let position = Position { path: path.to_owned(), line: line as u32, column, text: None };
            return Err(Diagnostic::new(message).at(position).help(FORM));
        }
        if given.inputs.is_empty() {
            return Err(Diagnostic::new(format!("{} holds no input", path.display())).help(FORM));
        }
        Ok(given)
    }

    /// Inputs that seamline made, with their numbers for lines.
    pub fn of(subject: &Subject, inputs: &Inputs) -> Given {
        let kept = inputs.numbers.iter().zip(&inputs.references).map(|(&number, it)| (number, &it.cells, &it.words));
        let all = kept.chain(inputs.left_out.iter().map(|it| (it.number, &it.cells, &it.words)));
        Given {
            path: None,
            inputs: all.map(|(number, cells, words)| (number, subject.input_to_json(cells, words))).collect(),
        }
    }

    /// One input that needs as much room as any of these.
    pub fn widest(&self) -> Value {
        let mut widest = Value::Null;
        self.inputs.iter().for_each(|(_, input)| widen(&mut widest, input));
        widest
    }

    /// Places an error or a remark at a line of the file.
    pub fn at(&self, line: usize, diagnostic: Diagnostic) -> Diagnostic {
        let Some(path) = self.path.clone() else { return diagnostic };
        diagnostic.at(Position { path, line: line as u32, column: 0, text: None })
    }
}

/// Numbers count too, since they give the length of a list that is left out.
fn widen(widest: &mut Value, other: &Value) {
    match (widest, other) {
        (Value::Object(fields), Value::Object(others)) => {
            others.iter().for_each(|(name, other)| widen(fields.entry(name).or_insert(Value::Null), other));
        }
        (Value::Array(items), Value::Array(others)) => {
            items.resize(items.len().max(others.len()), Value::Null);
            items.iter_mut().zip(others).for_each(|(item, other)| widen(item, other));
        }
        (widest, _) if size(other) > size(widest) => *widest = other.clone(),
        _ => {}
    }
}

/// A variant with fields outranks one without, and text stands in for a list of bytes.
fn size(value: &Value) -> (u8, f64) {
    match value {
        Value::Null => (0, 0.0),
        Value::Bool(_) | Value::Number(_) => (1, value.as_f64().unwrap_or(0.0)),
        Value::String(text) => (2, text.len() as f64),
        Value::Array(items) => (2, items.len() as f64),
        Value::Object(_) => (3, 0.0),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_widest_input_has_the_longest_of_each_list() {
        let inputs = [json!({"n": 9, "a": [[1], [2]], "s": "abc"}), json!({"n": 2, "a": [[0, 0]], "s": [1], "b": [7]})];
        let widest = Given { path: None, inputs: inputs.map(|input| (1, input)).into() }.widest();
        assert_eq!(widest, json!({"n": 9, "a": [[1, 0], [2]], "s": "abc", "b": [7]}));
    }
}
