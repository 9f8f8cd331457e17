//! The solver as its callers see it: assumptions that can be taken back, and questions about them.

use crate::rules::RULES;
use crate::store::{Step, Store};
use crate::{Array, ArrayNode, Model, Node, Term, Terms};
use ir::{Conversion, Order, Type};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rustc_hash::FxHashSet;

pub struct Solver {
    pub terms: Terms,
    pub(crate) store: Store,
    pub(crate) random: Xoshiro256PlusPlus,
    pub(crate) work: u64,
    /// For each rule, how often it fired.
    pub(crate) fired: Vec<u64>,
    /// While labelling, results that only this host is sure to give are used too.
    pub(crate) is_labelling: bool,
    /// Whether every case that labelling has given up so far is impossible on any host.
    pub(crate) is_exhaustive: bool,
    pub(crate) held: Vec<Assumption>,
    pub(crate) conflict: Option<Conflict>,
    levels: Vec<Level>,
}

#[derive(Clone, Debug)]
pub enum Answer {
    /// Every assumption evaluates to true in the model.
    Sat(Model),
    /// A proof that there is no model.
    Unsat,
    Unknown,
}

/// The assumptions cannot all hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conflict {
    /// What failed, as a clause for a person.
    pub rule: &'static str,
}

#[derive(Clone, Copy)]
pub(crate) enum Assumption {
    True(Term),
    Same(Term, Term),
    /// An unknown array, and contents that do not depend on it.
    Defined(Array, Array),
    SameArrays(Array, Array),
}

struct Level {
    trail: usize,
    held: usize,
    conflict: Option<Conflict>,
}

impl Solver {
    pub fn new(seed: u64) -> Solver {
        Solver {
            terms: Terms::default(),
            store: Store::default(),
            random: Xoshiro256PlusPlus::seed_from_u64(seed),
            work: 0,
            fired: vec![0; RULES.len()],
            is_labelling: false,
            is_exhaustive: true,
            held: Vec::new(),
            conflict: None,
            levels: Vec::new(),
        }
    }

    pub fn push(&mut self) {
        self.levels.push(Level { trail: self.store.mark(), held: self.held.len(), conflict: self.conflict });
    }

    /// Takes back all since the matching `push`, a conflict included. Terms stay valid.
    pub fn pop(&mut self) {
        if let Some(level) = self.levels.pop() {
            self.store.undo_to(level.trail);
            self.held.truncate(level.held);
            self.conflict = level.conflict;
        }
    }

    /// A conflict lasts until `pop`.
    pub fn assume(&mut self, condition: Term) -> Result<(), Conflict> {
        self.held.push(Assumption::True(condition));
        self.introduce(condition)?;
        self.change(|solver| solver.store.fix(condition, 1, "what is already known decides the condition otherwise"))
    }

    /// Assumes that two terms of one type have the same bits.
    pub fn equate(&mut self, a: Term, b: Term) -> Result<(), Conflict> {
        self.held.push(Assumption::Same(a, b));
        self.change(|solver| {
            let (a, b) = (solver.enter(a), solver.enter(b));
            solver.store.unify(a, b, "one value would be in two ranges that do not meet")
        })
    }

    /// Assumes that two arrays have the same contents. Models are found best if one is an unknown.
    pub fn equate_arrays(&mut self, a: Array, b: Array) -> Result<(), Conflict> {
        let (a, b) = (self.resolved(a), self.resolved(b));
        if a == b {
            return self.change(|_| Ok(()));
        }
        let definition = [(a, b), (b, a)].into_iter().find(|&(array, contents)| self.can_define(array, contents));
        self.held.push(definition.map_or(Assumption::SameArrays(a, b), |(a, b)| Assumption::Defined(a, b)));
        self.change(|solver| {
            if let Some((unknown, contents)) = definition {
                solver.store.link(unknown, contents);
                return Ok(());
            }
            solver.store.link(a, b);
            solver.store.link(b, a);
            // They must agree where either was written, even if nothing reads there.
            for part in solver.parts_of([a, b]) {
                if let ArrayNode::Write { index, .. } = *solver.terms.array_node(part) {
                    solver.make(Node::Read(a, index), solver.terms.element_type(a));
                }
            }
            Ok(())
        })
    }

    /// The term's value, if rules and propagation leave it only one.
    pub fn known(&mut self, term: Term) -> Option<u128> {
        if let Node::Const(bits) = *self.terms.node(term) {
            return Some(bits);
        }
        self.introduce(term).ok()?;
        self.store.value(term)
    }

    /// Conditions that follow from the assumptions. They say all of it, except that arrays are equal only where read.
    pub fn assumptions(&mut self) -> Vec<Term> {
        let mut conditions = Vec::new();
        for assumption in self.held.clone() {
            match assumption {
                Assumption::True(condition) => conditions.push(condition),
                Assumption::Same(a, b) => conditions.push(self.identity(a, b)),
                Assumption::Defined(a, b) => self.equal_reads(a, b, &mut conditions),
                Assumption::SameArrays(a, b) => {
                    self.equal_reads(a, b, &mut conditions);
                    self.equal_reads(b, a, &mut conditions);
                }
            }
        }
        conditions
    }

    /// All the work so far. A unit is roughly 100 ns.
    pub fn work(&self) -> u64 {
        self.work
    }

    /// Changes the store, and draws the consequences.
    pub(crate) fn change(&mut self, change: impl FnOnce(&mut Solver) -> Step) -> Step {
        if self.conflict.is_none() {
            self.work += 1;
            self.store.run += 1;
            self.conflict = change(self).and_then(|()| self.run_agenda()).err();
            self.store.clear_agenda();
        }
        self.conflict.map_or(Ok(()), Err)
    }

    fn introduce(&mut self, term: Term) -> Step {
        self.change(|solver| {
            solver.enter(term);
            Ok(())
        })
    }

    fn identity(&mut self, a: Term, b: Term) -> Term {
        let ty = self.terms.type_of(a);
        let bits = |term| Node::Convert(Conversion::Bitcast, term);
        let [a, b] =
            [a, b].map(|x| if ty.is_float() { self.terms.term(bits(x), Type::Int(ty.bits() as u8)) } else { x });
        self.terms.term(Node::Compare(Order::Unsigned.eq(), a, b), Type::BOOL)
    }

    fn equal_reads(&mut self, array: Array, equal: Array, conditions: &mut Vec<Term>) {
        for read in self.store.arrays.get(&array).map(|cell| cell.reads.clone()).unwrap_or_default() {
            if let Node::Read(_, index) = *self.terms.node(read) {
                let twin = self.terms.term(Node::Read(equal, index), self.terms.type_of(read));
                conditions.push(self.identity(read, twin));
            }
        }
    }

    pub(crate) fn definition(&self, array: Array) -> Option<Array> {
        self.store.arrays.get(&array)?.equals.first()?;
        self.held.iter().rev().find_map(|assumption| match *assumption {
            Assumption::Defined(unknown, contents) if unknown == array => Some(contents),
            _ => None,
        })
    }

    fn resolved(&self, mut array: Array) -> Array {
        while let Some(contents) = self.definition(array) {
            array = contents;
        }
        array
    }

    /// These arrays and all that their elements come from.
    pub(crate) fn parts_of(&self, arrays: [Array; 2]) -> Vec<Array> {
        let (mut parts, mut seen, mut waiting) = (Vec::new(), FxHashSet::default(), arrays.to_vec());
        while let Some(array) = waiting.pop() {
            if seen.insert(array) {
                parts.push(array);
                match *self.terms.array_node(array) {
                    ArrayNode::Write { before, .. } => waiting.push(before),
                    ArrayNode::Select(_, yes, no) => waiting.extend([yes, no]),
                    _ => waiting.extend(self.definition(array)),
                }
            }
        }
        parts
    }

    /// Whether `array` is an unknown that `contents` can be evaluated without.
    fn can_define(&mut self, array: Array, contents: Array) -> bool {
        if !matches!(self.terms.array_node(array), ArrayNode::Unknown(_)) {
            return false;
        }
        let (mut arrays, mut terms) = (vec![contents], Vec::new());
        let (mut seen_arrays, mut seen_terms) = (FxHashSet::default(), FxHashSet::default());
        while let Some(next) = arrays.pop() {
            if next == array {
                return false;
            }
            match *self.terms.array_node(next) {
                _ if !seen_arrays.insert(next) => {}
                ArrayNode::Write { before, index, value } => {
                    arrays.push(before);
                    terms.extend([index, value]);
                }
                ArrayNode::Select(condition, yes, no) => {
                    arrays.extend([yes, no]);
                    terms.push(condition);
                }
                _ => arrays.extend(self.definition(next)),
            }
            while let Some(term) = terms.pop() {
                if seen_terms.insert(term) {
                    self.work += 1;
                    terms.extend(self.terms.node(term).operands());
                    if let Node::Read(read, _) = *self.terms.node(term) {
                        arrays.push(read);
                    }
                }
            }
        }
        true
    }
}
