//! Rust's points. rustc's output has lost the reads of variables, and the checks that literals made needless, so the
//! crate is compiled again with a call around each value. Its type then says whether it is a point.

mod calls;
mod cursor;
mod values;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use harness::Refusal;
use ir::{Diagnostic, Position};
use subject::{Perturbable, Wanted};

use super::build::Build;
use super::files::Text;
use super::lexer::Tokens;
use super::rewrite::{Purpose, Rejection, UNEXPLAINED};
use super::{EntryId, Sources, link};
use crate::Options;
use crate::points::{Expression, Markers};

const CALL_PREFIX: &str = "__seamline_point";

/// What to write into the copies of the user's files.
#[derive(Default)]
pub(super) struct Marks {
    /// An expression comes after its parts.
    pub sites: Vec<Site>,
    /// Where the functions that are called get declared: a file and an offset in each body.
    pub bodies: Vec<(PathBuf, usize)>,
    /// The other edits that rustc is known to reject.
    pub rejections: Vec<Rejection>,
}

pub(super) struct Site {
    pub expression: Expression,
    pub bytes: Range<usize>,
    is_receiver: bool,
}

impl Sources {
    pub fn perturbable(&self, id: EntryId, options: Options, wanted: Wanted) -> Result<Perturbable, Refusal> {
        let plain = &self.builds[id.build].0;
        let entry = &plain.entries[id.entry];
        let marks = Marks::new(plain, &link::reached(plain, entry)?);
        let failed = |reason: String| {
            Refusal::Skipped(format!("could not have its expressions marked, which is a bug in seamline: {reason}"))
        };
        let build = self.build_again(id.build, &marks).map_err(|error| failed(error.to_string()))?;
        let is_same = |file: &Text| plain.file(&file.path).is_none_or(|earlier| earlier.digest == file.digest);
        let entry =
            build.entries.iter().find(|it| (&it.name, &it.file, it.line) == (&entry.name, &entry.file, entry.line));
        let entry = entry.filter(|_| build.files.values().all(is_same));
        let entry = entry.ok_or_else(|| Refusal::Skipped("is in a file that changed while seamline ran".into()))?;

        let mut markers = Markers::default();
        let mut subject =
            link::link(&build, entry, options, |scope: &mut dyn contract::Scope, request: harness::Request| {
                calls::to_markers(scope.program(), &marks.sites, wanted, &mut markers);
                markers.harness(scope, request)
            })?;
        let unexplained = build.rejections.iter().find_map(|rejection| match rejection.purpose {
            Purpose::Point(site) if rejection.message == UNEXPLAINED => Some(&marks.sites[site].expression),
            _ => None,
        });
        subject.notes.extend(unexplained.map(Expression::note_of_omission));
        subject.notes.extend(
            build.found_late.iter().filter(|path| marks.bodies.iter().any(|body| body.0 == **path)).map(|path| {
                Diagnostic::new(format!("{} is not perturbed, since no plain `mod` names it", path.display()))
            }),
        );
        Ok(markers.finish(subject))
    }
}

impl Marks {
    /// `reached` are the places of functions and closures.
    fn new(build: &Build, reached: &[Position]) -> Marks {
        let mut marks = Marks { rejections: build.rejections.clone(), ..Marks::default() };
        for file in build.files.values() {
            let here = reached.iter().filter(|position| build.canonical(&position.path) == file.path);
            let functions: BTreeSet<usize> = here.flat_map(|position| functions_on(file, position.line)).collect();
            if !functions.is_empty() {
                let tokens = Tokens::new(&file.text);
                functions.into_iter().for_each(|function| _ = marks.add(file, &tokens, function));
            }
        }
        marks
    }

    fn add(&mut self, file: &Text, tokens: &Tokens, function: usize) -> Option<()> {
        let function = &file.outline.functions[function];
        let (name, body) = (file.path_of(function)?, function.body.as_ref()?);
        let open = tokens.all.partition_point(|token| token.bytes.start < body.start);
        let mut first = open + 1;
        while tokens.at(first) == "#" && tokens.at(first + 1) == "!" {
            first = tokens.skip(first + 2);
        }
        self.bodies.push((file.path.clone(), tokens.all.get(first - 1)?.bytes.end));
        for found in values::find(tokens, open) {
            let bytes = tokens.all[found.tokens.start].bytes.start..tokens.all[found.tokens.end - 1].bytes.end;
            let [start, end] =
                [bytes.start, bytes.end].map(|offset| file.position(offset)).map(|at| (at.line, at.column));
            let (text, function) = (tokens.joined(found.tokens), name.clone());
            let expression = Expression { file: file.path.clone(), span: start..end, text, function };
            self.sites.push(Site { expression, bytes, is_receiver: found.is_receiver });
        }
        Some(())
    }

    /// A copy is harmless only of what is `Copy`, and of a receiver only if it is a number, as `LowerExp` implies.
    /// rustc rejects the other calls, and they are taken out again.
    pub fn declarations() -> String {
        let declare = |suffix: &str, bounds: &str| {
            format!(
                "#[inline(never)] const fn {CALL_PREFIX}{suffix}<T: core::marker::Copy{bounds}>(_: u32, value: T) -> T {{ value }}"
            )
        };
        declare("", "") + &declare("_receiver", " + core::fmt::LowerExp")
    }

    /// What goes before a site and after it. The inner parentheses make an error in the argument start in this text.
    pub fn call(&self, site: usize) -> (String, String) {
        let suffix = if self.sites[site].is_receiver { "_receiver" } else { "" };
        (format!(" {CALL_PREFIX}{suffix}({site},("), "))".into())
    }
}

/// Those whose text a line is part of, unless a macro writes them.
fn functions_on(file: &Text, line: u32) -> impl Iterator<Item = usize> {
    let functions = file.outline.functions.iter().enumerate().filter(|(_, function)| !function.context.in_macro);
    functions.filter_map(move |(index, function)| {
        (file.line(function.header.start)..=file.line(function.body.as_ref()?.end)).contains(&line).then_some(index)
    })
}
