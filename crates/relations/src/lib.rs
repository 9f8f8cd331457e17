//! Internal to seamline: relations between the numbers of a flat program.
//!
//! A [`Relational`] state stands beside the range of each value, which it reads through a [`View`] and makes tighter.
//! [`Octagons`] and [`Polyhedra`] differ in what they hold of integers. Both hold floats in an octagon, and read float
//! arithmetic as linear forms with rounding errors.

mod conditions;
mod floats;
mod integers;
mod linear;
mod octagon;
mod outline;
mod polyhedron;
mod real_form;
mod simplex;
mod state;
mod store;
#[cfg(test)]
mod tests;

use domains::Lattice;
use ir::Value;

pub use outline::{Outline, View};

/// Bounds on sums and differences of two values.
pub type Octagons = state::Relations<octagon::IntegerOctagon>;

/// Linear equalities and inequalities among integers.
pub type Polyhedra = state::Relations<polyhedron::Polyhedron>;

/// Relations among the values of one function at one point.
///
/// A state copies the ranges that it needs, so lattice operations take no view. Even questions copy them: ask a clone,
/// not the state that is being widened.
pub trait Relational: Lattice {
    fn unconstrained() -> Self;

    /// Follows the instruction that gives `value`, or takes in a parameter of the function. The view has its range.
    fn define(&mut self, value: Value, view: &View);

    /// Keeps the states in which the condition has this truth. Refine the ranges first.
    fn assume(&mut self, condition: Value, truth: bool, view: &View);

    /// The truth of a condition, if it is the same in all states.
    fn decide(&mut self, condition: Value, view: &View) -> Option<bool>;

    /// The view's range of a value, made tighter. A condition is decided.
    fn bounds(&mut self, value: Value, view: &View) -> domains::Value;

    /// Follows an edge: assigns all parameters at once, and forgets what is not live at the target. The view is that
    /// before the assignment.
    fn pass(&mut self, arguments: &[Value], parameters: &[Value], live: &dyn Fn(Value) -> bool, view: &View);

    /// The relations among these values, by position. Such a summary belongs to no function, and is good only for
    /// lattice operations with its like and for [`Relational::import`].
    fn export(&self, values: &[Value], view: &View) -> Self;

    /// Assumes a summary of these values, which have the types of those that were exported.
    fn import(&mut self, summary: &Self, values: &[Value], view: &View);
}
