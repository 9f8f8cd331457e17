//! The library functions whose results C defines exactly.

use ir::{BinaryOp, EntityRef, MathFn, Op, Type};

use super::{INFINITY, or_nan, union, with_sign};
use crate::halves::{Half, halves};
use crate::round::mul_up;
use crate::{Lattice, Value, forward};

pub(super) fn image(function: MathFn, arguments: &[Value], result: Type, same: bool) -> Value {
    use MathFn::*;
    let numbers = match (function, arguments) {
        (Fmin | Fmax, [a, b]) => return extreme(function == Fmax, a, b),
        (Ilogb | FrexpExponent, [x]) => return exponent(function, x, result),
        (Powi, [x, n]) => return integer_power(x, n),
        (Fma, [a, b, c]) => return fused(a, b, c, same),
        (Round, [x]) => by_halves(x, |half| (half.least.round(), half.greatest.round())),
        (Logb, [x]) => {
            union(result, halves(x).map(|half| Value::floats(result, logb(half.least), logb(half.greatest))))
        }
        (FrexpFraction, [x]) => fraction(x),
        (Ldexp, [x, n]) => {
            let (low, high) = n.signed_bounds().unwrap_or_default();
            by_halves(x, |half| (libm::scalbn(half.least, low as i32), libm::scalbn(half.greatest, high as i32)))
        }
        (Fdim, [a, b]) => {
            let positive = arithmetic(BinaryOp::FSub, a, b, false).meet(&with_sign(result, false, 0.0, INFINITY));
            let is_above = a.float_bounds().zip(b.float_bounds()).is_none_or(|(a, b)| a.0 > b.1);
            if is_above { positive } else { positive.join(&Value::constant(result, 0)) }
        }
        (Nextafter, [x, _]) => x.float_bounds().map_or(Value::bottom(result), |(low, high)| match result {
            Type::F32 => Value::floats(result, (low as f32).next_down().into(), (high as f32).next_up().into()),
            _ => Value::floats(result, low.next_down(), high.next_up()),
        }),
        (Fmod | Remainder, [x, y]) => remainder(function, x, y),
        _ => return Value::top(result),
    };
    or_nan(numbers, arguments.iter().any(Value::may_be_nan))
}

/// For a function that keeps the sign, and gives the least and greatest absolute value for each.
fn by_halves(x: &Value, sizes: impl Fn(Half) -> (f64, f64)) -> Value {
    let parts = halves(x).map(|half| {
        let (least, greatest) = sizes(half);
        with_sign(x.ty(), half.is_negative, least, greatest)
    });
    union(x.ty(), parts)
}

fn arithmetic(op: BinaryOp, a: &Value, b: &Value, same: bool) -> Value {
    forward(&Op::Binary(op, ir::Value::new(0), ir::Value::new(usize::from(!same))), &[*a, *b], a.ty())
}

/// A quiet NaN yields to a number. A signalling one may give a quiet NaN instead.
fn extreme(is_maximum: bool, a: &Value, b: &Value) -> Value {
    let ty = a.ty();
    let infinity = ty.float_bits(INFINITY);
    let (quiet, sign) = (infinity | infinity >> 1, 1 << (ty.bits() - 1));
    let of_both_signs =
        |low: u128, high: u128| union(ty, [0, sign].map(|sign| Value::unsigned(ty, sign | low, sign | high)));
    let chosen = |own: &Value, other: &Value| {
        let winners = match other.float_bounds().filter(|_| !other.may_be_nan()) {
            Some((low, _)) if is_maximum => Value::floats(ty, low, INFINITY),
            Some((_, high)) => Value::floats(ty, -INFINITY, high),
            None => Value::floats(ty, -INFINITY, INFINITY),
        };
        let may_signal = !own.meet(&of_both_signs(infinity + 1, quiet - 1)).is_bottom();
        if may_signal { own.meet(&winners).join(&of_both_signs(quiet, sign - 1)) } else { own.meet(&winners) }
    };
    or_nan(chosen(a, b).join(&chosen(b, a)), a.may_be_nan() && b.may_be_nan())
}

fn logb(size: f64) -> f64 {
    match size {
        0.0 => -INFINITY,
        INFINITY => INFINITY,
        _ => libm::ilogb(size).into(),
    }
}

/// The finite floats but the zeros.
fn ordinary(ty: Type) -> Value {
    Value::finite(ty).without(&Value::floats(ty, 0.0, 0.0))
}

fn exponent(function: MathFn, x: &Value, result: Type) -> Value {
    let (is_frexp, limit) = (function == MathFn::FrexpExponent, i128::from(i32::MAX));
    let of = |size: f64| i128::from(libm::ilogb(size)) + i128::from(is_frexp);
    let parts = halves(&x.meet(&ordinary(x.ty()))).map(|half| Value::signed(result, of(half.least), of(half.greatest)));
    // Libraries differ in what they give for the rest.
    let lowest = Value::signed(result, -limit - 1, -limit);
    let of_zero = if is_frexp { Value::constant(result, 0) } else { lowest };
    let of_rest = if is_frexp { Value::top(result) } else { lowest.join(&Value::signed(result, limit, limit)) };
    let has_zero = halves(x).any(|half| half.least == 0.0);
    union(result, parts.chain(has_zero.then_some(of_zero)).chain((!x.is_finite()).then_some(of_rest)))
}

fn fraction(x: &Value) -> Value {
    let ty = x.ty();
    let fractions = by_halves(&x.meet(&ordinary(ty)), |half| {
        let (least, greatest) = (libm::frexp(half.least), libm::frexp(half.greatest));
        if least.1 == greatest.1 { (least.0, greatest.0) } else { (0.5, ty.float(ty.float_bits(1.0) - 1)) }
    });
    fractions.join(&x.without(&ordinary(ty)))
}

/// By squaring, in the order of the compilers' runtime.
fn integer_power(x: &Value, n: &Value) -> Value {
    let (ty, one) = (x.ty(), Value::floats(x.ty(), 1.0, 1.0));
    let Some(n) = n.as_constant().map(|bits| bits as i32) else {
        let negative = halves(x).any(|half| half.is_negative).then(|| with_sign(ty, true, 0.0, INFINITY));
        return or_nan(union(ty, negative.into_iter().chain([with_sign(ty, false, 0.0, INFINITY)])), x.may_be_nan());
    };
    let (mut power, mut square, mut rest) = (one, *x, n.unsigned_abs());
    while rest != 0 {
        if rest % 2 == 1 {
            power = arithmetic(BinaryOp::FMul, &power, &square, false);
        }
        (square, rest) = (arithmetic(BinaryOp::FMul, &square, &square, true), rest / 2);
    }
    // All factors lie on one side of 1, so zero never meets an infinity.
    let power = if x.may_be_nan() { power } else { power.without(&Value::nans(ty)) };
    if n < 0 { arithmetic(BinaryOp::FDiv, &one, &power, false) } else { power }
}

/// The exact result is linear in each operand and rounding is monotone, so the extremes lie at corners.
fn fused(a: &Value, b: &Value, c: &Value, same: bool) -> Value {
    let ty = a.ty();
    let Some((least, greatest)) = c.float_bounds().filter(|_| [a, b, c].iter().all(|x| x.is_finite())) else {
        return Value::top(ty);
    };
    let ends = |half: Half| [half.least, half.greatest].map(|size| if half.is_negative { -size } else { size });
    let fma = |x: f64, y: f64, z: f64| match ty {
        Type::F32 => (x as f32).mul_add(y as f32, z as f32).into(),
        _ => x.mul_add(y, z),
    };
    let pairs = halves(a).flat_map(|a| halves(b).map(move |b| (a, b)));
    let pairs = pairs.filter(|(a, b)| !same || a.is_negative == b.is_negative);
    let corners = pairs.flat_map(|(a, b)| ends(a).into_iter().flat_map(move |x| ends(b).map(|y| (x, y))));
    let (low, high) = corners
        .fold((INFINITY, -INFINITY), |(low, high), (x, y)| (low.min(fma(x, y, least)), high.max(fma(x, y, greatest))));
    Value::floats(ty, low, high)
}

fn remainder(function: MathFn, x: &Value, y: &Value) -> Value {
    let ty = x.ty();
    let divisors = y.without(&Value::floats(ty, 0.0, 0.0));
    let sizes = halves(&divisors).map(|half| (half.least, half.greatest));
    let Some((least, greatest)) = sizes.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) else { return Value::nans(ty) };
    let dividends = x.meet(&Value::finite(ty));
    let numbers = if function == MathFn::Fmod {
        by_halves(&dividends, |half| {
            let (first, last) = (libm::fmod(half.least, least), libm::fmod(half.greatest, least));
            let is_one_period = half.greatest - half.least < least && first <= last && least == greatest;
            match half.greatest < least || is_one_period {
                true => (first, last),
                false => (0.0, half.greatest.min(ty.float(ty.float_bits(greatest).saturating_sub(1)))),
            }
        })
    } else {
        let size = halves(&dividends).fold(-1.0, |size, half| half.greatest.max(size)).min(mul_up(greatest, 0.5));
        Value::floats(ty, -size, size)
    };
    or_nan(numbers, !x.is_finite() || halves(y).any(|half| half.least == 0.0))
}
