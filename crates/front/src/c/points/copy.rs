//! Writes the copy of a file in which each point is the argument of a call.
//!
//! `a + b` becomes `(__seamline_point_1((a + b), ID, SIGNED))`, where 1 is the index of its type.

use std::cmp::Reverse;

use super::super::lexer::{Kind, Lexer};
use super::Site;
use super::values::TYPES;
use crate::points::Lines;

pub(super) const CALL_PREFIX: &str = "__seamline_point_";

/// Columns beyond it are left to drift, as each insertion is padded to its own.
const WIDEST_LINE: u32 = 1000;

/// What clang reads before the source. The types get names that no macro of the user's can change.
pub(super) fn declarations() -> String {
    let (mut text, mut choices) = (String::new(), String::new());
    for (number, ty) in TYPES.iter().enumerate() {
        let name = type_name(number);
        let declared = format!("typedef {ty} {name}; {name} {CALL_PREFIX}{number}({name}, unsigned long long, int);\n");
        if ty.contains("128") {
            text += &format!("#ifdef __SIZEOF_INT128__\n{declared}#endif\n");
        } else {
            text += &declared;
            choices += &format!(", {name}: {CALL_PREFIX}{number}");
        }
    }
    text + &format!("#define {CALL_PREFIX}of(type) _Generic((type)0{choices})\n")
}

/// `bytes` have the lines and columns of the sites' file. So has the copy, by a `#line` after each insertion.
pub(super) fn with_calls(bytes: &[u8], sites: &[&Site]) -> Vec<u8> {
    let mut insertions = Vec::new();
    for site in sites {
        let (span, (before, after)) = (&site.expression.span, call(site));
        // At one place, calls end before others begin, the inner ones first, and begin with the outer ones.
        insertions.push((span.end, false, Reverse(span.start), after));
        insertions.push((span.start, true, Reverse(span.end), before));
    }
    insertions.sort();
    let (lines, is_renumbered) = (Lines::new(bytes), is_renumbered(bytes));
    let (mut copy, mut copied) = (Vec::new(), 0);
    for ((line, column), _, _, text) in insertions {
        let offset = lines.offset((line, column)).unwrap_or(copied).clamp(copied, bytes.len());
        copy.extend(&bytes[copied..offset]);
        copy.extend(text.bytes());
        if !is_renumbered && column <= WIDEST_LINE {
            copy.extend(format!("\n#line {line}\n{:1$}", "", column as usize - 1).bytes());
        }
        copied = offset;
    }
    [&copy, &bytes[copied..]].concat()
}

/// The outer parentheses make it an error to paste either end to another token.
fn call(site: &Site) -> (String, String) {
    let passage = site.wrapping.passage;
    let (ty, callee) = match passage.ty {
        Some(number) => (type_name(number), format!("{CALL_PREFIX}{number}")),
        None => {
            let ty = format!("__typeof__((0, {}))", site.expression.text);
            (ty.clone(), format!("({ty}){CALL_PREFIX}of({ty})"))
        }
    };
    let cast = passage.cast.map(|cast| format!("({})", type_name(cast))).unwrap_or_default();
    (format!("({cast}{callee}(("), format!("),{}ULL,({ty})-1<0))", super::id(&site.expression)))
}

fn type_name(number: usize) -> String {
    format!("__seamline_type_{number}")
}

/// Whether the file has a `#line` of its own, which ours would undo.
fn is_renumbered(bytes: &[u8]) -> bool {
    let mut tokens = Lexer::new(bytes);
    while let Some(token) = tokens.next() {
        if token.kind == Kind::DirectiveStart
            && tokens.next().is_some_and(|it| it.is("line") || it.kind == Kind::Literal)
        {
            return true;
        }
    }
    false
}

/// Source text with one blank for each run of blanks, line breaks and comments.
pub(super) fn on_one_line(bytes: &[u8]) -> String {
    let (mut text, mut end) = (String::new(), 0);
    for token in Lexer::new(bytes).filter(|token| !matches!(token.kind, Kind::Comment | Kind::DirectiveEnd)) {
        if token.offset > end {
            text.push(' ');
        }
        text += &token.string().replace("\\\r\n", "").replace("\\\n", "");
        end = token.end();
    }
    text
}
