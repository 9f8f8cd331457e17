//! The node for one operation with no decision in it: whether it is continuous, and its slopes by the chain rule.

use std::rc::Rc;

use domains::{Interval, Lattice, Value};
use ir::{BinaryOp, Conversion, Loc, MathFn, Op, Order, Type, UnaryOp};

use super::Measure;
use super::graph::{Flaw, Graph, Id, Kind, Node, inputs_in};
use super::operations::is_staircase;
use crate::region::Span;

const POLE: &str = "may have a pole, or overflow";
const NOT_A_NUMBER: &str = "may compute a NaN";
const ROUGH: &str = "may jump in an operation";

impl Graph<'_> {
    pub fn input(&mut self, index: usize, span: &Span) -> Id {
        let (ty, reals) = (span.scalar.ty(), span.reals());
        let mut node = self.blank(span.set());
        node.kind = Kind::Input;
        node.inputs = 1 << index;
        node.reading = span.order();
        node.slopes[index] = match (self.measure, ty.is_float()) {
            (Measure::Slopes, false) => Interval::ZERO,
            (Measure::Steps, true) => Interval::new(0.0, ulp(ty, reals.magnitude())),
            _ => Interval::ONE,
        };
        node.model = self.cell.as_ref().filter(|_| ty.is_float()).map(|cell| Rc::new(cell.input(index, ty)));
        self.push(node)
    }

    /// A value that may change in any way with these inputs.
    pub fn rough(&mut self, set: Value, inputs: u64, flaw: Option<Flaw>) -> Id {
        if let Some(bits) = set.as_constant() {
            return self.constant(set.ty(), bits);
        }
        let mut node = Node { inputs, flaw, ..self.blank(set) };
        let change = match self.measure {
            Measure::Steps if !set.may_be_nan() => node.reals() - node.reals(),
            Measure::Slopes if flaw.is_none() => Interval::ZERO,
            _ => Interval::ALL,
        };
        inputs_in(inputs).for_each(|input| node.slopes[input] = change);
        self.push(node)
    }

    pub fn compute(&mut self, op: &Op, operands: &[Id], ty: Type, at: Loc) -> Option<Id> {
        let op = with_places(op, operands);
        let mut node = self.image(&op, operands, ty);
        let mut partials = self.partials(&op, operands, &mut node);
        if partials.is_err() && ty.is_float() && !self.facts.is_empty() {
            operands.iter().for_each(|&operand| self.refresh(operand, 3));
            node = self.image(&op, operands, ty);
            partials = self.partials(&op, operands, &mut node);
        }
        if node.set.is_bottom() || self.is_spent() {
            return None;
        }
        let keeps_its_form = ty.is_float() && node.inputs != 0 && node.flaw.is_none() && partials.is_ok();
        if let Some(bits) = node.set.as_constant().filter(|_| !keeps_its_form) {
            return Some(self.constant(ty, bits));
        }
        let partials = match partials {
            Ok(partials) => partials,
            Err(reason) => {
                let is_harmless = node.inputs & self.moving == 0 || self.excused.contains(&at);
                let counts = self.measure == Measure::Slopes && !(reason == ROUGH && is_harmless);
                let flaw = node.flaw.or(counts.then_some(Flaw { reason, inputs: node.inputs }));
                let id = self.rough(node.set, node.inputs, flaw);
                let is_level = ty.is_int() || is_staircase(&op) && !matches!(op, Op::Math(MathFn::Fmod, _));
                if self.measure == Measure::Slopes && !is_level && node.inputs & self.moving != 0 {
                    inputs_in(node.inputs).for_each(|input| self.nodes[id].slopes[input] = Interval::ALL);
                }
                self.nodes[id].kind = node.kind;
                return Some(id);
            }
        };
        let own_error = if ty.is_float() { rounding(&op, ty, node.reals().magnitude()) } else { 0.0 };
        let mut error = Interval::new(0.0, own_error);
        for (&operand, partial) in operands.iter().zip(partials) {
            let operand = self.away_from_cusp(operand, at);
            let operand = &self.nodes[operand];
            error = error + partial.abs() * Interval::new(0.0, operand.error);
            for input in inputs_in(operand.inputs) {
                node.slopes[input] = node.slopes[input] + partial * operand.slopes[input];
            }
        }
        node.error = if ty.is_float() { error.hi } else { 0.0 };
        for input in inputs_in(node.inputs) {
            let slope = node.slopes[input];
            node.slopes[input] = match (self.measure, &self.cell, &node.model) {
                (Measure::Steps, ..) if ty.is_int() || is_staircase(&op) => {
                    Interval::new(slope.lo.floor().min(0.0), slope.hi.ceil().max(0.0))
                }
                (Measure::Steps, ..) => slope + Interval::symmetric(2.0 * own_error),
                (_, Some(cell), Some(model)) => slope.intersect(cell.slope(model, input)).unwrap_or(slope),
                _ => slope,
            };
        }
        Some(self.push(node))
    }

    /// A root that was taken before the facts kept its operand from zero is taken again, for its slopes.
    fn away_from_cusp(&mut self, id: Id, at: Loc) -> Id {
        match self.nodes[id].kind.clone() {
            Kind::Op(op @ Op::Unary(UnaryOp::Sqrt, _), operands)
                if !self.nodes[id].error.is_finite() && self.nodes[operands[0]].reals().lo > 0.0 =>
            {
                self.compute(&op, &operands, self.nodes[id].set.ty(), at).unwrap_or(id)
            }
            _ => id,
        }
    }

    fn image(&self, op: &Op, operands: &[Id], ty: Type) -> Node {
        let sets: Vec<Value> = operands.iter().map(|&id| self.nodes[id].set).collect();
        let mut node = self.blank(domains::forward(op, &sets, ty));
        node.kind = Kind::Op(op.clone(), operands.to_vec());
        node.inputs = operands.iter().fold(0, |inputs, &id| inputs | self.nodes[id].inputs);
        node.flaw = operands.iter().find_map(|&id| self.nodes[id].flaw);
        if let Some(cell) = &self.cell
            && ty.is_float()
            && sets.iter().all(|set| set.ty().is_float())
            && operands.iter().any(|&id| self.nodes[id].model.is_some())
        {
            let models: Vec<_> = operands.iter().map(|&id| self.model(cell, id)).collect();
            let model = cell.apply(op, &models.iter().map(Rc::as_ref).collect::<Vec<_>>(), ty);
            if let Some(model) = model.filter(taylor::Model::is_finite) {
                node.set = node.set.meet(&Value::within(ty, Order::Float, cell.range(&model)));
                node.model = Some(Rc::new(model));
            }
        }
        node
    }

    /// Bounds the difference quotient in each operand, or says why the operation may not be continuous.
    fn partials(&self, op: &Op, operands: &[Id], node: &mut Node) -> Result<Vec<Interval>, &'static str> {
        let operands: Vec<&Node> = operands.iter().map(|&id| &self.nodes[id]).collect();
        if node.set.may_be_nan() {
            return Err(NOT_A_NUMBER);
        }
        if self.measure == Measure::Steps && is_staircase(op) && !matches!(op, Op::Math(MathFn::Fmod, _)) {
            if matches!(op, Op::Convert(Conversion::FloatToUnsigned, _)) {
                node.reading = Order::Unsigned;
            }
            return if operands[0].set.is_finite() { Ok(vec![Interval::ONE]) } else { Err(ROUGH) };
        }
        match op {
            _ if node.set.ty().is_int() && self.measure == Measure::Slopes => Err(ROUGH),
            _ if node.set.ty().is_int() => integer_partials(op, &operands, node).ok_or(ROUGH),
            Op::Convert(Conversion::SignedToFloat, _) if operands[0].reads_as(Order::Signed) => Ok(vec![Interval::ONE]),
            Op::Convert(Conversion::UnsignedToFloat, _) if operands[0].reads_as(Order::Unsigned) => {
                Ok(vec![Interval::ONE])
            }
            _ => float_partials(op, &operands, node),
        }
    }
}

fn float_partials(op: &Op, operands: &[&Node], node: &Node) -> Result<Vec<Interval>, &'static str> {
    use MathFn::*;
    let x: Vec<Interval> = operands.iter().map(|operand| operand.reals()).collect();
    let are_finite = operands.iter().all(|operand| operand.set.is_finite());
    // An overflow is harmless only while it stays huge, or where the next operation has levelled off long before.
    let huge = if node.set.ty() == Type::F32 { 1e30 } else { 1e290 };
    let each = |is_tame: &dyn Fn(Interval) -> bool| (0..2).all(|i| operands[i].set.is_finite() || is_tame(x[1 - i]));
    let (partials, is_continuous) = match op {
        Op::Unary(UnaryOp::FNeg, _) => (vec![-Interval::ONE], true),
        Op::Convert(Conversion::FloatResize, _) => (vec![Interval::ONE], are_finite),
        Op::Binary(sum @ (BinaryOp::FAdd | BinaryOp::FSub), ..) => {
            let second = if *sum == BinaryOp::FAdd { Interval::ONE } else { -Interval::ONE };
            let is_one_way = (x[0] * x[1] * second).lo >= 0.0;
            (vec![Interval::ONE, second], is_one_way || each(&|other| other.magnitude() < huge))
        }
        Op::Binary(BinaryOp::FMul, ..) => (vec![x[1], x[0]], each(&|other| other.abs().lo >= 1.0)),
        Op::Binary(BinaryOp::FDiv, ..) => {
            let is_tame = are_finite || x[0].magnitude() <= 1.0;
            (vec![Interval::ONE / x[1], -(x[0] / x[1]) / x[1]], is_tame && !x[1].contains(0.0))
        }
        Op::Math(Fma, _) => (vec![x[1], x[0], Interval::ONE], are_finite),
        Op::Unary(UnaryOp::Sqrt, _) => {
            (vec![Interval::point(0.5) / x[0].abs().sqrt().unwrap_or(Interval::ALL)], are_finite)
        }
        Op::Math(Sin | Cos | Atan | Tanh | Asinh, _) if !x[0].is_bounded() || x[0].magnitude() > 1e100 => {
            (vec![Interval::symmetric(1.0)], node.set.is_finite())
        }
        &Op::Math(function, _) if domains::libm_ulps(function).is_some() || matches!(function, Powi | Ldexp) => {
            let partials = library_partials(op, operands, &x, node.set.ty());
            let is_continuous = match function {
                Exp | Exp2 | Exp10 | Expm1 | Erf | Erfc => true,
                Pow if x[1].lo > 0.0 => are_finite,
                Atan2 if x[1].lo <= 0.0 && x[0].contains(0.0) => false,
                Tan | Atan2 | Pow | Powi => are_finite && partials.iter().all(|partial| partial.is_bounded()),
                _ => are_finite,
            };
            (partials, is_continuous && node.set.is_finite())
        }
        _ => return Err(ROUGH),
    };
    if is_continuous { Ok(partials) } else { Err(POLE) }
}

/// From a Taylor model whose inputs are the operands.
fn library_partials(op: &Op, operands: &[&Node], sides: &[Interval], ty: Type) -> Vec<Interval> {
    if !sides.iter().all(|side| side.is_bounded()) {
        return vec![Interval::ALL; sides.len()];
    }
    let cell = taylor::Cell::new(sides, 1, true);
    let model_of = |(index, operand): (usize, &&Node)| match sides[index].as_point() {
        Some(value) if operand.inputs == 0 => cell.constant(value, operand.set.ty()),
        _ => cell.input(index, operand.set.ty()),
    };
    let models: Vec<taylor::Model> = operands.iter().enumerate().map(model_of).collect();
    let result = cell.apply(op, &models.iter().collect::<Vec<_>>(), ty);
    (0..sides.len()).map(|index| result.as_ref().map_or(Interval::ALL, |result| cell.slope(result, index))).collect()
}

/// Also chooses the reading in which the result does not wrap.
pub fn integer_partials(op: &Op, operands: &[&Node], node: &mut Node) -> Option<Vec<Interval>> {
    let read =
        |index: usize, order: Order| operands[index].set.reals(order).filter(|_| operands[index].reads_as(order));
    let width = f64::from(node.set.ty().bits());
    let power = || read(1, Order::Unsigned)?.as_point().filter(|&n| n < width).map(|n| Interval::point(n.exp2()));
    let quotient = |a: Interval, b: Interval| {
        let exact = a / b;
        let values = Interval::new(exact.lo.floor(), exact.hi.ceil());
        (!b.contains(0.0)).then(|| (values, vec![Interval::ONE / b, -exact / b]))
    };
    let x: Vec<Interval> = operands.iter().map(|operand| operand.reals()).collect();
    let (values, partials) = match op {
        Op::Binary(BinaryOp::Add, ..) => (x[0] + x[1], vec![Interval::ONE; 2]),
        Op::Binary(BinaryOp::Sub, ..) => (x[0] - x[1], vec![Interval::ONE, -Interval::ONE]),
        Op::Binary(BinaryOp::Mul, ..) => (x[0] * x[1], vec![x[1], x[0]]),
        Op::Binary(BinaryOp::Shl, ..) => (x[0] * power()?, vec![power()?, Interval::ZERO]),
        Op::Binary(BinaryOp::SDiv, ..) => quotient(read(0, Order::Signed)?, read(1, Order::Signed)?)?,
        Op::Binary(BinaryOp::UDiv, ..) => quotient(read(0, Order::Unsigned)?, read(1, Order::Unsigned)?)?,
        Op::Binary(BinaryOp::AShr, ..) => quotient(read(0, Order::Signed)?, power()?)?,
        Op::Binary(BinaryOp::LShr, ..) => quotient(read(0, Order::Unsigned)?, power()?)?,
        Op::Convert(Conversion::Truncate, _) => (x[0], vec![Interval::ONE]),
        Op::Convert(Conversion::SignExtend, _) => (read(0, Order::Signed)?, vec![Interval::ONE]),
        Op::Convert(Conversion::ZeroExtend, _) => (read(0, Order::Unsigned)?, vec![Interval::ONE]),
        _ => return None,
    };
    let half = (width - 1.0).exp2();
    node.reading = match values {
        Interval { lo, hi } if -half <= lo && hi < half => Order::Signed,
        Interval { lo, hi } if 0.0 <= lo && hi < 2.0 * half => Order::Unsigned,
        _ => return None,
    };
    Some(partials)
}

/// At least the distance between floats of this size.
pub fn ulp(ty: Type, magnitude: f64) -> f64 {
    let (epsilon, least) =
        if ty == Type::F32 { (f32::EPSILON.into(), f32::from_bits(1).into()) } else { (f64::EPSILON, 5e-324) };
    f64::max(epsilon * magnitude, least)
}

/// The most that the operation itself rounds a result of this size.
pub fn rounding(op: &Op, ty: Type, magnitude: f64) -> f64 {
    let ulps = match op {
        Op::Unary(UnaryOp::FNeg, _) => return 0.0,
        Op::Math(MathFn::Powi, _) => return f64::INFINITY,
        &Op::Math(function, _) => domains::libm_ulps(function).unwrap_or(1),
        _ => 1,
    };
    f64::from(ulps) * ulp(ty, magnitude)
}

/// The operation with its operands numbered, so that equal nodes have equal numbers.
fn with_places(op: &Op, operands: &[Id]) -> Op {
    let (mut op, mut ids) = (op.clone(), operands.iter());
    op.for_each_operand_mut(|value| {
        let id = ids.next();
        *value = ir::Value::from_u32(operands.iter().take_while(|&other| Some(other) != id).count() as u32);
    });
    op
}
