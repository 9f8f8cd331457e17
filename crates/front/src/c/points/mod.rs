//! C's points. A literal has no place in LLVM's text, so they are found in clang's syntax tree, and the files that hold
//! them are compiled again with a call around each.

mod ast;
mod calls;
mod copy;
mod spans;
mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::ops::Range;
use std::sync::Arc;
use std::time::SystemTime;

use harness::Refusal;
use ir::Diagnostic;
use llvm::{Linker, Module};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use subject::{Perturbable, Wanted};

use super::errors::{self, CompileError};
use super::link::Modules;
use super::remap::Replacement;
use super::unit::{Definition, Unit};
use super::{DefinitionId, Sources, Tools, compile, flags};
use crate::Options;
use crate::cache::Digest;
use crate::points::{Expression, Lines, Markers};
use ast::Ast;
use spans::{Spans, Wrapping};

/// Changes whenever the same source would get other points or another copy.
const PURPOSE: &str = "points 1";

/// Dumping this much source takes about as long as starting clang again.
const BYTES_FOR_A_RUN: usize = 150_000;

struct Site {
    expression: Expression,
    wrapping: Wrapping,
}

/// A unit that is compiled with calls around the points of some functions.
#[derive(Serialize, Deserialize)]
struct Marked {
    expressions: Vec<Expression>,
    /// The first of those that had to be left out.
    dropped: Option<Expression>,
    module: String,
}

impl Sources {
    pub fn perturbable(&self, id: DefinitionId, options: Options, wanted: Wanted) -> Result<Perturbable, Refusal> {
        let plain = Modules::new(self, id.unit);
        let mut linker = Linker::new(&plain);
        let linked = linker.function(id.unit, &self.definition(id).symbol);
        linked.map_err(|reason| Refusal::Skipped(format!("cannot be linked: {reason}")))?;
        let reached: FxHashSet<String> = linker.program.functions.values().map(|it| it.name.clone()).collect();

        let mut modules = Modules::new(self, id.unit);
        let (mut expressions, mut notes) = (FxHashMap::default(), Vec::new());
        for (number, unit) in plain.units_read().into_iter().map(|number| (number, &self.units[number])) {
            let mut is_enum = |name: &str| {
                let ty = linker.type_named(number, name);
                ty.is_some_and(|ty| linker.program.types[ty].scalar().is_some_and(ir::Type::is_int))
            };
            let Some(marked) = unit.marked(&self.tools, &reached, wanted, &mut is_enum)? else { continue };
            let module = Module::parse(marked.module.into_bytes()).map_err(|reason| crate::internal_error(&reason))?;
            modules.replace(number, Arc::new(module));
            expressions.extend(marked.expressions.into_iter().map(|expression| (self::id(&expression), expression)));
            notes.extend(marked.dropped.as_ref().map(Expression::note_of_omission));
        }

        let mut markers = Markers::default();
        let mut subject =
            self.link_from(&modules, id, options, |scope: &mut dyn contract::Scope, request: harness::Request| {
                calls::to_markers(scope.program(), &expressions, &mut markers);
                let mut subject = markers.harness(scope, request)?;
                // The contract may have linked more.
                calls::to_markers(&mut subject.program, &expressions, &mut markers);
                Ok(subject)
            })?;
        subject.notes.extend(notes);
        Ok(markers.finish(subject))
    }
}

impl Unit {
    /// `None` if it defines none of the user's functions that are reached.
    fn marked(
        &self,
        tools: &Tools,
        reached: &FxHashSet<String>,
        wanted: Wanted,
        is_enum: &mut dyn FnMut(&str) -> bool,
    ) -> Result<Option<Marked>, Refusal> {
        let users = || self.index.definitions.iter().filter(|defined| defined.users_file.is_some());
        let place = |defined: &Definition| (defined.users_file.clone(), defined.line);
        let places: FxHashSet<_> = users().filter(|defined| reached.contains(&defined.name)).map(place).collect();
        // A file that is included twice makes two functions of one text, and a call must suit both.
        let names: BTreeSet<&str> = users().filter(|it| places.contains(&place(it))).map(|it| &*it.name).collect();
        if names.is_empty() {
            return Ok(None);
        }
        let key = names.iter().fold(self.key_for(PURPOSE).and(format!("{wanted:?}")), Digest::and);
        if let Some(marked) = tools.cache.get(key).and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
            return Ok(Some(marked));
        }
        let start = SystemTime::now();
        let marked = self.sites(tools, &names, wanted, is_enum).and_then(|sites| self.compile_marked(tools, sites));
        if let Some(file) = self.files.iter().find(|file| !file.is_unchanged()) {
            return Err(Refusal::Skipped(format!("is in {}, which changed while seamline ran", file.path.display())));
        }
        let marked = marked.map_err(|error| {
            Refusal::Skipped(format!("could not have its expressions marked, which is a bug in seamline: {error}"))
        })?;
        if let Ok(bytes) = serde_json::to_vec(&marked)
            && self.files.iter().all(|file| file.unchanged_since(start))
        {
            tools.cache.put(key, &bytes);
        }
        Ok(Some(marked))
    }

    fn sites(
        &self,
        tools: &Tools,
        names: &BTreeSet<&str>,
        wanted: Wanted,
        is_enum: &mut dyn FnMut(&str) -> bool,
    ) -> Result<Vec<Site>, Diagnostic> {
        // By the file's index and the offset of the function's body.
        let mut bodies: BTreeMap<(usize, usize), (String, Spans)> = BTreeMap::new();
        for dump in self.dumps(tools, names)? {
            let ast = Ast::read(&dump).ok_or_else(|| Diagnostic::new("clang's syntax tree cannot be read"))?;
            for function in ast.nodes.iter().filter(|it| it.kind == "FunctionDecl" && names.contains(it.name)) {
                let body = function.children.iter().find(|&&child| ast.nodes[child].kind == "CompoundStmt");
                let Some((&body, start)) = body.and_then(|body| Some((body, ast.nodes[*body].first?.place))) else {
                    continue;
                };
                let path = tools.files.canonical(&self.job.directory.join(&ast.files[start.file]));
                let Some(file) = self.files.iter().position(|file| file.path == path) else { continue };
                let spans =
                    spans::spans(&ast, body, &self.files[file].bytes, &values::find(&ast, body, wanted, is_enum));
                let (_, known) =
                    bodies.entry((file, start.offset)).or_insert_with(|| (function.name.into(), spans.clone()));
                *known = known.iter().filter_map(|(at, one)| Some((*at, one.join(*spans.get(at)?)?))).collect();
            }
        }
        let mut sites = Vec::new();
        for ((file, _), (function, spans)) in bodies {
            let (file, lines) = (&self.files[file], Lines::new(&self.files[file].bytes));
            sites.extend(spans.into_iter().map(|((start, end), wrapping)| {
                let (span, text) =
                    (lines.position(start)..lines.position(end), copy::on_one_line(&file.bytes[start..end]));
                let expression = Expression { file: file.path.clone(), span, text, function: function.clone() };
                // Its text is repeated, which a directive or a label in it would not survive.
                let is_doubtful = wrapping.is_doubtful || wrapping.passage.ty.is_none();
                Site { expression, wrapping: Wrapping { is_doubtful, ..wrapping } }
            }));
        }
        Ok(sites)
    }

    /// Clang filters by one name only, so it runs for each, unless one dump of everything is quicker.
    fn dumps(&self, tools: &Tools, names: &BTreeSet<&str>) -> Result<Vec<String>, Diagnostic> {
        let inputs = self.index.inputs.iter().filter_map(|input| tools.files.read(&input.path).ok());
        let is_small = inputs.map(|text| text.bytes.len()).sum::<usize>() < (names.len() - 1) * BYTES_FOR_A_RUN;
        let filters: Vec<_> = if is_small { vec![None] } else { names.iter().map(Some).collect() };
        let dump = |filter: Option<&&str>| {
            let mut arguments = self.job.flags_without(&self.index.refused_flags);
            let fixed = ["-fsyntax-only", "-Xclang", "-ast-dump=json"];
            arguments.extend(fixed.into_iter().chain(flags::sanitizers(&self.job.flags)).map(OsString::from));
            arguments
                .extend(filter.iter().flat_map(|name| ["-Xclang".into(), format!("-ast-dump-filter={name}").into()]));
            let output = tools.clang.run(&self.job.directory, &arguments, &self.job.source)?;
            if !output.succeeded {
                let errors = errors::parse(&output.stderr, &self.job.directory, &tools.files);
                return Err(errors::diagnostic(&errors, &output.stderr, &self.job));
            }
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        };
        filters.into_par_iter().map(dump).collect()
    }

    /// Leaves out doubtful sites until it compiles: those on the lines of the errors, or else all.
    fn compile_marked(&self, tools: &Tools, mut sites: Vec<Site>) -> Result<Marked, Diagnostic> {
        let mut dropped = None;
        loop {
            let output =
                compile::compile_edited(tools, self, &copy::declarations(), |copies| self.add_calls(copies, &sites))?;
            if output.succeeded {
                let expressions = sites.into_iter().map(|site| site.expression).collect();
                return Ok(Marked {
                    expressions,
                    dropped,
                    module: String::from_utf8_lossy(&output.stdout).into_owned(),
                });
            }
            let errors = errors::parse(&output.stderr, &self.job.directory, &tools.files);
            let is_blamed = |site: &Site| site.wrapping.is_doubtful && errors.iter().any(|error| site.has(error));
            let blames_any = sites.iter().any(is_blamed);
            let is_out = |site: &Site| if blames_any { is_blamed(site) } else { site.wrapping.is_doubtful };
            let Some(first) = sites.iter().find(|site| is_out(site)) else {
                return Err(errors::diagnostic(&errors, &output.stderr, &self.job));
            };
            dropped.get_or_insert_with(|| first.expression.clone());
            sites.retain(|site| !is_out(site));
        }
    }

    /// `copies` are those that assertions need.
    fn add_calls(&self, copies: &mut Vec<Replacement>, sites: &[Site]) {
        for file in &self.files {
            let sites: Vec<&Site> = sites.iter().filter(|site| site.expression.file == file.path).collect();
            if !sites.is_empty() {
                let earlier = copies.iter().position(|copy| copy.original == file.path).map(|at| copies.remove(at));
                let bytes = copy::with_calls(earlier.as_ref().map_or(&file.bytes, |copy| &copy.bytes), &sites);
                copies.push(Replacement { original: file.path.clone(), bytes });
            }
        }
    }
}

impl Site {
    fn has(&self, error: &CompileError) -> bool {
        let Expression { file, span: Range { start, end }, .. } = &self.expression;
        error.position.as_ref().is_some_and(|at| at.path == *file && (start.0..=end.0).contains(&at.line))
    }
}

/// The number by which a call names its expression, in whichever unit it is.
fn id(expression: &Expression) -> u64 {
    Digest::of(format!("{:?}", expression.span).as_bytes()).and_path(&expression.file).0 as u64
}
