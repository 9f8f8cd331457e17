//! Counts the executions that `learn` and uniform random testing need to break a contract, and times the learner.
//!
//! `cargo bench --bench learn`

mod mutants;
mod piecewise;
mod trial;

use std::process::ExitCode;
use std::time::Instant;

use learn::Settings;
use piecewise::{Contract, Fault};
use rayon::prelude::*;
use seamline_bench::exit_code;
use trial::{Mean, Program};

/// Seeds for each row.
const TRIALS: u64 = 30;

/// On a sort whose fault is rare, random testing must need this many times more runs.
const LEAST_GAIN: f64 = 10.0;

/// For a step at 1,000 points in three dimensions, and its growth to 10,000 points.
const MOST_MILLISECONDS: f64 = 5.0;
const MOST_GROWTH: f64 = 2.0;

fn main() -> ExitCode {
    println!("Mean executions to the first failure, with 95% confidence intervals.\n");
    println!("| Program | Trials | learn | Uniform random | Ratio |\n|---|--:|--:|--:|--:|");
    for (name, contract, fault) in [
        ("equation", Contract::Equation, Fault::Piece),
        ("inequality", Contract::Inequality, Fault::Piece),
        ("equation, piece not in the contract", Contract::Equation, Fault::Hidden),
    ] {
        for share in [0.1, 0.01, 0.001, 0.0001] {
            // These take some 10,000 runs each.
            let trials = if fault == Fault::Hidden && share < 0.001 { TRIALS / 3 } else { TRIALS };
            let name = format!("Piecewise, {name}, {}%", share * 100.0);
            compare(&name, trials, |seed| piecewise::generate(seed, share, contract, fault));
        }
    }
    let mut sort_gain = f64::INFINITY;
    for length in [4, 8] {
        for (name, mutation) in mutants::SORTS {
            let gain =
                compare(&format!("Bubble sort of {length}, {name}"), TRIALS, |_| mutants::sort(length, mutation));
            if mutation == mutants::Sort::Tolerant {
                sort_gain = sort_gain.min(gain);
            }
        }
    }
    for (name, mutation) in mutants::ROOTS {
        compare(&format!("Newton's square root, {name}"), TRIALS, |_| mutants::square_root(mutation));
    }
    let [early, late] = step_times();
    println!("\nA step in 3 dimensions: {early:.2} ms at 1,000 points, {late:.2} ms at 10,000.\n");
    let targets = [
        (format!("{LEAST_GAIN} times fewer runs on the sort with a tolerance"), sort_gain >= LEAST_GAIN),
        (format!("under {MOST_MILLISECONDS} ms a step"), early < MOST_MILLISECONDS),
        (format!("at most {MOST_GROWTH} times that at 10,000 points"), late <= MOST_GROWTH * early),
    ];
    for (target, met) in &targets {
        println!("{}: {target}", if *met { "met" } else { "MISSED" });
    }
    exit_code(Ok(targets.iter().all(|(_, met)| *met)))
}

/// Prints a row, and gives how many times more runs random testing needs.
fn compare(name: &str, trials: u64, program: impl Fn(u64) -> Program + Sync) -> f64 {
    let both = |seed| (program(seed).runs_of_learn(seed), program(seed).runs_of_random(seed));
    let (learned, random): (Vec<u64>, Vec<u64>) = (1..=trials).into_par_iter().map(both).unzip();
    let (learned, random) = (Mean::of(&learned, trial::MOST_LEARNED), Mean::of(&random, trial::MOST_RANDOM));
    let gain = random.value / learned.value;
    println!("| {name} | {trials} | {learned} | {random} | {gain:.1} |");
    gain
}

/// The mean milliseconds of the 400 steps round the 1,000th, and round the 10,000th, on a function with no fault.
fn step_times() -> [f64; 2] {
    let (sender, moments) = std::sync::mpsc::channel();
    let waves = move |x: &[f64]| {
        sender.send(Instant::now()).expect("the receiver outlives the search");
        vec![(3.0 * x[0]).sin() * (2.0 * x[1]).cos() + (x[2] * x[0]).sin()]
    };
    let mut program = Program::new(3, [-2.0, 2.0], waves, |_, y| 2.001 - y[0]);
    learn::learn(&mut program, &Settings { runs: Some(10_201), ..Settings::default() });
    let moments: Vec<Instant> = moments.try_iter().collect();
    [1_000, 10_000].map(|at| (moments[at + 200] - moments[at - 200]).as_secs_f64() * 1e3 / 400.0)
}
