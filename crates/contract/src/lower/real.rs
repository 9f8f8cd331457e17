//! A formula over the reals becomes a call to a function that has a host.

use std::sync::Arc;

use formula::{Condition, Formula, Judgement};
use ir::{Function, Host, Op, Order, Signature, Type, Value};

use super::Lowering;
use crate::{Kind, Term, Ty};

impl Lowering<'_> {
    pub(super) fn holds_over_reals(&mut self, formula: &Formula, captured: &[Term]) -> Value {
        if self.is_proof {
            return self.give_up(Type::BOOL);
        }
        let margin = self.margin_over_reals(formula, captured);
        let is_decided = self.builder.compare(Order::Float.eq(), margin, margin);
        self.require(is_decided);
        let zero = self.builder.float(Type::F64, 0.0);
        self.builder.compare(Order::Float.gt(), margin, zero)
    }

    /// Positive if the formula surely holds, negative if it surely does not, and otherwise NaN.
    pub(super) fn margin_over_reals(&mut self, formula: &Formula, captured: &[Term]) -> Value {
        let arguments: Vec<Value> =
            captured.iter().map(|term| self.guarded(|this| this.value_or(term, f64::NAN.to_bits().into()))).collect();
        let condition = Condition::new(formula, &captured.iter().map(is_rounded).collect::<Vec<_>>());
        let signature = Signature { parameters: vec![Type::F64; captured.len()], results: vec![Type::F64] };
        let mut function = Function::new("real quantifier", signature);
        function.host = Some(Host(Arc::new(move |point: &[f64]| {
            let Judgement { truth, margin, work } = condition.judge(point);
            (truth.map_or(f64::NAN, |holds| if holds { margin.max(f64::MIN_POSITIVE) } else { margin }), work)
        })));
        let callee = self.program.functions.push(function);
        self.builder.value(Op::Call { callee, arguments }, Type::F64)
    }
}

/// Whether its double may differ from the real number that it stands for.
fn is_rounded(term: &Term) -> bool {
    match (&term.kind, &term.operands[..]) {
        (Kind::Convert, [Term { ty: Ty::Int(range), .. }]) => range.low < -(1 << 53) || range.high > 1 << 53,
        (Kind::Conditional, [_, sides @ ..]) | (Kind::OnEntry | Kind::Abs, sides) => sides.iter().any(is_rounded),
        (Kind::Real(value), _) => value.fract() != 0.0,
        (kind, _) => matches!(kind, Kind::Arithmetic(_) | Kind::Math { .. }),
    }
}
