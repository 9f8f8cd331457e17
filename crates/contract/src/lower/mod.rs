//! Turns terms into synthetic IR.
//!
//! A term may turn out to have no value: it divides by zero, say, or needs more than 128 bits. Control then goes to an
//! "undecided" block, where a precondition rejects the input and any other clause lets it pass. For a proof it may have
//! any value: see `proof`.

mod call;
mod facts;
mod margin;
mod memory;
mod number;
mod proof;
mod real;
mod rust;

use ir::{
    BinaryOp, Block, Builder, Edge, FaultKind, Location, Op, Order, Position, Program, SourceFile, Type, UnaryOp, Value,
};

use crate::{Approximation, Claim, IntRange, Kind, Relation, Term, Tolerance, Ty};
pub use facts::Fact;
use number::{Width, type_of};
pub(crate) use proof::read_on_entry;
pub use proof::{ANY, GOAL, any_value};

/// A quantifier over more values than this is undecided, so that it cannot be mistaken for a hang.
const MAX_ITERATIONS: i128 = 1 << 20;

/// Where a variable is.
#[derive(Clone, Copy, Debug)]
pub enum Storage {
    /// A scalar, in the type that it would be loaded with.
    Value(Value),
    /// At this address.
    Memory(Value),
}

pub struct Lowering<'a> {
    pub builder: Builder,
    pub program: &'a mut Program,
    /// What `Kind::Variable` indexes. A term that uses one which is not there is undecided.
    pub variables: Vec<Option<Storage>>,
    pub result: Option<Storage>,
    /// Reads whose values are at hand before their memory is, each in the type that it would be loaded with.
    pub known: Vec<(Term, Value)>,
    bound: Vec<(usize, Value)>,
    /// By their anchors, the objects as they were on entry.
    copies: Vec<(Term, Value)>,
    on_entry: Vec<(Term, Value)>,
    undecided: Option<Block>,
    /// Whether a read outside its object is undecided, and not a fault.
    guards_reads: bool,
    is_proof: bool,
}

impl<'a> Lowering<'a> {
    pub fn new(mut builder: Builder, program: &'a mut Program) -> Lowering<'a> {
        builder.synthetic = true;
        Lowering {
            builder,
            program,
            variables: Vec::new(),
            result: None,
            known: Vec::new(),
            bound: Vec::new(),
            copies: Vec::new(),
            on_entry: Vec::new(),
            undecided: None,
            guards_reads: false,
            is_proof: false,
        }
    }

    /// Locates the instructions that follow.
    pub fn go_to(&mut self, position: &Position) {
        let Position { path, line, column, text } = position.clone();
        let sources = &mut self.program.sources;
        let file = sources.add_file(SourceFile { path, is_users: true, text });
        self.builder.at = sources.intern(Location { file, line, column, inlined_at: ir::Loc::UNKNOWN });
    }

    /// Rejects the input unless the claim is known to hold.
    pub fn assume(&mut self, claim: &Claim) {
        self.go_to(&claim.position);
        if self.is_proof {
            return self.suppose(&claim.term);
        }
        let holds = self.guarded(|this| this.value_or(&claim.term, 0));
        self.builder.effect(Op::Assume(holds));
    }

    /// Fails if the claim is known not to hold.
    pub fn check(&mut self, claim: &Claim) {
        self.go_to(&claim.position);
        if self.is_proof {
            let fault = self.program.add_fault(FaultKind::Contract, claim.failure());
            return self.demand(&claim.term, |ok| Op::Check { ok, fault });
        }
        let ok = self.value_or(&claim.term, 1);
        self.fail_unless(ok, claim);
    }

    fn fail_unless(&mut self, ok: Value, claim: &Claim) {
        let fault = self.program.add_fault(FaultKind::Contract, claim.failure());
        self.builder.effect(Op::Check { ok, fault });
    }

    /// Fails if the result is too far from the reference. Where that is NaN, there is nothing to be near.
    /// `observe` gets the result, the reference and the distance that is allowed.
    pub fn check_approximation(&mut self, approximation: &Approximation, observe: impl FnOnce(&mut Self, [Value; 3])) {
        let Approximation { guard, result, reference: claim, tolerance } = approximation;
        self.go_to(&claim.position);
        let ok = self.or_else(1, |this| {
            let done = this.builder.add_block(&[Type::BOOL]);
            if !guard.operands.is_empty() {
                let applies = this.value(guard);
                let is_exempt = this.builder.not(applies);
                this.leave_if(is_exempt, true, done);
            }
            let (result, reference) = (this.value(result), this.value(&claim.term));
            let allowed = this.allowance(tolerance, reference);
            observe(this, [result, reference, allowed]);
            let b = &mut this.builder;
            let difference = b.binary(BinaryOp::FSub, result, reference);
            let error = b.unary(UnaryOp::FAbs, difference);
            let is_near = b.compare(Order::Float.le(), error, allowed);
            let far = b.add_block(&[]);
            b.branch(is_near, Edge { block: done, arguments: vec![is_near] }, far);
            b.block = far;
            let is_same = b.compare(Order::Float.eq(), result, reference);
            let no_limit = b.compare(ir::Predicate { unordered: true, ..Order::Float.lt() }, allowed, allowed);
            let no_reference = b.compare(Order::Float.ne(), reference, reference);
            let excused = [no_limit, no_reference].into_iter().fold(is_same, |a, c| b.binary(BinaryOp::Or, a, c));
            b.jump(done, &[excused]);
            this.enter(done)
        });
        self.fail_unless(ok, claim);
    }

    /// How far from `reference` a result may be.
    fn allowance(&mut self, tolerance: &Tolerance, reference: Value) -> Value {
        let absolute = tolerance.absolute.as_ref().map(|term| self.value(term));
        let fraction = tolerance.relative.as_ref().map(|term| self.value(term));
        let b = &mut self.builder;
        let mut allowed = absolute.unwrap_or_else(|| b.float(Type::F64, 0.0));
        if let Some(fraction) = fraction {
            // An infinite reference must not make every result near enough.
            let (magnitude, largest) = (b.unary(UnaryOp::FAbs, reference), b.float(Type::F64, f64::MAX));
            let magnitude = b.value(Op::Math(ir::MathFn::Fmin, vec![magnitude, largest]), Type::F64);
            let relative = b.binary(BinaryOp::FMul, fraction, magnitude);
            allowed = b.binary(BinaryOp::FAdd, allowed, relative);
        }
        allowed
    }

    /// The value of a condition or a real, or these bits if it is undecided.
    pub fn value_or(&mut self, term: &Term, bits: u128) -> Value {
        self.or_else(bits, |this| this.value(term))
    }

    /// An integer as an unsigned 64-bit count: 0 if it is negative, and vast if it is too large or undecided.
    pub fn count(&mut self, term: &Term) -> Value {
        let mut term = term.clone();
        if term.range().low < 0 {
            term = Term::integer(crate::Operator::Max, term, Term::int(0));
        }
        if Width::of(term.range()) == Width::Wide {
            term = Term::integer(crate::Operator::Min, term, Term::int(i64::MAX.into()));
        }
        self.guarded(|this| this.value_or(&term, i64::MAX as u128))
    }

    fn guarded<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.guards_reads, true);
        let value = emit(self);
        self.guards_reads = outer;
        value
    }

    fn or_else(&mut self, bits: u128, emit: impl FnOnce(&mut Self) -> Value) -> Value {
        let outer = self.undecided.take();
        let value = emit(self);
        let Some(undecided) = std::mem::replace(&mut self.undecided, outer) else { return value };
        let ty = self.builder.type_of(value);
        let join = self.builder.add_block(&[ty]);
        self.builder.jump(join, &[value]);
        self.builder.block = undecided;
        let fallback = if self.is_proof { self.any(ty) } else { self.builder.value(Op::Const(bits), ty) };
        self.builder.jump(join, &[fallback]);
        self.enter(join)
    }

    /// Goes on in a block, and gives its one parameter.
    pub fn enter(&mut self, block: Block) -> Value {
        self.builder.block = block;
        self.builder.parameters(block)[0]
    }

    /// The term at hand is undecided unless `ok`.
    fn require(&mut self, ok: Value) {
        let undecided = *self.undecided.get_or_insert_with(|| self.builder.add_block(&[]));
        let next = self.builder.add_block(&[]);
        self.builder.branch(ok, next, undecided);
        self.builder.block = next;
    }

    /// The term at hand is undecided. What is emitted after this never runs.
    fn give_up(&mut self, ty: Type) -> Value {
        let never = self.builder.int(Type::BOOL, 0);
        self.require(never);
        self.builder.value(Op::Const(0), ty)
    }

    /// A term's value. That of a place is its address.
    fn value(&mut self, term: &Term) -> Value {
        let (operands, ty) = (&term.operands[..], type_of(term.ty));
        match &term.kind {
            Kind::Truth(value) => self.builder.int(ty, (*value).into()),
            Kind::Int(value) => self.builder.int(ty, *value),
            Kind::Real(value) => self.builder.float(ty, *value),
            Kind::Null => self.builder.value(Op::Const(0), ty),
            Kind::Undecided(_) => self.give_up(ty),
            Kind::Bound(id) => match self.bound.iter().rev().find(|(other, _)| other == id) {
                Some(&(_, value)) => self.builder.resize(value, ty, term.range().low < 0),
                None => self.give_up(ty),
            },
            Kind::Not => {
                let operand = self.value(&operands[0]);
                self.builder.not(operand)
            }
            Kind::All | Kind::Any => self.short_circuit(operands, term.kind == Kind::All),
            Kind::Compare(relation) => self.compare(*relation, &operands[0], &operands[1]),
            Kind::Conditional => self.conditional(term),
            Kind::Quantifier { .. } if self.is_proof => self.decided(term),
            Kind::Quantifier { universal, variable } => self.quantifier(*universal, *variable, operands),
            Kind::Arithmetic(_) | Kind::Abs | Kind::Convert | Kind::Wrap | Kind::RoundToFloat | Kind::Math { .. } => {
                self.number(term)
            }
            Kind::OverReals(formula) => self.holds_over_reals(formula, operands),
            Kind::Call(function) => self.call_term(*function, term),
            Kind::Variant | Kind::AsVariant { .. } | Kind::Slice => self.rust_value(term),
            _ => self.memory(term),
        }
    }

    fn short_circuit(&mut self, operands: &[Term], all: bool) -> Value {
        let Some((last, others)) = operands.split_last() else { return self.builder.int(Type::BOOL, all.into()) };
        let done = self.builder.add_block(&[Type::BOOL]);
        for operand in others {
            let holds = self.value(operand);
            self.leave_if(holds, !all, done);
        }
        let holds = self.value(last);
        self.builder.jump(done, &[holds]);
        self.enter(done)
    }

    /// Goes to `done` with `truth` if the condition has that truth.
    fn leave_if(&mut self, condition: Value, truth: bool, done: Block) {
        let next = self.builder.add_block(&[]);
        let leave = Edge { block: done, arguments: vec![self.builder.int(Type::BOOL, truth.into())] };
        if truth {
            self.builder.branch(condition, leave, next);
        } else {
            self.builder.branch(condition, next, leave);
        }
        self.builder.block = next;
    }

    fn compare(&mut self, relation: Relation, left: &Term, right: &Term) -> Value {
        let (order, a, b) = self.comparands(left, right);
        self.builder.compare(relation.predicate(order), a, b)
    }

    /// The values of two terms in one type, and its order.
    fn comparands(&mut self, left: &Term, right: &Term) -> (Order, Value, Value) {
        match (left.ty, right.ty) {
            (Ty::Int(a), Ty::Int(b)) => {
                let width = Width::of(a.hull(b));
                (width.order(), self.integer_as(left, width.ty()), self.integer_as(right, width.ty()))
            }
            (Ty::Real, _) => (Order::Float, self.value(left), self.value(right)),
            _ => (Order::Unsigned, self.value(left), self.value(right)),
        }
    }

    fn conditional(&mut self, term: &Term) -> Value {
        let ty = type_of(term.ty);
        let condition = self.value(&term.operands[0]);
        let arms = [self.builder.add_block(&[]), self.builder.add_block(&[])];
        let done = self.builder.add_block(&[ty]);
        self.builder.branch(condition, arms[0], arms[1]);
        for (block, arm) in arms.into_iter().zip(&term.operands[1..]) {
            self.builder.block = block;
            let value = if let Ty::Int(_) = arm.ty { self.integer_as(arm, ty) } else { self.value(arm) };
            self.builder.jump(done, &[value]);
        }
        self.enter(done)
    }

    /// The first and the last value of a quantifier. With none, control takes the edge `empty`.
    fn begin_range(&mut self, low: &Term, high: &Term, empty: Edge) -> (Width, Value, Value) {
        let width = Width::of(low.range().hull(high.range()));
        let (first, last) = (self.integer_as(low, width.ty()), self.integer_as(high, width.ty()));
        let start = self.builder.add_block(&[]);
        let has_values = self.builder.compare(width.order().le(), first, last);
        self.builder.branch(has_values, start, empty);
        self.builder.block = start;
        let span = high.range().apply(crate::Operator::Subtract, low.range()).unwrap_or(IntRange::ALL);
        if span.high > MAX_ITERATIONS {
            let (span, most) =
                (self.builder.binary(BinaryOp::Sub, last, first), self.builder.int(width.ty(), MAX_ITERATIONS));
            let is_short = self.builder.compare(Order::Unsigned.le(), span, most);
            self.require(is_short);
        }
        (width, first, last)
    }

    fn quantifier(&mut self, universal: bool, variable: usize, operands: &[Term]) -> Value {
        let done = self.builder.add_block(&[Type::BOOL]);
        let exhausted = Edge { block: done, arguments: vec![self.builder.int(Type::BOOL, universal.into())] };
        let (width, first, last) = self.begin_range(&operands[0], &operands[1], exhausted.clone());
        let (head, body) = (self.builder.add_block(&[width.ty()]), &operands[2]);
        self.builder.jump(head, &[first]);
        let current = self.enter(head);
        self.bound.push((variable, current));
        let holds = self.value(body);
        self.bound.pop();
        self.leave_if(holds, !universal, done);
        let one = self.builder.int(width.ty(), 1);
        let next = self.builder.binary(BinaryOp::Add, current, one);
        let has_more = self.builder.compare(width.order().lt(), current, last);
        self.builder.branch(has_more, Edge { block: head, arguments: vec![next] }, exhausted);
        self.enter(done)
    }
}
