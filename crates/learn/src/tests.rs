//! The search on closures, against what is known of them.

use std::collections::HashSet;

use formula::{Answer, Expr, Formula, Specification};
use rand::{Rng, SeedableRng};

use crate::explore::Random;
use crate::tree::Tree;
use crate::vector::distance;
use crate::*;

#[derive(Clone)]
struct Case {
    inputs: Vec<Input>,
    admits: fn(&[f64]) -> bool,
    function: fn(&[f64]) -> Vec<f64>,
    margin: fn(&[f64], &[f64]) -> f64,
    specification: Option<Specification>,
}

impl Problem for Case {
    fn inputs(&self) -> Vec<Input> {
        self.inputs.clone()
    }

    fn admits(&mut self, input: &[f64]) -> bool {
        (self.admits)(input)
    }

    fn execute(&mut self, input: &[f64]) -> Option<Outcome> {
        assert!((self.admits)(input));
        assert!(input.iter().zip(&self.inputs).all(|(x, range)| (range.low..=range.high).contains(x)), "{input:?}");
        let outputs = (self.function)(input);
        Some(Outcome { violated: !outputs.is_empty() && (self.margin)(input, &outputs) < 0.0, outputs })
    }

    fn margin(&mut self, input: &[f64], outputs: &[f64]) -> f64 {
        (self.margin)(input, outputs)
    }

    fn counterexample(&mut self, sphere: &formula::Sphere, outputs: &[Expr], _hard: bool) -> Answer {
        self.specification.as_ref().map_or(Answer::Unknown, |it| it.counterexample(sphere, outputs, 20_000, None))
    }
}

fn case(
    count: usize,
    [low, high]: [f64; 2],
    function: fn(&[f64]) -> Vec<f64>,
    margin: fn(&[f64], &[f64]) -> f64,
) -> Case {
    let inputs = vec![Input { low, high, kind: Kind::Double }; count];
    Case { inputs, admits: |_| true, function, margin, specification: None }
}

impl Case {
    fn of_kind(mut self, kind: Kind) -> Case {
        self.inputs.iter_mut().for_each(|input| input.kind = kind);
        self
    }

    fn learn(&self, seed: u64, runs: u64) -> Learned {
        learn(&mut self.clone(), &Settings { seed, runs: Some(runs), ..Settings::default() })
    }

    /// For most of five seeds.
    #[track_caller]
    fn breaks_within(&self, most: u64) {
        let breaks = |&seed: &u64| self.learn(seed, most).end == End::Violation;
        assert_eq!((1..=5).filter(breaks).take(3).count(), 3);
    }
}

fn peak(x: &[f64]) -> Vec<f64> {
    let (u, v) = (x[0] - 1.3, x[1] + 0.7);
    vec![3.0 / (1.0 + 0.2 * u * u + 0.1 * u * v + 0.3 * v * v)]
}

fn bowl(x: &[f64]) -> Vec<f64> {
    vec![(x[0] - 3.3).powi(2) + x.windows(2).map(|pair| (pair[1] - 0.5 * pair[0] - 2.0).powi(2)).sum::<f64>() - 0.002]
}

fn positive(_: &[f64], outputs: &[f64]) -> f64 {
    outputs[0]
}

fn no_contract(_: &[f64], _: &[f64]) -> f64 {
    f64::NAN
}

#[test]
fn finds_the_worst_error_of_an_approximation() {
    let quadratic = |x: &[f64]| vec![1.008 + 0.8547 * x[0] + 0.8468 * x[0] * x[0]];
    case(1, [0.0, 1.0], quadratic, |x, y| 0.00946895 - (y[0] - x[0].exp()).abs()).breaks_within(20);
}

#[test]
fn climbs_a_peak() {
    let peak = case(2, [-4.0, 4.0], peak, |_, y| 2.9999 - y[0]);
    peak.breaks_within(80);
    peak.of_kind(Kind::Single).breaks_within(80);
}

#[test]
fn follows_a_narrow_valley() {
    let valley =
        |x: &[f64]| vec![(x[0] - 3.3).powi(2) + (x[1] - 2.0 * x[0]).powi(2) + (x[2] - x[1] + 1.0).powi(2) - 0.002];
    case(3, [0.0, 10.0], valley, positive).breaks_within(50);
    let curved = |x: &[f64]| vec![100.0 * (x[1] - x[0] * x[0]).powi(2) + (1.0 - x[0]).powi(2) - 1e-4];
    case(2, [-2.0, 2.0], curved, positive).breaks_within(300);
}

#[test]
fn copes_with_many_inputs() {
    case(6, [0.0, 10.0], bowl, positive).breaks_within(150);
    case(16, [0.0, 1.0], |x| vec![x.iter().map(|x| (x - 0.3).powi(2)).sum::<f64>() - 0.01], positive)
        .breaks_within(200);
}

#[test]
fn finds_a_late_kink_where_the_margin_is_flat() {
    fn cost(x: f64, t: f64) -> f64 {
        (t - x) * (t - x) + t
    }
    let least = |x: &[f64]| vec![cost(x[0], if x[0] < 0.502 { 0.0 } else { (x[0] - 0.5).min(1.0) })];
    case(1, [-2.0, 3.0], least, |x, y| cost(x[0], (x[0] - 0.5).clamp(0.0, 1.0)) + 1e-9 - y[0]).breaks_within(80);
}

#[test]
fn finds_a_sort_that_takes_near_values_for_equal() {
    let sort = |x: &[f64]| {
        let mut values = x.to_vec();
        for j in (0..x.len()).flat_map(|_| 1..x.len()) {
            if values[j - 1] > values[j] + 1e-6 {
                values.swap(j - 1, j);
            }
        }
        values
    };
    let sorted = |_: &[f64], y: &[f64]| y.windows(2).map(|pair| pair[1] - pair[0]).fold(f64::MAX, f64::min);
    case(4, [0.0, 1.0], sort, sorted).breaks_within(150);
    case(8, [0.0, 1.0], sort, sorted).breaks_within(150);
}

#[test]
fn is_not_misled_by_failed_runs_or_jumps() {
    let patchy = |x: &[f64]| match x {
        [a, _] if *a < 0.0 => Vec::new(),
        [_, b] if *b > 0.0 => vec![f64::NAN, 0.0],
        [a, _] if *a > 1.6 => vec![-1e6, f64::INFINITY],
        _ => vec![peak(x)[0], f64::NAN],
    };
    case(2, [-4.0, 4.0], patchy, |_, y| 2.9999 - y[0]).breaks_within(200);
    let cliff = |x: &[f64]| vec![peak(x)[0] - if x[0] + x[1] > 0.7 { 50.0 } else { 0.0 }];
    case(2, [-4.0, 4.0], cliff, |_, y| 2.9999 - y[0]).breaks_within(200);
}

#[test]
fn searches_unbounded_and_integer_inputs() {
    let dip = |x: &[f64]| vec![(x[0] - 37.0).powi(2) + (x[1] + 5.0).powi(2) - 0.01];
    case(2, [f64::NEG_INFINITY, f64::INFINITY], dip, positive).breaks_within(300);
    case(2, [-1000.0, 1000.0], dip, positive).of_kind(Kind::Integer).breaks_within(40);
}

#[test]
fn stays_within_the_precondition() {
    let disc = case(2, [-1.0, 1.0], |x| vec![x[0] + 2.0 * x[1]], |_, y| 2.2355 - y[0]);
    Case { admits: |x| x[0].hypot(x[1]) <= 1.0, ..disc.clone() }.breaks_within(100);
    let learned = Case { admits: |_| false, ..disc }.learn(1, 10);
    assert_eq!((learned.end, learned.runs), (End::NoInput, 0));
}

#[test]
fn explores_where_the_model_sees_nothing() {
    case(2, [0.0, 1.0], |x| vec![if distance(x, &[0.8, 0.3]) < 0.08 { -1.0 } else { x[0] + 1.0 }], positive)
        .breaks_within(150);
}

#[test]
fn tries_values_near_zero() {
    let flushes = |x: &[f64]| vec![if x[0].abs() < 1e-4 { 0.0 } else { x[0] }];
    case(1, [-1.0, 2.0], flushes, |x, y| 1e-12 - (y[0] - x[0]).abs()).breaks_within(300);
}

#[test]
fn the_formula_finds_what_sampling_cannot() {
    let margin = |x: &[f64], y: &[f64]| if (x[0] - 0.3).abs() < 1e-8 { -y[0] } else { 1.0 };
    let below = ir::Predicate { order: ir::Order::Float, less: true, equal: false, greater: false, unordered: false };
    let less = |a, b| Formula::Compare(below, a, b);
    let outside = [less(Expr::Free(0), Expr::Constant(0.3 - 9e-9)), less(Expr::Constant(0.3 + 9e-9), Expr::Free(0))];
    let ensures = Formula::Any(outside.into_iter().chain([less(Expr::Free(1), Expr::Constant(0.0))]).collect());
    let blind = case(1, [0.0, 1.0], |x| vec![x[0] + 1.0], margin);
    assert_eq!(blind.learn(1, 60).end, End::Budget);
    Case { specification: Some(Specification { requires: Formula::All(vec![]), ensures }), ..blind }.breaks_within(60);
}

#[test]
fn runs_each_input_once_and_ends_when_none_is_left() {
    for (count, high, all) in [(2, 6.0, 49), (5, 1.0, 32), (1, 0.0, 1), (0, 0.0, 1)] {
        let learned = case(count, [0.0, high], |x| vec![x.iter().sum()], positive).of_kind(Kind::Integer).learn(1, 99);
        let distinct: HashSet<String> = learned.points.iter().map(|point| format!("{:?}", point.input)).collect();
        assert_eq!((learned.end, learned.runs, distinct.len()), (End::NoInput, all, all as usize));
    }
}

#[test]
fn a_correct_function_is_left_alone_and_a_run_can_resume() {
    let sound = case(2, [-4.0, 4.0], peak, |_, y| 3.0001 - y[0]);
    let (long, short) = (sound.learn(3, 150), sound.learn(3, 40));
    assert_eq!((long.end, long.runs), (End::Budget, 150));
    assert_eq!(long.points[..40], short.points);
    let settings = Settings { seed: 3, runs: Some(20), earlier: short.points.clone(), ..Settings::default() };
    let resumed = learn(&mut sound.clone(), &settings);
    assert_eq!((resumed.runs, resumed.points.len()), (20, 60));
    assert!(resumed.points[40..].iter().all(|point| !short.points.contains(point)));
    settings.interrupt.store(true, std::sync::atomic::Ordering::Relaxed);
    assert_eq!(learn(&mut sound.clone(), &settings).runs, 0);
}

#[test]
fn the_reported_spheres_reproduce_a_cubic() {
    let cubic = |x: &[f64]| vec![x[0] * x[0] * x[1] - 2.0 * x[1] + 7.0];
    let learned = case(2, [-3.0, 5.0], cubic, no_contract).learn(1, 60);
    assert_eq!(learned.spheres.len(), 60);
    for sphere in &learned.spheres {
        let (offset, centre) = ([0.3, -0.4], &learned.points[sphere.centre].input);
        let input = [0, 1].map(|k| centre[k] + offset[k] * sphere.radius * 8.0);
        let value = |term: &Term| term.coefficient * term.factors.iter().map(|&k| offset[k]).product::<f64>();
        let predicted: f64 = sphere.polynomials[0].terms.iter().map(value).sum();
        assert!((predicted - cubic(&input)[0]).abs() < 1e-6, "{sphere:?}");
    }
}

#[test]
fn models_disagree_most_across_a_jump() {
    for count in [1, 2, 5] {
        let step = |x: &[f64]| vec![x.iter().sum::<f64>().sin() + if x[x.len() / 2] > 0.61 { 0.2 } else { 0.0 }];
        let learned = case(count, [0.0, 1.0], step, no_contract).learn(1, 250);
        let [a, b] = learned.disagreements[0].map(|point| learned.points[point].input[count / 2]);
        assert!((a > 0.61) != (b > 0.61), "{count}: {a} {b}");
    }
}

#[test]
fn extreme_ranges_and_outputs_are_harmless() {
    let ranges =
        [[f64::MIN, f64::MAX], [1e-300, 1e300], [0.0, 1e-320], [1e308, f64::INFINITY], [-1e30, -1.0], [1.0, 1e7]];
    for range in ranges {
        for function in [|x: &[f64]| vec![x[0] * x[1], 1.0 / x[0], 0.0], |_: &[f64]| Vec::new()] {
            let learned = case(2, range, function, |_, y| y[0].abs()).learn(1, 40);
            assert_eq!(learned.runs, 40, "{range:?}");
            let terms = learned.spheres.iter().flat_map(|sphere| &sphere.polynomials).flat_map(|it| &it.terms);
            assert!(terms.into_iter().all(|term| term.coefficient.is_finite()), "{range:?}");
        }
    }
}

#[test]
fn the_tree_agrees_with_brute_force() {
    let mut random = Random::seed_from_u64(1);
    let (mut tree, mut spheres) = (Tree::default(), Vec::<(Vec<f64>, f64)>::new());
    for count in 0..400 {
        let position = vec![f64::from(count) / 400.0, random.random_range(0..3).into(), random.random()];
        let away = |point: usize| distance(&spheres[point].0, &position);
        let mut order: Vec<usize> = (0..spheres.len()).collect();
        order.sort_by(|&a, &b| away(a).total_cmp(&away(b)));
        assert!(tree.nearest(&position, 5).iter().map(|n| &n.point).eq(order.iter().take(5)));
        assert!(tree.holding(&position).iter().map(|n| &n.point).eq(order.iter().filter(|&&p| away(p) < spheres[p].1)));
        tree.insert(position.clone());
        spheres.push((position, 0.0));
        let (point, radius) = (random.random_range(0..spheres.len()), random.random::<f64>().powi(3));
        tree.set_radius(point, radius);
        spheres[point].1 = radius;
    }
}
