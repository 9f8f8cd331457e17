//! Elimination between linear equations, modulo the width. It solves what intervals cannot see, such as
//! `x + y = 1000, x - y = 10`.

use super::Matched;
use crate::{Conflict, Node, Solver, Term};
use ir::{BinaryOp, Type};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// A longer sum counts as a variable.
const FORM_LENGTH: usize = 8;
const EQUATIONS: usize = 48;
/// A longer consequence would hardly propagate.
const CONSEQUENCE_LENGTH: usize = 3;
const RULE: &str = "the linear equations have no solution";

/// A constant plus multiples of classes, none of them by 0. As an equation, it is 0.
#[derive(Clone)]
struct Sum {
    ty: Type,
    constant: u128,
    factors: BTreeMap<Term, u128>,
}

impl Sum {
    fn constant(ty: Type, constant: u128) -> Sum {
        Sum { ty, constant, factors: BTreeMap::new() }
    }

    fn times(&self, factor: u128) -> Sum {
        Sum::constant(self.ty, 0).plus(factor, self)
    }

    fn plus(mut self, factor: u128, other: &Sum) -> Sum {
        let mask = self.ty.mask();
        let add = |to: &mut u128, value: u128| *to = to.wrapping_add(factor.wrapping_mul(value)) & mask;
        add(&mut self.constant, other.constant);
        other.factors.iter().for_each(|(&term, &value)| add(self.factors.entry(term).or_default(), value));
        self.factors.retain(|_, factor| *factor != 0);
        self
    }

    fn minus(self, other: &Sum) -> Sum {
        self.plus(u128::MAX, other)
    }
}

pub(super) fn eliminate(solver: &mut Solver) -> Matched {
    // With each equation, whether it is new.
    let mut rows: Vec<(Sum, bool)> = equations(solver).into_iter().map(|sum| (sum, false)).collect();
    while let Some((position, variable, factor)) = pivot(&rows) {
        let (row, is_new) = rows.swap_remove(position);
        solver.work += 2 * rows.len() as u64;
        let twos = factor.trailing_zeros();
        let odd_part = |factor| (row.ty.signed(factor) >> twos) as u128;
        for (other, is_new) in &mut rows {
            if let Some(&theirs) = other.factors.get(&variable) {
                (*other, *is_new) = (other.times(odd_part(factor)).minus(&row.times(odd_part(theirs))), true);
            }
        }
        if row.factors.len() == 1 || (is_new && row.factors.len() <= CONSEQUENCE_LENGTH) {
            post(solver, &row)?;
        }
    }
    if rows.iter().any(|(row, _)| row.constant != 0) { Err(Conflict { rule: RULE }) } else { Ok(true) }
}

/// The factor with the fewest twos divides the others of its variable, up to an odd number.
fn pivot(rows: &[(Sum, bool)]) -> Option<(usize, Term, u128)> {
    let entries = rows.iter().enumerate().flat_map(|(at, row)| row.0.factors.iter().map(move |(&x, &c)| (at, x, c)));
    entries.min_by_key(|&(at, _, factor)| (factor.trailing_zeros(), rows[at].0.ty.signed(factor).unsigned_abs()))
}

fn post(solver: &mut Solver, row: &Sum) -> Matched {
    let mut total = solver.terms.constant(row.ty, row.constant);
    for (&variable, &factor) in &row.factors {
        let factor = solver.terms.constant(row.ty, factor);
        let product = solver.terms.term(Node::Binary(BinaryOp::Mul, variable, factor), row.ty);
        total = solver.terms.term(Node::Binary(BinaryOp::Add, product, total), row.ty);
    }
    solver.enter(total);
    solver.store.fix(total, 0, RULE).map(|()| true)
}

/// What it says that a sum has a known value or shares a class: the latest such equations.
fn equations(solver: &mut Solver) -> Vec<Sum> {
    let (store, terms) = (&solver.store, &solver.terms);
    let mut sums: FxHashMap<Term, Sum> = FxHashMap::default();
    let sum_of = |sums: &FxHashMap<Term, Sum>, term| match (store.value(term), sums.get(&term)) {
        (Some(bits), _) => Sum::constant(terms.type_of(term), bits),
        (None, Some(sum)) => sum.clone(),
        (None, None) => Sum { ty: terms.type_of(term), constant: 0, factors: [(store.root(term), 1)].into() },
    };
    let mut linear = Vec::new();
    for term in store.cells.iter().map(|cell| cell.term) {
        let Node::Binary(op, a, b) = *terms.node(term) else { continue };
        let sum = match (op, store.value(a), store.value(b)) {
            (_, Some(_), Some(_)) => continue,
            (BinaryOp::Add, ..) => sum_of(&sums, a).plus(1, &sum_of(&sums, b)),
            (BinaryOp::Sub, ..) => sum_of(&sums, a).minus(&sum_of(&sums, b)),
            (BinaryOp::Mul, Some(factor), _) => sum_of(&sums, b).times(factor),
            (BinaryOp::Mul, _, Some(factor)) => sum_of(&sums, a).times(factor),
            (BinaryOp::Shl, _, Some(by)) => sum_of(&sums, a).times(1 << (by % u128::from(terms.type_of(a).bits()))),
            _ => continue,
        };
        if sum.factors.len() <= FORM_LENGTH {
            sums.insert(term, sum);
            linear.push(term);
        }
    }
    solver.work += 4 * linear.len() as u64;
    let equation = |&term: &Term| {
        // A member that is no sum stands for the class in other sums.
        let members = &store.class(term).members;
        let peer = members.iter().find(|member| !sums.contains_key(member)).unwrap_or(&members[0]);
        Some(sums[&term].clone().minus(&sum_of(&sums, *peer)))
            .filter(|sum| sum.constant != 0 || !sum.factors.is_empty())
    };
    linear.iter().rev().filter_map(equation).take(EQUATIONS).collect()
}
