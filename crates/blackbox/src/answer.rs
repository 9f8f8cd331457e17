//! Reads the outputs of a black box from a line.

use ir::Diagnostic;
use serde_json::Value;
use subject::{Length, Shape, Subject};

use crate::Call;

const RESULT: &str = "result";

/// JSON, in which numbers, infinities and NaN may also be as Python, C and Fortran print them.
pub fn parse(line: &str) -> Option<Value> {
    let (mut json, mut rest) = (String::new(), line);
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '"' => {
                let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
                strings.next()?.ok()?;
                strings.byte_offset()
            }
            _ => rest.find(|c: char| c.is_whitespace() || "\"[]{},:".contains(c)).unwrap_or(rest.len()),
        };
        let (token, after) = rest.split_at(length.max(first.len_utf8()));
        json.push_str(foreign_number(token).as_deref().unwrap_or(token));
        rest = after;
    }
    serde_json::from_str(&json).ok()
}

/// The JSON for such as `+7`, `.5`, `1.5D+00` and `-Infinity`. What is too large for a double is infinite.
fn foreign_number(token: &str) -> Option<String> {
    if let Ok(whole) = token.parse::<i128>()
        && token != "-0"
    {
        return Some(whole.to_string());
    }
    let number: f64 = token.replace(['d', 'D'], "e").parse().ok()?;
    Some(match number {
        _ if number.is_nan() => r#""nan""#.into(),
        _ if number.is_infinite() => format!(r#""{number}""#),
        _ => format!("{number:?}"),
    })
}

/// An answer must be able to tell the outputs apart.
pub fn check_names(subject: &Subject) -> Result<(), Diagnostic> {
    if subject.result.is_some() && subject.effects.iter().any(|(name, _)| name == RESULT) {
        return Err(Diagnostic::new("`result` is the name of the returned value").help("rename the parameter"));
    }
    Ok(())
}

/// The words of a call, with the outputs that an answer gives.
pub fn read(subject: &Subject, call: &Call, answer: &Value) -> Result<Vec<u64>, Diagnostic> {
    let effects = subject.effects.iter().map(|(name, shape)| (name.as_str(), shape));
    let outputs: Vec<(&str, &Shape)> = subject.result.iter().map(|shape| (RESULT, shape)).chain(effects).collect();
    let mut words = call.words.clone();
    for &(name, shape) in &outputs {
        let has_field = matches!(shape, Shape::Record(fields) if fields.iter().any(|(field, _)| field == name));
        let value = match answer.get(name) {
            Some(value) if outputs.len() == 1 && has_field && !value.is_object() => answer,
            Some(value) => value,
            None if outputs.len() == 1 => answer,
            None => {
                let names: Vec<String> = outputs.iter().map(|(name, _)| format!("`{name}`")).collect();
                return Err(Diagnostic::new(format!("it lacks `{name}`, in an object with {}", names.join(", "))));
            }
        };
        match in_use(shape, call) {
            // A pointer to one number may be answered with the number.
            Shape::List { items, .. } if items.len() == 1 && !value.is_array() => {
                items[0].read(value, name, &mut words)
            }
            shape => shape.read(value, name, &mut words),
        }?;
    }
    Ok(words)
}

/// The shape with each list as long as it is in this call.
fn in_use(shape: &Shape, call: &Call) -> Shape {
    match shape {
        Shape::List { items, length } => {
            let used = &items[..length.resolve(items.len(), &call.cells, &call.words)];
            Shape::List { items: used.iter().map(|item| in_use(item, call)).collect(), length: Length::Full }
        }
        Shape::Record(fields) => {
            Shape::Record(fields.iter().map(|(name, field)| (name.clone(), in_use(field, call))).collect())
        }
        _ => shape.clone(),
    }
}
