//! A subject's cells and words, as the lists of numbers that the learner sees.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use formula::Expr;
use learn::{Input, Kind};
use search::{Point, Space};
use subject::{Judge, Leaf, Length, Scalar, Shape, Subject};

/// Beyond this many inputs or outputs, a model costs more than it can tell.
const MOST_AXES: usize = 128;

/// The cells that can vary. One of a few choices is known by its index.
pub struct Inputs {
    pub axes: Vec<Axis>,
    /// The cells that there was no room for, each with the axis that it copies.
    followers: Vec<(usize, usize)>,
    space: Rc<Space>,
    lowest: Point,
}

pub struct Axis {
    pub name: String,
    pub cell: usize,
}

impl Inputs {
    pub fn new(judge: &Judge, space: Rc<Space>) -> Inputs {
        let is_free = |axis: &Axis| !space.domains[axis.cell].is_fixed();
        let free = |(name, shape): &(String, Shape)| cells_of(name, shape).into_iter().filter(is_free).collect();
        let parameters: Vec<Vec<Axis>> = judge.subject.inputs.iter().map(free).collect();
        let fits = |quota: &usize| parameters.iter().map(|it| it.len().min(*quota)).sum::<usize>() <= MOST_AXES;
        let quota = (1..=MOST_AXES).rev().find(fits).unwrap_or(1);
        let (mut axes, mut followers) = (Vec::new(), Vec::new());
        for mut parameter in parameters {
            let rest = parameter.split_off(quota.min(parameter.len()));
            followers.extend(rest.iter().enumerate().map(|(k, axis)| (axis.cell, axes.len() + k % quota)));
            axes.extend(parameter);
        }
        let lowest = space.domains[..judge.input_count].iter().map(|domain| domain.bits(domain.low)).collect();
        Inputs { axes, followers, space, lowest }
    }

    pub fn ranges(&self) -> Vec<Input> {
        let range = |axis: &Axis| {
            let domain = &self.space.domains[axis.cell];
            let kind = match domain.scalar {
                Scalar::F64 => Kind::Double,
                Scalar::F32 => Kind::Single,
                Scalar::Bool | Scalar::Int { .. } => Kind::Integer,
            };
            Input { low: domain.value(domain.low), high: domain.value(domain.high), kind }
        };
        self.axes.iter().map(range).collect()
    }

    pub fn cells(&self, input: &[f64]) -> Point {
        let mut cells = self.lowest.clone();
        let own = self.axes.iter().enumerate().map(|(index, axis)| (axis.cell, index));
        for (cell, index) in own.chain(self.followers.iter().copied()) {
            self.space.set(&mut cells, cell, self.space.domains[cell].nearest(input[index]));
        }
        cells
    }

    pub fn numbers(&self, cells: &[u64]) -> Vec<f64> {
        self.axes.iter().map(|axis| self.space.domains[axis.cell].value(self.space.ordinal(cells, axis.cell))).collect()
    }

    /// A cell's number in terms of the axes, unless its axis is only an index.
    pub fn expression(&self, cell: usize) -> Option<Expr> {
        let domain = &self.space.domains[cell];
        if domain.is_fixed() {
            return Some(Expr::Constant(domain.scalar.number(self.lowest[cell])));
        }
        let axis = self.axes.iter().position(|axis| axis.cell == cell)?;
        (domain.is_numeric() || domain.scalar == Scalar::Bool).then_some(Expr::Free(axis))
    }

    pub fn has_followers(&self) -> bool {
        !self.followers.is_empty()
    }
}

/// Lengths come first, then numbers. Variants and characters go by their parameter's name.
fn cells_of(name: &str, shape: &Shape) -> Vec<Axis> {
    let (lengths, parts) = (RefCell::new(Vec::new()), RefCell::new(Vec::new()));
    let note_part = |cell| {
        parts.borrow_mut().push(Axis { name: name.to_owned(), cell });
        cell
    };
    shape.moved(&note_part, &|length| {
        if let Length::Cell(cell) = length {
            lengths.borrow_mut().push(Axis { name: format!("{name}.len()"), cell });
        }
        length
    });
    let numbers = shape.leaves(name).into_iter().map(|leaf| Axis { name: leaf.name, cell: leaf.index });
    let mut seen = BTreeSet::new();
    lengths.take().into_iter().chain(numbers).chain(parts.take()).filter(|axis| seen.insert(axis.cell)).collect()
}

/// The numbers among a subject's outputs.
pub struct Outputs<'a> {
    subject: &'a Subject,
    pub leaves: Vec<Leaf>,
}

impl Outputs<'_> {
    pub fn new(subject: &Subject) -> Outputs<'_> {
        let leaves = shapes(subject).flat_map(|(name, shape)| shape.leaves(name)).take(MOST_AXES).collect();
        Outputs { subject, leaves }
    }

    /// NaN stands for an item that this run did not use.
    pub fn numbers(&self, cells: &[u64], words: &[u64]) -> Vec<f64> {
        let mut all = vec![f64::NAN; words.len()];
        for (_, shape) in shapes(self.subject) {
            shape.for_each_output(cells, words, &mut |word, scalar| all[word] = scalar.number(words[word]));
        }
        self.leaves.iter().map(|leaf| all[leaf.index]).collect()
    }

    /// Sets each word to the value of its type that is nearest to a prediction.
    pub fn write(&self, numbers: &[f64], words: &mut [u64]) {
        for (&Leaf { index, scalar, .. }, &number) in self.leaves.iter().zip(numbers) {
            let mask = scalar.ty().mask() as i128;
            let (low, high) = match scalar {
                Scalar::F32 | Scalar::F64 => {
                    words[index] = scalar.ty().float_bits(number) as u64;
                    continue;
                }
                Scalar::Bool => (0, 1),
                Scalar::Int { signed: true, .. } => (!(mask >> 1), mask >> 1),
                Scalar::Int { .. } => (0, mask),
            };
            words[index] = ((number.round() as i128).clamp(low, high) & mask) as u64;
        }
    }
}

fn shapes(subject: &Subject) -> impl Iterator<Item = (&str, &Shape)> {
    let effects = subject.effects.iter().map(|(name, shape)| (name.as_str(), shape));
    subject.result.iter().map(|shape| ("result", shape)).chain(effects)
}
