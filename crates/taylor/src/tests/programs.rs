//! Every value, error and difference quotient of a random program lies inside its model.

use domains::Interval;
use ir::{BinaryOp, Conversion, EntityRef, MathFn, Op, Type, UnaryOp};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::{F32, F64, Random};
use crate::{Cell, Model};

/// The library's routines in both precisions. One of one argument ignores the second.
type Routine = (MathFn, fn(f32, f32) -> f32, fn(f64, f64) -> f64);

macro_rules! routines {
    ($($function:ident |$x:ident, $y:pat_param| $body:expr,)*) => {
        &[$((MathFn::$function, |$x, $y| $body, |$x, $y| $body),)*]
    };
}

const ROUTINES: &[Routine] = routines! {
    Sin |x, _| x.sin(), Cos |x, _| x.cos(), Tan |x, _| x.tan(), Asin |x, _| x.asin(), Acos |x, _| x.acos(),
    Atan |x, _| x.atan(), Sinh |x, _| x.sinh(), Cosh |x, _| x.cosh(), Tanh |x, _| x.tanh(), Exp |x, _| x.exp(),
    Exp2 |x, _| x.exp2(), Expm1 |x, _| x.exp_m1(), Log |x, _| x.ln(), Log2 |x, _| x.log2(), Log10 |x, _| x.log10(),
    Log1p |x, _| x.ln_1p(), Cbrt |x, _| x.cbrt(), Round |x, _| x.round(), Pow |x, y| x.powf(y),
    Hypot |x, y| x.hypot(y), Atan2 |x, y| x.atan2(y), Fmin |x, y| x.min(y), Fmax |x, y| x.max(y), Fmod |x, y| x % y,
    Erf |x, _| libm::erf(x as _) as _, Erfc |x, _| libm::erfc(x as _) as _, Exp10 |x, _| libm::exp10(x as _) as _,
    Asinh |x, _| libm::asinh(x as _) as _,
    Acosh |x, _| if x < 1.0 { x.acosh() } else { libm::acosh(x as _) as _ }, Atanh |x, _| libm::atanh(x as _) as _,
    Remainder |x, y| libm::remainder(x as _, y as _) as _, Fdim |x, y| libm::fdim(x as _, y as _) as _,
};

/// Operands are earlier values: the inputs, the constants, then the results.
fn random_op(random: &mut Random, earlier: usize) -> Op {
    use BinaryOp::*;
    use UnaryOp::*;
    let [a, b, c] = [(); 3].map(|()| ir::Value::new(random.random_range(0..earlier)));
    match random.random_range(0..20) {
        0..9 => {
            Op::Binary(*[FAdd, FAdd, FSub, FSub, FMul, FMul, FMul, FDiv, FDiv, CopySign].choose(random).unwrap(), a, b)
        }
        9..12 => {
            Op::Unary(*[FNeg, FNeg, FAbs, FAbs, Sqrt, Sqrt, Floor, Ceil, Trunc, RoundEven].choose(random).unwrap(), a)
        }
        12 => Op::Math(MathFn::Fma, vec![a, b, c]),
        13 => Op::Convert(Conversion::FloatResize, a),
        _ => {
            let function = ROUTINES.choose(random).unwrap().0;
            Op::Math(function, [a, b][..function.arity()].to_vec())
        }
    }
}

fn operands<T: Copy>(op: &Op, of: impl Fn(usize) -> T) -> Vec<T> {
    let mut operands = Vec::new();
    op.for_each_operand(|value| operands.push(of(value.index())));
    operands
}

/// A conversion goes to the other precision and back.
fn execute(op: &Op, x: &[f64], ty: Type) -> f64 {
    match op {
        Op::Convert(..) => (x[0] as f32).into(),
        Op::Math(MathFn::Fma, _) if ty == F32 => (x[0] as f32).mul_add(x[1] as f32, x[2] as f32).into(),
        Op::Math(MathFn::Fma, _) => x[0].mul_add(x[1], x[2]),
        Op::Math(function, _) => {
            let (_, single, double) = ROUTINES.iter().find(|routine| routine.0 == *function).unwrap();
            if ty == F32 { single(x[0] as f32, x[x.len() - 1] as f32).into() } else { double(x[0], x[x.len() - 1]) }
        }
        _ => {
            let operands: Vec<_> = x.iter().map(|&x| (ty, ty.float_bits(x))).collect();
            ty.float(ir::evaluate(op, &operands, ty).unwrap())
        }
    }
}

fn random_number(random: &mut Random, ty: Type) -> f64 {
    let (least, most) = if ty == F32 { (-46.0, 38.0) } else { (-324.0, 307.0) };
    let number = match random.random_range(0..12) {
        0..4 => *[0.0, 1.0, -1.0, 2.0, 0.5, 3.0, -2.0, 2.5, 0.25].choose(random).unwrap(),
        4 => 10f64.powf(random.random_range(least..most)) * random.random_range(-1.0..1.0),
        5 => 10f64.powf(*[least + 4.0, most].choose(random).unwrap()) * random.random_range(-1.0..1.0),
        _ => random.random_range(-2.0..4.0),
    };
    ty.float(ty.float_bits(number))
}

/// The ideal function's polynomial at a point, with its remainder.
fn polynomial_at(cell: &Cell, model: &Model, point: &[f64]) -> Interval {
    let variable = |(side, &x): (&Interval, &f64)| match side.as_point() {
        Some(_) => Interval::ZERO,
        None => (Interval::point(x) - Interval::point(side.middle())) / Interval::point(side.radius()),
    };
    let variables: Vec<Interval> = cell.sides().iter().zip(point).map(variable).collect();
    let terms = model.ideal.value.polynomial.coefficients.iter().zip(&cell.basis.terms).map(|(&value, term)| {
        variables.iter().zip(term.exponents).fold(Interval::point(value), |product, (t, e)| product * t.powi(e.into()))
    });
    terms.rev().fold(Interval::symmetric(model.remainder()), |sum, term| sum + term)
}

/// How many values had a bounded slope, and a remainder well below their range.
fn check(seed: u64) -> usize {
    let random = &mut Random::seed_from_u64(seed);
    let ty = *[F32, F64].choose(random).unwrap();
    let round = |x: f64| ty.float(ty.float_bits(x));
    let side = |_| {
        let start = random_number(random, ty);
        let width = 10f64.powf(-random.random_range(0.0..3f64).powi(2)) * if start == 0.0 { 1.0 } else { start };
        let end = round(start + width * *[-2.0, -1.0, 0.0, 1.0, 1.0].choose(random).unwrap());
        Interval::new(start.min(end), start.max(end))
    };
    let sides: Vec<Interval> = (0..seed % 3 + 1).map(side).collect();
    let cell = Cell::new(&sides, random.random_range(0..=10 / sides.len()), true);
    let constants = [(); 2].map(|()| random_number(random, ty));
    let mut models: Vec<Model> = (0..sides.len()).map(|input| cell.input(input, ty)).collect();
    models.extend(constants.map(|constant| cell.constant(constant, ty)));
    let program: Vec<Op> = (0..10).map(|step| random_op(random, models.len() + step)).collect();
    for op in &program {
        let operands = operands(op, |at| &models[at]);
        let model = match op {
            Op::Convert(..) => cell.convert(&cell.convert(&cell.convert(operands[0], F64), F32), ty),
            _ => cell.apply(op, &operands, ty).unwrap(),
        };
        models.push(model);
    }
    let run = |point: &[f64]| {
        program.iter().fold([point, &constants].concat(), |mut values, op| {
            values.push(execute(op, &operands(op, |at| values[at]), ty));
            values
        })
    };
    let mut member = |side: &Interval| {
        let inside = round(side.lo + (side.hi - side.lo) * random.random::<f64>()).clamp(side.lo, side.hi);
        *[side.lo, side.hi, inside, inside].choose(random).unwrap()
    };
    let ranges: Vec<Interval> = models.iter().map(|model| cell.range(model)).collect();
    for input in (0..6).map(|turn| turn % sides.len()) {
        let point: Vec<f64> = sides.iter().map(&mut member).collect();
        let mut moved = point.clone();
        moved[input] = member(&sides[input]);
        let step = Interval::point(moved[input]) - Interval::point(point[input]);
        for (at, (value, other)) in run(&point).into_iter().zip(run(&moved)).enumerate() {
            let model = &models[at];
            let case =
                || format!("seed {seed}: value {at} is {value:e} at {point:?} {constants:?} in {program:?}\n{model:?}");
            assert!(if value.is_nan() { model.may_be_nan() } else { ranges[at].contains(value) }, "{}", case());
            if value.is_finite() && other.is_finite() {
                let error = Interval::symmetric(model.error());
                assert!((polynomial_at(&cell, model, &point) + error).contains(value), "polynomial, {}", case());
                let reached = Interval::point(value) + (cell.slope(model, input) * step + error + error);
                assert!(
                    reached.contains(other) || step == Interval::ZERO,
                    "slope to {other:e} at {moved:?}, {}",
                    case()
                );
            }
        }
    }
    let is_sharp =
        |model: &&Model| model.remainder() < 1e-3 * model.values().radius() && cell.slope(model, 0).is_bounded();
    models[sides.len()..].iter().filter(is_sharp).count()
}

#[test]
fn models_hold_what_the_machine_computes() {
    let sharp: usize = (0..4000).map(check).sum();
    assert!(sharp > 2000, "only {sharp} models said much");
}
