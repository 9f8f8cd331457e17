//! Congruence, and identities of integers and choices.

use super::Matched;
use crate::store::commutes;
use crate::{Conflict, Node, Solver, Term};
use domains::patterns::{Exact, keep_exact};
use ir::{BinaryOp, Conversion};

/// Unifies a term with what a rule found it to be, if anything.
pub(super) fn becomes(solver: &mut Solver, term: Term, equal: Option<Term>) -> Matched {
    let Some(equal) = equal else { return Ok(false) };
    solver.store.unify(term, equal, "equal expressions would have different values").map(|()| true)
}

pub(super) fn congruence(solver: &mut Solver, term: Term) -> Matched {
    let root = |operand| solver.store.root(operand);
    let signature = match *solver.terms.node(term) {
        Node::Const(_) | Node::Unknown(_) => return Ok(false),
        Node::Unary(op, a) => Node::Unary(op, root(a)),
        Node::Binary(op, a, b) if commutes(op) && root(b) < root(a) => Node::Binary(op, root(b), root(a)),
        Node::Binary(op, a, b) => Node::Binary(op, root(a), root(b)),
        Node::Compare(predicate, a, b) if root(b) < root(a) => Node::Compare(predicate.swapped(), root(b), root(a)),
        Node::Compare(predicate, a, b) => Node::Compare(predicate, root(a), root(b)),
        Node::Overflows(op, a, b) => Node::Overflows(op, root(a), root(b)),
        Node::Convert(conversion, a) => Node::Convert(conversion, root(a)),
        Node::Select(condition, a, b) => Node::Select(root(condition), root(a), root(b)),
        Node::Math(function, ref arguments) => Node::Math(function, arguments.iter().copied().map(root).collect()),
        Node::Read(array, index) => Node::Read(array, root(index)),
    };
    let holder = solver.store.claim((signature, solver.terms.type_of(term)), term);
    // The holder must stay in force for this term to go.
    let is_kept = holder != term && !solver.store.cell(holder).is_removed;
    Ok(becomes(solver, term, Some(holder))? && is_kept)
}

fn binary(solver: &Solver, term: Term) -> Option<(BinaryOp, Term, Term)> {
    match *solver.terms.node(term) {
        Node::Binary(op, a, b) => Some((op, a, b)),
        _ => None,
    }
}

pub(super) fn neutral(solver: &mut Solver, term: Term) -> Matched {
    use BinaryOp::*;
    let Some((op, a, b)) = binary(solver, term) else { return Ok(false) };
    let element = match op {
        Add | Sub | Or | Xor | Shl | LShr | AShr => 0,
        Mul | SDiv | UDiv => 1,
        And => solver.terms.type_of(term).mask(),
        _ => return Ok(false),
    };
    let is_neutral = |operand| solver.store.value(operand) == Some(element);
    let other = if is_neutral(b) { Some(a) } else { (commutes(op) && is_neutral(a)).then_some(b) };
    becomes(solver, term, other)
}

pub(super) fn idempotence(solver: &mut Solver, term: Term) -> Matched {
    let Some((BinaryOp::And | BinaryOp::Or, a, b)) = binary(solver, term) else { return Ok(false) };
    becomes(solver, term, solver.store.same(a, b).then_some(a))
}

pub(super) fn cancellation(solver: &mut Solver, term: Term) -> Matched {
    use BinaryOp::*;
    let Some((op, a, b)) = binary(solver, term) else { return Ok(false) };
    let undone =
        |inner, op, y| solver.operands_of(inner, op).find(|pair| solver.store.same(pair.1, y)).map(|pair| pair.0);
    let subtracted = || solver.operands_of(b, Sub).find(|pair| solver.store.same(pair.0, a)).map(|pair| pair.1);
    let rest = match op {
        Sub => undone(a, Add, b).or_else(subtracted),
        Add => undone(a, Sub, b).or_else(|| undone(b, Sub, a)),
        Xor => undone(a, Xor, b).or_else(|| undone(b, Xor, a)),
        _ => None,
    };
    becomes(solver, term, rest)
}

/// It matches what is written, not the classes, so that it ends when `x = x + c`.
pub(super) fn gather_constants(solver: &mut Solver, term: Term) -> Matched {
    let offset = |term| {
        let (op, x, c) = binary(solver, term)?;
        match (op, solver.terms.node(c)) {
            (BinaryOp::Add, &Node::Const(c)) => Some((x, c)),
            (BinaryOp::Sub, &Node::Const(c)) => Some((x, c.wrapping_neg())),
            _ => None,
        }
    };
    let Some(((x, c), d)) = offset(term).and_then(|(inner, d)| Some((offset(inner)?, d))) else { return Ok(false) };
    let (mut base, mut total) = (x, c.wrapping_add(d));
    while let Some((inner, more)) = offset(base) {
        (base, total) = (inner, total.wrapping_add(more));
    }
    let ty = solver.terms.type_of(term);
    let total = solver.terms.constant(ty, total);
    let gathered = solver.make(Node::Binary(BinaryOp::Add, base, total), ty);
    becomes(solver, term, Some(gathered))
}

pub(super) fn round_trip(solver: &mut Solver, term: Term) -> Matched {
    use Conversion::*;
    let Node::Convert(outer, middle) = *solver.terms.node(term) else { return Ok(false) };
    let origin = solver.forms(middle).find_map(|node| match (outer, node) {
        (Truncate, &Node::Convert(ZeroExtend | SignExtend, x)) | (Bitcast, &Node::Convert(Bitcast, x)) => {
            (solver.terms.type_of(x) == solver.terms.type_of(term)).then_some(x)
        }
        _ => None,
    });
    becomes(solver, term, origin)
}

pub(super) fn no_overflow(solver: &mut Solver, term: Term) -> Matched {
    const RULE: &str = "the arithmetic would overflow";
    let (&Node::Overflows(op, a, b), Some(0)) = (solver.terms.node(term), solver.store.value(term)) else {
        return Ok(false);
    };
    let exact = Exact::from(op);
    let result = solver.make(Node::Binary(exact.op, a, b), solver.terms.type_of(a));
    solver.store.watch(result, term);
    let [mut outcome, mut x, mut y] = [result, a, b].map(|term| *solver.store.domain(term));
    solver.work += 3;
    keep_exact(exact, &mut outcome, &mut x, &mut y, solver.store.same(a, b)).map_err(|_| Conflict { rule: RULE })?;
    for (term, domain) in [(result, &outcome), (a, &x), (b, &y)] {
        solver.store.narrow(term, domain, RULE)?;
    }
    Ok(true)
}

pub(super) fn decided_choice(solver: &mut Solver, term: Term) -> Matched {
    let Node::Select(condition, yes, no) = *solver.terms.node(term) else { return Ok(false) };
    becomes(solver, term, solver.store.value(condition).map(|holds| if holds == 1 { yes } else { no }))
}

pub(super) fn idle_choice(solver: &mut Solver, term: Term) -> Matched {
    let Node::Select(_, yes, no) = *solver.terms.node(term) else { return Ok(false) };
    becomes(solver, term, solver.store.same(yes, no).then_some(yes))
}

pub(super) fn excluded_choice(solver: &mut Solver, term: Term) -> Matched {
    let Node::Select(condition, yes, no) = *solver.terms.node(term) else { return Ok(false) };
    let Some(excluded) = [yes, no].iter().position(|&choice| solver.differ(term, choice)) else { return Ok(false) };
    solver.store.fix(condition, excluded as u128, "neither choice has the value").map(|()| true)
}
