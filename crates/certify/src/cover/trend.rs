//! Which way a value can move when one input grows, from the structure of the code alone. Rounding keeps order, so this
//! is exact for the operations of IEEE 754. Nothing of the kind is assumed of a maths library.

use domains::{Interval, Value as Set};
use ir::{BinaryOp, Conversion, MathFn, Op, Order, OverflowOp, Type, UnaryOp};
use rustc_hash::FxHashMap;

use crate::Region;
use crate::walk::{Decision, Kind, Path, Term, Trace};

/// Two inputs that differ only in that the second has a greater `axis`, and the path of each.
pub(super) struct Pair<'a> {
    traces: [&'a Trace; 2],
    /// Where the paths part, as each takes it.
    pub parting: Option<[&'a Decision; 2]>,
    region: &'a Region,
    axis: usize,
    known: FxHashMap<([Term; 2], Order), Trend>,
    depth: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Trend {
    pub may_fall: bool,
    pub may_rise: bool,
}

const ANY: Trend = Trend { may_fall: true, may_rise: true };
const STEADY: Trend = Trend { may_fall: false, may_rise: false };
const MOST_DEPTH: usize = 200;

impl<'a> Pair<'a> {
    pub fn new(first: &'a Path, second: &'a Path, region: &'a Region, axis: usize) -> Pair<'a> {
        let parting = first.decisions.iter().zip(&second.decisions).find(|(a, b)| a.predicate != b.predicate);
        let (traces, known) = ([&first.trace, &second.trace], FxHashMap::default());
        Pair { traces, parting: parting.map(Into::into), region, axis, known, depth: 0 }
    }

    pub fn is_possible(&mut self) -> bool {
        let Some([first, second]) = self.parting else { return true };
        let (from, to, order) = (first.predicate, second.predicate, first.predicate.order);
        if [first.left, first.right].iter().any(|&term| self.sets([term; 2]).iter().any(Set::may_be_nan)) {
            return true;
        }
        let gap = self.trend([first.left; 2], order).plus(self.trend([first.right; 2], order).reversed());
        let goes_up = from.less && (to.equal || to.greater) || from.equal && to.greater;
        let goes_down = from.greater && (to.equal || to.less) || from.equal && to.less;
        gap.may_rise && goes_up || gap.may_fall && goes_down
    }

    /// From a term on the first path to one on the second.
    pub fn trend(&mut self, terms: [Term; 2], order: Order) -> Trend {
        if let Some(&trend) = self.known.get(&(terms, order)) {
            return trend;
        }
        let sets = self.sets(terms);
        let reals = sets[0].reals(order).zip(sets[1].reals(order)).filter(|_| !sets.iter().any(Set::may_be_nan));
        let Some((from, to)) = reals.filter(|_| self.depth < MOST_DEPTH) else { return ANY };
        let mut trend = Trend { may_fall: to.lo < from.hi, may_rise: to.hi > from.lo };
        self.known.insert((terms, order), trend);
        self.depth += 1;
        if trend != STEADY {
            trend = trend.and(self.by_structure(terms, order).unwrap_or(ANY)).and(self.by_pivot(terms, order));
        }
        self.depth -= 1;
        self.known.insert((terms, order), trend);
        trend
    }

    /// How many pairs of terms were looked at.
    pub fn size(&self) -> usize {
        self.known.len()
    }

    /// Through a side of the parting decision: a clamp's limit lies between what its two paths give.
    fn by_pivot(&mut self, [from, to]: [Term; 2], order: Order) -> Trend {
        let Some([decision, _]) = self.parting.filter(|[it, _]| it.predicate.order == order) else { return ANY };
        [decision.left, decision.right].into_iter().fold(ANY, |all, pivot| {
            let around = step(self.traces[0], from, pivot, order).plus(step(self.traces[1], pivot, to, order));
            if around == ANY { all } else { all.and(around.plus(self.trend([pivot; 2], order))) }
        })
    }

    fn by_structure(&mut self, terms: [Term; 2], order: Order) -> Option<Trend> {
        let plain = [0, 1].map(|side| self.traces[side].plain(terms[side], order));
        if plain != terms {
            return Some(self.trend(plain, order));
        }
        let (first, second) = (self.traces[0].node(terms[0])?, self.traces[1].node(terms[1])?);
        if first.kind != second.kind || first.ty != second.ty {
            return None;
        }
        let operands: Vec<[Term; 2]> = first.operands.iter().zip(&second.operands).map(|(&a, &b)| [a, b]).collect();
        let (trend, natural) = match &first.kind {
            &Kind::Input(input) => {
                (Trend { may_fall: false, may_rise: input == self.axis }, self.region[input].order())
            }
            Kind::Op(op) if operands.iter().all(|&operand| self.is_unchanged(op, operand)) => return Some(STEADY),
            Kind::Op(op) => self.through(op, &operands, first.ty, order)?,
            Kind::Unknown => return None,
        };
        (trend == STEADY || natural == order || self.hull(terms, Order::Signed)?.lo >= 0.0).then_some(trend)
    }

    fn is_unchanged(&mut self, op: &Op, terms: [Term; 2]) -> bool {
        use {BinaryOp::*, MathFn::*};
        let ty = self.traces[0].ty(terms[0]);
        let order = if ty.is_float() { Order::Float } else { Order::Signed };
        let tells_zeros_apart = matches!(
            op,
            Op::Binary(FDiv | CopySign, ..)
                | Op::Convert(Conversion::Bitcast, _)
                | Op::Math(Atan2 | Pow | Powi | Tgamma, _)
        );
        let is_input = matches!(terms[0], Term::Node(index) if index < self.region.len() && index != self.axis);
        let has_same_bits = terms[0] == terms[1] && (is_input || matches!(terms[0], Term::Const(..)));
        let may_be_zero = ty.is_float() && self.hull(terms, order).is_none_or(|reals| reals.contains(0.0));
        has_same_bits
            || ty == self.traces[1].ty(terms[1])
                && !(tells_zeros_apart && may_be_zero)
                && self.trend(terms, order) == STEADY
    }

    /// The trend of a result, and the order in which it is read for that.
    fn through(&mut self, op: &Op, operands: &[[Term; 2]], ty: Type, order: Order) -> Option<(Trend, Order)> {
        use {BinaryOp::*, Conversion::*, Order::*, UnaryOp::*};
        Some(match (op, operands) {
            (Op::Unary(Sqrt | Floor | Ceil | Trunc | RoundEven, _) | Op::Math(MathFn::Round, _), &[a])
            | (Op::Convert(FloatResize, _), &[a]) => (self.trend(a, Float), Float),
            (Op::Unary(FNeg, _), &[a]) => (self.trend(a, Float).reversed(), Float),
            (Op::Convert(FloatToSigned, _), &[a]) => (self.trend(a, Float), Signed),
            (Op::Convert(FloatToUnsigned, _), &[a]) => (self.trend(a, Float), Unsigned),
            (Op::Convert(SignedToFloat, _), &[a]) => (self.trend(a, Signed), Float),
            (Op::Convert(UnsignedToFloat, _), &[a]) => (self.trend(a, Unsigned), Float),
            (Op::Convert(ZeroExtend, _), &[a]) | (Op::Binary(LShr, ..), &[a, [Term::Const(..), _]])
                if self.is_fixed_shift(operands) =>
            {
                (self.trend(a, Unsigned), Unsigned)
            }
            (Op::Convert(SignExtend, _), &[a]) | (Op::Binary(AShr, ..), &[a, [Term::Const(..), _]])
                if self.is_fixed_shift(operands) =>
            {
                (self.trend(a, Signed), Signed)
            }
            (Op::Convert(Truncate, _), &[a]) => {
                let reals = self.hull(a, Signed)?;
                let kept = Set::top(ty).reals(order).filter(|_| ty.bits() <= 32)?;
                (kept.hull(reals) == kept).then(|| (self.trend(a, Signed), order))?
            }
            (Op::Binary(FAdd, ..), &[a, b]) => (self.trend(a, Float).plus(self.trend(b, Float)), Float),
            (Op::Binary(FSub, ..), &[a, b]) => (self.trend(a, Float).plus(self.trend(b, Float).reversed()), Float),
            (Op::Binary(FMul, ..), &[a, b]) => (self.product(a, b, Float)?, Float),
            (Op::Math(MathFn::Fma, _), &[a, b, c]) => (self.product(a, b, Float)?.plus(self.trend(c, Float)), Float),
            (Op::Binary(FDiv, ..), &[a, b]) => (self.quotient(a, b, Float)?, Float),
            (Op::Binary(UDiv, ..), &[a, b]) => (self.quotient(a, b, Unsigned)?, Unsigned),
            (Op::Binary(SDiv, ..), &[a, b]) if !self.hull(b, Signed)?.contains(-1.0) => {
                (self.quotient(a, b, Signed)?, Signed)
            }
            (&Op::Binary(op @ (Add | Sub | Mul | Shl), ..), &[a, mut b]) => {
                if op == Shl {
                    let Term::Const(_, by) = b[0] else { return None };
                    b = (b[0] == b[1] && by + 1 < ty.bits().into()).then(|| [Term::Const(ty, 1 << by); 2])?;
                }
                let order = [order, Signed, Unsigned].into_iter().find(|&order| self.never_wraps(op, a, b, order))?;
                match op {
                    Add => (self.trend(a, order).plus(self.trend(b, order)), order),
                    Sub => (self.trend(a, order).plus(self.trend(b, order).reversed()), order),
                    _ => (self.product(a, b, order)?, order),
                }
            }
            _ => return None,
        })
    }

    fn is_fixed_shift(&self, operands: &[[Term; 2]]) -> bool {
        operands[1..].iter().all(|[first, second]| first == second)
    }

    fn never_wraps(&self, op: BinaryOp, a: [Term; 2], b: [Term; 2], order: Order) -> bool {
        use {OverflowOp::*, ir::EntityRef};
        let [signed, unsigned] = match op {
            BinaryOp::Add => [SAdd, UAdd],
            BinaryOp::Sub => [SSub, USub],
            _ => [SMul, UMul],
        };
        let test =
            Op::Overflows(if order == Order::Signed { signed } else { unsigned }, ir::Value::new(0), ir::Value::new(1));
        let mut sides = self.sets(a).into_iter().zip(self.sets(b));
        sides.all(|(a, b)| domains::forward(&test, &[a, b], Type::BOOL).as_constant() == Some(0))
    }

    fn product(&mut self, a: [Term; 2], b: [Term; 2], order: Order) -> Option<Trend> {
        let (left, right) = (self.hull(a, order)?, self.hull(b, order)?);
        let trend = self.trend(a, order).times(right).plus(self.trend(b, order).times(left));
        (left.is_bounded() && right.is_bounded()).then_some(trend)
    }

    fn quotient(&mut self, a: [Term; 2], b: [Term; 2], order: Order) -> Option<Trend> {
        let (left, right) = (self.hull(a, order)?, self.hull(b, order)?);
        let trend = self.trend(a, order).times(right).plus(self.trend(b, order).reversed().times(left));
        (left.is_bounded() && right.is_bounded() && !right.contains(0.0)).then_some(trend)
    }

    fn sets(&self, terms: [Term; 2]) -> [Set; 2] {
        [0, 1].map(|side| self.traces[side].set(terms[side]))
    }

    fn hull(&self, terms: [Term; 2], order: Order) -> Option<Interval> {
        let [first, second] = self.sets(terms);
        Some(first.reals(order)?.hull(second.reals(order)?))
    }
}

/// From one term to another on the same path.
fn step(trace: &Trace, from: Term, to: Term, order: Order) -> Trend {
    let (known, sets) = (trace.known(from, to, order), [trace.set(from), trace.set(to)]);
    match sets[0].reals(order).zip(sets[1].reals(order)).filter(|_| !sets.iter().any(Set::may_be_nan)) {
        Some((from, to)) => {
            Trend { may_fall: known.greater && to.lo < from.hi, may_rise: known.less && to.hi > from.lo }
        }
        None => ANY,
    }
}

impl Trend {
    pub fn reversed(self) -> Trend {
        Trend { may_fall: self.may_rise, may_rise: self.may_fall }
    }

    fn plus(self, other: Trend) -> Trend {
        Trend { may_fall: self.may_fall || other.may_fall, may_rise: self.may_rise || other.may_rise }
    }

    fn and(self, other: Trend) -> Trend {
        Trend { may_fall: self.may_fall && other.may_fall, may_rise: self.may_rise && other.may_rise }
    }

    fn times(self, factor: Interval) -> Trend {
        let part = |applies: bool, trend: Trend| if applies { trend } else { STEADY };
        part(factor.hi > 0.0, self).plus(part(factor.lo < 0.0, self.reversed()))
    }
}
