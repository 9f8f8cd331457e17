//! Expressions with their names resolved and their types known.

use ir::{BinaryOp, Func, Global, MathFn, Op, Order, Predicate, TypeId, UnaryOp, Value};

use crate::source::Span;
use crate::{IntRange, Operator};

/// Terms are equal if they say the same, wherever they are written.
#[derive(Clone, Debug)]
pub struct Term {
    pub kind: Kind,
    pub operands: Vec<Term>,
    pub ty: Ty,
    pub(crate) span: Span,
    /// The width of its type in C, if that is unsigned and not promoted. Only `~` depends on it.
    pub(crate) unsigned_bits: Option<u8>,
    pub(crate) depth: usize,
    pub(crate) size: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ty {
    Bool,
    /// A mathematical integer.
    Int(IntRange),
    /// A double.
    Real,
    /// To this type.
    Pointer(TypeId),
    /// An object of this type, not read yet.
    Place(TypeId),
}

/// Operands are named in brackets.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Truth(bool),
    Int(i128),
    Real(f64),
    Null,
    /// A condition that no execution can decide. The reason reads on from "it".
    Undecided(String),

    /// A parameter, or one of an assertion's names.
    Variable(usize),
    Result,
    Global(Global),
    /// `[place]`. An anonymous member has an empty name.
    Field {
        name: String,
        bit_offset: u64,
        bit_width: Option<u8>,
    },
    /// `[pointer, index]`
    Element,
    /// `[place]`
    Read,
    /// `[place]`: the index of the variant that a Rust enum holds.
    Variant,
    /// `[place]`: the same enum, as this variant. It has no value if the enum holds another.
    AsVariant {
        index: usize,
        name: String,
    },
    /// `[pointer, length]`: a Rust slice of this term's type.
    Slice,
    /// `[place]`: a pointer to it, or to its first element if the type says so.
    Address,
    /// `[place or pointer, anchor]`: the same spot, in the copy made on entry of the object that `anchor` points into.
    Before,
    /// `[term]`, evaluated on entry.
    OnEntry,

    Not,
    All,
    Any,
    /// Both operands have the same kind of type.
    Compare(Relation),
    /// `[condition, if_true, if_false]`
    Conditional,
    /// `[low, high, body]`: a loop over the bound variable with this number.
    Quantifier {
        universal: bool,
        variable: usize,
    },
    Bound(usize),
    /// A formula with quantifiers over the reals. The operands, which are reals, are its free variables.
    OverReals(Box<formula::Formula>),

    Arithmetic(Operator),
    /// Of an integer.
    Abs,
    /// To this term's type. A real is truncated, and a number outside an integer range has no value.
    Convert,
    /// The congruent integer in this term's range.
    Wrap,
    RoundToFloat,
    /// In `float` precision if `single`.
    Math {
        function: RealFn,
        single: bool,
    },
    Call(Func),

    /// `[pointer, first, last]`
    Valid,
    /// `[pointer, first, last, pointer, first, last]`
    Separated,
    /// `[pointer]`: that it points to a string. This holds by construction.
    IsString,
    /// `[pointer]`
    StringLength,
    /// `[pointer]`: how many bytes it is into its object.
    Offset,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Less,
    AtMost,
    Equal,
    Unequal,
    AtLeast,
    Greater,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RealFn {
    Unary(UnaryOp),
    Library(MathFn),
    CopySign,
}

impl Relation {
    pub fn predicate(self, order: Order) -> Predicate {
        match self {
            Relation::Less => order.lt(),
            Relation::AtMost => order.le(),
            Relation::Equal => order.eq(),
            Relation::Unequal => order.ne(),
            Relation::AtLeast => order.ge(),
            Relation::Greater => order.gt(),
        }
    }
}

impl RealFn {
    pub fn arity(self) -> usize {
        match self {
            RealFn::Unary(_) => 1,
            RealFn::Library(function) => function.arity(),
            RealFn::CopySign => 2,
        }
    }

    pub fn op(self, operands: Vec<Value>) -> Op {
        match self {
            RealFn::Unary(op) => Op::Unary(op, operands[0]),
            RealFn::Library(function) => Op::Math(function, operands),
            RealFn::CopySign => Op::Binary(BinaryOp::CopySign, operands[0], operands[1]),
        }
    }
}

impl PartialEq for Term {
    fn eq(&self, other: &Term) -> bool {
        self.kind == other.kind && self.ty == other.ty && self.operands == other.operands
    }
}

impl Term {
    pub fn new(kind: Kind, operands: Vec<Term>, ty: Ty) -> Term {
        let depth = 1 + operands.iter().map(|operand| operand.depth).max().unwrap_or(0);
        let size = 1 + operands.iter().map(|operand| operand.size).sum::<usize>();
        Term { kind, operands, ty, span: Span::default(), unsigned_bits: None, depth, size }
    }

    /// The same term, of what `change` makes of each operand.
    pub(crate) fn with_operands(&self, change: impl FnMut(&Term) -> Term) -> Term {
        let term = Term::new(self.kind.clone(), self.operands.iter().map(change).collect(), self.ty);
        Term { span: self.span, unsigned_bits: self.unsigned_bits, ..term }
    }

    pub(crate) fn at(self, span: Span) -> Term {
        Term { span, ..self }
    }

    pub fn int(value: i128) -> Term {
        Term::new(Kind::Int(value), Vec::new(), Ty::Int(IntRange::point(value)))
    }

    pub fn real(value: f64) -> Term {
        Term::new(Kind::Real(value), Vec::new(), Ty::Real)
    }

    pub fn condition(kind: Kind, operands: Vec<Term>) -> Term {
        Term::new(kind, operands, Ty::Bool)
    }

    pub fn compare(relation: Relation, left: Term, right: Term) -> Term {
        Term::condition(Kind::Compare(relation), vec![left, right])
    }

    pub fn negated(self) -> Term {
        Term::condition(Kind::Not, vec![self])
    }

    /// An operation on two integers. Constants are folded, so that `(n - 1) + 1` is `n`.
    pub fn integer(operator: Operator, left: Term, right: Term) -> Term {
        let range = left.range().apply(operator, right.range());
        match (operator, left.constant(), right.constant(), range) {
            (_, Some(_), Some(_), Some(range)) => Term::int(range.low),
            (Operator::Add, Some(_), None, _) => Term::integer(operator, right, left),
            (Operator::Add | Operator::Subtract, _, Some(0), _) => left,
            (Operator::Subtract, None, Some(step), _) if step != i128::MIN => left.plus(-step),
            (Operator::Add, None, Some(step), _)
                if left.kind == Kind::Arithmetic(Operator::Add)
                    && let Some(sum) = left.operands[1].constant().and_then(|other| other.checked_add(step)) =>
            {
                left.operands[0].clone().plus(sum)
            }
            _ => Term::new(Kind::Arithmetic(operator), vec![left, right], Ty::Int(range.unwrap_or(IntRange::ALL))),
        }
    }

    pub fn plus(self, step: i128) -> Term {
        Term::integer(Operator::Add, self, Term::int(step))
    }

    pub(crate) fn converted(self, ty: Ty) -> Term {
        match (self.ty, ty, &self.kind) {
            (Ty::Int(from), Ty::Int(to), _) if from.is_within(to) => self,
            (_, Ty::Real, Kind::Int(value)) => Term::real(*value as f64),
            (_, Ty::Int(_), Kind::Truth(value)) => Term::int((*value).into()),
            _ if self.ty == ty => self,
            _ => Term::new(Kind::Convert, vec![self], ty),
        }
    }

    pub(crate) fn math(function: RealFn, operands: Vec<Term>) -> Term {
        match (function, &operands[0].kind) {
            (RealFn::Unary(UnaryOp::FNeg), Kind::Real(value)) => Term::real(-value),
            _ => Term::new(Kind::Math { function, single: false }, operands, Ty::Real),
        }
    }

    /// The values of an integer.
    pub fn range(&self) -> IntRange {
        if let Ty::Int(range) = self.ty { range } else { IntRange::ALL }
    }

    pub fn constant(&self) -> Option<i128> {
        if let Kind::Int(value) = self.kind { Some(value) } else { None }
    }

    /// Visits the operands' terms, then this one.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Term)) {
        self.operands.iter().for_each(|operand| operand.visit(visit));
        visit(self);
    }

    pub fn any(&self, test: &impl Fn(&Term) -> bool) -> bool {
        test(self) || self.operands.iter().any(|operand| operand.any(test))
    }

    /// Why a part of this term cannot be decided, if one cannot.
    pub fn undecided(&self) -> Option<&str> {
        match &self.kind {
            Kind::Undecided(reason) => Some(reason),
            _ => self.operands.iter().find_map(Term::undecided),
        }
    }
}
