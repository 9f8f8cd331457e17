//! One Rust file. Tests sit at the crate's root if they can see enough from there, and else beside their function.

mod compiled;
mod demand;
mod names;
mod outline;
mod test;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use names::Names;
use outline::{Item, Module, Outline, Owner};

use crate::text::{comment, fresh_identifier, indented, relative, shell_word};
use crate::{Destination, Emitted, Suite, are_regressions, introduction, nothing_written};

const ALLOWED: &str = "allow(warnings, clippy::all, clippy::pedantic)";

/// Fails if no test can be written.
pub fn rust_module(suites: &[Suite], destination: Destination) -> Result<Emitted, String> {
    let outline = Outline::around(&suites.iter().find_map(Suite::file).ok_or_else(|| nothing_written(&[]))?);
    let root = relative(&outline.root, destination.path);
    let file = shell_word(&destination.path.file_name().unwrap_or_default().to_string_lossy());
    let command = format!("It holds the code under test: rustc --edition 2021 --test {file} -o tests && ./tests");
    let mut tests = Tests::new(suites, &outline, true);
    let mut source = (!outline.is_package && !outline.has_inner_attributes).then(|| format!("include!({root:?});"));
    if !outline.is_package && outline.has_inner_attributes && !outline.names_crate {
        let from_outside = Tests::new(suites, &outline, false);
        if from_outside.count == tests.count && from_outside.notes == tests.notes {
            (tests, source) = (from_outside, Some(format!("#[path = {root:?}]\nmod subject;")));
        }
    }
    if tests.count == 0 {
        return Err(nothing_written(&tests.notes));
    }
    let (usage, code) = match source.filter(|_| tests.elsewhere.is_empty()) {
        Some(source) => {
            let module = format!("#[cfg(test)]\n#[{ALLOWED}]\nmod seamline_tests {{\n{}}}\n", indented(&tests.code()));
            (vec![command], format!("#![allow(dead_code)]\n\n{source}\n\n{module}"))
        }
        None => {
            (tests.placement(&outline, destination.path), format!("#![cfg(test)]\n#![{ALLOWED}]\n\n{}", tests.code()))
        }
    };
    let notes = tests.notes.iter().map(|note| format!("Note: {note}."));
    let lines = [introduction(suites).to_owned()].into_iter().chain(usage).chain(notes);
    let header: String = lines.map(|line| format!("// {}\n", comment(&line))).collect();
    Ok(Emitted { text: format!("{header}\n{code}"), tests: tests.count, notes: tests.notes })
}

#[derive(Default)]
struct Tests {
    at_root: String,
    /// Those that must be inside another module.
    elsewhere: BTreeMap<Module, String>,
    count: usize,
    are_regressions: bool,
    notes: Vec<String>,
    taken: BTreeSet<String>,
}

impl Tests {
    fn new(suites: &[Suite], outline: &Outline, is_inside: bool) -> Tests {
        let mut tests = Tests { are_regressions: are_regressions(suites), ..Tests::default() };
        for suite in suites {
            match function_of(suite, outline) {
                Some(function) => tests.add(suite, outline, &function, is_inside.then_some(&[])),
                None => {
                    let (name, root) = (&suite.subject.name, outline.root.display());
                    tests.notes.push(format!("`{name}` is left out: no path from {root} names it"));
                }
            }
        }
        tests
    }

    fn add(&mut self, suite: &Suite, outline: &Outline, function: &Item, site: Option<&[String]>) {
        let names = Names { outline, function, site, is_hindered: false.into() };
        let (mut notes, mut remarks) = (Vec::new(), Vec::new());
        let bodies = suite.write_each(&mut notes, |test| demand::statements(suite, test, &names, &mut remarks));
        if names.is_hindered.get() && site.is_some_and(|site| site != function.module) {
            return self.add(suite, outline, function, Some(&function.module));
        }
        self.notes.extend(notes.into_iter().chain(remarks));
        self.count += bodies.len();
        let has_state = suite.subject.program.globals.values().any(|it| !it.constant && it.variable.is_some());
        let code = match site {
            None | Some([]) => &mut self.at_root,
            Some(_) if bodies.is_empty() => return,
            Some(module) => self.elsewhere.entry(module.into()).or_default(),
        };
        for (number, title, body) in bodies {
            let name = fresh_identifier(&format!("test_{}_{number}", suite.subject.name), &mut self.taken);
            if let Some(title) = title {
                let trial = format!("    let trial = crate::seamline_tests::Trial::new(module_path!(), {name:?});\n");
                *code += &format!("\n// {}\n#[test]\nfn {name}() {{\n{trial}{body}}}\n", comment(title));
                continue;
            }
            let apart = format!(
                "    if crate::seamline_tests::ran_apart(module_path!(), {name:?}) {{\n        return;\n    }}\n"
            );
            *code += &format!("\n#[test]\nfn {name}() {{\n{}{body}}}\n", if has_state { &apart } else { "" });
        }
    }

    fn code(&self) -> String {
        let prelude = "extern crate std;\nuse super::*;\n";
        let mut code = format!("{prelude}{}\n", self.at_root);
        if !self.elsewhere.is_empty() {
            code += "macro_rules! place {\n";
            for (module, tests) in &self.elsewhere {
                let tests =
                    format!("#[{ALLOWED}]\nmod seamline_tests {{\n{}}}\n", indented(&format!("{prelude}{tests}")));
                code += &indented(&format!("({:?}) => {{\n{}}};\n", module.join("::"), indented(&tests)));
            }
            code += "}\npub(crate) use place;\n\n";
        }
        code + include_str!("runtime.rs.in") + if self.are_regressions { include_str!("regression.rs.in") } else { "" }
    }

    /// The lines that the user must add.
    fn placement(&self, outline: &Outline, destination: &Path) -> Vec<String> {
        let folder =
            destination.parent().and_then(|it| Path::new(".").join(it).canonicalize().ok()).unwrap_or_default();
        let path = relative(&folder.join(destination.file_name().unwrap_or_default()), &outline.root);
        let mut lines = vec![
            format!(
                "Add this at the end of {}, and run the crate's tests:",
                relative(&outline.root, destination).display()
            ),
            format!("    #[cfg(test)] #[path = {path:?}] mod seamline_tests;"),
        ];
        for module in self.elsewhere.keys().map(|module| module.join("::")) {
            lines.push(format!("For what is private to the module `{module}`, add this inside it:"));
            lines.push(format!("    #[cfg(test)] crate::seamline_tests::place!({module:?});"));
        }
        lines
    }
}

fn function_of(suite: &Suite, outline: &Outline) -> Option<Item> {
    let program = &suite.subject.program;
    let (at, name) = (program.sources.position(suite.subject.at)?, &program.functions[suite.subject.function].name);
    let is_named = |item: &Item| crate::text::tokens(&suite.subject.name, true).iter().any(|it| it.text == item.name);
    let is_here =
        |item: &&Item| item.keyword == "fn" && (&item.file, item.line) == (&at.path, at.line) && is_named(item);
    let Some(mut item) = outline.items.iter().find(is_here).cloned() else {
        return compiled::expanded(name, &at, outline);
    };
    // A subject's name leaves out a first generic argument that is `Self`, so it cannot fill in a blanket `impl`.
    let is_blanket = |owner: &Owner| owner.generics.iter().any(|name| owner.ty == [name.as_str()]);
    if item.owner.as_ref().is_some_and(|owner| owner.ty.is_empty() || is_blanket(owner) && item.generics.is_empty()) {
        item.owner = compiled::implementation(name, outline).or(item.owner);
    }
    Some(item)
}
