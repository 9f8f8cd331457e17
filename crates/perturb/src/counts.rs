//! How runs ended, and what that makes of a point.

use std::iter::Sum;

use resume::Ending;

use crate::shuffle::mix;

/// What is known of one point.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// How often the unperturbed runs evaluate it, which is how many runs it takes to try them all.
    pub evaluations: u64,
    pub counts: Counts,
    /// The first run that was not correct.
    pub failing: Option<Case>,
    /// A few of the correct runs, drawn evenly by the seed.
    pub tolerated: Vec<Case>,
    /// The lots that those drew, in rising order.
    lots: Vec<u64>,
}

/// One perturbed run of a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Case {
    /// An index into the study's inputs.
    pub input: usize,
    /// Which evaluation of the point is changed, from 0.
    pub evaluation: u64,
}

/// The runs by their endings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub correct: u64,
    pub wrong: u64,
    pub crashed: u64,
    pub hung: u64,
}

const MOST_TOLERATED: usize = 6;
/// The normal quantile of a two-sided 95% interval.
const Z: f64 = 1.959964;

impl Tally {
    /// The order in which runs are added, and tallies merged, makes no difference.
    #[inline]
    pub(crate) fn add(&mut self, case: Case, ending: Ending, seed: u64) {
        match ending {
            Ending::Correct => self.counts.correct += 1,
            Ending::Wrong => self.counts.wrong += 1,
            Ending::Crashed => self.counts.crashed += 1,
            Ending::Hung => self.counts.hung += 1,
        }
        if ending == Ending::Correct {
            self.tolerate(case, mix(mix(seed ^ case.input as u64) ^ case.evaluation));
        } else if self.failing.is_none_or(|first| case < first) {
            self.failing = Some(case);
        }
    }

    pub(crate) fn merge(&mut self, other: &Tally) {
        self.counts = [self.counts, other.counts].into_iter().sum();
        self.failing = self.failing.into_iter().chain(other.failing).min();
        other.tolerated.iter().zip(&other.lots).for_each(|(&case, &lot)| self.tolerate(case, lot));
    }

    #[inline]
    fn tolerate(&mut self, case: Case, lot: u64) {
        if self.lots.get(MOST_TOLERATED - 1).is_none_or(|&last| lot < last) {
            let place = self.lots.partition_point(|&other| other < lot);
            self.lots.insert(place, lot);
            self.tolerated.insert(place, case);
            self.lots.truncate(MOST_TOLERATED);
            self.tolerated.truncate(MOST_TOLERATED);
        }
    }
}

impl Counts {
    pub fn runs(self) -> u64 {
        self.correct + self.wrong + self.crashed + self.hung
    }

    /// With 95% confidence, the share of correct runs among all of `space`, if these are a random sample of them:
    /// Wilson's score interval with a continuity correction, cut down to what the runs that are left could make of it.
    pub fn interval(self, space: u64) -> [f64; 2] {
        let (runs, correct, space) = (self.runs() as f64, self.correct as f64, space as f64);
        let end = |sign: f64| {
            let count = (correct + sign / 2.0).clamp(0.0, runs);
            let spread = Z * (count * (runs - count) / runs + Z * Z / 4.0).sqrt();
            (count + Z * Z / 2.0 + sign * spread) / (runs + Z * Z)
        };
        let (least, most) = (correct / space, (correct + (space - runs)) / space);
        [
            if self.correct == 0 { 0.0 } else { end(-1.0).clamp(least, most) },
            if self.correct == self.runs() { 1.0 } else { end(1.0).clamp(least, most) },
        ]
    }
}

impl Sum for Counts {
    fn sum<I: Iterator<Item = Counts>>(all: I) -> Counts {
        all.fold(Counts::default(), |a, b| Counts {
            correct: a.correct + b.correct,
            wrong: a.wrong + b.wrong,
            crashed: a.crashed + b.crashed,
            hung: a.hung + b.hung,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shuffle::Shuffle;

    fn counts(correct: u64, runs: u64) -> Counts {
        Counts { correct, wrong: runs - correct, ..Counts::default() }
    }

    #[test]
    fn a_whole_space_leaves_no_doubt() {
        assert_eq!(counts(3, 4).interval(4), [0.75, 0.75]);
        assert_eq!(counts(4, 4).interval(5), [0.8, 1.0]);
    }

    #[test]
    fn intervals_hold_the_truth_as_often_as_they_claim() {
        for (good, runs) in [(10, 30), (200, 10), (500, 100), (750, 400), (995, 50)] {
            let holds = |seed: &u64| {
                let shuffle = Shuffle::new(1000, *seed);
                let correct = (0..runs).filter(|&k| shuffle.nth(k) < good).count() as u64;
                let [low, high] = counts(correct, runs).interval(1000);
                assert!(high - low < 2.5 / (runs as f64).sqrt());
                (low..=high).contains(&(good as f64 / 1000.0))
            };
            assert!((0..400).filter(holds).count() >= 375, "{good} of 1000, in {runs} runs");
        }
    }

    #[test]
    fn the_order_of_runs_makes_no_difference() {
        let tally = |evaluations: &mut dyn Iterator<Item = u64>| {
            let mut tally = Tally::default();
            for evaluation in evaluations {
                let ending = if evaluation % 3 == 2 { Ending::Hung } else { Ending::Correct };
                tally.add(Case { input: 0, evaluation }, ending, 7);
            }
            tally
        };
        let mut merged = tally(&mut (50..99).rev());
        merged.merge(&tally(&mut (0..50).rev()));
        assert_eq!(merged, tally(&mut (0..99)));
        assert_eq!((merged.counts.hung, merged.failing.unwrap().evaluation, merged.tolerated.len()), (33, 2, 6));
    }
}
