//! Machine integers as mathematical ones.
//!
//! A form is right modulo 2 to the width, so sums and multiples need no care. Only where an integer is read as signed
//! or unsigned must its form be known to wrap a fixed number of times (Simon and King, "Taming the wrapping of integer
//! arithmetic", 2007). Otherwise that reading is a dimension of its own.

mod operations;

use domains::Lattice;
use ir::{Op, Order, OverflowOp, Predicate, Type, Value};

use crate::View;
use crate::linear::{self, Dim, INFINITE, Linear};
use crate::state::Relations;
use crate::store::{Bound, Span, Store, UNBOUNDED};

/// Beyond this a limit is as good as none, and would only make arithmetic overflow.
const LARGEST_LIMIT: i128 = 1 << 100;

impl<S: Store> Relations<S> {
    /// A form that equals the value, read as unsigned or as signed.
    pub(crate) fn read(&mut self, value: Value, unsigned: bool, view: &View) -> Linear {
        let (form, dim) = (self.modular(value, view), Dim::new(value, unsigned));
        if form == Linear::of(dim) {
            return form;
        }
        let (ty, range) = (view.outline.ty(value), span_of(&(view.range)(value), unsigned));
        let rough = shifted(self.integers.rough_span(&form.terms), form.constant);
        let excess =
            wrapping(rough, range, ty, unsigned).or_else(|| wrapping(self.span(&form, view), range, ty, unsigned));
        excess.and_then(|excess| form.shifted(-excess)).unwrap_or_else(|| self.dimension(dim, view))
    }

    /// A form that equals the value modulo 2 to its width.
    fn modular(&mut self, value: Value, view: &View) -> Linear {
        if let Some(&Op::Const(bits)) = view.outline.definition(value)
            && let Some(form) = Linear::constant(view.outline.ty(value).signed(bits))
        {
            return form;
        }
        let Some(form) = self.forms.get(&value).cloned() else {
            return self.dimension(Dim::new(value, view.outline.is_unsigned(value)), view);
        };
        form.dims().for_each(|dim| self.refresh_integer(dim, view));
        Linear::clone(&form)
    }

    fn dimension(&mut self, dim: Dim, view: &View) -> Linear {
        self.refresh_integer(dim, view);
        Linear::of(dim)
    }

    pub(crate) fn refresh_integer(&mut self, dim: Dim, view: &View) {
        self.integers.limit(dim, span_of(&(view.range)(dim.value), dim.unsigned));
    }

    pub(crate) fn assign_integers(&mut self, pairs: Vec<(Dim, Value)>, view: &View) {
        let assignments: Vec<_> =
            pairs.iter().map(|&(dim, value)| (dim, self.read(value, dim.unsigned, view))).collect();
        self.integers.assign(&assignments);
        for (dim, value) in pairs {
            self.integers.limit(dim, span_of(&(view.range)(value), dim.unsigned));
        }
    }

    pub(crate) fn integer_bounds(&mut self, value: Value, view: &View) -> Option<domains::Value> {
        let (ty, unsigned) = (view.outline.ty(value), view.outline.is_unsigned(value));
        let form = self.read(value, unsigned, view);
        let (low, high) = self.span(&form, view);
        Some(match unsigned {
            _ if self.is_bottom() => return None,
            _ if low > high || unsigned && high < 0 => domains::Value::bottom(ty),
            true => domains::Value::unsigned(
                ty,
                low.max(0) as u128,
                if high == INFINITE { u128::MAX } else { high as u128 },
            ),
            false => domains::Value::signed(ty, if low == -INFINITE { i128::MIN } else { low }, high),
        })
    }

    fn span(&self, form: &Linear, view: &View) -> Span {
        let (low, high) = shifted(self.integers.span(&form.terms), form.constant);
        let Some((modulus, residue)) = congruence(form, view) else { return (low, high) };
        let down = |bound: i128, residue: i128| match bound.checked_sub(residue) {
            Some(gap) if bound < INFINITE => bound.add_up(-gap.rem_euclid(modulus)),
            _ => bound,
        };
        (-down(-low, -residue), down(high, residue))
    }

    /// Keeps the states where the form is at most 0.
    pub(crate) fn require(&mut self, form: &Linear, view: &View) {
        let gap = congruence(form, view).map_or(0, |(modulus, residue)| (-residue).rem_euclid(modulus));
        self.integers.constrain(form.shifted(gap).as_ref().unwrap_or(form));
    }

    /// Keeps the states where the form lies within a span.
    fn require_within(&mut self, form: &Linear, (low, high): Span, view: &View) {
        for (form, bound) in [(form.clone(), high), (form.negated(), -low)] {
            if let Some(excess) = form.shifted(-bound).filter(|_| bound < INFINITE) {
                self.require(&excess, view);
            }
        }
    }

    /// `a - b`, as the predicate reads them.
    fn difference(&mut self, predicate: Predicate, a: Value, b: Value, view: &View) -> Option<Linear> {
        let unsigned = if predicate.less == predicate.greater {
            view.outline.is_unsigned(a) || view.outline.is_unsigned(b)
        } else {
            predicate.order == Order::Unsigned
        };
        self.read(a, unsigned, view).minus(&self.read(b, unsigned, view))
    }

    /// Whether `a` may be less than `b`, equal to it, greater, and unordered.
    pub(crate) fn integer_orderings(
        &mut self,
        predicate: Predicate,
        a: Value,
        b: Value,
        view: &View,
    ) -> Option<[bool; 4]> {
        let difference = self.difference(predicate, a, b, view)?;
        let (low, high) = self.span(&difference, view);
        Some([low < 0, low <= 0 && high >= 0, high > 0, false])
    }

    pub(crate) fn assume_integers(&mut self, predicate: Predicate, a: Value, b: Value, view: &View) {
        let Some(difference) = self.difference(predicate, a, b, view) else { return };
        let gap = i128::from(!predicate.equal);
        let span = match (predicate.less, predicate.greater) {
            (true, true) if predicate.equal => UNBOUNDED,
            // Even a bound that is known is noted, so that widening can find `i <= n` for a loop on `i != n`.
            (true, true) => match self.span(&difference, view) {
                (_, high @ ..=0) => (-INFINITE, high.min(-1)),
                (low @ 0.., _) => (low.max(1), INFINITE),
                _ => UNBOUNDED,
            },
            (less, greater) => (if less { -INFINITE } else { gap }, if greater { INFINITE } else { -gap }),
        };
        self.require_within(&difference, span, view);
    }

    pub(crate) fn overflows(&mut self, op: OverflowOp, a: Value, b: Value, view: &View) -> Option<bool> {
        let (exact, (least, most)) = self.exact(op, a, b, view)?;
        let (low, high) = self.span(&exact, view);
        if least <= low && high <= most && low > -INFINITE && high < INFINITE {
            return Some(false);
        }
        (high < least || low > most).then_some(true)
    }

    pub(crate) fn assume_overflow(
        &mut self,
        op: OverflowOp,
        a: Value,
        b: Value,
        truth: bool,
        view: &View,
    ) -> Option<()> {
        let (exact, (least, most)) = self.exact(op, a, b, view)?;
        let (low, high) = self.span(&exact, view);
        let (never_below, never_above) = (least <= low && low > -INFINITE, high <= most && high < INFINITE);
        let span = match truth {
            false => (if never_below { -INFINITE } else { least }, if never_above { INFINITE } else { most }),
            true if never_below && most < INFINITE => (most + 1, INFINITE),
            true if never_above && least > -INFINITE => (-INFINITE, least - 1),
            true => UNBOUNDED,
        };
        self.require_within(&exact, span, view);
        Some(())
    }

    /// The result of an operation without wrapping, and the span in which it fits.
    fn exact(&mut self, op: OverflowOp, a: Value, b: Value, view: &View) -> Option<(Linear, Span)> {
        let unsigned = matches!(op, OverflowOp::UAdd | OverflowOp::USub | OverflowOp::UMul);
        let (x, y) = (self.read(a, unsigned, view), self.read(b, unsigned, view));
        let exact = match op {
            OverflowOp::SAdd | OverflowOp::UAdd => x.plus(&y)?,
            OverflowOp::SSub | OverflowOp::USub => x.minus(&y)?,
            OverflowOp::SMul | OverflowOp::UMul => match constant(b, unsigned, view) {
                Some(factor) => x.times(factor)?,
                None => y.times(constant(a, unsigned, view)?)?,
            },
        };
        Some((exact, type_span(view.outline.ty(a), unsigned)))
    }
}

/// By how much a form within one span exceeds a value within another that it is congruent to, if that is certain.
fn wrapping(form: Span, value: Span, ty: Type, unsigned: bool) -> Option<i128> {
    if form.0 == -INFINITE || form.1 == INFINITE {
        return None;
    }
    if ty.bits() > 96 {
        let most = (ty.mask() >> 1) as i128;
        return (form.0 >= if unsigned { 0 } else { -most } && form.1 <= most).then_some(0);
    }
    let modulus = 1 << ty.bits();
    let fewest = -value.1.checked_sub(form.0)?.div_euclid(modulus);
    let most = form.1.checked_sub(value.0)?.div_euclid(modulus);
    (fewest == most).then(|| most.checked_mul(modulus))?
}

fn shifted((low, high): Span, by: i128) -> Span {
    (-(-low).add_up(-by), high.add_up(by))
}

fn type_span(ty: Type, unsigned: bool) -> Span {
    let most = (ty.mask() >> u32::from(!unsigned)).min(INFINITE as u128) as i128;
    (if unsigned { 0 } else { (!most).max(-INFINITE) }, most)
}

fn span_of(range: &domains::Value, unsigned: bool) -> Span {
    let clip = |bound: u128| bound.min(INFINITE as u128) as i128;
    let span = if unsigned {
        range.unsigned_bounds().map(|(low, high)| (clip(low), clip(high)))
    } else {
        range.signed_bounds()
    };
    let Some((low, high)) = span else { return (1, 0) };
    (
        if low < -LARGEST_LIMIT { -INFINITE } else { low.min(LARGEST_LIMIT) },
        if high > LARGEST_LIMIT { INFINITE } else { high.max(-LARGEST_LIMIT) },
    )
}

fn constant(value: Value, unsigned: bool, view: &View) -> Option<i128> {
    let (low, high) = span_of(&(view.range)(value), unsigned);
    (low == high).then_some(low)
}

/// A modulus above 1, and what the form always leaves by it.
fn congruence(form: &Linear, view: &View) -> Option<(i128, i128)> {
    let (mut modulus, mut residue) = (0, form.constant);
    for &(dim, coefficient) in &form.terms {
        let range = (view.range)(dim.value);
        let (low, high) = span_of(&range, dim.unsigned);
        let (step, offset) = match range.congruence() {
            _ if low == high => (0, low),
            Some((step, offset)) if !dim.unsigned || step.is_power_of_two() || span_of(&range, false).0 >= 0 => {
                (i128::try_from(step).ok()?, i128::try_from(offset).ok()?)
            }
            _ => (1, 0),
        };
        modulus = domains::gcd(modulus, linear::dot(step, coefficient, 0, 0)?);
        residue = linear::dot(residue, 1, offset, coefficient).filter(|_| modulus != 1)?;
    }
    (modulus > 1).then_some((modulus, residue))
}
