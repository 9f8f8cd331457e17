//! Terms as SMT-LIB, with the IR's total meaning.
//!
//! Every term can be had as a bit-vector, conditions included, and a float also as a number. One is defined from the
//! other, so that a NaN keeps its bits where the machine keeps them, and may have any after arithmetic.

use ir::{BinaryOp, Conversion, Order, OverflowOp, Predicate, Type, UnaryOp};
use rustc_hash::FxHashSet;

use crate::{Array, ArrayNode, Node, Term, Terms};

pub(super) struct Script<'a> {
    terms: &'a Terms,
    /// Declarations, definitions and assertions.
    pub text: String,
    pub unknowns: Vec<Term>,
    /// Each array that is read, and where.
    pub reads: Vec<(Array, Term)>,
    defined: FxHashSet<Name>,
    /// What the definition in hand refers to and is not written yet.
    missing: Vec<Name>,
    functions: FxHashSet<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Name {
    Bits(Term),
    Number(Term),
    Array(Array),
}

impl std::fmt::Display for Name {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Name::Bits(term) => write!(out, "b{}", term.index()),
            Name::Number(term) => write!(out, "f{}", term.index()),
            Name::Array(array) => write!(out, "a{}", array.index()),
        }
    }
}

impl<'a> Script<'a> {
    pub fn new(terms: &'a Terms, conditions: &[Term]) -> Script<'a> {
        let (text, unknowns, reads, defined, missing, functions) = Default::default();
        let mut script = Script { terms, text, unknowns, reads, defined, missing, functions };
        for &condition in conditions {
            script.define(Name::Bits(condition));
            script.text += &format!("(assert (= {} #b1))\n", Name::Bits(condition));
        }
        script
    }

    /// The narrowest, since solvers choose their methods by it.
    pub fn logic(&self) -> &'static str {
        let has_floats = self.defined.iter().any(|name| matches!(name, Name::Number(_)));
        match (self.reads.is_empty() && self.functions.is_empty(), has_floats) {
            (true, false) => "QF_BV",
            (true, true) => "QF_BVFP",
            (false, _) => "ALL",
        }
    }

    /// Writes what it needs first, with no recursion: terms can be very deep.
    fn define(&mut self, root: Name) {
        let mut pending = vec![root];
        while let Some(&name) = pending.last() {
            if self.defined.contains(&name) {
                pending.pop();
                continue;
            }
            let command = self.command(name);
            if !self.missing.is_empty() {
                pending.append(&mut self.missing);
                continue;
            }
            self.text += &command;
            self.defined.insert(name);
            if let Name::Bits(term) = name {
                match *self.terms.node(term) {
                    Node::Unknown(_) => self.unknowns.push(term),
                    Node::Read(array, index) => self.reads.push((array, index)),
                    _ => {}
                }
            }
        }
    }

    fn command(&mut self, name: Name) -> String {
        let (sort, body) = match name {
            Name::Array(array) => {
                let sort = format!("(Array (_ BitVec 64) {})", vector(self.terms.element_type(array)));
                (sort.clone(), self.array_body(array, &sort))
            }
            Name::Number(term) => {
                let ty = self.terms.type_of(term);
                let body = self.arithmetic(term).unwrap_or_else(|| from_bits(ty, self.bits(term)));
                (format!("(_ FloatingPoint {})", format_of(ty)), Some(body))
            }
            Name::Bits(term) if is_arithmetic(self.terms.node(term)) => {
                let (ty, number) = (self.terms.type_of(term), self.number(term));
                let sort = vector(ty);
                return format!("(declare-fun {name} () {sort})\n(assert (= {} {number}))\n", from_bits(ty, name));
            }
            Name::Bits(term) => (vector(self.terms.type_of(term)), self.bits_body(term)),
        };
        match body {
            Some(body) => format!("(define-fun {name} () {sort} {body})\n"),
            None => format!("(declare-fun {name} () {sort})\n"),
        }
    }

    fn refer(&mut self, name: Name) -> Name {
        if !self.defined.contains(&name) {
            self.missing.push(name);
        }
        name
    }

    fn bits(&mut self, term: Term) -> Name {
        self.refer(Name::Bits(term))
    }

    fn number(&mut self, term: Term) -> Name {
        self.refer(Name::Number(term))
    }

    fn array_body(&mut self, array: Array, sort: &str) -> Option<String> {
        let ty = self.terms.element_type(array);
        Some(match *self.terms.array_node(array) {
            ArrayNode::Unknown(_) => return None,
            ArrayNode::Table(ref items) => {
                let stores = items.iter().enumerate().filter(|(_, bits)| **bits != 0);
                let ends: Vec<_> = stores.map(|(k, &bits)| format!(" (_ bv{k} 64) {})", literal(ty, bits))).collect();
                format!("{}((as const {sort}) {}){}", "(store ".repeat(ends.len()), literal(ty, 0), ends.concat())
            }
            ArrayNode::Write { before, index, value } => {
                format!("(store {} {} {})", self.refer(Name::Array(before)), self.bits(index), self.bits(value))
            }
            ArrayNode::Select(condition, a, b) => {
                let [a, b] = [a, b].map(|array| self.refer(Name::Array(array)));
                format!("(ite (= {} #b1) {a} {b})", self.bits(condition))
            }
        })
    }

    /// A float as a number, where that needs none of its own bits.
    fn arithmetic(&mut self, term: Term) -> Option<String> {
        use {BinaryOp::*, Conversion::*, UnaryOp::*};
        let format = format_of(self.terms.type_of(term));
        Some(match *self.terms.node(term) {
            Node::Unary(op, a) => {
                let head = match op {
                    FNeg => "fp.neg",
                    FAbs => "fp.abs",
                    Sqrt => "fp.sqrt RNE",
                    Floor => "fp.roundToIntegral RTN",
                    Ceil => "fp.roundToIntegral RTP",
                    Trunc => "fp.roundToIntegral RTZ",
                    RoundEven => "fp.roundToIntegral RNE",
                    _ => return None,
                };
                format!("({head} {})", self.number(a))
            }
            Node::Binary(op, a, b) => {
                let head = match op {
                    FAdd => "fp.add",
                    FSub => "fp.sub",
                    FMul => "fp.mul",
                    FDiv => "fp.div",
                    _ => return None,
                };
                format!("({head} RNE {} {})", self.number(a), self.number(b))
            }
            Node::Convert(FloatResize, a) => format!("((_ to_fp {format}) RNE {})", self.number(a)),
            Node::Convert(conversion @ (SignedToFloat | UnsignedToFloat), a) => {
                // z3 mishandles very narrow integers.
                let spare = 32u32.saturating_sub(self.terms.type_of(a).bits());
                let (head, fill) = if conversion == SignedToFloat { ("", "sign") } else { ("_unsigned", "zero") };
                format!("((_ to_fp{head} {format}) RNE ((_ {fill}_extend {spare}) {}))", self.bits(a))
            }
            Node::Select(condition, a, b) => {
                format!("(ite (= {} #b1) {} {})", self.bits(condition), self.number(a), self.number(b))
            }
            _ => return None,
        })
    }

    /// `None` for an unknown.
    fn bits_body(&mut self, term: Term) -> Option<String> {
        let (terms, ty) = (self.terms, self.terms.type_of(term));
        Some(match *terms.node(term) {
            Node::Unknown(_) => return None,
            Node::Const(bits) => literal(ty, bits),
            Node::Unary(op, a) => unary(op, ty, self.bits(a))?,
            Node::Binary(op, a, b) => binary(op, ty, self.bits(a), self.bits(b))?,
            Node::Compare(predicate, a, b) => format!("(ite {} #b1 #b0)", self.compare(predicate, a, b)),
            Node::Overflows(op, a, b) => overflows(op, terms.type_of(a), self.bits(a), self.bits(b)),
            Node::Convert(conversion, a) => self.convert(conversion, a, ty),
            Node::Select(condition, a, b) => {
                format!("(ite (= {} #b1) {} {})", self.bits(condition), self.bits(a), self.bits(b))
            }
            Node::Math(function, ref operands) => {
                let name = format!("math_{}_{}", function.name(), terms.type_of(operands[0]).bits());
                if self.functions.insert(name.clone()) {
                    let sorts: Vec<_> = operands.iter().map(|&operand| vector(terms.type_of(operand))).collect();
                    self.text += &format!("(declare-fun {name} ({}) {})\n", sorts.join(" "), vector(ty));
                }
                let operands: Vec<_> = operands.iter().map(|&operand| self.bits(operand).to_string()).collect();
                format!("({name} {})", operands.join(" "))
            }
            Node::Read(array, index) => format!("(select {} {})", self.refer(Name::Array(array)), self.bits(index)),
        })
    }

    fn compare(&mut self, predicate: Predicate, a: Term, b: Term) -> String {
        let is_float = predicate.order == Order::Float;
        let [a, b] = [a, b].map(|term| if is_float { self.number(term) } else { self.bits(term) });
        let (less, equal) = match predicate.order {
            Order::Signed => ("bvslt", "="),
            Order::Unsigned => ("bvult", "="),
            Order::Float => ("fp.lt", "fp.eq"),
        };
        let cases = [
            (predicate.less, format!(" ({less} {a} {b})")),
            (predicate.equal, format!(" ({equal} {a} {b})")),
            (predicate.greater, format!(" ({less} {b} {a})")),
            (predicate.unordered && is_float, format!(" (fp.isNaN {a}) (fp.isNaN {b})")),
        ];
        let cases: String = cases.into_iter().filter(|(is_in, _)| *is_in).map(|(_, case)| case).collect();
        format!("(or false false{cases})")
    }

    fn convert(&mut self, conversion: Conversion, a: Term, to: Type) -> String {
        let (from, width) = (self.terms.type_of(a), to.bits());
        if !matches!(conversion, Conversion::FloatToSigned | Conversion::FloatToUnsigned) {
            let fill = if conversion == Conversion::SignExtend { "sign" } else { "zero" };
            return match width.checked_sub(from.bits()) {
                Some(spare) => format!("((_ {fill}_extend {spare}) {})", self.bits(a)),
                None => format!("((_ extract {} 0) {})", width - 1, self.bits(a)),
            };
        }
        let (x, is_signed) = (self.number(a), conversion == Conversion::FloatToSigned);
        let top = 2f64.powi(width as i32 - i32::from(is_signed));
        let (head, bottom, greatest) = if is_signed { ("sbv", -top, to.mask() >> 1) } else { ("ubv", 0.0, to.mask()) };
        let [top, bottom] = [top, bottom].map(|bound| from_bits(from, literal(from, from.float_bits(bound))));
        let [zero, least, greatest] = [0, !greatest, greatest].map(|bits| literal(to, bits));
        let inside = format!("((_ extract {} 0) ((_ fp.to_{head} {}) RTZ {x}))", width - 1, width.max(32));
        format!(
            "(ite (fp.isNaN {x}) {zero} (ite (fp.geq {x} {top}) {greatest} (ite (fp.leq {x} {bottom}) {least} {inside})))"
        )
    }
}

/// Whether it rounds, and so leaves the bits of a NaN open.
fn is_arithmetic(node: &Node) -> bool {
    use {BinaryOp::*, Conversion::*, UnaryOp::*};
    matches!(
        node,
        Node::Unary(Sqrt | Floor | Ceil | Trunc | RoundEven, _)
            | Node::Binary(FAdd | FSub | FMul | FDiv, ..)
            | Node::Convert(FloatResize | SignedToFloat | UnsignedToFloat, _)
    )
}

fn unary(op: UnaryOp, ty: Type, a: Name) -> Option<String> {
    let width = ty.bits();
    let part = |low: u32, size: u32| format!("((_ extract {} {low}) {a})", low + size - 1);
    let reversed = |size: u32| {
        (1..width / size).fold(part(0, size), |high, k| format!("(concat {high} {})", part(k * size, size)))
    };
    let zeros = |position: &dyn Fn(u32) -> u32| {
        (0..width).rev().fold(literal(ty, width.into()), |rest, count| {
            format!("(ite (= {} #b1) {} {rest})", part(position(count), 1), literal(ty, count.into()))
        })
    };
    Some(match op {
        UnaryOp::FNeg => format!("(bvxor {a} {})", literal(ty, 1 << (width - 1))),
        UnaryOp::FAbs => format!("(bvand {a} {})", literal(ty, ty.mask() >> 1)),
        UnaryOp::LeadingZeros => zeros(&|count| width - 1 - count),
        UnaryOp::TrailingZeros => zeros(&|count| count),
        UnaryOp::CountOnes => (0..width)
            .fold(literal(ty, 0), |sum, k| format!("(bvadd {sum} ((_ zero_extend {}) {}))", width - 1, part(k, 1))),
        UnaryOp::SwapBytes if width.is_multiple_of(8) => reversed(8),
        UnaryOp::ReverseBits => reversed(1),
        _ => return None,
    })
}

fn binary(op: BinaryOp, ty: Type, a: Name, b: Name) -> Option<String> {
    let plain = |head: &str| format!("({head} {a} {b})");
    let division = |head: &str| format!("(ite (= {b} {zero}) {zero} ({head} {a} {b}))", zero = literal(ty, 0));
    let shift = |head: &str| format!("({head} {a} (bvurem {b} {}))", literal(ty, ty.bits().into()));
    Some(match op {
        BinaryOp::Add => plain("bvadd"),
        BinaryOp::Sub => plain("bvsub"),
        BinaryOp::Mul => plain("bvmul"),
        BinaryOp::And => plain("bvand"),
        BinaryOp::Or => plain("bvor"),
        BinaryOp::Xor => plain("bvxor"),
        BinaryOp::SDiv => division("bvsdiv"),
        BinaryOp::UDiv => division("bvudiv"),
        BinaryOp::SRem => division("bvsrem"),
        BinaryOp::URem => division("bvurem"),
        BinaryOp::Shl => shift("bvshl"),
        BinaryOp::LShr => shift("bvlshr"),
        BinaryOp::AShr => shift("bvashr"),
        BinaryOp::CopySign => {
            format!("(concat ((_ extract {top} {top}) {b}) ((_ extract {} 0) {a}))", ty.bits() - 2, top = ty.bits() - 1)
        }
        BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul | BinaryOp::FDiv => return None,
    })
}

fn overflows(op: OverflowOp, ty: Type, a: Name, b: Name) -> String {
    use OverflowOp::*;
    let (head, spare) = match op {
        SAdd | UAdd => ("bvadd", 1),
        SSub | USub => ("bvsub", 1),
        SMul | UMul => ("bvmul", ty.bits()),
    };
    let extend = format!("(_ {}_extend {spare})", if matches!(op, SAdd | SSub | SMul) { "sign" } else { "zero" });
    format!("(ite (= ({head} ({extend} {a}) ({extend} {b})) ({extend} ({head} {a} {b}))) #b0 #b1)")
}

fn vector(ty: Type) -> String {
    format!("(_ BitVec {})", ty.bits())
}

fn literal(ty: Type, bits: u128) -> String {
    format!("(_ bv{} {})", bits & ty.mask(), ty.bits())
}

fn format_of(ty: Type) -> &'static str {
    if ty == Type::F32 { "8 24" } else { "11 53" }
}

fn from_bits(ty: Type, bits: impl std::fmt::Display) -> String {
    format!("((_ to_fp {}) {bits})", format_of(ty))
}
