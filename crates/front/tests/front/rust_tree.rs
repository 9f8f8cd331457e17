//! What the tests of Rust add to a tree of files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use ir::Diagnostic;
use seamline_front::{Project, Refusal, Request};

use crate::tree::{Tree, subject};

impl Tree {
    /// With no clang to be found, and a rustc that counts for [`Tree::rustc_runs`].
    pub fn rust(files: &[(&str, &str)]) -> Tree {
        let mut tree = Tree::new(files);
        let (draft, wrapper) = (tree.root.with_file_name("draft"), tree.root.with_file_name("rustc"));
        let rustc = &seamline_front::rust_compilers()[0].path;
        let count = "case \"$*\" in *--error-format=json*) echo >> \"$0.log\";; esac";
        fs::write(&draft, format!("#!/bin/sh\n{count}\nexec '{}' \"$@\"\n", rustc.display())).unwrap();
        // A file that this process has had open for writing may still be open in a child of another test.
        assert!(Command::new("install").arg(draft).arg(&wrapper).status().unwrap().success());
        tree.environment.rustc = Some(wrapper);
        tree.environment.clang = Some("no-such-clang".into());
        tree
    }

    /// How often rustc compiled since the last call.
    pub fn rustc_runs(&self) -> usize {
        let log = self.root.with_file_name("rustc.log");
        let runs = fs::read(&log).map_or(0, |lines| lines.len());
        let _ = fs::remove_file(log);
        runs
    }

    pub fn load_instances(&self, path: &str, instances: &[&str]) -> Result<Project, Diagnostic> {
        let instances = instances.iter().map(|&name| name.into()).collect();
        let request = Request { paths: vec![self.root.join(path)], instances, ..Request::default() };
        Project::load_in(&self.environment, &request, &|_, _| {})
    }

    /// Every file with its contents, and every folder.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let (mut found, mut pending) = (BTreeMap::new(), vec![self.root.clone()]);
        while let Some(path) = pending.pop() {
            pending.extend(children(&path));
            found.insert(path.clone(), fs::read(path).ok());
        }
        found
    }
}

fn children(path: &Path) -> Vec<PathBuf> {
    fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

pub fn manifest(name: &str, more: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n{more}\n")
}

pub fn skipped(project: &Project, name: &str) -> String {
    match subject(project, name, "") {
        Err(Refusal::Skipped(reason)) => reason,
        other => panic!("{name} is not skipped: {:?}", other.map(|subject| subject.name)),
    }
}
