//! What is asked of each function.

use ir::Diagnostic;
use serde_json::Value;

use crate::certifying::CertifyTask;
use crate::covering::CoverOptions;
use crate::perturbing::PerturbOptions;
use crate::proving::ProveOptions;

#[derive(Clone)]
pub enum Task {
    Check,
    Seams,
    Cover(CoverOptions),
    Prove(ProveOptions),
    Certify(Box<CertifyTask>),
    Learn,
    Perturb(Box<PerturbOptions>),
    Run { input: Value, neighbor: Option<Value>, earlier: Vec<Value> },
}

impl Task {
    pub fn verb(&self) -> &'static str {
        match self {
            Task::Check => "check",
            Task::Seams => "seams",
            Task::Cover(_) => "cover",
            Task::Prove(_) => "prove",
            Task::Certify(_) => "certify",
            Task::Learn => "learn",
            Task::Perturb(_) => "perturb",
            Task::Run { .. } => "run",
        }
    }

    /// The same task, with the files that its options name as they are by now.
    pub fn read_again(&self) -> Result<Task, Diagnostic> {
        let mut task = self.clone();
        if let Task::Certify(task) = &mut task {
            task.read_profile()?;
        }
        Ok(task)
    }

    /// Stands for the verb and its options in the result cache. `None` if a stored report would not do.
    pub fn question(&self) -> Option<String> {
        match self {
            Task::Check => Some("check".to_owned()),
            Task::Seams => Some("seams".to_owned()),
            Task::Learn => Some("learn".to_owned()),
            Task::Cover(options) => Some(options.question()),
            Task::Prove(options) => Some(format!("{options:?}")),
            Task::Certify(task) => task.question(),
            Task::Perturb(_) | Task::Run { .. } => None,
        }
    }
}
