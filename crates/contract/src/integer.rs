//! Ranges of mathematical integers: what a term's value can be, and so how wide it must be computed.

/// An operation on two numbers. Reals have the first four only.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    /// Truncates, as in C.
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Min,
    Max,
}

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntRange {
    pub low: i128,
    pub high: i128,
}

impl IntRange {
    pub const ALL: IntRange = IntRange { low: i128::MIN, high: i128::MAX };
    pub const BOOL: IntRange = IntRange { low: 0, high: 1 };
    /// A shift by any other amount has no value.
    pub const SHIFTS: IntRange = IntRange { low: 0, high: 126 };

    pub fn at_least(low: i128) -> IntRange {
        IntRange { low, high: i128::MAX }
    }

    pub fn point(value: i128) -> IntRange {
        IntRange { low: value, high: value }
    }

    /// The values of a type, but for the upper half of an unsigned one of 128 bits.
    pub fn of_type(bits: u8, signed: bool) -> IntRange {
        let magnitude = u32::from(bits.clamp(1, 128)) - u32::from(signed);
        let high = if magnitude >= 127 { i128::MAX } else { (1 << magnitude) - 1 };
        IntRange { low: if signed { -high - 1 } else { 0 }, high }
    }

    pub fn contains(self, value: i128) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn is_within(self, other: IntRange) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn hull(self, other: IntRange) -> IntRange {
        IntRange { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn meet(self, other: IntRange) -> Option<IntRange> {
        let (low, high) = (self.low.max(other.low), self.high.min(other.high));
        (low <= high).then_some(IntRange { low, high })
    }

    /// `None` if 128 bits may not hold the result.
    pub fn abs(self) -> Option<IntRange> {
        let (a, b) = (self.low.checked_abs()?, self.high.checked_abs()?);
        Some(IntRange { low: if self.contains(0) { 0 } else { a.min(b) }, high: a.max(b) })
    }

    /// Covers every result that is defined. `None` if 128 bits may not hold one, or if none is defined.
    pub fn apply(self, operator: Operator, other: IntRange) -> Option<IntRange> {
        match operator {
            Operator::Add => self.corners(other, i128::checked_add),
            Operator::Subtract => self.corners(other, i128::checked_sub),
            Operator::Multiply => self.corners(other, i128::checked_mul),
            Operator::Min => self.corners(other, |a, b| Some(a.min(b))),
            Operator::Max => self.corners(other, |a, b| Some(a.max(b))),
            Operator::ShiftLeft => self.corners(other.meet(Self::SHIFTS)?, |a, b| a.checked_mul(1 << b)),
            Operator::ShiftRight => self.corners(other.meet(Self::SHIFTS)?, |a, b| Some(a >> b)),
            Operator::Divide => {
                let signs = [IntRange { high: -1, ..Self::ALL }, IntRange { low: 1, ..Self::ALL }];
                let parts = signs.iter().filter_map(|&sign| other.meet(sign));
                parts.map(|part| self.corners(part, i128::checked_div)).reduce(|a, b| Some(a?.hull(b?)))?
            }
            _ if self.low == self.high && other.low == other.high => Some(Self::point(match operator {
                Operator::And => self.low & other.low,
                Operator::Or => self.low | other.low,
                Operator::Xor => self.low ^ other.low,
                _ => self.low.checked_rem(other.low)?,
            })),
            Operator::Remainder => {
                let most = (other.abs()?.high - 1).max(0);
                Some(IntRange { low: self.low.clamp(-most, 0), high: self.high.clamp(0, most) })
            }
            Operator::And if self.low >= 0 || other.low >= 0 => {
                let highs = [self, other].into_iter().filter(|range| range.low >= 0).map(|range| range.high);
                Some(IntRange { low: 0, high: highs.min()? })
            }
            Operator::And | Operator::Or | Operator::Xor => {
                let both = self.hull(other);
                let ones = i128::MAX >> (both.high.max(!both.low).max(1).leading_zeros() - 1);
                Some(IntRange { low: if both.low < 0 { !ones } else { 0 }, high: ones })
            }
        }
    }

    fn corners(self, other: IntRange, apply: impl Fn(i128, i128) -> Option<i128>) -> Option<IntRange> {
        let row = |a| Some(Self::point(apply(a, other.low)?).hull(Self::point(apply(a, other.high)?)));
        Some(row(self.low)?.hull(row(self.high)?))
    }

    /// The value of a type with this range that is congruent to `value`.
    pub fn wrap(self, value: i128) -> i128 {
        let mask = self.high.wrapping_sub(self.low);
        (value.wrapping_sub(self.low) & mask).wrapping_add(self.low)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_cover_every_result() {
        type Meaning = fn(i128, i128) -> Option<i128>;
        let meanings: [(Operator, Meaning); 12] = [
            (Operator::Add, i128::checked_add),
            (Operator::Subtract, i128::checked_sub),
            (Operator::Multiply, i128::checked_mul),
            (Operator::Divide, i128::checked_div),
            (Operator::Remainder, i128::checked_rem),
            (Operator::And, |a, b| Some(a & b)),
            (Operator::Or, |a, b| Some(a | b)),
            (Operator::Xor, |a, b| Some(a ^ b)),
            (Operator::ShiftLeft, |a, b| (b >= 0).then(|| a << b)),
            (Operator::ShiftRight, |a, b| (b >= 0).then(|| a >> b)),
            (Operator::Min, |a, b| Some(a.min(b))),
            (Operator::Max, |a, b| Some(a.max(b))),
        ];
        let ranges: Vec<_> = (-6..=6).flat_map(|low| (low..=6).map(move |high| IntRange { low, high })).collect();
        for (operator, meaning) in meanings {
            for (&left, &right) in ranges.iter().flat_map(|left| ranges.iter().map(move |right| (left, right))) {
                let pairs = (left.low..=left.high).flat_map(|a| (right.low..=right.high).map(move |b| (a, b)));
                for value in pairs.filter_map(|(a, b)| meaning(a, b)) {
                    let range = left.apply(operator, right);
                    assert!(range.is_some_and(|range| range.contains(value)), "{left:?} {operator:?} {right:?}");
                }
            }
        }
    }

    #[test]
    fn wrapping_is_as_in_a_cast() {
        for value in [-70_000, -129, -1, 0, 128, 255, 256, i128::MAX, i128::MIN] {
            assert_eq!(IntRange::of_type(8, true).wrap(value), (value as i8).into());
            assert_eq!(IntRange::of_type(64, false).wrap(value), (value as u64).into());
            assert_eq!(IntRange::of_type(128, true).wrap(value), value);
        }
    }
}
