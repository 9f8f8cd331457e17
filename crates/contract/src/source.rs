//! The text of an annotation, and places in it.

use ir::{Diagnostic, Position};

/// The inside of a comment, after `/*@` or `//@`, and where its first byte is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub text: String,
    pub position: Position,
}

/// A range of bytes in a [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn to(self, other: Span) -> Span {
        Span { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    pub fn error(self, message: impl Into<String>) -> Problem {
        Problem { span: self, message: message.into(), help: None, undecided: false }
    }

    /// `reason` reads on from "it": "quantifies over the reals".
    pub fn undecided(self, reason: impl Into<String>) -> Problem {
        Problem { undecided: true, ..self.error(reason) }
    }
}

/// A mistake in a clause, or something in it that no execution can decide.
#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
    pub undecided: bool,
}

impl Problem {
    pub fn help(self, help: impl Into<String>) -> Problem {
        Problem { help: Some(help.into()), ..self }
    }

    /// Names the candidate that `word` is likely to be a misspelling of, or else gives `otherwise`.
    pub fn suggest<'a>(self, word: &str, known: impl IntoIterator<Item = &'a str>, otherwise: String) -> Problem {
        let distance = |other: &str| strsim::damerau_levenshtein(&word.to_lowercase(), &other.to_lowercase());
        let nearest = known.into_iter().map(|other| (distance(other), other)).min_by_key(|&(distance, _)| distance);
        match nearest {
            Some((distance, other)) if distance <= (word.len() + 1) / 3 => {
                self.help(format!("did you mean `{other}`?"))
            }
            _ => self.help(otherwise),
        }
    }
}

/// "`a`, `b`, `c`"
pub(crate) fn quoted_list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

impl Source {
    /// Text that is in no file, such as that of `--spec`.
    pub fn labelled(label: &str, text: &str) -> Source {
        let position = Position { path: label.into(), line: 1, column: 1, text: Some(text.to_owned()) };
        Source { text: text.to_owned(), position }
    }

    pub(crate) fn position_at(&self, offset: usize) -> Position {
        let before = &self.text.as_bytes()[..offset];
        let lines = before.iter().filter(|&&byte| byte == b'\n').count() as u32;
        let column = match before.iter().rposition(|&byte| byte == b'\n') {
            Some(newline) => (offset - newline) as u32,
            None => self.position.column.saturating_add(offset as u32),
        };
        Position { line: self.position.line.saturating_add(lines), column, ..self.position.clone() }
    }

    pub(crate) fn diagnostic(&self, problem: Problem) -> Diagnostic {
        Diagnostic { help: problem.help, ..Diagnostic::new(problem.message).at(self.position_at(problem.span.start)) }
    }

    pub(crate) fn note(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.diagnostic(span.error(message))
    }

    /// The text on one line, without margins and comments.
    pub(crate) fn excerpt(&self, span: Span) -> String {
        let text = &self.text[span.start..span.end];
        let mut excerpt = String::new();
        let mut end = 0;
        for token in crate::parse::tokenize(text) {
            if token.span.start > end && token.span.end > token.span.start {
                excerpt.push(' ');
            }
            excerpt.push_str(&text[token.span.start..token.span.end]);
            end = token.span.end;
        }
        excerpt
    }
}
