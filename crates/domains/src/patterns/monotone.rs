//! Propagation through an operation that is monotone once its operands are cut at zero and the like.
//!
//! Bounds come from running the operation itself, at corners and by bisection. So they are rounded as it rounds.

use super::Narrowed;
use super::domain::{Domain, Range};
use super::order::Scale;
use ir::Order;

/// Where an operand is cut. Over one part of each operand, the operation must give only NaNs or none, and move in one
/// direction with each operand.
#[derive(Clone, Copy)]
pub(super) enum Cuts {
    Integer,
    Float,
}

impl Cuts {
    fn parts(self, domain: &Domain) -> impl Iterator<Item = Range> + Clone + use<> {
        let (sign, mask) = (domain.sign(), domain.mask());
        let ranges = match self {
            Cuts::Integer => {
                let none = (1, 0);
                [(0, 0), (1, sign - 1), (sign, sign), (sign + 1, mask - 1), (mask, mask), none, none, none]
            }
            Cuts::Float => {
                let infinity = Scale { order: Order::Float, width: domain.width() }.infinity();
                let positive = [(0, 0), (1, infinity - 1), (infinity, infinity), (infinity + 1, sign - 1)];
                std::array::from_fn(|at| {
                    let ((low, high), offset) = (positive[at % 4], if at < 4 { 0 } else { sign });
                    (low + offset, high + offset)
                })
            }
        };
        ranges.map(|range| domain.hull_within(range)).into_iter().flatten()
    }
}

pub(super) fn unary(cuts: Cuts, to: Scale, result: &mut Domain, a: &mut Domain, f: impl Fn(u128) -> u128) -> Narrowed {
    let second = std::iter::once((0, 0));
    let [image, kept, _] = sweep(to, result, (cuts.parts(a), second), a.width(), |x, _| f(x));
    result.keep(&image)?;
    a.keep(&kept)
}

pub(super) fn binary(
    cuts: Cuts,
    to: Scale,
    result: &mut Domain,
    (a, b): (&mut Domain, &mut Domain),
    f: impl Fn(u128, u128) -> u128,
) -> Narrowed {
    let [image, kept_a, kept_b] = sweep(to, result, (cuts.parts(a), cuts.parts(b)), a.width(), f);
    result.keep(&image)?;
    a.keep(&kept_a)?;
    b.keep(&kept_b)
}

/// The image of all pairs of parts, and what of each operand may lead into `result`.
fn sweep(
    to: Scale,
    result: &Domain,
    (first, second): (impl Iterator<Item = Range>, impl Iterator<Item = Range> + Clone),
    width: u32,
    f: impl Fn(u128, u128) -> u128,
) -> [Domain; 3] {
    let (mut image, mut kept_a, mut kept_b) = (Domain::empty(to.width), Domain::empty(width), Domain::empty(width));
    let (targets, nan_is_allowed) = (to.ranks_by_sign(result), to.may_be_nan(result));
    let mut gives_nan = false;
    let rank = |x, y| to.rank(f(x, y));
    for (a, b) in first.flat_map(|a| second.clone().map(move |b| (a, b))) {
        let mut keep = |a: Range, b: Range| {
            kept_a.add(a.0, a.1);
            kept_b.add(b.0, b.1);
        };
        let corner = f(a.0, b.0);
        if to.is_nan(corner) {
            gives_nan = true;
            if nan_is_allowed {
                keep(a, b);
            }
            continue;
        }
        let corners = [rank(a.0, b.1), rank(a.1, b.0), rank(a.1, b.1)];
        let start = (to.rank(corner), to.rank(corner));
        let (low, high) = corners.iter().fold(start, |(low, high), &at| (low.min(at), high.max(at)));
        to.add_ranks(&mut image, (low, high));
        for target in joined(targets).into_iter().flatten().filter(|target| target.0 <= high && low <= target.1) {
            if target.0 <= low && high <= target.1 {
                keep(a, b);
            } else if let Some(a) = supported(a, b, target, rank)
                && let Some(b) = supported(b, a, target, |y, x| rank(x, y))
            {
                keep(a, b);
            }
        }
    }
    [if gives_nan { image.join(&to.nans()) } else { image }, kept_a, kept_b]
}

/// Makes one range of two that touch, which saves bisecting at their border.
fn joined(ranges: [Option<Range>; 2]) -> [Option<Range>; 2] {
    match ranges {
        [Some(a), Some(b)] if a.0.max(b.0) - 1 == a.1.min(b.1) => [Some((a.0.min(b.0), a.1.max(b.1))), None],
        _ => ranges,
    }
}

/// The part of `own` for which the ranks over `other` reach `target` from both sides.
fn supported(own: Range, other: Range, target: Range, rank: impl Fn(u128, u128) -> u128) -> Option<Range> {
    let own = where_true(own, |x| rank(x, other.0) >= target.0 || rank(x, other.1) >= target.0)?;
    where_true(own, |x| rank(x, other.0) <= target.1 || rank(x, other.1) <= target.1)
}

/// Where a predicate that changes at most once is true.
fn where_true(range: Range, holds: impl Fn(u128) -> bool) -> Option<Range> {
    let at_start = holds(range.0);
    if at_start == holds(range.1) {
        return at_start.then_some(range);
    }
    let (mut low, mut high) = range;
    while high - low > 1 {
        let middle = low.midpoint(high);
        *(if holds(middle) == at_start { &mut low } else { &mut high }) = middle;
    }
    Some(if at_start { (range.0, low) } else { (high, range.1) })
}
