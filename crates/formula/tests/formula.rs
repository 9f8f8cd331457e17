use ir::{MathFn, Order};

use seamline_formula::Expr::{Bound, Constant, Free};
use seamline_formula::*;

fn le(a: Expr, b: Expr) -> Formula {
    Formula::Compare(Order::Float.le(), a, b)
}

fn over(universal: bool, id: usize, low: Expr, high: Expr, claim: Formula) -> Formula {
    let guard = Formula::All(vec![le(low, Bound(id)), le(Bound(id), high)]);
    let body = if universal { Formula::Any(vec![guard.negated(), claim]) } else { Formula::All(vec![guard, claim]) };
    Formula::quantified(universal, id, body)
}

fn square(x: Expr) -> Expr {
    x.clone() * x
}

fn truth(formula: &Formula, point: &[f64]) -> Option<bool> {
    Condition::new(formula, &vec![false; point.len()]).judge(point).truth
}

#[test]
fn a_margin_that_nearly_touches_is_decided() {
    let claim = le(Free(1), square(Bound(0) - Free(0)) + Bound(0));
    let formula = over(true, 0, Constant(0.0), Constant(1.0), claim);
    for x in [-2.0, 0.3, 0.501, 0.9, 1.4999, 3.0] {
        let t = f64::clamp(x - 0.5, 0.0, 1.0);
        let least = (t - x) * (t - x) + t;
        assert_eq!(truth(&formula, &[x, least - 1e-9]), Some(true), "{x}");
        assert_eq!(truth(&formula, &[x, least + 1e-9]), Some(false), "{x}");
    }
}

#[test]
fn truths_agree_with_a_fine_grid() {
    let functions = [(MathFn::Sin, f64::sin as fn(f64) -> f64), (MathFn::Cos, f64::cos), (MathFn::Tanh, f64::tanh)];
    for (function, compute) in functions {
        let wave = Expr::Apply(Operation::Library(function), vec![Free(0) * Bound(0)]) + square(Bound(0)) * Free(1);
        let formula = over(true, 0, Constant(-2.0), Constant(2.0), le(Free(2), wave));
        for k in 0..20 {
            let (a, b) = (f64::from(k) - 7.5, f64::from(k % 5 - 2) / 7.0);
            let grid = (-4000..=4000).map(|k| f64::from(k) / 2000.0);
            let least = grid.map(|t| compute(a * t) + t * t * b).fold(f64::MAX, f64::min);
            assert_eq!(truth(&formula, &[a, b, least - 1e-4]), Some(true), "{function:?} {k}");
            assert_eq!(truth(&formula, &[a, b, least + 1e-9]), Some(false), "{function:?} {k}");
        }
    }
}

#[test]
fn unbounded_variables_and_roots() {
    let equation = Formula::Compare(Order::Float.eq(), square(Bound(0)), Free(0));
    let has_root = Formula::quantified(false, 0, equation);
    assert_eq!([2.0, -1.0].map(|x| truth(&has_root, &[x])), [Some(true), Some(false)]);
    let is_below = Formula::quantified(true, 0, le(Free(0), square(Bound(0)) - Constant(2.0) * Bound(0)));
    assert_eq!([-1.001, -0.999].map(|x| truth(&is_below, &[x])), [Some(true), Some(false)]);
}

#[test]
fn quantifiers_alternate() {
    let near = le(square(Bound(0) - Bound(1)), Constant(0.01));
    let covered = over(true, 0, Constant(0.0), Constant(1.0), over(false, 1, Constant(0.0), Free(0), near));
    assert_eq!([1.0, 0.8].map(|x| truth(&covered, &[x])), [Some(true), Some(false)]);
}

#[test]
fn a_pole_is_no_root() {
    let equation = Formula::Compare(Order::Float.eq(), Constant(1.0) / Bound(0), Constant(0.0));
    assert_ne!(truth(&over(false, 0, Constant(-1.0), Constant(2.0), equation), &[]), Some(true));
}

#[test]
fn a_counterexample_lies_in_its_sphere() {
    let specification = Specification { requires: Formula::All(Vec::new()), ensures: le(Constant(1e-4), Free(2)) };
    let bowl = [square(Free(0) - Constant(0.8)) + square(Free(1) - Constant(0.8))];
    let ask = |radius: f64| {
        let sphere = Sphere { bounds: &[Interval::new(-4.0, 4.0); 2], center: &[0.0; 2], unit: &[1.0; 2], radius };
        specification.counterexample(&sphere, &bowl, 200_000, None)
    };
    assert_eq!(ask(1.0), Answer::Nowhere);
    assert!(matches!(ask(1.2), Answer::At(x) if (x[0] - 0.8).hypot(x[1] - 0.8) < 0.01));
}
