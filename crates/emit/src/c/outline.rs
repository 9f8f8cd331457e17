//! What a C file declares, as far as its text shows without the preprocessor.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::text::{self, is_word};

type Names = BTreeSet<String>;

/// A source file with the user's headers that it includes.
#[derive(Default)]
pub struct Outline {
    pub path: PathBuf,
    pub includes: BTreeSet<PathBuf>,
    /// Those of them that define something and can be included twice.
    pub unguarded: BTreeSet<PathBuf>,
    /// The functions with bodies, each with the words in its body.
    pub functions: Vec<(String, Names)>,
    /// The variables that it defines at file scope.
    pub variables: Names,
    /// Prototypes and `extern` variables.
    pub declared: Names,
    /// The statics inside functions.
    pub local_statics: Names,
    /// The statics, typedefs, tags and enumerators of the file itself.
    pub private: Names,
    /// The functions and variables that the file itself defines for others.
    pub public: Names,
    /// The macros of the file itself.
    pub macros: Names,
    pub directive_words: Names,
    pub tags: Names,
    pub words: Names,
}

const DECORATIONS: [&str; 7] = ["__attribute__", "__attribute", "__asm__", "asm", "_Alignas", "__typeof__", "typeof"];

impl Outline {
    pub fn new(path: &Path, include_folders: &[PathBuf]) -> Outline {
        let mut outline = Outline { path: path.into(), ..Outline::default() };
        let mut pending = vec![path.to_owned()];
        while let Some(file) = pending.pop() {
            let source = text::read(&file).unwrap_or_default();
            let tokens = text::tokens(&source, false).into_iter().map(|token| token.text);
            let (directives, code): (Vec<_>, Vec<_>) = tokens.partition(|token| token.starts_with('#'));
            for name in directives
                .iter()
                .filter_map(|directive| outline.read_directive(directive, file == path))
                .collect::<Vec<_>>()
            {
                let folders = file.parent().into_iter().chain(include_folders.iter().map(PathBuf::as_path));
                let found = folders.filter_map(|folder| folder.join(name).canonicalize().ok()).find(|it| it.is_file());
                pending.extend(found.filter(|found| outline.includes.insert(found.clone())));
            }
            let is_guard = |line: &&str| line.contains("ifndef") || line.contains("!defined") || line.contains("once");
            if file != path && code.contains(&"{") && !directives.iter().take(2).any(is_guard) {
                outline.unguarded.insert(file.clone());
            }
            outline.read_code(&code, file == path);
        }
        outline
    }

    pub fn defines(&self, name: &str) -> bool {
        self.variables.contains(name) || self.functions.iter().any(|(other, _)| other == name)
    }

    /// Whether the name means, at the end of the file, the only variable that it means anywhere in it.
    pub fn shows_global(&self, name: &str) -> bool {
        (self.variables.contains(name) || self.declared.contains(name)) && !self.local_statics.contains(name)
    }

    /// Debug information does not tell a tag from the typedef of a type with none.
    pub fn type_name(&self, keyword: &str, name: &str) -> String {
        let is_typedef = !self.tags.contains(name) && (self.words.contains(name) || name.ends_with("_t"));
        if is_typedef { name.into() } else { format!("{keyword} {name}") }
    }

    /// Gives the file that it includes.
    fn read_directive<'a>(&mut self, directive: &'a str, is_own: bool) -> Option<&'a str> {
        let words: Vec<_> = text::tokens(&directive[1..], false).iter().map(|token| token.text).collect();
        if let ["define", name, body @ ..] = &words[..] {
            self.macros.extend(is_own.then(|| name.to_string()));
            self.directive_words.extend(body.iter().chain([name]).map(|word| word.to_string()));
        }
        directive.split(['"', '<', '>']).nth(1).filter(|_| words.first() == Some(&"include"))
    }

    fn read_code(&mut self, code: &[&str], is_own: bool) {
        self.words.extend(code.iter().map(|word| word.to_string()));
        let tagged = code.windows(2).filter(|pair| matches!(pair[0], "struct" | "union"));
        self.tags.extend(tagged.map(|pair| pair[1].to_owned()));
        let (mut start, mut at) = (0, 0);
        while at < code.len() {
            match code[at] {
                ";" => {
                    self.read_declaration(&code[start..at], None, is_own);
                    start = at + 1;
                }
                "{" if at > 0 && code[at - 1].starts_with('"') => start = at + 1,
                "}" => start = at + 1,
                "{" => {
                    let (head, end) = (&code[start..at], closing(code, at));
                    if head.is_empty() || head.ends_with(&[")"]) && !head.contains(&"=") && !head.contains(&"typedef") {
                        self.read_declaration(head, Some(&code[at..end]), is_own);
                        start = end + 1;
                    }
                    at = end;
                }
                _ => {}
            }
            at += 1;
        }
    }

    fn read_declaration(&mut self, head: &[&str], body: Option<&[&str]>, is_own: bool) {
        for statement in body.unwrap_or_default().split(|&token| token == ";") {
            if let Some(at) = statement.iter().position(|&token| token == "static") {
                self.local_statics.extend(declarators(&statement[at..]).into_iter().map(|(name, _)| name));
            }
        }
        for at in (1..head.len()).filter(|&at| is_own && head[at] == "{") {
            let keyword = head[at.saturating_sub(2)..at].iter().find(|it| matches!(**it, "struct" | "union" | "enum"));
            let Some(&keyword) = keyword else { continue };
            self.private.extend((keyword != head[at - 1]).then(|| head[at - 1].to_owned()));
            let items = head[at + 1..closing(head, at)].split(|&token| token == ",").filter(|_| keyword == "enum");
            self.private
                .extend(items.filter_map(|item| item.first().filter(|it| is_word(it)).map(|it| it.to_string())));
        }
        let has = |word| head.iter().take_while(|&&token| token != "(").any(|&token| token == word);
        // A header may spell `extern` with a macro.
        let is_extern = has("extern") || !is_own && !has("static");
        for (name, is_function) in declarators(head) {
            self.private.extend((is_own && (has("static") || has("typedef"))).then(|| name.clone()));
            let is_definition = body.is_some() || !is_function && !has("extern");
            self.public.extend((is_own && is_definition && !self.private.contains(&name)).then(|| name.clone()));
            match body {
                Some(body) => self.functions.push((name, body.iter().map(|word| word.to_string()).collect())),
                None if has("typedef") || is_function && has("static") => {}
                None if is_function || is_extern && !head.contains(&"=") => _ = self.declared.insert(name),
                None => _ = self.variables.insert(name),
            }
        }
    }
}

/// The names that a declaration gives, each with whether it is a function's.
fn declarators(tokens: &[&str]) -> Vec<(String, bool)> {
    let (mut names, mut name, mut is_settled, mut at) = (Vec::new(), None, false, 0);
    while at < tokens.len() {
        match tokens[at] {
            "," => (is_settled, ()) = (false, names.extend(name.take())),
            "=" => is_settled = true,
            "struct" | "union" | "enum" if tokens.get(at + 1).is_some_and(|next| is_word(next)) => at += 1,
            word if DECORATIONS.contains(&word) => at = closing(tokens, at + 1),
            "(" if !is_settled && tokens.get(at + 1) == Some(&"*") => {}
            "(" | "[" | "{" => at = closing(tokens, at),
            word if is_word(word) && !is_settled => {
                let is_function = tokens.get(at + 1) == Some(&"(") && tokens.get(at + 2) != Some(&"*");
                (name, is_settled) = (Some((word.to_owned(), is_function)), is_function);
            }
            _ => {}
        }
        at += 1;
    }
    names.extend(name);
    names
}

fn closing(tokens: &[&str], open: usize) -> usize {
    text::closing(tokens.iter().copied(), open)
}
