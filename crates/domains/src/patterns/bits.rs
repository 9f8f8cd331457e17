//! Propagators for masks, shifts and changes of width. They carry intervals as well as known bits, which is what ties a
//! test of a float's high word to its magnitude.

use super::domain::{Domain, low_bits};
use super::integer::{add, complement, residues, with_residues};
use super::monotone::{self, Cuts};
use super::{Narrowed, evaluate, int_type, operand, scale};
use ir::{BinaryOp, Op, Order, UnaryOp};

pub(super) fn and(result: &mut Domain, a: &mut Domain, b: &mut Domain) -> Narrowed {
    result.keep_bits(a.zeros | b.zeros, a.ones & b.ones)?;
    result.keep_range(0, a.max().min(b.max()))?;
    and_operand(result, a, b)?;
    and_operand(result, b, a)
}

fn and_operand(result: &mut Domain, a: &mut Domain, other: &Domain) -> Narrowed {
    a.keep_bits(result.zeros & other.ones, result.ones)?;
    a.keep_range(result.min(), a.mask())?;
    let Some(mask @ 1..) = other.value() else { return Ok(()) };
    let (below, top) = (low_bits(mask.trailing_zeros()), low_bits(mask.ilog2() + 1));
    if mask | below != top {
        return Ok(());
    }
    // One run of ones takes a remainder and rounds it down.
    result.keep(&residues(a, top).map(a.width(), |(low, high)| (low & mask, high & mask)))?;
    a.keep(&with_residues(a, top, &result.map(a.width(), |(low, high)| (low, high | below))))
}

pub(super) fn or(result: &mut Domain, a: &mut Domain, b: &mut Domain) -> Narrowed {
    let [mut neither, mut not_a, mut not_b] = [&*result, a, b].map(complement);
    and(&mut neither, &mut not_a, &mut not_b)?;
    result.keep(&complement(&neither))?;
    a.keep(&complement(&not_a))?;
    b.keep(&complement(&not_b))?;
    if a.width() > 1 && a.zeros | b.zeros == a.mask() { add(result, a, b) } else { Ok(()) }
}

pub(super) fn xor(result: &mut Domain, a: &mut Domain, b: &mut Domain) -> Narrowed {
    let third = |target: &mut Domain, x: &Domain, y: &Domain| {
        target.keep_bits((x.zeros & y.zeros) | (x.ones & y.ones), (x.zeros & y.ones) | (x.ones & y.zeros))?;
        if y.ones == y.mask() { target.keep(&complement(x)) } else { Ok(()) }
    };
    third(result, a, b)?;
    third(a, result, b)?;
    third(b, result, a)?;
    // A carry out of the top bit is lost anyway.
    if a.width() > 1 && a.zeros | b.zeros | a.sign() == a.mask() { add(result, a, b) } else { Ok(()) }
}

pub(super) fn copy_sign(result: &mut Domain, a: &mut Domain, b: &mut Domain) -> Narrowed {
    let sign = a.sign();
    result.keep_bits((a.zeros & !sign) | (b.zeros & sign), (a.ones & !sign) | (b.ones & sign))?;
    result.keep(&with_residues(result, sign - 1, &residues(a, sign - 1)))?;
    a.keep(&with_residues(a, sign - 1, &residues(result, sign - 1)))?;
    b.keep_bits(result.zeros & sign, result.ones & sign)
}

pub(super) fn shift(op: BinaryOp, result: &mut Domain, a: &mut Domain, amount: &mut Domain) -> Narrowed {
    let width = a.width();
    if let Some(amount) = amount.value() {
        let by = (amount % u128::from(width)) as u32;
        return match op {
            BinaryOp::Shl => shift_left(result, a, by),
            BinaryOp::LShr => shift_right(result, a, by),
            _ => {
                let mut kept = Domain::full(width - by);
                extend(true, result, &mut kept)?;
                let mut moved = widened(&kept, width);
                shift_right(&mut moved, a, by)?;
                kept.keep(&widened(&moved, width - by))?;
                extend(true, result, &mut kept)
            }
        };
    }
    if op == BinaryOp::Shl {
        result.keep_bits(low_bits(a.zeros.trailing_ones()), 0)?;
    }
    let room = if op == BinaryOp::Shl { a.max().leading_zeros() - (128 - width) } else { width };
    if amount.max() > room.min(width - 1).into() {
        return if op == BinaryOp::LShr { result.keep_range(0, a.max()) } else { Ok(()) };
    }
    let to = scale(if op == BinaryOp::AShr { Order::Signed } else { Order::Unsigned }, a);
    let (op, ty) = (Op::Binary(op, operand(), operand()), int_type(a));
    monotone::binary(Cuts::Integer, to, result, (a, amount), |x, y| evaluate(&op, &[(ty, x), (ty, y)], ty))
}

fn shift_left(result: &mut Domain, a: &mut Domain, by: u32) -> Narrowed {
    let (width, top) = (a.width(), a.mask() >> by);
    let moved = residues(a, top).map(width, |(low, high)| (low << by, high << by));
    result.keep(&moved.with_bits((a.zeros << by) | low_bits(by), a.ones << by))?;
    let wanted = result.map(width, |(low, high)| (low >> by, high >> by));
    a.keep(&with_residues(a, top, &wanted).with_bits(result.zeros >> by, result.ones >> by))
}

fn shift_right(result: &mut Domain, a: &mut Domain, by: u32) -> Narrowed {
    let width = a.width();
    result.keep(&a.map(width, |(low, high)| (low >> by, high >> by)).with_bits(a.zeros >> by, a.ones >> by))?;
    let origins = result.map(width, |(low, high)| (low << by, (high << by) | low_bits(by)));
    a.keep(&origins.with_bits(result.zeros << by, result.ones << by))
}

/// The same values at another width, which they fit.
fn widened(domain: &Domain, width: u32) -> Domain {
    domain.map(width, |piece| piece).with_bits(domain.zeros, domain.ones)
}

pub(super) fn truncate(result: &mut Domain, a: &mut Domain) -> Narrowed {
    result.keep(&widened(&residues(a, result.mask()), result.width()).with_bits(a.zeros, a.ones))?;
    a.keep(&with_residues(a, result.mask(), result).with_bits(result.zeros, result.ones))
}

pub(super) fn extend(is_signed: bool, result: &mut Domain, a: &mut Domain) -> Narrowed {
    let (sign, filling) = (a.sign(), if is_signed { result.mask() & !a.mask() } else { 0 });
    let mut extended = Domain::empty(result.width());
    for &(low, high) in a.pieces() {
        extended.add(low, high.min(sign - 1));
        if high >= sign {
            extended.add(low.max(sign) | filling, high | filling);
        }
    }
    result.keep(&extended.with_bits(a.zeros, a.ones))?;
    truncate(a, result)
}

pub(super) fn count(op: UnaryOp, result: &mut Domain, a: &mut Domain) -> Narrowed {
    let (width, spare) = (a.width(), 128 - a.width());
    let (least, most) = match op {
        UnaryOp::LeadingZeros => (a.max().leading_zeros() - spare, a.min().leading_zeros() - spare),
        UnaryOp::TrailingZeros => (a.zeros.trailing_ones(), a.ones.trailing_zeros().min(width)),
        _ => (a.ones.count_ones(), width - a.zeros.count_ones()),
    };
    result.keep_range(least.into(), most.into())?;
    let (least, most) = (result.min() as u32, result.max() as u32);
    match op {
        UnaryOp::LeadingZeros => a.keep_range(low_bits(width - most).div_ceil(2), low_bits(width - least)),
        UnaryOp::TrailingZeros => {
            a.keep_bits(low_bits(least), if least == most && most < width { 1 << most } else { 0 })
        }
        _ => a.keep_range(low_bits(least), a.mask() & !low_bits(width - most)),
    }
}

/// For a rearrangement of bits that is its own inverse.
pub(super) fn permute(op: UnaryOp, result: &mut Domain, a: &mut Domain) -> Narrowed {
    if op == UnaryOp::SwapBytes && !a.width().is_multiple_of(8) {
        return Ok(());
    }
    let (op, ty) = (Op::Unary(op, operand()), int_type(a));
    let moved = |bits| evaluate(&op, &[(ty, bits)], ty);
    result.keep_bits(moved(a.zeros), moved(a.ones))?;
    a.keep_bits(moved(result.zeros), moved(result.ones))
}
