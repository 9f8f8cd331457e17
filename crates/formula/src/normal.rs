//! Formulas made ready to evaluate: negations lie at comparisons and quantifiers, every quantifier is an `\exists`, and
//! the comparisons that bound its variables are taken out of its body.

use ir::Predicate;

use crate::tape::{Step, Tape};
use crate::{Expr, Formula, Operation};

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    /// Compares the tape's value with zero.
    Sign(Predicate, Tape),
    All(Vec<Node>),
    Any(Vec<Node>),
    /// Whether the block's having a witness is this truth.
    Exists(bool, Box<Block>),
}

/// Variables that are quantified together.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub variables: Vec<Variable>,
    pub body: Node,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub slot: usize,
    /// They may use the variables before this one.
    pub limits: Vec<Limit<Tape>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Limit<T> {
    pub value: T,
    pub is_upper: bool,
    pub is_strict: bool,
}

/// A formula, and the truth that it is to have.
type Part<'a> = (&'a Formula, bool);

/// Gives each variable a slot. The free ones have the first.
pub struct Normaliser {
    pub slots: usize,
    /// Bound variables and their slots, innermost last.
    scope: Vec<(usize, usize)>,
}

impl Normaliser {
    pub fn new(free: usize) -> Normaliser {
        Normaliser { slots: free, scope: Vec::new() }
    }

    pub fn node(&mut self, formula: &Formula, holds: bool) -> Node {
        match formula {
            Formula::Compare(predicate, a, b) => {
                let predicate = if holds { *predicate } else { predicate.negated() };
                Node::Sign(predicate, self.tape(&(a.clone() - b.clone())))
            }
            Formula::Not(inner) => self.node(inner, !holds),
            Formula::All(parts) | Formula::Any(parts) => {
                let parts = parts.iter().map(|part| self.node(part, holds)).collect();
                if matches!(formula, Formula::All(_)) == holds { Node::All(parts) } else { Node::Any(parts) }
            }
            Formula::Quantified { universal, variable, body } => {
                // Each alternative may have a guard of its own.
                let mut cases = Vec::new();
                split((body, !universal), false, &mut cases);
                let is_found = *universal != holds;
                let case = |case| Node::Exists(is_found, Box::new(self.block(vec![*variable], case)));
                let cases = cases.into_iter().map(case).collect();
                if is_found { Node::Any(cases) } else { Node::All(cases) }
            }
        }
    }

    pub fn block(&mut self, mut bound: Vec<usize>, body: Part) -> Block {
        let mut parts = Vec::new();
        split(body, true, &mut parts);
        while let Some((k, variable, inner)) = sole_existential(&parts)
            && !bound.contains(&variable)
            && self.scope.iter().all(|&(other, _)| other != variable)
        {
            parts.remove(k);
            bound.push(variable);
            split(inner, true, &mut parts);
        }
        let mut limits = vec![Vec::new(); bound.len()];
        parts.retain(|&part| {
            let Some((k, found)) = read_limits(part, &bound) else { return true };
            // A side that has its limit is left alone, so that the claim after the guard keeps its margin.
            let has_side = |new: &Limit<Expr>| limits[k].iter().any(|old: &Limit<Expr>| old.is_upper == new.is_upper);
            let is_kept = found.iter().all(has_side);
            if !is_kept {
                limits[k].extend(found);
            }
            is_kept
        });
        pass_limits_on(&mut limits, &bound);

        let (outer, first) = (self.scope.len(), self.slots);
        self.scope.extend(bound.iter().copied().zip(first..));
        self.slots += bound.len();
        let mut variables = Vec::new();
        for (slot, limits) in (first..).zip(limits) {
            let compile =
                |Limit { value, is_upper, is_strict }| Limit { value: self.tape(&value), is_upper, is_strict };
            variables.push(Variable { slot, limits: limits.into_iter().map(compile).collect() });
        }
        let body = Node::All(parts.into_iter().map(|(part, holds)| self.node(part, holds)).collect());
        self.scope.truncate(outer);
        Block { variables, body }
    }

    fn tape(&mut self, expr: &Expr) -> Tape {
        let mut tape = Tape::default();
        let last = self.step(expr, &mut tape);
        tape.steps.truncate(last + 1);
        tape
    }

    fn step(&mut self, expr: &Expr, tape: &mut Tape) -> usize {
        let step = match expr {
            Expr::Constant(value) => Step::Constant(*value),
            Expr::Free(slot) => Step::Variable(*slot),
            Expr::Bound(id) => match self.scope.iter().rev().find(|(other, _)| other == id) {
                Some(&(_, slot)) => Step::Variable(slot),
                None => Step::Constant(f64::NAN),
            },
            Expr::Apply(operation, operands) => {
                let first = self.step(&operands[0], tape);
                Step::Apply(*operation, [first, operands.get(1).map_or(first, |second| self.step(second, tape))])
            }
            Expr::Choice(condition, sides) => {
                let sides = sides.each_ref().map(|side| self.step(side, tape));
                Step::Choice(Box::new(self.node(condition, true)), sides)
            }
        };
        tape.push(step)
    }
}

/// Lists the parts of a conjunction, or of a disjunction.
fn split<'a>((formula, holds): Part<'a>, is_conjunction: bool, found: &mut Vec<Part<'a>>) {
    match formula {
        Formula::Not(inner) => split((inner, !holds), is_conjunction, found),
        Formula::All(parts) | Formula::Any(parts)
            if parts.len() == 1 || (matches!(formula, Formula::All(_)) == holds) == is_conjunction =>
        {
            parts.iter().for_each(|part| split((part, holds), is_conjunction, found))
        }
        _ => found.push((formula, holds)),
    }
}

/// Its place, its variable and its body. Two that are side by side are cheaper to search apart.
fn sole_existential<'a>(parts: &[Part<'a>]) -> Option<(usize, usize, Part<'a>)> {
    let mut found = parts.iter().enumerate().filter_map(|(k, &(part, holds))| match part {
        Formula::Quantified { universal, variable, body } if *universal != holds => {
            Some((k, *variable, (&**body, holds)))
        }
        _ => None,
    });
    found.next().filter(|_| found.next().is_none())
}

/// Limits that say just what a comparison does, on the last of `bound` that it mentions, with that one's place.
fn read_limits((formula, holds): Part, bound: &[usize]) -> Option<(usize, Vec<Limit<Expr>>)> {
    let Formula::Compare(predicate, a, b) = formula else { return None };
    let predicate = if holds { *predicate } else { predicate.negated() };
    let k = bound.iter().rposition(|&id| a.mentions(id) || b.mentions(id))?;
    let (own, other, predicate) = if a.mentions(bound[k]) { (a, b, predicate) } else { (b, a, predicate.swapped()) };
    if predicate.less == predicate.greater || other.mentions(bound[k]) {
        return None;
    }
    let limit = Limit { value: other.clone(), is_upper: predicate.less, is_strict: !predicate.equal };
    Some((k, isolate(own, limit, bound[k])?))
}

fn isolate(expr: &Expr, limit: Limit<Expr>, id: usize) -> Option<Vec<Limit<Expr>>> {
    let Expr::Apply(operation, operands) = expr else { return (*expr == Expr::Bound(id)).then(|| vec![limit]) };
    let Limit { value, is_upper, is_strict } = limit;
    let go_on = |inner, value, is_upper| isolate(inner, Limit { value, is_upper, is_strict }, id);
    let negated = |value| Expr::Apply(Operation::Negate, vec![value]);
    match (operation, &operands[..]) {
        (Operation::Negate, [inner]) => go_on(inner, negated(value), !is_upper),
        (Operation::Abs, [inner]) if is_upper => {
            Some([go_on(inner, value.clone(), true)?, go_on(inner, negated(value), false)?].concat())
        }
        (Operation::Add, [own, other] | [other, own]) if !other.mentions(id) => {
            go_on(own, value - other.clone(), is_upper)
        }
        (Operation::Subtract, [own, other]) if !other.mentions(id) => go_on(own, value + other.clone(), is_upper),
        (Operation::Subtract, [other, own]) if !other.mentions(id) => go_on(own, other.clone() - value, !is_upper),
        _ => None,
    }
}

/// From `s <= t && t <= 1`, gives `s` the limit 1.
fn pass_limits_on(limits: &mut [Vec<Limit<Expr>>], bound: &[usize]) {
    for later in (0..bound.len()).rev() {
        let (before, own) = limits.split_at_mut(later);
        for link in &own[0] {
            let Some(k) = bound[..later].iter().position(|&id| link.value == Expr::Bound(id)) else { continue };
            let is_known = |limit: &Limit<Expr>| !bound[k..].iter().any(|&id| limit.value.mentions(id));
            before[k].extend(own[0].iter().filter(|limit| limit.is_upper != link.is_upper && is_known(limit)).cloned());
        }
    }
}
