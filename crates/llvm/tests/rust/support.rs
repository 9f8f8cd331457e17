//! rustc, a library of one crate, and calls.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use exec::{Executor, Interpreter, Jit, Outcome, Probing};
use ir::{Builder, Exit, Func, Op, Program, Signature, Type};
use seamline_llvm::{Definition, Library, Linker, Module};

const FLAGS: &str = "--crate-type=lib --emit=llvm-ir -g -Cpanic=abort -Ccodegen-units=1 -Clink-dead-code \
    -Cno-prepopulate-passes -Copt-level=2 -Cpasses=function(sroa)";

/// With rustc's own inlining, the older mangling and the library's checks; and with none of them.
pub const MODES: [&str; 2] =
    ["-Cdebug-assertions=on", "--cfg debug_assertions -Csymbol-mangling-version=v0 -Cincremental=incremental"];

pub fn subject(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/rust/subjects").join(name)
}

/// Compiles into `folder/out`.
pub fn rustc(source: &Path, flags: &str, folder: &Path) -> PathBuf {
    let mut command = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    command.current_dir(folder).args([
        "--edition=2021",
        "--crate-name=kit",
        "--cap-lints=allow",
        "-Coverflow-checks=on",
    ]);
    let output = command.args(flags.split_whitespace()).arg(source).args(["-o", "out"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    folder.join("out")
}

pub fn llvm_text(name: &str, mode: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::read_to_string(rustc(&subject(name), &format!("{FLAGS} {mode}"), folder.path())).unwrap()
}

pub struct Crate {
    pub mode: &'static str,
    pub definitions: Vec<Definition>,
    module: Arc<Module>,
}

impl Crate {
    pub fn in_each_mode(name: &str) -> [Crate; 2] {
        MODES.map(|mode| {
            let module = Arc::new(Module::parse(llvm_text(name, mode).into_bytes()).unwrap());
            Crate { mode, definitions: module.definitions(), module }
        })
    }

    pub fn link(&self, name: &str) -> (Program, Func) {
        let found = self.definitions.iter().find(|definition| definition.name == format!("kit::{name}"));
        let mut linker = Linker::new(self);
        let function = linker.function(0, &found.unwrap_or_else(|| panic!("no `{name}`")).symbol).unwrap().unwrap();
        ir::verify(&linker.program).unwrap_or_else(|error| panic!("{name}: {error}"));
        (linker.program, function)
    }

    /// A function of integers, with an entry that calls it.
    pub fn program(&self, name: &str) -> (Program, Func) {
        let (mut program, callee) = self.link(name);
        let signature = program.functions[callee].signature.clone();
        let mut builder = Builder::new("entry", Signature::default());
        let mut arguments = Vec::new();
        for (index, &ty) in (0..).zip(&signature.parameters) {
            let index = builder.int(Type::I64, index);
            arguments.push(builder.value(Op::Input(index), ty));
        }
        if let [value] = builder.push(Op::Call { callee, arguments }, &signature.results)[..] {
            let index = builder.int(Type::I64, 0);
            builder.effect(Op::Output { index, value });
        }
        builder.exit(Exit::Return(Vec::new()));
        let entry = program.functions.push(builder.finish());
        (program, entry)
    }

    /// How each call ends, in words, which must be the same on both executors.
    pub fn outcomes(&self, name: &str, inputs: &[[u64; 2]]) -> Vec<String> {
        let (plain, entry) = self.program(name);
        let mut simplified = plain.clone();
        passes::simplify(&mut simplified, entry);
        let (plain, simplified) = (Arc::new(plain), Arc::new(simplified));
        let mut interpreter = Interpreter::new(plain.clone(), entry, 1);
        let mut jit = Jit::compile(simplified.clone(), entry, 1, Probing::Path).unwrap();
        let both = |cells: &[u64; 2]| {
            let interpreted = outcome(&plain, &mut interpreter, cells);
            assert_eq!(interpreted, outcome(&simplified, &mut jit, cells), "{name}{cells:?} with {}", self.mode);
            interpreted
        };
        inputs.iter().map(both).collect()
    }
}

fn outcome(program: &Program, executor: &mut dyn Executor, cells: &[u64]) -> String {
    if executor.run(cells) == Outcome::Returned {
        return executor.words()[0].to_string();
    }
    let stop = executor.stop();
    let Some(kind) = stop.kind else { return format!("it {}", stop.message) };
    let at = program.sources.position(program.blame(stop.stack)).unwrap();
    assert!(at.path.starts_with(subject("")), "{} is blamed on {at:?}", stop.message);
    format!("{} {}: {}", at.line, kind.name(), stop.message)
}

impl Library for Crate {
    fn module(&self, _id: usize) -> Result<Arc<Module>, String> {
        Ok(self.module.clone())
    }

    fn find(&self, _symbol: &str, _from: usize) -> Option<usize> {
        None
    }

    fn is_users(&self, path: &Path) -> bool {
        path.starts_with(subject(""))
    }
}
