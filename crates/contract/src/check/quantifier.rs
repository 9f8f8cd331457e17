//! Turns a quantifier over integers into a loop, with bounds taken from its guard.
//!
//! The guard stays in the loop's body, so a bound has to be sound but need not be tight.

use ir::{Order, SourceType, Type, UnaryOp};

use super::real_quantifier::{RealBinder, mentions_reals, over_reals};
use super::types::integer_range;
use super::{Checked, Checker};
use crate::parse::{Expr, Form, too_deep};
use crate::source::Span;
use crate::{IntRange, Kind, Operator, RealFn, Term, Ty};

const MAX_BINDERS: usize = 8;

struct Binder<'a> {
    name: &'a str,
    id: usize,
    /// The values of its type.
    limits: IntRange,
    /// The values that its loop can reach.
    range: IntRange,
}

impl Checker<'_> {
    pub(super) fn quantifier(&mut self, expr: &Expr) -> Checked {
        let universal = matches!(expr.form, Form::Quantifier { universal: true, .. });
        let (mut body, mut binders, mut others) = (expr, Vec::new(), Vec::new());
        let mut reals = Vec::new();
        // A guard may bound the variables of the quantifiers just outside its own.
        while let Form::Quantifier { universal: inner, binders: declared } = &body.form
            && *inner == universal
        {
            for (name, ty) in declared {
                let id = self.resolve_type(ty)?;
                match integer_range(&self.source_type(id)) {
                    Some(limits) => binders.push(Binder { name, id: self.bound_count, limits, range: limits }),
                    None if let SourceType::Float(format) = self.source_type(id) => {
                        let format = Some(format).filter(|&format| ty.base != "real" || format != Type::F64);
                        reals.push(RealBinder { name, id: self.bound_count, format });
                    }
                    None => others.push((name.clone(), id)),
                }
                self.bound_count += 1;
            }
            body = &body.operands[0];
        }
        if binders.len() + reals.len() + others.len() > MAX_BINDERS {
            return Err(too_deep(expr.span));
        }
        if let Some((name, _)) = others.first() {
            // The body is checked all the same, for its mistakes.
            let outer = self.locals.len();
            let stand_in = |ty| Term::new(Kind::Result, Vec::new(), Ty::Place(ty));
            self.locals.extend(others.iter().map(|(name, ty)| (name.clone(), stand_in(*ty))));
            let checked = self.body(&binders, &reals, body);
            self.locals.truncate(outer);
            return checked.and(Err(expr.span.undecided(format!("quantifies over `{name}`, which is not a number"))));
        }
        // The first pass finds how wide each variable must be, and the second uses that.
        for k in 0..=binders.len() {
            let term = self.body(&binders, &reals, body)?;
            let mut facts = facts(&term, !universal);
            facts.retain(|(fact, _)| !mentions_reals(fact, &reals));
            if k == binders.len() {
                let inner = over_reals(universal, &reals, &term, expr.span)?;
                return self.nest(universal, &binders, &facts, inner, expr.span);
            }
            let (low, high, _) = Search::ends(&binders[k..], &facts, expr.span)?;
            let reach = IntRange { low: low.range().low, high: high.range().high };
            binders[k].range = binders[k].limits.meet(reach).unwrap_or(binders[k].limits);
        }
        Err(too_deep(expr.span))
    }

    fn body(&mut self, binders: &[Binder], reals: &[RealBinder], body: &Expr) -> Checked {
        let outer = self.locals.len();
        let real = |binder: &RealBinder| Term::new(Kind::Bound(binder.id), Vec::new(), Ty::Real);
        self.locals.extend(reals.iter().map(|binder| (binder.name.to_owned(), real(binder))));
        let variable = |binder: &Binder| Term::new(Kind::Bound(binder.id), Vec::new(), Ty::Int(binder.range));
        self.locals.extend(binders.iter().map(|binder| (binder.name.to_owned(), variable(binder))));
        let term = self.condition(body);
        self.locals.truncate(outer);
        term
    }

    fn nest(&self, universal: bool, binders: &[Binder], facts: &[Fact], mut term: Term, span: Span) -> Checked {
        for k in (0..binders.len()).rev() {
            let (low, high, used) = Search::ends(&binders[k..], facts, span)?;
            let kind = Kind::Quantifier { universal, variable: binders[k].id };
            term = Term::condition(kind, vec![low, high, term]);
            // What comes before a bound in the guard may protect it, as in `p != \null && k < p->n`.
            let earlier = facts[..used].iter().filter(|(fact, _)| !mentions(fact, &binders[k..]));
            let as_written =
                |&(fact, holds): &Fact| if holds == universal { fact.clone().negated() } else { fact.clone() };
            let mut parts: Vec<Term> = earlier.map(as_written).collect();
            if !parts.is_empty() {
                parts.push(term);
                term = Term::condition(if universal { Kind::Any } else { Kind::All }, parts);
            }
        }
        Ok(term)
    }
}

/// A condition, and whether it holds.
pub type Fact<'a> = (&'a Term, bool);

/// What must be so for `term` to have this truth, in the order of evaluation.
pub fn facts(term: &Term, holds: bool) -> Vec<Fact<'_>> {
    match (&term.kind, holds) {
        (Kind::Not, _) => facts(&term.operands[0], !holds),
        (Kind::All, true) | (Kind::Any, false) => term.operands.iter().flat_map(|part| facts(part, holds)).collect(),
        _ => vec![(term, holds)],
    }
}

fn mentions(term: &Term, binders: &[Binder]) -> bool {
    term.any(&|part| binders.iter().any(|binder| part.kind == Kind::Bound(binder.id)))
}

/// Looks for bounds that mention none of `binders`.
struct Search<'a> {
    binders: &'a [Binder<'a>],
    facts: &'a [Fact<'a>],
    /// The variables whose bound is being sought, which must not be used to bound themselves.
    open: Vec<(usize, bool)>,
    /// The last fact that was drawn on.
    used: usize,
    steps_left: usize,
}

impl Search<'_> {
    /// The least and greatest value of the first binder, and how many facts come before the last one used.
    fn ends(binders: &[Binder], facts: &[Fact], span: Span) -> Result<(Term, Term, usize), crate::source::Problem> {
        let mut search = Search { binders, facts, open: Vec::new(), used: 0, steps_left: 200 };
        let binder = &binders[0];
        let mut end = |upper: bool| {
            let side = if upper { "upper" } else { "lower" };
            let unbounded = || span.undecided(format!("quantifies over `{}`, which has no {side} bound", binder.name));
            search.bound(binder, upper).ok_or_else(unbounded)
        };
        let (mut low, mut high) = (end(false)?, end(true)?);
        if low.range().low < binder.limits.low {
            low = Term::integer(Operator::Max, low, Term::int(binder.limits.low));
        }
        if high.range().high > binder.limits.high {
            high = Term::integer(Operator::Min, high, Term::int(binder.limits.high));
        }
        Ok((low, high, search.used))
    }

    fn bound(&mut self, binder: &Binder, upper: bool) -> Option<Term> {
        if self.open.contains(&(binder.id, upper)) {
            return None;
        }
        self.steps_left = self.steps_left.checked_sub(1)?;
        self.open.push((binder.id, upper));
        let stated = (0..self.facts.len()).find_map(|k| {
            let bound = self.bound_in(self.facts[k], binder.id, upper)?;
            self.used = self.used.max(k);
            Some(bound)
        });
        self.open.pop();
        let limit = if upper { binder.limits.high } else { binder.limits.low };
        stated.or_else(|| (limit.unsigned_abs() <= 1 << 16).then(|| Term::int(limit)))
    }

    fn bound_in(&mut self, (fact, holds): Fact, id: usize, upper: bool) -> Option<Term> {
        let Kind::Compare(relation) = fact.kind else { return None };
        let is_real = fact.operands[0].ty == Ty::Real;
        if is_real && !holds {
            return None;
        }
        let predicate = relation.predicate(Order::Signed);
        let predicate = if holds { predicate } else { predicate.negated() };
        let (left, right) = (&fact.operands[0], &fact.operands[1]);
        [(left, right, predicate), (right, left, predicate.swapped())].into_iter().find_map(
            |(own, other, predicate)| {
                if !own.any(&|part| part.kind == Kind::Bound(id)) {
                    return None;
                }
                [true, false].into_iter().find_map(|at_most| {
                    if if at_most { predicate.greater } else { predicate.less } {
                        return None;
                    }
                    let step = if at_most { 1 } else { -1 };
                    let (own, limit) = match (is_real, &own.kind) {
                        (false, _) => {
                            (own, self.extreme(other, at_most)?.plus(if predicate.equal { 0 } else { -step }))
                        }
                        (true, Kind::Convert) if !mentions(other, self.binders) => {
                            (&own.operands[0], whole(other.clone()).plus(step))
                        }
                        (true, _) => return None,
                    };
                    self.isolate(own, limit, at_most, id, upper)
                })
            },
        )
    }

    /// A bound of the variable, given that `term` is at most, or at least, `limit`.
    fn isolate(&mut self, term: &Term, limit: Term, at_most: bool, id: usize, upper: bool) -> Option<Term> {
        let has_variable = |term: &Term| term.any(&|part| part.kind == Kind::Bound(id));
        let negated = |term| Term::integer(Operator::Subtract, Term::int(0), term);
        let (operator, left, right) = match (&term.kind, &term.operands[..]) {
            (Kind::Bound(other), _) => return (*other == id && at_most == upper).then_some(limit),
            (Kind::Abs, [inner]) if at_most => {
                let above = self.isolate(inner, limit.clone(), true, id, upper);
                return above.or_else(|| self.isolate(inner, negated(limit), false, id, upper));
            }
            (Kind::Arithmetic(operator), [left, right]) => (*operator, left, right),
            _ => return None,
        };
        let (own, other) = if has_variable(left) { (left, right) } else { (right, left) };
        let (limit, at_most) = match operator {
            Operator::Add => (Term::integer(Operator::Subtract, limit, self.extreme(other, !at_most)?), at_most),
            Operator::Subtract if has_variable(left) => {
                (Term::integer(Operator::Add, limit, self.extreme(other, at_most)?), at_most)
            }
            Operator::Subtract => (Term::integer(Operator::Subtract, self.extreme(other, !at_most)?, limit), !at_most),
            Operator::Multiply if left == right && at_most => {
                let square = Term::integer(Operator::Max, limit, Term::int(0)).converted(Ty::Real);
                let root = whole(Term::math(RealFn::Unary(UnaryOp::Sqrt), vec![square])).plus(1);
                let above = self.isolate(own, root.clone(), true, id, upper);
                return above.or_else(|| self.isolate(own, negated(root), false, id, upper));
            }
            // A quotient that is truncated lies between its floor and its ceiling, so it bounds either way.
            Operator::Multiply => {
                let factor = other.constant().filter(|&factor| factor != 0)?;
                (Term::integer(Operator::Divide, limit, Term::int(factor)), at_most == (factor > 0))
            }
            _ => return None,
        };
        self.isolate(own, limit, at_most, id, upper)
    }

    /// The greatest or least value of a term over the binders that it mentions.
    fn extreme(&mut self, term: &Term, greatest: bool) -> Option<Term> {
        if !mentions(term, self.binders) {
            return Some(term.clone());
        }
        let (operator, second) = match term.kind {
            Kind::Bound(id) => return self.bound(self.binders.iter().find(|binder| binder.id == id)?, greatest),
            Kind::Arithmetic(operator @ Operator::Add) => (operator, greatest),
            Kind::Arithmetic(operator @ Operator::Subtract) => (operator, !greatest),
            _ => return None,
        };
        let (left, right) = (self.extreme(&term.operands[0], greatest)?, self.extreme(&term.operands[1], second)?);
        (left.size + right.size < 1000).then(|| Term::integer(operator, left, right))
    }
}

/// A real, truncated. It has no value beyond where doubles tell integers apart.
fn whole(real: Term) -> Term {
    real.converted(Ty::Int(IntRange::of_type(52, true)))
}
