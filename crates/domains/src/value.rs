//! Sets of machine numbers: the reduced product of intervals, known bits and a congruence.

mod lattice;

use std::fmt;

use ir::{Order, Type};

use crate::congruence::Congruence;
use crate::patterns::order::Scale;
use crate::patterns::{Domain, Empty, Range, inverse, low_bits};
use crate::{Interval, Lattice};

/// A set of numbers of one type: up to six intervals of bit patterns, known bits, and for integers a congruence.
///
/// So it serves both readings of an integer, can leave out zero, tells the two zeros and the NaNs apart, and loses
/// nothing in a bitcast. It allocates nothing but takes 256 bytes: pass it by reference. A pointer counts as a 64-bit
/// integer. Both operands of a lattice operation have one type.
#[derive(Clone, Copy, PartialEq)]
pub struct Value {
    /// Its known bits include those that its pieces imply, and the ends of its pieces have them.
    domain: Domain,
    /// Of the signed reading. It is odd, and 1 for a constant.
    modulus: u32,
    residue: u32,
    ty: Type,
}

impl Value {
    pub fn top(ty: Type) -> Value {
        Value::plain(ty, Domain::full(ty.bits()))
    }

    pub fn bottom(ty: Type) -> Value {
        Value::plain(ty, Domain::empty(ty.bits()))
    }

    pub fn constant(ty: Type, bits: u128) -> Value {
        Value::plain(ty, Domain::single(ty.bits(), bits & ty.mask()))
    }

    pub fn boolean(truth: bool) -> Value {
        Value::constant(Type::BOOL, truth.into())
    }

    /// The integers of the type from `low` to `high`, which may lie outside it or in the wrong order.
    pub fn signed(ty: Type, low: i128, high: i128) -> Value {
        let greatest = (ty.mask() >> 1) as i128;
        let (low, high) = (low.max(!greatest), high.min(greatest));
        let mut domain = Domain::empty(ty.bits());
        if low <= high {
            domain.add_wrapping(low as u128, high.abs_diff(low));
        }
        Value::of(ty, &domain)
    }

    /// The bit patterns of the type from `low` to `high`.
    pub fn unsigned(ty: Type, low: u128, high: u128) -> Value {
        Value::of(ty, &Domain::range(ty.bits(), low, high.min(ty.mask())))
    }

    /// The floats of the type with `low <= x && x <= high`: no NaN, and both zeros or neither.
    pub fn floats(ty: Type, low: f64, high: f64) -> Value {
        if low.is_nan() || high.is_nan() {
            return Value::bottom(ty);
        }
        let scale = Scale { order: Order::Float, width: ty.bits() };
        let (first, last) = (ty.float_bits(if low == 0.0 { -0.0 } else { low }), ty.float_bits(high + 0.0));
        let first = scale.rank(first) + u128::from(ty.float(first) < low);
        let last = scale.rank(last) - u128::from(ty.float(last) > high);
        Value::of(ty, &scale.between((first, last)))
    }

    pub fn finite(ty: Type) -> Value {
        Value::floats(ty, f64::MIN, f64::MAX)
    }

    pub fn nans(ty: Type) -> Value {
        Value::of(ty, &Scale { order: Order::Float, width: ty.bits() }.nans())
    }

    /// The numbers of the type that lie in the interval, integers being read in the given order. For floats, an end
    /// that is missing admits its infinity, and there is no NaN.
    pub fn within(ty: Type, order: Order, reals: Interval) -> Value {
        let (low, high) = (reals.lo.ceil(), reals.hi.floor());
        match order {
            _ if ty.is_float() => Value::floats(ty, reals.lo, reals.hi),
            Order::Signed => Value::signed(ty, low as i128, high as i128),
            _ if high < 0.0 => Value::bottom(ty),
            _ => Value::unsigned(ty, low as u128, high as u128),
        }
    }

    pub fn ty(&self) -> Type {
        self.ty
    }

    pub fn is_top(&self) -> bool {
        !self.is_bottom() && self.domain.is_full() && self.modulus == 1
    }

    pub fn contains(&self, bits: u128) -> bool {
        self.domain.contains(bits) && self.stored_congruence().contains(self.ty.signed(bits))
    }

    /// The bits of the only member.
    pub fn as_constant(&self) -> Option<u128> {
        self.domain.value()
    }

    pub fn signed_bounds(&self) -> Option<(i128, i128)> {
        self.bounds(Order::Signed).map(|(low, high)| (self.ty.signed(low), self.ty.signed(high)))
    }

    pub fn unsigned_bounds(&self) -> Option<(u128, u128)> {
        (!self.is_bottom()).then(|| (self.domain.min(), self.domain.max()))
    }

    /// The least and the greatest float that is no NaN. They may be infinite.
    pub fn float_bounds(&self) -> Option<(f64, f64)> {
        self.bounds(Order::Float).map(|(low, high)| (self.ty.float(low), self.ty.float(high)))
    }

    /// Around the members, integers being read in the given order. NaNs are left out, and an infinity is a missing end.
    pub fn reals(&self, order: Order) -> Option<Interval> {
        match order {
            _ if self.ty.is_float() => self.float_bounds().map(|(low, high)| Interval::new(low, high)),
            Order::Signed => self.signed_bounds().map(|(lo, hi)| Interval::integer(lo).hull(Interval::integer(hi))),
            _ => self.unsigned_bounds().map(|(lo, hi)| Interval::natural(lo).hull(Interval::natural(hi))),
        }
    }

    /// Intervals that hold all members but NaNs, as the bits of their ends: ascending in the order, and apart.
    pub fn ranges(&self, order: Order) -> Vec<(u128, u128)> {
        let scale = self.scale(order);
        let mut ranks = Domain::empty(scale.width);
        for &(low, high) in self.domain.pieces() {
            let by_sign = scale.ranks_by_sign(&Domain::range(scale.width, low, high));
            by_sign.into_iter().flatten().for_each(|(low, high)| ranks.add(low, high));
        }
        ranks.pieces().iter().map(|&(low, high)| (scale.bits(low), scale.bits(high))).collect()
    }

    pub fn may_be_nan(&self) -> bool {
        self.ty.is_float() && self.scale(Order::Float).may_be_nan(&self.domain)
    }

    /// Whether no member is an infinity or a NaN.
    pub fn is_finite(&self) -> bool {
        let (infinity, sign) = (self.scale(Order::Float).infinity(), self.domain.sign());
        let lacks = |range: Range| self.domain.hull_within(range).is_none();
        !self.ty.is_float() || lacks((infinity, sign - 1)) && lacks((sign | infinity, self.ty.mask()))
    }

    /// A modulus above 1, and what every member of an integer set with several members leaves by it, read as signed.
    pub fn congruence(&self) -> Option<(u128, u128)> {
        let (modulus, residue) = self.stride();
        (modulus > 1 && self.ty.is_int() && self.domain.min() < self.domain.max()).then_some((modulus, residue))
    }

    /// Holds the members that `other` lacks. Only whole intervals of `other` are taken away, so it may hold more.
    pub fn without(&self, other: &Value) -> Value {
        let mut rest = *self;
        for &(low, high) in other.domain.pieces() {
            if Value::unsigned(self.ty, low, high).meet(self).leq(other) {
                let mut outside = Domain::empty(self.ty.bits());
                if high - low < self.ty.mask() {
                    outside.add_wrapping(high.wrapping_add(1), self.ty.mask() - (high - low) - 1);
                }
                rest = rest.meet(&Value::of(self.ty, &outside));
            }
        }
        rest
    }

    pub(crate) fn domain(&self) -> &Domain {
        &self.domain
    }

    /// From a domain that a meet has made, or that is empty, full or single.
    pub(crate) fn plain(ty: Type, domain: Domain) -> Value {
        Value { domain, modulus: 1, residue: 0, ty }
    }

    pub(crate) fn of(ty: Type, domain: &Domain) -> Value {
        Value::plain(ty, Domain::full(ty.bits()).meet(domain).unwrap_or(Domain::empty(ty.bits())))
    }

    /// Lets the congruence trim the pieces of a domain that a meet has made.
    pub(crate) fn reduced(ty: Type, domain: Domain, congruence: Congruence) -> Result<Value, Empty> {
        if congruence.modulus == 1 {
            return Ok(Value::plain(ty, domain));
        }
        if congruence.modulus == 0 {
            let only = Value::signed(ty, congruence.residue, congruence.residue);
            return Ok(Value::plain(ty, domain.meet(&only.domain)?));
        }
        let mut value = Value { domain, modulus: congruence.modulus as u32, residue: congruence.residue as u32, ty };
        let (modulus, residue) = value.stride();
        let excess = |bits: u128| (ty.signed(bits).rem_euclid(modulus as i128) as u128 + modulus - residue) % modulus;
        let mut trimmed = Domain::empty(ty.bits());
        for &(low, high) in domain.pieces() {
            let first = low.saturating_add((modulus - excess(low)) % modulus);
            // Where the sign changes so does the phase, and the first member may come sooner than the stride says.
            let sign = domain.sign();
            let first = if low < sign && high >= sign { first.min(sign) } else { first };
            let last = high.checked_sub(excess(high));
            if let Some(last) = if low < sign && high >= sign { last.max(Some(sign - 1)) } else { last } {
                trimmed.add(first, last);
            }
        }
        value.domain = domain.meet(&trimmed)?;
        match value.as_constant() {
            Some(bits) if value.contains(bits) => Ok(Value::constant(ty, bits)),
            Some(_) => Err(Empty),
            None => Ok(value),
        }
    }

    /// The congruence of a set that is not empty.
    pub(crate) fn odd_congruence(&self) -> Congruence {
        match self.as_constant() {
            Some(bits) if self.ty.is_int() => Congruence::new(0, self.ty.signed(bits)),
            _ => self.stored_congruence(),
        }
    }

    fn stored_congruence(&self) -> Congruence {
        Congruence { modulus: self.modulus.into(), residue: self.residue.into() }
    }

    /// The odd congruence and the known low bits as one modulus and residue, by the Chinese remainder theorem.
    fn stride(&self) -> (u128, u128) {
        let twos = (self.domain.zeros | self.domain.ones).trailing_ones().min(64);
        let (odd, residue) = (u128::from(self.modulus), u128::from(self.residue));
        let steps = self.domain.ones.wrapping_sub(residue).wrapping_mul(inverse(odd)) & low_bits(twos);
        (odd << twos, residue + odd * steps)
    }

    fn scale(&self, order: Order) -> Scale {
        Scale { order, width: self.ty.bits() }
    }

    fn bounds(&self, order: Order) -> Option<Range> {
        let scale = self.scale(order);
        scale.bounds(&self.domain).map(|(low, high)| (scale.bits(low), scale.bits(high)))
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let ty = self.ty;
        write!(f, "{ty:?}{{")?;
        let order = match ty {
            Type::BOOL | Type::Ptr => Order::Unsigned,
            Type::Int(_) => Order::Signed,
            Type::F32 | Type::F64 => Order::Float,
        };
        for (low, high) in self.ranges(order) {
            match order {
                Order::Unsigned => write!(f, " {low}..{high}"),
                Order::Signed => write!(f, " {}..{}", ty.signed(low), ty.signed(high)),
                Order::Float => write!(f, " {:?}..{:?}", ty.float(low), ty.float(high)),
            }?;
        }
        if let Some((modulus, residue)) = self.congruence() {
            write!(f, " ({residue} mod {modulus})")?;
        }
        f.write_str(if self.may_be_nan() { " NaN }" } else { " }" })
    }
}

#[cfg(test)]
pub(crate) mod tests;
