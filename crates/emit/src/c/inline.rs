//! C99's plain `inline` defines no symbol, so a call that the compiler does not inline would not link.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use crate::Suite;
use crate::text::{read, tokens};

/// Only for code that needs it, since a function that is recursive or variadic cannot be forced.
pub fn forcing(suites: &[Suite]) -> &'static str {
    let mut definitions: BTreeMap<PathBuf, BTreeSet<(u32, &str)>> = BTreeMap::new();
    for program in suites.iter().map(|suite| &suite.subject.program) {
        for function in program.functions.values().filter(|function| function.is_defined()) {
            if let Some(at) = program.sources.position(function.at) {
                definitions.entry(at.path).or_default().insert((at.line, &function.name));
            }
        }
    }
    match definitions.iter().any(|(path, names)| has_plain_inline(&read(path).unwrap_or_default(), names)) {
        true => {
            "/* Some functions have only an inline definition. */\n#define inline __inline__ __attribute__((always_inline))\n"
        }
        false => "",
    }
}

/// Macros often stand for the keywords, so any word that holds one counts.
fn has_plain_inline(source: &str, names: &BTreeSet<(u32, &str)>) -> bool {
    let all = tokens(source, false);
    all.split(|token| token.text.starts_with([';', '}', '{', '#'])).any(|head| {
        let has = |keyword| head.iter().any(|token| token.text.to_ascii_lowercase().contains(keyword));
        head.iter().any(|token| names.contains(&(token.line, token.text))) && has("inline") && !has("static")
    })
}
