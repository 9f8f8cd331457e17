//! The comments that speak to seamline.

use contract::{Assertion, Source};
use ir::Diagnostic;

use super::files::Text;
use super::lexer::{self, Kind, Lexer, Token};
use super::outline::Region;

/// The length of `/*@` and of `//@`.
const OPENER: usize = 3;

const CLAUSE_WORDS: &str = "requires ensures approximates continuous discontinuous increasing decreasing allow \
                            assert always sometime loop assigns";

/// A `/*@ */` comment, or a run of `//@` lines.
#[derive(Clone, Debug)]
pub(super) struct Annotation {
    pub bytes: std::ops::Range<usize>,
    pub line: u32,
    pub column: u32,
    pub place: Place,
    /// The innermost conditional region around it that may or may not be compiled.
    pub region: Option<Region>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    /// Outside functions, where it may be the contract of one.
    Outside,
    /// In a body, where a statement can be added.
    Statement,
    /// In a body, where a statement would be the whole of an unbraced `if`, `else` or loop, or part it from its `else`.
    Unbraced,
    /// In a body, in the middle of a statement or of a directive.
    Expression,
}

/// Tells annotations from the marks of Doxygen (`//@{`, `/*@brief`), of splint (`/*@null@*/`) and from decoration.
pub(super) fn is_annotation(comment: &Token) -> bool {
    if comment.text.get(OPENER - 1) != Some(&b'@') {
        return false;
    }
    let inside = inside(comment.text);
    let Some(start) = inside.iter().position(|byte| !byte.is_ascii_whitespace() && !b"@*".contains(byte)) else {
        return false;
    };
    let starts_clause = Lexer::new(&inside[start..]).next().is_some_and(|word| word.is_one_of(CLAUSE_WORDS));
    let like_splint = comment.text.ends_with(b"@*/");
    match inside[start] {
        b'{' | b'}' => false,
        _ if inside.contains(&b';') => starts_clause || start > 0 || !like_splint && inside[0].is_ascii_alphabetic(),
        _ if start == 0 => starts_clause && !like_splint,
        _ => starts_clause || !like_splint,
    }
}

fn inside(comment: &[u8]) -> &[u8] {
    let rest = &comment[OPENER..];
    if comment.starts_with(b"/*") { rest.strip_suffix(b"*/").unwrap_or(rest) } else { rest }
}

impl Annotation {
    /// Whether `comment` is the next line of this run of `//@` lines.
    pub fn goes_on_in(&self, comment: &Token, file: &[u8]) -> bool {
        let between = &file[self.bytes.end..comment.offset];
        let between = between.strip_prefix(b"\r").unwrap_or(between);
        let between = between.strip_prefix(b"\n").unwrap_or(between);
        file[self.bytes.start..].starts_with(b"//")
            && comment.text.starts_with(b"//@")
            && !matches!(comment.text[OPENER..].trim_ascii().first(), Some(b'{' | b'}'))
            && between.iter().all(|byte| matches!(byte, b' ' | b'\t'))
    }

    /// Every byte keeps its line and column.
    pub fn source(&self, file: &Text) -> Source {
        let mut bytes = inside(&file.bytes[self.bytes.clone()]).to_vec();
        for at in 0..bytes.len() {
            if lexer::continuation(&bytes, at).is_some() {
                bytes[at] = b' ';
            } else if bytes[at] == b'\r' {
                bytes[at] = if bytes.get(at + 1) == Some(&b'\n') { b' ' } else { b'\n' };
            }
        }
        let mut text = String::new();
        for chunk in bytes.utf8_chunks() {
            text += chunk.valid();
            text.extend(chunk.invalid().iter().map(|_| '?'));
        }
        Source { text, position: file.position(self.line, self.column + OPENER as u32) }
    }

    /// The clauses of an annotation in a body, unless they are malformed or cannot be checked where they stand.
    pub fn assertions(&self, file: &Text) -> Result<Vec<Assertion>, Diagnostic> {
        let assertions = contract::parse_assertions(&self.source(file))?;
        let refusal = match self.place {
            _ if !assertions.iter().any(is_checked) => return Ok(assertions),
            Place::Statement => return Ok(assertions),
            Place::Unbraced => Diagnostic::new("an assertion here would change what the `if`, `else` or loop governs")
                .help("put braces around the assertion and the statement that it goes with"),
            Place::Expression | Place::Outside => Diagnostic::new("an assertion cannot stand inside a statement")
                .help("move it before or after the statement"),
        };
        Err(refusal.at(file.position(self.line, self.column)))
    }

    /// Where `name` is first used, or else where the annotation starts.
    pub fn position_of(&self, name: &str, file: &Text) -> ir::Position {
        let Source { text, position } = self.source(file);
        match variables(&text).into_iter().find(|token| token.is(name)) {
            Some(Token { line: 1, column, .. }) => file.position(position.line, position.column + column - 1),
            Some(Token { line, column, .. }) => file.position(position.line + line - 1, column),
            None => file.position(self.line, self.column),
        }
    }
}

/// False for a clause that is passed over, such as `loop invariant`.
pub(super) fn is_checked(assertion: &Assertion) -> bool {
    assertion.note().is_none()
}

/// What an assertion needs of a name.
#[derive(Clone, Copy)]
pub(super) enum Usage {
    Value,
    Address,
    /// It is only ever the operand of `sizeof`, and so may be a type.
    SizeOnly,
}

pub(super) fn usage(text: &str, name: &str) -> Usage {
    let uses: Vec<_> = variables(text).into_iter().filter(|token| token.is(name)).collect();
    let is_measured = |token: &Token| {
        let before = text[..token.offset].trim_end().strip_suffix('(');
        before.is_some_and(|before| before.trim_end().ends_with("sizeof"))
            && text[token.end()..].trim_start().starts_with(')')
    };
    if uses.iter().all(is_measured) {
        Usage::SizeOnly
    } else if uses.iter().any(|token| ends_in_address_operator(&text[..token.offset])) {
        Usage::Address
    } else {
        Usage::Value
    }
}

/// Tells the `&` of `p == &(` from those of `mask &` and `&&`.
fn ends_in_address_operator(text: &str) -> bool {
    let Some(before) = text.trim_end_matches(|c: char| c == '(' || c.is_whitespace()).strip_suffix('&') else {
        return false;
    };
    let is_half_of_and = (before.len() - before.trim_end_matches('&').len()) % 2 == 1;
    let before = before.trim_end();
    let last_word = before.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
    let follows_operand = match before.strip_suffix(')') {
        Some(enclosed) => !enclosed.trim_end().ends_with('*'),
        None if last_word.is_empty() => before.ends_with([']', '\'']),
        None => !CLAUSE_WORDS.split(' ').any(|word| word == last_word),
    };
    !is_half_of_and && !follows_operand
}

/// The words of a clause or expression that are neither fields nor built in.
fn variables(text: &str) -> Vec<Token<'_>> {
    let mut found = Vec::new();
    let mut lexer = Lexer::new(text.as_bytes());
    while let Some(token) = lexer.next() {
        let before = text.as_bytes()[..token.offset].trim_ascii_end();
        let is_field = before.ends_with(b"->") || before.ends_with(b".") && !before.ends_with(b"..");
        if token.kind == Kind::Word && !is_field && !before.ends_with(b"\\") {
            found.push(token);
        } else if token.text.starts_with(b"//@") {
            lexer.resume_inside(&token, OPENER);
        }
    }
    found
}

/// `text`, with each variable that is the first of a pair in `names` replaced by the second.
pub(super) fn renamed(text: &str, names: &[(&str, &str)]) -> String {
    let mut result = text.to_owned();
    for token in variables(text).iter().rev() {
        if let Some((_, new)) = names.iter().find(|(old, _)| token.is(old)) {
            result.replace_range(token.offset..token.end(), new);
        }
    }
    result
}
