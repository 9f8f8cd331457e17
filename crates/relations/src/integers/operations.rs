//! What each integer operation says about its result.

use std::rc::Rc;

use ir::{BinaryOp, Conversion, Op, Value};

use super::{constant, span_of, type_span};
use crate::View;
use crate::linear::{Dim, INFINITE, Linear};
use crate::state::Relations;
use crate::store::Store;

/// A longer form gives way to a dimension.
const MAX_TERMS: usize = 6;
/// How many earlier products a new one is compared with.
const MAX_COMPARED: usize = 3;
const MAX_PRODUCTS: usize = 12;

impl<S: Store> Relations<S> {
    pub(crate) fn define_integer(&mut self, value: Value, view: &View) {
        let form = match view.outline.definition(value) {
            Some(&Op::Binary(op, a, b)) => self.binary(value, op, a, b, view),
            Some(&Op::Convert(Conversion::Truncate, a)) => Some(self.modular(a, view)),
            Some(&Op::Convert(Conversion::ZeroExtend, a)) => Some(self.read(a, true, view)),
            Some(&Op::Convert(Conversion::SignExtend, a)) => Some(self.read(a, false, view)),
            _ => None,
        };
        let own = Dim::new(value, view.outline.is_unsigned(value));
        let Some(form) = form.filter(|form| *form != Linear::of(own)) else { return self.track(value, view) };
        let is_long = form.terms.len() > MAX_TERMS;
        self.forms.insert(value, Rc::new(form));
        if is_long {
            let exact = self.read(value, own.unsigned, view);
            self.forms.remove(&value);
            if exact != Linear::of(own) {
                self.integers.assign(&[(own, exact)]);
            }
            self.track(value, view);
        }
    }

    fn binary(&mut self, value: Value, op: BinaryOp, a: Value, b: Value, view: &View) -> Option<Linear> {
        use BinaryOp::*;
        let width = view.outline.ty(value).bits();
        let power =
            || Some(constant(b, true, view)? % i128::from(width)).filter(|&shift| shift < 100).map(|shift| 1 << shift);
        match op {
            Add => self.modular(a, view).plus(&self.modular(b, view)),
            Sub => self.modular(a, view).minus(&self.modular(b, view)),
            Mul if is_literal(a, view) => self.product(value, b, a, view),
            Mul => self.product(value, a, b, view),
            Shl => self.modular(a, view).times(power()?),
            LShr | AShr => self.quotient(value, a, power(), op == LShr, true, view),
            UDiv | SDiv => {
                let divisor = constant(b, op == UDiv, view);
                if divisor.is_none() {
                    self.limit_mean(Dim::new(value, op == UDiv), a, b, view);
                }
                self.quotient(value, a, divisor, op == UDiv, false, view)
            }
            URem | SRem => self.remainder(value, a, b, op == URem, view),
            And => self.mask(value, a, b, view),
            Or => self.union(value, a, b, view),
            Xor if constant(b, false, view) == Some(-1) => self.modular(a, view).negated().shifted(-1),
            _ => None,
        }
    }

    fn product(&mut self, value: Value, a: Value, b: Value, view: &View) -> Option<Linear> {
        let unsigned = view.outline.is_unsigned(value);
        let multiple = match (constant(a, unsigned, view), constant(b, unsigned, view)) {
            (_, Some(factor)) => self.modular(a, view).times(factor),
            (Some(factor), _) => self.modular(b, view).times(factor),
            _ => None,
        };
        if !is_literal(b, view) {
            self.relate_product(Dim::new(value, unsigned), a, b, view);
        }
        multiple
    }

    /// Compares a product with its factors, and with earlier products that share a factor: in `i * cols + j`, it is
    /// `i < rows` that leaves room for `j`.
    fn relate_product(&mut self, dim: Dim, a: Value, b: Value, view: &View) -> Option<()> {
        let factors = Rc::new([a, b].map(|factor| self.read(factor, dim.unsigned, view)));
        let spans = factors.each_ref().map(|factor| self.span(factor, view));
        let earlier = self.products.clone();
        let product = match (&*factors, spans) {
            ([_, other], [(low, high), _]) | ([other, _], [_, (low, high)]) if low == high => other.times(low)?,
            _ => {
                let product = self.dimension(dim, view);
                if self.products.len() < MAX_PRODUCTS {
                    self.products.insert(dim, factors.clone());
                }
                self.never_wraps(dim, &factors, view).then_some(product)?
            }
        };
        for index in (0..2).filter(|&index| spans[index].0 >= 0) {
            let (shared, own) = (&factors[index], &factors[1 - index]);
            let comparable = earlier.iter().filter_map(|(&other, pair)| {
                let theirs = &pair[1 - pair.iter().position(|factor| factor == shared)?];
                self.never_wraps(other, pair, view).then(|| (Linear::of(other), theirs.clone()))
            });
            let zero = (Linear::default(), Linear::default());
            for (other, theirs) in comparable.take(MAX_COMPARED).chain([zero]).collect::<Vec<_>>() {
                let (low, high) = self.span(&own.minus(&theirs)?, view);
                for (sign, upper) in [(1, high), (-1, -low)].into_iter().filter(|&(_, upper)| upper <= 1) {
                    self.require(&product.minus(&other)?.combine(sign, shared, -upper.max(-1))?, view);
                }
            }
        }
        Some(())
    }

    fn never_wraps(&self, product: Dim, factors: &[Linear; 2], view: &View) -> bool {
        let [x, y] = factors.each_ref().map(|factor| self.span(factor, view));
        let (least, most) = type_span(view.outline.ty(product.value), product.unsigned);
        let fits = |a: i128, b: i128| {
            a.abs().max(b.abs()) < INFINITE && a.checked_mul(b).is_some_and(|corner| least <= corner && corner <= most)
        };
        [x.0, x.1].into_iter().all(|a| fits(a, y.0) && fits(a, y.1))
    }

    /// Division by a constant, if there is one. It rounds toward zero unless it `floors`.
    fn quotient(
        &mut self,
        value: Value,
        a: Value,
        divisor: Option<i128>,
        unsigned: bool,
        floors: bool,
        view: &View,
    ) -> Option<Linear> {
        let dividend = self.read(a, unsigned, view);
        let (low, high) = self.span(&dividend, view);
        let Some(divisor) = divisor.filter(|&divisor| divisor > 0) else {
            // Whatever the divisor, the quotient is no further from 0.
            let quotient = self.dimension(Dim::new(value, unsigned), view);
            if unsigned || low >= 0 {
                self.require(&quotient.minus(&dividend)?, view);
            }
            return Some(quotient);
        };
        if dividend.constant % divisor == 0 && dividend.terms.iter().all(|term| term.1 % divisor == 0) {
            let terms = dividend.terms.iter().map(|&(dim, coefficient)| (dim, coefficient / divisor)).collect();
            return Some(Linear { terms, constant: dividend.constant / divisor });
        }
        let quotient = self.dimension(Dim::new(value, unsigned), view);
        let rounds_down = floors || unsigned || low >= 0;
        let remainder =
            (if rounds_down { 0 } else { 1 - divisor }, if rounds_down || high > 0 { divisor - 1 } else { 0 });
        self.require_within(&dividend.combine(1, &quotient, -divisor)?, remainder, view);
        Some(quotient)
    }

    /// A total that is at most some multiple of its count has a mean of at most that multiple.
    fn limit_mean(&mut self, mean: Dim, total: Value, count: Value, view: &View) -> Option<()> {
        let (total, count) = (self.read(total, mean.unsigned, view), self.read(count, mean.unsigned, view));
        let (_, most) =
            Some(self.span(&count, view)).filter(|&(fewest, most)| 0 < fewest && fewest <= most && most < INFINITE)?;
        let mean = self.dimension(mean, view);
        for (total, mean) in [(total.negated(), mean.negated()), (total, mean)] {
            let multiple = self.span(&total, view).1 / most;
            if total.combine(1, &count, -multiple).is_some_and(|excess| self.span(&excess, view).1 <= 0) {
                self.require(&mean.shifted(-multiple)?, view);
            }
        }
        Some(())
    }

    fn remainder(&mut self, value: Value, a: Value, b: Value, unsigned: bool, view: &View) -> Option<Linear> {
        let (dividend, divisor) = (self.read(a, unsigned, view), self.read(b, unsigned, view));
        let is_natural = unsigned || self.span(&dividend, view).0 >= 0;
        let is_positive = self.span(&divisor, view).0 > 0;
        if is_natural && self.span(&dividend.minus(&divisor)?, view).1 < 0 {
            return Some(dividend);
        }
        let remainder = self.dimension(Dim::new(value, unsigned), view);
        if is_natural {
            self.require(&remainder.negated(), view);
            self.require(&remainder.minus(&dividend)?, view);
        }
        if is_positive {
            self.require_within(&remainder.minus(&divisor)?, (-INFINITE, -1), view);
        }
        if is_positive && !is_natural {
            self.require_within(&remainder.plus(&divisor)?, (1, INFINITE), view);
        }
        Some(remainder)
    }

    fn mask(&mut self, value: Value, a: Value, b: Value, view: &View) -> Option<Linear> {
        let (a, b) = if is_literal(a, view) { (b, a) } else { (a, b) };
        let (x, y) = (self.read(a, true, view), self.read(b, true, view));
        let mask = constant(b, false, view);
        let is_run = |ones: i128| ones >= 0 && ones & (ones + 1) == 0;
        if mask.is_some_and(|mask| is_run(mask) && self.span(&x, view).1 <= mask) {
            return Some(x);
        }
        let masked = self.dimension(Dim::new(value, true), view);
        let most_cleared = mask.filter(|&mask| mask < 0).map_or(INFINITE, |mask| !mask);
        self.require_within(&x.minus(&masked)?, (0, most_cleared), view);
        self.require(&masked.minus(&y)?, view);
        Some(masked)
    }

    /// Setting bits adds at most their value, and just that if they were clear.
    fn union(&mut self, value: Value, a: Value, b: Value, view: &View) -> Option<Linear> {
        let (low, high) = span_of(&(view.range)(b), true);
        let zeros = (view.range)(a)
            .congruence()
            .filter(|&(_, residue)| residue == 0)
            .map_or(0, |(step, _)| step.trailing_zeros());
        if high < 1 << zeros.min(100) {
            return self.modular(a, view).plus(&self.modular(b, view));
        }
        let (x, united) = (self.read(a, true, view), self.dimension(Dim::new(value, true), view));
        if low == high {
            self.require_within(&united.minus(&x)?, (0, high), view);
        }
        Some(united)
    }
}

fn is_literal(value: Value, view: &View) -> bool {
    matches!(view.outline.definition(value), Some(Op::Const(_)))
}
