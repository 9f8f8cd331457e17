//! The degree of each value on a path, from the operations that compute it.

use domains::Interval;
use ir::{BinaryOp, Conversion, MathFn, Op, Order, Type, UnaryOp};
use taylor::{Cell, EXACT, MAX_INPUTS, Model};

use crate::Region;
use crate::walk::{Kind, Node, Term, Trace};

/// Beyond this, interpolation in doubles says nothing.
const MAX_DEGREE: u32 = 40;
/// Doubles hold every integer up to here.
const MAX_WHOLE: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// A value that is a polynomial in the inputs, but for rounding.
#[derive(Clone)]
pub(super) struct Shape {
    pub degree: Degree,
    /// Its ideal function is that polynomial. An integer equals it modulo 2 to its width.
    pub model: Model,
}

/// Upper bounds: terms that cancel still count.
#[derive(Clone, Copy, Default)]
pub(super) struct Degree {
    pub total: u32,
    pub by_input: [u32; MAX_INPUTS],
}

/// The shapes of a path's values over a whole region, whether or not its inputs take the path.
pub(super) struct Shapes<'a> {
    cell: &'a Cell,
    /// For what is no polynomial, what makes it so.
    nodes: Vec<Result<Shape, String>>,
}

impl<'a> Shapes<'a> {
    pub fn new(trace: &Trace, region: &Region, cell: &'a Cell) -> Shapes<'a> {
        let mut shapes = Shapes { cell, nodes: Vec::with_capacity(trace.nodes.len()) };
        for node in &trace.nodes {
            let shape = match &node.kind {
                &Kind::Input(index) if index < MAX_INPUTS => shapes.input(index, region),
                Kind::Input(_) => Err(format!("has more than {MAX_INPUTS} inputs")),
                Kind::Op(op) => shapes.operation(op, node, trace),
                Kind::Unknown => Err("uses a value that seamline cannot follow".into()),
            };
            shapes.nodes.push(shape.and_then(|shape| match shape.degree.total {
                0..=MAX_DEGREE => Ok(shape),
                _ => Err(format!("has a degree above {MAX_DEGREE}")),
            }));
        }
        shapes
    }

    /// Of a float, or of an integer that is read in this order. The reason reads on from "it".
    pub fn reading(&self, term: Term, ty: Type, order: Order) -> Result<Shape, String> {
        let shape = self.modular(term, order)?;
        let (Interval { lo, hi }, count) = (shape.model.values(), 2f64.powi(ty.bits() as i32));
        match order {
            _ if ty.is_float() => Ok(shape),
            Order::Signed if -count / 2.0 <= lo && hi < count / 2.0 => Ok(shape),
            Order::Unsigned if 0.0 <= lo && hi < count => Ok(shape),
            _ => Err("may overflow an integer".into()),
        }
    }

    fn modular(&self, term: Term, order: Order) -> Result<Shape, String> {
        let (value, ty) = match term {
            Term::Node(index) => return self.nodes[index].clone(),
            Term::Const(ty, bits) if ty.is_float() => (Some(ty.float(bits)), ty),
            Term::Const(_, bits) if order == Order::Unsigned => (Interval::natural(bits).as_point(), EXACT),
            Term::Const(ty, bits) => (Interval::integer(ty.signed(bits)).as_point(), EXACT),
        };
        let value = value.ok_or("uses an integer that no double holds")?;
        Ok(Shape { degree: Degree::default(), model: self.cell.constant(value, ty) })
    }

    fn input(&self, index: usize, region: &Region) -> Result<Shape, String> {
        let span = region[index];
        if !span.scalar.is_float() && span.reals().magnitude() > MAX_WHOLE {
            return Err("has an integer input that no double holds".into());
        }
        let mut degree = Degree { total: 1, ..Degree::default() };
        degree.by_input[index] = 1;
        Ok(Shape { degree, model: self.cell.input(index, span.scalar.ty()) })
    }

    fn operation(&self, op: &Op, node: &Node, trace: &Trace) -> Result<Shape, String> {
        use {BinaryOp::*, Conversion::*};
        let operand = |&term: &Term| match op {
            Op::Convert(SignExtend | SignedToFloat, _) => self.reading(term, trace.ty(term), Order::Signed),
            Op::Convert(ZeroExtend | UnsignedToFloat, _) => self.reading(term, trace.ty(term), Order::Unsigned),
            _ => self.modular(term, Order::Signed),
        };
        let operands: Vec<Shape> = node.operands.iter().map(operand).collect::<Result<_, _>>()?;
        let whole = |shape: &Shape| shape.model.as_constant().filter(|n| n.fract() == 0.0 && (0.0..64.0).contains(n));
        let degree = match (op, &operands[..]) {
            (Op::Binary(FAdd | FSub | Add | Sub, ..), [a, b]) => a.degree.of_sum(b.degree),
            (Op::Binary(FMul | Mul, ..), [a, b]) => a.degree.of_product(b.degree),
            (Op::Binary(FDiv, ..), [a, b]) if b.degree.total == 0 => a.degree,
            (Op::Binary(Shl, ..), [a, b]) if let Some(by) = whole(b).filter(|&by| by < node.ty.bits().into()) => {
                let factor = self.cell.constant((1u64 << by as u32) as f64, EXACT);
                return Ok(Shape { degree: a.degree, model: self.cell.mul(&a.model, &factor, EXACT) });
            }
            (Op::Convert(SignExtend | ZeroExtend | Truncate, _), [a]) => return Ok(a.clone()),
            (Op::Unary(UnaryOp::FNeg, _) | Op::Convert(FloatResize | SignedToFloat | UnsignedToFloat, _), [a]) => {
                a.degree
            }
            (Op::Unary(UnaryOp::FAbs, _), [a]) => match self.cell.range(&a.model) {
                range if range.lo >= 0.0 => return Ok(a.clone()),
                range if range.hi <= 0.0 => return Ok(Shape { degree: a.degree, model: self.cell.neg(&a.model) }),
                _ => return Err("takes the absolute value of what may change sign on one path".into()),
            },
            (Op::Math(MathFn::Fma, _), [a, b, c]) => a.degree.of_product(b.degree).of_sum(c.degree),
            (Op::Math(MathFn::Pow | MathFn::Powi, _), [a, b]) if let Some(exponent) = whole(b) => {
                (0..exponent as u32).fold(Degree::default(), |power, _| power.of_product(a.degree))
            }
            (Op::Math(function, _), _) => return Err(format!("calls `{}`", function.name())),
            (Op::Unary(UnaryOp::Sqrt, _), _) => return Err("takes a square root".into()),
            (Op::Binary(FDiv, ..), _) => return Err("divides by a value that varies".into()),
            _ => return Err("does more than add and multiply".into()),
        };
        let models: Vec<&Model> = operands.iter().map(|shape| &shape.model).collect();
        let model = match (op, &models[..]) {
            (Op::Binary(Add, ..), [a, b]) => Some(self.cell.add(a, b, EXACT)),
            (Op::Binary(Sub, ..), [a, b]) => Some(self.cell.sub(a, b, EXACT)),
            (Op::Binary(Mul, ..), [a, b]) => Some(self.cell.mul(a, b, EXACT)),
            _ => self.cell.apply(op, &models, node.ty),
        };
        Ok(Shape { degree, model: model.filter(Model::is_finite).ok_or("may overflow")? })
    }
}

impl Degree {
    pub fn of_sum(self, other: Degree) -> Degree {
        self.merged(other, u32::max)
    }

    fn of_product(self, other: Degree) -> Degree {
        self.merged(other, |a, b| a + b)
    }

    fn merged(self, other: Degree, merge: fn(u32, u32) -> u32) -> Degree {
        let by_input = std::array::from_fn(|input| merge(self.by_input[input], other.by_input[input]));
        Degree { total: merge(self.total, other.total), by_input }
    }
}

/// The bits that a path's code gives each value at any input, where it has no unknown and calls no other function than
/// a polynomial may.
pub(super) fn execute(trace: &Trace, inputs: &[u64]) -> Vec<Option<u128>> {
    let mut values: Vec<Option<u128>> = Vec::with_capacity(trace.nodes.len());
    for node in &trace.nodes {
        let operand = |&term: &Term| Some((trace.ty(term), bits_of(term, &values)?));
        let value = match (&node.kind, node.operands.iter().map(operand).collect::<Option<Vec<_>>>()) {
            (&Kind::Input(index), _) => Some(inputs[index].into()),
            (Kind::Op(op), Some(operands)) => evaluate(op, &operands, node.ty),
            _ => None,
        };
        values.push(value);
    }
    values
}

pub(super) fn bits_of(term: Term, values: &[Option<u128>]) -> Option<u128> {
    match term {
        Term::Const(_, bits) => Some(bits),
        Term::Node(index) => values[index],
    }
}

/// Any power that is as accurate as a library's will do, since the bound on rounding holds for them all.
fn evaluate(op: &Op, operands: &[(Type, u128)], ty: Type) -> Option<u128> {
    let number = |at: usize| match operands[at] {
        (ty, bits) if ty.is_float() => ty.float(bits),
        (ty, bits) => ty.signed(bits) as f64,
    };
    Some(ty.float_bits(match op {
        Op::Convert(Conversion::FloatResize, _) => number(0),
        Op::Math(MathFn::Pow | MathFn::Powi, _) => libm::pow(number(0), number(1)),
        Op::Math(MathFn::Fma, _) if ty == Type::F64 => number(0).mul_add(number(1), number(2)),
        Op::Math(MathFn::Fma, _) => (number(0) as f32).mul_add(number(1) as f32, number(2) as f32).into(),
        _ => return ir::evaluate(op, operands, ty),
    }))
}
