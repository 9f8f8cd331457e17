//! An index of one file of LLVM text, made in one pass over its lines.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::layout::{DataLayout, NamedType};
use crate::lexer::{Lexer, Token, symbol};
use crate::{Result, RustName};

/// One compiled file. Bodies, types and metadata stay text until something reaches them.
pub struct Module {
    pub(crate) text: String,
    pub(crate) is_rust: bool,
    pub(crate) crate_files: OnceLock<Vec<(String, PathBuf)>>,
    pub(crate) layout: DataLayout,
    pub(crate) items: Vec<Item>,
    pub(crate) named_types: Vec<NamedType>,
    pub(crate) type_names: FxHashMap<String, usize>,
    symbols: FxHashMap<String, usize>,
    /// Where each numbered node's text starts, or 0.
    metadata: Vec<u32>,
}

/// A function or variable that a module defines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    pub symbol: String,
    /// The name in the source. In Rust it is the whole path: `kit::clamp<f32>`.
    pub name: String,
    pub rust: Option<RustName>,
    pub is_function: bool,
    /// Invisible to other modules.
    pub is_local: bool,
    /// Any other definition is preferred: this one is weak, common, or the body of a C99 `inline`.
    pub is_weak: bool,
    /// `None` for an alias, and for what has no debug information.
    pub file: Option<PathBuf>,
    pub line: u32,
}

pub(crate) struct Item {
    pub symbol: String,
    pub kind: ItemKind,
    pub linkage: Linkage,
    /// The first line, from after its keywords `define`, `declare` or `@name =`.
    pub header: Range<usize>,
    pub body: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ItemKind {
    Function,
    Variable,
    Alias,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Linkage {
    Declared,
    Local,
    Weak,
    Strong,
}

impl Module {
    pub fn parse(mut text: Vec<u8>) -> Result<Module, String> {
        if u32::try_from(text.len()).is_err() {
            return Err("the LLVM text is larger than 4 GB".into());
        }
        // LLVM escapes other bytes everywhere but in comments. Without them, the text can be cut at any offset.
        if !text.is_ascii() {
            text.iter_mut().filter(|byte| !byte.is_ascii()).for_each(|byte| *byte = b'?');
        }
        let text = String::from_utf8(text).map_err(|error| error.to_string())?;
        let mut module = Module {
            text: String::new(),
            is_rust: false,
            crate_files: OnceLock::new(),
            layout: DataLayout::default(),
            items: Vec::new(),
            named_types: Vec::new(),
            type_names: FxHashMap::default(),
            symbols: FxHashMap::default(),
            metadata: Vec::new(),
        };
        let mut start = 0;
        while start < text.len() {
            start = 1 + module.index(&text, start).map_err(|problem| {
                let line = 1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..start]).count();
                format!("line {line} of the LLVM text {problem}")
            })?;
        }
        Ok(Module { text, ..module })
    }

    pub fn definitions(&self) -> Vec<Definition> {
        let defined = self.items.iter().enumerate().filter(|(_, item)| item.linkage != Linkage::Declared);
        let mut paths = FxHashMap::default();
        let describe = |(index, item): (usize, &Item)| {
            let node = self.description(item);
            let rust = self.rust_name(&item.symbol, node.as_ref());
            let name = rust.as_ref().map(RustName::to_string).or_else(|| node.as_ref()?.string("name"));
            let file = node.as_ref().and_then(|node| node.reference("file"));
            let target = self.through_aliases(index).ok()?;
            Some(Definition {
                symbol: item.symbol.clone(),
                name: name.unwrap_or_else(|| item.symbol.clone()),
                rust,
                is_function: self.items[target].kind == ItemKind::Function,
                is_local: item.linkage == Linkage::Local,
                is_weak: item.linkage == Linkage::Weak,
                file: file.and_then(|file| paths.entry(file).or_insert_with(|| self.path(file)).clone()),
                line: node.and_then(|node| node.number("line")).unwrap_or(0),
            })
        };
        defined.filter_map(describe).collect()
    }

    pub(crate) fn item_named(&self, symbol: &str) -> Option<usize> {
        self.symbols.get(symbol).copied()
    }

    pub(crate) fn defined(&self, symbol: &str) -> Option<usize> {
        self.item_named(symbol).filter(|&index| self.items[index].linkage != Linkage::Declared)
    }

    pub(crate) fn metadata_text(&self, id: u32) -> Option<&str> {
        let start = *self.metadata.get(id as usize).filter(|&&start| start != 0)? as usize;
        Some(&self.text[start..line_end(&self.text, start)])
    }

    /// Records what starts on this line, and gives the offset of its end.
    fn index(&mut self, text: &str, start: usize) -> Result<usize> {
        let end = line_end(text, start);
        let line = &text[start..end];
        if let Some(rest) = line.strip_prefix('!') {
            self.index_metadata(rest, start + 1, text.len());
            let node = rest.trim_start_matches(|c: char| c.is_ascii_digit());
            self.is_rust |= node.starts_with(" = distinct !DICompileUnit(language: DW_LANG_Rust");
            return Ok(end);
        }
        let mut lexer = Lexer::new(line);
        let after = |needle: &str| line.find(needle).map_or(end, |at| start + at + needle.len())..end;
        match lexer.take() {
            Token::Word("define") => {
                let length = memchr::memmem::find(&text.as_bytes()[end..], b"\n}");
                let body = end..end + length.ok_or("starts a function that never ends")?;
                self.index_function(lexer, Linkage::Strong, after("define"), body.clone())?;
                return Ok(line_end(text, body.end + 1));
            }
            Token::Word("declare") => self.index_function(lexer, Linkage::Declared, after("declare"), end..end)?,
            Token::Global(name) => self.index_variable(name, lexer, after(" = "))?,
            Token::Local(name) => {
                self.type_names.insert(name.into(), self.named_types.len());
                self.named_types.push(NamedType::new(after(" = type ")));
            }
            Token::Word("target") if lexer.eat_word("datalayout") => {
                self.layout = DataLayout::parse(line.split('"').nth(1).unwrap_or_default())?;
            }
            Token::Word(
                "target" | "source_filename" | "attributes" | "module" | "uselistorder" | "uselistorder_bb",
            )
            | Token::Punctuation(b'^')
            | Token::End => {}
            Token::Word(comdat) if comdat.starts_with('$') => {}
            _ => return Err("is not understood".into()),
        }
        Ok(end)
    }

    fn index_metadata(&mut self, line: &str, start: usize, text_length: usize) {
        let digits = line.bytes().take_while(u8::is_ascii_digit).count();
        // Nodes are numbered densely, so a larger number is damage, and must not size the table.
        let id = line[..digits].parse::<usize>().ok().filter(|&id| id < text_length);
        if let Some(id) = id.filter(|_| line[digits..].starts_with(" = ")) {
            if self.metadata.len() <= id {
                self.metadata.resize(id + 1, 0);
            }
            self.metadata[id] = (start + digits + " = ".len()) as u32;
        }
    }

    fn index_function(
        &mut self,
        mut lexer: Lexer,
        mut linkage: Linkage,
        header: Range<usize>,
        body: Range<usize>,
    ) -> Result<()> {
        loop {
            match lexer.take() {
                Token::Word(word) => linkage = linkage_named(word).unwrap_or(linkage),
                Token::Global(name) => {
                    self.add(Item { symbol: symbol(name).into(), kind: ItemKind::Function, linkage, header, body });
                    return Ok(());
                }
                Token::End => return Err("has a function with no name".into()),
                _ => {}
            }
        }
    }

    fn index_variable(&mut self, name: &str, mut lexer: Lexer, header: Range<usize>) -> Result<()> {
        let mut linkage = Linkage::Strong;
        let kind = loop {
            match lexer.take() {
                Token::Word("global" | "constant") => break ItemKind::Variable,
                Token::Word("alias") => break ItemKind::Alias,
                // Its target is chosen when the program is loaded, so it counts as undefined.
                Token::Word("ifunc") => return Ok(()),
                Token::Word(word) => linkage = linkage_named(word).unwrap_or(linkage),
                Token::End => return Err("has a global of no known kind".into()),
                _ => {}
            }
        };
        self.add(Item { symbol: symbol(name).into(), kind, linkage, header, body: 0..0 });
        Ok(())
    }

    fn add(&mut self, item: Item) {
        self.symbols.insert(item.symbol.clone(), self.items.len());
        self.items.push(item);
    }
}

fn linkage_named(word: &str) -> Option<Linkage> {
    match word {
        "private" | "internal" | "appending" => Some(Linkage::Local),
        "weak" | "weak_odr" | "linkonce" | "linkonce_odr" | "common" | "available_externally" => Some(Linkage::Weak),
        "external" | "extern_weak" => Some(Linkage::Declared),
        _ => None,
    }
}

pub(crate) fn line_end(text: &str, start: usize) -> usize {
    memchr::memchr(b'\n', &text.as_bytes()[start..]).map_or(text.len(), |length| start + length)
}
