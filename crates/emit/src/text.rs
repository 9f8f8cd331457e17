//! Splits C or Rust into tokens, and keeps users' text harmless in generated code.

use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    /// A word, a literal, one mark, or a whole directive of C.
    pub text: &'a str,
    pub line: u32,
}

/// Comments are left out, but Rust's inner doc comments.
pub fn tokens(source: &str, is_rust: bool) -> Vec<Token<'_>> {
    let (mut all, mut rest, mut line) = (Vec::new(), source, 1);
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '/' if rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
            '/' if rest.starts_with("/*") => comment_length(rest, is_rust),
            '#' if !is_rust => directive_length(rest),
            '"' => quoted_length(rest, '"'),
            '\'' if !is_rust || rest.starts_with("'\\") || rest.chars().nth(2) == Some('\'') => {
                quoted_length(rest, '\'')
            }
            '\'' => 1 + word_length(&rest[1..]),
            _ => raw_string_length(rest).filter(|_| is_rust).unwrap_or_else(|| word_length(rest).max(first.len_utf8())),
        };
        let text;
        (text, rest) = rest.split_at(length);
        let is_comment = first == '/' && length > 1 && !(is_rust && text[2..].starts_with('!'));
        if !is_comment && !first.is_whitespace() {
            all.push(Token { text, line });
        }
        line += text.matches('\n').count() as u32;
    }
    all
}

pub fn is_word(text: &str) -> bool {
    text.starts_with(|first: char| first.is_alphabetic() || first == '_') && word_length(text) == text.len()
}

fn word_length(text: &str) -> usize {
    text.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(text.len())
}

fn comment_length(text: &str, nests: bool) -> usize {
    let (mut depth, mut at) = (1, 2);
    while depth > 0 && at < text.len() {
        match text.as_bytes().get(at..at + 2) {
            Some(b"*/") => (depth, at) = (depth - 1, at + 2),
            Some(b"/*") if nests => (depth, at) = (depth + 1, at + 2),
            _ => at += 1,
        }
    }
    at
}

fn directive_length(text: &str) -> usize {
    let mut at = 0;
    loop {
        match &text.as_bytes()[at..] {
            [] | [b'\n', ..] => return at,
            [b'\\', b'\n', ..] => at += 2,
            [b'\\', b'\r', b'\n', ..] => at += 3,
            [b'/', b'*', ..] => at += comment_length(&text[at..], false),
            _ => at += 1,
        }
    }
}

/// An apostrophe with no partner, as in text that `#if 0` hides, reaches to the end of its line.
fn quoted_length(text: &str, quote: char) -> usize {
    let mut is_escaped = false;
    for (at, letter) in text.char_indices().skip(1) {
        if !is_escaped && (letter == quote || letter == '\n' && quote == '\'') {
            return at + 1;
        }
        is_escaped = !is_escaped && letter == '\\';
    }
    text.len()
}

fn raw_string_length(text: &str) -> Option<usize> {
    let hashed = text.strip_prefix(['b', 'c']).unwrap_or(text).strip_prefix('r')?;
    let hashes = &hashed[..hashed.len() - hashed.trim_start_matches('#').len()];
    let body = hashed[hashes.len()..].strip_prefix('"')?;
    Some(text.len() - body.len() + body.find(&format!("\"{hashes}"))? + 1 + hashes.len())
}

pub fn read(path: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned())
}

/// Text that can neither end a comment nor leave its line.
pub fn comment(text: &str) -> String {
    let is_unsafe = |letter| matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') || letter.is_control();
    text.replace(is_unsafe, " ").replace("*/", "* /").replace("/*", "/ *").replace("??", "? ?")
}

/// The words of a name, joined by underscores, and unlike those that are taken.
pub fn fresh_identifier(name: &str, taken: &mut std::collections::BTreeSet<String>) -> String {
    let words: Vec<_> = name.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty()).collect();
    let stem = words.join("_");
    let (mut identifier, mut number) = (stem.clone(), 1);
    while !taken.insert(identifier.clone()) {
        number += 1;
        identifier = format!("{stem}_v{number}");
    }
    identifier
}

/// The way from the folder of `file` to `target`, which is absolute.
pub fn relative(target: &Path, file: &Path) -> PathBuf {
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    folder.canonicalize().map_or_else(|_| target.into(), |folder| relative_path(&folder, target))
}

/// The way from a folder to another place. Both are absolute, with links resolved.
pub fn relative_path(from: &Path, to: &Path) -> PathBuf {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    let way: PathBuf = from.iter().skip(shared).map(|_| "..".as_ref()).chain(to.iter().skip(shared)).collect();
    if way.as_os_str().is_empty() { ".".into() } else { way }
}

/// In single quotes throughout, which keeps JSON and clauses readable.
pub fn shell_word(word: &str) -> String {
    match !word.is_empty() && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_=+./,:".contains(letter)) {
        true => word.into(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// Items between brackets, on several lines if they are many.
pub fn listed(open: &str, items: &[String], close: &str) -> String {
    let (mut text, mut width) = (open.to_owned(), 0);
    for (index, item) in items.iter().enumerate() {
        if index > 0 && width + item.len() > 90 {
            text += ",\n        ";
            width = 0;
        } else if index > 0 {
            text += ", ";
        }
        text += item;
        width += item.len() + 2;
    }
    text + close
}

/// The index of the bracket that closes the one at `open`, or else the end.
pub fn closing<'a>(tokens: impl ExactSizeIterator<Item = &'a str>, open: usize) -> usize {
    let (mut depth, end) = (0, tokens.len());
    let closes = |token| {
        depth += i32::from(matches!(token, "(" | "[" | "{")) - i32::from(matches!(token, ")" | "]" | "}"));
        depth <= 0
    };
    tokens.skip(open).position(closes).map_or(end, |length| open + length)
}

pub fn indented(text: &str) -> String {
    text.lines().map(|line| if line.is_empty() { "\n".into() } else { format!("    {line}\n") }).collect()
}
