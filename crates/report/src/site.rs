//! Names a finding's place by the code there, so that the name outlasts moved lines and reformatting.

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Finding, Place, Report, decode};

/// Baselines hold these texts, so how they are made is part of that format.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    /// The statement, condition or clause at the place, without comments or layout.
    pub code: String,
    /// How far into `code` the place is, for the kinds that can have several causes on a line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offset: Option<usize>,
    /// For the other kinds: the line's other statements. Another witness may fail in one of them first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub beside: Vec<String>,
    /// Tells apart a function's findings of one kind in statements that read the same, from 0.
    pub occurrence: usize,
}

/// Gives a site to each finding that has none.
pub fn add_sites(report: &mut Report) {
    let mut files: HashMap<(String, Option<String>), Vec<Statement>> = HashMap::new();
    for function in &mut report.functions {
        let mut findings: Vec<&mut Finding> = function.findings.iter_mut().filter(|it| it.site.is_none()).collect();
        findings.sort_by_key(|it| (it.place.file.clone(), it.place.line, it.place.column));
        let mut alike: HashMap<_, Vec<_>> = HashMap::new();
        for finding in findings {
            let Place { file, text, .. } = &finding.place;
            let statements = files.entry((file.clone(), text.clone())).or_insert_with(|| {
                let bytes = text.clone().map_or_else(|| std::fs::read(file).unwrap_or_default(), String::into_bytes);
                Splitter::split(&bytes, file.ends_with(".toml"))
            });
            let (index, site) = site_in(statements, &finding.place, finding.has_exact_place());
            let earlier = alike.entry((finding.kind.clone(), site.code.clone(), site.offset)).or_default();
            // A statement that is spread over lines is still one, but a macro can put two decisions at one place.
            let statement = (file.clone(), index);
            if site.offset.is_some() || earlier.last() != Some(&statement) {
                earlier.push(statement);
            }
            finding.site = Some(Site { occurrence: earlier.len() - 1, ..site });
        }
    }
}

/// The site, and the index of its statement.
fn site_in(statements: &[Statement], place: &Place, is_exact: bool) -> (usize, Site) {
    let at = (place.line, place.column);
    let index = statements.partition_point(|statement| statement.last() < at);
    let Some(statement) = statements.get(index) else { return (index, Site::default()) };
    let mut site = Site { code: statement.code.clone(), ..Site::default() };
    if is_exact {
        site.offset = statement.tokens.iter().find(|token| token.last >= at).map(|token| token.offset);
    } else {
        let first = statements.partition_point(|statement| statement.last().0 < place.line);
        let on_line = (first..statements.len()).take_while(|&other| statements[other].tokens[0].last.0 <= place.line);
        site.beside = on_line.filter(|&other| other != index).map(|other| statements[other].code.clone()).collect();
    }
    (index, site)
}

#[derive(Default)]
struct Statement {
    code: String,
    /// At least one.
    tokens: Vec<Token>,
}

struct Token {
    /// The line and column of its last byte.
    last: (u32, u32),
    /// Where it starts in the statement's code.
    offset: usize,
}

impl Statement {
    fn last(&self) -> (u32, u32) {
        self.tokens[self.tokens.len() - 1].last
    }
}

/// Cuts C, Rust or contracts wherever a formatter may add or remove braces.
struct Splitter<'a> {
    text: &'a [u8],
    line_starts: Vec<usize>,
    done: Vec<Statement>,
    current: Statement,
    /// Of round and square brackets in the current statement.
    depth: usize,
}

impl Splitter<'_> {
    fn split(text: &[u8], is_toml: bool) -> Vec<Statement> {
        let ends = text.iter().enumerate().filter(|(_, byte)| **byte == b'\n');
        let line_starts = std::iter::once(0).chain(ends.map(|(at, _)| at + 1)).collect();
        let mut splitter = Splitter { text, line_starts, done: Vec::new(), current: Statement::default(), depth: 0 };
        splitter.scan(if text.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 }..text.len(), is_toml);
        splitter.done
    }

    /// Among clauses, quotes only delimit and `@` is decoration.
    fn scan(&mut self, range: Range<usize>, is_clauses: bool) {
        let (text, mut at) = (&self.text[..range.end], range.start);
        let end_of = |from: usize, end: &[u8]| {
            text[from..].windows(end.len()).position(|window| window == end).map_or(text.len(), |found| from + found)
        };
        let mut is_directive = false;
        self.finish();
        while at < text.len() {
            let mut end = at + 1;
            match &text[at..] {
                [b'/', second @ (b'/' | b'*'), rest @ ..] => {
                    let body_end = end_of(at + 2, if *second == b'/' { b"\n" } else { b"*/" });
                    if rest.starts_with(b"@") && !is_clauses {
                        self.scan(at + 3..body_end, true);
                    }
                    end = body_end + if *second == b'/' { 0 } else { 2 };
                }
                [b'\\', b'\n', ..] => end += 1,
                [b'\\', b'\r', b'\n', ..] => end += 2,
                [b'\n', ..] if std::mem::take(&mut is_directive) => self.finish(),
                [byte, ..] if byte.is_ascii_whitespace() => {}
                [b'@', ..] if is_clauses => {}
                [b'#', ..] if is_clauses => end = end_of(at, b"\n"),
                [b'"' | b'\'', ..] if is_clauses => self.finish(),
                [b'#', rest @ ..] if !rest.starts_with(b"[") && !is_directive && !self.follows_word(at) => {
                    self.finish();
                    is_directive = true;
                    self.push(at..end);
                }
                [b';' | b'{' | b'}', ..] => self.finish(),
                [b',', ..] if self.depth == 0 && !is_clauses => self.finish(),
                [b'=', b'>', ..] if !is_clauses && !self.current.code.ends_with('=') => {
                    self.finish();
                    end += 1;
                }
                rest => {
                    end = at + token_length(rest);
                    self.push(at..end);
                }
            }
            at = end;
        }
        self.finish();
    }

    /// As in Rust's `r#type`.
    fn follows_word(&self, at: usize) -> bool {
        at > 0 && self.text[at - 1].is_ascii_alphanumeric()
    }

    fn push(&mut self, range: Range<usize>) {
        let (token, code) = (decode(&self.text[range.clone()]), &mut self.current.code);
        let is_word = |c: char| c.is_alphanumeric() || "_\\".contains(c);
        // The bracket that ends a `for` was opened in an earlier statement.
        let ends_head = token == ")"
            && (self.depth == 0 || self.depth == 1 && (code.starts_with("if(") || code.starts_with("while(")));
        match &*token {
            "else" | "do" => return self.finish(),
            "(" | "[" => self.depth += 1,
            ")" | "]" => {
                self.depth = self.depth.saturating_sub(1);
                code.truncate(code.strip_suffix(',').map_or(code.len(), str::len));
            }
            _ if code.ends_with(is_word) && token.starts_with(is_word) => code.push(' '),
            _ => {}
        }
        let line = self.line_starts.partition_point(|&start| start < range.end);
        let last = (line as u32, (range.end - self.line_starts[line - 1]) as u32);
        self.current.tokens.push(Token { last, offset: code.len() });
        code.push_str(&token.replace('\r', ""));
        if ends_head {
            self.finish();
        }
    }

    fn finish(&mut self) {
        let statement = std::mem::take(&mut self.current);
        self.done.extend((!statement.tokens.is_empty()).then_some(statement));
        self.depth = 0;
    }
}

/// Of a word, a literal, or else one byte.
fn token_length(text: &[u8]) -> usize {
    let is_word = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_' || !byte.is_ascii();
    match text {
        // Any other single quote starts a lifetime.
        [quote @ b'"', ..] | [quote @ b'\'', b'\\', ..] | [quote @ b'\'', _, b'\'', ..] => {
            let mut at = 1;
            while text.get(at).is_some_and(|byte| byte != quote) {
                at += if text[at] == b'\\' { 2 } else { 1 };
            }
            // A quote that is never closed is in an `#error` or an `#if 0`.
            if at < text.len() { at + 1 } else { 1 }
        }
        [b'\\', rest @ ..] => 1 + rest.iter().take_while(is_word).count(),
        _ => text.iter().take_while(is_word).count().max(1),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn codes(text: &str) -> Vec<String> {
        Splitter::split(text.as_bytes(), false).into_iter().map(|statement| statement.code).collect()
    }

    #[test]
    fn layout_comments_and_braces_do_not_count() {
        let c = ["int f(int a)", "if(a>0)", "return g(a,\"; }\")+';'", "for(", "a<3", "a++)", "a*=2"];
        assert_eq!(codes("int f(int a){if(a>0)return g(a,\"; }\")+';';else for(;a<3;a++)a*=2;}"), c);
        let spread = "\u{feff}int\r\nf( int a ) // it's\r\n{ if (a > 0) { return g(a, /* ; */\r\n \"; }\") + ';'; }\r\n\
                      else { for (; a < 3; a++) { a *= 2; } } }";
        assert_eq!(codes(spread), c);
        let rust = ["fn f<'a>(x:&'a u8)", "match x", "0", "g(x,1)", "_", "x+1"];
        assert_eq!(codes("fn f<'a>(x: &'a u8) { match x { 0 => g(x, 1), _ => x + 1 } }"), rust);
        assert_eq!(codes("fn f<'a>(\n x: &'a u8,\n) { match x { 0 => {\n g(\n x,\n 1,\n)\n}\n _ => x + 1,\n} }"), rust);
    }

    #[test]
    fn annotations_and_directives_are_statements() {
        let expected = ["#define N 3", "requires x>0", "ensures x>1==>\\result<N", "int f(int x)"];
        assert_eq!(
            codes("#define N \\\n 3\n/*@ requires x > 0;\n  @ ensures x > 1 ==> \\result < N; */ int f(int x);"),
            expected
        );
        assert_eq!(
            codes("#define N 3\n//@ requires x>0; // why\n//@ ensures x>1==>\\result<N;\nint f(int x);"),
            expected
        );
    }

    #[test]
    fn a_place_is_found_in_its_statement() {
        let statements = Splitter::split(b"a = 1;\nb = x <\n  y; c = 2;", false);
        let site =
            |line, column, is_exact| site_in(&statements, &Place { line, column, ..Place::default() }, is_exact).1;
        assert_eq!(site(2, 7, true), Site { code: "b=x<y".into(), offset: Some(3), ..Site::default() });
        assert_eq!(site(3, 8, false), Site { code: "c=2".into(), beside: vec!["b=x<y".into()], ..Site::default() });
        assert_eq!((site(2, 0, false).code, site(9, 1, false).code), ("b=x<y".into(), String::new()));
    }

    #[test]
    fn every_prefix_of_a_text_can_be_split() {
        let text = "/*@ a # '\n */ \"\\\"\" '\\'' é //@\n#x \\\r\n ,) => /*@".as_bytes();
        for end in 0..=text.len() {
            assert!(Splitter::split(&text[..end], end % 2 == 0).is_sorted_by_key(Statement::last));
        }
    }
}
