//! Operations that hide a decision: selects, magnitudes, extremes, rounding to a whole number, and tables.

use domains::{Interval, Lattice, Value as Set, round};
use ir::{BinaryOp, Conversion, EntityRef, MathFn, Op, Order, Phase, Predicate, Type, UnaryOp};
use subject::Scalar;

use super::machine::{Halt, Machine};
use super::trace::Term;
use crate::Span;

/// With more outcomes than this, a step is enclosed and not forked.
const MOST_OUTCOMES: f64 = 4.0;
const STEPS_PER_DECISION: u64 = 50;
const MOST_ENTRIES_JOINED: usize = 4096;
/// A count of periods below this is exact in a `float`.
const MOST_PERIODS: f64 = 1048576.0;

impl Machine<'_> {
    pub fn operate(&mut self, op: &Op, operands: &[Term], ty: Type) -> Result<Term, Halt> {
        use {Conversion::*, UnaryOp::*};
        let is_number = |term: Term| !self.trace.set(term).may_be_nan();
        let chosen = match (op, operands) {
            (Op::Select { .. }, &[condition, yes, no]) => {
                Some(if yes == no || self.resolve(condition)? { yes } else { no })
            }
            (Op::Convert(FloatResize, _), &[a]) if self.trace.ty(a) == ty => Some(a),
            _ if !matches!(op, Op::Math(..)) && operands.iter().all(|term| matches!(term, Term::Const(..))) => None,
            (Op::Convert(..), &[a]) if self.trace.ty(a) == Type::BOOL => {
                let truth = Term::Const(Type::BOOL, self.resolve(a)?.into());
                Some(self.push(op, &[truth], ty)?)
            }
            (Op::Unary(FAbs, _), &[a]) if is_number(a) && !self.is_distance_in_clause(a) => Some(self.magnitude(a)?),
            (Op::Binary(BinaryOp::CopySign, ..), &[a, b]) if is_number(a) && is_number(b) => self.with_sign(a, b)?,
            (&Op::Math(function @ (MathFn::Fmin | MathFn::Fmax), _), &[a, b]) if is_number(a) && is_number(b) => {
                Some(self.extreme(function, a, b)?)
            }
            (Op::Math(MathFn::Fmod, _), &[a, Term::Const(_, period)]) => self.remainder(a, ty.float(period).abs())?,
            (Op::Unary(Floor | Ceil | Trunc | RoundEven, _), &[a])
            | (Op::Convert(FloatToSigned | FloatToUnsigned, _) | Op::Math(MathFn::Round, _), &[a]) => {
                self.step_of(op, a, ty)?
            }
            _ => None,
        };
        let term = chosen.map_or_else(|| self.push(op, operands, ty), Ok)?;
        if let (&Op::Compare(predicate, ..), &[left, right], Term::Const(..), Phase::Verdict) =
            (op, operands, term, self.phase)
        {
            let distance = self.trace.compare(self.cell, predicate, left, right).range.abs().lo;
            self.note_margin(predicate, distance);
        }
        Ok(term)
    }

    fn push(&mut self, op: &Op, operands: &[Term], ty: Type) -> Result<Term, Halt> {
        Ok(self.trace.push(self.cell, op, operands, ty, self.at)?)
    }

    /// An error is near zero nearly everywhere, and a comparison bounds both its sides without a fork.
    fn is_distance_in_clause(&self, term: Term) -> bool {
        self.phase == Phase::Verdict && matches!(self.trace.op(term), Some((Op::Binary(BinaryOp::FSub, ..), _)))
    }

    fn magnitude(&mut self, a: Term) -> Result<Term, Halt> {
        let ty = self.trace.ty(a);
        let is_negative = self.settle(Order::Float.lt(), a, float(ty, 0.0))?;
        let magnitude = if is_negative { self.negated(a)? } else { a };
        if !self.trace.set(magnitude).contains(ty.float_bits(-0.0)) {
            return Ok(magnitude);
        }
        let alias = self.alias(magnitude)?;
        self.trace.shrink(alias, &Set::unsigned(ty, 0, ty.mask() >> 1))?;
        Ok(alias)
    }

    fn with_sign(&mut self, a: Term, sign: Term) -> Result<Option<Term>, Halt> {
        let ty = self.trace.ty(a);
        if self.decide(Order::Float.lt(), sign, float(ty, 0.0))? {
            let magnitude = self.magnitude(a)?;
            return self.negated(magnitude).map(Some);
        }
        let is_positive = !self.trace.set(sign).contains(ty.float_bits(-0.0))
            || self.decide(Order::Float.gt(), sign, float(ty, 0.0))?;
        is_positive.then(|| self.magnitude(a)).transpose()
    }

    fn extreme(&mut self, function: MathFn, a: Term, b: Term) -> Result<Term, Halt> {
        let chosen = if self.decide(Order::Float.lt(), a, b)? == (function == MathFn::Fmin) { a } else { b };
        let zeros = Set::floats(self.trace.ty(a), 0.0, 0.0);
        let may_tie = [a, b].iter().all(|&term| !self.trace.set(term).meet(&zeros).is_bottom());
        if may_tie { self.alias(chosen) } else { Ok(chosen) }
    }

    /// The value of a function that rises in steps, unless it takes too many.
    fn step_of(&mut self, op: &Op, a: Term, ty: Type) -> Result<Option<Term>, Halt> {
        let from = self.trace.ty(a);
        let floats = Span::whole(if from == Type::F32 { Scalar::F32 } else { Scalar::F64 });
        let bits_at = |rank: i128| {
            let bits = floats.bits(rank).into();
            ir::evaluate(op, &[(from, bits)], ty).unwrap_or_else(|| ty.float_bits(from.float(bits).round()))
        };
        let level = |rank: i128| match op {
            Op::Convert(Conversion::FloatToSigned, _) => ty.signed(bits_at(rank)) as f64,
            Op::Convert(..) => bits_at(rank) as f64,
            _ => ty.float(bits_at(rank)),
        };
        while self.tighten(a)?.is_some() {
            let Span { low, high, .. } = floats.within(&self.trace.set(a));
            if level(low) == level(high) {
                let value = Term::Const(ty, bits_at(low));
                return Ok(Some(if bits_at(low) == bits_at(high) { value } else { self.alias(value)? }));
            }
            if level(high) - level(low) >= MOST_OUTCOMES {
                break;
            }
            let (mut last, mut beyond) = (low, high);
            while beyond - last > 1 {
                let middle = last.midpoint(beyond);
                *(if level(middle) == level(low) { &mut last } else { &mut beyond }) = middle;
            }
            self.settle(Order::Float.le(), a, Term::Const(from, floats.bits(last).into()))?;
        }
        Ok(None)
    }

    /// Within one period, `fmod` is an exact subtraction.
    fn remainder(&mut self, a: Term, period: f64) -> Result<Option<Term>, Halt> {
        let ty = self.trace.ty(a);
        let is_near = |reals: &Interval| {
            reals.hi - reals.lo < MOST_OUTCOMES * period && reals.magnitude() < MOST_PERIODS * period
        };
        if !period.is_normal() || self.tighten(a)?.filter(is_near).is_none() {
            return Ok(None);
        }
        let is_negative = self.settle(Order::Float.lt(), a, float(ty, 0.0))?;
        let magnitude = if is_negative { self.negated(a)? } else { a };
        while let Some(Interval { lo, hi }) = self.tighten(magnitude)? {
            let periods = ((lo - lo % period) / period).round();
            let next = Set::floats(ty, round::mul_up(periods + 1.0, period), f64::INFINITY);
            let Some((next, _)) = next.float_bounds().filter(|&(next, _)| next > lo) else { break };
            if hi >= next {
                self.settle(Order::Float.lt(), magnitude, float(ty, next))?;
                continue;
            }
            let fused = Op::Math(MathFn::Fma, vec![ir::Value::new(0); 3]);
            let rest = self.push(&fused, &[float(ty, -periods), float(ty, period), magnitude], ty)?;
            self.trace.shrink(rest, &Set::floats(ty, 0.0, period.next_down()))?;
            let signed = if is_negative { self.negated(rest)? } else { rest };
            return self.alias(signed).map(Some);
        }
        Ok(None)
    }

    pub fn look_up(&mut self, entries: &[u128], index: Term, ty: Type) -> Result<Term, Halt> {
        loop {
            let (low, high) = self.trace.set(index).unsigned_bounds().ok_or(Halt::Impossible)?;
            let reached = usize::try_from(high).ok().and_then(|high| entries.get(low as usize..=high));
            let values = match reached {
                Some(&[entry]) => return Ok(Term::Const(ty, entry)),
                Some(few) if few.len() as f64 <= MOST_OUTCOMES => {
                    self.settle(Order::Unsigned.le(), index, Term::Const(Type::I64, low))?;
                    continue;
                }
                Some(many) if many.len() <= MOST_ENTRIES_JOINED => {
                    self.trace.steps += 10 * many.len() as u64;
                    many.iter().fold(Set::bottom(ty), |all, &entry| all.join(&Set::constant(ty, entry)))
                }
                _ => Set::top(ty),
            };
            return Ok(self.trace.unknown(values, &[index], self.at));
        }
    }

    /// Decides a comparison, and sees that the sets agree with the outcome.
    fn settle(&mut self, predicate: Predicate, left: Term, right: Term) -> Result<bool, Halt> {
        let outcome = self.decide(predicate, left, right)?;
        let mut sets = [self.trace.set(left), self.trace.set(right)];
        let test = Op::Compare(predicate, ir::Value::new(0), ir::Value::new(1));
        if !domains::backward(&test, &mut sets, &Set::boolean(outcome)) {
            return Err(Halt::Impossible);
        }
        // A loop that makes no progress must run out of steps.
        self.trace.steps += STEPS_PER_DECISION;
        self.trace.shrink(left, &sets[0])?;
        if self.trace.steps > self.walker.most_steps { Err(Halt::End(super::End::OutOfSteps)) } else { Ok(outcome) }
    }

    /// The range of a finite float, by the best bound on its model.
    fn tighten(&mut self, a: Term) -> Result<Option<Interval>, Halt> {
        let Some(model) = self.trace.model(self.cell, a).filter(|_| self.trace.set(a).is_finite()) else {
            return Ok(None);
        };
        self.trace.shrink(a, &Set::within(self.trace.ty(a), Order::Float, self.cell.range(&model)))?;
        Ok(self.trace.set(a).reals(Order::Float))
    }

    fn negated(&mut self, a: Term) -> Result<Term, Halt> {
        self.push(&Op::Unary(UnaryOp::FNeg, ir::Value::new(0)), &[a], self.trace.ty(a))
    }

    /// An equal float, whose zero may have either sign.
    fn alias(&mut self, a: Term) -> Result<Term, Halt> {
        self.push(&Op::Convert(Conversion::FloatResize, ir::Value::new(0)), &[a], self.trace.ty(a))
    }
}

fn float(ty: Type, value: f64) -> Term {
    Term::Const(ty, ty.float_bits(value))
}
