//! Lowering for a program that is analysed, and never run.
//!
//! A condition goes to its true side if it may hold, and to its false side if it may not. So one that is undecided goes
//! to both, and is neither assumed nor proved. A quantifier tries any one value: whichever truth it has, some value
//! shows that (Skolem).

use ir::{Block, Builder, Function, Op, Program, Signature, Type, Value};

use super::Lowering;
use super::number::Width;
use crate::{Claim, Kind, Term, Ty};

/// The name of the functions with no body that give any value of their type.
pub const ANY: &str = "proof.any";
/// The name of those that are told where a `sometime` holds. Each has the position of its clause.
pub const GOAL: &str = "proof.goal";

/// The call that gives any value of a type, anew each time.
pub fn any_value(program: &mut Program, ty: Type) -> Op {
    let is_it = |function: &Function| function.name == ANY && function.signature.results == [ty];
    let known = program.functions.iter().rev().find(|(_, function)| is_it(function)).map(|(id, _)| id);
    let signature = Signature { parameters: Vec::new(), results: vec![ty] };
    let callee = known.unwrap_or_else(|| program.functions.push(Function::new(ANY, signature)));
    Op::Call { callee, arguments: Vec::new() }
}

impl<'a> Lowering<'a> {
    pub fn for_proof(builder: Builder, program: &'a mut Program) -> Lowering<'a> {
        Lowering { is_proof: true, ..Lowering::new(builder, program) }
    }

    pub fn any(&mut self, ty: Type) -> Value {
        let op = any_value(self.program, ty);
        self.builder.value(op, ty)
    }

    /// Tells of the executions in which a `sometime` may hold.
    pub fn goal(&mut self, claim: &Claim) {
        self.go_to(&claim.position);
        let mut goal = Function::new(GOAL, Signature { parameters: vec![Type::BOOL], results: Vec::new() });
        goal.at = self.builder.at;
        let callee = self.program.functions.push(goal);
        let [met, done] = [(); 2].map(|()| self.builder.add_block(&[]));
        self.guarded(|this| this.decide(&claim.term, met, done));
        self.builder.block = met;
        let arguments = vec![self.builder.int(Type::BOOL, 1)];
        self.builder.effect(Op::Call { callee, arguments });
        self.builder.jump(done, &[]);
        self.builder.block = done;
    }

    /// As `count`, for an integer that is known not to be negative.
    pub fn natural_count(&mut self, term: &Term) -> Value {
        match Width::of(term.range()) {
            Width::Wide => self.count(term),
            _ => self.guarded(|this| this.value_or(term, 0)),
        }
    }

    /// Goes on where a condition may hold. What it says of every value is left to `facts`.
    pub(super) fn suppose(&mut self, term: &Term) {
        let term = map_universals(term, true, &mut |_, holds| Some(Term::condition(Kind::Truth(holds), Vec::new())));
        self.guarded(|this| this.demand(&term, Op::Assume));
    }

    /// Applies an `Assume` or a `Check`, once.
    pub(super) fn demand(&mut self, term: &Term, op: impl FnOnce(Value) -> Op) {
        let [holds, fails] = [(); 2].map(|()| self.builder.add_block(&[]));
        self.decide(term, holds, fails);
        self.builder.block = fails;
        let never = self.builder.int(Type::BOOL, 0);
        self.builder.effect(op(never));
        self.builder.jump(holds, &[]);
        self.builder.block = holds;
    }

    /// Ends the block with a branch for each comparison, so that an analysis sees them one by one.
    fn decide(&mut self, term: &Term, if_true: Block, if_false: Block) {
        let operands = &term.operands[..];
        match term.kind {
            Kind::Truth(holds) => self.builder.jump(if holds { if_true } else { if_false }, &[]),
            Kind::Not => self.decide(&operands[0], if_false, if_true),
            Kind::All | Kind::Any => {
                let all = term.kind == Kind::All;
                for operand in operands {
                    let next = self.builder.add_block(&[]);
                    self.decide(operand, if all { next } else { if_true }, if all { if_false } else { next });
                    self.builder.block = next;
                }
                self.builder.jump(if all { if_true } else { if_false }, &[]);
            }
            Kind::Conditional if operands.iter().all(|operand| operand.ty == Ty::Bool) => {
                let arms = [(); 2].map(|()| self.builder.add_block(&[]));
                self.decide(&operands[0], arms[0], arms[1]);
                for (block, arm) in arms.into_iter().zip(&operands[1..]) {
                    self.builder.block = block;
                    self.decide(arm, if_true, if_false);
                }
            }
            _ => {
                let outer = self.undecided.take();
                if let Kind::Quantifier { universal, variable } = term.kind {
                    self.choose(variable, operands, if universal { if_true } else { if_false });
                    self.decide(&operands[2], if_true, if_false);
                    self.bound.pop();
                } else {
                    let holds = self.value(term);
                    self.builder.branch(holds, if_true, if_false);
                }
                if let Some(undecided) = std::mem::replace(&mut self.undecided, outer) {
                    self.builder.block = undecided;
                    let either = self.any(Type::BOOL);
                    self.builder.branch(either, if_true, if_false);
                }
            }
        }
    }

    /// Binds a quantifier's variable to any value, and leaves for `outside` unless that is within its ends.
    fn choose(&mut self, variable: usize, operands: &[Term], outside: Block) {
        let width = Width::of(operands[0].range().hull(operands[1].range()));
        let [first, last] = [0, 1].map(|end| self.integer_as(&operands[end], width.ty()));
        let value = self.any(width.ty());
        for (low, high) in [(first, value), (value, last)] {
            let (is_inside, next) = (self.builder.compare(width.order().le(), low, high), self.builder.add_block(&[]));
            self.builder.branch(is_inside, next, outside);
            self.builder.block = next;
        }
        self.bound.push((variable, value));
    }

    /// A condition as a value.
    pub(super) fn decided(&mut self, term: &Term) -> Value {
        let (sides, done) = ([(); 2].map(|()| self.builder.add_block(&[])), self.builder.add_block(&[Type::BOOL]));
        self.decide(term, sides[1], sides[0]);
        for (truth, side) in (0..).zip(sides) {
            self.builder.block = side;
            let truth = self.builder.int(Type::BOOL, truth);
            self.builder.jump(done, &[truth]);
        }
        self.enter(done)
    }
}

/// Offers `replace` each quantifier that speaks of every value when `term` has this truth, and the truth it then has.
pub(super) fn map_universals(term: &Term, holds: bool, replace: &mut impl FnMut(&Term, bool) -> Option<Term>) -> Term {
    match term.kind {
        Kind::Not => term.with_operands(|operand| map_universals(operand, !holds, replace)),
        Kind::All | Kind::Any => term.with_operands(|operand| map_universals(operand, holds, replace)),
        Kind::Quantifier { universal, .. } if universal == holds => {
            replace(term, holds).unwrap_or_else(|| term.clone())
        }
        _ => term.clone(),
    }
}

/// Reads each number of `\old` memory on entry where it can, so that no object has to be copied.
pub(crate) fn read_on_entry(term: &Term) -> Term {
    fn is_by_value(place: &Term) -> bool {
        match place.kind {
            Kind::Field { .. } => is_by_value(&place.operands[0]),
            _ => matches!(place.kind, Kind::Variable(_)),
        }
    }
    fn present(term: &Term) -> Term {
        match term.kind {
            Kind::Before | Kind::OnEntry => present(&term.operands[0]),
            _ => term.with_operands(present),
        }
    }
    let may_change = |part: &Term| match part.kind {
        Kind::Read => part.operands[0].kind != Kind::Before && !is_by_value(&part.operands[0]),
        Kind::Variable(_) | Kind::Global(_) | Kind::Field { .. } | Kind::Element | Kind::Address => false,
        Kind::Before | Kind::OnEntry | Kind::Int(_) | Kind::Arithmetic(_) | Kind::Convert | Kind::Wrap => false,
        _ => true,
    };
    // The place itself is found as on entry, unless a read on the way to it is of the present.
    fn on_the_way(term: &Term, test: &impl Fn(&Term) -> bool) -> bool {
        let operands = if term.kind == Kind::Before { &term.operands[..1] } else { &term.operands[..] };
        test(term) || term.kind != Kind::OnEntry && operands.iter().any(|operand| on_the_way(operand, test))
    }
    if term.kind == Kind::Read && term.operands[0].kind == Kind::Before && !on_the_way(term, &may_change) {
        return Term::new(Kind::OnEntry, vec![present(term)], term.ty);
    }
    term.with_operands(read_on_entry)
}
