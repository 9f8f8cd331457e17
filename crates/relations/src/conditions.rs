//! Assuming and deciding conditions, through their logical structure.

use domains::Lattice;
use ir::{BinaryOp, Conversion, Op, Order, Predicate, Type, Value};

use crate::View;
use crate::state::Relations;
use crate::store::Store;

/// How many parts of one condition are looked at.
const MAX_PARTS: u32 = 64;

/// A condition and the truth that is claimed of it.
type Claim = (Value, bool);

/// What a claim comes to.
enum Meaning {
    Same(Claim),
    Both(Claim, Claim),
    Either(Claim, Claim),
    Compare(Predicate, Value, Value),
    Overflows(ir::OverflowOp, Value, Value, bool),
    Opaque,
}

impl<S: Store> Relations<S> {
    pub(crate) fn assume_condition(&mut self, condition: Value, truth: bool, view: &View) {
        let (mut claims, mut parts) = (vec![(condition, truth)], MAX_PARTS);
        while let Some(claim) = claims.pop().filter(|_| parts > 0 && !self.is_bottom()) {
            parts -= 1;
            match meaning(claim, view) {
                Meaning::Same(claim) => claims.push(claim),
                Meaning::Both(a, b) => claims.extend([b, a]),
                Meaning::Either(a, b) if self.holds(a, &mut parts, view) == Some(false) => claims.push(b),
                Meaning::Either(a, b) if self.holds(b, &mut parts, view) == Some(false) => claims.push(a),
                Meaning::Compare(predicate, a, b) if predicate.order == Order::Float => {
                    self.assume_floats(predicate, a, b, view)
                }
                Meaning::Compare(predicate, a, b) => self.assume_integers(predicate, a, b, view),
                Meaning::Overflows(op, a, b, truth) => _ = self.assume_overflow(op, a, b, truth, view),
                Meaning::Either(..) | Meaning::Opaque => {}
            }
        }
    }

    pub(crate) fn decide_condition(&mut self, condition: Value, view: &View) -> Option<bool> {
        self.holds((condition, true), &mut { MAX_PARTS }, view)
    }

    fn holds(&mut self, claim: Claim, parts: &mut u32, view: &View) -> Option<bool> {
        if let Some(bits) = (view.range)(claim.0).as_constant() {
            return Some((bits != 0) == claim.1);
        }
        *parts = parts.checked_sub(1).filter(|_| !self.is_bottom())?;
        let mut connect = |a, b, decisive: bool| match self.holds(a, parts, view) {
            Some(first) if first == decisive => Some(decisive),
            first => self.holds(b, parts, view).filter(|&second| second == decisive || first.is_some()),
        };
        match meaning(claim, view) {
            Meaning::Both(a, b) => connect(a, b, false),
            Meaning::Either(a, b) => connect(a, b, true),
            Meaning::Same(claim) => self.holds(claim, parts, view),
            Meaning::Compare(predicate, a, b) => {
                let possible = match predicate.order {
                    Order::Float => self.float_orderings(a, b, view),
                    _ => self.integer_orderings(predicate, a, b, view)?,
                };
                let outcomes = [predicate.less, predicate.equal, predicate.greater, predicate.unordered];
                let can_be = |truth: bool| possible.iter().zip(outcomes).any(|(&can, outcome)| can && outcome == truth);
                (can_be(true) != can_be(false)).then(|| can_be(true))
            }
            Meaning::Overflows(op, a, b, truth) => self.overflows(op, a, b, view).map(|overflows| overflows == truth),
            Meaning::Opaque => None,
        }
    }
}

fn meaning((condition, truth): Claim, view: &View) -> Meaning {
    let constant = |value: Value| match view.outline.definition(value) {
        Some(&Op::Const(bits)) => Some(bits != 0),
        _ => None,
    };
    let both = |a: Claim, b: Claim, truth: bool| {
        if truth { Meaning::Both(a, b) } else { Meaning::Either((a.0, !a.1), (b.0, !b.1)) }
    };
    match view.outline.definition(condition) {
        Some(&Op::Binary(BinaryOp::And, a, b)) => both((a, true), (b, true), truth),
        Some(&Op::Binary(BinaryOp::Or, a, b)) => both((a, false), (b, false), !truth),
        Some(&Op::Binary(BinaryOp::Xor, a, b)) => match (constant(a), constant(b)) {
            (_, Some(flip)) => Meaning::Same((a, truth != flip)),
            (Some(flip), _) => Meaning::Same((b, truth != flip)),
            _ => Meaning::Opaque,
        },
        Some(&Op::Select { condition, if_true, if_false }) => match (constant(if_true), constant(if_false)) {
            (_, Some(other)) => both((condition, true), (if_true, !other), truth != other),
            (Some(other), _) => both((condition, false), (if_false, !other), truth != other),
            _ => Meaning::Opaque,
        },
        Some(&Op::Convert(Conversion::Truncate, wide)) => {
            widened(wide, view).map_or(Meaning::Opaque, |a| Meaning::Same((a, truth)))
        }
        Some(&Op::Compare(predicate, a, b)) if view.outline.ty(a) != Type::Ptr => {
            let predicate = if truth { predicate } else { predicate.negated() };
            match widened(a, view) {
                Some(a)
                    if constant(b) == Some(false)
                        && predicate.less == predicate.greater
                        && predicate.less != predicate.equal =>
                {
                    Meaning::Same((a, predicate.less))
                }
                _ => Meaning::Compare(predicate, a, b),
            }
        }
        Some(&Op::Overflows(op, a, b)) => Meaning::Overflows(op, a, b, truth),
        _ => Meaning::Opaque,
    }
}

/// The condition that an integer is 1 or 0 by.
fn widened(value: Value, view: &View) -> Option<Value> {
    match view.outline.definition(value) {
        _ if view.outline.ty(value) == Type::BOOL => Some(value),
        Some(&Op::Convert(Conversion::ZeroExtend, narrow)) if view.outline.ty(narrow) == Type::BOOL => Some(narrow),
        _ => None,
    }
}
