//! Random programs against the machine's own arithmetic, and how tight the models are.

mod programs;

use domains::Interval;
use ir::{MathFn, Type};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::basis::Basis;
use crate::polynomial::Polynomial;
use crate::{Cell, EXACT, Model};

const F32: Type = Type::F32;
const F64: Type = Type::F64;

fn line(lo: f64, hi: f64, order: usize) -> Cell {
    Cell::new(&[Interval::new(lo, hi)], order, true)
}

/// The series of the sine up to the ninth power, less the library's sine in doubles.
fn sine_less_reference(cell: &Cell, ty: Type) -> Model {
    let x = cell.input(0, ty);
    let square = cell.mul(&x, &x, ty);
    let series = [72.0, 42.0, 20.0, 6.0].iter().fold(cell.constant(1.0, ty), |inner, &divisor| {
        let term = cell.mul(&cell.div(&square, &cell.constant(divisor, ty), ty), &inner, ty);
        cell.sub(&cell.constant(1.0, ty), &term, ty)
    });
    let reference = cell.math(MathFn::Sin, &[&cell.convert(&x, F64)], F64);
    cell.sub(&cell.convert(&cell.mul(&x, &series, ty), F64), &reference, F64)
}

#[test]
fn a_sine_and_its_slope_are_bounded_on_one_cell() {
    let cell = line(0.0, 0.785, 10);
    let difference = sine_less_reference(&cell, F64);
    assert!(cell.range(&difference).magnitude() < 2e-9, "{difference:?}");
    assert!(cell.slope(&difference, 0).magnitude() < 3e-8 && difference.error() < 1e-15);
}

#[test]
fn a_float_sine_is_within_a_ten_millionth() {
    let cell = line(0.7, 0.785, 6);
    assert!(cell.range(&sine_less_reference(&cell, F32)).magnitude() < 1e-7);
}

#[test]
fn errors_stay_relative_down_to_subnormals() {
    for size in [1e-3, 1e-100, 1e-200, 1e-310] {
        let cell = line(size, 2.0 * size, 6);
        assert!(cell.range(&sine_less_reference(&cell, F64)).magnitude() < 1e-9 * size, "{size:e}");
    }
    let cell = line(1e-200, 1.1e-200, 8);
    let x = cell.input(0, F64);
    let one = cell.mul(&x, &cell.div(&cell.constant(1.0, F64), &x, F64), F64);
    assert!(cell.range(&one).radius() < 1e-9);
}

#[test]
fn a_spike_is_negligible_beside_itself_and_bounded_across() {
    for (lo, most) in [(0.43217 + 1e-9, 1e-40), (0.0, 1.0)] {
        let cell = line(lo, 0.785, 6);
        let offset = cell.sub(&cell.input(0, F64), &cell.constant(0.43217, F64), F64);
        let u = cell.mul(&offset, &cell.constant(1e10, F64), F64);
        let spike = cell.math(MathFn::Exp, &[&cell.mul(&cell.neg(&u), &u, F64)], F64);
        assert!(spike.values().hi <= most && spike.error() <= most && spike.remainder() <= most, "{spike:?}");
    }
}

#[test]
fn exact_operations_add_no_error() {
    let cell = line(1.0, 1.5, 3);
    let near = cell.sub(&cell.input(0, F32), &cell.constant(0.9, F32), F32);
    let scaled = cell.div(&cell.neg(&near), &cell.constant(4.0, F32), F32);
    assert_eq!(cell.convert(&scaled, F64).error(), 0.0);
    assert!(cell.div(&near, &cell.constant(3.0, F32), F32).error() > 0.0);
}

#[test]
fn a_root_at_zero_is_bounded_but_steep() {
    let cell = line(0.0, 4.0, 6);
    let x = cell.input(0, F64);
    let root = cell.sqrt(&x, F64);
    assert!(root.is_finite() && root.values() == Interval::new(0.0, 2.0) && root.error() < 1e-15);
    assert!(cell.slope(&root, 0).lo > 0.2 && cell.slope(&root, 0).hi == f64::INFINITY);
    assert!(cell.sqrt(&cell.sub(&x, &cell.constant(1.0, F64), F64), F64).may_be_nan());
    assert!(!cell.div(&cell.constant(1.0, F64), &x, F64).is_finite());
}

#[test]
fn a_restriction_keeps_to_floats_of_the_type() {
    let x = line(0.0, 2.0, 2).input(0, F32);
    let above = x.restricted(Interval::new(1f64.next_up(), 9.0)).unwrap();
    assert_eq!(above.values(), Interval::new(1f32.next_up().into(), 2.0));
    assert!(x.restricted(Interval::new(1.0 + 1e-12, 1.0 + 1e-11)).is_none());
}

#[test]
fn a_multiple_vanishes_with_its_factor_and_nothing_else_does() {
    let cell = Cell::new(&[Interval::new(-0.3, 1.2), Interval::new(-1.0, 2.0)], 4, false);
    let (x, y) = (cell.input(0, F64), cell.input(1, F64));
    let squares = cell.add(&cell.mul(&x, &x, F64), &cell.mul(&y, &y, F64), F64);
    let circle = cell.sub(&squares, &cell.constant(1.0, F64), EXACT);
    let multiple = cell.mul(&circle, &cell.add(&cell.mul(&x, &y, F64), &x, F64), EXACT);
    assert!(cell.where_within(&multiple, &circle, Interval::ZERO).magnitude() < 1e-12);
    let shifted = cell.where_within(&cell.add(&multiple, &cell.constant(1e-6, F64), EXACT), &circle, Interval::ZERO);
    assert!(shifted.contains(1e-6) && shifted.radius() < 1e-8, "{shifted:?}");
    assert_eq!(cell.split(&cell.mul(&y, &y, F64), &[1.0, 0.5]), Some(1));
}

/// Where the variable is 1 or -1, polynomials with whole coefficients have values that 128 bits hold exactly.
#[test]
fn the_round_off_of_coefficients_is_in_the_remainder() {
    let (mut random, basis) = (Random::seed_from_u64(1), Basis::shared(1, 6));
    let at = |of: &Polynomial, t: i128| of.coefficients.iter().rev().fold(0, |sum, &value| sum * t + value as i128);
    for _ in 0..2000 {
        let [a, b] = [(); 2].map(|()| {
            let count = random.random_range(1..=4);
            let coefficients = (0..count).map(|_| random.random_range(-1i64 << 58..1 << 58) as f64).collect();
            Polynomial { coefficients, remainder: 0.0 }
        });
        for t in [-1, 1] {
            for (result, exact) in [(a.mul(&b, basis), at(&a, t) * at(&b, t)), (a.add(&b), at(&a, t) + at(&b, t))] {
                assert!((at(&result, t) - exact).abs() <= result.remainder as i128, "{a:?} {b:?}");
                let range = result.range(basis);
                assert!(range.lo as i128 <= exact && exact <= range.hi as i128, "{a:?} {b:?}");
            }
        }
    }
}
