//! Paths to a crate's functions and types, from the module that a test is placed in.

use std::cell::Cell;

use super::outline::{Item, Outline, split};
use crate::Written;
use crate::text::{is_word, tokens};

/// Types of the standard library that can be built from their fields.
const STANDARD: [(&str, &str); 13] = [
    ("Option", "option"),
    ("Result", "result"),
    ("Ordering", "cmp"),
    ("FpCategory", "num"),
    ("Wrapping", "num"),
    ("Saturating", "num"),
    ("Reverse", "cmp"),
    ("Range", "ops"),
    ("RangeFrom", "ops"),
    ("RangeTo", "ops"),
    ("Bound", "ops"),
    ("ControlFlow", "ops"),
    ("PhantomData", "marker"),
];

const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum extern false final fn \
    for gen if impl in let loop macro match mod move mut override priv pub ref return static struct trait true try type \
    typeof unsafe unsized use virtual where while yield";

pub struct Names<'a> {
    pub outline: &'a Outline,
    pub function: &'a Item,
    /// The module that holds the tests. `None` is outside the crate's root, which is then the module `subject`.
    pub site: Option<&'a [String]>,
    /// Whether something was wanted that cannot be seen from the site.
    pub is_hindered: Cell<bool>,
}

impl Names<'_> {
    /// The path of a struct or an enum, without its arguments.
    pub fn type_path(&self, name: &str) -> Written {
        let bare = bare(name);
        match (self.outline.find_type(bare, &self.function.module), STANDARD.iter().find(|it| it.0 == bare)) {
            (Some(item), _) => self.path(item),
            (None, Some((_, module))) => Ok(format!("std::{module}::{bare}")),
            (None, None) => Err(format!("uses `{name}`, a type that its crate does not define")),
        }
    }

    /// Whether it is known which fields of a struct are private.
    pub fn is_readable(&self, name: &str) -> bool {
        self.outline.find_type(bare(name), &[]).is_some() || STANDARD.iter().any(|it| it.0 == bare(name))
    }

    pub fn field(&self, owner: &str, name: &str) -> Written {
        let item = self.outline.find(&["struct"], bare(owner), &self.function.module);
        if let Some(item) = item.filter(|item| item.private_fields.iter().any(|field| field == name)) {
            self.require(&item.module, true, &format!("{}.{name}", item.name))?;
        }
        Ok(identifier(name))
    }

    pub fn static_mut(&self, name: &str) -> Written {
        let item = self.outline.find(&["static"], name, &self.function.module).filter(|item| item.is_unsafe);
        self.path(item.ok_or(format!("depends on `{name}`, which is no `static mut` that a test can name"))?)
    }

    /// What to call, given the subject's name, which ends in its generic arguments.
    pub fn callee(&self, subject: &str) -> Written {
        let function = self.function;
        let list = subject.rsplit_once(&format!("{}<", function.name)).and_then(|(_, list)| list.strip_suffix('>'));
        let list = tokens(list.unwrap_or_default(), true);
        let resolved = |part: &[_]| self.resolve(part.iter().map(|it: &crate::text::Token| it.text), &[]);
        let arguments = split(&list).into_iter().map(resolved).collect::<Written<Vec<_>>>()?;
        let outer = function.owner.as_ref().map_or(&[][..], |owner| &owner.generics);
        let own = arguments.get(outer.len()..outer.len() + function.generics.len()).filter(|own| !own.is_empty());
        let turbofish = own.map(|own| format!("::<{}>", own.join(", "))).unwrap_or_default();
        let Some(owner) = &function.owner else { return Ok(self.path(function)? + &turbofish) };
        self.require_item(function)?;
        let given: Vec<_> =
            outer.iter().zip(arguments.iter().map(String::as_str).chain(std::iter::repeat("_"))).collect();
        let [ty, implemented] =
            [&owner.ty, &owner.implements].map(|it| self.resolve(it.iter().map(String::as_str), &given));
        let qualifier = match (ty?, implemented?) {
            (ty, implemented) if ty.is_empty() => implemented,
            (ty, implemented) if implemented.is_empty() => format!("<{ty}>"),
            (ty, implemented) => format!("<{ty} as {}>", implemented.replace("Self", &ty)),
        };
        Ok(format!("{qualifier}::{}{turbofish}", identifier(&function.name)))
    }

    /// A type as the site can write it.
    fn resolve<'t>(&self, words: impl Iterator<Item = &'t str>, given: &[(&String, &str)]) -> Written {
        let words: Vec<_> = words.collect();
        let (mut text, mut start) = (String::new(), 0);
        for (at, &word) in words.iter().enumerate() {
            if word == ":" || words.get(at + 1) == Some(&":") {
                continue;
            }
            let path = words[std::mem::replace(&mut start, at + 1)..=at].concat();
            let is_builtin = !is_word(word) || word.starts_with(char::is_lowercase) || word == "Self";
            text += &match (given.iter().find(|it| *it.0 == path), self.outline.find_type(word, &self.function.module))
            {
                (Some((_, argument)), _) => argument.to_string(),
                _ if word.starts_with('\'') => "'_ ".into(),
                _ if matches!(word, "mut" | "dyn" | "const" | ",") => format!("{word} "),
                _ if path.starts_with("std::") || path.starts_with("core::") => path,
                (_, Some(item)) => self.path(item)?,
                _ if is_builtin => path,
                // Only the function's own module has its imports.
                _ => self.require(&self.function.module, true, word).map(|()| path)?,
            };
        }
        Ok(text)
    }

    fn path(&self, item: &Item) -> Written {
        self.require_item(item)?;
        let root = if self.site.is_some() { "crate" } else { "crate::subject" };
        Ok(item
            .module
            .iter()
            .chain([&item.name])
            .fold(root.into(), |path, step| format!("{path}::{}", identifier(step))))
    }

    fn require_item(&self, item: &Item) -> Written<()> {
        self.require(&item.scope, item.is_private, &item.name)
    }

    fn require(&self, scope: &[String], is_private: bool, name: &str) -> Written<()> {
        if self.site.map_or(scope.is_empty() && !is_private, |site| site.starts_with(scope)) {
            return Ok(());
        }
        self.is_hindered.set(true);
        Err(format!("needs `{name}`, which is private to another module"))
    }
}

/// A type's name without its module and its arguments.
pub fn bare(name: &str) -> &str {
    let path = name.split('<').next().unwrap_or(name);
    path.rsplit("::").next().unwrap_or(path)
}

pub fn identifier(name: &str) -> String {
    if KEYWORDS.split(' ').any(|keyword| keyword == name) { format!("r#{name}") } else { name.into() }
}
