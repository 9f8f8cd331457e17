//! By how much a condition holds: the robustness of Fainekos and Pappas, "Robustness of temporal logic specifications
//! for continuous-time signals" (2009).
//!
//! A margin is a double, positive where the condition holds and negative where it does not. Inside this module it is
//! NaN where the condition is undecided.

use ir::{BinaryOp, Conversion, Edge, Order, Type, UnaryOp, Value};

use super::Lowering;
use crate::{Approximation, Claim, Kind, Relation, Term, Ty};

/// The margin of what holds with no distance to tell, such as an equation.
const SURE: f64 = f64::MAX;

impl Lowering<'_> {
    /// The least margin of some postconditions. An undecided one holds.
    pub fn margin_of_ensures(&mut self, claims: &[Claim], approximations: &[Approximation]) -> Value {
        self.guarded(|this| {
            let mut margins: Vec<Value> = claims.iter().map(|claim| this.margin(&claim.term)).collect();
            margins.extend(approximations.iter().map(|it| this.approximation_margin(it)));
            this.least(&margins)
        })
    }

    fn least(&mut self, margins: &[Value]) -> Value {
        let sure = self.real(SURE);
        let mut least = sure;
        for &margin in margins {
            let is_undecided = self.is_nan(margin);
            let margin = self.builder.select(is_undecided, sure, margin);
            least = self.join(least, margin, true);
        }
        least
    }

    fn margin(&mut self, term: &Term) -> Value {
        let operands = &term.operands[..];
        self.or_else(f64::NAN.to_bits().into(), |this| match term.kind {
            Kind::Not => {
                let margin = this.margin(&operands[0]);
                this.builder.unary(UnaryOp::FNeg, margin)
            }
            Kind::All | Kind::Any => {
                let all = term.kind == Kind::All;
                let neutral = this.real(if all { SURE } else { -SURE });
                operands.iter().fold(neutral, |so_far, operand| this.joined_with(so_far, operand, all))
            }
            Kind::Compare(relation) if matches!(operands[0].ty, Ty::Int(_) | Ty::Real) && !is_about_index(term) => {
                this.comparison_margin(relation, &operands[0], &operands[1])
            }
            Kind::Compare(relation @ (Relation::Equal | Relation::Unequal)) if operands[0].ty == Ty::Bool => {
                let margin = this.equivalence_margin(&operands[0], &operands[1]);
                if relation == Relation::Equal { margin } else { this.builder.unary(UnaryOp::FNeg, margin) }
            }
            Kind::Conditional => {
                let condition = this.value(&operands[0]);
                this.either(condition, |this| this.margin(&operands[1]), |this| this.margin(&operands[2]))
            }
            Kind::OverReals(ref formula) => this.margin_over_reals(formula, operands),
            Kind::Quantifier { universal, variable } => this.quantifier_margin(universal, variable, operands),
            _ => {
                let (holds, sure) = (this.value(term), this.real(SURE));
                this.signed(holds, sure)
            }
        })
    }

    /// A call is made only where a check would make it too, since the operands before it may be what keeps it safe.
    fn joined_with(&mut self, so_far: Value, operand: &Term, all: bool) -> Value {
        let joined = |this: &mut Self| {
            let margin = this.margin(operand);
            this.join(so_far, margin, all)
        };
        if !operand.any(&|part| matches!(part.kind, Kind::Call(_))) {
            return joined(self);
        }
        let is_open = self.is_open(so_far, all);
        self.either(is_open, joined, |_| so_far)
    }

    /// The lesser or the greater. What is undecided counts only where a check would have come to it.
    fn join(&mut self, so_far: Value, next: Value, all: bool) -> Value {
        let (is_open, is_undecided) = (self.is_open(so_far, all), self.is_nan(next));
        let b = &mut self.builder;
        let is_beyond = b.compare(if all { Order::Float.lt() } else { Order::Float.gt() }, next, so_far);
        let spoils = b.binary(BinaryOp::And, is_open, is_undecided);
        let replaces = b.binary(BinaryOp::Or, is_beyond, spoils);
        b.select(replaces, next, so_far)
    }

    /// Whether the operands so far leave a conjunction or a disjunction to those that follow.
    fn is_open(&mut self, so_far: Value, all: bool) -> Value {
        let zero = self.real(0.0);
        self.builder.compare(if all { Order::Float.gt() } else { Order::Float.lt() }, so_far, zero)
    }

    fn comparison_margin(&mut self, relation: Relation, left: &Term, right: &Term) -> Value {
        let (order, a, b) = self.comparands(left, right);
        let holds = self.builder.compare(relation.predicate(order), a, b);
        let [a, b] = [a, b].map(|value| match order {
            Order::Float => value,
            Order::Signed => self.builder.convert(Conversion::SignedToFloat, value, Type::F64),
            Order::Unsigned => self.builder.convert(Conversion::UnsignedToFloat, value, Type::F64),
        });
        let mut distance = self.distance(a, b);
        if order != Order::Float {
            // The boundary lies halfway between two integers.
            let (half, zero) = (self.real(0.5), self.real(0.0));
            let includes_equal = matches!(relation, Relation::AtMost | Relation::AtLeast | Relation::Equal);
            let is_with_equal = if includes_equal { holds } else { self.builder.not(holds) };
            let step = self.signed(is_with_equal, half);
            distance = self.builder.binary(BinaryOp::FAdd, distance, step);
            distance = self.distance(distance, zero);
        }
        if matches!(relation, Relation::Equal | Relation::Unequal) {
            // A margin of nothing would hide those of the other clauses.
            let is_equal = if relation == Relation::Equal { holds } else { self.builder.not(holds) };
            let sure = self.real(SURE);
            distance = self.builder.select(is_equal, sure, distance);
        }
        self.signed(holds, distance)
    }

    fn equivalence_margin(&mut self, left: &Term, right: &Term) -> Value {
        let margins = [left, right].map(|side| self.margin(side));
        for margin in margins {
            let is_decided = self.builder.compare(Order::Float.eq(), margin, margin);
            self.require(is_decided);
        }
        let [a, b] = margins.map(|margin| self.is_open(margin, true));
        let holds = self.builder.compare(Order::Unsigned.eq(), a, b);
        let [a, b] = margins.map(|margin| self.builder.unary(UnaryOp::FAbs, margin));
        let nearer = self.join(a, b, true);
        self.signed(holds, nearer)
    }

    fn quantifier_margin(&mut self, universal: bool, variable: usize, operands: &[Term]) -> Value {
        let neutral = self.real(if universal { SURE } else { -SURE });
        let done = self.builder.add_block(&[Type::F64]);
        let (width, first, last) =
            self.begin_range(&operands[0], &operands[1], Edge { block: done, arguments: vec![neutral] });
        let head = self.builder.add_block(&[width.ty(), Type::F64]);
        self.builder.jump(head, &[first, neutral]);
        let (current, so_far) = (self.enter(head), self.builder.parameters(head)[1]);
        self.bound.push((variable, current));
        let joined = self.joined_with(so_far, &operands[2], universal);
        self.bound.pop();
        let b = &mut self.builder;
        let one = b.int(width.ty(), 1);
        let (next, has_more) = (b.binary(BinaryOp::Add, current, one), b.compare(width.order().lt(), current, last));
        let again = Edge { block: head, arguments: vec![next, joined] };
        b.branch(has_more, again, Edge { block: done, arguments: vec![joined] });
        self.enter(done)
    }

    fn approximation_margin(&mut self, approximation: &Approximation) -> Value {
        let Approximation { guard, result, reference, tolerance } = approximation;
        let nearness = |this: &mut Self| {
            this.or_else(f64::NAN.to_bits().into(), |this| {
                let (result, reference) = (this.value(result), this.value(&reference.term));
                let allowed = this.allowance(tolerance, reference);
                for value in [reference, allowed] {
                    let is_number = this.builder.compare(Order::Float.eq(), value, value);
                    this.require(is_number);
                }
                let b = &mut this.builder;
                let difference = b.binary(BinaryOp::FSub, result, reference);
                let error = b.unary(UnaryOp::FAbs, difference);
                let is_near = b.compare(Order::Float.le(), error, allowed);
                let is_same = b.compare(Order::Float.eq(), result, reference);
                let holds = b.binary(BinaryOp::Or, is_near, is_same);
                let distance = this.distance(allowed, error);
                this.signed(holds, distance)
            })
        };
        let applies = self.margin(guard);
        let (is_open, exempt) = (self.is_open(applies, true), self.builder.unary(UnaryOp::FNeg, applies));
        let near = self.either(is_open, nearness, |_| exempt);
        self.join(exempt, near, false)
    }

    /// Above zero and finite, so that it can carry a sign. NaN is as far as can be.
    fn distance(&mut self, a: Value, b: Value) -> Value {
        let (least, most) = (self.real(f64::MIN_POSITIVE), self.real(SURE));
        let builder = &mut self.builder;
        let difference = builder.binary(BinaryOp::FSub, a, b);
        let distance = builder.unary(UnaryOp::FAbs, difference);
        let is_finite = builder.compare(Order::Float.le(), distance, most);
        let distance = builder.select(is_finite, distance, most);
        let is_tiny = builder.compare(Order::Float.lt(), distance, least);
        builder.select(is_tiny, least, distance)
    }

    fn signed(&mut self, holds: Value, distance: Value) -> Value {
        let negated = self.builder.unary(UnaryOp::FNeg, distance);
        self.builder.select(holds, distance, negated)
    }

    fn either(
        &mut self,
        condition: Value,
        if_true: impl FnOnce(&mut Self) -> Value,
        if_false: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let b = &mut self.builder;
        let (first, second, done) = (b.add_block(&[]), b.add_block(&[]), b.add_block(&[Type::F64]));
        b.branch(condition, first, second);
        b.block = first;
        let margin = if_true(self);
        self.builder.jump(done, &[margin]);
        self.builder.block = second;
        let margin = if_false(self);
        self.builder.jump(done, &[margin]);
        self.enter(done)
    }

    fn real(&mut self, value: f64) -> Value {
        self.builder.float(Type::F64, value)
    }

    fn is_nan(&mut self, value: Value) -> Value {
        self.builder.compare(Order::Float.ne(), value, value)
    }
}

/// Whether a comparison only picks the values of a quantifier. Its distance would hide that of what is said of them.
fn is_about_index(comparison: &Term) -> bool {
    matches!(comparison.operands[0].ty, Ty::Int(_))
        && comparison.any(&|part| matches!(part.kind, Kind::Bound(_)))
        && !comparison.any(&|part| matches!(part.kind, Kind::Result | Kind::Element | Kind::Call(_)))
}
