//! One program under both methods, and the statistics of many.

use std::fmt;

use learn::{Input, Kind, Outcome, Problem, Settings};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// A trial is given up after so many runs.
pub const MOST_LEARNED: u64 = 50_000;
pub const MOST_RANDOM: u64 = 10_000_000;

type Function = Box<dyn Fn(&[f64]) -> Vec<f64>>;
type Margin = Box<dyn Fn(&[f64], &[f64]) -> f64>;

pub struct Program {
    inputs: Vec<Input>,
    function: Function,
    /// The contract: negative where it breaks.
    margin: Margin,
}

impl Program {
    pub fn new(
        inputs: usize,
        [low, high]: [f64; 2],
        function: impl Fn(&[f64]) -> Vec<f64> + 'static,
        margin: impl Fn(&[f64], &[f64]) -> f64 + 'static,
    ) -> Program {
        let inputs = vec![Input { low, high, kind: Kind::Double }; inputs];
        Program { inputs, function: Box::new(function), margin: Box::new(margin) }
    }

    pub fn runs_of_learn(mut self, seed: u64) -> u64 {
        learn::learn(&mut self, &Settings { seed, runs: Some(MOST_LEARNED), ..Settings::default() }).runs
    }

    pub fn runs_of_random(self, seed: u64) -> u64 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let fails = |_: &u64| {
            let input: Vec<f64> = self.inputs.iter().map(|input| random.random_range(input.low..=input.high)).collect();
            self.run(&input).violated
        };
        (1..MOST_RANDOM).find(fails).unwrap_or(MOST_RANDOM)
    }

    fn run(&self, input: &[f64]) -> Outcome {
        let outputs = (self.function)(input);
        Outcome { violated: (self.margin)(input, &outputs) < 0.0, outputs }
    }
}

impl Problem for Program {
    fn inputs(&self) -> Vec<Input> {
        self.inputs.clone()
    }

    fn admits(&mut self, _input: &[f64]) -> bool {
        true
    }

    fn execute(&mut self, input: &[f64]) -> Option<Outcome> {
        Some(self.run(input))
    }

    fn margin(&mut self, input: &[f64], outputs: &[f64]) -> f64 {
        (self.margin)(input, outputs)
    }
}

pub struct Mean {
    pub value: f64,
    /// Half of the 95% confidence interval.
    error: f64,
    /// Trials that count as the limit, though they needed more.
    given_up: usize,
}

impl Mean {
    pub fn of(runs: &[u64], limit: u64) -> Mean {
        let count = runs.len() as f64;
        let value = runs.iter().sum::<u64>() as f64 / count;
        let variance = runs.iter().map(|&runs| (runs as f64 - value).powi(2)).sum::<f64>() / (count - 1.0);
        // Student's quantile, by the first terms of its series in the degrees of freedom.
        let quantile = 1.96 + 2.37 / (count - 1.0) + 2.82 / (count - 1.0).powi(2);
        let given_up = runs.iter().filter(|&&runs| runs == limit).count();
        Mean { value, error: quantile * (variance / count).sqrt(), given_up }
    }
}

impl fmt::Display for Mean {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let decimals = usize::from(self.value < 100.0);
        write!(out, "{:.decimals$} ± {:.decimals$}", self.value, self.error)?;
        if self.given_up > 0 { write!(out, " ({} given up)", self.given_up) } else { Ok(()) }
    }
}
