//! Debug metadata, as the IR's positions, source types and prototypes.

mod node;
mod prototype;
mod rust_prototype;
mod rust_types;
mod types;

use std::sync::Arc;

use ir::{File, Loc, Location, Program, SourceFile, TypeId, Variable};
use rustc_hash::FxHashMap;

pub use node::Node;
pub use types::intern;

use crate::{Library, MAX_DEPTH, Module};

/// Translates one module's metadata into a program, each node once.
pub struct DebugInfo<'a> {
    pub module: &'a Module,
    pub library: &'a dyn Library,
    pub program: &'a mut Program,
    pub known: &'a mut Translated,
}

/// What a module's nodes have become.
#[derive(Default)]
pub struct Translated {
    locations: FxHashMap<u32, Loc>,
    /// By the node of a scope.
    files: FxHashMap<u32, Option<File>>,
    types: FxHashMap<u32, TypeId>,
    inhabited: FxHashMap<u32, bool>,
    /// Structs and unions whose fields are still to be read.
    unfilled: Vec<(u32, TypeId)>,
}

/// A module, and the number that its library knows it by.
#[derive(Clone)]
pub struct Unit {
    pub id: usize,
    pub module: Arc<Module>,
}

impl Unit {
    /// The number of the module that stands in for Rust's standard library, which no `Library` has.
    pub const STAND_INS: usize = usize::MAX;
}

impl DebugInfo<'_> {
    /// The place of a `DILocation`, or of a `DISubprogram`.
    pub fn location(&mut self, id: u32) -> Loc {
        self.inlined_location(id, 0).unwrap_or(Loc::UNKNOWN)
    }

    /// A local or global variable, unless the compiler made it up.
    pub fn variable(&mut self, node: &Node) -> Option<Variable> {
        let name = node.string("name").filter(|_| !node.has_flag("DIFlagArtificial"))?;
        // Most variables in rustc's output are the library's, with types that are costly to read and never shown.
        if self.module.is_rust && node.kind == "DILocalVariable" && !self.is_users(node.reference("scope")?) {
            return None;
        }
        Some(Variable { name, ty: self.source_type(node.reference("type")) })
    }

    pub fn is_users(&mut self, scope: u32) -> bool {
        self.file(scope).is_some_and(|file| self.program.sources.files[file].is_users)
    }

    fn inlined_location(&mut self, id: u32, depth: u32) -> Option<Loc> {
        if let Some(&at) = self.known.locations.get(&id) {
            return Some(at);
        }
        let node = self.module.node(id).filter(|_| depth < MAX_DEPTH)?;
        let file = self.file(if node.kind == "DILocation" { node.reference("scope")? } else { id })?;
        let inlined_at = node.reference("inlinedAt").and_then(|call| self.inlined_location(call, depth + 1));
        let (line, column) = (node.number("line").unwrap_or(0), node.number("column").unwrap_or(0));
        let SourceFile { path, is_users, .. } = &self.program.sources.files[file];
        let column = if *is_users { self.library.column(path, line, column) } else { column };
        let at = self.program.sources.intern(Location {
            file,
            line,
            column,
            inlined_at: inlined_at.unwrap_or(Loc::UNKNOWN),
        });
        self.known.locations.insert(id, at);
        Some(at)
    }

    fn file(&mut self, scope: u32) -> Option<File> {
        *self.known.files.entry(scope).or_insert_with(|| {
            let path = self.module.path(self.module.node(scope)?.reference("file")?)?;
            let sources = &mut self.program.sources;
            let known = sources.files.iter().find(|(_, file)| file.path == path && file.text.is_none());
            let known = known.map(|(id, _)| id);
            known.or_else(|| {
                Some(sources.add_file(SourceFile { is_users: self.library.is_users(&path), path, text: None }))
            })
        })
    }
}
