//! What a maths library makes of sets of floats, if it is as accurate as [`crate::LIBM_ULPS`] says.

mod exact;

use ir::{MathFn, Order, Type};

use crate::elementary::{domain, limits, power_of_size, quadrant, with_error};
use crate::halves::{Half, halves};
use crate::patterns::{Domain, Range};
use crate::{Interval, Lattice, Value, libm_ulps};

const INFINITY: f64 = f64::INFINITY;

/// No double is within 4e-19 of a pole of the tangent (Kahan and McDonald; see Muller, "Elementary Functions").
const GREATEST_TANGENT: f64 = 1e20;

/// No argument is bottom. `same` says that the first two are equal.
pub(crate) fn image(function: MathFn, arguments: &[Value], result: Type, same: bool) -> Value {
    use MathFn::*;
    match (function, arguments) {
        (Pow, [base, exponent]) => power(base, exponent),
        (Atan2, [y, x]) => angle(y, x),
        (Hypot, [a, b]) => hypotenuse(a, b),
        (J0 | J1 | Y0 | Y1 | Lgamma | Tgamma, [x]) => rough_range(function, x),
        (_, [x]) if libm_ulps(function).is_some() => unary(function, x),
        _ => exact::image(function, arguments, result, same),
    }
}

/// Cuts from the ends of each argument what cannot lead into `result`, by bisection with [`image`].
pub(crate) fn narrow(function: MathFn, arguments: &mut [Value], result: &Value, same: bool) {
    for at in 0..arguments.len() {
        if arguments.iter().any(Value::is_bottom) || image(function, arguments, result.ty(), same).leq(result) {
            return;
        }
        let whole = arguments[at];
        let mut reaches = |(low, high): Range| {
            arguments[at] = whole.meet(&Value::unsigned(whole.ty(), low, high));
            !arguments[at].is_bottom() && !image(function, arguments, result.ty(), same).meet(result).is_bottom()
        };
        let mut kept = Domain::empty(whole.ty().bits());
        for (low, high) in whole.zones().into_iter().filter_map(|zone| whole.domain().hull_within(zone)) {
            if reaches((low, high)) {
                let low = low + fruitless(high - low, |count| reaches((low, low + count)));
                kept.add(low, high - fruitless(high - low, |count| reaches((high - count, high))));
            }
        }
        arguments[at] = whole.meet(&Value::of(whole.ty(), &kept));
    }
}

/// How many patterns, `most` at most, can be dropped from an end. `reaches` is asked of the first `count + 1`.
fn fruitless(most: u128, mut reaches: impl FnMut(u128) -> bool) -> u128 {
    if most == 0 || reaches(0) {
        return 0;
    }
    let (mut low, mut high) = (1, most);
    while low < high {
        let middle = low.midpoint(high);
        if reaches(middle) { high = middle } else { low = middle + 1 }
    }
    low
}

/// The floats with this sign bit and absolute values, which are rounded to nearest.
fn with_sign(ty: Type, is_negative: bool, least: f64, greatest: f64) -> Value {
    let (low, high) = Half { is_negative, least, greatest }.patterns(ty);
    Value::unsigned(ty, low, high)
}

fn union(ty: Type, parts: impl IntoIterator<Item = Value>) -> Value {
    parts.into_iter().fold(Value::bottom(ty), |all, part| all.join(&part))
}

fn or_nan(numbers: Value, may_be_nan: bool) -> Value {
    if may_be_nan { numbers.join(&Value::nans(numbers.ty())) } else { numbers }
}

/// What a library may give where the exact results lie in `exact`. Rounding the ends to nearest loses no float.
fn computed(function: MathFn, ty: Type, exact: Interval, arguments: [Interval; 2]) -> (f64, f64) {
    let (wide, limits) = (with_error(function, ty, exact), limits(function, arguments));
    let Interval { lo, hi } = wide.intersect(limits).unwrap_or(limits);
    let greatest = if ty == Type::F32 { f32::MAX.into() } else { f64::MAX };
    let nearest = |end: f64| ty.float(ty.float_bits(end));
    (if lo < -greatest { -INFINITY } else { nearest(lo) }, if hi > greatest { INFINITY } else { nearest(hi) })
}

fn unary(function: MathFn, x: &Value) -> Value {
    use MathFn::*;
    let (ty, is_periodic) = (x.ty(), matches!(function, Sin | Cos | Tan));
    let defined = if is_periodic { Value::finite(ty) } else { Value::within(ty, Order::Float, domain(function)) };
    let parts = halves(&x.meet(&defined)).filter_map(|half| {
        let argument = if half.is_negative { -half.sizes() } else { half.sizes() };
        let exact = Interval::apply(function, &[argument])?;
        if is_surely_infinite(function, half, argument, exact) {
            return Some(with_sign(ty, exact.lo == -INFINITY, INFINITY, INFINITY));
        }
        let (low, high) = computed(function, ty, exact, [argument; 2]);
        Some(match function {
            Exp | Exp2 | Exp10 | Erfc | Acos | Acosh => with_sign(ty, false, low, high),
            Tan => Value::floats(ty, low.max(-GREATEST_TANGENT), high.min(GREATEST_TANGENT)),
            _ => Value::floats(ty, low, high),
        })
    });
    or_nan(union(ty, parts), !x.leq(&defined))
}

/// An interval cannot say that it lies beyond all doubles, so poles and overflow are told apart here.
fn is_surely_infinite(function: MathFn, half: Half, argument: Interval, exact: Interval) -> bool {
    let is_at_the_end = |values: Interval| values.abs().lo > f64::MAX * 0.9999;
    if half.least == INFINITY {
        return !exact.is_bounded();
    }
    // What reaches the end without a pole is exponential, and grows by more than 0.07% over this millionth.
    let nearer = || Interval::apply(function, &[argument * Interval::point(0.999999)]);
    is_at_the_end(exact) && (domain(function) != Interval::ALL || nearer().is_some_and(is_at_the_end))
}

fn power(base: &Value, exponent: &Value) -> Value {
    let (ty, has_nan) = (base.ty(), base.may_be_nan() || exponent.may_be_nan());
    // `pow(NaN, 0)` and `pow(1, NaN)` are 1.
    let mut results = or_nan(if has_nan { Value::floats(ty, 1.0, 1.0) } else { Value::bottom(ty) }, has_nan);
    let Some(exponents) = exponent.reals(Order::Float) else { return results };
    let parity = exponents.as_point().map(|only| only.abs() % 2.0);
    for half in halves(base) {
        let exact = power_of_size(half.sizes(), exponents);
        let (least, greatest) = match half.greatest == 0.0 && exponents.hi < 0.0 {
            true => (INFINITY, INFINITY),
            false => computed(MathFn::Pow, ty, exact, [half.sizes(), exponents]),
        };
        if !half.is_negative || parity != Some(1.0) {
            results = results.join(&with_sign(ty, false, least, greatest));
        }
        if half.is_negative && parity.is_none_or(|parity| parity == 1.0) {
            results = results.join(&with_sign(ty, true, least, greatest));
        }
        let has_root = half.is_negative && half.greatest > 0.0 && !matches!(parity, Some(0.0 | 1.0));
        results = or_nan(results, has_root);
    }
    results
}

fn angle(y: &Value, x: &Value) -> Value {
    let ty = y.ty();
    let parts = halves(y).flat_map(|y| halves(x).map(move |x| (y, x))).map(|(y, x)| {
        let exact = quadrant(y.sizes(), x.sizes(), x.is_negative);
        let (least, greatest) = computed(MathFn::Atan2, ty, exact, [y.sizes(), x.sizes()]);
        with_sign(ty, y.is_negative, least, greatest)
    });
    or_nan(union(ty, parts), y.may_be_nan() || x.may_be_nan())
}

fn hypotenuse(a: &Value, b: &Value) -> Value {
    let (ty, has_nan) = (a.ty(), a.may_be_nan() || b.may_be_nan());
    let parts = halves(a).flat_map(|a| halves(b).map(move |b| [a.sizes(), b.sizes()])).filter_map(|sides| {
        let (least, greatest) = computed(MathFn::Hypot, ty, Interval::apply(MathFn::Hypot, &sides)?, sides);
        Some(with_sign(ty, false, least, greatest))
    });
    // An infinite side wins over a NaN.
    or_nan(union(ty, parts.chain(has_nan.then(|| with_sign(ty, false, INFINITY, INFINITY)))), has_nan)
}

/// For functions whose relative error has no bound.
fn rough_range(function: MathFn, x: &Value) -> Value {
    use MathFn::*;
    let (ty, is_positive) = (x.ty(), x.float_bounds().is_none_or(|(low, _)| low > 0.0));
    let (low, high) = match function {
        J0 | J1 => (-1.001, 1.001),
        Y0 | Y1 if is_positive => (-INFINITY, 0.53),
        Lgamma if is_positive => (-0.125, INFINITY),
        Tgamma if is_positive => (0.88, INFINITY),
        _ => return Value::top(ty),
    };
    or_nan(Value::floats(ty, low, high), x.may_be_nan())
}
