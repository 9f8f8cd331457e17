//! Every pair of small integers against arithmetic on numbers that are too wide to wrap, and floats at their edges.

use super::evaluate;
use crate::{BinaryOp, Conversion, EntityRef, MathFn, Op, Order, OverflowOp, Type, UnaryOp, Value};

fn any() -> Value {
    Value::new(0)
}

/// Each width up to 6, the number of its values, and each of them as unsigned and as signed.
fn small_types() -> impl Iterator<Item = (Type, i64, Vec<(i64, i64)>)> {
    (1..=6).map(|width| {
        let count = 2i64.pow(width.into());
        (Type::Int(width), count, (0..count).map(|k| (k, if 2 * k < count { k } else { k - count })).collect())
    })
}

fn for_each_pair(check: impl Fn(&dyn Fn(Op, Type) -> i64, Type, i64, (i64, i64), (i64, i64))) {
    for (ty, count, values) in small_types() {
        for (&a, &b) in values.iter().flat_map(|a| values.iter().map(move |b| (a, b))) {
            let operands = [(ty, a.0 as u128), (ty, b.0 as u128)];
            check(&|op, result| evaluate(&op, &operands, result).unwrap() as i64, ty, count, a, b);
        }
    }
}

fn convert(conversion: Conversion, from: Type, bits: u128, to: Type) -> u128 {
    evaluate(&Op::Convert(conversion, any()), &[(from, bits)], to).unwrap()
}

#[test]
fn integer_arithmetic_is_modular() {
    use BinaryOp::*;
    for_each_pair(|run, ty, count, (a, signed_a), (b, signed_b)| {
        let factor = 2i64.pow(b as u32 % ty.bits());
        for (op, exact) in [
            (Add, a + b),
            (Sub, a - b),
            (Mul, a * b),
            (UDiv, a.checked_div(b).unwrap_or(0)),
            (URem, a.checked_rem(b).unwrap_or(0)),
            (SDiv, signed_a.checked_div(signed_b).unwrap_or(0)),
            (SRem, signed_a.checked_rem(signed_b).unwrap_or(0)),
            (And, signed_a & signed_b),
            (Or, signed_a | signed_b),
            (Xor, signed_a ^ signed_b),
            (Shl, a * factor),
            (LShr, a / factor),
            (AShr, signed_a.div_euclid(factor)),
        ] {
            assert_eq!(run(Op::Binary(op, any(), any()), ty), exact.rem_euclid(count), "{op:?} {ty:?} {a} {b}");
        }
    });
}

#[test]
fn overflow_and_order_follow_the_exact_values() {
    use OverflowOp::*;
    for_each_pair(|run, ty, count, (a, signed_a), (b, signed_b)| {
        let orders = [
            (Order::Unsigned, 0, a, b, [UAdd, USub, UMul]),
            (Order::Signed, -count / 2, signed_a, signed_b, [SAdd, SSub, SMul]),
        ];
        for (order, least, a, b, ops) in orders {
            for (op, exact) in ops.into_iter().zip([a + b, a - b, a * b]) {
                let overflows = !(least..least + count).contains(&exact);
                assert_eq!(run(Op::Overflows(op, any(), any()), Type::BOOL) == 1, overflows, "{op:?} {ty:?} {a} {b}");
            }
            for (predicate, holds) in [(order.lt(), a < b), (order.ge(), a >= b), (order.ne(), a != b)] {
                assert_eq!(run(Op::Compare(predicate, any(), any()), Type::BOOL) == 1, holds, "{predicate:?} {a} {b}");
            }
        }
    });
}

#[test]
fn bit_counts_follow_the_binary_digits() {
    for (ty, _, values) in small_types() {
        for (a, _) in values {
            let digits = format!("{a:0width$b}", width = ty.bits() as usize);
            for (op, expected) in [
                (UnaryOp::LeadingZeros, digits.len() - digits.trim_start_matches('0').len()),
                (UnaryOp::TrailingZeros, digits.len() - digits.trim_end_matches('0').len()),
                (UnaryOp::CountOnes, digits.matches('1').count()),
                (UnaryOp::ReverseBits, usize::from_str_radix(&digits.chars().rev().collect::<String>(), 2).unwrap()),
            ] {
                assert_eq!(evaluate(&Op::Unary(op, any()), &[(ty, a as u128)], ty), Some(expected as u128));
            }
        }
    }
    let ty = Type::Int(24);
    assert_eq!(evaluate(&Op::Unary(UnaryOp::SwapBytes, any()), &[(ty, 0x12_3456)], ty), Some(0x56_3412));
}

#[test]
fn conversions_keep_the_value_or_saturate() {
    use Conversion::*;
    for (ty, count, values) in small_types() {
        for (a, signed) in values {
            assert_eq!(convert(SignExtend, ty, a as u128, Type::I128) as i128, signed.into());
            assert_eq!(convert(Truncate, Type::I128, signed as u128, ty), a as u128);
            assert_eq!(convert(SignedToFloat, ty, a as u128, Type::F32), (signed as f32).to_bits().into());
            assert_eq!(convert(UnsignedToFloat, ty, a as u128, Type::F64), (a as f64).to_bits().into());
        }
        for quarters in -300..300i64 {
            let bits = (quarters as f64 / 4.0).to_bits().into();
            let nearest = (quarters / 4).clamp(-count / 2, count / 2 - 1).rem_euclid(count);
            assert_eq!(convert(FloatToSigned, Type::F64, bits, ty), nearest as u128);
            assert_eq!(convert(FloatToUnsigned, Type::F64, bits, ty), (quarters / 4).clamp(0, count - 1) as u128);
        }
        assert_eq!(convert(FloatToSigned, Type::F64, f64::NAN.to_bits().into(), ty), 0);
    }
    // By way of a double this would round to the tie, and then down.
    let just_above_a_tie = (1 << 60) + (1 << 36) + 1;
    let rounded = convert(SignedToFloat, Type::I64, just_above_a_tie, Type::F32);
    assert_eq!(f32::from_bits(rounded as u32) as u64, (1 << 60) + (1 << 37));
}

#[test]
fn the_widest_integers_do_not_trap() {
    let operands = [(Type::I128, i128::MIN as u128), (Type::I128, u128::MAX)];
    assert_eq!(evaluate(&Op::Binary(BinaryOp::SDiv, any(), any()), &operands, Type::I128), Some(i128::MIN as u128));
    assert_eq!(evaluate(&Op::Overflows(OverflowOp::SMul, any(), any()), &operands, Type::BOOL), Some(1));
}

#[test]
fn floats_keep_signs_and_leave_nan_unordered() {
    for ty in [Type::F32, Type::F64] {
        let float = |value: f64| (ty, ty.float_bits(value));
        let unary = [(UnaryOp::Ceil, -0.5, -0.0), (UnaryOp::RoundEven, 2.5, 2.0), (UnaryOp::FNeg, 0.0, -0.0)];
        for (op, a, expected) in unary {
            assert_eq!(evaluate(&Op::Unary(op, any()), &[float(a)], ty), Some(float(expected).1));
        }
        let copy_sign = Op::Binary(BinaryOp::CopySign, any(), any());
        assert_eq!(evaluate(&copy_sign, &[float(3.0), float(-0.0)], ty), Some(float(-3.0).1));
        for (predicate, holds) in [(Order::Float.ne(), 1), (Order::Float.le(), 0), (Order::Float.gt(), 0)] {
            let compare = Op::Compare(predicate, any(), any());
            assert_eq!(evaluate(&compare, &[float(f64::NAN), float(1.0)], Type::BOOL), Some(holds));
        }
        assert_eq!(evaluate(&Op::Math(MathFn::Sin, vec![any()]), &[float(1.0)], ty), None);
    }
}
