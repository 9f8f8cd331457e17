//! Terms evaluated on intervals. Each result covers what an execution can give.

use contract::{IntRange, Kind, Operator, RealFn, Term, Ty};
use ir::{EntityRef, MathFn, Order, Type, UnaryOp, Value};
use subject::Scalar;

use crate::path::{Path, Step};

/// The values left to one number. An integer is its own rank. Floats are ranked in order, both zeros as 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub ranks: IntRange,
    pub float: Option<Type>,
}

impl Span {
    pub fn of_float(ty: Type, with_infinities: bool) -> Span {
        let high = ty.float_bits(f64::INFINITY) as i128 - i128::from(!with_infinities);
        Span { ranks: IntRange { low: -high, high }, float: Some(ty) }
    }

    pub fn bits(self, rank: i128, scalar: Scalar) -> u64 {
        self.float.map_or(rank as u128 & scalar.ty().mask(), |ty| float_bits(ty, rank)) as u64
    }
}

fn float_bits(ty: Type, rank: i128) -> u128 {
    rank.unsigned_abs() | u128::from(rank < 0) << (ty.bits() - 1)
}

/// The values of an integer for which a cell is in use: an extent above its index, or its own variant.
pub enum Premise {
    Term(Term, IntRange),
    At(Path, IntRange),
}

/// What is taken for granted when a term is compiled.
pub struct Instance<'a> {
    /// Values of quantified variables.
    pub bound: &'a [(usize, u64)],
    pub premises: &'a [Premise],
    /// The span that holds the number at a path.
    pub variable: &'a dyn Fn(&Path) -> Option<usize>,
}

impl Instance<'_> {
    fn value_of(&self, id: usize) -> Option<u64> {
        self.bound.iter().find(|(other, _)| *other == id).map(|&(_, value)| value)
    }

    fn variable_of(&self, read: &Term) -> Option<usize> {
        (self.variable)(&self.path_of(read)?)
    }

    fn path_of(&self, read: &Term) -> Option<Path> {
        let mut path = super::read_path(read)?;
        for step in &mut path.steps {
            if let Step::Bound(id) = *step {
                *step = Step::Index(self.value_of(id)?);
            }
        }
        Some(path)
    }

    /// What the premises leave of a term's range.
    fn narrow(&self, term: &Term, range: IntRange) -> IntRange {
        let (own_base, own_added) = without_constant(term);
        self.premises.iter().fold(range, |range, premise| {
            let (values, added) = match premise {
                Premise::Term(known, values) if without_constant(known).0 == own_base => {
                    (values, without_constant(known).1)
                }
                Premise::At(path, values) if self.path_of(own_base).as_ref() == Some(path) => (values, 0),
                _ => return range,
            };
            let end = |end: i128| end.saturating_add(own_added.saturating_sub(added)).clamp(range.low, range.high);
            IntRange {
                low: end(values.low),
                high: if values.high == i128::MAX { range.high } else { end(values.high) },
            }
        })
    }
}

fn without_constant(term: &Term) -> (&Term, i128) {
    match (&term.kind, &term.operands[..]) {
        (Kind::Arithmetic(Operator::Add), [base, added]) if let Some(added) = added.constant() => (base, added),
        _ => (term, 0),
    }
}

pub struct Formula {
    rule: Rule,
    operands: Vec<Formula>,
    ty: Ty,
}

enum Rule {
    Variable(usize),
    /// Any value of its type.
    Unknown,
    Square,
    /// As its operand, where that is `true` for an `\exists`, and `false` for a `\forall`.
    Instance {
        universal: bool,
    },
    Apply(Kind),
}

/// Which truths a condition may have.
#[derive(Clone, Copy)]
struct Truths {
    yes: bool,
    no: bool,
}

#[derive(Clone, Copy)]
struct Reals {
    low: f64,
    high: f64,
    nan: bool,
}

impl Formula {
    pub fn new(term: &Term, instance: &Instance) -> Formula {
        let mut ty = term.ty;
        if let Ty::Int(range) = ty {
            ty = Ty::Int(instance.narrow(term, range));
        }
        let is_plain = |operand: &Term| !matches!(operand.ty, Ty::Pointer(_) | Ty::Place(_));
        let (rule, operands) = match (&term.kind, &term.operands[..]) {
            (Kind::Read | Kind::Variant, _) => {
                (instance.variable_of(term).map_or(Rule::Unknown, Rule::Variable), &[][..])
            }
            (&Kind::Bound(id), _) if let Some(value) = instance.value_of(id) => {
                (Rule::Apply(Kind::Int(value.into())), &[][..])
            }
            (&Kind::Quantifier { universal, variable }, [_, _, body]) => {
                let is_outside = |value: u64| {
                    body.any(&|part| part.kind == Kind::Bound(variable) && !part.range().contains(value.into()))
                };
                match instance.value_of(variable) {
                    Some(value) if !is_outside(value) => (Rule::Instance { universal }, &term.operands[2..]),
                    _ => (Rule::Unknown, &[][..]),
                }
            }
            (Kind::Arithmetic(Operator::Multiply), [left, right]) if left == right => {
                (Rule::Square, &term.operands[1..])
            }
            (Kind::Call(_), _) => (Rule::Unknown, &[][..]),
            (kind, operands) if operands.iter().all(is_plain) => (Rule::Apply(kind.clone()), operands),
            _ => (Rule::Unknown, &[][..]),
        };
        Formula { rule, operands: operands.iter().map(|operand| Formula::new(operand, instance)).collect(), ty }
    }

    /// The spans that it reads, each once.
    pub fn variables(&self) -> Vec<usize> {
        let mut found: Vec<usize> = self.operands.iter().flat_map(Formula::variables).collect();
        found.extend(if let Rule::Variable(index) = self.rule { Some(index) } else { None });
        found.sort_unstable();
        found.dedup();
        found
    }

    pub fn may_hold(&self, spans: &[Span]) -> bool {
        self.truths(spans).yes
    }

    fn truths(&self, spans: &[Span]) -> Truths {
        let operand = |k: usize| self.operands[k].truths(spans);
        let each = || self.operands.iter().map(|operand| operand.truths(spans));
        match self.rule {
            Rule::Apply(Kind::Truth(value)) => Truths { yes: value, no: !value },
            Rule::Apply(Kind::Not) => {
                let Truths { yes, no } = operand(0);
                Truths { yes: no, no: yes }
            }
            Rule::Apply(Kind::All) => {
                each().fold(Truths { yes: true, no: false }, |a, b| Truths { yes: a.yes && b.yes, no: a.no || b.no })
            }
            Rule::Apply(Kind::Any) => {
                each().fold(Truths { yes: false, no: true }, |a, b| Truths { yes: a.yes || b.yes, no: a.no && b.no })
            }
            Rule::Apply(Kind::Conditional) => {
                self.choose(spans, Formula::truths, |a, b| Truths { yes: a.yes || b.yes, no: a.no || b.no })
            }
            Rule::Apply(Kind::Compare(relation)) => {
                let (left, right) = (&self.operands[0], &self.operands[1]);
                let possible = if left.ty == Ty::Real {
                    let (a, b) = (left.reals(spans), right.reals(spans));
                    [a.low < b.high, a.low <= b.high && b.low <= a.high, a.high > b.low, a.nan || b.nan]
                } else {
                    let (a, b) = (left.integer(spans), right.integer(spans));
                    [a.low < b.high, a.meet(b).is_some(), a.high > b.low, false]
                };
                let predicate = relation.predicate(Order::Float);
                let truth = [predicate.less, predicate.equal, predicate.greater, predicate.unordered];
                let may_be = |wanted| (0..4).any(|k| possible[k] && truth[k] == wanted);
                Truths { yes: may_be(true), no: may_be(false) }
            }
            Rule::Instance { universal: true } => Truths { no: true, ..operand(0) },
            Rule::Instance { universal: false } => Truths { yes: true, ..operand(0) },
            _ => Truths { yes: true, no: true },
        }
    }

    fn choose<T>(&self, spans: &[Span], evaluate: impl Fn(&Formula, &[Span]) -> T, join: impl Fn(T, T) -> T) -> T {
        let arm = |k: usize| evaluate(&self.operands[k], spans);
        match self.operands[0].truths(spans) {
            Truths { no: false, .. } => arm(1),
            Truths { yes: false, .. } => arm(2),
            _ => join(arm(1), arm(2)),
        }
    }

    pub fn integer(&self, spans: &[Span]) -> IntRange {
        let Ty::Int(whole) = self.ty else { return IntRange::ALL };
        let operand = |k: usize| self.operands[k].integer(spans);
        let range = match self.rule {
            Rule::Variable(index) => Some(spans[index].ranks),
            Rule::Square => operand(0).abs().and_then(|range| range.apply(Operator::Multiply, range)),
            Rule::Apply(Kind::Int(value)) => Some(IntRange::point(value)),
            Rule::Apply(Kind::Arithmetic(operator)) => operand(0).apply(operator, operand(1)),
            Rule::Apply(Kind::Abs) => operand(0).abs(),
            Rule::Apply(Kind::Conditional) => Some(self.choose(spans, Formula::integer, IntRange::hull)),
            Rule::Apply(Kind::Wrap) => Some(operand(0)).filter(|range| range.is_within(whole)),
            Rule::Apply(Kind::Convert) => Some(match self.operands[0].ty {
                Ty::Bool => {
                    let Truths { yes, no } = self.operands[0].truths(spans);
                    IntRange { low: (!no).into(), high: yes.into() }
                }
                Ty::Real => {
                    let Reals { low, high, .. } = self.operands[0].reals(spans);
                    IntRange { low: low as i128, high: high as i128 }
                }
                _ => operand(0),
            }),
            _ => None,
        };
        // What lies outside its type has no value, so any will do for it. The nearest keeps the ends in order.
        let clamp = |value: i128| value.clamp(whole.low, whole.high);
        range.map_or(whole, |range| IntRange { low: clamp(range.low), high: clamp(range.high) })
    }

    fn reals(&self, spans: &[Span]) -> Reals {
        let operand = |k: usize| self.operands[k].reals(spans);
        match self.rule {
            Rule::Variable(index) if let Span { ranks, float: Some(ty) } = spans[index] => {
                let [low, high] = [ranks.low, ranks.high].map(|rank| ty.float(float_bits(ty, rank)));
                Reals { low, high, nan: false }
            }
            Rule::Square => operand(0).abs().map(|x| x * x),
            Rule::Apply(Kind::Real(value)) => Reals::of(&[value], false),
            Rule::Apply(Kind::Arithmetic(operator)) => operand(0).apply(operator, operand(1)),
            Rule::Apply(Kind::Conditional) => {
                self.choose(spans, Formula::reals, |a, b| Reals::of(&[a.low, a.high, b.low, b.high], a.nan || b.nan))
            }
            Rule::Apply(Kind::RoundToFloat) => operand(0).map(|x| (x as f32).into()),
            Rule::Apply(Kind::Convert) => {
                let IntRange { low, high } = self.operands[0].integer(spans);
                Reals { low: low as f64, high: high as f64, nan: false }
            }
            Rule::Apply(Kind::Math { function, single }) if self.operands.iter().all(|x| x.ty == Ty::Real) => {
                let arguments: Vec<Reals> = (0..self.operands.len()).map(operand).collect();
                math(function, if single { Type::F32 } else { Type::F64 }, &arguments)
            }
            _ => Reals::ANY,
        }
    }
}

impl Reals {
    const ANY: Reals = Reals { low: f64::NEG_INFINITY, high: f64::INFINITY, nan: true };

    fn of(values: &[f64], nan: bool) -> Reals {
        if values.iter().any(|value| value.is_nan()) {
            return Reals::ANY;
        }
        let (low, high) = (f64::INFINITY, f64::NEG_INFINITY);
        values.iter().fold(Reals { low, high, nan }, |all, &x| Reals {
            low: all.low.min(x),
            high: all.high.max(x),
            nan,
        })
    }

    /// For a monotonic function.
    fn map(self, function: impl Fn(f64) -> f64) -> Reals {
        Reals::of(&[function(self.low), function(self.high)], self.nan)
    }

    fn has_zero(self) -> bool {
        self.low <= 0.0 && 0.0 <= self.high
    }

    fn abs(self) -> Reals {
        let ends = self.map(f64::abs);
        Reals { low: if self.has_zero() { 0.0 } else { ends.low }, ..ends }
    }

    /// Rounding is monotonic, so the corners are exact.
    fn apply(self, operator: Operator, other: Reals) -> Reals {
        let corners = |apply: fn(f64, f64) -> f64| {
            let values = [self.low, self.high].map(|a| [other.low, other.high].map(|b| apply(a, b)));
            Reals::of(values.as_flattened(), self.nan || other.nan)
        };
        let zero_times_infinity = |a: Reals, b: Reals| a.has_zero() && b.abs().high.is_infinite();
        match operator {
            Operator::Add => corners(|a, b| a + b),
            Operator::Subtract => corners(|a, b| a - b),
            Operator::Multiply if !zero_times_infinity(self, other) && !zero_times_infinity(other, self) => {
                corners(|a, b| a * b)
            }
            Operator::Divide if !other.has_zero() => corners(|a, b| a / b),
            Operator::Min if !self.nan && !other.nan => corners(f64::min),
            Operator::Max if !self.nan && !other.nan => corners(f64::max),
            _ => Reals::ANY,
        }
    }
}

fn math(function: RealFn, ty: Type, arguments: &[Reals]) -> Reals {
    let at = |values: &[f64]| {
        let op = function.op((0..values.len()).map(Value::new).collect());
        let operands: Vec<_> = values.iter().map(|&value| (ty, ty.float_bits(value))).collect();
        ir::evaluate(&op, &operands, ty).map_or(f64::NAN, |bits| ty.float(bits))
    };
    let x = arguments[0];
    // Below zero these give NaN. An end at zero stands for that part too, which keeps the range from being empty.
    let from_zero = Reals { low: x.low.max(0.0), high: x.high.max(0.0), nan: x.nan || x.low < 0.0 };
    // The library may be a little off, and so not quite monotonic.
    let nearly_monotonic = |x: Reals| {
        let Reals { low, high, nan } = x.map(|x| at(&[x]));
        let slack = |end: f64| end.abs().min(f64::MAX) * if ty == Type::F32 { 1e-6 } else { 1e-15 } + 1e-44;
        Reals { low: (low.min(f32::MAX.into()) - slack(low.min(f32::MAX.into()))), high: high + slack(high), nan }
    };
    match function {
        RealFn::Unary(UnaryOp::FAbs) => x.abs(),
        RealFn::Unary(UnaryOp::Sqrt) => from_zero.map(|x| at(&[x])),
        RealFn::Unary(_) | RealFn::Library(MathFn::Round) => x.map(|x| at(&[x])),
        RealFn::Library(MathFn::Fmin) => x.apply(Operator::Min, arguments[1]),
        RealFn::Library(MathFn::Fmax) => x.apply(Operator::Max, arguments[1]),
        // A zero's sign is not kept track of, and can matter.
        _ if arguments.iter().all(|x| x.low == x.high && !x.nan && x.low != 0.0) => {
            Reals::of(&[at(&arguments.iter().map(|x| x.low).collect::<Vec<_>>())], false)
        }
        RealFn::Library(MathFn::Exp | MathFn::Exp2 | MathFn::Atan | MathFn::Tanh | MathFn::Cbrt) => nearly_monotonic(x),
        RealFn::Library(MathFn::Log | MathFn::Log2 | MathFn::Log10) => nearly_monotonic(from_zero),
        RealFn::Library(MathFn::Sin | MathFn::Cos) => {
            Reals { low: -1.0, high: 1.0, nan: x.nan || x.abs().high.is_infinite() }
        }
        _ => Reals::ANY,
    }
}
