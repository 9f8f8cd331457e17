//! An SMT solver in a process of its own, spoken to in SMT-LIB over a pipe.

mod process;
mod reals;
mod script;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use crate::{Answer, Array, ArrayNode, Model, Term, Terms};
use process::Process;
use script::{Name, Script};

/// Starts its process at the first query, and again after one that had to be killed.
pub struct Smt {
    program: PathBuf,
    dialect: Dialect,
    process: Option<Process>,
    interrupt: Arc<AtomicBool>,
}

#[derive(Clone, Copy, Debug)]
pub struct SmtLimit {
    pub time: Option<Duration>,
    /// Applies where there is no `time`. In the units of our own solver, of about 100 ns.
    pub work: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    Z3,
    Bitwuzla,
    Cvc5,
}

impl Smt {
    /// The solver that `SEAMLINE_SOLVER` names, by a name or a path, or else the first that is installed.
    pub fn find() -> Option<Smt> {
        match std::env::var_os("SEAMLINE_SOLVER").filter(|name| !name.is_empty()) {
            Some(name) => Smt::named(Path::new(&name)),
            None => Dialect::ALL.iter().find_map(|dialect| Smt::named(Path::new(dialect.name()))),
        }
    }

    /// `None` unless the program exists and its file's name says which solver it is.
    pub fn named(program: &Path) -> Option<Smt> {
        let file = program.file_name()?.to_string_lossy().to_lowercase();
        let dialect = Dialect::ALL.into_iter().find(|dialect| file.contains(dialect.name()))?;
        let program = if program.components().count() > 1 {
            Some(program.to_owned()).filter(|path| path.is_file())?
        } else {
            let folders = std::env::var_os("PATH")?;
            std::env::split_paths(&folders).map(|folder| folder.join(program)).find(|path| path.is_file())?
        };
        Some(Smt { program, dialect, process: None, interrupt: Arc::default() })
    }

    pub fn program(&self) -> &Path {
        &self.program
    }

    pub fn name(&self) -> &'static str {
        self.dialect.name()
    }

    /// From now on, a query ends as soon as this flag is set.
    pub fn stop_on(&mut self, interrupt: Arc<AtomicBool>) {
        self.interrupt = interrupt;
    }

    /// Whether the conditions can hold together. A model is checked by evaluation, so one that rests on a made-up
    /// meaning of a library function is `Unknown`.
    pub fn check(&mut self, terms: &Terms, conditions: &[Term], limit: SmtLimit) -> Answer {
        if limit.time == Some(Duration::ZERO) {
            return Answer::Unknown;
        }
        match self.converse(&Script::new(terms, conditions), terms, limit) {
            Some(Answer::Sat(model)) if conditions.iter().any(|&it| model.value(terms, it) != 1) => Answer::Unknown,
            Some(answer) => answer,
            None => {
                self.process = None;
                Answer::Unknown
            }
        }
    }

    /// Gives the reply to `check-sat`, and when the time for the questions that follow it ends.
    fn pose(&mut self, options: &str, script: &str, limit: SmtLimit) -> Option<(String, Instant)> {
        let time = limit.time.unwrap_or(self.dialect.patience(limit.work)).min(Duration::from_secs(1_000_000));
        let deadline = Instant::now() + time;
        if self.process.is_none() {
            self.process = Process::start(&self.program, self.dialect.arguments());
        }
        // A fresh start for each query keeps its answer independent of those before it.
        let query = format!(
            "(reset)\n(set-option :produce-models true)\n{options}{}{script}(check-sat)",
            self.dialect.options(limit, time)
        );
        Some((self.process.as_mut()?.ask(&query, deadline, &self.interrupt)?, deadline))
    }

    /// `None` if the solver is late, dead or talks nonsense.
    fn converse(&mut self, script: &Script, terms: &Terms, limit: SmtLimit) -> Option<Answer> {
        let (reply, deadline) = self.pose("", &format!("(set-logic {})\n{}", script.logic(), script.text), limit)?;
        match reply.trim() {
            "unsat" => return Some(Answer::Unsat),
            "unknown" => return Some(Answer::Unknown),
            "sat" => {}
            _ => return None,
        }
        let process = self.process.as_mut()?;
        let elements = elements(terms, &script.reads);
        let mut wanted: Vec<String> = script.unknowns.iter().map(|&term| Name::Bits(term).to_string()).collect();
        for &(array, index) in &elements {
            wanted.push(format!("{index} (select {} {index})", Name::Array(array), index = Name::Bits(index)));
        }
        let mut model = Model::default();
        if !wanted.is_empty() {
            let reply = process.ask(&format!("(get-value ({}))", wanted.join(" ")), deadline, &self.interrupt)?;
            let mut values = reply.split(['(', ')', ' ', '\n', '\r']).filter_map(parse_literal);
            for &unknown in &script.unknowns {
                model.set(unknown, values.next()?);
            }
            for (array, _) in elements {
                model.set_element(array, values.next()? as u64, values.next()?);
            }
        }
        Some(Answer::Sat(model))
    }
}

impl Dialect {
    const ALL: [Dialect; 3] = [Dialect::Z3, Dialect::Bitwuzla, Dialect::Cvc5];

    fn name(self) -> &'static str {
        match self {
            Dialect::Z3 => "z3",
            Dialect::Bitwuzla => "bitwuzla",
            Dialect::Cvc5 => "cvc5",
        }
    }

    fn arguments(self) -> &'static [&'static str] {
        match self {
            Dialect::Z3 => &["-in", "-smt2", "-memory:300"],
            Dialect::Bitwuzla => &["--lang", "smt2"],
            Dialect::Cvc5 => &["--lang=smt2", "--incremental", "--arrays-exp"],
        }
    }

    /// The solver's own time limit only ends one that has outlived us.
    fn options(self, limit: SmtLimit, time: Duration) -> String {
        let milliseconds = time.as_millis() + 1000;
        let resources = if limit.time.is_some() { 0 } else { (limit.work / 2).clamp(1, u32::MAX.into()) };
        match self {
            Dialect::Z3 => format!("(set-option :rlimit {resources})\n(set-option :timeout {milliseconds})\n"),
            Dialect::Bitwuzla => String::new(),
            Dialect::Cvc5 => format!("(set-option :tlimit-per {milliseconds})\n"),
        }
    }

    /// How long so much work may take. z3 counts its own, and should be done long before.
    fn patience(self, work: u64) -> Duration {
        let expected = Duration::from_nanos(work.saturating_mul(100));
        if self == Dialect::Z3 { Duration::from_secs(20) + expected * 20 } else { Duration::from_secs(1) + expected }
    }
}

/// The elements of unknown arrays that these reads may see.
fn elements(terms: &Terms, reads: &[(Array, Term)]) -> Vec<(Array, Term)> {
    let (mut pending, mut seen, mut found) = (reads.to_vec(), FxHashSet::default(), Vec::new());
    while let Some((array, index)) = pending.pop() {
        match *terms.array_node(array) {
            _ if !seen.insert((array, index)) => {}
            ArrayNode::Unknown(_) => found.push((array, index)),
            ArrayNode::Table(_) => {}
            ArrayNode::Write { before, .. } => pending.push((before, index)),
            ArrayNode::Select(_, a, b) => pending.extend([(a, index), (b, index)]),
        }
    }
    found
}

fn parse_literal(word: &str) -> Option<u128> {
    let (digits, radix) = word.strip_prefix("#x").map(|it| (it, 16)).or(word.strip_prefix("#b").map(|it| (it, 2)))?;
    u128::from_str_radix(digits, radix).ok()
}
