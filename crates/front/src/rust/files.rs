//! The user's source files, and how modules lead from one to the next.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use ir::Position;

use super::outline::{Function, Outline};
use crate::cache::Digest;

/// By the paths that rustc reaches them by, which may go through links.
pub(super) type Files = BTreeMap<PathBuf, Text>;

pub(super) struct Text {
    /// With links resolved.
    pub path: PathBuf,
    /// Without a byte order mark.
    pub text: String,
    /// Of the bytes in the file.
    pub digest: Digest,
    /// The path of its module, within the crate.
    pub module: Vec<String>,
    pub outline: Outline,
    line_starts: Vec<usize>,
}

impl Text {
    pub fn read(path: &Path, module: Vec<String>) -> Option<Text> {
        let text = read_utf8(path).ok()?;
        let digest = Digest::of(text.as_bytes());
        let text = text.strip_prefix('\u{feff}').unwrap_or(&text).to_owned();
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Some(Text { path: canonical(path), digest, module, outline: Outline::scan(&text), line_starts, text })
    }

    pub fn line(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    pub fn position(&self, offset: usize) -> Position {
        let line = self.line(offset);
        let column = (offset - self.line_starts[line as usize - 1]) as u32 + 1;
        Position { path: self.path.clone(), line, column, text: None }
    }

    /// The definition that the debug information means. Derived methods, and others that no one wrote, have none.
    pub fn function_at(&self, line: u32, name: &str, parent: &str) -> Option<usize> {
        let is_there = |function: &Function| {
            function.name.as_deref().is_none_or(|written| written == name)
                && function.body.is_some()
                && (self.line(function.header.start)..=self.line(function.header.end)).contains(&line)
        };
        let holder = parent.split('<').next().and_then(|path| path.rsplit("::").next());
        let misfit = |Function { name, context, .. }: &Function| {
            let written = context.owner.as_ref().map(|owner| &owner.name).or(context.modules.last());
            (name.is_none(), written.map(String::as_str) != holder, written.is_some())
        };
        let candidates = self.outline.functions.iter().enumerate().filter(|(_, function)| is_there(function));
        candidates.min_by_key(|(_, function)| misfit(function)).map(|(index, _)| index)
    }

    /// A function's path within the crate, as far as the text tells it.
    pub fn path_of(&self, function: &Function) -> Option<String> {
        let context = &function.context;
        let outer = self.module.iter().chain(&context.modules).chain(&context.functions);
        let path = outer.chain(context.owner.as_ref().map(|owner| &owner.name)).chain([function.name.as_ref()?]);
        Some(path.map(String::as_str).collect::<Vec<_>>().join("::"))
    }
}

pub(super) fn read_utf8(path: &Path) -> io::Result<String> {
    let bytes = crate::text::read_source(path)?;
    crate::text::check_source(&bytes)?;
    String::from_utf8(bytes).map_err(|error| {
        let line = 1 + memchr::memchr_iter(b'\n', &error.as_bytes()[..error.utf8_error().valid_up_to()]).count();
        io::Error::other(format!("line {line} is not UTF-8, which rustc insists on; save it as UTF-8"))
    })
}

/// Adds a crate's root and the files of its modules, whether or not a `cfg` leaves them out.
pub(super) fn add_crate(files: &mut Files, root: &Path) {
    // Each file with its module, whether the files of its modules lie beside it, and the files that lead to it.
    let mut pending = vec![(normalized(root), Vec::new(), true, Vec::new())];
    while let Some((path, module, is_owner, mut above)) = pending.pop() {
        let Some(text) = (!files.contains_key(&path)).then(|| Text::read(&path, module)).flatten() else { continue };
        // Through a link, a file can be a module of itself under ever new names.
        if above.contains(&text.path) {
            continue;
        }
        above.push(text.path.clone());
        let beside = path.parent().unwrap_or(&path);
        let folder = if is_owner { beside.to_owned() } else { path.with_extension("") };
        for declared in &text.outline.modules {
            let folder = folder.join(declared.inside.join("/"));
            let module = [&text.module[..], &declared.inside, std::slice::from_ref(&declared.name)].concat();
            let base = if declared.inside.is_empty() { beside } else { &folder };
            let given = declared.paths.iter().map(|given| (base.join(given), true));
            let usual = [(format!("{}.rs", declared.name), false), (format!("{}/mod.rs", declared.name), true)];
            let candidates = given.chain(usual.map(|(name, is_owner)| (folder.join(name), is_owner)));
            pending.extend(
                candidates.map(|(path, is_owner)| (normalized(&path), module.clone(), is_owner, above.clone())),
            );
        }
        files.insert(path, text);
    }
}

/// A path that leads nowhere stays as it is.
pub(super) fn canonical(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// With no `.` or `..` in it.
pub(super) fn normalized(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            result.pop();
        } else {
            result.push(component);
        }
    }
    result
}
