//! The comments that speak to seamline, and the functions that they belong to.

use std::ops::Range;

use contract::{Assertion, Source};
use ir::Diagnostic;

use super::files::Text;
use super::lexer::{Tokens, word_length};
use super::outline::Function;

/// The length of `/*@` and of `//@`.
const OPENER: usize = 3;

const CLAUSE_WORDS: &str =
    "requires ensures approximates continuous discontinuous increasing decreasing allow assert always sometime";

/// A `/*@ */` comment, or a run of `//@` lines.
pub(super) struct Annotation {
    pub bytes: Range<usize>,
    pub place: Place,
}

/// Functions go by their indices in the outline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Above(usize),
    /// In a body, where a statement can be added.
    Statement(usize),
    /// In a body, in the middle of a statement.
    Expression(usize),
    Stray,
}

pub(super) fn find(tokens: &Tokens, functions: &[Function]) -> Vec<Annotation> {
    let mut found: Vec<Annotation> = Vec::new();
    for comment in &tokens.comments {
        let text = &tokens.text[comment.bytes.clone()];
        let goes_on = |last: &&mut Annotation| {
            let between = &tokens.text[last.bytes.end..comment.bytes.start];
            let are_lines = text.starts_with("//") && tokens.text[last.bytes.start..].starts_with("//");
            are_lines && between.trim().is_empty() && between.matches('\n').count() == 1
        };
        if text[OPENER..].trim_start().starts_with(['{', '}']) {
            continue;
        } else if let Some(last) = found.last_mut().filter(goes_on) {
            last.bytes.end = comment.bytes.end;
        } else if is_annotation(text) {
            let place = place(tokens, functions, comment.before, comment.bytes.start);
            found.push(Annotation { bytes: comment.bytes.clone(), place });
        }
    }
    found
}

/// Tells annotations from decoration, from marks such as `//@generated`, and from compiletest's `//@ run-pass`.
fn is_annotation(comment: &str) -> bool {
    let start = inside(comment).trim_start_matches(|c: char| c.is_whitespace() || "@*".contains(c));
    let (word, rest) = start.split_at(word_length(start));
    let is_mark = inside(comment).len() == start.len() || rest.starts_with(['-', ':']);
    CLAUSE_WORDS.split(' ').any(|known| known == word) || start.contains(';') || !word.is_empty() && !is_mark
}

fn place(tokens: &Tokens, functions: &[Function], before: usize, offset: usize) -> Place {
    if let Some(function) = functions.iter().position(|function| function.lead.contains(&before)) {
        return Place::Above(function);
    }
    let is_between_statements =
        matches!(tokens.before(before), ";" | "{" | "}") && !matches!(tokens.at(before), "else" | "." | "?");
    match functions.iter().rposition(|function| function.body.as_ref().is_some_and(|body| body.contains(&offset))) {
        Some(function) if is_between_statements => Place::Statement(function),
        Some(function) => Place::Expression(function),
        None => Place::Stray,
    }
}

fn inside(comment: &str) -> &str {
    let rest = &comment[OPENER..];
    if comment.starts_with("/*") { rest.strip_suffix("*/").unwrap_or(rest) } else { rest }
}

impl Annotation {
    /// Every byte keeps its line and column.
    pub fn source(&self, file: &Text) -> Source {
        let text = inside(&file.text[self.bytes.clone()]).replace('\r', " ");
        Source { text, position: file.position(self.bytes.start + OPENER) }
    }

    /// The clauses of an annotation in a body, unless they are malformed or cannot be checked where they stand.
    pub fn assertions(&self, file: &Text) -> Result<Vec<Assertion>, Diagnostic> {
        let assertions = contract::parse_assertions(&self.source(file))?;
        if matches!(self.place, Place::Statement(_)) || !assertions.iter().any(is_checked) {
            return Ok(assertions);
        }
        let error = Diagnostic::new("an assertion cannot stand inside a statement, or after a block's value");
        Err(error.at(file.position(self.bytes.start)).help("move it to where a `let` could be"))
    }
}

/// False for a clause that is passed over, such as `loop invariant`.
pub(super) fn is_checked(assertion: &Assertion) -> bool {
    assertion.note().is_none()
}
