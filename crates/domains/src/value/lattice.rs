//! The order of values, and their widening.

use ir::{Order, Type};

use super::Value;
use crate::congruence::Congruence;
use crate::patterns::{Domain, Range, low_bits};
use crate::{Lattice, Thresholds};

impl Lattice for Value {
    #[inline]
    fn is_bottom(&self) -> bool {
        self.domain.pieces().is_empty()
    }

    fn leq(&self, other: &Value) -> bool {
        if self.is_bottom() {
            return true;
        }
        if let Some(bits) = self.as_constant() {
            return other.contains(bits);
        }
        let (own, theirs) = (&self.domain, &other.domain);
        (theirs.zeros & !own.zeros) | (theirs.ones & !own.ones) == 0
            && self.modulus.is_multiple_of(other.modulus)
            && self.residue % other.modulus == other.residue
            && own.pieces().iter().all(|&piece| covers(theirs, piece))
    }

    fn join(&self, other: &Value) -> Value {
        if other.leq(self) {
            *self
        } else if self.leq(other) {
            *other
        } else {
            self.with_joined_congruence(other, self.domain.join(&other.domain))
        }
    }

    fn meet(&self, other: &Value) -> Value {
        if self.leq(other) {
            return *self;
        }
        if other.leq(self) {
            return *other;
        }
        let domain = self.domain.meet(&other.domain).ok();
        let both = domain.zip(self.stored_congruence().meet(other.stored_congruence()));
        both.and_then(|(domain, congruence)| Value::reduced(self.ty, domain, congruence).ok())
            .unwrap_or(Value::bottom(self.ty))
    }

    /// Each sign is widened apart, and so are the NaNs: what was never negative, or never NaN, stays so.
    fn widen(&self, newer: &Value, thresholds: &Thresholds) -> Value {
        if self.is_bottom() || newer.leq(self) {
            return self.join(newer);
        }
        let mut domain = self.domain;
        for zone in self.zones() {
            let Some(new) = newer.domain.hull_within(zone) else { continue };
            let mut parts = newer.domain.pieces().iter().map(|piece| (piece.0.max(zone.0), piece.1.min(zone.1)));
            if parts.all(|part| part.0 > part.1 || covers(&self.domain, part)) {
                continue;
            }
            let old = self.domain.hull_within(zone).unwrap_or(new);
            let low = if new.0 < old.0 { self.stops(new.0, thresholds).0.max(zone.0) } else { old.0 };
            let high = if new.1 > old.1 { self.stops(new.1, thresholds).1.min(zone.1) } else { old.1 };
            domain.add(low, high);
        }
        // High bits that the old bounds implied would give way one at a time, and so would a float's low bits.
        let (zeros, ones) = (self.domain.zeros & newer.domain.zeros, self.domain.ones & newer.domain.ones);
        let unknown = !(self.domain.zeros | self.domain.ones) & self.ty.mask();
        let kept = low_bits((zeros | ones).trailing_ones().max(128 - unknown.leading_zeros()));
        (domain.zeros, domain.ones) = if self.ty.is_float() { (0, 0) } else { (zeros & kept, ones & kept) };
        self.with_joined_congruence(newer, Value::of(self.ty, &domain).domain)
    }
}

impl Value {
    fn with_joined_congruence(&self, other: &Value, domain: Domain) -> Value {
        let Congruence { modulus, residue } = self.odd_congruence().join(other.odd_congruence());
        Value {
            domain,
            modulus: modulus.max(1) as u32,
            residue: if modulus > 1 { residue as u32 } else { 0 },
            ty: self.ty,
        }
    }

    /// Ranges of patterns in which the order of patterns is that of the numbers, or its reverse. Some may be empty.
    pub(crate) fn zones(&self) -> [Range; 4] {
        let (sign, mask) = (self.domain.sign(), self.ty.mask());
        if !self.ty.is_float() {
            return [(0, sign - 1), (sign, mask), (1, 0), (1, 0)];
        }
        let infinity = self.scale(Order::Float).infinity();
        [(0, infinity), (infinity + 1, sign - 1), (sign, sign + infinity), (sign + infinity + 1, mask)]
    }

    /// The patterns at which a widened bound stops, below and above the given one. They may lie outside its zone.
    fn stops(&self, bits: u128, thresholds: &Thresholds) -> Range {
        let ty = self.ty;
        if ty.is_float() {
            let (sign, infinity) = (bits & self.domain.sign(), self.scale(Order::Float).infinity());
            let (low, high) = float_stops(ty, bits ^ sign, infinity, thresholds);
            return (low | sign, high | sign);
        }
        let readings = [Some(ty.signed(bits)), bits.try_into().ok()];
        readings.into_iter().flatten().fold((0, u128::MAX), |(low, high), number| {
            let (below, above) = thresholds.around_integer(number);
            let below = below.map_or(0, |stop| bits.saturating_sub(number.abs_diff(stop)));
            (low.max(below), high.min(above.map_or(high, |stop| bits.saturating_add(number.abs_diff(stop)))))
        })
    }
}

/// A magnitude also stops just short of zero and of infinity.
fn float_stops(ty: Type, magnitude: u128, infinity: u128, thresholds: &Thresholds) -> Range {
    if magnitude > infinity {
        return (0, ty.mask() >> 1);
    }
    let (below, above) = thresholds.around_magnitude(ty.float(magnitude));
    let low = below.map_or(0, |stop| ty.float_bits(stop)).max(1).min(magnitude);
    (low, above.map_or(infinity, |stop| ty.float_bits(stop)).min(infinity - 1).max(magnitude))
}

fn covers(domain: &Domain, (low, high): Range) -> bool {
    domain.pieces().iter().any(|piece| piece.0 <= low && high <= piece.1)
}
