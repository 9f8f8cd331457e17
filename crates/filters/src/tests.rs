//! Each bound is held against runs on the worst inputs: they stay inside it, and come near it.

mod rig;

use ir::{BinaryOp, Conversion, Op, Order, Type, UnaryOp, Value};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rig::{Body, Rig};

/// Asserts that the bound is at most `slack` times what the worst input reaches.
#[track_caller]
fn assert_tight(rig: &Rig, watched: Value, others: f64, slack: f64) {
    let (bound, worst) = (rig.bound(watched).expect("a bound").magnitude(), rig.worst(watched, 600, others));
    assert!(worst <= bound && bound <= slack * worst, "reached {worst}, bounded by {bound}");
}

/// Runs on random extremes, each of which is held for a while.
fn shake(rig: &Rig) {
    let (mut rng, mut held) = (Xoshiro256PlusPlus::seed_from_u64(0), [1.0; 8]);
    rig.run(rig.state(0), 3000, |_, index| {
        held[index] *= if rng.random_ratio(1, 7) { -1.0 } else { 1.0 };
        held[index]
    });
}

fn resonator(body: &mut Body, x: Value, y: &[Value], [a1, a2]: [f64; 2]) -> Vec<Value> {
    vec![body.sum(&[(a1, y[0]), (a2, y[1]), (1.0, x)]), y[0]]
}

fn plain(ty: Type, size: f64, poles: [f64; 2]) -> Rig {
    Rig::new(ty, &[0.0; 2], |body, y| {
        let x = body.input(ty, -size, size);
        resonator(body, x, y, poles)
    })
}

#[test]
fn a_resonator_is_bounded_by_the_sum_of_its_response() {
    for (ty, slack) in [(Type::F64, 1.000_001), (Type::F32, 1.0001)] {
        let rig = plain(ty, 1.0, [1.5, -0.7]);
        assert_tight(&rig, rig.state(0), 0.0, slack);
    }
}

#[test]
fn a_slow_pole_is_bounded() {
    // The response is positive, so it sums to the gain at rest, 1 / (0.0001 * 0.5).
    let rig = plain(Type::F64, 1.0, [1.4999, -0.49995]);
    assert!((20_000.0..20_000.1).contains(&rig.bound(rig.state(0)).unwrap().hi));
}

#[test]
fn what_does_not_decay_has_no_bound() {
    for poles in [[1.5, -1.0], [1.5, -0.5], [2.0, -1.0], [1.5, -1.01], [-1.0, 0.0], [1.0, 0.0], [0.6, 0.6]] {
        let rig = plain(Type::F64, 1.0, poles);
        assert_eq!(rig.bound(rig.state(0)), None, "{poles:?}");
    }
}

#[test]
fn what_overflows_has_no_bound() {
    let (fits, overflows) = (plain(Type::F32, 1e37, [1.5, -0.7]), plain(Type::F32, 3e37, [1.5, -0.7]));
    assert_tight(&fits, fits.state(0), 0.0, 1.001);
    // The state itself would fit, but not 1.5 times the state.
    assert!(overflows.worst(overflows.state(0), 100, 0.0).is_infinite());
    assert_eq!(overflows.bound(overflows.state(0)), None);
}

#[test]
fn rounding_errors_count() {
    // Among subnormals, the errors are as large as the input.
    let least = f64::from(f32::from_bits(1));
    let rig = plain(Type::F32, 3.0 * least, [1.5, -0.7]);
    assert_tight(&rig, rig.state(0), 0.0, 4.0);
    shake(&rig);
}

/// A second-order section in one of four structures: its output, and the next values of the states that it takes.
fn section(body: &mut Body, form: u32, x: Value, s: &[Value], rng: &mut impl Rng) -> (Value, Vec<Value>) {
    let (radius, angle) = (rng.random_range(0.1..0.96), rng.random_range(0.0..std::f64::consts::PI));
    let (re, im) = (radius * angle.cos(), radius * angle.sin());
    let other = rng.random_range(-0.9..0.9);
    let (a1, a2) = if rng.random() { (2.0 * re, -radius * radius) } else { (re + other, -re * other) };
    let [b0, b1, b2] = [(); 3].map(|()| rng.random_range(-2.0..2.0));
    match form {
        0 => {
            let y = body.sum(&[(b0, x), (b1, s[0]), (b2, s[1]), (a1, s[2]), (a2, s[3])]);
            (y, vec![x, s[0], y, s[2]])
        }
        1 => {
            let w = body.sum(&[(1.0, x), (a1, s[0]), (a2, s[1])]);
            (body.sum(&[(b0, w), (b1, s[0]), (b2, s[1])]), vec![w, s[0]])
        }
        2 => {
            let y = body.sum(&[(b0, x), (1.0, s[0])]);
            (y, vec![body.sum(&[(b1, x), (a1, y), (1.0, s[1])]), body.sum(&[(b2, x), (a2, y)])])
        }
        _ => {
            let next = vec![body.sum(&[(re, s[0]), (-im, s[1]), (b0, x)]), body.sum(&[(im, s[0]), (re, s[1])])];
            (body.sum(&[(b1, s[0]), (b2, s[1]), (1.0, x)]), next)
        }
    }
}

#[test]
fn random_cascades_are_bounded_tightly() {
    for seed in 0..120 {
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let forms: Vec<u32> = (0..rng.random_range(1..=3)).map(|_| rng.random_range(0..4)).collect();
        let (stored, computed) =
            [(Type::F32, Type::F32), (Type::F32, Type::F64), (Type::F64, Type::F64)][seed as usize % 3];
        let count = 1 + forms.iter().map(|&form| if form == 0 { 4 } else { 2 }).sum::<usize>();
        let start: Vec<f64> =
            (0..count).map(|_| if seed % 4 == 0 { rng.random_range(-9.0..9.0) } else { 0.0 }).collect();
        let rig = Rig::new(stored, &start, |body, states| {
            let mut x = body.input(computed, rng.random_range(-8..=0).into(), 3.0);
            let states: Vec<Value> = states[1..].iter().map(|&state| body.cast(state, computed)).collect();
            let mut next = Vec::new();
            for &form in &forms {
                let (y, more) = section(body, form, x, &states[next.len()..], rng);
                x = y;
                next.extend(more);
            }
            [x].into_iter().chain(next).map(|value| body.cast(value, stored)).collect()
        });
        println!("seed {seed}");
        // From a start that is not at rest, the worst moment may be an early one, which the run does not aim at.
        assert_tight(&rig, rig.state(0), 0.0, if seed % 4 == 0 { 2.5 } else { 1.05 });
    }
}

#[test]
fn an_output_is_bounded_more_tightly_than_its_states_would_suggest() {
    let mut output = None;
    let rig = Rig::new(Type::F64, &[0.0; 2], |body, w| {
        let x = body.input(Type::F64, -1.0, 1.0);
        let next = resonator(body, x, w, [1.9, -0.905]);
        let y = body.sum(&[(1.0, next[0]), (-2.0, w[0]), (1.0, w[1])]);
        body.builder.compare(Order::Float.lt(), y, x);
        output = Some(y);
        next
    });
    assert!(rig.bound(rig.state(0)).unwrap().hi > 200.0);
    assert_tight(&rig, output.unwrap(), 0.0, 1.01);
}

#[test]
fn a_smoother_stays_within_its_input_whatever_its_gain() {
    for ty in [Type::F32, Type::F64] {
        let rig = Rig::new(ty, &[0.0], |body, y| {
            let (x, gain) = (body.input(ty, -2.0, 10.0), body.input(ty, 0.0078125, 0.875));
            let change = body.sub(x, y[0]);
            let change = body.mul(gain, change);
            vec![body.add(y[0], change)]
        });
        assert_tight(&rig, rig.state(0), 1.0, 1.06);
        assert!(rig.bound(rig.state(0)).unwrap().lo > -2.2);
        shake(&rig);
    }
}

#[test]
fn coefficients_may_be_ranges_but_may_not_switch_widely() {
    let build = |fixed: bool, (lo, hi)| {
        Rig::new(Type::F64, &[0.0; 2], |body, y| {
            let x = body.input(Type::F64, -1.0, 1.0);
            let a1 = if fixed { body.setting(Type::F64, lo, hi) } else { body.input(Type::F64, lo, hi) };
            let scaled = body.mul(a1, y[0]);
            vec![body.sum(&[(1.0, scaled), (-0.7, y[1]), (1.0, x)]), y[0]]
        })
    };
    for rig in [build(false, (1.499, 1.501)), build(true, (-1.5, 1.5))] {
        assert_tight(&rig, rig.state(0), 1.0, 1.25);
        shake(&rig);
    }
    // Each value of the coefficient is stable, but not their alternation.
    let switched = build(false, (-1.5, 1.5));
    let states = switched.run(switched.state(0), 200, |step, _| if step % 2 == 0 { 1.0 } else { -1.0 });
    assert!(states[199].abs() > 1e9);
    assert_eq!(switched.bound(switched.state(0)), None);
}

#[test]
fn resets_and_pauses_keep_the_bound() {
    let rig = Rig::new(Type::F32, &[0.0; 2], |body, y| {
        let x = body.input(Type::F32, -1.0, 1.0);
        let [reset, pause] = [(); 2].map(|()| body.input(Type::BOOL, 0.0, 1.0));
        let level = body.number(x, 0.5);
        let y = body.either(reset, &[level, x], y);
        let next = resonator(body, x, &y, [1.5, -0.7]);
        (0..2).map(|index| body.builder.select(pause, y[index], next[index])).collect()
    });
    assert_tight(&rig, rig.state(0), -1.0, 1.5);
    shake(&rig);
}

#[test]
fn a_reset_of_half_the_state_is_no_reset() {
    let rig = Rig::new(Type::F64, &[0.0; 2], |body, y| {
        let (x, reset) = (body.input(Type::F64, -1.0, 1.0), body.input(Type::BOOL, 0.0, 1.0));
        let zero = body.number(x, 0.0);
        let y = body.either(reset, &[y[0], zero], y);
        resonator(body, x, &y, [1.5, -0.7])
    });
    assert!(rig.worst(rig.state(0), 100, 1.0) > 1e9);
    assert_eq!(rig.bound(rig.state(0)), None);
}

#[test]
fn flushing_tiny_states_keeps_the_bound() {
    for by_branch in [false, true] {
        let rig = Rig::new(Type::F32, &[0.0; 2], |body, y| {
            let x = body.input(Type::F32, -1.0, 1.0);
            let next = resonator(body, x, y, [1.5, -0.7])[0];
            let wide = body.cast(next, Type::F64);
            let (size, tiny, zero) =
                (body.builder.unary(UnaryOp::FAbs, wide), body.number(wide, 1e-20), body.number(x, 0.0));
            let flush = body.builder.compare(Order::Float.gt(), tiny, size);
            let next = if by_branch {
                body.either(flush, &[zero], &[next])[0]
            } else {
                body.builder.select(flush, zero, next)
            };
            vec![next, y[0]]
        });
        assert_tight(&rig, rig.state(0), 0.0, 1.001);
    }
}

#[test]
fn a_saturated_smoother_is_bounded_on_its_free_side() {
    let rig = Rig::new(Type::F64, &[0.0], |body, y| {
        let x = body.input(Type::F64, -1.0, 1.0);
        let (next, most) = (body.sum(&[(0.9, y[0]), (1.0, x)]), body.number(x, 3.0));
        let over = body.builder.compare(Order::Float.gt(), next, most);
        body.either(over, &[most], &[next])
    });
    assert_tight(&rig, rig.state(0), 0.0, 1.001);
}

#[test]
fn feedback_that_is_not_linear_has_no_bound() {
    let rig = Rig::new(Type::F64, &[0.0], |body, y| {
        let (x, square) = (body.input(Type::F64, -1.0, 1.0), body.mul(y[0], y[0]));
        vec![body.sum(&[(0.5, y[0]), (0.1, square), (1.0, x)])]
    });
    assert_eq!(rig.bound(rig.state(0)), None);
}

#[test]
fn state_is_carried_from_one_block_of_samples_to_the_next() {
    for (between, is_bounded) in [(None, true), (Some(8.0), false)] {
        let mut inner = Vec::new();
        let rig = Rig::new(Type::F64, &[0.0; 2], |body, y| {
            inner = body.repeat(y, |body, y| {
                let x = body.input(Type::F64, -1.0, 1.0);
                resonator(body, x, y, [1.5, -0.7])
            });
            vec![between.map_or(inner[0], |gain| body.sum(&[(gain, inner[0])])), inner[1]]
        });
        assert_eq!(rig.bound(inner[0]).map(|bound| bound.hi < 15.0), is_bounded.then_some(true));
        shake(&rig);
    }
}

#[test]
fn a_shifting_smoother_fills_its_type_and_no_more() {
    for (unsigned, op, by) in [(false, BinaryOp::AShr, 3.0), (true, BinaryOp::AShr, 4.0), (false, BinaryOp::SDiv, 10.0)]
    {
        let rig = Rig::new(Type::I16, &[0.0], |body, y| {
            let x =
                if unsigned { body.input(Type::I16, 0.0, 65535.0) } else { body.input(Type::I16, -32768.0, 32767.0) };
            let [x, y] = [x, y[0]].map(|value| body.builder.resize(value, Type::I32, !unsigned));
            let change = body.sub(x, y);
            let change = body.with(op, change, by);
            let next = body.add(y, change);
            vec![body.cast(next, Type::I16)]
        });
        assert!(rig.bound(rig.state(0)).is_some(), "{op:?} {unsigned}");
        shake(&rig);
    }
}

#[test]
fn a_fixed_point_resonator_is_bounded_unless_it_wraps() {
    for (size, stored, is_bounded) in [(3000.0, Type::I16, true), (4000.0, Type::I16, false), (4000.0, Type::I32, true)]
    {
        let rig = Rig::new(stored, &[0.0; 2], |body, y| {
            let x = body.input(Type::I32, -size, size);
            let [y1, y2] = [y[0], y[1]].map(|y| body.cast(y, Type::I32));
            let sum = body.sum(&[(24576.0, y1), (-11469.0, y2), (16384.0, x)]);
            let next = body.with(BinaryOp::AShr, sum, 14.0);
            vec![body.cast(next, stored), y[0]]
        });
        assert_eq!(rig.bound(rig.state(0)).is_some(), is_bounded, "{size} in {stored:?}");
        if is_bounded {
            assert_tight(&rig, rig.state(0), 0.0, 1.01);
        }
    }
}

/// Any operation on any earlier values, which is seldom a filter and often wraps or overflows.
fn random_operation(body: &mut Body, pool: &[Value], rng: &mut impl Rng) -> Value {
    use BinaryOp::*;
    let [a, b] = [(); 2].map(|()| pool[rng.random_range(0..pool.len())]);
    let ty = body.builder.type_of(a);
    let (b, kind) = (body.cast(b, ty), rng.random_range(0..12));
    let order = if ty.is_float() { Order::Float } else { Order::Signed };
    let other_type = [Type::I8, Type::I16, Type::I32, Type::F32, Type::F64][rng.random_range(0..5)];
    match (kind, ty.is_float()) {
        (0..=1, _) => body.add(a, b),
        (2, _) => body.sub(a, b),
        (3, _) => body.mul(a, b),
        (4, _) => body.cast(a, other_type),
        (5, _) => {
            let less = body.builder.compare(order.lt(), a, b);
            let constant = body.number(a, rng.random_range(-9.0..9.0));
            body.either(less, &[constant], &[a])[0]
        }
        (6, true) => body.builder.value(Op::Unary(UnaryOp::FNeg, a), ty),
        (6, false) => body.builder.convert(Conversion::UnsignedToFloat, a, Type::F32),
        (_, true) => body.with([FMul, FMul, FDiv, FAdd][rng.random_range(0..4)], a, rng.random_range(-1.3..1.3)),
        (_, false) => {
            let op = [AShr, AShr, LShr, SDiv, UDiv, Mul, Shl, Add][rng.random_range(0..8)];
            body.with(op, a, rng.random_range(-1..6).into())
        }
    }
}

#[test]
fn runs_of_random_loops_stay_within_their_bounds() {
    let mut bounded = 0;
    for seed in 0..1000 {
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let ty = [Type::I8, Type::I16, Type::F32, Type::F64][seed as usize % 4];
        let start: Vec<f64> = (0..rng.random_range(1..4)).map(|_| rng.random_range(-20.0..20.0)).collect();
        let rig = Rig::new(ty, &start, |body, states| {
            let mut pool = states.to_vec();
            pool.push(body.input(ty, rng.random_range(-100..=0).into(), rng.random_range(0..100).into()));
            pool.push(body.setting(ty, 0.25, 1.0));
            for _ in 0..rng.random_range(2..12) {
                let earlier = &pool[if rng.random() { pool.len() - 3 } else { 0 }..];
                pool.push(random_operation(body, earlier, rng));
            }
            pool.iter().rev().take(states.len()).map(|&value| body.cast(value, ty)).collect()
        });
        if (0..start.len()).any(|index| rig.bound(rig.state(index)).is_some()) {
            println!("seed {seed}");
            bounded += 1;
            shake(&rig);
        }
    }
    assert!(bounded > 100, "only {bounded} were bounded");
}
