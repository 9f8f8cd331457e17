//! A temporary tree of files with a cache of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock};

use exec::{Executor, Interpreter, Outcome};
use ir::{Diagnostic, Position};
use seamline_front::{Compiler, Environment, Project, Refusal, Request, Source};
use serde_json::Value;
use subject::Subject;

pub static COMPILERS: LazyLock<Vec<Compiler>> = LazyLock::new(|| {
    let found = seamline_front::compilers();
    assert!(!found.is_empty(), "these tests need clang");
    found
});

pub struct Tree {
    pub root: PathBuf,
    pub environment: Environment,
    folder: tempfile::TempDir,
}

/// The same files for each installed clang.
pub fn trees(files: &[(&str, &str)]) -> impl Iterator<Item = Tree> {
    COMPILERS.iter().map(move |compiler| {
        println!("with clang {}", compiler.version);
        let mut tree = Tree::new(files);
        tree.environment.clang = Some(compiler.path.clone());
        tree
    })
}

impl Tree {
    pub fn new(files: &[(&str, &str)]) -> Tree {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("my $project; #1");
        let environment = Environment {
            clang: Some(COMPILERS[0].path.clone()),
            rustc: None,
            cache: Some(folder.path().join("cache")),
        };
        let tree = Tree { root, environment, folder };
        files.iter().for_each(|(name, text)| tree.write(name, text));
        tree
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// `ROOT` in a flag stands for the tree's folder.
    pub fn try_load(&self, paths: &[&str], flags: &[&str]) -> Result<Project, Diagnostic> {
        let request = Request {
            paths: paths.iter().map(|path| self.root.join(path)).collect(),
            compiler_flags: flags.iter().map(|flag| flag.replace("ROOT", self.root.to_str().unwrap())).collect(),
            ..Request::default()
        };
        Project::load_in(&self.environment, &request, &|done, all| assert!(done <= all))
    }

    pub fn load(&self, path: &str) -> Project {
        self.try_load(&[path], &[]).unwrap()
    }

    pub fn error(&self, path: &str) -> Diagnostic {
        self.try_load(&[path], &[]).err().expect("an error")
    }

    /// Makes [`Tree::clang_runs`] count.
    pub fn counting(self) -> Tree {
        self.with_clang_after("echo >> \"$0.log\"")
    }

    /// Has a line of shell run before each run of clang.
    pub fn with_clang_after(mut self, line: &str) -> Tree {
        let (draft, wrapper) = (self.folder.path().join("draft"), self.folder.path().join("clang"));
        let clang = self.environment.clang.replace(wrapper.clone()).unwrap();
        fs::write(&draft, format!("#!/bin/sh\n{line}\nexec '{}' \"$@\"\n", clang.display())).unwrap();
        // A file that this process has had open for writing may still be open in a child of another test.
        assert!(Command::new("install").arg(draft).arg(wrapper).status().unwrap().success());
        self
    }

    /// How often clang ran since the last call.
    pub fn clang_runs(&self) -> usize {
        let log = self.folder.path().join("clang.log");
        let runs = fs::read(&log).map_or(0, |lines| lines.len());
        let _ = fs::remove_file(log);
        runs
    }
}

pub fn names(project: &Project) -> Vec<&str> {
    project.functions().iter().map(|function| function.name.as_str()).collect()
}

pub fn notes(project: &Project) -> String {
    project.notes().iter().map(|note| format!("{note}\n")).collect()
}

pub fn subject(project: &Project, name: &str, spec: &str) -> Result<Subject, Refusal> {
    let function = project.functions().iter().find(|function| function.name == name).expect(name);
    let position = Position { path: "--spec".into(), line: 1, column: 1, text: Some(spec.into()) };
    let specs = [Source { text: spec.into(), position }];
    project.subject(function, &specs[..usize::from(!spec.is_empty())], None)
}

pub fn invalid(project: &Project, name: &str) -> Diagnostic {
    match subject(project, name, "") {
        Err(Refusal::Invalid(error)) => error,
        other => panic!("{name} is not invalid: {:?}", other.map(|subject| subject.name)),
    }
}

/// As `file.c:3:7`.
pub fn place(position: Option<&Position>) -> String {
    let Position { path, line, column, .. } = position.expect("a position");
    format!("{}:{line}:{column}", Path::new(path.file_name().unwrap()).display())
}

pub fn run(project: &Project, name: &str, input: &str) -> String {
    execute(&subject(project, name, "").unwrap(), input)
}

/// The result as JSON, `rejected`, or a fault's kind and place.
pub fn execute(subject: &Subject, input: &str) -> String {
    let input: Value = serde_json::from_str(&format!("{{{input}}}")).unwrap();
    let cells = subject.input_from_json(&input, &[]).unwrap();
    let mut interpreter = Interpreter::new(Arc::new(subject.program.clone()), subject.entry, subject.word_count);
    match interpreter.run(&cells) {
        Outcome::Returned => {
            let words = interpreter.words();
            subject.result.as_ref().map_or(Value::Null, |result| result.to_json(words, &cells, words)).to_string()
        }
        Outcome::Rejected => "rejected".into(),
        _ => {
            let (stop, program) = (interpreter.stop(), &subject.program);
            let position = program.sources.position(program.blame(stop.stack));
            format!("{} at {}", stop.kind.map_or(stop.message.as_str(), |kind| kind.name()), place(position.as_ref()))
        }
    }
}
