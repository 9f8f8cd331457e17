//! The rules of the signed, unsigned and float orders.

use super::Matched;
use crate::store::{Fact, Step};
use crate::{Conflict, Node, Solver, Term};
use domains::patterns::Domain;
use domains::patterns::Exact;
use domains::patterns::order::{
    EQUAL, GREATER, LESS, Relation, Scale, UNORDERED, any_relation, converse, relation_of, when,
};
use ir::{BinaryOp, Conversion, Order, Predicate, Type};

/// Transitivity adds no constraint to a class that has this many, since a closure grows with the square.
const NEIGHBOURS: usize = 24;

const CYCLE: &str = "the comparisons contradict each other";
const RANGE: &str = "no value in range satisfies the comparison";

fn scale(solver: &Solver, order: Order, term: Term) -> Scale {
    Scale { order, width: solver.terms.type_of(term).bits() }
}

pub(super) fn irreflexivity(solver: &mut Solver, fact: Fact) -> Matched {
    if fact.a != fact.b {
        return Ok(false);
    }
    let scale = scale(solver, fact.order, fact.a);
    let mut allowed = if fact.relation & UNORDERED != 0 { scale.nans() } else { Domain::empty(scale.width) };
    if fact.relation & EQUAL != 0 {
        scale.add_ranks(&mut allowed, (0, u128::MAX));
    }
    solver.store.narrow(fact.a, &allowed, "a value would differ from itself").map(|()| true)
}

pub(super) fn bound(solver: &mut Solver, fact: Fact) -> Matched {
    if solver.store.value(fact.a).is_none() && solver.store.value(fact.b).is_none() {
        return Ok(false);
    }
    narrow_both(solver, fact).map(|()| true)
}

fn narrow_both(solver: &mut Solver, Fact { order, a, b, relation }: Fact) -> Step {
    let scale = scale(solver, order, a);
    solver.store.narrow(a, &scale.related(relation, solver.store.domain(b)), RANGE)?;
    solver.store.narrow(b, &scale.related(converse(relation), solver.store.domain(a)), RANGE)
}

pub(super) fn subsumption(solver: &mut Solver, fact: Fact) -> Matched {
    Ok(solver.store.stored(fact.order, fact.a, fact.b) & !fact.relation == 0)
}

fn shared(solver: &Solver, fact: Fact) -> Relation {
    solver.store.relation(fact.order, fact.a, fact.b) & fact.relation
}

pub(super) fn asymmetry(solver: &mut Solver, fact: Fact) -> Matched {
    if shared(solver, fact) == 0 { Err(Conflict { rule: CYCLE }) } else { Ok(false) }
}

pub(super) fn antisymmetry(solver: &mut Solver, fact: Fact) -> Matched {
    let may_be_zero = |term| {
        let domain = solver.store.domain(term);
        domain.contains(0) || domain.contains(domain.sign())
    };
    if shared(solver, fact) != EQUAL || (fact.order == Order::Float && may_be_zero(fact.a) && may_be_zero(fact.b)) {
        return Ok(false);
    }
    narrow_both(solver, fact)?;
    solver.store.unify(fact.a, fact.b, RANGE).map(|()| true)
}

/// What `x first y` and `y second z` say of x and z, if both go the same way.
fn compose(first: Relation, second: Relation) -> Option<Relation> {
    let both = first | second;
    (both & UNORDERED == 0 && both & (LESS | GREATER) != LESS | GREATER).then_some((both & !EQUAL) | (first & second))
}

pub(super) fn transitivity(solver: &mut Solver, fact: Fact) -> Matched {
    let (order, relation) = (fact.order, shared(solver, fact));
    if compose(relation, relation).is_none() {
        return Ok(false);
    }
    let store = &mut solver.store;
    for (x, y, first) in [(fact.a, fact.b, relation), (fact.b, fact.a, converse(relation))] {
        for position in 0..store.cell(y).neighbours.len().min(2 * NEIGHBOURS) {
            let (its_order, z) = store.cell(y).neighbours[position];
            if its_order != order || z == x || store.root(z) != z {
                continue;
            }
            solver.work += 1;
            let has_room = |term| store.cell(term).neighbours.len() < NEIGHBOURS;
            if let Some(implied) = compose(first, store.relation(order, y, z))
                && ((has_room(x) && has_room(z)) || store.stored(order, x, z) != any_relation(order))
            {
                store.tell(order, x, z, implied);
            }
        }
    }
    Ok(true)
}

pub(super) fn intersection(solver: &mut Solver, fact: Fact) -> Matched {
    let fact = Fact { relation: shared(solver, fact), ..fact };
    solver.store.relate(fact);
    for (own, other) in [(fact.a, fact.b), (fact.b, fact.a)] {
        for position in 0..solver.store.users(own).len() {
            let user = solver.store.users(own)[position];
            let is_other = |term| solver.store.root(term) == other;
            if is_other(user) || solver.terms.node(user).operands().any(is_other) {
                solver.store.wake(user);
            }
        }
    }
    narrow_both(solver, fact).map(|()| true)
}

fn comparison(solver: &Solver, term: Term) -> Option<(Predicate, Term, Term)> {
    match *solver.terms.node(term) {
        Node::Compare(predicate, a, b) => Some((predicate, a, b)),
        _ => None,
    }
}

pub(super) fn comparison_told(solver: &mut Solver, term: Term) -> Matched {
    let (Some((predicate, a, b)), Some(holds)) = (comparison(solver, term), solver.store.value(term)) else {
        return Ok(false);
    };
    // The propagator deals with a known side.
    if solver.store.value(a).is_none() && solver.store.value(b).is_none() {
        let relation = relation_of(predicate);
        solver.store.tell(predicate.order, a, b, if holds == 1 { relation } else { !relation });
    }
    Ok(true)
}

/// Gives a comparison its value, if all the ways in which its sides may compare agree on it.
fn decide(solver: &mut Solver, term: Term, predicate: Predicate, possible: Relation) -> Matched {
    let wanted = relation_of(predicate);
    if possible & wanted != 0 && possible & !wanted != 0 {
        return Ok(false);
    }
    solver.store.fix(term, (possible & wanted != 0).into(), CYCLE).map(|()| true)
}

pub(super) fn comparison_asked(solver: &mut Solver, term: Term) -> Matched {
    let Some((predicate, a, b)) = comparison(solver, term) else { return Ok(false) };
    decide(solver, term, predicate, solver.store.relation(predicate.order, a, b))
}

pub(super) fn offsets(solver: &mut Solver, term: Term) -> Matched {
    let Some((predicate, a, b)) = comparison(solver, term) else { return Ok(false) };
    let Some(distance) = solver.distance(a, b).filter(|_| predicate.order != Order::Float) else { return Ok(false) };
    let scale = scale(solver, predicate.order, a);
    let bounds = |term| scale.bounds(solver.store.domain(term));
    let (Some(left), Some(right)) = (bounds(a), bounds(b)) else { return Ok(false) };
    // Ranks differ by the distance too. The rank of `a` is below the distance just if adding it wrapped.
    let room = solver.terms.type_of(a).mask() - distance;
    let (may_wrap, may_fit) = (left.0 < distance && right.1 > room, left.1 >= distance && right.0 <= room);
    let possible = if distance == 0 { EQUAL } else { when(may_wrap, LESS) | when(may_fit, GREATER) };
    decide(solver, term, predicate, possible)
}

pub(super) fn extensions(solver: &mut Solver, term: Term) -> Matched {
    let Some((predicate, a, b)) = comparison(solver, term) else { return Ok(false) };
    for conversion in [Conversion::ZeroExtend, Conversion::SignExtend, Conversion::FloatResize] {
        let narrow = |wide| {
            solver.forms(wide).find_map(|node| match *node {
                Node::Convert(found, x) if found == conversion => Some((x, solver.terms.type_of(x))),
                _ => None,
            })
        };
        if let (Some((x, from)), Some((y, other))) = (narrow(a), narrow(b))
            && from == other
            && from.bits() < solver.terms.type_of(a).bits()
        {
            let order = if conversion == Conversion::ZeroExtend { Order::Unsigned } else { predicate.order };
            let inner = solver.make(Node::Compare(Predicate { order, ..predicate }, x, y), Type::BOOL);
            return solver.store.unify(term, inner, CYCLE).map(|()| true);
        }
    }
    Ok(false)
}

pub(super) fn difference(solver: &mut Solver, term: Term) -> Matched {
    let exact = Exact { op: BinaryOp::Sub, order: Order::Signed };
    let store = &solver.store;
    let (result, x, y) = match *solver.terms.node(term) {
        Node::Binary(BinaryOp::Sub, x, y) if exact.overflows(store.domain(x), store.domain(y)) == Some(false) => {
            (term, x, y)
        }
        Node::Overflows(ir::OverflowOp::SSub, x, y) if store.value(term) == Some(0) => {
            (solver.make(Node::Binary(BinaryOp::Sub, x, y), solver.terms.type_of(x)), x, y)
        }
        _ => return Ok(false),
    };
    if solver.store.value(x).is_some() || solver.store.value(y).is_some() {
        return Ok(false);
    }
    let scale = scale(solver, Order::Signed, x);
    let zero = Domain::single(scale.width, 0);
    solver.store.narrow(result, &scale.related(solver.store.relation(Order::Signed, x, y), &zero), RANGE)?;
    solver.store.tell(Order::Signed, x, y, scale.possible(solver.store.domain(result), &zero));
    Ok(true)
}

pub(super) fn zero_difference(solver: &mut Solver, term: Term) -> Matched {
    let Node::Binary(BinaryOp::Sub | BinaryOp::Xor, x, y) = *solver.terms.node(term) else { return Ok(false) };
    let store = &mut solver.store;
    if store.value(x).is_some() || store.value(y).is_some() {
        return Ok(false);
    }
    if store.same(x, y) {
        store.fix(term, 0, CYCLE)?;
    } else if store.value(term) == Some(0) {
        store.unify(x, y, RANGE)?;
    } else if !store.domain(term).contains(0) {
        store.tell(Order::Signed, x, y, LESS | GREATER);
    } else if store.relation(Order::Signed, x, y) & EQUAL == 0 {
        store.narrow(term, &Domain::all_but(store.domain(term).width(), 0), CYCLE)?;
    }
    Ok(true)
}
