//! Metadata nodes, split into fields that stay text until they are asked for.

use std::path::{Component, PathBuf};
use std::str::FromStr;

use memchr::memmem;

use crate::Module;
use crate::lexer::{Lexer, Token, unescape};
use crate::module::{Item, line_end};

pub struct Node<'a> {
    pub id: u32,
    /// Such as `DILocation`. Empty for a tuple.
    pub kind: &'a str,
    fields: Vec<(&'a str, &'a str)>,
}

impl<'a> Node<'a> {
    fn parse(id: u32, text: &'a str) -> Option<Node<'a>> {
        let mut lexer = Lexer::new(text);
        lexer.eat_word("distinct");
        let Token::Metadata(kind) = lexer.take() else { return None };
        lexer.take();
        let mut fields = Vec::with_capacity(8);
        loop {
            let item = lexer.skip_item();
            if !item.is_empty() {
                fields.push(item.split_once(':').map_or(("", item), |(key, value)| (key, value.trim_start())));
            }
            if !lexer.eat(b',') {
                return Some(Node { id, kind, fields });
            }
        }
    }

    pub fn text(&self, key: &str) -> Option<&'a str> {
        self.fields.iter().find(|field| field.0 == key).map(|field| field.1)
    }

    pub fn tag(&self) -> &'a str {
        self.text("tag").and_then(|tag| tag.strip_prefix("DW_TAG_")).unwrap_or_default()
    }

    pub fn number<T: FromStr>(&self, key: &str) -> Option<T> {
        self.text(key)?.parse().ok()
    }

    pub fn reference(&self, key: &str) -> Option<u32> {
        reference(self.text(key)?)
    }

    pub fn string(&self, key: &str) -> Option<String> {
        Some(String::from_utf8_lossy(&self.bytes(key)?).into_owned())
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        self.text("flags").is_some_and(|flags| flags.split(" | ").any(|other| other == flag))
    }

    fn bytes(&self, key: &str) -> Option<Vec<u8>> {
        Some(unescape(self.text(key)?.strip_prefix('"')?.strip_suffix('"')?))
    }

    fn path(&self, key: &str) -> Option<PathBuf> {
        #[cfg(unix)]
        return self
            .bytes(key)
            .map(|bytes| <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into());
        #[cfg(not(unix))]
        return self.string(key).map(PathBuf::from);
    }
}

impl Module {
    pub(crate) fn node(&self, id: u32) -> Option<Node<'_>> {
        Node::parse(id, self.metadata_text(id)?)
    }

    /// The members of the tuple that a field refers to, with `None` for each `null`.
    pub(crate) fn tuple(&self, node: &Node, key: &str) -> Vec<Option<u32>> {
        let tuple = node.reference(key).and_then(|id| self.node(id));
        tuple.map(|tuple| tuple.fields.iter().map(|field| reference(field.1)).collect()).unwrap_or_default()
    }

    pub(crate) fn children(&self, node: &Node, key: &str) -> Vec<Node<'_>> {
        self.tuple(node, key).into_iter().filter_map(|id| self.node(id?)).collect()
    }

    /// The `DISubprogram` of a function, or the `DIGlobalVariable` of a variable.
    pub(crate) fn description(&self, item: &Item) -> Option<Node<'_>> {
        let header = &self.text[item.header.clone()];
        let start = memmem::rfind(header.as_bytes(), b" !dbg !")? + " !dbg ".len();
        let node = self.node(reference(header[start..].split([' ', ',']).next()?)?)?;
        if node.kind == "DIGlobalVariableExpression" { self.node(node.reference("var")?) } else { Some(node) }
    }

    /// The absolute path of a `DIFile`, with no `.` or `..` in it.
    pub(crate) fn path(&self, file: u32) -> Option<PathBuf> {
        let node = self.node(file)?;
        let written = node.path("directory").unwrap_or_default().join(node.path("filename")?);
        let mut path = PathBuf::new();
        for component in std::path::absolute(written).ok()?.components() {
            if component == Component::ParentDir {
                path.pop();
            } else {
                path.push(component);
            }
        }
        Some(path)
    }

    /// The nodes that have this name, found without parsing the others.
    pub(crate) fn nodes_named(&self, name: &str) -> Vec<Node<'_>> {
        let mut needle = String::from("name: \"");
        for byte in name.bytes() {
            if byte.is_ascii() { needle.push(byte.into()) } else { needle.push_str(&format!("\\{byte:02X}")) }
        }
        needle.push('"');
        let text = self.text.as_bytes();
        let node_at = |at: usize| {
            let start = memchr::memrchr(b'\n', &text[..at])? + 1;
            self.node(reference(self.text[start..line_end(&self.text, start)].split(' ').next()?)?)
        };
        let nodes = memmem::find_iter(text, &needle).filter_map(node_at);
        nodes.filter(|node| node.string("name").as_deref() == Some(name)).collect()
    }
}

fn reference(text: &str) -> Option<u32> {
    text.strip_prefix('!')?.parse().ok()
}
