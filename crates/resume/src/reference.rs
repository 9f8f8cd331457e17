//! The unperturbed run of one input, by which the others are judged.

use exec::{Outcome, Rewindable};
use ir::{Phase, Type};
use subject::{Length, Shape};

use crate::{Ending, Experiment, Oracle};

/// A perturbed run may take this many times the steps of the reference run, and never fewer than `LEAST_STEP_LIMIT`.
const STEP_FACTOR: u64 = 10;
const LEAST_STEP_LIMIT: u64 = 10_000;

#[derive(Clone, Debug)]
pub struct Reference {
    pub cells: Vec<u64>,
    /// The subject's own.
    pub words: Vec<u64>,
    pub steps: u64,
    /// For each point, in the `Subject` phase.
    pub evaluations: Vec<u64>,
    /// For each word that the oracle compares, its type. Empty if there is none.
    compared: Vec<Option<Type>>,
}

impl Reference {
    /// `words` are those of the counting program.
    pub(crate) fn new(experiment: &Experiment, cells: &[u64], words: &[u64], steps: u64) -> Reference {
        let subject = &experiment.subject;
        let (words, evaluations) = words.split_at(subject.word_count);
        let (cells, words, evaluations) = (cells.to_vec(), words.to_vec(), evaluations.to_vec());
        let mut reference = Reference { cells, words, steps, evaluations, compared: Vec::new() };
        if experiment.oracle == Oracle::Same {
            reference.compared = vec![None; subject.word_count];
            let outputs = subject.result.iter().chain(subject.effects.iter().map(|(_, shape)| shape));
            outputs.for_each(|shape| reference.compare(shape));
        }
        reference
    }

    /// The most steps that a perturbed run may take.
    pub fn step_limit(&self) -> u64 {
        self.steps.saturating_mul(STEP_FACTOR).max(LEAST_STEP_LIMIT)
    }

    /// Judges a run by its outcome, the phase that it ended in, and its words.
    pub fn judge(&self, outcome: Outcome, phase: Phase, word: impl Fn(usize) -> u64) -> Ending {
        match outcome {
            Outcome::Returned if (0..self.compared.len()).all(|index| self.accepts(index, word(index))) => {
                Ending::Correct
            }
            Outcome::OutOfSteps => Ending::Hung,
            _ if outcome != Outcome::Returned && phase == Phase::Subject => Ending::Crashed,
            _ => Ending::Wrong,
        }
    }

    /// Whether the oracle lets a word end with these bits.
    pub(crate) fn accepts(&self, index: usize, bits: u64) -> bool {
        let is_nan = |ty: Type, bits: u64| ty.is_float() && ty.float(bits.into()).is_nan();
        let expected = self.words[index];
        bits == expected
            || self.compared.get(index).copied().flatten().is_none_or(|ty| is_nan(ty, bits) && is_nan(ty, expected))
    }

    pub(crate) fn judge_machine(&self, outcome: Outcome, machine: &Rewindable) -> Ending {
        let words = machine.row().as_flattened()[machine.words()].as_chunks().0;
        self.judge(outcome, machine.phase(), |index| u64::from_le_bytes(words[index]))
    }

    /// Marks the words of an output that this run used, those that say which are in use among them.
    fn compare(&mut self, shape: &Shape) {
        if let Shape::List { length: Length::Word(word), .. } | Shape::Text { length: Length::Word(word), .. } = *shape
        {
            self.compared[word] = Some(Type::I64);
        }
        match *shape {
            Shape::Leaf(word, scalar) => self.compared[word] = Some(scalar.ty()),
            Shape::Char(word) | Shape::Symbol { index: word, .. } => self.compared[word] = Some(Type::I64),
            Shape::Wide { low, high, .. } => {
                [low, high].into_iter().for_each(|word| self.compared[word] = Some(Type::I64))
            }
            Shape::Text { ref bytes, length } => {
                let used = length.resolve(bytes.len(), &self.cells, &self.words);
                bytes[..used].iter().for_each(|&word| self.compared[word] = Some(Type::I8));
            }
            Shape::Choice { tag, .. } => {
                self.compared[tag] = Some(Type::I64);
                shape.parts().nth(self.words[tag] as usize).into_iter().for_each(|part| self.compare(part));
            }
            Shape::List { ref items, length } => {
                let used = length.resolve(items.len(), &self.cells, &self.words);
                items[..used].iter().for_each(|item| self.compare(item));
            }
            Shape::Record(_) | Shape::Tuple(_) | Shape::Nothing => shape.parts().for_each(|part| self.compare(part)),
        }
    }
}
