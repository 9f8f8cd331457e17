//! Byte offsets and sizes as sums of scaled values, so that they are compared in elements, not in bytes.

use domains::gcd;
use ir::{BinaryOp, Order, Type, Value};

use super::Translator;
use crate::place::Place;

const LARGEST: i128 = i64::MAX as i128;

/// An exact integer. The values are signed and 64 bits wide.
#[derive(Clone, Debug, Default)]
pub struct Linear {
    pub constant: i128,
    pub terms: Vec<(Value, i128)>,
}

impl From<i128> for Linear {
    fn from(constant: i128) -> Linear {
        Linear { constant, terms: Vec::new() }
    }
}

impl Linear {
    /// Adds `factor` times the other.
    pub fn add(&self, factor: i128, other: &Linear) -> Linear {
        let mut sum = self.plus(other.constant.saturating_mul(factor));
        for &(value, scale) in &other.terms {
            match sum.terms.iter_mut().find(|(own, _)| *own == value) {
                Some((_, own)) => *own += scale * factor,
                None => sum.terms.push((value, scale * factor)),
            }
        }
        sum.terms.retain(|&(_, scale)| scale != 0);
        sum
    }

    pub fn plus(&self, bytes: i128) -> Linear {
        Linear {
            constant: self.constant.saturating_add(bytes).clamp(-LARGEST << 8, LARGEST << 8),
            terms: self.terms.clone(),
        }
    }

    pub fn known(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn place(&self) -> Place {
        Place::new(self.stride(), self.constant)
    }

    fn stride(&self) -> i128 {
        self.terms.iter().fold(0, |stride, &(_, scale)| gcd(stride, scale))
    }

    /// Rounds the constant down. The divisor divides each scale.
    fn divided(&self, divisor: i128) -> Linear {
        let terms = self.terms.iter().map(|&(value, scale)| (value, scale / divisor)).collect();
        Linear { constant: self.constant.div_euclid(divisor), terms }
    }
}

impl Translator<'_> {
    pub(super) fn scaled(&self, value: Value, scale: i128) -> Linear {
        match self.constants.get(&value) {
            Some(&bits) => Linear::from(0).add(scale, &Type::I64.signed(bits).into()),
            None => Linear::from(0).add(scale, &Linear { constant: 0, terms: vec![(value, 1)] }),
        }
    }

    pub(super) fn at_index(&self, place: Place, index: Value) -> Linear {
        self.scaled(index, place.stride).plus(place.rest)
    }

    /// The low 64 bits.
    pub(super) fn wrapped(&mut self, linear: &Linear) -> Value {
        let mut terms = linear.terms.clone();
        terms.sort_by_key(|&(_, scale)| scale < 0);
        let mut sum = None;
        for (value, scale) in terms {
            let term = if scale.abs() == 1 { value } else { self.with_constant(BinaryOp::Mul, value, scale.abs()) };
            sum = Some(match sum {
                None if scale > 0 => term,
                _ => {
                    let sum = sum.unwrap_or_else(|| self.long(0));
                    self.builder.binary(if scale > 0 { BinaryOp::Add } else { BinaryOp::Sub }, sum, term)
                }
            });
        }
        match sum {
            None => self.long(linear.constant),
            Some(sum) if linear.constant == 0 => sum,
            Some(sum) => self.with_constant(BinaryOp::Add, sum, linear.constant),
        }
    }

    /// The index at which the place has this offset. Scaling never wraps an index back into an object.
    pub(super) fn index_in(&mut self, place: Place, offset: &Linear) -> Value {
        if place.stride == 0 {
            return self.long(0);
        }
        let from_first = offset.plus(-place.rest);
        if offset.stride() % place.stride != 0 {
            let bytes = self.index_in(Place::new(1, 0), &from_first);
            return self.with_constant(BinaryOp::SDiv, bytes, place.stride);
        }
        let mut index = from_first.divided(place.stride);
        index.constant = index.constant.clamp(-LARGEST, LARGEST);
        for (value, scale) in &mut index.terms {
            if scale.abs() > 1 && !(self.narrow.contains(value) && scale.abs() < 1 << 31) {
                let outside = LARGEST / (scale.abs() * place.stride) + 1;
                let (is_near, outside) = (self.between(*value, -outside, outside), self.long(outside));
                *value = self.select(is_near, *value, outside);
            }
        }
        self.wrapped(&index)
    }

    /// Whether `a <= b`, where each side has no more than 63 bits, nor has `b` less the constant of `a`.
    pub(super) fn at_most(&mut self, a: &Linear, b: &Linear) -> Value {
        let slack = b.add(-1, a);
        if let Some(slack) = slack.known() {
            return self.truth(slack >= 0);
        }
        let slack = slack.divided(slack.stride());
        let (mut left, mut right) = (Linear::default(), Linear::from(slack.constant));
        for (value, scale) in slack.terms {
            let is_left = scale < 0
                && (b.terms.iter().all(|&(own, _)| own != value) || right.terms.is_empty() && a.terms.is_empty());
            if is_left { left.terms.push((value, -scale)) } else { right.terms.push((value, scale)) }
        }
        if right.terms.is_empty() && right.constant.abs() > LARGEST {
            return self.truth(right.constant > 0);
        }
        let predicate = match right.constant {
            _ if right.terms.is_empty() => Order::Signed.le(),
            constant if left.terms.is_empty() && constant.abs() <= LARGEST => {
                (left.constant, right.constant) = (-constant, 0);
                Order::Signed.le()
            }
            -1 => {
                right.constant = 0;
                Order::Signed.lt()
            }
            _ => Order::Signed.le(),
        };
        let (left, right) = (self.wrapped(&left), self.wrapped(&right));
        self.compare(predicate, left, right)
    }

    /// The conditions, one after the other, for `length` bytes at `offset` to lie within `size` bytes.
    /// The offset and the length have at most one term each, and the length's is unsigned.
    pub(super) fn within(&mut self, offset: &Linear, length: &Linear, size: &Linear) -> Vec<Value> {
        let mut conditions = vec![self.at_most(&0.into(), offset)];
        let unit = gcd(gcd(offset.stride(), length.stride()), size.stride());
        let is_range = !length.terms.is_empty();
        for &(index, scale) in &offset.terms {
            if (scale != unit || is_range) && !self.narrow.contains(&index) {
                conditions.push(self.compare_to(Order::Signed.le(), index, LARGEST / scale));
            }
        }
        for &(count, scale) in &length.terms {
            conditions.push(self.compare_to(Order::Signed.ge(), count, 0));
            if scale != unit && !self.narrow.contains(&count) {
                conditions.push(self.compare_to(Order::Signed.le(), count, LARGEST / scale));
            }
        }
        conditions.push(match length.known() {
            Some(length) if length > LARGEST => self.truth(false),
            Some(length) => self.at_most(&offset.plus(length), size),
            None => self.at_most(length, &size.add(-1, offset)),
        });
        conditions
    }

    pub(super) fn lies_within(&mut self, offset: &Linear, length: &Linear, size: &Linear) -> Value {
        let (conditions, start) = (self.within(offset, length, size), self.truth(true));
        conditions.into_iter().fold(start, |all, condition| self.and(all, condition))
    }
}
