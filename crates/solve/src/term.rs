//! Terms: pure expressions over unknowns, with the operations of the IR and so with the machine's own arithmetic.

use ir::{BinaryOp, Conversion, MathFn, OverflowOp, Predicate, Type, UnaryOp};
use rustc_hash::FxHashMap;

/// Equal expressions are one term. Its operands have lower numbers than it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);

/// The contents of an array, which maps 64-bit indices to values of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Array(u32);

/// A condition is a term of `Type::BOOL`. No term has `Type::Ptr`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Const(u128),
    /// Any value of its type, NaNs and infinities included.
    Unknown(u32),
    Unary(UnaryOp, Term),
    Binary(BinaryOp, Term, Term),
    Compare(Predicate, Term, Term),
    Overflows(OverflowOp, Term, Term),
    Convert(Conversion, Term),
    Select(Term, Term, Term),
    Math(MathFn, Vec<Term>),
    Read(Array, Term),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ArrayNode {
    /// Any contents.
    Unknown(u32),
    /// These bits at the first indices, and zero at all others.
    Table(std::sync::Arc<[u128]>),
    Write {
        before: Array,
        index: Term,
        value: Term,
    },
    Select(Term, Array, Array),
}

/// Holds terms and arrays. It only grows, so that they stay valid while a solver backtracks.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    terms: Vec<(Node, Type)>,
    arrays: Vec<(ArrayNode, Type)>,
    known_terms: FxHashMap<(Node, Type), Term>,
    known_arrays: FxHashMap<(ArrayNode, Type), Array>,
}

impl Terms {
    pub fn term(&mut self, node: Node, ty: Type) -> Term {
        *self.known_terms.entry((node, ty)).or_insert_with_key(|key| {
            self.terms.push(key.clone());
            Term(self.terms.len() as u32 - 1)
        })
    }

    pub fn array(&mut self, node: ArrayNode, element: Type) -> Array {
        *self.known_arrays.entry((node, element)).or_insert_with_key(|key| {
            self.arrays.push(key.clone());
            Array(self.arrays.len() as u32 - 1)
        })
    }

    pub fn constant(&mut self, ty: Type, bits: u128) -> Term {
        self.term(Node::Const(bits & ty.mask()), ty)
    }

    pub fn unknown(&mut self, ty: Type) -> Term {
        self.term(Node::Unknown(self.terms.len() as u32), ty)
    }

    pub fn unknown_array(&mut self, element: Type) -> Array {
        self.array(ArrayNode::Unknown(self.arrays.len() as u32), element)
    }

    pub fn node(&self, term: Term) -> &Node {
        &self.terms[term.index()].0
    }

    pub fn type_of(&self, term: Term) -> Type {
        self.terms[term.index()].1
    }

    pub fn array_node(&self, array: Array) -> &ArrayNode {
        &self.arrays[array.index()].0
    }

    pub fn element_type(&self, array: Array) -> Type {
        self.arrays[array.index()].1
    }
}

impl Term {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Array {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Node {
    /// The terms that it is made of. Those of a read are its index alone.
    pub fn operands(&self) -> impl Iterator<Item = Term> + use<> {
        let operands = match *self {
            Node::Const(_) | Node::Unknown(_) => [None; 3],
            Node::Unary(_, a) | Node::Convert(_, a) | Node::Read(_, a) => [Some(a), None, None],
            Node::Binary(_, a, b) | Node::Compare(_, a, b) | Node::Overflows(_, a, b) => [Some(a), Some(b), None],
            Node::Select(a, b, c) => [Some(a), Some(b), Some(c)],
            Node::Math(_, ref arguments) => [0, 1, 2].map(|position| arguments.get(position).copied()),
        };
        operands.into_iter().flatten()
    }
}
