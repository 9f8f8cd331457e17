//! Special and seeded values for each type of input.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use subject::{Cell, Scalar};

pub fn inputs(cells: &[Cell], seed: u64, count: usize) -> Vec<Vec<u64>> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..count).map(|_| cells.iter().map(|cell| sample(&mut rng, cell)).collect()).collect()
}

pub fn sample(rng: &mut impl Rng, cell: &Cell) -> u64 {
    if let Some(&choice) = cell.choices.choose(rng) {
        return choice;
    }
    let bits = if cell.scalar.is_float() { float(rng, cell.scalar) } else { integer(rng, cell.scalar) };
    bits & cell.scalar.ty().mask() as u64
}

fn integer(rng: &mut impl Rng, scalar: Scalar) -> u64 {
    let width = scalar.ty().bits();
    match rng.random_range(0..6) {
        0 => (1u64 << (width - 1)).wrapping_add_signed(rng.random_range(-1..=1)),
        1 => rng.random::<u64>() >> rng.random_range(0..64),
        2 => rng.random(),
        _ => rng.random_range(-4i64..40) as u64,
    }
}

fn float(rng: &mut impl Rng, scalar: Scalar) -> u64 {
    let ty = scalar.ty();
    let bits = |value: f64| ty.float_bits(value) as u64;
    let sign = u64::from(rng.random_ratio(1, 3)) << (ty.bits() - 1);
    let least_normal = if scalar == Scalar::F32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
    sign ^ match rng.random_range(0..8) {
        // With a neighbour now and then: the least subnormal, the greatest finite value, a signalling NaN.
        0 | 1 => {
            let special = *[0.0, 0.5, 1.0, 2.0, least_normal, f64::INFINITY, f64::NAN].choose(rng).unwrap();
            bits(special).saturating_add_signed(*[-1, 0, 0, 1].choose(rng).unwrap())
        }
        2 => rng.random(),
        3 => bits(f64::from(rng.random_range(0..400)) / 2.0),
        4 => bits(f64::from(rng.random_range(0..100)) * std::f64::consts::FRAC_PI_4),
        5 => bits(rng.random_range(-70.0f64..70.0).exp2()),
        _ => bits(rng.random_range(-6.0f64..10.0).exp2()),
    }
}
