//! Runs inputs on a program, and tells the failure of one input from a program that does not work.

use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use ir::Diagnostic;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use subject::{Judge, Subject};

use crate::child::{Child, Launch, Reply};
use crate::host::Host;
use crate::journal::{Journal, Record};
use crate::{Target, answer};

const PROTOCOL: &str =
    "it must read one JSON object of inputs a line, and for each print one line of JSON and flush it";
const SHOWN_CHARACTERS: usize = 200;
const SIGSEGV: i32 = 11;
/// Each may cost the whole timeout.
const SPARES_AFTER_A_STALL: usize = 2;

pub struct BlackBox<'a> {
    subject: &'a Subject,
    setup: Setup,
    launch: Launch,
    /// The process that gave the last answer.
    child: Option<Child>,
    _host: Option<Host>,
    journal: Option<Journal>,
    has_answered: bool,
    /// The last input that it or the journal answered.
    last_answered: Option<Call>,
    /// The kinds of failure, by `is_stall`, after which it was seen to answer another input.
    survived: Vec<bool>,
    executions: u64,
    recalled: u64,
    /// The first failure that a fresh process did not repeat.
    fluke: Option<Diagnostic>,
}

pub struct Setup {
    pub target: Target,
    pub signature: String,
    /// For one answer. That of the first includes the start of the program.
    pub timeout: Duration,
    pub journal: Option<PathBuf>,
    pub interrupt: Arc<AtomicBool>,
    /// Admitted inputs, to learn whether the program works at all when it fails. With none, it is taken to.
    pub spares: Vec<Call>,
}

/// An admitted input.
#[derive(Clone, Debug)]
pub struct Call {
    pub cells: Vec<u64>,
    /// Those of the run of the judge that admitted it.
    pub words: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Execution {
    /// The words of the call, with the outputs.
    Answered(Vec<u64>),
    /// Twice, the second time in a fresh process.
    Failed(Failure),
    Interrupted,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub is_stall: bool,
    /// It was ended for touching memory that it does not have.
    #[serde(skip)]
    pub is_memory_fault: bool,
    /// "`./solver` ended with status 1"
    pub message: String,
    /// Its last lines.
    pub stderr: String,
}

impl<'a> BlackBox<'a> {
    /// The program starts at the first input that the journal lacks.
    pub fn open(judge: &'a Judge, setup: Setup) -> Result<BlackBox<'a>, Diagnostic> {
        answer::check_names(&judge.subject)?;
        let (launch, host) = setup.target.launch(&judge.subject)?;
        let open = |path| Journal::open(path, setup.target.identity(&setup.signature));
        let journal = setup.journal.as_deref().map(open).transpose()?;
        Ok(BlackBox {
            subject: &judge.subject,
            setup,
            launch,
            child: None,
            _host: host,
            journal,
            has_answered: false,
            last_answered: None,
            survived: Vec::new(),
            executions: 0,
            recalled: 0,
            fluke: None,
        })
    }

    /// Takes an answer from the journal if it is there. A failure is always tried again, since the machine or the
    /// timeout may have been to blame.
    pub fn execute(&mut self, call: &Call) -> Result<Execution, Diagnostic> {
        if let Some(Record::Answer(known)) = self.journal.as_ref().and_then(|it| it.get(&self.input(call)))
            && let Ok(words) = answer::read(self.subject, call, known)
        {
            (self.recalled, self.last_answered) = (self.recalled + 1, Some(call.clone()));
            return Ok(Execution::Answered(words));
        }
        self.pay(call)
    }

    /// Runs an input in a fresh process, whatever the journal has: this is how a finding would be replayed.
    pub fn execute_afresh(&mut self, call: &Call) -> Result<Execution, Diagnostic> {
        self.child.take().into_iter().for_each(Child::dismiss);
        self.pay(call)
    }

    /// How many inputs the program was given.
    pub fn executions(&self) -> u64 {
        self.executions
    }

    /// How many the journal answered.
    pub fn recalled(&self) -> u64 {
        self.recalled
    }

    /// A remark for the user, if the program failed in a way that it did not repeat.
    pub fn note(&self) -> Option<Diagnostic> {
        self.fluke.clone()
    }

    fn input(&self, call: &Call) -> Value {
        self.subject.input_to_json(&call.cells, &call.words)
    }

    fn pay(&mut self, call: &Call) -> Result<Execution, Diagnostic> {
        self.executions += 1;
        let first = match self.attempt(call)? {
            Execution::Failed(failure) => failure,
            other => return Ok(other),
        };
        // A program that cannot run at all, or no longer can, fails on any input.
        if !self.survived.contains(&first.is_stall) && !self.setup.spares.is_empty() {
            if !self.answers_another(call, &first)? {
                return Ok(Execution::Interrupted);
            }
            self.survived.push(first.is_stall);
            self.child.take().into_iter().for_each(Child::dismiss);
        }
        let second = self.attempt(call)?;
        let input = self.input(call);
        match (&second, &mut self.journal) {
            (Execution::Failed(failure), Some(journal)) => journal.append(input, Record::Failure(failure.clone()))?,
            (Execution::Answered(_), _) if self.fluke.is_none() => {
                let message =
                    format!("{} on {}, but a fresh process answered", first.message, shown(&input.to_string()));
                self.fluke = Some(explained(message, &first.stderr, "a result must depend on its input alone"));
            }
            _ => {}
        }
        Ok(second)
    }

    /// False if it was interrupted.
    fn answers_another(&mut self, call: &Call, failure: &Failure) -> Result<bool, Diagnostic> {
        let (mut spares, most) = (Vec::<Call>::new(), if failure.is_stall { SPARES_AFTER_A_STALL } else { usize::MAX });
        for spare in self.last_answered.iter().chain(&self.setup.spares) {
            if spares.len() < most && spares.iter().chain([call]).all(|other| other.cells != spare.cells) {
                spares.push(spare.clone());
            }
        }
        if spares.is_empty() && self.has_answered {
            return Ok(true);
        }
        for spare in &spares {
            self.executions += 1;
            match self.attempt(spare)? {
                Execution::Answered(_) => return Ok(true),
                Execution::Interrupted => return Ok(false),
                Execution::Failed(_) => {}
            }
        }
        let input = shown(&self.input(call).to_string());
        if self.has_answered {
            let message = format!("{} on {input}, and now also fails on an input that it answered", failure.message);
            return Err(explained(message, &failure.stderr, "check what it depends on, such as files or a server"));
        }
        let message = format!("{}, and answered no input: the first was {input}", failure.message);
        let advice = match self.setup.target {
            _ if failure.is_stall => format!("if it needs longer, raise the timeout; {PROTOCOL}"),
            Target::Command(_) => PROTOCOL.into(),
            Target::Library { .. } => "check the library's path, and the signature against its header".into(),
        };
        Err(explained(message, &failure.stderr, &advice))
    }

    /// One try. An answer goes to the journal.
    fn attempt(&mut self, call: &Call) -> Result<Execution, Diagnostic> {
        let (input, name) = (self.input(call), &self.launch.name);
        let is_fresh = self.child.is_none();
        let mut child = self
            .child
            .take()
            .map_or_else(|| Child::start(&self.launch), Ok)
            .map_err(|error| Diagnostic::new(format!("cannot start {name}: {error}")))?;
        if !is_fresh && let Some(line) = child.pending_line() {
            let message = format!("{name} printed `{}` after its answer", shown(&line));
            return Err(explained(
                message,
                &child.last_words(),
                "print one line for each input, and all else to stderr",
            ));
        }
        let request = input.to_string();
        child.send(&request);
        let (is_stall, signal, ending) = match child.reply(self.setup.timeout, &self.setup.interrupt) {
            Reply::Line(line) => return self.accept(child, call, input, &line),
            Reply::Interrupted => return Ok(Execution::Interrupted),
            // A program may answer one input and end.
            Reply::Ended(status) if !is_fresh && status.is_none_or(|status| status.success()) => {
                drop(child);
                return self.attempt(call);
            }
            // These are a shell's statuses for a command that it cannot find or execute.
            Reply::Ended(Some(status)) if !self.has_answered && matches!(status.code(), Some(126 | 127)) => {
                let message = format!("{name} could not be started, and answered no input");
                return Err(explained(message, &child.last_words(), "check the command"));
            }
            Reply::Ended(status) => (false, status.and_then(signal), ending(status)),
            Reply::Stalled if !self.has_answered && self.answers_at_the_end(&mut child) => {
                let message = format!("{name} answered only when its input was closed, or just after the timeout");
                return Err(explained(message, &child.last_words(), PROTOCOL));
            }
            Reply::Stalled => (true, None, format!("gave no answer in {} s", self.setup.timeout.as_secs_f64())),
        };
        let (message, is_memory_fault) = (format!("{name} {ending}"), signal == Some(SIGSEGV));
        Ok(Execution::Failed(Failure { is_stall, is_memory_fault, message, stderr: child.last_words() }))
    }

    /// So does a program that does not flush, or that reads all its input first.
    fn answers_at_the_end(&self, child: &mut Child) -> bool {
        child.close_input();
        matches!(child.reply(self.setup.timeout.min(Duration::from_secs(1)), &self.setup.interrupt), Reply::Line(_))
    }

    fn accept(&mut self, child: Child, call: &Call, input: Value, line: &str) -> Result<Execution, Diagnostic> {
        let value = answer::parse(line).ok_or_else(|| Diagnostic::new("it is no JSON"));
        match value.and_then(|value| Ok((answer::read(self.subject, call, &value)?, value))) {
            Ok((words, value)) => {
                (self.child, self.has_answered, self.last_answered) = (Some(child), true, Some(call.clone()));
                self.journal.as_mut().map_or(Ok(()), |journal| journal.append(input, Record::Answer(value)))?;
                Ok(Execution::Answered(words))
            }
            Err(error) => {
                let (name, input, reason) = (&self.launch.name, shown(&input.to_string()), shown(&error.message));
                let message = format!("{name} answered {input} with `{}`, but {reason}", shown(line));
                Err(explained(message, &child.last_words(), &format!("{PROTOCOL}; all else belongs on stderr")))
            }
        }
    }
}

impl Drop for BlackBox<'_> {
    fn drop(&mut self) {
        self.child.take().into_iter().for_each(Child::dismiss);
    }
}

fn ending(status: Option<ExitStatus>) -> String {
    let Some(status) = status else { return "closed its output".into() };
    match signal(status) {
        Some(signal) => format!("was ended by {}", ExitStatus::from_raw(signal).to_string().replace(':', "")),
        None => format!("ended with status {}", status.code().unwrap_or_default()),
    }
}

/// A shell passes on the signal that ended its command as a status.
fn signal(status: ExitStatus) -> Option<i32> {
    status.signal().or(status.code().map(|code| code - 128).filter(|signal| (1..32).contains(signal)))
}

fn explained(message: String, stderr: &str, advice: &str) -> Diagnostic {
    let stderr = if stderr.is_empty() { String::new() } else { format!("\nits stderr ends:\n{stderr}") };
    Diagnostic::new(message).help(format!("{advice}{stderr}"))
}

fn shown(text: &str) -> String {
    match text.char_indices().nth(SHOWN_CHARACTERS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}
