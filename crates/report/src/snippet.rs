//! The line of source that a diagnostic shows.

use std::ops::Range;

use crate::Place;

pub struct SourceLine {
    pub text: String,
    /// The token at the place.
    pub span: Range<usize>,
}

impl SourceLine {
    /// None if the file is gone or has no such line.
    pub fn read(place: &Place) -> Option<SourceLine> {
        let bytes = match &place.text {
            Some(text) => text.clone().into_bytes(),
            None => std::fs::read(&place.file).ok()?,
        };
        let line = bytes.split(|&byte| byte == b'\n').nth((place.line as usize).checked_sub(1)?)?;
        let line = line.trim_ascii_end();
        let indent = line.len() - line.trim_ascii_start().len();
        let column = (place.column as usize).checked_sub(1).unwrap_or(indent).min(line.len());
        // Decoding the two parts apart keeps the column right after bytes that are not UTF-8.
        let (before, after) = (decode(&line[..column]), decode(&line[column..]));
        let before = before.trim_start_matches('\u{feff}');
        Some(SourceLine { span: before.len()..before.len() + token_length(&after), text: before.to_owned() + &after })
    }
}

/// None if the file is gone.
pub fn source_lines(file: &str) -> Vec<String> {
    let text = decode(&std::fs::read(file).unwrap_or_default());
    text.trim_start_matches('\u{feff}').lines().map(|line| line.trim_end().to_owned()).collect()
}

/// UTF-8, or else Latin-1.
pub fn decode(bytes: &[u8]) -> String {
    String::from_utf8(bytes.to_vec()).unwrap_or_else(|_| bytes.iter().map(|&byte| char::from(byte)).collect())
}

fn token_length(text: &str) -> usize {
    let run = |belongs: fn(char) -> bool| text.find(|c| !belongs(c)).unwrap_or(text.len());
    match text.chars().next() {
        None => 0,
        Some(first) if first.is_alphanumeric() || "_\\".contains(first) => {
            run(|c| c.is_alphanumeric() || "_\\".contains(c))
        }
        Some('<' | '>' | '=' | '!') => run(|c| "<>=!".contains(c)),
        Some(first) => first.len_utf8(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_column_counts_bytes_of_a_latin_1_line() {
        assert_eq!(decode(b"/* \xe9 */"), "/* é */");
        let place = Place { file: "--spec".into(), line: 2, column: 3, text: Some("a\r\nx <= 1;\r\n".into()) };
        let line = SourceLine::read(&place).unwrap();
        assert_eq!((line.text.as_str(), &line.text[line.span.clone()]), ("x <= 1;", "<="));
    }

    #[test]
    fn a_place_beyond_the_text_has_no_line() {
        assert!(SourceLine::read(&Place { line: 3, text: Some("a".into()), ..Place::default() }).is_none());
    }
}
