//! Quick arithmetic on sizes, which are never negative, rounded up. Infinity is a missing bound.

/// The greatest relative error of one operation on doubles.
pub(crate) const ROUND_OFF: f64 = f64::EPSILON / 2.0;
/// The least positive double.
pub(crate) const LEAST: f64 = f64::from_bits(1);

#[inline]
pub(crate) fn plus(a: f64, b: f64) -> f64 {
    inflated(a + b, 1)
}

#[inline]
pub(crate) fn times(a: f64, b: f64) -> f64 {
    if a == 0.0 || b == 0.0 {
        return 0.0;
    }
    let product = a * b;
    if product < f64::INFINITY { f64::from_bits(product.to_bits() + 1) } else { f64::INFINITY }
}

/// Above the exact value of a size that so many roundings, none an underflow, have led to.
#[inline]
pub(crate) fn inflated(size: f64, roundings: usize) -> f64 {
    size * (1.0 + (roundings + 1) as f64 * f64::EPSILON)
}

/// The greatest power of two that a normal size reaches. It is 0 for a subnormal.
#[inline]
pub(crate) fn binade(size: f64) -> f64 {
    f64::from_bits(size.to_bits() & f64::INFINITY.to_bits())
}
