//! The three orders, as seen from bit patterns.

use super::domain::{Domain, Range, low_bits};
use ir::{Order, Predicate};

/// A set of the ways in which two values may compare.
pub type Relation = u8;
pub const LESS: Relation = 1;
pub const EQUAL: Relation = 2;
pub const GREATER: Relation = 4;
pub const UNORDERED: Relation = 8;

pub fn any_relation(order: Order) -> Relation {
    LESS | EQUAL | GREATER | when(order == Order::Float, UNORDERED)
}

pub fn when(condition: bool, relation: Relation) -> Relation {
    if condition { relation } else { 0 }
}

pub fn relation_of(predicate: Predicate) -> Relation {
    let Predicate { order, less, equal, greater, unordered } = predicate;
    (when(less, LESS) | when(equal, EQUAL) | when(greater, GREATER) | when(unordered, UNORDERED)) & any_relation(order)
}

pub fn converse(relation: Relation) -> Relation {
    (relation & (EQUAL | UNORDERED)) | when(relation & LESS != 0, GREATER) | when(relation & GREATER != 0, LESS)
}

/// Numbers the values of a type by rank. Among floats, -0 ranks just below +0, and a NaN has no rank.
#[derive(Clone, Copy)]
pub struct Scale {
    pub order: Order,
    pub width: u32,
}

impl Scale {
    pub fn sign(self) -> u128 {
        1 << (self.width - 1)
    }

    pub fn infinity(self) -> u128 {
        if self.width == 32 { f32::INFINITY.to_bits().into() } else { f64::INFINITY.to_bits().into() }
    }

    pub fn is_nan(self, bits: u128) -> bool {
        self.order == Order::Float && bits & !self.sign() > self.infinity()
    }

    pub fn rank(self, bits: u128) -> u128 {
        match self.order {
            Order::Unsigned => bits,
            Order::Float if bits & self.sign() != 0 => !bits & low_bits(self.width),
            _ => bits ^ self.sign(),
        }
    }

    pub fn bits(self, rank: u128) -> u128 {
        match self.order {
            Order::Unsigned => rank,
            Order::Float if rank & self.sign() == 0 => !rank & low_bits(self.width),
            _ => rank ^ self.sign(),
        }
    }

    /// The patterns that have a rank, without and with the sign bit.
    fn halves(self) -> [Range; 2] {
        let top = if self.order == Order::Float { self.infinity() } else { self.sign() - 1 };
        [(0, top), (self.sign(), self.sign() + top)]
    }

    pub fn nans(self) -> Domain {
        let mut nans = Domain::empty(self.width);
        if self.order == Order::Float {
            nans.add(self.infinity() + 1, self.sign() - 1);
            nans.add(self.sign() + self.infinity() + 1, low_bits(self.width));
        }
        nans
    }

    pub fn may_be_nan(self, domain: &Domain) -> bool {
        let (infinity, sign) = (self.infinity(), self.sign());
        let has_nan = |&(low, high): &Range| high > sign + infinity || high > infinity && low < sign;
        self.order == Order::Float && domain.pieces().iter().any(has_nan)
    }

    fn ranks(self, (low, high): Range) -> Range {
        let (a, b) = (self.rank(low), self.rank(high));
        (a.min(b), a.max(b))
    }

    /// The least and greatest rank for each sign.
    pub fn ranks_by_sign(self, domain: &Domain) -> [Option<Range>; 2] {
        self.halves().map(|half| domain.hull_within(half).map(|hull| self.ranks(hull)))
    }

    /// The least and greatest rank, unless there are only NaNs.
    pub fn bounds(self, domain: &Domain) -> Option<Range> {
        match self.ranks_by_sign(domain) {
            [Some(a), Some(b)] => Some((a.0.min(b.0), a.1.max(b.1))),
            [a, b] => a.or(b),
        }
    }

    pub fn add_ranks(self, domain: &mut Domain, (low, high): Range) {
        for half in self.halves() {
            let limits = self.ranks(half);
            let (low, high) = (low.max(limits.0), high.min(limits.1));
            if low <= high {
                let (a, b) = (self.bits(low), self.bits(high));
                domain.add(a.min(b), a.max(b));
            }
        }
    }

    pub fn between(self, ranks: Range) -> Domain {
        let mut domain = Domain::empty(self.width);
        self.add_ranks(&mut domain, ranks);
        domain
    }

    /// The ranks of the values that compare equal to the one of this rank.
    fn twins(self, rank: u128) -> Range {
        let zeros = (self.sign() - 1, self.sign());
        if self.order == Order::Float && (rank == zeros.0 || rank == zeros.1) { zeros } else { (rank, rank) }
    }

    /// The values that compare equal to a member.
    fn equals(self, domain: &Domain) -> Domain {
        if self.order != Order::Float {
            return *domain;
        }
        let numbers = domain.meet(&self.between((0, u128::MAX))).unwrap_or(Domain::empty(self.width));
        let has_zero = domain.contains(0) || domain.contains(self.sign());
        if has_zero { numbers.join(&self.between(self.twins(self.sign()))) } else { numbers }
    }

    /// How members of the two domains may compare.
    pub fn possible(self, a: &Domain, b: &Domain) -> Relation {
        let unordered = when(self.may_be_nan(a) || self.may_be_nan(b), UNORDERED);
        let (Some(left), Some(right)) = (self.bounds(a), self.bounds(b)) else { return unordered };
        unordered
            | when(left.0 < self.twins(right.1).0, LESS)
            | when(left.1 > self.twins(right.0).1, GREATER)
            | when(a.meet(&self.equals(b)).is_ok(), EQUAL)
    }

    /// The values that stand in the relation to some member of `other`.
    pub fn related(self, relation: Relation, other: &Domain) -> Domain {
        if relation & UNORDERED != 0 && self.may_be_nan(other) {
            return Domain::full(self.width);
        }
        let mut allowed = if relation & UNORDERED != 0 { self.nans() } else { Domain::empty(self.width) };
        let Some((least, greatest)) = self.bounds(other) else { return allowed };
        let (below, above) = (self.twins(greatest).0.checked_sub(1), self.twins(least).1.checked_add(1));
        if let Some(below) = below.filter(|_| relation & LESS != 0) {
            self.add_ranks(&mut allowed, (0, below));
        }
        if let Some(above) = above.filter(|_| relation & GREATER != 0) {
            self.add_ranks(&mut allowed, (above, u128::MAX));
        }
        if relation & EQUAL != 0 { allowed.join(&self.equals(other)) } else { allowed }
    }
}
