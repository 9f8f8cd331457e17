//! The cells' ranges: sound by brute force, and tight on the usual forms.

use exec::{Executor, Outcome};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use seamline_harness::Refusal;

use crate::expressions::Generator;
use crate::support::*;

#[test]
fn no_admitted_integer_is_cut_off() {
    let constants = &[0, 1, -1, 2, 3, 7, 23, 100, -100, 200, 1000];
    let mut generator = Generator { random: SeedableRng::seed_from_u64(2), names: &["a", "b"], constants };
    let (mut narrowed, mut empty) = (0, 0);
    for _ in 0..400 {
        let condition = generator.condition(2);
        let pairs = (-128..128).flat_map(|a| (0..256).map(move |b| [a, b]));
        let mut admitted = pairs.filter(|pair| (condition.meaning)(pair) == Some(1));
        match first_of(&[("a", I8), ("b", U8)], &format!("requires {};", condition.text)) {
            Ok(subject) => {
                let [a, b] =
                    [0, 1].map(|k| &subject.cells[k]).map(|c| c.scalar.integer(c.low)..=c.scalar.integer(c.high));
                narrowed += usize::from(a != (-128..=127) || b != (0..=255));
                assert_eq!(admitted.find(|[x, y]| !a.contains(x) || !b.contains(y)), None, "{}", condition.text);
            }
            Err(Refusal::Invalid(_)) => {
                assert_eq!(admitted.next(), None, "{}", condition.text);
                empty += 1;
            }
            Err(Refusal::Skipped(reason)) => assert!(reason.ends_with("divides by zero"), "{reason}"),
        }
    }
    assert!(narrowed > 60 && empty > 10, "{narrowed} {empty}");
}

fn real(random: &mut Xoshiro256PlusPlus, depth: u32) -> String {
    let leaves = ["x", "y", "x", "y", "0", "0.1", "-3", "1e300", "1e-300", "7"];
    let forms = [
        "A + B",
        "A - B",
        "A * B",
        "A / B",
        "-A",
        "\\abs(A)",
        "\\sqrt(A)",
        "\\exp(A)",
        "logf(A)",
        "\\log(A)",
        "\\floor(A)",
        "\\min(A, B)",
        "\\sin(A)",
        "(float) A",
        "(int) A + 0.0",
        "A * A",
        "A < B ? A : B",
        "copysign(A, B)",
        "expf(A)",
    ];
    if depth == 0 || random.random_ratio(1, 3) {
        return format!("({})", leaves.choose(random).unwrap());
    }
    let form = forms.choose(random).unwrap();
    format!("({})", form.replace('A', &real(random, depth - 1)).replace('B', &real(random, depth - 1)))
}

#[test]
fn no_admitted_float_is_cut_off() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(3);
    let mut outside = 0;
    for _ in 0..1200 {
        let mut comparison = || {
            let (negation, relation) =
                (["", "!"].choose(&mut random).unwrap(), ["<", "<=", "==", "!="].choose(&mut random).unwrap());
            format!("{negation}({} {relation} {})", real(&mut random, 2), real(&mut random, 1))
        };
        let condition = format!("{} && ({} || {})", comparison(), comparison(), comparison());
        let parameters = [("x", DOUBLE), ("y", FLOAT)];
        let mut judge = interpreter(&first_of(&parameters, &format!("ensures !({condition});")).unwrap());
        let [xs, ys] = match first_of(&parameters, &format!("requires {condition};")) {
            Ok(subject) => [0, 1].map(|k| &subject.cells[k]).map(|c| c.scalar.number(c.low)..=c.scalar.number(c.high)),
            Err(Refusal::Invalid(_)) => [1.0..=0.0, 1.0..=0.0],
            Err(Refusal::Skipped(_)) => continue,
        };
        let usual = [0.0, -0.0, 0.1, -3.0, 7.0, 1.0, -1.0, 1e-40, 1e30, -1e30, 1e300, -1e300, 1e-300];
        let x_values = [xs.start().next_down(), *xs.start(), *xs.end(), xs.end().next_up()].into_iter().chain(usual);
        let (low, high) = (*ys.start() as f32, *ys.end() as f32);
        let y_values = [low.next_down(), low, high, high.next_up()].into_iter().chain(usual.map(|y| y as f32));
        for (x, y) in x_values.flat_map(|x| y_values.clone().map(move |y| (x, y))) {
            if x.is_finite() && y.is_finite() && !(xs.contains(&x) && ys.contains(&y.into())) {
                assert_eq!(
                    judge.run(&[x.to_bits(), y.to_bits().into()]),
                    Outcome::Returned,
                    "{condition} at {x:e}, {y:e}"
                );
                outside += 1;
            }
        }
    }
    assert!(outside > 20_000, "{outside}");
}

#[test]
fn usual_forms_give_tight_ranges() {
    let parameters = [("a", I64), ("b", U64), ("x", DOUBLE), ("f", FLOAT)];
    for (condition, expected) in [
        ("a == 23", "a: 23..23"),
        ("0 <= a <= b < LIMIT", "a: 0..49"),
        ("3 < a && a < b && b < x && x <= 10", "b: 5..9"),
        ("\\abs(x) <= 5", "x: -5.0..5.0"),
        ("!(x < 0 || x > 1)", "x: 0.0..1.0"),
        ("0 < x < 1", "x: 5e-324..0.9999999999999999"),
        ("a == 1 || 4 <= a <= 9", "a: 1..9"),
        ("(a == 1 || a == 5) && a != 1", "a: 5..5"),
        ("-7 <= 2 * a + 1 <= 7", "a: -4..3"),
        ("-0.1 <= f <= 0.1", "f: -0.09999999403953552..0.09999999403953552"),
        ("x * x + f * f <= 4", "f: -2.0..2.0"),
        ("0 <= x <= \\pi / 2", "x: 0.0..1.5707963267948966"),
        ("-2.5 <= a <= \\sqrt(10)", "a: -2..3"),
        ("x >= 1", "x: 1.0..1.7976931348623157e+308"),
        ("1 <= x <= INFINITY", "x: 1.0..\"inf\""),
        ("\\true", "b: 0..18446744073709551615"),
    ] {
        let ranges = ranges(&first_of(&parameters, &format!("requires {condition};")).unwrap());
        assert!(ranges.iter().any(|range| range == expected), "{condition}: {ranges:?}");
    }
}

#[test]
fn an_empty_range_is_an_error_at_its_clause() {
    for (contract, column) in
        [("requires 0 <= x <= 10; requires x > 20;", 33), ("requires \\false;", 10), ("requires x == 0.1;", 10)]
    {
        let Err(Refusal::Invalid(error)) = first_of(&[("x", FLOAT)], contract) else { panic!("{contract}") };
        assert_eq!(error.message, "no input of `first` satisfies `requires`");
        assert_eq!(error.position.unwrap().column, column);
    }
}

#[test]
fn items_are_bounded_only_where_the_quantifier_covers_them() {
    let c =
        Code::c("struct p { int x; float w[2]; }; void f(int *a, int n, int m, signed char g[2][2], struct p *s) {}");
    let all = "-2147483648..2147483647";
    for (condition, expected) in [
        ("\\forall integer k; 0 <= k < n ==> -1 <= a[k] <= 1", ["a[0]: -1..1".into(), "a[2]: -1..1".to_owned()]),
        ("\\forall integer k; 1 <= k <= n - 1 ==> a[k] == k", [format!("a[0]: {all}"), "a[2]: 2..2".into()]),
        ("\\forall integer k; 0 <= k < n - 1 ==> a[k] == 0", [format!("a[0]: {all}"), format!("a[2]: {all}")]),
        ("m >= 1 && \\forall integer k; 0 <= k < m ==> a[k] == 0", ["a[0]: 0..0".into(), format!("a[1]: {all}")]),
        ("\\exists integer k; 0 <= k < n && a[k] == 0", [format!("a[0]: {all}"), format!("a[1]: {all}")]),
        (
            "\\forall integer i, j; 0 <= i <= j < 2 ==> g[i][j] == 3",
            ["g[0][1]: 3..3".into(), "g[1][0]: -128..127".into()],
        ),
        ("s->x == 4 && 0 <= (*s).w[1] <= s->x", ["s.x: 4..4".into(), "s.w[1]: 0.0..4.0".into()]),
    ] {
        let ranges =
            ranges(&c.subject("f", &format!("requires n <= 3 && \\valid(a + (0 .. n - 1)); requires {condition};")));
        assert!(expected.iter().all(|range| ranges.contains(range)), "{condition}: {ranges:?}");
    }
}
