//! Internal to seamline: compiles, caches and links the user's code, and yields its functions as subjects.

mod c;
mod cache;
mod fingerprint;
mod inputs;
mod memo;
mod points;
mod process;
mod rust;
mod signature;
mod text;

use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::time::SystemTime;

pub use c::{Compiler, compilers};
pub use cache::{Cache, Digest, cache_folder};
pub use contract::Source;
pub use fingerprint::{Fingerprint, Lines};
pub use harness::Refusal;
pub use inputs::changed_since;
use ir::{Diagnostic, Func, Program};
pub use rust::rust_compilers;
pub use signature::signature_judge;
use subject::{Judge, Perturbable, Subject, Universal, Wanted};
pub use text::read_text;

/// Begins the name of the function that stands where an assertion is written.
const MARKER_PREFIX: &str = "__seamline_assert_";

/// The user's code, compiled and indexed.
pub struct Project {
    /// `None` if every path is Rust, for which clang need not be there.
    c: Option<c::Sources>,
    rust: rust::Sources,
    functions: Vec<FunctionEntry>,
    notes: Vec<Diagnostic>,
    /// When loading began.
    start: SystemTime,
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
    /// Has a universal program watch the function's lines, variables and result.
    pub listing: bool,
    /// Has a universal program fill in its `claims`.
    pub claims: bool,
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
        let start = SystemTime::now();
        let (mut rust, rest) = rust::Sources::load(environment, request, progress)?;
        let (c, c_notes) = rest.map(|rest| c::Sources::load(environment, &rest, progress)).transpose()?.unzip();
        let notes = [c_notes.unwrap_or_default(), std::mem::take(&mut rust.notes)].concat();
        let mut functions = std::mem::take(&mut rust.functions);
        functions.extend(c.iter().flat_map(c::Sources::functions));
        functions.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        Ok(Project { c, rust, functions, notes, start })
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
        self.built(function, options, harness::build)
    }

    /// The judge of one of [`Project::functions`], for a single call.
    pub fn judge(&self, function: &FunctionEntry, options: Options) -> Result<Judge, Refusal> {
        self.built(function, Options { earlier: &[], earlier_calls: 0, ..options }, harness::judge)
    }

    /// One of [`Project::functions`] with a marker on each `wanted` expression that it can reach in the user's files.
    pub fn perturbable(
        &self,
        function: &FunctionEntry,
        options: Options,
        wanted: Wanted,
    ) -> Result<Perturbable, Refusal> {
        without_panic(|| {
            let built = match (function.origin, &self.c) {
                (Origin::C(definition), Some(c)) => c.perturbable(definition, options, wanted)?,
                (Origin::C(_), None) => return Err(internal_error("it is of another project")),
                (Origin::Rust(entry), _) => self.rust.perturbable(entry, options, wanted)?,
            };
            ir::verify(&built.subject.program).map_err(|reason| internal_error(&reason))?;
            Ok(built)
        })
    }

    fn built<T: Runnable>(
        &self,
        function: &FunctionEntry,
        options: Options,
        build: impl Harness<T>,
    ) -> Result<T, Refusal> {
        without_panic(|| {
            let mut built = self.link(function, options, build)?;
            if !options.unsimplified {
                let subject = built.subject();
                passes::simplify(&mut subject.program, subject.entry);
                ir::verify(&subject.program).map_err(|reason| internal_error(&reason))?;
            }
            Ok(built)
        })
    }

    /// The program that stands for every call of one of [`Project::functions`]. It is not simplified.
    pub fn universal(&self, function: &FunctionEntry, options: Options) -> Result<Universal, Refusal> {
        self.universal_marked(function, options, &mut |_, _| {})
    }

    /// As [`Project::universal`], with a watch for each probe that `mark` adds to the function as it was linked.
    pub fn universal_marked(
        &self,
        function: &FunctionEntry,
        options: Options,
        mark: &mut dyn FnMut(&mut Program, Func),
    ) -> Result<Universal, Refusal> {
        let watching = harness::Watching { lines: options.listing, claims: options.claims, mark };
        without_panic(|| self.link(function, options, |scope, request| harness::universal(scope, request, watching)))
    }

    fn link<T: Built>(&self, function: &FunctionEntry, options: Options, build: impl Harness<T>) -> Result<T, Refusal> {
        let mut built = match (function.origin, &self.c) {
            (Origin::C(definition), Some(c)) => c.link(definition, options, build)?,
            (Origin::C(_), None) => return Err(internal_error("it is of another project")),
            (Origin::Rust(entry), _) => self.rust.link(entry, options, build)?,
        };
        ir::verify(built.parts().0).map_err(|reason| internal_error(&reason))?;
        Ok(built)
    }
}

/// Makes something of a function once it is linked.
trait Harness<T>: FnOnce(&mut dyn contract::Scope, harness::Request) -> Result<T, Refusal> {}

impl<T, F: FnOnce(&mut dyn contract::Scope, harness::Request) -> Result<T, Refusal>> Harness<T> for F {}

trait Built {
    const IS_PROOF: bool;

    fn parts(&mut self) -> (&mut Program, &mut Vec<Diagnostic>);
}

trait Runnable {
    fn subject(&mut self) -> &mut Subject;
}

impl Runnable for Subject {
    fn subject(&mut self) -> &mut Subject {
        self
    }
}

impl Runnable for Judge {
    fn subject(&mut self) -> &mut Subject {
        &mut self.subject
    }
}

impl<T: Runnable> Built for T {
    const IS_PROOF: bool = false;

    fn parts(&mut self) -> (&mut Program, &mut Vec<Diagnostic>) {
        let subject = self.subject();
        (&mut subject.program, &mut subject.notes)
    }
}

impl Built for Universal {
    const IS_PROOF: bool = true;

    fn parts(&mut self) -> (&mut Program, &mut Vec<Diagnostic>) {
        (&mut self.program, &mut self.notes)
    }
}

fn purpose(is_proof: bool, is_in_subject: bool) -> contract::Purpose {
    if is_proof { contract::Purpose::Proof { is_in_subject } } else { contract::Purpose::Run }
}

/// What threads share is only ever set whole, so a panic leaves it fit for the other functions.
fn without_panic<T>(build: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
    catch_panic(build).unwrap_or_else(|message| Err(internal_error(&message)))
}

/// Gives the message of a panic.
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        message.unwrap_or("no message").to_owned()
    })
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
