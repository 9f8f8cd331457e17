//! Native functions with and without planted jumps.

use std::sync::LazyLock;

use front::Source;
use ir::Position;
use rand::{Rng as _, SeedableRng};
use search::Rng;

use super::*;

static SUBJECT: LazyLock<Subject> = LazyLock::new(|| {
    let position = Position { path: "--spec".into(), line: 1, column: 1, text: None };
    let spec = Source { text: "requires -4 <= x <= 4 && -4 <= y <= 4;".into(), position };
    front::signature_judge("double f(double x, double y)", &[], &[spec]).unwrap().subject
});

type Function = fn(f64, f64) -> f64;

/// Looks across `x = at`, between 200 random pairs of which half differ in `y`. Gives the jumps and the mean runs.
fn across(function: Function, at: f64) -> (Vec<Jump>, usize) {
    let (mut rng, mut jumps, mut runs) = (Rng::seed_from_u64(1), Vec::new(), 0);
    let mut run = |cells: &[u64]| {
        runs += 1;
        Ok(Some(vec![function(f64::from_bits(cells[0]), f64::from_bits(cells[1])).to_bits()]))
    };
    for k in 0..200 {
        let pair = [-1.0, 1.0].map(|side: f64| {
            let y = if k % 2 == 0 { 1.0 } else { 1.0 + side * rng.random_range(0.0..0.1) };
            vec![(at + side * rng.random_range(0.001..0.2)).to_bits(), f64::to_bits(y)]
        });
        jumps.extend(find_between(&SUBJECT, &[pair], &mut run).jumps);
    }
    (jumps, runs / 200)
}

#[test]
fn planted_jumps_are_found_between_neighbours() {
    let planted: [(Function, f64, f64, usize); 6] = [
        (|x, y| x.sin() * y + if x < 0.5 { 0.0 } else { 0.25 }, 0.5, 0.25, 50),
        (|x, y| 30.0 * x + y - if x > 0.0 { 0.1 } else { 0.0 }, 0.0, 0.1, 50),
        (|x, y| x.exp() + if x + y * y > 1.7 { 0.1 } else { 0.0 }, 0.7, 0.1, 100),
        (|x, _| if x < 1.0 / 3.0 { x } else { 2.0 / 3.0 - x + 0.3 }, 1.0 / 3.0, 0.3, 100),
        (|x, _| x.floor(), 2.0, 1.0, 50),
        (|x, _| x + if x > 1.25 { 1e-9 } else { 0.0 }, 1.25, 1e-9, 50),
    ];
    for (function, at, size, most_runs) in planted {
        let (jumps, runs) = across(function, at);
        assert!(jumps.len() >= 190 && runs <= most_runs, "at {at}: {} jumps, {runs} runs", jumps.len());
        for Jump { inputs: [a, b], cell, size: found, .. } in jumps {
            let [a, b] = [a, b].map(|point| [0, 1].map(|cell| f64::from_bits(point[cell])));
            assert_eq!((a[cell].next_up(), a[1 - cell]), (b[cell], b[1 - cell]));
            assert_eq!(found, (function(a[0], a[1]) - function(b[0], b[1])).abs());
            assert!((found / size - 1.0).abs() < 1e-3);
        }
    }
}

#[test]
fn slopes_poles_and_rounding_are_no_jumps() {
    let sound: [(Function, f64, usize); 12] = [
        (|x, y| (3.0 * x).sin() * y, 0.5, 12),
        (|x, y| (x - 0.3).abs() + y, 0.3, 16),
        (|x, _| (1e6 * (x - 0.3)).tanh(), 0.3, 40),
        (|x, _| (1e15 * (x - 0.3)).clamp(-1.0, 1.0), 0.3, 80),
        (|x, _| (x - 0.3).cbrt(), 0.3, 80),
        (|x, _| x.cbrt(), 0.0, 80),
        (|x, _| x.tan(), 1.57, 80),
        (|x, _| (1.0 / x).sin(), 0.0, 20),
        (|x, y| (x as f32 * y as f32).into(), 0.7, 20),
        (|x, _| (x + 1e12) - 1e12, 0.7, 20),
        (|x, _| (x + 1e12) - 1e12 - x, 0.7, 20),
        (|x, _| (x.to_bits().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as f64, 0.7, 20),
    ];
    for (k, (function, at, most_runs)) in sound.into_iter().enumerate() {
        let (jumps, runs) = across(function, at);
        assert!(jumps.is_empty() && runs <= most_runs, "function {k}: {runs} runs, {:?}", jumps.first());
    }
}

#[test]
fn no_stair_of_rounding_passes_for_a_jump() {
    let mut rng = Rng::seed_from_u64(2);
    for k in 0..3000 {
        let (large, slope) = (10f64.powf(rng.random_range(5.0..13.0)), [0.0, -1.0, 3.0][k % 3]);
        let stairs = |x: f64| (x + large) - large;
        let mut run = |cells: &[u64]| {
            let x = f64::from_bits(cells[0]);
            Ok(Some(vec![(stairs(x) + slope * x).to_bits()]))
        };
        let edge = stairs(rng.random_range(0.5..3.0)) + (large.next_up() - large) / 2.0;
        let other = if stairs(edge) > edge { edge.next_down() } else { edge.next_up() };
        assert_ne!(stairs(edge), stairs(other));
        let jump = judge_neighbours(&SUBJECT, &vec![edge.to_bits(), 0], &vec![other.to_bits(), 0], &mut run);
        assert!(jump.unwrap().is_none(), "{edge} with {large} and {slope}");
    }
}

#[test]
fn a_witness_is_judged_again() {
    let mut run = |cells: &[u64]| Ok(Some(vec![f64::from_bits(cells[0]).floor().to_bits()]));
    let mut judge = |a: f64, b: f64| {
        let jump = judge_neighbours(&SUBJECT, &vec![a.to_bits(), 0], &vec![b.to_bits(), 0], &mut run);
        jump.map(|jump| jump.map(|jump| jump.size))
    };
    assert_eq!(judge(1.0, 1f64.next_down()), Ok(Some(1.0)));
    assert_eq!(judge(1.0, 1f64.next_up()), Ok(None));
    assert_eq!(judge(0.5, 1.5), Err(NotNeighbours));
}
