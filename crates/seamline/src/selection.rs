//! Chooses functions by the patterns of `-f`.

use front::FunctionEntry;
use ir::Diagnostic;
use wildmatch::WildMatch;

const MOST_SUGGESTIONS: usize = 5;

pub fn select<'a>(functions: &'a [FunctionEntry], patterns: &[String]) -> Result<Vec<&'a FunctionEntry>, Diagnostic> {
    if functions.is_empty() {
        return Err(Diagnostic::new("these files define no function to test")
            .help("name the files that hold the function bodies"));
    }
    let mut chosen = vec![patterns.is_empty(); functions.len()];
    for pattern in patterns {
        let matcher = Matcher::new(pattern);
        let matches: Vec<usize> = (0..functions.len()).filter(|&index| matcher.matches(&functions[index])).collect();
        if matches.is_empty() {
            return Err(Diagnostic::new(format!("no function matches `{pattern}`")).help(suggest(functions, pattern)));
        }
        matches.into_iter().for_each(|index| chosen[index] = true);
    }
    Ok(functions.iter().zip(chosen).filter_map(|(function, is_chosen)| is_chosen.then_some(function)).collect())
}

/// A pattern that chooses this function and no other.
pub fn pattern_for(function: &FunctionEntry, all: &[FunctionEntry]) -> String {
    let folders: Vec<_> = function.file.iter().map(|part| part.to_string_lossy()).collect();
    let qualified = (1..folders.len()).rev().map(|from| format!("{}:{}", folders[from..].join("/"), function.name));
    let is_unique = |pattern: &String| {
        let matcher = Matcher::new(pattern);
        all.iter().filter(|other| other.name == function.name && matcher.matches(other)).count() == 1
    };
    std::iter::once(function.name.clone()).chain(qualified).find(is_unique).unwrap_or_else(|| function.name.clone())
}

struct Matcher {
    name: WildMatch,
    file_and_name: Option<WildMatch>,
}

impl Matcher {
    fn new(pattern: &str) -> Matcher {
        let has_file = pattern.replace("::", "").contains(':');
        Matcher {
            name: WildMatch::new(pattern),
            file_and_name: has_file.then(|| WildMatch::new(&format!("*/{}", pattern.trim_start_matches('/')))),
        }
    }

    fn matches(&self, function: &FunctionEntry) -> bool {
        match &self.file_and_name {
            Some(pattern) => pattern.matches(&format!("{}:{}", function.file.display(), function.name)),
            None => self.name.matches(&function.name),
        }
    }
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
