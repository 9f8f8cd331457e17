//! A contract that runs without its function, on outputs that come from elsewhere.

use crate::Subject;

/// A subject that takes the function's outputs from extra cells, in place of calling it.
#[derive(Clone, Debug)]
pub struct Judge {
    /// Its shapes are those of the function's own subject. The extra cells are bounded at zero, which asks for
    /// [`Ask::Admission`].
    pub subject: Subject,
    /// The cells of the function's inputs. The question follows them, then a cell for each of `output_count` words.
    pub input_count: usize,
    /// The words of the lists' lengths and of the outputs. The margin follows them.
    pub output_count: usize,
}

/// What a run of a judge is to tell. Each rejects an input that `requires` does not admit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ask {
    /// The lengths of the lists.
    Admission,
    /// [`Judge::ensures_margin`].
    Margin,
    /// The run ends, and writes its words, as that of the function's own subject would with these outputs.
    Verdict,
}

impl Judge {
    /// Makes `row` the cells that ask about an input and the words of its outputs.
    pub fn pose(&self, ask: Ask, input: &[u64], outputs: &[u64], row: &mut Vec<u64>) {
        row.clear();
        row.extend(&input[..self.input_count]);
        row.push(ask as u64);
        row.extend(outputs.iter().take(self.output_count));
        row.resize(self.subject.cells.len(), 0);
    }

    /// By how much `ensures` and `approximates` hold, from the words of a run that returned: negative if they do not,
    /// infinite if they do and no distance tells.
    pub fn ensures_margin(&self, words: &[u64]) -> f64 {
        match f64::from_bits(words[self.output_count]) {
            f64::MAX => f64::INFINITY,
            margin => margin,
        }
    }
}
