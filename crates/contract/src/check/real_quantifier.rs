//! Quantifiers over reals: a formula where the body is one, or else a loop that tries some doubles.

use formula::{Expr, Formula};
use ir::{Order, Type};

use super::Checked;
use super::quantifier::{Fact, facts};
use super::types::round_to_float;
use crate::real::Translation;
use crate::source::Span;
use crate::{IntRange, Kind, Operator, Term, Ty};

/// Into how many steps each range is cut, for one variable, two, and so on.
const STEPS: [i128; 4] = [1024, 32, 8, 4];

pub struct RealBinder<'a> {
    pub name: &'a str,
    pub id: usize,
    /// That of a variable which ranges over machine numbers alone.
    pub format: Option<Type>,
}

pub fn mentions_reals(term: &Term, binders: &[RealBinder]) -> bool {
    term.any(&|part| binders.iter().any(|binder| part.kind == Kind::Bound(binder.id)))
}

pub fn over_reals(universal: bool, binders: &[RealBinder], body: &Term, span: Span) -> Checked {
    if binders.is_empty() {
        return Ok(body.clone());
    }
    exactly(universal, binders, body).map_or_else(|| by_trying(universal, binders, body, span), Ok)
}

/// The parts that mention no binder are captured: they are evaluated first, as anywhere else.
fn exactly(universal: bool, binders: &[RealBinder], body: &Term) -> Option<Term> {
    let is_closed = |term: &Term| !mentions_reals(term, binders);
    let calls = |term: &Term| term.any(&|part| matches!(part.kind, Kind::Call(_)));
    // Such a call would be made without the condition that keeps it safe.
    let guards_call = |term: &Term| {
        let is_condition = |part: &Term| part.ty == Ty::Bool && is_closed(part);
        let guard = term.operands.iter().position(|operand| operand.any(&is_condition));
        !is_closed(term) && guard.is_some_and(|k| term.operands[k + 1..].iter().any(calls))
    };
    if binders.iter().any(|binder| binder.format.is_some()) || body.any(&guards_call) {
        return None;
    }
    let mut captured: Vec<Term> = Vec::new();
    let mut capture = |term: &Term| {
        let number = match term.ty {
            _ if !is_closed(term) => return None,
            Ty::Bool => {
                let operands = vec![term.clone(), Term::real(f64::MAX), Term::real(f64::MIN)];
                Term::new(Kind::Conditional, operands, Ty::Real)
            }
            _ => term.clone().converted(Ty::Real),
        };
        let index = captured.iter().position(|other| *other == number).unwrap_or(captured.len());
        captured.extend((index == captured.len()).then_some(number));
        Some(Expr::Free(index))
    };
    let body = Translation { leaf: &mut capture }.formula(body)?;
    let formula = binders.iter().rev().fold(body, |body, binder| Formula::quantified(universal, binder.id, body));
    Some(Term::condition(Kind::OverReals(Box::new(formula)), captured))
}

/// A double that is tried can settle the quantifier one way. The other way stays undecided.
fn by_trying(universal: bool, binders: &[RealBinder], body: &Term, span: Span) -> Checked {
    let Some(&steps) = STEPS.get(binders.len() - 1) else {
        return Err(span.undecided("quantifies over too many reals to try their values"));
    };
    let (facts, mut term) = (facts(body, !universal), body.clone());
    let real = |operator, a: Term, b: Term| Term::new(Kind::Arithmetic(operator), vec![a, b], Ty::Real);
    for binder in binders {
        let end = |upper: bool| {
            let side = if upper { "upper" } else { "lower" };
            limit(binder.id, upper, &facts, binders, binders.len())
                .ok_or_else(|| span.undecided(format!("quantifies over `{}`, which has no {side} bound", binder.name)))
        };
        let count = Term::new(Kind::Bound(binder.id), Vec::new(), Ty::Int(IntRange { low: 0, high: steps }));
        let share = real(Operator::Divide, count.converted(Ty::Real), Term::real(steps as f64));
        let rest = real(Operator::Subtract, Term::real(1.0), share.clone());
        let (low, high) = (real(Operator::Multiply, end(false)?, rest), real(Operator::Multiply, end(true)?, share));
        let value = real(Operator::Add, low, high);
        let value = if binder.format == Some(Type::F32) { round_to_float(value) } else { value };
        let operands = vec![Term::int(0), Term::int(steps), with_value(&term, binder.id, &value)];
        term = Term::condition(Kind::Quantifier { universal, variable: binder.id }, operands);
    }
    let reason = format!("quantifies over `{}`, of which only {} values are tried", binders[0].name, steps + 1);
    let rest = Term::condition(Kind::Undecided(reason), Vec::new());
    Ok(Term::condition(if universal { Kind::All } else { Kind::Any }, vec![term.at(span), rest.at(span)]))
}

/// A bound that mentions no binder, found through at most `links` comparisons.
fn limit(id: usize, upper: bool, facts: &[Fact], binders: &[RealBinder], links: usize) -> Option<Term> {
    let links = links.checked_sub(1)?;
    facts.iter().find_map(|&(fact, holds)| {
        let (Kind::Compare(relation), [a, b]) = (&fact.kind, &fact.operands[..]) else { return None };
        let predicate = relation.predicate(Order::Signed);
        let predicate = if holds { predicate } else { predicate.negated() };
        let (own, other, predicate) =
            if a.kind == Kind::Bound(id) { (a, b, predicate) } else { (b, a, predicate.swapped()) };
        let may_pass = if upper { predicate.greater } else { predicate.less };
        match other.kind {
            _ if own.kind != Kind::Bound(id) || may_pass => None,
            _ if !mentions_reals(other, binders) => Some(other.clone()),
            Kind::Bound(next) => limit(next, upper, facts, binders, links),
            _ => None,
        }
    })
}

fn with_value(term: &Term, id: usize, value: &Term) -> Term {
    if term.kind == Kind::Bound(id) { value.clone() } else { term.with_operands(|part| with_value(part, id, value)) }
}
