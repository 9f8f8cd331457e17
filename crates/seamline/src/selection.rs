//! Patterns for functions, as `-f` takes them.

use std::collections::HashMap;

use front::FunctionEntry;
use ir::Diagnostic;
use wildmatch::WildMatch;

use crate::config::Pattern;

const MOST_SUGGESTIONS: usize = 5;

/// Fails, with suggestions, if the pattern matches none of the functions, of which there is at least one.
pub fn matching(pattern: &Pattern, functions: &[FunctionEntry]) -> Result<(), Diagnostic> {
    let matcher = Matcher::new(&pattern.text);
    if functions.iter().any(|function| matcher.matches(function)) {
        return Ok(());
    }
    let error =
        Diagnostic::new(format!("no function matches `{}`", pattern.text)).help(suggest(functions, &pattern.text));
    Err(Diagnostic { position: pattern.position.clone().map(Box::new), ..error })
}

/// How many of a project's functions each pattern without a wildcard would choose.
pub struct Patterns(HashMap<String, usize>);

impl Patterns {
    pub fn new(all: &[FunctionEntry]) -> Patterns {
        let mut counts = HashMap::new();
        all.iter().flat_map(spellings).for_each(|pattern| *counts.entry(pattern).or_default() += 1);
        Patterns(counts)
    }

    /// A pattern that chooses this function and no other.
    pub fn of(&self, function: &FunctionEntry) -> String {
        spellings(function).find(|pattern| self.0.get(pattern) == Some(&1)).unwrap_or_else(|| function.name.clone())
    }
}

/// The name alone, then with more and more of its file's path.
fn spellings(function: &FunctionEntry) -> impl Iterator<Item = String> {
    let folders: Vec<_> = function.file.iter().map(|part| part.to_string_lossy()).collect();
    let qualified =
        (1..folders.len()).rev().map(move |from| format!("{}:{}", folders[from..].join("/"), function.name));
    std::iter::once(function.name.clone()).chain(qualified)
}

pub struct Matcher {
    pattern: WildMatch,
    has_file: bool,
    is_exact: bool,
}

impl Matcher {
    pub fn new(pattern: &str) -> Matcher {
        let (has_file, is_exact) = (pattern.replace("::", "").contains(':'), !pattern.contains(['*', '?']));
        let pattern = if has_file { format!("*/{}", pattern.trim_start_matches('/')) } else { pattern.to_owned() };
        Matcher { pattern: WildMatch::new(&plain(&pattern)), has_file, is_exact }
    }

    /// A generic function's name also matches each of its instances.
    pub fn matches(&self, function: &FunctionEntry) -> bool {
        let file = if self.has_file { format!("{}:", function.file.display()) } else { String::new() };
        [function.name.clone(), without_type_arguments(&function.name)]
            .iter()
            .any(|name| self.pattern.matches(&plain(&(file.clone() + name))))
    }

    pub fn is_exact(&self) -> bool {
        self.is_exact
    }
}

/// One spelling for `f::<u8, 4>` and `f<u8,4>`.
fn plain(name: &str) -> String {
    name.replace("::<", "<").replace(", ", ",")
}

pub fn without_type_arguments(name: &str) -> String {
    let mut depth = 0;
    let is_outside = |&c: &char| {
        depth += i32::from(c == '<');
        let is_outside = depth == 0;
        depth -= i32::from(c == '>' && depth > 0);
        is_outside
    };
    name.chars().filter(is_outside).collect()
}

fn suggest(functions: &[FunctionEntry], pattern: &str) -> String {
    let wanted = pattern.replace(['*', '?'], "").to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        strsim::normalized_damerau_levenshtein(&name, &wanted) + if name.contains(&wanted) { 0.5 } else { 0.0 }
    };
    let mut names: Vec<(f64, &str)> =
        functions.iter().map(|function| (likeness(&function.name), function.name.as_str())).collect();
    names.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    names.dedup();
    let is_close = |&(likeness, _): &(f64, &str)| likeness >= 0.6;
    let opening = if is_close(&names[0]) { "did you mean" } else { "the functions include" };
    let shown = names.iter().filter(|name| is_close(name) || !is_close(&names[0])).take(MOST_SUGGESTIONS);
    let list = shown.map(|(_, name)| format!("`{name}`")).collect::<Vec<_>>().join(", ");
    format!("{opening} {list}{}", if is_close(&names[0]) { "?" } else { "" })
}
