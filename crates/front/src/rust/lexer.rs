//! Rust's tokens, as far as an outline needs them. Any text is accepted: rustc is the judge of it.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    /// A number, a string, a character or a lifetime.
    Literal,
    /// One character.
    Punctuation,
    Open,
    Close,
}

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    pub bytes: Range<usize>,
    /// The index of the matching bracket, or else its own.
    pub partner: usize,
}

pub(super) struct Comment {
    pub bytes: Range<usize>,
    /// The index of the token after it.
    pub before: usize,
}

pub(super) struct Tokens<'a> {
    pub text: &'a str,
    pub all: Vec<Token>,
    /// Those that start with `//@` or `/*@`.
    pub comments: Vec<Comment>,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Tokens<'a> {
        let mut tokens = Tokens { text, all: Vec::new(), comments: Vec::new() };
        let (mut at, mut open) = (0, Vec::new());
        while let Some(first) = text[at..].chars().next() {
            let (rest, index) = (&text[at..], tokens.all.len());
            if first.is_whitespace() || first == '\u{feff}' {
                at += first.len_utf8();
            } else if let Some(length) = comment_length(rest) {
                if rest[2..].starts_with('@') {
                    tokens.comments.push(Comment { bytes: at..at + length, before: index });
                }
                at += length;
            } else {
                let (kind, length) = token(rest, first);
                let partner = if kind == Kind::Close { open.pop().unwrap_or(index) } else { index };
                tokens.all.push(Token { kind, bytes: at..at + length, partner });
                tokens.all[partner].partner = index;
                open.extend((kind == Kind::Open).then_some(index));
                at += length;
            }
        }
        tokens
    }

    /// Empty beyond either end.
    pub fn at(&self, index: usize) -> &'a str {
        self.all.get(index).map_or("", |token| &self.text[token.bytes.clone()])
    }

    pub fn before(&self, index: usize) -> &'a str {
        self.at(index.wrapping_sub(1))
    }

    pub fn kind(&self, index: usize) -> Option<Kind> {
        self.all.get(index).map(|token| token.kind)
    }

    /// An identifier, without the `r#` of a raw one.
    pub fn word(&self, index: usize) -> Option<&'a str> {
        (self.kind(index) == Some(Kind::Word)).then(|| self.at(index).trim_start_matches("r#"))
    }

    /// The index after this token, or after the group that it opens.
    pub fn skip(&self, index: usize) -> usize {
        self.all.get(index).map_or(index, |token| token.partner.max(index)) + 1
    }

    /// The first of `wanted` in `range` that is inside no brackets, angled ones included.
    pub fn find(&self, range: Range<usize>, wanted: &[&str]) -> Option<usize> {
        let (mut index, mut depth) = (range.start, 0usize);
        while index < range.end {
            match self.at(index) {
                ">" if self.before(index) == "-" => {}
                text if wanted.contains(&text) && (depth == 0 || text == ";") => return Some(index),
                "<" => depth += 1,
                ">" => depth = depth.saturating_sub(1),
                _ => {}
            }
            index = self.skip(index);
        }
        None
    }

    /// The parts of a list between its commas.
    pub fn split(&self, mut range: Range<usize>) -> Vec<Range<usize>> {
        let mut parts = Vec::new();
        while !range.is_empty() {
            let end = self.find(range.clone(), &[","]).unwrap_or(range.end);
            parts.push(range.start..end);
            range.start = end + 1;
        }
        parts
    }

    /// On one line, without comments.
    pub fn joined(&self, range: Range<usize>) -> String {
        self.joined_with(range, |_| None)
    }

    /// As `joined`, with the tokens replaced for which `replacement` has a text.
    pub fn joined_with<'b>(&self, range: Range<usize>, replacement: impl Fn(&str) -> Option<&'b str>) -> String {
        let mut text = String::new();
        for index in range.start..range.end.min(self.all.len()) {
            if index > range.start && self.all[index - 1].bytes.end < self.all[index].bytes.start {
                text.push(' ');
            }
            match replacement(self.at(index)) {
                Some(other) => text += other,
                None => text += &self.at(index).replace(['\n', '\r'], " "),
            }
        }
        text
    }
}

fn comment_length(rest: &str) -> Option<usize> {
    if rest.starts_with("//") {
        return Some(rest[..rest.find('\n').unwrap_or(rest.len())].trim_end_matches('\r').len());
    }
    rest.strip_prefix("/*")?;
    let (mut at, mut depth) = (2, 1);
    while depth > 0 && at < rest.len() {
        match rest.as_bytes()[at..] {
            [b'/', b'*', ..] => (at, depth) = (at + 2, depth + 1),
            [b'*', b'/', ..] => (at, depth) = (at + 2, depth - 1),
            _ => at += 1,
        }
    }
    Some(at)
}

fn token(rest: &str, first: char) -> (Kind, usize) {
    match first {
        '(' | '[' | '{' => (Kind::Open, 1),
        ')' | ']' | '}' => (Kind::Close, 1),
        '"' => (Kind::Literal, quoted_length(rest, b'"')),
        '\'' => {
            let name = word_length(&rest[1..]);
            let is_lifetime = name > 0 && !rest[1 + name..].starts_with('\'');
            (Kind::Literal, if is_lifetime { 1 + name } else { quoted_length(rest, b'\'') })
        }
        _ if first.is_ascii_digit() => (Kind::Literal, word_length(rest)),
        _ if word_length(rest) == 0 => (Kind::Punctuation, first.len_utf8()),
        _ => word_or_raw_string(rest),
    }
}

fn word_or_raw_string(rest: &str) -> (Kind, usize) {
    let (word, after) = rest.split_at(word_length(rest));
    let hashes = &after[..after.len() - after.trim_start_matches('#').len()];
    match after[hashes.len()..].strip_prefix('"') {
        Some(inside) if matches!(word, "r" | "br" | "cr") => {
            let left = inside.split_once(&format!("\"{hashes}")).map_or(0, |(_, left)| left.len());
            (Kind::Literal, rest.len() - left)
        }
        _ if word == "r" && hashes == "#" => (Kind::Word, 2 + word_length(&after[1..])),
        _ => (Kind::Word, word.len()),
    }
}

pub(super) fn word_length(text: &str) -> usize {
    text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len())
}

fn quoted_length(rest: &str, quote: u8) -> usize {
    let mut at = 1;
    while at < rest.len() && rest.as_bytes()[at] != quote {
        at += if rest.as_bytes()[at] == b'\\' { 2 } else { 1 };
    }
    rest.len().min(at + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_and_comments_hide_what_is_in_them() {
        let tokens = Tokens::new(r####"f::<'a>('"', '\'', r#"x"//@"#, "\"/*@", r#fn) /* /* */ //@ */ //@ yes"####);
        let texts: Vec<_> = (0..tokens.all.len()).map(|index| tokens.at(index)).collect();
        assert_eq!(texts.join(" "), r####"f : : < 'a > ( '"' , '\'' , r#"x"//@"# , "\"/*@" , r#fn )"####);
        let comments: Vec<_> = tokens.comments.iter().map(|comment| &tokens.text[comment.bytes.clone()]).collect();
        assert_eq!(comments, ["//@ yes"]);
        assert_eq!(tokens.skip(6), tokens.all.len());
    }
}
