//! The rules of reads and writes. Where aliasing is undecided it becomes a condition, on which labelling can split.

use super::Matched;
use super::arithmetic::becomes;
use crate::model::table_entry;
use crate::{Array, ArrayNode, Node, Solver, Term};
use domains::patterns::Domain;
use domains::patterns::order::{GREATER, LESS};
use ir::{Order, Type};

/// The most entries of a table that one firing looks at.
const TABLE_ENTRIES: u128 = 1024;

fn read(solver: &Solver, term: Term) -> Option<(Array, Term, Type)> {
    match *solver.terms.node(term) {
        Node::Read(array, index) => Some((array, index, solver.terms.type_of(term))),
        _ => None,
    }
}

fn equals(solver: &Solver, array: Array) -> &[Array] {
    solver.store.arrays.get(&array).map_or(&[], |cell| &cell.equals)
}

pub(super) fn equal_arrays(solver: &mut Solver, term: Term) -> Matched {
    let Some((array, index, ty)) = read(solver, term) else { return Ok(false) };
    let count = equals(solver, array).len();
    for position in 0..count {
        let twin = solver.make(Node::Read(equals(solver, array)[position], index), ty);
        becomes(solver, term, Some(twin))?;
    }
    Ok(count > 0)
}

pub(super) fn read_over_write(solver: &mut Solver, term: Term) -> Matched {
    let Some((start, at, ty)) = read(solver, term) else { return Ok(false) };
    let mut array = start;
    while let ArrayNode::Write { before, index, value } = *solver.terms.array_node(array)
        && (array == start || equals(solver, array).is_empty())
    {
        solver.work += 1;
        solver.enter(index);
        if solver.store.same(index, at) {
            let value = solver.enter(value);
            return becomes(solver, term, Some(value));
        }
        if !solver.differ(index, at) {
            let aliases = solver.terms.term(Node::Compare(Order::Unsigned.eq(), at, index), Type::BOOL);
            let older = solver.terms.term(Node::Read(before, at), ty);
            let choice = solver.make(Node::Select(aliases, value, older), ty);
            return becomes(solver, term, Some(choice));
        }
        array = before;
    }
    let older = (array != start).then(|| solver.make(Node::Read(array, at), ty));
    becomes(solver, term, older)
}

pub(super) fn read_over_choice(solver: &mut Solver, term: Term) -> Matched {
    let Some((array, at, ty)) = read(solver, term) else { return Ok(false) };
    let ArrayNode::Select(condition, yes, no) = *solver.terms.array_node(array) else { return Ok(false) };
    let [yes, no] = [yes, no].map(|array| solver.terms.term(Node::Read(array, at), ty));
    let choice = solver.make(Node::Select(condition, yes, no), ty);
    becomes(solver, term, Some(choice))
}

pub(super) fn table(solver: &mut Solver, term: Term) -> Matched {
    const RULE: &str = "the table has no such entry";
    let Some((array, at, ty)) = read(solver, term) else { return Ok(false) };
    let ArrayNode::Table(table) = solver.terms.array_node(array) else { return Ok(false) };
    let (indices, values, length) = (solver.store.domain(at), solver.store.domain(term), table.len() as u128);
    let end = indices.max().saturating_add(1).min(length);
    if end.saturating_sub(indices.min()) > TABLE_ENTRIES {
        return Ok(false);
    }
    let (mut kept_indices, mut kept_values) = (Domain::empty(indices.width()), Domain::empty(ty.bits()));
    let beyond = (length.max(indices.min()), indices.max());
    for (first, last) in (indices.min()..end).filter(|&index| indices.contains(index)).map(|i| (i, i)).chain([beyond]) {
        solver.work += 1;
        let entry = table_entry(table, first) & ty.mask();
        if first <= last && values.contains(entry) {
            kept_indices.add(first, last);
            kept_values = kept_values.join(&Domain::single(ty.bits(), entry));
        }
    }
    solver.store.narrow(at, &kept_indices, RULE)?;
    solver.store.narrow(term, &kept_values, RULE).map(|()| true)
}

pub(super) fn read_and_read(solver: &mut Solver, term: Term) -> Matched {
    let Some((array, at, _)) = read(solver, term) else { return Ok(false) };
    if !matches!(solver.terms.array_node(array), ArrayNode::Unknown(_)) {
        return Ok(false);
    }
    let reads = solver.store.arrays[&array].reads.clone();
    solver.work += reads.len() as u64 / 4;
    for other in reads.into_iter().filter(|&other| other != term) {
        let Some((_, index, _)) = read(solver, other) else { continue };
        if solver.store.same(at, index) {
            becomes(solver, term, Some(other))?;
        } else if !solver.differ(at, index) && solver.differ(term, other) {
            solver.store.tell(Order::Unsigned, at, index, LESS | GREATER);
        }
    }
    Ok(true)
}
