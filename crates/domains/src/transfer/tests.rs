//! No transfer may lose an execution. Sets are built around samples, and tried in full where the type is small.

use ir::{BinaryOp, Conversion, EntityRef, MathFn, Op, Order, OverflowOp, Type, UnaryOp};
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::samples::{Random, binary_ops, conversions, predicate, random, sample};
use crate::value::tests::{around, members};
use crate::*;

const INTEGERS: [Type; 8] =
    [Type::BOOL, Type::Int(3), Type::Int(4), Type::Int(5), Type::I8, Type::I32, Type::I64, Type::I128];
const FLOATS: [Type; 2] = [Type::F32, Type::F64];
const ROUNDS: usize = 300;

type Tuple = Vec<(Type, u128)>;

fn id(index: usize) -> ir::Value {
    ir::Value::new(index)
}

fn run(op: &Op, tuple: &[(Type, u128)], result: Type) -> Option<u128> {
    match *op {
        // A Bessel function takes as long as its order is high.
        Op::Math(MathFn::Jn | MathFn::Yn, _) if (tuple[1].1 as i32).unsigned_abs() > 100 => None,
        Op::Math(function, _) => exec::evaluate_math(function, tuple),
        _ => ir::evaluate(op, tuple, result),
    }
}

fn check_with(
    random: &mut Random,
    (op, types, result): (&Op, &[Type], Type),
    run: impl Fn(&Tuple) -> Option<u128>,
    image: impl Fn(&[Value]) -> Value,
    narrow: impl Fn(&mut [Value], &Value) -> bool,
) {
    let (mut before, mut tuples): (Vec<Value>, Vec<Tuple>) = (Vec::new(), vec![Vec::new()]);
    for (at, &ty) in types.iter().enumerate() {
        if at == 1 && super::is_same(op) {
            before.push(before[0]);
            tuples.iter_mut().for_each(|tuple| tuple.push(tuple[0]));
            continue;
        }
        let (value, members) = members(random, ty);
        before.push(value);
        tuples = tuples.iter().flat_map(|start| members.iter().map(|&x| [&start[..], &[(ty, x)]].concat())).collect();
    }
    let executions: Vec<(&Tuple, u128)> = tuples.iter().filter_map(|tuple| Some((tuple, run(tuple)?))).collect();
    let image = image(&before);
    let count = random.random_range(1..4);
    let mut wanted: Vec<u128> = executions.choose_multiple(random, count).map(|execution| execution.1).collect();
    wanted.extend(random.random_ratio(1, 4).then(|| sample(random, result)));
    let (allowed, mut after) = (around(random, result, &wanted), before.clone());
    let is_possible = narrow(&mut after, &allowed);
    assert!(after.iter().zip(&before).all(|(after, before)| after.leq(before)), "{op:?} grew {before:?} to {after:?}");
    for (tuple, bits) in executions {
        assert!(image.contains(bits), "{op:?} of {before:?} is {image:?}, but {tuple:x?} gives {bits:x}");
        let is_kept = is_possible && tuple.iter().zip(&after).all(|(x, value)| value.contains(x.1));
        assert!(is_kept || !allowed.contains(bits), "{op:?} into {allowed:?} lost {tuple:x?}: {before:?} {after:?}");
    }
}

fn check(random: &mut Random, op: Op, types: &[Type], result: Type) {
    check_with(
        random,
        (&op, types, result),
        |tuple| run(&op, tuple, result),
        |operands| forward(&op, operands, result),
        |operands, allowed| backward(&op, operands, allowed),
    );
}

/// Now and then the same as the first.
fn second(random: &mut Random) -> ir::Value {
    id(random.random_ratio(5, 6).into())
}

#[test]
fn operations_on_one_type_lose_nothing() {
    use UnaryOp::*;
    let random = &mut random(1);
    for ty in INTEGERS.into_iter().chain(FLOATS).flat_map(|ty| [ty; ROUNDS]) {
        let y = second(random);
        binary_ops(ty).iter().for_each(|&op| check(random, Op::Binary(op, id(0), y), &[ty, ty], ty));
        let unary: &[UnaryOp] = match ty {
            Type::Int(1..8) => &[LeadingZeros, TrailingZeros, CountOnes, ReverseBits],
            Type::Int(_) => &[LeadingZeros, TrailingZeros, CountOnes, ReverseBits, SwapBytes],
            _ => &[FNeg, FAbs, Sqrt, Floor, Ceil, Trunc, RoundEven],
        };
        unary.iter().for_each(|&op| check(random, Op::Unary(op, id(0)), &[ty], ty));
        for predicate in [(); 3].map(|()| predicate(random, ty)) {
            check(random, Op::Compare(predicate, id(0), y), &[ty, ty], Type::BOOL);
        }
        check(random, Op::Select { condition: id(0), if_true: id(1), if_false: id(2) }, &[Type::BOOL, ty, ty], ty);
    }
}

#[test]
fn overflow_and_its_absence_lose_nothing() {
    use OverflowOp::*;
    let random = &mut random(2);
    for ty in INTEGERS.into_iter().flat_map(|ty| [ty; ROUNDS]) {
        for op in [SAdd, UAdd, SSub, USub, SMul, UMul] {
            let y = second(random);
            let (overflows, same) = (Op::Overflows(op, id(0), y), y == id(0));
            let arithmetic = Op::Binary(patterns::Exact::from(op).op, id(0), y);
            check(random, overflows.clone(), &[ty, ty], Type::BOOL);
            check_with(
                random,
                (&arithmetic, &[ty, ty], ty),
                |tuple| run(&arithmetic, tuple, ty).filter(|_| run(&overflows, tuple, Type::BOOL) == Some(0)),
                |operands| without_overflow(op, &operands[0], &operands[1], same),
                |operands, allowed| backward_without_overflow(op, operands, allowed, same),
            );
        }
    }
}

#[test]
fn conversions_lose_nothing() {
    let random = &mut random(3);
    for _ in 0..ROUNDS * 10 {
        let cases = conversions(random, &INTEGERS, &FLOATS);
        for (conversion, from, to) in cases {
            check(random, Op::Convert(conversion, id(0)), &[from], to);
        }
    }
}

#[test]
fn the_maths_library_of_this_host_stays_in_bounds() {
    use MathFn::*;
    let random = &mut random(4);
    for (&function, ty) in MathFn::ALL.iter().flat_map(|function| FLOATS.map(|ty| (function, ty))) {
        for _ in 0..ROUNDS / 5 {
            let mut types = vec![ty; function.arity()];
            let mut arguments = vec![id(0), second(random), id(2)];
            arguments.truncate(function.arity());
            if matches!(function, Ldexp | Powi | Jn | Yn) {
                (types[1], arguments[1]) = (Type::I32, id(1));
            }
            let result = if matches!(function, Ilogb | FrexpExponent) { Type::I32 } else { ty };
            check(random, Op::Math(function, arguments), &types, result);
        }
    }
}

fn int(low: i128, high: i128) -> Value {
    Value::signed(Type::I32, low, high)
}

fn double(low: f64, high: f64) -> Value {
    Value::floats(Type::F64, low, high)
}

fn binary(op: BinaryOp, a: Value, b: Value) -> Value {
    forward(&Op::Binary(op, id(0), id(1)), &[a, b], a.ty())
}

fn math(function: MathFn, arguments: &[Value]) -> Value {
    forward(&Op::Math(function, (0..arguments.len()).map(id).collect()), arguments, Type::F64)
}

/// What is left of the first operand.
fn narrowed(op: Op, operands: &[Value], result: Value) -> Value {
    let mut operands = operands.to_vec();
    backward(&op, &mut operands, &result);
    operands[0]
}

#[test]
fn a_test_of_the_high_word_bounds_the_double() {
    let (wide, shift) = (Value::top(Type::I64), Value::constant(Type::I64, 32));
    let below_one = int(0, 0x3fef_ffff);
    let word = narrowed(
        Op::Binary(BinaryOp::And, id(0), id(1)),
        &[Value::top(Type::I32), int(0x7fff_ffff, 0x7fff_ffff)],
        below_one,
    );
    let high = narrowed(Op::Convert(Conversion::Truncate, id(0)), &[binary(BinaryOp::LShr, wide, shift)], word);
    let bits = narrowed(Op::Binary(BinaryOp::LShr, id(0), id(1)), &[wide, shift], high);
    let x = narrowed(Op::Convert(Conversion::Bitcast, id(0)), &[Value::top(Type::F64)], bits);
    assert_eq!(x, double(-1f64.next_down(), 1f64.next_down()));
}

#[test]
fn congruences_pass_through_arithmetic() {
    let sixes = binary(BinaryOp::Add, binary(BinaryOp::Mul, int(0, 100), int(6, 6)), int(1, 1));
    assert_eq!(sixes.congruence(), Some((6, 1)));
    assert_eq!(binary(BinaryOp::SRem, sixes, int(3, 3)), int(1, 1));
    assert_eq!(sixes.meet(&int(2, 18)).signed_bounds(), Some((7, 13)));
    let is_nine = forward(&Op::Compare(Order::Signed.eq(), id(0), id(1)), &[sixes, int(9, 9)], Type::BOOL);
    assert_eq!(is_nine, Value::boolean(false));
    let fives = narrowed(Op::Binary(BinaryOp::SRem, id(0), id(1)), &[int(-99, 99), int(5, 5)], int(0, 0));
    assert_eq!((fives.signed_bounds(), fives.congruence()), (Some((-95, 95)), Some((5, 0))));
}

#[test]
fn tests_narrow_their_operands() {
    let (yes, max) = (Value::boolean(true), i32::MAX.into());
    let divisor = narrowed(Op::Compare(Order::Signed.ne(), id(0), id(1)), &[int(-5, 5), int(0, 0)], yes);
    assert_eq!(divisor, int(-5, -1).join(&int(1, 5)));
    let overflows = Op::Overflows(OverflowOp::SAdd, id(0), id(1));
    assert_eq!(narrowed(overflows, &[Value::top(Type::I32), int(1, 3)], yes), int(max - 2, max));
    let squares = Op::Overflows(OverflowOp::SMul, id(0), id(0));
    assert_eq!(narrowed(squares, &[Value::top(Type::I32); 2], Value::boolean(false)), int(-46340, 46340));
    let number = narrowed(Op::Compare(Order::Float.eq(), id(0), id(0)), &[Value::top(Type::F64); 2], yes);
    assert_eq!(number, double(f64::NEG_INFINITY, f64::INFINITY));
}

#[test]
fn library_functions_are_tight() {
    use MathFn::*;
    let (unit, finite) = (double(0.0, 1.0), Value::finite(Type::F64));
    assert_eq!(math(Sin, &[finite]), double(-1.0, 1.0));
    assert_eq!(math(Exp, &[double(-1e9, 0.0)]).float_bounds(), Some((0.0, 1.0)));
    assert!(math(Log, &[double(0.5, 1.0)]).leq(&double(-0.693148, 0.0)));
    assert!(math(Sin, &[double(0.0, 3.0)]).leq(&unit) && math(Pow, &[unit, double(2.0, 2.0)]).leq(&unit));
    assert!(math(Atan2, &[finite, finite]).leq(&double(-std::f64::consts::PI, std::f64::consts::PI)));
    assert!(math(Fmod, &[double(0.0, 1e9), double(360.0, 360.0)]).leq(&double(0.0, 360f64.next_down())));
    let clamped = math(Fmin, &[math(Fmax, &[Value::top(Type::F64), double(2.0, 2.0)]), double(3.0, 3.0)]);
    assert_eq!(clamped, double(2.0, 3.0));
    let exponents = narrowed(Op::Math(Exp, vec![id(0)]), &[Value::top(Type::F64)], finite);
    assert!(exponents.leq(&double(f64::NEG_INFINITY, 709.79)));
    assert_eq!(narrowed(Op::Math(Log, vec![id(0)]), &[Value::top(Type::F64)], finite), double(5e-324, f64::MAX));
    assert_eq!(narrowed(Op::Math(Asin, vec![id(0)]), &[Value::top(Type::F64)], finite), double(-1.0, 1.0));
}
