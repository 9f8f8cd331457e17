//! What the tests before a choice say of a float. Filters flush tiny states to zero, which is only a small error.

use domains::Interval;
use ir::{BinaryOp, Conversion, Exit, Op, Order, Type, UnaryOp, Value};

use crate::find::Fork;
use crate::linearise::Setting;
use crate::{Filter, Place};

/// How many branches back a test is looked for, and how deep into its condition.
const MOST_TESTS: usize = 3;

/// Holds `value`, unless it is a NaN, whenever the arm with this index and place is taken.
pub(crate) fn on_arm(setting: Setting, fork: Fork, arm: usize, place: Place, value: Value) -> Interval {
    let tests = match (fork, place) {
        (Fork::Condition(condition), _) => vec![(condition, arm == 0)],
        (_, Place::Edge(..)) => branches(setting.filter, place),
        _ => Vec::new(),
    };
    tests.into_iter().fold(Interval::ALL, |range, test| narrow(setting, test, value, range, MOST_TESTS))
}

/// The conditions, and their outcomes, on the only way to an edge.
fn branches(filter: &Filter, mut edge: Place) -> Vec<(Value, bool)> {
    let mut tests = Vec::new();
    for _ in 0..=MOST_TESTS {
        let Place::Edge(from, index) = edge else { break };
        if let Exit::Branch { condition, .. } = filter.function.blocks[from].exit {
            tests.push((condition, index == 0));
        }
        let mut ways = crate::find::incoming(filter.function, filter.cfg, from);
        let (Some((_, only, _)), None) = (ways.next(), ways.next()) else { break };
        edge = only;
    }
    tests
}

fn narrow(
    setting: Setting,
    (condition, holds): (Value, bool),
    value: Value,
    range: Interval,
    depth: usize,
) -> Interval {
    let filter = setting.filter;
    match filter.tests.get(&condition) {
        Some(&(_, &Op::Binary(op, a, b))) if depth > 0 && op == if holds { BinaryOp::And } else { BinaryOp::Or } => {
            [a, b].into_iter().fold(range, |range, part| narrow(setting, (part, holds), value, range, depth - 1))
        }
        Some(&(place, &Op::Compare(predicate, a, b))) if predicate.order == Order::Float => {
            let predicate = if holds { predicate } else { predicate.negated() };
            let allowed = [(predicate, a, b), (predicate.swapped(), b, a)].into_iter().find_map(|(predicate, a, b)| {
                let absolute = is_absolute(filter, a, value)?;
                let limit = (setting.ranges)(place, b).filter(|limit| limit.is_finite())?.reals(Order::Float)?;
                let hi = if predicate.greater { f64::INFINITY } else { limit.hi };
                let lo = if predicate.less { f64::NEG_INFINITY } else { limit.lo };
                Some(if absolute { Interval::symmetric(hi.abs()) } else { Interval::new(lo, hi) })
            });
            allowed.and_then(|allowed| allowed.intersect(range)).unwrap_or(range)
        }
        _ => range,
    }
}

/// Whether `tested` is the absolute value of `value`, or the value itself; `None` if it is neither.
fn is_absolute(filter: &Filter, mut tested: Value, value: Value) -> Option<bool> {
    let mut absolute = false;
    while tested != value {
        (tested, absolute) = match *filter.tests.get(&tested)?.1 {
            Op::Unary(UnaryOp::FAbs, inner) => (inner, true),
            Op::Convert(Conversion::FloatResize, inner) if filter.function.values[tested] == Type::F64 => {
                (inner, absolute)
            }
            _ => return None,
        };
    }
    Some(absolute)
}
