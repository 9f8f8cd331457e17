//! What `--html` adds to a function: samples to plot, and other detail that only the page shows.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Axis, ListedLine};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Page {
    /// Of the text of the function's file, to tell later whether the lines still fit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_digest: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub curves: Vec<Curve>,
    /// One for each jump, whose input is its first witness.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub magnified: Vec<Curve>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub map: Option<InputMap>,
    /// The variables' ranges, where the proof has no listing of its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub listing: Vec<ListedLine>,
}

/// One output along one input.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Curve {
    pub x: Axis,
    /// Its range leaves out a few extreme values, such as those near a pole.
    pub y: Axis,
    #[serde(flatten)]
    pub slice: Slice,
    /// Every value of the input in the range was run.
    pub exhaustive: bool,
    /// From left to right. No line joins one to the next.
    pub pieces: Vec<Piece>,
    /// Where the path through the code was seen to change.
    #[serde(with = "crate::floats")]
    pub seams: Vec<f64>,
}

/// Samples that ended alike, with no visible jump between them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Piece {
    pub ending: SampleEnding,
    /// Only the first and the last, unless there are values.
    #[serde(with = "crate::floats")]
    pub x: Vec<f64>,
    /// Rounded to what a plot can show.
    #[serde(with = "crate::floats")]
    pub y: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SampleEnding {
    Value,
    /// A value that breaks the contract.
    Broken,
    Nan,
    Infinite,
    /// A check failed before the function returned.
    Failed,
    /// `requires` does not admit the input.
    Excluded,
    /// The run met a limit, or gave no such output.
    Unknown,
}

/// One output over a grid of two inputs, which is even in their scales and includes their ends.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InputMap {
    pub x: Axis,
    pub y: Axis,
    pub output: Axis,
    #[serde(flatten)]
    pub slice: Slice,
    /// The inputs of the columns, and of the rows.
    #[serde(with = "crate::floats")]
    pub grid: [Vec<f64>; 2],
    /// For each row, a letter for each sample: for the ending `value` a small letter that stands for the path, and
    /// for any other its capital initial. Paths beyond the 26th share letters.
    pub paths: Vec<String>,
    /// Row by row, one for each small letter.
    #[serde(with = "crate::floats")]
    pub values: Vec<f64>,
}

/// Where a plot lies among all inputs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Slice {
    /// The input that it passes through, without the parameters that vary as a whole.
    pub held: Value,
    /// How many calls came before.
    pub earlier_calls: usize,
    /// The inputs of the findings that lie in it.
    pub witnesses: Vec<PlottedWitness>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlottedWitness {
    /// As in the finding.
    pub input: Value,
    /// Along each axis.
    #[serde(with = "crate::floats")]
    pub at: Vec<f64>,
}
