//! Reads each source file once, and keeps only the lines that the page shows.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::time::SystemTime;

use report::{Report, decode};
use serde_json::{Value, json};

pub type Lines = RangeInclusive<u32>;

const MOST_BYTES: u64 = 64 << 20;
const MOST_LINE_BYTES: usize = 2_000;
const MOST_BODY_LINES: usize = 5_000;
const MOST_COMMENT_LINES: usize = 24;
/// The digest of a file that was saved while the run went on.
const UNSETTLED: &str = "unsettled";

pub struct Sources<'a> {
    files: Vec<File>,
    indices: HashMap<String, usize>,
    /// For each file, the digest and the first line of each of its functions.
    known: HashMap<&'a str, (BTreeSet<&'a str>, BTreeSet<u32>)>,
}

pub struct File {
    path: String,
    /// Why its lines cannot be shown.
    pub problem: Option<String>,
    lines: Vec<Vec<u8>>,
    shown: BTreeSet<u32>,
}

/// Notes what the files of a run that began at `start` hold, so that a later page can tell if they have changed.
pub fn record_digests(report: &mut Report, start: SystemTime) {
    let mut digests: HashMap<String, Option<String>> = HashMap::new();
    for function in &mut report.functions {
        let current = || {
            let saved = std::fs::metadata(&function.file).and_then(|file| file.modified()).ok()?;
            let is_unsettled = (start..SystemTime::now()).contains(&saved);
            Some(if is_unsettled { UNSETTLED.to_owned() } else { digest(&read(&function.file).ok()?) })
        };
        let digest = digests.entry(function.file.clone()).or_insert_with(current).clone();
        function.page.get_or_insert_default().source_digest = digest;
    }
}

impl<'a> Sources<'a> {
    pub fn new(report: &'a Report) -> Sources<'a> {
        let mut known: HashMap<&str, (BTreeSet<&str>, BTreeSet<u32>)> = HashMap::new();
        for function in &report.functions {
            let (digests, starts) = known.entry(&function.file).or_default();
            digests.extend(function.page.as_ref().and_then(|page| page.source_digest.as_deref()));
            starts.insert(function.line);
        }
        Sources { files: Vec::new(), indices: HashMap::new(), known }
    }

    pub fn file(&mut self, path: &str) -> &File {
        let index = self.index(path);
        &self.files[index]
    }

    /// Puts lines into the page. Gives the file's index, and those of the lines that it has.
    pub fn show(&mut self, path: &str, lines: Lines) -> (usize, Lines) {
        let index = self.index(path);
        let file = &mut self.files[index];
        let lines = *lines.start()..=(file.lines.len() as u32).min(*lines.end());
        file.shown.extend(lines.clone());
        (index, lines)
    }

    /// The function that begins on a line, with the comment and the declarations just above it.
    pub fn definition(&mut self, path: &str, line: u32) -> Lines {
        let next = self.known.get(path).and_then(|(_, starts)| starts.range(line.saturating_add(1)..).next().copied());
        let Some((above, rest)) = self.file(path).lines.split_at_checked((line as usize).wrapping_sub(1)) else {
            return line..=line;
        };
        let belongs = |text: &&Vec<u8>| !text.is_empty() && !text.contains(&b'}') && !text.starts_with(b"#i");
        let before = above.iter().rev().take(MOST_COMMENT_LINES).take_while(belongs).count();
        let rest = &rest[..rest.len().min(MOST_BODY_LINES)];
        let room = next.map_or(rest.len(), |next| (next - line) as usize);
        line - before as u32..=line + body_length(rest, room).saturating_sub(1) as u32
    }

    /// Each file in the order of its index.
    pub fn shown(&self) -> impl Iterator<Item = Value> {
        self.files.iter().map(|file| {
            let text = |&line: &u32| Some((line, file.text(line, MOST_LINE_BYTES)?));
            let lines: BTreeMap<u32, String> = file.shown.iter().filter_map(text).collect();
            json!({"path": file.path, "problem": file.problem, "lines": lines})
        })
    }

    fn index(&mut self, path: &str) -> usize {
        *self.indices.entry(path.to_owned()).or_insert_with(|| {
            let lines = read(path).and_then(|lines| {
                let (now, known) = (digest(&lines), self.known.get(path));
                let fits = known.is_none_or(|(digests, starts)| {
                    digests.iter().all(|then| *then == now) && starts.iter().all(|&line| line as usize <= lines.len())
                });
                if fits { Ok(lines) } else { Err("it has changed since it was tested".to_owned()) }
            });
            let (problem, lines) = (lines.as_ref().err().cloned(), lines.unwrap_or_default());
            self.files.push(File { path: path.to_owned(), problem, lines, shown: BTreeSet::new() });
            self.files.len() - 1
        })
    }
}

impl File {
    /// Where a column in bytes lies in the line's text, in UTF-16 units.
    pub fn offset(&self, line: u32, column: u32) -> Option<usize> {
        Some(self.text(line, (column as usize).checked_sub(1)?)?.encode_utf16().count())
    }

    /// The start of a line, in the encoding of the whole line.
    fn text(&self, line: u32, most_bytes: usize) -> Option<String> {
        let bytes = self.lines.get((line as usize).checked_sub(1)?)?;
        let text = match std::str::from_utf8(bytes) {
            Ok(text) => text[..text.floor_char_boundary(most_bytes)].to_owned(),
            Err(_) => decode(bytes).chars().take(most_bytes).collect(),
        };
        Some(text.trim_start_matches('\u{feff}').to_owned())
    }
}

/// Without the spaces that end them, so that CRLF and LF read alike.
fn read(path: &str) -> Result<Vec<Vec<u8>>, String> {
    let unreadable = |error: std::io::Error| format!("it cannot be read: {}", error.kind());
    let file = std::fs::metadata(path).map_err(unreadable)?;
    if !file.is_file() || file.len() > MOST_BYTES {
        return Err("it is not a source file".to_owned());
    }
    let bytes = std::fs::read(path).map_err(unreadable)?;
    Ok(bytes.trim_ascii_end().split(|&byte| byte == b'\n').map(|line| line.trim_ascii_end().to_vec()).collect())
}

fn digest(lines: &[Vec<u8>]) -> String {
    blake3::hash(&lines.join(&b'\n')).to_hex()[..16].to_owned()
}

/// How many lines it takes to close the first brace. If none opens within `room` lines, a macro made the function.
fn body_length(lines: &[Vec<u8>], room: usize) -> usize {
    let (mut depth, mut is_in_comment) = (0usize, false);
    for (index, line) in lines.iter().enumerate() {
        if depth == 0 && (index == room || line.is_empty()) && !is_in_comment {
            return index.min(room);
        }
        let mut rest = &line[..];
        while !rest.is_empty() {
            let length = match (rest, is_in_comment) {
                ([b'*', b'/', ..], true) | ([b'/', b'*', ..], false) => {
                    is_in_comment = !is_in_comment;
                    2
                }
                (_, true) => 1,
                ([b'/', b'/', ..], _) => rest.len(),
                ([b'\'', b'\\', _, b'\'', ..], _) => 4,
                ([b'\'', _, b'\'', ..], _) => 3,
                ([b'"', text @ ..], _) => {
                    let mut is_escaped = false;
                    let ends = |&byte: &u8| {
                        let ends = !is_escaped && byte == b'"';
                        is_escaped = !is_escaped && byte == b'\\';
                        ends
                    };
                    text.iter().position(ends).map_or(rest.len(), |end| end + 2)
                }
                ([b'}', ..], _) if depth <= 1 => return index + 1,
                ([byte, ..], _) => {
                    depth = depth + usize::from(*byte == b'{') - usize::from(*byte == b'}');
                    1
                }
                ([], _) => 0,
            };
            rest = &rest[length..];
        }
    }
    lines.len().min(room)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(text: &[u8]) -> Vec<Vec<u8>> {
        text.split(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect()
    }

    #[test]
    fn braces_in_comments_and_literals_do_not_end_a_body() {
        let text = b"fn f<'a>(x: &'a str) {\n/* }\n} */ // }\n\nif g('}', '\\'', \"\\\"}\") { }\n}\nfn h() {}";
        assert_eq!(body_length(&lines(text), 100), 6);
        assert_eq!(body_length(&lines(b"DEFINE(a)\nDEFINE(b)\nint c() {\n}"), 1), 1);
    }

    #[test]
    fn columns_count_bytes_in_any_encoding() {
        let lines = lines(&["/*é𝛑*/x\n".as_bytes(), b"/*\xe9*/x"].concat());
        let file = File { path: String::new(), problem: None, lines, shown: BTreeSet::new() };
        assert_eq!([file.offset(1, 11), file.offset(2, 6), file.offset(3, 1)], [Some(7), Some(5), None]);
        assert_eq!(file.text(2, 99).unwrap(), "/*é*/x");
    }
}
