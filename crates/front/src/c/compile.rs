//! Compiles one file. That is one run of clang, unless the run shows that something must be done otherwise.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use ir::Diagnostic;
use llvm::Module;
use serde::{Deserialize, Serialize};

use super::clang::{EMIT_IR, Output};
use super::errors::{self, CompileError};
use super::files::Text;
use super::headers::{self, Input, SearchPath};
use super::plan::Job;
use super::remap::Replacement;
use super::rewrite::{Rejection, Rewrite};
use super::unit::{Definition, Index, Unit};
use super::{Tools, flags, remap};
use crate::cache::Digest;

pub(super) struct Compiled {
    pub index: Index,
    pub text: Vec<u8>,
    pub module: Module,
    /// False if an input changed meanwhile or could not be read, so that the result must not be cached.
    pub is_settled: bool,
}

struct Compilation<'a> {
    tools: &'a Tools,
    job: &'a Job,
    /// The user's files, as far as they are known.
    files: Vec<Arc<Text>>,
    /// What the last run that succeeded read.
    inputs: Vec<Input>,
    unused: Unused,
    rejections: Vec<Rejection>,
    refused_flags: Vec<String>,
    notes: Vec<String>,
    /// What clang reads before anything else.
    preamble: Option<&'a str>,
}

/// How clang is made to emit the functions that nothing calls.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Unused {
    /// By `-femit-all-decls`, which is slow and may fail on the headers of vector instructions.
    All,
    /// By name, once a run has shown which headers there are.
    ToBeNamed,
    Named(Vec<String>),
}

struct Run {
    output: Output,
    prerequisites: Vec<PathBuf>,
}

/// Each repetition adds to what is known or takes from what is tried, so this ends.
pub(super) fn compile(tools: &Tools, job: &Job, key: Digest, source: Arc<Text>) -> Result<Compiled, Diagnostic> {
    crate::text::check_source(&source.bytes).map_err(|error| super::plan::unreadable(&job.source, &error))?;
    let start = SystemTime::now();
    let has_intrinsics = source.contains("intrin.h>") || source.contains("arm_neon.h>");
    let mut compilation = Compilation {
        tools,
        job,
        files: vec![source],
        inputs: Vec::new(),
        unused: if has_intrinsics { Unused::ToBeNamed } else { Unused::All },
        rejections: Vec::new(),
        refused_flags: Vec::new(),
        notes: Vec::new(),
        preamble: None,
    };
    loop {
        let rewrite = compilation.rewrite(key);
        let run = compilation.run(&rewrite, matches!(compilation.unused, Unused::All))?;
        if !run.output.succeeded {
            compilation.recover(&rewrite, &run.output.stderr)?;
            continue;
        }
        let search_path = SearchPath::new(job, &run.output.stderr);
        let is_settled = compilation.read_inputs(&run.prerequisites, &search_path, start);
        compilation.learn_headers();
        if compilation.rewrite(key) == rewrite {
            return compilation.finish(run.output.stdout, rewrite, search_path, is_settled);
        }
    }
}

/// Repeats the run that made a unit, after a preamble, with an edit to the copies that stand in for its files.
pub(super) fn compile_edited(
    tools: &Tools,
    unit: &Unit,
    preamble: &str,
    edit: impl FnOnce(&mut Vec<Replacement>),
) -> Result<Output, Diagnostic> {
    let compilation = Compilation {
        tools,
        job: &unit.job,
        files: unit.files.clone(),
        inputs: unit.index.inputs.clone(),
        unused: unit.index.unused.clone(),
        rejections: unit.index.rejections.clone(),
        refused_flags: unit.index.refused_flags.clone(),
        notes: Vec::new(),
        preamble: Some(preamble),
    };
    let mut rewrite = compilation.rewrite(unit.key);
    edit(&mut rewrite.copies);
    Ok(compilation.run(&rewrite, matches!(compilation.unused, Unused::All))?.output)
}

impl Compilation<'_> {
    fn rewrite(&self, key: Digest) -> Rewrite {
        let kept: &[String] = if let Unused::Named(names) = &self.unused { names } else { &[] };
        Rewrite::new(key, &self.files, &self.rejections, kept)
    }

    fn run(&self, rewrite: &Rewrite, emit_all: bool) -> Result<Run, Diagnostic> {
        let scratch = super::scratch_folder()?;
        let rule = scratch.path().join("rule");
        let mut arguments: Vec<OsString> = Vec::new();
        if let Some(preamble) = self.preamble {
            let header = scratch.path().join("preamble.h");
            std::fs::write(&header, preamble).map_err(super::scratch_error)?;
            // Each term of a long sum nests in a call of its own.
            arguments.extend(["-fbracket-depth=10000".into(), "-include".into(), header.into()]);
        }
        arguments.extend(self.job.flags_without(&self.refused_flags));
        arguments.extend(EMIT_IR.iter().chain(&flags::sanitizers(&self.job.flags)).map(OsString::from));
        // Contracts name enumerators and types that the code may not use.
        let fixed = ["-fno-eliminate-unused-debug-types", "-fno-sanitize-ignorelist", "-ferror-limit=0", "-v"];
        arguments.extend(fixed.into_iter().chain(emit_all.then_some("-femit-all-decls")).map(OsString::from));
        arguments.extend(["-MD".into(), "-MT".into(), "unit".into(), "-MF".into(), rule.clone().into()]);
        arguments.extend(rewrite.definitions.iter().map(OsString::from));
        arguments.extend(remap::flags(&rewrite.copies, scratch.path(), self.job, &self.inputs, &self.tools.files)?);
        let output = self.tools.clang.run(&self.job.directory, &arguments, &self.job.source)?;
        Ok(Run { output, prerequisites: headers::prerequisites(&std::fs::read(rule).unwrap_or_default()) })
    }

    /// Changes what is tried next, unless the fault is in the user's code.
    fn recover(&mut self, rewrite: &Rewrite, stderr: &str) -> Result<(), Diagnostic> {
        let errors = errors::parse(stderr, &self.job.directory, &self.tools.files);
        if self.refuse_flags(&errors) || self.reject_assertions(rewrite, &errors) || self.drop_names(&errors) {
            return Ok(());
        }
        let plain = self.run(&Rewrite::default(), false)?.output;
        if !plain.succeeded {
            let errors = errors::parse(&plain.stderr, &self.job.directory, &self.tools.files);
            return Err(errors::diagnostic(&errors, &plain.stderr, self.job));
        }
        let error = errors::diagnostic(&errors, stderr, self.job);
        match &mut self.unused {
            Unused::All => self.unused = Unused::ToBeNamed,
            Unused::Named(names) if !names.is_empty() => {
                names.clear();
                let source = self.job.source.display();
                self.notes.push(format!("unused static and inline functions of {source} are left out: {error}"));
            }
            _ if !rewrite.markers.is_empty() => self.rejections.extend(rewrite.reject_all(&error.message)),
            _ => return Err(error),
        }
        Ok(())
    }

    fn refuse_flags(&mut self, errors: &[CompileError]) -> bool {
        let before = self.refused_flags.len();
        for flag in &self.job.flags {
            let is_refused = |error: &CompileError| error.position.is_none() && flags::is_refused(flag, &error.message);
            if errors.iter().any(is_refused) && !self.refused_flags.contains(flag) {
                self.refused_flags.push(flag.clone());
            }
        }
        self.refused_flags.len() > before
    }

    /// After a syntax error, the errors that follow may be mere consequences.
    fn reject_assertions(&mut self, rewrite: &Rewrite, errors: &[CompileError]) -> bool {
        let before = self.rejections.len();
        for rejection in errors.iter().map_while(|error| rewrite.rejection(error)) {
            let is_last = rejection.undeclared_name.is_none();
            self.rejections.push(rejection);
            if is_last {
                break;
            }
        }
        self.rejections.len() > before
    }

    /// What looked like a function may be a macro, or in a region that is not compiled.
    fn drop_names(&mut self, errors: &[CompileError]) -> bool {
        let Unused::Named(names) = &mut self.unused else { return false };
        let before = names.len();
        names.retain(|name| errors.iter().all(|error| error.quoted() != Some(name)));
        names.len() < before
    }

    /// Says whether they are settled.
    fn read_inputs(&mut self, prerequisites: &[PathBuf], search_path: &SearchPath, start: SystemTime) -> bool {
        let (files, source) = (&self.tools.files, &self.files[0]);
        let mut inputs = vec![Input { path: self.job.source.clone(), digest: source.digest, is_users: true }];
        let mut is_settled = !prerequisites.is_empty() && source.unchanged_since(start);
        let paths = prerequisites.iter().map(|path| self.job.directory.join(path));
        for path in paths.filter(|path| *path != self.job.source) {
            match files.read(&path) {
                Ok(text) => {
                    is_settled &= text.unchanged_since(start);
                    inputs.push(Input { path, digest: text.digest, is_users: search_path.is_users(&text.path, files) });
                }
                Err(_) => is_settled = false,
            }
        }
        self.inputs = inputs;
        is_settled
    }

    fn learn_headers(&mut self) {
        for file in headers::users_files(&self.inputs, &self.tools.files) {
            if !self.files.iter().any(|known| Arc::ptr_eq(known, &file)) {
                self.files.push(file);
            }
        }
        if let Unused::ToBeNamed = self.unused {
            let declarations = self.files.iter().flat_map(|file| &file.outline().declarations);
            let declarators = declarations.filter(|found| found.may_be_omitted).flat_map(|found| &found.declarators);
            let names: BTreeSet<_> = declarators.map(|declarator| declarator.name.clone()).collect();
            self.unused = Unused::Named(names.into_iter().collect());
        }
    }

    fn finish(
        self,
        text: Vec<u8>,
        rewrite: Rewrite,
        search_path: SearchPath,
        is_settled: bool,
    ) -> Result<Compiled, Diagnostic> {
        let module = Module::parse(text.clone()).map_err(|reason| {
            Diagnostic::new(format!("cannot read what clang made of {}: {reason}", self.job.source.display()))
        })?;
        let files = &self.tools.files;
        let indexed = |found: llvm::Definition| {
            let file = found.file.filter(|_| found.is_function).map(|file| files.canonical(&file));
            let users_file = file.filter(|file| *file == self.files[0].path || search_path.is_users(file, files));
            let llvm::Definition { symbol, name, is_local, is_weak, line, .. } = found;
            let is_needed = users_file.is_some() || !is_local;
            is_needed.then_some(Definition { symbol, name, is_local, is_weak, users_file, line })
        };
        let index = Index {
            definitions: module.definitions().into_iter().filter_map(indexed).collect(),
            rivals: search_path.rivals(&self.inputs, self.tools),
            inputs: self.inputs,
            search_path,
            rewriting: rewrite.digest(),
            markers: rewrite.markers,
            rejections: self.rejections,
            unused: self.unused,
            refused_flags: self.refused_flags,
            notes: self.notes,
        };
        Ok(Compiled { index, text, module, is_settled })
    }
}
