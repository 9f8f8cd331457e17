//! Internal to seamline: compiles, caches and links the user's code, and yields its functions as subjects.

mod c;
mod cache;
mod memo;
mod rust;

use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;

pub use c::{Compiler, compilers};
pub use cache::cache_folder;
pub use contract::Source;
pub use harness::Refusal;
use ir::Diagnostic;
pub use rust::rust_compilers;
use subject::Subject;

/// The user's code, compiled and indexed.
pub struct Project {
    /// `None` if every path is Rust, for which clang need not be there.
    c: Option<c::Sources>,
    rust: rust::Sources,
    functions: Vec<FunctionEntry>,
    notes: Vec<Diagnostic>,
}

/// What the user asked for.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub paths: Vec<PathBuf>,
    pub compiler_flags: Vec<String>,
    /// Instances of Rust's generic functions to compile, such as `clamp<f32>`. Other patterns are passed over.
    pub instances: Vec<String>,
}

/// What the user asked of one function.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// Clauses that add to its contract.
    pub specs: &'a [Source],
    /// The one input that it is to be run on, if so.
    pub given: Option<&'a serde_json::Value>,
    /// The inputs of the calls before `given`.
    pub earlier: &'a [serde_json::Value],
    /// How many calls may come before the last.
    pub earlier_calls: usize,
    /// Clauses for functions that no file defines, by their names.
    pub outside_specs: &'a [(String, Source)],
    /// Leaves `passes::simplify` to the caller.
    pub unsimplified: bool,
}

/// What is otherwise taken from the environment's variables.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    /// A path or a name. With none, PATH is searched.
    pub clang: Option<PathBuf>,
    /// Likewise.
    pub rustc: Option<PathBuf>,
    /// With none, nothing is cached.
    pub cache: Option<PathBuf>,
}

/// A function that the user's own files define.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionEntry {
    pub name: String,
    /// Absolute, with links resolved.
    pub file: PathBuf,
    pub line: u32,
    origin: Origin,
}

/// Which language's driver has a function, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Origin {
    C(c::DefinitionId),
    Rust(rust::EntryId),
}

impl Project {
    /// Compiles on rayon's current pool, and tells `progress` how many files of how many are done.
    pub fn load(request: &Request, progress: &(dyn Fn(usize, usize) + Sync)) -> Result<Project, Diagnostic> {
        let environment = Environment { clang: c::chosen_clang(), rustc: rust::chosen_rustc(), cache: cache_folder() };
        Project::load_in(&environment, request, progress)
    }

    pub fn load_in(
        environment: &Environment,
        request: &Request,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<Project, Diagnostic> {
        let (mut rust, rest) = rust::Sources::load(environment, request, progress)?;
        let (c, c_notes) = rest.map(|rest| c::Sources::load(environment, &rest, progress)).transpose()?.unzip();
        let notes = [c_notes.unwrap_or_default(), std::mem::take(&mut rust.notes)].concat();
        let mut functions = std::mem::take(&mut rust.functions);
        functions.extend(c.iter().flat_map(c::Sources::functions));
        functions.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        Ok(Project { c, rust, functions, notes })
    }

    /// In the order of their files and lines.
    pub fn functions(&self) -> &[FunctionEntry] {
        &self.functions
    }

    /// Remarks on the project as a whole, such as flags that were passed over.
    pub fn notes(&self) -> &[Diagnostic] {
        &self.notes
    }

    /// [`Project::subject_with`], for a single call.
    pub fn subject(
        &self,
        function: &FunctionEntry,
        specs: &[Source],
        given: Option<&serde_json::Value>,
    ) -> Result<Subject, Refusal> {
        self.subject_with(function, Options { specs, given, ..Options::default() })
    }

    /// One of [`Project::functions`], linked, verified and simplified.
    pub fn subject_with(&self, function: &FunctionEntry, options: Options) -> Result<Subject, Refusal> {
        let build = || {
            let mut subject = match (function.origin, &self.c) {
                (Origin::C(definition), Some(c)) => c.subject(definition, options)?,
                (Origin::C(_), None) => return Err(internal_error("it is of another project")),
                (Origin::Rust(entry), _) => self.rust.subject(entry, options)?,
            };
            ir::verify(&subject.program).map_err(|reason| internal_error(&reason))?;
            if options.unsimplified {
                return Ok(subject);
            }
            passes::simplify(&mut subject.program, subject.entry);
            ir::verify(&subject.program).map_err(|reason| internal_error(&reason))?;
            Ok(subject)
        };
        // What threads share is only ever set whole, so a panic leaves it fit for the other functions.
        panic::catch_unwind(AssertUnwindSafe(build)).unwrap_or_else(|payload| {
            let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
            Err(internal_error(message.unwrap_or("no message")))
        })
    }
}

/// The clauses that were given for one undefined function.
fn outside_contract(specs: &[(String, Source)], name: &str) -> Result<contract::Contract, Diagnostic> {
    let mut contract = contract::Contract::default();
    specs.iter().filter(|(function, _)| function == name).try_for_each(|(_, source)| contract.add(source))?;
    Ok(contract)
}

fn internal_error(reason: &str) -> Refusal {
    Refusal::Skipped(format!("could not be translated, which is a bug in seamline: {reason}"))
}
