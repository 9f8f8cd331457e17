//! Which runs are made, and by which thread.
//!
//! With no limit in sight, all runs are one round. Otherwise they are taken in a seeded random order, a round at a
//! time, and a round counts only once it is whole: the runs that end first are no fair sample of it.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use resume::{Reference, Run};

use crate::Tally;
use crate::shuffle::Shuffle;

pub struct Schedule<'a> {
    references: &'a [Reference],
    threads: usize,
    /// Absent if all runs are one round.
    order: Option<Shuffle>,
    /// How many runs are to be made, if there is time.
    wanted: u64,
    planned: u64,
    done: u64,
    start: Instant,
    deadline: Option<Instant>,
    /// What is left of the latest round.
    waiting: VecDeque<Part>,
    /// The work that is handed out at a time.
    grain: f64,
    rounds: Vec<Round>,
    /// How many rounds, from the first, are in `tallies`.
    counted: usize,
    pub tallies: Vec<Tally>,
}

/// Some runs on one input.
pub struct Part {
    pub input: usize,
    /// Sorted. With none, all runs.
    pub sample: Option<Vec<Run>>,
    /// This is one of `shares` parts, from 0, that divide those runs among them.
    pub share: usize,
    pub shares: usize,
    /// About how many runs that makes.
    pub size: u64,
}

struct Round {
    parts_left: usize,
    tallies: Vec<Tally>,
}

/// The first round is made however late it is, so it holds little work.
const FIRST_ROUND_WORK: f64 = 1e7;
const MOST_IN_FIRST_ROUND: u64 = 256;
const MOST_IN_ROUND: u64 = 1 << 20;
const GROWTH: u64 = 8;
/// An interrupt loses a round, so one takes this long, or a quarter of the time so far.
const ROUND_TIME: Duration = Duration::from_secs(1);
const GRAINS_A_THREAD: f64 = 32.0;

impl<'a> Schedule<'a> {
    pub fn new(
        references: &'a [Reference],
        tallies: Vec<Tally>,
        (most_runs, deadline): (Option<u64>, Option<Instant>),
        seed: u64,
        threads: usize,
    ) -> Schedule<'a> {
        let space = tallies.iter().map(|tally| tally.evaluations).sum();
        let wanted = most_runs.map_or(space, |most| most.min(space));
        Schedule {
            references,
            threads,
            order: (wanted < space || deadline.is_some()).then(|| Shuffle::new(space, seed)),
            wanted,
            planned: 0,
            done: 0,
            start: Instant::now(),
            deadline,
            waiting: VecDeque::new(),
            grain: 0.0,
            rounds: Vec::new(),
            counted: 0,
            tallies,
        }
    }

    pub fn is_random(&self) -> bool {
        self.order.is_some()
    }

    pub fn is_over(&self) -> bool {
        self.waiting.is_empty() && (self.planned == self.wanted || self.round_size() == 0)
    }

    /// How many runs are done, of how many.
    pub fn progress(&self) -> (u64, u64) {
        (self.done, self.wanted)
    }

    /// More work, and the round that it belongs to.
    pub fn take(&mut self) -> Option<(usize, Vec<Part>)> {
        if self.waiting.is_empty() {
            self.plan_round()?;
        }
        let (mut parts, mut taken) = (Vec::new(), 0.0);
        while taken < self.grain
            && let Some(part) = self.waiting.pop_front()
        {
            taken += self.work(&part);
            parts.push(part);
        }
        Some((self.rounds.len() - 1, parts))
    }

    /// Takes in the runs of some parts, of which `finished` were not stopped.
    pub fn give(&mut self, round: usize, finished: usize, tallies: &[Tally]) {
        self.done += tallies.iter().map(|tally| tally.counts.runs()).sum::<u64>();
        if !self.is_random() {
            return merge(&mut self.tallies, tallies);
        }
        merge(&mut self.rounds[round].tallies, tallies);
        self.rounds[round].parts_left -= finished;
        while let Some(round) = self.rounds.get_mut(self.counted).filter(|round| round.parts_left == 0) {
            merge(&mut self.tallies, &std::mem::take(&mut round.tallies));
            self.counted += 1;
        }
    }

    fn plan_round(&mut self) -> Option<()> {
        let size = Some(self.round_size().min(self.wanted - self.planned)).filter(|&size| size > 0)?;
        let whole = |(input, reference)| Part { input, sample: None, share: 0, shares: 1, size: run_count(reference) };
        let parts: Vec<Part> = match &self.order {
            Some(order) => self.parts_of((self.planned..self.planned + size).map(|k| order.nth(k)).collect()),
            None => self.references.iter().enumerate().map(whole).filter(|part| part.size > 0).collect(),
        };
        self.planned += size;
        let total: f64 = parts.iter().map(|part| self.work(part)).sum();
        self.grain = total / (GRAINS_A_THREAD * self.threads as f64);
        // Each share costs a start of its own, so an input is divided only if it would keep other threads waiting.
        let most_shares = if self.threads == 1 { 1 } else { 3 * self.threads as u64 };
        for part in parts {
            let shares = ((self.work(&part) / total * most_shares as f64).round() as u64).clamp(1, part.size) as usize;
            let size = part.size / shares as u64;
            self.waiting.extend((1..shares).map(|share| Part {
                sample: part.sample.clone(),
                share,
                shares,
                size,
                ..part
            }));
            self.waiting.push_back(Part { shares, size, ..part });
        }
        self.rounds.push(Round { parts_left: self.waiting.len(), tallies: vec![Tally::default(); self.tallies.len()] });
        Some(())
    }

    /// The clock sets the sizes of rounds, but has a say in the results only if there is a deadline.
    fn round_size(&self) -> u64 {
        if !self.is_random() {
            return self.wanted;
        }
        if self.done == 0 {
            let costliest = self.references.iter().map(run_cost).fold(1.0, f64::max);
            return ((FIRST_ROUND_WORK / costliest) as u64).clamp(1, MOST_IN_FIRST_ROUND);
        }
        let elapsed = self.start.elapsed();
        let runs_in = |time: Duration| (self.done as f64 * time.div_duration_f64(elapsed)) as u64;
        let size = runs_in(ROUND_TIME.max(elapsed / 4)).clamp(1, MOST_IN_ROUND).min(GROWTH * self.planned);
        let Some(deadline) = self.deadline else { return size };
        let room = runs_in(deadline.saturating_duration_since(Instant::now())).saturating_sub(self.planned - self.done);
        match self.wanted - self.planned {
            left if left <= room => size,
            _ if room < self.done / 16 => 0,
            _ => size.min(room * 3 / 4),
        }
    }

    /// Runs are numbered by input, then by point, then by evaluation.
    fn parts_of(&self, mut numbers: Vec<u64>) -> Vec<Part> {
        numbers.sort_unstable();
        let (mut numbers, mut first, mut parts) = (numbers.into_iter().peekable(), 0, Vec::new());
        for (input, reference) in self.references.iter().enumerate() {
            let mut sample = Vec::new();
            for (point, &count) in reference.evaluations.iter().enumerate() {
                while let Some(number) = numbers.next_if(|&number| number < first + count) {
                    sample.push(Run { point, evaluation: number - first });
                }
                first += count;
            }
            if !sample.is_empty() {
                parts.push(Part { input, size: sample.len() as u64, sample: Some(sample), share: 0, shares: 1 });
            }
        }
        parts
    }

    fn work(&self, part: &Part) -> f64 {
        part.size as f64 * run_cost(&self.references[part.input])
    }
}

pub fn run_count(reference: &Reference) -> u64 {
    reference.evaluations.iter().sum()
}

/// The work of one run from the start, in units of about a nanosecond.
pub fn run_cost(reference: &Reference) -> f64 {
    (50 + reference.cells.len() as u64 + reference.steps + run_count(reference)) as f64
}

fn merge(tallies: &mut [Tally], others: &[Tally]) {
    tallies.iter_mut().zip(others).for_each(|(tally, other)| tally.merge(other));
}
