//! One path as straight-line code, with what is known of each value on it.

use std::hash::BuildHasher;
use std::rc::Rc;

use domains::{Lattice, Value as Set};
use ir::{Conversion, EntityRef, Loc, Op, Type};
use rustc_hash::{FxBuildHasher, FxHashMap};
use taylor::{Cell, EXACT, MAX_INPUTS, Model};

use super::decide::Fact;
use crate::Region;

#[derive(Clone, Default)]
pub struct Trace {
    /// The inputs come first, in their order. Equal operations on equal operands are one node.
    pub nodes: Vec<Rc<Node>>,
    pub(super) facts: Vec<Fact>,
    /// Steps that were taken and are not yet counted.
    pub(super) steps: u64,
    by_hash: FxHashMap<u64, usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Const(Type, u128),
    Node(usize),
}

#[derive(Clone)]
pub struct Node {
    pub kind: Kind,
    pub operands: Vec<Term>,
    pub ty: Type,
    pub set: Set,
    /// A bit for each input that it depends on. The last bit stands for all later inputs too.
    pub inputs: u64,
    /// Where it came to depend on steps that were not told apart, on a float's bits, or on something unknown.
    pub blur: Option<Loc>,
    /// An integer's is [`EXACT`], and equals it modulo 2 to its width.
    pub(super) model: Option<Rc<Model>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Input(usize),
    /// Its values only tell which operands are the same. A `FloatResize` to the same type may change the sign of a zero.
    Op(Op),
    Unknown,
}

/// No input takes this path.
pub(super) struct Impossible;

const STEPS_PER_NODE: u64 = 50;
/// How many operations one restriction may go back through.
const BACKWARD_REACH: usize = 48;
/// How many of the latest nodes profit from a restriction.
const FORWARD_REACH: usize = 256;

impl Trace {
    pub(super) fn new(cell: &Cell, region: &Region) -> Trace {
        let nodes = region.iter().enumerate().map(|(index, span)| {
            let ty = span.scalar.ty();
            let rounds = if ty.is_float() { ty } else { EXACT };
            let model = if index < MAX_INPUTS { cell.input(index, rounds) } else { cell.between(span.reals(), rounds) };
            let (kind, inputs, model) = (Kind::Input(index), Trace::mask(index), Some(Rc::new(model)));
            Rc::new(Node { kind, operands: Vec::new(), ty, set: span.set(), inputs, blur: None, model })
        });
        Trace { nodes: nodes.collect(), steps: STEPS_PER_NODE * (1 + region.len() as u64), ..Trace::default() }
    }

    /// The same code over any region, with no decision to restrict it.
    pub fn extended(&self, cell: &Cell, region: &Region) -> Trace {
        self.extended_to(cell, region, Term::Node(self.nodes.len().saturating_sub(1)))
    }

    /// As far as one term.
    pub(crate) fn extended_to(&self, cell: &Cell, region: &Region, last: Term) -> Trace {
        let mut trace = Trace::new(cell, region);
        let count = if let Term::Node(index) = last { index + 1 } else { 0 };
        for node in self.nodes.iter().take(count).skip(region.len()) {
            let known = match &node.kind {
                Kind::Op(op) => trace.evaluate(cell, op, &node.operands, node.ty).ok(),
                _ => None,
            };
            let (set, model) = known.unwrap_or((Set::top(node.ty), None));
            trace.nodes.push(Rc::new(Node { set, model, ..Node::clone(node) }));
        }
        trace
    }

    pub fn set(&self, term: Term) -> Set {
        match term {
            Term::Const(ty, bits) => Set::constant(ty, bits),
            Term::Node(index) => self.nodes[index].set,
        }
    }

    pub fn inputs(&self, term: Term) -> u64 {
        self.node(term).map_or(0, |node| node.inputs)
    }

    pub fn blur(&self, term: Term) -> Option<Loc> {
        self.node(term)?.blur
    }

    /// The bit of an input in [`Node::inputs`].
    pub(crate) fn mask(input: usize) -> u64 {
        1 << input.min(63)
    }

    pub(crate) fn node(&self, term: Term) -> Option<&Node> {
        if let Term::Node(index) = term { Some(&self.nodes[index]) } else { None }
    }

    pub(crate) fn op(&self, term: Term) -> Option<(&Op, &[Term])> {
        let node = self.node(term)?;
        if let Kind::Op(op) = &node.kind { Some((op, &node.operands)) } else { None }
    }

    pub(crate) fn ty(&self, term: Term) -> Type {
        match term {
            Term::Const(ty, _) => ty,
            Term::Node(index) => self.nodes[index].ty,
        }
    }

    /// The result of a pure operation, whose own values are ignored.
    pub(super) fn push(
        &mut self,
        cell: &Cell,
        op: &Op,
        operands: &[Term],
        ty: Type,
        at: Loc,
    ) -> Result<Term, Impossible> {
        if let Some(bits) = fold(op, operands, ty).filter(|_| !self.is_alias(op, operands, ty)) {
            return Ok(Term::Const(ty, bits));
        }
        let op = numbered(op, operands);
        let hash = FxBuildHasher.hash_one((&op, operands, ty));
        // Two aliases of one value may differ in the sign of a zero.
        if let Some(&index) = self.by_hash.get(&hash).filter(|_| !self.is_alias(&op, operands, ty))
            && self.op(Term::Node(index)) == Some((&op, operands))
            && self.nodes[index].ty == ty
        {
            return Ok(Term::Node(index));
        }
        self.steps += STEPS_PER_NODE;
        let (set, model) = self.evaluate(cell, &op, operands, ty)?;
        let inputs = operands.iter().fold(0, |all, &operand| all | self.inputs(operand));
        if let Some(bits) = set.as_constant().filter(|_| model.is_none() || inputs == 0) {
            return Ok(Term::Const(ty, bits));
        }
        let inherited = operands.iter().find_map(|&operand| self.blur(operand));
        let blur = inherited.or(super::models::blurs(&op, ty).then_some(at));
        self.by_hash.insert(hash, self.nodes.len());
        Ok(self.add(Node { kind: Kind::Op(op), operands: operands.to_vec(), ty, set, inputs, blur, model }))
    }

    /// Any member of a set, chosen in a way that may depend on the sources.
    pub(super) fn unknown(&mut self, set: Set, sources: &[Term], at: Loc) -> Term {
        let inputs = sources.iter().fold(0, |all, &source| all | self.inputs(source));
        let (ty, blur) = (set.ty(), Some(at));
        self.steps += STEPS_PER_NODE;
        self.add(Node { kind: Kind::Unknown, operands: Vec::new(), ty, set, inputs, blur, model: None })
    }

    fn add(&mut self, node: Node) -> Term {
        self.nodes.push(Rc::new(node));
        Term::Node(self.nodes.len() - 1)
    }

    pub(super) fn is_alias(&self, op: &Op, operands: &[Term], ty: Type) -> bool {
        matches!(op, Op::Convert(Conversion::FloatResize, _)) && self.ty(operands[0]) == ty
    }

    /// Keeps the executions in which each term is in its set, and passes that on to the nodes before and after.
    pub(super) fn restrict(&mut self, cell: &Cell, bounds: &[(Term, Set)]) -> Result<(), Impossible> {
        let mut changed: Vec<Term> = bounds.iter().map(|&(term, _)| term).collect();
        let (mut pending, mut reach) = (bounds.to_vec(), BACKWARD_REACH);
        while let Some((term, bound)) = pending.pop() {
            if !self.shrink(term, &bound)? {
                continue;
            }
            changed.push(term);
            let Some((op, operands)) = self.op(term).filter(|_| reach > 0) else { continue };
            let (result, mut sets) = (self.set(term), operands.iter().map(|&it| self.set(it)).collect::<Vec<_>>());
            if self.is_alias(op, operands, result.ty()) {
                sets[0] = with_both_zeros(&result);
            } else if !domains::backward(op, &mut sets, &result) {
                return Err(Impossible);
            }
            pending.extend(operands.iter().copied().zip(sets));
            reach -= 1;
            self.steps += STEPS_PER_NODE;
        }
        self.refresh(cell, &changed)
    }

    /// Says whether the term's set has changed.
    pub(super) fn shrink(&mut self, term: Term, bound: &Set) -> Result<bool, Impossible> {
        let old = self.set(term);
        let set = old.meet(bound);
        match term {
            _ if set.is_bottom() => Err(Impossible),
            Term::Node(index) if set != old => {
                let node = Rc::make_mut(&mut self.nodes[index]);
                node.model = super::models::confined(node.model.take(), &set)?;
                node.set = set;
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    fn refresh(&mut self, cell: &Cell, changed: &[Term]) -> Result<(), Impossible> {
        let mut is_stale = vec![false; self.nodes.len()];
        for &term in changed {
            if let Term::Node(index) = term {
                is_stale[index] = true;
            }
        }
        for index in self.nodes.len().saturating_sub(FORWARD_REACH)..self.nodes.len() {
            let node = self.nodes[index].clone();
            if let Kind::Op(op) = &node.kind
                && node.operands.iter().any(|operand| matches!(*operand, Term::Node(it) if is_stale[it]))
            {
                self.steps += STEPS_PER_NODE;
                let (set, model) = self.evaluate(cell, op, &node.operands, node.ty)?;
                let set = set.meet(&node.set);
                if set.is_bottom() {
                    return Err(Impossible);
                }
                is_stale[index] |= set != node.set;
                let model = super::models::confined(model, &set)?;
                self.nodes[index] = Rc::new(Node { set, model, ..Node::clone(&node) });
            }
        }
        Ok(())
    }
}

pub(super) fn with_both_zeros(set: &Set) -> Set {
    let zeros = Set::floats(set.ty(), 0.0, 0.0);
    if set.meet(&zeros).is_bottom() { *set } else { set.join(&zeros) }
}

/// The operation with each value numbered by the first operand that equals it.
pub(super) fn numbered(op: &Op, operands: &[Term]) -> Op {
    let (mut op, mut terms) = (op.clone(), operands.iter());
    op.for_each_operand_mut(|value| {
        let term = terms.next();
        *value = ir::Value::new(operands.iter().position(|other| Some(other) == term).unwrap_or(0));
    });
    op
}

fn fold(op: &Op, operands: &[Term], ty: Type) -> Option<u128> {
    let mut known = [(Type::BOOL, 0); 3];
    for (slot, &operand) in known.iter_mut().zip(operands) {
        let Term::Const(ty, bits) = operand else { return None };
        *slot = (ty, bits);
    }
    // Which NaN an operation gives is the machine's choice.
    let is_chosen = |bits: u128| !operands.is_empty() && ty.is_float() && ty.float(bits).is_nan();
    ir::evaluate(op, &known[..operands.len()], ty).filter(|&bits| !is_chosen(bits))
}
