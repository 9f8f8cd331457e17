//! Makes a judge for a black box, from a C prototype that is compiled with an empty body.

use std::path::Path;

use contract::Source;
use harness::Refusal;
use ir::{Diagnostic, Position, SourceType};
use subject::Judge;

use crate::{Environment, Options, Project, Request, c};

const LABEL: &str = "--signature";
const HEADERS: [&str; 5] = ["float.h", "limits.h", "stdbool.h", "stddef.h", "stdint.h"];
const FORM: &str = "a signature is a C prototype, after any types that it needs, as in `double f(double x, int n)`";

/// The judge of the function that `signature` declares last, under these clauses.
pub fn signature_judge(signature: &str, compiler_flags: &[String], specs: &[Source]) -> Result<Judge, Diagnostic> {
    let folder = c::scratch_folder()?;
    let path = folder.path().canonicalize().map_err(c::scratch_error)?.join("signature.c");
    let text = signature.trim_end_matches(|c: char| c == ';' || c.is_whitespace());
    std::fs::write(&path, format!("{text}\n{{}}\n")).map_err(c::scratch_error)?;
    let stub = Stub { path: &path, text };
    let mut judge = stub.judge(compiler_flags, specs).map_err(|error| stub.relabelled(error))?;
    for file in judge.subject.program.sources.files.values_mut().filter(|file| file.path == path) {
        (file.path, file.text) = (LABEL.into(), Some(text.into()));
    }
    judge.subject.notes = judge.subject.notes.into_iter().map(|note| stub.relabelled(note)).collect();
    Ok(judge)
}

struct Stub<'a> {
    path: &'a Path,
    text: &'a str,
}

impl Stub<'_> {
    fn judge(&self, compiler_flags: &[String], specs: &[Source]) -> Result<Judge, Diagnostic> {
        let headers = HEADERS.into_iter().flat_map(|header| ["-include", header]);
        let flags = headers.chain(["-fno-builtin"]).map(String::from).chain(compiler_flags.iter().cloned());
        let request = Request { paths: vec![self.path.into()], compiler_flags: flags.collect(), instances: Vec::new() };
        // The path is new each time, so nothing would be found in the cache again.
        let environment = Environment { clang: c::chosen_clang(), rustc: None, cache: None };
        let project = Project::load_in(&environment, &request, &|_, _| {}).map_err(|error| match &error.position {
            Some(position) if position.path == self.path => error.help(FORM),
            _ => error,
        })?;
        let function = project.functions().iter().rfind(|function| function.file == self.path);
        let function = function.ok_or_else(|| self.error("the signature declares no function to test").help(FORM))?;
        let options = Options { specs, ..Options::default() };
        let judge = project.built(function, options, harness::judge_black_box).map_err(|refusal| match refusal {
            Refusal::Skipped(reason) => self.error(&format!("`{}` {reason}", function.name)),
            Refusal::Invalid(error) => error,
        })?;
        let program = &judge.subject.program;
        let result = program.functions[judge.subject.function].prototype.as_ref().map(|it| &program.types[it.result]);
        if let Some(SourceType::Pointer { .. } | SourceType::Opaque { .. } | SourceType::Union { .. }) = result {
            let help = "return a number or a struct, or take an array to write to, as in `double out[3]`";
            return Err(self.error("a black box cannot return a value of this type").help(help));
        }
        Ok(judge)
    }

    fn error(&self, message: &str) -> Diagnostic {
        Diagnostic::new(message).at(Position { path: self.path.into(), line: 1, column: 1, text: None })
    }

    /// With the option in place of the file. A place in the added body becomes the end of the text.
    fn relabelled(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        if let Some(position) = diagnostic.position.as_mut().filter(|position| position.path == self.path) {
            let lines = self.text.lines().count().max(1) as u32;
            if position.line > lines {
                (position.line, position.column) = (lines, self.text.lines().last().map_or(0, str::len) as u32 + 1);
            }
            (position.path, position.text) = (LABEL.into(), Some(self.text.into()));
        }
        for text in diagnostic.help.iter_mut().chain([&mut diagnostic.message]) {
            *text = text.replace(&*self.path.to_string_lossy(), LABEL);
        }
        diagnostic
    }
}
