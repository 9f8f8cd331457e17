//! Internal to seamline: Taylor models with rounding error and slopes.
//!
//! A [`Cell`] is a box of inputs. A [`Model`] bounds one value that the machine computes from them: by a polynomial
//! with a remainder for the same operations in real arithmetic, a bound on what rounding adds, and a plain interval.

mod arithmetic;
mod basis;
mod cell;
mod curve;
mod enclosure;
mod ideal;
mod level;
mod library;
mod model;
mod polynomial;
mod range;
mod rounding;
mod upward;

pub use cell::Cell;
pub use model::Model;

pub const MAX_INPUTS: usize = 16;

/// In place of a machine's type: real numbers, which are not rounded.
pub const EXACT: ir::Type = ir::Type::Int(0);

#[cfg(test)]
mod tests;
