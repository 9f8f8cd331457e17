//! Witnesses that were saved by an earlier run.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Finding;

/// All that it takes to show a finding again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Witness {
    pub input: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub neighbor: Option<Value>,
    /// The inputs of the calls before, in a sequence.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Value>,
}

/// A saved witness, and what it does today.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Replayed {
    #[serde(flatten)]
    pub witness: Witness,
    pub status: ReplayStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReplayStatus {
    Fails,
    Passes,
    /// It no longer fits the signature or the `requires`.
    Unfit,
}

impl Witness {
    /// Equal for equal witnesses. Text tells -0.0 from 0.0, which values do not.
    pub fn key(&self) -> String {
        serde_json::to_string(self).expect("a witness has only string keys")
    }
}

impl Finding {
    pub fn witness(&self) -> Witness {
        let neighbor = self.jump.as_ref().map(|jump| jump.neighbor.clone());
        Witness { input: self.input.clone(), neighbor, earlier: self.earlier.clone() }
    }
}
