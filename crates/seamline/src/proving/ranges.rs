//! Ranges of inputs and variables, as JSON and as a clause.

use prove::Range;
use serde_json::Value;
use subject::Scalar;

pub fn hull(a: Range, b: Range) -> Range {
    match (a, b) {
        (Range::Int { low, high }, Range::Int { low: other_low, high: other_high }) => {
            Range::Int { low: low.min(other_low), high: high.max(other_high) }
        }
        (Range::Float { low, high, nan }, Range::Float { low: other_low, high: other_high, nan: other_nan }) => {
            Range::Float { low: low.min(other_low), high: high.max(other_high), nan: nan || other_nan }
        }
        _ => a,
    }
}

pub fn ends(range: Range, scalar: Scalar) -> [Value; 2] {
    match range {
        Range::Int { low, high } => [low, high].map(|end| scalar.to_json(end as u64)),
        Range::Float { low, high, .. } if low > high => ["nan".into(), "nan".into()],
        Range::Float { low, high, .. } => [low, high].map(|end| Scalar::F64.to_json(end.to_bits())),
    }
}

pub fn has_nan(range: Range) -> bool {
    matches!(range, Range::Float { nan: true, .. })
}

/// Whether it is every value of the type.
pub fn is_whole(range: Range, scalar: Scalar) -> bool {
    match range {
        Range::Int { low, high } => (high - low) as u128 >= scalar.ty().mask(),
        Range::Float { low, high, nan } => nan && low == f64::NEG_INFINITY && high == f64::INFINITY,
    }
}

/// The condition, in a contract's syntax, that picks `needed` out of `allowed`. None if they are the same.
pub fn condition(name: &str, scalar: Scalar, needed: Range, allowed: Range) -> Option<String> {
    let between = |low: Option<String>, high: Option<String>| match (low, high) {
        (None, None) => None,
        (low, high) if low == high => Some(format!("{name} == {}", low?)),
        (low, high) => {
            let (low, high) = (low.map(|low| low + " <= "), high.map(|high| format!(" <= {high}")));
            Some(format!("{}{name}{}", low.unwrap_or_default(), high.unwrap_or_default()))
        }
    };
    match (needed, allowed) {
        _ if needed == allowed => None,
        (Range::Int { low, .. }, _) if scalar == Scalar::Bool => Some(format!("{}{name}", ["!", ""][low as usize & 1])),
        (Range::Int { low, high }, Range::Int { low: least, high: most }) => {
            let end = |end: i128, is_new: bool| (is_new || low == high).then(|| end.to_string());
            between(end(low, low > least), end(high, high < most))
        }
        (Range::Float { low, high, nan }, Range::Float { low: least, high: most, nan: had_nan }) => {
            // A contract has no literal for an infinity.
            let numbers = match (low, high) {
                _ if low > high => return Some(format!("\\is_NaN({name})")),
                (f64::INFINITY, _) => Some(format!("{name} > {:?}", f64::MAX)),
                (_, f64::NEG_INFINITY) => Some(format!("{name} < {:?}", f64::MIN)),
                _ => between((low > least).then(|| format!("{low:?}")), (high < most).then(|| format!("{high:?}"))),
            };
            match numbers {
                Some(numbers) if nan => Some(format!("({numbers} || \\is_NaN({name}))")),
                None if had_nan && !nan => Some(format!("!\\is_NaN({name})")),
                numbers => numbers,
            }
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_condition_names_only_what_is_new() {
        let int = |low, high| Range::Int { low, high };
        let of_int = |needed| condition("n", Scalar::Int { bits: 8, signed: true }, needed, int(-128, 127));
        assert_eq!(of_int(int(-128, 127)), None);
        assert_eq!(of_int(int(0, 127)).unwrap(), "0 <= n");
        assert_eq!(of_int(int(-3, 12)).unwrap(), "-3 <= n <= 12");
        assert_eq!(of_int(int(127, 127)).unwrap(), "n == 127");

        let (float, inf) = (|low, high, nan| Range::Float { low, high, nan }, f64::INFINITY);
        let of_float = |needed| condition("x", Scalar::F64, needed, float(-inf, inf, true)).unwrap();
        assert_eq!(of_float(float(-inf, 0.1, false)), "x <= 0.1");
        assert_eq!(of_float(float(1e-9, inf, true)), r"(1e-9 <= x || \is_NaN(x))");
        assert_eq!(of_float(float(-inf, inf, false)), r"!\is_NaN(x)");
        assert_eq!(of_float(float(inf, -inf, true)), r"\is_NaN(x)");
        assert_eq!(of_float(float(inf, inf, false)), "x > 1.7976931348623157e308");
    }
}
