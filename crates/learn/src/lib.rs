//! Internal to seamline: learning-based testing, after Meinke and Niu, "A Learning-Based Approach to Unit Testing of
//! Numerical Software" (2010). Fit local polynomials to the executions so far, ask where they break the contract, run
//! that input, and refine.

mod learned;
mod problem;
mod scale;
mod search;

pub use learned::{End, Learned, Polynomial, Sphere, Term};
pub use problem::{Input, Kind, Outcome, Point, Problem, Settings};
pub use scale::{Scale, Warp};
pub use search::learn;
