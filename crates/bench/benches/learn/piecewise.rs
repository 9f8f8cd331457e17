//! Random piecewise-polynomial programs with matching contracts, after Meinke and Niu (2010).

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::trial::Program;

/// The boundaries between pieces, besides the two of the mutated one.
const CUTS: usize = 6;

/// An equation holds to within this.
const TOLERANCE: f64 = 1e-6;

/// An inequality bounds the result by the piece's polynomial plus this.
const SLACK: f64 = 0.25;

#[derive(Clone, Copy)]
pub enum Contract {
    Equation,
    Inequality,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    /// In a piece that has its own case in the contract, as in the paper.
    Piece,
    /// In a stretch of which neither the contract nor the rest of the function gives a sign.
    Hidden,
}

/// The coefficients, the highest first.
type Polynomial = Vec<f64>;

/// A function on 0 to 1 that breaks its contract on exactly this share of the range.
pub fn generate(seed: u64, share: f64, contract: Contract, fault: Fault) -> Program {
    // The testers use the seed itself, and must not draw the same numbers.
    let mut random = Xoshiro256PlusPlus::seed_from_u64(!seed);
    let start = random.random_range(0.0..1.0 - share);
    let mutated = start..start + share;
    let mut cuts: Vec<f64> = (0..CUTS).map(|_| random.random()).filter(|cut| !mutated.contains(cut)).collect();
    if fault == Fault::Piece {
        cuts.extend([mutated.start, mutated.end]);
    }
    cuts.sort_by(f64::total_cmp);
    let polynomial = |_| (0..random.random_range(2..=4)).map(|_| random.random_range(-2.0..2.0)).collect();
    let pieces: Vec<Polynomial> = (0..=cuts.len()).map(polynomial).collect();
    let shift = SLACK + random.random_range(0.05..1.0);
    let intended = move |x: f64| {
        pieces[cuts.partition_point(|&cut| cut <= x)].iter().fold(0.0, |sum, coefficient| sum * x + coefficient)
    };
    let original = intended.clone();
    let function = move |x: &[f64]| vec![original(x[0]) + if mutated.contains(&x[0]) { shift } else { 0.0 }];
    Program::new(1, [0.0, 1.0], function, move |x, y| match contract {
        Contract::Equation => TOLERANCE - (y[0] - intended(x[0])).abs(),
        Contract::Inequality => intended(x[0]) + SLACK - y[0],
    })
}
