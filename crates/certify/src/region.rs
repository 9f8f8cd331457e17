//! Boxes of machine inputs.

use std::ops::Deref;

use domains::{Interval, Lattice, Value as Set};
use ir::Order;
use subject::Scalar;

/// A span for each named input.
#[derive(Clone, Debug, PartialEq)]
pub struct Region(pub Vec<Span>);

/// Consecutive values of one input, by their ranks. An integer is its own rank. Floats count from `+0`, and `-0` is -1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub scalar: Scalar,
    pub low: i128,
    pub high: i128,
}

/// Floats whose ends are further apart than this factor are cut between their exponents.
const MANY_BINADES: f64 = 1048576.0;
const GOLDEN_SECTION: f64 = 0.618_033_988_749_894_9;

impl Region {
    /// How many inputs it holds.
    pub fn count(&self) -> f64 {
        self.iter().map(|span| span.count() as f64).product()
    }

    /// The bits of an input near its middle.
    pub fn centre(&self) -> Vec<u64> {
        self.iter().map(|span| span.bits(span.centre())).collect()
    }

    /// The parts up to a rank of one input, and beyond it.
    pub fn split(&self, input: usize, last: i128) -> [Region; 2] {
        let [mut lower, mut upper] = [self.clone(), self.clone()];
        (lower.0[input].high, upper.0[input].low) = (last, last + 1);
        [lower, upper]
    }

    /// Its probability, if the inputs of `whole` are uniform by value.
    pub fn share_of(&self, whole: &Region) -> f64 {
        self.iter().zip(whole.iter()).map(|(part, whole)| part.share_of(whole)).product()
    }

    pub fn contains(&self, bits: &[u64]) -> bool {
        let holds = |(span, &bits): (&Span, &u64)| {
            let rank = span.rank(bits);
            (span.low..=span.high).contains(&rank) && span.bits(rank) == bits
        };
        bits.len() == self.len() && self.iter().zip(bits).all(holds)
    }

    pub(crate) fn hull(mut self, other: &Region) -> Region {
        for (span, other) in self.0.iter_mut().zip(other.iter()) {
            (span.low, span.high) = (span.low.min(other.low), span.high.max(other.high));
        }
        self
    }
}

impl Deref for Region {
    type Target = [Span];

    fn deref(&self) -> &[Span] {
        &self.0
    }
}

impl Span {
    /// Every integer of a type, or every finite float.
    pub fn whole(scalar: Scalar) -> Span {
        let ty = scalar.ty();
        let high = match scalar {
            Scalar::F32 | Scalar::F64 => ty.float_bits(f64::INFINITY) - 1,
            Scalar::Int { signed: true, .. } => ty.mask() >> 1,
            _ => ty.mask(),
        } as i128;
        Span { scalar, low: if high as u128 == ty.mask() { 0 } else { !high }, high }
    }

    pub fn bits(&self, rank: i128) -> u64 {
        if self.scalar.is_float() && rank < 0 {
            !rank as u64 | self.sign_bit()
        } else {
            rank as u64 & self.scalar.ty().mask() as u64
        }
    }

    pub fn rank(&self, bits: u64) -> i128 {
        if self.scalar.is_float() && bits & self.sign_bit() != 0 {
            !i128::from(bits ^ self.sign_bit())
        } else {
            self.scalar.integer(bits)
        }
    }

    pub fn value(&self, rank: i128) -> f64 {
        self.scalar.number(self.bits(rank))
    }

    /// The rank of the span's nearest value.
    pub fn nearest(&self, value: f64) -> i128 {
        let is_float = self.scalar.is_float();
        let rank = if is_float { self.rank(self.scalar.ty().float_bits(value) as u64) } else { value.round() as i128 };
        rank.clamp(self.low, self.high)
    }

    pub fn count(&self) -> u128 {
        self.high.abs_diff(self.low) + 1
    }

    pub fn reals(&self) -> Interval {
        if self.scalar.is_float() {
            Interval::new(self.value(self.low), self.value(self.high))
        } else {
            Interval::integer(self.low).hull(Interval::integer(self.high))
        }
    }

    pub fn centre(&self) -> i128 {
        if self.scalar.is_float() { self.nearest(self.reals().middle()) } else { self.low.midpoint(self.high) }
    }

    /// A rank inside whose value is no round number, since those are spared much rounding.
    pub(crate) fn uneven(&self) -> i128 {
        let Interval { lo, hi } = self.reals();
        self.nearest(lo * GOLDEN_SECTION + hi * (1.0 - GOLDEN_SECTION))
    }

    /// The last rank of the lower half, of a span with several values.
    pub fn cut(&self) -> i128 {
        let Interval { lo, hi } = self.reals();
        let (small, large) = (lo.abs().min(hi.abs()), lo.abs().max(hi.abs()));
        let rank = if !self.scalar.is_float() || self.count() <= 4 {
            self.low + (self.high - self.low) / 2
        } else if lo < 0.0 && hi > 0.0 {
            -1
        } else if large > small.max(1.0) * MANY_BINADES {
            self.nearest((small.max(1.0).sqrt() * large.sqrt()).copysign(lo + hi))
        } else if large < 1.0 / MANY_BINADES && small < large / MANY_BINADES {
            self.low.midpoint(self.high)
        } else {
            self.centre()
        };
        rank.clamp(self.low, self.high - 1)
    }

    /// Half its length, so that it is finite. Each value counts as far as the next.
    pub fn extent(&self) -> f64 {
        if !self.scalar.is_float() {
            return self.count() as f64 / 2.0;
        }
        let (low, beyond) = (self.value(self.low), self.value((self.high + 1).min(Span::whole(self.scalar).high)));
        if (beyond - low).is_finite() { (beyond - low) / 2.0 } else { beyond / 2.0 - low / 2.0 }
    }

    pub(crate) fn share_of(&self, whole: &Span) -> f64 {
        let all = whole.extent();
        if all >= f64::MIN_POSITIVE { self.extent() / all } else { self.count() as f64 / whole.count() as f64 }
    }

    pub(crate) fn order(&self) -> Order {
        match self.scalar {
            Scalar::F32 | Scalar::F64 => Order::Float,
            Scalar::Int { signed: true, .. } => Order::Signed,
            _ => Order::Unsigned,
        }
    }

    pub(crate) fn set(&self) -> Set {
        let ty = self.scalar.ty();
        let patterns = |from: i128, to: i128| Set::unsigned(ty, self.bits(from).into(), self.bits(to).into());
        match self.order() {
            Order::Signed => Set::signed(ty, self.low, self.high),
            _ if self.low >= 0 => patterns(self.low, self.high),
            _ if self.high < 0 => patterns(self.high, self.low),
            _ => patterns(-1, self.low).join(&patterns(0, self.high)),
        }
    }

    /// The part between the ends of a set, or all of it if they have nothing in common.
    pub(crate) fn within(&self, set: &Set) -> Span {
        let ranges = set.ranges(self.order());
        let Some((first, last)) = ranges.first().zip(ranges.last()) else { return *self };
        let (low, high) = (self.rank(first.0 as u64).max(self.low), self.rank(last.1 as u64).min(self.high));
        if low <= high { Span { low, high, ..*self } } else { *self }
    }

    fn sign_bit(&self) -> u64 {
        1 << (self.scalar.ty().bits() - 1)
    }
}
