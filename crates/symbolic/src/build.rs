//! Makes terms, with constants folded and sums kept in the form `x + constant`, from which addresses are read.

use ir::{BinaryOp, Conversion, EntityRef, Op, Order, Predicate, Type, Value};
use solve::{Node, Term, Terms};

pub(crate) trait Build {
    fn make(&mut self, node: Node, ty: Type) -> Term;
    fn bits(&self, term: Term) -> Option<u128>;
    fn long(&mut self, value: i64) -> Term;
    fn binary(&mut self, op: BinaryOp, a: Term, b: Term) -> Term;
    fn plus(&mut self, a: Term, step: i64) -> Term;
    fn compare(&mut self, predicate: Predicate, a: Term, b: Term) -> Term;
    fn not(&mut self, condition: Term) -> Term;
    fn select(&mut self, condition: Term, a: Term, b: Term) -> Term;
    /// The same low bits in another type.
    fn reinterpret(&mut self, term: Term, ty: Type) -> Term;
    /// The variable part and the constant part of a sum.
    fn summands(&self, term: Term) -> (Option<Term>, u128);
    /// The quotient of a 64-bit term whose form shows it to be a multiple of `divisor`.
    fn divided(&mut self, term: Term, divisor: u64) -> Option<Term>;
}

impl Build for Terms {
    fn make(&mut self, node: Node, ty: Type) -> Term {
        if let Some(bits) = folded(self, &node, ty) {
            return self.constant(ty, bits);
        }
        match node {
            Node::Binary(op, a, b) if ty.is_int() => integer(self, op, a, b, ty),
            Node::Select(condition, a, b) => match self.bits(condition) {
                Some(0) => b,
                None if a != b => self.term(node, ty),
                _ => a,
            },
            Node::Convert(Conversion::Bitcast, a) => match *self.node(a) {
                Node::Convert(Conversion::Bitcast, original) => original,
                _ => self.term(node, ty),
            },
            _ => self.term(node, ty),
        }
    }

    fn bits(&self, term: Term) -> Option<u128> {
        if let Node::Const(bits) = *self.node(term) { Some(bits) } else { None }
    }

    fn long(&mut self, value: i64) -> Term {
        self.constant(Type::I64, value as u128)
    }

    fn binary(&mut self, op: BinaryOp, a: Term, b: Term) -> Term {
        self.make(Node::Binary(op, a, b), self.type_of(a))
    }

    fn plus(&mut self, a: Term, step: i64) -> Term {
        let step = self.long(step);
        self.binary(BinaryOp::Add, a, step)
    }

    fn compare(&mut self, predicate: Predicate, a: Term, b: Term) -> Term {
        self.make(Node::Compare(predicate, a, b), Type::BOOL)
    }

    fn not(&mut self, condition: Term) -> Term {
        if let Node::Compare(predicate, a, b) = *self.node(condition) {
            return self.compare(predicate.negated(), a, b);
        }
        let truth = self.constant(Type::BOOL, 1);
        self.binary(BinaryOp::Xor, condition, truth)
    }

    fn select(&mut self, condition: Term, a: Term, b: Term) -> Term {
        self.make(Node::Select(condition, a, b), self.type_of(a))
    }

    fn reinterpret(&mut self, term: Term, ty: Type) -> Term {
        let from = self.type_of(term);
        let conversion = match from.bits().cmp(&ty.bits()) {
            _ if from == ty => return term,
            std::cmp::Ordering::Equal => Conversion::Bitcast,
            _ if from.is_float() || ty.is_float() => {
                let float = if from.is_float() { from } else { ty };
                let bits = self.reinterpret(term, Type::Int(float.bits() as u8));
                return self.reinterpret(bits, ty);
            }
            std::cmp::Ordering::Less => Conversion::ZeroExtend,
            std::cmp::Ordering::Greater => Conversion::Truncate,
        };
        self.make(Node::Convert(conversion, term), ty)
    }

    fn summands(&self, term: Term) -> (Option<Term>, u128) {
        match *self.node(term) {
            Node::Const(bits) => (None, bits),
            Node::Binary(BinaryOp::Add, a, b) => self.bits(b).map_or((Some(term), 0), |bits| (Some(a), bits)),
            _ => (Some(term), 0),
        }
    }

    fn divided(&mut self, term: Term, divisor: u64) -> Option<Term> {
        quotient(self, term, divisor as i64, 32)
    }
}

fn quotient(terms: &mut Terms, term: Term, divisor: i64, depth: u32) -> Option<Term> {
    let (a, factor) = match *terms.node(term) {
        _ if divisor == 1 => return Some(term),
        Node::Const(bits) => (terms.long(1), bits as i64),
        Node::Binary(BinaryOp::Mul, a, b) => (a, terms.bits(b)? as i64),
        Node::Binary(BinaryOp::Shl, a, b) => (a, 1 << (terms.bits(b)? % 64)),
        Node::Binary(BinaryOp::Add, a, b) if depth > 0 => {
            let (a, b) = (quotient(terms, a, divisor, depth / 2)?, quotient(terms, b, divisor, depth / 2)?);
            return Some(terms.binary(BinaryOp::Add, a, b));
        }
        _ => return None,
    };
    let rest = (factor % divisor == 0).then(|| terms.long(factor / divisor))?;
    Some(terms.binary(BinaryOp::Mul, a, rest))
}

fn folded(terms: &Terms, node: &Node, ty: Type) -> Option<u128> {
    let any = Value::new(0);
    let operand = |term: Term| Some((terms.type_of(term), terms.bits(term)?));
    match *node {
        Node::Unary(op, a) => ir::evaluate(&Op::Unary(op, any), &[operand(a)?], ty),
        Node::Convert(conversion, a) => ir::evaluate(&Op::Convert(conversion, any), &[operand(a)?], ty),
        Node::Binary(op, a, b) => ir::evaluate(&Op::Binary(op, any, any), &[operand(a)?, operand(b)?], ty),
        Node::Compare(predicate, a, b) if a == b && predicate.order != Order::Float => Some(predicate.equal.into()),
        Node::Compare(predicate, a, b) => {
            ir::evaluate(&Op::Compare(predicate, any, any), &[operand(a)?, operand(b)?], ty)
        }
        Node::Overflows(op, a, b) => ir::evaluate(&Op::Overflows(op, any, any), &[operand(a)?, operand(b)?], ty),
        _ => None,
    }
}

fn integer(terms: &mut Terms, op: BinaryOp, a: Term, b: Term, ty: Type) -> Term {
    use BinaryOp::*;
    let is_turned = matches!(op, Add | Mul | And | Or | Xor) && terms.bits(a).is_some();
    let (a, b) = if is_turned { (b, a) } else { (a, b) };
    match (op, terms.bits(b)) {
        (Add | Sub | Or | Xor | Shl | LShr | AShr, Some(0)) | (Mul, Some(1)) => a,
        (Mul | And, Some(0)) => b,
        (And, Some(bits)) if bits == ty.mask() => a,
        // Narrower sums stay as they are written, so that they match their checks for overflow.
        (Add, _) if ty == Type::I64 => {
            let ((x, first), (y, second)) = (terms.summands(a), terms.summands(b));
            let constant = terms.constant(ty, first + second);
            let variable = match (x, y) {
                (Some(x), Some(y)) => terms.term(Node::Binary(Add, x, y), ty),
                (Some(x), None) | (None, Some(x)) => x,
                (None, None) => return constant,
            };
            if terms.bits(constant) == Some(0) {
                variable
            } else {
                terms.term(Node::Binary(Add, variable, constant), ty)
            }
        }
        _ => terms.term(Node::Binary(op, a, b), ty),
    }
}
