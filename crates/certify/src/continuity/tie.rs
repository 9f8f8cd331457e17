//! Compares the two sides of a boundary on the boundary itself: on the *tie*, where the guard's operands are equal.
//!
//! Both sides are written as exact polynomials and reduced modulo the guard. What is left has to be rounding, term by
//! term. No bound over the cell takes part in that test, so a small step cannot hide in a wide cell.

use domains::Interval;
use ir::{BinaryOp, Conversion, MathFn, Op, Order, Predicate, Type, UnaryOp};
use rustc_hash::FxHashMap;

use super::Measure;
use super::algebra::{Form, Polynomial};
use super::graph::{Graph, Guard, Id, Kind, Seam};
use super::shift::Shift;
use super::slopes::{integer_partials, rounding, ulp};

/// Values further back than this are variables.
const MOST_DEPTH: usize = 60;
const GLANCE_DEPTH: usize = 12;
/// How many inner choices may be taken apart at once.
const MOST_CASES: usize = 4;
const MOST_FACTS: usize = 8;

/// How far apart two sides are, where they are near enough.
#[derive(Clone, Copy, Default)]
pub struct Agreement {
    pub step: f64,
    /// What they part by because rounding in the guard moves the boundary off the tie.
    pub shift: f64,
}

impl Agreement {
    pub fn max(self, other: Agreement) -> Agreement {
        Agreement { step: self.step.max(other.step), shift: self.shift.max(other.shift) }
    }
}

/// How far apart the values are beyond rounding and one step of an input, if that is at most `limit`. With a guard,
/// this is on its tie.
pub fn excess(graph: &mut Graph, guard: Option<&Guard>, pair: [Id; 2], order: Order, limit: f64) -> Option<Agreement> {
    // Sides that agree in terms of the guard's rounded operands agree wherever those put the boundary.
    let in_place = |step: f64| Agreement { step, shift: 0.0 };
    if guard.is_some_and(|guard| pair == [guard.left, guard.right] || pair == [guard.right, guard.left]) {
        return Some(in_place(0.0));
    }
    if let Some(guard) = guard {
        let mut tie = Tie::new(graph, &[]);
        let rest = tie.glance(guard, pair, order);
        graph.work += tie.work;
        // A constant is the whole answer: it does not matter how the guard's operands came about.
        if let Some(rest) = rest.filter(|rest| rest.exact.as_constant().is_some()) {
            let step = rest.beyond_noise().as_constant()?.abs();
            return (step <= limit).then(|| in_place(step));
        }
    }
    let step = by_cases(graph, guard, pair, order, limit, &mut Vec::new())?;
    let Some(guard) = guard else { return Some(in_place(step)) };
    match Shift::new(graph, guard, pair) {
        Shift::Rounding(shift) => Some(Agreement { step, shift }),
        Shift::Step(shift) => (step + shift <= limit).then(|| in_place(step + shift)),
    }
}

fn by_cases(
    graph: &mut Graph,
    guard: Option<&Guard>,
    pair: [Id; 2],
    order: Order,
    limit: f64,
    cases: &mut Vec<(Id, usize)>,
) -> Option<f64> {
    if graph.is_spent() {
        return None;
    }
    let mut tie = Tie::new(graph, cases);
    let outcome = tie.compare(guard, pair, order);
    graph.work += tie.work;
    let (excess, inner) = outcome?;
    if excess <= limit {
        return Some(excess);
    }
    let inner = inner.filter(|_| cases.len() < MOST_CASES)?;
    (0..2).try_fold(0.0, |most: f64, side| {
        cases.push((inner, side));
        let excess = by_cases(graph, guard, pair, order, limit, cases);
        cases.pop();
        Some(most.max(excess?))
    })
}

struct Tie<'a> {
    graph: &'a Graph<'a>,
    /// The side that is supposed of some inner choices.
    cases: &'a [(Id, usize)],
    /// It is zero on the tie.
    zero: Polynomial,
    /// Each is in that order to 0.
    facts: Vec<(Polynomial, Predicate)>,
    /// For each variable, the node that it came from and its range.
    origins: Vec<Id>,
    ranges: Vec<Interval>,
    of_nodes: FxHashMap<Id, usize>,
    of_calls: FxHashMap<(Op, Type, Vec<Polynomial>), usize>,
    forms: FxHashMap<Id, Form>,
    /// Whether a value so far may be within rounding of a pole.
    is_near_pole: bool,
    work: u64,
}

impl<'a> Tie<'a> {
    fn new(graph: &'a Graph, cases: &'a [(Id, usize)]) -> Tie<'a> {
        Tie {
            graph,
            cases,
            zero: Polynomial::default(),
            facts: Vec::new(),
            origins: Vec::new(),
            ranges: Vec::new(),
            of_nodes: FxHashMap::default(),
            of_calls: FxHashMap::default(),
            forms: FxHashMap::default(),
            is_near_pole: false,
            work: 1,
        }
    }

    /// The difference, if the guard's operands are taken as they are. This is all that a clamp or a
    /// look-up needs, however long the computation before it.
    fn glance(&mut self, guard: &Guard, pair: [Id; 2], order: Order) -> Option<Form> {
        for id in [guard.left, guard.right] {
            let variable = self.variable(id, self.graph.nodes[id].reals());
            self.of_nodes.insert(id, variable);
        }
        self.zero = self.gap(guard, 0).filter(|gap| gap.as_constant().is_none())?;
        self.forms.clear();
        let first = self.form(pair[0], order, MOST_DEPTH - GLANCE_DEPTH)?;
        Some(first.plus(&self.form(pair[1], order, MOST_DEPTH - GLANCE_DEPTH)?.negated()))
    }

    /// The excess, and an inner choice that may be to blame for it.
    fn compare(&mut self, guard: Option<&Guard>, pair: [Id; 2], order: Order) -> Option<(f64, Option<Id>)> {
        let graph = self.graph;
        if let Some(guard) = guard {
            let gap = self.gap(guard, 0)?;
            let error = graph.nodes[guard.left].error + graph.nodes[guard.right].error;
            if !self.cases.is_empty() && gap.range(&self.ranges).abs().lo > error {
                return Some((0.0, None));
            }
            if gap.as_constant().is_none() {
                self.zero = self.squared(&gap).unwrap_or(gap);
                self.forms.clear();
            }
        }
        let supposed = self.cases.iter().filter_map(|&(id, side)| match graph.nodes[id].kind {
            Kind::Choice(guard, ..) => Some(guard.on(side)),
            _ => None,
        });
        let known = graph.facts.iter().rev().take(MOST_FACTS).copied();
        for fact in known.chain(supposed).filter(|fact| graph.has_tie(fact)) {
            if let Some(gap) = self.gap(&fact, 0) {
                self.facts.push((gap, fact.predicate));
            }
        }
        self.forms.clear();
        let mut sides = Vec::new();
        for id in pair {
            self.is_near_pole = false;
            sides.push((self.form(id, order, 0)?, self.is_near_pole));
        }
        let [(first, first_is_near), (second, second_is_near)] = <[_; 2]>::try_from(sides).ok()?;
        if guard.is_none() && first_is_near && second_is_near {
            return None;
        }
        let difference = second.negated().plus(&first);
        // As between `0.1 * sum` and `sum / 10`.
        let ty = graph.nodes[pair[0]].set.ty();
        let is_rounded = graph.measure == Measure::Slopes && first.exact.as_constant().is_none();
        if is_rounded && difference.exact.ratio_to(&first.exact).is_some_and(|ratio| ratio.abs() <= ulp(ty, 2.0)) {
            return Some((0.0, None));
        }
        let rest = difference.beyond_noise();
        let is_choice = |id: &Id| matches!(graph.nodes[*id].kind, Kind::Choice(..));
        let is_new = |id: &Id| self.cases.iter().all(|(case, _)| case != id);
        let latest = |of: &Polynomial| of.variables().map(|v| self.origins[v]).filter(is_choice).filter(is_new).max();
        Some((rest.range(&self.ranges).magnitude(), latest(&rest).or(latest(&self.zero))))
    }

    /// Where the tie is `sqrt(p) = c`, the one that says more: `p = c * c`.
    fn squared(&mut self, gap: &Polynomial) -> Option<Polynomial> {
        let (variable, value) = gap.solved().filter(|(_, value)| value.as_constant() >= Some(0.0))?;
        let ((op, _, operands), _) = self.of_calls.iter().find(|&(_, &other)| other == variable)?;
        matches!(op, Op::Unary(UnaryOp::Sqrt, _)).then(|| value.times(&value).negated().plus(&operands[0]))
    }

    fn gap(&mut self, guard: &Guard, depth: usize) -> Option<Polynomial> {
        let left = self.form(guard.left, guard.predicate.order, depth)?.exact;
        Some(left.plus(&self.form(guard.right, guard.predicate.order, depth)?.exact.negated()))
    }

    /// `None` if it has no value on the tie. A constant integer is read in `order`.
    fn form(&mut self, id: Id, order: Order, depth: usize) -> Option<Form> {
        let node = &self.graph.nodes[id];
        let ty = node.set.ty();
        let constant = node.set.reals(order).and_then(Interval::as_point).filter(|_| node.set.is_finite());
        if let Some(value) = constant.filter(|_| ty.is_int() || matches!(node.kind, Kind::Bounded)) {
            return Polynomial::constant(value).map(Form::from);
        }
        if let Some(form) = self.forms.get(&id) {
            return Some(form.clone());
        }
        self.work += 1;
        let expanded = match &node.kind {
            _ if depth > MOST_DEPTH || self.of_nodes.contains_key(&id) => None,
            Kind::Op(op, operands) => self.operation(id, op, operands, depth + 1)?,
            Kind::Choice(guard, arms, seam) => match self.side(id, guard, *seam, depth + 1) {
                Some(side) => Some(self.form(arms[side], node.reading, depth + 1)?),
                None => None,
            },
            Kind::Input => constant.and_then(Polynomial::constant).map(|value| self.stepped(value, ty)),
            Kind::Bounded => None,
        };
        let mut form = match expanded.filter(|form| !form.exact.is_large()) {
            Some(form) => form,
            None => {
                let variable = self.of_nodes.get(&id).copied().unwrap_or_else(|| self.variable(id, node.reals()));
                self.of_nodes.insert(id, variable);
                self.reduced(variable, ty)
            }
        };
        if let Some(value) = constant {
            form.exact = Polynomial::constant(value)?;
        }
        self.work += form.exact.variables().count() as u64 / 2;
        self.forms.insert(id, form.clone());
        Some(form)
    }

    fn variable(&mut self, origin: Id, range: Interval) -> usize {
        self.origins.push(origin);
        self.ranges.push(range);
        self.origins.len() - 1
    }

    fn reduced(&self, variable: usize, ty: Type) -> Form {
        let (quotient, value) = Polynomial::variable(variable).divided(&self.zero);
        if quotient.is_zero() { value.into() } else { self.stepped(value, ty) }
    }

    /// The two sides of a boundary are one step apart.
    fn stepped(&self, value: Polynomial, ty: Type) -> Form {
        let has_noise = ty.is_float() && self.graph.measure == Measure::Slopes;
        if has_noise { Form::from(value).rounded(|size| ulp(ty, size)) } else { value.into() }
    }

    /// The side of an inner choice on the tie. Where a joined choice is itself at its tie, either side will do.
    fn side(&mut self, id: Id, guard: &Guard, seam: Seam, depth: usize) -> Option<usize> {
        if let Some(&(_, side)) = self.cases.iter().find(|(case, _)| *case == id) {
            return Some(side);
        }
        let Predicate { less, greater, .. } = (seam == Seam::Joined).then_some(guard.predicate)?;
        if less == greater {
            return Some(usize::from(!less));
        }
        let gap = self.gap(guard, depth)?;
        let range = gap.range(&self.ranges);
        let by_fact = |(fact, predicate): &(Polynomial, Predicate)| {
            let ratio = gap.ratio_to(fact).filter(|&ratio| ratio != 0.0 && predicate.less != predicate.greater)?;
            Some((ratio > 0.0) == predicate.greater)
        };
        let is_above = match range {
            Interval { lo, .. } if lo >= 0.0 => true,
            Interval { hi, .. } if hi <= 0.0 => false,
            _ => self.facts.iter().find_map(by_fact)?,
        };
        Some(usize::from(is_above != greater))
    }

    /// The inner `None` makes the node a variable.
    fn operation(&mut self, id: Id, op: &Op, operands: &[Id], depth: usize) -> Option<Option<Form>> {
        use BinaryOp::*;
        use MathFn::*;
        let graph = self.graph;
        let (node, ty) = (&graph.nodes[id], graph.nodes[id].set.ty());
        let is_exact =
            matches!(op, Op::Binary(Add | Sub | Mul, ..) | Op::Convert(..)) && self.cannot_wrap(id, op, operands);
        if graph.measure == Measure::Steps && !is_exact {
            return Some(None);
        }
        let order = |id: Id| graph.nodes[id].reading;
        let x = operands.iter().map(|&id| self.form(id, order(id), depth)).collect::<Option<Vec<Form>>>()?;
        let form = match op {
            Op::Binary(Add | Sub | Mul, ..) if !is_exact => return self.call(id, op, &x).map(Some),
            Op::Unary(UnaryOp::FNeg, _) => x[0].clone().negated(),
            Op::Binary(FAdd | Add, ..) => x[0].clone().plus(&x[1]),
            Op::Binary(FSub | Sub, ..) => x[1].clone().negated().plus(&x[0]),
            Op::Binary(FMul | Mul, ..) => x[0].times(&x[1]),
            Op::Math(Fma, _) => x[0].times(&x[1]).plus(&x[2]),
            Op::Math(Pow | Powi, _) if let Some(n @ (2.0 | 3.0 | 4.0)) = x[1].exact.as_constant() => {
                (1..n as usize).fold(x[0].clone(), |power, _| power.times(&x[0]))
            }
            Op::Math(Ldexp, _) if let Some(n @ -1000.0..=1000.0) = x[1].exact.as_constant() => {
                x[0].times(&Polynomial::constant(libm::ldexp(1.0, n as i32))?.into())
            }
            // Down here each equals its argument to hundreds of digits, which no enclosure among subnormals shows.
            Op::Math(Sin | Tan | Asin | Atan | Sinh | Tanh | Asinh | Atanh | Expm1 | Log1p, _)
                if x[0].exact.as_constant().is_some_and(|value| value.abs() < 1e-150) =>
            {
                x[0].clone()
            }
            Op::Binary(FDiv, ..) => self.quotient(id, op, &x[0], &x[1], graph.nodes[operands[1]].reals())?,
            Op::Convert(Conversion::FloatResize, _) => x[0].clone(),
            Op::Convert(..) if is_exact => x[0].clone(),
            _ => self.call(id, op, &x)?,
        };
        let form = Form { exact: form.exact.divided(&self.zero).1, noise: form.noise };
        let is_widened = ty == Type::F64 && matches!(op, Op::Convert(..));
        let rounds = node.set.ty().is_float() && !is_widened;
        Some(Some(if rounds { form.rounded(|size| rounding(op, ty, size)) } else { form }))
    }

    fn cannot_wrap(&self, id: Id, op: &Op, operands: &[Id]) -> bool {
        let node = &self.graph.nodes[id];
        let operands: Vec<_> = operands.iter().map(|&id| &self.graph.nodes[id]).collect();
        let mut result = node.clone();
        node.set.ty().is_int()
            && integer_partials(op, &operands, &mut result).is_some()
            && node.reads_as(result.reading)
    }

    fn quotient(&mut self, id: Id, op: &Op, dividend: &Form, divisor: &Form, divisors: Interval) -> Option<Form> {
        if divisor.exact.is_zero() {
            return None;
        }
        let ty = self.graph.nodes[id].set.ty();
        if let Some(value) = divisor.exact.as_constant() {
            let mut inverse = Form::from(Polynomial::constant(1.0)?.divided(&divisor.exact).0);
            let share = divisor.constant_noise() / value.abs();
            self.is_near_pole |= share > 0.125;
            // A divisor that has lost digits often shares its error with the dividend, and so excuses nothing.
            if share > 16.0 * ulp(ty, 1.0) {
                return Some(dividend.exact.times(&inverse.exact).into());
            }
            inverse.add_noise(Vec::new(), share / value.abs());
            return Some(dividend.times(&inverse));
        }
        if let (quotient, remainder) = dividend.exact.clone().divided(&divisor.exact)
            && remainder.is_zero()
        {
            return Some(quotient.into());
        }
        let inverse = self.named(id, op, vec![divisor.exact.clone()], Interval::ONE / divisors);
        Some(dividend.times(&inverse))
    }

    /// A function's value: a number if its operands are, and else a variable that equal calls share.
    fn call(&mut self, id: Id, op: &Op, operands: &[Form]) -> Option<Form> {
        let node = &self.graph.nodes[id];
        let image = |spread: f64| {
            let around = |form: &Form| {
                form.exact.as_constant()?;
                Some(form.exact.range(&[]) + Interval::symmetric(spread * form.constant_noise()))
            };
            let operands = operands.iter().map(around).collect::<Option<Vec<Interval>>>()?;
            match *op {
                Op::Unary(UnaryOp::Sqrt, _) => operands[0].sqrt(),
                Op::Math(function, _) if domains::libm_ulps(function).is_some() => Interval::apply(function, &operands),
                _ => None,
            }
        };
        let Some(value) = image(0.0) else {
            return Some(self.named(id, op, operands.iter().map(|form| form.exact.clone()).collect(), node.reals()));
        };
        let is_tame = value.is_bounded() && value.radius() <= 1e-9 * value.magnitude().max(1.0);
        let mut form = Form::from(Polynomial::constant(value.middle()).filter(|_| is_tame)?);
        let noise = image(1.0).map_or(f64::INFINITY, Interval::radius);
        self.is_near_pole |= !noise.is_finite();
        form.add_noise(Vec::new(), noise);
        Some(form)
    }

    fn named(&mut self, id: Id, op: &Op, operands: Vec<Polynomial>, range: Interval) -> Form {
        let (mut op, ty) = (op.clone(), self.graph.nodes[id].set.ty());
        op.for_each_operand_mut(|operand| *operand = ir::Value::from_u32(0));
        let key = (op, ty, operands);
        let variable = self.of_calls.get(&key).copied().unwrap_or_else(|| self.variable(id, range));
        self.of_calls.insert(key, variable);
        self.reduced(variable, ty)
    }
}
