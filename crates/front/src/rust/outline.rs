//! The items of a file, found by their tokens, so that those in macros are found too.

use std::ops::Range;

use super::annotation::{self, Annotation};
use super::lexer::{Kind, Tokens};

const MAX_DEPTH: usize = 128;
const QUALIFIERS: [&str; 8] = ["pub", "const", "async", "unsafe", "safe", "extern", "default", "auto"];

/// Offsets and ranges are in bytes, unless they are said to be of tokens.
#[derive(Default)]
pub(super) struct Outline {
    pub functions: Vec<Function>,
    pub constants: Vec<Constant>,
    pub modules: Vec<ModuleFile>,
    pub imports: Vec<Import>,
    pub annotations: Vec<Annotation>,
}

/// What surrounds an item.
#[derive(Clone, Debug, Default)]
pub(super) struct Context {
    /// The inline modules.
    pub modules: Vec<String>,
    /// The functions, within the innermost module.
    pub functions: Vec<String>,
    pub owner: Option<Owner>,
    pub in_macro: bool,
    pub is_test: bool,
}

/// An `impl` or a trait.
#[derive(Clone, Debug, Default)]
pub(super) struct Owner {
    /// The type, or the trait if there is no type with a name, with no path and no arguments.
    pub name: String,
    /// The type as written. `None` in a trait.
    pub ty: Option<String>,
    /// The trait that is implemented, as written.
    pub implements: Option<String>,
    pub generics: Vec<String>,
    pub cfg: String,
    pub end: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Function {
    /// `None` if a macro makes it.
    pub name: Option<String>,
    pub context: Context,
    /// From the first qualifier to the keyword `fn`.
    pub header: Range<usize>,
    /// The tokens from the first attribute to the keyword `fn`.
    pub lead: Range<usize>,
    pub body: Option<Range<usize>>,
    /// The parameters that are types or constants.
    pub generics: Vec<String>,
    /// The type of each parameter, `self` included, as a template: `_`, or with `impl` for each `impl Trait`.
    pub parameters: Vec<String>,
    /// Empty unless it has no body.
    pub declared: Declared,
    /// Its `#[cfg]` attributes.
    pub cfg: String,
    pub is_async: bool,
    pub is_unsafe: bool,
    pub is_panic_handler: bool,
}

/// What the debug information leaves out of a function in an `extern` block.
#[derive(Clone, Debug, Default)]
pub(super) struct Declared {
    pub link_name: Option<String>,
    /// Names and types.
    pub parameters: Vec<(String, String)>,
    pub result: String,
}

pub(super) struct Constant {
    pub name: String,
    pub owner: Option<String>,
    pub ty: String,
    pub cfg: String,
    /// Where an item can follow it, or its `impl`.
    pub end: usize,
}

/// `mod name;`
pub(super) struct ModuleFile {
    pub name: String,
    pub inside: Vec<String>,
    /// What its `path` attributes give, conditional ones too.
    pub paths: Vec<String>,
}

pub(super) struct Import {
    pub modules: Vec<String>,
    /// `*` for a glob.
    pub name: String,
    pub path: String,
}

struct Scanner<'a> {
    tokens: &'a Tokens<'a>,
    outline: Outline,
    depth: usize,
}

/// The attributes and qualifiers before an item's keyword, as token indices.
struct Lead {
    attributes: usize,
    qualifiers: usize,
    cfg: String,
    is_test: bool,
}

impl Outline {
    pub fn scan(text: &str) -> Outline {
        let tokens = Tokens::new(text);
        let mut scanner = Scanner { tokens: &tokens, outline: Outline::default(), depth: 0 };
        scanner.items(0..tokens.all.len(), &Context::default());
        let annotations = annotation::find(&tokens, &scanner.outline.functions);
        Outline { annotations, ..scanner.outline }
    }
}

impl Function {
    pub fn impl_trait_count(&self) -> usize {
        self.parameters.iter().map(|template| template.matches("impl").count()).sum()
    }

    pub fn owner_generics(&self) -> &[String] {
        self.context.owner.as_ref().map_or(&[], |owner| &owner.generics)
    }

    pub fn is_generic(&self) -> bool {
        self.generics.len() + self.owner_generics().len() + self.impl_trait_count() > 0
    }
}

impl Scanner<'_> {
    fn items(&mut self, range: Range<usize>, context: &Context) {
        if self.depth == MAX_DEPTH {
            return;
        }
        self.depth += 1;
        let (tokens, mut index) = (self.tokens, range.start);
        while index < range.end {
            let after = match tokens.at(index) {
                "fn" => self.function(index, range.end, context),
                "impl" | "trait" => self.owner(index, range.end, context),
                "mod" => self.module(index, context),
                "const" => self.constant(index, range.end, context),
                "use" => self.imports(index, range.end, context),
                _ if tokens.kind(index) == Some(Kind::Open) => {
                    let is_invoked = tokens.before(index) == "!" && tokens.word(index.wrapping_sub(2)).is_some();
                    let in_macro = context.in_macro || is_invoked || tokens.at(index.wrapping_sub(3)) == "macro_rules";
                    Some(self.inside(index, &Context { in_macro, ..context.clone() }))
                }
                _ => None,
            };
            index = after.unwrap_or(index + 1);
        }
        self.depth -= 1;
    }

    /// Scans a group, and gives the index after it. So do the methods for items, if they find one.
    fn inside(&mut self, open: usize, context: &Context) -> usize {
        let after = self.tokens.skip(open);
        self.items(open + 1..after - 1, context);
        after
    }

    fn function(&mut self, keyword: usize, end: usize, context: &Context) -> Option<usize> {
        let tokens = self.tokens;
        let name = tokens.word(keyword + 1).map(str::to_owned);
        if name.is_none() && !matches!(tokens.at(keyword + 1), "$" | "[") {
            return None;
        }
        let open = tokens.find(keyword + 1..end, &["(", ";"])?;
        let last = tokens.find(open..end, &["{", ";"]).unwrap_or(open);
        let lead = self.lead(keyword);
        let has = |word: &str| (lead.attributes..keyword).any(|index| tokens.at(index) == word);
        let parameters = tokens.split(open + 1..tokens.skip(open) - 1);
        let mut context = Context { is_test: context.is_test || lead.is_test, ..context.clone() };
        self.outline.functions.push(Function {
            name: name.clone(),
            context: context.clone(),
            header: tokens.all[lead.qualifiers].bytes.start..tokens.all[keyword].bytes.end,
            lead: lead.attributes..keyword + 1,
            body: (tokens.at(last) == "{").then(|| tokens.all[last].bytes.start..self.end_of(last)),
            generics: self.generics(keyword + 2, open).0,
            declared: if tokens.at(last) == ";" { self.declared(&lead, open, last) } else { Declared::default() },
            parameters: parameters.into_iter().map(|parameter| self.template(parameter)).collect(),
            is_async: has("async"),
            is_unsafe: has("unsafe"),
            is_panic_handler: has("panic_handler"),
            cfg: lead.cfg,
        });
        context.functions.extend(context.owner.take().map(|owner| owner.name).into_iter().chain(name));
        Some(self.inside(last, &context))
    }

    fn declared(&self, lead: &Lead, open: usize, last: usize) -> Declared {
        let (tokens, after) = (self.tokens, self.tokens.skip(open));
        let parameter = |at: Range<usize>| Some((tokens.word(at.start)?.into(), tokens.joined(at.start + 2..at.end)));
        Declared {
            link_name: self.attribute_values(lead, "link_name").pop(),
            parameters: tokens.split(open + 1..after - 1).into_iter().filter_map(parameter).collect(),
            result: tokens.joined(after + 2..last),
        }
    }

    fn attribute_values(&self, lead: &Lead, key: &str) -> Vec<String> {
        let tokens = self.tokens;
        let given = (lead.attributes..lead.qualifiers).filter(|&at| tokens.at(at) == key && tokens.at(at + 1) == "=");
        given.filter_map(|at| Some(tokens.at(at + 2).split('"').nth(1)?.to_owned())).collect()
    }

    fn owner(&mut self, keyword: usize, end: usize, context: &Context) -> Option<usize> {
        let (tokens, lead) = (self.tokens, self.item_lead(keyword)?);
        let body = tokens.find(keyword + 1..end, &["{", ";"]).filter(|&body| tokens.at(body) == "{")?;
        let mut owner = Owner { cfg: lead.cfg, end: self.end_of(body), ..Owner::default() };
        if tokens.at(keyword) == "trait" {
            owner.name = tokens.word(keyword + 1)?.into();
            owner.generics = [vec!["Self".into()], self.generics(keyword + 2, body).0].concat();
        } else {
            let (generics, mut start) = self.generics(keyword + 1, body);
            let end = tokens.find(start..body, &["where"]).unwrap_or(body);
            let path_end = |start: usize, end: usize| tokens.find(start..end, &["<"]).unwrap_or(end);
            let last_word = |start: usize, end: usize| tokens.word(path_end(start, end) - 1).map(str::to_owned);
            let mut trait_name = None;
            if let Some(word) = tokens.find(start..end, &["for"]) {
                (owner.implements, trait_name) = (Some(tokens.joined(start..word)), last_word(start, word));
                start = word + 1;
            }
            let ty = tokens.joined(start..end);
            let name = last_word(start, end).filter(|name| !generics.contains(name)).or(trait_name).unwrap_or_default();
            owner = Owner { name, ty: Some(ty), generics, ..owner };
        }
        let is_test = context.is_test || lead.is_test;
        Some(self.inside(body, &Context { owner: Some(owner), is_test, ..context.clone() }))
    }

    fn module(&mut self, keyword: usize, context: &Context) -> Option<usize> {
        let (tokens, lead) = (self.tokens, self.lead(keyword));
        let name = tokens.word(keyword + 1)?.to_owned();
        match tokens.at(keyword + 2) {
            "{" => {
                let modules = [&context.modules[..], &[name]].concat();
                let (in_macro, is_test) = (context.in_macro, context.is_test || lead.is_test);
                Some(self.inside(keyword + 2, &Context { modules, in_macro, is_test, ..Context::default() }))
            }
            ";" if !lead.is_test && !context.is_test => {
                let paths = self.attribute_values(&lead, "path");
                self.outline.modules.push(ModuleFile { name, inside: context.modules.clone(), paths });
                None
            }
            _ => None,
        }
    }

    fn constant(&mut self, keyword: usize, end: usize, context: &Context) -> Option<usize> {
        let tokens = self.tokens;
        let name = tokens.word(keyword + 1).filter(|&name| name != "_" && tokens.at(keyword + 2) == ":")?;
        let lead = self.item_lead(keyword).filter(|_| !context.in_macro && !context.is_test)?;
        let equals = tokens.find(keyword + 3..end, &["=", ";"]).filter(|&at| tokens.at(at) == "=")?;
        let end = self.end_of(tokens.find(equals..end, &[";"])?);
        let owner = context.owner.as_ref();
        let ty = tokens.joined_with(keyword + 3..equals, |word| Some(owner.filter(|_| word == "Self")?.name.as_str()));
        let constant = Constant { name: name.into(), owner: None, ty, cfg: lead.cfg, end };
        match owner {
            None => self.outline.constants.push(constant),
            Some(Owner { name, ty: Some(ty), implements: None, cfg, end, .. }) if name == ty => {
                let cfg = format!("{cfg}{}", constant.cfg);
                self.outline.constants.push(Constant { owner: Some(name.clone()), cfg, end: *end, ..constant });
            }
            Some(_) => {}
        }
        None
    }

    fn imports(&mut self, keyword: usize, end: usize, context: &Context) -> Option<usize> {
        let tokens = self.tokens;
        self.item_lead(keyword)?;
        let last = tokens.find(keyword..end, &[";"])?;
        let mut trees = vec![(Vec::new(), keyword + 1..last)];
        while let Some((mut path, tree)) = trees.pop() {
            let stop = tokens.find(tree.clone(), &["{", "as", "*"]).unwrap_or(tree.end);
            path.extend((tree.start..stop).filter_map(|index| tokens.word(index)));
            if tokens.at(stop) == "{" && path.len() < MAX_DEPTH {
                trees.extend(tokens.split(stop + 1..tokens.skip(stop) - 1).into_iter().map(|at| (path.clone(), at)));
                continue;
            }
            if path.len() > 1 && path.last() == Some(&"self") {
                path.pop();
            }
            let name = match tokens.at(stop) {
                "as" => tokens.word(stop + 1),
                "*" => Some("*"),
                _ => path.last().copied(),
            };
            let import =
                |name: &str| Import { modules: context.modules.clone(), name: name.into(), path: path.join("::") };
            self.outline.imports.extend(name.map(import));
        }
        Some(last + 1)
    }

    /// The names in a list of generic parameters, if one starts here, and the index after it.
    fn generics(&self, start: usize, end: usize) -> (Vec<String>, usize) {
        let tokens = self.tokens;
        let close = (tokens.at(start) == "<").then(|| tokens.find(start + 1..end, &[">"])).flatten();
        let Some(close) = close else { return (Vec::new(), start) };
        let name = |part: Range<usize>| tokens.word(part.start + usize::from(tokens.at(part.start) == "const"));
        (tokens.split(start + 1..close).into_iter().filter_map(name).map(str::to_owned).collect(), close + 1)
    }

    /// See [`Function::parameters`].
    fn template(&self, parameter: Range<usize>) -> String {
        let tokens = self.tokens;
        let Some(first) = parameter.clone().find(|&index| tokens.at(index) == "impl") else { return "_".into() };
        let is_lone_colon = |&at: &usize| tokens.at(at) == ":" && tokens.before(at) != ":" && tokens.at(at + 1) != ":";
        let (mut template, mut index) =
            (String::new(), (parameter.start..first).rfind(is_lone_colon).map_or(first, |at| at + 1));
        while index < parameter.end {
            let (text, is_spaced) = (tokens.at(index), tokens.kind(index) == Some(Kind::Word));
            template += if text.starts_with('\'') { "" } else { text };
            template += if is_spaced { " " } else { "" };
            index = match text {
                "impl" => tokens.find(index..parameter.end, &[",", ";", ">", ")", "]"]).unwrap_or(parameter.end),
                _ => index + 1,
            };
        }
        template
    }

    /// `None` if the keyword starts no item, as in `*const` and `-> impl`.
    fn item_lead(&self, keyword: usize) -> Option<Lead> {
        let lead = self.lead(keyword);
        matches!(self.tokens.before(lead.attributes), "" | ";" | "{" | "}" | "]" | "(").then_some(lead)
    }

    fn lead(&self, keyword: usize) -> Lead {
        let (tokens, mut start) = (self.tokens, keyword);
        let opening = |after: usize| tokens.all[after - 1].partner;
        loop {
            start = match tokens.before(start) {
                word if QUALIFIERS.contains(&word) => start - 1,
                ")" if tokens.before(opening(start)) == "pub" => opening(start),
                _ if tokens.at(start.wrapping_sub(2)) == "extern" || tokens.at(start.wrapping_sub(2)) == "$" => {
                    start - 2
                }
                _ => break,
            };
        }
        let mut lead = Lead { attributes: start, qualifiers: start, cfg: String::new(), is_test: false };
        while tokens.before(lead.attributes) == "]" && tokens.before(opening(lead.attributes)) == "#" {
            let start = opening(lead.attributes) - 1;
            let text = tokens.joined(start..lead.attributes);
            let compact = text.replace(' ', "");
            lead.is_test |= ["#[test]", "#[cfg(test)]", "#[cfg(all(test,"].iter().any(|test| compact.starts_with(test));
            lead.cfg += if tokens.at(start + 2) == "cfg" { &text } else { "" };
            lead.attributes = start;
        }
        lead
    }

    /// The offset after a token, or after the group that it opens.
    fn end_of(&self, index: usize) -> usize {
        self.tokens.all[self.tokens.skip(index) - 1].bytes.end
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = "use a::{self, b::{C as D, *}};\n#[cfg(unix)] impl<'a, T: Into<u8>, const N: usize> m::Tr<T> \
        for Ring<T, N> where T: Copy {\n//@ requires é;\n#[inline] pub(crate) unsafe extern \"C\" fn f<U: Fn() -> u8>\
        (&self, x: &'a mut impl Into<f64>, y: [impl Copy; 2]) { const K: u8 = 1 << 2; /*@ assert 1; */ } }";

    #[test]
    fn items_are_found_with_their_parts() {
        let Outline { functions, constants, imports, .. } = Outline::scan(SAMPLE);
        let imports: Vec<_> = imports.iter().map(|import| format!("{} {}", import.name, import.path)).collect();
        assert_eq!(imports, ["* a::b", "D a::b::C", "a a"]);
        let [function] = &functions[..] else { panic!("{functions:?}") };
        let owner = function.context.owner.as_ref().unwrap();
        assert_eq!(
            (&*owner.name, owner.implements.as_deref(), &*owner.cfg),
            ("Ring", Some("m::Tr<T>"), "#[cfg(unix)]")
        );
        assert_eq!([function.owner_generics(), &function.generics].concat(), ["T", "N", "U"]);
        assert_eq!(function.parameters, ["_", "&mut impl ", "[impl ;2]"]);
        assert_eq!(&SAMPLE[function.header.clone()], "pub(crate) unsafe extern \"C\" fn");
        assert!(SAMPLE[..constants[0].end].ends_with("1 << 2;"));
    }

    #[test]
    fn damaged_text_gives_no_more_than_the_whole() {
        for (cut, _) in SAMPLE.char_indices() {
            assert!(Outline::scan(&SAMPLE[..cut]).functions.len() + Outline::scan(&SAMPLE[cut..]).functions.len() <= 1);
        }
        assert!(
            Outline::scan(&format!("{}fn f() {{}}{}", "{".repeat(99_999), "}".repeat(99_999))).functions.is_empty()
        );
    }
}
