//! What is asked of each function.

use serde_json::Value;

use crate::covering::CoverOptions;
use crate::proving::ProveOptions;

pub enum Task {
    Check,
    Seams,
    Cover(CoverOptions),
    Prove(ProveOptions),
    Run { input: Value, neighbor: Option<Value>, earlier: Vec<Value> },
}
