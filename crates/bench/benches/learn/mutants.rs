//! Bubble sort and Newton's square root, each with one fault.

use crate::trial::Program;

#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    OnePassShort,
    Tolerant,
    StuckValue,
}

pub const SORTS: [(&str, Sort); 3] = [
    ("one pass short", Sort::OnePassShort),
    ("compares with a tolerance of 1e-5", Sort::Tolerant),
    ("never moves 0.700 to 0.701 up", Sort::StuckValue),
];

/// Of values from 0 to 1. The contract is that the result is sorted.
pub fn sort(length: usize, mutation: Sort) -> Program {
    let passes = length - 1 - usize::from(mutation == Sort::OnePassShort);
    let exchanges = move |a: f64, b: f64| match mutation {
        Sort::OnePassShort => a > b,
        Sort::Tolerant => a > b + 1e-5,
        Sort::StuckValue => a > b && !(0.7..0.701).contains(&a),
    };
    let sort = move |input: &[f64]| {
        let mut values = input.to_vec();
        for right in (0..passes).flat_map(|pass| 1..length - pass) {
            if exchanges(values[right - 1], values[right]) {
                values.swap(right - 1, right);
            }
        }
        values
    };
    Program::new(length, [0.0, 1.0], sort, |_, y| y.windows(2).map(|pair| pair[1] - pair[0]).fold(f64::MAX, f64::min))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Root {
    NoAbsoluteValue,
    FewSteps,
    LooseTolerance,
}

pub const ROOTS: [(&str, Root); 3] = [
    ("no absolute value in the test", Root::NoAbsoluteValue),
    ("at most 7 steps", Root::FewSteps),
    ("tolerance 1% too wide", Root::LooseTolerance),
];

const TOLERANCE: f64 = 1e-6;

/// Of a value from 0 to 100. The contract is that the result's square is within the tolerance of it.
pub fn square_root(mutation: Root) -> Program {
    let steps = if mutation == Root::FewSteps { 7 } else { 100 };
    let close = move |error: f64| match mutation {
        Root::NoAbsoluteValue => error <= TOLERANCE,
        Root::FewSteps => error.abs() <= TOLERANCE,
        Root::LooseTolerance => error.abs() <= 1.01 * TOLERANCE,
    };
    let root = move |x: &[f64]| {
        let improved = |root: f64, _| if close(root * root - x[0]) { root } else { (root + x[0] / root) / 2.0 };
        vec![(0..steps).fold(x[0], improved)]
    };
    Program::new(1, [0.0, 100.0], root, |x, y| TOLERANCE - (y[0] * y[0] - x[0]).abs())
}
