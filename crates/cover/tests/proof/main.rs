//! What is proved infeasible, and above all what must not be.

mod cases;
mod random;

use seamline_cover::proof::{Prover, Verdict};
use seamline_cover::{Condition, Effort};
use solve::smt::Smt;
use subject::Subject;

/// A function with its conditions marked, not simplified.
struct Marked {
    subject: Subject,
    conditions: Vec<Condition>,
}

/// The functions of a file whose names start with `f_`, once for each of the compilers.
fn marked(file: &str, text: &str, environments: &[front::Environment]) -> Vec<Marked> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(file);
    std::fs::write(&path, text).unwrap();
    let request = front::Request { paths: vec![path], ..Default::default() };
    let mut all = Vec::new();
    for environment in environments {
        let project = front::Project::load_in(environment, &request, &|_, _| {}).unwrap();
        for entry in
            project.functions().iter().filter(|entry| entry.name.rsplit("::").next().unwrap().starts_with("f_"))
        {
            let options = front::Options { unsimplified: true, ..Default::default() };
            let mut subject = project.subject_with(entry, options).unwrap();
            all.push(Marked {
                conditions: seamline_cover::mark_conditions(&mut subject.program, subject.function),
                subject,
            });
        }
    }
    all
}

fn each_clang() -> Vec<front::Environment> {
    let chosen = |compiler: front::Compiler| front::Environment { clang: Some(compiler.path), ..Default::default() };
    front::compilers().into_iter().map(chosen).collect()
}

fn effort(work: u64) -> Effort {
    Effort { work, ..Effort::default() }
}

impl Marked {
    /// The verdict on the last condition of a line being true.
    fn verdict(&self, line: u32, smt: Option<&mut Smt>) -> Option<Verdict> {
        let is_there = |it: &&Condition| self.subject.program.sources.location(it.at).unwrap().line == line;
        let mark = self.conditions.iter().rfind(is_there)?.outcomes[0].mark;
        Some(Prover::new(&self.subject).decide(mark, &effort(if smt.is_some() { 2_000_000 } else { 100_000 }), smt))
    }
}
