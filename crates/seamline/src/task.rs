//! What is asked of each function.

use serde_json::Value;

use crate::certifying::CertifyTask;
use crate::covering::CoverOptions;
use crate::perturbing::PerturbOptions;
use crate::proving::ProveOptions;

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
