//! What a name in a contract means, seen from a function.

use std::collections::BTreeSet;

use llvm::{Definition, RustName};

use super::build::Build;
use super::files::Text;
use super::outline::Function;
use super::rewrite::CONSTANT_PREFIX;
use super::unit::Role;

const STANDARD_ROOTS: &str = "std core alloc f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";

/// The function that a contract or an assertion belongs to.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub build: &'a Build,
    pub unit: usize,
    pub crate_name: &'a str,
    pub file: &'a Text,
    pub function: &'a Function,
}

pub(super) enum Meaning<'a> {
    /// With its unit.
    Defined(usize, &'a Definition),
    /// The full path of something that is imported from the standard library.
    Standard(String),
}

impl<'a> Site<'a> {
    pub fn resolve(&self, name: &str) -> Option<Meaning<'a>> {
        let name = self.without_self(name.trim_start_matches("::"));
        if is_standard(&name) {
            return None;
        }
        if let Some(found) = self.local(&name).or_else(|| self.at(&self.absolute(&name))) {
            return Some(found);
        }
        let mut paths = self.imported(&name);
        if let Some(standard) = paths.iter().position(|path| is_standard(path)) {
            return Some(Meaning::Standard(paths.swap_remove(standard)));
        }
        let globs = self.imports("*").map(|module| format!("{module}::{name}"));
        paths.extend(globs.chain([name.clone()]));
        let exact = paths.iter().find_map(|path| self.at(&self.absolute(path)).or_else(|| self.at(path)));
        exact.or_else(|| paths.iter().rev().find_map(|path| self.exported(path)))
    }

    /// `Self::LIMIT` as `Filter::LIMIT`.
    pub fn without_self(&self, name: &str) -> String {
        match (name.strip_prefix("Self"), &self.function.context.owner) {
            (Some(rest), Some(owner)) if rest.is_empty() || rest.starts_with("::") => format!("{}{rest}", owner.name),
            _ => name.to_owned(),
        }
    }

    /// An item in the function's own body.
    fn local(&self, name: &str) -> Option<Meaning<'a>> {
        let body = self.function.body.as_ref()?;
        let lines = self.file.line(body.start)..=self.file.line(body.end);
        let inside = format!("::{}", self.function.name.as_ref()?);
        let is_it = |found: &&Definition| {
            let is_named = |item: &str| item.strip_prefix(CONSTANT_PREFIX).unwrap_or(item) == name;
            lines.contains(&found.line)
                && found.rust.as_ref().is_some_and(|rust| is_named(&rust.item) && rust.parent.ends_with(&inside))
                && found.file.as_ref().is_some_and(|file| self.build.canonical(file) == self.file.path)
        };
        Some(Meaning::Defined(self.unit, self.build.units[self.unit].index().ok()?.definitions.iter().find(is_it)?))
    }

    /// The path from the crate's name on, of one that starts in the function's module.
    fn absolute(&self, path: &str) -> String {
        let modules = self.file.module.iter().chain(&self.function.context.modules).map(String::as_str);
        let mut segments: Vec<&str> = [self.crate_name].into_iter().chain(modules).collect();
        for segment in path.split("::") {
            match segment {
                "crate" => segments.truncate(1),
                "super" => segments.truncate(1.max(segments.len() - 1)),
                "self" => {}
                _ => segments.push(segment),
            }
        }
        segments.join("::")
    }

    fn imports(&self, name: &str) -> impl Iterator<Item = &'a str> {
        let modules = &self.function.context.modules;
        let found = self.file.outline.imports.iter().filter(move |import| import.modules == *modules);
        found.filter(move |import| import.name == name).map(|import| import.path.as_str())
    }

    /// With its first segment replaced by what a `use` makes it.
    fn imported(&self, name: &str) -> Vec<String> {
        let (first, rest) = name.split_at(name.find("::").unwrap_or(name.len()));
        self.imports(first).map(|path| format!("{path}{rest}")).collect()
    }

    /// The units that may define something of a crate's, the function's own first.
    fn units(&self, crate_name: &str) -> impl Iterator<Item = usize> {
        let units = &self.build.units;
        let others = (0..units.len()).filter(move |&at| units[at].name == crate_name && !units[at].is_program);
        [self.unit].into_iter().chain(others)
    }

    fn at(&self, path: &str) -> Option<Meaning<'a>> {
        self.units(path.split("::").next()?).find_map(|unit| {
            let index = self.build.units[unit].index().ok()?;
            Some(Meaning::Defined(unit, &index.definitions[*index.paths.get(path)?]))
        })
    }

    /// The one item that a path can mean, given that a `pub use` may have left out the modules in it.
    fn exported(&self, path: &str) -> Option<Meaning<'a>> {
        let segments: Vec<&str> = path.split("::").collect();
        let is_method = segments.iter().rev().nth(1).is_some_and(|owner| is_type(owner));
        let (modules, ending) = segments.split_at(segments.len() - 1 - usize::from(is_method));
        let units = &self.build.units;
        if let Some(named) = units.iter().find(|unit| modules.first() == Some(&&*unit.name)) {
            return self.only_item(&named.name, &modules[1..], ending);
        }
        // A method is called on a value, whose type need not be in sight.
        let members = units.iter().filter(|unit| is_method && unit.role != Role::Dependency).map(|unit| &*unit.name);
        [self.crate_name].into_iter().chain(members).find_map(|name| self.only_item(name, modules, ending))
    }

    /// The item of a crate whose path goes through `modules`, and perhaps others, and has this ending.
    fn only_item(&self, crate_name: &str, modules: &[&str], ending: &[&str]) -> Option<Meaning<'a>> {
        let is_it = |path: &&String| {
            let segments: Vec<&str> = path.split("::").collect();
            let Some([first, outer @ ..]) = segments.strip_suffix(ending) else { return false };
            let is_passed = |module: &&str| ["crate", "super", "self"].contains(module) || outer.contains(module);
            *first == crate_name && !outer.iter().any(|segment| is_type(segment)) && modules.iter().all(is_passed)
        };
        let mut found = BTreeSet::new();
        for index in self.units(crate_name).filter_map(|unit| self.build.units[unit].index().ok()) {
            let is_visible = |path: &&String| {
                let definition = &index.definitions[index.paths[*path]];
                let in_function = |rust: &RustName| !definition.is_function && index.paths.contains_key(&rust.parent);
                definition.rust.as_ref().is_some_and(|rust| rust.generic_arguments.is_empty() && !in_function(rust))
            };
            found.extend(index.paths.keys().filter(is_it).filter(is_visible));
        }
        // A dependency often has a private function of the same name, deeper down.
        let depth = |path: &&String| path.matches("::").count();
        let least = found.iter().map(depth).min().filter(|_| crate_name != self.crate_name);
        found.retain(|path| least.is_none_or(|least| depth(path) == least));
        self.at(found.first().filter(|_| found.len() == 1)?)
    }
}

fn is_type(segment: &str) -> bool {
    segment.starts_with(char::is_uppercase)
}

fn is_standard(path: &str) -> bool {
    path.split_once("::").is_some_and(|(first, _)| STANDARD_ROOTS.split(' ').any(|root| root == first))
}
