//! The values of the variables, and the work that is left.

use domains::Interval;

pub struct Evaluator {
    /// By slot, for estimates.
    pub point: Vec<f64>,
    /// By slot, for what is certain. A variable that is out of scope is a point.
    pub region: Vec<Interval>,
    work: u64,
    pub spent: u64,
}

impl Evaluator {
    pub fn new(free: &[f64], slots: usize, work: u64) -> Evaluator {
        let mut point = free.to_vec();
        point.resize(slots, 0.0);
        Evaluator { region: point.iter().copied().map(around).collect(), point, work, spent: 0 }
    }

    pub fn charge(&mut self, work: usize) {
        self.spent += work as u64;
    }

    pub fn is_spent(&self) -> bool {
        self.spent >= self.work
    }

    /// Lets `part` use at most half of the work that is left.
    pub fn with_half<T>(&mut self, part: impl FnOnce(&mut Self) -> T) -> T {
        let all = self.work;
        self.work = self.spent.midpoint(all).min(all);
        let result = part(self);
        self.work = all;
        result
    }
}

/// NaN stands for any real, and an infinity for any beyond the doubles.
pub fn around(value: f64) -> Interval {
    match value {
        f64::INFINITY => Interval { lo: f64::MAX, hi: value },
        f64::NEG_INFINITY => Interval { lo: value, hi: f64::MIN },
        _ if value.is_nan() => Interval::ALL,
        _ => Interval::point(value),
    }
}
