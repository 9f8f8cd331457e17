//! The copies that clang reads in place of the user's files, in which each assertion is a call of a marker.
//!
//! The marker is passed a pointer for each name in the assertion, so clang resolves locals, macros and enumerators. The
//! comment itself is replaced by the short name of a macro, and so no line or column of the user's code moves.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;

use ir::{Diagnostic, Position};
use serde::{Deserialize, Serialize};

use super::annotation::{self, Annotation, Place, Usage};
use super::errors::CompileError;
use super::files::Text;
use super::lexer::{Lexer, is_line_break};
use super::remap::Replacement;
use crate::MARKER_PREFIX;
use crate::cache::Digest;

#[derive(Default, PartialEq)]
pub(super) struct Rewrite {
    pub markers: Vec<Marker>,
    /// Each annotation that was replaced, with the lines and columns that its replacement may take.
    replaced: Vec<(Site, RangeInclusive<(u32, u32)>)>,
    /// The `-D` flags for the macros in the copies.
    pub definitions: Vec<String>,
    pub copies: Vec<Replacement>,
}

/// An annotation, by its index in its file's outline.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Site {
    pub file: PathBuf,
    pub annotation: usize,
}

/// A function that is declared only, and stands for one clause.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Marker {
    pub symbol: String,
    pub site: Site,
    pub clause: usize,
    /// What its arguments point to.
    pub names: Vec<String>,
}

/// An annotation that clang would not compile.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Rejection {
    pub site: Site,
    pub message: String,
    pub undeclared_name: Option<String>,
}

impl Rewrite {
    /// `files` start with the source of the unit that has this key. The functions in `kept` are emitted though unused.
    pub fn new(key: Digest, files: &[Arc<Text>], rejections: &[Rejection], kept: &[String]) -> Rewrite {
        let mut rewrite = Rewrite::default();
        let ghosts: Vec<_> = files.iter().flat_map(|file| file.acsl_names()).collect();
        for (number, file) in files.iter().enumerate() {
            let mut copy = rewrite.replace_assertions(key, file, rejections, &ghosts);
            for name in kept.iter().filter(|_| number == 0) {
                let reference = format!(
                    "\n\n__attribute__((__used__)) static void (*const __seamline_keep_{name})(void) = (void (*)(void)){name};"
                );
                copy.get_or_insert_with(|| file.bytes.clone()).extend(reference.bytes());
            }
            rewrite.copies.extend(copy.map(|bytes| Replacement { original: file.path.clone(), bytes }));
        }
        rewrite
    }

    fn replace_assertions(
        &mut self,
        key: Digest,
        file: &Text,
        rejections: &[Rejection],
        ghosts: &[String],
    ) -> Option<Vec<u8>> {
        if !file.has_annotations() {
            return None;
        }
        let (mut copy, mut copied) = (Vec::new(), 0);
        for (number, annotation) in file.outline().annotations.iter().enumerate() {
            let site = Site { file: file.path.clone(), annotation: number };
            if annotation.place != Place::Statement || rejections.iter().any(|rejection| rejection.site == site) {
                continue;
            }
            let mut calls = String::new();
            let assertions = annotation.assertions(file).unwrap_or_default();
            for (clause, assertion) in assertions.iter().enumerate().filter(|(_, a)| annotation::is_checked(a)) {
                let symbol = format!("{MARKER_PREFIX}{:x}_{}", key.0, self.markers.len());
                let mut names = assertion.free_names();
                // What only annotations declare is unknown to clang, and gets a note when the clause is lowered.
                names.retain(|name| !ghosts.contains(name) || Lexer::new(&file.bytes).any(|token| token.is(name)));
                calls += &marker_call(&symbol, &names, &annotation.source(file).text);
                self.markers.push(Marker { symbol, site: site.clone(), clause, names });
            }
            if !calls.is_empty() {
                let name = format!("__sl{:x}", self.definitions.len());
                copy.extend(&file.bytes[copied..annotation.bytes.start]);
                copy.extend(overwritten(&file.bytes[annotation.bytes.clone()], &name));
                copied = annotation.bytes.end;
                let Annotation { line, column, .. } = *annotation;
                self.replaced.push((site, (line, column)..=(line, column + name.len() as u32)));
                self.definitions.push(format!("-D{name}={calls}"));
            }
        }
        (copied > 0).then(|| [&copy, &file.bytes[copied..]].concat())
    }

    /// Stands for the assertions and how they were rewritten.
    pub fn digest(&self) -> Digest {
        Digest::of(format!("{:?} {:?}", self.replaced, self.definitions).as_bytes())
    }

    /// The rejection that `error` amounts to, if it is in an assertion.
    pub fn rejection(&self, error: &CompileError) -> Option<Rejection> {
        let Position { path, line, column, .. } = error.position.as_ref()?;
        let (site, _) = self.replaced.iter().find(|(site, at)| site.file == *path && at.contains(&(*line, *column)))?;
        let undeclared_name = error.undeclared_name().map(str::to_owned);
        Some(Rejection { site: site.clone(), message: error.message.clone(), undeclared_name })
    }

    pub fn reject_all(&self, message: &str) -> impl Iterator<Item = Rejection> {
        let reject =
            move |site: &Site| Rejection { site: site.clone(), message: message.into(), undeclared_name: None };
        self.replaced.iter().map(move |(site, _)| reject(site))
    }
}

impl Rejection {
    pub fn diagnostic(&self, annotation: &Annotation, file: &Text) -> Diagnostic {
        match &self.undeclared_name {
            Some(name) => Diagnostic::new(format!("unknown name `{name}` in this assertion"))
                .at(annotation.position_of(name, file))
                .help("an assertion can use the variables, enumerators and macros that a statement in its place could"),
            None => Diagnostic::new(format!("this assertion cannot be compiled where it stands: {}", self.message))
                .at(file.position(annotation.line, annotation.column))
                .help("put it where a statement could be, and use only names that have a value there"),
        }
    }
}

/// `text` is the annotation that the names are from.
fn marker_call(symbol: &str, names: &[String], text: &str) -> String {
    let mut call = "{ ".to_owned();
    for (k, name) in names.iter().enumerate() {
        call += &pointer_to(name, k, annotation::usage(text, name));
    }
    let parameters =
        if names.is_empty() { "void".into() } else { vec!["const volatile void *"; names.len()].join(",") };
    let arguments: Vec<_> = (0..names.len()).map(|k| format!("__seamline_{k}")).collect();
    call + &format!("extern void {symbol}({parameters}); {symbol}({}); }}", arguments.join(","))
}

/// Declares the `k`th pointer. A scalar may be a constant, with no address, and so is copied unless its address matters.
fn pointer_to(name: &str, k: usize, usage: Usage) -> String {
    let in_place = match usage {
        Usage::SizeOnly => return format!("__typeof__({name}) *__seamline_{k} = 0; "),
        Usage::Address => "1".to_owned(),
        // 12 and 13 are the classes of structs and unions, and the comma makes an array or a function decay.
        Usage::Value => format!(
            "__builtin_classify_type(({name})) / 2 == 6 \
             || !__builtin_types_compatible_p(__typeof__(({name})), __typeof__((0, ({name}))))"
        ),
    };
    format!(
        "__auto_type __seamline_copy{k} = __builtin_choose_expr({in_place}, 0, ({name})); \
         __auto_type __seamline_{k} = &__builtin_choose_expr({in_place}, ({name}), __seamline_copy{k}); "
    )
}

/// `name`, then blanks and line breaks up to the end of `comment`. A one-line assertion is longer than any such name.
fn overwritten(comment: &[u8], name: &str) -> Vec<u8> {
    let first_line = comment.iter().position(|&byte| is_line_break(byte)).unwrap_or(comment.len());
    let blanks =
        comment[first_line.min(name.len())..].iter().map(|&byte| if is_line_break(byte) { byte } else { b' ' });
    name.bytes().chain(blanks).collect()
}
