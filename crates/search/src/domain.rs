//! The values of one cell, numbered in order so that neighbours differ by one.

use subject::{Cell, Scalar};

/// A value's number. Floats count from zero, and both zeros are one value.
pub type Ordinal = i128;

#[derive(Clone, Debug)]
pub struct Domain {
    pub scalar: Scalar,
    pub low: Ordinal,
    pub high: Ordinal,
    /// Sorted. Where there are any, an ordinal is an index into them.
    choices: Vec<u64>,
}

/// Which floats a search takes, and how it orders them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Floats {
    Finite,
    /// A range with no end goes on through the infinity to the NaNs.
    Every,
    /// Every bit pattern, as a signed integer.
    AsBits,
}

/// Beyond this magnitude, an end of a range is the type's and not the user's.
const UNBOUNDED: f64 = 1e30;

impl Domain {
    pub fn new(cell: &Cell) -> Domain {
        let mut domain = Domain { scalar: cell.scalar, low: 0, high: 0, choices: Vec::new() };
        (domain.low, domain.high) = (domain.ordinal(cell.low), domain.ordinal(cell.high));
        if cell.scalar.is_float() {
            let largest = domain.ordinal(cell.scalar.ty().float_bits(f64::INFINITY) as u64) - 1;
            (domain.low, domain.high) = (domain.low.max(-largest).min(domain.high), domain.high.min(largest));
            domain.high = domain.high.max(domain.low);
        }
        let mut choices: Vec<u64> =
            cell.choices.iter().copied().filter(|&bits| domain.contains(domain.ordinal(bits))).collect();
        choices.sort_by_key(|&bits| domain.ordinal(bits));
        choices.dedup();
        if !choices.is_empty() {
            (domain.low, domain.high, domain.choices) = (0, choices.len() as Ordinal - 1, choices);
        }
        domain
    }

    pub(crate) fn with(mut self, floats: Floats) -> Domain {
        if !self.scalar.is_float() || self.is_fixed() || floats == Floats::Finite {
            return self;
        }
        let (largest, last_nan) = (self.round(f64::INFINITY) - 1, Ordinal::from(self.sign_bit() - 1));
        if floats == Floats::AsBits {
            let scalar = Scalar::Int { bits: self.scalar.ty().bits() as u8, signed: true };
            return Domain { scalar, low: !last_nan, high: last_nan, choices: Vec::new() };
        }
        self.low = if self.low == -largest { -last_nan } else { self.low };
        self.high = if self.high == largest { last_nan } else { self.high };
        self
    }

    pub(crate) fn confine(&mut self, ends: [u64; 2]) {
        let [low, high] = ends.map(|end| self.ordinal(end));
        if self.choices.is_empty() && low.max(self.low) <= high.min(self.high) {
            (self.low, self.high) = (low.max(self.low), high.min(self.high));
        }
    }

    pub fn ordinal(&self, bits: u64) -> Ordinal {
        if !self.choices.is_empty() {
            return self.choices.iter().position(|&choice| choice == bits).unwrap_or(0) as Ordinal;
        }
        if !self.scalar.is_float() {
            return self.scalar.integer(bits);
        }
        let magnitude = Ordinal::from(bits & (self.sign_bit() - 1));
        if bits & self.sign_bit() == 0 { magnitude } else { -magnitude }
    }

    pub fn bits(&self, ordinal: Ordinal) -> u64 {
        if !self.choices.is_empty() {
            self.choices[self.clamp(ordinal) as usize]
        } else if !self.scalar.is_float() {
            ordinal as u64 & self.scalar.ty().mask() as u64
        } else if ordinal < 0 {
            -ordinal as u64 | self.sign_bit()
        } else {
            ordinal as u64
        }
    }

    /// The value as a number; for one of a few choices, its index.
    pub fn value(&self, ordinal: Ordinal) -> f64 {
        if self.scalar.is_float() { self.scalar.number(self.bits(ordinal)) } else { ordinal as f64 }
    }

    /// The ordinal of the type's nearest value, in range or not.
    pub fn round(&self, value: f64) -> Ordinal {
        if !self.scalar.is_float() {
            value.round() as Ordinal
        } else if value.is_nan() {
            0
        } else {
            self.ordinal(self.scalar.ty().float_bits(value) as u64)
        }
    }

    pub fn nearest(&self, value: f64) -> Ordinal {
        self.clamp(self.round(value))
    }

    /// `from`, moved by an amount in value and kept in range.
    pub fn moved(&self, from: Ordinal, by: f64) -> Ordinal {
        if self.scalar.is_float() {
            self.nearest(self.value(from) + by)
        } else {
            self.clamp(from.saturating_add(by.round() as Ordinal))
        }
    }

    /// The value of `to` less that of `from`, exact for integers that are close.
    pub fn difference(&self, from: Ordinal, to: Ordinal) -> f64 {
        if self.scalar.is_float() { self.value(to) - self.value(from) } else { (to - from) as f64 }
    }

    /// The value this fraction of the way from one to the other.
    pub fn between(&self, from: Ordinal, to: Ordinal, fraction: f64) -> Ordinal {
        if self.scalar.is_float() {
            self.nearest(self.value(from) * (1.0 - fraction) + self.value(to) * fraction)
        } else {
            self.moved(from, (to - from) as f64 * fraction)
        }
    }

    pub fn clamp(&self, ordinal: Ordinal) -> Ordinal {
        ordinal.clamp(self.low, self.high)
    }

    pub fn contains(&self, ordinal: Ordinal) -> bool {
        (self.low..=self.high).contains(&ordinal)
    }

    pub fn is_fixed(&self) -> bool {
        self.low == self.high
    }

    /// Whether neighbouring values are close in meaning, unlike the variants of an enum.
    pub fn is_numeric(&self) -> bool {
        self.choices.is_empty() && self.scalar != Scalar::Bool
    }

    /// Whether the ends are the user's, or those of a type so small that all its values are ordinary.
    pub fn is_bounded(&self) -> bool {
        let limit = if self.scalar.is_float() { UNBOUNDED } else { i32::MAX.into() };
        self.value(self.low) > -limit && self.value(self.high) < limit
    }

    /// The size of an ordinary value or change: 1, or less in a narrow range.
    pub fn unit(&self) -> f64 {
        self.difference(self.low, self.high).min(1.0)
    }

    pub(crate) fn sign_bit(&self) -> u64 {
        1 << (self.scalar.ty().bits() - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn floats(low: f64, high: f64) -> Domain {
        Domain::new(&Cell { scalar: Scalar::F64, low: low.to_bits(), high: high.to_bits(), choices: vec![] })
    }

    #[test]
    fn consecutive_ordinals_are_adjacent_floats() {
        let domain = floats(f64::MIN, f64::MAX);
        for value in [-1e300, -1.0, -5e-324, 0.0, 5e-324, 2.71, f64::MAX.next_down()] {
            assert_eq!(domain.value(domain.round(value) + 1), value.next_up());
        }
        assert_eq!(domain.round(-0.0), 0);
    }

    #[test]
    fn infinite_ends_become_the_largest_floats() {
        let domain = floats(f64::NEG_INFINITY, f64::INFINITY);
        assert_eq!((domain.value(domain.low), domain.value(domain.high)), (f64::MIN, f64::MAX));
    }

    #[test]
    fn every_small_integer_survives_the_round_trip() {
        let scalar = Scalar::Int { bits: 8, signed: true };
        let domain = Domain::new(&Cell { scalar, low: 0x80, high: 0x7f, choices: vec![] });
        for value in i8::MIN..=i8::MAX {
            assert_eq!(domain.bits(value.into()), u64::from(value as u8));
            assert_eq!(domain.ordinal(u64::from(value as u8)), value.into());
        }
    }

    #[test]
    fn choices_outside_the_range_are_dropped() {
        let scalar = Scalar::Int { bits: 32, signed: false };
        let domain = Domain::new(&Cell { scalar, low: 2, high: 9, choices: vec![8, 1, 4, 16] });
        assert_eq!((domain.low..=domain.high).map(|k| domain.bits(k)).collect::<Vec<_>>(), [4, 8]);
    }
}
