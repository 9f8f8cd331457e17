//! The constraint store: classes of equal terms with their domains, the order constraints between them, and a trail.
//!
//! An entered term is the constraint `t = op(operands)`. It is indexed by its operands' classes, and wakes when one of
//! them, or its own, changes.

use crate::rules::RULES;
use crate::{Array, Conflict, Node, Solver, Term};
use domains::patterns::Domain;
use domains::patterns::order::{EQUAL, GREATER, LESS, Relation, Scale, UNORDERED, any_relation, converse};
use ir::{BinaryOp, Order, Type};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

pub(crate) type Step = Result<(), Conflict>;

/// How often a class may wake its constraints by narrowing, in one run of the agenda. This cuts slow convergence off.
const WAKES_PER_RUN: u32 = 24;

/// How many members of a class a rule's head is tried on.
const MEMBERS_MATCHED: usize = 6;

const ABSENT: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct Store {
    /// For each term, its place in `cells`, or `ABSENT`.
    places: Vec<u32>,
    pub cells: Vec<Cell>,
    pub relations: FxHashMap<(Order, Term, Term), Relation>,
    /// Operations by the classes that their operands were in.
    signatures: FxHashMap<(Node, Type), Term>,
    pub arrays: FxHashMap<Array, ArrayCell>,
    trail: Vec<Undo>,
    pub woken: VecDeque<Term>,
    pub told: VecDeque<Fact>,
    pub run: u64,
    /// Grows with each change, so that it shows whether a rule did anything.
    pub changes: u64,
}

pub(crate) struct Cell {
    pub term: Term,
    parent: Term,
    is_woken: bool,
    /// It is new, or the class of an operand has grown, since it last woke.
    is_reshaped: bool,
    /// A simplification has replaced it.
    pub is_removed: bool,
    // The rest counts only at the root of a class.
    domain: Domain,
    pub members: Vec<Term>,
    users: Vec<Term>,
    pub neighbours: Vec<(Order, Term)>,
    wakes: (u64, u32),
}

#[derive(Default)]
pub(crate) struct ArrayCell {
    pub reads: Vec<Term>,
    /// Arrays with the same contents.
    pub equals: Vec<Array>,
}

/// The constraint that `a` compares with `b` in one of the ways in `relation`.
#[derive(Clone, Copy)]
pub(crate) struct Fact {
    pub order: Order,
    pub a: Term,
    pub b: Term,
    pub relation: Relation,
}

enum Undo {
    Entered,
    Narrowed(Term, Box<Domain>),
    Used(Term),
    Merged { child: Term, members: usize, users: usize },
    Related((Order, Term, Term), Option<Relation>),
    Signed(Box<(Node, Type)>),
    Removed(Term),
    Read(Array),
    Linked(Array),
}

impl Store {
    pub fn has(&self, term: Term) -> bool {
        self.places.get(term.index()).is_some_and(|&place| place != ABSENT)
    }

    pub fn cell(&self, term: Term) -> &Cell {
        &self.cells[self.places[term.index()] as usize]
    }

    fn cell_mut(&mut self, term: Term) -> &mut Cell {
        &mut self.cells[self.places[term.index()] as usize]
    }

    pub fn root(&self, mut term: Term) -> Term {
        while self.cell(term).parent != term {
            term = self.cell(term).parent;
        }
        term
    }

    pub fn class(&self, term: Term) -> &Cell {
        self.cell(self.root(term))
    }

    pub fn domain(&self, term: Term) -> &Domain {
        &self.class(term).domain
    }

    pub fn value(&self, term: Term) -> Option<u128> {
        self.domain(term).value()
    }

    /// Whether the two are known to have the same bits.
    pub fn same(&self, a: Term, b: Term) -> bool {
        self.root(a) == self.root(b) || self.value(a).is_some_and(|bits| self.value(b) == Some(bits))
    }

    /// What the order constraints say of two classes.
    pub fn stored(&self, order: Order, a: Term, b: Term) -> Relation {
        let (a, b) = (self.root(a), self.root(b));
        let relation = self.relations.get(&(order, a.min(b), a.max(b))).copied().unwrap_or(any_relation(order));
        if a <= b { relation } else { converse(relation) }
    }

    /// As `stored`, with what follows from identity, from the other order of integers, and from the absence of NaNs.
    pub fn relation(&self, order: Order, a: Term, b: Term) -> Relation {
        let relation = if self.root(a) == self.root(b) { EQUAL | UNORDERED } else { self.stored(order, a, b) };
        let other = match order {
            Order::Signed => Order::Unsigned,
            Order::Unsigned => Order::Signed,
            Order::Float => {
                let scale = Scale { order, width: self.domain(a).width() };
                let may_be_nan = scale.may_be_nan(self.domain(a)) || scale.may_be_nan(self.domain(b));
                return if may_be_nan { relation } else { relation & !UNORDERED };
            }
        };
        relation & (LESS | GREATER | (self.stored(other, a, b) & EQUAL))
    }

    pub fn tell(&mut self, order: Order, a: Term, b: Term, relation: Relation) {
        let relation = relation & any_relation(order);
        if self.stored(order, a, b) & !relation != 0 {
            self.changes += 1;
            self.told.push_back(Fact { order, a, b, relation });
        }
    }

    /// Replaces the order constraint between two classes, given by their roots.
    pub fn relate(&mut self, Fact { order, a, b, relation }: Fact) {
        let key = (order, a.min(b), a.max(b));
        let before = self.relations.insert(key, if a <= b { relation } else { converse(relation) });
        if before.is_none() {
            self.cell_mut(a).neighbours.push((order, b));
            self.cell_mut(b).neighbours.push((order, a));
        }
        self.record(Undo::Related(key, before));
    }

    pub fn users(&self, term: Term) -> &[Term] {
        &self.class(term).users
    }

    /// Wakes `user` whenever the class of `term` changes.
    pub fn watch(&mut self, term: Term, user: Term) {
        let root = self.root(term);
        if self.value(root).is_none() && !self.cell(root).users.iter().rev().any(|&known| known == user) {
            self.cell_mut(root).users.push(user);
            self.record(Undo::Used(root));
        }
    }

    pub fn wake(&mut self, term: Term) {
        if !std::mem::replace(&mut self.cell_mut(term).is_woken, true) {
            self.woken.push_back(term);
        }
    }

    pub fn reshape(&mut self, term: Term) {
        self.cell_mut(term).is_reshaped = true;
        self.wake(term);
    }

    /// The next woken term, and whether it was reshaped.
    pub fn next_woken(&mut self) -> Option<(Term, bool)> {
        let term = self.woken.pop_front()?;
        let cell = self.cell_mut(term);
        cell.is_woken = false;
        Some((term, std::mem::take(&mut cell.is_reshaped)))
    }

    fn wake_class(&mut self, root: Term) {
        for position in 0..self.cell(root).members.len() {
            self.wake(self.cell(root).members[position]);
        }
        for position in 0..self.cell(root).users.len() {
            self.wake(self.cell(root).users[position]);
        }
    }

    pub fn narrow(&mut self, term: Term, allowed: &Domain, rule: &'static str) -> Step {
        let (root, run) = (self.root(term), self.run);
        let cell = self.cell_mut(root);
        if cell.domain == *allowed {
            return Ok(());
        }
        let narrowed = cell.domain.meet(allowed).map_err(|_| Conflict { rule })?;
        if narrowed != cell.domain {
            let before = std::mem::replace(&mut cell.domain, narrowed);
            cell.wakes = (run, if cell.wakes.0 == run { cell.wakes.1 + 1 } else { 1 });
            if cell.wakes.1 <= WAKES_PER_RUN || narrowed.value().is_some() {
                self.wake_class(root);
            }
            self.record(Undo::Narrowed(root, Box::new(before)));
        }
        Ok(())
    }

    pub fn fix(&mut self, term: Term, bits: u128, rule: &'static str) -> Step {
        self.narrow(term, &Domain::single(self.domain(term).width(), bits), rule)
    }

    /// Gives two terms the same bits. Those with a known value stay apart, which keeps classes small.
    pub fn unify(&mut self, a: Term, b: Term, rule: &'static str) -> Step {
        let (a, b) = (self.root(a), self.root(b));
        if a == b {
            return Ok(());
        }
        self.narrow(a, &{ *self.domain(b) }, rule)?;
        self.narrow(b, &{ *self.domain(a) }, rule)?;
        if self.value(a).is_some() && self.value(b).is_some() {
            return Ok(());
        }
        let size = |term| self.cell(term).members.len() + self.cell(term).users.len();
        let (root, child) = if size(a) >= size(b) { (a, b) } else { (b, a) };
        for (order, other) in self.cell(child).neighbours.clone() {
            if self.root(other) == other {
                self.told.push_back(Fact { order, a: child, b: other, relation: self.stored(order, child, other) });
            }
        }
        let (members, users) = (self.cell(child).members.clone(), self.cell(child).users.clone());
        self.cell_mut(child).parent = root;
        let cell = self.cell_mut(root);
        let undo = Undo::Merged { child, members: cell.members.len(), users: cell.users.len() };
        cell.members.extend(members);
        cell.users.extend(users);
        self.record(undo);
        for position in 0..self.cell(root).users.len() {
            self.reshape(self.cell(root).users[position]);
        }
        Ok(())
    }

    /// The term that already has this signature. If there is none, `term` takes it.
    pub fn claim(&mut self, signature: (Node, Type), term: Term) -> Term {
        *self.signatures.entry(signature).or_insert_with_key(|signature| {
            self.trail.push(Undo::Signed(Box::new(signature.clone())));
            term
        })
    }

    pub fn remove(&mut self, term: Term) {
        self.cell_mut(term).is_removed = true;
        self.record(Undo::Removed(term));
    }

    /// Makes each read of `array` a read of `equal` too.
    pub fn link(&mut self, array: Array, equal: Array) {
        let cell = self.arrays.entry(array).or_default();
        cell.equals.push(equal);
        cell.reads.clone().into_iter().for_each(|read| self.reshape(read));
        self.record(Undo::Linked(array));
    }

    fn insert(&mut self, term: Term, node: &Node, ty: Type) {
        if self.places.len() <= term.index() {
            self.places.resize(term.index() + 1, ABSENT);
        }
        self.places[term.index()] = self.cells.len() as u32;
        let domain = match *node {
            Node::Const(bits) => Domain::single(ty.bits(), bits & ty.mask()),
            _ => Domain::full(ty.bits()),
        };
        self.cells.push(Cell {
            term,
            parent: term,
            is_woken: false,
            is_reshaped: false,
            is_removed: false,
            domain,
            members: vec![term],
            users: Vec::new(),
            neighbours: Vec::new(),
            wakes: (0, 0),
        });
        self.record(Undo::Entered);
        node.operands().for_each(|operand| self.watch(operand, term));
        if let Node::Read(array, _) = *node {
            self.arrays.entry(array).or_default().reads.push(term);
            self.record(Undo::Read(array));
        }
        if !matches!(node, Node::Const(_) | Node::Unknown(_)) {
            self.reshape(term);
        }
    }

    fn record(&mut self, undo: Undo) {
        self.changes += 1;
        self.trail.push(undo);
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    pub fn clear_agenda(&mut self) {
        self.told.clear();
        while self.next_woken().is_some() {}
    }

    pub fn undo_to(&mut self, mark: usize) {
        self.clear_agenda();
        while self.trail.len() > mark
            && let Some(undo) = self.trail.pop()
        {
            self.undo(undo);
        }
    }

    fn undo(&mut self, undo: Undo) {
        match undo {
            Undo::Entered => self.cells.pop().into_iter().for_each(|cell| self.places[cell.term.index()] = ABSENT),
            Undo::Narrowed(root, before) => self.cell_mut(root).domain = *before,
            Undo::Used(root) => _ = self.cell_mut(root).users.pop(),
            Undo::Merged { child, members, users } => {
                let root = std::mem::replace(&mut self.cell_mut(child).parent, child);
                self.cell_mut(root).members.truncate(members);
                self.cell_mut(root).users.truncate(users);
            }
            Undo::Related(key, Some(before)) => _ = self.relations.insert(key, before),
            Undo::Related(key, None) => {
                self.relations.remove(&key);
                self.cell_mut(key.1).neighbours.pop();
                self.cell_mut(key.2).neighbours.pop();
            }
            Undo::Signed(signature) => _ = self.signatures.remove(&*signature),
            Undo::Removed(term) => self.cell_mut(term).is_removed = false,
            Undo::Read(array) => _ = self.arrays.entry(array).or_default().reads.pop(),
            Undo::Linked(array) => _ = self.arrays.entry(array).or_default().equals.pop(),
        }
    }
}

/// What rules ask of the store and the terms together.
impl Solver {
    /// Puts a term and its operands into the store.
    pub(crate) fn enter(&mut self, term: Term) -> Term {
        let mut wanted = vec![term];
        while let Some(&next) = wanted.last() {
            let node = self.terms.node(next);
            if self.store.has(next) {
                wanted.pop();
            } else if let Some(missing) = node.operands().find(|&operand| !self.store.has(operand)) {
                wanted.push(missing);
            } else {
                self.work += 2;
                self.store.insert(next, node, self.terms.type_of(next));
            }
        }
        term
    }

    pub(crate) fn make(&mut self, node: Node, ty: Type) -> Term {
        let term = self.terms.term(node, ty);
        self.enter(term)
    }

    /// The operations that are known to give this term's value.
    pub(crate) fn forms(&self, term: Term) -> impl Iterator<Item = &Node> {
        self.store.class(term).members.iter().take(MEMBERS_MATCHED).map(|&member| self.terms.node(member))
    }

    /// The operands of each `op` that gives this term's value, in both orders if they commute.
    pub(crate) fn operands_of(&self, term: Term, op: BinaryOp) -> impl Iterator<Item = (Term, Term)> {
        let orders = move |node: &Node| match *node {
            Node::Binary(found, a, b) if found == op => [Some((a, b)), commutes(op).then_some((b, a))],
            _ => [None, None],
        };
        self.forms(term).flat_map(orders).flatten()
    }

    /// The term as a class plus a constant.
    fn offset_form(&self, term: Term) -> (Term, u128) {
        let constant =
            |op| self.operands_of(term, op).find_map(|(x, c)| Some((self.store.root(x), self.store.value(c)?)));
        let difference = || constant(BinaryOp::Sub).map(|(x, c)| (x, c.wrapping_neg()));
        constant(BinaryOp::Add).or_else(difference).unwrap_or((self.store.root(term), 0))
    }

    /// `a - b` modulo the width, where it is constant by their form.
    pub(crate) fn distance(&self, a: Term, b: Term) -> Option<u128> {
        let forms = |term| [(self.store.root(term), 0u128), self.offset_form(term)];
        let (left, right) = (forms(a), forms(b));
        let shared = left.iter().find_map(|x| Some(x.1.wrapping_sub(right.iter().find(|y| y.0 == x.0)?.1)));
        shared.map(|distance| distance & self.terms.type_of(a).mask())
    }

    /// Whether the two are known to have different bits.
    pub(crate) fn differ(&self, a: Term, b: Term) -> bool {
        if let (Some(x), Some(y)) = (self.store.value(a), self.store.value(b)) {
            return x != y;
        }
        let order = if self.terms.type_of(a).is_float() { Order::Float } else { Order::Unsigned };
        self.store.domain(a).meet(self.store.domain(b)).is_err()
            || self.store.relation(order, a, b) & (EQUAL | UNORDERED) == 0
            || self.distance(a, b).is_some_and(|distance| distance != 0)
    }

    /// How often each rule of [`RULES`] has changed the store or found a conflict.
    pub fn firings(&self) -> impl Iterator<Item = (&'static str, u64)> {
        RULES.iter().map(|rule| rule.name).zip(self.fired.iter().copied())
    }
}

pub(crate) fn commutes(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::Add | BinaryOp::Mul | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)
}
