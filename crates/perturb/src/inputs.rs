//! The inputs of a study, each with its unperturbed run.

mod all;
mod drawn;

use exec::{Outcome, Stop};
use ir::Phase;
use resume::{Reference, Rerunner};
use rustc_hash::FxHashSet;
use subject::Subject;

pub use all::TooMany;

#[derive(Default)]
pub struct Inputs {
    pub references: Vec<Reference>,
    /// For each of those, the number that it was added under.
    pub numbers: Vec<usize>,
    /// The first few that are of no use, and then the first to stop in each other way.
    pub left_out: Vec<LeftOut>,
    pub left_out_count: u64,
    /// Where `requires` stopped the first input that seamline made and it does not admit.
    pub first_rejection: Option<Stop>,
    /// The clock or an interrupt came before the last input.
    pub is_cut_short: bool,
    /// The cells in use of each admitted input that seamline made.
    seen: FxHashSet<Vec<u64>>,
}

/// An input whose unperturbed run does not return, or breaks the contract.
pub struct LeftOut {
    pub number: usize,
    pub cells: Vec<u64>,
    pub words: Vec<u64>,
    pub outcome: Outcome,
    pub stop: Stop,
}

/// What became of an input that seamline made.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Kept,
    Rejected,
    Repeated,
    LeftOut(Outcome),
}

const MOST_LEFT_OUT_ALIKE: usize = 10;
const MOST_LEFT_OUT: usize = 30;
const MOST_INPUTS: usize = 1 << 20;
/// The references of one study take about this many numbers at most.
const MOST_NUMBERS: usize = 1 << 26;

impl Inputs {
    /// Adds an input that the user gave, or leaves it out. The rerunner is left as its run ends.
    pub fn add(&mut self, rerunner: &mut Rerunner, cells: &[u64], number: usize) {
        let run = rerunner.reference(cells, search::STEP_LIMIT);
        self.file(rerunner, cells, number, run);
    }

    /// Drops all but the input with this number. False if there is none.
    pub fn keep_only(&mut self, number: usize) -> bool {
        let Some(index) = self.numbers.iter().position(|&other| other == number) else { return false };
        (self.references, self.numbers) = (vec![self.references.swap_remove(index)], vec![number]);
        true
    }

    /// Adds an input that seamline made, if it is admitted and new.
    fn offer(&mut self, subject: &Subject, rerunner: &mut Rerunner, cells: &[u64]) -> Fate {
        let run = rerunner.reference(cells, search::STEP_LIMIT);
        let (executor, outcome) = (rerunner.executor(), run.as_ref().err().copied());
        // An input on which `requires` cannot even be evaluated does not satisfy it.
        if outcome == Some(Outcome::Rejected)
            || outcome == Some(Outcome::Faulted) && executor.stop().phase == Phase::Setup
        {
            self.first_rejection.get_or_insert_with(|| executor.stop());
            return Fate::Rejected;
        }
        if !self.seen.insert(values_in_use(subject, cells, executor.words())) {
            return Fate::Repeated;
        }
        self.file(rerunner, cells, self.references.len() + 1, run);
        outcome.map_or(Fate::Kept, Fate::LeftOut)
    }

    fn file(&mut self, rerunner: &Rerunner, cells: &[u64], number: usize, run: Result<Reference, Outcome>) {
        match run {
            Ok(reference) => {
                self.references.push(reference);
                self.numbers.push(number);
            }
            Err(outcome) => {
                self.left_out_count += 1;
                let (stop, words) = (rerunner.executor().stop(), rerunner.executor().words());
                let is_new = self.left_out.iter().all(|other| !other.stops_as(&stop));
                if self.left_out.len() < if is_new { MOST_LEFT_OUT } else { MOST_LEFT_OUT_ALIKE } {
                    self.left_out.push(LeftOut { number, cells: cells.to_vec(), words: words.to_vec(), outcome, stop });
                }
            }
        }
    }

    /// Whether memory has no room for more.
    pub fn is_full(&self) -> bool {
        let size = |it: &Reference| 2 * it.cells.len() + 2 * it.words.len() + it.evaluations.len();
        let count = self.references.len();
        count > MOST_INPUTS || self.references.last().is_some_and(|last| count * size(last) > MOST_NUMBERS)
    }
}

impl LeftOut {
    /// Whether it has this kind of fault, at this place.
    pub fn stops_as(&self, stop: &Stop) -> bool {
        (self.stop.kind, self.stop.stack.first()) == (stop.kind, stop.stack.first())
    }
}

/// What tells one input from another.
fn values_in_use(subject: &Subject, cells: &[u64], words: &[u64]) -> Vec<u64> {
    let mut values = Vec::new();
    for (_, shape) in &subject.inputs {
        shape.for_each_cell(cells, words, &mut |cell| values.push(cells[cell]));
        values.push(values.len() as u64);
    }
    values
}
