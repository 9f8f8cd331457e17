//! The source expressions whose values can be perturbed.

use std::path::PathBuf;

use ir::Func;

use crate::Subject;

/// A subject in which each evaluation of a point is a call of that point's marker.
#[derive(Clone, Debug)]
pub struct Perturbable {
    /// Not simplified. A function that both it and the contract call holds markers too.
    pub subject: Subject,
    /// By file and start, and an expression before its parts.
    pub points: Vec<Point>,
    /// Whether the contract has an `ensures` or an `approximates`.
    pub has_postcondition: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Point {
    /// Returns its one parameter. No other point has it.
    pub marker: Func,
    /// Absolute, with links resolved.
    pub file: PathBuf,
    /// Lines and columns count from 1, columns in bytes.
    pub line: u32,
    pub column: u32,
    /// The place just after the last byte.
    pub end_line: u32,
    pub end_column: u32,
    /// The expression as it is written, on one line.
    pub text: String,
    /// The function that it is in.
    pub function: String,
    pub value: PointValue,
}

/// What a marker takes and returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointValue {
    /// `Type::Int(bits)`.
    Integer { signed: bool, bits: u8 },
    /// `Type::BOOL`.
    Boolean,
    /// `Type::F32` or `Type::F64`.
    Float,
}

/// Which expressions are to be points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    Integers,
    Booleans,
    Floats,
}
