//! Propagators for integer arithmetic, which wraps.

use super::domain::{Domain, Empty, Range, low_bits};
use super::monotone::{self, Cuts};
use super::{Narrowed, evaluate, int_type, operand, scale};
use ir::{BinaryOp, Op, Order, OverflowOp};

pub(super) fn add(result: &mut Domain, a: &mut Domain, b: &mut Domain) -> Narrowed {
    result.keep(&sum(a, b, 0))?;
    a.keep(&sum(result, &complement(b), 1))?;
    b.keep(&sum(result, &complement(a), 1))
}

pub(crate) fn sum(a: &Domain, b: &Domain, carry: u128) -> Domain {
    let mut sums = Domain::empty(a.width());
    for (x, y) in a.pieces().iter().flat_map(|x| b.pieces().iter().map(move |y| (x, y))) {
        sums.add_wrapping(x.0.wrapping_add(y.0).wrapping_add(carry), (x.1 - x.0).saturating_add(y.1 - y.0));
    }
    // A carry is known where it is the same with all unknown bits clear and with all of them set.
    let least = a.ones.wrapping_add(b.ones).wrapping_add(carry);
    let greatest = (!a.zeros).wrapping_add(!b.zeros).wrapping_add(carry);
    let known_carries = !((least ^ a.ones ^ b.ones) ^ (greatest ^ a.zeros ^ b.zeros));
    let known = known_carries & (a.zeros | a.ones) & (b.zeros | b.ones);
    sums.with_bits(known & !least, known & least)
}

pub(crate) fn complement(a: &Domain) -> Domain {
    a.map(a.width(), |(low, high)| (a.mask() - high, a.mask() - low)).with_bits(a.ones, a.zeros)
}

fn negation(a: &Domain) -> Domain {
    sum(&complement(a), &Domain::single(a.width(), 0), 1)
}

pub(super) fn multiply(result: &mut Domain, a: &mut Domain, b: &mut Domain, same: bool) -> Narrowed {
    let (zeros, ones) = product_bits(a, b);
    result.keep_bits(zeros, ones)?;
    let undo = |factor: &Domain, other: &mut Domain| {
        let Some(factor) = factor.value().filter(|&factor| factor != 0) else { return Ok(()) };
        let twos = factor.trailing_zeros();
        let low = low_bits(known_low(result).saturating_sub(twos));
        let quotient = (result.ones >> twos).wrapping_mul(inverse(factor >> twos));
        other.keep_bits(low & !quotient, low & quotient)
    };
    undo(a, b)?;
    undo(b, a)?;
    let orders = [Order::Signed, Order::Unsigned].map(|order| Exact { op: BinaryOp::Mul, order });
    match orders.into_iter().find(|exact| exact.overflows(a, b) == Some(false)) {
        Some(exact) => keep_exact(exact, result, a, b, same),
        None => Ok(()),
    }
}

/// The low bits of a product that are known to be zeros, and those known to be ones.
pub(crate) fn product_bits(a: &Domain, b: &Domain) -> (u128, u128) {
    let (low, product) = (low_bits(known_low(a).min(known_low(b))), a.ones.wrapping_mul(b.ones));
    let zeros = low_bits((a.zeros.trailing_ones() + b.zeros.trailing_ones()).min(128));
    (zeros | (low & !product), low & product)
}

fn known_low(domain: &Domain) -> u32 {
    (domain.zeros | domain.ones).trailing_ones()
}

/// Modulo 2^128, by Newton's method, which doubles the correct bits in each step.
pub(crate) fn inverse(odd: u128) -> u128 {
    (0..6).fold(odd, |guess, _| guess.wrapping_mul(2u128.wrapping_sub(odd.wrapping_mul(guess))))
}

/// Addition, subtraction or multiplication of the numbers that the operands stand for.
#[derive(Clone, Copy)]
pub struct Exact {
    pub op: BinaryOp,
    pub order: Order,
}

impl From<OverflowOp> for Exact {
    fn from(op: OverflowOp) -> Exact {
        use OverflowOp::*;
        let order = if matches!(op, SAdd | SSub | SMul) { Order::Signed } else { Order::Unsigned };
        let op = match op {
            SAdd | UAdd => BinaryOp::Add,
            SSub | USub => BinaryOp::Sub,
            SMul | UMul => BinaryOp::Mul,
        };
        Exact { op, order }
    }
}

impl Exact {
    /// Whether all pairs overflow, or none does.
    pub fn overflows(self, a: &Domain, b: &Domain) -> Option<bool> {
        let ((least, greatest), a, b) = (self.limits(a)?, self.numbers(a)?, self.numbers(b)?);
        let apply = |x: i128, y: i128| match self.op {
            BinaryOp::Add => x.checked_add(y),
            BinaryOp::Sub => x.checked_sub(y),
            _ => x.checked_mul(y),
        };
        let corners = [apply(a.0, b.0)?, apply(a.0, b.1)?, apply(a.1, b.0)?, apply(a.1, b.1)?];
        if corners.iter().all(|corner| (least..=greatest).contains(corner)) {
            return Some(false);
        }
        (corners.iter().all(|&corner| corner < least) || corners.iter().all(|&corner| corner > greatest))
            .then_some(true)
    }

    fn limits(self, domain: &Domain) -> Option<(i128, i128)> {
        let greatest = (domain.sign() - 1) as i128;
        if self.order == Order::Signed {
            Some((!greatest, greatest))
        } else {
            Some((0, domain.mask().try_into().ok()?))
        }
    }

    /// The least and the greatest number, if the type's numbers fit an `i128`.
    fn numbers(self, domain: &Domain) -> Option<(i128, i128)> {
        let ((least, _), (low, high)) = (self.limits(domain)?, scale(self.order, domain).bounds(domain)?);
        Some((least.wrapping_add_unsigned(low), least.wrapping_add_unsigned(high)))
    }

    /// Returns the bounds that are left.
    fn keep_numbers(self, domain: &mut Domain, low: i128, high: i128) -> Result<(i128, i128), Empty> {
        let Some(now) = self.numbers(domain) else { return Ok((i128::MIN, i128::MAX)) };
        let (low, high) = (low.max(now.0), high.min(now.1));
        if low > high {
            return Err(Empty);
        }
        if (low, high) != now {
            let mut allowed = Domain::empty(domain.width());
            allowed.add_wrapping(low as u128, high.abs_diff(low));
            domain.keep(&allowed)?;
        }
        Ok((low, high))
    }

    fn keep_sum(self, total: &mut Domain, a: &mut Domain, b: &mut Domain) -> Narrowed {
        let (Some(x), Some(y)) = (self.numbers(a), self.numbers(b)) else { return Ok(()) };
        let sum = self.keep_numbers(total, x.0.saturating_add(y.0), x.1.saturating_add(y.1))?;
        self.keep_numbers(a, sum.0.saturating_sub(y.1), sum.1.saturating_sub(y.0))?;
        self.keep_numbers(b, sum.0.saturating_sub(x.1), sum.1.saturating_sub(x.0)).map(drop)
    }
}

/// Propagates through an operation that is known not to overflow.
pub fn keep_exact(exact: Exact, result: &mut Domain, a: &mut Domain, b: &mut Domain, same: bool) -> Narrowed {
    let (ty, to) = (int_type(a), scale(exact.order, a));
    let greatest = (a.sign() - 1) as i128;
    // Unlike the product that wraps, this one is monotone, and they agree where nothing overflows.
    let saturated = |x: u128, y: u128| match exact.order {
        Order::Signed => ty.signed(x).saturating_mul(ty.signed(y)).clamp(!greatest, greatest) as u128 & ty.mask(),
        _ => x.saturating_mul(y).min(ty.mask()),
    };
    match exact.op {
        BinaryOp::Add => exact.keep_sum(result, a, b),
        BinaryOp::Sub => exact.keep_sum(a, result, b),
        _ if same => monotone::unary(Cuts::Integer, to, result, a, |x| saturated(x, x)),
        _ => monotone::binary(Cuts::Integer, to, result, (a, b), saturated),
    }
}

/// Keeps the operands for which the operation may overflow, or those for which it may not.
pub(crate) fn keep_by_overflow(exact: Exact, overflows: bool, a: &mut Domain, b: &mut Domain, same: bool) -> Narrowed {
    // Results are counted from one below the least number, and stop at one above the greatest. That takes one bit more.
    let (ty, wide) = (int_type(a), a.width() + 1);
    let Some((least, greatest)) = exact.limits(a).filter(|_| wide < 127) else { return Ok(()) };
    let number = |bits: u128| if exact.order == Order::Signed { ty.signed(bits) } else { bits as i128 };
    let clamped = |x: u128, y: u128| {
        let result = match exact.op {
            BinaryOp::Add => number(x) + number(y),
            BinaryOp::Sub => number(x) - number(y),
            _ => number(x).saturating_mul(number(y)),
        };
        (result.clamp(least - 1, greatest + 1) - (least - 1)) as u128
    };
    let top = (greatest - least + 2) as u128;
    let (mut kept_a, mut kept_b) = (Domain::empty(a.width()), Domain::empty(a.width()));
    let targets: &[Range] = if overflows { &[(0, 0), (top, top)] } else { &[(1, top - 1)] };
    for &(low, high) in targets {
        let (mut result, mut x, mut y) = (Domain::range(wide, low, high), *a, *b);
        let to = scale(Order::Unsigned, &result);
        let narrowed = match same {
            true if exact.op == BinaryOp::Mul => {
                monotone::unary(Cuts::Integer, to, &mut result, &mut x, |x| clamped(x, x))
            }
            _ => monotone::binary(Cuts::Integer, to, &mut result, (&mut x, &mut y), clamped),
        };
        if narrowed.is_ok() {
            (kept_a, kept_b) = (kept_a.join(&x), kept_b.join(&y));
        }
    }
    *a = a.meet(&kept_a)?;
    b.keep(&kept_b)
}

pub fn overflows(exact: Exact, result: &mut Domain, a: &Domain, b: &Domain) -> Narrowed {
    exact.overflows(a, b).map_or(Ok(()), |overflows| result.keep_range(overflows.into(), overflows.into()))
}

pub(super) fn divide(op: BinaryOp, result: &mut Domain, a: &mut Domain, b: &mut Domain) -> Narrowed {
    let to = scale(if op == BinaryOp::SDiv { Order::Signed } else { Order::Unsigned }, a);
    let (op, ty) = (Op::Binary(op, operand(), operand()), int_type(a));
    monotone::binary(Cuts::Integer, to, result, (a, b), |x, y| evaluate(&op, &[(ty, x), (ty, y)], ty))
}

pub(super) fn unsigned_remainder(result: &mut Domain, a: &mut Domain, b: &mut Domain) -> Narrowed {
    result.keep_range(0, a.max().min(b.max().saturating_sub(1)))?;
    if result.min() > 0 {
        a.keep_range(result.min(), a.mask())?;
        b.keep_range(result.min() + 1, b.mask())?;
    }
    match b.value() {
        Some(modulus @ 1..) => {
            result.keep(&residues(a, modulus - 1))?;
            a.keep(&with_residues(a, modulus - 1, result))
        }
        _ if a.max() < b.min() => result.keep(a).and_then(|()| a.keep(result)),
        _ => Ok(()),
    }
}

/// Works on magnitudes, for each sign of the dividend.
pub(super) fn signed_remainder(result: &mut Domain, a: &mut Domain, b: &mut Domain) -> Narrowed {
    let (width, sign) = (a.width(), a.sign());
    let magnitudes = Domain::range(width, 0, sign);
    let part = |domain: &Domain| domain.meet(&magnitudes).unwrap_or(Domain::empty(width));
    let divisor = part(b).join(&part(&negation(b)));
    let (mut results, mut dividends) = (Domain::empty(width), Domain::empty(width));
    for (signed, limit) in [((|domain| *domain) as fn(&Domain) -> Domain, sign - 1), (negation, sign)] {
        let limits = Domain::range(width, 0, limit);
        if let (Ok(mut remainder), Ok(mut dividend)) = (signed(result).meet(&limits), signed(a).meet(&limits))
            && unsigned_remainder(&mut remainder, &mut dividend, &mut { divisor }).is_ok()
        {
            results = results.join(&signed(&remainder));
            dividends = dividends.join(&signed(&dividend));
        }
    }
    result.keep(&results)?;
    a.keep(&dividends)
}

/// The remainders of the members by `top + 1`.
pub(super) fn residues(a: &Domain, top: u128) -> Domain {
    let mut residues = Domain::empty(a.width());
    for &(low, high) in a.pieces() {
        let (first, last) = (residue(low, top), residue(high, top));
        if high - low >= top {
            residues.add(0, top);
        } else if first <= last {
            residues.add(first, last);
        } else {
            residues.add(0, last);
            residues.add(first, top);
        }
    }
    residues
}

/// Holds the members whose remainder by `top + 1` is in `wanted`. It is exact in the period at each end of a piece.
pub(super) fn with_residues(a: &Domain, top: u128, wanted: &Domain) -> Domain {
    let mut kept = Domain::empty(a.width());
    for &(low, high) in a.pieces() {
        let (first, last) = (low - residue(low, top), high - residue(high, top));
        for start in [first, last] {
            for piece in wanted.pieces() {
                kept.add(start.saturating_add(piece.0).max(low), start.saturating_add(piece.1).min(high));
            }
        }
        if last - first > top {
            kept.add(
                (first + top + 1).saturating_add(wanted.min()),
                (last - top - 1).saturating_add(wanted.max()).min(high),
            );
        }
    }
    kept
}

fn residue(value: u128, top: u128) -> u128 {
    if top & top.wrapping_add(1) == 0 { value & top } else { value % (top + 1) }
}
