//! The inputs of a subject, and how to draw them.

use std::f64::consts::{E, FRAC_PI_2, FRAC_PI_4, PI, TAU};

use ir::{Op, Type};
use rand::Rng as _;
use rand::seq::IndexedRandom;
use subject::{Calls, Shape, Subject};

use crate::domain::Floats;
use crate::lists::{List, lists};
use crate::{Domain, Ordinal, Rng};

/// One input: the bits of each cell.
pub type Point = Vec<u64>;

#[derive(Clone)]
pub struct Space {
    pub domains: Vec<Domain>,
    inputs: Vec<Shape>,
    pub(crate) lists: Vec<List>,
    calls: Option<Calls>,
    floats: Floats,
    /// The numbers that the program mentions.
    constants: Vec<f64>,
}

#[derive(Clone, Copy)]
enum Draw {
    /// Evenly by value, or at an everyday scale where the range has no ends.
    Value,
    /// Evenly by bit pattern, which is by order of magnitude.
    Bits,
    /// Over the orders of magnitude that quantities usually have.
    Scale,
    Round,
    End,
    Special,
}

const DRAWS: [Draw; 9] = [
    Draw::Value,
    Draw::Value,
    Draw::Value,
    Draw::Bits,
    Draw::Scale,
    Draw::Scale,
    Draw::Round,
    Draw::End,
    Draw::Special,
];
const SPECIAL: [f64; 14] =
    [0.0, 0.0, 0.0, 1.0, 1.0, 2.0, 0.5, PI, FRAC_PI_2, FRAC_PI_4, TAU, E, 90.0, f64::MIN_POSITIVE];

impl Space {
    pub(crate) fn new(subject: &Subject, floats: Floats) -> Space {
        Space {
            domains: subject.cells.iter().map(|cell| Domain::new(cell).with(floats)).collect(),
            floats,
            inputs: subject.inputs.iter().map(|(_, shape)| shape.clone()).collect(),
            lists: lists(subject),
            calls: subject.calls.clone(),
            constants: constants(subject),
        }
    }

    pub fn ordinal(&self, point: &[u64], cell: usize) -> Ordinal {
        self.domains[cell].ordinal(point[cell])
    }

    pub fn set(&self, point: &mut [u64], cell: usize, ordinal: Ordinal) {
        point[cell] = self.domains[cell].bits(ordinal);
    }

    /// The cells that can vary and that an execution with these words used.
    pub fn free_cells(&self, point: &[u64], words: &[u64]) -> Vec<usize> {
        let mut cells = Vec::new();
        self.inputs.iter().for_each(|shape| shape.for_each_cell(point, words, &mut |cell| cells.push(cell)));
        cells.retain(|&cell| !self.domains[cell].is_fixed());
        cells
    }

    /// The free cells in which one step is a small change to one value of the input. In a sequence that is the last call's.
    pub fn axes(&self, point: &[u64], words: &[u64]) -> Vec<usize> {
        let mut cells = Vec::new();
        self.inputs.iter().for_each(|shape| shape.for_each_leaf(point, words, &mut |cell, _| cells.push(cell)));
        cells.retain(|&cell| !self.domains[cell].is_fixed() && self.domains[cell].is_numeric());
        if let Some(calls) = self.calls.as_ref().filter(|calls| point[calls.count_cell] > 1) {
            cells.retain(|cell| last_call(calls, point).contains(cell));
        }
        cells
    }

    /// The cell that is to `to` what `cell` is to `from`. They differ where the last call of a sequence has moved.
    pub fn same_axis(&self, cell: usize, from: &[u64], to: &[u64]) -> usize {
        let moved = |calls| Some(last_call(calls, to)[last_call(calls, from).iter().position(|&other| other == cell)?]);
        self.calls.as_ref().and_then(moved).unwrap_or(cell)
    }

    /// Those of `cells` that hold the same value as `cell`, itself first. Moving them together keeps them equal.
    pub fn tied_to(&self, point: &[u64], cell: usize, cells: &[usize]) -> Vec<usize> {
        let (scalar, bits) = (self.domains[cell].scalar, point[cell]);
        let same = |&other: &usize| other != cell && point[other] == bits && self.domains[other].scalar == scalar;
        std::iter::once(cell).chain(cells.iter().copied().filter(same)).collect()
    }

    /// Gives each cell of a group the value that `ordinal` has in the first, as far as its range allows.
    pub fn set_all(&self, point: &mut [u64], group: &[usize], ordinal: Ordinal) {
        let bits = self.domains[group[0]].bits(ordinal);
        for &cell in group {
            let domain = &self.domains[cell];
            point[cell] = domain.bits(domain.clamp(domain.ordinal(bits)));
        }
    }

    /// How many inputs there are, if that is at most `limit`.
    pub fn count_up_to(&self, limit: u64) -> Option<u64> {
        self.domains.iter().try_fold(1u64, |count, domain| {
            count.checked_mul(u64::try_from(domain.high - domain.low + 1).ok()?).filter(|&count| count <= limit)
        })
    }

    /// The input with this number, below `count_up_to`.
    pub fn nth(&self, number: u64) -> Point {
        let mut rest = Ordinal::from(number);
        let digit = |domain: &Domain| {
            let size = domain.high - domain.low + 1;
            let ordinal = domain.low + rest % size;
            rest /= size;
            domain.bits(ordinal)
        };
        self.domains.iter().map(digit).collect()
    }

    pub fn sample(&self, rng: &mut Rng, point: &mut Point) {
        // Many cells drawn each in its own way are never all ordinary, nor all extreme.
        let shared = rng.random_bool(0.5).then(|| pick(&DRAWS, rng));
        point.clear();
        for domain in &self.domains {
            let draw = shared.unwrap_or_else(|| pick(&DRAWS, rng));
            point.push(domain.bits(self.draw_as(draw, domain, rng)));
        }
        while !point.is_empty() && self.floats == Floats::Every && rng.random_bool(0.3) {
            let cell = rng.random_range(0..point.len());
            self.change_bits(rng, point, cell);
        }
        while point.len() > 1 && rng.random_bool(0.25) {
            self.copy_a_cell(rng, point);
        }
        for list in &self.lists {
            for index in 0..list.width() {
                match rng.random_range(0..10) {
                    0 | 1 => self.sort(point, &list.column(index), false),
                    2 => self.sort(point, &list.column(index), true),
                    3 | 4 => {
                        let first = self.ordinal(point, list.items[0][index]);
                        self.set_all(point, &list.column(index), first)
                    }
                    _ => {}
                }
            }
        }
    }

    /// Copies one item of a list to another, as far as its ranges allow.
    pub(crate) fn copy_item(&self, point: &mut [u64], list: &List, from: usize, to: usize) {
        for (&from, &to) in list.items[from].iter().zip(&list.items[to]) {
            let domain = &self.domains[to];
            point[to] = domain.bits(domain.clamp(domain.ordinal(point[from])));
        }
    }

    /// Makes a list go on after one of its items with a repeat of the last one or few, as it takes to wind up a state.
    fn repeat_items(&self, rng: &mut Rng, point: &mut Point) {
        let Some(list) = self.lists.choose(rng) else { return };
        let kept = rng.random_range(1..=list.used(point).max(1));
        let period = rng.random_range(1..=kept.min(3));
        (kept..list.items.len()).for_each(|item| self.copy_item(point, list, item - period, item));
        if let Some(cell) = list.length {
            self.set(point, cell, self.domains[cell].high);
        }
    }

    /// Changes one or a few of these cells.
    pub fn mutate(&self, rng: &mut Rng, point: &mut Point, cells: &[usize]) {
        while let Some(&cell) = cells.choose(rng) {
            let (domain, current) = (&self.domains[cell], self.ordinal(point, cell));
            match rng.random_range(0..8) {
                0 => self.copy_a_cell(rng, point),
                1 => {
                    let group = self.tied_to(point, cell, cells);
                    self.set_all(point, &group, self.draw(cell, rng));
                }
                2 if !self.lists.is_empty() => self.repeat_items(rng, point),
                3 | 5 if self.floats == Floats::Every => self.change_bits(rng, point, cell),
                2..=4 => {
                    let reach = rng.random_range(0..=(domain.high - domain.low).clamp(1, 1 << 54).ilog2());
                    let steps: Ordinal = rng.random_range(1..=1 << reach);
                    self.set(point, cell, domain.clamp(if rng.random() { current + steps } else { current - steps }));
                }
                _ => self.set(point, cell, self.draw(cell, rng)),
            }
            if rng.random_bool(0.6) {
                break;
            }
        }
    }

    /// One value for a cell.
    pub fn draw(&self, cell: usize, rng: &mut Rng) -> Ordinal {
        self.draw_as(pick(&DRAWS, rng), &self.domains[cell], rng)
    }

    fn draw_as(&self, draw: Draw, domain: &Domain, rng: &mut Rng) -> Ordinal {
        let nudge = pick(&[0, 0, 0, 0, 0, 0, 1, -1], rng);
        let magnitude = match draw {
            _ if !domain.is_numeric() || domain.is_fixed() => return rng.random_range(domain.low..=domain.high),
            Draw::Value if domain.scalar.is_float() && domain.is_bounded() => {
                return domain.between(domain.low, domain.high, rng.random());
            }
            Draw::Value if domain.scalar.is_float() => rng.random::<f64>() * pick(&[1.0, 10.0, 10.0, 100.0, 1e3], rng),
            Draw::Bits if !domain.scalar.is_float() => {
                rng.random_range(0.0..f64::from(domain.scalar.ty().bits())).exp2().floor()
            }
            Draw::Value | Draw::Bits => return rng.random_range(domain.low..=domain.high),
            Draw::End => return domain.clamp(pick(&[domain.low, domain.high], rng) + nudge),
            Draw::Scale if domain.scalar.is_float() => rng.random_range(-30.0..24.0f64).exp2(),
            Draw::Scale => rng.random_range(0.0..12.0f64).exp2().floor() - 1.0,
            Draw::Round => f64::from(rng.random_range(0..=12)) * pick(&[1.0, 1.0, 1.0, 0.5, 0.1, 10.0, 100.0], rng),
            Draw::Special => match (rng.random_range(0..5), self.constants.choose(rng)) {
                (0 | 1, Some(&constant)) => constant,
                (2, _) => f64::from(rng.random_range(0..=domain.scalar.ty().bits())).exp2(),
                _ => pick(&SPECIAL, rng),
            },
        };
        let value = if rng.random() { magnitude } else { -magnitude };
        let nudge = if matches!(draw, Draw::Special) { nudge } else { 0 };
        // A value outside the range still serves as a distance from one of its ends.
        let (low, high) = (domain.value(domain.low), domain.value(domain.high));
        let mut candidates = [value, -value, if value > 0.0 { low + value } else { high + value }].into_iter();
        let inside = candidates.find(|&value| domain.contains(domain.round(value).saturating_add(nudge)));
        inside.map_or_else(|| rng.random_range(domain.low..=domain.high), |value| domain.round(value) + nudge)
    }

    /// Makes a float one that only its bits tell apart: a negative zero, an infinity, a NaN, or one with a short fraction.
    fn change_bits(&self, rng: &mut Rng, point: &mut Point, cell: usize) {
        let domain = &self.domains[cell];
        if !domain.scalar.is_float() || domain.is_fixed() {
            return;
        }
        let (sign, infinity) = (point[cell] & domain.sign_bit(), domain.bits(domain.round(f64::INFINITY)));
        let low_bits = (1 << rng.random_range(0..infinity.trailing_zeros() + 1)) - 1;
        let bits = match rng.random_range(0..7) {
            0 => point[cell] ^ domain.sign_bit(),
            1 => sign,
            2 => sign | infinity,
            3 => sign | infinity | (low_bits + 1) >> 1,
            4 => sign | point[cell] & low_bits,
            _ => point[cell] & !low_bits,
        };
        if domain.contains(domain.ordinal(bits)) {
            point[cell] = bits;
        }
    }

    /// Makes one cell equal to another, or opposite, or next to it.
    fn copy_a_cell(&self, rng: &mut Rng, point: &mut Point) {
        let (from, to) = (rng.random_range(0..point.len()), rng.random_range(0..point.len()));
        let (source, target) = (&self.domains[from], &self.domains[to]);
        let ordinal = source.ordinal(point[from]);
        let copy = if source.scalar == target.scalar { ordinal } else { target.nearest(source.value(ordinal)) };
        let copy = pick(&[copy, copy, copy, copy, -copy, copy + 1, copy - 1], rng);
        if target.contains(copy) {
            point[to] = target.bits(copy);
        }
    }

    fn sort(&self, point: &mut Point, array: &[usize], descending: bool) {
        let mut ordinals: Vec<Ordinal> = array.iter().map(|&cell| self.ordinal(point, cell)).collect();
        ordinals.sort_unstable_by_key(|&ordinal| if descending { -ordinal } else { ordinal });
        for (&cell, ordinal) in array.iter().zip(ordinals) {
            self.set(point, cell, self.domains[cell].clamp(ordinal));
        }
    }
}

fn pick<T: Copy>(options: &[T], rng: &mut Rng) -> T {
    options[rng.random_range(0..options.len())]
}

fn last_call<'a>(calls: &'a Calls, point: &[u64]) -> &'a [usize] {
    &calls.cells[(point[calls.count_cell] as usize).clamp(1, calls.cells.len()) - 1]
}

fn constants(subject: &Subject) -> Vec<f64> {
    let mut constants = Vec::new();
    for function in subject.program.functions.values() {
        for inst in function.insts() {
            let Op::Const(bits) = inst.op else { continue };
            match function.values[inst.results[0]] {
                Type::Ptr => {}
                ty @ Type::Int(_) => constants.push(ty.signed(bits).unsigned_abs() as f64),
                ty => constants.push(ty.float(bits).abs()),
            }
        }
    }
    constants.retain(|constant| constant.is_finite());
    constants.sort_by(f64::total_cmp);
    constants.dedup();
    constants
}
