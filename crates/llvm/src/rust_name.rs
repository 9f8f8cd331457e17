//! The names of Rust's functions and statics, alike for both of rustc's manglings.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use crate::debug::Node;
use crate::{MAX_DEPTH, Module};

/// Where a Rust function or static stands in its crate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RustName {
    /// The crate that defines it, which for an instance of a generic may not be the one that was compiled.
    pub crate_name: String,
    /// What it is in: a module, a trait, or the type that it is a method of. `kit::dsp`, `kit::Filter<T>`, `f32`.
    pub parent: String,
    /// The trait whose implementation it is part of: `core::ops::arith::Add<f32>`.
    pub implements: Option<String>,
    /// Its own name: `step`.
    pub item: String,
    /// Those of its `impl` and then its own, as in `<f32, 4>`. Empty unless it is an instance of a generic.
    pub generic_arguments: String,
    /// A closure, a shim, drop glue, or something else that the source has no name for.
    pub is_unnamed: bool,
}

impl std::fmt::Display for RustName {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let RustName { parent, item, generic_arguments, .. } = self;
        match &self.implements {
            Some(implemented) => write!(f, "<{parent} as {implemented}>::{item}{generic_arguments}"),
            None => write!(f, "{parent}::{item}{generic_arguments}"),
        }
    }
}

impl Module {
    /// `None` in a module that is not rustc's, and for what has no debug information.
    pub(crate) fn rust_name(&self, symbol: &str, node: Option<&Node>) -> Option<RustName> {
        let node = node.filter(|_| self.is_rust)?;
        let (written, scopes) = (node.string("name")?, self.scopes(node));
        let (item, generic_arguments) = written.split_at(written.find('<').unwrap_or(written.len()));
        // An exported symbol is not mangled.
        let path = demangled(symbol).unwrap_or_else(|| format!("{}::{item}", scopes.join("::")));
        let mut segments = split_outside_brackets(&path, "::");
        segments.pop();
        let last_impl = segments.iter().rposition(|segment| segment.starts_with('<'));
        let (parent, implements) = match last_impl.map(|at| (at, implementation(segments[at]))) {
            Some((at, implementation)) if at + 1 == segments.len() => implementation,
            _ => (segments.join("::"), None),
        };
        let is_unnamed = item.starts_with('{')
            || path.ends_with('}')
            || scopes.iter().any(|scope| scope.starts_with('{') && !scope.starts_with("{impl#"))
            || path.starts_with("core::ptr::drop_in_place");
        Some(RustName {
            crate_name: scopes.first()?.clone(),
            parent,
            implements,
            item: item.into(),
            generic_arguments: generic_arguments.into(),
            is_unnamed,
        })
    }

    /// The source files of this module's functions, each with its crate.
    pub(crate) fn crate_files(&self) -> &[(String, PathBuf)] {
        self.crate_files.get_or_init(|| {
            let mut seen = FxHashSet::default();
            let nodes = self.items.iter().filter_map(|item| self.description(item));
            let crate_file = |node: Node| {
                let file = node.reference("file").filter(|&file| seen.insert((file, node.reference("scope"))))?;
                Some((self.scopes(&node).into_iter().next()?, self.path(file)?))
            };
            FxHashSet::from_iter(nodes.filter_map(crate_file)).into_iter().collect()
        })
    }

    /// The names of the namespaces and types around a node, from its crate inward.
    pub(crate) fn scopes(&self, node: &Node) -> Vec<String> {
        let outer = |node: &Node| self.node(node.reference("scope")?);
        let chain = std::iter::successors(outer(node), outer).take(MAX_DEPTH as usize);
        let mut names: Vec<String> = chain.filter_map(|scope| scope.string("name")).collect();
        names.reverse();
        names
    }
}

/// The path that a Rust symbol stands for, with no hash and no generic arguments of functions, and with an inherent
/// method as `Type::method`.
pub fn demangled(symbol: &str) -> Option<String> {
    let full = format!("{:#}", rustc_demangle::try_demangle(symbol).ok()?);
    let mut segments = Vec::new();
    for (index, segment) in split_outside_brackets(&full, "::").into_iter().enumerate() {
        match segment.strip_prefix('<').and_then(|inner| inner.strip_suffix('>')) {
            Some(inner) if index == 0 && split_outside_brackets(inner, " as ").len() == 1 => segments.push(inner),
            Some(inner) if index > 0 && !inner.starts_with("impl ") => {}
            _ => segments.push(segment),
        }
    }
    Some(segments.join("::"))
}

/// Whether a path is of the standard library, as the methods of built-in types are.
pub fn is_standard(path: &str) -> bool {
    let first = split_outside_brackets(path, "::")[0];
    if first.starts_with('<') {
        let (implementor, implemented) = implementation(first);
        return is_standard_name(&implementor) && implemented.is_none_or(|implemented| is_standard_name(&implemented));
    }
    is_standard_name(first)
}

fn is_standard_name(path: &str) -> bool {
    let first = path.split("::").next().unwrap_or_default();
    let is_number =
        first.strip_prefix(['i', 'u', 'f']).is_some_and(|bits| bits == "size" || bits.parse::<u8>().is_ok());
    is_number || first.starts_with(['[', '*']) || matches!(first, "core" | "alloc" | "std" | "str" | "char")
}

/// Whether a source file is of the standard library, as it was built or as `rust-src` installs it.
pub fn is_standard_file(path: &Path) -> bool {
    path.starts_with("/rustc")
        || path.starts_with("/rust/deps")
        || path.ancestors().any(|up| up.ends_with("rustlib/src"))
}

/// The type and the trait in `<Type as Trait>`, `<impl Trait for Type>` or `<impl Type>`.
fn implementation(segment: &str) -> (String, Option<String>) {
    let inner = segment.strip_prefix('<').and_then(|inner| inner.strip_suffix('>')).unwrap_or(segment);
    let parts = match inner.strip_prefix("impl ") {
        Some(rest) => split_outside_brackets(rest, " for ").into_iter().rev().collect(),
        None => split_outside_brackets(inner, " as "),
    };
    (parts[0].into(), parts.get(1).map(|&implemented| implemented.into()))
}

/// There is at least one part.
fn split_outside_brackets<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let bytes = text.as_bytes();
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0usize);
    for (at, &byte) in bytes.iter().enumerate() {
        match byte {
            b'<' | b'(' | b'[' | b'{' => depth += 1,
            // The arrow of a function's type, which the older mangling writes with a dot.
            b'>' if at > 0 && matches!(bytes[at - 1], b'-' | b'.') => {}
            b'>' | b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ if depth == 0 && at >= start && bytes[at..].starts_with(separator.as_bytes()) => {
                parts.push(&text[start..at]);
                start = at + separator.len();
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}
