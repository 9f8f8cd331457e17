//! The items of a crate, with their paths and who may see them.

use std::path::{Path, PathBuf};

use crate::text::{self, Token, is_word};

const MAX_MODULE_DEPTH: usize = 32;

/// The modules that lead to something from the crate's root.
pub type Module = Vec<String>;

#[derive(Default)]
pub struct Outline {
    pub root: PathBuf,
    pub is_package: bool,
    /// With `//!` or `#![...]`, the root cannot be pasted in by `include!`.
    pub has_inner_attributes: bool,
    pub names_crate: bool,
    pub items: Vec<Item>,
}

#[derive(Clone, Default)]
pub struct Item {
    /// `fn`, `struct`, `enum`, `union`, `trait` or `static`.
    pub keyword: String,
    pub name: String,
    pub file: PathBuf,
    pub line: u32,
    pub module: Module,
    /// The module in which, and below which, it can be named.
    pub scope: Module,
    /// Whether it, or a module around it, is visible to less than the whole crate.
    pub is_private: bool,
    /// Those fields of a struct that are not `pub`.
    pub private_fields: Vec<String>,
    /// Without lifetimes.
    pub generics: Vec<String>,
    pub owner: Option<Owner>,
    /// An `unsafe fn` or a `static mut`.
    pub is_unsafe: bool,
}

/// The `impl` or trait around a function, in tokens.
#[derive(Clone, Default)]
pub struct Owner {
    pub generics: Vec<String>,
    /// Empty in a trait.
    pub ty: Vec<String>,
    pub implements: Vec<String>,
}

#[derive(Clone)]
struct Context {
    /// What the items here have in common.
    item: Item,
    /// Where the files of its modules are.
    folder: PathBuf,
}

impl Outline {
    /// That of the crate which holds a file.
    pub fn around(file: &Path) -> Outline {
        let folders = file.ancestors().skip(1).take(MAX_MODULE_DEPTH);
        let roots = folders.flat_map(|folder| ["lib.rs", "main.rs"].map(|name| folder.join(name)));
        let holds = |outline: &Outline| outline.items.iter().any(|item| item.file == file);
        roots
            .filter(|root| root.is_file())
            .map(|root| Outline::new(&root))
            .find(holds)
            .unwrap_or_else(|| Outline::new(file))
    }

    fn new(root: &Path) -> Outline {
        let folder = root.parent().unwrap_or(root);
        let is_package =
            folder.ancestors().take(3).any(|it| it.join("Cargo.toml").is_file() && root.starts_with(it.join("src")));
        let mut outline = Outline { root: root.into(), is_package, ..Outline::default() };
        outline.read_file(Context { item: Item { file: root.into(), ..Item::default() }, folder: folder.into() });
        outline
    }

    /// Of several with one name, that nearest to a module.
    pub fn find(&self, keywords: &[&str], name: &str, near: &[String]) -> Option<&Item> {
        let named = self.items.iter().filter(|item| item.name == name && keywords.contains(&item.keyword.as_str()));
        named.max_by_key(|item| (item.module == near, item.module.iter().zip(near).take_while(|(a, b)| a == b).count()))
    }

    pub fn find_type(&self, name: &str, near: &[String]) -> Option<&Item> {
        self.find(&["struct", "enum", "union", "trait"], name, near)
    }

    fn read_file(&mut self, context: Context) {
        let source = text::read(&context.item.file).unwrap_or_default();
        let tokens = text::tokens(&source, true);
        let is_inner = |pair: &[Token]| {
            pair[0].text.starts_with('/') && pair[0].text.len() > 1 || pair[0].text == "#" && pair[1].text == "!"
        };
        self.has_inner_attributes |= context.item.module.is_empty() && tokens.get(..2).is_some_and(is_inner);
        self.names_crate |= tokens.windows(2).any(|pair| pair[0].text == "crate" && pair[1].text == ":");
        self.read_items(&tokens, &context);
    }

    fn read_items(&mut self, tokens: &[Token], context: &Context) {
        let (mut start, mut at) = (0, 0);
        while at < tokens.len() {
            let (text, open) = (tokens[at].text, at);
            if matches!(text, "(" | "[" | "{") {
                at = closing(tokens, at);
            }
            if matches!(text, "{" | ";") {
                self.read_item(&tokens[start..open], tokens.get(open + 1..at), context);
                start = at + 1;
            }
            at += 1;
        }
    }

    fn read_item(&mut self, head: &[Token], body: Option<&[Token]>, context: &Context) -> Option<()> {
        let (attributes, head) = head.split_at(attribute_count(head));
        // `cfg_if!` and its branches hold ordinary items.
        let words: Vec<&str> = head.iter().map(|token| token.text).collect();
        if matches!(words[..], [.., "cfg_if", "!"] | ["if", "#", ..] | ["else", ..]) {
            return body.map(|body| self.read_items(body, context));
        }
        let is_keyword = |token: &Token| {
            matches!(token.text, "fn" | "struct" | "enum" | "union" | "trait" | "static" | "mod" | "impl" | ":" | "=")
        };
        let at = head.iter().position(is_keyword)?;
        let (keyword, rest) = (head[at].text, &head[at + 1..]);
        let mut item = Item { keyword: keyword.into(), line: head[at].line, ..context.item.clone() };
        if keyword == "impl" {
            item.owner = Some(implementation(rest));
            return context
                .item
                .owner
                .is_none()
                .then(|| self.read_items(body.unwrap_or_default(), &Context { item, ..context.clone() }));
        }
        let skipped = rest.iter().position(|token| token.text != "mut")?;
        let length = if rest.get(skipped + 1).is_some_and(|next| next.text == "#") { 3 } else { 1 };
        item.name = rest.get(skipped + length - 1).filter(|name| is_word(name.text))?.text.into();
        let (generics, rest) = generics(&rest[skipped + length..]);
        item.generics = generics;
        item.is_unsafe = skipped > 0 || head[..at].iter().any(|token| token.text == "unsafe");
        let is_of_trait = item.owner.as_ref().is_some_and(|owner| !owner.implements.is_empty());
        item.is_private |= !is_of_trait && reach(head, 2) > 0;
        let reach = if is_of_trait { 0 } else { reach(head, item.module.len()) };
        item.scope = item.module[..reach.max(item.scope.len())].to_vec();
        match keyword {
            ":" | "=" => return None,
            "mod" => return self.read_module(item, attributes, body, context),
            "struct" => item.private_fields = private_fields(body, rest),
            "trait" if item.owner.is_none() => {
                let owner = Some(Owner { implements: vec![item.name.clone()], ..Owner::default() });
                self.read_items(body?, &Context { item: Item { owner, ..item.clone() }, ..context.clone() });
            }
            _ => {}
        }
        self.items.push(item);
        Some(())
    }

    fn read_module(
        &mut self,
        mut item: Item,
        attributes: &[Token],
        body: Option<&[Token]>,
        outer: &Context,
    ) -> Option<()> {
        let mut folder = outer.folder.join(&item.name);
        item.module.push(item.name.clone());
        if item.module.len() > MAX_MODULE_DEPTH || item.name == "seamline_tests" {
            return None;
        }
        if let Some(body) = body {
            self.read_items(body, &Context { item, folder });
            return Some(());
        }
        let file = match attributes.windows(3).find(|three| three[0].text == "path" && three[1].text == "=") {
            Some(three) => {
                let file = item.file.parent()?.join(three[2].text.trim_matches('"'));
                folder = file.parent()?.into();
                file
            }
            None => [folder.with_extension("rs"), folder.join("mod.rs")].into_iter().find(|file| file.is_file())?,
        };
        item.file = file.canonicalize().ok().filter(|file| *file != item.file && *file != self.root)?;
        self.read_file(Context { item, folder });
        Some(())
    }
}

/// How many tokens the attributes and inner doc comments before an item take.
fn attribute_count(head: &[Token]) -> usize {
    let mut at = 0;
    while let Some(token) = head.get(at) {
        match token.text {
            "[" => at = closing(head, at) + 1,
            text if text.starts_with(['#', '!', '/']) => at += 1,
            _ => break,
        }
    }
    at.min(head.len())
}

/// The depth of the module that an item at this depth is visible in.
fn reach(head: &[Token], depth: usize) -> usize {
    match head.iter().take(3).map(|token| token.text).collect::<Vec<_>>()[..] {
        ["pub", "(", "super"] => depth.saturating_sub(1),
        ["pub", "(", "self" | "in"] => depth,
        ["pub", ..] => 0,
        _ => depth,
    }
}

fn private_fields(named: Option<&[Token]>, rest: &[Token]) -> Vec<String> {
    let fields = split(named.or_else(|| rest.get(1..closing(rest, 0))).unwrap_or_default());
    let private = |(k, field): (usize, &[Token])| {
        let field = &field[attribute_count(field)..];
        let name = field.iter().take_while(|token| token.text != ":").last()?.text;
        (reach(field, 2) > 0).then(|| if named.is_some() { name.into() } else { k.to_string() })
    };
    fields.into_iter().enumerate().filter_map(private).collect()
}

fn implementation(tokens: &[Token]) -> Owner {
    let (generics, rest) = generics(tokens);
    let words: Vec<String> = rest.iter().take_while(|token| token.text != "where").map(|it| it.text.into()).collect();
    match words.iter().position(|word| word == "for") {
        Some(at) => Owner { generics, ty: words[at + 1..].into(), implements: words[..at].into() },
        None => Owner { generics, ty: words, implements: Vec::new() },
    }
}

/// The names of the parameters between `<` and `>` at the start, and what follows.
fn generics<'a, 'b>(tokens: &'a [Token<'b>]) -> (Vec<String>, &'a [Token<'b>]) {
    if tokens.first().is_none_or(|first| first.text != "<") {
        return (Vec::new(), tokens);
    }
    let end = depths(tokens).position(|depth| depth == 0).unwrap_or(tokens.len());
    let names = split(&tokens[1..end]).into_iter().filter_map(|it| it.iter().find(|token| token.text != "const"));
    (
        names.filter(|name| is_word(name.text)).map(|name| name.text.into()).collect(),
        tokens.get(end + 1..).unwrap_or_default(),
    )
}

/// Splits a list of types or fields at its commas.
pub fn split<'a, 'b>(tokens: &'a [Token<'b>]) -> Vec<&'a [Token<'b>]> {
    let mut depths = depths(tokens);
    tokens.split(|token| depths.next() == Some(0) && token.text == ",").filter(|part| !part.is_empty()).collect()
}

/// How many brackets of a type are open after each token.
fn depths(tokens: &[Token]) -> impl Iterator<Item = i32> {
    (0..tokens.len()).scan(0, |depth, at| {
        *depth += match tokens[at].text {
            ">" if at > 0 && tokens[at - 1].text == "-" => 0,
            "<" | "(" | "[" | "{" => 1,
            ">" | ")" | "]" | "}" => -1,
            _ => 0,
        };
        Some(*depth)
    })
}

fn closing(tokens: &[Token], open: usize) -> usize {
    crate::text::closing(tokens.iter().map(|token| token.text), open)
}
