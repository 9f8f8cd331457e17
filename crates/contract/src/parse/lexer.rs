//! Splits an annotation into tokens. What makes no token is an error only if a parser comes to it.

use crate::source::Span;

#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
    pub starts_line: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TokenKind {
    /// An identifier, with its backslash if it has one, or a Rust path such as `gamma::ln`.
    Word(String),
    /// An identifier that is known to be a typedef's.
    TypeName(String),
    /// Read by [`super::literal`], and kept as text so that macros can paste it.
    Number(String),
    Character(i128),
    Text,
    Symbol(&'static str),
    Invalid(String),
    End,
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        match &self.kind {
            TokenKind::Symbol(symbol) => *symbol == text,
            TokenKind::Word(word) => word == text,
            _ => false,
        }
    }

    pub fn word(&self) -> Option<&str> {
        match &self.kind {
            TokenKind::Word(word) => Some(word),
            _ => None,
        }
    }
}

/// Longer symbols come before their prefixes.
const SYMBOLS: &[&str] = &[
    "<==>", "==>", "...", "..=", "..", "->", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "^^", "##", "(", ")", "[",
    "]", "{", "}", "+", "-", "*", "/", "%", "<", ">", "=", "!", "~", "&", "|", "^", "?", ":", ";", ",", ".", "#",
];

/// ACSL's other spellings.
const UNICODE: &[(char, &str)] = &[
    ('≤', "<="),
    ('≥', ">="),
    ('≠', "!="),
    ('≢', "!="),
    ('≡', "=="),
    ('⇒', "==>"),
    ('⇔', "<==>"),
    ('∧', "&&"),
    ('∨', "||"),
    ('¬', "!"),
    ('−', "-"),
    ('∀', "\\forall"),
    ('∃', "\\exists"),
    ('∈', "\\in"),
    ('ℤ', "integer"),
    ('ℝ', "real"),
    ('π', "\\pi"),
];

/// The tokens of `text`, the last of which is `End`.
pub fn tokenize(text: &str) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::new();
    let (mut offset, mut starts_line) = (0, true);
    while let Some(first) = text[offset..].chars().next() {
        let rest = &text[offset..];
        if first.is_whitespace() || first == '@' || rest.starts_with("\\\n") || rest.starts_with("\\\r") {
            starts_line |= first == '\n';
            offset += first.len_utf8();
        } else if starts_line && rest.starts_with("//@") {
            offset += if rest[3..].starts_with(['{', '}']) { 4 } else { 3 };
        } else if rest.starts_with("//") {
            offset += rest.find('\n').unwrap_or(rest.len());
        } else if let Some(comment) = rest.strip_prefix("/*") {
            offset += comment.find("*/").map_or(rest.len(), |end| end + 4);
        } else {
            let (kind, length) = token(rest, first);
            tokens.push(Token { kind, span: Span { start: offset, end: offset + length }, starts_line });
            (offset, starts_line) = (offset + length, false);
        }
    }
    let end = tokens.last().map_or(0, |token| token.span.end);
    tokens.push(Token { kind: TokenKind::End, span: Span { start: end, end }, starts_line: true });
    tokens
}

fn token(rest: &str, first: char) -> (TokenKind, usize) {
    if let Some(&(_, ascii)) = UNICODE.iter().find(|(symbol, _)| *symbol == first) {
        let kind = if SYMBOLS.contains(&ascii) { TokenKind::Symbol(ascii) } else { TokenKind::Word(ascii.into()) };
        return (kind, first.len_utf8());
    }
    let unsigned = rest.strip_prefix('.').unwrap_or(rest);
    if unsigned.starts_with(|c: char| c.is_ascii_digit()) {
        let length = number_length(rest.as_bytes());
        return (TokenKind::Number(rest[..length].into()), length);
    }
    let name = rest.strip_prefix('\\').unwrap_or(rest);
    let in_name = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    if name.starts_with(in_name) {
        let mut after = name.trim_start_matches(in_name);
        while let Some(segment) = after.strip_prefix("::").filter(|segment| segment.starts_with(in_name)) {
            after = segment.trim_start_matches(in_name);
        }
        let length = rest.len() - after.len();
        return (TokenKind::Word(rest[..length].into()), length);
    }
    if first == '"' || first == '\'' {
        return quoted(rest, first);
    }
    match SYMBOLS.iter().find(|&&symbol| rest.starts_with(symbol)) {
        Some(symbol) => (TokenKind::Symbol(symbol), symbol.len()),
        None => {
            (TokenKind::Invalid(format!("`{}` has no meaning in a contract", first.escape_debug())), first.len_utf8())
        }
    }
}

/// As C's preprocessor has it, but a number ends before the `..` of a range, and before a field or a method.
fn number_length(bytes: &[u8]) -> usize {
    let exponent = if bytes.len() > 1 && bytes[1].eq_ignore_ascii_case(&b'x') { b'p' } else { b'e' };
    let is_letter = |k: usize| bytes.get(k).is_some_and(u8::is_ascii_alphabetic);
    let starts_member = |k: usize| {
        is_letter(k + 1) && (is_letter(k + 2) || bytes[..k].contains(&b'.'))
            || bytes[0] == b'.' && bytes.get(k + 1).is_some_and(u8::is_ascii_digit)
    };
    let goes_on = |k: usize| match bytes[k] {
        b'.' if exponent == b'e' && starts_member(k) => false,
        b'.' => bytes.get(k + 1) != Some(&b'.') || bytes.get(k + 2) == Some(&b'.'),
        b'+' | b'-' => bytes[k - 1].eq_ignore_ascii_case(&exponent),
        b'\'' => bytes.get(k + 1).is_some_and(u8::is_ascii_hexdigit),
        byte => byte.is_ascii_alphanumeric() || byte == b'_',
    };
    (1..bytes.len()).find(|&k| !goes_on(k)).unwrap_or(bytes.len())
}

fn quoted(rest: &str, quote: char) -> (TokenKind, usize) {
    let mut escaped = false;
    for (offset, c) in rest.char_indices().skip(1) {
        if c == quote && !escaped {
            let kind = match super::literal::character(&rest[1..offset]) {
                _ if quote == '"' => TokenKind::Text,
                Some(value) => TokenKind::Character(value),
                None => TokenKind::Invalid(format!("{} is not one character", &rest[..=offset])),
            };
            return (kind, offset + 1);
        }
        if c == '\n' && quote == '\'' {
            break;
        }
        escaped = c == '\\' && !escaped;
    }
    (TokenKind::Invalid(format!("this `{quote}` is never closed")), 1)
}
