//! Values for the unknowns, and the value that they give to any term.

use crate::{Array, ArrayNode, Node, Term, Terms};
use ir::{EntityRef, Op, Type, Value};
use rustc_hash::FxHashMap;

/// An unknown or an element that it does not mention is 0.
#[derive(Clone, Debug, Default)]
pub struct Model {
    values: FxHashMap<Term, u128>,
    elements: FxHashMap<(Array, u64), u128>,
    /// Unknown arrays that have the contents of another array, which does not depend on them.
    definitions: FxHashMap<Array, Array>,
}

impl Model {
    pub fn set(&mut self, unknown: Term, bits: u128) {
        self.values.insert(unknown, bits);
    }

    /// `array` is an `ArrayNode::Unknown`.
    pub fn set_element(&mut self, array: Array, index: u64, bits: u128) {
        self.elements.insert((array, index), bits);
    }

    pub(crate) fn define(&mut self, unknown: Array, contents: Array) {
        self.definitions.insert(unknown, contents);
    }

    /// Where an unknown array's elements were set.
    pub(crate) fn indices(&self, array: Array) -> impl Iterator<Item = u64> {
        self.elements.keys().filter(move |key| key.0 == array).map(|key| key.1)
    }

    pub fn value(&self, terms: &Terms, term: Term) -> u128 {
        self.evaluator(terms).value(term)
    }

    /// For the values of many terms: what they share is evaluated once.
    pub fn evaluator<'a>(&'a self, terms: &'a Terms) -> Evaluator<'a> {
        Evaluator { model: self, terms, values: FxHashMap::default() }
    }
}

pub struct Evaluator<'a> {
    model: &'a Model,
    terms: &'a Terms,
    values: FxHashMap<Term, u128>,
}

impl Evaluator<'_> {
    /// Keeps its own stack, since a long path makes deep terms.
    pub fn value(&mut self, term: Term) -> u128 {
        let mut wanted = vec![term];
        while let Some(&next) = wanted.last() {
            match self.ready(next).or_else(|_| self.step(next)) {
                Ok(bits) => {
                    self.values.insert(next, bits & self.terms.type_of(next).mask());
                    wanted.pop();
                }
                Err(missing) => wanted.push(missing),
            }
        }
        self.values[&term]
    }

    pub fn element_at(&mut self, array: Array, index: u64) -> u128 {
        loop {
            match self.element(array, index) {
                Ok(bits) => return bits & self.terms.element_type(array).mask(),
                Err(missing) => self.value(missing),
            };
        }
    }

    fn ready(&self, term: Term) -> Result<u128, Term> {
        self.values.get(&term).copied().ok_or(term)
    }

    /// The value, or an operand that must be evaluated first.
    fn step(&self, term: Term) -> Result<u128, Term> {
        match self.terms.node(term) {
            Node::Unknown(_) => Ok(self.model.values.get(&term).copied().unwrap_or(0)),
            &Node::Read(array, index) => self.element(array, self.ready(index)? as u64),
            &Node::Select(condition, yes, no) => self.ready(if self.ready(condition)? != 0 { yes } else { no }),
            node => {
                let mut operands = [(Type::BOOL, 0); 3];
                let mut count = 0;
                for operand in node.operands() {
                    operands[count] = (self.terms.type_of(operand), self.ready(operand)?);
                    count += 1;
                }
                Ok(compute(node, &operands[..count], self.terms.type_of(term)).unwrap_or(0))
            }
        }
    }

    fn element(&self, mut array: Array, at: u64) -> Result<u128, Term> {
        loop {
            array = match *self.terms.array_node(array) {
                ArrayNode::Unknown(_) => match self.model.definitions.get(&array) {
                    Some(&contents) => contents,
                    None => return Ok(self.model.elements.get(&(array, at)).copied().unwrap_or(0)),
                },
                ArrayNode::Table(ref table) => return Ok(table_entry(table, at.into())),
                ArrayNode::Write { index, value, .. } if self.ready(index)? as u64 == at => return self.ready(value),
                ArrayNode::Write { before, .. } => before,
                ArrayNode::Select(condition, yes, _) if self.ready(condition)? != 0 => yes,
                ArrayNode::Select(_, _, no) => no,
            };
        }
    }
}

pub(crate) fn table_entry(table: &[u128], index: u128) -> u128 {
    usize::try_from(index).ok().and_then(|index| table.get(index)).copied().unwrap_or(0)
}

/// The result of an operation on known operands. `None` for an unknown or a read.
pub(crate) fn compute(node: &Node, operands: &[(Type, u128)], result: Type) -> Option<u128> {
    let any = Value::new(0);
    let op = match *node {
        Node::Const(bits) => Op::Const(bits),
        Node::Unary(op, _) => Op::Unary(op, any),
        Node::Binary(op, ..) => Op::Binary(op, any, any),
        Node::Compare(predicate, ..) => Op::Compare(predicate, any, any),
        Node::Overflows(op, ..) => Op::Overflows(op, any, any),
        Node::Convert(conversion, _) => Op::Convert(conversion, any),
        Node::Select(..) => Op::Select { condition: any, if_true: any, if_false: any },
        Node::Math(function, _) => return exec::evaluate_math(function, operands).map(|bits| bits & result.mask()),
        Node::Unknown(_) | Node::Read(..) => return None,
    };
    ir::evaluate(&op, operands, result)
}
