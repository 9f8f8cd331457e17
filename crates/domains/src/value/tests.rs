use ir::{BinaryOp, EntityRef, Op, Order, Type};
use rand::Rng;

use crate::samples::{Random, random, sample};
use crate::{Interval, Lattice, Thresholds, Value, forward, laws};

const TYPES: [Type; 8] =
    [Type::BOOL, Type::Int(4), Type::Int(6), Type::I32, Type::I64, Type::I128, Type::F32, Type::F64];

/// A set that holds the numbers, and often more.
pub(crate) fn around(random: &mut Random, ty: Type, numbers: &[u128]) -> Value {
    let constants = || numbers.iter().map(|&bits| Value::constant(ty, bits));
    let joined = constants().fold(Value::bottom(ty), |all, one| all.join(&one));
    let thresholds = Thresholds::new([(); 3].map(|()| (ty, sample(random, ty))));
    let widened = constants().fold(Value::bottom(ty), |all, one| all.widen(&one, &thresholds));
    let hull = |order| joined.reals(order).map_or(joined, |reals| Value::within(ty, order, reals).join(&joined));
    let value = match random.random_range(0..9) {
        0 => Value::top(ty),
        1 => hull(Order::Signed),
        2 => hull(Order::Unsigned),
        3 | 4 => widened,
        5 => widened.meet(&hull(Order::Signed)),
        6 => joined.join(&Value::unsigned(ty, sample(random, ty), sample(random, ty))),
        _ => joined,
    };
    assert!(numbers.iter().all(|&bits| value.contains(bits)), "{value:?} lacks one of {numbers:x?}");
    value
}

/// A set and some of its members: all of them, if the type is small.
pub(crate) fn members(random: &mut Random, ty: Type) -> (Value, Vec<u128>) {
    let (start, stride) = (sample(random, ty), random.random_range(1..16));
    let is_regular = random.random_ratio(1, 3);
    let mut numbers: Vec<u128> = (0..random.random_range(1..5))
        .map(|_| {
            if is_regular {
                start.wrapping_add(stride * random.random_range(0..6)) & ty.mask()
            } else {
                sample(random, ty)
            }
        })
        .collect();
    let value = around(random, ty, &numbers);
    if ty.bits() <= 5 {
        return (value, (0..=ty.mask()).filter(|&bits| value.contains(bits)).collect());
    }
    for &(low, high) in value.domain().pieces().iter().take(2) {
        numbers.extend([low, high, random.random_range(low..=high)].into_iter().filter(|&bits| value.contains(bits)));
    }
    numbers.sort_unstable();
    numbers.dedup();
    (value, numbers)
}

#[test]
fn values_obey_the_laws() {
    let random = &mut random(5);
    for ty in TYPES.into_iter().flat_map(|ty| [ty; 8]) {
        let (mut samples, points): (Vec<Value>, Vec<Vec<u128>>) = (0..16).map(|_| members(random, ty)).unzip();
        samples.extend([Value::bottom(ty), samples[0].meet(&samples[1]), samples[2].without(&samples[3])]);
        let thresholds = Thresholds::new([(ty, sample(random, ty))]);
        laws::check(&samples, &points.concat(), |value, &bits| value.contains(bits), &thresholds);
    }
}

#[test]
fn bounds_and_differences_hold_the_members() {
    let random = &mut random(6);
    for ty in TYPES.into_iter().flat_map(|ty| [ty; 300]) {
        let ((value, numbers), (other, _)) = (members(random, ty), members(random, ty));
        let orders: &[Order] = if ty.is_float() { &[Order::Float] } else { &[Order::Signed, Order::Unsigned] };
        for (&order, &bits) in orders.iter().flat_map(|order| numbers.iter().map(move |bits| (order, bits))) {
            assert!(other.contains(bits) || value.without(&other).contains(bits));
            if ty.is_float() && !ty.float(bits).is_finite() {
                assert!(!value.is_finite());
            }
            if ty.is_float() && ty.float(bits).is_nan() {
                assert!(value.may_be_nan());
                continue;
            }
            let at_most = Op::Compare(order.le(), ir::Value::new(0), ir::Value::new(1));
            let le = |a, b| ir::evaluate(&at_most, &[(ty, a), (ty, b)], Type::BOOL) == Some(1);
            assert!(value.ranges(order).iter().any(|&(low, high)| le(low, bits) && le(bits, high)));
            assert!(Value::within(ty, order, value.reals(order).unwrap()).contains(bits), "{value:?} {bits:x}");
            if let Some((modulus, residue)) = value.congruence() {
                assert_eq!(ty.signed(bits).rem_euclid(modulus as i128), residue as i128);
            }
        }
    }
}

#[test]
fn ends_between_floats_round_inward() {
    let (low, high) = Value::floats(Type::F32, 0.7, 1e300).float_bounds().unwrap();
    assert_eq!((low as f32, high as f32), (0.7f32.next_up(), f32::MAX));
    assert!(Value::floats(Type::F32, 1e-60, 2e-60).is_bottom());
    assert_eq!(Value::within(Type::I8, Order::Signed, Interval::new(-2.5, 1e9)).signed_bounds(), Some((-2, 127)));
}

#[test]
fn widening_settles_in_a_few_steps() {
    use BinaryOp::*;
    let thresholds = Thresholds::default();
    let floats = [(FAdd, 1.0), (FMul, 0.5), (FMul, -3.0)].map(|(op, by)| (Type::F64, op, Type::F64.float_bits(by)));
    let integers = [(Add, 1), (Add, 12), (Sub, 3), (Mul, 3), (Shl, 1)].map(|(op, by)| (Type::I64, op, by));
    for (ty, op, by) in floats.into_iter().chain(integers) {
        let (op, by) = (Op::Binary(op, ir::Value::new(0), ir::Value::new(1)), Value::constant(ty, by));
        laws::check_widening(&by, |state| forward(&op, &[*state, by], ty), 12, &thresholds);
    }
}

#[test]
fn widening_stops_at_thresholds_and_keeps_the_stride() {
    let int = |n: i128| Value::signed(Type::I32, n, n);
    let wide = int(0).widen(&int(12), &Thresholds::new([(Type::I32, 97)]));
    assert_eq!((wide.signed_bounds(), wide.congruence()), (Some((0, 96)), Some((12, 0))));
    let double = |x: f64| Value::floats(Type::F64, x, x);
    assert_eq!(double(2.0).widen(&double(3.0), &Thresholds::default()), Value::floats(Type::F64, 2.0, f64::MAX));
}
