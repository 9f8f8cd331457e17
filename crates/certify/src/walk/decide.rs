//! Which way a comparison can go on a path, and what follows when it has gone one way.

use std::rc::Rc;

use domains::{Interval, Value as Set};
use ir::{Conversion, EntityRef, Op, Order, Predicate, Type, UnaryOp};
use taylor::{Cell, Model};

use super::Decision;
use super::trace::{Impossible, Term, Trace, numbered};

/// A comparison that is known to be true, between terms that are no mere copies.
#[derive(Clone)]
pub(super) struct Fact {
    predicate: Predicate,
    left: Term,
    right: Term,
    gap: Option<Rc<Model>>,
}

pub(super) struct Comparison {
    /// None if it can go either way.
    pub outcome: Option<bool>,
    pub gap: Option<Rc<Model>>,
    /// Of `left - right`, where that is a number.
    pub range: Interval,
}

/// How many of the latest guards are used to bound the gap of another.
const GUARDS_IN_USE: usize = 4;
const STEPS_PER_BOUND: u64 = 100;

impl Trace {
    pub(super) fn compare(&mut self, cell: &Cell, predicate: Predicate, left: Term, right: Term) -> Comparison {
        let (order, sets) = (predicate.order, [self.set(left), self.set(right)]);
        let by_sets = domains::forward(&comparison(predicate, left, right), &sets, Type::BOOL).as_constant();
        let is_finite = sets.iter().all(Set::is_finite);
        let reals = sets[0].reals(order).zip(sets[1].reals(order)).filter(|_| is_finite);
        let mut range = reals.map_or(Interval::ALL, |(left, right)| left - right);
        let mut possible = self.known(left, right, order);
        possible.unordered &= sets.iter().any(Set::may_be_nan);
        if let Some(outcome) = by_sets.map(|bits| bits != 0).or_else(|| outcome(predicate, possible, range)) {
            return Comparison { outcome: Some(outcome), gap: None, range };
        }
        let gaps = self.gaps(cell, left, right, order);
        for guards in [0, GUARDS_IN_USE] {
            let ranges = gaps.iter().map(|gap| self.bound(cell, gap, guards));
            let greatest = ranges.reduce(|a, b| Interval::new(a.lo.max(b.lo), a.hi.max(b.hi)));
            range = greatest.and_then(|it| it.intersect(range)).unwrap_or(range);
            if self.facts.is_empty() || outcome(predicate, possible, range).is_some() {
                break;
            }
        }
        self.steps += STEPS_PER_BOUND * gaps.len() as u64;
        // Of two gaps, neither is the whole truth.
        let gap = <[Model; 1]>::try_from(gaps).ok().map(|[gap]| Rc::new(gap));
        Comparison { outcome: outcome(predicate, possible, range), gap, range }
    }

    /// Models whose greatest is `left - right`. There are two if `left` is a magnitude.
    pub(crate) fn gaps(&self, cell: &Cell, left: Term, right: Term, order: Order) -> Vec<Model> {
        let (left, right) = (self.plain(left, order), self.plain(right, order));
        if let Some((Op::Unary(UnaryOp::FAbs, _), &[inner])) = self.op(left)
            && let Some(above) = self.gap(cell, inner, right, order)
            && let Some((inner, right)) = self.model(cell, inner).zip(self.model(cell, right))
        {
            return vec![above, cell.sub(&cell.neg(&inner), &right, taylor::EXACT)];
        }
        self.gap(cell, left, right, order).into_iter().collect()
    }

    /// The range of a model where the latest guards of the path hold.
    fn bound(&self, cell: &Cell, model: &Model, guards: usize) -> Interval {
        let latest = self.facts.iter().rev().filter_map(|fact| Some((fact.predicate, fact.gap.as_ref()?)));
        latest.take(guards).fold(cell.range(model), |range, (predicate, guard)| {
            let end = |is_open: bool| if is_open { f64::INFINITY } else { guard.error() };
            let band = Interval::new(-end(predicate.less), end(predicate.greater));
            match band.intersect(cell.ideal_range(guard)) {
                Some(band) if band.is_bounded() && model.error().is_finite() => {
                    let within = cell.where_within(model, guard, band) + Interval::symmetric(model.error());
                    range.intersect(within).unwrap_or(range)
                }
                _ => range,
            }
        })
    }

    /// Goes on with the executions that make a decision.
    pub(super) fn assume(&mut self, cell: &Cell, decision: &Decision) -> Result<(), Impossible> {
        let &Decision { predicate, left, right, .. } = decision;
        let [plain_left, plain_right] = [left, right].map(|term| self.plain(term, predicate.order));
        self.facts.push(Fact { predicate, left: plain_left, right: plain_right, gap: decision.gap.clone() });
        self.suppose(cell, predicate, left, right)
    }

    /// Narrows the sets to those in which a comparison is true.
    fn suppose(&mut self, cell: &Cell, predicate: Predicate, left: Term, right: Term) -> Result<(), Impossible> {
        let mut sets = [self.set(left), self.set(right)];
        if !domains::backward(&comparison(predicate, left, right), &mut sets, &Set::boolean(true)) {
            return Err(Impossible);
        }
        self.restrict(cell, &[(left, sets[0]), (right, sets[1])])
    }

    /// The orderings of two terms that the decisions so far leave possible.
    pub(crate) fn known(&self, left: Term, right: Term, order: Order) -> Predicate {
        let (left, right) = (self.plain(left, order), self.plain(right, order));
        let differ = left != right;
        let mut known =
            Predicate { order, less: differ, equal: true, greater: differ, unordered: order == Order::Float };
        let mut keep = |fact: Predicate| {
            known.less &= fact.less;
            known.equal &= fact.equal;
            known.greater &= fact.greater;
            known.unordered &= fact.unordered;
        };
        for (predicate, _) in self.facts_about(left, order).filter(|&(_, other)| other == right) {
            keep(predicate);
        }
        for (from, to, strict, weak) in [(left, right, order.lt(), order.le()), (right, left, order.gt(), order.ge())] {
            if let Some(is_strict) = self.chain(from, to, order) {
                keep(if is_strict { strict } else { weak });
            }
        }
        known
    }

    fn facts_about(&self, term: Term, order: Order) -> impl Iterator<Item = (Predicate, Term)> {
        self.facts.iter().filter(move |fact| fact.predicate.order == order).filter_map(move |fact| {
            let swapped = (fact.right == term).then(|| (fact.predicate.swapped(), fact.left));
            (fact.left == term).then_some((fact.predicate, fact.right)).or(swapped)
        })
    }

    /// If facts lead upward from one term to the other, whether a step on the way is strict.
    fn chain(&self, from: Term, to: Term, order: Order) -> Option<bool> {
        let (mut reached, mut next) = (vec![(from, false)], 0);
        while let Some(&(term, is_strict)) = reached.get(next) {
            for (predicate, other) in self.facts_about(term, order) {
                let is_ordered = !predicate.unordered || !self.set(term).may_be_nan() && !self.set(other).may_be_nan();
                let step = (other, is_strict || !predicate.equal);
                if !predicate.greater && is_ordered && !reached.contains(&step) {
                    reached.push(step);
                }
            }
            next += 1;
        }
        reached[1..].iter().filter(|&&(term, _)| term == to).map(|&(_, is_strict)| is_strict).max()
    }

    /// The term that this one is a copy of, perhaps in a wider type.
    pub(crate) fn plain(&self, mut term: Term, order: Order) -> Term {
        let keeps_value = match order {
            Order::Float => Conversion::FloatResize,
            Order::Signed => Conversion::SignExtend,
            Order::Unsigned => Conversion::ZeroExtend,
        };
        while let Some((&Op::Convert(conversion, _), &[source])) = self.op(term)
            && conversion == keeps_value
            && self.ty(source).bits() <= self.ty(term).bits()
        {
            term = source;
        }
        term
    }
}

fn comparison(predicate: Predicate, left: Term, right: Term) -> Op {
    numbered(&Op::Compare(predicate, ir::Value::new(0), ir::Value::new(0)), &[left, right])
}

fn outcome(predicate: Predicate, possible: Predicate, gap: Interval) -> Option<bool> {
    // Integers differ by a whole number.
    let (lo, hi) = if predicate.order == Order::Float { (gap.lo, gap.hi) } else { (gap.lo.ceil(), gap.hi.floor()) };
    let cases = [
        (possible.less && lo < 0.0, predicate.less),
        (possible.equal && lo <= 0.0 && hi >= 0.0, predicate.equal),
        (possible.greater && hi > 0.0, predicate.greater),
        (possible.unordered, predicate.unordered),
    ];
    let may_be = |truth: bool| cases.contains(&(true, truth));
    (!may_be(true) || !may_be(false)).then(|| may_be(true))
}
