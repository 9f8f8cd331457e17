//! Internal to seamline: learning-based testing, after Meinke and Niu, "A Learning-Based Approach to Unit Testing of
//! Numerical Software" (2010). Fit local polynomials to the executions so far, ask where they break the contract, run
//! that input, and refine.

mod basis;
mod check;
mod detour;
mod explore;
mod fit;
mod learned;
mod least_squares;
mod minimise;
mod model;
mod problem;
mod queue;
mod scale;
mod search;
mod space;
mod strategy;
mod tree;
mod vector;

#[cfg(test)]
mod tests;

pub use learned::{End, Learned, Polynomial, Sphere, Term};
pub use problem::{Input, Kind, Outcome, Point, Problem, Settings};
pub use scale::{Scale, Warp};
pub use search::learn;
