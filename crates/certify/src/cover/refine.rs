//! Splits cells until each is settled. Half of the work goes to the worst margin, which finds a failure soon, and half
//! to the largest cell, which leaves little of the range open when the budget ends.

use std::collections::BinaryHeap;

use boundary::Reversal;
use rand::Rng;
use search::{Session, Spent, Work};
use subject::{Subject, Universal};

use super::examine::{Examiner, Finding};
use super::monotone::Slack;
use super::{Claim, Cover, Piece};
use crate::Region;

pub(crate) struct Refinement<'a> {
    examiner: Examiner<'a>,
    claim: Claim,
    cells: Vec<Cell>,
    /// The open cells by their excess and by their size, each with the work that it has had.
    queues: [(BinaryHeap<(u64, usize)>, Work); 2],
    exhausted_inputs: f64,
    costly_splits: usize,
    /// What kept the latest cell open, and one that cannot be split. Each reads on from "it".
    doubt: Option<String>,
    obstacle: Option<String>,
}

pub(crate) enum Progress {
    Covered,
    /// The failure of a single run is with the session.
    Refuted(Vec<Reversal>),
    /// More work may help.
    Paused,
    Stuck(String),
}

enum Cell {
    Waiting(Box<Waiting>),
    /// The index of its lower part, which the upper one follows.
    Split(Piece, usize),
    Leaf(Piece, Slack),
}

#[derive(Clone)]
struct Waiting {
    region: Region,
    halvings: Vec<u16>,
    may_trim: bool,
}

enum Step {
    Done(Finding),
    Split { piece: Piece, parts: [Waiting; 2], excess: f64, reason: String },
}

/// With more, the cover would take too much memory.
const MOST_CELLS: usize = 600_000;
/// Where something unknown takes part, no split may ever settle a cell.
const MOST_CELLS_WITH_UNKNOWNS: usize = 40_000;
const FEW_INPUTS: f64 = 64.0;
/// A cell is exhausted if that adds no more than this share to the inputs exhausted so far.
const EXHAUSTION_GROWTH: f64 = 1.0 / 16.0;
const PROBES: usize = 32;
/// A cell counts as one run, yet following an endless loop takes this much. With no clock, only a few such are split.
const COSTLY_WORK: Work = 15_000_000;
const MOST_COSTLY_SPLITS: usize = 8;

impl<'a> Refinement<'a> {
    pub fn new(flat: &'a Universal, subject: &Subject, range: &Region, claim: Claim) -> Result<Refinement<'a>, String> {
        let whole = Waiting { region: range.clone(), halvings: vec![0; range.len()], may_trim: true };
        Ok(Refinement {
            examiner: Examiner::new(flat, subject, range, claim)?,
            claim,
            cells: vec![Cell::Waiting(Box::new(whole))],
            queues: [(); 2].map(|()| (BinaryHeap::from([(0, 0)]), 0)),
            exhausted_inputs: 0.0,
            costly_splits: 0,
            doubt: None,
            obstacle: None,
        })
    }

    /// Goes on for about so much work.
    pub fn advance(&mut self, session: &mut Session, work: Work) -> Result<Progress, Spent> {
        let end = session.meter.work().saturating_add(work);
        let most_cells = if self.examiner.runner.is_exact { MOST_CELLS } else { MOST_CELLS_WITH_UNKNOWNS };
        while session.meter.work() < end {
            let turn = usize::from(self.queues[1].1 < self.queues[0].1);
            let Some(&(_, index)) = self.queues[turn].0.peek() else { return Ok(self.conclusion()) };
            let Cell::Waiting(waiting) = &self.cells[index] else {
                self.queues[turn].0.pop();
                continue;
            };
            if self.cells.len() >= most_cells {
                return Ok(Progress::Stuck(format!(
                    "it needs more than {} cells, and {}",
                    most_cells / 2,
                    self.doubt()
                )));
            }
            let (start, count) = (session.meter.work(), waiting.region.count());
            let step = self.step(session, waiting, &mut |session, region| self.examiner.exhaust(session, region))?;
            let cost = session.meter.work() - start;
            self.queues[turn].1 += cost;
            if let Step::Split { reason, .. } = &step
                && cost >= COSTLY_WORK
                && session.meter.budget().time.is_none()
            {
                self.costly_splits += 1;
                if self.costly_splits > MOST_COSTLY_SPLITS {
                    return Ok(Progress::Stuck(format!("it {}", self.obstacle.insert(reason.clone()))));
                }
            }
            self.cells[index] = match step {
                Step::Done(Finding::Settled(piece, slack)) => {
                    self.exhausted_inputs += if piece == Piece::Exhausted { count } else { 0.0 };
                    Cell::Leaf(piece, slack)
                }
                Step::Done(Finding::Refuted(reversals)) => {
                    self.cells[index] = Cell::Leaf(Piece::Failing, Slack::default());
                    return Ok(Progress::Refuted(reversals));
                }
                Step::Done(Finding::Open(doubt)) => {
                    self.obstacle.get_or_insert(doubt.reason);
                    Cell::Leaf(Piece::Open, Slack::default())
                }
                Step::Split { piece, parts, excess, reason } => {
                    self.doubt = Some(reason);
                    parts.into_iter().for_each(|part| self.wait(part, excess));
                    Cell::Split(piece, self.cells.len() - 2)
                }
            };
        }
        Ok(Progress::Paused)
    }

    fn step(
        &self,
        session: &mut Session,
        waiting: &Waiting,
        exhaust: &mut dyn FnMut(&mut Session, &Region) -> Result<Finding, Spent>,
    ) -> Result<Step, Spent> {
        let Waiting { region, halvings, may_trim } = waiting;
        let doubt = match self.examiner.bound(session, region)? {
            Finding::Open(doubt) => doubt,
            settled => return Ok(Step::Done(settled)),
        };
        let affordable = FEW_INPUTS.max(2.0 * doubt.cost_in_runs).max(self.exhausted_inputs * EXHAUSTION_GROWTH);
        if self.examiner.runner.is_exact && region.count() <= affordable {
            return Ok(Step::Done(match exhaust(session, region)? {
                Finding::Open(_) => Finding::Open(doubt),
                settled => settled,
            }));
        }
        let Some((input, last, halves)) = doubt.split(region, halvings, *may_trim) else {
            return Ok(Step::Done(Finding::Open(doubt)));
        };
        let mut halvings = halvings.clone();
        halvings[input] += u16::from(halves);
        let parts =
            region.split(input, last).map(|region| Waiting { region, halvings: halvings.clone(), may_trim: halves });
        let piece = Piece::Split { input, last: region[input].bits(last) };
        Ok(Step::Split { piece, parts, excess: doubt.excess, reason: doubt.reason })
    }

    fn wait(&mut self, part: Waiting, excess: f64) {
        // The bits of floats that are not negative are in their order.
        let keys = [excess, part.region.share_of(&self.examiner.range)].map(|key| key.abs().to_bits());
        self.queues.iter_mut().zip(keys).for_each(|((queue, _), key)| queue.push((key, self.cells.len())));
        self.cells.push(Cell::Waiting(Box::new(part)));
    }

    fn conclusion(&self) -> Progress {
        if let Some(obstacle) = &self.obstacle {
            return Progress::Stuck(format!("it {obstacle}"));
        }
        let (tree, slacks) = self.preorder();
        self.examiner.check_total(&tree, &slacks).map_or_else(Progress::Stuck, |()| Progress::Covered)
    }

    /// What keeps cells open.
    pub fn doubt(&self) -> String {
        format!("it {}", self.obstacle.as_deref().or(self.doubt.as_deref()).unwrap_or("was not examined"))
    }

    pub fn cover(&self) -> Cover {
        Cover { claim: self.claim, tree: self.preorder().0 }
    }

    fn preorder(&self) -> (Vec<Piece>, Vec<Slack>) {
        let (mut tree, mut slacks, mut pending) = (Vec::new(), Vec::new(), vec![0]);
        while let Some(index) = pending.pop() {
            let (piece, slack) = match &self.cells[index] {
                Cell::Waiting(_) => (&Piece::Open, Some(Slack::default())),
                Cell::Leaf(piece, slack) => (piece, Some(*slack)),
                Cell::Split(piece, lower) => {
                    pending.extend([lower + 1, *lower]);
                    (piece, None)
                }
            };
            tree.push(piece.clone());
            slacks.extend(slack);
        }
        (tree, slacks)
    }

    /// How many more tests the cover would take, by random descents (Knuth, "Estimating the efficiency of backtrack
    /// programs", 1975). None if some cell can never be settled, or if there was no time for a descent.
    pub fn tests_to_come(&self, session: &mut Session) -> Option<f64> {
        let waiting =
            self.cells.iter().filter_map(|cell| if let Cell::Waiting(it) = cell { Some(&**it) } else { None });
        let waiting: Vec<&Waiting> = waiting.collect();
        if waiting.is_empty() || self.obstacle.is_some() {
            return None;
        }
        let mut estimates = Vec::new();
        while estimates.len() < PROBES {
            let start = waiting[session.rng.random_range(0..waiting.len())];
            let Ok(estimate) = self.descend(session, start.clone()) else { break };
            estimates.push(estimate?);
        }
        let mean = estimates.iter().sum::<f64>() / estimates.len() as f64;
        Some(mean * waiting.len() as f64).filter(|estimate| estimate.is_finite())
    }

    fn descend(&self, session: &mut Session, mut waiting: Waiting) -> Result<Option<f64>, Spent> {
        let (mut tests, mut peers) = (0.0, 1.0);
        loop {
            tests += peers;
            let mut count = |_: &mut Session, region: &Region| {
                tests += peers * region.count();
                Ok(Finding::Settled(Piece::Exhausted, Slack::default()))
            };
            match self.step(session, &waiting, &mut count)? {
                Step::Split { parts: [lower, upper], .. } => waiting = if session.rng.random() { lower } else { upper },
                Step::Done(Finding::Settled(..)) => return Ok(Some(tests)),
                Step::Done(_) => return Ok(None),
            }
            peers *= 2.0;
        }
    }
}
