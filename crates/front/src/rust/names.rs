//! The names that subjects go by.

use llvm::RustName;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::word_length;
use super::unit::without_arguments;

pub(super) struct Namer<'a> {
    /// The user's crates.
    crates: FxHashSet<&'a str>,
    /// What each plain name in a crate may mean.
    meanings: FxHashMap<(&'a str, String), FxHashSet<String>>,
}

impl<'a> Namer<'a> {
    pub fn new(crates: impl Iterator<Item = &'a str>, functions: impl Iterator<Item = &'a RustName>) -> Namer<'a> {
        let mut namer = Namer { crates: crates.collect(), meanings: FxHashMap::default() };
        for function in functions {
            let key = (function.crate_name.as_str(), namer.plain(function));
            namer.meanings.entry(key).or_default().insert(function.to_string());
        }
        namer
    }

    /// `gamma::ln`, `Filter::next` or `clamp<f32>`, but `<Vec2 as Mul<f32>>::mul` if less would not tell which.
    pub fn name(&self, function: &'a RustName) -> String {
        let plain = self.plain(function);
        let is_ambiguous = self.meanings.get(&(&*function.crate_name, plain.clone())).is_some_and(|all| all.len() > 1);
        let Some(implemented) = &function.implements else { return plain };
        if !is_ambiguous && word_length(&function.parent) > 0 && !function.parent.starts_with("dyn ") {
            return plain;
        }
        self.shortened(&format!("<{} as {implemented}>::{}{}", function.parent, function.item, arguments(function)))
    }

    fn plain(&self, function: &RustName) -> String {
        let RustName { parent, item, .. } = function;
        let arguments = arguments(function);
        // The arguments of a method include those of its type.
        let is_repeated = !arguments.is_empty() && parent.ends_with('>') && word_length(parent) > 0;
        let parent = if is_repeated { &without_arguments(parent) } else { parent };
        match self.crates.contains(parent.as_str()) {
            true => format!("{item}{}", self.shortened(&arguments)),
            false => format!("{}::{item}{}", self.shortened(parent), self.shortened(&arguments)),
        }
    }

    /// A path into a crate of the user's loses the crate's name, and any other keeps only its end.
    fn shortened(&self, text: &str) -> String {
        let text = text.replace(", alloc::alloc::Global", "");
        let (mut short, mut rest) = (String::new(), text.as_str());
        while let Some(start) = rest.find(|c: char| c.is_alphabetic() || c == '_') {
            let (before, from) = rest.split_at(start);
            let path = &from[..from.find(|c: char| !c.is_alphanumeric() && !"_:".contains(c)).unwrap_or(from.len())];
            short += before;
            short += match path.split_once("::") {
                _ if before.ends_with("::") => path,
                Some((first, within)) if self.crates.contains(first) => within,
                _ => path.rsplit("::").next().unwrap_or(path),
            };
            rest = &from[path.len()..];
        }
        short + rest
    }
}

/// Its generic arguments, without the `Self` of a trait's own method, which the name has already.
fn arguments(RustName { parent, generic_arguments, .. }: &RustName) -> String {
    match generic_arguments.strip_prefix('<').and_then(|list| list.strip_prefix(parent.as_str())) {
        Some(">") => String::new(),
        Some(rest) if rest.starts_with(", ") => format!("<{}", &rest[2..]),
        _ => generic_arguments.clone(),
    }
}
