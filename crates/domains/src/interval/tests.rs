use ir::{MathFn, Type};
use rand::Rng;

use crate::round::{add_down, add_up, div_down, div_up, mul_down, mul_up};
use crate::samples::{Random, random, sample};
use crate::{Interval, LIBM_ULPS};

/// An interval, and a finite member.
fn interval(random: &mut Random) -> (Interval, f64) {
    let mut draw = || match Type::F64.float(sample(random, Type::F64)) {
        x if x.is_nan() || random.random() => random.random_range(-8.0..8.0),
        x => x,
    };
    let mut three = [draw(), draw(), draw()];
    three.sort_by(f64::total_cmp);
    let member = three[random.random_range(0..3)].clamp(f64::MIN, f64::MAX);
    (if random.random_ratio(1, 4) { Interval::point(member) } else { Interval::new(three[0], three[2]) }, member)
}

#[test]
fn directed_rounding_agrees_with_exact_integers() {
    let random = &mut random(7);
    for _ in 0..20_000 {
        let [a, b] = [(); 2].map(|()| (random.random::<i64>() >> random.random_range(1..60)) as f64);
        let (x, y) = (a as i128, b as i128);
        for (exact, lo, hi) in [(x + y, add_down(a, b), add_up(a, b)), (x * y, mul_down(a, b), mul_up(a, b))] {
            assert!(lo as i128 <= exact && exact <= hi as i128);
            assert_eq!(hi, if exact as f64 as i128 == exact { lo } else { lo.next_up() });
            assert_eq!(Interval::integer(exact), Interval { lo, hi });
        }
        // Quotients and roots from 2^53 on are integers.
        let (large, small) = ((x.abs() + 1) as f64 * 2f64.powi(63), (y % 1000).abs() + 1);
        let (lo, hi) = (div_down(large, small as f64), div_up(large, small as f64));
        assert!(lo as i128 * small <= large as i128 && large as i128 <= hi as i128 * small && hi <= lo.next_up());
        assert_eq!((div_down(large, -small as f64), div_up(-large, small as f64)), (-hi, -lo));
        let square = large.max(2f64.powi(106));
        let root = Interval::point(square).sqrt().unwrap();
        assert!((root.lo as i128).pow(2) <= square as i128 && square as i128 <= (root.hi as i128).pow(2));
    }
}

#[test]
fn overflow_and_underflow_round_outward() {
    let (least, huge) = (Interval::point(f64::from_bits(1)), Interval::point(f64::MAX));
    assert_eq!(huge + huge, Interval { lo: f64::MAX, hi: f64::INFINITY });
    assert_eq!(-huge * huge, Interval { lo: f64::NEG_INFINITY, hi: f64::MIN });
    assert_eq!([least * least, least / huge], [Interval { lo: 0.0, hi: least.hi }; 2]);
    assert_eq!(Interval::ZERO * Interval::ALL, Interval::ZERO);
    assert_eq!(Interval::ONE / Interval::new(-0.0, 2.0), Interval::new(0.5, f64::INFINITY));
}

#[test]
fn arithmetic_holds_the_results_for_members() {
    let random = &mut random(8);
    for _ in 0..20_000 {
        let ((a, x), (b, y)) = (interval(random), interval(random));
        let mut results = vec![(a + b, x + y), (a - b, x - y), (a * b, x * y), (a.abs(), x.abs())];
        results.extend([(a.square(), x * x), (a.powi(3), x * x * x), (a.powi(0), 1.0)]);
        results.extend((y != 0.0).then(|| [(a / b, x / y), (b.powi(-1), 1.0 / y)]).into_iter().flatten());
        results.extend((x >= 0.0).then(|| (a.sqrt().unwrap(), x.sqrt())));
        results.push((Interval::point(a.middle()) + Interval::symmetric(a.radius()), x));
        for (at, (enclosure, result)) in results.into_iter().enumerate() {
            assert!(enclosure.contains(result), "{at}: {a:?} {b:?} at {x:e} {y:e} gave {enclosure:?}");
        }
    }
}

#[test]
fn enclosures_hold_what_the_host_computes_and_are_tight() {
    let random = &mut random(9);
    for &function in LIBM_ULPS.iter().flat_map(|row| row.1).chain(&[MathFn::Fmin, MathFn::Fmax, MathFn::Fdim]) {
        for _ in 0..2000 {
            let (boxes, point): (Vec<Interval>, Vec<f64>) = (0..function.arity()).map(|_| interval(random)).unzip();
            // The reals have one zero.
            let bits: Vec<_> = point.iter().map(|x| (Type::F64, Type::F64.float_bits(x + 0.0))).collect();
            let result = Type::F64.float(exec::evaluate_math(function, &bits).unwrap());
            if !result.is_finite() {
                continue;
            }
            let enclosure = Interval::apply(function, &boxes).unwrap();
            assert!(enclosure.contains(result), "{function:?} {boxes:?} at {point:?} is {result:e}: {enclosure:?}");
            if boxes.iter().all(|x| x.as_point().is_some()) && result.abs() < 1e308 {
                assert!(enclosure.radius() <= result.abs() * 1e-14 + 1e-320, "{function:?} {point:?} {enclosure:?}");
            }
        }
    }
}
