//! Random numbers and operations, for the tests of this crate and of those built on it.

use ir::{BinaryOp, Conversion, Order, Predicate, Type};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

pub type Random = rand_xoshiro::Xoshiro256PlusPlus;

pub fn random(seed: u64) -> Random {
    Random::seed_from_u64(seed)
}

/// Mostly a special value or its neighbour.
pub fn sample(random: &mut Random, ty: Type) -> u128 {
    let (any, place) = (random.random::<u128>(), random.random_range(0..ty.bits()));
    let step = *[0, 0, 0, 1, u128::MAX].choose(random).unwrap();
    if !ty.is_float() {
        let special =
            [0, 1 << place, u128::MAX << place, 1 << (ty.bits() - 1), place.into(), any, any & ty.mask() >> place];
        return special.choose(random).unwrap().wrapping_add(step) & ty.mask();
    }
    let numbers =
        [0.0, 0.1, 0.5, 1.0, 1.5, 2.0, 3.0, 1e-30, 1e30, 1e300, 2f64.powi(place as i32), f64::INFINITY, f64::NAN];
    let magnitude = if random.random_ratio(1, 8) { any } else { ty.float_bits(*numbers.choose(random).unwrap()) };
    (magnitude.wrapping_add(step) ^ u128::from(random.random::<bool>()) << (ty.bits() - 1)) & ty.mask()
}

pub fn predicate(random: &mut Random, ty: Type) -> Predicate {
    let order = if ty.is_float() { Order::Float } else { *[Order::Signed, Order::Unsigned].choose(random).unwrap() };
    let [less, equal, greater, unordered] = random.random();
    Predicate { order, less, equal, greater, unordered: unordered && ty.is_float() }
}

pub fn binary_ops(ty: Type) -> &'static [BinaryOp] {
    use BinaryOp::*;
    if ty.is_float() {
        &[FAdd, FSub, FMul, FDiv, CopySign]
    } else {
        &[Add, Sub, Mul, SDiv, UDiv, SRem, URem, And, Or, Xor, Shl, LShr, AShr]
    }
}

/// Each conversion that is valid among a few of these types, with its source and its target.
pub fn conversions(random: &mut Random, integers: &[Type], floats: &[Type]) -> Vec<(Conversion, Type, Type)> {
    use Conversion::*;
    let [a, b] = [(); 2].map(|()| *integers.choose(random).unwrap());
    let [float, other] = [(); 2].map(|()| *floats.choose(random).unwrap());
    let bits = Type::Int(float.bits() as u8);
    let mut cases = vec![(FloatResize, float, other), (Bitcast, float, bits), (Bitcast, bits, float)];
    cases.extend([(FloatToSigned, float, a), (FloatToUnsigned, float, a)]);
    cases.extend([(SignedToFloat, a, float), (UnsignedToFloat, a, float)]);
    if a.bits() <= b.bits() {
        cases.extend([(ZeroExtend, a, b), (SignExtend, a, b), (Truncate, b, a)]);
    }
    cases
}
