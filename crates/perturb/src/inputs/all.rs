//! Every input that `requires` admits.
//!
//! An odometer whose wheels are the cells in use. A length or a variant comes before the cells that it brings into
//! use, and those are found anew each time it turns, so the unused end of a list is never counted through.

use resume::Rerunner;
use search::Domain;
use subject::Subject;

use super::Inputs;

/// Why not every input can be tried.
#[derive(Debug, PartialEq, Eq)]
pub enum TooMany {
    /// The ranges of the cells hold more than `most` inputs. `widest` is the cell with the most values.
    Candidates { most: u64, widest: usize },
    /// `requires` admits more than this many.
    Admitted(usize),
}

const MOST_CANDIDATES: u64 = 1 << 24;

impl Inputs {
    pub fn all(subject: &Subject, rerunner: &mut Rerunner, is_spent: &dyn Fn() -> bool) -> Result<Inputs, TooMany> {
        let (mut inputs, mut odometer) = (Inputs::default(), Odometer::new(subject));
        let no_lengths = vec![0; subject.word_count];
        for _ in 0..MOST_CANDIDATES {
            odometer.add_wheels(subject, &no_lengths)?;
            inputs.offer(subject, rerunner, &odometer.cells);
            odometer.add_wheels(subject, rerunner.executor().words())?;
            if inputs.is_full() {
                return Err(TooMany::Admitted(inputs.references.len() - 1));
            }
            if !odometer.turn() {
                return Ok(inputs);
            }
            if is_spent() {
                return Ok(Inputs { is_cut_short: true, ..inputs });
            }
        }
        Err(odometer.too_many())
    }
}

struct Odometer {
    domains: Vec<Domain>,
    cells: Vec<u64>,
    /// The cells in use, the slowest first.
    wheels: Vec<usize>,
    /// For each cell that is a wheel, how far it has turned.
    turns: Vec<Option<u128>>,
}

impl Odometer {
    fn new(subject: &Subject) -> Odometer {
        let domains: Vec<Domain> = subject.cells.iter().map(Domain::new).collect();
        let cells = domains.iter().map(|domain| value(domain, 0)).collect();
        Odometer { turns: vec![None; domains.len()], domains, cells, wheels: Vec::new() }
    }

    fn add_wheels(&mut self, subject: &Subject, words: &[u64]) -> Result<(), TooMany> {
        let known = self.wheels.len();
        for (_, shape) in &subject.inputs {
            shape.for_each_cell(&self.cells, words, &mut |cell| {
                if self.turns[cell].is_none() {
                    self.turns[cell] = Some(0);
                    self.wheels.push(cell);
                }
            });
        }
        let candidates = || self.wheels.iter().map(|&cell| size(&self.domains[cell])).fold(1, u128::saturating_mul);
        if self.wheels.len() > known && candidates() > MOST_CANDIDATES.into() { Err(self.too_many()) } else { Ok(()) }
    }

    /// False after the last input.
    fn turn(&mut self) -> bool {
        while let Some(&cell) = self.wheels.last() {
            let domain = &self.domains[cell];
            self.turns[cell] = self.turns[cell].map(|turns| turns + 1).filter(|&turns| turns < size(domain));
            self.cells[cell] = value(domain, self.turns[cell].unwrap_or(0));
            if self.turns[cell].is_some() {
                return true;
            }
            self.wheels.pop();
        }
        false
    }

    fn too_many(&self) -> TooMany {
        let widest = self.wheels.iter().rev().copied().max_by_key(|&cell| size(&self.domains[cell]));
        TooMany::Candidates { most: MOST_CANDIDATES, widest: widest.unwrap_or(0) }
    }
}

/// A domain takes the two zeros for one value, so the negative one comes last here.
fn size(domain: &Domain) -> u128 {
    let has_negative_zero = domain.scalar.is_float() && domain.contains(0) && !domain.is_fixed();
    (domain.high - domain.low) as u128 + 1 + u128::from(has_negative_zero)
}

fn value(domain: &Domain, turns: u128) -> u64 {
    let ordinal = domain.low + turns as i128;
    if ordinal > domain.high { domain.scalar.ty().float_bits(-0.0) as u64 } else { domain.bits(ordinal) }
}
