//! A value's error estimate changes with the method that computed it, so its jumps are no faults.

use subject::Shape;

const VALUES: [&str; 4] = ["val", "value", "result", "estimate"];
const ERRORS: [&str; 7] = ["err", "error", "abserr", "abs_err", "relerr", "rel_err", "uncertainty"];

/// Adds the word of each estimate: one of a struct's two floats, where both are named as such.
pub fn find_estimates(shape: &Shape, words: &mut Vec<usize>) {
    if let Shape::Record(fields) = shape {
        let floats = fields.iter().filter_map(|(name, field)| match field {
            Shape::Leaf(word, scalar) if scalar.is_float() => Some((name.as_str(), *word)),
            _ => None,
        });
        if let [(value, _), (error, word)] = floats.collect::<Vec<_>>()[..] {
            words.extend((VALUES.contains(&value) && ERRORS.contains(&error)).then_some(word));
        }
    }
    shape.parts().for_each(|part| find_estimates(part, words));
}
