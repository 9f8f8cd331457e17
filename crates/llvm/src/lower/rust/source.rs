//! The source text around a macro. Nothing else tells `assert!` with a message from `panic!`.

use std::path::PathBuf;

use ir::Position;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Sources {
    texts: FxHashMap<PathBuf, Option<String>>,
}

impl Sources {
    /// What is asserted, if an assertion's macro starts at this position.
    pub(super) fn assertion(&mut self, position: &Position) -> Option<String> {
        asserted(self.around(position)?.1)
    }

    /// Whether the expression at this position is part of an error that is being made.
    pub(super) fn is_in_error(&mut self, position: &Position) -> bool {
        let Some((before, _)) = self.around(position) else { return false };
        let mut depth = 0usize;
        let is_open = |&(_, bracket): &(usize, &str)| {
            let is_open = bracket == "(" && depth == 0;
            depth = if bracket == "(" { depth.saturating_sub(1) } else { depth + 1 };
            is_open
        };
        let name_before = |at: usize| before[..at].rsplit(|c: char| !c.is_alphanumeric() && c != '_').next();
        let mut callees = before.rmatch_indices(['(', ')']).filter(is_open).map(|(at, _)| name_before(at));
        callees.any(|callee| matches!(callee, Some("Err" | "map_err" | "ok_or" | "ok_or_else")))
    }

    /// A file's text before a position, and from it on.
    fn around(&mut self, position: &Position) -> Option<(&str, &str)> {
        let text = self
            .texts
            .entry(position.path.clone())
            .or_insert_with_key(|path| path.is_file().then(|| std::fs::read_to_string(path).ok()).flatten());
        let text = text.as_deref()?;
        let line = text.split_inclusive('\n').take(position.line.checked_sub(1)? as usize).map(str::len).sum::<usize>();
        text.split_at_checked(line + position.column.checked_sub(1)? as usize)
    }
}

fn asserted(text: &str) -> Option<String> {
    let end = text.find(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | ':' | '$'))?;
    let name = text[..end].rsplit(':').next()?;
    let form = name.strip_prefix("debug_").unwrap_or(name).strip_prefix("assert")?;
    let inside = text[end..].trim_start().strip_prefix('!')?.trim_start().strip_prefix(['(', '[', '{'])?;
    Some(match (form, &arguments(inside)[..]) {
        ("", [condition, ..]) => (*condition).into(),
        ("_eq", [left, right, ..]) => format!("{left} == {right}"),
        ("_ne", [left, right, ..]) => format!("{left} != {right}"),
        (_, all) => format!("{name}!({})", all.join(", ")),
    })
}

/// The arguments of a macro, from after its opening bracket.
fn arguments(text: &str) -> Vec<&str> {
    let (mut arguments, mut start, mut depth) = (Vec::new(), 0, 0usize);
    let (bytes, mut at) = (text.as_bytes(), 0);
    while at < bytes.len() {
        match bytes[at..] {
            [b'\'', b'\\', _, b'\'', ..] => at += 3,
            [b'\'', _, b'\'', ..] => at += 2,
            [b'"', ..] => {
                at += 1;
                while bytes.get(at).is_some_and(|&byte| byte != b'"') {
                    at += 1 + usize::from(bytes[at] == b'\\');
                }
            }
            [end @ (b',' | b')' | b']' | b'}'), ..] if depth == 0 => {
                arguments.push(text[start..at].trim());
                if end != b',' {
                    break;
                }
                start = at + 1;
            }
            [b'(' | b'[' | b'{', ..] => depth += 1,
            [b')' | b']' | b'}', ..] => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    arguments
}
