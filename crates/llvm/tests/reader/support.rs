//! Compilers, a library of texts, and calls on the interpreter.

use std::path::Path;
use std::process::Command;
use std::sync::{Arc, LazyLock};

use exec::{Executor, Interpreter, Outcome, Stop};
use ir::{Builder, Exit, Func, Op, Program, Signature, Type};
use seamline_llvm::{Definition, Library, Linker, Module};

const FLAGS: &str = "-S -emit-llvm -g -gcolumn-info -O1 -U__OPTIMIZE__ -Xclang -disable-llvm-passes \
    -Xclang -disable-lifetime-markers -ffp-contract=off -fno-discard-value-names -w -fsanitize-trap=all \
    -fsanitize=signed-integer-overflow,shift,array-bounds,float-cast-overflow,integer-divide-by-zero";

/// One command for each version of clang.
pub static CLANGS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let numbered = (14..40).map(|version| format!("clang-{version}"));
    let names = std::env::var("SEAMLINE_CLANG").into_iter().chain(["clang".into()]).chain(numbered);
    let version = |name: &String| Some(Command::new(name).arg("-dumpversion").output().ok()?.stdout);
    let mut found: Vec<_> = names.filter_map(|name| Some((version(&name)?, name))).collect();
    found.sort();
    found.dedup_by(|a, b| a.0 == b.0);
    assert!(!found.is_empty(), "these tests need clang: install it, or set SEAMLINE_CLANG");
    found.into_iter().map(|(_, name)| name).collect()
});

/// The LLVM text of a source, which is compiled as `sub/../test.c`.
pub fn compile(clang: &str, source: &str, flags: &[&str]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("sub")).unwrap();
    std::fs::write(folder.path().join("test.c"), source).unwrap();
    let mut command = Command::new(clang);
    command.current_dir(&folder).args(FLAGS.split_whitespace()).args(flags).args(["sub/../test.c", "-o", "-"]);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{clang}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

pub struct Files {
    pub modules: Vec<Arc<Module>>,
    definitions: Vec<(usize, Definition)>,
    wraps: bool,
}

impl Files {
    pub fn compile(clang: &str, sources: &[&str], flags: &[&str]) -> Files {
        let files = Files::parse(sources.iter().map(|source| compile(clang, source, flags))).unwrap();
        Files { wraps: flags.contains(&"-fwrapv"), ..files }
    }

    pub fn parse(texts: impl IntoIterator<Item = Vec<u8>>) -> Result<Files, String> {
        let modules: Vec<_> =
            texts.into_iter().map(|text| Module::parse(text).map(Arc::new)).collect::<Result<_, _>>()?;
        let of_module = |id: usize| modules[id].definitions().into_iter().map(move |definition| (id, definition));
        let definitions = (0..modules.len()).flat_map(of_module).collect();
        Ok(Files { modules, definitions, wraps: false })
    }

    /// A verified program, and the function of the first file that it was linked for.
    pub fn link(&self, name: &str) -> (Program, Func) {
        let mut linker = Linker::new(self);
        let function = linker.function(0, name).unwrap().unwrap_or_else(|| panic!("`{name}` is not defined"));
        ir::verify(&linker.program).unwrap_or_else(|error| panic!("{name}: {error}\n{}", linker.program));
        (linker.program, function)
    }

    pub fn runner(&self, name: &str) -> Runner {
        let (mut program, callee) = self.link(name);
        let signature = program.functions[callee].signature.clone();
        let mut builder = Builder::new("entry", Signature::default());
        let mut arguments = Vec::new();
        for (index, &ty) in (0..).zip(&signature.parameters) {
            let index = builder.int(Type::I64, index);
            arguments.push(builder.value(Op::Input(index), ty));
        }
        for (index, value) in (0..).zip(builder.push(Op::Call { callee, arguments }, &signature.results)) {
            let index = builder.int(Type::I64, index);
            builder.effect(Op::Output { index, value });
        }
        builder.exit(Exit::Return(Vec::new()));
        let entry = program.functions.push(builder.finish());
        let program = Arc::new(program);
        let interpreter = Interpreter::new(program.clone(), entry, signature.results.len());
        Runner { program, interpreter, results: signature.results }
    }

    /// How a call with integer arguments ends, in words.
    pub fn outcome(&self, name: &str, arguments: &[i64]) -> String {
        let mut runner = self.runner(name);
        match runner.run(&arguments.iter().map(|&argument| argument as u64).collect::<Vec<_>>()) {
            Ok(word) => runner.results[0].signed(word.into()).to_string(),
            Err(Stop { kind: None, message, .. }) => format!("it {message}"),
            Err(Stop { kind: Some(kind), message, stack, .. }) => {
                let at = runner.program.sources.position(stack[0]).unwrap();
                format!("{}:{} {}: {message}", at.line, at.column, kind.name())
            }
        }
    }

    #[track_caller]
    pub fn expect(&self, context: &str, cases: &[(&str, &[i64], &str)]) {
        for (name, arguments, expected) in cases {
            assert_eq!(self.outcome(name, arguments), *expected, "{context}: {name}{arguments:?}");
        }
    }
}

impl Library for Files {
    fn module(&self, id: usize) -> Result<Arc<Module>, String> {
        Ok(self.modules[id].clone())
    }

    fn find(&self, symbol: &str, _from: usize) -> Option<usize> {
        let visible = self.definitions.iter().filter(|(_, found)| found.symbol == symbol && !found.is_local);
        visible.min_by_key(|(_, found)| found.is_weak).map(|(id, _)| *id)
    }

    fn is_users(&self, path: &Path) -> bool {
        path.ends_with("test.c")
    }

    fn wraps(&self, _module: usize) -> bool {
        self.wraps
    }
}

pub struct Runner {
    program: Arc<Program>,
    interpreter: Interpreter,
    results: Vec<Type>,
}

impl Runner {
    /// The bits of the first result.
    pub fn run(&mut self, cells: &[u64]) -> Result<u64, Stop> {
        match self.interpreter.run(cells) {
            Outcome::Returned => Ok(self.interpreter.words()[0]),
            _ => Err(self.interpreter.stop()),
        }
    }
}
