//! Arithmetic on doubles that rounds down or up, by the sign of the exact error (Dekker, 1971).
//!
//! An infinity stands for a missing bound: zero times it is zero, and where there is no limit the result is the
//! infinity on the safe side. Operands are not NaN, and no result is.

/// Below this, the error of a product may itself underflow.
const TINY: f64 = 1e-290;

#[inline]
pub fn add_down(a: f64, b: f64) -> f64 {
    let sum = a + b;
    if !sum.is_finite() {
        return unbounded_down(sum, a.is_finite() && b.is_finite());
    }
    let error = if a.abs() >= b.abs() { b - (sum - a) } else { a - (sum - b) };
    if error < 0.0 { sum.next_down() } else { sum }
}

#[inline]
pub fn add_up(a: f64, b: f64) -> f64 {
    0.0 - add_down(-a, -b)
}

#[inline]
pub fn mul_down(a: f64, b: f64) -> f64 {
    let product = a * b;
    if a == 0.0 || b == 0.0 {
        0.0
    } else if !product.is_finite() {
        unbounded_down(product, a.is_finite() && b.is_finite())
    } else if product.abs() < TINY {
        tiny_down(product)
    } else if a.mul_add(b, -product) < 0.0 {
        product.next_down()
    } else {
        product
    }
}

#[inline]
pub fn mul_up(a: f64, b: f64) -> f64 {
    0.0 - mul_down(-a, b)
}

/// A divisor of zero stands for the limit from the side of its sign.
#[inline]
pub fn div_down(a: f64, b: f64) -> f64 {
    let quotient = a / b;
    if a == 0.0 || quotient == 0.0 && b.is_infinite() {
        0.0
    } else if !quotient.is_finite() {
        unbounded_down(quotient, a.is_finite() && b != 0.0)
    } else if quotient.abs() < TINY || a.abs() < TINY {
        tiny_down(quotient)
    } else if (-quotient).mul_add(b, a) * b.signum() < 0.0 {
        quotient.next_down()
    } else {
        quotient
    }
}

#[inline]
pub fn div_up(a: f64, b: f64) -> f64 {
    0.0 - div_down(-a, b)
}

/// The doubles on both sides of the root of a number that is not negative.
pub(crate) fn sqrt_bounds(a: f64) -> (f64, f64) {
    let root = a.sqrt();
    if a == 0.0 || a.is_infinite() {
        return (root, root);
    }
    let excess = root.mul_add(root, -a);
    let low = if a < TINY || excess > 0.0 { root.next_down() } else { root };
    (low, if a < TINY || excess < 0.0 { root.next_up() } else { root })
}

fn unbounded_down(result: f64, overflowed: bool) -> f64 {
    match result {
        f64::INFINITY if overflowed => f64::MAX,
        f64::INFINITY => result,
        _ => f64::NEG_INFINITY,
    }
}

/// Even a result that underflows to zero has the right sign.
fn tiny_down(result: f64) -> f64 {
    if result.to_bits() == 0 { 0.0 } else { result.next_down() }
}
