//! Reads clang's JSON dump of a syntax tree.
//!
//! The dump nests without limit, and a place names its file only if that differs from the last one printed. So it is
//! read in one pass, with no recursion.

use std::ops::Range;

#[derive(Default)]
pub(super) struct Ast<'a> {
    /// A node comes before its children.
    pub nodes: Vec<Node<'a>>,
    /// As clang spells them.
    pub files: Vec<String>,
}

#[derive(Default)]
pub(super) struct Node<'a> {
    pub kind: &'a str,
    /// An operator, or the kind of a cast.
    pub operation: &'a str,
    /// The name that is declared or referred to.
    pub name: &'a str,
    /// With typedefs resolved.
    pub ty: &'a str,
    pub is_rvalue: bool,
    /// A variable whose initialiser must be a constant.
    pub is_static: bool,
    /// The association that a `_Generic` chooses.
    pub is_selected: bool,
    pub first: Option<Token>,
    pub last: Option<Token>,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// The index after its last descendant.
    pub end: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Token {
    /// The token itself, or the name of the outermost macro that it comes from.
    pub place: Place,
    /// Where it is written, if it comes from a macro.
    pub spelling: Option<Place>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub file: usize,
    pub offset: usize,
    pub length: usize,
}

/// An open object or array.
struct Open<'a> {
    key: &'a str,
    /// The innermost node, and how many levels below it this is.
    node: usize,
    depth: usize,
}

impl<'a> Ast<'a> {
    /// `dump` is any number of trees. `None` if it is malformed.
    pub fn read(dump: &'a str) -> Option<Ast<'a>> {
        let (mut ast, mut place, mut open) = (Ast::default(), Place::default(), Vec::<Open>::new());
        let (bytes, mut at, mut key) = (dump.as_bytes(), 0, "");
        while let Some(&byte) = bytes.get(at) {
            let start = at;
            at += 1;
            match byte {
                b'{' | b'[' => {
                    let is_list = |outer: &Open| outer.depth == 1 && matches!(outer.key, "inner" | "array_filler");
                    let (node, depth) = match open.last() {
                        Some(outer) if !is_list(outer) => (outer.node, outer.depth + 1),
                        outer => (ast.add(outer.map(|outer| outer.node)), 0),
                    };
                    open.push(Open { key: std::mem::take(&mut key), node, depth });
                }
                b'}' | b']' => ast.nodes[open.pop()?.node].end = ast.nodes.len(),
                b'"' | b'0'..=b'9' | b't' | b'f' => {
                    at = end_of_scalar(bytes, start)?;
                    let text = dump.get(start..at)?;
                    match bytes.get(at) {
                        Some(b':') => key = text.trim_matches('"'),
                        _ => ast.set(&open, std::mem::take(&mut key), text, &mut place)?,
                    }
                }
                _ => {}
            }
        }
        open.is_empty().then_some(ast)
    }

    /// A node and its descendants.
    pub fn subtree(&self, node: usize) -> Range<usize> {
        node..self.nodes[node].end
    }

    fn add(&mut self, parent: Option<usize>) -> usize {
        let node = self.nodes.len();
        parent.into_iter().for_each(|parent| self.nodes[parent].children.push(node));
        self.nodes.push(Node { parent, ..Node::default() });
        node
    }

    /// `place` is the one that is being read.
    fn set(&mut self, open: &[Open], key: &str, json: &'a str, place: &mut Place) -> Option<()> {
        let inner = open.last()?;
        let (node, value) = (&mut self.nodes[inner.node], json.trim_matches('"'));
        match (inner.depth, inner.key, key) {
            (0, _, "kind") => node.kind = value,
            (0, _, "opcode" | "castKind") => node.operation = value,
            (0, _, "name") | (1, "referencedDecl", "name") => node.name = value,
            (0, _, "valueCategory") => node.is_rvalue = value != "lvalue",
            (0, _, "storageClass") => node.is_static |= matches!(value, "static" | "extern"),
            (0, _, "constexpr") => node.is_static = true,
            (0, _, "selected") => node.is_selected = value == "true",
            (1, "type", "desugaredQualType") => node.ty = value,
            (1, "type", "qualType") if node.ty.is_empty() => node.ty = value,
            (_, "includedFrom", _) => {}
            (1.., _, "offset") => place.offset = value.parse().ok()?,
            (1.., _, "file") => {
                let file: String = serde_json::from_str(json).ok()?;
                place.file = self.files.iter().rposition(|known| *known == file).unwrap_or_else(|| {
                    self.files.push(file);
                    self.files.len() - 1
                });
            }
            (1.., _, "tokLen") => {
                place.length = value.parse().ok()?;
                let token = match &open[open.len() - inner.depth..] {
                    [Open { key: "range", .. }, Open { key: "begin", .. }, ..] => node.first.get_or_insert_default(),
                    [Open { key: "range", .. }, Open { key: "end", .. }, ..] => node.last.get_or_insert_default(),
                    _ => return Some(()),
                };
                match inner.key {
                    "spellingLoc" => token.spelling = Some(*place),
                    _ => token.place = *place,
                }
            }
            _ => {}
        }
        Some(())
    }
}

fn end_of_scalar(bytes: &[u8], start: usize) -> Option<usize> {
    if bytes[start] != b'"' {
        return Some(start + bytes[start..].iter().position(|byte| !byte.is_ascii_alphanumeric())?);
    }
    let mut at = start + 1;
    loop {
        at += memchr::memchr2(b'"', b'\\', bytes.get(at..)?)?;
        if bytes[at] == b'"' {
            return Some(at + 1);
        }
        at += 2;
    }
}
